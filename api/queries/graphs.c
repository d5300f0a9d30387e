/* api/queries/graphs.c: `infer` and `graph`: what comes out of one PyTorch operator, or of many. */
#include "api/json/answer.h"
#include "api/json/call_json.h"
#include "api/json/graph_json.h"
#include "api/json/model_options.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "api/report/verify_report.h"
#include "base/suggest.h"
#include "ops/sets.h"

static struct walk_options read_options(struct request *request)
{
    request->rules = RULES_TORCH;
    struct walk_options options = {.declared = read_operators(request)};
    struct field autocast = request_field(request, "autocast");
    if (!field_given(autocast))
        return options;
    enum dtype lower = read_dtype(request, autocast);
    if (lower != DTYPE_BFLOAT16 && lower != DTYPE_FLOAT16)
        field_fail(request, autocast, "autocast computes in bfloat16 or float16, not in %s", dtype_name(lower));
    options.setting = scratch_copy(request->ctx, &(struct autocast){lower}, sizeof(struct autocast));
    return options;
}

/* A name with no namespace is ATen's, unless the user declares it. */
static void imply_namespace(struct context *ctx, const struct walk_options *options, struct graph *graph)
{
    struct table declared = {0};
    for (size_t i = 0; i < options->declared.count; i++)
        table_put_name(ctx, &declared, options->declared.items[i]->name, options->declared.items[i]);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        struct node *node = &graph->nodes.items[i];
        if (strchr(node->op, '.') || strchr(node->op, ':') || table_get_name(ctx, &declared, node->op))
            continue;
        struct node qualified = *node;
        qualified.op = formatted(ctx, "aten.%s", node->op);
        node->operation = torch_operators.find(ctx, &qualified);
    }
}

/* Listing every operator is dear, so only the first that has no rule gets a suggestion. */
static void suggest_operator(struct context *ctx, finding_vector *findings)
{
    struct finding *finding = (struct finding *)findings_first(findings, UNKNOWN);
    if (!finding || strcmp(finding->rule, RULE_NO_RULE) != 0)
        return;
    const char *name = strpbrk(finding->op, ".:") ? finding->op : formatted(ctx, "aten.%s", finding->op);
    bool bare = strchr(name, '.') == strrchr(name, '.');
    struct suggestion nearest = suggest_start(name, strlen(name));
    operator_listing listing = {0};
    torch_operators.list(ctx, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        const char *known = listing.items[i].name, *overload = strrchr(known, '.');
        bool shorten = bare && overload != strchr(known, '.');
        suggest_offer(&nearest, shorten ? scratch_string(ctx, known, (size_t)(overload - known)) : known);
    }
    finding->reason = formatted(ctx, "%s%s", finding->reason, suggest_phrase(ctx, &nearest));
}

struct inferring {
    struct model model;
    struct summary summary;
};

/* The call names no outputs, so it has as many as every case gives. */
static void infer(struct context *ctx, void *argument)
{
    static const struct opening no_inputs;
    struct inferring *job = argument;
    struct behaviour behaviour = {walk_cases(ctx, job->model.program, &job->model.options)};
    if (behaviour.cases.count > 1)
        behaviour_drop_unusual(ctx, &behaviour);
    size_t *count = &job->model.interface.outputs.count;
    *count = behaviour_runs(&behaviour) == NO ? 0 : SIZE_MAX;
    FOR_EACH (const struct graph_case, found, &behaviour.cases)
        if (found->runs != NO && (!found->details || found->details->output_count < *count))
            *count = found->details ? found->details->output_count : 0;
    job->model.opening = &no_inputs;
    job->summary = summarise(ctx, &job->model, &(struct model_call){.binder = &(struct binder){ctx}}, &behaviour);
}

static enum truth answer_infer(struct request *request)
{
    struct text *out = &request->out;
    struct inferring job = {.model.options = read_options(request)};
    struct node call = read_call(request, request->root, NULL);
    struct program program = {.operators = &torch_operators, .graph.nodes = {&call, 1}};
    imply_namespace(request->ctx, &job.model.options, &program.graph);
    job.model.program = &program;
    if (!attempt(request->ctx, infer, &job))
        fail_in_walk(request, &job.model, request->root);
    const struct walk_details *details = job.summary.cases.items[0]->details;
    enum truth verdict = findings_verdict(&job.summary.findings);
    suggest_operator(request->ctx, &job.summary.findings);
    if (verdict == YES)
        put_string(out, "op", details->operation->name);
    if (verdict != NO)
        put_results(out, "outputs", job.summary.outputs, job.model.interface.outputs.count);
    put_verdict(out, &job.summary.findings, &job.summary.requires);
    if (verdict == NO)
        put_error_path(out, details, "");
    return verdict;
}

const struct query query_infer = {
    .name = "infer",
    .summary = "Work out what a PyTorch operator returns",
    .fields = FIELDS("op", "args", "kwargs", "operators", "autocast"),
    .example = "{\"op\":\"aten.matmul\",\"args\":[\"f32[batch,3,4]\",\"f32[4,5]\"]}",
    .answer = answer_infer,
};

static struct report *report_graph(struct request *request)
{
    struct context *ctx = request->ctx;
    struct walk_options options = read_options(request);
    struct program *program = NEW(ctx, struct program, 1);
    *program = (struct program){.operators = &torch_operators, .graph = read_graph(request)};
    imply_namespace(ctx, &options, &program->graph);
    struct model *model = model_of_program(ctx, program);
    model->options = options;
    struct report *report =
        &verify_report(request, model, read_fixed_sizes(request), request_field(request, "nodes"))->report;
    suggest_operator(ctx, &report->findings);
    return report;
}

const struct query query_graph = {
    .name = "graph",
    .summary = "Check a graph of PyTorch operators, and work out the type of each value",
    .fields = FIELDS("inputs", "weights", "nodes", "outputs", "dim", "operators", "autocast", "values", "waive"),
    .example = "{\"inputs\":{\"x\":\"f32[batch,4]\",\"w\":\"f32[8,4]\"},\"nodes\":[{\"op\":\"aten.linear\",\"args\":"
               "[{\"ref\":\"x\"},{\"ref\":\"w\"}],\"outputs\":[\"y\"]}],\"outputs\":[\"y\"]}",
    .report = report_graph,
};
