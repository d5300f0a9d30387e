/* triton/serving.c: whether a graph runs on the requests that a config allows.
 *
 * A config promises every batch up to max_batch_size, so the graph must run at each. A -1 promises nothing: the client
 * chooses it, and a condition on it is only a remark. */
#include "triton/serving.h"

#include "base/text.h"
#include "model/entry_pairs.h"

#include <inttypes.h>

/* Every batch up to this is tried, and past it only the largest. */
enum { MOST_BATCHES_TRIED = 256 };

/* Steps of work in looking for sizes, for one walk. */
enum { SEARCH_ALLOWANCE = 3000000 };

struct dim triton_batch(struct context *ctx, int64_t most)
{
    return most > 1 ? dim_symbol(ctx, "batch", strlen("batch"), (struct range){1, most}) : dim_of(1);
}

/* ---- Reporting ---- */

void server_report(struct server *server, struct finding finding, const char *reason)
{
    const struct triton_request *request = server->request;
    if (request->line) {
        finding.line = request->line;
        finding.fix = request->asker == server->model ? finding.fix : NULL;
    }
    server->refused |= finding.verdict == NO;
    triton_report(server->ctx, request->asker, finding, "%s%s", request->context, reason);
}

void triton_report_graph(struct context *ctx, const struct triton_request *request, const char *file,
                         const finding_vector *findings)
{
    finding_vector folded = findings_folded(ctx, findings);
    for (size_t i = 0; i < folded.count; i++) {
        struct finding finding = folded.items[i];
        const char *text = finding_text(ctx, &finding);
        finding.node = finding.op = NULL;
        finding.line = request->line;
        /* A model has said for itself what could not be told of its graph. */
        if (!finding_is_about_declarations(&finding) &&
            (finding.verdict == NO || (finding.verdict == UNKNOWN && !request->line)))
            triton_report(ctx, request->asker, finding, "%sin %s, %s", request->context, file, text);
    }
}

static const char *batch_reason(const struct server *server)
{
    const struct triton_signature *signature = &server->version->signature;
    if (server->request->line)
        return "";
    return formatted(server->ctx, "max_batch_size is %" PRId64 "%s, but ", signature->max_batch_size,
                     signature->batch_size_filled ? ", as Triton fills it in" : "");
}

const char *server_when(const struct server *server)
{
    return server->states.count ? " in a sequence's second request" : "";
}

/* ---- Every batch ---- */

static bool is_on_batch(const struct server *server, const struct clause *clause)
{
    FOR_EACH (const struct dim, name, &clause->names)
        if (dim_same(*name, server->request->batch))
            return true;
    return false;
}

static const struct clause *clause_on_batch(const struct server *server, const struct summary *summary)
{
    FOR_EACH (const struct clause, clause, &summary->requires)
        if (is_on_batch(server, clause))
            return clause;
    return NULL;
}

static enum truth runs_batch(struct server *server, const struct summary *summary, int64_t size)
{
    enum truth runs = NO;
    for (size_t i = 0; runs != YES && i < summary->cases.count; i++) {
        struct premises premises = case_premises(server->ctx, summary->cases.items[i], &server->allowance);
        runs =
            truth_or(runs, premises_allow(&premises, condition_of(server->request->batch, EQUAL, dim_of(size)), NULL));
    }
    return runs;
}

static void check_batches(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    const struct clause *clause = clause_on_batch(server, summary);
    int64_t most = dim_range(server->request->batch).max, size = 1;
    enum truth runs = YES;
    while (clause && size <= most && (runs = runs_batch(server, summary, size)) == YES)
        size = size < MOST_BATCHES_TRIED || size == most ? size + 1 : most;
    if (runs == YES)
        return;
    const char *fix = size > 1 && size <= MOST_BATCHES_TRIED
                          ? formatted(ctx, "max_batch_size: %" PRId64 "; or export the model for any batch", size - 1)
                          : "export the model for any batch";
    server_report(
        server, (struct finding){runs, "batch-fails", pbtxt_line(server->model->config, "max_batch_size"), .fix = fix},
        formatted(ctx, "%s%s %s run on a batch of %" PRId64 ": it needs %s", batch_reason(server),
                  server->version->file, runs == NO ? "cannot" : "may not", size,
                  condition_at_node(ctx, clause->text, clause->node)));
}

static void note_conditions(struct server *server, const struct summary *summary)
{
    enum { MOST_SAID = 3 };
    struct text all = {.ctx = server->ctx};
    for (size_t i = 0; i < summary->requires.count && i < MOST_SAID; i++)
        text_printf(&all, "%s%s", i ? "; " : "", summary->requires.items[i].text);
    if (summary->requires.count > MOST_SAID)
        text_printf(&all, "; and %zu more", summary->requires.count - MOST_SAID);
    if (all.size)
        server_report(
            server, (struct finding){YES, "request-condition", pbtxt_line(server->model->config, "input")},
            formatted(server->ctx, "%s runs only on requests with %s", server->version->file, text_end(&all)));
}

/* A branch that data may choose must run too. A warm-up's data is known to the server, but is not followed here. */
static void check_data(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    FOR_EACH (const struct clause, clause, &summary->branches) {
        if (is_on_batch(server, clause))
            server_report(server,
                          (struct finding){UNKNOWN, "batch-fails", pbtxt_line(server->model->config, "max_batch_size")},
                          formatted(ctx, "%sa branch of %s that data may choose needs %s", batch_reason(server),
                                    server->version->file, clause->text));
    }
    for (size_t i = 0; server->request->is_warmup && i < summary->findings.count; i++) {
        const struct finding *finding = &summary->findings.items[i];
        if (!strcmp(finding->rule, RULE_DATA_SIZE) || !strcmp(finding->rule, RULE_DATA_BRANCH))
            server_report(server, (struct finding){UNKNOWN, "warmup-data"},
                          formatted(ctx, "%s runs only if its data suits: %s", server->version->file,
                                    finding_text(ctx, finding)));
    }
}

/* ---- The whole ---- */

static const char *inputs_text(const struct server *server)
{
    enum { MOST_SAID = 4 };
    struct text text = {.ctx = server->ctx};
    size_t count = server->version->onnx->interface.inputs.count;
    for (size_t i = 0; i < count && i < MOST_SAID; i++)
        text_printf(&text, "%s%s=%s", i ? " " : "", server->opening->inputs.items[i].name,
                    brief_text(server->ctx, server->inputs[i].type));
    text_put(&text, count > MOST_SAID ? " ..." : "");
    return text_end(&text);
}

/* Returns false if the graph does not run on all that it must. */
static bool run(struct server *server, struct summary *summary)
{
    struct context *ctx = server->ctx;
    struct model_call call = call_of_names(ctx, server->opening, NULL);
    server->allowance = SEARCH_ALLOWANCE;
    server_feed(server, &call);
    if (server->refused)
        return false;
    call.inputs = server->inputs;
    struct behaviour behaviour = behaviour_at(ctx, server->version->onnx, &call, 0);
    *summary = summarise(ctx, server->version->onnx, &call, &behaviour);
    if (behaviour_runs(&behaviour) == NO) {
        const struct finding *refusal = case_refusal(leading_case(&behaviour));
        server_report(server,
                      (struct finding){NO, "dims-fail", pbtxt_line(server->model->config, "input"),
                                       .fix = "give the inputs dims at which the graph runs"},
                      formatted(ctx, "%s cannot run on %s%s: %s", server->version->file, inputs_text(server),
                                server_when(server), finding_text(ctx, refusal)));
        return false;
    }
    triton_report_graph(ctx, server->request, server->version->file, &summary->findings);
    check_batches(server, summary);
    check_data(server, summary);
    return !server->refused;
}

struct table triton_serve(struct context *ctx, const struct triton_model *model, const struct triton_version *version,
                          const struct triton_request *request)
{
    struct server server = {
        ctx, model, version, request, model_opening(ctx, version->onnx), version->signature.max_batch_size};
    server.places = index_entries(ctx, &server.opening->inputs);
    server.outputs = index_entries(ctx, &version->onnx->interface.outputs);
    struct summary summary;
    if (!run(&server, &summary))
        return (struct table){0};
    if (!request->line)
        note_conditions(&server, &summary);
    struct table given = server_check_outputs(&server, &summary);
    if (!server_carry_states(&server, &summary) || server.refused)
        return given;
    run(&server, &summary);
    return (struct table){0};
}
