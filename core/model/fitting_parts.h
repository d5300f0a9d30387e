/* model/fitting_parts.h: what the parts of a fitting share. fitting.c walks the types and leaves pairs of sizes,
 * which fitting_sizes.c settles together. */
#ifndef SHAPED_MODEL_FITTING_PARTS_H
#define SHAPED_MODEL_FITTING_PARTS_H

#include "model/fitting.h"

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

/* Whether a name in the pair's formal was guessed. */
bool rests_on_a_guess(const struct fitting *fitting, const struct size_pair *sizes);

/* Whether the origin's actuals decide each of their names in `size`, as `[a + b]` alone does not. */
bool inputs_decide(struct fitting *origin, struct dim size);

/* Gives guessed names fresh sizes, unless every other choice has its like among the actuals' names. */
void loosen_guesses(struct fitting *fitting);

/* Where the names got their sizes, but for those that `own` decided: "dimension 0 of "x" makes n 3". NULL if none. */
const char *bindings_text(const struct fitting *fitting, const dim_vector *names, const struct size_pair *own);

/* The formal's names that have no size yet. */
dim_vector unbound_names(const struct fitting *fitting, const struct size_pair *sizes);

/* A dim_lookup over a fitting's bindings. */
struct dim bound_size(struct context *ctx, struct dim symbol, void *fitting);

/* Adds a clash if the pair's actual can have a shape that its formal does not list. */
void check_listed(struct fitting *fitting, size_t index);

/* Adds a premise, which must not contradict the others. */
void add_premise(struct fitting *fitting, struct condition condition);

/* Assumes what the origin did, and that its formals accept its actuals, as far as that can be. */
void inherit_premises(struct fitting *fitting);

/* Returns false if the premises prove the condition. Otherwise says how often it fails, and where. */
bool can_fail(struct fitting *fitting, struct condition condition, enum frequency *frequency, struct solution *witness);

/* Adds a clash if the sizes that the formals' names were given may not meet the requirement. */
void check_required(struct fitting *fitting, const struct requirement *required);

/* Binds the names, and adds a clash for each pair of sizes that is not proved. */
void settle_sizes(struct fitting *fitting);

#endif
