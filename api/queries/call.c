/* api/queries/call.c: the `call` query. */
#include "api/json/call_json.h"
#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "call/overload.h"

static struct call read_call(struct request *request)
{
    struct written_call written = read_written_call(request);
    const struct type **types = NEW(request->ctx, const struct type *, written.count);
    for (size_t i = 0; i < written.count; i++)
        types[i] = read_argument_type(request, written.values[i]);
    return (struct call){written.form, types};
}

/* The one overload's reason, or else all of them in a line. */
static void put_refusal(struct text *out, const struct signature *const *overloads, size_t count,
                        const struct why *reasons)
{
    struct text all = {.ctx = out->ctx};
    text_printf(&all, "none of the %zu overloads fits", count);
    for (size_t i = 0; i < count; i++)
        text_printf(&all, "%s (%zu) %s", i ? "." : ":", i, why_reason(out->ctx, &reasons[i]));
    put_why(out, count == 1 ? reasons : &(struct why){.detail = text_end(&all)});
    put_open(out, "overloads", '[');
    for (size_t i = 0; i < count; i++) {
        put_open(out, NULL, '{');
        put_string(out, "signature", signature_text(out->ctx, overloads[i]));
        put_why(out, &reasons[i]);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static bool put_split(struct text *out, const struct signature *const *overloads, size_t count, const struct call *call)
{
    bool *chosen = NEW(out->ctx, bool, count);
    const struct type *result = resolve_by_members(out->ctx, overloads, count, call, chosen);
    if (!result)
        return false;
    put_null(out, "index");
    put_open(out, "indices", '[');
    for (size_t i = 0; i < count; i++)
        if (chosen[i])
            put_int(out, NULL, (int64_t)i);
    put_close(out, ']');
    put_results(out, "returns", &result, 1);
    return true;
}

static enum truth answer_call(struct request *request)
{
    struct text *out = &request->out;
    struct field signatures = request_field(request, "signatures");
    size_t count = read_array(request, signatures);
    if (!count)
        field_fail(request, signatures, "expected at least one signature");
    const struct signature **overloads = NEW(request->ctx, const struct signature *, count);
    for (size_t i = 0; i < count; i++)
        overloads[i] = read_signature(request, field_item(signatures, i));
    struct call call = read_call(request);

    struct resolution resolution;
    enum truth verdict = resolve_call(request->ctx, overloads, count, &call, &resolution);
    if (verdict == NO) {
        if (put_split(out, overloads, count, &call))
            return YES;
        put_refusal(out, overloads, count, resolution.reasons);
        return NO;
    }
    if (verdict == UNKNOWN) {
        put_doubt(out, UNKNOWN, &resolution.reasons[resolution.index]);
        put_requirements(out, &resolution.application.requirements);
    }
    put_int(out, "index", (int64_t)resolution.index);
    put_results(out, "returns", resolution.application.returns, resolution.application.return_count);
    return verdict;
}

const struct query query_call = {
    .name = "call",
    .summary = "Choose the overload that a call takes, and give its result types",
    .fields = FIELDS("signatures", "args", "kwargs", "rules"),
    .example = "{\"signatures\":[\"def mm(a: f32[n,k], b: f32[k,m]) -> f32[n,m]\"],"
               "\"args\":[\"f32[2,3]\",\"f32[3,5]\"]}",
    .answer = answer_call,
};
