/* types/relation.h: equality, subtyping, unification and subtraction. `why` may always be NULL.
 *
 * A diagnostic's path points into the object form of the type found: `found`, `sub`, or the culprit among `types`. */
#ifndef SHAPED_TYPES_RELATION_H
#define SHAPED_TYPES_RELATION_H

#include "tensor/tensor_relation.h"
#include "types/type.h"

/* Whether `found` is a subtype of `expected`, or, if INVARIANT, equal to it. */
bool type_fits(struct context *ctx, const struct type *found, const struct type *expected, enum variance variance,
               struct why *why);

static inline bool type_equal(struct context *ctx, const struct type *found, const struct type *expected,
                              struct why *why)
{
    return type_fits(ctx, found, expected, INVARIANT, why);
}

static inline bool type_subtype(struct context *ctx, const struct type *sub, const struct type *super, struct why *why)
{
    return type_fits(ctx, sub, super, COVARIANT, why);
}

struct unify_options {
    bool default_to_union;
    bool keep_first_shape;   /* where the types themselves are tensors: `merge_sizes: false` */
    const struct type *hint; /* an interface, or NULL */
};

/* The common supertype of `count` (at least 1) types, or NULL if there is none. The diagnostic's path then starts with
 * the position of the first type that does not unify with the others. */
const struct type *type_unify(struct context *ctx, const struct type *const *types, size_t count,
                              struct unify_options options, struct why *why);

/* What is left of a union without the members that `remove` covers, or NULL if nothing is. Any other type is a union
 * of one member. */
const struct type *type_subtract(struct context *ctx, const struct type *type, const struct type *const *remove,
                                 size_t count);

#endif
