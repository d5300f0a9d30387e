/* types/intern.h: the table that makes identical types one pointer. For use within this layer. */
#ifndef SHAPED_TYPES_INTERN_H
#define SHAPED_TYPES_INTERN_H

#include "types/type.h"

/* Returns the one type that has the fields of `draft`, which must be canonical, with its names interned. Its arrays may
 * be in scratch, and what is derived (traits, depth, size) is not read. Fails past LIMIT_NESTING or LIMIT_TYPE. */
const struct type *type_intern(struct context *ctx, const struct type *draft);

/* type_tensor() for a tensor that is already canonical. */
const struct type *type_intern_tensor(struct context *ctx, const struct tensor *tensor);

#endif
