/* tensor/binder.h: solving equations between formal and actual sizes for the formals' names.
 *
 * Names in actuals are fixed, even where they are spelt like a formal's. The binder only finds sizes. Whether they lie
 * in their names' ranges, and whether the other equations then hold, is for the caller to ask and to word. */
#ifndef SHAPED_TENSOR_BINDER_H
#define SHAPED_TENSOR_BINDER_H

#include "tensor/dim.h"

struct size_equation {
    struct dim formal, actual;
    bool literal;      /* `formal` is in the actuals' names already */
    bool passive;      /* it decides no name */
    enum truth solved; /* YES if the binder has shown that it holds, though its names may be free; NO if it cannot */
};

struct size_binding {
    struct dim symbol, size;
    const struct size_equation *source; /* NULL if the caller set it */
    bool guessed;                       /* this size serves, but others might too */
    bool dropped;                       /* private */

    /* For the caller, if the symbol is a run. */
    const struct dim *run;
    int run_length;
};

/* `struct binder binder = {ctx};` starts one. It lives in scratch. */
struct binder {
    struct context *ctx;
    VECTOR(struct size_equation) equations; /* add none once they are solved */
    VECTOR(struct size_binding *) bindings; /* in the order they were made; guesses come last */
    struct table by_symbol;
};

/* Binds every name that the equations decide. */
void binder_solve(struct binder *binder);

/* NULL if the symbol is not bound. */
const struct size_binding *binder_find(const struct binder *binder, struct dim symbol);

/* Binds a symbol by hand, in place of any binding that it has. */
struct size_binding *binder_set(struct binder *binder, struct size_binding binding);

/* A dim_lookup over a binder. An unbound symbol stays. */
struct dim binder_lookup(struct context *ctx, struct dim symbol, void *binder);

/* How the names of an equation's formal stand. */
struct formal_names {
    dim_vector all, unbound;
    bool symbolic;  /* one is bound to something other than a number */
    bool guessed;   /* one is guessed */
    bool undefined; /* their sizes make a divisor 0 */
};

struct formal_names binder_names(const struct binder *binder, const struct size_equation *equation);

/* The formal with its names replaced, which must not be `undefined`. */
struct dim binder_expected(const struct binder *binder, const struct size_equation *equation);

#endif
