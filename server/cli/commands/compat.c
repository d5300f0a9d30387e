/* server/cli/commands/compat.c: `shaped compat`, the compat query over two files. */
#include "server/cli/comparison_view.h"
#include "server/cli/output.h"
#include "server/runtime/local_files.h"

static const char *counted(struct context *ctx, size_t count, const char *plural)
{
    return formatted(ctx, "%zu %.*s", count, (int)strlen(plural) - (count == 1), plural);
}

static void show(struct invocation *call, json_t *answer)
{
    struct context *ctx = call->ctx;
    print_breaks(ctx, answer, (struct break_labels){"old", "new", "example"});

    struct text compared = {.ctx = ctx};
    const char *kind;
    json_t *count;
    json_object_foreach (json_object_get(answer, "compared"), kind, count)
        if (json_integer_value(count))
            text_printf(&compared, "%s%s", compared.size ? ", " : "",
                        counted(ctx, (size_t)json_integer_value(count), kind));
    const json_t *ok = json_object_get(answer, "ok");
    if (json_is_false(ok))
        print_text(ctx, STYLE_NO, "%s", counted(ctx, json_array_size(json_object_get(answer, "breaks")), "breaks"));
    else
        print_text(ctx, json_is_true(ok) ? STYLE_YES : STYLE_UNKNOWN, json_is_true(ok) ? "compatible" : "cannot tell");
    print_line(ctx, STYLE_PLAIN, "; compared %s", compared.size ? text_end(&compared) : "nothing");
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    json_t *request =
        json_own(ctx, json_pack("{ss}", "direction", option_choice(call, "direction") ? "forward" : "backward"));
    json_object_set_new(request, "old", file_reference(ctx, call->operands[0]));
    json_object_set_new(request, "new", file_reference(ctx, call->operands[1]));
    struct reply reply = ask_with_files(ctx, "compat", request, NULL);
    return print_answer(call, &reply, NULL, show);
}

const struct command command_compat = {
    .name = "compat",
    .summary = "Say whether a new model, checkpoint or list of schemas breaks users of the old one",
    .operands = "OLD NEW",
    .least_operands = 2,
    .most_operands = 2,
    .options = OPTIONS({"direction", "backward|forward", "forward asks whether OLD can stand in for NEW", "backward"},
                       JSON_OPTION),
    .details =
        "Each side is a model file, a checkpoint, a folder of shards or an interface saved by `shaped model --json`,\n"
        "in any mix of formats. Two text files with one operator schema a line are compared as lists.",
    .examples = FIELDS("shaped compat baseline.json model.onnx", "shaped compat old.safetensors new.pt",
                       "shaped compat old-schemas.txt new-schemas.txt"),
    .run = run,
};
