/* triton/session.h: the shapes that an ONNX Runtime session reports for a model's outputs.
 *
 * Triton compares a config with these, and not with what the file declares. A session merges the declared shape with
 * what it infers, and infers less than the walker does: how much less depends on its release and its optimisations. So
 * an output has several readings. They are all one where the answer is sure. */
#ifndef SHAPED_TRITON_SESSION_H
#define SHAPED_TRITON_SESSION_H

#include "model/behaviour.h"
#include "triton/rules.h"

enum session_reading {
    READING_PLAIN,      /* the declared shape, with what each node's own operands show. It is the likeliest. */
    READING_INFORMED,   /* with every fixed size of the graph found. It may have TRITON_UNTOLD sizes. */
    READING_CONFLICTED, /* with what a false declaration leaves of that */
    READING_COUNT
};

/* A shape without a rank is reported as a scalar's. */
struct session_output {
    enum dtype dtype;
    triton_sizes readings[READING_COUNT];
    bool rank_untold; /* the file declares none, and the walk found none */
};

/* One for each of the model's outputs. `open` is its behaviour at open sizes. A session that `optimises` also works out
 * the nodes whose operands are constants. */
const struct session_output *session_outputs(struct context *ctx, struct model *onnx, const struct behaviour *open,
                                             bool optimises);

/* Whether the session reports these sizes for the output: UNKNOWN if that turns on how much it infers. */
enum truth session_reports(const struct session_output *output, triton_sizes sizes);

/* Whether it reports a dynamic first dimension. */
enum truth session_reports_batch(const struct session_output *output);

/* A value that the last walk gave another dtype than the file declares, which a session refuses; or NULL. */
const struct variable *session_mistyped(struct context *ctx, const struct graph *graph);

#endif
