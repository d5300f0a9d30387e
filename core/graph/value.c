/* graph/value.c: making values, and changing the dimensions in them. */
#include "graph/value.h"

#include "tensor/layout.h"

const struct value value_unknown = {.kind = VALUE_UNKNOWN}, value_none = {.kind = VALUE_NONE};

struct value *value_copy(struct context *ctx, struct value value)
{
    struct value *copy = scratch(ctx, sizeof *copy);
    *copy = value;
    return copy;
}

struct value *value_tensor(struct context *ctx, struct tensor tensor)
{
    return value_copy(ctx, (struct value){.kind = VALUE_TENSOR, .tensor = tensor});
}

const struct value *value_bool(enum truth truth)
{
    static const struct value booleans[] = {
        [UNKNOWN] = {.kind = VALUE_BOOL, .truth = UNKNOWN},
        [NO] = {.kind = VALUE_BOOL, .truth = NO},
        [YES] = {.kind = VALUE_BOOL, .truth = YES},
    };
    return &booleans[truth];
}

const struct value *value_int(struct context *ctx, struct dim integer)
{
    return value_copy(ctx, (struct value){.kind = VALUE_INT, .integer = integer});
}

const struct value *value_float(struct context *ctx, struct real real)
{
    return value_copy(ctx, (struct value){.kind = VALUE_FLOAT, .real = real});
}

const struct value *value_string(struct context *ctx, const char *string)
{
    return value_copy(ctx, (struct value){.kind = VALUE_STRING, .string = string});
}

const struct value *value_list(struct context *ctx, const struct value *const *items, size_t count)
{
    return value_copy(ctx, (struct value){.kind = VALUE_LIST, .count = count, .items = items});
}

const struct value *value_condition(struct context *ctx, struct condition condition)
{
    enum truth truth = condition_simplify(ctx, &condition);
    if (truth != UNKNOWN)
        return value_bool(truth);
    const struct condition *kept = scratch_copy(ctx, &condition, sizeof condition);
    return value_copy(ctx, (struct value){.kind = VALUE_BOOL, .condition = kept});
}

int contents_count(const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN)
        return -1;
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (!dim_is_static(tensor->shape[i]) || (uint64_t)tensor->shape[i].value > MAX_CONTENTS)
            return -1;
        if ((count *= tensor->shape[i].value) > MAX_CONTENTS)
            return -1;
    }
    return (int)count;
}

const struct value *held_value(const struct value *value)
{
    while (value->kind == VALUE_OPTIONAL || value->kind == VALUE_SEQUENCE ||
           (value->kind == VALUE_LIST && value->count))
        value = value->kind == VALUE_LIST ? value->items[0] : value->element;
    return value;
}

enum dtype held_dtype(const struct value *value)
{
    value = held_value(value);
    if (value_is_map(value) && value->type->parts[1]->kind == KIND_TENSOR)
        return value->type->parts[1]->tensor.dtype;
    return value->kind == VALUE_TENSOR ? value->tensor.dtype : DTYPE_UNKNOWN;
}

static bool has_formula(struct dim dim)
{
    return dim_is_static(dim) || !(dim_is_unknown(dim) || dim_has_fresh(dim));
}

bool value_is_followed(const struct value *value)
{
    if (value->kind == VALUE_INT || value->kind == VALUE_FLOAT)
        return has_formula(value->kind == VALUE_INT ? value->integer : value->real.dim);
    if (value->kind == VALUE_BOOL)
        return value->truth != UNKNOWN || (value->condition && !condition_has_fresh(value->condition));
    if (value->kind != VALUE_TENSOR || !(value->integers || value->reals))
        return value->kind == VALUE_TENSOR && ((value->positions && !value->positions->by_data) ||
                                               (value->tensor.rank == 1 && dim_is(value->tensor.shape[0], 0)));
    for (int i = 0, count = contents_count(&value->tensor); i < count; i++)
        if (!has_formula(value->integers ? value->integers[i] : value->reals[i].dim))
            return false;
    return true;
}

const struct value *value_with_origin(struct context *ctx, const struct value *value, bool computed)
{
    if (value->computed == computed || value->kind == VALUE_UNKNOWN)
        return value;
    struct value *copy = value_copy(ctx, *value);
    copy->computed = computed;
    return copy;
}

bool value_could_size(const struct value *value)
{
    if (value->kind != VALUE_TENSOR)
        return value->kind == VALUE_INT || value->kind == VALUE_FLOAT || value->kind == VALUE_BOOL;
    return dtype_category(value->tensor.dtype) < CATEGORY_FLOAT ||
           (value->tensor.rank <= 1 && (unsigned)contents_count(&value->tensor) <= MAX_REALS);
}

bool value_has_fresh_size(const struct value *value)
{
    bool fresh = value->kind == VALUE_INT && !has_formula(value->integer);
    for (int i = 0; value->kind == VALUE_TENSOR && i < value->tensor.rank; i++)
        fresh |= !has_formula(value->tensor.shape[i]);
    return fresh || (value->kind == VALUE_TENSOR && value->integers && !value_is_followed(value));
}

/* ---- Changing ---- */

struct change {
    dim_lookup *apply;
    void *state;
};

/* Each of these returns what it was given unless something in it changes. */

static struct dim changed_dim(struct context *ctx, struct dim dim, struct change change)
{
    return dim_is_static(dim) ? dim : change.apply(ctx, dim, change.state);
}

static const struct dim *changed_dims(struct context *ctx, const struct dim *dims, int count, struct change change)
{
    struct dim *copy = NULL;
    for (int i = 0; dims && i < count; i++) {
        struct dim dim = changed_dim(ctx, dims[i], change);
        if (!copy && !dim_same(dim, dims[i]))
            copy = scratch_copy(ctx, dims, (size_t)count * sizeof *dims);
        if (copy)
            copy[i] = dim;
    }
    return copy ? copy : dims;
}

static struct real changed_real(struct context *ctx, struct real real, struct change change)
{
    return real_with_dim(ctx, real, changed_dim(ctx, real.dim, change));
}

static const struct real *changed_reals(struct context *ctx, const struct real *reals, int count, struct change change)
{
    struct real *copy = NULL;
    for (int i = 0; i < count; i++) {
        if (real_is_constant(reals[i]))
            continue;
        if (!copy)
            copy = scratch_copy(ctx, reals, (size_t)count * sizeof *reals);
        copy[i] = changed_real(ctx, reals[i], change);
    }
    return copy ? copy : reals;
}

static const struct value *changed_tensor(struct context *ctx, const struct value *value, struct change change)
{
    const struct tensor *tensor = &value->tensor;
    int count = value->integers || value->reals ? contents_count(tensor) : 0;
    const struct dim *shape = changed_dims(ctx, tensor->shape, tensor->rank, change);
    const struct dim *strides = changed_dims(ctx, tensor->strides, tensor->rank, change);
    const struct dim *integers = changed_dims(ctx, value->integers, count, change);
    const struct real *reals = value->reals ? changed_reals(ctx, value->reals, count, change) : NULL;
    if (shape == tensor->shape && strides == tensor->strides && integers == value->integers && reals == value->reals)
        return value;
    struct value *copy = value_copy(ctx, *value);
    copy->tensor.shape = shape;
    copy->tensor.strides = strides;
    copy->integers = integers;
    copy->reals = reals;
    return copy;
}

typedef const struct value *value_visitor(struct context *ctx, const struct value *value, struct change change);

/* Visits the items of a list, or the element of a sequence or an optional. */
static const struct value *changed_parts(struct context *ctx, const struct value *value, value_visitor *visit,
                                         struct change change)
{
    descend(ctx);
    if (value->kind == VALUE_LIST) {
        const struct value **items = NULL;
        spend(ctx, (int64_t)value->count);
        for (size_t i = 0; i < value->count; i++) {
            const struct value *item = visit(ctx, value->items[i], change);
            if (!items && item != value->items[i])
                items = scratch_copy(ctx, value->items, value->count * sizeof *items);
            if (items)
                items[i] = item;
        }
        value = items ? value_list(ctx, items, value->count) : value;
    } else if (value->kind == VALUE_SEQUENCE || value->kind == VALUE_OPTIONAL) {
        struct value copy = *value;
        copy.element = visit(ctx, value->element, change);
        copy.length = change.apply ? changed_dim(ctx, value->length, change) : value->length;
        if (copy.element != value->element || !dim_same(copy.length, value->length))
            value = value_copy(ctx, copy);
    }
    ascend(ctx);
    return value;
}

static const struct value *changed_value(struct context *ctx, const struct value *value, struct change change)
{
    switch (value->kind) {
    case VALUE_TENSOR:
        return changed_tensor(ctx, value, change);
    case VALUE_INT:
        return dim_is_static(value->integer) ? value : value_int(ctx, changed_dim(ctx, value->integer, change));
    case VALUE_FLOAT:
        return real_is_constant(value->real) ? value : value_float(ctx, changed_real(ctx, value->real, change));
    case VALUE_BOOL:
        if (!value->condition)
            return value;
        return value_condition(ctx, condition_substitute(ctx, *value->condition, change.apply, change.state));
    default:
        return changed_parts(ctx, value, changed_value, change);
    }
}

const struct value *value_change_dims(struct context *ctx, const struct value *value, dim_lookup *change, void *state)
{
    return changed_value(ctx, value, (struct change){change, state});
}

static const struct value *laid_out(struct context *ctx, const struct value *value, struct change none)
{
    if (value->kind != VALUE_TENSOR)
        return changed_parts(ctx, value, laid_out, none);
    if (value->tensor.strides || value->tensor.rank == RANK_UNKNOWN)
        return value;
    struct value *copy = value_copy(ctx, *value);
    copy->tensor.strides = format_strides(ctx, value->tensor.shape, value->tensor.rank, FORMAT_CONTIGUOUS);
    return copy;
}

const struct value *value_laid_out(struct context *ctx, const struct value *value)
{
    return laid_out(ctx, value, (struct change){0});
}
