/* api/library/asking.c: running a query for a caller, and the report that the caller gets. */
#include "api/library/asking.h"

#include "api/files/lent_store.h"
#include "api/files/named_files.h"
#include "api/problem.h"
#include "api/report/words.h"
#include "base/portable.h"

#include <assert.h>

static_assert((int)SHAPED_FORMAT_TEXT == REPORT_TEXT && (int)SHAPED_FORMAT_JSON == REPORT_JSON &&
                  (int)SHAPED_FORMAT_JUNIT == REPORT_JUNIT && (int)SHAPED_FORMAT_GITHUB == REPORT_GITHUB &&
                  (int)SHAPED_FORMAT_MARKDOWN == REPORT_MARKDOWN,
              "public formats are report formats");

/* ---- Running ---- */

struct running {
    struct reply (*work)(struct context *ctx, void *argument);
    void *argument;
    struct reply reply;
};

/* A binary answer ends in a filler, which a caller wants as bytes. */
static void join_filler(struct context *ctx, struct reply *reply)
{
    if (reply->filler.size > MAX_MEMORY)
        fail_limit(ctx, LIMIT_MEMORY);
    char *body = scratch(ctx, reply->size + reply->filler.size + 1);
    memcpy(body, reply->body, reply->size);
    for (size_t i = 0; i < reply->filler.size; i++)
        body[reply->size + i] = reply->filler.pattern[i % reply->filler.pattern_size];
    reply->size += reply->filler.size;
    body[reply->size] = '\0';
    reply->body = body;
}

static void run(struct context *ctx, void *argument)
{
    struct running *running = argument;
    running->reply = running->work(ctx, running->argument);
    if (running->reply.filler.size)
        join_filler(ctx, &running->reply);
}

static shaped_verdict run_in_plain_locale(shaped_context *context, struct running *running)
{
    ENTER(context, SHAPED_FAILED);
    if (!context->queries && !(context->queries = context_new()))
        fail_memory(ctx);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        fail_memory(ctx);
    locale_t host = uselocale(plain);
    if (!attempt(context->queries, run, running)) {
        context->asked = (struct asked){0};
        running->reply = problem_from_fault(&(struct request){.ctx = context->queries}, NULL);
    }
    uselocale(host);
    freelocale(plain);

    const struct reply *reply = &running->reply;
    if (reply->status != 200)
        ctx->fault = context->queries->fault;
    context->asked.report.answer = (shaped_answer){reply->status, reply->content_type, reply->body, reply->size};
    return context->asked.report.verdict = (shaped_verdict)reply_exit_code(reply);
}

shaped_verdict run_query(shaped_context *context, struct reply (*work)(struct context *ctx, void *argument),
                         void *argument, const shaped_report **report)
{
    static const char problem[] = "{\"status\":503,\"detail\":\"the system has no memory to spare\"}\n";
    static const shaped_report no_memory = {SHAPED_FAILED,
                                            {503, "application/problem+json", problem, sizeof problem - 1}};
    if (context)
        context->asked = (struct asked){0};
    shaped_verdict verdict = run_in_plain_locale(context, &(struct running){work, argument});
    if (report)
        *report = context && context->asked.report.answer.body ? &context->asked.report : &no_memory;
    return verdict;
}

void with_first_engine(shaped_context *context, void (*part)(struct context *, void *), void *argument)
{
    if (attempt(context->engine, part, argument))
        return;
    context->queries->fault = context->engine->fault;
    fail_again(context->queries);
}

/* ---- Findings ---- */

typedef VECTOR(const shaped_finding *) public_finding_vector;

static const shaped_finding *public_finding(struct context *ctx, const struct finding *found, const char *check)
{
    shaped_finding finding = {public_verdict(found->verdict),
                              found->waived,
                              found->rule,
                              found->path,
                              finding_text(ctx, found),
                              found->fix,
                              found->old,
                              found->new,
                              found->example,
                              check};
    return scratch_copy(ctx, &finding, sizeof finding);
}

static void list_findings(struct context *ctx, const struct report *report, shaped_report *into)
{
    static const enum truth order[] = {NO, UNKNOWN, YES};
    section_vector sections = report->sections;
    if (!sections.count)
        PUSH(ctx, &sections, {NULL, findings_folded(ctx, &report->findings)});
    public_finding_vector findings = {0}, notes = {0};
    for (size_t turn = 0; turn < COUNT(order); turn++) {
        for (size_t i = 0; i < sections.count; i++) {
            for (size_t j = 0; j < sections.items[i].findings.count; j++) {
                const struct finding *found = &sections.items[i].findings.items[j];
                public_finding_vector *list = found->waived || found->verdict == YES ? &notes : &findings;
                if (found->verdict == order[turn])
                    PUSH(ctx, list, public_finding(ctx, found, sections.items[i].name));
            }
        }
    }
    into->finding_count = findings.count;
    into->findings = findings.items;
    into->note_count = notes.count;
    into->notes = notes.items;
}

/* ---- Questions ---- */

/* The file that a report is about, as the command of the same name chooses it. */
static const char *subject_of(const struct question *question)
{
    json_t *request = question->request;
    const json_t *places[] = {request, json_object_get(request, "new"), json_object_get(request, "model")};
    for (size_t i = 0; i < COUNT(places); i++)
        if (string_in(places[i], "file"))
            return string_in(places[i], "file");
    return question->query->name;
}

static void fill_report(shaped_context *context, const struct question *question, const struct reply *reply)
{
    struct context *ctx = context->queries;
    struct asked *asked = &context->asked;
    const struct report *report = reply->report;
    bool is_worded = question->format != SHAPED_FORMAT_JSON &&
                     (report || question->format != SHAPED_FORMAT_TEXT || question->query->input == INPUT_FILE);
    if (!report && (is_worded || reply->verdict != YES)) {
        asked->answer = json_parse(ctx, reply->body, reply->size, "the answer");
        report = answer_report(ctx, question->query->name, asked->answer);
    }
    if (report)
        list_findings(ctx, report, &asked->report);
    if (is_worded) {
        struct lines out = {{.ctx = ctx}};
        render_report(&out, report, question->query->name, subject_of(question), (enum report_format)question->format);
        asked->report.text = text_end(&out.text);
    } else if (question->format == SHAPED_FORMAT_JSON) {
        asked->report.text = reply->body;
    }
}

struct reply answer_question(shaped_context *context, const struct question *question)
{
    struct context *ctx = context->queries;
    if ((unsigned)question->format > SHAPED_FORMAT_MARKDOWN)
        fail(ctx, "there is no format %d", (int)question->format);
    struct named_files *files = scratch_copy(ctx, &(struct named_files){question->store}, sizeof *files);
    struct reply reply = query_run_with_files(ctx, question->query, question->request, files, true);
    for (size_t i = 0; i < COUNT(question->lent) && question->lent[i]; i++)
        lent_store_settle(ctx, question->lent[i]);
    if (reply.status == 200 && !question->query->binary)
        fill_report(context, question, &reply);
    return reply;
}

const shaped_store *given_store(struct context *ctx, const shaped_store *store)
{
    shaped_store *copy = NEW(ctx, shaped_store, 1);
    READ_SIZED(ctx, shaped_store, copy, store);
    if (!copy->look || !copy->read)
        fail(ctx, "a store needs the functions `look` and `read`");
    return copy;
}
