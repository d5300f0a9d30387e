/* graph/graph.h: a graph as data, whatever file or request it came from. All of it is in scratch.
 *
 * A reader resolves names as it builds the graph, so an argument points at its variable, in a subgraph as well. */
#ifndef SHAPED_GRAPH_GRAPH_H
#define SHAPED_GRAPH_GRAPH_H

#include "graph/value.h"

/* Where a file keeps elements that may decide sizes, though they are not read. */
struct unread_elements {
    const struct source *record;
    const char *place; /* within it, as text */
};

/* A named value: an input, a weight or a node's output. */
struct variable {
    const char *name;
    const struct type *declared;       /* what the file says of it, or NULL. Only an input's is trusted. */
    const struct dim *declared_number; /* what it says of an integer, which has no `declared`; or NULL */
    const struct value *value;         /* a weight's is set by the reader, and every other by the walker */

    bool overridable;                     /* a weight that is among the program's `defaults` */
    bool tied;                            /* a weight whose bytes another has too */
    bool replaced;                        /* a weight that the program gives a new value, for its next call */
    const struct unread_elements *unread; /* of a weight, or NULL */

    /* The value before any walk of a weight, a constant input or a Constant's output; or NULL. */
    const struct value *stored;

    /* The walker's own. */
    bool computed;       /* its elements follow from sizes and constants alone, whether or not they are followed */
    size_t revision;     /* of the facts that `value` reflects */
    struct claim *doubt; /* a declared type, here or upstream, that differs from what was inferred */

    /* The nearest variable, this or one upstream, whose shape is declared all in numbers and is not plainly so. */
    const struct variable *misdeclared;

    /* What an operator gives in place is the very tensor that it took, so a new shape shows under all of its names. */
    struct variable *first_name; /* of the tensor, if this is a later one */
    struct variable *last_name;  /* of the tensor, if this is its first and there are later ones */
};

typedef VECTOR(struct variable *) variable_vector;

/* A variable, a constant, or else a list of `count` arguments. An input that is left out is `&value_none`. */
struct argument {
    const char *name; /* of a keyword or an attribute; NULL by position */
    struct variable *variable;
    const struct value *constant;
    size_t count;
    const struct argument *items;
};

struct node {
    const char *op;     /* "aten.add.Tensor", "Conv" */
    const char *domain; /* "com.microsoft"; NULL for the operator set's own */
    int version;        /* of the domain; 0 if it has none */
    const char *label;  /* the node's own name, or NULL. Reports call a node by its first output. */
    const void *origin; /* the reader's own, or NULL: see `module_of` in a program */

    size_t argument_count, named_count;
    const struct argument *arguments; /* by position */
    const struct argument *named;     /* keywords or attributes */

    size_t output_count;
    struct variable *const *outputs; /* one that is left out is NULL */

    const struct operation *operation; /* if the reader knows it; NULL lets the walker find it by name */
    const char *flaw; /* why it cannot run, if the reader saw that: it reads a name that nothing defines */
};

struct graph {
    variable_vector inputs; /* those of the outermost graph are known by their declared types */
    variable_vector weights;
    VECTOR(struct node) nodes; /* in order of execution */
    variable_vector outputs;
};

/* A weight that a caller may pass as an input instead. */
struct default_input {
    struct variable *variable;
    const struct value *value;
};

/* A graph with all that it takes to walk it. */
struct program {
    const struct operator_set *operators;
    struct graph graph;
    VECTOR(struct default_input) defaults;
    variable_vector states;           /* tensors of their declared types that outlast a run */
    VECTOR(const char *) flaws;       /* why it cannot run, apart from any node: nothing defines an output */
    VECTOR(const char *) assumptions; /* what the reader took for granted */
    int64_t inner_bytes;              /* of the tensors that nodes and subgraphs hold */

    /* What the framework checks before a run: conditions in Python, over the names in the inputs' declared types. */
    name_vector guards;

    /* The module of the source that a node's origin names, such as "layers.0.mlp"; or NULL. It may be NULL itself. */
    const char *(*module_of)(struct context *ctx, const void *origin);

    const char *unwalked;        /* if the nodes only stand in for what the model does, why; otherwise NULL */
    const struct source *beyond; /* bytes that may decide sizes, though the graph does not show how; or NULL */

    name_vector needs; /* of a runtime, as far as the reader saw: see formats/format.h */

    /* The sizes at which the exporter traced the graph, if the file has them. Its declared types are then those of the
     * trace, and claim nothing of sizes that would have been traced otherwise. */
    const struct solution *example;
};

enum { USE_INPUTS = 24, USE_OUTPUTS = 8 };

/* An operator at some dtypes. Those of a sequence are its tensors'. */
struct operator_use {
    const void *operation; /* stands for the operator and its version */
    const char *form;      /* see note_form() */
    uint8_t inputs[USE_INPUTS], outputs[USE_OUTPUTS];
    const struct node *node; /* the first */
    bool has_rule;
};

typedef VECTOR(const struct operator_use *) use_vector;

/* The names that a graph defines. `struct names inner = {.outer = &outer};` starts a subgraph's. */
struct names {
    struct table table;
    const struct names *outer;
};

/* Makes a variable with a copy of the name. Returns NULL if this graph, outer ones aside, has one of that name. */
struct variable *variable_define(struct context *ctx, struct names *names, const char *name, size_t size);

/* One that no name finds. The name is borrowed. */
struct variable *variable_unlisted(struct context *ctx, const char *name);

/* Looks in this graph, then outwards. Returns NULL if there is none. */
struct variable *variable_find(const struct context *ctx, const struct names *names, const char *name, size_t size);

/* The node's argument for the parameter at this position, which may have no name; or NULL. */
const struct argument *node_argument(const struct node *node, size_t index, const char *parameter);

/* Its first output's name, or failing that its label or its operator. */
const char *node_name(const struct node *node);

/* Its operator with any domain: "com.microsoft::Gelu". */
const char *node_operator(struct context *ctx, const struct node *node);

/* The subgraph that an argument is, or NULL. */
static inline const struct graph *argument_graph(const struct argument *argument)
{
    return argument->constant && argument->constant->kind == VALUE_GRAPH ? argument->constant->graph : NULL;
}

#endif
