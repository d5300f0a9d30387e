/* model/fitting.h: whether actual types fit formal ones at every size, listing each way in which they do not.
 *
 * match_types() stops at the first difference and leaves open what depends on the actuals' names. A fitting goes on,
 * and settles each such condition with a proof or with sizes at which it fails. Names in formals are solved for;
 * names in actuals range freely, even where they are spelt alike. Strides and devices count only where both sides
 * state them, and `requires_grad` never does. */
#ifndef SHAPED_MODEL_FITTING_H
#define SHAPED_MODEL_FITTING_H

#include "base/why.h"
#include "model/behaviour.h"
#include "tensor/premises.h"

enum clash_kind {
    CLASH_TYPE,
    CLASH_OPTIONAL, /* the actual may be None */
    CLASH_DTYPE,
    CLASH_RANK,
    CLASH_SIZE,
    CLASH_RANGE,
    CLASH_TIE, /* a name or an expression has another size elsewhere */
    CLASH_SHAPES,
    CLASH_DEVICE,
    CLASH_STRIDES,
    CLASH_KIND_COUNT
};

enum frequency {
    ALWAYS,
    AT_SOME_SIZES, /* of the actuals' names: see `witness` */
    IF_UNLUCKY,    /* it turns on something that the actual leaves unknown */
    UNDECIDED,     /* neither proved nor refuted */
};

struct fitted_pair {
    const struct entry *formal, *actual;
    const struct type *seen; /* the actual type, with a fresh name for each `?` */
    bool clashed;
    bool has_leading_axes; /* `seen` is without them */
};

struct clash {
    size_t pair;
    enum clash_kind kind;
    enum frequency frequency;
    struct why why; /* its place starts inside the pair's type */
    struct solution witness;
    size_t other_pair; /* for a tie, the pair that gave the name its size; otherwise `pair` */
};

/* A place inside a pair's type, innermost step first. NULL is the type itself. */
struct spot {
    const struct spot *outer;
    const char *noun, *field;
    int64_t index; /* -1 if the field is not an array */
};

/* Where one of the binder's equations stands. */
struct size_place {
    size_t pair;
    const struct spot *tensor;
    int axis; /* -1 for the pair's value */
};

/* Set the first group, add pairs, then call fitting_finish(). All of it lives in scratch. */
struct fitting {
    struct context *ctx;
    struct premises *premises;     /* what is known of the actuals' names. It gains their being sizes. */
    const struct opening *opening; /* the formals, if they are a model's inputs; otherwise NULL */
    const struct opening *shared;  /* names that mean the same in formals and in actuals; may be NULL */
    bool actuals_choose;           /* what an actual leaves unstated is a free choice, and no gap in knowledge */

    struct binder binder;
    VECTOR(struct fitted_pair) pairs;
    VECTOR(struct clash) clashes; /* by pair, once finished */
    condition_vector accepted;    /* what must hold for those that clash at some sizes not to */

    VECTOR(struct size_place) places; /* private */
};

void fitting_add(struct fitting *fitting, const struct entry *formal, const struct entry *actual);
void fitting_finish(struct fitting *fitting);

/* Whether an actual has leading axes, which may then stand before the outputs too. */
bool fitting_has_leading_axes(const struct fitting *fitting);

/* The call that a finished fitting of an opening's inputs makes. */
struct model_call fitting_call(struct fitting *fitting);

/* The end of a rule id: "dtype", "rank", "size" and so on. */
const char *clash_rule(enum clash_kind kind);

/* The actual inputs that show a clash: "f32[65,3]", or for a tie "ids=i64[2,1] mask=i64[1,1]". NULL if none do. */
const char *clash_example(const struct fitting *fitting, const struct clash *clash);

/* An input at some sizes: "f32[65,3]", its value if that is followed, or "None" if it is left out. */
const char *example_text(struct context *ctx, const struct entry *input, const struct solution *sizes);

/* Returns false if the premises prove the condition. Otherwise says how often it fails, and where. */
bool condition_can_fail(struct premises *premises, struct condition condition, enum frequency *frequency,
                        struct solution *witness);

/* ---- Between the fitting's own files ---- */

/* Records a clash at a spot, adding the spot's steps to `why`. */
struct clash *clash_add(struct fitting *fitting, size_t pair, const struct spot *spot, enum clash_kind kind,
                        enum frequency frequency, struct why why);

/* Adds a clash if the pair's actual can have a shape that its formal does not list. */
void check_listed(struct fitting *fitting, size_t index);

/* Adds a clash if the actuals can have listed shapes that are not at one index of their lists. */
void check_paired(struct fitting *fitting);

/* Adds a clash if the pair's actual is a list that can have a length which its formal does not allow. */
void check_lengths(struct fitting *fitting, size_t index);

/* Takes the axes that its formal allows before its own off the pair's actual. Adds a doubt unless each is 1. */
void drop_leading_axes(struct fitting *fitting, size_t index);

/* Binds the names, and adds a clash for each pair of sizes that is not proved. */
void settle_sizes(struct fitting *fitting);

#endif
