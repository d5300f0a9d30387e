/* api/queries/cost.c: `cost`: the operations and bytes of a model file's graph. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/model_options.h"
#include "api/query.h"
#include "api/report/cost_text.h"
#include "api/report/verify_report.h"
#include "parse/parse.h"

#include <stdlib.h>

/* A number of bytes, with or without a unit: 24GiB, "1.5 GB". */
static int64_t read_budget(struct request *request)
{
    static const char prefixes[] = "KMGT";
    struct field field = read_last(request_field(request, "budget"));
    if (!field_given(field))
        return 0;
    char *unit = "";
    double bytes =
        json_is_number(field.json) ? json_number_value(field.json) : strtod(read_string(request, field), &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, *unit & ~0x20) : NULL;
    bool binary = prefix && !strcasecmp(unit + 1, "iB");
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        bytes *= binary ? 1024 : 1000;
    bool known = prefix ? binary || !strcasecmp(unit + 1, "B") : !*unit || !strcasecmp(unit, "B");
    if (!known || !(bytes >= 1 && bytes < 0x1p62))
        field_fail(request, field,
                   "a budget is a number of bytes, with or without a unit: 24GiB is 24 * 2^30, and 24GB is 24 * 10^9");
    return (int64_t)bytes;
}

static void put_parts(struct text *out, const char *key, const part_vector *parts)
{
    put_open(out, key, '[');
    FOR_EACH (const struct cost_part, part, parts) {
        put_open(out, NULL, '{');
        put_string(out, "name", part->name);
        put_int(out, "count", (int64_t)part->count);
        put_amount(out, "flops", &part->flops, 1);
        put_raw(out, "share", real_text(out->ctx, (double)(int)(part->share * 1e4 + 0.5) / 1e4));
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_memory(struct text *out, const struct cost *cost)
{
    put_open(out, "memory", '[');
    FOR_EACH (const struct memory_step, step, &cost->memory) {
        put_open(out, NULL, '{');
        put_known(out, "node", step->node ? node_name(step->node) : NULL);
        put_known(out, "op", step->node ? node_operator(out->ctx, step->node) : NULL);
        put_int(out, "bytes", step->bytes);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_cost(struct text *out, const struct report *report)
{
    const struct cost_report *own = (const struct cost_report *)report;
    const struct cost *cost = &own->cost;
    put_verdict(out, &report->findings, &cost->summary.requires);
    put_any_findings(out, "errors", &report->findings, NO, false);
    put_amount(out, "flops", cost->flops.items, cost->flops.count);
    if (cost->flops_are_most)
        put_bool(out, "flops_are_most", true);
    put_amount(out, "parameter_bytes", cost->parameter_bytes.items, cost->parameter_bytes.count);
    put_amount(out, "peak_activation_bytes", cost->peak_activation_bytes.items, cost->peak_activation_bytes.count);
    put_amount(out, "state_bytes", cost->state_bytes.items, cost->state_bytes.count);
    put_known(out, "peak_node", cost->peak_node ? node_name(cost->peak_node) : NULL);
    if (cost->solved) {
        put_string(out, "solved", cost->solved);
        put_int(out, "largest", cost->largest);
        put_int(out, "largest_bytes", cost->largest_bytes);
    }
    put_parts(out, "by_operator", &cost->operators);
    put_parts(out, "by_module", &cost->modules);
    put_open(out, "shares_at", '{');
    for (size_t i = 0; i < cost->sample.symbols.count; i++) {
        put_key(out, dim_name(cost->sample.symbols.items[i]));
        put_int(out, NULL, cost->sample.sizes[i]);
    }
    put_close(out, '}');
    put_dimensions(out, own->model);
    if (cost->memory.count)
        put_memory(out, cost);
}

static struct report *report_cost(struct request *request)
{
    struct context *ctx = request->ctx;
    signature_vector operators = read_operators(request);
    struct field solve = read_last(request_field(request, "solve"));
    struct cost_question question = {read_fixed_sizes(request), read_budget(request),
                                     field_given(solve) ? read_string(request, solve) : NULL,
                                     read_switch(request, request_field(request, "memory"), false)};
    if (question.solve && !question.budget)
        field_fail(request, solve, "to solve for \"%.80s\", give a budget too", question.solve);
    struct cost_report *own = NEW(ctx, struct cost_report, 1);
    *own = (struct cost_report){
        {put_cost, say_cost}, read_function(request, read_model(request, request->root)), question.budget};
    if (!model_program(ctx, own->model))
        refuse_model(
            ctx, own->model,
            "it holds no graph whose cost can be counted; give an ONNX, .pt2, Core ML or TensorFlow Lite file");
    own->model->options.declared = operators;
    own->cost = model_cost(ctx, own->model, question);
    own->report.findings = own->cost.summary.findings;
    return &own->report;
}

const struct query query_cost = {
    .name = "cost",
    .summary = "Count a graph's operations and bytes, and find the largest size within a budget",
    .fields = FIELDS("dim", "budget", "solve", "operators", "waive", "function", "memory"),
    .input = INPUT_FILE,
    .report = report_cost,
};
