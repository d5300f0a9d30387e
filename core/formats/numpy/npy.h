/* formats/numpy/npy.h: a .npy file's header. */
#ifndef SHAPED_FORMATS_NUMPY_NPY_H
#define SHAPED_FORMATS_NUMPY_NPY_H

#include "formats/interface.h"

#define NPY_MAGIC "\x93NUMPY"

/* The array is one unnamed weight. Fails on records, objects, dates and other dtypes that no tensor has. */
void npy_read(struct context *ctx, const char *bytes, size_t size, struct interface *interface);

#endif
