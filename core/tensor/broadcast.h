/* tensor/broadcast.h: broadcasting, on static, unknown and named dimensions.
 *
 * Each function returns false if the sizes can never agree, and then fills `why`, which may be NULL. What holds only
 * for some sizes goes to `requirements`. Wherever that is met, the result evaluates to what broadcasting the sizes
 * gives, 0 included. Of a tensor, only `rank` and `shape` are read or written. */
#ifndef SHAPED_TENSOR_BROADCAST_H
#define SHAPED_TENSOR_BROADCAST_H

#include "base/why.h"
#include "tensor/condition.h"
#include "tensor/tensor.h"

/* The size that two sizes broadcast to. `*needed` is the simplified condition; its count is 0 if there is none. */
bool broadcast_dims(struct context *ctx, struct dim a, struct dim b, struct dim *result, struct condition *needed);

/* The shape that `count` tensors broadcast to; `result` may be one of them. Its `shape` is in scratch or is an
 * operand's own. An unknown rank gives an unknown rank. Where a run meets anything but itself, the rest of the result
 * is an untied run. Both add to `requirements->assumed`. The path in `why` is "/OPERAND/AXIS". */
bool broadcast(struct context *ctx, const struct tensor *const *operands, size_t count, struct tensor *result,
               struct requirements *requirements, struct why *why);

static inline bool broadcast_pair(struct context *ctx, const struct tensor *a, const struct tensor *b,
                                  struct tensor *result, struct requirements *requirements, struct why *why)
{
    return broadcast(ctx, (const struct tensor *const[]){a, b}, 2, result, requirements, why);
}

/* One way only: whether a size is 1 or equals `to`. `*needed` is as above. */
bool dim_expands_to(struct context *ctx, struct dim from, struct dim to, struct condition *needed);

/* Whether broadcasting `from` with `to` leaves the shape of `to`. The path in `why` leads into `from`. */
bool expands_to(struct context *ctx, const struct tensor *from, const struct tensor *to,
                struct requirements *requirements, struct why *why);

#endif
