/* formats/torch/pt2_graph.c: an ExportedProgram's nodes, arguments and declared types. */
#include "formats/torch/pt2.h"
#include "ops/sets.h"

#include "formats/elements.h"
#include "formats/torch/tensor.h"
#include "graph/operator.h"
#include "tensor/layout.h"
#include "tensor/solve.h"
#include "types/print.h"

#include <stdlib.h>

/* A weight that may be a subclass of Tensor, as a quantised one is, with its data in inner tensors. */
struct wrapper {
    const struct pickled *stored; /* NULL if the archive does not show it as one */
    struct table fetched;         /* the attributes that nodes have asked for */
};

/* One graph being read. A subgraph sees no names but its own. */
struct reader {
    struct context *ctx;
    struct pt2 *pt2;
    const struct tree *graph;
    struct names names;
    struct table read_names; /* of the variables that anything reads */
    struct table stored_files;
    struct table mutated;  /* the stored names of the weights that the program gives new values */
    struct table wrappers; /* a weight's name to its struct wrapper */
    const char *flaw;      /* the first since it was last taken */
};

static struct graph *read_subgraph(const struct reader *outer, const struct tree *json, const char **flaw);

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

static const struct type *walked_type(struct context *ctx, struct tensor tensor)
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
        variable = variable_define(ctx, &(struct names){0}, name, strlen(name));
    }
    const struct tree *meta = tree_get(tree_get(reader->graph, "tensor_values"), name);
    const struct tree *number = meta ? NULL : tree_get(tree_get(reader->graph, "sym_int_values"), name);
    if (meta && !(is_result && is_filler(name)))
        variable->declared = walked_type(ctx, pt2_tensor(ctx, reader->pt2, meta));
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
        table_put_name(reader->ctx, &reader->read_names, variable->name, variable);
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
        const char *flaw = NULL;
        const struct graph *graph = read_subgraph(reader, pt2_member(ctx, value, "graph", TREE_OBJECT), &flaw);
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

enum { ARGUMENT_POSITIONAL = 1 };

/* Older files do not say how an argument was passed. Only a schema's operators take them by name. */
static bool is_positional(const struct tree *input, const char *name, const char *target)
{
    const struct tree *kind = tree_get(input, "kind");
    if (tree_is(kind, TREE_INTEGER) && tree_integer(kind) > 0)
        return tree_integer(kind) == ARGUMENT_POSITIONAL;
    return !*name || strncmp(target, "torch.ops.", 10) != 0;
}

static struct node read_node(struct reader *reader, const struct tree *json)
{
    struct context *ctx = reader->ctx;
    const char *target = pt2_string(ctx, json, "target");
    const struct tree *inputs = pt2_member(ctx, json, "inputs", TREE_ARRAY),
                      *outputs = pt2_member(ctx, json, "outputs", TREE_ARRAY);
    size_t count = tree_length(inputs);
    struct argument *arguments = NEW(ctx, struct argument, count);
    struct node node = {.op = strncmp(target, "torch.ops.", 10) ? target : target + 10, .arguments = arguments};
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
    node.outputs = defined.items;
    node.output_count = defined.count;
    node.label = node.op;
    node.origin = tree_string(tree_get(tree_get(json, "metadata"), "nn_module_stack"));
    node.flaw = take_flaw(reader);
    return node;
}

/* The origin is a stack of modules, the innermost last, each "KEY,PATH,CLASS" and parted by ";". */
static const char *module_of(struct context *ctx, const void *origin)
{
    const char *last = strrchr(origin, ';'), *path = strchr(last ? last : origin, ',');
    return path ? scratch_string(ctx, path + 1, strcspn(path + 1, ",")) : NULL;
}

/* ---- Graphs ---- */

/* A variable outside the graph's names, for an input or output that is a constant. */
static struct variable *constant_variable(struct context *ctx, const char *name, const struct value *value)
{
    struct variable *variable = variable_define(ctx, &(struct names){0}, name, strlen(name));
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

/* Returns the first flaw that is no node's, or NULL. */
static const char *read_graph(struct reader *reader, struct graph *graph)
{
    struct context *ctx = reader->ctx;
    const struct tree *inputs = pt2_member(ctx, reader->graph, "inputs", TREE_ARRAY);
    const struct tree *nodes = pt2_member(ctx, reader->graph, "nodes", TREE_ARRAY);
    const struct tree *outputs = pt2_member(ctx, reader->graph, "outputs", TREE_ARRAY);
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

static struct graph *read_subgraph(const struct reader *outer, const struct tree *json, const char **flaw)
{
    struct graph *graph = NEW(outer->ctx, struct graph, 1);
    *flaw = read_graph(&(struct reader){outer->ctx, outer->pt2, json}, graph);
    return graph;
}

/* ---- The signature ---- */

/* Whether its elements may decide sizes: it is a literal of the program, such as `torch.tensor(0)`, or positions or a
 * mask that training leaves alone. A matrix of narrower integers is most often quantised weights. */
static bool may_decide_sizes(const struct tree *spec, const char *name, const struct tensor *tensor)
{
    if (strstr(name, "lifted_tensor_"))
        return true;
    int long_axes = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        long_axes += !dim_is(tensor->shape[axis], 1);
    if (tensor->dtype == DTYPE_INT64 || tensor->dtype == DTYPE_BOOL)
        return true;
    return !tree_get(spec, "parameter") && ((dtype_category(tensor->dtype) <= CATEGORY_INT && long_axes < 2) ||
                                            (tensor->dtype == DTYPE_INT32 && takes_contents(tensor)));
}

/* Neither those nor a buffer of floats pass for data, even where their elements are not read. */
static void load_elements(struct context *ctx, struct variable *weight, const char *name, const struct tree *spec,
                          const struct pt2_stored *stored, struct value *value)
{
    bool decides = may_decide_sizes(spec, name, &value->tensor);
    enum dtype dtype = value->tensor.dtype;
    if (!decides && (tree_get(spec, "parameter") || dtype_category(dtype) != CATEGORY_FLOAT || dtype_bits(dtype) < 16))
        return;
    if (!decides || !pt2_read_elements(ctx, stored, value))
        weight->unread = pt2_locate_elements(ctx, stored);
    value->computed = stored->archive != NULL;
}

/* Tied weights are stored once. Those from the meta device all share one empty record, tied or not; there, the sign of
 * a second name is that the graph reads only the other. */
static bool is_tied(struct reader *reader, const struct variable *weight, const struct pt2_stored *stored,
                    const struct type *type)
{
    struct context *ctx = reader->ctx;
    if (!stored->archive && !stored->subclass)
        return !table_get_name(ctx, &reader->read_names, weight->name);
    const char *place = formatted(ctx, "%s %" PRId64 " %s", stored->record, stored->offset, type_text(ctx, type));
    return table_put_name(ctx, &reader->stored_files, place, weight);
}

/* A weight is what the archive stores, which is not always what the graph was traced with. */
static void load_weight(struct reader *reader, struct variable *weight, const char *name, const struct tree *spec,
                        struct program *program)
{
    struct context *ctx = reader->ctx;
    const struct pt2_stored *stored = table_get_name(ctx, &reader->pt2->stored, name);
    if (!stored && reader->pt2->lists_all)
        PUSH(ctx, &program->flaws, formatted(ctx, "the archive does not hold the weight %s", name));
    stored = stored ? stored : NEW(ctx, struct pt2_stored, 1);
    const struct type *type = stored->tensor ? walked_type(ctx, *stored->tensor) : weight->declared;
    if (type) {
        struct value *value = value_copy(ctx, *value_of_type(ctx, type));
        if (table_get_name(ctx, &reader->read_names, weight->name))
            load_elements(ctx, weight, name, spec, stored, value);
        weight->value = value;
    }
    weight->replaced = table_get_name(ctx, &reader->mutated, name);
    weight->tied = stored->record && type && reader->pt2->lists_all && is_tied(reader, weight, stored, type);
    table_put_name(ctx, &reader->wrappers, weight->name,
                   scratch_copy(ctx, &(struct wrapper){stored->subclass}, sizeof(struct wrapper)));
    PUSH(ctx, &program->graph.weights, weight);
}

static void note_mutations(struct reader *reader)
{
    const struct tree *specs = pt2_member(reader->ctx, reader->pt2->signature, "output_specs", TREE_ARRAY);
    for (size_t i = 0; i < tree_length(specs); i++) {
        const struct tree *spec = tree_at(specs, i), *name = tree_get(tree_get(spec, "buffer_mutation"), "buffer_name");
        name = name ? name : tree_get(tree_get(spec, "parameter_mutation"), "parameter_name");
        if (tree_string(name))
            table_put_name(reader->ctx, &reader->mutated, tree_string(name), spec);
    }
}

static void sort_inputs(struct reader *reader, struct program *program)
{
    struct context *ctx = reader->ctx;
    const struct tree *specs = pt2_member(ctx, reader->pt2->signature, "input_specs", TREE_ARRAY);
    variable_vector all = program->graph.inputs;
    if (tree_length(specs) != all.count)
        fail(ctx, "the .pt2 file is damaged: its signature has %zu inputs, and its graph %zu", tree_length(specs),
             all.count);
    program->graph.inputs = (variable_vector){0};
    for (size_t i = 0; i < all.count; i++) {
        const struct tree *body;
        const char *weight = pt2_weight_name(ctx, tree_at(specs, i), &body);
        const char *variant = pt2_variant(ctx, tree_at(specs, i), &body);
        if (weight)
            load_weight(reader, all.items[i], weight, tree_at(specs, i), program);
        if (!strcmp(variant, "constant_input"))
            all.items[i]->name = pt2_string(ctx, body, "name");
        if (!strcmp(variant, "user_input") || !strcmp(variant, "constant_input"))
            PUSH(ctx, &program->graph.inputs, all.items[i]);
    }
}

/* The attributes of a subclass: the last argument of the call that rebuilds it, which may also hold its slots. */
static const struct pickled *attributes_of(const struct wrapper *wrapper)
{
    const struct pickled *state = pickled_item(wrapper->stored, 3);
    return state && state->kind == PICKLE_SEQUENCE ? pickled_item(state, 0) : state;
}

/* Makes a weight of the inner tensor that a node fetches. Returns false if it is no such node, or if the archive does
 * not show that tensor. */
static bool unwrap(struct reader *reader, const struct node *node, struct graph *graph)
{
    struct context *ctx = reader->ctx;
    if (strcmp(node->op, "export.access_subclass_inner_tensor.default") != 0 || node->argument_count != 2 ||
        node->output_count != 1 || node->flaw)
        return false;
    struct variable *outer = node->arguments[0].variable, *inner = node->outputs[0];
    const struct value *name = node->arguments[1].constant;
    struct wrapper *wrapper = outer ? table_get_name(ctx, &reader->wrappers, outer->name) : NULL;
    if (!wrapper || !inner || !name || name->kind != VALUE_STRING)
        return false;
    struct wrapper found = {.stored = pickled_member(ctx, attributes_of(wrapper), name->string)};
    struct tensor tensor;
    if (!found.stored || !torch_tensor(ctx, found.stored, &tensor))
        return false;
    inner->value = value_of_type(ctx, walked_type(ctx, tensor));
    inner->tied = table_put_name(ctx, &wrapper->fetched, name->string, inner);
    outer->tied = true;
    table_put_name(ctx, &reader->wrappers, inner->name, scratch_copy(ctx, &found, sizeof found));
    PUSH(ctx, &graph->weights, inner);
    return true;
}

static void unwrap_weights(struct reader *reader, struct graph *graph)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!unwrap(reader, &graph->nodes.items[i], graph))
            graph->nodes.items[kept++] = graph->nodes.items[i];
    graph->nodes.count = kept;
}

/* Mutations, gradients and tokens are no outputs. */
static void keep_user_outputs(struct context *ctx, const struct pt2 *pt2, variable_vector *outputs)
{
    const struct tree *specs = pt2_member(ctx, pt2->signature, "output_specs", TREE_ARRAY);
    size_t kept = 0;
    if (tree_length(specs) != outputs->count)
        fail(ctx, "the .pt2 file is damaged: its signature has %zu outputs, and its graph %zu", tree_length(specs),
             outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        if (tree_get(tree_at(specs, i), "user_output") || tree_get(tree_at(specs, i), "loss_output"))
            outputs->items[kept++] = outputs->items[i];
    outputs->count = kept;
}

/* Each symbolic size carries a hint: what it was while the program was traced. */
static const struct solution *read_example(struct context *ctx, struct pt2 *pt2, const variable_vector *inputs)
{
    struct solution *example = NEW(ctx, struct solution, 1);
    VECTOR(int64_t) sizes = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct tree *meta = tree_get(tree_get(pt2->graph, "tensor_values"), inputs->items[i]->name);
        const struct tree *number = tree_get(tree_get(pt2->graph, "sym_int_values"), inputs->items[i]->name);
        const struct tree *shape = tree_get(meta, "sizes");
        for (size_t axis = 0; axis < (number ? 1 : tree_length(shape)); axis++) {
            const struct tree *size = number ? number : tree_at(shape, axis);
            const struct tree *hint = tree_get(tree_get(tree_get(size, "as_expr"), "hint"), "as_int");
            if (tree_is(hint, TREE_INTEGER) && dim_is_symbol(pt2_dim(ctx, pt2, size))) {
                PUSH(ctx, &example->symbols, pt2_dim(ctx, pt2, size));
                PUSH(ctx, &sizes, tree_integer(hint));
            }
        }
    }
    example->sizes = sizes.items;
    return example;
}

void pt2_read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    struct pt2 *pt2 = pt2_open(ctx, file);
    struct reader reader = {ctx, pt2, pt2->graph};
    *program = (struct program){.operators = &torch_operators, .module_of = module_of};
    const char *flaw = read_graph(&reader, &program->graph);
    if (flaw)
        PUSH(ctx, &program->flaws, flaw);
    note_mutations(&reader);
    sort_inputs(&reader, program);
    unwrap_weights(&reader, &program->graph);
    keep_user_outputs(ctx, pt2, &program->graph.outputs);
    program->example = read_example(ctx, pt2, &program->graph.inputs);
    pt2_read_guards(ctx, pt2, program);
}
