/* server/cli/commands/compat.c: `shaped compat`, the compat query over two files. */
#include "server/cli/asking.h"

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    json_t *request =
        json_own(ctx, json_pack("{ss}", "direction", option_choice(call, "direction") ? "forward" : "backward"));
    json_object_set_new(request, "old", file_reference(ctx, call->operands[0]));
    json_object_set_new(request, "new", file_reference(ctx, call->operands[1]));
    return ask_and_print(call, request, call->operands[1]);
}

const struct command command_compat = {
    .name = "compat",
    .summary = "Say whether a new model, checkpoint or list of schemas breaks users of the old one",
    .operands = "OLD NEW",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS({"direction", "backward|forward", "forward asks whether OLD can stand in for NEW", "backward"},
                       RUNTIME_OPTION, OPERATORS_OPTION, WAIVE_OPTION, FORMAT_OPTIONS),
    .details =
        "Each side is a model file, a checkpoint, a folder of shards or an interface saved by `shaped model --json`,\n"
        "in any mix of formats. Two text files with one operator schema a line are compared as lists.",
    .examples = FIELDS("shaped compat baseline.json model.onnx", "shaped compat old.safetensors new.pt",
                       "shaped compat old-schemas.txt new-schemas.txt"),
    .run = run,
};
