/* api/library/model.c: models, and each question about them as a request of the query of that name. */
#include "api/files/joined_store.h"
#include "api/files/lent_store.h"
#include "api/files/named_files.h"
#include "api/library/asking.h"
#include "tensor/scope.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdlib.h>

#define BYTES_NAME "<bytes>"

struct shaped_model {
    shaped_store store;    /* `look` is NULL if there is none */
    shaped_held_file held; /* `name` is NULL unless it came as bytes */
    char path[];
};

static struct store *store_of(struct context *ctx, const shaped_model *model)
{
    return lent_store(ctx, model->store.look ? &model->store : NULL, &model->held, model->held.name ? 1 : 0);
}

static bool share_a_store(const shaped_model *a, const shaped_model *b)
{
    return a == b || (!a->held.name && !b->held.name && a->store.user == b->store.user &&
                      a->store.look == b->store.look && a->store.read == b->store.read &&
                      a->store.list == b->store.list && a->store.urls_only == b->store.urls_only);
}

/* ---- Requests ---- */

/* Takes the value over. */
static void put_member(struct context *ctx, json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key)) {
        json_decref(value);
        fail(ctx, "\"%.80s\" is given twice", key);
    }
    if (json_object_set_new(object, key, value) != 0)
        fail(ctx, "\"%.80s\" or its value is not UTF-8 text", key);
}

static json_t *new_member(struct context *ctx, json_t *object, const char *key, json_t *empty)
{
    if (!empty)
        fail_memory(ctx);
    put_member(ctx, object, key, empty);
    return empty;
}

static void put_text(struct context *ctx, json_t *object, const char *key, const char *text)
{
    if (text)
        put_member(ctx, object, key, json_string(text));
}

static void put_texts(struct context *ctx, json_t *object, const char *key, const char *const *texts)
{
    json_t *array = texts && *texts ? new_member(ctx, object, key, json_array()) : NULL;
    for (; array && *texts; texts++)
        if (json_array_append_new(array, json_string(*texts)) != 0)
            fail(ctx, "an item of \"%s\" is not UTF-8 text", key);
}

static json_t *request_of(struct context *ctx, const shaped_options *options)
{
    json_t *request =
        options->more ? json_parse(ctx, options->more, strlen(options->more), "`more`") : json_own(ctx, json_object());
    if (!json_is_object(request))
        fail(ctx, "`more` must be a JSON object");
    put_texts(ctx, request, "dim", options->dims);
    put_texts(ctx, request, "waive", options->waive);
    put_texts(ctx, request, "operators", options->operators);
    put_text(ctx, request, "runtime", options->runtime);
    put_text(ctx, request, "direction", options->forward ? "forward" : NULL);
    put_text(ctx, request, "budget", options->budget ? formatted(ctx, "%" PRIu64, options->budget) : NULL);
    put_text(ctx, request, "solve", options->solve);
    put_text(ctx, request, "function", options->function);
    put_text(ctx, request, "template", options->template_text);
    if (options->tensor_parallel)
        put_member(ctx, request, "tensor_parallel", json_integer(options->tensor_parallel));
    return request;
}

/* ---- Opening ---- */

struct opening_job {
    const char *path;
    const shaped_store *store;
    bool needs_store;
    shaped_held_file held;
    shaped_model *model;
};

static void read_whole_request(__attribute__((unused)) struct context *ctx, void *request)
{
    read_model(request, ((struct request *)request)->root);
}

static void read_in_scope(struct context *ctx, void *request)
{
    with_dim_scopes(ctx, read_whole_request, request);
}

static struct reply open_model(struct context *ctx, void *argument)
{
    struct opening_job *job = argument;
    context_forget(ctx);
    size_t size = sizeof(shaped_model) + strlen(given_pointer(ctx, job->path, "the path")) + 1;
    shaped_model *draft = scratch_zeroed(ctx, 1, size);
    memcpy(draft->path, job->path, size - sizeof *draft);
    draft->held = job->held;
    if (job->held.size)
        given_pointer(ctx, job->held.bytes, "the model's content");
    if (job->needs_store)
        draft->store = *given_store(ctx, given_pointer(ctx, job->store, "the store"));

    struct named_files files = {store_of(ctx, draft)};
    struct request request = {ctx, .root.json = json_own(ctx, json_object()), .files = &files};
    put_text(ctx, request.root.json, "file", draft->path);
    bool is_model = attempt(ctx, read_in_scope, &request);
    lent_store_settle(ctx, files.store);
    if (!is_model)
        fail_again(ctx);
    if (!(job->model = malloc(size)))
        fail_memory(ctx);
    memcpy(job->model, draft, size);
    context_restart(ctx);
    return (struct reply){200, YES};
}

static shaped_model *opened(shaped_context *context, struct opening_job job)
{
    run_query(context, open_model, &job, NULL);
    return job.model;
}

shaped_model *shaped_model_open(shaped_context *context, const char *path)
{
    return opened(context, (struct opening_job){path});
}

shaped_model *shaped_model_from_bytes(shaped_context *context, const void *bytes, size_t size)
{
    return opened(context, (struct opening_job){BYTES_NAME, .held = {BYTES_NAME, bytes, size}});
}

shaped_model *shaped_model_from_store(shaped_context *context, const shaped_store *store, const char *path)
{
    return opened(context, (struct opening_job){path, store, .needs_store = true});
}

void shaped_model_free(shaped_model *model)
{
    free(model);
}

/* ---- Questions ---- */

struct model_job {
    shaped_context *context;
    const char *query;
    const shaped_options *options;
    size_t model_count;
    const shaped_model *models[2];
    const char *fields[2]; /* where each stands in the request; NULL for its root */

    bool has_inputs; /* as `fits` does */
    const char *const *names;
    const shaped_type *const *types;
    size_t input_count;
    const char **texts; /* of the types */
};

/* The types belong to the first engine, and so does the error that a NULL keeps. Types cross as text. */
static void read_arguments(struct context *ctx, void *argument)
{
    struct model_job *job = argument;
    for (size_t i = 0; i < job->model_count; i++) {
        if (!job->models[i] && ctx->fault.kind)
            fail_again(ctx);
        given_pointer(ctx, job->models[i], "the model");
    }
    const struct type *const *types = given_types(ctx, job->types, job->input_count);
    job->texts = NEW(ctx, const char *, job->input_count);
    for (size_t i = 0; i < job->input_count; i++)
        job->texts[i] = type_text(ctx, types[i]);
    given_names(ctx, job->names, job->input_count);
}

static void put_models(struct context *ctx, const struct model_job *job, struct question *question)
{
    bool apart = job->model_count > 1 && !share_a_store(job->models[0], job->models[1]);
    for (size_t i = 0; i < (apart ? job->model_count : 1); i++)
        question->lent[i] = store_of(ctx, job->models[i]);
    question->store = apart ? joined_store(ctx) : question->lent[0];
    for (size_t i = 0; i < job->model_count; i++) {
        const char *path = job->models[i]->path, *field = job->fields[i];
        put_text(ctx, field ? new_member(ctx, question->request, field, json_object()) : question->request, "file",
                 apart ? joined_store_add(ctx, question->store, field ? field : "model", question->lent[i], path)
                       : path);
    }
}

static struct reply answer_about_models(struct context *ctx, void *argument)
{
    struct model_job *job = argument;
    context_forget(ctx);
    with_first_engine(job->context, read_arguments, job);
    shaped_options options;
    READ_SIZED(ctx, shaped_options, &options, job->options);
    if (options.base && strcmp(job->query, "verify") != 0)
        fail(ctx, "only shaped_verify() takes a base");
    if (options.base) {
        job->models[job->model_count] = options.base;
        job->fields[job->model_count++] = "base";
    }
    struct question question = {query_named(ctx, job->query, strlen(job->query)), request_of(ctx, &options),
                                .format = options.format};
    put_models(ctx, job, &question);
    json_t *inputs = job->has_inputs ? new_member(ctx, question.request, "inputs", json_object()) : NULL;
    for (size_t i = 0; i < job->input_count; i++)
        put_text(ctx, inputs, job->names[i], job->texts[i]);
    /* The type of every value in a graph is a long list, so `more` has to ask for it. */
    if (!strcmp(job->query, "verify") && !json_object_get(question.request, "values"))
        put_member(ctx, question.request, "values", json_false());
    return answer_question(job->context, &question);
}

static shaped_verdict ask(struct model_job job, const shaped_report **report)
{
    return run_query(job.context, answer_about_models, &job, report);
}

shaped_verdict shaped_describe(shaped_context *context, const shaped_model *model, const shaped_options *options,
                               const shaped_report **report)
{
    return ask((struct model_job){context, "model", options, 1, {model}}, report);
}

shaped_verdict shaped_verify(shaped_context *context, const shaped_model *model, const shaped_options *options,
                             const shaped_report **report)
{
    return ask((struct model_job){context, "verify", options, 1, {model}}, report);
}

shaped_verdict shaped_fits(shaped_context *context, const shaped_model *model, const char *const *names,
                           const shaped_type *const *types, size_t count, const shaped_options *options,
                           const shaped_report **report)
{
    return ask((struct model_job){context, "fits", options, 1, {model}, {"model"}, true, names, types, count}, report);
}

shaped_verdict shaped_compat(shaped_context *context, const shaped_model *older, const shaped_model *newer,
                             const shaped_options *options, const shaped_report **report)
{
    return ask((struct model_job){context, "compat", options, 2, {older, newer}, {"old", "new"}}, report);
}

shaped_verdict shaped_cost(shaped_context *context, const shaped_model *model, const shaped_options *options,
                           const shaped_report **report)
{
    return ask((struct model_job){context, "cost", options, 1, {model}}, report);
}
