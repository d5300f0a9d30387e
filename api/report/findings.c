/* api/report/findings.c: lists of findings, in JSON and for people. */
#include "api/report/report.h"

#include "api/json/answer.h"

static finding_vector selected(struct context *ctx, const finding_vector *findings, enum truth verdict)
{
    finding_vector some = {0};
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == verdict && !findings->items[i].waived)
            PUSH(ctx, &some, findings->items[i]);
    return some.count > 1 ? findings_folded(ctx, &some) : some;
}

static finding_vector waived(struct context *ctx, const finding_vector *findings)
{
    finding_vector some = {0};
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].waived)
            PUSH(ctx, &some, findings->items[i]);
    return findings_folded(ctx, &some);
}

static const char *needs_of(const struct report *report)
{
    return findings_verdict(&report->findings) == YES ? report->needs : NULL;
}

static const char *whole_reason(struct context *ctx, const struct finding *finding)
{
    const char *text = finding_text(ctx, finding);
    return finding->repeats ? formatted(ctx, "%s (and %zu more like it)", text, finding->repeats) : text;
}

finding_vector report_remarks(struct context *ctx, const struct report *report)
{
    finding_vector remarks = {0};
    static const enum truth order[] = {NO, UNKNOWN, YES};
    for (size_t i = 0; i < COUNT(order); i++) {
        finding_vector some = selected(ctx, &report->findings, order[i]);
        FOR_EACH (const struct finding, found, &some) {
            const char *reason =
                formatted(ctx, "%s%s%s%s", found->verdict == YES ? ASSUMED : "", whole_reason(ctx, found),
                          found->example ? "; for example " : "", found->example ? found->example : "");
            PUSH(ctx, &remarks,
                 {found->verdict, found->rule, .path = found->path, .reason = reason, .fix = found->fix});
        }
    }
    FOR_EACH (const struct waiver, waiver, &report->waivers)
        if (!waiver->used)
            PUSH(ctx, &remarks,
                 {YES, waiver->rule, .reason = formatted(ctx, "this waiver matches nothing: %s", waiver->path)});
    return remarks;
}

/* ---- JSON ---- */

static void put_list(struct text *out, const char *key, finding_vector findings, bool whole)
{
    put_open(out, key, '[');
    FOR_EACH (const struct finding, found, &findings) {
        put_open(out, NULL, '{');
        put_string(out, "rule", found->rule);
        put_string(out, "path", found->path);
        put_string(out, "reason", whole ? finding_text(out->ctx, found) : found->reason);
        put_known(out, "node", found->node);
        put_known(out, "op", found->op);
        put_known(out, "tensor", found->tensor);
        put_known(out, "old", found->old);
        put_known(out, "new", found->new);
        put_known(out, "example", found->example);
        put_known(out, "fix", found->fix);
        if (found->repeats)
            put_int(out, "repeats", (int64_t)found->repeats);
        if (found->path_count && found->verdict != YES) {
            put_open(out, "paths", '[');
            for (size_t j = 0; j < found->path_count; j++)
                put_string(out, NULL, found->paths[j]);
            put_close(out, ']');
        }
        put_close(out, '}');
    }
    put_close(out, ']');
}

void put_any_findings(struct text *out, const char *key, const finding_vector *findings, enum truth verdict, bool whole)
{
    if (findings_first(findings, verdict))
        put_list(out, key, selected(out->ctx, findings, verdict), whole);
}

void put_needs(struct text *out, const struct report *report)
{
    put_known(out, "needs", needs_of(report));
}

void put_waived(struct text *out, const struct report *report)
{
    if (!report->waivers.count)
        return;
    put_list(out, "waived", waived(out->ctx, &report->findings), true);
    put_open(out, "unused_waivers", '[');
    FOR_EACH (const struct waiver, waiver, &report->waivers) {
        if (waiver->used)
            continue;
        put_open(out, NULL, '{');
        put_string(out, "rule", waiver->rule);
        put_string(out, "path", waiver->path);
        put_known(out, "why", waiver->why);
        put_close(out, '}');
    }
    put_close(out, ']');
}

void put_breaks(struct text *out, const char *key, const finding_vector *findings)
{
    struct context *ctx = out->ctx;
    finding_vector breaks = selected(ctx, findings, NO), doubts = selected(ctx, findings, UNKNOWN),
                   decisive = breaks.count ? breaks : doubts;
    if (decisive.count) {
        const char *more = decisive.count > 1 ? formatted(ctx, " (and %zu more)", decisive.count - 1) : "";
        put_string(out, "reason", formatted(ctx, "%s%s", finding_text(ctx, decisive.items), more));
        put_string(out, "path", decisive.items[0].path);
    }
    put_list(out, key, breaks, true);
    put_list(out, "unchecked", doubts, true);
    put_any_findings(out, "assumed", findings, YES, true);
}

/* ---- For people ---- */

static void say_break(struct lines *out, const struct finding *found, struct finding_labels labels)
{
    const char *const rows[][2] = {
        {labels.old, found->old}, {labels.new, found->new}, {labels.example, found->example}, {"fix", found->fix}};
    say(out, style_of(found->verdict), "%s%s", found->verdict == NO ? "" : "cannot tell: ", found->rule);
    say_line(out, STYLE_DIM, "%s%s", *found->path ? "  " : "", found->path);
    say_line(out, STYLE_PLAIN, "  %s", whole_reason(out->text.ctx, found));
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (rows[i][1]) {
            say(out, STYLE_DIM, "  %-8s ", rows[i][0]);
            say_line(out, STYLE_PLAIN, "%s", rows[i][1]);
        }
    }
    say_line(out, STYLE_PLAIN, "%s", "");
}

void say_breaks(struct lines *out, const finding_vector *findings, struct finding_labels labels)
{
    finding_vector breaks = selected(out->text.ctx, findings, NO), doubts = selected(out->text.ctx, findings, UNKNOWN);
    for (size_t i = 0; i < breaks.count + doubts.count; i++)
        say_break(out, i < breaks.count ? &breaks.items[i] : &doubts.items[i - breaks.count], labels);
}

static void say_list(struct lines *out, enum style style, const char *heading, finding_vector findings)
{
    size_t shown = style == STYLE_NO || findings.count < MOST_LISTED ? findings.count : MOST_LISTED;
    if (findings.count)
        say_line(out, style, "%s", heading);
    for (const struct finding *found = findings.items; found < findings.items + shown; found++) {
        say_line(out, STYLE_PLAIN, "  %s", whole_reason(out->text.ctx, found));
        if (found->verdict != YES)
            say_line(out, STYLE_DIM, "    %s%s%s%s%s", found->rule, *found->path ? ":" : "", found->path,
                     found->fix && !found->waived ? "; " : "", found->fix && !found->waived ? found->fix : "");
    }
    say_rest(out, findings.count, shown);
}

void say_findings(struct lines *out, const char *heading, const finding_vector *findings, enum truth verdict)
{
    say_list(out, verdict == YES ? STYLE_BOLD : style_of(verdict), heading, selected(out->text.ctx, findings, verdict));
}

void say_granted(struct lines *out, const struct report *report)
{
    if (needs_of(report)) {
        say(out, STYLE_BOLD, "needs: ");
        say_line(out, STYLE_PLAIN, "%s", report->needs);
    }
    say_findings(out, "assumed", &report->findings, YES);
    say_list(out, STYLE_BOLD, "waived", waived(out->text.ctx, &report->findings));
    FOR_EACH (const struct waiver, waiver, &report->waivers)
        if (!waiver->used)
            say_line(out, STYLE_UNKNOWN, "this waiver matches nothing: %s:%s", waiver->rule, waiver->path);
}
