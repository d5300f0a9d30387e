/* types/traits.c: what TorchScript derives from a type alone. */
#include "types/traits.h"

/* `float` names the default dtype, but its value is a double. */
static const struct {
    enum dtype named, held;
} scalars[KIND_COUNT] = {
    [KIND_BOOL] = {DTYPE_BOOL, DTYPE_BOOL},
    [KIND_INT] = {DTYPE_INT64, DTYPE_INT64},
    [KIND_FLOAT] = {DTYPE_FLOAT32, DTYPE_FLOAT64},
};

bool type_is_inferable(const struct type *type)
{
    return !type_is_union(type) && type->kind != KIND_NUMBER && type->kind != KIND_INTERFACE && type->kind != KIND_ANY;
}

enum dtype type_scalar_dtype(const struct type *type)
{
    return scalars[type_widened(type)->kind].named;
}

const struct type *type_as_tensor(struct context *ctx, const struct type *type)
{
    enum dtype dtype = scalars[type_widened(type)->kind].held;
    if (!dtype && type->kind != KIND_NUMBER)
        return NULL;
    return type_tensor(ctx, &(struct tensor){.dtype = dtype, .rank = dtype ? 0 : RANK_UNKNOWN, .device = "cpu"});
}
