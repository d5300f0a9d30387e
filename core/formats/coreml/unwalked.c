/* formats/coreml/unwalked.c: a model that is no ML program, as a graph of one node that gives what is described. */
#include "formats/coreml/feature.h"
#include "formats/coreml/specification.h"
#include "formats/coreml/values.h"
#include "ops/coreml/coreml.h"
#include "tensor/layout.h"

static bool is_open(const struct type *type)
{
    return type->kind == KIND_TENSOR && !tensor_is_static(&type->tensor);
}

static struct variable *variable_for(struct context *ctx, const struct entry *entry, variable_vector *list)
{
    struct variable *variable = variable_unlisted(ctx, entry->name);
    PUSH(ctx, list, variable);
    return variable;
}

void coreml_read_unwalked(struct context *ctx, struct model_file *file, struct program *program)
{
    const struct interface *described = &coreml_specification(ctx, file)->described;
    struct graph *graph = &program->graph;
    VECTOR(struct argument) flexible = {0}, given = {0};
    bool layers_matter = false;
    for (size_t i = 0; i < described->inputs.count; i++) {
        const struct entry *input = &described->inputs.items[i];
        struct variable *variable = variable_for(ctx, input, &graph->inputs);
        variable->declared = input->type;
        if (!input->default_shape || !is_open(type_passed(input->type)))
            continue;
        PUSH(ctx, &flexible, {.variable = variable});
        PUSH(ctx, &flexible, {.constant = coreml_type_value(ctx, coreml_default_type(ctx, input))});
        layers_matter = true;
    }
    for (size_t i = 0; i < described->outputs.count; i++) {
        const struct entry *output = &described->outputs.items[i];
        const struct type *type = output->type->kind == KIND_TENSOR ? coreml_default_type(ctx, output) : output->type;
        variable_for(ctx, output, &graph->outputs);
        PUSH(ctx, &given, {"output", .constant = coreml_type_value(ctx, type)});
        layers_matter |= is_open(type);
    }
    PUSH(ctx, &graph->nodes,
         {coreml_unwalked.name, .argument_count = flexible.count, .named_count = given.count,
          .arguments = flexible.items, .named = given.items, .output_count = graph->outputs.count,
          .outputs = graph->outputs.items, .operation = &coreml_unwalked});
    program->unwalked = "it is no ML program, so its layers are not walked";
    if (layers_matter)
        program->beyond = file->source;
}
