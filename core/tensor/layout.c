/* tensor/layout.c: memory formats, contiguity and sizes, as PyTorch's real tensors have them. */
#include "tensor/layout.h"

const char *const memory_format_names[] = {"contiguous_format", "channels_last", "channels_last_3d", NULL};

/* The rank that a channels-last format is for. */
static const int format_ranks[] = {[FORMAT_CHANNELS_LAST] = 4, [FORMAT_CHANNELS_LAST_3D] = 5};

static bool has_run(const struct dim *shape, int rank)
{
    for (int i = 0; i < rank; i++)
        if (!dim_is_static(shape[i]) && dim_is_run(shape[i]))
            return true;
    return false;
}

bool dims_are_static(const struct dim *dims, int count)
{
    for (int i = 0; i < count; i++)
        if (!dim_is_static(dims[i]))
            return false;
    return true;
}

bool dims_any_unknown(const struct dim *dims, int count)
{
    for (int i = 0; i < count; i++)
        if (!dim_is_static(dims[i]) && dim_is_unknown(dims[i]))
            return true;
    return false;
}

bool tensor_is_ranked(const struct tensor *tensor)
{
    return tensor->rank >= 0 && !has_run(tensor->shape, tensor->rank);
}

bool tensor_is_static(const struct tensor *tensor)
{
    return tensor->rank >= 0 && dims_are_static(tensor->shape, tensor->rank);
}

bool format_order(enum memory_format format, int rank, int *order)
{
    if (format == FORMAT_CONTIGUOUS) {
        for (int i = 0; i < rank; i++)
            order[i] = rank - 1 - i;
        return true;
    }
    if (rank != format_ranks[format])
        return false;
    order[0] = 1;
    for (int i = 1; i < rank - 1; i++)
        order[i] = rank - i;
    order[rank - 1] = 0;
    return true;
}

/* The stride that follows a dimension. Only the contiguous format treats an empty dimension as one of size 1. */
static struct dim next_stride(struct context *ctx, struct dim stride, struct dim size, enum memory_format format)
{
    if (format == FORMAT_CONTIGUOUS && (dim_is_static(size) ? size.value : dim_range(size).min) < 1)
        size = dim_max(ctx, size, dim_of(1));
    return dim_mul(ctx, stride, size);
}

/* As format_strides(), but a stride may be unknown. */
static struct dim *strides_in_order(struct context *ctx, const struct dim *shape, int rank, const int *order,
                                    enum memory_format format)
{
    struct dim *strides = scratch(ctx, rank * sizeof *strides);
    for (int i = 0; i < rank; i++)
        strides[order[i]] = i ? next_stride(ctx, strides[order[i - 1]], shape[order[i - 1]], format) : dim_of(1);
    return strides;
}

const struct dim *format_strides(struct context *ctx, const struct dim *shape, int rank, enum memory_format format)
{
    int order[MAX_RANK];
    if (rank > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    if (rank < 0 || has_run(shape, rank) || !format_order(format, rank, order))
        return NULL;
    const struct dim *strides = strides_in_order(ctx, shape, rank, order, format);
    return dims_any_unknown(strides, rank) ? NULL : strides;
}

struct tensor tensor_laid_out(struct context *ctx, const struct tensor *tensor, enum memory_format format)
{
    int order[MAX_RANK], rank = tensor->rank;
    if (!tensor_is_ranked(tensor))
        fail(ctx, "a tensor of unknown rank cannot be laid out; give it a shape");
    if (!format_order(format, rank, order))
        fail(ctx, "%s is for tensors of rank %d, but this one has rank %d", memory_format_names[format],
             format_ranks[format], rank);
    struct tensor laid = *tensor;
    laid.strides = strides_in_order(ctx, tensor->shape, rank, order, format);
    laid.properties = NULL;
    if (!dims_any_unknown(laid.strides, rank))
        return laid;

    struct stride_property *properties = NEW(ctx, struct stride_property, rank);
    for (int i = 0; i < rank; i++) {
        struct dim stride = laid.strides[order[i]];
        properties[i] = (struct stride_property){order[i], YES, dim_is_static(stride) ? stride.value : -1};
    }
    laid.strides = NULL;
    laid.properties = properties;
    return laid;
}

static enum truth is_empty(struct context *ctx, const struct tensor *tensor)
{
    enum truth empty = NO;
    for (int i = 0; i < tensor->rank && empty != YES; i++) {
        enum truth zero = dim_equal(ctx, tensor->shape[i], dim_of(0));
        empty = zero == NO ? empty : zero;
    }
    return empty;
}

/* Whether each dimension in `order` starts where those before it end. One of size 1 may have any stride. */
static enum truth is_packed(struct context *ctx, const struct tensor *tensor, const int *order, int rank)
{
    enum truth packed = YES;
    struct dim extent = dim_of(1);
    for (int i = 0; i < rank; i++) {
        struct dim size = tensor->shape[order[i]];
        enum truth adjoins = dim_equal(ctx, tensor->strides[order[i]], extent);
        enum truth single = adjoins == YES ? UNKNOWN : dim_equal(ctx, size, dim_of(1));
        if (single == NO && adjoins == NO)
            return NO;
        if (single != YES && adjoins != YES)
            packed = UNKNOWN;
        if (i + 1 < rank)
            extent = dim_mul(ctx, extent, size);
    }
    return packed;
}

enum truth tensor_is_contiguous(struct context *ctx, const struct tensor *tensor, enum memory_format format)
{
    int order[MAX_RANK], rank = tensor->rank;
    if (!tensor_is_ranked(tensor))
        return UNKNOWN;
    if (!format_order(format, rank, order))
        return NO;
    enum truth empty = format == FORMAT_CONTIGUOUS ? is_empty(ctx, tensor) : NO;
    if (empty == YES || tensor->rank == 0)
        return YES;
    if (!tensor->strides)
        return UNKNOWN;
    enum truth packed = is_packed(ctx, tensor, order, rank);
    if (packed == YES || empty == NO)
        return packed;
    const struct dim *usual = format_strides(ctx, tensor->shape, tensor->rank, format);
    return dims_same(usual, tensor->strides, rank) ? YES : UNKNOWN;
}

/* Folds a reason to say no into a verdict that is yes so far. */
static enum truth unless(enum truth verdict, enum truth objection)
{
    return verdict == NO || objection == YES ? NO : objection == UNKNOWN ? UNKNOWN : verdict;
}

enum truth tensor_resembles(struct context *ctx, const struct tensor *tensor, enum memory_format format)
{
    int order[MAX_RANK];
    if (!tensor_is_ranked(tensor))
        return UNKNOWN;
    if (format == FORMAT_CONTIGUOUS || !format_order(format, tensor->rank, order))
        return NO;
    if (!tensor->strides)
        return UNKNOWN;
    enum truth verdict = unless(unless(YES, is_empty(ctx, tensor)), dim_equal(ctx, tensor->strides[1], dim_of(0)));
    struct dim least = dim_of(0);
    for (int i = 0; i < tensor->rank && verdict != NO; i++) {
        struct dim stride = tensor->strides[order[i]];
        verdict = unless(verdict, dim_below(ctx, stride, least));
        if (order[i] != 0)
            least = dim_mul(ctx, stride, tensor->shape[order[i]]);
    }
    /* When all but the batch have size 1, the strides fit either format, and count as contiguous. */
    return verdict == NO ? NO : unless(verdict, dim_equal(ctx, least, tensor->strides[1]));
}

enum truth tensor_is_dense(struct context *ctx, const struct tensor *tensor)
{
    enum truth contiguous = tensor_is_contiguous(ctx, tensor, FORMAT_CONTIGUOUS);
    if (contiguous == YES || !tensor->strides)
        return contiguous;

    /* Dimensions of size 1 never matter, so the order of the others decides. */
    int order[MAX_RANK] = {0};
    bool sorted = true;
    for (int i = 0; i < tensor->rank; i++) {
        int at = i;
        for (; at > 0; at--) {
            enum truth in_order = dim_at_most(ctx, tensor->strides[order[at - 1]], tensor->strides[i]);
            if (in_order == YES)
                break;
            sorted &= dim_at_most(ctx, tensor->strides[i], tensor->strides[order[at - 1]]) == YES;
            order[at] = order[at - 1];
        }
        order[at] = i;
    }
    enum truth packed = is_packed(ctx, tensor, order, tensor->rank);
    bool certain = sorted && dims_are_static(tensor->strides, tensor->rank) && is_empty(ctx, tensor) == NO;
    return packed == YES || certain ? packed : UNKNOWN;
}

struct dim tensor_numel(struct context *ctx, const struct tensor *tensor)
{
    return tensor_is_ranked(tensor) ? dim_product(ctx, tensor->shape, tensor->rank) : dim_unknown();
}

static struct dim bytes_of(struct context *ctx, struct dim elements, enum dtype dtype)
{
    int bits = dtype_bits(dtype);
    if (!bits)
        return dim_unknown();
    if (bits % 8 == 0)
        return dim_mul(ctx, elements, dim_of(bits / 8));
    if (dim_is_static(elements))
        return dim_of(elements.value / 8 * bits + (elements.value % 8 * bits + 7) / 8);
    return dim_ceildiv(ctx, dim_mul(ctx, elements, dim_of(bits)), dim_of(8));
}

struct dim tensor_nbytes(struct context *ctx, const struct tensor *tensor)
{
    return bytes_of(ctx, tensor_numel(ctx, tensor), tensor->dtype);
}

struct dim tensor_storage_nbytes(struct context *ctx, const struct tensor *tensor)
{
    if (tensor_is_dense(ctx, tensor) == YES)
        return tensor_nbytes(ctx, tensor);
    if (!tensor->strides || is_empty(ctx, tensor) != NO)
        return dim_unknown();
    struct dim reach = dim_of(1);
    for (int i = 0; i < tensor->rank; i++)
        reach = dim_add(ctx, reach, dim_mul(ctx, dim_sub(ctx, tensor->shape[i], dim_of(1)), tensor->strides[i]));
    return bytes_of(ctx, reach, tensor->dtype);
}

bool tensor_is_complete(struct context *ctx, const struct tensor *tensor)
{
    if (!tensor->dtype || !tensor->device || !tensor_is_static(tensor))
        return false;
    const struct stride_property *properties = tensor_properties(ctx, tensor);
    for (int i = 0; i < tensor->rank; i++)
        if (!properties || properties[i].index < 0 || properties[i].contiguous == UNKNOWN || properties[i].stride < 0)
            return false;
    return true;
}

bool tensor_is_summarized(struct context *ctx, const struct tensor *tensor)
{
    return tensor->requires_grad == UNKNOWN || tensor->definedness == POSSIBLY_UNDEFINED ||
           !tensor_is_complete(ctx, tensor);
}
