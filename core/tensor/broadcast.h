/* tensor/broadcast.h: broadcasting, on static, unknown and named dimensions.
 *
 * Each function returns false if the sizes can never agree, and otherwise gives the conditions under which they do.
 * Wherever those are met, the result evaluates to what broadcasting the sizes gives, 0 included. */
#ifndef SHAPED_TENSOR_BROADCAST_H
#define SHAPED_TENSOR_BROADCAST_H

#include "base/why.h"
#include "tensor/condition.h"
#include "tensor/tensor.h"

/* The size that two sizes broadcast to. `*needed` is the simplified condition; its count is 0 if there is none. */
bool broadcast_dims(struct context *ctx, struct dim a, struct dim b, struct dim *result, struct condition *needed);

/* Sets the `rank` and `shape` that `count` tensors, which all have shapes, broadcast to. The shape is in scratch or is
 * an operand's own. Where a run meets anything but itself, the rest of the result is an untied run, which adds to
 * `requirements->assumed`. `why` may be NULL; its path is "/OPERAND/AXIS". */
bool broadcast(struct context *ctx, const struct tensor *const *operands, size_t count, struct tensor *result,
               struct requirements *requirements, struct why *why);

/* One way only: whether a size is 1 or equals `to`. `*needed` is as above. */
bool dim_expands_to(struct context *ctx, struct dim from, struct dim to, struct condition *needed);

#endif
