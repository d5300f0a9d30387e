/* formats/interface.h: what a model takes, gives and holds, whatever its file format. All of it is in scratch. */
#ifndef SHAPED_FORMATS_INTERFACE_H
#define SHAPED_FORMATS_INTERFACE_H

#include "base/finding.h"
#include "formats/encoding.h"
#include "tensor/condition.h"
#include "types/type.h"

struct shape {
    int rank;
    const struct dim *dims;
};

/* A shape from a file's sizes. Fails on a negative one, and past LIMIT_RANK. */
struct shape static_shape(struct context *ctx, const int64_t *sizes, size_t count);

struct entry {
    const char *name;        /* "" if the file stores none */
    const struct type *type; /* `optional` for an input that may be left out; `any` if the file does not say */
    size_t shape_count;      /* Core ML's enumerated shapes: the only ones accepted */
    const struct shape *shapes;
    const char *image;        /* the colour space of an image, or NULL */
    const char *within;       /* the containers around a .pt2's output, outermost first: "tuple.dict"; or NULL */
    const char *constant;     /* the only value of a float argument, as text; or NULL */
    const struct dim *value;  /* of an integer, or of a tensor's one element, where it is followed; or NULL */
    const struct dim *passed; /* in a call: 0 if it is left out, or a name for either; NULL if it is passed */
    bool decides_sizes;       /* an overridable input whose default does */
    const char *key; /* where a .pt2's caller passes or finds it, "logits" or "1.0"; NULL if that is its position */
    const struct encoding *encoding; /* how a weight is stored, if not as its dtype; or NULL */

    name_vector labels; /* the keys of an output's maps, as text, where the file lists them */

    const struct shape *default_shape; /* of a flexible tensor, for which Core ML loads the model; or NULL */
    const struct range *lengths;       /* that a list may have, or NULL for any */
    bool leading_axes;                 /* a batch axis may come before its own, and a sequence axis before that */

    const int64_t *index;     /* by which TensorFlow Lite's interpreter finds it without a signature; or NULL */
    const char *quantisation; /* what its integers stand for: "scale 0.5 and zero point 3"; or NULL */
    const char *placement;    /* of a JAX result, where that is part of its type: "host memory"; or NULL */
};

/* What an optional type holds; any other itself. */
static inline const struct type *type_passed(const struct type *type)
{
    return type->kind == KIND_OPTIONAL ? type->parts[0] : type;
}

typedef VECTOR(struct entry) entry_vector;
typedef VECTOR(const struct entry *) entry_list;

/* Of some tensors, each rounded up to a whole byte. Strings take no bytes. */
struct totals {
    int64_t count;
    int64_t elements, nbytes; /* both -1 if a shape or a dtype is not known */
};

struct interface {
    const struct format *format;          /* NULL if a written interface names none */
    entry_vector inputs, outputs, states; /* in the file's order */
    entry_vector overridable;             /* ONNX inputs that are also weights, and so are not among `inputs` */
    const char *call;    /* how a .pt2's arguments must be arranged: "(_, list(_, _), mask=_)"; or NULL */
    const char *forward; /* TorchScript's method, as a `def` line; or NULL */

    const char *function;        /* the name of this one, in a file that names its functions; or NULL */
    name_vector other_functions; /* beside the default one, if this is that */

    /* Of a file with no graph: what must hold of its inputs' sizes, and why that may not be all. */
    requirement_vector requires;
    finding_vector unchecked;

    /* What a jax.export file was lowered for; none and 0 for any other. */
    name_vector platforms;
    int64_t devices;
    int64_t vjp_order; /* how often it can be differentiated */

    entry_vector weights;    /* sorted bytewise by name */
    bool weights_unknown;    /* the file holds weights without naming them, as older Core ML models do */
    struct totals constants; /* of tensors that are part of the code, as ONNX `Constant` nodes are */

    const struct finding *flaw; /* why the weights are no plain state dict: see torch/state_dict.h; or NULL */
};

/* Fails if a total passes 64 bits. */
void totals_add(struct context *ctx, struct totals *totals, const struct tensor *tensor);
void totals_add_entry(struct context *ctx, struct totals *totals, const struct entry *entry);

/* Fails if the entry has an encoding, and its last dimension is not a whole number of blocks. */
void require_whole_blocks(struct context *ctx, const struct entry *entry);

struct totals interface_weight_totals(struct context *ctx, const struct interface *interface);

/* Bytewise by name. Returns the first entry whose name repeats, or NULL. */
const struct entry *sort_entries(entry_vector *entries);

/* Sorts the weights. Fails if a list gives one name two types; a model may well return one value twice. */
void interface_finish(struct context *ctx, struct interface *interface);

#endif
