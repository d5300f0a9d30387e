/* server/cli/commands/ops.c: `shaped ops`, the operators that have rules. */
#include "api/json/graph_json.h"
#include "server/cli/output.h"

static void show_operators(struct invocation *call, json_t *answer)
{
    struct lines out = output_lines(call->ctx);
    const char *set;
    json_t *list;
    json_object_foreach (answer, set, list) {
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *name = json_string_value(json_object_get(json_array_get(list, i), "name"));
            const char *detail = json_string_value(json_object_get(json_array_get(list, i), "detail"));
            if (call->operand_count && !strcasestr(name, call->operands[0]) && strcasecmp(set, call->operands[0]) != 0)
                continue;
            say(&out, STYLE_PLAIN, "%-6s  %s", set, name);
            say_line(&out, STYLE_DIM, "%s%s", detail ? "  " : "", detail ? detail : "");
        }
    }
    print_lines(&out);
}

static int run(struct invocation *call)
{
    struct text out = {.ctx = call->ctx};
    if (call->operand_count && option_given(call, "json"))
        fail(call->ctx, "--json lists every operator; leave out \"%.80s\"", call->operands[0]);
    put_operators(&out);
    if (option_given(call, "json"))
        fputs(text_end(&out), stdout);
    else
        show_operators(call, json_parse(call->ctx, out.data, out.size, "the list"));
    return EXIT_YES;
}

const struct command command_ops = {
    .name = "ops",
    .summary = "List the operators that have rules",
    .operands = "[TEXT]",
    .most_operands = 1,
    .options = OPTIONS(JSON_OPTION),
    .details = "Lists those whose names hold TEXT, or those of the set \"torch\", \"onnx\", \"coreml\" or \"tflite\".",
    .examples = FIELDS("shaped ops conv", "shaped ops onnx"),
    .run = run,
};
