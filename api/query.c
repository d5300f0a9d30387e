/* api/query.c: running a query: its request read and checked, its answer framed, its faults made problems. */
#include "api/query.h"

#include "api/files/named_files.h"
#include "api/files/root_store.h"
#include "api/json/answer.h"
#include "api/problem.h"
#include "api/report/report.h"
#include "tensor/scope.h"

enum {
    /* What a context may keep between requests. With less, a mix of operators keeps parsing their schemas anew. */
    LASTING_BUDGET = 2 << 20,
    /* A request this large might come near the limits on work and memory. It starts with empty caches, so that
     * whether it passes them never depends on earlier requests. */
    LARGE_REQUEST = 256 << 10,
};

struct job {
    struct request request;
    struct reply reply;
    struct file body; /* the request, if it is still bytes */
    const struct url_parameter *parameters;
    size_t parameter_count;
    const char *within; /* the pointer to the request inside what was sent, or NULL */
    struct field waive; /* beside the request's own */
    bool unwritten;
    bool is_inner; /* its answer is a line of a batch, or part of a check's */
};

/* `ok` leads the answer but is known last. The longest opening is written first, and a shorter one over its end. */
static const char *const openings[] = {[UNKNOWN] = "{\"ok\":null", [NO] = "{\"ok\":false", [YES] = "{\"ok\":true"};

static enum truth answer_by_report(struct job *job)
{
    struct request *request = &job->request;
    waiver_vector waivers = {0};
    read_waivers(request, request_field(request, "waive"), &waivers);
    read_waivers(request, job->waive, &waivers);
    struct report *report = job->reply.query->report(request);
    apply_waivers(request->ctx, &waivers, &report->findings);
    report->waivers = waivers;
    job->reply.report = report;
    if (!job->unwritten) {
        report->put(&request->out, report);
        put_waived(&request->out, report);
    }
    return findings_verdict(&report->findings);
}

static void answer_once(struct context *ctx, void *argument)
{
    struct job *job = argument;
    struct request *request = &job->request;
    bool binary = job->reply.query->binary;
    request->blame = request->root;
    request->out = (struct text){.ctx = ctx};
    text_reserve(&request->out, 1000);
    if (!binary)
        text_put(&request->out, openings[NO]);

    enum truth verdict = job->reply.query->report ? answer_by_report(job) : job->reply.query->answer(request);

    if (request->is_document && job->is_inner)
        fail(ctx, "this answer is a file of its own, so it cannot be in a batch or a check; ask for it alone");
    size_t skipped = 0;
    if (!binary && !request->is_document) {
        text_put(&request->out, "}\n");
        skipped = strlen(openings[NO]) - strlen(openings[verdict]);
        memcpy(request->out.data + skipped, openings[verdict], strlen(openings[verdict]));
    }
    job->reply.status = 200;
    job->reply.verdict = verdict;
    job->reply.content_type = binary ? "application/octet-stream" : "application/json";
    job->reply.body = text_end(&request->out) + skipped;
    job->reply.size = request->out.size - skipped;
    job->reply.filler = request->filler;
}

/* A file query's fields with those that give its bytes before them. */
static const char *const *with_byte_fields(struct context *ctx, const char *const *fields)
{
    VECTOR(const char *) all = {0};
    PUSH(ctx, &all, "base64");
    PUSH(ctx, &all, "file");
    PUSH(ctx, &all, "variant");
    for (; fields && *fields; fields++)
        PUSH(ctx, &all, *fields);
    PUSH(ctx, &all, NULL);
    return all.items;
}

static void answer_query(struct context *ctx, void *argument)
{
    static const char *const no_fields[] = {NULL};
    struct job *job = argument;
    struct request *request = &job->request;
    const struct query *other = job->reply.query->redirect ? job->reply.query->redirect(request) : NULL;
    const struct query *query = job->reply.query = other ? other : job->reply.query;
    if (query->input == INPUT_FILE && !request->source)
        read_object(request, request->root, with_byte_fields(ctx, query->fields));
    else
        read_object(request, request->root, query->fields ? query->fields : no_fields);
    struct field rules = request_field(request, "rules");
    if (field_given(rules))
        request->rules = (enum rules)(RULES_TORCH + read_choice(request, rules, FIELDS("torch", "jax", "numpy"), -1));
    with_dim_scopes(ctx, answer_once, job);
}

/* URL parameters as a file query's fields: each an array of the strings given for it. */
static json_t *parameters_as_json(struct context *ctx, const struct url_parameter *parameters, size_t count)
{
    json_t *object = json_own(ctx, json_object());
    for (size_t i = 0; i < count; i++) {
        const char *key = parameters[i].key;
        if (!json_object_get(object, key))
            json_object_set_new(object, key, json_array());
        const char *value = parameters[i].value ? parameters[i].value : "";
        if (json_array_append_new(json_object_get(object, key), json_string(value)) != 0)
            fail(ctx, "the URL parameter \"%.80s\" is not UTF-8 text", key);
    }
    return object;
}

/* A file query's body is its file, unless it is JSON with "file" or "base64", which no saved interface has. Returns
 * that JSON, or NULL. A safetensors file may start with a brace too, but has a NUL soon after. */
static json_t *request_in_place_of_file(struct context *ctx, const struct source *body)
{
    struct file head = source_read(ctx, body, 0, FILE_HEAD);
    const char *start = scratch_string(ctx, head.bytes, head.size) + (has_bom(head.bytes, head.size) ? 3 : 0);
    if (memchr(head.bytes, 0, head.size) || start[strspn(start, " \t\r\n")] != '{')
        return NULL;
    struct file text = source_whole(ctx, body);
    if (!memmem(text.bytes, text.size, "\"file\"", 6) && !memmem(text.bytes, text.size, "\"base64\"", 8))
        return NULL;
    struct field request = {.json = json_parse(ctx, text.bytes, text.size, "the request")};
    return holds_file(request) ? request.json : NULL;
}

static void read_file_request(struct context *ctx, struct job *job)
{
    struct request *request = &job->request;
    const struct source *body = request->source ? request->source : source_of_bytes(ctx, job->body);
    json_t *fields = request_in_place_of_file(ctx, body);
    request->source = fields ? NULL : body;
    request->root.json = parameters_as_json(ctx, job->parameters, job->parameter_count);
    if (!fields)
        return;
    earn(ctx, body->size);
    for (size_t i = 0; i < job->parameter_count; i++)
        if (json_object_get(fields, job->parameters[i].key))
            fail(ctx, "\"%.80s\" is both in the URL and in the body; give it once", job->parameters[i].key);
    json_object_update(request->root.json, fields);
}

static void answer_body(struct context *ctx, void *argument)
{
    struct job *job = argument;
    if (job->reply.query->input == INPUT_FILE) {
        read_file_request(ctx, job);
    } else if (job->parameter_count) {
        fail(ctx, "unknown URL parameter \"%.80s\"; this query takes its fields in the body", job->parameters[0].key);
    } else {
        job->request.root.json = json_parse(ctx, job->body.bytes, job->body.size, "the request");
        earn(ctx, job->body.size);
    }
    answer_query(ctx, job);
}

const struct query *read_query(struct request *request, struct field field)
{
    const char *name = read_string(request, field);
    struct field before = blame(request, field);
    const struct query *query = query_named(request->ctx, name, json_string_length(field.json));
    if (query->binary)
        fail(request->ctx, "\"%s\" answers with a file, so it cannot be in a batch or a check; ask for it alone", name);
    blame(request, before);
    return query;
}

static void answer_line(struct context *ctx, void *argument)
{
    struct job *job = argument;
    struct request *request = &job->request;
    request->root.json = json_parse(ctx, job->body.bytes, job->body.size, "the line");
    earn(ctx, job->body.size);
    read_object(request, request->root, FIELDS("query", "request"));

    job->reply.query = read_query(request, request_field(request, "query"));
    struct field inner = request_field(request, "request");
    read_object(request, inner, NULL);

    job->within = "/request";
    job->is_inner = true;
    request->root = request->blame = (struct field){.json = inner.json};
    answer_query(ctx, job);
}

static struct reply run(struct context *ctx, void (*work)(struct context *, void *), struct job *job)
{
    job->request.ctx = ctx;
    if (attempt(ctx, work, job))
        return job->reply;
    struct reply problem = problem_from_fault(&job->request, job->within);
    const char *blamed = job->request.blame.key;
    problem.query = job->reply.query;
    problem.names_file = !job->request.files && blamed && !strcmp(blamed, "file");
    return problem;
}

void start_job(struct context *ctx, size_t request_size)
{
    if (ctx->lasting.held > LASTING_BUDGET || request_size > LARGE_REQUEST)
        context_forget(ctx);
    else
        context_restart(ctx);
}

struct rooted_job {
    struct job job; /* first, so that a job leads here */
    void (*work)(struct context *, void *);
    const char *root;
};

static void answer_with_store(struct context *ctx, struct store *store, void *argument)
{
    struct rooted_job *rooted = argument;
    rooted->job.request.files = scratch_copy(ctx, &(struct named_files){store}, sizeof(struct named_files));
    rooted->work(ctx, &rooted->job);
}

static void answer_under_root(struct context *ctx, void *argument)
{
    with_root_store(ctx, ((struct rooted_job *)argument)->root, answer_with_store, argument);
}

/* The root is lent only at a second try, so that a request that names no file is answered as it is without one. The
 * files may be of any size, so that try starts with empty caches. */
static struct reply run_under(struct context *ctx, const char *root, void (*work)(struct context *, void *),
                              struct job *job)
{
    struct job unstarted = *job;
    start_job(ctx, job->body.size);
    struct reply reply = run(ctx, work, job);
    if (!root || !reply.names_file)
        return reply;
    context_forget(ctx);
    return run(ctx, answer_under_root, &(struct rooted_job){unstarted, work, root}.job);
}

struct reply query_run_under(struct context *ctx, const char *root, const struct query *query, struct file body,
                             const struct url_parameter *parameters, size_t parameter_count)
{
    struct job job = {
        .reply.query = query,
        .body = {body.bytes ? body.bytes : "", body.size},
        .parameters = parameters,
        .parameter_count = parameter_count,
    };
    return run_under(ctx, root, answer_body, &job);
}

struct reply query_run_line(struct context *ctx, const char *root, struct file line)
{
    return run_under(ctx, root, answer_line, &(struct job){.body = line});
}

struct reply query_run(struct context *ctx, const struct query *query, const char *body, size_t size,
                       const struct url_parameter *parameters, size_t parameter_count)
{
    return query_run_under(ctx, NULL, query, (struct file){body, size}, parameters, parameter_count);
}

struct reply query_run_source(struct context *ctx, const struct query *query, const struct source *source,
                              const struct url_parameter *parameters, size_t parameter_count)
{
    start_job(ctx, source->size);
    struct job job = {
        .request.source = source, .reply.query = query, .parameters = parameters, .parameter_count = parameter_count};
    return run(ctx, answer_body, &job);
}

struct reply query_run_with_files(struct context *ctx, const struct query *query, json_t *json,
                                  struct named_files *files, bool written)
{
    struct job job = {.reply.query = query, .request = {.root.json = json, .files = files}, .unwritten = !written};
    return run(ctx, answer_query, &job);
}

struct reply query_run_within(struct request *outer, const struct query *query, struct field field, struct field waive)
{
    struct job job = {.reply.query = query,
                      .request = {outer->ctx, .root = field, .blame = field, .files = outer->files},
                      .waive = waive,
                      .is_inner = true};
    if (field_given(waive) && !query->report)
        field_fail(outer, waive, "this query reports no findings, so there is nothing to waive");
    if (attempt(outer->ctx, answer_query, &job))
        return job.reply;
    if (outer->ctx->fault.in_file && outer->ctx->fault.kind != FAULT_MEMORY)
        return problem_from_fault(&job.request, NULL);
    blame(outer, job.request.blame);
    fail_again(outer->ctx);
}

int reply_exit_code(const struct reply *reply)
{
    static const int codes[] = {[YES] = 0, [NO] = 1, [UNKNOWN] = 3};
    return reply->status == 200 ? codes[reply->verdict] : 2;
}
