/* types/map.c: rebuilding a type around new leaves. Traits say which parts can be kept as they are. */
#include "types/map.h"

const struct type *type_map(struct context *ctx, const struct type *type, unsigned traits, leaf_mapper *mapper,
                            void *state)
{
    if (!(type->traits & traits))
        return type;
    spend(ctx, 4);
    if (type->kind == KIND_VAR || type->kind == KIND_TENSOR)
        return mapper(ctx, type, state);
    const struct type **parts = scratch(ctx, type->count * sizeof *parts);
    for (size_t i = 0; i < type->count; i++)
        if (!(parts[i] = type_map(ctx, type->parts[i], traits, mapper, state)))
            return NULL;
    return type_with_parts(ctx, type, parts);
}

static const struct type *unshaped_tensor(struct context *ctx, const struct type *leaf, void *unused)
{
    (void)ctx, (void)unused;
    return leaf->tensor.definedness == DEFINED ? type_any_tensor() : leaf;
}

const struct type *type_unshaped(struct context *ctx, const struct type *type)
{
    if (!(type->traits & HAS_SHAPES))
        return type;
    if (!*type->unshaped)
        *type->unshaped = type_map(ctx, type, HAS_SHAPES, unshaped_tensor, NULL);
    return *type->unshaped;
}
