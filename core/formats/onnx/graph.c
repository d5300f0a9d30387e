/* formats/onnx/graph.c: an ONNX model's graphs and functions, with their names resolved. Numbers are onnx.proto's. */
#include "formats/onnx/onnx.h"

#include "formats/onnx/external.h"
#include "formats/onnx/loading.h"
#include "formats/onnx/order.h"
#include "formats/onnx/values.h"
#include "ops/classical/classical.h"
#include "ops/onnx/onnx.h"

#include <limits.h>

enum { MODEL_IR_VERSION = 1, MODEL_GRAPH = 7, MODEL_OPSET = 8, MODEL_FUNCTION = 25 };
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, GRAPH_VALUE_INFO = 13 };
enum { GRAPH_SPARSE_INITIALIZER = 15 };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_NAME, NODE_OP_TYPE, NODE_ATTRIBUTE, NODE_DOMAIN = 7, NODE_OVERLOAD };
enum { NODE_METADATA = 9, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { FUNCTION_NAME = 1, FUNCTION_INPUT = 4, FUNCTION_OUTPUT, FUNCTION_ATTRIBUTE, FUNCTION_NODE, FUNCTION_OPSET = 9 };
enum { FUNCTION_DOMAIN = 10, FUNCTION_DEFAULT, FUNCTION_OVERLOAD = 13 };

typedef VECTOR(struct proto) proto_vector;

/* A local function, which is read when it is first called. */
struct function {
    struct proto message;
    enum { UNREAD, BEING_READ, READ } state;
    struct onnx_function *read;
};

/* A name that was not defined where a node read it. */
struct missing_name {
    struct node *node;
    struct argument *argument;
    const struct names *names;
    struct proto name;
};

struct reader {
    struct context *ctx;
    struct program *program;
    int64_t ir_version;
    const struct source *source;
    struct table opsets;    /* the model's: see imported_opsets() */
    struct table places;    /* of the weights in external files */
    struct table foreign;   /* from a name to what it is declared as, if that is sparse or opaque */
    struct table functions; /* by function_key() */
    struct onnx_external external;
    VECTOR(struct graph *) graphs; /* subgraphs and the bodies of functions too */
    VECTOR(struct missing_name) missing;
    VECTOR(struct proto_field) fields; /* a stack of the fields of the nodes that are being read */
};

/* Where a node is. */
struct scope {
    struct reader *reader;
    struct names *names;
    struct names *attributes; /* of the enclosing function, or NULL */
    const struct table *opsets;
    int default_opset; /* set by read_nodes() */
};

static void read_graph(struct scope outer, struct proto message, struct graph *graph);
static void read_nodes(struct scope scope, const proto_vector *nodes, size_t spare, struct graph *graph);

static bool is_default_domain(struct proto domain)
{
    return !domain.size || proto_is(domain, "ai.onnx");
}

static const char *shown(struct context *ctx, struct proto name)
{
    return scratch_string(ctx, name.bytes, name.size < 200 ? name.size : 200);
}

/* Every field of a message with this number, in order. */
static proto_vector fields_numbered(struct context *ctx, struct proto message, uint32_t number)
{
    proto_vector found = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (field.tag == PROTO_BYTES(number))
            PUSH(ctx, &found, field.data);
    return found;
}

/* From each domain that is imported, "" for the default, to its version. */
static struct table imported_opsets(struct context *ctx, proto_vector imports, name_vector *needs)
{
    struct table opsets = {0};
    for (size_t i = 0; i < imports.count; i++) {
        int64_t version = proto_find(ctx, imports.items[i], PROTO_VARINT(OPSET_VERSION)).value;
        struct proto domain = proto_find(ctx, imports.items[i], PROTO_BYTES(OPSET_DOMAIN)).data;
        int kept = version < 0 ? 0 : version > INT_MAX ? INT_MAX : (int)version;
        table_put_name(ctx, &opsets, is_default_domain(domain) ? "" : proto_string(ctx, domain),
                       scratch_copy(ctx, &kept, sizeof kept));
        if (needs)
            PUSH(
                ctx, needs,
                formatted(ctx, "opset %s %d", is_default_domain(domain) ? "ai.onnx" : proto_string(ctx, domain), kept));
    }
    return opsets;
}

/* 0 if the domain is not imported, but ONNX Runtime then takes the newest of ai.onnx.ml. Imports came with IR
 * version 3. */
static int opset_of(struct scope scope, const char *domain)
{
    const struct reader *reader = scope.reader;
    const int *version = table_get_name(reader->ctx, scope.opsets, domain);
    version = version ? version : table_get_name(reader->ctx, &reader->opsets, domain);
    if (!version && !strcmp(domain, CLASSICAL_DOMAIN))
        return CLASSICAL_NEWEST_OPSET;
    return version ? *version : !*domain && reader->ir_version < 3;
}

#define PROGRAM_FLAW(reader, ...) PUSH((reader)->ctx, &(reader)->program->flaws, formatted((reader)->ctx, __VA_ARGS__))

/* A variable that no name leads to. */
static struct variable *unlisted_variable(struct context *ctx, struct proto name)
{
    return variable_define(ctx, &(struct names){0}, name.bytes, name.size);
}

static struct variable *define_input(struct scope scope, struct proto name)
{
    struct context *ctx = scope.reader->ctx;
    struct variable *variable = variable_define(ctx, scope.names, name.bytes, name.size);
    if (variable)
        return variable;
    PROGRAM_FLAW(scope.reader, "two inputs are called \"%s\"", shown(ctx, name));
    return unlisted_variable(ctx, name);
}

static struct variable *find_output(struct scope scope, struct proto name)
{
    struct context *ctx = scope.reader->ctx;
    struct variable *variable = table_get(ctx, &scope.names->table, name.bytes, name.size);
    if (variable)
        return variable;
    if (variable_find(ctx, scope.names, name.bytes, name.size))
        PROGRAM_FLAW(scope.reader, "a subgraph returns \"%s\" from the graph around it; pass it through an Identity",
                     shown(ctx, name));
    else
        PROGRAM_FLAW(scope.reader, "nothing defines the output \"%s\"", shown(ctx, name));
    return unlisted_variable(ctx, name);
}

/* ---- Local functions ---- */

static struct proto function_key(struct context *ctx, struct proto domain, struct proto name, struct proto overload)
{
    struct text key = {.ctx = ctx};
    text_add(&key, domain.bytes, is_default_domain(domain) ? 0 : domain.size);
    text_char(&key, 0);
    text_add(&key, name.bytes, name.size);
    text_char(&key, 0);
    text_add(&key, overload.bytes, overload.size);
    return (struct proto){key.data, key.size};
}

static void add_function(struct reader *reader, struct proto message)
{
    struct context *ctx = reader->ctx;
    struct proto key = function_key(ctx, proto_find(ctx, message, PROTO_BYTES(FUNCTION_DOMAIN)).data,
                                    proto_find(ctx, message, PROTO_BYTES(FUNCTION_NAME)).data,
                                    proto_find(ctx, message, PROTO_BYTES(FUNCTION_OVERLOAD)).data);
    struct function *function = NEW(ctx, struct function, 1);
    function->message = message;
    table_put(ctx, &reader->functions, key.bytes, key.size, function);
}

static void add_function_attribute(struct scope scope, struct onnx_function *function, struct proto name,
                                   const struct value *fallback)
{
    struct context *ctx = scope.reader->ctx;
    struct variable *variable = variable_define(ctx, scope.attributes, proto_string(ctx, name), name.size);
    if (!variable)
        return;
    PUSH(ctx, &function->body.inputs, variable);
    PUSH(ctx, &function->attributes, {.name = variable->name, .constant = fallback ? fallback : &value_none});
}

static struct onnx_function *read_function(struct reader *reader, struct proto message, const char *name)
{
    struct context *ctx = reader->ctx;
    struct onnx_function *function = NEW(ctx, struct onnx_function, 1);
    function->operation = (struct operation){.name = name, .apply = onnx_call, .row = function};
    struct table opsets = imported_opsets(ctx, fields_numbered(ctx, message, FUNCTION_OPSET), NULL);
    struct scope scope = {reader, NEW(ctx, struct names, 1), NEW(ctx, struct names, 1), &opsets};
    proto_vector inputs = fields_numbered(ctx, message, FUNCTION_INPUT);
    proto_vector defaults = fields_numbered(ctx, message, FUNCTION_DEFAULT);
    proto_vector attributes = fields_numbered(ctx, message, FUNCTION_ATTRIBUTE);
    proto_vector nodes = fields_numbered(ctx, message, FUNCTION_NODE);
    proto_vector outputs = fields_numbered(ctx, message, FUNCTION_OUTPUT);
    for (size_t i = 0; i < inputs.count; i++)
        PUSH(ctx, &function->body.inputs, define_input(scope, inputs.items[i]));
    for (size_t i = 0; i < defaults.count; i++) {
        struct onnx_constant fallback = onnx_read_attribute(ctx, reader->source, defaults.items[i]);
        add_function_attribute(scope, function, fallback.name, fallback.value);
    }
    for (size_t i = 0; i < attributes.count; i++)
        add_function_attribute(scope, function, attributes.items[i], NULL);
    read_nodes(scope, &nodes, 0, &function->body);
    for (size_t i = 0; i < outputs.count; i++)
        PUSH(ctx, &function->body.outputs, find_output(scope, outputs.items[i]));
    return function;
}

/* Gives the node the function that it calls, if it calls one. */
static void link_function(struct reader *reader, struct node *node, struct proto key)
{
    struct function *function = table_get(reader->ctx, &reader->functions, key.bytes, key.size);
    if (!function || onnx_operators.find(reader->ctx, node))
        return;
    if (function->state == UNREAD) {
        function->state = BEING_READ;
        function->read = read_function(reader, function->message, node->op);
        function->state = READ;
    }
    if (function->state == READ)
        node->operation = &function->read->operation;
    else
        node->flaw = "the function calls itself, directly or through others, which ONNX does not allow";
}

/* ---- Nodes ---- */

static void read_input(struct scope scope, struct node *node, struct proto name, struct argument *argument)
{
    struct reader *reader = scope.reader;
    struct variable *variable = name.size ? variable_find(reader->ctx, scope.names, name.bytes, name.size) : NULL;
    *argument = (struct argument){.variable = variable};
    if (!variable)
        argument->constant = name.size ? &value_unknown : &value_none;
    if (!variable && name.size)
        PUSH(reader->ctx, &reader->missing, {node, argument, scope.names, name});
}

/* Names are keys in the answer, where two that are not text could come out the same. */
static void require_text(struct context *ctx, struct proto name)
{
    size_t good = utf8_span(name.bytes, name.size);
    if (good < name.size)
        fail(ctx, "the ONNX file is damaged: the name that starts \"%.*s\" is not text", (int)(good < 80 ? good : 80),
             name.bytes);
}

static struct variable *read_output(struct scope scope, struct node *node, struct proto name)
{
    struct context *ctx = scope.reader->ctx;
    if (!name.size)
        return NULL;
    require_text(ctx, name);
    bool shadows = variable_find(ctx, scope.names->outer, name.bytes, name.size);
    struct variable *variable = variable_define(ctx, scope.names, name.bytes, name.size);
    if (shadows || !variable)
        node->flaw = formatted(ctx, "\"%s\" is defined twice; give each value a name of its own", shown(ctx, name));
    return variable;
}

static void count_bytes(struct reader *reader, const struct value *value)
{
    struct totals totals = {.nbytes = reader->program->inner_bytes};
    if (value->kind == VALUE_TENSOR)
        totals_add(reader->ctx, &totals, &value->tensor);
    reader->program->inner_bytes = totals.nbytes;
}

static struct argument read_attribute(struct scope scope, struct node *node, struct proto message)
{
    struct context *ctx = scope.reader->ctx;
    struct onnx_constant constant = onnx_read_attribute(ctx, scope.reader->source, message);
    if (constant.value && !strcmp(node->op, "Constant"))
        count_bytes(scope.reader, constant.value);
    if (constant.place.size && !constant.flaw)
        constant.flaw = onnx_note_external(ctx, &scope.reader->external, &constant);
    if (constant.untyped && !constant.reference.size && scope.reader->ir_version >= 2)
        constant.flaw = "does not give its type";
    struct argument argument = {.name = proto_string(ctx, constant.name), .constant = constant.value};
    if (constant.flaw)
        node->flaw = formatted(ctx, "attribute %s %s", argument.name, constant.flaw);
    if (constant.graph.bytes) {
        struct graph *graph = NEW(ctx, struct graph, 1);
        read_graph(scope, constant.graph, graph);
        argument.constant = value_copy(ctx, (struct value){VALUE_GRAPH, .graph = graph});
    } else if (constant.reference.size) {
        argument.variable = variable_find(ctx, scope.attributes, constant.reference.bytes, constant.reference.size);
        argument.constant = argument.variable ? NULL : &value_none;
        if (!argument.variable)
            node->flaw = formatted(ctx, "attribute %s refers to \"%s\", which no function around it has", argument.name,
                                   shown(ctx, constant.reference));
    }
    return argument;
}

static void name_operator(struct scope scope, struct node *node, const struct proto *strings)
{
    struct reader *reader = scope.reader;
    struct context *ctx = reader->ctx;
    struct proto domain = strings[NODE_DOMAIN], label = strings[NODE_NAME];
    node->op = proto_string(ctx, strings[NODE_OP_TYPE]);
    node->label = label.size ? scratch_string(ctx, label.bytes, label.size) : NULL;
    node->domain = is_default_domain(domain) ? NULL : proto_string(ctx, domain);
    node->version = node->domain ? opset_of(scope, node->domain) : scope.default_opset;
    if (reader->functions.count)
        link_function(reader, node, function_key(ctx, domain, strings[NODE_OP_TYPE], strings[NODE_OVERLOAD]));
    if (!node->domain && !node->version && !node->operation)
        node->flaw = "the model imports no opset of the default domain; add one to opset_import";
}

/* PyTorch's exporter lists a node's modules, and then its own name: ['', 'layers.0', 'layers.0.mlp', 'linear_3']. */
static const char *module_of(struct context *ctx, const void *origin)
{
    const char *scopes =
        proto_string(ctx, proto_find(ctx, *(const struct proto *)origin, PROTO_BYTES(ENTRY_VALUE)).data);
    const char *module = NULL, *last = NULL;
    for (const char *end; (scopes = strchr(scopes, '\'')) && (end = strchr(scopes + 1, '\'')); scopes = end + 1) {
        module = last;
        last = scratch_string(ctx, scopes + 1, (size_t)(end - scopes - 1));
    }
    return module;
}

static void read_node(struct scope scope, struct proto message, struct node *node)
{
    struct reader *reader = scope.reader;
    struct context *ctx = reader->ctx;
    struct proto strings[NODE_OVERLOAD + 1] = {0};
    size_t counts[NODE_OVERLOAD + 1] = {0}, first = reader->fields.count;
    for (struct proto_field field; proto_next(ctx, &message, &field);) {
        uint32_t number = proto_number(&field);
        if (field.tag == PROTO_BYTES(NODE_METADATA) &&
            proto_is(proto_find(ctx, field.data, PROTO_BYTES(ENTRY_KEY)).data, "pkg.torch.onnx.name_scopes"))
            node->origin = scratch_copy(ctx, &field.data, sizeof field.data);
        if (number > NODE_OVERLOAD || field.tag != PROTO_BYTES(number))
            continue;
        strings[number] = field.data;
        counts[number]++;
        PUSH(ctx, &reader->fields, field);
    }
    name_operator(scope, node, strings);
    struct argument *inputs = scratch(ctx, (counts[NODE_INPUT] + counts[NODE_ATTRIBUTE]) * sizeof *inputs);
    struct argument *attributes = inputs + counts[NODE_INPUT];
    struct variable **outputs = scratch(ctx, counts[NODE_OUTPUT] * sizeof *outputs);
    for (size_t i = first; i < reader->fields.count; i++) {
        struct proto_field field = reader->fields.items[i];
        if (field.tag == PROTO_BYTES(NODE_INPUT))
            read_input(scope, node, field.data, &inputs[node->argument_count++]);
        else if (field.tag == PROTO_BYTES(NODE_ATTRIBUTE))
            attributes[node->named_count++] = read_attribute(scope, node, field.data);
    }
    /* Outputs come last, so that the node's own subgraphs do not see them. */
    for (size_t i = first; i < reader->fields.count; i++)
        if (reader->fields.items[i].tag == PROTO_BYTES(NODE_OUTPUT))
            outputs[node->output_count++] = read_output(scope, node, reader->fields.items[i].data);
    reader->fields.count = first;
    node->arguments = inputs;
    node->named = attributes;
    node->outputs = outputs;
    if (!node->domain && node->named_count && node->output_count && *outputs && !strcmp(node->op, "Constant"))
        outputs[0]->stored = attributes->constant;
}

/* Leaves room for `spare` more, since nodes are pointed at and so may not move. */
static void read_nodes(struct scope scope, const proto_vector *nodes, size_t spare, struct graph *graph)
{
    struct context *ctx = scope.reader->ctx;
    graph->nodes.items = NEW(ctx, struct node, nodes->count + spare);
    graph->nodes.count = nodes->count;
    graph->nodes.capacity = nodes->count + spare;
    PUSH(ctx, &scope.reader->graphs, graph);
    scope.default_opset = opset_of(scope, "");
    descend(ctx);
    for (size_t i = 0; i < nodes->count; i++)
        read_node(scope, nodes->items[i], &graph->nodes.items[i]);
    ascend(ctx);
}

/* Only now is it known whether a missing name comes late or never. */
static void resolve_missing(struct reader *reader)
{
    struct context *ctx = reader->ctx;
    const char *late = NULL;
    for (size_t i = reader->missing.count; i--;) {
        const struct missing_name *missing = &reader->missing.items[i];
        struct variable *variable = variable_find(ctx, missing->names, missing->name.bytes, missing->name.size);
        if (variable) {
            *missing->argument = (struct argument){.variable = variable};
            late = variable->name;
        } else {
            missing->node->flaw = formatted(ctx, "it reads \"%s\", which nothing defines", shown(ctx, missing->name));
        }
    }
    if (!late)
        return;
    for (size_t i = 0; i < reader->graphs.count; i++)
        sort_nodes(ctx, reader->graphs.items[i]);
    PUSH(ctx, &reader->program->assumptions,
         formatted(ctx, "the runtime sorts the nodes, as ONNX Runtime does: \"%.200s\" is read before it is defined",
                   late));
}

/* ---- Graphs ---- */

static struct proto name_of(struct entry entry)
{
    return (struct proto){entry.name, strlen(entry.name)};
}

static const struct type *claim_of(struct entry entry)
{
    return entry.type->kind == KIND_ANY ? NULL : entry.type;
}

/* The runtime takes an initializer's dtype from its elements, and its own converter to float16 leaves false ones. */
static const struct type *claim_on_weight(struct context *ctx, struct entry entry)
{
    if (entry.type->kind != KIND_TENSOR)
        return claim_of(entry);
    struct tensor shape = entry.type->tensor;
    shape.dtype = DTYPE_UNKNOWN;
    return type_tensor(ctx, &shape);
}

static struct entry note_declaration(struct reader *reader, struct onnx_declaration found)
{
    if (found.incomplete)
        PROGRAM_FLAW(reader, "\"%.200s\" is declared without an element type", found.entry.name);
    if (found.foreign)
        table_put_name(reader->ctx, &reader->foreign, found.entry.name, found.foreign);
    return found.entry;
}

static void refuse_if_foreign(struct reader *reader, struct node *node, const struct variable *variable)
{
    const char *kind = variable ? table_get_name(reader->ctx, &reader->foreign, variable->name) : NULL;
    if (kind && variable->value->kind != VALUE_TENSOR)
        node->flaw = formatted(reader->ctx, "\"%.200s\" is declared %s, which no operator of ONNX's own takes or gives",
                               variable->name, kind);
}

/* A sparse initializer is no such value, since it is made dense. */
static void refuse_foreign_values(struct reader *reader, struct graph *graph)
{
    FOR_EACH (struct node, node, &graph->nodes) {
        if (node->domain || node->operation)
            continue;
        for (size_t i = 0; i < node->argument_count; i++)
            refuse_if_foreign(reader, node, node->arguments[i].variable);
        for (size_t i = 0; i < node->output_count; i++)
            refuse_if_foreign(reader, node, node->outputs[i]);
    }
}

/* As in ONNX Runtime, the last of two initializers with one name counts. */
static void add_weight(struct scope scope, struct graph *graph, struct onnx_constant weight)
{
    struct context *ctx = scope.reader->ctx;
    struct variable *variable = variable_define(ctx, scope.names, weight.name.bytes, weight.name.size);
    if (variable)
        PUSH(ctx, &graph->weights, variable);
    else
        variable = variable_find(ctx, scope.names, weight.name.bytes, weight.name.size);
    if (weight.place.size)
        variable->tied = table_put(ctx, &scope.reader->places, weight.place.bytes, weight.place.size, variable);
    if (graph != &scope.reader->program->graph && !variable->tied)
        count_bytes(scope.reader, weight.value);
    if (weight.place.size && !weight.flaw)
        weight.flaw = onnx_note_external(ctx, &scope.reader->external, &weight);
    variable->value = weight.value;
    if (weight.flaw)
        PROGRAM_FLAW(scope.reader, "initializer \"%s\" %s", shown(ctx, weight.name), weight.flaw);
}

static bool default_fits(const struct type *input, const struct tensor *fallback)
{
    const struct tensor *declared = &input->tensor;
    if (input->kind != KIND_TENSOR)
        return input->kind == KIND_ANY;
    bool fits = (!declared->dtype || declared->dtype == fallback->dtype) &&
                (declared->rank == RANK_UNKNOWN || declared->rank == fallback->rank);
    for (int i = 0; fits && i < declared->rank; i++)
        fits = !dim_is_static(declared->shape[i]) || dim_same(declared->shape[i], fallback->shape[i]);
    return fits;
}

/* From IR version 4, an initializer that is also an input of the model is only a default. */
static void add_input(struct scope scope, struct graph *graph, struct entry entry)
{
    struct context *ctx = scope.reader->ctx;
    struct program *program = scope.reader->program;
    struct variable *variable = table_get_name(ctx, &scope.names->table, entry.name);
    if (!variable || variable->value->kind != VALUE_TENSOR) {
        variable = define_input(scope, name_of(entry));
        PUSH(ctx, &graph->inputs, variable);
        variable->declared = claim_of(entry);
        if (!variable->declared && graph == &program->graph && !table_get_name(ctx, &scope.reader->foreign, entry.name))
            PROGRAM_FLAW(scope.reader, "the input \"%.200s\" has no type", entry.name);
        return;
    }
    if (!default_fits(entry.type, &variable->value->tensor))
        PROGRAM_FLAW(scope.reader, "the input \"%.200s\" is %s, but its initializer is %s", entry.name,
                     brief_text(ctx, entry.type), value_text(ctx, variable->value));
    if (scope.reader->ir_version >= 4 && graph == &program->graph) {
        PUSH(ctx, &program->defaults, {variable, variable->value});
        variable->overridable = true;
    }
}

/* A variable has one declared type, so an input that is an output of another type goes through an Identity. */
static void add_output(struct scope scope, struct graph *graph, struct entry entry, struct table *listed)
{
    struct context *ctx = scope.reader->ctx;
    struct variable *output = find_output(scope, name_of(entry));
    const struct type *claim = table_put_name(ctx, listed, entry.name, output) ? NULL : claim_of(entry);
    require_text(ctx, name_of(entry));
    if (claim && output->declared && output->declared != claim) {
        struct argument input = {.variable = output};
        output = unlisted_variable(ctx, name_of(entry));
        PUSH(ctx, &graph->nodes,
             {.op = "Identity",
              .version = ONNX_NEWEST_OPSET,
              .argument_count = 1,
              .arguments = scratch_copy(ctx, &input, sizeof input),
              .output_count = 1,
              .outputs = scratch_copy(ctx, &output, sizeof output)});
    }
    output->declared = claim ? claim : output->declared;
    PUSH(ctx, &graph->outputs, output);
}

static void read_graph(struct scope outer, struct proto message, struct graph *graph)
{
    struct context *ctx = outer.reader->ctx;
    const struct source *source = outer.reader->source;
    proto_vector parts[GRAPH_SPARSE_INITIALIZER + 1] = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (proto_number(&field) < COUNT(parts) && field.tag == PROTO_BYTES(proto_number(&field)))
            PUSH(ctx, &parts[proto_number(&field)], field.data);
    struct scope scope = outer;
    scope.names = NEW(ctx, struct names, 1);
    scope.names->outer = outer.names;
    table_reserve(ctx, &scope.names->table,
                  parts[GRAPH_NODE].count + parts[GRAPH_INITIALIZER].count + parts[GRAPH_INPUT].count);

    for (size_t i = 0; i < parts[GRAPH_INITIALIZER].count; i++)
        add_weight(scope, graph, onnx_read_initializer(ctx, source, parts[GRAPH_INITIALIZER].items[i]));
    for (size_t i = 0; i < parts[GRAPH_SPARSE_INITIALIZER].count; i++)
        add_weight(scope, graph, onnx_read_sparse_initializer(ctx, source, parts[GRAPH_SPARSE_INITIALIZER].items[i]));
    for (size_t i = 0; i < parts[GRAPH_INPUT].count; i++)
        add_input(scope, graph,
                  note_declaration(scope.reader, onnx_read_declaration(ctx, parts[GRAPH_INPUT].items[i])));
    read_nodes(scope, &parts[GRAPH_NODE], parts[GRAPH_OUTPUT].count, graph);
    if (!scope.attributes)
        onnx_add_name_need(ctx, &scope.reader->program->needs, graph);
    struct table listed = {0};
    for (size_t i = 0; i < parts[GRAPH_OUTPUT].count; i++)
        add_output(scope, graph,
                   note_declaration(scope.reader, onnx_read_declaration(ctx, parts[GRAPH_OUTPUT].items[i])), &listed);
    for (size_t i = 0; i < parts[GRAPH_VALUE_INFO].count; i++) {
        struct onnx_declaration found = onnx_read_declaration(ctx, parts[GRAPH_VALUE_INFO].items[i]);
        struct variable *variable = table_get_name(ctx, &scope.names->table, found.entry.name);
        if (!variable || variable->declared)
            continue;
        variable->declared = variable->value->kind == VALUE_TENSOR ? claim_on_weight(ctx, found.entry)
                                                                   : claim_of(note_declaration(scope.reader, found));
    }
}

void onnx_read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    struct proto model = onnx_model(ctx, file);
    *program = (struct program){.operators = &onnx_operators, .module_of = module_of};
    struct proto_field ir_version = proto_find(ctx, model, PROTO_VARINT(MODEL_IR_VERSION));
    struct reader reader = {ctx, program, ir_version.value, file->source, .external.model = file};
    if (!ir_version.tag)
        PROGRAM_FLAW(&reader, "the model has no ir_version");
    PUSH(ctx, &program->needs, formatted(ctx, "ir %lld", (long long)reader.ir_version));
    reader.opsets = imported_opsets(ctx, fields_numbered(ctx, model, MODEL_OPSET), &program->needs);
    proto_vector functions = fields_numbered(ctx, model, MODEL_FUNCTION);
    for (size_t i = 0; i < functions.count; i++)
        add_function(&reader, functions.items[i]);
    read_graph((struct scope){&reader, .opsets = &reader.opsets}, proto_message(ctx, model, MODEL_GRAPH),
               &program->graph);
    resolve_missing(&reader);
    for (size_t i = 0; reader.foreign.count && i < reader.graphs.count; i++)
        refuse_foreign_values(&reader, reader.graphs.items[i]);
    if (!program->graph.outputs.count)
        PROGRAM_FLAW(&reader, "the graph has no outputs, so it cannot be run");
    const struct graph *const *graphs = (const struct graph *const *)reader.graphs.items;
    onnx_add_external_needs(ctx, &reader.external, graphs, reader.graphs.count, &program->needs);
    onnx_add_graph_needs(ctx, program, graphs, reader.graphs.count);
}
