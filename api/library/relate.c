/* api/library/relate.c: the relations and matching. */
#include "api/library/library.h"

#include "types/match.h"
#include "types/print.h"
#include "types/relation.h"

static shaped_why public_why(struct context *ctx, const struct why *why)
{
    return (shaped_why){why_reason(ctx, why), why->path ? why->path : "", why->expected, why->found, why->fix};
}

static shaped_verdict no_because(shaped_context *context, const struct why *reason, shaped_why *why)
{
    *why = public_why(context->engine, reason);
    keep_scratch(context);
    return SHAPED_NO;
}

static shaped_verdict relate(shaped_context *context, const shaped_type *found, const shaped_type *expected,
                             enum variance variance, shaped_why *why)
{
    ENTER(context, SHAPED_FAILED);
    const struct type *a = given_type(ctx, found), *b = given_type(ctx, expected);
    if (!why)
        return type_fits(ctx, a, b, variance, NULL) ? SHAPED_YES : SHAPED_NO;
    struct why reason = {0};
    return type_fits(ctx, a, b, variance, &reason) ? SHAPED_YES : no_because(context, &reason, why);
}

shaped_verdict shaped_equal(shaped_context *context, const shaped_type *found, const shaped_type *expected,
                            shaped_why *why)
{
    return relate(context, found, expected, INVARIANT, why);
}

shaped_verdict shaped_subtype(shaped_context *context, const shaped_type *sub, const shaped_type *super,
                              shaped_why *why)
{
    return relate(context, sub, super, COVARIANT, why);
}

static void set_type(const shaped_type **place, const struct type *type)
{
    if (place)
        *place = public_type(type);
}

shaped_verdict shaped_unify(shaped_context *context, const shaped_type *const *types, size_t count,
                            const shaped_unify_options *options, const shaped_type **unified, shaped_why *why)
{
    /* `unified` may be one of `types`, so it is only written once they are read. */
    ENTER(context, (set_type(unified, NULL), SHAPED_FAILED));
    if (!count)
        fail(ctx, "there are no types to unify");
    shaped_unify_options given = options ? *options : (shaped_unify_options){0};
    struct unify_options inner = {given.default_to_union, given.keep_first_shape, inner_type(given.hint)};
    struct why reason = {0};
    const struct type *result = type_unify(ctx, given_types(ctx, types, count), count, inner, why ? &reason : NULL);
    set_type(unified, result);
    return result ? SHAPED_YES : why ? no_because(context, &reason, why) : SHAPED_NO;
}

shaped_verdict shaped_subtract(shaped_context *context, const shaped_type *type, const shaped_type *const *remove,
                               size_t count, const shaped_type **rest)
{
    ENTER(context, (set_type(rest, NULL), SHAPED_FAILED));
    const struct type *result = type_subtract(ctx, given_type(ctx, type), given_types(ctx, remove, count), count);
    set_type(rest, result);
    return result ? SHAPED_YES : SHAPED_NO;
}

static shaped_binding public_binding(struct context *ctx, const struct binding *binding)
{
    if (binding->type)
        return (shaped_binding){binding->name, public_type(binding->type), -1, type_text(ctx, binding->type)};
    if (dim_is_run(binding->symbol))
        return (shaped_binding){binding->name, NULL, -1, shape_text(ctx, binding->run, binding->run_length)};
    return (shaped_binding){binding->name, NULL, dim_is_static(binding->size) ? binding->size.value : -1,
                            dim_text(ctx, binding->size)};
}

static shaped_matched public_match(struct context *ctx, const struct match *match, const struct type *result)
{
    size_t binding_count = match->bindings.count, condition_count = match->requirements.list.count;
    shaped_binding *bindings = NEW(ctx, shaped_binding, binding_count);
    for (size_t i = 0; i < binding_count; i++)
        bindings[i] = public_binding(ctx, &match->bindings.items[i]);
    const char **conditions = NEW(ctx, const char *, condition_count);
    for (size_t i = 0; i < condition_count; i++)
        conditions[i] = condition_text(ctx, &match->requirements.list.items[i].condition);
    return (shaped_matched){binding_count, bindings, condition_count, conditions,
                            result ? public_type(match_fill(ctx, match, result)) : NULL};
}

shaped_verdict shaped_match(shaped_context *context, const shaped_type *const *formals,
                            const shaped_type *const *actuals, size_t count, const shaped_type *result,
                            shaped_matched *matched, shaped_why *why)
{
    if (matched)
        *matched = (shaped_matched){0};
    ENTER(context, SHAPED_FAILED);
    struct match match;
    struct why reason = {0};
    enum truth verdict = match_types(ctx, given_types(ctx, formals, count), given_types(ctx, actuals, count), count,
                                     &match, why ? &reason : NULL);
    if (why && verdict != YES) {
        why_within(ctx, &reason, formatted(ctx, "actual %zu", match.culprit), formatted(ctx, "/%zu", match.culprit));
        *why = public_why(ctx, &reason);
    }
    if (matched && verdict != NO)
        *matched = public_match(ctx, &match, inner_type(result));
    if (verdict == YES ? matched != NULL : matched || why)
        keep_scratch(context);
    return public_verdict(verdict);
}
