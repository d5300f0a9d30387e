/* types/subtype.c: subtyping, and equality as its invariant case. */
#include "types/cover.h"
#include "types/print.h"
#include "types/signature.h"
#include "types/structure.h"

static bool parts_fit(struct context *ctx, const struct type *found, const struct type *expected,
                      enum variance variance, struct why *why)
{
    if (!outline_fits(ctx, found, expected, variance, why))
        return false;
    for (size_t i = 0; i < found->count; i++) {
        enum variance within = variance_within(expected, i, variance);
        bool reversed = variance == COVARIANT && is_parameter_part(expected, i);
        if (reversed ? type_subtype(ctx, expected->parts[i], found->parts[i], why)
                     : type_fits(ctx, found->parts[i], part_for(expected, i), within, why))
            continue;
        if (why && within != variance && !reversed && type_subtype(ctx, found->parts[i], expected->parts[i], NULL))
            why_invariant(ctx, found, expected, i, why);
        why_within_part(ctx, why, found, i);
        return false;
    }
    return true;
}

/* ---- Interfaces ---- */

static bool parameters_fit(struct context *ctx, const struct parameter *subs, const struct parameter *supers,
                           size_t count)
{
    spend(ctx, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        if (subs[i].passing != supers[i].passing ||
            strcmp(subs[i].name ? subs[i].name : "", supers[i].name ? supers[i].name : "") != 0 ||
            !type_subtype(ctx, subs[i].type, supers[i].type, NULL))
            return false;
    return true;
}

static bool method_fits(struct context *ctx, const struct signature *found, const struct signature *expected)
{
    return found == expected ||
           (found->parameter_count == expected->parameter_count && found->return_count == expected->return_count &&
            found->open_parameters == expected->open_parameters && found->open_returns == expected->open_returns &&
            parameters_fit(ctx, expected->parameters, found->parameters, found->parameter_count) &&
            parameters_fit(ctx, found->returns, expected->returns, found->return_count));
}

static bool methods_differ(struct context *ctx, const struct signature *found, const struct signature *expected,
                           struct why *why)
{
    if (!why)
        return false;
    *why = (struct why){.place = formatted(ctx, "method %s", expected->name), .path = "/methods"};
    why->expected = signature_text(ctx, expected);
    why->found = found ? signature_text(ctx, found) : "no such method";
    why->fix =
        found ? "keep the parameters' names; their types may widen, and the results' may narrow" : "add the method";
    return false;
}

/* `found` is a class or an interface. Both have their methods sorted. */
static bool implements(struct context *ctx, const struct type *found, const struct type *interface, struct why *why)
{
    if (interface->module && !found->module) {
        if (why)
            *why = (struct why){.path = "/module",
                                .expected = "a module",
                                .found = found->name,
                                .detail = "a module interface accepts only modules"};
        return false;
    }
    size_t at = 0;
    for (size_t i = 0; i < interface->method_count; i++) {
        const struct signature *wanted = interface->methods[i];
        int order = 1;
        while (at < found->method_count && (order = strcmp(found->methods[at]->name, wanted->name)) < 0)
            at++;
        if (order != 0 || !method_fits(ctx, found->methods[at], wanted))
            return methods_differ(ctx, order ? NULL : found->methods[at], wanted, why);
    }
    return true;
}

/* ---- Unions ---- */

static bool is_equal_to(struct context *ctx, const struct type *type, const struct type *member)
{
    return type_equal(ctx, type, member, NULL);
}

/* The first member of the union `found` for which `test` holds with no member of the union `expected`, or NULL. */
static const struct type *stray_member(struct context *ctx, const struct type *found, const struct type *expected,
                                       cover_test *test)
{
    for (size_t i = 0; i < found->count; i++)
        if (!cover_holds_in_union(ctx, expected, found->parts[i], test))
            return found->parts[i];
    return NULL;
}

static bool member_strays(struct context *ctx, const struct type *member, const struct type *found,
                          const struct type *expected, struct why *why)
{
    if (!why)
        return false;
    why_types_differ(ctx, found, expected, why);
    why->detail = formatted(ctx, "it may be %s", type_brief(ctx, member));
    why->fix = member->kind == KIND_NONE ? "rule out None first, or expect an Optional" : NULL;
    return false;
}

/* Both are of KIND_UNION, or `found` is and `expected` is no union at all. */
static bool members_fit(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    const struct type *stray = NULL;
    if (expected->kind == KIND_UNION)
        stray = stray_member(ctx, found, expected, is_covered_by);
    for (size_t i = 0; expected->kind != KIND_UNION && !stray && i < found->count; i++)
        stray = type_subtype(ctx, found->parts[i], expected, NULL) ? NULL : found->parts[i];
    return !stray || member_strays(ctx, stray, found, expected, why);
}

static bool fits_member(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    if (cover_holds_in_union(ctx, expected, found, is_covered_by))
        return true;
    const struct type *alike = why ? only_member_like(expected, found) : NULL;
    return alike ? type_subtype(ctx, found, alike, why) : why_types_differ(ctx, found, expected, why);
}

static bool fits_optional(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    if (found->kind == KIND_OPTIONAL)
        return parts_fit(ctx, found, expected, COVARIANT, why);
    if (found->kind == KIND_NONE || type_subtype(ctx, found, expected->parts[0], why))
        return true;
    if (why && !why->path)
        why->expected = type_brief(ctx, expected);
    return false;
}

/* ---- The relations ---- */

/* The kind, beside Any, that covers all types of a kind. */
static const enum kind families[KIND_COUNT] = {
    [KIND_INT] = KIND_NUMBER,      [KIND_FLOAT] = KIND_NUMBER,  [KIND_COMPLEX] = KIND_NUMBER,
    [KIND_LIST] = KIND_ANY_LIST,   [KIND_ENUM] = KIND_ANY_ENUM, [KIND_TUPLE] = KIND_ANY_TUPLE,
    [KIND_CLASS] = KIND_ANY_CLASS,
};

/* For types that are not identical, and neither of which is a union. */
static bool same_kind_fits(struct context *ctx, const struct type *found, const struct type *expected,
                           enum variance variance, struct why *why)
{
    if (found->kind != expected->kind)
        return why_types_differ(ctx, found, expected, why);
    switch (expected->kind) {
    case KIND_TENSOR:
        return tensor_fits(ctx, &found->tensor, &expected->tensor, variance, why);
    case KIND_ENUM:
    case KIND_CLASS:
        return found->name == expected->name || why_types_differ(ctx, found, expected, why);
    case KIND_VAR:
    case KIND_LITERAL:
    case KIND_FUNCTION:
        return why_types_differ(ctx, found, expected, why);
    default:
        return parts_fit(ctx, found, expected, variance, why);
    }
}

static bool fits_sequence(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    enum kind kind = type_widened(found)->kind;
    if (kind != KIND_STR && kind != KIND_ANY_LIST && kind != KIND_ANY_TUPLE)
        return parts_fit(ctx, found, expected, COVARIANT, why);
    return type_subtype(ctx, type_plain(kind == KIND_STR ? KIND_STR : KIND_ANY), expected->parts[0], NULL) ||
           why_types_differ(ctx, found, expected, why);
}

static bool is_subtype(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    if (expected->kind == KIND_ANY)
        return true;
    if (expected->kind == KIND_OPTIONAL)
        return fits_optional(ctx, found, expected, why);
    if (found->kind == KIND_OPTIONAL)
        return member_strays(ctx, type_plain(KIND_NONE), found, expected, why);
    if (found->kind == KIND_UNION)
        return members_fit(ctx, found, expected, why);
    if (expected->kind == KIND_UNION)
        return fits_member(ctx, found, expected, why);
    if (type_is_opaque_array(found) && expected->kind != KIND_TUPLE && !type_is_protocol(expected))
        return expected == type_tensor(ctx, &TENSOR_ANY) || why_types_differ(ctx, found, expected, why);
    if (expected->kind < PLAIN_KIND_COUNT) {
        enum kind kind = found->kind == KIND_LITERAL ? found->literal.kind : found->kind;
        return kind == expected->kind || families[kind] == expected->kind ||
               why_types_differ(ctx, found, expected, why);
    }
    if (expected->kind == KIND_INTERFACE && (found->kind == KIND_CLASS || found->kind == KIND_INTERFACE))
        return implements(ctx, found, expected, why);
    if (expected->kind == KIND_SEQUENCE)
        return fits_sequence(ctx, found, expected, why);
    if (type_is_protocol(expected))
        return parts_fit(ctx, type_seen_as(ctx, found, expected, false), expected, COVARIANT, why);
    if (found->kind == KIND_ANY_TUPLE && expected->open && expected->parts[0]->kind == KIND_ANY)
        return true;
    return same_kind_fits(ctx, found, expected, COVARIANT, why);
}

static bool is_equal(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    if (!why && !((found->traits | expected->traits) & HAS_TWINS))
        return false;
    if (found->kind == KIND_UNION && expected->kind == KIND_UNION)
        return (found->count == expected->count && !stray_member(ctx, found, expected, is_equal_to)) ||
               why_types_differ(ctx, found, expected, why);
    if (found->kind == KIND_INTERFACE && expected->kind == KIND_INTERFACE)
        return implements(ctx, found, expected, why) &&
               (implements(ctx, expected, found, NULL) || why_types_differ(ctx, found, expected, why));
    return same_kind_fits(ctx, found, expected, INVARIANT, why);
}

bool type_fits(struct context *ctx, const struct type *found, const struct type *expected, enum variance variance,
               struct why *why)
{
    if (found == expected)
        return true;
    return variance == COVARIANT ? is_subtype(ctx, found, expected, why) : is_equal(ctx, found, expected, why);
}
