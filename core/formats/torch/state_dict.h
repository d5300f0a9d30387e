/* formats/torch/state_dict.h: whether a checkpoint is what loaders of weights want: one dict from names to tensors,
 * which torch.load reads with `weights_only`. */
#ifndef SHAPED_FORMATS_TORCH_STATE_DICT_H
#define SHAPED_FORMATS_TORCH_STATE_DICT_H

#include "base/finding.h"
#include "formats/wire/pickle.h"

/* NULL if it is. Otherwise a no or a "cannot tell", whose reason continues a sentence that starts with the file's name.
 * `source` starts with a pickle of the same protocol. */
const struct finding *state_dict_flaw(struct context *ctx, const struct source *source, const struct pickle *pickle);

#endif
