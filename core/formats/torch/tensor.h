/* formats/torch/tensor.h: the tensors in a PyTorch pickle, read from the calls that would rebuild them. */
#ifndef SHAPED_FORMATS_TORCH_TENSOR_H
#define SHAPED_FORMATS_TORCH_TENSOR_H

#include "formats/interface.h"
#include "formats/wire/pickle.h"

/* Returns false if the value is no tensor. Fails on a tensor that is damaged, or of a kind without a shape. */
bool torch_tensor(struct context *ctx, const struct pickled *value, struct tensor *tensor);

struct torch_storage {
    const struct pickled *key; /* a string */
    enum dtype dtype;
    const char *device;
    int64_t elements;
};

/* Returns false if the persistent id is not a storage's. */
bool torch_storage(struct context *ctx, const struct pickled *id, struct torch_storage *storage);

#endif
