/* shaped/array.h: arrays of numbers in the host's memory, with their tensor types, and DLPack both ways.
 *
 * Ownership. An array is a window on a buffer. Views and exported DLPack tensors share that buffer, which lasts until
 * the last of them is freed. Arrays belong to no context and may outlive the one that made them: it only reports
 * failure, as in shaped.h. A function that is given a NULL array fails and keeps the earlier error.
 *
 * Threads. Arrays that share a buffer may be freed on different threads. Access to the elements is not locked.
 *
 * A `dtype` is a name such as "float32". An element of under 8 bits takes a whole byte, as in NumPy and PyTorch. */
#ifndef SHAPED_ARRAY_H
#define SHAPED_ARRAY_H

#include "shaped.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shaped_array shaped_array;

/* ---- Making and freeing ---- */

/* Row-major, and aligned to 256 bytes. Each fails, naming the dtype, if that has no such value. */
SHAPED_API shaped_array *shaped_array_zeros(shaped_context *context, const char *dtype, const int64_t *sizes, int rank);
SHAPED_API shaped_array *shaped_array_ones(shaped_context *context, const char *dtype, const int64_t *sizes, int rank);

static inline shaped_array *shaped_array_zeros_1d(shaped_context *context, const char *dtype, int64_t size)
{
    return shaped_array_zeros(context, dtype, &size, 1);
}

static inline shaped_array *shaped_array_ones_1d(shaped_context *context, const char *dtype, int64_t size)
{
    return shaped_array_ones(context, dtype, &size, 1);
}

static inline shaped_array *shaped_array_zeros_2d(shaped_context *context, const char *dtype, int64_t rows,
                                                  int64_t columns)
{
    const int64_t sizes[] = {rows, columns};
    return shaped_array_zeros(context, dtype, sizes, 2);
}

static inline shaped_array *shaped_array_ones_2d(shaped_context *context, const char *dtype, int64_t rows,
                                                 int64_t columns)
{
    const int64_t sizes[] = {rows, columns};
    return shaped_array_ones(context, dtype, sizes, 2);
}

/* `array` may be NULL. */
SHAPED_API void shaped_array_free(shaped_array *array);

/* A tensor on the CPU with the array's dtype, sizes and strides. The strides are left out if one is negative. */
SHAPED_API const shaped_type *shaped_array_type(shaped_context *context, const shaped_array *array);

/* ---- Reading and writing elements. The pointers live as long as the array. ---- */

/* All the elements in row-major order, and their number. Each fails unless the array has this dtype, which guards the
 * caller's cast, and is contiguous. */
SHAPED_API const void *shaped_array_slice(shaped_context *context, const shaped_array *array, const char *dtype,
                                          size_t *count);
SHAPED_API void *shaped_array_slice_mut(shaped_context *context, shaped_array *array, const char *dtype, size_t *count);

/* Where elements lie: the one at (i, j) is `data[i * strides[0] + j * strides[1]]`. */
typedef struct shaped_layout {
    int rank;
    const int64_t *sizes, *strides;
} shaped_layout;

/* The first element of an array with any strides, and its layout. Each fails unless the array has this dtype and this
 * rank; a rank of -1 allows any. */
SHAPED_API const void *shaped_array_view(shaped_context *context, const shaped_array *array, const char *dtype,
                                         int rank, shaped_layout *layout);
SHAPED_API void *shaped_array_view_mut(shaped_context *context, shaped_array *array, const char *dtype, int rank,
                                       shaped_layout *layout);

/* ---- New arrays on the same buffer. Free each one. ---- */

/* Python's `start:stop:step` on one axis. It needs 0 <= start <= stop <= size, and a step of 1 or more. */
SHAPED_API shaped_array *shaped_array_narrow(shaped_context *context, shaped_array *array, int axis, int64_t start,
                                             int64_t stop, int64_t step);

/* Two axes swapped. */
SHAPED_API shaped_array *shaped_array_transpose(shaped_context *context, shaped_array *array, int first, int second);

/* ---- DLPack, with no copy. The struct is defined in <dlpack/dlpack.h>. ---- */

struct DLManagedTensor;

/* Whoever receives the tensor calls its deleter, once. The array stays the caller's, to free before or after that.
 * Fails, naming the dtype, if the DLPack header that libshaped was built with has no code for it. */
SHAPED_API struct DLManagedTensor *shaped_array_to_dlpack(shaped_context *context, shaped_array *array);

/* Takes the tensor over, and calls its deleter after the buffer's last use. On failure it stays the caller's.
 * It must be on the CPU, and aligned for its dtype. */
SHAPED_API shaped_array *shaped_array_from_dlpack(shaped_context *context, struct DLManagedTensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
