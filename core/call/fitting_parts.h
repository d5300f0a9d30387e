/* call/fitting_parts.h: what the parts of a fitting share. fitting.c walks the types and leaves pairs of sizes,
 * which fitting_sizes.c settles together. */
#ifndef SHAPED_CALL_FITTING_PARTS_H
#define SHAPED_CALL_FITTING_PARTS_H

#include "call/fitting.h"

/* A place inside a pair's type, innermost step first. NULL is the type itself. */
struct spot {
    const struct spot *outer;
    const char *noun, *field;
    int64_t index; /* -1 if the field is not an array */
};

struct size_pair {
    size_t pair;
    const struct spot *tensor;
    int axis;
    bool stride;
    bool literal; /* `formal` is already in the actuals' names */
    struct dim formal, actual;
};

struct size_binding {
    struct dim symbol; /* a name or a run of the formals */
    struct dim size;
    struct shape run;
    size_t pair;
    const struct size_pair *source; /* NULL for a run, and for a name that no size was found for */
    bool guessed;                   /* other sizes might do as well */
};

struct size_binding *size_binding_of(const struct fitting *fitting, struct dim symbol);
struct size_binding *size_binding_add(struct fitting *fitting, struct size_binding binding);

/* Records a clash at a spot, adding the spot's steps to `why`. */
struct clash *clash_add(struct fitting *fitting, size_t pair, const struct spot *spot, enum clash_kind kind,
                        enum frequency frequency, struct why why);

/* Binds each name that some pair of sizes decides. */
void bind_names(struct fitting *fitting);

/* The formal's names that have no size yet. */
dim_vector unbound_names(const struct fitting *fitting, const struct size_pair *sizes);

/* A dim_lookup over a fitting's bindings. */
struct dim bound_size(struct context *ctx, struct dim symbol, void *fitting);

/* Adds a clash if the pair's actual can have a shape that its formal does not list. */
void check_listed(struct fitting *fitting, size_t index);

/* Binds the names, and adds a clash for each pair of sizes that is not proved. */
void settle_sizes(struct fitting *fitting);

#endif
