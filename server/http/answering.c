/* server/http/answering.c: choosing where a request is answered, and charging for what it needs there. */
#include "server/http/answering.h"

#include "api/files/form.h"
#include "server/http/admission.h"
#include "server/http/batch.h"
#include "server/http/memo.h"
#include "server/runtime/engine.h"

/* ---- URL parameters ---- */

static bool is_fail(const char *key)
{
    return !strcmp(key, "fail");
}

static void note_fail(struct request_trace *trace, const char *value)
{
    bool is_on = !value || !*value || !strcmp(value, "1") || !strcasecmp(value, "true");
    bool is_off = !is_on && (!strcmp(value, "0") || !strcasecmp(value, "false"));
    trace->fail_parameter = trace->fail_parameter == FAIL_ABSENT && (is_on || is_off) ? FAIL_GIVEN : FAIL_WRONG;
    trace->fails = is_on;
}

static enum MHD_Result note_parameter(void *argument, enum MHD_ValueKind kind, const char *key, const char *value)
{
    (void)kind;
    struct request_trace *trace = argument;
    if (is_fail(key))
        note_fail(trace, value);
    else if (*key)
        trace->parameters++;
    return MHD_YES;
}

struct parameters {
    /* Each takes more than 32 bytes of a connection's memory. */
    struct url_parameter items[CONNECTION_MEMORY / 32];
    size_t count;
};

static enum MHD_Result keep_parameter(void *argument, enum MHD_ValueKind kind, const char *key, const char *value)
{
    (void)kind;
    struct parameters *parameters = argument;
    if (*key && !is_fail(key))
        parameters->items[parameters->count++] = (struct url_parameter){key, value};
    return parameters->count < COUNT(parameters->items) ? MHD_YES : MHD_NO;
}

/* ---- Queries ---- */

static struct reply run_form(struct exchange *exchange, struct context *ctx, const struct parameters *parameters)
{
    struct request_trace *trace = &exchange->trace;
    struct reply refusal;
    if (trace->is_spooled && !admit_to_spool(exchange, ctx, &refusal))
        return refusal;
    struct source held = {exchange->body.size, exchange->body.size ? exchange->body.data : ""};
    struct form form = {trace->form_type, trace->is_spooled ? spool_source(trace->spool) : &held, parameters->items,
                        parameters->count};
    return query_run_form(ctx, trace->route->query, &form);
}

/* The request may name files under `root`, unless that is NULL. */
static struct reply run_query(struct exchange *exchange, struct context *ctx, const char *root)
{
    struct parameters parameters;
    parameters.count = 0;
    if (exchange->trace.parameters)
        mhd.MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, keep_parameter, &parameters);
    struct file body = {exchange->body.data, exchange->body.size};
    struct reply reply = exchange->trace.form_type ? run_form(exchange, ctx, &parameters)
                                                   : query_run_under(ctx, root, exchange->trace.route->query, body,
                                                                     parameters.items, parameters.count);
    exchange->trace.job_bytes = engine_job_bytes();
    return reply;
}

/* A large answer is charged for as long as the client takes to read it. */
static void keep_reply(struct exchange *exchange, struct context *ctx, const struct reply *reply)
{
    if (exchange_charge(exchange, ctx, reply->size > SMALL_REQUEST ? reply->size : 0))
        exchange_reply(exchange, reply);
}

/* Returns false if the request turns out to be heavy, or to name a file under the root. So a loop never waits for that
 * disk, and the memo never holds an answer about a file. */
static bool answer_light_query(struct exchange *exchange)
{
    struct loop *loop = exchange->loop;
    struct request_trace *trace = &exchange->trace;
    struct memo_key key = {trace->route->query, {exchange->body.data, exchange->body.size}};
    /* A draining daemon adds a header to each response, so it shares none. */
    if (loop->memo && !trace->parameters && key.body.size && !loop->service->draining) {
        const struct request_outcome *known = memo_find(loop->memo, &key);
        trace->memo = known ? MEMO_HIT : MEMO_MISS;
        if (known) {
            trace->outcome = *known;
            return true;
        }
    }
    struct reply reply = run_query(exchange, loop->ctx, NULL);
    if (loop->ctx->overworked || (reply.names_file && loop->service->settings.root)) {
        trace->memo = MEMO_UNUSED;
        return false;
    }
    keep_reply(exchange, loop->ctx, &reply);
    if (trace->memo == MEMO_MISS && trace->outcome.status != MHD_HTTP_SERVICE_UNAVAILABLE)
        memo_offer(loop->memo, &key, &reply);
    return true;
}

/* ---- Workers ---- */

static void resume(void *exchange)
{
    exchange_resume(exchange);
}

static void answer_heavy_query(struct task *task, struct context *ctx)
{
    struct exchange *exchange = (struct exchange *)task;
    size_t for_body = exchange->trace.charged;
    struct reply reply = engine_settle(run_query(exchange, ctx, exchange->loop->service->settings.root), for_body);
    keep_reply(exchange, ctx, &reply);

    context_restart(ctx);
    buffer_free(&exchange->body);
    spool_free(exchange->trace.spool);
    exchange->trace.spool = NULL;
    budget_give(&exchange->loop->service->budget, for_body);
    exchange->trace.charged -= for_body;
    loop_post(exchange->loop, resume, exchange);
}

static bool hand_to_worker(struct exchange *exchange)
{
    exchange_suspend(exchange);
    exchange->task.run = answer_heavy_query;
    workers_submit(exchange->loop->service->workers, &exchange->task);
    return false;
}

/* ---- Choosing ---- */

static bool refuse_fail_parameter(struct exchange *exchange)
{
    context_restart(exchange->loop->ctx);
    struct reply refusal = reply_problem(exchange->loop->ctx, MHD_HTTP_BAD_REQUEST,
                                         "give the URL parameter \"fail\" once: alone, or as true or false", NULL);
    exchange_reply(exchange, &refusal);
    return true;
}

bool answer_request(struct exchange *exchange)
{
    struct request_trace *trace = &exchange->trace;
    const struct query *query = trace->route->query;
    if (trace->route->get) {
        route_answer(exchange);
        return true;
    }
    mhd.MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, note_parameter, trace);
    if (trace->fail_parameter == FAIL_WRONG)
        return refuse_fail_parameter(exchange);
    if (!query)
        return batch_answer(exchange);
    trace->fails |= query->always_fails;
    bool looks_light = exchange->body.size <= SMALL_REQUEST && query->input == INPUT_JSON && !trace->form_type;
    return (looks_light && answer_light_query(exchange)) || hand_to_worker(exchange);
}
