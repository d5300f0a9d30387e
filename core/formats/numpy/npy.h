/* formats/numpy/npy.h: a NumPy array's type, wherever the array is kept. */
#ifndef SHAPED_FORMATS_NUMPY_NPY_H
#define SHAPED_FORMATS_NUMPY_NPY_H

#include "base/store.h"
#include "formats/interface.h"

/* From a .npy file's header. Fails if the file is cut off, and on records, objects, dates and other dtypes that no
 * tensor has. */
const struct type *npy_read(struct context *ctx, const struct source *source);

/* From a code such as "<f4" or "f4". Returns DTYPE_UNKNOWN for one that no tensor has. */
enum dtype numpy_dtype(struct context *ctx, const char *descr);

/* With the strides of one of NumPy's two orders. */
struct tensor numpy_tensor(struct context *ctx, enum dtype dtype, struct shape shape, bool fortran_order);

#endif
