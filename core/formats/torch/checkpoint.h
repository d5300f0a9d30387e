/* formats/torch/checkpoint.h: what torch.save and torch.jit.save write. The pickle is interpreted, never run. */
#ifndef SHAPED_FORMATS_TORCH_CHECKPOINT_H
#define SHAPED_FORMATS_TORCH_CHECKPOINT_H

#include "formats/interface.h"
#include "formats/wire/archive.h"

#define CHECKPOINT_MEMBER "data.pkl"

/* Every tensor is a weight, named by the keys, positions and attributes that lead to it, joined with dots. */
void checkpoint_read(struct context *ctx, const struct archive *archive, struct interface *interface);

/* The format before PyTorch 1.6, which is not a zip. */
bool is_legacy_checkpoint(const char *bytes, size_t size);
void checkpoint_read_legacy(struct context *ctx, const char *bytes, size_t size, struct interface *interface);

#endif
