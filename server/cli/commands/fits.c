/* server/cli/commands/fits.c: `shaped fits`, the fits query over a model file and its inputs. */
#include "api/files/local_store.h"
#include "server/cli/asking.h"

#include <fnmatch.h>

/* A missing .npy is a missing file, not a mistyped type. */
static json_t *input_value(struct context *ctx, const char *text)
{
    bool path = !strcmp(text, "-") || !fnmatch("/dev/*", text, 0) || !fnmatch("*.npy", text, 0) || path_is_url(text) ||
                store_has_file(ctx, local_store(ctx), text);
    return path ? file_reference(ctx, text) : typed_value(ctx, text);
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    json_t *request = json_own(ctx, json_pack("{s{}}", "inputs")), *inputs = json_object_get(request, "inputs");
    json_object_set_new(request, "model", file_reference(ctx, call->operands[0]));
    for (size_t i = 1; i < call->operand_count; i++) {
        const char *operand = call->operands[i], *equals = strchr(operand, '=');
        if (!equals)
            fail(ctx, "an input is NAME=TYPE or NAME=FILE.npy, not \"%.80s\"", operand);
        const char *name = scratch_string(ctx, operand, (size_t)(equals - operand));
        if (json_object_get(inputs, name))
            fail(ctx, "the input \"%.80s\" is given twice", name);
        if (json_object_set_new(inputs, name, input_value(ctx, equals + 1)) != 0)
            fail(ctx, "\"%.80s\" is not UTF-8", operand);
    }
    return ask_and_print(call, request, call->operands[0]);
}

const struct command command_fits = {
    .name = "fits",
    .summary = "Say whether a model accepts these inputs, and what comes out",
    .operands = "MODEL [NAME=TYPE|NAME=FILE|NAME=VALUE]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = OPTIONS(FUNCTION_OPTION, RUNTIME_OPTION, OPERATORS_OPTION, WAIVE_OPTION, FORMAT_OPTIONS),
    .details = "MODEL is a model file or a saved interface. Each input is a type, a .npy file whose header gives one,\n"
               "or the value of a scalar.",
    .examples = FIELDS("shaped fits model.onnx x=batch.npy y='f32[65,5,8]'",
                       "shaped fits vad.onnx input='f32[1,512]' sr=16000"),
    .run = run,
};
