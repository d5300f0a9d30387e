/* model/judge.h: the three questions about models. Each answer lives in scratch, and its verdict is its findings'. */
#ifndef SHAPED_MODEL_JUDGE_H
#define SHAPED_MODEL_JUDGE_H

#include "model/summary.h"

/* ---- Can it run, and is what it declares true? (verify.c) ---- */

struct named_size {
    const char *name; /* of a dimension, or INPUT[AXIS] */
    struct dim size;
};

typedef VECTOR(struct named_size) size_vector;

/* Fails on a name that no input has. */
struct dim dimension_named(struct context *ctx, const struct opening *opening, const char *wanted);

/* A size that the inputs cannot have is an error, and fixes nothing. */
struct model_call call_at_sizes(struct context *ctx, const struct opening *opening, size_vector fixed,
                                finding_vector *errors);

struct verification {
    struct summary summary;
    const char *needs;                  /* see behaviour_loads() */
    const struct walk_details *details; /* of the usual case that runs, or else of the first; NULL without a walk */
    const struct type **inputs, **values;
    dim_vector peak_activation_bytes; /* the greatest of these; there are none if it is not known */
};

/* Fails on a name that no input has. `wishes` are those of behaviour_at(). The findings cover the model's other
 * functions too, at open sizes. */
struct verification model_verify(struct context *ctx, struct model *model, size_vector fixed, unsigned wishes);

/* In a graph that a request spelt out, what exporters presume is simply required. */
void behaviour_drop_unusual(struct context *ctx, struct behaviour *behaviour);

/* What a saved interface holds of a file's graph: its behaviour at open sizes, with what verify would find. */
struct behaviour model_behaviour_to_save(struct context *ctx, struct model *model);

/* ---- Does it run on these inputs, and what comes out? (fits.c) ---- */

struct fit {
    finding_vector findings;
    const char *needs;
    entry_vector outputs;
    size_vector sizes; /* of the model's names */
};

/* An input whose type is a literal, or that has `constant`, gives a scalar by its value. */
struct fit model_fits(struct context *ctx, struct model *model, const entry_vector *inputs);

/* ---- Can one stand in for another? (compat.c) ---- */

struct comparison_report {
    finding_vector findings;
    const char *needs;                       /* of the model that is to stand in */
    size_t inputs, outputs, states, weights; /* how many of each both sides have, and so were compared */
};

/* Backward, `new` must run on all inputs that `old` did, and give for them outputs that `old` allowed. Forward, the
 * two change places. If either has only weights, the weights are compared instead. */
struct comparison_report model_compat(struct context *ctx, struct model *old, struct model *new, bool forward);

/* Both must have the same names, shapes and dtypes. Tensors that differ for one cause make one finding. */
struct comparison_report compare_weights(struct context *ctx, const entry_vector *old, const entry_vector *new);

#endif
