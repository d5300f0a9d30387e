/* formats/torch/pt2_graph.c: an ExportedProgram's nodes, arguments and declared types. */
#include "formats/torch/pt2.h"

#include "formats/wire/bytes.h"
#include "graph/operator.h"
#include "tensor/layout.h"

#include <stdlib.h>

/* One graph being read. A subgraph sees no names but its own. */
struct reader {
    struct context *ctx;
    struct pt2 *pt2;
    const struct tree *graph;
    struct names names;
    struct table *read_names; /* of the variables that anything reads */
    const char *flaw;         /* the first since it was last taken */
};

/* ---- Names ---- */

static void note_flaw(struct reader *reader, const char *format, const char *name)
{
    if (!reader->flaw)
        reader->flaw = formatted(reader->ctx, format, name);
}

static const char *take_flaw(struct reader *reader)
{
    const char *flaw = reader->flaw;
    reader->flaw = NULL;
    return flaw;
}

const struct type *pt2_walked_type(struct context *ctx, struct tensor tensor)
{
    tensor.requires_grad = UNKNOWN;
    return type_tensor(ctx, &tensor);
}

/* The serializer makes up "NODE_unused_2" for a result that nothing reads, such as a norm's statistics. Its type is a
 * fake tensor's, which real kernels do not always keep to. */
static bool is_filler(const char *name)
{
    const char *mark = strstr(name, "_unused_");
    const char *index = mark ? mark + strlen("_unused_") : "";
    return *index && !index[strspn(index, "0123456789")];
}

static struct variable *define(struct reader *reader, const char *name, bool is_result)
{
    struct context *ctx = reader->ctx;
    struct variable *variable = variable_define(ctx, &reader->names, name, strlen(name));
    if (!variable) {
        note_flaw(reader, "%s is defined twice", name);
        variable = variable_unlisted(ctx, name);
    }
    const struct tree *meta = tree_get(tree_get(reader->graph, "tensor_values"), name);
    const struct tree *number = meta ? NULL : tree_get(tree_get(reader->graph, "sym_int_values"), name);
    if (meta && !(is_result && is_filler(name)))
        variable->declared = pt2_walked_type(ctx, pt2_tensor(ctx, reader->pt2, meta));
    if (number)
        variable->declared_number =
            scratch_copy(ctx, (struct dim[]){pt2_dim(ctx, reader->pt2, number)}, sizeof(struct dim));
    return variable;
}

static struct argument refer(struct reader *reader, const char *name)
{
    struct variable *variable = variable_find(reader->ctx, &reader->names, name, strlen(name));
    if (!variable)
        note_flaw(reader, "it reads %s, which nothing before it defines", name);
    else
        table_put_name(reader->ctx, reader->read_names, variable->name, variable);
    return (struct argument){.variable = variable, .constant = variable ? NULL : &value_unknown};
}

/* ---- Arguments ---- */

/* The name in a TensorArgument, or in a symbolic number that is no constant. NULL if there is none. */
static const char *name_in(const struct tree *value)
{
    const struct tree *name = tree_get(value, "name");
    return tree_string(name ? name : tree_get(value, "as_name"));
}

static const struct value *enumerated(struct context *ctx, const char *variant, int64_t number)
{
    static const char *const layouts[] = {"sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr",
                                          "sparse_bsc", "_mkldnn",    "strided"};
    static const int formats[] = {FORMAT_CONTIGUOUS, FORMAT_CHANNELS_LAST, FORMAT_CHANNELS_LAST_3D, FORMAT_PRESERVE};
    size_t index = (size_t)number - 1;
    if (!strcmp(variant, "as_scalar_type") && pt2_dtype(number))
        return value_copy(ctx, (struct value){.kind = VALUE_DTYPE, .dtype = pt2_dtype(number)});
    if (!strcmp(variant, "as_layout") && index < COUNT(layouts))
        return value_string(ctx, layouts[index]);
    if (!strcmp(variant, "as_memory_format") && index < COUNT(formats))
        return value_copy(ctx, (struct value){.kind = VALUE_MEMORY_FORMAT, .memory_format = formats[index]});
    return &value_unknown;
}

/* A variant that this release does not know is an unknown value, so its node is not checked. */
static const struct value *read_constant(struct context *ctx, const char *variant, const struct tree *value)
{
    if (!strcmp(variant, "as_none"))
        return &value_none;
    if (tree_is(value, TREE_BOOL))
        return value_bool(truth_of(tree_is_true(value)));
    if (strstr(variant, "float")) /* infinities and NaN are written as strings */
        return value_float(
            ctx, real_of(tree_is(value, TREE_STRING) ? strtod(tree_string(value), NULL) : tree_number(value)));
    if (tree_is(value, TREE_STRING))
        return value_string(ctx, tree_string(value));
    if (tree_is(value, TREE_INTEGER))
        return strstr(variant, "_int") ? value_int(ctx, dim_of(tree_integer(value)))
                                       : enumerated(ctx, variant, tree_integer(value));
    if (!strcmp(variant, "as_device"))
        return value_string(ctx, pt2_device(ctx, value));
    return strcmp(variant, "as_complex") ? &value_unknown : value_of_type(ctx, type_plain(KIND_COMPLEX));
}

/* Whether the variant's value, or each of its items, is itself a union: a symbolic number or an optional tensor. */
static bool holds_union(const char *variant, const struct tree *value)
{
    return tree_is(value, TREE_OBJECT) && !name_in(value) &&
           (strstr(variant, "_sym_") || strstr(variant, "_optional_"));
}

static struct argument read_variant(struct reader *reader, const char *variant, const struct tree *value)
{
    struct context *ctx = reader->ctx;
    while (holds_union(variant, value))
        variant = pt2_variant(ctx, value, &value);
    if (!strcmp(variant, "as_graph")) {
        struct graph *graph = NEW(ctx, struct graph, 1);
        const char *flaw =
            pt2_read_graph(ctx, reader->pt2, pt2_member(ctx, value, "graph", TREE_OBJECT), graph, &(struct table){0});
        if (flaw)
            note_flaw(reader, "in its subgraph, %s", flaw);
        return (struct argument){.constant = value_copy(ctx, (struct value){.kind = VALUE_GRAPH, .graph = graph})};
    }
    if (name_in(value))
        return refer(reader, name_in(value));
    if (!tree_is(value, TREE_ARRAY))
        return (struct argument){.constant = read_constant(ctx, variant, value)};
    struct argument *items = NEW(ctx, struct argument, tree_length(value));
    for (size_t i = 0; i < tree_length(value); i++)
        items[i] = read_variant(reader, variant, tree_at(value, i));
    return (struct argument){.count = tree_length(value), .items = items};
}

static struct argument read_argument(struct reader *reader, const struct tree *json)
{
    const struct tree *value;
    const char *variant = pt2_variant(reader->ctx, json, &value);
    return read_variant(reader, variant, value);
}

/* Defines what a node's output or a graph's input names, flattened. One with no name adds NULL. */
static void define_all(struct reader *reader, const char *variant, const struct tree *value, variable_vector *variables)
{
    while (holds_union(variant, value))
        variant = pt2_variant(reader->ctx, value, &value);
    for (size_t i = 0; i < tree_length(value); i++)
        define_all(reader, variant, tree_at(value, i), variables);
    if (!tree_is(value, TREE_ARRAY))
        PUSH(reader->ctx, variables, name_in(value) ? define(reader, name_in(value), true) : NULL);
}

/* ---- Nodes ---- */

#define OPERATOR_PREFIX "torch.ops."

enum { ARGUMENT_POSITIONAL = 1 };

/* Older files do not say how an argument was passed. Only a schema's operators take them by name. */
static bool is_positional(const struct tree *input, const char *name, const char *target)
{
    const struct tree *kind = tree_get(input, "kind");
    if (tree_is(kind, TREE_INTEGER) && tree_integer(kind) > 0)
        return tree_integer(kind) == ARGUMENT_POSITIONAL;
    return !*name || !starts_with(target, OPERATOR_PREFIX);
}

static bool is_saved_before(const struct pt2 *pt2, long major, long minor)
{
    const char *version = tree_string(tree_get(pt2->program, "torch_version"));
    char *rest = NULL;
    long first = version ? strtol(version, &rest, 10) : 0;
    return !version || first < major || (first == major && *rest == '.' && strtol(rest + 1, NULL, 10) < minor);
}

static struct node read_node(struct reader *reader, const struct tree *json)
{
    struct context *ctx = reader->ctx;
    const char *target = pt2_string(ctx, json, "target");
    const struct tree *inputs = pt2_member(ctx, json, "inputs", TREE_ARRAY),
                      *outputs = pt2_member(ctx, json, "outputs", TREE_ARRAY);
    size_t count = tree_length(inputs);
    struct argument *arguments = NEW(ctx, struct argument, count);
    struct node node = {.op = target + (starts_with(target, OPERATOR_PREFIX) ? strlen(OPERATOR_PREFIX) : 0),
                        .arguments = arguments};
    for (size_t i = 0; i < count; i++) {
        const struct tree *input = tree_at(inputs, i);
        const char *name = pt2_string(ctx, input, "name");
        arguments[i] = read_argument(reader, tree_get(input, "arg"));
        if (node.argument_count == i && is_positional(input, name, target))
            node.argument_count++;
        else
            arguments[i].name = name;
    }
    node.named = arguments + node.argument_count;
    node.named_count = count - node.argument_count;

    variable_vector defined = {0};
    for (size_t i = 0; i < tree_length(outputs); i++) {
        const struct tree *value;
        const char *variant = pt2_variant(ctx, tree_at(outputs, i), &value);
        define_all(reader, variant, value, &defined);
    }
    if (!tree_length(outputs) && starts_with(node.op, "higher_order.") && is_saved_before(reader->pt2, 2, 16))
        note_flaw(reader,
                  "%s returns nothing, which torch.export.load refuses before PyTorch 2.16; call run_decompositions() "
                  "before saving",
                  "its block");
    node.outputs = defined.items;
    node.output_count = defined.count;
    node.label = node.op;
    node.origin = tree_string(tree_get(tree_get(json, "metadata"), "nn_module_stack"));
    node.flaw = take_flaw(reader);
    return node;
}

/* ---- Graphs ---- */

/* A variable outside the graph's names, for an input or output that is a constant. */
static struct variable *constant_variable(struct context *ctx, const char *name, const struct value *value)
{
    struct variable *variable = variable_unlisted(ctx, name);
    variable->value = variable->stored = value ? value : &value_unknown;
    return variable;
}

static struct variable *read_input(struct reader *reader, const struct tree *json)
{
    static const struct {
        const char *variant;
        enum kind kind;
    } others[] = {{"as_sym_float", KIND_FLOAT}, {"as_sym_bool", KIND_BOOL}, {"as_custom_obj", KIND_PYOBJECT}};
    struct context *ctx = reader->ctx;
    const struct tree *value;
    const char *variant = pt2_variant(ctx, json, &value);
    if (!name_in(value))
        return constant_variable(ctx, "", read_argument(reader, json).constant);
    struct variable *input = define(reader, name_in(value), false);
    for (size_t i = 0; i < COUNT(others); i++)
        if (!strcmp(variant, others[i].variant))
            input->value = input->stored = value_of_type(ctx, type_plain(others[i].kind));
    return input;
}

const char *pt2_read_graph(struct context *ctx, struct pt2 *pt2, const struct tree *json, struct graph *graph,
                           struct table *read_names)
{
    struct reader *reader = &(struct reader){ctx, pt2, json, .read_names = read_names};
    const struct tree *inputs = pt2_member(ctx, json, "inputs", TREE_ARRAY);
    const struct tree *nodes = pt2_member(ctx, json, "nodes", TREE_ARRAY);
    const struct tree *outputs = pt2_member(ctx, json, "outputs", TREE_ARRAY);
    for (size_t i = 0; i < tree_length(inputs); i++)
        PUSH(ctx, &graph->inputs, read_input(reader, tree_at(inputs, i)));
    const char *flaw = take_flaw(reader);
    for (size_t i = 0; i < tree_length(nodes); i++)
        PUSH(ctx, &graph->nodes, read_node(reader, tree_at(nodes, i)));
    for (size_t i = 0; i < tree_length(outputs); i++) {
        struct argument output = read_argument(reader, tree_at(outputs, i));
        PUSH(ctx, &graph->outputs, output.variable ? output.variable : constant_variable(ctx, "", output.constant));
    }
    return flaw || !reader->flaw ? flaw : formatted(ctx, "an output is missing: %s", reader->flaw);
}
