/* server/cli/commands/check.c: `shaped check`, for a file of assertions or a Triton model repository. */
#include "api/files/local_store.h"
#include "api/queries/repository.h"
#include "server/cli/asking.h"
#include "server/cli/files.h"
#include "triton/triton.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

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

struct check_file {
    const char *path;
    struct file text;
    json_t *request;
};

static void read_checks(struct context *ctx, void *argument)
{
    struct check_file *file = argument;
    file->text = command_file(ctx, file->path);
    file->request = json_parse(ctx, file->text.bytes, file->text.size, path_shown(file->path));
    earn(ctx, file->text.size);
}

static void open_as_model(struct context *ctx, void *path)
{
    struct store *store = command_store(ctx);
    if (!store_has_file(ctx, store, path) || model_open(ctx, store, path)->written)
        fail(ctx, "it is no model file");
}

/* Passes on the fault of reading a check file, unless the file is a model. */
static _Noreturn void fail_unreadable(struct context *ctx, const char *path)
{
    struct fault fault = ctx->fault;
    context_forget(ctx);
    if (attempt(ctx, open_as_model, (char *)path))
        fail(ctx, "%.200s is a model, not a check file or a Triton repository; run shaped verify on it", path);
    ctx->fault = fault;
    fail_again(ctx);
}

static int print_problem(struct context *ctx, const char *path, const struct reply *problem)
{
    json_t *fields = json_parse(ctx, problem->body, problem->size, "the problem");
    const char *pointer = string_in(fields, "pointer");
    const char *place = *pointer ? formatted(ctx, "at %s: ", pointer) : "";
    print_error(ctx, formatted(ctx, "%s: %s%s", path_shown(path), place, string_in(fields, "detail")));
    return EXIT_PROBLEM;
}

static int check_file(struct invocation *call, const char *path)
{
    struct context *ctx = call->ctx;
    struct check_file file = {path};
    if (!attempt(ctx, read_checks, &file))
        fail_unreadable(ctx, path);
    for (const char *const *name = FIELDS("waive", "operators", "runtime"); *name; name++)
        if (*option_values(call, *name))
            fail(ctx, "--%s is for a model repository; in a check file, give a check the field \"%s\"", *name, *name);
    struct reply reply = ask_with_files(call, command_own_query(call), file.request, path_folder(ctx, path));
    if (reply.status != 200 && chosen_format(call) == REPORT_TEXT)
        return print_problem(ctx, path, &reply);

    struct locator locator = {file.text.bytes, file.text.bytes + file.text.size, 1};
    for (size_t i = 0; reply.status == 200 && i < reply.report->sections.count; i++) {
        const struct section *section = &reply.report->sections.items[i];
        size_t line = line_of(ctx, &locator, section->name);
        for (size_t j = 0; line && j < section->findings.count; j++) {
            section->findings.items[j].file = path_shown(path);
            section->findings.items[j].line = line;
        }
    }
    return print_report(call, &reply, NULL, path);
}

/* A model is named after its folder, so "." and ".." will not do for one. */
static const char *named_folder(struct context *ctx, struct store *store, const char *path)
{
    const char *folder = store_has_folder(ctx, store, path) ? path : path_folder(ctx, path);
    const char *name = path_name(path_folder(ctx, path_join(ctx, folder, "x")));
    if ((strcmp(name, ".") != 0 && strcmp(name, "..") != 0) ||
        !store_has_file(ctx, store, path_join(ctx, folder, "config.pbtxt")))
        return path;
    const char *resolved = realpath(folder, scratch(ctx, PATH_MAX));
    if (!resolved)
        local_fail(ctx, folder, errno);
    return resolved;
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    const char *path = call->operands[0];
    struct store *store = command_store(ctx);
    if (!triton_takes_path(ctx, store, path))
        return check_file(call, path);
    json_t *request = json_own(ctx, file_reference(ctx, named_folder(ctx, store, path)));
    add_option_fields(call, request);
    struct reply reply = ask_with_files(call, &query_repository, request, NULL);
    return print_report(call, &reply, request, path);
}

const struct command command_check = {
    .name = "check",
    .summary = "Run a file of named assertions, or check a Triton model repository",
    .operands = "FILE|MODEL_REPOSITORY",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS(RUNTIME_OPTION, OPERATORS_OPTION, WAIVE_OPTION, FORMAT_OPTIONS),
    .details =
        "A check file may name other files, relative to itself. In a folder, each config.pbtxt is checked against its\n"
        "ONNX model's graph, and requests are followed through each ensemble.",
    .examples = FIELDS("shaped check shapes.json", "shaped check shapes.json --format junit > report.xml",
                       "shaped check model_repository"),
    .run = run,
};
