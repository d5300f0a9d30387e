/* types/matcher.h: one attempt at a match, shared by match.c, which walks types, match_shapes.c, which lines up
 * shapes, and match_sizes.c, which solves for names. A function that returns false has refused. */
#ifndef SHAPED_TYPES_MATCHER_H
#define SHAPED_TYPES_MATCHER_H

#include "tensor/binder.h"
#include "types/match.h"
#include "types/structure.h"

/* A place in the actuals: part `index` of `container`, or with no container the actual at that position. */
struct place {
    const struct place *outer;
    const struct type *container;
    size_t index;
};

/* A size or a stride of an actual, and what it must equal. */
struct equation {
    struct dim formal, actual;
    const struct place *place;
    int index;
    bool stride;
    const char *run; /* if not NULL, `formal` is an actual's size that this run was bound to */
};

struct shape_pair {
    const struct tensor *formal, *actual;
    enum variance variance;
    const struct place *place;
};

/* Which of several members of a union that fit is tried in this attempt. */
struct choice {
    size_t taken, count;
};

struct matcher {
    struct context *ctx;
    struct match match;
    struct why *why; /* NULL when nobody asked, and during a trial */
    bool doubted;    /* `why` holds the first reason why the verdict cannot be yes */
    bool on_trial;
    struct why doubt; /* the one being stated */
    VECTOR(struct equation) equations;
    struct binder binder;                /* it has the same equations, once the walk has ended */
    VECTOR(struct shape_pair) ambiguous; /* shapes that wait for some of their runs to be bound */
    VECTOR(struct choice) choices;
    size_t choices_made;
};

/* Returns the binding of a type variable's name or of a dimension's `sum`, or NULL. */
const struct binding *binding_of(const struct context *ctx, const struct match *match, const void *key);
void matcher_bind(struct matcher *matcher, struct binding binding);

/* Ends the attempt with a no, for the reason that `matcher->why` now holds. Returns false. */
bool matcher_refuse(struct matcher *matcher, const struct place *place);

/* Where the reason for a doubt is to be stated: NULL if nobody asked, or if there are enough. */
static inline struct why *doubt_why(struct matcher *matcher)
{
    return matcher->why && matcher->match.doubts.count < MOST_DOUBTS ? &matcher->doubt : NULL;
}

/* Rules out a yes, for the reason that doubt_why() now holds. Returns true. */
bool matcher_doubt(struct matcher *matcher, const struct place *place);

/* The same, for something that no condition in the requirements expresses. */
bool matcher_assume(struct matcher *matcher, const struct place *place);

bool match_tensors(struct matcher *matcher, struct shape_pair pair);
bool match_ambiguous_shapes(struct matcher *matcher);

/* Binds names and checks every equation. */
bool solve_equations(struct matcher *matcher);

/* States that an equation does not hold. */
void why_unequal(const struct matcher *matcher, const struct equation *equation, struct why *why);

#endif
