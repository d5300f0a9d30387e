/* formats/torch/script.h: the code that torch.jit.save writes beside a module. */
#ifndef SHAPED_FORMATS_TORCH_SCRIPT_H
#define SHAPED_FORMATS_TORCH_SCRIPT_H

#include "formats/wire/archive.h"
#include "formats/wire/pickle.h"

/* The pickled module's `forward` as a `def` line without `self`, or NULL if it has none. */
const char *script_forward(struct context *ctx, const struct archive *archive, const struct pickled *module);

#endif
