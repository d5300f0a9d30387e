/* formats/coreml/program.c: one function of an ML program, joined to the features that the model describes.
 *
 * Where a feature is the very tensor that the function takes or gives, the two are one variable. Elsewhere a node
 * stands between them: see ops/coreml/coreml.h. */
#include "formats/coreml/blocks.h"
#include "formats/coreml/feature.h"
#include "formats/wire/bytes.h"
#include "ops/coreml/coreml.h"
#include "tensor/layout.h"

#include <ctype.h>
#include <stdlib.h>

/* 0 if the name is not of the usual form. */
static int opset_number(const char *name)
{
    static const char start[] = "CoreML";
    enum { MOST = 1000 };
    char *end = NULL;
    long number = starts_with(name, start) ? strtol(name + strlen(start), &end, 10) : 0;
    return number >= COREML_FIRST_OPSET && number < MOST && !*end ? (int)number : 0;
}

/* Whether every tensor of the one type is, as it stands, of the other. */
static bool is_covered(const struct type *narrow, const struct type *wide)
{
    if (narrow->kind != KIND_TENSOR || wide->kind != KIND_TENSOR || narrow->tensor.dtype != wide->tensor.dtype)
        return false;
    bool covered = narrow->tensor.rank == wide->tensor.rank;
    for (int axis = 0; covered && axis < wide->tensor.rank; axis++)
        covered =
            !dim_is_static(wide->tensor.shape[axis]) || dim_same(narrow->tensor.shape[axis], wide->tensor.shape[axis]);
    return covered || !tensor_is_ranked(&wide->tensor);
}

static void add_passage(struct context *ctx, struct graph *graph, const struct operation *operation,
                        const struct argument *arguments, size_t count, struct variable *result)
{
    PUSH(ctx, &graph->nodes,
         {operation->name, .argument_count = count,
          .arguments = scratch_copy(ctx, arguments, count * sizeof *arguments), .output_count = 1,
          .outputs = scratch_copy(ctx, &result, sizeof result), .operation = operation});
}

/* ---- Inputs and states ---- */

/* The function's input of that name, which is then among those `given`. NULL, and a flaw, if there is none. */
static struct variable *take_input(struct block_reader *reader, const struct names *names, struct table *given,
                                   const char *name)
{
    struct context *ctx = reader->ctx;
    struct variable *variable = variable_find(ctx, names, name, strlen(name));
    if (variable && variable->declared && !table_put_name(ctx, given, name, variable))
        return variable;
    PUSH(ctx, &reader->program->flaws,
         formatted(ctx, "the model describes the input \"%s\", which its function does not take", name));
    return NULL;
}

static void join_input(struct context *ctx, struct graph *graph, const struct entry *entry, struct variable *taken)
{
    bool direct = taken && !entry->image && is_covered(entry->type, taken->declared);
    struct variable *passed = direct ? taken : variable_unlisted(ctx, entry->name);
    PUSH(ctx, &graph->inputs, passed);
    passed->declared = entry->type;
    if (direct || !taken)
        return;
    const struct type *usual = coreml_default_type(ctx, entry);
    bool stands_in =
        entry->type->kind == KIND_OPTIONAL && usual->kind == KIND_TENSOR && tensor_is_static(&usual->tensor);
    const struct argument arguments[] = {{.variable = passed},
                                         {.constant = coreml_type_value(ctx, taken->declared)},
                                         {.constant = stands_in ? coreml_type_value(ctx, usual) : &value_none}};
    add_passage(ctx, graph, entry->image ? &coreml_image_input : &coreml_array_input, arguments, COUNT(arguments),
                taken);
}

static void join_state(struct context *ctx, struct program *program, const struct entry *entry, struct variable *taken)
{
    if (!taken)
        return;
    if (entry->type->kind != KIND_STATE || taken->declared->kind != KIND_STATE ||
        !is_covered(entry->type->parts[0], taken->declared->parts[0])) {
        PUSH(ctx, &program->flaws,
             formatted(ctx, "the model describes the state \"%s\" as %s, but its function takes %s", entry->name,
                       brief_text(ctx, entry->type), brief_text(ctx, taken->declared)));
        return;
    }
    taken->declared = entry->type->parts[0];
    PUSH(ctx, &program->states, taken);
}

static void join_inputs(struct block_reader *reader, const struct specification *specification, struct names *names)
{
    struct context *ctx = reader->ctx;
    struct program *program = reader->program;
    const entry_vector *inputs = &specification->described.inputs, *states = &specification->described.states;
    variable_vector taken = {0};
    struct table given = {0};
    struct proto function = specification->function;
    for (struct proto_field field; proto_next(ctx, &function, &field);)
        if (field.tag == PROTO_BYTES(FUNCTION_INPUT))
            PUSH(ctx, &taken, coreml_define(reader, names, field.data));
    for (size_t i = 0; i < inputs->count; i++)
        join_input(ctx, &program->graph, &inputs->items[i], take_input(reader, names, &given, inputs->items[i].name));
    for (size_t i = 0; i < states->count; i++)
        join_state(ctx, program, &states->items[i], take_input(reader, names, &given, states->items[i].name));
    for (size_t i = 0; i < taken.count; i++)
        if (!table_get_name(ctx, &given, taken.items[i]->name))
            PUSH(ctx, &program->flaws,
                 formatted(ctx, "the function takes \"%s\", which the model does not describe", taken.items[i]->name));
}

/* ---- Outputs ---- */

/* `made` is NULL if the function does not give it. */
static struct variable *joined_output(struct context *ctx, struct program *program, const struct entry *entry,
                                      struct variable *made)
{
    const struct type *described = type_passed(entry->type);
    if (made && made->declared && !entry->image && is_covered(made->declared, described) &&
        made->declared->tensor.rank && !entry->default_shape)
        return made;
    struct variable *output = variable_unlisted(ctx, entry->name);
    if (!made) {
        PUSH(ctx, &program->flaws,
             formatted(ctx, "the model describes the output \"%s\", which its function does not give", entry->name));
        return output;
    }
    output->declared = described;
    made->name = formatted(ctx, "%s (in the function)", entry->name);
    const struct argument arguments[] = {{.variable = made}, {.constant = coreml_type_value(ctx, described)}};
    add_passage(ctx, &program->graph, entry->image ? &coreml_image_output : &coreml_array_output, arguments,
                COUNT(arguments), output);
    return output;
}

static void join_outputs(struct context *ctx, struct program *program, const entry_vector *outputs)
{
    struct table made = {0};
    for (size_t i = 0; i < program->graph.outputs.count; i++)
        table_put_name(ctx, &made, program->graph.outputs.items[i]->name, program->graph.outputs.items[i]);
    variable_vector joined = {0};
    for (size_t i = 0; i < outputs->count; i++)
        PUSH(ctx, &joined,
             joined_output(ctx, program, &outputs->items[i], table_get_name(ctx, &made, outputs->items[i].name)));
    program->graph.outputs = joined;
}

/* ---- All of it ---- */

/* A node's origin is the name of its weight, in which the converter has put underscores for dots. Only those around a
 * number can be told from the others: "layers_0_mlp_weight_to_fp16" is in "layers.0.mlp". */
static const char *module_of(struct context *ctx, const void *origin)
{
    const char *name = origin, *end = strstr(name, "_weight");
    if (!end)
        return NULL;
    char *module = scratch_string(ctx, name, (size_t)(end - name));
    for (char *at = module; (at = strchr(at, '_')); at++) {
        size_t digits = strspn(at + 1, "0123456789");
        if (!digits || (at[1 + digits] && at[1 + digits] != '_'))
            continue;
        *at = '.';
        if (at[1 + digits] && !isdigit((unsigned char)at[2 + digits]))
            at[1 + digits] = '.';
    }
    return module;
}

void coreml_read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    const struct specification *specification = coreml_specification(ctx, file);
    const char *opset = coreml_name(ctx, specification->function, FUNCTION_OPSET);
    struct block_reader reader = {ctx, program, opset_number(opset), {file}};
    if (!reader.opset)
        fail(ctx, "the Core ML file has the opset \"%.80s\", which this release does not know", opset);
    /* Each opset came with the specification of the next number. */
    if (reader.opset >= specification->version)
        PUSH(ctx, &program->needs, formatted(ctx, "specification %d", reader.opset + 1));
    struct names names = {0};
    join_inputs(&reader, specification, &names);
    coreml_read_block(&reader, specification->block, &names, &program->graph);
    join_outputs(ctx, program, &specification->described.outputs);
    coreml_add_file_needs(ctx, &reader.constants, &program->needs);
    program->module_of = module_of;
    if (reader.constants.incomplete)
        program->beyond = source_of_bytes(ctx, (struct file){specification->block.bytes, specification->block.size});
}
