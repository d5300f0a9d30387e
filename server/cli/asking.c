/* server/cli/asking.c: a command's request, asked with this machine's files and printed. */
#include "server/cli/asking.h"

#include "api/files/named_files.h"
#include "api/problem.h"
#include "server/cli/files.h"
#include "server/cli/rewording.h"
#include "server/runtime/engine.h"

enum report_format chosen_format(const struct invocation *call)
{
    return option_given(call, "json") ? REPORT_JSON : (enum report_format)option_choice(call, "format");
}

/* A new string. Fails, calling it `what`, if it is not UTF-8. */
static json_t *json_text(struct context *ctx, const char *text, size_t size, const char *what)
{
    json_t *string = size && memchr(text, 0, size) ? NULL : json_stringn(size ? text : "", size);
    if (!string)
        fail(ctx, "%s is not UTF-8 text", what);
    return string;
}

json_t *typed_value(struct context *ctx, const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_text(ctx, text, strlen(text), formatted(ctx, "\"%.80s\"", text));
}

json_t *file_reference(struct context *ctx, const char *path)
{
    return json_pack("{so}", "file", json_text(ctx, path, strlen(path), formatted(ctx, "the path \"%.200s\"", path)));
}

json_t *container_at(json_t *request, const char *field, json_t *(*make)(void))
{
    if (!json_object_get(request, field))
        json_object_set_new(request, field, make());
    return json_object_get(request, field);
}

void add_option_fields(const struct invocation *call, json_t *request)
{
    static const char *const names[] = {"dim", "operators", "waive", "runtime", "budget", "solve", "function"};
    struct context *ctx = call->ctx;
    for (size_t i = 0; i < COUNT(names); i++) {
        bool names_files = !strcmp(names[i], "operators");
        for (const char *const *value = option_values(call, names[i]); *value; value++) {
            struct file text = names_files ? command_file(ctx, *value) : (struct file){*value, strlen(*value)};
            json_array_append_new(
                container_at(request, names[i], json_array),
                json_text(ctx, text.bytes, text.size, names_files ? *value : formatted(ctx, "--%s", names[i])));
        }
    }
}

const struct query *command_own_query(const struct invocation *call)
{
    return query_named(call->ctx, call->command->name, strlen(call->command->name));
}

static void settle(struct context *ctx, void *store)
{
    lent_store_settle(ctx, store);
}

struct reply ask_with_files(const struct invocation *call, const struct query *query, json_t *request,
                            const char *folder)
{
    struct context *ctx = call->ctx;
    struct named_files *files = scratch_copy(ctx, &(struct named_files){command_store(ctx), folder}, sizeof *files);
    struct reply reply = query_run_with_files(ctx, query, request, files, chosen_format(call) == REPORT_JSON);
    return attempt(ctx, settle, files->store) ? reply : problem_from_fault(&(struct request){.ctx = ctx}, NULL);
}

static void say_problem(struct lines *out, const struct report *report)
{
    say_line(out, STYLE_NO, "%s", report->findings.items[0].reason);
}

const struct report *report_of(struct context *ctx, const struct reply *reply, json_t *request)
{
    if (reply->status == 200)
        return reply->report;
    struct report *report = scratch_copy(ctx, &(struct report){.say = say_problem}, sizeof *report);
    PUSH(ctx, &report->findings,
         {NO, reply->in_file ? "file-unreadable" : NULL, .reason = problem_at_prompt(ctx, reply, request)});
    return report;
}

int print_report(const struct invocation *call, const struct reply *reply, json_t *request, const char *subject)
{
    enum report_format format = chosen_format(call);
    if (format == REPORT_JSON)
        return print_reply(reply);
    const struct report *report = report_of(call->ctx, reply, request);
    if (reply->status != 200)
        print_error(call->ctx, report->findings.items[0].reason);
    /* A program that reads the report should learn of a problem too. */
    if (reply->status == 200 || format != REPORT_TEXT) {
        struct lines out = output_lines(call->ctx);
        render_report(&out, report, call->command->name, path_shown(subject), format);
        print_lines(&out);
    }
    return reply_exit_code(reply);
}

int ask_and_print(const struct invocation *call, json_t *request, const char *subject)
{
    add_option_fields(call, request);
    struct reply reply = ask_with_files(call, command_own_query(call), request, NULL);
    return print_report(call, &reply, request, subject);
}

void with_holder(struct context *ctx, void (*work)(struct context *holder, void *argument), void *argument)
{
    struct context *holder = required(context_new());
    bool worked = attempt(holder, work, argument);
    ctx->fault = holder->fault;
    context_free(holder);
    if (!worked)
        fail_again(ctx);
}
