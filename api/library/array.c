/* api/library/array.c: the entry points of <shaped/array.h>. */
#include "shaped/array.h"

#include "api/library/library.h"
#include "array/exchange.h"

static shaped_array *public_array(struct array *array)
{
    return (shaped_array *)array;
}

static const struct array *given_array(struct context *ctx, const shaped_array *array)
{
    if (!array)
        fail_on_null(ctx);
    return (const struct array *)array;
}

static enum dtype required_dtype(struct context *ctx, const char *name)
{
    name = given_pointer(ctx, name, "dtype");
    return dtype_parse(ctx, name, strlen(name), RULES_NONE);
}

static shaped_array *filled(shaped_context *context, const char *dtype, const int64_t *sizes, int rank, enum fill fill)
{
    ENTER(context, NULL);
    if (rank < 0)
        fail(ctx, "expected a rank of 0 or more, found %d", rank);
    return public_array(
        array_new(ctx, required_dtype(ctx, dtype), rank ? given_pointer(ctx, sizes, "sizes") : NULL, rank, fill));
}

shaped_array *shaped_array_zeros(shaped_context *context, const char *dtype, const int64_t *sizes, int rank)
{
    return filled(context, dtype, sizes, rank, FILL_ZEROS);
}

shaped_array *shaped_array_ones(shaped_context *context, const char *dtype, const int64_t *sizes, int rank)
{
    return filled(context, dtype, sizes, rank, FILL_ONES);
}

void shaped_array_free(shaped_array *array)
{
    array_free((struct array *)array);
}

const shaped_type *shaped_array_type(shaped_context *context, const shaped_array *array)
{
    ENTER(context, NULL);
    return public_type(array_type(ctx, given_array(ctx, array)));
}

/* The array, if its elements are what the caller will read them as. */
static const struct array *typed_array(struct context *ctx, const shaped_array *array, const char *dtype)
{
    const struct array *inner = given_array(ctx, array);
    enum dtype expected = required_dtype(ctx, dtype);
    if (inner->dtype != expected)
        fail(ctx, "expected an array of %s, found one of %s", dtype_name(expected), dtype_name(inner->dtype));
    return inner;
}

static void *slice(shaped_context *context, const shaped_array *array, const char *dtype, size_t *count)
{
    ENTER(context, NULL);
    const struct array *inner = typed_array(ctx, array, dtype);
    if (!array_is_contiguous(inner))
        fail(ctx, "the array is not contiguous, so it has no slice; use shaped_array_view()");
    given_pointer(ctx, count, "count");
    *count = (size_t)array_count(inner);
    return inner->data;
}

const void *shaped_array_slice(shaped_context *context, const shaped_array *array, const char *dtype, size_t *count)
{
    return slice(context, array, dtype, count);
}

void *shaped_array_slice_mut(shaped_context *context, shaped_array *array, const char *dtype, size_t *count)
{
    return slice(context, array, dtype, count);
}

static void *view(shaped_context *context, const shaped_array *array, const char *dtype, int rank,
                  shaped_layout *layout)
{
    ENTER(context, NULL);
    const struct array *inner = typed_array(ctx, array, dtype);
    if (rank != RANK_UNKNOWN && rank != inner->rank)
        fail(ctx, "expected an array of rank %d, found one of rank %d", rank, inner->rank);
    given_pointer(ctx, layout, "layout");
    *layout = (shaped_layout){inner->rank, inner->shape, inner->strides};
    return inner->data;
}

const void *shaped_array_view(shaped_context *context, const shaped_array *array, const char *dtype, int rank,
                              shaped_layout *layout)
{
    return view(context, array, dtype, rank, layout);
}

void *shaped_array_view_mut(shaped_context *context, shaped_array *array, const char *dtype, int rank,
                            shaped_layout *layout)
{
    return view(context, array, dtype, rank, layout);
}

shaped_array *shaped_array_narrow(shaped_context *context, shaped_array *array, int axis, int64_t start, int64_t stop,
                                  int64_t step)
{
    ENTER(context, NULL);
    return public_array(array_narrow(ctx, given_array(ctx, array), axis, start, stop, step));
}

shaped_array *shaped_array_transpose(shaped_context *context, shaped_array *array, int first, int second)
{
    ENTER(context, NULL);
    return public_array(array_transpose(ctx, given_array(ctx, array), first, second));
}

struct DLManagedTensor *shaped_array_to_dlpack(shaped_context *context, shaped_array *array)
{
    ENTER(context, NULL);
    return array_to_dlpack(ctx, given_array(ctx, array));
}

shaped_array *shaped_array_from_dlpack(shaped_context *context, struct DLManagedTensor *tensor)
{
    ENTER(context, NULL);
    if (!tensor)
        fail_on_null(ctx);
    return public_array(array_from_dlpack(ctx, tensor));
}
