/* server/cli/commands/verify.c: `shaped verify`, and its report for people. */
#include "server/cli/output.h"
#include "server/runtime/input.h"

enum { MOST_SHOWN = 20 }; /* of each list but the errors */

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void show_variables(struct context *ctx, const char *heading, const json_t *list)
{
    int width = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        size_t size = strlen(text_member(json_array_get(list, i), "name"));
        width = size > (size_t)width && size <= 40 ? (int)size : width;
    }
    if (json_array_size(list))
        print_line(ctx, STYLE_BOLD, "%s", heading);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        print_line(ctx, STYLE_PLAIN, "  %-*s  %s", width, text_member(entry, "name"), text_member(entry, "brief"));
    }
}

/* The ranges that the file gives its names. Those that allow any size say nothing. */
static void show_ranges(struct context *ctx, const json_t *list)
{
    bool first = true;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *dimension = json_array_get(list, i), *max = json_object_get(dimension, "max");
        const char *name = text_member(dimension, "name");
        long long min = json_integer_value(json_object_get(dimension, "min"));
        if (!name || (min <= 1 && !max))
            continue;
        if (first)
            print_line(ctx, STYLE_BOLD, "ranges");
        first = false;
        if (max)
            print_line(ctx, STYLE_PLAIN, "  %lld <= %s <= %lld", min, name, json_integer_value(max));
        else
            print_line(ctx, STYLE_PLAIN, "  %s >= %lld", name, min);
    }
}

static void show_rest(struct context *ctx, size_t count, size_t most)
{
    if (count > most)
        print_line(ctx, STYLE_DIM, "  and %zu more, which --json lists", count - most);
}

static void show_conditions(struct context *ctx, const char *heading, const json_t *list)
{
    if (json_array_size(list))
        print_line(ctx, STYLE_BOLD, "%s", heading);
    for (size_t i = 0; i < json_array_size(list) && i < MOST_SHOWN; i++) {
        const char *node = text_member(json_array_get(list, i), "node");
        print_text(ctx, STYLE_PLAIN, "  %s", text_member(json_array_get(list, i), "condition"));
        print_line(ctx, STYLE_DIM, "%s%s", node ? "  at " : "", node ? node : "");
    }
    show_rest(ctx, json_array_size(list), MOST_SHOWN);
}

static void show_findings(struct context *ctx, enum style style, const char *heading, const json_t *list, size_t most)
{
    size_t count = json_array_size(list);
    if (count)
        print_line(ctx, style, "%s", heading);
    for (size_t i = 0; i < count && i < most; i++) {
        const json_t *finding = json_array_get(list, i);
        const char *node = text_member(finding, "node"), *op = text_member(finding, "op");
        print_text(ctx, STYLE_PLAIN, "  ");
        const char *reason = text_member(finding, "reason");
        bool named = node && !op && !strncmp(reason, node, strlen(node)) && reason[strlen(node)] == ' ';
        if (node && !named)
            print_text(ctx, STYLE_BOLD, op && strcmp(op, node) != 0 ? "%s (%s): " : "%s: ", node, op);
        print_line(ctx, STYLE_PLAIN, "%s", reason);
    }
    show_rest(ctx, count, most);
}

static const char *bytes_text(struct context *ctx, const json_t *size)
{
    enum { LONGEST = 200 };
    if (json_is_integer(size))
        return formatted(ctx, "%lld", json_integer_value(size));
    if (json_string_length(size) > LONGEST)
        return "a long expression, which --json gives and --dim makes a number";
    return json_is_string(size) ? json_string_value(size) : "unknown";
}

static void show_report(struct invocation *call, json_t *answer)
{
    struct context *ctx = call->ctx;
    const json_t *ok = json_object_get(answer, "ok");
    show_variables(ctx, "inputs", json_object_get(answer, "inputs"));
    show_variables(ctx, "outputs", json_object_get(answer, "outputs"));
    show_ranges(ctx, json_object_get(answer, "dimensions"));
    show_conditions(ctx, "requires", json_object_get(answer, "requires"));
    show_conditions(ctx, "a branch, if it runs, requires",
                    json_object_get(json_object_get(answer, "branches"), "requires"));
    print_line(ctx, STYLE_BOLD, "bytes");
    print_line(ctx, STYLE_PLAIN, "  parameters        %s", bytes_text(ctx, json_object_get(answer, "parameter_bytes")));
    print_line(ctx, STYLE_PLAIN, "  peak activations  %s",
               bytes_text(ctx, json_object_get(answer, "peak_activation_bytes")));
    show_findings(ctx, STYLE_BOLD, "assumed", json_object_get(answer, "assumed"), MOST_SHOWN);
    show_findings(ctx, STYLE_UNKNOWN, "unchecked", json_object_get(answer, "unchecked"), MOST_SHOWN);
    show_findings(ctx, STYLE_NO, "errors", json_object_get(answer, "errors"), SIZE_MAX);
    print_text(ctx,
               json_is_true(ok)    ? STYLE_YES
               : json_is_false(ok) ? STYLE_NO
                                   : STYLE_UNKNOWN,
               "%s",
               json_is_true(ok)    ? "yes"
               : json_is_false(ok) ? "no"
                                   : "cannot tell");
    print_line(ctx, STYLE_PLAIN, ": %lld of %lld nodes checked", json_integer_value(json_object_get(answer, "checked")),
               json_integer_value(json_object_get(answer, "nodes")));
}

static void add_text(struct context *ctx, json_t *list, const char *text, size_t size, const char *what)
{
    if (memchr(text, 0, size) || json_array_append_new(list, json_stringn(text, size)) != 0)
        fail(ctx, "%s is not UTF-8 text", what);
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    json_t *fields =
        json_own(ctx, json_pack("{s:[],s:[],s:b}", "dim", "operators", "values", option_given(call, "json")));
    for (const char *const *pair = option_values(call, "dim"); *pair; pair++)
        add_text(ctx, json_object_get(fields, "dim"), *pair, strlen(*pair), "--dim");
    for (const char *const *path = option_values(call, "operators"); *path; path++) {
        struct file file = input_read(ctx, *path);
        add_text(ctx, json_object_get(fields, "operators"), file.size ? file.bytes : "", file.size, *path);
    }
    struct file model = input_read(ctx, call->operands[0]);
    struct reply reply = query_run_json(ctx, query_find("verify", strlen("verify")), fields, &model);
    return print_answer(call, &reply, call->operands[0], show_report);
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Check that an ONNX or .pt2 graph can run, and show what comes out",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS({"dim", "NAME=SIZE", "fix a dimension, by its name or as INPUT[AXIS]"},
                       {"operators", "FILE", "signatures of operators of your own, one to a line"}, JSON_OPTION),
    .details = "Works out every type from the inputs alone, and holds it against what the file declares.",
    .examples = FIELDS("shaped verify model.onnx", "shaped verify model.onnx --dim batch=8",
                       "shaped verify model.pt2 --operators ops.txt --json"),
    .run = run,
};
