/* server/cli/several.c: each file is a job of its own, so many files take the memory of one. A second context holds
 * what must outlast those jobs. */
#include "server/cli/several.h"

#include "api/json/answer.h"
#include "api/problem.h"
#include "server/cli/asking.h"
#include "server/runtime/slice.h"

struct series {
    const struct invocation *call;
    enum report_format format;
    struct file request; /* as JSON, since the options' files may be pipes that can be read only once */
    struct report all;   /* with a section for each file */
    struct text results; /* the same in JSON */
    int exit_code;

    const char *path; /* the file in hand */
    struct reply reply;
    finding_vector remarks;
};

static const char *held(struct context *holder, const char *text)
{
    return text ? formatted(holder, "%s", text) : NULL;
}

static void remark_on_fault(struct context *ctx, void *argument)
{
    struct series *series = argument;
    series->remarks = report_remarks(ctx, report_of(ctx, &series->reply, NULL));
}

static void answer_file(struct context *ctx, void *argument)
{
    struct series *series = argument;
    json_t *request = json_parse(ctx, series->request.bytes, series->request.size, "the request");
    json_object_update(request, json_own(ctx, file_reference(ctx, series->path)));
    series->reply = ask_with_files(series->call, command_own_query(series->call), request, NULL);
    series->remarks = report_remarks(ctx, report_of(ctx, &series->reply, request));
}

/* Returns false if not even the problem could be told. */
static bool run_job(struct context *ctx, struct series *series)
{
    context_forget(ctx);
    if (attempt(ctx, answer_file, series))
        return true;
    context_restart(ctx);
    series->reply = problem_from_fault(&(struct request){.ctx = ctx}, NULL);
    return attempt(ctx, remark_on_fault, series);
}

static void add_section(struct context *holder, struct series *series)
{
    struct section section = {path_shown(series->path), .file = path_shown(series->path)};
    for (size_t i = 0; i < series->remarks.count; i++) {
        const struct finding *found = &series->remarks.items[i];
        PUSH(holder, &section.findings,
             {found->verdict, held(holder, found->rule), .reason = held(holder, found->reason),
              .fix = held(holder, found->fix)});
    }
    PUSH(holder, &series->all.sections, section);
    findings_append(holder, &series->all.findings, &section.findings);
}

static void add_result(struct series *series)
{
    const struct reply *reply = &series->reply;
    struct text *out = &series->results;
    put_open(out, NULL, '{');
    put_string(out, "name", path_shown(series->path));
    put_truth(out, "ok", reply->status == 200 ? reply->verdict : NO);
    put_start(out, "answer");
    text_add(out, reply->body, reply->size - 1);
    put_close(out, '}');
}

static void print_all(struct context *holder, struct series *series)
{
    struct lines out = output_lines(holder);
    if (series->format == REPORT_JSON) {
        put_open(&out.text, NULL, '{');
        put_truth(&out.text, "ok", findings_verdict(&series->all.findings));
        put_tally(&out.text, &series->all.sections);
        put_open(&out.text, "results", '[');
        text_add(&out.text, series->results.data, series->results.size);
        text_put(&out.text, "]}\n");
    } else {
        render_report(&out, &series->all, series->call->command->name, series->call->command->name, series->format);
    }
    print_lines(&out);
}

static void ask_each(struct context *holder, void *argument)
{
    struct series *series = argument;
    const struct invocation *call = series->call;
    series->request.bytes = scratch_copy(holder, series->request.bytes, series->request.size);
    series->results = (struct text){.ctx = holder};
    for (size_t i = 0; i < call->operand_count; i++) {
        series->path = call->operands[i];
        if (!run_job(call->ctx, series))
            fail_memory(holder);
        add_section(holder, series);
        if (series->format == REPORT_JSON)
            add_result(series);
        series->exit_code = worse_exit_code(series->exit_code, reply_exit_code(&series->reply));
    }
    print_all(holder, series);
}

int ask_about_each(const struct invocation *call, json_t *request)
{
    if (call->operand_count == 1)
        return ask_and_print(call, request, call->operands[0]);
    add_option_fields(call, request);
    const char *text = json_dumps(request, JSON_COMPACT); /* in the job's memory */
    struct series series = {call, chosen_format(call), {text, strlen(text)}, {.say = say_sections}};
    with_holder(call->ctx, ask_each, &series);
    return series.exit_code;
}
