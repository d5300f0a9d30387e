/* graph/value_join.c: what holds of a value that is one of two, as after a branch or around a loop.
 *
 * Every function returns its first operand if that covers the second, which is how a loop sees that it has settled. */
#include "graph/value.h"

static struct dim join_dims(struct context *ctx, struct dim a, struct dim b, int64_t least)
{
    if (dim_same(a, b) || dim_is_unknown(a))
        return a;
    struct range range = dim_range(a);
    if (dim_is_symbol(a) && dim_has_fresh(a) && range.min <= least && range.max == INT64_MAX)
        return a;
    return dim_equal(ctx, a, b) == YES ? a : dim_fresh(ctx, (struct range){least, INT64_MAX});
}

static const struct dim *join_shapes(struct context *ctx, const struct dim *a, const struct dim *b, int rank)
{
    struct dim *shape = NULL;
    for (int i = 0; i < rank; i++) {
        struct dim dim = join_dims(ctx, a[i], b[i], 0);
        if (!shape && !dim_same(dim, a[i]))
            shape = scratch_copy(ctx, a, (size_t)rank * sizeof *a);
        if (shape)
            shape[i] = dim;
    }
    return shape ? shape : a;
}

/* `a` if both arrays hold the same bytes, and otherwise NULL. */
static const void *if_same(const void *a, const void *b, size_t size)
{
    return a && b && !memcmp(a, b, size) ? a : NULL;
}

static const struct value *join_tensors(struct context *ctx, const struct value *a, const struct value *b)
{
    const struct tensor *left = &a->tensor, *right = &b->tensor;
    if (left->dtype && right->dtype && left->dtype != right->dtype)
        return NULL;
    struct value joined = {.kind = VALUE_TENSOR, .tensor = TENSOR_ANY, .storage = a->storage ? a->storage : b->storage};
    struct tensor *both = &joined.tensor;
    both->dtype = right->dtype ? left->dtype : DTYPE_UNKNOWN;
    both->device = left->device && right->device && !strcmp(left->device, right->device) ? left->device : NULL;
    if (left->rank == right->rank && left->rank != RANK_UNKNOWN) {
        both->rank = left->rank;
        both->shape = join_shapes(ctx, left->shape, right->shape, left->rank);
        both->strides = if_same(left->strides, right->strides, (size_t)left->rank * sizeof(struct dim));
        int count = contents_count(both);
        if (count >= 0) {
            joined.integers = if_same(a->integers, b->integers, (size_t)count * sizeof(struct dim));
            joined.reals = if_same(a->reals, b->reals, (size_t)count * sizeof(struct real));
        }
    }
    joined.positions = a->positions == b->positions ? a->positions : NULL;
    joined.curve = a->curve == b->curve ? a->curve : NULL;
    bool covered = joined.curve == a->curve && both->dtype == left->dtype && both->device == left->device &&
                   both->rank == left->rank &&
                   (both->rank <= 0 || (both->shape == left->shape && both->strides == left->strides)) &&
                   joined.integers == a->integers && joined.reals == a->reals && joined.positions == a->positions;
    return covered ? a : value_copy(ctx, joined);
}

/* Joins every item of a list or sequence into `element`, which is NULL before the first. */
static bool join_elements(struct context *ctx, const struct value **element, const struct value *from)
{
    size_t count = from->kind == VALUE_LIST ? from->count : 1;
    spend(ctx, 4 * (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const struct value *item = from->kind == VALUE_LIST ? from->items[i] : from->element;
        if (!(*element = *element ? value_join(ctx, *element, item) : item))
            return false;
    }
    return true;
}

static const struct value *join_sequences(struct context *ctx, const struct value *a, const struct value *b)
{
    const struct value *element = NULL;
    if (!join_elements(ctx, &element, a) || !join_elements(ctx, &element, b))
        return NULL;
    struct dim length = join_dims(ctx, length_of(a), length_of(b), 0);
    bool same_pieces =
        a->kind == VALUE_SEQUENCE && (!a->pieces || (b->kind == VALUE_SEQUENCE && a->pieces == b->pieces));
    if (same_pieces && element == a->element && dim_same(length, a->length))
        return a;
    return value_copy(ctx, (struct value){.kind = VALUE_SEQUENCE, .element = element, .length = length});
}

static const struct value *join_lists(struct context *ctx, const struct value *a, const struct value *b)
{
    const struct value **items = NEW(ctx, const struct value *, a->count);
    bool covered = true;
    spend(ctx, 4 * (int64_t)a->count);
    for (size_t i = 0; i < a->count; i++) {
        if (!(items[i] = value_join(ctx, a->items[i], b->items[i])))
            return NULL;
        covered &= items[i] == a->items[i];
    }
    return covered ? a : value_list(ctx, items, a->count);
}

static const struct value *join_optionals(struct context *ctx, const struct value *a, const struct value *b)
{
    const struct value *element = value_join(ctx, a->element, b->element);
    enum truth present = a->present == b->present ? a->present : UNKNOWN;
    if (!element || (element == a->element && present == a->present))
        return element ? a : NULL;
    return value_copy(ctx, (struct value){.kind = VALUE_OPTIONAL, .element = element, .present = present});
}

static const struct value *join_same_kind(struct context *ctx, const struct value *a, const struct value *b)
{
    switch (a->kind) {
    case VALUE_TENSOR:
        return join_tensors(ctx, a, b);
    case VALUE_BOOL:
        return a->truth == b->truth && a->condition == b->condition ? a : value_bool(UNKNOWN);
    case VALUE_INT: {
        struct dim integer = join_dims(ctx, a->integer, b->integer, INT64_MIN);
        return dim_same(integer, a->integer) ? a : value_int(ctx, integer);
    }
    case VALUE_FLOAT:
        if (dim_is_unknown(a->real.dim) || if_same(&a->real, &b->real, sizeof a->real))
            return a;
        return value_float(ctx, real_unknown());
    case VALUE_LIST:
        return a->count == b->count ? join_lists(ctx, a, b) : join_sequences(ctx, a, b);
    case VALUE_OPTIONAL:
        return join_optionals(ctx, a, b);
    case VALUE_STRING:
        return strcmp(a->string, b->string) ? NULL : a;
    case VALUE_OPAQUE:
        return a->type == b->type ? a : NULL;
    default:
        return a->kind == VALUE_NONE || a->kind == VALUE_COMPLEX ? a : NULL;
    }
}

/* `value` in the form of `other`: an optional if that is one, and if it is an empty sequence, with the other's items.
 */
static const struct value *aligned(struct context *ctx, const struct value *value, const struct value *other)
{
    if (other->kind == VALUE_OPTIONAL && value->kind != VALUE_OPTIONAL)
        return value_copy(ctx, (struct value){VALUE_OPTIONAL, .element = value, .present = YES});
    bool is_empty = value->kind == VALUE_SEQUENCE && dim_is(value->length, 0);
    if (!is_empty || held_dtype(value) != held_dtype(other))
        return value;
    const struct value *item = other->kind == VALUE_LIST && other->count ? other->items[0]
                               : other->kind == VALUE_SEQUENCE           ? other->element
                                                                         : value->element;
    return item == value->element ? value : value_copy(ctx, (struct value){VALUE_SEQUENCE, .element = item});
}

const struct value *value_join(struct context *ctx, const struct value *a, const struct value *b)
{
    if (a == b || a->kind == VALUE_UNKNOWN)
        return a;
    if (b->kind == VALUE_UNKNOWN)
        return b;
    a = aligned(ctx, a, b);
    b = aligned(ctx, b, a);
    const struct value *joined = NULL;
    descend(ctx);
    if ((a->kind == VALUE_SEQUENCE && (b->kind == VALUE_SEQUENCE || b->kind == VALUE_LIST)) ||
        (a->kind == VALUE_LIST && b->kind == VALUE_SEQUENCE))
        joined = join_sequences(ctx, a, b);
    else if (a->kind == b->kind)
        joined = join_same_kind(ctx, a, b);
    ascend(ctx);
    return joined;
}
