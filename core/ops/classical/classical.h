/* ops/classical/classical.h: the `ai.onnx.ml` domain, and the experimental operators of ONNX's first opsets.
 *
 * These operators keep their weights in attributes, which may be very long: see graph/stored.h. The rules follow ONNX
 * Runtime's CPU kernels, which check more than the specification does. A node is refused if release 1.24 refuses it,
 * aborts on it or misreads a tensor. */
#ifndef SHAPED_OPS_CLASSICAL_CLASSICAL_H
#define SHAPED_OPS_CLASSICAL_CLASSICAL_H

#include "graph/stored.h"
#include "ops/schema/operands.h"

#define CLASSICAL_DOMAIN "ai.onnx.ml"

enum { CLASSICAL_NEWEST_OPSET = 5 };

/* The families of rows. The experimental one is of the default domain. */
extern const struct schema_row classical_categories[], classical_features[], classical_linear[], classical_trees[],
    classical_experimental[];

#define NUMERIC "T: float32 float64 index"
#define POST_TRANSFORM "post_transform:NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT"

/* For what release 1.24 runs soundly without `fact`, and later ones refuse. Use it once the results are emitted. */
#define NEEDED_LATER(step, fact, format, ...)                                                                          \
    ((fact) ? (void)0 : cannot_tell(step, format "; ONNX Runtime 1.24 runs this, but 1.32 refuses it", __VA_ARGS__))

/* ---- Attributes (attributes.c). What they refuse stops a model from loading. ---- */

static inline bool has_attribute(const struct step *step, const char *name)
{
    return attribute_as_stored(step, name) != NULL;
}

/* The length of a list, or the number of elements in a tensor with axes; 0 for a scalar, or if the node lacks it. */
int64_t entry_count(struct step *step, const char *name);

/* A cursor over a list; NULL if the node lacks it. */
struct stored_cursor *entries_of(struct step *step, const char *name);

/* Each returns the number of entries that `name` has. */
int64_t need_at_least(struct step *step, const char *name, int64_t least);
int64_t need_as_many(struct step *step, const char *name, const char *other);

/* Needs the node to have exactly one of the attributes, and returns its place among them. */
size_t need_one_of(struct step *step, const char *const *names, size_t count);

/* Needs entries in exactly one of two lists, and returns its name. */
const char *need_one_filled(struct step *step, const char *first, const char *second);

/* A classifier's. Strings count if there are any, and otherwise the integers. */
struct labels {
    const char *name;
    enum dtype dtype;
    int64_t count;
};

struct labels labels_of(struct step *step, const char *integers);

/* ---- Inputs and results ---- */

/* An input as a table of samples: a vector is one sample, and the axes past the second do not count. */
struct samples {
    struct dim count, features;
};

static inline struct samples samples_of(struct step *step, size_t index)
{
    const struct tensor *input = tensor_argument(step, index);
    if (input->rank < 2)
        return (struct samples){dim_of(1), input->rank ? input->shape[0] : dim_of(1)};
    return (struct samples){input->shape[0], input->shape[1]};
}

static inline void result_scores(struct step *step, struct samples samples, int64_t each)
{
    result_shaped(step, DIMS(samples.count, dim_of(each)));
}

static inline void result_labels(struct step *step, struct samples samples, struct labels labels)
{
    result_typed(step, labels.dtype, DIMS(samples.count));
}

#endif
