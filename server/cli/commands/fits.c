/* server/cli/commands/fits.c: `shaped fits`, the fits query over a model file and its inputs. */
#include "server/cli/comparison_view.h"
#include "server/cli/output.h"
#include "server/runtime/folder.h"
#include "server/runtime/local_files.h"

#include <fnmatch.h>

static void show(struct invocation *call, json_t *answer)
{
    struct context *ctx = call->ctx;
    print_breaks(ctx, answer, (struct break_labels){"takes", "given", "such as"});
    const json_t *ok = json_object_get(answer, "ok");
    if (json_is_false(ok)) {
        print_line(ctx, STYLE_NO, "does not fit");
        return;
    }
    print_line(ctx, json_is_true(ok) ? STYLE_YES : STYLE_UNKNOWN, json_is_true(ok) ? "fits" : "cannot tell");
    size_t index;
    const json_t *output;
    json_array_foreach (json_object_get(answer, "outputs"), index, output) {
        const char *name = string_in(output, "name");
        print_line(ctx, STYLE_PLAIN, "  %s: %s", name ? name : formatted(ctx, "#%zu", index),
                   string_in(output, "text"));
    }
}

/* A missing .npy is a missing file, not a mistyped type. */
static json_t *input_value(struct context *ctx, const char *text)
{
    bool path = !strcmp(text, "-") || !fnmatch("/dev/*", text, 0) || !fnmatch("*.npy", text, 0) || is_file(text);
    if (path)
        return file_reference(ctx, text);
    json_t *constant = json_loads(text, JSON_DECODE_ANY, NULL);
    return constant ? constant : json_string(text);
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
    struct reply reply = ask_with_files(ctx, "fits", request, NULL);
    return print_answer(call, &reply, NULL, show);
}

const struct command command_fits = {
    .name = "fits",
    .summary = "Say whether a model accepts these inputs, and what comes out",
    .operands = "MODEL [NAME=TYPE|NAME=FILE]...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = OPTIONS(JSON_OPTION),
    .details =
        "MODEL is a model file or a saved interface. Each input is a type, or a .npy file whose header gives one.",
    .examples = FIELDS("shaped fits model.onnx x=batch.npy y='f32[65,5,8]'"),
    .run = run,
};
