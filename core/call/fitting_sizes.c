/* call/fitting_sizes.c: giving the formals' names sizes, then proving or refuting each pair of sizes. */
#include "call/fitting_parts.h"

#include "call/entry_pairs.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "types/print.h"

#include <inttypes.h>

enum { MOST_RENAMINGS = 720 };

/* ---- Binding ---- */

static struct dim bound_size(struct context *ctx, struct dim symbol, void *fitting)
{
    (void)ctx;
    const struct size_binding *binding = size_binding_of(fitting, symbol);
    return binding ? binding->size : symbol;
}

static dim_vector unbound_names(const struct fitting *fitting, const struct size_pair *sizes)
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
    size_binding_add(fitting, (struct size_binding){names.items[0], dim_floordiv(ctx, excess, factor),
                                                    .pair = sizes->pair, .source = sizes});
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

static void bind_names(struct fitting *fitting)
{
    bind_pass(fitting, bind_linear, true);
    while (bind_pass(fitting, bind_linear, false) || bind_pass(fitting, bind_by_renaming, false))
        ;
}

/* ---- Deciding ---- */

/* Whether the premises and one more condition can hold together. */
static enum truth possible(struct fitting *fitting, struct condition condition, struct solution *witness)
{
    PUSH(fitting->ctx, &fitting->premises, condition);
    return solve(fitting->ctx, fitting->premises.items, fitting->premises.count--, witness);
}

static struct clash *size_clash(struct fitting *fitting, const struct size_pair *sizes, enum clash_kind kind,
                                enum frequency frequency, struct why why)
{
    struct spot spot = {sizes->tensor, sizes->stride ? "stride" : "dimension", sizes->stride ? "strides" : "shape",
                        sizes->axis};
    return clash_add(fitting, sizes->pair, &spot, sizes->stride ? CLASH_STRIDES : kind, frequency, why);
}

static const char *range_text(struct context *ctx, struct range range)
{
    if (range.max == INT64_MAX)
        return formatted(ctx, "%" PRId64 " or more", range.min);
    return formatted(ctx, "%" PRId64 " to %" PRId64, range.min, range.max);
}

/* A size in words, with its range if it is only a name. */
static const char *size_text(struct context *ctx, struct dim size, bool with_range)
{
    if (dim_has_fresh(size) && range_same(dim_range(size), RANGE_DEFAULT))
        return "an unknown size";
    if (dim_has_fresh(size) || dim_is_unknown(size))
        return range_text(ctx, dim_range(size));
    if (!with_range || dim_is_static(size))
        return dim_text(ctx, size);
    return formatted(ctx, "%s (%s)", dim_text(ctx, size), range_text(ctx, dim_bounds(ctx, size)));
}

static bool rests_on_a_guess(const struct fitting *fitting, const struct size_pair *sizes)
{
    dim_vector names = {0};
    dim_collect_symbols(fitting->ctx, sizes->formal, &names);
    for (size_t i = 0; i < names.count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names.items[i]);
        if (binding && binding->guessed)
            return true;
    }
    return false;
}

/* Returns NULL if the comparison holds at every size, and otherwise a clash whose two sides the caller words. */
static struct clash *demand(struct fitting *fitting, const struct size_pair *sizes, enum clash_kind kind,
                            struct comparison comparison)
{
    struct context *ctx = fitting->ctx;
    if (comparison_holds(ctx, comparison) == YES)
        return NULL;
    struct solution witness = {0};
    enum truth fails = possible(fitting, (struct condition){1, {comparison_opposite(ctx, comparison)}}, &witness);
    if (fails == NO)
        return NULL;

    struct condition condition = {1, {comparison}};
    enum frequency frequency = fails == YES ? AT_SOME_SIZES : UNDECIDED;
    if (rests_on_a_guess(fitting, sizes))
        frequency = UNDECIDED;
    else if (possible(fitting, condition, NULL) == NO)
        frequency = ALWAYS;
    else if (dim_has_fresh(comparison.left) || dim_has_fresh(comparison.right))
        frequency = IF_UNLUCKY;
    if (frequency == AT_SOME_SIZES && !sizes->stride)
        PUSH(ctx, &fitting->accepted, condition);
    struct clash *clash = size_clash(fitting, sizes, kind, frequency, (struct why){0});
    clash->witness = witness;
    return clash;
}

/* Checks that `size`, which the pair gave to a name or an unknown of the formal, is within that one's range. */
static bool check_range(struct fitting *fitting, const struct size_pair *sizes, struct dim formal, struct dim size)
{
    struct range range = dim_range(formal);
    if (range_same(range, RANGE_DEFAULT) && !dim_is_unknown(formal) && fitting->formals_take_zero)
        range.min = 0;
    struct clash *clash = demand(fitting, sizes, CLASH_RANGE, (struct comparison){size, AT_MOST, dim_of(range.max)});
    if (!clash)
        clash = demand(fitting, sizes, CLASH_RANGE, (struct comparison){size, AT_LEAST, dim_of(range.min)});
    if (!clash)
        return true;
    struct context *ctx = fitting->ctx;
    clash->why.expected = dim_same(formal, sizes->formal)
                              ? range_text(ctx, range)
                              : formatted(ctx, "%s, with %s %s", dim_text(ctx, sizes->formal), dim_text(ctx, formal),
                                          range_text(ctx, range));
    clash->why.found = size_text(ctx, sizes->actual, true);
    return false;
}

/* Words a clash of sizes that should be equal, and says where a name got its size. */
static void explain_difference(struct fitting *fitting, const struct size_pair *sizes, struct dim wanted,
                               const dim_vector *names, struct clash *clash)
{
    struct context *ctx = fitting->ctx;
    clash->why.expected = size_text(ctx, fitting->origin ? wanted : sizes->formal, false);
    clash->why.found = size_text(ctx, sizes->actual, dim_is_static(wanted));
    for (size_t i = 0; i < names->count && !clash->why.detail; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names->items[i]);
        if (!binding->source || binding->source == sizes)
            continue;
        clash->kind = sizes->stride ? CLASH_STRIDES : CLASH_TIE;
        clash->other_pair = binding->pair;
        clash->why.detail = formatted(ctx, "dimension %d of \"%s\" makes %s %s", binding->source->axis,
                                      fitting->pairs.items[binding->pair].formal->name, dim_text(ctx, binding->symbol),
                                      size_text(ctx, binding->size, false));
    }
}

static void check_sizes(struct fitting *fitting, const struct size_pair *sizes)
{
    struct context *ctx = fitting->ctx;
    if (dim_is_unknown(sizes->formal)) {
        check_range(fitting, sizes, sizes->formal, sizes->actual);
        return;
    }
    dim_vector names = {0};
    if (!sizes->literal)
        dim_collect_symbols(ctx, sizes->formal, &names);
    struct dim wanted = sizes->literal ? sizes->formal : dim_substitute(ctx, sizes->formal, bound_size, fitting);
    struct clash *clash = demand(fitting, sizes, CLASH_SIZE, (struct comparison){sizes->actual, EQUAL, wanted});
    if (clash) {
        explain_difference(fitting, sizes, wanted, &names, clash);
        return;
    }
    for (size_t i = 0; i < names.count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names.items[i]);
        if (binding->source == sizes && !check_range(fitting, sizes, binding->symbol, binding->size))
            return;
    }
}

/* ---- Names that no pair decides alone ---- */

struct sampling {
    struct fitting *fitting;
    struct solution point; /* sizes for the actuals' names */
};

static struct dim sampled_size(struct context *ctx, struct dim symbol, void *state)
{
    struct sampling *sampling = state;
    const struct size_binding *binding = size_binding_of(sampling->fitting, symbol);
    return binding ? dim_substitute(ctx, binding->size, solution_lookup, &sampling->point) : symbol;
}

typedef VECTOR(const struct size_pair *) open_pairs;

/* Solves the open pairs for the formals' names, with the actuals' at one point. `conditions` has room for one more. */
static enum truth solve_at(struct sampling *sampling, const open_pairs *open, struct condition *conditions,
                           struct solution *solution)
{
    struct context *ctx = sampling->fitting->ctx;
    for (size_t i = 0; i < open->count; i++)
        conditions[i] = condition_of(dim_substitute(ctx, open->items[i]->formal, sampled_size, sampling), EQUAL,
                                     dim_substitute(ctx, open->items[i]->actual, solution_lookup, &sampling->point));
    return solve(ctx, conditions, open->count, solution);
}

static void bind_unique(struct fitting *fitting, const open_pairs *open, struct condition *conditions,
                        const struct solution *solution)
{
    for (size_t i = 0; i < solution->symbols.count; i++) {
        struct dim name = solution->symbols.items[i], size = dim_of(solution->sizes[i]);
        conditions[open->count] = condition_of(name, NOT_EQUAL, size);
        if (solve(fitting->ctx, conditions, open->count + 1, NULL) == NO)
            size_binding_add(fitting,
                             (struct size_binding){name, size, .pair = open->items[0]->pair, .source = open->items[0]});
    }
}

static dim_vector actual_names_of(struct fitting *fitting, const open_pairs *open)
{
    dim_vector names = {0}, formals = {0};
    for (size_t i = 0; i < open->count; i++) {
        dim_collect_symbols(fitting->ctx, open->items[i]->actual, &names);
        dim_collect_symbols(fitting->ctx, open->items[i]->formal, &formals);
    }
    for (size_t i = 0; i < formals.count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, formals.items[i]);
        if (binding)
            dim_collect_symbols(fitting->ctx, binding->size, &names);
    }
    return names;
}

static bool premises_hold(struct fitting *fitting, struct solution *point)
{
    for (size_t i = 0; i < fitting->premises.count; i++) {
        struct condition premise =
            condition_substitute(fitting->ctx, fitting->premises.items[i], solution_lookup, point);
        if (condition_simplify(fitting->ctx, &premise) != YES)
            return false;
    }
    return true;
}

/* Static actuals are solved for exactly. For others, a few sizes are tried, which can only refute. */
static void settle_open(struct fitting *fitting, const open_pairs *open)
{
    static const int64_t offsets[] = {0, 1, 2, 6, 1 << 20};
    struct context *ctx = fitting->ctx;
    struct sampling sampling = {fitting, {actual_names_of(fitting, open)}};
    size_t count = sampling.point.symbols.count;
    sampling.point.sizes = NEW(ctx, int64_t, count);
    struct condition *conditions = NEW(ctx, struct condition, open->count + 1);
    struct solution solution;
    enum truth outcome = UNKNOWN;
    bool unknowns = false;
    for (size_t round = 0; round < (count ? COUNT(offsets) : 1) && outcome != NO; round++) {
        for (size_t i = 0; i < count; i++) {
            struct range range = dim_range(sampling.point.symbols.items[i]);
            sampling.point.sizes[i] = lesser(range_add(range, range_of(offsets[round])).min, range.max);
            unknowns |= dim_has_fresh(sampling.point.symbols.items[i]);
        }
        if (premises_hold(fitting, &sampling.point))
            outcome = solve_at(&sampling, open, conditions, &solution);
    }
    if (outcome == YES && count == 0) {
        bind_unique(fitting, open, conditions, &solution);
        return;
    }
    const struct size_pair *sizes = open->items[open->count - 1];
    struct why why = {.expected = dim_text(ctx, sizes->formal), .found = size_text(ctx, sizes->actual, false)};
    why.detail = outcome == NO ? "no sizes of its names give that" : "its names could not be solved for";
    enum frequency frequency = outcome != NO ? UNDECIDED : !count ? ALWAYS : unknowns ? IF_UNLUCKY : AT_SOME_SIZES;
    size_clash(fitting, sizes, CLASH_SIZE, frequency, why)->witness = sampling.point;
}

/* ---- Enumerated shapes ---- */

static bool is_listed(struct context *ctx, const struct entry *formal, const struct tensor *actual,
                      struct solution *point)
{
    for (size_t i = 0; i < formal->shape_count; i++) {
        bool same = formal->shapes[i].rank == actual->rank;
        spend(ctx, 1);
        for (int j = 0; same && j < actual->rank; j++)
            same = dim_same(formal->shapes[i].dims[j], dim_substitute(ctx, actual->shape[j], solution_lookup, point));
        if (same)
            return true;
    }
    return false;
}

/* Steps through every size of a point's names, like an odometer. Returns false after the last. */
static bool next_point(struct solution *point)
{
    for (size_t i = 0; i < point->symbols.count; i++) {
        struct range range = dim_range(point->symbols.items[i]);
        bool wrapped = point->sizes[i] == range.max;
        point->sizes[i] = wrapped ? range.min : point->sizes[i] + 1;
        if (!wrapped)
            return true;
    }
    return false;
}

static void check_listed(struct fitting *fitting, size_t index)
{
    struct context *ctx = fitting->ctx;
    const struct fitted_pair *pair = &fitting->pairs.items[index];
    const struct type *type = pair->seen->count == 1 ? pair->seen->parts[0] : pair->seen;
    if (type->kind != KIND_TENSOR)
        return;
    const struct tensor *actual = &type->tensor;
    struct solution point = {0};
    bool unknowns = !tensor_is_ranked(actual);
    for (int i = 0; i < actual->rank; i++) {
        dim_collect_symbols(ctx, actual->shape[i], &point.symbols);
        unknowns |= dim_has_fresh(actual->shape[i]);
    }
    point.sizes = NEW(ctx, int64_t, point.symbols.count);
    for (size_t i = 0; i < point.symbols.count; i++)
        point.sizes[i] = dim_range(point.symbols.items[i]).min;

    enum frequency frequency = unknowns && !fitting->name_unknowns ? IF_UNLUCKY
                               : tensor_is_static(actual)          ? ALWAYS
                                                                   : AT_SOME_SIZES;
    for (size_t tried = 0; is_listed(ctx, pair->formal, actual, &point); tried++) {
        if (!next_point(&point))
            return;
        if (tried > 64 * pair->formal->shape_count) {
            frequency = UNDECIDED;
            break;
        }
    }
    struct text listed = {.ctx = ctx};
    for (size_t i = 0; i < pair->formal->shape_count; i++) {
        text_put(&listed, i ? ", " : "only ");
        text_put(&listed, shape_text(ctx, pair->formal->shapes[i].dims, pair->formal->shapes[i].rank));
    }
    struct why why = {.expected = text_end(&listed), .found = type_text(ctx, type_outline(ctx, pair->actual->type))};
    clash_add(fitting, index, NULL, CLASH_SHAPES, frequency, why)->witness = point;
}

/* ---- All together ---- */

/* Assumes what the origin did, and that its formals accept its actuals, as far as that can be. */
static void inherit_premises(struct fitting *fitting)
{
    const struct fitting *origin = fitting->origin;
    for (size_t i = 0; i < origin->premises.count; i++)
        PUSH(fitting->ctx, &fitting->premises, origin->premises.items[i]);
    for (size_t i = 0; i < origin->accepted.count; i++)
        if (possible(fitting, origin->accepted.items[i], NULL) == YES)
            PUSH(fitting->ctx, &fitting->premises, origin->accepted.items[i]);
}

void settle_sizes(struct fitting *fitting)
{
    if (fitting->origin)
        inherit_premises(fitting);
    bind_names(fitting);

    /* A list of shapes says all that its entry's sizes do, so a clash with it stands for theirs. */
    bool *unlisted = NEW(fitting->ctx, bool, fitting->pairs.count);
    for (size_t i = 0; i < fitting->clashes.count; i++)
        unlisted[fitting->clashes.items[i].pair] |= fitting->clashes.items[i].kind == CLASH_RANK;
    for (size_t i = 0; i < fitting->pairs.count; i++) {
        size_t before = fitting->clashes.count;
        if (fitting->pairs.items[i].formal->shape_count && !unlisted[i])
            check_listed(fitting, i);
        unlisted[i] = fitting->clashes.count > before;
    }

    open_pairs open = {0};
    for (size_t i = 0; i < fitting->sizes.count; i++) {
        const struct size_pair *sizes = &fitting->sizes.items[i];
        if (sizes->stride || unlisted[sizes->pair])
            continue;
        if (unbound_names(fitting, sizes).count)
            PUSH(fitting->ctx, &open, sizes);
        else
            check_sizes(fitting, sizes);
    }
    if (open.count)
        settle_open(fitting, &open);

    /* Strides follow from sizes, so they are worth a word only where nothing else clashed. */
    bool clean = fitting->clashes.count == 0 && (!fitting->origin || fitting->origin->clashes.count == 0);
    for (size_t i = 0; clean && i < fitting->sizes.count; i++) {
        const struct size_pair *sizes = &fitting->sizes.items[i];
        if (sizes->stride && !fitting->pairs.items[sizes->pair].clashed && !unbound_names(fitting, sizes).count)
            check_sizes(fitting, sizes);
    }
}
