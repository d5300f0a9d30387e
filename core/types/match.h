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

/* A reason why the verdict cannot be yes. Its place and path start inside `actuals[culprit]`. */
struct doubt {
    struct why why;
    size_t culprit;
};

enum { MOST_DOUBTS = 100 };

/* It lives in scratch. */
struct match {
    VECTOR(struct binding) bindings; /* in the order they were made */
    size_t guess_count;              /* how many more lie past its end: see match_adopt_guesses() */
    struct table positions;
    struct table expressions; /* the equations that hold although their names may be free, by the formal's sum */

    /* With a verdict other than yes, the pair that `why` speaks of. */
    size_t culprit;

    /* With UNKNOWN, if a `why` was asked for: the first MOST_DOUBTS reasons, of which `why` is the first. */
    VECTOR(struct doubt) doubts;

    /* With UNKNOWN, what must hold of the actuals' names. `requirements.assumed` counts what else went unchecked:
     * a `?`, dtype or rank that an actual leaves open, or an equation that could not be solved. */
    struct requirements requirements;
};

/* Fills `*match` from `count` pairs. The verdict is YES if each actual fits its formal whatever sizes the actuals'
 * names have, NO if one cannot fit, and otherwise UNKNOWN, with all that could be bound. `why` may be NULL; its place
 * and path start inside `actuals[match->culprit]`. */
enum truth match_types(struct context *ctx, const struct type *const *formals, const struct type *const *actuals,
                       size_t count, struct match *match, struct why *why);

/* `n*m` fits `h*w` with n and m left free, since other sizes serve too. This binds them to h and w. */
static inline void match_adopt_guesses(struct match *match)
{
    match->bindings.count += match->guess_count;
    match->guess_count = 0;
}

/* `type` with the bindings filled in, or NULL if a type variable in it is free. A free dimension becomes unknown. */
const struct type *match_fill(struct context *ctx, const struct match *match, const struct type *type);

#endif
