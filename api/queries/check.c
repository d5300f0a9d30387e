/* api/queries/check.c: named assertions over any query. */
#include "api/checks/expectation.h"
#include "api/files/check_path.h"
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/query.h"
#include "api/report/report.h"

#include <inttypes.h>

/* Of a check file. It rises only when an older release would misread one. */
enum { CHECK_VERSION = 1 };

struct check_report {
    struct report report;
    name_vector reasons, answers; /* of each section: why it does not hold, or NULL; and the query's answer */
};

/* Why the answer fails its check, or NULL. Unless `expect` says otherwise, the answer must be yes. Sets `*own` if the
 * answer's own reason is why. */
static const char *shortfall(struct request *request, struct field expect, const struct reply *reply, json_t *answer,
                             bool *own)
{
    struct context *ctx = request->ctx;
    struct field ok = field_member(expect, "ok");
    enum truth wanted = json_is_null(ok.json) ? UNKNOWN : truth_of(read_flag(request, ok, true));
    const char *reason = string_in(answer, reply->status == 200 ? "reason" : "detail");
    *own = reply->status == 200 && wanted == YES && reply->verdict != YES && reason;
    if (*own || reply->status != 200)
        return reason;
    if (reply->verdict != wanted)
        return formatted(ctx, "expected %s, but the answer is %s%s%s", verdict_word(wanted),
                         verdict_word(reply->verdict), reason ? ": " : "", reason ? reason : "");
    struct why why = {0};
    if (!expect.json || meets_expectation(request, expect, answer, &why))
        return NULL;
    why.place = why.path;
    return why_reason(ctx, &why);
}

/* A remark's reason is new, but its path and fix may be a walk's, which the next check does not keep. */
static struct finding kept_remark(struct context *ctx, struct finding remark)
{
    remark.path = remark.path ? formatted(ctx, "%s", remark.path) : NULL;
    remark.fix = remark.fix ? formatted(ctx, "%s", remark.fix) : NULL;
    return remark;
}

static void run_check(struct request *request, struct field check, struct table *names, struct check_report *all)
{
    struct context *ctx = request->ctx;
    read_object(request, check, FIELDS("name", "query", "request", "expect", "waive", "why"));
    struct field label = field_member(check, "name"), expect = field_member(check, "expect");
    struct section section = {check.key && !label.json ? check.key : read_string(request, label)};
    if (table_put_name(ctx, names, section.name, section.name))
        field_fail(request, label, "two checks are named \"%.80s\"", section.name);
    const struct query *query = read_query(request, field_member(check, "query"));
    if (!strcmp(query->name, "check"))
        field_fail(request, field_member(check, "query"), "a check cannot hold checks; list them beside it");
    if (expect.json)
        read_object(request, expect, NULL);

    /* Where files are named, the request's size says nothing of the work. */
    if (request->files && ctx->work_left < ctx->work_allowed)
        ctx->work_left = ctx->work_allowed;
    struct reply reply = query_run_within(request, query, field_member(check, "request"), field_member(check, "waive"));
    bool holds = reply.status == 200 && reply.verdict == YES && !expect.json, own = false;
    json_t *answer = holds ? NULL : json_parse(ctx, reply.body, reply.size, "the answer");
    const char *reason = holds ? NULL : shortfall(request, expect, &reply, answer, &own);
    bool untold = reply.status == 200 && reply.verdict == UNKNOWN && !json_is_null(field_member(expect, "ok").json);
    if (reason && !(own && reply.report))
        PUSH(ctx, &section.findings,
             {untold ? UNKNOWN : NO, reply.status == 200 ? NULL : "file-unreadable", .reason = reason,
              .fix = string_in(answer, "fix")});
    finding_vector remarks = reply.report ? report_remarks(ctx, reply.report) : (finding_vector){0};
    for (size_t i = 0; i < remarks.count; i++)
        if (own || remarks.items[i].verdict == YES)
            PUSH(ctx, &section.findings, kept_remark(ctx, remarks.items[i]));
    if (reason)
        PUSH(ctx, &all->report.findings,
             {untold ? UNKNOWN : NO, .reason = formatted(ctx, "%s: %s", section.name, reason)});
    PUSH(ctx, &all->report.sections, section);
    PUSH(ctx, &all->reasons, reason);
    PUSH(ctx, &all->answers, scratch_string(ctx, reply.body, reply.size - 1));
    context_next_question(ctx);
}

static void put_checks(struct text *out, const struct report *report)
{
    const struct check_report *own = (const struct check_report *)report;
    enum truth verdict = findings_verdict(&report->findings);
    if (verdict != YES)
        put_string(out, "reason", findings_first(&report->findings, verdict)->reason);
    put_tally(out, &report->sections);
    put_open(out, "results", '[');
    for (size_t i = 0; i < report->sections.count; i++) {
        put_open(out, NULL, '{');
        put_string(out, "name", report->sections.items[i].name);
        put_truth(out, "ok", findings_verdict(&report->sections.items[i].findings));
        put_known(out, "reason", own->reasons.items[i]);
        put_raw(out, "answer", own->answers.items[i]);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static void read_version(struct request *request)
{
    struct field field = request_field(request, "version");
    int64_t version = field_given(field) ? read_integer(request, field) : CHECK_VERSION;
    if (version != CHECK_VERSION)
        field_fail(request, field, "the checks are of version %" PRId64 ", and this release reads version %d%s",
                   version, CHECK_VERSION, version > CHECK_VERSION ? "; upgrade shaped" : "");
}

static struct report *report_check(struct request *request)
{
    read_version(request);
    struct field checks = request_field(request, "checks");
    struct check_report *all = NEW(request->ctx, struct check_report, 1);
    all->report = (struct report){put_checks, say_sections};
    struct table names = {0};
    const char *name;
    json_t *check;
    json_object_foreach (checks.json, name, check)
        run_check(request, field_member(checks, name), &names, all);
    for (size_t i = 0, count = json_is_object(checks.json) ? 0 : read_array(request, checks); i < count; i++)
        run_check(request, field_item(checks, i), &names, all);
    if (!names.count)
        PUSH(request->ctx, &all->report.findings, {UNKNOWN, .reason = "there are no checks"});
    return &all->report;
}

const struct query query_check = {
    .name = "check",
    .summary = "Run named assertions over any query",
    .fields = FIELDS("version", "checks"),
    .example = "{\"checks\":[{\"name\":\"batches merge\",\"query\":\"unify\","
               "\"request\":{\"types\":[\"f32[2,3]\",\"f32[4,3]\"]},\"expect\":{\"type\":\"f32[?,3]\"}}]}",
    .always_fails = true,
    .report = report_check,
    .redirect = check_follow_path,
};
