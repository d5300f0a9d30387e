/* tensor/layout_properties.c: stride properties, as TorchScript works them out from sizes and strides. */
#include "tensor/layout.h"

/* The stride that would follow a dimension with no gap. */
static struct dim extent_of(struct context *ctx, const struct tensor *tensor, int dimension)
{
    return dim_mul(ctx, tensor->strides[dimension], tensor->shape[dimension]);
}

/* Stricter than being contiguous: a dimension of size 1 must have the usual stride too. */
static bool is_row_major(struct context *ctx, const struct tensor *tensor)
{
    for (int i = tensor->rank - 1; i >= 0; i--)
        if (!dim_same(tensor->strides[i], i == tensor->rank - 1 ? dim_of(1) : extent_of(ctx, tensor, i + 1)))
            return false;
    return true;
}

/* YES if dimension `a` is slower than `b`, NO if it is faster, and UNKNOWN if they do not compare. */
typedef enum truth comparer(const struct tensor *tensor, int a, int b);

static enum truth has_larger_stride(const struct tensor *tensor, int a, int b)
{
    return truth_of(tensor->strides[a].value > tensor->strides[b].value);
}

/* A broadcast dimension compares with nothing, and equal strides go by size. */
static enum truth is_slower(const struct tensor *tensor, int a, int b)
{
    if (!tensor->strides[a].value || !tensor->strides[b].value)
        return UNKNOWN;
    if (tensor->strides[a].value != tensor->strides[b].value)
        return has_larger_stride(tensor, a, b);
    return tensor->shape[a].value > tensor->shape[b].value ? YES : UNKNOWN;
}

/* An insertion sort from the contiguous order, in which a dimension jumps over those that it does not compare with. */
static void sort_dimensions(const struct tensor *tensor, comparer *slower, int *order)
{
    format_order(FORMAT_CONTIGUOUS, tensor->rank, order);
    for (int i = 1; i < tensor->rank; i++) {
        int moving = order[i], at = i;
        for (int before = i - 1; before >= 0; before--) {
            enum truth swap = slower(tensor, order[before], moving);
            if (swap == NO)
                break;
            if (swap == YES) {
                order[at] = order[before];
                order[before] = moving;
                at = before;
            }
        }
    }
}

static bool may_overlap(struct context *ctx, const struct tensor *tensor)
{
    int order[MAX_RANK];
    sort_dimensions(tensor, has_larger_stride, order);
    for (int i = 1; i < tensor->rank; i++)
        if (!dim_is(tensor->shape[order[i]], 1) &&
            tensor->strides[order[i]].value < extent_of(ctx, tensor, order[i - 1]).value)
            return true;
    return false;
}

static enum truth follows_on(struct context *ctx, const struct tensor *tensor, const int *order, int position)
{
    struct dim stride = tensor->strides[order[position]];
    enum truth unit = dim_equal(ctx, stride, dim_of(1));
    if (unit == YES || position == 0)
        return unit;
    enum truth adjoins = dim_equal(ctx, stride, extent_of(ctx, tensor, order[position - 1]));
    enum truth zero = dim_equal(ctx, stride, dim_of(0));
    if (adjoins == YES && zero == NO)
        return YES;
    return unit == NO && (adjoins == NO || zero == YES) ? NO : UNKNOWN;
}

const struct stride_property *tensor_properties(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->properties || !tensor->strides)
        return tensor->properties;
    int order[MAX_RANK], rank = tensor->rank;
    bool overlaps = false;
    enum memory_format channels_last = channels_last_format(rank);
    if (tensor_resembles(ctx, tensor, channels_last) == YES) {
        format_order(channels_last, rank, order);
    } else if (is_row_major(ctx, tensor)) {
        format_order(FORMAT_CONTIGUOUS, rank, order);
    } else if (tensor_is_static(tensor) && dims_are_static(tensor->strides, rank)) {
        sort_dimensions(tensor, is_slower, order);
        overlaps = may_overlap(ctx, tensor);
    } else {
        return NULL;
    }
    struct stride_property *properties = scratch(ctx, rank * sizeof *properties);
    for (int i = 0; i < rank; i++) {
        struct dim stride = tensor->strides[order[i]];
        properties[i] = (struct stride_property){order[i], overlaps ? NO : follows_on(ctx, tensor, order, i),
                                                 dim_is_static(stride) ? stride.value : -1};
    }
    return properties;
}

static void write_if_known(struct text *out, int64_t number)
{
    if (number < 0)
        text_char(out, '?');
    else
        text_int(out, number);
}

void stride_property_write(struct text *out, struct stride_property property)
{
    static const char *const contiguity[] = {[UNKNOWN] = ",?,", [NO] = ",False,", [YES] = ",True,"};
    text_char(out, '(');
    write_if_known(out, property.index);
    text_put(out, contiguity[property.contiguous]);
    write_if_known(out, property.stride);
    text_char(out, ')');
}
