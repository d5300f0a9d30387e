/* api/json/graph_write.c: the report of a walk, and the list of operators. */
#include "api/json/answer.h"
#include "api/json/graph_json.h"
#include "api/json/type_json.h"

#include <stdlib.h>

static void put_findings(struct text *out, const char *key, const finding_vector *findings)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        put_open(out, NULL, '{');
        if (finding->node)
            put_string(out, "node", finding->node);
        if (finding->op)
            put_string(out, "op", finding->op);
        put_string(out, "reason", finding->reason);
        put_close(out, '}');
    }
    put_close(out, ']');
}

void put_verdict(struct text *out, const struct report *report)
{
    if (report->verdict != YES) {
        const struct finding *first = report->verdict == NO ? report->errors.items : report->unchecked.items;
        put_string(out, "reason", first->op ? formatted(out->ctx, "%s: %s", first->op, first->reason) : first->reason);
    }
    if (report->unchecked.count)
        put_findings(out, "unchecked", &report->unchecked);
    if (report->assumed.count)
        put_findings(out, "assumed", &report->assumed);
    put_requirements(out, &report->requirements);
}

void put_error_path(struct text *out, const struct finding *error, const char *call)
{
    struct context *ctx = out->ctx;
    const struct argument *argument = error->argument;
    if (argument && argument->name)
        call = formatted(ctx, "%s/kwargs%s", call, pointer_step(ctx, argument->name));
    else if (argument)
        call = formatted(ctx, "%s/args/%td", call, argument - error->source->arguments);
    put_string(out, "path", call);
}

static void put_dimensions(struct text *out, const struct report *report)
{
    put_open(out, "dimensions", '[');
    for (size_t i = 0; i < report->dynamic.count; i++) {
        const struct dynamic_dim *dynamic = &report->dynamic.items[i];
        struct range range = dim_range(dynamic->symbol);
        put_open(out, NULL, '{');
        if (!dim_has_fresh(dynamic->symbol))
            put_string(out, "name", dim_name(dynamic->symbol));
        put_string(out, "input", dynamic->input);
        if (dynamic->axis >= 0)
            put_int(out, "axis", dynamic->axis);
        if (range.min != INT64_MIN)
            put_int(out, "min", range.min);
        if (range.max != INT64_MAX)
            put_int(out, "max", range.max);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_variables(struct text *out, const char *key, const variable_vector *variables, bool final,
                          const struct report *report)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < variables->count; i++) {
        put_open(out, NULL, '{');
        struct variable *variable = variables->items[i];
        put_string(out, "name", variable->name);
        const struct type *type = report_type(out->ctx, report, final ? report_final_value(variable) : variable->value);
        put_type_and_text(out, type);
        put_string(out, "brief", brief_text(out->ctx, type));
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void put_values(struct text *out, const struct graph *graph, const struct report *report)
{
    enum { USUAL_VALUE_BYTES = 128 };
    text_reserve(out, graph->nodes.count * USUAL_VALUE_BYTES); /* growing leaves each outgrown copy behind */
    put_open(out, "values", '{');
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];
        for (size_t j = 0; j < node->output_count; j++) {
            if (!node->outputs[j])
                continue;
            put_key(out, node->outputs[j]->name);
            put_type(out, NULL, report_type(out->ctx, report, node->outputs[j]->value));
        }
    }
    put_close(out, '}');
}

/* The greatest of `count` sizes: a number, an expression or `null`. */
static void put_bytes(struct text *out, const char *key, const struct dim *sizes, size_t count)
{
    struct text expression = {.ctx = out->ctx};
    if (!count || dim_is_unknown(sizes[0]) || dim_has_fresh(sizes[0])) {
        put_null(out, key);
    } else if (count == 1 && dim_is_static(sizes[0])) {
        put_int(out, key, sizes[0].value);
    } else {
        for (size_t i = 0; i < count; i++) {
            text_put(&expression, i ? ", " : count > 1 ? "max(" : "");
            dim_write(&expression, sizes[i], DIM_PYTHON);
        }
        text_put(&expression, count > 1 ? ")" : "");
        put_string(out, key, text_end(&expression));
    }
}

/* A boolean, or as a URL parameter its text. */
static bool wants_values(struct request *request)
{
    struct field values = request_field(request, "values");
    if (!json_is_array(values.json))
        return read_flag(request, values, true);
    return read_choice(request, field_item(values, json_array_size(values.json) - 1), FIELDS("false", "true"), -1);
}

void put_report(struct request *request, const struct program *program, const struct report *report)
{
    struct text *out = &request->out;
    put_verdict(out, report);
    if (report->branch_requirements.list.count) {
        put_open(out, "branches", '{');
        put_requirements(out, &report->branch_requirements);
        put_close(out, '}');
    }
    if (report->verdict == NO && report->errors.items[0].node)
        put_string(out, "node", report->errors.items[0].node);
    if (report->verdict == NO)
        put_findings(out, "errors", &report->errors);
    put_int(out, "nodes", (int64_t)report->nodes);
    put_int(out, "checked", (int64_t)report->checked);
    put_int(out, "skipped", (int64_t)report->skipped);
    put_bytes(out, "parameter_bytes", &report->parameter_bytes, 1);
    put_bytes(out, "peak_activation_bytes", report->peak_activation_bytes.items, report->peak_activation_bytes.count);
    if (program->format) {
        put_string(out, "format", program->format);
        put_dimensions(out, report);
        put_variables(out, "inputs", &program->graph.inputs, false, report);
    }
    put_variables(out, "outputs", &program->graph.outputs, true, report);
    if (wants_values(request))
        put_values(out, &program->graph, report);
}

/* ---- Operators ---- */

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct listed_operator *)a)->name, ((const struct listed_operator *)b)->name);
}

void put_operators(struct text *out)
{
    static const struct operator_set *const sets[] = {&torch_operators, &onnx_operators};
    put_open(out, NULL, '{');
    put_bool(out, "ok", true);
    for (size_t i = 0; i < COUNT(sets); i++) {
        operator_listing listing = {0};
        sets[i]->list(out->ctx, &listing);
        qsort(listing.items, listing.count, sizeof *listing.items, by_name);
        put_open(out, sets[i]->name, '[');
        for (size_t j = 0; j < listing.count; j++) {
            put_open(out, NULL, '{');
            put_string(out, "name", listing.items[j].name);
            if (listing.items[j].detail)
                put_string(out, "detail", listing.items[j].detail);
            put_close(out, '}');
        }
        put_close(out, ']');
    }
    text_put(out, "}\n");
}
