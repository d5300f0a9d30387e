/* array/npy.h: writing NumPy's .npy format. */
#ifndef SHAPED_ARRAY_NPY_H
#define SHAPED_ARRAY_NPY_H

#include "base/text.h"
#include "tensor/dtype.h"

/* Writes all that comes before a row-major array's elements, as numpy.save() does. Fails, naming the dtype, if the
 * format has no name for it. */
void npy_write_header(struct text *out, enum dtype dtype, const int64_t *shape, size_t rank);

#endif
