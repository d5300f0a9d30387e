/* api/report/cost_text.c: a model's cost, and where it goes. */
#include "api/report/cost_text.h"

#include "api/report/verify_report.h"
#include "tensor/range.h"

#include <inttypes.h>

enum { MOST_PARTS = 8, WIDEST_NAME = 72 };

static const char *flops_text(struct context *ctx, const dim_vector *flops)
{
    static const char *const units[] = {"million", "billion", "trillion"};
    if (flops->count != 1 || !dim_is_static(flops->items[0]))
        return amount_text(ctx, flops->items, flops->count);
    const char *exact = counted(ctx, flops->items[0].value, "FLOP");
    double scaled = (double)flops->items[0].value / 1e6;
    size_t unit = 0;
    for (; scaled >= 1000 && unit + 1 < COUNT(units); unit++)
        scaled /= 1000;
    return scaled < 1 ? exact : formatted(ctx, "%s (%.1f %s)", exact, scaled, units[unit]);
}

static void say_parts(struct lines *out, const char *heading, const part_vector *parts, const char *noun)
{
    int width = 0;
    double rest = 0;
    for (size_t i = 0; i < parts->count && i < MOST_PARTS; i++)
        width = (int)greater(width, lesser(WIDEST_NAME, width_of(parts->items[i].name)));
    if (parts->count)
        say_line(out, STYLE_BOLD, "%s", heading);
    for (size_t i = 0; i < parts->count; i++) {
        const struct cost_part *part = &parts->items[i];
        rest += i < MOST_PARTS ? 0 : part->share;
        if (i >= MOST_PARTS)
            continue;
        say(out, STYLE_PLAIN, "  %5.1f%%  %s%*s", 100 * part->share, part->name,
            (int)greater(0, width - width_of(part->name)), "");
        say_line(out, STYLE_DIM, "  %s", counted(out->text.ctx, (int64_t)part->count, noun));
    }
    if (parts->count > MOST_PARTS)
        say_line(out, STYLE_DIM, "  %5.1f%%  in %zu more, which --json lists", 100 * rest, parts->count - MOST_PARTS);
}

/* An exporter's own names, such as s72, mean nothing without their places. */
static void say_sample(struct lines *out, const struct opening *opening, const struct solution *sample)
{
    for (size_t i = 0; i < sample->symbols.count; i++) {
        const struct open_name *name = opening_find(out->text.ctx, opening, sample->symbols.items[i]);
        say(out, STYLE_DIM, "%s%s=%" PRId64, i ? ", " : "shares and the peak are at ", dim_name(name->symbol),
            sample->sizes[i]);
        if (name->axis >= 0 && !dim_names_an_axis(name->symbol))
            say(out, STYLE_DIM, " (%s[%d])", opening->inputs.items[name->input].name, name->axis);
    }
    if (sample->symbols.count)
        say_line(out, STYLE_DIM, "%s", "");
}

static void say_amounts(struct lines *out, const struct cost *cost)
{
    struct context *ctx = out->text.ctx;
    say(out, STYLE_BOLD, "flops             ");
    say_line(out, STYLE_PLAIN, "%s%s", cost->flops_are_most && cost->flops.count ? "at most " : "",
             flops_text(ctx, &cost->flops));
    say(out, STYLE_BOLD, "parameters        ");
    say_line(out, STYLE_PLAIN, "%s", amount_text(ctx, cost->parameter_bytes.items, cost->parameter_bytes.count));
    say(out, STYLE_BOLD, "peak activations  ");
    size_t peaks = cost->peak_activation_bytes.count;
    say_line(out, STYLE_PLAIN, "%s",
             amount_text(ctx, peaks > 1 && cost->peak_node ? &cost->sample_peak : cost->peak_activation_bytes.items,
                         cost->peak_node && peaks ? 1 : peaks));
    if (cost->peak_node)
        say_line(out, STYLE_DIM, "                  at %s (%s)%s", node_name(cost->peak_node),
                 node_operator(ctx, cost->peak_node),
                 peaks > 1 ? "; other sizes may peak elsewhere, as --json says" : "");
    if (cost->state_bytes.count != 1 || !dim_is(cost->state_bytes.items[0], 0)) {
        say(out, STYLE_BOLD, "of which state    ");
        say_line(out, STYLE_PLAIN, "%s", amount_text(ctx, cost->state_bytes.items, cost->state_bytes.count));
    }
    say_line(out, STYLE_DIM, "Bytes are those of the graph's tensors. A runtime's workspace comes on top.");
}

void say_cost(struct lines *out, const struct report *report)
{
    struct context *ctx = out->text.ctx;
    const struct cost_report *own = (const struct cost_report *)report;
    const struct cost *cost = &own->cost;
    enum truth verdict = findings_verdict(&report->findings);
    if (cost->parameter_bytes.count)
        say_amounts(out, cost);
    say_parts(out, "by operator", &cost->operators, "node");
    say_parts(out, "by module", &cost->modules, "module");
    if (cost->operators.count)
        say_sample(out, own->model->opening, &cost->sample);
    say_clauses(out, "requires", &cost->summary.requires);
    say_findings(out, "unchecked", &report->findings, UNKNOWN);
    say_findings(out, "errors", &report->findings, NO);
    say_granted(out, report);
    if (cost->solved)
        say_line(out, STYLE_YES, "largest %s: %" PRId64 ", which takes %s", cost->solved, cost->largest,
                 bytes_text(ctx, cost->largest_bytes));
    else if (own->budget && verdict == YES)
        say_line(out, STYLE_YES, "within the budget");
    if (verdict != YES)
        say_line(out, style_of(verdict), "%s", verdict_word(verdict));
}
