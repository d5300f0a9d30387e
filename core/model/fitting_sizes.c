/* model/fitting_sizes.c: proving or refuting each pair of sizes. */
#include "model/fitting_parts.h"

#include "tensor/range.h"

#include <inttypes.h>

/* ---- Deciding ---- */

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

/* Returns NULL if the comparison holds at every size, and otherwise a clash whose two sides the caller words. */
static struct clash *demand(struct fitting *fitting, const struct size_pair *sizes, enum clash_kind kind,
                            struct comparison comparison)
{
    struct context *ctx = fitting->ctx;
    if (comparison_holds(ctx, comparison) == YES)
        return NULL;
    struct condition condition = {1, {comparison}};
    struct solution witness = {0};
    enum frequency frequency;
    if (!can_fail(fitting, condition, &frequency, &witness))
        return NULL;
    if (rests_on_a_guess(fitting, sizes) ||
        (frequency == AT_SOME_SIZES && fitting->origin && !inputs_decide(fitting->origin, sizes->formal)))
        frequency = UNDECIDED;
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

const char *bindings_text(const struct fitting *fitting, const dim_vector *names, const struct size_pair *own)
{
    struct text text = {.ctx = fitting->ctx};
    for (size_t i = 0; i < names->count; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names->items[i]);
        if (!binding->source || binding->source == own)
            continue;
        const char *name = dim_text(text.ctx, binding->symbol), *size = size_text(text.ctx, binding->size, false);
        text_printf(&text, "%sdimension %d of \"%s\" ", text.size ? ", and " : "", binding->source->axis,
                    fitting->pairs.items[binding->pair].formal->name);
        if (strcmp(name, size) != 0)
            text_printf(&text, "makes %s %s", name, size);
        else
            text_printf(&text, "is %s", name);
    }
    return text.size ? text_end(&text) : NULL;
}

/* Words a clash of sizes that should be equal, and says where a name got its size. */
static void explain_difference(struct fitting *fitting, const struct size_pair *sizes, struct dim wanted,
                               const dim_vector *names, struct clash *clash)
{
    struct context *ctx = fitting->ctx;
    clash->why.expected = size_text(ctx, fitting->origin ? wanted : sizes->formal, false);
    clash->why.found = size_text(ctx, sizes->actual, dim_is_static(wanted));
    clash->why.detail = bindings_text(fitting, names, sizes);
    if (clash->why.detail && !sizes->stride)
        clash->kind = CLASH_TIE;
    for (size_t i = 0; i < names->count && clash->other_pair == clash->pair; i++) {
        const struct size_binding *binding = size_binding_of(fitting, names->items[i]);
        clash->other_pair = binding->source ? binding->pair : clash->pair;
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

/* ---- All together ---- */

void settle_sizes(struct fitting *fitting)
{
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
