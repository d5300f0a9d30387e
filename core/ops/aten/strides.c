/* ops/aten/strides.c: the strides that eager PyTorch gives a result. */
#include "ops/aten/strides.h"

#include "tensor/layout.h"

/* ---- Comparing strides ---- */

enum ordering { SMALLER = -1, LEVEL, LARGER, UNORDERED };

bool divides(struct step *step, struct dim a, struct dim b)
{
    return !dim_is(a, 0) && !dim_is(b, 0) && dim_is(dim_mod(step->ctx, b, a), 0);
}

/* SMALLER means never larger, and level only when some size is 0 or 1. Division orders products of sizes whose ranges
 * do not show them to be positive. */
static enum ordering compare(struct step *step, struct dim a, struct dim b)
{
    if (dim_same(a, b))
        return LEVEL;
    if (dim_is_static(a) && dim_is_static(b))
        return a.value < b.value ? SMALLER : LARGER;
    if (dim_is(a, 0) || dim_is(a, 1) || dim_is(b, 0) || dim_is(b, 1))
        return dim_is_static(a) ? SMALLER : LARGER;
    if (divides(step, a, b))
        return SMALLER;
    if (divides(step, b, a))
        return LARGER;
    if (holds(step, a, AT_MOST, b) == YES)
        return SMALLER;
    return holds(step, b, AT_MOST, a) == YES ? LARGER : UNORDERED;
}

bool is_contiguous(struct step *step, const struct tensor *tensor)
{
    return tensor_is_contiguous(step->ctx, tensor, FORMAT_CONTIGUOUS) == YES;
}

bool same_strides(const struct tensor *a, const struct tensor *b)
{
    for (int axis = 0; axis < a->rank; axis++)
        if (!dim_is(a->shape[axis], 1) && !(a->strides && b->strides && dim_same(a->strides[axis], b->strides[axis])))
            return false;
    return true;
}

enum truth shapes_agree(struct step *step, const struct tensor *a, const struct tensor *b)
{
    enum truth all = truth_of(a->rank == b->rank);
    for (int axis = 0; all != NO && axis < a->rank; axis++)
        all = truth_and(all, holds(step, a->shape[axis], EQUAL, b->shape[axis]));
    return all;
}

enum truth looks_channels_last(struct step *step, const struct tensor *tensor)
{
    int order[5];
    if (!format_order(channels_last_format(tensor->rank), tensor->rank, order))
        return NO;
    enum truth looks = tensor_resembles(step->ctx, tensor, channels_last_format(tensor->rank));
    if (looks != UNKNOWN || !tensor->strides)
        return looks;
    looks = YES;
    for (int i = 1; i < tensor->rank; i++) {
        struct dim span = dim_mul(step->ctx, tensor->strides[order[i - 1]], tensor->shape[order[i - 1]]);
        enum ordering ordering = compare(step, tensor->strides[order[i]], span);
        if (ordering == SMALLER)
            return NO;
        if (ordering == UNORDERED)
            looks = UNKNOWN;
    }
    return looks;
}

/* ---- Laying out ---- */

static struct tensor with_strides(struct tensor tensor, const struct dim *strides)
{
    tensor.strides = strides;
    return tensor;
}

struct tensor dense_in_order(struct step *step, struct tensor tensor, const int *order)
{
    struct dim *strides = new_dims(step->ctx, (size_t)tensor.rank), stride = dim_of(1);
    for (int i = 0; i < tensor.rank; i++) {
        if (dim_is_unknown(stride))
            return with_strides(tensor, NULL);
        strides[order[i]] = stride;
        if (i + 1 < tensor.rank && !dim_is(tensor.shape[order[i]], 0))
            stride = dim_mul(step->ctx, stride, tensor.shape[order[i]]);
    }
    return with_strides(tensor, strides);
}

struct tensor contiguous(struct step *step, struct tensor tensor)
{
    int order[MAX_RANK];
    format_order(FORMAT_CONTIGUOUS, tensor.rank, order);
    return dense_in_order(step, tensor, order);
}

struct tensor in_format(struct step *step, struct tensor tensor, int format)
{
    EXPECT(step, format != FORMAT_PRESERVE, "memory_format cannot be preserve_format here; name a format");
    int order[MAX_RANK];
    EXPECT(step, format_order(format, tensor.rank, order), "memory_format %s needs %d axes, but there are %d",
           memory_format_names[format], format == FORMAT_CHANNELS_LAST ? 4 : 5, tensor.rank);
    return dense_in_order(step, tensor, order);
}

struct tensor channels_last_if(struct step *step, enum truth wanted, struct tensor tensor, int channel_axis)
{
    if (wanted != YES)
        return wanted == NO ? contiguous(step, tensor) : with_strides(tensor, NULL);
    int order[MAX_RANK] = {channel_axis}, count = 1;
    for (int axis = tensor.rank - 1; axis >= 0; axis--)
        if (axis != channel_axis)
            order[count++] = axis;
    return dense_in_order(step, tensor, order);
}

struct tensor formatted_like(struct step *step, struct tensor tensor, const struct tensor *model)
{
    return channels_last_if(step, looks_channels_last(step, model), tensor, 1);
}

/* An operand's stride along an axis of the result: 0 where it is broadcast. */
static struct dim stride_along(const struct tensor *operand, const struct tensor *result, int axis)
{
    int own = axis - (result->rank - operand->rank);
    if (own < 0 || !operand->strides || (dim_is(operand->shape[own], 1) && !dim_is(result->shape[axis], 1)))
        return dim_of(0);
    return operand->strides[own];
}

/* How the stride of axis `a` of a result is to compare with that of axis `b`. */
static enum ordering compare_axes(struct step *step, const struct tensor *result, struct tensors operands, int a, int b)
{
    for (size_t i = 0; i < operands.count; i++) {
        if (!operands.items[i]->strides && operands.items[i]->rank > 1)
            return UNORDERED;
        if (operands.items[i]->rank <= 1)
            continue;
        struct dim first = stride_along(operands.items[i], result, a);
        struct dim second = stride_along(operands.items[i], result, b);
        if (dim_is(first, 0) || dim_is(second, 0))
            continue;
        enum ordering ordering = compare(step, first, second);
        if (ordering != LEVEL)
            return ordering;
        ordering = compare(step, result->shape[a], result->shape[b]);
        if (ordering == LARGER || ordering == UNORDERED)
            return ordering;
    }
    return LEVEL;
}

/* TensorIterator's insertion sort, which passes over the pairs that no operand orders. */
static bool sort_axes(struct step *step, const struct tensor *tensor, struct tensors operands, int *order)
{
    format_order(FORMAT_CONTIGUOUS, tensor->rank, order);
    for (int next = 1; next < tensor->rank; next++)
        for (int moving = next, before = next - 1; before >= 0; before--) {
            enum ordering ordering = compare_axes(step, tensor, operands, order[before], order[moving]);
            if (ordering == UNORDERED)
                return false;
            if (ordering == SMALLER)
                break;
            if (ordering == LARGER) {
                int axis = order[before];
                order[before] = order[moving];
                order[moving] = axis;
                moving = before;
            }
        }
    return true;
}

bool stride_order(struct step *step, const struct tensor *tensor, int *order)
{
    return sort_axes(step, tensor, (struct tensors){1, &tensor}, order);
}

static struct tensor sorted_like(struct step *step, struct tensor tensor, struct tensors operands)
{
    int order[MAX_RANK];
    return sort_axes(step, &tensor, operands, order) ? dense_in_order(step, tensor, order) : with_strides(tensor, NULL);
}

/* Whether every operand has the result's shape and fills its memory in the format. */
static bool all_in_format(struct step *step, const struct tensor *result, struct tensors operands,
                          enum memory_format format)
{
    for (size_t i = 0; i < operands.count; i++) {
        const struct tensor *operand = operands.items[i];
        if (operand->rank != result->rank || !dims_same(operand->shape, result->shape, result->rank) ||
            tensor_is_contiguous(step->ctx, operand, format) != YES)
            return false;
    }
    return true;
}

/* Whether every operand has the very shape and strides of the result, which takes no algebra to see. */
static bool all_alike(const struct tensor *result, struct tensors operands)
{
    for (size_t i = 0; i < operands.count; i++) {
        const struct tensor *operand = operands.items[i];
        if (operand->rank != result->rank || !operand->strides || !result->strides ||
            !dims_same(operand->shape, result->shape, result->rank) ||
            !dims_same(operand->strides, result->strides, result->rank))
            return false;
    }
    return true;
}

struct tensor ordered_like(struct step *step, struct tensor tensor, struct tensors operands)
{
    struct tensor usual = contiguous(step, tensor);
    if (tensor.rank <= 1 || all_alike(&usual, operands) || all_in_format(step, &tensor, operands, FORMAT_CONTIGUOUS))
        return usual;
    if (tensor.rank == 4 && all_in_format(step, &tensor, operands, FORMAT_CHANNELS_LAST))
        return in_format(step, tensor, FORMAT_CHANNELS_LAST);
    return sorted_like(step, tensor, operands);
}

struct tensor ordered_as(struct step *step, const struct tensor *tensor)
{
    return ordered_like(step, *tensor, (struct tensors){1, &tensor});
}

struct tensor compacted(struct step *step, const struct tensor *tensor)
{
    if (tensor->strides && tensor_is_dense(step->ctx, tensor) == YES)
        return *tensor;
    return sorted_like(step, *tensor, (struct tensors){1, &tensor});
}

/* ---- Views ---- */

/* A copy of `dims` in which `removed` entries from `at` on give way to `added` unset ones. */
static struct dim *spliced(struct step *step, const struct dim *dims, int rank, int at, int removed, int added)
{
    if (!dims && rank)
        return NULL;
    struct dim *copy = new_dims(step->ctx, (size_t)rank + (size_t)added);
    for (int axis = 0; axis < at; axis++)
        copy[axis] = dims[axis];
    for (int axis = at + removed; axis < rank; axis++)
        copy[axis - removed + added] = dims[axis];
    return copy;
}

struct tensor axis_inserted(struct step *step, const struct tensor *tensor, int axis)
{
    struct tensor result = unsqueeze_shape(step, tensor, (axis_set)1 << axis % MAX_RANK);
    struct dim *strides = spliced(step, tensor->strides, tensor->rank, axis, 0, 1);
    if (strides)
        strides[axis] = axis < tensor->rank ? dim_mul(step->ctx, tensor->shape[axis], strides[axis + 1]) : dim_of(1);
    return with_strides(result, strides);
}

struct tensor axis_removed(struct step *step, const struct tensor *tensor, int axis)
{
    return with_strides(reduce_shape(step, tensor, (axis_set)1 << axis, false),
                        spliced(step, tensor->strides, tensor->rank, axis, 1, 0));
}

struct tensor axis_appended(struct step *step, const struct tensor *tensor, struct dim size, struct dim stride)
{
    int rank = tensor->rank;
    struct dim *shape = spliced(step, tensor->shape, rank, rank, 0, 1);
    struct dim *strides = dim_is_unknown(stride) ? NULL : spliced(step, tensor->strides, rank, rank, 0, 1);
    shape[rank] = size;
    if (strides)
        strides[rank] = stride;
    return with_strides(with_shape(step, tensor, shape, rank + 1), strides);
}

struct tensor axis_resized(struct step *step, const struct tensor *tensor, int axis, struct dim size, struct dim every)
{
    struct tensor result = with_size(step, tensor, axis, size);
    if (!tensor->strides || dim_is(every, 1) || dim_is(size, 0) || dim_is(size, 1))
        return with_strides(result, tensor->strides);
    struct dim *strides = spliced(step, tensor->strides, tensor->rank, axis, 1, 1);
    strides[axis] = dim_mul(step->ctx, tensor->strides[axis], every);
    return with_strides(result, strides);
}

struct tensor broadcast_view(struct step *step, const struct tensor *tensor, struct tensor to)
{
    if (!tensor->strides && tensor->rank)
        return with_strides(to, NULL);
    struct dim *strides = new_dims(step->ctx, (size_t)to.rank);
    for (int axis = to.rank - 1, own = tensor->rank - 1; axis >= 0; axis--, own--) {
        strides[axis] = stride_along(tensor, &to, axis);
        if (own < 0 && dim_is(to.shape[axis], 1) && axis + 1 < to.rank)
            strides[axis] = dim_mul(step->ctx, to.shape[axis + 1], strides[axis + 1]);
        /* A name that may be 1 keeps its stride or loses it, depending on its size. */
        if (own >= 0 && !dim_is(strides[axis], 0) && holds(step, tensor->shape[own], EQUAL, to.shape[axis]) != YES &&
            holds(step, tensor->shape[own], EQUAL, dim_of(1)) != NO)
            return with_strides(to, NULL);
    }
    return with_strides(to, strides);
}
