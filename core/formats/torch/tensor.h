/* formats/torch/tensor.h: the tensors in a PyTorch pickle, read from the calls that would rebuild them. */
#ifndef SHAPED_FORMATS_TORCH_TENSOR_H
#define SHAPED_FORMATS_TORCH_TENSOR_H

#include "formats/interface.h"
#include "formats/wire/pickle.h"

/* Returns false if the value is no tensor. Fails on a tensor that is damaged, or of a kind without a shape. */
bool torch_tensor(struct context *ctx, const struct pickled *value, struct tensor *tensor);

/* The tensor that holds a nested or jagged one's elements, or NULL if the value is neither. */
struct pickled *torch_nested_values(struct context *ctx, const struct pickled *value);

/* A global such as torch.float32, or the class of a storage, such as torch.cuda.FloatStorage. Fails on any other. */
enum dtype torch_dtype(struct context *ctx, const struct pickled *value);

/* A tuple of sizes, or a torch.Size. Fails on anything else. */
struct shape torch_sizes(struct context *ctx, const struct pickled *value);

struct torch_storage {
    const struct pickled *key; /* a string */
    enum dtype dtype;
    const char *device;
    int64_t nbytes;
};

/* Returns false if the persistent id is not a storage's. */
bool torch_storage(struct context *ctx, const struct pickled *id, struct torch_storage *storage);

#endif
