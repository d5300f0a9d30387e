/* model/interface_compat.h: whether one interface can stand in for another, and whether given inputs fit one. */
#ifndef SHAPED_MODEL_INTERFACE_COMPAT_H
#define SHAPED_MODEL_INTERFACE_COMPAT_H

#include "call/breaks.h"
#include "formats/interface.h"

/* It lives in scratch. */
struct comparison_report {
    break_vector breaks;
    break_vector doubts;                     /* what could not be told, in the form of the break that it might be */
    size_t inputs, outputs, states, weights; /* how many of each both sides have, and so were compared */
};

/* NO with any break, and otherwise UNKNOWN with any doubt. */
static inline enum truth report_verdict(const struct comparison_report *report)
{
    return report->breaks.count ? NO : report->doubts.count ? UNKNOWN : YES;
}

/* Backward, `new` must accept all inputs that `old` did, and give for them outputs that `old` allowed. Forward, the
 * two change places. If either has only weights, the weights are compared instead. */
struct comparison_report compare_interfaces(struct context *ctx, const struct interface *old,
                                            const struct interface *new, bool forward);

/* Both must have the same names, shapes and dtypes. Tensors that differ for one cause make one break. */
struct comparison_report compare_weights(struct context *ctx, const entry_vector *old, const entry_vector *new);

struct named_size {
    const char *name;
    struct dim size;
};

struct fit {
    struct comparison_report report;
    entry_vector outputs;            /* with the sizes that the inputs give them; empty if the verdict is NO */
    VECTOR(struct named_size) sizes; /* of the model's names */
};

/* Whether the model accepts these inputs. */
struct fit fit_inputs(struct context *ctx, const struct interface *model, const entry_vector *inputs);

/* Sharpens declared outputs: where one is unknown, or has a name that no input has, the inferred one takes its place.
 */
void sharpen_outputs(struct context *ctx, struct interface *interface, const entry_vector *inferred);

#endif
