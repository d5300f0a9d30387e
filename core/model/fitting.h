/* model/fitting.h: whether actual types fit formal ones at every size, listing each way in which they do not.
 *
 * match_types() stops at the first difference and leaves open what depends on the actuals' names. A fitting goes on,
 * and settles each such condition with a proof or with sizes at which it fails. Names in formals are solved for;
 * names in actuals range freely, even where they are spelt alike. Strides and devices count only where both sides
 * state them, and `requires_grad` never does. */
#ifndef SHAPED_MODEL_FITTING_H
#define SHAPED_MODEL_FITTING_H

#include "base/why.h"
#include "formats/interface.h"
#include "tensor/solve.h"

enum clash_kind {
    CLASH_TYPE,
    CLASH_OPTIONAL, /* the actual may be None */
    CLASH_DTYPE,
    CLASH_RANK,
    CLASH_SIZE,
    CLASH_RANGE,
    CLASH_TIE, /* a name or an expression has another size elsewhere */
    CLASH_SHAPES,
    CLASH_CONDITION, /* see `required` */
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
    const struct type *seen; /* the actual type as it was compared: see `origin` and `name_unknowns` */
    bool clashed;
};

struct clash {
    size_t pair;
    enum clash_kind kind;
    enum frequency frequency;
    struct why why; /* its place starts inside the pair's type */
    struct solution witness;
    size_t other_pair; /* for a tie, the pair that gave the name its size; otherwise `pair` */
};

/* Set the first group, add pairs, then call fitting_finish(). All of it lives in scratch. */
struct fitting {
    struct context *ctx;
    bool name_unknowns;     /* a `?` in an actual is a free choice, of at least 1, rather than a gap in knowledge */
    bool formals_take_zero; /* a formal name with the default range also takes 0 */
    /* The actuals are written in the names of this finished fitting's formals, and the formals in those of its
     * actuals, as a model's outputs are in those of its inputs. Only sizes that it accepted are considered. */
    struct fitting *origin;
    /* What the formals' names must meet, and what the actuals' are known to. Either may be NULL. */
    const struct requirements *required, *granted;

    VECTOR(struct fitted_pair) pairs;
    VECTOR(struct clash) clashes; /* by pair, once finished */

    /* Private. */
    VECTOR(struct size_pair) sizes;
    VECTOR(struct size_binding *) guesses;
    condition_vector premises, accepted;
    struct table bindings, actual_names, premise_keys, mentions;
    size_t searches;
    struct fitting *against_itself;
};

void fitting_add(struct fitting *fitting, const struct entry *formal, const struct entry *actual);
void fitting_finish(struct fitting *fitting);

/* The size that a formal's name was given. Returns false if it has none. */
bool fitting_size(const struct fitting *fitting, struct dim symbol, struct dim *size);

/* A type in the formals' names, rewritten in the actuals'. A name without a size becomes a fresh one.
 * Returns NULL if a size comes out negative. */
const struct type *fitting_apply(struct fitting *fitting, const struct type *type);

/* The actual type of a pair at a clash's witness: "f32[65,3]". */
const char *fitting_example(const struct fitting *fitting, const struct clash *clash, size_t pair);

#endif
