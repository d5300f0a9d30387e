/* formats/numpy/pickled.h: NumPy arrays in a pickle. */
#ifndef SHAPED_FORMATS_NUMPY_PICKLED_H
#define SHAPED_FORMATS_NUMPY_PICKLED_H

#include "formats/wire/pickle.h"
#include "tensor/tensor.h"

/* Returns false if the value is no array, or is one of objects, records or dates. Fails on one that is damaged. */
bool numpy_pickled_array(struct context *ctx, const struct pickled *value, struct tensor *tensor);

#endif
