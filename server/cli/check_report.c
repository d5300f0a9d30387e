/* server/cli/check_report.c: one report, four ways. Each escapes users' text by its own format's rules. */
#include "server/cli/check_report.h"

#include "api/json/answer.h"
#include "server/cli/output.h"

#include <stdio.h>

static const char *const labels[] = {[YES] = "ok", [NO] = "FAILED", [UNKNOWN] = "cannot tell"};
static const enum style styles[] = {[YES] = STYLE_YES, [NO] = STYLE_NO, [UNKNOWN] = STYLE_UNKNOWN};

struct printing {
    struct context *ctx;
    const check_report *report;
    const char *subject;
    size_t counts[3];
    enum truth verdict;
};

static enum truth verdict_of(const struct check_result *result)
{
    enum truth verdict = YES;
    for (size_t i = 0; i < result->findings.count && verdict != NO; i++)
        if (result->findings.items[i].verdict != YES)
            verdict = result->findings.items[i].verdict;
    return verdict;
}

/* "FILE:LINE: [RULE] MESSAGE", less what is missing. A file without a line adds nothing to the subject. */
static const char *finding_text(struct context *ctx, const struct check_finding *finding, const char *subject)
{
    struct text text = {.ctx = ctx};
    if (finding->file && finding->line)
        text_printf(&text, "%s:%zu: ", finding->file, finding->line);
    else if (finding->file && strcmp(finding->file, subject) != 0)
        text_printf(&text, "%s: ", finding->file);
    if (finding->rule)
        text_printf(&text, "[%s] ", finding->rule);
    text_put(&text, finding->message);
    return text_end(&text);
}

static void print_summary(const struct printing *job)
{
    const size_t *counts = job->counts;
    const char *undecided = counts[UNKNOWN] ? formatted(job->ctx, ", %zu cannot tell", counts[UNKNOWN]) : "";
    if (job->report->count)
        print_line(job->ctx, styles[job->verdict], "%zu ok, %zu failed%s", counts[YES], counts[NO], undecided);
    else
        print_line(job->ctx, STYLE_UNKNOWN, "cannot tell: there is nothing to check in %s", job->subject);
}

static void print_as_text(const struct printing *job)
{
    struct context *ctx = job->ctx;
    for (size_t i = 0; i < job->report->count; i++) {
        const struct check_result *result = &job->report->items[i];
        print_text(ctx, styles[verdict_of(result)], "%-6s", labels[verdict_of(result)]);
        print_line(ctx, STYLE_PLAIN, "  %s", result->name);
        for (size_t j = 0; j < result->findings.count; j++) {
            const struct check_finding *finding = &result->findings.items[j];
            print_line(ctx, STYLE_PLAIN, "        %s", finding_text(ctx, finding, job->subject));
            if (finding->fix)
                print_line(ctx, STYLE_DIM, "          fix: %s", finding->fix);
        }
    }
    print_summary(job);
}

static void print_as_json(const struct printing *job)
{
    struct text out = {.ctx = job->ctx};
    put_open(&out, NULL, '{');
    put_truth(&out, "ok", job->verdict);
    put_int(&out, "passed", (int64_t)job->counts[YES]);
    put_int(&out, "failed", (int64_t)job->counts[NO]);
    put_int(&out, "undecided", (int64_t)job->counts[UNKNOWN]);
    put_open(&out, "results", '[');
    for (size_t i = 0; i < job->report->count; i++) {
        const struct check_result *result = &job->report->items[i];
        put_open(&out, NULL, '{');
        put_string(&out, "name", result->name);
        put_truth(&out, "ok", verdict_of(result));
        put_open(&out, "findings", '[');
        for (size_t j = 0; j < result->findings.count; j++) {
            const struct check_finding *finding = &result->findings.items[j];
            put_open(&out, NULL, '{');
            put_truth(&out, "ok", finding->verdict);
            put_known(&out, "rule", finding->rule);
            put_known(&out, "file", finding->file);
            if (finding->line)
                put_int(&out, "line", (int64_t)finding->line);
            put_string(&out, "reason", finding->message);
            put_known(&out, "fix", finding->fix);
            put_close(&out, '}');
        }
        text_put(&out, "]}");
    }
    text_put(&out, "]}");
    puts(text_end(&out));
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
        while (row->from && strncmp(text, row->from, strlen(row->from)) != 0)
            row++;
        text_add(&out, row->from ? row->to : text, row->from ? strlen(row->to) : 1);
        text += row->from ? strlen(row->from) : 1;
    }
    return text_end(&out);
}

/* XML has no way at all to write U+FFFE and U+FFFF. */
static const struct escape xml[] = {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"\xef\xbf\xbe", "\\ufffe"},
                                    {"\xef\xbf\xbf", "\\uffff"},
                                    {0}};

static void print_test_case(const struct printing *job, const struct check_result *result)
{
    /* "Cannot tell" stops a build, so it is an error and not a skip. */
    static const char *const elements[] = {[YES] = "system-out", [NO] = "failure", [UNKNOWN] = "error"};
    struct context *ctx = job->ctx;
    enum truth verdict = verdict_of(result);
    printf("    <testcase classname=\"%s\" name=\"%s\"%s>\n", escaped(ctx, job->subject, xml),
           escaped(ctx, result->name, xml), result->findings.count ? "" : "/");
    if (!result->findings.count)
        return;
    const struct check_finding *first = result->findings.items;
    while (first->verdict != verdict)
        first++;
    printf("      <%s", elements[verdict]);
    if (verdict != YES)
        printf(" message=\"%s\"", escaped(ctx, first->message, xml));
    putchar('>');
    for (size_t i = 0; i < result->findings.count; i++) {
        const struct check_finding *finding = &result->findings.items[i];
        puts(escaped(ctx, finding_text(ctx, finding, job->subject), xml));
        if (finding->fix)
            printf("  fix: %s\n", escaped(ctx, finding->fix, xml));
    }
    printf("</%s>\n    </testcase>\n", elements[verdict]);
}

static void print_as_junit(const struct printing *job)
{
    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>");
    printf("  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
           escaped(job->ctx, job->subject, xml), job->report->count, job->counts[NO], job->counts[UNKNOWN]);
    for (size_t i = 0; i < job->report->count; i++)
        print_test_case(job, &job->report->items[i]);
    puts("  </testsuite>\n</testsuites>");
}

static void print_as_annotations(const struct printing *job)
{
    /* A property's value escapes more than the message does. Line ends are gone already. */
    static const struct escape property[] = {{":", "%3A"}, {",", "%2C"}, {"%", "%25"}, {0}};
    const struct escape *message = &property[2];
    struct context *ctx = job->ctx;
    for (size_t i = 0; i < job->report->count; i++) {
        const struct check_result *result = &job->report->items[i];
        for (size_t j = 0; j < result->findings.count; j++) {
            struct check_finding finding = result->findings.items[j];
            printf("::%s file=%s", finding.verdict == YES ? "warning" : "error",
                   escaped(ctx, finding.file ? finding.file : job->subject, property));
            if (finding.line)
                printf(",line=%zu", finding.line);
            finding.file = NULL;
            printf(",title=%s::%s%s", escaped(ctx, result->name, property),
                   finding.verdict == UNKNOWN ? "cannot tell: " : "",
                   escaped(ctx, finding_text(ctx, &finding, job->subject), message));
            printf("%s%s\n", finding.fix ? "%0Afix: " : "", finding.fix ? escaped(ctx, finding.fix, message) : "");
        }
    }
    print_summary(job);
}

int print_check_report(struct context *ctx, const check_report *report, const char *subject, enum report_format format)
{
    static void (*const printers[])(const struct printing *) = {
        [REPORT_TEXT] = print_as_text,
        [REPORT_JSON] = print_as_json,
        [REPORT_JUNIT] = print_as_junit,
        [REPORT_GITHUB] = print_as_annotations,
    };
    struct printing job = {ctx, report, subject};
    for (size_t i = 0; i < report->count; i++)
        job.counts[verdict_of(&report->items[i])]++;
    job.verdict = job.counts[NO] ? NO : job.counts[UNKNOWN] || !report->count ? UNKNOWN : YES;
    printers[format](&job);
    return reply_exit_code(&(struct reply){.status = 200, .verdict = job.verdict});
}
