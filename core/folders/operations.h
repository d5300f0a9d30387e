/* folders/operations.h: Python's operations on values.
 *
 * Where Python would raise, the result is undefined, and so is all that is computed from it. */
#ifndef SHAPED_FOLDERS_OPERATIONS_H
#define SHAPED_FOLDERS_OPERATIONS_H

#include "folders/datum.h"

/* An operator such as "//" or "in", "[]" for indexing, "[:]" for slicing, or a function such as "len". */
struct datum_operation {
    const char *name;
    size_t operands; /* with 0, it takes one list, or its items one by one */
    struct datum (*apply)(struct context *ctx, const struct datum_operation *operation, const struct datum *operands);
    double (*of_real)(double);
};

/* NULL if there is none of that name. */
const struct datum_operation *datum_operation_named(const char *name);

/* `count` must be the operation's number of operands, or at least 1 if that is 0. */
struct datum datum_apply(struct context *ctx, const struct datum_operation *operation, const struct datum *operands,
                         size_t count);

#endif
