/* api/report/verify_text.c: what `verify` found, for people. */
#include "api/report/verify_report.h"

#include <inttypes.h>

enum { MOST_CASES_SHOWN = 4, LONGEST_EXPRESSION = 200 };

static void say_types(struct lines *out, const char *title, const entry_vector *entries,
                      const struct type *const *types)
{
    entry_vector typed = {0};
    for (size_t i = 0; i < entries->count; i++)
        PUSH(out->text.ctx, &typed, {entries->items[i].name, types[i]});
    say_entries(out, &typed, (struct entry_table){title, .brief = true});
}

static bool is_fixed(const struct model_call *call, struct dim symbol)
{
    for (size_t i = 0; i < call->fixed.symbols.count; i++)
        if (dim_same(call->fixed.symbols.items[i], symbol))
            return true;
    return false;
}

/* The ranges that the file gives the names that are left open. Those that allow any size say nothing. */
static void say_ranges(struct lines *out, const struct opening *opening, size_vector fixed)
{
    struct model_call call = call_at_sizes(out->text.ctx, opening, fixed, &(finding_vector){0});
    bool first = true;
    for (size_t i = 0; i < opening->names.count; i++) {
        struct dim symbol = opening->names.items[i]->symbol;
        const char *name = dim_name(symbol);
        struct range range = dim_range(symbol);
        if (opening->names.items[i]->kind != OPEN_SIZE || (range.min <= 1 && range.max == INT64_MAX) ||
            is_fixed(&call, symbol))
            continue;
        if (first)
            say_line(out, STYLE_BOLD, "ranges");
        first = false;
        if (range.max != INT64_MAX)
            say_line(out, STYLE_PLAIN, "  %" PRId64 " <= %s <= %" PRId64, range.min, name, range.max);
        else
            say_line(out, STYLE_PLAIN, "  %s >= %" PRId64, name, range.min);
    }
}

void say_clauses(struct lines *out, const char *heading, const clause_vector *clauses)
{
    if (clauses->count)
        say_line(out, STYLE_BOLD, "%s", heading);
    for (size_t i = 0; i < clauses->count && i < MOST_LISTED; i++) {
        const char *node = clauses->items[i].node;
        say(out, STYLE_PLAIN, "  %s", clauses->items[i].text);
        say_line(out, STYLE_DIM, "%s%s", node ? "  at " : "", node ? node : "");
    }
    say_rest(out, clauses->count, MOST_LISTED);
}

const char *greatest_text(struct context *ctx, const struct dim *sizes, size_t count)
{
    struct text expression = {.ctx = ctx};
    for (size_t i = 0; i < count; i++) {
        if (dim_is_unknown(sizes[i]) || dim_has_fresh(sizes[i]))
            return NULL;
        text_put(&expression, i ? ", " : count > 1 ? "max(" : "");
        dim_write(&expression, sizes[i], DIM_PYTHON);
    }
    text_put(&expression, count > 1 ? ")" : "");
    return count ? text_end(&expression) : NULL;
}

const char *amount_text(struct context *ctx, const struct dim *sizes, size_t count)
{
    const char *expression = greatest_text(ctx, sizes, count);
    if (count == 1 && dim_is_static(sizes[0]))
        return bytes_text(ctx, sizes[0].value);
    if (expression && strlen(expression) > LONGEST_EXPRESSION)
        return "a long expression, which --json gives and --dim makes a number";
    return expression ? expression : "unknown";
}

void say_verification(struct lines *out, const struct report *report)
{
    struct context *ctx = out->text.ctx;
    const struct verify_report *own = (const struct verify_report *)report;
    const struct verification *found = &own->found;
    const struct summary *summary = &found->summary;
    const struct interface *interface = &own->model->interface;
    say_types(out, "inputs", &interface->inputs, found->inputs);
    say_types(out, "outputs", &interface->outputs, summary->outputs);
    for (size_t i = 0; i < summary->alternatives.count && i < MOST_CASES_SHOWN; i++)
        say_types(out, formatted(ctx, "where %s", summary->alternatives.items[i].when), &interface->outputs,
                  summary->alternatives.items[i].outputs);
    say_rest(out, summary->alternatives.count, MOST_CASES_SHOWN);
    say_ranges(out, own->model->opening, own->fixed);
    say_clauses(out, "requires", &summary->requires);
    say_clauses(out, "a branch, if it runs, requires", &summary->branches);
    if (found->details) {
        say_line(out, STYLE_BOLD, "bytes");
        say_line(out, STYLE_PLAIN, "  parameters        %s", amount_text(ctx, &found->details->parameter_bytes, 1));
        say_line(out, STYLE_PLAIN, "  peak activations  %s",
                 amount_text(ctx, found->peak_activation_bytes.items, found->peak_activation_bytes.count));
    }
    say_granted(out, report);
    say_findings(out, "unchecked", &report->findings, UNKNOWN);
    say_findings(out, "errors", &report->findings, NO);
    enum truth verdict = findings_verdict(&report->findings);
    say(out, style_of(verdict), "%s", verdict_word(verdict));
    if (found->details)
        say_line(out, STYLE_PLAIN, ": %zu of %zu nodes checked", found->details->checked, found->details->nodes);
    else if (own->model->file.source)
        say_line(out, STYLE_PLAIN, "%s", verdict == YES ? ", as its exporter proved" : "");
    else
        say_line(out, STYLE_PLAIN, ", by the saved interface");
}
