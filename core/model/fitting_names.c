/* model/fitting_names.c: giving the formals' names the sizes that the actuals have in their places. */
#include "model/fitting_parts.h"

#include "tensor/range.h"

enum { MOST_RENAMINGS = 720 };

struct dim bound_size(struct context *ctx, struct dim symbol, void *fitting)
{
    (void)ctx;
    const struct size_binding *binding = size_binding_of(fitting, symbol);
    return binding ? binding->size : symbol;
}

dim_vector unbound_names(const struct fitting *fitting, const struct size_pair *sizes)
{
    dim_vector names = {0};
    if (!sizes->literal)
        dim_collect_symbols(fitting->ctx, sizes->formal, &names);
    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++)
        if (!size_binding_of(fitting, names.items[i]))
            names.items[kept++] = names.items[i];
    names.count = kept;
    return names;
}

bool rests_on_a_guess(const struct fitting *fitting, const struct size_pair *sizes)
{
    dim_vector names = {0};
    if (fitting->guesses.count && !sizes->literal)
        dim_collect_symbols(fitting->ctx, sizes->formal, &names);
    for (size_t i = 0; i < names.count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names.items[i]);
        if (binding && binding->guessed)
            return true;
    }
    return false;
}

/* Binds a name that the pair alone decides, because the formal is linear in it. */
static bool bind_linear(struct fitting *fitting, const struct size_pair *sizes)
{
    struct context *ctx = fitting->ctx;
    dim_vector names = unbound_names(fitting, sizes);
    struct dim factor, rest;
    if (names.count != 1 || !dim_linear_in(ctx, sizes->formal, names.items[0], &factor, &rest))
        return false;
    factor = dim_substitute(ctx, factor, bound_size, fitting);
    if (dim_equal(ctx, factor, dim_of(0)) != NO)
        return false;
    struct dim excess = dim_sub(ctx, sizes->actual, dim_substitute(ctx, rest, bound_size, fitting));
    size_binding_add(fitting,
                     (struct size_binding){names.items[0], dim_floordiv(ctx, excess, factor), .pair = sizes->pair,
                                           .source = sizes, .guessed = rests_on_a_guess(fitting, sizes)});
    return true;
}

struct renaming {
    struct fitting *fitting;
    struct solution names; /* `sizes` index `targets` */
    dim_vector targets;
};

static struct dim renamed(struct context *ctx, struct dim symbol, void *state)
{
    const struct renaming *renaming = state;
    for (size_t i = 0; i < renaming->names.symbols.count; i++)
        if (dim_same(renaming->names.symbols.items[i], symbol))
            return renaming->targets.items[((size_t)renaming->names.sizes[i] + i) % renaming->targets.count];
    return bound_size(ctx, symbol, renaming->fitting);
}

static bool renaming_fits(struct renaming *renaming, const struct size_pair *sizes)
{
    struct context *ctx = renaming->fitting->ctx;
    for (size_t i = 0; i < renaming->names.symbols.count; i++) {
        struct dim name = renaming->names.symbols.items[i];
        struct range allowed = dim_range(name), offered = dim_range(renamed(ctx, name, renaming));
        if (offered.min < allowed.min || offered.max > allowed.max)
            return false;
    }
    return dim_equal(ctx, dim_substitute(ctx, sizes->formal, renamed, renaming), sizes->actual) == YES;
}

/* Binds names that never stand alone, as in `past + seq`, if the actual is the same expression in other names. */
static bool bind_by_renaming(struct fitting *fitting, const struct size_pair *sizes)
{
    struct context *ctx = fitting->ctx;
    struct renaming renaming = {fitting, {unbound_names(fitting, sizes)}};
    size_t count = renaming.names.symbols.count;
    dim_collect_symbols(ctx, sizes->actual, &renaming.targets);
    if (!count || !renaming.targets.count)
        return false;
    renaming.names.sizes = NEW(ctx, int64_t, count);
    for (int tried = 0; !renaming_fits(&renaming, sizes); tried++) {
        size_t at = 0;
        while (at < count && (size_t)++renaming.names.sizes[at] == renaming.targets.count)
            renaming.names.sizes[at++] = 0;
        if (at == count || tried == MOST_RENAMINGS)
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct dim name = renaming.names.symbols.items[i];
        size_binding_add(fitting, (struct size_binding){name, renamed(ctx, name, &renaming), .pair = sizes->pair,
                                                        .source = sizes, .guessed = true});
    }
    return true;
}

/* Returns whether `bind` bound anything. Strides never decide a name. */
static bool bind_pass(struct fitting *fitting, bool (*bind)(struct fitting *, const struct size_pair *), bool lone)
{
    bool bound = false;
    spend(fitting->ctx, (int64_t)fitting->sizes.count);
    for (size_t i = 0; i < fitting->sizes.count; i++) {
        const struct size_pair *sizes = &fitting->sizes.items[i];
        if (!sizes->stride && (!lone || dim_is_symbol(sizes->formal)))
            bound |= bind(fitting, sizes);
    }
    return bound;
}

void bind_names(struct fitting *fitting)
{
    bind_pass(fitting, bind_linear, true);
    while (bind_pass(fitting, bind_linear, false) || bind_pass(fitting, bind_by_renaming, false))
        ;
}

bool inputs_decide(struct fitting *origin, struct dim size)
{
    struct context *ctx = origin->ctx;
    if (!origin->against_itself) {
        origin->against_itself = scratch_copy(ctx, &(struct fitting){ctx}, sizeof *origin);
        for (size_t i = 0; i < origin->sizes.count; i++) {
            struct size_pair sizes = origin->sizes.items[i];
            sizes.formal = sizes.actual;
            sizes.literal = false;
            PUSH(ctx, &origin->against_itself->sizes, sizes);
        }
        while (bind_pass(origin->against_itself, bind_linear, false))
            ;
    }
    dim_vector names = {0};
    dim_collect_symbols(ctx, size, &names);
    for (size_t i = 0; i < names.count; i++)
        if (table_get(ctx, &origin->actual_names, &names.items[i], sizeof size) &&
            !size_binding_of(origin->against_itself, names.items[i]))
            return false;
    return true;
}

/* Whether the guessed names are the actuals' own under other spellings: one for one, with the same ranges, and in the
 * same places. Then whatever else the formals could make of some sizes, the actuals could too. */
static bool guesses_mirror(const struct fitting *fitting)
{
    struct context *ctx = fitting->ctx;
    struct table by_target = {0};
    for (size_t i = 0; i < fitting->guesses.count; i++) {
        const struct size_binding *guess = fitting->guesses.items[i];
        if (!dim_is_symbol(guess->size) || !range_same(dim_range(guess->size), dim_range(guess->symbol)) ||
            table_put(ctx, &by_target, &guess->size, sizeof guess->size, guess))
            return false;
    }
    for (size_t i = 0; i < fitting->sizes.count; i++) {
        const struct size_pair *sizes = &fitting->sizes.items[i];
        dim_vector names = {0};
        dim_collect_symbols(ctx, sizes->actual, &names);
        for (size_t j = 0; j < names.count; j++) {
            const struct size_binding *guess = table_get(ctx, &by_target, &names.items[j], sizeof(struct dim));
            if (guess && !dim_mentions(sizes->formal, guess->symbol))
                return false;
        }
    }
    return true;
}

void loosen_guesses(struct fitting *fitting)
{
    struct context *ctx = fitting->ctx;
    if (!fitting->guesses.count || fitting->origin || (fitting->name_unknowns && guesses_mirror(fitting)))
        return;
    for (size_t i = 0; i < fitting->guesses.count; i++)
        fitting->guesses.items[i]->size = dim_fresh(ctx, dim_range(fitting->guesses.items[i]->symbol));
    for (size_t i = 0; i < fitting->sizes.count; i++) {
        const struct size_pair *sizes = &fitting->sizes.items[i];
        if (!sizes->stride && !fitting->pairs.items[sizes->pair].clashed && rests_on_a_guess(fitting, sizes))
            add_premise(fitting,
                        condition_of(dim_substitute(ctx, sizes->formal, bound_size, fitting), EQUAL, sizes->actual));
    }
}
