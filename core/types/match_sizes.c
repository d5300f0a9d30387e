/* types/match_sizes.c: solving for the formals' names.
 *
 * A name is bound where it stands alone, then where it is the only unknown of a linear expression, and last by search.
 * Formal and actual names may be spelt alike, so a formal is only ever compared once all its names are replaced. */
#include "tensor/solve.h"
#include "types/matcher.h"

static struct dim size_or_itself(struct context *ctx, struct dim symbol, void *match)
{
    const struct binding *binding = binding_of(ctx, match, symbol.sum);
    return binding ? binding->size : symbol;
}

static struct dim replaced(const struct matcher *matcher, struct dim formal)
{
    return dim_substitute(matcher->ctx, formal, size_or_itself, (void *)&matcher->match);
}

/* The names of a formal. */
struct census {
    dim_vector names;
    size_t unbound;
    struct dim last_unbound;
    bool symbolic; /* one is bound to something other than a number */
};

static struct census census_of(const struct matcher *matcher, const struct equation *equation)
{
    struct census census = {0};
    spend(matcher->ctx, 8);
    if (!equation->run)
        dim_collect_symbols(matcher->ctx, equation->formal, &census.names);
    for (size_t i = 0; i < census.names.count; i++) {
        const struct binding *binding = binding_of(matcher->ctx, &matcher->match, census.names.items[i].sum);
        census.symbolic |= binding && !dim_is_static(binding->size);
        census.unbound += !binding;
        census.last_unbound = binding ? census.last_unbound : census.names.items[i];
    }
    return census;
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
static const char *sizes_in_words(const struct matcher *matcher, const struct census *census)
{
    struct text words = {.ctx = matcher->ctx};
    for (size_t i = 0; i < census->names.count; i++) {
        const struct binding *binding = binding_of(matcher->ctx, &matcher->match, census->names.items[i].sum);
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
    struct census census = census_of(matcher, equation);
    const char *formal = dim_text(ctx, equation->formal), *sizes = sizes_in_words(matcher, &census);
    if (equation->run)
        state_sides(ctx, equation, formal, formatted(ctx, "it is part of *%s", equation->run), why);
    else if (census.unbound || !sizes)
        state_sides(ctx, equation, formal, sizes, why);
    else
        state_sides(ctx, equation, dim_text(ctx, replaced(matcher, equation->formal)),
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

/* ---- Binding ---- */

static void bind_size(struct matcher *matcher, struct dim symbol, struct dim size)
{
    matcher_bind(matcher, (struct binding){.name = dim_name(symbol), .symbol = symbol, .size = size});
}

static bool bind_in_range(struct matcher *matcher, const struct equation *equation, struct dim symbol, struct dim size)
{
    if (dim_is_static(size) && size.value < 0)
        return refuse_unsolvable(matcher, equation);
    if (!demand_range(matcher, equation, size, dim_range(symbol), dim_name(symbol)))
        return false;
    bind_size(matcher, symbol, size);
    return true;
}

static bool is_known(struct dim dim)
{
    return !dim_is_unknown(dim);
}

/* Binds each name that stands alone against an actual that is `wanted`. */
static bool bind_lone_names(struct matcher *matcher, bool (*wanted)(struct dim))
{
    for (size_t i = 0; i < matcher->equations.count; i++) {
        struct equation *equation = &matcher->equations.items[i];
        if (equation->run || equation->solved || !dim_is_symbol(equation->formal) || !wanted(equation->actual) ||
            binding_of(matcher->ctx, &matcher->match, equation->formal.sum))
            continue;
        if (!bind_in_range(matcher, equation, equation->formal, equation->actual))
            return false;
        equation->solved = true;
    }
    return true;
}

/* Binds the one unbound name of `factor * name + rest`. A remainder shows when the equation is checked. */
static bool bind_linear(struct matcher *matcher, const struct equation *equation)
{
    struct context *ctx = matcher->ctx;
    struct census census = census_of(matcher, equation);
    struct dim factor, rest;
    if (census.unbound != 1 || !dim_linear_in(ctx, equation->formal, census.last_unbound, &factor, &rest))
        return true;
    factor = replaced(matcher, factor);
    if (dim_equal(ctx, factor, dim_of(0)) != NO)
        return true;
    struct dim excess = dim_sub(ctx, equation->actual, replaced(matcher, rest));
    if (dim_equal(ctx, dim_mod(ctx, excess, factor), dim_of(0)) == NO)
        return refuse_unsolvable(matcher, equation);
    struct dim size = dim_floordiv(ctx, excess, factor);
    return dim_is_unknown(size) || bind_in_range(matcher, equation, census.last_unbound, size);
}

/* Sweeps back and forth, so that a chain of names is solved at once in either order. */
static bool bind_linear_names(struct matcher *matcher)
{
    size_t count = matcher->equations.count;
    for (size_t before = SIZE_MAX, sweep = 0; matcher->match.bindings.count != before; sweep++) {
        before = matcher->match.bindings.count;
        for (size_t i = 0; i < count; i++) {
            const struct equation *equation = &matcher->equations.items[sweep % 2 ? count - 1 - i : i];
            if (!equation->solved && !dim_is_static(equation->formal) && !bind_linear(matcher, equation))
                return false;
        }
    }
    return true;
}

struct search {
    VECTOR(struct condition) conditions;
    VECTOR(struct equation *) equations;
    bool several; /* a name may have more than one size */
};

static bool refuse_search(struct matcher *matcher, const struct search *search)
{
    for (size_t i = 0; i + 1 < search->equations.count; i++)
        if (solve(matcher->ctx, &search->conditions.items[i], 1, NULL) == NO)
            return refuse_unsolvable(matcher, search->equations.items[i]);
    return refuse_unsolvable(matcher, search->equations.items[search->equations.count - 1]);
}

/* Solves the equations that are left between numbers and unbound names. A name is bound if only one size serves. */
static bool bind_by_search(struct matcher *matcher, struct search *search)
{
    struct context *ctx = matcher->ctx;
    for (size_t i = 0; i < matcher->equations.count; i++) {
        struct equation *equation = &matcher->equations.items[i];
        if (equation->solved || dim_is_static(equation->formal) || !dim_is_static(equation->actual))
            continue;
        struct census census = census_of(matcher, equation);
        if (census.unbound && !census.symbolic) {
            PUSH(ctx, &search->conditions, condition_of(replaced(matcher, equation->formal), EQUAL, equation->actual));
            PUSH(ctx, &search->equations, equation);
        }
    }
    struct solution solution = {0};
    enum truth solvable =
        search->equations.count ? solve(ctx, search->conditions.items, search->conditions.count, &solution) : UNKNOWN;
    if (solvable != YES)
        return solvable == UNKNOWN || refuse_search(matcher, search);

    for (size_t i = 0; i < search->equations.count; i++)
        search->equations.items[i]->solved = true;
    for (size_t i = 0; i < solution.symbols.count; i++) {
        struct dim symbol = solution.symbols.items[i], size = dim_of(solution.sizes[i]);
        PUSH(ctx, &search->conditions, condition_of(symbol, NOT_EQUAL, size));
        if (solve(ctx, search->conditions.items, search->conditions.count--, NULL) == NO)
            bind_size(matcher, symbol, size);
        else
            search->several = true;
    }
    return true;
}

/* ---- Checking ---- */

static bool check_equation(struct matcher *matcher, const struct equation *equation)
{
    if (dim_is_unknown(equation->formal) && !equation->run)
        return demand_range(matcher, equation, equation->actual, dim_range(equation->formal), "the size");
    if (!dim_is_static(equation->formal) && census_of(matcher, equation).unbound) {
        struct why *why = doubt_why(matcher);
        why_unequal(matcher, equation, why);
        if (why)
            add_detail(matcher->ctx, why, "that could not be solved for its names");
        return matcher_assume(matcher, equation->place);
    }
    struct dim expected = equation->run ? equation->formal : replaced(matcher, equation->formal);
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
    struct search search = {0};
    if (!bind_lone_names(matcher, dim_is_static) || !bind_lone_names(matcher, is_known) ||
        !bind_linear_names(matcher) || !bind_by_search(matcher, &search))
        return false;
    if (!search.several && !bind_lone_names(matcher, dim_is_unknown))
        return false;
    for (size_t i = 0; i < matcher->equations.count; i++)
        if (!matcher->equations.items[i].solved && !check_equation(matcher, &matcher->equations.items[i]))
            return false;
    return check_requirements(matcher);
}
