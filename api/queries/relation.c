/* api/queries/relation.c: the queries that relate types: `equal`, `subtype`, `unify` and `subtract`. */
#include "types/relation.h"
#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "types/print.h"

/* `pointer` names the field that the diagnostic speaks of. */
static enum truth answer_no(struct request *request, struct why *why, const char *pointer)
{
    why_within(request->ctx, why, NULL, pointer);
    put_why(&request->out, why);
    return NO;
}

static const struct type *const *read_operands(struct request *request, size_t least, size_t *count)
{
    struct field field = request_field(request, "types");
    const struct type *const *types = read_types(request, field, count);
    if (*count < least)
        field_fail(request, field, "expected at least %zu type%s, found %zu", least, least == 1 ? "" : "s", *count);
    blame(request, field);
    return types;
}

static enum truth answer_equal(struct request *request)
{
    struct context *ctx = request->ctx;
    size_t count;
    const struct type *const *types = read_operands(request, 2, &count);
    for (size_t i = 1; i < count; i++) {
        struct why why = {0};
        if (type_equal(ctx, types[i], types[0], &why))
            continue;
        why_within_item(ctx, &why, "type", "types", i);
        put_why(&request->out, &why);
        return NO;
    }
    return YES;
}

const struct query query_equal = {
    .name = "equal",
    .summary = "Tell whether types are the same",
    .fields = FIELDS("types", "rules"),
    .example = "{\"types\":[\"int | None\",\"Optional[int]\"]}",
    .answer = answer_equal,
};

static enum truth answer_subtype(struct request *request)
{
    const struct type *sub = read_type(request, request_field(request, "sub"));
    const struct type *super = read_type(request, request_field(request, "super"));
    struct why why = {0};
    return type_subtype(request->ctx, sub, super, &why) ? YES : answer_no(request, &why, "/sub");
}

const struct query query_subtype = {
    .name = "subtype",
    .summary = "Tell whether one type may stand where another is expected",
    .fields = FIELDS("sub", "super", "rules"),
    .example = "{\"sub\":\"f32[2,3]\",\"super\":\"f32[?,3]\"}",
    .answer = answer_subtype,
};

static enum truth answer_unify(struct request *request)
{
    struct field hint = request_field(request, "hint");
    struct unify_options options = {
        .default_to_union = read_flag(request, request_field(request, "default_to_union"), false),
        .keep_first_shape = !read_flag(request, request_field(request, "merge_sizes"), true),
        .hint = field_given(hint) ? read_type(request, hint) : NULL,
    };
    size_t count;
    const struct type *const *types = read_operands(request, 1, &count);
    for (size_t i = 0; options.keep_first_shape && i < count; i++)
        if (types[i]->kind != KIND_TENSOR)
            field_fail(request, field_item(request_field(request, "types"), i),
                       "\"merge_sizes\": false is for tensors, but this is %s", type_brief(request->ctx, types[i]));
    struct why why = {0};
    const struct type *unified = type_unify(request->ctx, types, count, options, &why);
    if (!unified)
        return answer_no(request, &why, "/types");
    put_type_and_text(&request->out, unified);
    return YES;
}

const struct query query_unify = {
    .name = "unify",
    .summary = "Find the common supertype of types",
    .fields = FIELDS("types", "default_to_union", "hint", "merge_sizes", "rules"),
    .example = "{\"types\":[\"f32[2,3]\",\"f32[4,3]\"]}",
    .answer = answer_unify,
};

static enum truth answer_subtract(struct request *request)
{
    struct context *ctx = request->ctx;
    const struct type *type = read_type(request, request_field(request, "type"));
    size_t count;
    const struct type *const *remove = read_types(request, request_field(request, "remove"), &count);
    const struct type *rest = type_subtract(ctx, type, remove, count);
    if (rest) {
        put_type_and_text(&request->out, rest);
        return YES;
    }
    struct why why = {.detail = formatted(ctx, "nothing is left of %s", type_brief(ctx, type)),
                      .fix = "remove fewer or narrower types"};
    return answer_no(request, &why, "/remove");
}

const struct query query_subtract = {
    .name = "subtract",
    .summary = "Take members out of a union",
    .fields = FIELDS("type", "remove", "rules"),
    .example = "{\"type\":\"int | str | None\",\"remove\":[\"None\"]}",
    .answer = answer_subtract,
};
