/* api/queries/match.c: the `match` query. */
#include "types/match.h"
#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "api/query.h"

static void put_bindings(struct text *out, const struct match *match)
{
    put_open(out, "bindings", '{');
    for (size_t i = 0; i < match->bindings.count; i++) {
        const struct binding *binding = &match->bindings.items[i];
        if (binding->type) {
            put_key(out, binding->name);
            put_type(out, NULL, binding->type);
        }
    }
    put_close(out, '}');
}

static void put_sizes(struct text *out, const struct match *match)
{
    put_open(out, "dims", '{');
    for (size_t i = 0; i < match->bindings.count; i++) {
        const struct binding *binding = &match->bindings.items[i];
        if (binding->type)
            continue;
        if (dim_is_run(binding->symbol)) {
            put_key(out, formatted(out->ctx, "*%s", binding->name));
            put_dims(out, NULL, binding->run, binding->run_length);
        } else {
            put_key(out, binding->name);
            put_dim(out, NULL, binding->size);
        }
    }
    put_close(out, '}');
}

static void put_doubts(struct text *out, const struct match *match)
{
    put_open(out, "unchecked", '[');
    for (size_t i = 0; i < match->doubts.count; i++) {
        struct doubt doubt = match->doubts.items[i];
        why_within_item(out->ctx, &doubt.why, "actual", "actuals", doubt.culprit);
        put_open(out, NULL, '{');
        put_why(out, &doubt.why);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static enum truth answer_match(struct request *request)
{
    struct context *ctx = request->ctx;
    struct field given = request_field(request, "actuals"), wanted = request_field(request, "result");
    size_t count, actual_count;
    const struct type *const *formals = read_types(request, request_field(request, "formals"), &count);
    const struct type *const *actuals = read_types(request, given, &actual_count);
    const struct type *result = field_given(wanted) ? read_type(request, wanted) : NULL;
    if (actual_count != count) {
        put_why(&request->out, &(struct why){.place = "number of actuals",
                                             .path = "/actuals",
                                             .expected = formatted(ctx, "%zu", count),
                                             .found = formatted(ctx, "%zu", actual_count),
                                             .fix = "give one actual for each formal"});
        return NO;
    }

    struct match match;
    struct why why = {0};
    enum truth verdict = match_types(ctx, formals, actuals, count, &match, &why);
    if (verdict != YES) {
        why_within_item(ctx, &why, "actual", "actuals", match.culprit);
        put_why(&request->out, &why);
    }
    if (verdict == NO)
        return NO;
    if (verdict == UNKNOWN) {
        put_doubts(&request->out, &match);
        put_requirements(&request->out, &match.requirements);
    }
    put_bindings(&request->out, &match);
    put_sizes(&request->out, &match);
    blame(request, wanted);
    if (result && (result = match_fill(ctx, &match, result)))
        put_type_and_text(&request->out, result);
    return verdict;
}

const struct query query_match = {
    .name = "match",
    .summary = "Fit actual types to formal ones, solving for variables and dimensions",
    .fields = FIELDS("formals", "actuals", "result", "rules"),
    .example =
        "{\"formals\":[\"f32[n,k]\",\"f32[k,m]\"],\"actuals\":[\"f32[2,3]\",\"f32[3,4]\"],\"result\":\"f32[n,m]\"}",
    .answer = answer_match,
};
