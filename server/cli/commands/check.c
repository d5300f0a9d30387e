/* server/cli/commands/check.c: `shaped check`, for a file of assertions or a Triton model repository. */
#include "server/cli/check_report.h"
#include "server/cli/output.h"
#include "server/runtime/folder.h"
#include "server/runtime/input.h"
#include "server/runtime/local_files.h"
#include "server/runtime/triton_repository.h"

/* Follows the checks through their file, which jansson keeps no positions for. */
struct locator {
    const char *at, *end;
    size_t line;
};

/* The line of the next string that spells this name, or 0 if it is written with other escapes. */
static size_t line_of(struct context *ctx, struct locator *locator, const char *name)
{
    struct text quoted = {.ctx = ctx};
    text_quoted(&quoted, name, strlen(name));
    const char *found = memmem(locator->at, (size_t)(locator->end - locator->at), quoted.data, quoted.size);
    for (const char *stop = found ? found : locator->end; locator->at < stop; locator->at++)
        locator->line += *locator->at == '\n';
    return found ? locator->line : 0;
}

static void add_findings(struct context *ctx, struct check_result *result, const json_t *list,
                         struct check_finding place, const char *prefix)
{
    size_t index;
    const json_t *item;
    json_array_foreach (list, index, item) {
        const char *reason = string_in(item, "reason"), *example = string_in(item, "example");
        place.rule = string_in(item, "rule");
        place.fix = place.verdict == YES ? NULL : string_in(item, "fix");
        place.message = formatted(ctx, "%s%s%s%s", prefix, reason ? reason : string_in(item, "path"),
                                  example ? "; for example " : "", example ? example : "");
        PUSH(ctx, &result->findings, place);
    }
}

static struct check_result result_of(struct context *ctx, const json_t *checked, struct check_finding place)
{
    struct check_result result = {string_in(checked, "name")};
    const json_t *ok = json_object_get(checked, "ok"), *answer = json_object_get(checked, "answer");
    const char *reason = string_in(checked, "reason"), *own_reason = string_in(answer, "reason");
    place.verdict = json_is_null(ok) ? UNKNOWN : NO;
    if (reason && own_reason && !strcmp(reason, own_reason))
        add_findings(ctx, &result, json_object_get(answer, json_is_null(ok) ? "unchecked" : "breaks"), place, "");
    if (reason && !result.findings.count)
        PUSH(ctx, &result.findings, {place.verdict, NULL, place.file, place.line, reason, string_in(answer, "fix")});
    place.verdict = YES;
    add_findings(ctx, &result, json_object_get(answer, "unused_waivers"), place, "this waiver matches nothing: ");
    return result;
}

static int check_file(struct invocation *call, const char *path, enum report_format format)
{
    struct context *ctx = call->ctx;
    const char *subject = input_name(path);
    struct file file = input_read(ctx, path);
    json_t *request = json_parse(ctx, file.bytes, file.size, subject);
    earn(ctx, file.size);
    struct reply reply = ask_with_files(ctx, "check", request, path_folder(ctx, path));
    if (format == REPORT_JSON)
        return print_reply(&reply);
    if (reply.status != 200)
        return print_problem(ctx, &reply, subject);

    check_report report = {0};
    struct locator locator = {file.bytes, file.bytes + file.size, 1};
    const json_t *results = json_object_get(json_parse(ctx, reply.body, reply.size, "the answer"), "results"), *checked;
    size_t index;
    json_array_foreach (results, index, checked) {
        struct check_finding place = {.file = subject, .line = line_of(ctx, &locator, string_in(checked, "name"))};
        PUSH(ctx, &report, result_of(ctx, checked, place));
    }
    return print_check_report(ctx, &report, subject, format);
}

static int run(struct invocation *call)
{
    const char *path = call->operands[0];
    enum report_format format =
        option_given(call, "json") ? REPORT_JSON : (enum report_format)option_choice(call, "format");
    if (!is_triton_path(path))
        return check_file(call, path, format);
    check_report report = {0};
    triton_check_repository(call->ctx, path, &report);
    return print_check_report(call->ctx, &report, path, format);
}

const struct command command_check = {
    .name = "check",
    .summary = "Run a file of named assertions, or check a Triton model repository",
    .operands = "FILE|MODEL_REPOSITORY",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS({"format", "text|json|junit|github", "how to print the results", "text"}, JSON_OPTION),
    .details =
        "A check file may name other files, relative to itself. In a folder, each config.pbtxt is checked against its\n"
        "ONNX model, and each ensemble's edges against its steps.",
    .examples = FIELDS("shaped check shapes.json", "shaped check shapes.json --format junit > report.xml",
                       "shaped check model_repository"),
    .run = run,
};
