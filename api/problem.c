/* api/problem.c: writing problem objects, even when the job has used up its memory. */
#include "api/problem.h"

#include "api/json/answer.h"

static const struct {
    int status;
    const char *title;
} titles[] = {
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {408, "Request Timeout"},
    {413, "Content Too Large"},
    {415, "Unsupported Media Type"},
    {503, "Service Unavailable"},
};

struct problem {
    int status;
    const char *detail, *limit;
    size_t column;
    struct request *request; /* NULL if no field is to blame */
    const char *within;
    struct text out;
};

static void write_problem(struct context *ctx, void *argument)
{
    struct problem *problem = argument;
    struct text *out = &problem->out;
    put_open(out, NULL, '{');
    for (size_t i = 0; i < COUNT(titles); i++)
        if (titles[i].status == problem->status)
            put_string(out, "title", titles[i].title);
    put_int(out, "status", problem->status);
    put_string(out, "detail",
               problem->column ? formatted(ctx, "column %zu: %s", problem->column, problem->detail) : problem->detail);
    const char *pointer = problem->request ? field_pointer(problem->request, problem->request->blame) : "";
    put_string(out, "pointer", problem->within ? formatted(ctx, "%s%s", problem->within, pointer) : pointer);
    if (problem->column)
        put_int(out, "column", (int64_t)problem->column);
    if (problem->limit)
        put_string(out, "limit", problem->limit);
    text_put(out, "}\n");
    text_end(out);
}

static struct reply reply_of(struct context *ctx, struct problem problem)
{
    static const char no_memory[] = "{\"title\":\"Service Unavailable\",\"status\":503,"
                                    "\"detail\":\"the system has no memory to spare\",\"pointer\":\"\"}\n";
    struct reply reply = {.content_type = "application/problem+json"};

    /* The job may be at its limit on memory, so the problem is charged as if the job had used none. */
    size_t uncharged = ctx->lasting_before;
    ctx->lasting_before += context_held(ctx);
    problem.out = (struct text){.ctx = ctx};
    bool written = attempt(ctx, write_problem, &problem);
    ctx->lasting_before = uncharged;

    reply.status = written ? problem.status : 503;
    reply.body = written ? problem.out.data : no_memory;
    reply.size = written ? problem.out.size : sizeof no_memory - 1;
    return reply;
}

struct reply problem_from_fault(struct request *request, const char *within)
{
    static const int statuses[] = {[FAULT_INVALID] = 400, [FAULT_LIMIT] = 413, [FAULT_MEMORY] = 503};
    const struct fault *fault = &request->ctx->fault;
    bool in_file = fault->in_file;
    struct reply reply =
        reply_of(request->ctx, (struct problem){
                                   .status = statuses[fault->kind],
                                   .detail = fault->detail,
                                   .limit = fault->kind == FAULT_LIMIT ? limit_rows[fault->limit].name : NULL,
                                   .column = fault->column,
                                   .request = request,
                                   .within = within,
                               });
    reply.in_file = in_file;
    return reply;
}

struct reply reply_problem(struct context *ctx, int status, const char *detail, const char *limit)
{
    return reply_of(ctx, (struct problem){.status = status, .detail = detail, .limit = limit});
}
