/* call/asarray.h: the array that a framework makes of an argument. */
#ifndef SHAPED_CALL_ASARRAY_H
#define SHAPED_CALL_ASARRAY_H

#include "tensor/promote.h"
#include "types/type.h"

/* What np.asarray, torch.as_tensor or a JAX primitive makes of a value of this type. Returns NO if it is not
 * array-like, and UNKNOWN if the type does not say; then it fills `why`, which may be NULL. */
enum truth as_array(struct context *ctx, const struct type *type, struct promotion_policy policy, struct tensor *array,
                    struct why *why);

/* A tensor or a Python number as an operand of promotion. Any other type returns false. A type that may be several
 * numbers or tensors gives an operand of unknown dtype. */
bool as_operand(struct context *ctx, const struct type *type, struct operand *operand);

#endif
