/* api/queries/graphs.c: `infer` and `graph`: what comes out of one PyTorch operator, or of many. */
#include "api/json/answer.h"
#include "api/json/graph_json.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "types/print.h"

static struct walk_options read_options(struct request *request)
{
    request->rules = RULES_TORCH;
    struct walk_options options = read_walk_options(request);
    struct field autocast = request_field(request, "autocast");
    if (!field_given(autocast))
        return options;
    options.autocast = read_dtype(request, autocast);
    if (options.autocast != DTYPE_BFLOAT16 && options.autocast != DTYPE_FLOAT16)
        field_fail(request, autocast, "autocast computes in bfloat16 or float16, not in %s",
                   dtype_name(options.autocast));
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

static void put_results(struct text *out, const struct report *report)
{
    const struct type **types = NEW(out->ctx, const struct type *, report->result_count);
    put_open(out, "outputs", '[');
    for (size_t i = 0; i < report->result_count; i++)
        put_type(out, NULL, types[i] = report_type(out->ctx, report, report->results[i]));
    put_close(out, ']');
    put_open(out, "texts", '[');
    for (size_t i = 0; i < report->result_count; i++)
        put_string(out, NULL, type_text(out->ctx, types[i]));
    put_close(out, ']');
}

static enum truth answer_infer(struct request *request)
{
    struct text *out = &request->out;
    struct walk_options options = read_options(request);
    options.unmeasured = true;
    struct node call = read_call(request, request->root, NULL);
    struct program program = {.operators = &torch_operators, .graph.nodes = {&call, 1}};
    imply_namespace(request->ctx, &options, &program.graph);
    struct report report = walk_request(request, &program, &options, request->root);
    if (report.verdict == YES)
        put_string(out, "op", report.operation->name);
    if (report.verdict != NO)
        put_results(out, &report);
    put_verdict(out, &report);
    if (report.verdict == NO)
        put_error_path(out, &report.errors.items[0], "");
    return report.verdict;
}

const struct query query_infer = {
    .name = "infer",
    .summary = "Work out what a PyTorch operator returns",
    .fields = FIELDS("op", "args", "kwargs", "operators", "autocast"),
    .example = "{\"op\":\"aten.matmul\",\"args\":[\"f32[batch,3,4]\",\"f32[4,5]\"]}",
    .answer = answer_infer,
};

static enum truth answer_graph(struct request *request)
{
    struct walk_options options = read_options(request);
    struct program program = {.operators = &torch_operators, .graph = read_graph(request)};
    imply_namespace(request->ctx, &options, &program.graph);
    struct report report = walk_request(request, &program, &options, request_field(request, "nodes"));
    const struct finding *error = report.errors.items;
    if (report.verdict == NO && error->source)
        put_error_path(&request->out, error,
                       formatted(request->ctx, "/nodes/%td", error->source - program.graph.nodes.items));
    put_report(request, &program, &report);
    return report.verdict;
}

const struct query query_graph = {
    .name = "graph",
    .summary = "Check a graph of PyTorch operators, and work out the type of each value",
    .fields = FIELDS("inputs", "weights", "nodes", "outputs", "dim", "operators", "autocast", "values"),
    .example = "{\"inputs\":{\"x\":\"f32[batch,4]\",\"w\":\"f32[8,4]\"},\"nodes\":[{\"op\":\"aten.linear\",\"args\":"
               "[{\"ref\":\"x\"},{\"ref\":\"w\"}],\"outputs\":[\"y\"]}],\"outputs\":[\"y\"]}",
    .answer = answer_graph,
};
