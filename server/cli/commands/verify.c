/* server/cli/commands/verify.c: `shaped verify`, the verify query over a file or a folder. */
#include "server/cli/asking.h"
#include "server/cli/several.h"

static int run(struct invocation *call)
{
    json_t *request = json_own(call->ctx, file_reference(call->ctx, call->operands[0]));
    json_object_set_new(request, "values", json_boolean(chosen_format(call) == REPORT_JSON));
    static const char *const files[] = {"base", "template"};
    for (size_t i = 0; i < COUNT(files); i++)
        if (option_value(call, files[i]))
            json_object_set_new(request, files[i], file_reference(call->ctx, option_value(call, files[i])));
    if (option_value(call, "tensor-parallel"))
        json_object_set_new(request, "tensor_parallel",
                            json_integer(option_number(call, "tensor-parallel", 1, INT32_MAX)));
    return ask_about_each(call, request);
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Check that a graph can run, or that a folder of weights or an adapter will load",
    .operands = "MODEL...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = OPTIONS(DIM_OPTION, FUNCTION_OPTION, RUNTIME_OPTION, OPERATORS_OPTION,
                       {"base", "FOLDER", "the model that an adapter is for"},
                       {"tensor-parallel", "N", "check that the weights can be divided among N devices"},
                       {"template", "FILE", "the weights of a model type of your own"}, WAIVE_OPTION, FORMAT_OPTIONS),
    .details = "For an ONNX, .pt2, Core ML or TensorFlow Lite graph, works out every type from the inputs alone, and\n"
               "compares it with what the file declares. Weights are compared with the config.json beside them, a\n"
               "GGUF file's with its metadata, and an adapter with its base.",
    .examples = FIELDS("shaped verify model.onnx", "shaped verify model.onnx --dim batch=8",
                       "shaped verify model.pt2 --operators ops.txt --json",
                       "shaped verify Llama-3-8B/ --tensor-parallel 4", "shaped verify adapter/ --base Llama-3-8B/"),
    .run = run,
};
