/* array/array.h: N-dimensional arrays in the host's memory.
 *
 * An array is a window on a buffer, which lasts until the last array on it is freed. Arrays belong to no context:
 * the one that a function takes is only how it fails, and one that fails has allocated nothing. Arrays that share a
 * buffer may be freed on different threads. */
#ifndef SHAPED_ARRAY_ARRAY_H
#define SHAPED_ARRAY_ARRAY_H

#include "array/element.h"
#include "types/type.h"

struct array {
    enum dtype dtype;
    int rank;
    int64_t shape[MAX_RANK];
    int64_t strides[MAX_RANK]; /* in elements */
    char *data;                /* the element whose indices are all 0; not NULL, even if there is none */
    struct array_buffer *buffer;
};

/* The size in bytes, or -1 if it overflows, as it does for NumPy whenever the sizes other than 0 would.
 * Fails on a negative size and past LIMIT_RANK. */
int64_t array_bytes(struct context *ctx, enum dtype dtype, const int64_t *shape, size_t rank);

/* Sets the dtype, the shape and row-major strides, and returns array_bytes(). Fails if that overflows. */
int64_t array_describe(struct context *ctx, struct array *array, enum dtype dtype, const int64_t *shape, size_t rank);

/* A row-major array whose data is aligned to 256 bytes. */
struct array *array_new(struct context *ctx, enum dtype dtype, const int64_t *shape, size_t rank, enum fill fill);

/* An array like `description` on memory that another owns. `release(owner)` is called after its last use. */
struct array *array_adopt(struct context *ctx, const struct array *description, void (*release)(void *), void *owner);

/* `array` may be NULL. */
void array_free(struct array *array);

/* ---- New arrays on the same buffer ---- */

struct array *array_share(struct context *ctx, const struct array *array);

/* Every `step`th position of one axis, from `start` up to but not including `stop`. */
struct array *array_narrow(struct context *ctx, const struct array *array, int axis, int64_t start, int64_t stop,
                           int64_t step);

/* Two axes swapped. */
struct array *array_transpose(struct context *ctx, const struct array *array, int first, int second);

/* ---- Looking ---- */

int64_t array_count(const struct array *array);

/* Whether its elements follow one another in row-major order. */
bool array_is_contiguous(const struct array *array);

/* A tensor on the CPU. It has no strides if one is negative, which a tensor's cannot be. */
const struct type *array_type(struct context *ctx, const struct array *array);

#endif
