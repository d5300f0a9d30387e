/* tensor/device.h: the names of devices, as torch.device() reads them. */
#ifndef SHAPED_TENSOR_DEVICE_H
#define SHAPED_TENSOR_DEVICE_H

#include "base/context.h"

/* Returns the interned, lower-case form of "cpu", "cuda:0" and the like. Fails on another name, with the nearest. */
const char *device_intern(struct context *ctx, const char *name);

/* "cuda" is whichever "cuda:N" is current. */
bool may_be_one_device(const char *a, const char *b);

#endif
