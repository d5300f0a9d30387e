/* formats/torch/names.h: the tensors and arrays in a pickled value. */
#ifndef SHAPED_FORMATS_TORCH_NAMES_H
#define SHAPED_FORMATS_TORCH_NAMES_H

#include "formats/interface.h"
#include "formats/wire/pickle.h"

/* Each is named by the keys, positions and attributes that lead to it, joined with dots. It uses the values' notes. */
entry_vector torch_named_tensors(struct context *ctx, const struct pickle *pickle);

#endif
