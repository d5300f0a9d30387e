/* api/report/verify_report.c: verifying a graph, and what was found in JSON. */
#include "api/report/verify_report.h"

#include "api/json/answer.h"
#include "api/json/graph_json.h"
#include "api/json/type_json.h"

static void put_clauses(struct text *out, const clause_vector *clauses)
{
    put_open(out, "requires", '[');
    for (size_t i = 0; i < clauses->count; i++) {
        put_open(out, NULL, '{');
        put_string(out, "condition", clauses->items[i].text);
        put_known(out, "node", clauses->items[i].node);
        put_close(out, '}');
    }
    put_close(out, ']');
}

void put_verdict(struct text *out, const finding_vector *findings, const clause_vector *requires)
{
    enum truth verdict = findings_verdict(findings);
    const struct finding *first = verdict == YES ? NULL : findings_first(findings, verdict);
    if (first && first->op && strcmp(first->rule, RULE_NO_RULE) != 0)
        put_string(out, "reason", formatted(out->ctx, "%s: %s", first->op, first->reason));
    else if (first)
        put_string(out, "reason", first->op ? finding_text(out->ctx, first) : first->reason);
    put_any_findings(out, "unchecked", findings, UNKNOWN, false);
    put_any_findings(out, "assumed", findings, YES, false);
    put_clauses(out, requires);
}

void put_error_path(struct text *out, const struct walk_details *details, const char *call)
{
    struct context *ctx = out->ctx;
    const struct argument *argument = details->refused_argument;
    if (argument && argument->name)
        call = formatted(ctx, "%s/kwargs%s", call, pointer_step(ctx, argument->name));
    else if (argument)
        call = formatted(ctx, "%s/args/%td", call, argument - details->refused_node->arguments);
    put_string(out, "path", call);
}

void put_dimensions(struct text *out, const struct model *model)
{
    const struct opening *opening = model->opening;
    put_open(out, "dimensions", '[');
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        struct range range = dim_range(name->symbol);
        if (name->kind != OPEN_SIZE)
            continue;
        put_open(out, NULL, '{');
        put_string(out, "name", dim_name(name->symbol));
        put_string(out, "input", opening->inputs.items[name->input].name);
        if (name->axis >= 0)
            put_int(out, "axis", name->axis);
        if (range.min != INT64_MIN)
            put_int(out, "min", range.min);
        if (range.max != INT64_MAX)
            put_int(out, "max", range.max);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_variables(struct text *out, const char *key, const entry_vector *entries,
                          const struct type *const *types)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < entries->count; i++) {
        put_open(out, NULL, '{');
        put_string(out, "name", entries->items[i].name);
        put_type_and_text(out, types[i]);
        put_string(out, "brief", brief_text(out->ctx, types[i]));
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_alternatives(struct text *out, const entry_vector *outputs, const struct summary *summary)
{
    put_open(out, "cases", '[');
    for (size_t i = 0; i < summary->alternatives.count; i++) {
        put_open(out, NULL, '{');
        put_string(out, "when", summary->alternatives.items[i].when);
        put_variables(out, "outputs", outputs, summary->alternatives.items[i].outputs);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_values(struct text *out, const struct graph *graph, const struct type *const *types)
{
    enum { USUAL_VALUE_BYTES = 128 };
    text_reserve(out, graph->nodes.count * USUAL_VALUE_BYTES); /* growing leaves each outgrown copy behind */
    put_open(out, "values", '{');
    FOR_EACH (const struct node, node, &graph->nodes) {
        for (size_t j = 0; j < node->output_count; j++) {
            if (!node->outputs[j])
                continue;
            put_key(out, node->outputs[j]->name);
            put_type(out, NULL, *types++);
        }
    }
    put_close(out, '}');
}

void put_amount(struct text *out, const char *key, const struct dim *sizes, size_t count)
{
    if (count == 1 && dim_is_static(sizes[0]))
        put_int(out, key, sizes[0].value);
    else
        put_string(out, key, greatest_text(out->ctx, sizes, count));
}

static void put_verification(struct text *out, const struct report *report)
{
    const struct verify_report *own = (const struct verify_report *)report;
    const struct verification *found = &own->found;
    const struct walk_details *details = found->details;
    const struct interface *interface = &own->model->interface;
    const struct finding *error = findings_first(&report->findings, NO);
    if (error && own->is_request && details->refused_node)
        put_error_path(
            out, details,
            formatted(out->ctx, "/nodes/%td", details->refused_node - own->model->program->graph.nodes.items));
    put_verdict(out, &report->findings, &found->summary.requires);
    if (found->summary.branches.count) {
        put_open(out, "branches", '{');
        put_clauses(out, &found->summary.branches);
        put_close(out, '}');
    }
    put_known(out, "node", error ? error->node : NULL);
    put_any_findings(out, "errors", &report->findings, NO, false);
    put_needs(out, report);
    if (details) {
        put_int(out, "nodes", (int64_t)details->nodes);
        put_int(out, "checked", (int64_t)details->checked);
        put_int(out, "skipped", (int64_t)details->skipped);
        put_amount(out, "parameter_bytes", &details->parameter_bytes, 1);
        put_amount(out, "peak_activation_bytes", found->peak_activation_bytes.items,
                   found->peak_activation_bytes.count);
    }
    if (!own->is_request) {
        put_string(out, "format", interface->format->name);
        put_dimensions(out, own->model);
        put_variables(out, "inputs", &interface->inputs, found->inputs);
    }
    put_variables(out, "outputs", &interface->outputs, found->summary.outputs);
    if (found->summary.alternatives.count)
        put_alternatives(out, &interface->outputs, &found->summary);
    if (details && own->with_values)
        put_values(out, &own->model->program->graph, found->values);
}

static void verify(struct context *ctx, void *argument)
{
    struct verify_report *own = argument;
    own->found = model_verify(ctx, own->model, own->fixed, WITH_BYTES | (own->with_values ? WITH_VALUES : 0));
}

struct verify_report *verify_report(struct request *request, struct model *model, size_vector fixed, struct field calls)
{
    struct verify_report *own = NEW(request->ctx, struct verify_report, 1);
    *own = (struct verify_report){{put_verification, say_verification},
                                  model,
                                  fixed,
                                  .is_request = calls.json,
                                  .with_values = read_switch(request, request_field(request, "values"), true)};
    if (!attempt(request->ctx, verify, own))
        fail_in_walk(request, model, calls);
    own->report.findings = own->found.summary.findings;
    own->report.needs = own->found.needs;
    return own;
}
