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

/* Where a framework picks dtypes as it runs. All zero is nowhere. */
struct autocast {
    enum dtype cpu; /* the lower precision there, if it is on */
    bool elsewhere;
};

struct operator_set {
    const char *name; /* "aten", "onnx" */

    /* Returns the node's operation, or NULL if there is no rule for it. It must live as long as the job. */
    const struct operation *(*find)(struct context *ctx, const struct node *node);

    /* Appends every operator that is covered. */
    void (*list)(struct context *ctx, operator_listing *listing);

    /* Called with the bound arguments before each rule, once a rule has switched autocast on. */
    void (*cast_arguments)(struct step *step, struct autocast autocast);

    /* Optional. The axis of size 1 that the framework's exporter wrongly adds to this declared result, or -1. */
    int (*spurious_axis)(struct context *ctx, const struct node *node, const struct tensor *declared);

    bool strided;          /* tensors have strides, and an input without them is contiguous */
    bool optional_outputs; /* a node may name fewer outputs than its rule emits, and have attributes that a declared
                              operator leaves out */
};

extern const struct operator_set aten_operators;  /* graph/aten */
extern const struct operator_set onnx_operators;  /* graph/onnx */
extern const struct operator_set torch_operators; /* graph/torch: ATen's, and all else that an export holds */

#endif
