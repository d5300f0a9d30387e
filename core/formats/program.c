/* formats/program.c: choosing a graph reader. */
#include "formats/program.h"

#include "formats/model.h"
#include "formats/onnx/graph.h"
#include "formats/torch/pt2_graph.h"

struct program program_read(struct context *ctx, const char *bytes, size_t size)
{
    struct program program = {0};
    enum model_format format = model_recognise(ctx, bytes, size);
    if (format == MODEL_ONNX)
        onnx_read_program(ctx, bytes, size, &program);
    else if (format == MODEL_PT2)
        pt2_read_program(ctx, bytes, size, &program);
    else
        fail(ctx,
             "this is a %s file, and only the graphs of ONNX and .pt2 files can be verified; \"model\" reads its types",
             model_format_name(format));
    return program;
}

entry_vector program_outputs(struct context *ctx, const char *bytes, size_t size, struct report *report)
{
    struct program program = program_read(ctx, bytes, size);
    *report = walk_program(ctx, &program, &(struct walk_options){.unmeasured = true});
    entry_vector outputs = {0};
    for (size_t i = 0; i < program.graph.outputs.count; i++) {
        const struct variable *output = program.graph.outputs.items[i];
        PUSH(ctx, &outputs, {output->name, report_type(ctx, report, output->value)});
    }
    return outputs;
}
