/* types/match_sizes.c: solving for the formals' names.
 *
 * A name is bound where it stands alone, then where it is the only unknown of a linear expression, and last by search.
 * Formal and actual names may be spelt alike, so a formal is only ever compared once all its names are replaced. */
#include "tensor/group.h"
#include "tensor/solve.h"
#include "types/matcher.h"

static struct dim size_or_itself(struct context *ctx, struct dim symbol, void *match)
{
    const struct binding *binding = binding_of(ctx, match, symbol.sum);
    return binding ? binding->size : symbol;
}

/* For when an unbound name might be taken for an actual's that is spelt alike. */
static struct dim size_or_any(struct context *ctx, struct dim symbol, void *match)
{
    const struct binding *binding = binding_of(ctx, match, symbol.sum);
    return binding ? binding->size : dim_unknown();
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
    bool symbolic;  /* one is bound to something other than a number */
    bool undefined; /* their sizes make a divisor 0 */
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
    dim_lookup *lookup = census.symbolic ? size_or_any : size_or_itself;
    census.undefined = census.unbound < census.names.count &&
                       dim_would_divide_by_zero(matcher->ctx, equation->formal, lookup, (void *)&matcher->match);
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
    else if (census.undefined)
        state_sides(ctx, equation, formal, formatted(ctx, "with %s it divides by zero", sizes), why);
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
    if (census.unbound != 1 || census.undefined ||
        !dim_linear_in(ctx, equation->formal, census.last_unbound, &factor, &rest))
        return true;
    factor = replaced(matcher, factor);
    if (dim_equal(ctx, factor, dim_of(0)) != NO)
        return true;
    struct dim excess = dim_sub(ctx, equation->actual, replaced(matcher, rest));
    if (dim_equal(ctx, dim_mod(ctx, excess, factor), dim_of(0)) == NO)
        return refuse_unsolvable(matcher, equation);
    struct dim size = dim_floordiv(ctx, excess, factor);
    if (dim_is_unknown(size))
        return true;
    /* An actual is never negative, but what is worked out from one may be. */
    struct condition signed_size = condition_of(size, AT_LEAST, dim_of(0));
    if (size.sum && dim_range(census.last_unbound).min == 0 &&
        !demand(matcher, equation, signed_size, dim_name(census.last_unbound)))
        return false;
    return bind_in_range(matcher, equation, census.last_unbound, size);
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

/* Marks an equation as holding. Its formal then has a size even if its names do not. */
static void settle(struct matcher *matcher, struct equation *equation)
{
    equation->solved = true;
    table_put(matcher->ctx, &matcher->match.expressions, &equation->formal.sum, sizeof equation->formal.sum, equation);
}

/* `equations` are those that the group's positions refer to. Sets `*several` if a name may have more than one size. */
static bool search_group(struct matcher *matcher, struct condition_group group, struct equation *const *equations,
                         bool *several)
{
    struct context *ctx = matcher->ctx;
    struct solution solution = {0};
    enum truth solvable = solve(ctx, group.conditions, group.count, &solution);
    if (solvable == NO) {
        size_t at = 0;
        while (at + 1 < group.count && solve(ctx, &group.conditions[at], 1, NULL) != NO)
            at++;
        return refuse_unsolvable(matcher, equations[group.positions[at]]);
    }
    for (size_t i = 0; solvable == YES && i < group.count; i++)
        settle(matcher, equations[group.positions[i]]);
    for (size_t i = 0; i < solution.symbols.count; i++) {
        struct dim symbol = solution.symbols.items[i], size = dim_of(solution.sizes[i]);
        group.conditions[group.count] = condition_of(symbol, NOT_EQUAL, size);
        if (solve(ctx, group.conditions, group.count + 1, NULL) == NO)
            bind_size(matcher, symbol, size);
        else
            *several = true;
    }
    return true;
}

/* Solves the equations that are left between numbers and unbound names. A name is bound if only one size serves. */
static bool bind_by_search(struct matcher *matcher, bool *several)
{
    struct context *ctx = matcher->ctx;
    VECTOR(struct condition) conditions = {0};
    VECTOR(struct equation *) equations = {0};
    for (size_t i = 0; i < matcher->equations.count; i++) {
        struct equation *equation = &matcher->equations.items[i];
        if (equation->solved || dim_is_static(equation->formal) || !dim_is_static(equation->actual))
            continue;
        struct census census = census_of(matcher, equation);
        if (census.unbound && !census.symbolic && !census.undefined) {
            PUSH(ctx, &conditions, condition_of(replaced(matcher, equation->formal), EQUAL, equation->actual));
            PUSH(ctx, &equations, equation);
        }
    }
    if (!equations.count)
        return true;
    group_vector groups = condition_groups(ctx, conditions.items, conditions.count);
    for (size_t i = 0; i < groups.count; i++)
        if (!search_group(matcher, groups.items[i], equations.items, several))
            return false;
    return true;
}

/* Binds each unbound name of a formal to the name in the same position of the actual, if that is within its range. */
static void bind_alike(struct matcher *matcher, const struct equation *equation, const struct census *census)
{
    dim_vector theirs = {0};
    dim_collect_symbols(matcher->ctx, equation->actual, &theirs);
    for (size_t i = 0; theirs.count == census->names.count && i < theirs.count; i++) {
        struct range allowed = dim_range(census->names.items[i]), possible = dim_range(theirs.items[i]);
        if (!binding_of(matcher->ctx, &matcher->match, census->names.items[i].sum) && allowed.min <= possible.min &&
            possible.max <= allowed.max)
            bind_size(matcher, census->names.items[i], theirs.items[i]);
    }
}

/* Whether a name of the formal has a binding past the first `count`. */
static bool mentions_later(const struct matcher *matcher, const struct equation *equation, size_t count)
{
    dim_vector names = census_of(matcher, equation).names;
    for (size_t i = 0; i < names.count; i++) {
        const struct binding *binding = binding_of(matcher->ctx, &matcher->match, names.items[i].sum);
        if (binding && (size_t)(binding - matcher->match.bindings.items) >= count)
            return true;
    }
    return false;
}

/* `h//2` fits `a//2`, since h may be a. Such a guess must serve every equation that it touches. It shows that there
 * are sizes, but not that they are the only ones, so it binds nothing. */
static void settle_by_likeness(struct matcher *matcher)
{
    VECTOR(struct equation *) open = {0};
    for (size_t i = 0; i < matcher->equations.count; i++) {
        struct equation *equation = &matcher->equations.items[i];
        if (!equation->solved && !dim_is_static(equation->formal) && census_of(matcher, equation).unbound)
            PUSH(matcher->ctx, &open, equation);
    }
    size_t bound = matcher->match.bindings.count;
    for (size_t i = 0; i < open.count; i++) {
        struct census census = census_of(matcher, open.items[i]);
        bind_alike(matcher, open.items[i], &census);
    }
    bool holds = matcher->match.bindings.count > bound;
    for (size_t i = 0; holds && i < matcher->equations.count; i++) {
        const struct equation *equation = &matcher->equations.items[i];
        if (!mentions_later(matcher, equation, bound))
            continue;
        struct census census = census_of(matcher, equation);
        holds = !census.unbound && !census.undefined &&
                dim_equal(matcher->ctx, replaced(matcher, equation->formal), equation->actual) == YES;
    }
    for (size_t i = 0; holds && i < open.count; i++)
        if (mentions_later(matcher, open.items[i], bound))
            settle(matcher, open.items[i]);
    matcher->match.guess_count = holds ? matcher->match.bindings.count - bound : 0;
    matcher->match.bindings.count = bound;
}

/* ---- Checking ---- */

static bool check_equation(struct matcher *matcher, const struct equation *equation)
{
    if (dim_is_unknown(equation->formal) && !equation->run)
        return demand_range(matcher, equation, equation->actual, dim_range(equation->formal), "the size");
    struct census census = dim_is_static(equation->formal) ? (struct census){0} : census_of(matcher, equation);
    if (census.undefined) {
        why_unequal(matcher, equation, matcher->why);
        return matcher_refuse(matcher, equation->place);
    }
    if (census.unbound) {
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
    bool several = false;
    if (!bind_lone_names(matcher, dim_is_static) || !bind_lone_names(matcher, is_known) ||
        !bind_linear_names(matcher) || !bind_by_search(matcher, &several))
        return false;
    if (!several && !bind_lone_names(matcher, dim_is_unknown))
        return false;
    settle_by_likeness(matcher);
    for (size_t i = 0; i < matcher->equations.count; i++)
        if (!matcher->equations.items[i].solved && !check_equation(matcher, &matcher->equations.items[i]))
            return false;
    return check_requirements(matcher);
}
