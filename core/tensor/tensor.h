/* tensor/tensor.h: what is known of a tensor, as a plain value. types/type.h interns it; shape rules do not. */
#ifndef SHAPED_TENSOR_TENSOR_H
#define SHAPED_TENSOR_TENSOR_H

#include "tensor/dim.h"
#include "tensor/dtype.h"

enum { RANK_UNKNOWN = -1 };

enum definedness { DEFINED, UNDEFINED, POSSIBLY_UNDEFINED };

enum memory_format { FORMAT_CONTIGUOUS, FORMAT_CHANNELS_LAST, FORMAT_CHANNELS_LAST_3D };

/* One entry of PyTorch's list, which runs from the fastest dimension to the slowest. */
struct stride_property {
    int index; /* -1 if unknown */
    enum truth contiguous;
    int64_t stride; /* -1 if unknown */
};

/* The arrays are borrowed, and have `rank` entries each. */
struct tensor {
    enum dtype dtype;
    int rank; /* entries in `shape`, of which a run is one; or RANK_UNKNOWN */
    const struct dim *shape;
    const struct dim *strides;                /* in elements; NULL unless all are known */
    const struct stride_property *properties; /* NULL unless they say more than the shape and strides do */
    const char *device;                       /* "cpu", "cuda:0"; NULL if unknown */
    enum truth requires_grad;
    enum definedness definedness;
    bool weak, inferred;
    const struct sharding *sharding; /* interned: see tensor/sharding.h. NULL if nothing is said. */
};

/* `Tensor`: nothing is known. */
#define TENSOR_ANY ((struct tensor){.rank = RANK_UNKNOWN})

/* Returns the tensor in canonical form, with its device's name interned. Fails if it cannot exist: a negative size or
 * stride, strides without a rank, properties that contradict the strides, or an unknown device. */
struct tensor tensor_checked(struct context *ctx, const struct tensor *tensor);

/* The canonical form of a tensor that is known to be valid. A shape that is one untied run is no shape; rank 0 has no
 * strides; properties that give all strides set them; and properties that say nothing new are dropped. */
struct tensor tensor_canonical(struct context *ctx, const struct tensor *given);

/* `...`: a run that has no name, and so stands for any dimensions. */
static inline bool dim_is_untied_run(struct dim dim)
{
    return dim.sum && dim_is_run(dim) && !*dim_name(dim);
}

#endif
