/* graph/operator.h: what a set of operators gives the walker. */
#ifndef SHAPED_GRAPH_OPERATOR_H
#define SHAPED_GRAPH_OPERATOR_H

#include "graph/graph.h"
#include "types/signature.h"

struct step;

/* One overload of an operator, or one version. */
struct operation {
    const char *name; /* "aten.add.Tensor", "Conv" */

    /* If there is one, the walker binds the node's arguments to it, so the rule sees one value for each parameter, in
     * order, of the kind that its type asks for (see graph/arguments.h). If NULL, it sees them as the node has them. */
    const struct signature *signature;

    void (*apply)(struct step *step);
    const void *row;              /* for `apply` */
    const struct operation *next; /* the overload to try if the arguments do not bind to this one */
};

struct listed_operator {
    const char *name;
    const char *detail; /* its schema, or the opsets covered; may be NULL */
};

typedef VECTOR(struct listed_operator) operator_listing;

/* How an operator treats the elements of its arguments. */
enum element_use {
    USES_AS_DATA,     /* floats among them decide no size */
    USES_AS_FITTED,   /* the same, and the floats in its attributes are weights */
    USES_SHAPES_ONLY, /* its result does not depend on them */
    USES_AS_SIZES,    /* floats among them may decide a size, or become integers that do */
};

struct operator_set {
    const char *name; /* "aten", "onnx" */

    /* Returns the node's operation, or NULL if there is no rule for it. It must live as long as the job. */
    const struct operation *(*find)(struct context *ctx, const struct node *node);

    /* Appends every operator that is covered. */
    void (*list)(struct context *ctx, operator_listing *listing);

    /* Called with the bound arguments before each rule, while the walk has a setting: see step_setting(). */
    void (*prepare)(struct step *step, const void *setting);

    /* Optional. Without it, every operator uses elements as data. */
    enum element_use (*element_use)(const struct node *node);

    /* Optional. Whether the node may read only the type of an argument, so that data in that does not reach its result.
     */
    bool (*may_ignore_data)(const struct node *node);

    /* Optional. What a step's `keeps_origin` is before its rule runs. */
    bool (*keeps_origin)(const struct node *node);

    /* Optional. The axis of size 1 that the framework's exporter wrongly adds to this declared result, or -1. */
    int (*spurious_axis)(struct context *ctx, const struct node *node, const struct tensor *declared);

    /* Optional. Whether an exporter is known to declare this shape for this value, and mean nothing by it. */
    bool (*is_placeholder)(const char *name, const struct tensor *declared, const struct tensor *found);

    /* Optional. Whether an exporter is known to give this name to a size that it knows to be fixed. */
    bool (*is_nominal)(const char *dimension);

    bool enforces_dtypes;  /* a declared dtype that is false stops the model from loading */
    bool shares_buffers;   /* the runtime acts on declared shapes, as by giving two values one buffer */
    bool strided;          /* tensors have strides, and an input without them is contiguous */
    bool optional_outputs; /* a node may name fewer outputs than its rule emits, and have attributes that a declared
                              operator leaves out */
};

#endif
