/* types/relation.h: equality, subtyping, unification and subtraction. `why` may always be NULL. */
#ifndef SHAPED_TYPES_RELATION_H
#define SHAPED_TYPES_RELATION_H

#include "base/why.h"
#include "types/type.h"

bool type_equal(struct context *ctx, const struct type *found, const struct type *expected, struct why *why);
bool type_subtype(struct context *ctx, const struct type *sub, const struct type *super, struct why *why);

struct unify_options {
    bool default_to_union;
    bool keep_first_shape;   /* the request's `merge_sizes: false` */
    const struct type *hint; /* an interface, or NULL */
};

/* The common supertype of `count` (at least 1) types, or NULL if there is none. */
const struct type *type_unify(struct context *ctx, const struct type *const *types, size_t count,
                              struct unify_options options, struct why *why);

/* What is left of a union without the members that `remove` covers, or NULL if nothing is. */
const struct type *type_subtract(struct context *ctx, const struct type *type, const struct type *const *remove,
                                 size_t count);

#endif
