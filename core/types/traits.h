/* types/traits.h: what TorchScript derives from a type alone. */
#ifndef SHAPED_TYPES_TRAITS_H
#define SHAPED_TYPES_TRAITS_H

#include "types/type.h"

/* Whether a container's members are enough to tell that this is its element type. */
bool type_is_inferable(const struct type *type);

/* The dtype that `bool`, `int` or `float` stands for where a dtype is wanted; otherwise DTYPE_UNKNOWN. */
enum dtype type_scalar_dtype(const struct type *type);

/* The tensor that such a value, or a `number`, becomes; otherwise NULL. */
const struct type *type_as_tensor(struct context *ctx, const struct type *type);

#endif
