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

struct substitution {
    dim_lookup *lookup;
    void *state;
};

static const struct type *substituted(struct context *ctx, const struct type *leaf, void *state)
{
    const struct substitution *by = state;
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    struct tensor tensor = leaf->tensor;
    struct dim shape[MAX_RANK], strides[MAX_RANK];
    bool strided = tensor.strides;
    for (int i = 0; i < tensor.rank; i++) {
        if (dim_would_divide_by_zero(ctx, tensor.shape[i], by->lookup, by->state))
            return NULL;
        shape[i] = dim_substitute(ctx, tensor.shape[i], by->lookup, by->state);
        if (dim_range(shape[i]).max < 0)
            return NULL;
        strided = strided && !dim_would_divide_by_zero(ctx, tensor.strides[i], by->lookup, by->state);
        strides[i] = strided ? dim_substitute(ctx, tensor.strides[i], by->lookup, by->state) : dim_unknown();
        strided = dim_has_formula(strides[i]) && dim_range(strides[i]).max >= 0;
    }
    tensor.shape = shape;
    tensor.strides = strided ? strides : NULL;
    tensor.properties = NULL;
    return type_tensor(ctx, &tensor);
}

const struct type *type_substitute(struct context *ctx, const struct type *type, dim_lookup *lookup, void *state)
{
    return type_map(ctx, type, HAS_NAMED_DIMS, substituted, &(struct substitution){lookup, state});
}

static const struct type *collect(struct context *ctx, const struct type *leaf, void *symbols)
{
    for (int i = 0; leaf->kind == KIND_TENSOR && i < leaf->tensor.rank; i++)
        dim_collect_symbols(ctx, leaf->tensor.shape[i], symbols);
    return leaf;
}

void type_collect_symbols(struct context *ctx, const struct type *type, dim_vector *symbols)
{
    type_map(ctx, type, HAS_NAMED_DIMS, collect, symbols);
}
