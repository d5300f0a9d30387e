/* array/element.h: how one element of a dtype lies in an array. */
#ifndef SHAPED_ARRAY_ELEMENT_H
#define SHAPED_ARRAY_ELEMENT_H

#include "tensor/dtype.h"

enum fill { FILL_ZEROS, FILL_ONES };

enum { LARGEST_ELEMENT = 16 };

/* Bytes per element. One of under 8 bits takes a byte, as in NumPy and PyTorch. Fails on a dtype of no fixed size. */
size_t element_size(struct context *ctx, enum dtype dtype);

/* The static bytes of a zero or a one. Fails, naming the dtype, if it has no such value. */
const char *element_bytes(struct context *ctx, enum dtype dtype, enum fill fill);

#endif
