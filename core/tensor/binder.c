/* tensor/binder.c: a name is bound where it stands alone, then where it is the only unknown of a linear expression,
 * then by search, and last by guessing that the actual is the same expression in other names. */
#include "tensor/binder.h"

#include "tensor/group.h"
#include "tensor/solve.h"

enum { MOST_RENAMINGS = 720 };

const struct size_binding *binder_find(const struct binder *binder, struct dim symbol)
{
    const struct size_binding *binding = table_get(binder->ctx, &binder->by_symbol, &symbol, sizeof symbol);
    return binding && !binding->dropped ? binding : NULL;
}

struct size_binding *binder_set(struct binder *binder, struct size_binding binding)
{
    struct size_binding *kept = scratch_copy(binder->ctx, &binding, sizeof binding);
    table_put(binder->ctx, &binder->by_symbol, &kept->symbol, sizeof kept->symbol, kept);
    PUSH(binder->ctx, &binder->bindings, kept);
    return kept;
}

struct dim binder_lookup(__attribute__((unused)) struct context *ctx, struct dim symbol, void *binder)
{
    const struct size_binding *binding = binder_find(binder, symbol);
    return binding ? binding->size : symbol;
}

/* For when an unbound name might be taken for an actual's that is spelt alike. */
static struct dim size_or_any(__attribute__((unused)) struct context *ctx, struct dim symbol, void *binder)
{
    const struct size_binding *binding = binder_find(binder, symbol);
    return binding ? binding->size : dim_unknown();
}

struct formal_names binder_names(const struct binder *binder, const struct size_equation *equation)
{
    struct formal_names names = {0};
    if (equation->literal || dim_is_static(equation->formal))
        return names;
    spend(binder->ctx, 8);
    dim_collect_symbols(binder->ctx, equation->formal, &names.all);
    for (size_t i = 0; i < names.all.count; i++) {
        const struct size_binding *binding = binder_find(binder, names.all.items[i]);
        names.symbolic |= binding && !dim_is_static(binding->size);
        names.guessed |= binding && binding->guessed;
        if (!binding)
            PUSH(binder->ctx, &names.unbound, names.all.items[i]);
    }
    names.undefined = names.unbound.count < names.all.count &&
                      dim_would_divide_by_zero(binder->ctx, equation->formal,
                                               names.symbolic ? size_or_any : binder_lookup, (void *)binder);
    return names;
}

struct dim binder_expected(const struct binder *binder, const struct size_equation *equation)
{
    return equation->literal ? equation->formal
                             : dim_substitute(binder->ctx, equation->formal, binder_lookup, (void *)binder);
}

static bool may_decide(const struct size_equation *equation)
{
    return !equation->literal && !equation->passive && equation->solved == UNKNOWN && !dim_is_static(equation->formal);
}

/* ---- Names that one equation decides ---- */

static bool is_known(struct dim dim)
{
    return !dim_is_unknown(dim);
}

static void bind_lone_names(struct binder *binder, bool (*wanted)(struct dim))
{
    for (size_t i = 0; i < binder->equations.count; i++) {
        struct size_equation *equation = &binder->equations.items[i];
        if (may_decide(equation) && dim_is_symbol(equation->formal) && wanted(equation->actual) &&
            !binder_find(binder, equation->formal)) {
            binder_set(binder, (struct size_binding){equation->formal, equation->actual, equation});
            equation->solved = YES;
        }
    }
}

/* Binds the one unbound name of `factor * name + rest`. A remainder that only may be left is the caller's to find. */
static void bind_linear(struct binder *binder, struct size_equation *equation)
{
    struct context *ctx = binder->ctx;
    struct formal_names names = binder_names(binder, equation);
    struct dim factor, rest;
    if (names.unbound.count != 1 || names.undefined ||
        !dim_linear_in(ctx, equation->formal, names.unbound.items[0], &factor, &rest))
        return;
    factor = dim_substitute(ctx, factor, binder_lookup, binder);
    if (dim_equal(ctx, factor, dim_of(0)) != NO)
        return;
    struct dim excess = dim_sub(ctx, equation->actual, dim_substitute(ctx, rest, binder_lookup, binder));
    struct dim size = dim_floordiv(ctx, excess, factor);
    if (dim_equal(ctx, dim_mod(ctx, excess, factor), dim_of(0)) == NO)
        equation->solved = names.guessed ? UNKNOWN : NO;
    else if (!dim_is_unknown(size))
        binder_set(binder, (struct size_binding){names.unbound.items[0], size, equation, .guessed = names.guessed});
}

/* Sweeps back and forth, so that a chain of names is solved at once in either order. */
static void bind_linear_names(struct binder *binder)
{
    size_t count = binder->equations.count;
    for (size_t before = SIZE_MAX, sweep = 0; binder->bindings.count != before; sweep++) {
        before = binder->bindings.count;
        for (size_t i = 0; i < count; i++) {
            struct size_equation *equation = &binder->equations.items[sweep % 2 ? count - 1 - i : i];
            if (may_decide(equation))
                bind_linear(binder, equation);
        }
    }
}

/* ---- Searching ---- */

/* `equations` are those that the group's positions refer to. Returns whether a name may have more than one size. */
static bool search_group(struct binder *binder, struct condition_group group, struct size_equation *const *equations)
{
    struct context *ctx = binder->ctx;
    struct solution solution = {0};
    enum truth solvable = solve(ctx, group.conditions, group.count, &solution);
    size_t blamed = 0;
    while (solvable == NO && blamed + 1 < group.count && solve(ctx, &group.conditions[blamed], 1, NULL) != NO)
        blamed++;
    for (size_t i = 0; i < group.count; i++)
        if (solvable == YES || i == blamed)
            equations[group.positions[i]]->solved = solvable;

    bool several = false;
    for (size_t i = 0; i < solution.symbols.count; i++) {
        struct dim symbol = solution.symbols.items[i], size = dim_of(solution.sizes[i]);
        group.conditions[group.count] = condition_of(symbol, NOT_EQUAL, size);
        if (solve(ctx, group.conditions, group.count + 1, NULL) == NO)
            binder_set(binder, (struct size_binding){symbol, size, equations[group.positions[0]]});
        else
            several = true;
    }
    return several;
}

/* Solves the equations that are left between numbers and unbound names. A name is bound if only one size serves. */
static bool bind_by_search(struct binder *binder)
{
    struct context *ctx = binder->ctx;
    condition_vector conditions = {0};
    VECTOR(struct size_equation *) equations = {0};
    for (size_t i = 0; i < binder->equations.count; i++) {
        struct size_equation *equation = &binder->equations.items[i];
        if (!may_decide(equation) || !dim_is_static(equation->actual))
            continue;
        struct formal_names names = binder_names(binder, equation);
        if (names.unbound.count && !names.symbolic && !names.undefined) {
            PUSH(ctx, &conditions, condition_of(binder_expected(binder, equation), EQUAL, equation->actual));
            PUSH(ctx, &equations, equation);
        }
    }
    bool several = false;
    group_vector groups =
        equations.count ? condition_groups(ctx, conditions.items, conditions.count) : (group_vector){0};
    for (size_t i = 0; equations.count && i < groups.count; i++)
        several |= search_group(binder, groups.items[i], equations.items);
    return several;
}

/* ---- Guessing ---- */

struct renaming {
    struct binder *binder;
    dim_vector names, targets;
    size_t *shifts; /* name i stands for target i + shifts[i] */
};

static struct dim renamed(struct context *ctx, struct dim symbol, void *state)
{
    const struct renaming *renaming = state;
    for (size_t i = 0; i < renaming->names.count; i++)
        if (dim_same(renaming->names.items[i], symbol))
            return renaming->targets.items[(renaming->shifts[i] + i) % renaming->targets.count];
    return binder_lookup(ctx, symbol, renaming->binder);
}

static bool is_in_range(struct context *ctx, struct dim size, struct dim symbol)
{
    struct range allowed = dim_range(symbol), offered = dim_bounds(ctx, size);
    return allowed.min <= offered.min && offered.max <= allowed.max;
}

static bool renaming_fits(struct renaming *renaming, const struct size_equation *equation)
{
    struct context *ctx = renaming->binder->ctx;
    for (size_t i = 0; i < renaming->names.count; i++)
        if (!is_in_range(ctx, renamed(ctx, renaming->names.items[i], renaming), renaming->names.items[i]))
            return false;
    return !dim_would_divide_by_zero(ctx, equation->formal, renamed, renaming) &&
           dim_equal(ctx, dim_substitute(ctx, equation->formal, renamed, renaming), equation->actual) == YES;
}

/* `h//2` fits `a//2`, since h may be a. That shows that there are sizes, but not that they are the only ones. */
static void guess_by_renaming(struct binder *binder, const struct size_equation *equation)
{
    struct context *ctx = binder->ctx;
    struct renaming renaming = {binder, binder_names(binder, equation).unbound};
    size_t count = renaming.names.count;
    if (count)
        dim_collect_symbols(ctx, equation->actual, &renaming.targets);
    if (!renaming.targets.count)
        return;
    renaming.shifts = NEW(ctx, size_t, count);
    for (int tried = 0; !renaming_fits(&renaming, equation); tried++) {
        size_t at = 0;
        while (at < count && ++renaming.shifts[at] == renaming.targets.count)
            renaming.shifts[at++] = 0;
        if (at == count || tried == MOST_RENAMINGS)
            return;
    }
    for (size_t i = 0; i < count; i++) {
        struct dim name = renaming.names.items[i];
        binder_set(binder, (struct size_binding){name, renamed(ctx, name, &renaming), equation, .guessed = true});
    }
}

/* Guesses stand only if they serve every equation that they touch. */
static void bind_by_guessing(struct binder *binder)
{
    struct context *ctx = binder->ctx;
    size_t certain = binder->bindings.count;
    for (size_t i = 0; i < binder->equations.count; i++)
        if (may_decide(&binder->equations.items[i]))
            guess_by_renaming(binder, &binder->equations.items[i]);
    if (binder->bindings.count == certain)
        return;
    bind_linear_names(binder);

    bool serve = true;
    VECTOR(struct size_equation *) touched = {0};
    for (size_t i = certain; i < binder->bindings.count; i++)
        serve &= is_in_range(ctx, binder->bindings.items[i]->size, binder->bindings.items[i]->symbol);
    for (size_t i = 0; serve && i < binder->equations.count; i++) {
        struct size_equation *equation = &binder->equations.items[i];
        struct formal_names names = binder_names(binder, equation);
        if (!names.guessed || equation->passive)
            continue;
        serve = !names.unbound.count && !names.undefined &&
                dim_equal(ctx, binder_expected(binder, equation), equation->actual) == YES;
        PUSH(ctx, &touched, equation);
    }
    for (size_t i = 0; serve && i < touched.count; i++)
        touched.items[i]->solved = YES;
    while (!serve && binder->bindings.count > certain)
        binder->bindings.items[--binder->bindings.count]->dropped = true;
}

void binder_solve(struct binder *binder)
{
    bind_lone_names(binder, dim_is_static);
    bind_lone_names(binder, is_known);
    bind_linear_names(binder);
    if (!bind_by_search(binder))
        bind_lone_names(binder, dim_is_unknown);
    bind_by_guessing(binder);
}
