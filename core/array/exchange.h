/* array/exchange.h: arrays to and from DLPack tensors, with no copy. */
#ifndef SHAPED_ARRAY_EXCHANGE_H
#define SHAPED_ARRAY_EXCHANGE_H

#include "array/array.h"

struct DLManagedTensor;

/* A tensor that shares the array's buffer until its deleter is called. Fails, naming the dtype, if the DLPack header
 * that this was built with has no code for it. */
struct DLManagedTensor *array_to_dlpack(struct context *ctx, const struct array *array);

/* An array that takes the tensor over, and calls its deleter after the buffer's last use. Fails, leaving the tensor
 * with the caller, unless it is on the CPU, has a known dtype and is aligned for it. */
struct array *array_from_dlpack(struct context *ctx, struct DLManagedTensor *managed);

#endif
