/* formats/torch/checkpoint.h: what torch.save wrote, where another file holds it. */
#ifndef SHAPED_FORMATS_TORCH_CHECKPOINT_H
#define SHAPED_FORMATS_TORCH_CHECKPOINT_H

#include "formats/wire/archive.h"
#include "formats/wire/pickle.h"

/* The value that was saved. Fails if a record that torch.load needs is missing or has another size. */
const struct pickled *checkpoint_value(struct context *ctx, const struct archive *archive);

#endif
