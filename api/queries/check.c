/* api/queries/check.c: named assertions over any query. */
#include "api/checks/expectation.h"
#include "api/checks/waiver.h"
#include "api/json/answer.h"
#include "api/query.h"

#include <inttypes.h>

/* Of a check file. It rises only when an older release would misread one. */
enum { CHECK_VERSION = 1 };

static const char *const verdict_words[] = {[YES] = "yes", [NO] = "no", [UNKNOWN] = "cannot tell"};

static enum truth verdict_in(const json_t *ok)
{
    return json_is_null(ok) ? UNKNOWN : truth_of(json_is_true(ok));
}

/* Why the answer fails its check, or NULL. Unless `expect` says otherwise, the answer must be yes. */
static const char *shortfall(struct request *request, struct field expect, json_t *answer)
{
    struct context *ctx = request->ctx;
    struct field ok = field_member(expect, "ok");
    if (expect.json)
        read_object(request, expect, NULL);
    enum truth wanted = json_is_null(ok.json) ? UNKNOWN : truth_of(read_flag(request, ok, true));
    enum truth given = verdict_in(json_object_get(answer, "ok"));
    const char *reason = string_in(answer, "reason");
    if (wanted == YES && given != YES && reason)
        return reason;
    if (given != wanted)
        return formatted(ctx, "expected %s, but the answer is %s%s%s", verdict_words[wanted], verdict_words[given],
                         reason ? ": " : "", reason ? reason : "");
    struct why why = {0};
    if (!expect.json || meets_expectation(request, expect, answer, &why))
        return NULL;
    why.place = why.path;
    return why_reason(ctx, &why);
}

static void put_json(struct text *out, const char *key, const json_t *value)
{
    put_start(out, key);
    size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    text_reserve(out, size);
    out->size += json_dumpb(value, out->data + out->size, size, JSON_COMPACT | JSON_ENCODE_ANY);
}

struct tally {
    size_t verdicts[3];
    const char *first[3]; /* "NAME: REASON" of the first check with each verdict */
    struct table names;
};

static void run_check(struct request *request, struct field check, struct text *results, struct tally *tally)
{
    struct context *ctx = request->ctx;
    read_object(request, check, FIELDS("name", "query", "request", "expect", "waive", "why"));
    struct field label = field_member(check, "name");
    const char *name = check.key && !label.json ? check.key : read_string(request, label);
    if (table_put_name(ctx, &tally->names, name, name))
        field_fail(request, label, "two checks are named \"%.80s\"", name);
    const struct query *query = read_query(request, field_member(check, "query"));
    if (!strcmp(query->name, "check"))
        field_fail(request, field_member(check, "query"), "a check cannot hold checks; list them beside it");

    struct reply reply = query_run_within(request, query, field_member(check, "request"));
    json_t *answer = json_parse(ctx, reply.body, reply.size, "the answer");
    apply_waivers(request, field_member(check, "waive"), answer);
    struct field expect = field_member(check, "expect");
    const char *reason = shortfall(request, expect, answer);
    bool untold = json_is_null(json_object_get(answer, "ok")) && !json_is_null(field_member(expect, "ok").json);
    enum truth verdict = !reason ? YES : untold ? UNKNOWN : NO;
    if (!tally->verdicts[verdict]++ && reason)
        tally->first[verdict] = formatted(ctx, "%s: %s", name, reason);

    put_open(results, NULL, '{');
    put_string(results, "name", name);
    put_truth(results, "ok", verdict);
    put_known(results, "reason", reason);
    put_json(results, "answer", answer);
    put_close(results, '}');
}

static void read_version(struct request *request)
{
    struct field field = request_field(request, "version");
    int64_t version = field_given(field) ? read_integer(request, field) : CHECK_VERSION;
    if (version != CHECK_VERSION)
        field_fail(request, field, "the checks are of version %" PRId64 ", and this release reads version %d%s",
                   version, CHECK_VERSION, version > CHECK_VERSION ? "; upgrade shaped" : "");
}

static enum truth answer_check(struct request *request)
{
    read_version(request);
    struct field checks = request_field(request, "checks");
    struct text results = {.ctx = request->ctx}, *out = &request->out;
    struct tally tally = {0};
    const char *name;
    json_t *check;
    put_open(&results, NULL, '[');
    json_object_foreach (checks.json, name, check)
        run_check(request, field_member(checks, name), &results, &tally);
    for (size_t i = 0, count = json_is_object(checks.json) ? 0 : read_array(request, checks); i < count; i++)
        run_check(request, field_item(checks, i), &results, &tally);
    put_close(&results, ']');

    enum truth verdict = tally.verdicts[NO] ? NO : tally.verdicts[UNKNOWN] || !tally.verdicts[YES] ? UNKNOWN : YES;
    if (verdict != YES)
        put_string(out, "reason", tally.first[verdict] ? tally.first[verdict] : "there are no checks");
    put_int(out, "passed", (int64_t)tally.verdicts[YES]);
    put_int(out, "failed", (int64_t)tally.verdicts[NO]);
    put_int(out, "undecided", (int64_t)tally.verdicts[UNKNOWN]);
    put_raw(out, "results", text_end(&results));
    return verdict;
}

const struct query query_check = {
    .name = "check",
    .summary = "Run named assertions over any query",
    .fields = FIELDS("version", "checks"),
    .example = "{\"checks\":[{\"name\":\"batches merge\",\"query\":\"unify\","
               "\"request\":{\"types\":[\"f32[2,3]\",\"f32[4,3]\"]},\"expect\":{\"type\":\"f32[?,3]\"}}]}",
    .always_fails = true,
    .answer = answer_check,
};
