/* graph/walk.h: checking a whole program from its inputs alone, and the report of it. */
#ifndef SHAPED_GRAPH_WALK_H
#define SHAPED_GRAPH_WALK_H

#include "graph/operator.h"

/* A size for a name. "x[0]" names an input's axis. */
struct fixed_dim {
    const char *name;
    int64_t size;
};

/* All zero asks for nothing special. */
struct walk_options {
    VECTOR(struct fixed_dim) fixed;

    /* Operators of the user's own, for nodes that have no rule. Their names of dimensions have a scope of their own. */
    VECTOR(const struct signature *) declared;

    enum dtype autocast;   /* for PyTorch's operators, as inside torch.autocast("cpu", dtype) */
    bool unmeasured;       /* the report's sizes in bytes are not wanted */
    bool presumes_nothing; /* see presume() */

    /* If the walk fails on an argument that cannot be read, it sets these. */
    const struct node *faulty_node;
    const struct argument *faulty_argument;
};

struct finding {
    const char *node; /* as node_name() gives it; or an input or output; NULL if it is about the whole graph */
    const char *op;   /* NULL if it is not about a node */
    const char *reason;
    size_t position; /* findings are in the order of their nodes */

    /* Where the node's rule stopped: the node, and the first argument that the reason names. Either may be NULL. */
    const struct node *source;
    const struct argument *argument;
};

typedef VECTOR(struct finding) finding_vector;

/* A dimension that the inputs leave open, and where it first stands. */
struct dynamic_dim {
    struct dim symbol; /* fresh if it has no name */
    const char *input;
    int axis; /* -1 if it is not an axis by itself */
};

/* It lives in scratch. */
struct report {
    enum truth verdict;
    VECTOR(struct dynamic_dim) dynamic;
    finding_vector errors;    /* none follows from another */
    finding_vector unchecked; /* what makes the verdict UNKNOWN, if there is no error */
    finding_vector assumed;   /* what only data can decide, which does not count against a yes */
    struct requirements requirements;
    struct requirements branch_requirements; /* of subgraphs that may not run */

    /* Nodes met, those of subgraphs too; those that passed; and those left because an argument was unknown. */
    size_t nodes, checked, skipped;

    struct dim parameter_bytes; /* unknown if a weight's size is */

    /* The peak is the greatest of these; there are none if a size is not known. Activations are the inputs and all that
     * nodes make, each from its node to its last use; views count as the storage that they share. */
    dim_vector peak_activation_bytes;

    /* The last node's overload, or NULL, and what it emitted: all that tells of a node that names no outputs. */
    const struct operation *operation;
    size_t result_count;
    const struct value *const *results;

    struct walk *walk;
};

/* A program from a file is also refused if it leaves a dynamic dimension only one size. Fails on a fixed name that the
 * inputs lack, and on an argument that cannot be read. */
struct report walk_program(struct context *ctx, const struct program *program, struct walk_options *options);

/* What an output is once the walk has ended, which differs from its `value` if it was reshaped in place. */
const struct value *report_final_value(struct variable *variable);

/* The type of a value of the walk, in the light of all that is required. */
const struct type *report_type(struct context *ctx, const struct report *report, const struct value *value);

#endif
