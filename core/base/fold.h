/* base/fold.h: many names that differ only in a number, as one: `layers.{0..31}.weight`. */
#ifndef SHAPED_BASE_FOLD_H
#define SHAPED_BASE_FOLD_H

#include "base/context.h"

struct folded_name {
    const char *name;
    const void *kind; /* only names of the same kind, such as an interned type, fold together */
    size_t index;     /* the caller's; a folded row keeps that of its first name */
    size_t count;     /* set by fold_names(): how many names the row stands for */
};

/* Folds the rows in place, and returns how many are left, in natural order (`h.2` before `h.10`). A folded name stands
 * for exactly the names that it replaces: `h.{0,2..5}.experts.{0..7}`. */
size_t fold_names(struct context *ctx, struct folded_name *rows, size_t count);

#endif
