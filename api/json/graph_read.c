/* api/json/graph_read.c: a request's calls and graphs. Strings stay text until a parameter says what they are. */
#include "api/json/graph_json.h"
#include "api/json/type_json.h"

/* ---- Calls ---- */

static struct variable *read_reference(struct request *request, struct field field, const struct names *names)
{
    const char *name = read_string(request, field);
    struct variable *variable = variable_find(request->ctx, names, name, json_string_length(field.json));
    if (!variable)
        field_fail(request, field, "\"%.80s\" is no input, weight or output of an earlier node", name);
    return variable;
}

static const struct value *read_constant(struct request *request, struct field field)
{
    struct context *ctx = request->ctx;
    switch (json_typeof(field.json)) {
    case JSON_INTEGER:
        return value_int(ctx, dim_of(json_integer_value(field.json)));
    case JSON_REAL:
        return value_float(ctx, real_of(json_real_value(field.json)));
    case JSON_STRING:
        return value_string(ctx, json_string_value(field.json));
    case JSON_OBJECT:
        if (!json_object_get(field.json, "kind") &&
            (json_object_get(field.json, "name") || json_object_get(field.json, "min") ||
             json_object_get(field.json, "max")))
            return value_int(ctx, read_dim(request, field));
        return value_of_type(ctx, read_type(request, field));
    case JSON_NULL:
        return &value_none;
    default:
        return value_bool(truth_of(json_is_true(field.json)));
    }
}

static struct argument read_argument(struct request *request, struct field field, const struct names *names);

static const struct argument *read_arguments(struct request *request, struct field array, size_t count,
                                             const struct names *names)
{
    struct argument *arguments = scratch(request->ctx, count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = read_argument(request, field_item(array, i), names);
    return arguments;
}

static struct argument read_argument(struct request *request, struct field field, const struct names *names)
{
    if (json_is_array(field.json)) {
        size_t count = json_array_size(field.json);
        return (struct argument){.count = count, .items = read_arguments(request, field, count, names)};
    }
    struct field reference = json_is_object(field.json) ? field_member(field, "ref") : (struct field){0};
    if (!reference.json)
        return (struct argument){.constant = read_constant(request, field)};
    if (json_object_size(field.json) > 1)
        read_object(request, field, FIELDS("ref"));
    return (struct argument){.variable = read_reference(request, reference, names)};
}

enum { NODE_OP, NODE_ARGS, NODE_OUTPUTS, NODE_KWARGS, NODE_FIELD_COUNT };

static const char *const node_keys[] = {
    [NODE_OP] = "op", [NODE_ARGS] = "args", [NODE_OUTPUTS] = "outputs", [NODE_KWARGS] = "kwargs", NULL};

static struct node read_call_fields(struct request *request, const struct field *fields, const struct names *names)
{
    struct field args = fields[NODE_ARGS], kwargs = fields[NODE_KWARGS];
    struct node node = {.op = read_string(request, fields[NODE_OP])};
    node.argument_count = read_optional_array(request, args);
    node.arguments = read_arguments(request, args, node.argument_count, names);
    if (!field_given(kwargs))
        return node;
    read_object(request, kwargs, NULL);
    struct argument *named = NEW(request->ctx, struct argument, json_object_size(kwargs.json));
    const char *key;
    json_t *value;
    json_object_foreach (kwargs.json, key, value) {
        named[node.named_count] = read_argument(request, (struct field){value, kwargs.json, key}, names);
        named[node.named_count++].name = key;
    }
    node.named = named;
    return node;
}

struct node read_call(struct request *request, struct field call, const struct names *names)
{
    struct field fields[NODE_FIELD_COUNT];
    find_members(call, node_keys, fields);
    return read_call_fields(request, fields, names);
}

/* ---- Graphs ---- */

static struct variable *define(struct request *request, struct field field, struct names *names, const char *name)
{
    struct variable *variable = variable_define(request->ctx, names, name, strlen(name));
    if (!variable)
        field_fail(request, field, "\"%.80s\" is defined twice; give each value a name of its own", name);
    return variable;
}

static variable_vector read_variables(struct request *request, struct field object, struct names *names)
{
    variable_vector variables = {0};
    const char *name;
    json_t *type;
    if (field_given(object))
        read_object(request, object, NULL);
    json_object_foreach (object.json, name, type) {
        struct field member = {type, object.json, name};
        struct variable *variable = define(request, member, names, name);
        variable->declared = read_type(request, member);
        PUSH(request->ctx, &variables, variable);
    }
    return variables;
}

static struct node read_node(struct request *request, struct field field, struct names *names)
{
    struct field fields[NODE_FIELD_COUNT];
    if (!find_members(field, node_keys, fields))
        read_object(request, field, node_keys);
    struct node node = read_call_fields(request, fields, names);
    struct field list = fields[NODE_OUTPUTS];
    node.output_count = read_optional_array(request, list);
    struct variable **outputs = NEW(request->ctx, struct variable *, node.output_count);
    for (size_t i = 0; i < node.output_count; i++) {
        struct field name = field_item(list, i);
        if (field_given(name))
            outputs[i] = define(request, name, names, read_string(request, name));
    }
    node.outputs = outputs;
    node.label = node.op;
    return node;
}

struct graph read_graph(struct request *request)
{
    struct context *ctx = request->ctx;
    struct field nodes = request_field(request, "nodes"), outputs = request_field(request, "outputs");
    struct field inputs = request_field(request, "inputs");
    size_t count = read_array(request, nodes);
    struct names names = {0};
    table_reserve(ctx, &names.table, count + json_object_size(inputs.json));
    struct graph graph = {.inputs = read_variables(request, inputs, &names)};
    graph.weights = read_variables(request, request_field(request, "weights"), &names);
    for (size_t i = 0; i < graph.weights.count; i++)
        graph.weights.items[i]->value = value_laid_out(ctx, value_of_type(ctx, graph.weights.items[i]->declared));
    graph.nodes.items = scratch(ctx, count * sizeof *graph.nodes.items);
    for (; graph.nodes.count < count; graph.nodes.count++)
        graph.nodes.items[graph.nodes.count] = read_node(request, field_item(nodes, graph.nodes.count), &names);
    for (size_t i = 0, total = read_optional_array(request, outputs); i < total; i++)
        PUSH(ctx, &graph.outputs, read_reference(request, field_item(outputs, i), &names));
    return graph;
}

/* ---- Walking ---- */

void fail_in_walk(struct request *request, const struct model *model, struct field calls)
{
    const struct node *node = model->options.faulty_node;
    const struct argument *argument = model->options.faulty_argument;
    if (node && argument && calls.json) {
        struct field call =
            json_is_array(calls.json) ? field_item(calls, (size_t)(node - model->program->graph.nodes.items)) : calls;
        blame(request, argument->name ? field_member(field_member(call, "kwargs"), argument->name)
                                      : field_item(field_member(call, "args"), (size_t)(argument - node->arguments)));
    } else if (!node && !request->ctx->fault.in_file && request->ctx->fault.kind == FAULT_INVALID &&
               field_given(request_field(request, "dim"))) {
        blame(request, request_field(request, "dim"));
    }
    fail_again(request->ctx);
}
