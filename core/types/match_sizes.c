/* types/match_sizes.c: holding the actuals to the sizes that the binder finds for the formals' names.
 *
 * Formal and actual names may be spelt alike, so a formal is only ever compared once all its names are replaced. */
#include "tensor/solve.h"
#include "types/matcher.h"

static struct size_equation sizes_of(const struct equation *equation)
{
    return (struct size_equation){equation->formal, equation->actual, .literal = equation->run};
}

/* ---- Words ---- */

static void state_sides(struct context *ctx, const struct equation *equation, const char *expected, const char *detail,
                        struct why *why)
{
    *why = (struct why){.expected = expected, .found = dim_text(ctx, equation->actual), .detail = detail};
    why_within_item(ctx, why, equation->stride ? "stride" : "dimension", equation->stride ? "strides" : "shape",
                    equation->index);
}

/* "n = 2, k = 3" for the names that are bound, or NULL. */
static const char *sizes_in_words(const struct matcher *matcher, const dim_vector *names)
{
    struct text words = {.ctx = matcher->ctx};
    for (size_t i = 0; i < names->count; i++) {
        const struct binding *binding = binding_of(matcher->ctx, &matcher->match, names->items[i].sum);
        if (binding)
            text_printf(&words, "%s%s = %s", words.size ? ", " : "", binding->name,
                        dim_text(matcher->ctx, binding->size));
    }
    return words.size ? text_end(&words) : NULL;
}

void why_unequal(const struct matcher *matcher, const struct equation *equation, struct why *why)
{
    struct context *ctx = matcher->ctx;
    if (!why)
        return;
    struct binder binder = matcher->binder;
    binder.ctx = ctx;
    struct size_equation sides = sizes_of(equation);
    struct formal_names names = binder_names(&binder, &sides);
    const char *formal = dim_text(ctx, equation->formal), *sizes = sizes_in_words(matcher, &names.all);
    if (equation->run)
        state_sides(ctx, equation, formal, formatted(ctx, "it is part of *%s", equation->run), why);
    else if (names.undefined && sizes)
        state_sides(ctx, equation, formal, formatted(ctx, "with %s it divides by zero", sizes), why);
    else if (names.unbound.count || !sizes)
        state_sides(ctx, equation, formal, sizes, why);
    else
        state_sides(ctx, equation, dim_text(ctx, binder_expected(&binder, &sides)),
                    dim_is_symbol(equation->formal) ? sizes : formatted(ctx, "it is %s with %s", formal, sizes), why);
}

static void add_detail(struct context *ctx, struct why *why, const char *detail)
{
    why->detail = why->detail ? formatted(ctx, "%s; %s", why->detail, detail) : detail;
}

static bool refuse_unsolvable(struct matcher *matcher, const struct equation *equation)
{
    why_unequal(matcher, equation, matcher->why);
    if (matcher->why)
        add_detail(matcher->ctx, matcher->why, "no sizes within the names' ranges give that");
    return matcher_refuse(matcher, equation->place);
}

/* ---- Conditions ---- */

/* Holds the actuals to a condition that an equation implies. `bound` says that it is a limit of a range. */
static bool demand(struct matcher *matcher, const struct equation *equation, struct condition condition,
                   const char *bound)
{
    struct context *ctx = matcher->ctx;
    struct comparison asked = condition.any[0];
    enum truth holds = condition_simplify(ctx, &condition);
    if (holds == YES)
        return true;
    struct why *why = holds == NO ? matcher->why : doubt_why(matcher);
    why_unequal(matcher, equation, why);
    if (why && bound)
        add_detail(ctx, why,
                   formatted(ctx, "%s must be at %s %s", bound, asked.relation == AT_LEAST ? "least" : "most",
                             dim_text(ctx, asked.right)));
    if (holds == NO)
        return matcher_refuse(matcher, equation->place);

    size_t assumed = matcher->match.requirements.assumed;
    require(ctx, &matcher->match.requirements, condition);
    if (why)
        add_detail(ctx, why,
                   matcher->match.requirements.assumed > assumed
                       ? "the size is not known"
                       : formatted(ctx, "it fits only if %s", condition_text(ctx, &condition)));
    return matcher_doubt(matcher, equation->place);
}

/* `?` is taken to be a size that a plain name allows. */
static bool demand_range(struct matcher *matcher, const struct equation *equation, struct dim size, struct range range,
                         const char *name)
{
    int64_t granted = dim_is_unknown(size) ? RANGE_DEFAULT.min : 0;
    if (range.min > granted && !demand(matcher, equation, condition_of(size, AT_LEAST, dim_of(range.min)), name))
        return false;
    return range.max == INT64_MAX || demand(matcher, equation, condition_of(size, AT_MOST, dim_of(range.max)), name);
}

/* ---- Checking ---- */

static bool check_binding(struct matcher *matcher, const struct size_binding *binding)
{
    const struct equation *equation = &matcher->equations.items[binding->source - matcher->binder.equations.items];
    struct dim symbol = binding->symbol, size = binding->size;
    if (dim_is_static(size) && size.value < 0)
        return refuse_unsolvable(matcher, equation);
    /* An actual is never negative, but what is worked out from one may be. */
    if (!dim_is_symbol(equation->formal) && dim_range(symbol).min == 0 &&
        !demand(matcher, equation, condition_of(size, AT_LEAST, dim_of(0)), dim_name(symbol)))
        return false;
    return demand_range(matcher, equation, size, dim_range(symbol), dim_name(symbol));
}

static bool check_equation(struct matcher *matcher, size_t index)
{
    const struct equation *equation = &matcher->equations.items[index];
    const struct size_equation *sides = &matcher->binder.equations.items[index];
    if (sides->solved == NO)
        return refuse_unsolvable(matcher, equation);
    if (sides->solved == YES) {
        /* Its formal has a size even if its names do not. */
        if (!dim_is_symbol(equation->formal))
            table_put(matcher->ctx, &matcher->match.expressions, &equation->formal.sum, sizeof equation->formal.sum,
                      equation);
        return true;
    }
    if (dim_is_unknown(equation->formal) && !equation->run)
        return demand_range(matcher, equation, equation->actual, dim_range(equation->formal), "the size");
    struct formal_names names = binder_names(&matcher->binder, sides);
    if (names.undefined) {
        why_unequal(matcher, equation, matcher->why);
        return matcher_refuse(matcher, equation->place);
    }
    if (names.unbound.count) {
        struct why *why = doubt_why(matcher);
        why_unequal(matcher, equation, why);
        if (why)
            add_detail(matcher->ctx, why, "that could not be solved for its names");
        return matcher_assume(matcher, equation->place);
    }
    struct dim expected = binder_expected(&matcher->binder, sides);
    return demand(matcher, equation, condition_of(equation->actual, EQUAL, expected), NULL);
}

/* Conditions that can each hold may still exclude one another. */
static bool check_requirements(struct matcher *matcher)
{
    struct context *ctx = matcher->ctx;
    size_t count = matcher->match.requirements.list.count;
    struct condition *conditions = NEW(ctx, struct condition, count);
    for (size_t i = 0; i < count; i++)
        conditions[i] = matcher->match.requirements.list.items[i].condition;
    if (count < 2 || solve(ctx, conditions, count, NULL) != NO)
        return true;
    if (matcher->why)
        add_detail(ctx, matcher->why, "that cannot hold together with what the other sizes need");
    return false;
}

bool solve_equations(struct matcher *matcher)
{
    struct binder *binder = &matcher->binder;
    binder->ctx = matcher->ctx;
    for (size_t i = 0; i < matcher->equations.count; i++)
        PUSH(matcher->ctx, &binder->equations, sizes_of(&matcher->equations.items[i]));
    binder_solve(binder);

    size_t guesses = 0;
    for (size_t i = 0; i < binder->bindings.count; i++) {
        const struct size_binding *binding = binder->bindings.items[i];
        if (!binding->guessed && !check_binding(matcher, binding))
            return false;
        matcher_bind(matcher, (struct binding){dim_name(binding->symbol), NULL, binding->symbol, binding->size});
        guesses += binding->guessed;
    }
    matcher->match.bindings.count -= matcher->match.guess_count = guesses;
    for (size_t i = 0; i < matcher->equations.count; i++)
        if (!check_equation(matcher, i))
            return false;
    return check_requirements(matcher);
}
