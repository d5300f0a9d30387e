/* server/cli/asking.c: a command's request, asked with this machine's files and printed. */
#include "server/cli/asking.h"

#include "api/files/local_store.h"
#include "api/files/named_files.h"

enum report_format chosen_format(const struct invocation *call)
{
    return option_given(call, "json") ? REPORT_JSON : (enum report_format)option_choice(call, "format");
}

json_t *json_text(struct context *ctx, const char *text, size_t size, const char *what)
{
    json_t *string = size && memchr(text, 0, size) ? NULL : json_stringn(size ? text : "", size);
    if (!string)
        fail(ctx, "%s is not UTF-8 text", what);
    return string;
}

json_t *file_reference(struct context *ctx, const char *path)
{
    return json_pack("{so}", "file", json_text(ctx, path, strlen(path), formatted(ctx, "the path \"%.200s\"", path)));
}

void add_option_fields(const struct invocation *call, json_t *request)
{
    static const char *const names[] = {"dim", "operators", "waive", "runtime", "budget", "solve", "function"};
    struct context *ctx = call->ctx;
    for (size_t i = 0; i < COUNT(names); i++) {
        bool names_files = !strcmp(names[i], "operators");
        for (const char *const *value = option_values(call, names[i]); *value; value++) {
            struct file text = names_files ? local_file(ctx, *value) : (struct file){*value, strlen(*value)};
            if (!json_object_get(request, names[i]))
                json_object_set_new(request, names[i], json_array());
            json_array_append_new(
                json_object_get(request, names[i]),
                json_text(ctx, text.bytes, text.size, names_files ? *value : formatted(ctx, "--%s", names[i])));
        }
    }
}

struct reply ask_with_files(const struct invocation *call, const struct query *query, json_t *request,
                            const char *folder)
{
    struct named_files *files =
        scratch_copy(call->ctx, &(struct named_files){local_store(call->ctx), folder}, sizeof *files);
    return query_run_with_files(call->ctx, query, request, files, chosen_format(call) == REPORT_JSON);
}

int print_report(const struct invocation *call, const struct reply *reply, const char *subject)
{
    if (chosen_format(call) == REPORT_JSON)
        return print_reply(reply);
    if (reply->status != 200)
        return print_problem(call->ctx, reply, NULL);
    struct lines out = output_lines(call->ctx);
    render_report(&out, reply->report, call->command->name, path_shown(subject), chosen_format(call));
    print_lines(&out);
    return reply_exit_code(reply);
}

int ask_and_print(const struct invocation *call, json_t *request, const char *subject)
{
    add_option_fields(call, request);
    struct reply reply =
        ask_with_files(call, query_named(call->ctx, call->command->name, strlen(call->command->name)), request, NULL);
    return print_report(call, &reply, subject);
}
