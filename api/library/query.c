/* api/library/query.c: any query by name, with the bytes that the other doors give. */
#include "api/query.h"
#include "api/library/library.h"
#include "api/problem.h"

struct asking {
    const char *name;
    const void *body;
    size_t size;
    struct context *queries;
    struct reply reply;
};

/* A binary answer ends in a filler, which a caller wants as bytes. */
static void join_filler(struct context *ctx, void *argument)
{
    struct reply *reply = argument;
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

/* The name and its parameters are read in `ctx`, since the query's own job starts by emptying its scratch. */
static void ask(struct context *ctx, void *argument)
{
    struct asking *asking = argument;
    const char *name = given_pointer(ctx, asking->name, "the query's name");
    char *rest = scratch_string(ctx, name, strlen(name));
    name = strsep(&rest, "?");
    const struct query *query = query_named(ctx, name, strlen(name));
    VECTOR(struct url_parameter) parameters = {0};
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *key = strsep(&value, "=");
        if (*key)
            PUSH(ctx, &parameters, {key, value});
    }
    const char *body = asking->size ? given_pointer(ctx, asking->body, "the request") : "";
    asking->reply = query_run(asking->queries, query, body, asking->size, parameters.items, parameters.count);
    if (asking->reply.filler.size && !attempt(asking->queries, join_filler, &asking->reply))
        asking->reply = problem_from_fault(&(struct request){.ctx = asking->queries}, NULL);
}

shaped_verdict shaped_query(shaped_context *context, const char *name, const void *body, size_t size,
                            shaped_answer *answer)
{
    static const char no_memory[] = "{\"status\":503,\"detail\":\"the system has no memory to spare\"}\n";
    if (answer)
        *answer = (shaped_answer){503, "application/problem+json", no_memory, sizeof no_memory - 1};
    ENTER(context, SHAPED_FAILED);
    if (!context->queries && !(context->queries = context_new()))
        fail_memory(ctx);

    struct asking asking = {name, body, size, context->queries};
    if (!attempt(ctx, ask, &asking)) {
        context_restart(asking.queries);
        asking.queries->fault = ctx->fault;
        asking.reply = problem_from_fault(&(struct request){.ctx = asking.queries}, NULL);
    }
    if (asking.reply.status != 200)
        ctx->fault = asking.queries->fault;
    if (answer)
        *answer = (shaped_answer){asking.reply.status, asking.reply.content_type, asking.reply.body, asking.reply.size};
    return (shaped_verdict)reply_exit_code(&asking.reply);
}
