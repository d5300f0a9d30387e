/* types/match.h: fitting actual types to formal ones, binding the formals' variables, named dimensions and runs.
 *
 * Names in formals are to be solved for, in any order. Names in actuals are fixed, even where they are spelt alike.
 * A type variable keeps its first binding, which every later use must fit. A tuple may stand for a list. */
#ifndef SHAPED_TYPES_MATCH_H
#define SHAPED_TYPES_MATCH_H

#include "base/why.h"
#include "tensor/condition.h"
#include "types/type.h"

struct binding {
    const char *name;
    const struct type *type; /* of a type variable */
    struct dim symbol;       /* the formals' name or run, if `type` is NULL */
    struct dim size;         /* of a name */
    const struct dim *run;   /* of a run */
    int run_length;
};

/* It lives in scratch. */
struct match {
    VECTOR(struct binding) bindings; /* in the order they were made */
    struct table positions;

    /* With a verdict other than yes, the pair that `why` speaks of. */
    size_t culprit;

    /* With UNKNOWN, what must hold of the actuals' names. `requirements.assumed` counts what else went unchecked:
     * a `?`, dtype or rank that an actual leaves open, or an equation that could not be solved. */
    struct requirements requirements;
};

/* Fills `*match` from `count` pairs. The verdict is YES if each actual fits its formal whatever sizes the actuals'
 * names have, NO if one cannot fit, and otherwise UNKNOWN, with all that could be bound. `why` may be NULL; its place
 * and path start inside `actuals[match->culprit]`. */
enum truth match_types(struct context *ctx, const struct type *const *formals, const struct type *const *actuals,
                       size_t count, struct match *match, struct why *why);

/* `type` with the bindings filled in, or NULL if a type variable in it is free. A free dimension becomes unknown. */
const struct type *match_fill(struct context *ctx, const struct match *match, const struct type *type);

#endif
