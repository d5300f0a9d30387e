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

struct substitution {
    dim_lookup *lookup;
    void *state;
};

static const struct dim *substituted(struct context *ctx, const struct dim *dims, int count,
                                     const struct substitution *substitution)
{
    if (!dims)
        return NULL;
    struct dim *results = NEW(ctx, struct dim, count);
    for (int i = 0; i < count; i++)
        results[i] = dim_substitute(ctx, dims[i], substitution->lookup, substitution->state);
    return results;
}

static const struct type *substitute_tensor(struct context *ctx, const struct type *leaf, void *substitution)
{
    struct tensor tensor = leaf->tensor;
    tensor.shape = substituted(ctx, tensor.shape, tensor.rank, substitution);
    tensor.strides = substituted(ctx, tensor.strides, tensor.rank, substitution);
    return type_tensor(ctx, &tensor);
}

const struct type *type_map_dims(struct context *ctx, const struct type *type, dim_lookup *lookup, void *state)
{
    return type_map(ctx, type, HAS_NAMED_DIMS, substitute_tensor, &(struct substitution){lookup, state});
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
