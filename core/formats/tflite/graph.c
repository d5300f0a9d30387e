/* formats/tflite/graph.c: subgraphs as graphs. An operator's options become its attributes.
 *
 * The interpreter resizes every tensor that an operator writes, so of those only the dtype is declared. The outputs
 * that callers see keep their shapes. */
#include "formats/tflite/tflite.h"

#include "formats/elements.h"
#include "ops/sets.h"

#include <inttypes.h>

enum { CODE_OLD_BUILTIN, CODE_CUSTOM_NAME, CODE_VERSION, CODE_BUILTIN };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS_TYPE, OPERATOR_SECOND_OPTIONS_TYPE = 11 };
enum { HANDLE_CONTAINER, HANDLE_NAME, TABLE_VALUE_DTYPE = 2 };
enum { BUILTIN_CUSTOM = 32, NO_TENSOR = -1 };

struct reader {
    struct context *ctx;
    struct tflite model;
    struct program *program;
    struct scope **scopes; /* of each subgraph, once it is met */
    struct table names;    /* of all variables */
    struct table buffers;  /* those that some weight has */

    /* By a resource variable's name: the constant that CALL_ONCE gives it, and whether any operator assigns it. */
    struct table first_values, assigned;
    VECTOR(struct node *) handles;
    bool assigned_unseen; /* another signature, or a subgraph that is passed its handle, may assign any variable */
};

/* A tensor of a subgraph. */
struct slot {
    struct tflite_tensor tensor;
    const char *port; /* the name that callers know it by, or NULL */
    struct variable *variable;
    const char *resource; /* the name of the variable that it is a handle of, or NULL */
};

struct scope {
    struct reader *reader;
    struct flat_table table;
    struct slot *slots;
    struct graph *graph;
    bool finished, runs_once;
};

static const struct graph *subgraph_at(struct reader *reader, int64_t index, bool runs_once);

/* ---- Tensors ---- */

static struct slot *slot_at(struct scope *scope, int64_t index)
{
    struct flat_vector tensors = flat_vector(scope->table, SUBGRAPH_TENSORS, FLAT_OFFSET);
    if ((uint64_t)index >= tensors.count)
        flat_child_at(tensors, (uint64_t)index);
    return &scope->slots[index];
}

static struct variable *define(struct scope *scope, struct slot *slot)
{
    struct context *ctx = scope->reader->ctx;
    const char *name =
        slot->port ? slot->port : tflite_short_name(ctx, &scope->reader->names, slot->tensor.name, slot - scope->slots);
    slot->port = NULL;
    slot->variable = variable_unlisted(ctx, name);
    if (!slot->tensor.is_handle)
        slot->variable->declared = type_tensor(ctx, &(struct tensor){slot->tensor.stored.dtype, RANK_UNKNOWN});
    return slot->variable;
}

static struct variable *add_state(struct reader *reader, struct variable *state, const struct tensor *tensor)
{
    state->declared = type_tensor(reader->ctx, tensor);
    PUSH(reader->ctx, &reader->program->states, state);
    return state;
}

/* NULL if nothing has given the tensor a value by now. One with no elements needs none. */
static struct variable *variable_of(struct scope *scope, struct slot *slot)
{
    struct reader *reader = scope->reader;
    const struct tflite_tensor *tensor = &slot->tensor;
    if (slot->variable || !(tensor->is_constant || tensor->is_state || element_total(&tensor->stored) == 0))
        return slot->variable;
    if (tensor->is_state && !tensor->is_constant)
        return add_state(reader, define(scope, slot), &tensor->stored);
    struct variable *weight = define(scope, slot);
    weight->value = tflite_stored_value(&reader->model, tensor);
    weight->tied = !tensor->is_constant;
    if (tensor->buffer && tensor->is_constant) {
        const struct scope *owner = table_get(reader->ctx, &reader->buffers, &tensor->buffer, sizeof tensor->buffer);
        weight->tied = owner && owner != scope;
        if (!owner)
            table_put(reader->ctx, &reader->buffers, &tensor->buffer, sizeof tensor->buffer, scope);
    }
    if (!weight->tied && scope->graph != &reader->program->graph) {
        struct totals totals = {.nbytes = reader->program->inner_bytes};
        totals_add(reader->ctx, &totals, &tensor->stored);
        reader->program->inner_bytes = totals.nbytes;
    }
    PUSH(reader->ctx, &scope->graph->weights, weight);
    return weight;
}

/* ---- Options ---- */

static const struct value *graph_value(struct reader *reader, struct node *node, int64_t index)
{
    const struct graph *graph = subgraph_at(reader, index, !strcmp(node->op, "CALL_ONCE"));
    if (graph)
        return value_copy(reader->ctx, (struct value){VALUE_GRAPH, .graph = graph});
    node->flaw = "its subgraph runs itself, directly or through others";
    return &value_none;
}

static const struct value *option_value(struct reader *reader, struct node *node, struct flat_table options,
                                        const struct option *option)
{
    static const size_t widths[] = {[OPTION_BYTE] = 1,  [OPTION_INT] = 4,   [OPTION_LONG] = 8,  [OPTION_INTS] = 4,
                                    [OPTION_LONGS] = 8, [OPTION_GRAPH] = 4, [OPTION_GRAPHS] = 4};
    struct context *ctx = reader->ctx;
    enum option_kind kind = option->kind;
    if (kind != OPTION_INTS && kind != OPTION_LONGS && kind != OPTION_GRAPHS) {
        int64_t number = flat_signed(options, option->slot, widths[kind], option->fallback);
        return kind == OPTION_GRAPH ? graph_value(reader, node, number) : value_int(ctx, dim_of(number));
    }
    struct flat_vector numbers = flat_vector(options, option->slot, widths[kind]);
    const struct value **items = NEW(ctx, const struct value *, numbers.count);
    for (size_t i = 0; i < numbers.count; i++) {
        int64_t number = flat_signed_at(numbers, i);
        items[i] = kind == OPTION_GRAPHS ? graph_value(reader, node, number) : value_int(ctx, dim_of(number));
    }
    return value_list(ctx, items, numbers.count);
}

/* The interpreter passes over options of another operator's sort. */
static struct flat_table options_of(struct flat_table op, const struct builtin *builtin)
{
    unsigned slot = builtin->traits & SECOND_UNION ? OPERATOR_SECOND_OPTIONS_TYPE : OPERATOR_OPTIONS_TYPE;
    return flat_unsigned(op, slot, 1) == builtin->options_type ? flat_child(op, slot + 1)
                                                               : (struct flat_table){op.file};
}

static void add_attribute(struct context *ctx, struct node *node, const char *name, const struct value *value)
{
    struct argument *named = NEW(ctx, struct argument, node->named_count + 1);
    for (size_t i = 0; i < node->named_count; i++)
        named[i] = node->named[i];
    named[node->named_count++] = (struct argument){name, .constant = value};
    node->named = named;
}

static const struct value *type_value(struct context *ctx, struct tensor tensor)
{
    return value_copy(ctx, (struct value){VALUE_OPAQUE, .type = type_tensor(ctx, &tensor)});
}

static const struct value *stored_type(struct reader *reader, const struct builtin *builtin, const struct slot *output)
{
    struct tensor stored = tflite_signature(&reader->model, &output->tensor);
    stored.rank = builtin->traits & STORED_SHAPE ? stored.rank : RANK_UNKNOWN;
    return type_value(reader->ctx, stored);
}

static void read_attributes(struct reader *reader, struct node *node, struct flat_table options,
                            const struct builtin *builtin, struct slot *const *outputs)
{
    struct context *ctx = reader->ctx;
    size_t count = node->output_count;
    for (const struct option *option = builtin->options; option && option->name; option++)
        add_attribute(ctx, node, option->name, option_value(reader, node, options, option));
    if (builtin->traits & (STORED_DTYPE | STORED_SHAPE) && count && outputs[count - 1])
        add_attribute(ctx, node, "stored", stored_type(reader, builtin, outputs[count - 1]));
    if (builtin->traits & STORED_SHAPE && count > 1 && outputs[0])
        add_attribute(ctx, node, "first_stored", stored_type(reader, builtin, outputs[0]));
}

/* ---- Resources ---- */

static void note_resources(struct scope *scope, struct node *node, struct flat_table options, struct slot *first_input,
                           struct slot *output)
{
    struct reader *reader = scope->reader;
    struct context *ctx = reader->ctx;
    if (!strcmp(node->op, "HASHTABLE")) {
        enum dtype dtype = tflite_dtype(ctx, flat_signed(options, TABLE_VALUE_DTYPE, 1, 0));
        add_attribute(ctx, node, "stored", type_value(ctx, (struct tensor){dtype, RANK_UNKNOWN}));
    } else if (output && !strcmp(node->op, "VAR_HANDLE")) {
        node->label = output->resource =
            formatted(ctx, "%s/%s", flat_string(options, HANDLE_CONTAINER), flat_string(options, HANDLE_NAME));
        PUSH(ctx, &reader->handles, node);
    } else if (first_input && first_input->resource && node->argument_count == 2 &&
               !strcmp(node->op, "ASSIGN_VARIABLE")) {
        const struct variable *given = node->arguments[1].variable;
        table_put_name(ctx, &reader->assigned, first_input->resource, node);
        if (scope->runs_once && given && given->value->kind == VALUE_TENSOR)
            table_put_name(ctx, &reader->first_values, first_input->resource, value_tensor(ctx, given->value->tensor));
    }
}

/* A variable holds a copy of its first value for as long as the model is loaded. */
static void describe_handles(struct reader *reader)
{
    struct context *ctx = reader->ctx;
    struct table held = {0};
    for (size_t i = 0; i < reader->handles.count; i++) {
        struct node *node = reader->handles.items[i];
        const struct value *first = table_get_name(ctx, &reader->first_values, node->label);
        if (first)
            add_attribute(ctx, node, "first", first);
        if (first && !table_put_name(ctx, &held, node->label, first))
            add_state(reader, variable_unlisted(ctx, node->label), &first->tensor);
        add_attribute(
            ctx, node, "assigned",
            value_int(ctx, dim_of(reader->assigned_unseen || table_get_name(ctx, &reader->assigned, node->label))));
    }
}

/* ---- Operators ---- */

/* Names the node's operator. Returns NULL for a custom one, and for one that is newer than the rules. */
static const struct builtin *name_operator(struct reader *reader, struct node *node, struct flat_table op)
{
    struct context *ctx = reader->ctx;
    struct flat_table code = flat_child_at(reader->model.codes, flat_unsigned(op, OPERATOR_CODE, 4));
    int64_t old = flat_signed(code, CODE_OLD_BUILTIN, 1, 0), number = flat_signed(code, CODE_BUILTIN, 4, 0),
            version = flat_signed(code, CODE_VERSION, 4, 1);
    number = old > number ? old : number;
    const struct builtin *builtin = tflite_builtin(number);
    node->version = 1;
    if (number == BUILTIN_CUSTOM) {
        node->domain = "custom";
        node->op = tflite_short_name(ctx, &(struct table){0}, flat_string(code, CODE_CUSTOM_NAME), 0);
    } else if (!builtin) {
        node->op = formatted(ctx, "BUILTIN_%" PRId64, number);
    } else if (builtin->newest && version > builtin->newest) {
        node->op = formatted(ctx, "%s_VERSION_%" PRId64, builtin->name, version);
    } else {
        node->op = builtin->name;
        return builtin;
    }
    return NULL;
}

/* The slots that a list names; NULL for an operand that is left out. */
static struct slot **slots_in(struct scope *scope, struct flat_vector indices)
{
    struct slot **slots = NEW(scope->reader->ctx, struct slot *, indices.count + 1);
    for (size_t i = 0; i < indices.count; i++)
        slots[i] = flat_signed_at(indices, i) == NO_TENSOR ? NULL : slot_at(scope, flat_signed_at(indices, i));
    return slots;
}

static void read_operands(struct scope *scope, struct node *node, struct slot *const *inputs,
                          struct slot *const *outputs)
{
    struct context *ctx = scope->reader->ctx;
    struct argument *arguments = NEW(ctx, struct argument, node->argument_count);
    struct variable **results = NEW(ctx, struct variable *, node->output_count);
    for (size_t i = 0; i < node->argument_count; i++) {
        arguments[i].variable = inputs[i] ? variable_of(scope, inputs[i]) : NULL;
        arguments[i].constant = arguments[i].variable ? NULL : inputs[i] ? &value_unknown : &value_none;
        if (arguments[i].constant == &value_unknown)
            node->flaw = formatted(ctx, "it reads \"%.200s\", which has no data, and which no earlier operator writes",
                                   inputs[i]->tensor.name);
    }
    for (size_t i = 0; i < node->output_count; i++)
        results[i] = outputs[i] ? define(scope, outputs[i]) : NULL;
    node->arguments = arguments;
    node->outputs = results;
    node->origin = node->output_count && outputs[0] ? outputs[0]->tensor.name : NULL;
}

static void check_scales(struct context *ctx, struct node *node, struct slot *const *inputs,
                         struct slot *const *outputs)
{
    const struct tflite_tensor **tensors = NEW(ctx, const struct tflite_tensor *, node->argument_count);
    for (size_t i = 0; i < node->argument_count; i++)
        tensors[i] = inputs[i] ? &inputs[i]->tensor : NULL;
    if (!node->flaw && outputs[0])
        node->flaw = tflite_scales_flaw(ctx, node->op, tensors, node->argument_count, &outputs[0]->tensor);
}

static void read_node(struct scope *scope, struct flat_table op, struct node *node)
{
    struct reader *reader = scope->reader;
    const struct builtin *builtin = name_operator(reader, node, op);
    struct flat_vector input_list = flat_vector(op, OPERATOR_INPUTS, 4),
                       output_list = flat_vector(op, OPERATOR_OUTPUTS, 4);
    struct slot **inputs = slots_in(scope, input_list), **outputs = slots_in(scope, output_list);
    node->argument_count = input_list.count;
    node->output_count = output_list.count;
    read_operands(scope, node, inputs, outputs);
    for (size_t i = 0; i < node->argument_count; i++)
        reader->assigned_unseen |= inputs[i] && inputs[i]->resource && !strstr(node->op, "_VARIABLE");
    if (!builtin)
        return;
    struct flat_table options = options_of(op, builtin);
    read_attributes(reader, node, options, builtin, outputs);
    note_resources(scope, node, options, inputs[0], outputs[0]);
    check_scales(reader->ctx, node, inputs, outputs);
}

/* ---- Subgraphs ---- */

static struct scope *open_scope(struct reader *reader, uint64_t index, struct graph *graph)
{
    struct context *ctx = reader->ctx;
    struct flat_table table = flat_child_at(reader->model.subgraphs, index);
    size_t count = flat_vector(table, SUBGRAPH_TENSORS, FLAT_OFFSET).count;
    struct scope *scope = reader->scopes[index] = NEW(ctx, struct scope, 1);
    *scope = (struct scope){reader, table, NEW(ctx, struct slot, count), graph};
    for (size_t i = 0; i < count; i++) {
        const struct tflite_tensor *tensor = &scope->slots[i].tensor;
        scope->slots[i].tensor = tflite_tensor(&reader->model, table, (int64_t)i);
        const char *flaw = tflite_tensor_flaw(&reader->model, tensor);
        if (flaw)
            PUSH(ctx, &reader->program->flaws,
                 formatted(ctx, "the tensor \"%s\" %s",
                           tflite_short_name(ctx, &(struct table){0}, tensor->name, (int64_t)i), flaw));
    }
    return scope;
}

static void read_graph(struct scope *scope, const port_vector *inputs, const port_vector *outputs)
{
    struct context *ctx = scope->reader->ctx;
    struct graph *graph = scope->graph;
    struct flat_vector operators = flat_vector(scope->table, SUBGRAPH_OPERATORS, FLAT_OFFSET);
    for (size_t i = 0; i < inputs->count; i++)
        PUSH(ctx, &graph->inputs, define(scope, slot_at(scope, inputs->items[i].tensor)));
    graph->nodes.items = NEW(ctx, struct node, operators.count);
    graph->nodes.count = graph->nodes.capacity = operators.count;
    descend(ctx);
    for (size_t i = 0; i < operators.count; i++)
        read_node(scope, flat_child_at(operators, i), &graph->nodes.items[i]);
    ascend(ctx);
    for (size_t i = 0; i < outputs->count; i++) {
        struct slot *slot = slot_at(scope, outputs->items[i].tensor);
        if (!variable_of(scope, slot))
            PUSH(ctx, &scope->reader->program->flaws,
                 formatted(ctx, "no operator writes the output \"%s\"", define(scope, slot)->name));
        PUSH(ctx, &graph->outputs, slot->variable);
    }
    scope->finished = true;
}

static port_vector unnamed_ports(struct context *ctx, struct flat_vector indices)
{
    port_vector ports = {0};
    for (size_t i = 0; i < indices.count; i++)
        PUSH(ctx, &ports, {.tensor = flat_signed_at(indices, i)});
    return ports;
}

/* NULL while it is being read. */
static const struct graph *subgraph_at(struct reader *reader, int64_t index, bool runs_once)
{
    struct context *ctx = reader->ctx;
    struct flat_table table = flat_child_at(reader->model.subgraphs, (uint64_t)index);
    struct scope *scope = reader->scopes[index];
    if (scope)
        return scope->finished ? scope->graph : NULL;
    scope = open_scope(reader, (uint64_t)index, NEW(ctx, struct graph, 1));
    scope->runs_once = runs_once;
    port_vector inputs = unnamed_ports(ctx, flat_vector(table, SUBGRAPH_INPUTS, 4)),
                outputs = unnamed_ports(ctx, flat_vector(table, SUBGRAPH_OUTPUTS, 4));
    read_graph(scope, &inputs, &outputs);
    return scope->graph;
}

/* ---- The program ---- */

static void name_ports(struct scope *scope, const port_vector *ports)
{
    for (size_t i = 0; i < ports->count; i++) {
        struct slot *slot = slot_at(scope, ports->items[i].tensor);
        if (!table_put_name(scope->reader->ctx, &scope->reader->names, ports->items[i].name, slot) && !slot->port)
            slot->port = ports->items[i].name;
    }
}

/* litert-torch's scopes are each a class and its attribute: "models.Net/torch.nn.modules.linear.Linear_head". */
static const char *attribute_path(struct context *ctx, const char *scopes)
{
    struct text path = {.ctx = ctx};
    for (const char *end, *at = strchr(scopes, '/'); at && *at; at = end) {
        const char *class = at + 1;
        end = class + strcspn(class, "/");
        for (const char *dot = class; dot < end; dot++)
            class = *dot == '.' ? dot + 1 : class;
        const char *name = memchr(class, '_', (size_t)(end - class));
        if (name)
            text_printf(&path, "%s%.*s", path.size ? "." : "", (int)(end - name - 1), name + 1);
    }
    return text_end(&path);
}

/* A tensor is named by the scopes of the operation that made it: "model/dense_1/MatMul;model/dense_1/BiasAdd". */
static const char *module_of(struct context *ctx, const void *origin)
{
    const char *first = tflite_short_name(ctx, &(struct table){0}, origin, 0), *end = strrchr(first, '/');
    if (memchr(first, '.', strcspn(first, "/")))
        return attribute_path(ctx, first);
    return scratch_string(ctx, first, end ? (size_t)(end - first) : 0);
}

void tflite_read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    *program = (struct program){.operators = &tflite_operators, .module_of = module_of};
    struct reader reader = {ctx, tflite_open(ctx, file), program};
    reader.assigned_unseen = reader.model.signatures.count > 1;
    reader.scopes = NEW(ctx, struct scope *, reader.model.subgraphs.count);
    struct tflite_entry entry = tflite_entry(&reader.model, file);
    struct scope *scope = open_scope(&reader, entry.subgraph, &program->graph);
    name_ports(scope, &entry.inputs);
    name_ports(scope, &entry.outputs);
    read_graph(scope, &entry.inputs, &entry.outputs);
    describe_handles(&reader);
    for (size_t i = 0; i < entry.outputs.count; i++) {
        const struct tflite_tensor *tensor = &slot_at(scope, entry.outputs.items[i].tensor)->tensor;
        struct tensor declared = tflite_signature(&reader.model, tensor);
        if (!tensor->is_handle)
            program->graph.outputs.items[i]->declared = type_tensor(ctx, &declared);
    }
}
