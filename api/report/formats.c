/* api/report/formats.c: a report's sections as text, JUnit, GitHub annotations or Markdown. Each escapes users' text by
 * its own format's rules. */
#include "api/report/report.h"

#include "api/json/answer.h"

static const char *const labels[] = {[YES] = "ok", [NO] = "FAILED", [UNKNOWN] = "cannot tell"};

struct rendering_job {
    struct context *ctx;
    struct lines *out;
    section_vector sections;
    const char *subject;
    const struct report *report;
};

static size_t count_sections(const section_vector *sections, enum truth verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < sections->count; i++)
        count += findings_verdict(&sections->items[i].findings) == verdict;
    return count;
}

void put_tally(struct text *out, const section_vector *sections)
{
    put_int(out, "passed", (int64_t)count_sections(sections, YES));
    put_int(out, "failed", (int64_t)count_sections(sections, NO));
    put_int(out, "undecided", (int64_t)count_sections(sections, UNKNOWN));
}

/* "FILE:LINE: [RULE] REASON", less what is missing. */
static const char *placed_text(struct context *ctx, const struct finding *finding)
{
    struct text text = {.ctx = ctx};
    if (finding->file)
        text_printf(&text, "%s:", finding->file);
    if (finding->file)
        text_put(&text, finding->line ? formatted(ctx, "%zu: ", finding->line) : " ");
    if (finding->rule)
        text_printf(&text, "%s[%s] ", finding->waived ? "waived: " : "", finding->rule);
    text_put(&text, finding->reason);
    return text_end(&text);
}

static void say_tally(struct lines *out, const section_vector *sections)
{
    size_t failed = count_sections(sections, NO), undecided = count_sections(sections, UNKNOWN);
    if (sections->count)
        say_line(out,
                 style_of(failed      ? NO
                          : undecided ? UNKNOWN
                                      : YES),
                 "%zu ok, %zu failed%s", count_sections(sections, YES), failed,
                 undecided ? formatted(out->text.ctx, ", %zu cannot tell", undecided) : "");
    else
        say_line(out, STYLE_UNKNOWN, "cannot tell: there is nothing to check");
}

void say_sections(struct lines *out, const struct report *report)
{
    FOR_EACH (const struct section, section, &report->sections) {
        enum truth verdict = findings_verdict(&section->findings);
        say(out, style_of(verdict), "%-6s", labels[verdict]);
        say_line(out, STYLE_PLAIN, "  %s", section->name);
        for (size_t j = 0; j < section->findings.count; j++) {
            const struct finding *finding = &section->findings.items[j];
            say_line(out, STYLE_PLAIN, "        %s", placed_text(out->text.ctx, finding));
            if (finding->fix)
                say_line(out, STYLE_DIM, "          fix: %s", finding->fix);
        }
    }
    say_tally(out, &report->sections);
}

struct escape {
    const char *from, *to;
};

/* The text made visible(), with each of the table's strings replaced. The table ends in a zero row. */
static const char *escaped(struct context *ctx, const char *text, const struct escape *table)
{
    struct text out = {.ctx = ctx};
    for (text = visible(ctx, text); *text;) {
        const struct escape *row = table;
        while (row->from && !starts_with(text, row->from))
            row++;
        text_add(&out, row->from ? row->to : text, row->from ? strlen(row->to) : 1);
        text += row->from ? strlen(row->from) : 1;
    }
    return text_end(&out);
}

/* ---- JUnit ---- */

/* XML has no way at all to write U+FFFE and U+FFFF. Two colons could start a workflow command. */
static const struct escape xml[] = {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"::", ":&#58;"},
                                    {"\xef\xbf\xbe", "\\ufffe"},
                                    {"\xef\xbf\xbf", "\\uffff"},
                                    {0}};

static void write_test_case(const struct rendering_job *job, const struct section *section)
{
    /* "Cannot tell" stops a build, so it is an error and not a skip. */
    static const char *const elements[] = {[YES] = "system-out", [NO] = "failure", [UNKNOWN] = "error"};
    struct context *ctx = job->ctx;
    struct text *out = &job->out->text;
    enum truth verdict = findings_verdict(&section->findings);
    text_printf(out, "    <testcase classname=\"%s\" name=\"%s\"%s>\n", escaped(ctx, job->subject, xml),
                escaped(ctx, section->name, xml), section->findings.count ? "" : "/");
    if (!section->findings.count)
        return;
    text_printf(out, "      <%s", elements[verdict]);
    if (verdict != YES)
        text_printf(out, " message=\"%s\"", escaped(ctx, findings_first(&section->findings, verdict)->reason, xml));
    text_char(out, '>');
    for (size_t i = 0; i < section->findings.count; i++) {
        const struct finding *finding = &section->findings.items[i];
        text_printf(out, "%s\n", escaped(ctx, placed_text(ctx, finding), xml));
        if (finding->fix)
            text_printf(out, "  fix: %s\n", escaped(ctx, finding->fix, xml));
    }
    text_printf(out, "</%s>\n    </testcase>\n", elements[verdict]);
}

static void write_junit(const struct rendering_job *job)
{
    struct text *out = &job->out->text;
    text_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    text_printf(out, "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
                escaped(job->ctx, job->subject, xml), job->sections.count, count_sections(&job->sections, NO),
                count_sections(&job->sections, UNKNOWN));
    for (size_t i = 0; i < job->sections.count; i++)
        write_test_case(job, &job->sections.items[i]);
    text_put(out, "  </testsuite>\n</testsuites>\n");
}

/* ---- GitHub ---- */

static void write_annotations(const struct rendering_job *job)
{
    /* A property's value escapes more than the message does. Line ends are gone already. */
    static const struct escape property[] = {{":", "%3A"}, {",", "%2C"}, {"%", "%25"}, {0}};
    const struct escape *message = &property[2];
    struct context *ctx = job->ctx;
    struct text *out = &job->out->text;
    FOR_EACH (const struct section, section, &job->sections) {
        for (size_t j = 0; j < section->findings.count; j++) {
            struct finding finding = section->findings.items[j];
            bool granted = finding.waived || (finding.verdict == YES && starts_with(finding.reason, ASSUMED));
            text_printf(out, "::%s file=%s",
                        granted                  ? "notice"
                        : finding.verdict == YES ? "warning"
                                                 : "error",
                        escaped(ctx,
                                finding.file    ? finding.file
                                : section->file ? section->file
                                                : job->subject,
                                property));
            if (finding.line)
                text_printf(out, ",line=%zu", finding.line);
            finding.file = NULL;
            text_printf(out, ",title=%s::%s%s", escaped(ctx, section->name, property),
                        finding.verdict == UNKNOWN ? "cannot tell: " : "",
                        escaped(ctx, placed_text(ctx, &finding), message));
            text_printf(out, "%s%s\n", finding.fix ? "%0Afix: " : "",
                        finding.fix ? escaped(ctx, finding.fix, message) : "");
        }
    }
    say_tally(job->out, &job->sections);
}

/* ---- Markdown ---- */

/* A code span, in which nothing is markup, a link or a mention. */
static const char *code_span(struct context *ctx, const char *text)
{
    static const struct escape ticks[] = {{"`", "\\x60"}, {0}};
    return formatted(ctx, "` %s `", escaped(ctx, text, ticks));
}

/* The report's own text, which has the types and the figures. Nothing can end an indented block from inside. */
static void write_details(const struct rendering_job *job)
{
    struct lines plain = {{.ctx = job->ctx}};
    job->report->say(&plain, job->report);
    text_put(&job->out->text, "<details><summary>Details</summary>\n\n");
    for (char *rest = text_end(&plain.text); rest && *rest;)
        text_printf(&job->out->text, "    %s\n", strsep(&rest, "\n"));
    text_put(&job->out->text, "\n</details>\n\n");
}

static void write_markdown(const struct rendering_job *job)
{
    struct context *ctx = job->ctx;
    struct text *out = &job->out->text;
    text_printf(out, "### shaped: %s\n\n", code_span(ctx, job->subject));
    FOR_EACH (const struct section, section, &job->sections) {
        text_printf(out, "- **%s** %s\n", labels[findings_verdict(&section->findings)], code_span(ctx, section->name));
        for (size_t j = 0; j < section->findings.count; j++) {
            const struct finding *finding = &section->findings.items[j];
            text_printf(out, "  - %s\n", code_span(ctx, placed_text(ctx, finding)));
            if (finding->fix)
                text_printf(out, "    - Fix: %s\n", code_span(ctx, finding->fix));
        }
    }
    text_char(out, '\n');
    if (job->report->say != say_sections)
        write_details(job);
    say_tally(job->out, &job->sections);
}

void render_report(struct lines *out, const struct report *report, const char *name, const char *subject,
                   enum report_format format)
{
    static void (*const writers[])(const struct rendering_job *) = {
        [REPORT_JUNIT] = write_junit, [REPORT_GITHUB] = write_annotations, [REPORT_MARKDOWN] = write_markdown};
    struct rendering_job job = {out->text.ctx, out, report->sections, subject, report};
    if (format == REPORT_TEXT) {
        report->say(out, report);
        return;
    }
    if (report->say != say_sections)
        PUSH(job.ctx, &job.sections, {name, report_remarks(job.ctx, report)});
    out->styled = false;
    writers[format](&job);
}
