/* graph/walk.h: checking a whole program from its inputs alone.
 *
 * Most graphs have one formula for each size. Where sizes choose between two, as in a branch or in squeezing an axis
 * that may be 1, the inputs are parted into cases and each is walked by itself. The cases cover all inputs and do not
 * overlap. Within one, the graph runs just where `requires` holds. */
#ifndef SHAPED_GRAPH_WALK_H
#define SHAPED_GRAPH_WALK_H

#include "base/finding.h"
#include "graph/operator.h"
#include "tensor/solve.h"
#include "types/signature.h"

/* What a call passes for one of a program's inputs, or in place of one of its defaults. */
struct walk_input {
    const struct type *type;
    struct dim value;  /* of an integer, or of the one element of a tensor; unknown if it is not followed */
    struct dim passed; /* 1 if it is passed and 0 if it is left out, or a name for either */
};

/* All zero walks the inputs as the program has them. */
struct walk_options {
    const struct walk_input *inputs; /* for the inputs and then the defaults */
    requirement_vector guards;       /* what is required of them beside the graph */
    struct solution fixed;           /* names that stand for one size wherever they are */

    /* Operators of the user's own, for nodes that have no rule. Their names of dimensions have a scope of their own. */
    signature_vector declared;
    const void *setting; /* see step_setting() */

    /* Declared types are held against inferred ones if `checks_declarations`. The lookup, if there is one, says what
     * their names stand for. */
    bool checks_declarations;
    dim_lookup *declared_size;
    void *declared_state;
    const struct solution *example; /* the program's, in the names of `inputs` */

    bool measures;          /* the sizes in bytes are wanted */
    bool counts_products;   /* so are the multiply-adds */
    bool keeps_values;      /* so are the types of the values */
    bool keeps_activations; /* so are the activations, if it measures */

    /* The walk adds each use of the operator set's own operators once, if this is not NULL. */
    use_vector *uses;
    struct table used;

    /* If the walk fails on an argument that cannot be read, it sets these. */
    const struct node *faulty_node;
    const struct argument *faulty_argument;
};

/* The rules of findings about declarations, which do not stop a run. */
#define RULE_DECLARED_TYPE "declared-type"
#define RULE_DECLARED_DYNAMIC "declared-dynamic"
#define RULE_DECLARED_BRANCH "declared-branch"
#define RULE_DECLARED_ONLY "declared-only"

/* The rule of a false declaration that may stop a run, or change it. */
#define RULE_STALE_SHAPE "stale-shape"

/* The rule of an operator that has none. */
#define RULE_NO_RULE "no-rule"

/* The rule of a condition on a size that sizes decide, but by no formula. */
#define RULE_NO_FORMULA "no-formula"
#define FIX_ASK_FILE "ask about the model's file at fixed sizes"

/* The rules of assumptions: about a size that data decides, and that data never chooses a branch that fails. */
#define RULE_DATA_SIZE "data-size"
#define RULE_DATA_BRANCH "data-branch"

static inline bool finding_is_about_declarations(const struct finding *finding)
{
    return starts_with(finding->rule, "declared-");
}

/* What a graph does for some of its inputs. It lives in scratch. */
struct graph_case {
    requirement_vector when;     /* the inputs that it covers; each is one comparison */
    requirement_vector requires; /* beside those */
    requirement_vector branches; /* of subgraphs that data may choose to run */
    requirement_vector declared; /* under which the declared types are true */
    finding_vector findings;     /* in the order of their nodes; no error follows from another */
    enum truth runs;             /* where `requires` holds. Findings about declarations do not count. */
    const struct type **outputs; /* `any` where they could not be worked out */
    bool approximate;            /* a `?` among them may be a size that has no formula, and not one that data decides */
    bool unusual;                /* it covers sizes that exporters presume not to occur */
    const struct walk_details *details; /* NULL unless it was walked */
};

typedef VECTOR(struct graph_case) case_vector;

/* Some of a node's multiply-adds: the product of the sizes. */
struct product_count {
    const struct node *node;
    const struct dim *sizes;
    int count;
};

/* The memory behind a tensor and its views, which is `bytes` times `unit`. Times are positions of nodes, and inputs are
 * there from 0. */
struct activation {
    const struct node *node; /* that made it; NULL for an input */
    size_t made, last_used;
    int64_t bytes;
    const struct dim *unit;
};

/* What else a walk has learnt. */
struct walk_details {
    /* Nodes met, those of subgraphs too; those that passed; and those left because an argument was unknown. */
    size_t nodes, checked, skipped;

    struct dim parameter_bytes; /* unknown if a weight's size is */

    /* The peak is the greatest of these; there are none if a size is not known. Activations are the states, the inputs
     * and all that nodes make, each from its node to its last use; views count as the storage that they share. */
    dim_vector peak_activation_bytes;
    VECTOR(const struct node *) peak_nodes; /* where each is reached; NULL for the inputs alone */
    VECTOR(struct activation) activations;  /* in the order of their making, if they were wanted and there is a peak */

    const struct type **inputs; /* in the light of all that is required */
    const struct type **values; /* of each named output of the outermost graph's nodes, if they were wanted */
    size_t value_count;

    /* The first error's node, and the first argument that its reason names. Either may be NULL. */
    const struct node *refused_node;
    const struct argument *refused_argument;

    /* The last node's overload, or NULL. If the graph names no outputs, those of the case are what that emitted. */
    const struct operation *operation;
    size_t output_count;

    VECTOR(struct product_count) products; /* if they were wanted */
    bool products_are_most;                /* data may choose a branch that has fewer */

    struct facts *facts;
};

/* The first case is the usual one. Fails on an argument that cannot be read. */
case_vector walk_cases(struct context *ctx, const struct program *program, struct walk_options *options);

#endif
