/* tensor/layout.h: how a tensor lies in memory: strides, their properties, and sizes in bytes.
 *
 * Dimensions may be symbolic. YES and NO hold for all sizes in range. Results are in scratch, and arithmetic that
 * overflows 64 bits fails. */
#ifndef SHAPED_TENSOR_LAYOUT_H
#define SHAPED_TENSOR_LAYOUT_H

#include "tensor/tensor.h"

/* PyTorch's names, in the order of `enum memory_format`, and then NULL. */
extern const char *const memory_format_names[];

bool dims_are_static(const struct dim *dims, int count);
bool dims_any_unknown(const struct dim *dims, int count);
/* Whether the two lists have the same forms. */
static inline bool dims_same(const struct dim *a, const struct dim *b, int count)
{
    return count <= 0 || (a && b && !memcmp(a, b, (size_t)count * sizeof *a));
}

/* Whether the number of dimensions is known: there is a shape, and no run in it. */
bool tensor_is_ranked(const struct tensor *tensor);

/* Whether it is ranked and every size is a number. */
bool tensor_is_static(const struct tensor *tensor);

/* The channels-last format that a tensor of this rank may have. */
static inline enum memory_format channels_last_format(int rank)
{
    return rank == 5 ? FORMAT_CHANNELS_LAST_3D : FORMAT_CHANNELS_LAST;
}

/* Writes the dimensions from the fastest to the slowest. Returns false if the format is not for this rank. */
bool format_order(enum memory_format format, int rank, int *order);

/* The strides that torch.empty() gives. NULL if the format is not for this rank, if the shape has a run, or if a
 * stride would be unknown. */
const struct dim *format_strides(struct context *ctx, const struct dim *shape, int rank, enum memory_format format);

/* Tensor.is_contiguous(memory_format=format). It is UNKNOWN without strides, unless the rank decides it. */
enum truth tensor_is_contiguous(struct context *ctx, const struct tensor *tensor, enum memory_format format);

/* Whether the strides rise in the order of a channels-last format, gaps or not: what Tensor.suggest_memory_format()
 * asks. NO at another rank, and UNKNOWN without strides. */
enum truth tensor_resembles(struct context *ctx, const struct tensor *tensor, enum memory_format format);

/* Whether the elements fill their memory, in some order of dimensions, with neither gap nor overlap. */
enum truth tensor_is_dense(struct context *ctx, const struct tensor *tensor);

/* The tensor's own properties, or else those that its shape and strides give. NULL if nothing is known. */
const struct stride_property *tensor_properties(struct context *ctx, const struct tensor *tensor);

/* Writes "(index,contiguous,stride)", with `?` for what is unknown. */
void stride_property_write(struct text *out, struct stride_property property);

/* These three are dim_unknown() where too little is known. Elements under 8 bits are packed, and the total is
 * rounded up. Storage reaches from the first element to the last, gaps included. */
struct dim tensor_numel(struct context *ctx, const struct tensor *tensor);
struct dim tensor_nbytes(struct context *ctx, const struct tensor *tensor);
struct dim tensor_storage_nbytes(struct context *ctx, const struct tensor *tensor);

/* TensorType::isComplete(): the dtype, the device, and all sizes and strides are known numbers. */
bool tensor_is_complete(struct context *ctx, const struct tensor *tensor);

/* TensorType::isSummarized(): it is not complete, or `requires_grad` or definedness is open. */
bool tensor_is_summarized(struct context *ctx, const struct tensor *tensor);

/* The tensor laid out anew. Where `?` hides a stride, stride properties keep the order.
 * Fails unless the tensor is ranked and the format is for its rank. */
struct tensor tensor_laid_out(struct context *ctx, const struct tensor *tensor, enum memory_format format);

#endif
