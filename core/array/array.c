/* array/array.c: making arrays, sharing their buffers, and views. */
#include "array/array.h"

#include <stdatomic.h>
#include <stdlib.h>

/* What DLPack asks of a tensor's data. */
enum { ALIGNMENT = 256 };

struct array_buffer {
    atomic_size_t users;
    void (*release)(void *); /* NULL if the elements follow this header */
    void *owner;
};

int64_t array_bytes(struct context *ctx, enum dtype dtype, const int64_t *shape, size_t rank)
{
    if (rank > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    int64_t bytes = (int64_t)element_size(ctx, dtype);
    bool empty = false;
    for (size_t axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0)
            fail(ctx, "dimension %zu: expected a size of 0 or more, found %lld", axis, (long long)shape[axis]);
        empty |= shape[axis] == 0;
        if (shape[axis] && __builtin_mul_overflow(bytes, shape[axis], &bytes))
            return -1;
    }
    return empty ? 0 : bytes;
}

int64_t array_describe(struct context *ctx, struct array *array, enum dtype dtype, const int64_t *shape, size_t rank)
{
    int64_t bytes = array_bytes(ctx, dtype, shape, rank), stride = 1;
    if (bytes < 0)
        fail(ctx, "the array's size in bytes does not fit in 64 bits");
    *array = (struct array){.dtype = dtype, .rank = (int)rank};
    for (size_t axis = rank; axis-- > 0; stride *= shape[axis] ? shape[axis] : 1) {
        array->shape[axis] = shape[axis];
        array->strides[axis] = stride;
    }
    return bytes;
}

/* A copy of `description` on a new buffer, whose header `room` zeroed bytes follow. */
static struct array *with_buffer(struct context *ctx, const struct array *description, uint64_t room)
{
    struct array *array = malloc(sizeof *array);
    struct array_buffer *buffer = room < SIZE_MAX - sizeof *buffer ? calloc(1, sizeof *buffer + room) : NULL;
    if (!array || !buffer) {
        free(array);
        free(buffer);
        fail_memory(ctx);
    }
    atomic_init(&buffer->users, 1);
    *array = *description;
    array->buffer = buffer;
    return array;
}

/* Each copy doubles what is filled. */
static void repeat(char *data, size_t size, const char *element, size_t element_size)
{
    memcpy(data, element, element_size);
    for (size_t filled = element_size; filled < size; filled *= 2)
        memcpy(data + filled, data, filled < size - filled ? filled : size - filled);
}

struct array *array_new(struct context *ctx, enum dtype dtype, const int64_t *shape, size_t rank, enum fill fill)
{
    struct array description;
    int64_t size = array_describe(ctx, &description, dtype, shape, rank);
    const char *element = element_bytes(ctx, dtype, fill);
    struct array *array = with_buffer(ctx, &description, (uint64_t)size + ALIGNMENT);
    char *room = (char *)(array->buffer + 1);
    array->data = room + -(uintptr_t)room % ALIGNMENT;
    if (fill != FILL_ZEROS && size)
        repeat(array->data, (size_t)size, element, element_size(ctx, dtype));
    return array;
}

struct array *array_adopt(struct context *ctx, const struct array *description, void (*release)(void *), void *owner)
{
    struct array *array = with_buffer(ctx, description, 0);
    array->buffer->release = release;
    array->buffer->owner = owner;
    if (!array->data)
        array->data = (char *)array->buffer;
    return array;
}

void array_free(struct array *array)
{
    if (!array)
        return;
    struct array_buffer *buffer = array->buffer;
    free(array);
    if (atomic_fetch_sub(&buffer->users, 1) > 1)
        return;
    if (buffer->release)
        buffer->release(buffer->owner);
    free(buffer);
}

struct array *array_share(struct context *ctx, const struct array *array)
{
    struct array *shared = malloc(sizeof *shared);
    if (!shared)
        fail_memory(ctx);
    *shared = *array;
    atomic_fetch_add(&array->buffer->users, 1);
    return shared;
}

static void check_axis(struct context *ctx, const struct array *array, int axis)
{
    if (axis < 0 || axis >= array->rank)
        fail(ctx, "there is no axis %d in an array of rank %d", axis, array->rank);
}

struct array *array_narrow(struct context *ctx, const struct array *array, int axis, int64_t start, int64_t stop,
                           int64_t step)
{
    check_axis(ctx, array, axis);
    if (start < 0 || stop < start || stop > array->shape[axis])
        fail(ctx, "expected a range within 0..%lld, found %lld..%lld", (long long)array->shape[axis], (long long)start,
             (long long)stop);
    if (step < 1)
        fail(ctx, "expected a step of 1 or more, found %lld", (long long)step);
    struct array *view = array_share(ctx, array);
    view->shape[axis] = start == stop ? 0 : (stop - start - 1) / step + 1;
    /* Only a distance between two elements is known to fit. */
    if (array_count(view) > 0) {
        view->data += start * array->strides[axis] * (int64_t)element_size(ctx, array->dtype);
        view->strides[axis] *= view->shape[axis] > 1 ? step : 1;
    }
    return view;
}

struct array *array_transpose(struct context *ctx, const struct array *array, int first, int second)
{
    check_axis(ctx, array, first);
    check_axis(ctx, array, second);
    struct array *view = array_share(ctx, array);
    view->shape[first] = array->shape[second];
    view->shape[second] = array->shape[first];
    view->strides[first] = array->strides[second];
    view->strides[second] = array->strides[first];
    return view;
}

int64_t array_count(const struct array *array)
{
    int64_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

bool array_is_contiguous(const struct array *array)
{
    int64_t expected = 1;
    for (int axis = array->rank; axis-- > 0; expected *= array->shape[axis])
        if (array->shape[axis] != 1 && array->strides[axis] != expected)
            return array_count(array) == 0;
    return true;
}

const struct type *array_type(struct context *ctx, const struct array *array)
{
    struct dim shape[MAX_RANK], strides[MAX_RANK];
    struct tensor tensor = {array->dtype, array->rank, shape, strides, .device = "cpu", .requires_grad = NO};
    for (int axis = 0; axis < array->rank; axis++) {
        shape[axis] = dim_of(array->shape[axis]);
        strides[axis] = dim_of(array->strides[axis]);
        if (array->strides[axis] < 0)
            tensor.strides = NULL;
    }
    return type_tensor(ctx, &tensor);
}
