/* formats/coreml/blocks.c: operations as nodes, with their parameters where their rows want them. */
#include "formats/coreml/blocks.h"

#include "formats/coreml/mil.h"
#include "formats/wire/bytes.h"
#include "ops/coreml/coreml.h"

#include <stdlib.h>

typedef VECTOR(struct argument) argument_vector;

struct bound_parameter {
    const char *name;
    variable_vector values; /* several for a tuple */
    bool placed;
};

/* One operation on its way to being a node. */
struct operation_reader {
    struct block_reader *reader;
    const struct names *names;
    struct node node;
    VECTOR(struct bound_parameter) parameters;
    argument_vector arguments, named, blocks;
};

/* ---- Names ---- */

struct variable *coreml_define(struct block_reader *reader, struct names *names, struct proto named)
{
    struct context *ctx = reader->ctx;
    const char *name = coreml_name(ctx, named, NAMED_NAME);
    struct variable *variable = variable_define(ctx, names, name, strlen(name));
    if (!variable) {
        PUSH(ctx, &reader->program->flaws, formatted(ctx, "\"%s\" is defined twice", name));
        variable = variable_unlisted(ctx, name);
    }
    struct proto type = proto_message(ctx, named, NAMED_TYPE);
    variable->declared = type.size ? mil_read_type(ctx, type) : NULL;
    return variable;
}

static void make_constant(struct block_reader *reader, struct variable *variable, struct proto value)
{
    coreml_read_constant(reader->ctx, &reader->constants, value, variable);
    variable->stored = variable->value;
}

/* A constant that only ever stands as an attribute is no weight. */
static struct variable *used(struct block_reader *reader, struct variable *variable)
{
    struct context *ctx = reader->ctx;
    if (variable->stored &&
        !table_put(ctx, &reader->weights, scratch_copy(ctx, &variable, sizeof variable), sizeof variable, variable))
        PUSH(ctx, &reader->program->graph.weights, variable);
    return variable;
}

/* ---- Parameters ---- */

static struct variable *literal(struct operation_reader *job, const char *parameter, struct proto value)
{
    struct context *ctx = job->reader->ctx;
    struct variable *variable =
        variable_unlisted(ctx, formatted(ctx, "%.200s.%.200s", node_name(&job->node), parameter));
    make_constant(job->reader, variable, value);
    return variable;
}

static struct variable *bound_to(struct operation_reader *job, const char *parameter, struct proto binding)
{
    struct context *ctx = job->reader->ctx;
    struct proto_field member = proto_oneof(ctx, binding, BINDING_NAME, BINDING_VALUE);
    if (proto_number(&member) == BINDING_VALUE)
        return literal(job, parameter, member.data);
    const char *name = coreml_name(ctx, binding, BINDING_NAME);
    struct variable *variable = variable_find(ctx, job->names, name, strlen(name));
    if (!variable)
        job->node.flaw = formatted(ctx, "its %s is \"%s\", which nothing before it defines", parameter, name);
    return variable ? variable : variable_unlisted(ctx, name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct bound_parameter *)a)->name, ((const struct bound_parameter *)b)->name);
}

static bool makes_weight(const struct node *node)
{
    return starts_with(node->op, "constexpr_");
}

/* A map has no order, so they are sorted. Until iOS 18 a compressed weight has its parameters as attributes. */
static void read_parameters(struct operation_reader *job, struct proto operation)
{
    struct context *ctx = job->reader->ctx;
    bool compressed = makes_weight(&job->node);
    for (struct proto_field field; proto_next(ctx, &operation, &field);) {
        bool is_input = field.tag == PROTO_BYTES(OPERATION_INPUTS);
        if (!is_input && !(compressed && field.tag == PROTO_BYTES(OPERATION_ATTRIBUTES)))
            continue;
        struct bound_parameter parameter = {coreml_name(ctx, field.data, MAP_KEY)};
        struct proto value = proto_message(ctx, field.data, MAP_VALUE);
        if (!is_input && strcmp(parameter.name, "name") != 0)
            PUSH(ctx, &parameter.values, literal(job, parameter.name, value));
        for (struct proto_field binding; is_input && proto_next(ctx, &value, &binding);)
            if (binding.tag == PROTO_BYTES(ARGUMENT_BINDING))
                PUSH(ctx, &parameter.values, bound_to(job, parameter.name, binding.data));
        if (parameter.values.count)
            PUSH(ctx, &job->parameters, parameter);
    }
    if (job->parameters.count)
        qsort(job->parameters.items, job->parameters.count, sizeof *job->parameters.items, by_name);
}

static struct bound_parameter *parameter_named(struct operation_reader *job, const char *name)
{
    for (size_t i = 0; i < job->parameters.count; i++)
        if (!strcmp(job->parameters.items[i].name, name))
            return &job->parameters.items[i];
    return NULL;
}

static void place_input(struct operation_reader *job, const struct formal *formal)
{
    struct context *ctx = job->reader->ctx;
    struct bound_parameter *parameter = parameter_named(job, formal->name);
    if (!parameter || (parameter->values.count > 1 && !formal->repeats)) {
        PUSH(ctx, &job->arguments, {.constant = &value_none});
        return;
    }
    parameter->placed = true;
    for (size_t i = 0; i < parameter->values.count; i++)
        PUSH(ctx, &job->arguments, {.variable = used(job->reader, parameter->values.items[i])});
}

/* The integers of all its constants, with -1 for a string, which stands for a symbol. NULL if one is not known. */
static const struct value *as_integers(struct context *ctx, const variable_vector *constants)
{
    VECTOR(const struct value *) items = {0};
    for (size_t i = 0; i < constants->count; i++) {
        const struct value *constant = constants->items[i]->stored;
        if (constant && constant->kind == VALUE_STRING) {
            PUSH(ctx, &items, value_int(ctx, dim_of(-1)));
            continue;
        }
        int count = constant && constant->kind == VALUE_TENSOR ? contents_count(&constant->tensor) : -1;
        if (count < 0 || (count && !constant->integers))
            return NULL;
        spend(ctx, count);
        for (int at = 0; at < count; at++) {
            if (!dim_is_static(constant->integers[at]))
                return NULL;
            PUSH(ctx, &items, value_int(ctx, constant->integers[at]));
        }
    }
    return value_list(ctx, items.items, items.count);
}

/* NULL unless it is a constant of that type whose elements are known. */
static const struct value *as_attribute(struct context *ctx, const variable_vector *constants, enum attribute_type type)
{
    const struct value *first = constants->items[0]->stored;
    if (type == ATTRIBUTE_INTS)
        return as_integers(ctx, constants);
    if (!first || constants->count > 1 || type == ATTRIBUTE_GRAPH)
        return NULL;
    if (type == ATTRIBUTE_STRING)
        return first->kind == VALUE_STRING ? first : NULL;
    if (first->kind != VALUE_TENSOR || contents_count(&first->tensor) != 1)
        return NULL;
    if (first->integers && dim_is_static(first->integers[0]))
        return type == ATTRIBUTE_INT ? value_int(ctx, first->integers[0])
                                     : value_float(ctx, real_of_dim(first->integers[0]));
    return first->reals && type == ATTRIBUTE_FLOAT ? value_float(ctx, first->reals[0]) : NULL;
}

static void place_attribute(struct operation_reader *job, const struct formal_attribute *formal)
{
    struct bound_parameter *parameter = parameter_named(job, formal->name);
    const struct value *value = parameter ? as_attribute(job->reader->ctx, &parameter->values, formal->type) : NULL;
    if (value) {
        parameter->placed = true;
        PUSH(job->reader->ctx, &job->named, {formal->name, .constant = value});
    }
}

static void place_by_row(struct operation_reader *job, const struct schema *schema)
{
    size_t blocks = 0;
    for (int i = 0; i < schema->inputs.count; i++)
        place_input(job, &schema->inputs.items[i]);
    for (const struct formal_attribute *formal = schema->attributes;
         formal < schema->attributes + schema->attribute_count; formal++) {
        if (formal->type == ATTRIBUTE_GRAPH && blocks < job->blocks.count)
            job->blocks.items[blocks++].name = formal->name;
        else
            place_attribute(job, formal);
    }
}

/* What no row has placed goes by its name, as a declared operator takes it. A row's rule would overlook it. */
static void place_rest(struct operation_reader *job, bool has_row)
{
    struct context *ctx = job->reader->ctx;
    for (size_t i = 0; i < job->parameters.count; i++) {
        const struct bound_parameter *parameter = &job->parameters.items[i];
        if (parameter->placed)
            continue;
        struct argument *items = NEW(ctx, struct argument, parameter->values.count);
        for (size_t j = 0; j < parameter->values.count; j++)
            items[j] = (struct argument){.variable = used(job->reader, parameter->values.items[j])};
        struct argument argument = parameter->values.count == 1
                                       ? items[0]
                                       : (struct argument){.count = parameter->values.count, .items = items};
        argument.name = parameter->name;
        PUSH(ctx, &job->named, argument);
        if (has_row)
            job->node.operation = coreml_unchecked(
                ctx, formatted(ctx, "its %s is no parameter that this release knows, or no constant that could be read",
                               parameter->name));
    }
    for (size_t i = 0; i < job->blocks.count; i++)
        PUSH(ctx, &job->named, job->blocks.items[i]);
}

/* ---- Operations and blocks ---- */

static struct argument read_inner_block(struct block_reader *reader, struct proto block, const struct names *outer)
{
    struct context *ctx = reader->ctx;
    struct graph *graph = NEW(ctx, struct graph, 1);
    struct names names = {.outer = outer};
    struct proto fields = block;
    for (struct proto_field field; proto_next(ctx, &fields, &field);)
        if (field.tag == PROTO_BYTES(BLOCK_INPUT))
            PUSH(ctx, &graph->inputs, coreml_define(reader, &names, field.data));
    descend(ctx);
    coreml_read_block(reader, block, &names, graph);
    ascend(ctx);
    return (struct argument){"block", .constant = value_copy(ctx, (struct value){VALUE_GRAPH, .graph = graph})};
}

/* A custom layer is an operator of the domain "custom", named after its class. */
static void name_custom_layer(struct operation_reader *job, struct proto operation)
{
    struct proto name = coreml_map_value(job->reader->ctx, operation, OPERATION_ATTRIBUTES, "class_name");
    const struct value *value = name.bytes ? literal(job, "class_name", name)->value : &value_none;
    job->node.domain = "custom";
    job->node.op = value->kind == VALUE_STRING ? value->string : job->node.op;
}

/* Only the parts of a compressed weight may have more axes. */
static void check_ranks(struct context *ctx, struct node *node)
{
    enum { MOST_AXES = 5 };
    for (size_t i = 0; i < node->output_count && !node->flaw && !makes_weight(node); i++) {
        const struct type *type = node->outputs[i]->declared;
        if (type && type->kind == KIND_TENSOR && type->tensor.rank > MOST_AXES)
            node->flaw = formatted(ctx, "it gives %s, but Core ML has no tensor of more than %d axes",
                                   brief_text(ctx, type), MOST_AXES);
    }
}

static void read_operation(struct block_reader *reader, struct proto operation, struct names *names,
                           struct graph *graph)
{
    struct context *ctx = reader->ctx;
    struct proto result = coreml_string(ctx, operation, OPERATION_OUTPUT), fields = operation;
    struct operation_reader job = {reader,
                                   names,
                                   {coreml_name(ctx, operation, OPERATION_TYPE), .version = reader->opset,
                                    .label = coreml_name(ctx, result, NAMED_NAME)}};
    if (!strcmp(job.node.op, "const")) {
        make_constant(reader, coreml_define(reader, names, result),
                      coreml_map_value(ctx, operation, OPERATION_ATTRIBUTES, "val"));
        return;
    }
    if (!strcmp(job.node.op, "custom_layer"))
        name_custom_layer(&job, operation);
    read_parameters(&job, operation);
    for (struct proto_field field; proto_next(ctx, &fields, &field);)
        if (field.tag == PROTO_BYTES(OPERATION_BLOCK))
            PUSH(ctx, &job.blocks, read_inner_block(reader, field.data, names));
    variable_vector outputs = {0};
    for (struct proto_field field; proto_next(ctx, &operation, &field);)
        if (field.tag == PROTO_BYTES(OPERATION_OUTPUT))
            PUSH(ctx, &outputs, coreml_define(reader, names, field.data));

    const struct operation *row = coreml_operators.find(ctx, &job.node);
    if (row && row->apply == apply_schema)
        place_by_row(&job, row->row);
    place_rest(&job, row && row->apply == apply_schema);
    const struct bound_parameter *weight = parameter_named(&job, "weight");
    job.node.origin = weight ? weight->values.items[0]->name : NULL;
    job.node.arguments = job.arguments.items;
    job.node.argument_count = job.arguments.count;
    job.node.named = job.named.items;
    job.node.named_count = job.named.count;
    job.node.outputs = outputs.items;
    job.node.output_count = outputs.count;
    check_ranks(ctx, &job.node);
    PUSH(ctx, &graph->nodes, job.node);
}

void coreml_read_block(struct block_reader *reader, struct proto block, struct names *names, struct graph *graph)
{
    struct context *ctx = reader->ctx;
    struct proto fields = block;
    for (struct proto_field field; proto_next(ctx, &fields, &field);)
        if (field.tag == PROTO_BYTES(BLOCK_OPERATION))
            read_operation(reader, field.data, names, graph);
    for (struct proto_field field; proto_next(ctx, &block, &field);) {
        if (field.tag != PROTO_BYTES(BLOCK_OUTPUT))
            continue;
        const char *name = proto_string(ctx, field.data);
        struct variable *output = variable_find(ctx, names, name, strlen(name));
        if (!output)
            PUSH(ctx, &reader->program->flaws, formatted(ctx, "nothing defines the output \"%s\"", name));
        PUSH(ctx, &graph->outputs, output ? used(reader, output) : variable_unlisted(ctx, name));
    }
}
