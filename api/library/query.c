/* api/library/query.c: any query by name, with the bytes that the daemon and the command give. */
#include "api/files/lent_store.h"
#include "api/json/pointer.h"
#include "api/library/asking.h"
#include "api/report/words.h"

struct asking {
    shaped_context *context;
    const char *name;
    const void *body;
    size_t size;
    const shaped_ask_options *options;
};

static const struct query *given_query(struct context *ctx, const char *name)
{
    name = given_pointer(ctx, name, "the query's name");
    return query_named(ctx, name, strlen(name));
}

static const char *given_body(struct context *ctx, const struct asking *asking)
{
    return asking->size ? given_pointer(ctx, asking->body, "the request") : "";
}

/* ---- As over HTTP ---- */

struct address {
    const char *text;
    const struct query *query;
    VECTOR(struct url_parameter) parameters;
};

static void read_address(struct context *ctx, void *argument)
{
    struct address *address = argument;
    char *rest = address->text ? formatted(ctx, "%s", address->text) : NULL;
    address->query = given_query(ctx, strsep(&rest, "?"));
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *key = strsep(&value, "=");
        if (*key)
            PUSH(ctx, &address->parameters, {key, value});
    }
}

/* The address is read by the first engine, since the query's own job starts by emptying its scratch. */
static struct reply answer_body(struct context *ctx, void *argument)
{
    const struct asking *asking = argument;
    struct address address = {asking->name};
    context_restart(ctx);
    with_first_engine(asking->context, read_address, &address);
    return query_run(ctx, address.query, given_body(ctx, asking), asking->size, address.parameters.items,
                     address.parameters.count);
}

shaped_verdict shaped_query(shaped_context *context, const char *name, const void *body, size_t size,
                            shaped_answer *answer)
{
    const shaped_report *report;
    shaped_verdict verdict = run_query(context, answer_body, &(struct asking){context, name, body, size}, &report);
    if (answer)
        *answer = report->answer;
    return verdict;
}

/* ---- With files ---- */

static struct reply answer_request(struct context *ctx, void *argument)
{
    const struct asking *asking = argument;
    start_job(ctx, asking->size);
    shaped_ask_options options;
    READ_SIZED(ctx, shaped_ask_options, &options, asking->options);
    for (size_t i = 0; i < options.held_count; i++) {
        options.held = given_pointer(ctx, options.held, "the list of held files");
        given_pointer(ctx, options.held[i].name, "the name of a held file");
        if (options.held[i].size)
            given_pointer(ctx, options.held[i].bytes, "the content of a held file");
    }
    struct question question = {given_query(ctx, asking->name), .format = options.format};
    question.request = json_parse(ctx, given_body(ctx, asking), asking->size, "the request");
    earn(ctx, asking->size);
    question.store = question.lent[0] =
        lent_store(ctx, options.store ? given_store(ctx, options.store) : NULL, options.held, options.held_count);
    return answer_question(asking->context, &question);
}

shaped_verdict shaped_ask(shaped_context *context, const char *name, const char *request, size_t size,
                          const shaped_ask_options *options, const shaped_report **report)
{
    return run_query(context, answer_request, &(struct asking){context, name, request, size, options}, report);
}

/* ---- Reading answers ---- */

const char *shaped_answer_text(shaped_context *context, const char *name, const char *answer, size_t size)
{
    ENTER(context, NULL);
    const struct query *query = given_query(ctx, name);
    if (query->report || query->binary)
        fail(ctx, "\"%s\" is no query about types; %s", name,
             query->report ? "its report has its text" : "it answers with a file");
    json_t *json = json_parse(ctx, given_pointer(ctx, answer, "the answer"), size, "the answer");
    if (!json_object_get(json, "ok"))
        fail(ctx, "this is no answer, since it has no \"ok\"");
    struct lines out = {{.ctx = ctx}};
    render_report(&out, answer_report(ctx, name, json), name, name, REPORT_TEXT);
    return lasting_text(ctx, text_end(&out.text));
}

struct lookup {
    struct asked *asked;
    const char *pointer, *value;
};

static void look_up(struct context *ctx, void *argument)
{
    struct lookup *lookup = argument;
    struct asked *asked = lookup->asked;
    if (!asked->answer)
        asked->answer = json_parse(ctx, asked->report.answer.body, asked->report.answer.size, "the answer");
    json_t *part = json_at(ctx, asked->answer, lookup->pointer);
    if (!part)
        fail(ctx, "the answer has nothing at \"%.200s\"", lookup->pointer);
    if (json_is_string(part)) {
        lookup->value = json_string_value(part);
        return;
    }
    size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15), size = json_dumpb(part, NULL, 0, flags);
    char *text = NEW(ctx, char, size + 1);
    if (!size || json_dumpb(part, text, size, flags) != size)
        fail_memory(ctx);
    lookup->value = text;
}

const char *shaped_report_value(shaped_context *context, const char *pointer)
{
    ENTER(context, NULL);
    if (!context->asked.report.answer.body)
        fail(ctx, "there is no report; ask a question first");
    struct lookup lookup = {&context->asked, given_pointer(ctx, pointer, "the pointer")};
    if (attempt(context->queries, look_up, &lookup))
        return lookup.value;
    ctx->fault = context->queries->fault;
    return NULL;
}
