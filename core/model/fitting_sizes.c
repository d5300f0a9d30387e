/* model/fitting_sizes.c: proving or refuting each pair of sizes. */
#include "model/fitting.h"

#include "base/text.h"
#include "tensor/range.h"

#include <inttypes.h>

bool condition_can_fail(struct premises *premises, struct condition condition, enum frequency *frequency,
                        struct solution *witness)
{
    enum truth fails = premises_can_fail(premises, condition, witness);
    if (fails == NO)
        return false;
    if (premises_allow(premises, condition, NULL) == NO)
        *frequency = ALWAYS;
    else if (condition_has_fresh(&condition))
        *frequency = IF_UNLUCKY;
    else
        *frequency = fails == YES ? AT_SOME_SIZES : UNDECIDED;
    return true;
}

static const struct size_place *place_of(const struct fitting *fitting, const struct size_equation *sizes)
{
    return &fitting->places.items[sizes - fitting->binder.equations.items];
}

/* Only strides are passive. */
static struct clash *size_clash(struct fitting *fitting, const struct size_equation *sizes, enum clash_kind kind,
                                enum frequency frequency, struct why why)
{
    const struct size_place *place = place_of(fitting, sizes);
    struct spot spot = {place->tensor, sizes->passive ? "stride" : "dimension", sizes->passive ? "strides" : "shape",
                        place->axis};
    return clash_add(fitting, place->pair, place->axis < 0 ? NULL : &spot, sizes->passive ? CLASH_STRIDES : kind,
                     frequency, why);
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
static struct clash *demand(struct fitting *fitting, const struct size_equation *sizes, enum clash_kind kind,
                            struct comparison comparison)
{
    struct condition condition = {1, {comparison}};
    struct solution witness = {0};
    enum frequency frequency;
    if (comparison_holds(fitting->ctx, comparison) == YES ||
        !condition_can_fail(fitting->premises, condition, &frequency, &witness))
        return NULL;
    if (binder_names(&fitting->binder, sizes).guessed)
        frequency = UNDECIDED;
    if (frequency == AT_SOME_SIZES && !sizes->passive)
        PUSH(fitting->ctx, &fitting->accepted, condition);
    struct clash *clash = size_clash(fitting, sizes, kind, frequency, (struct why){0});
    clash->witness = witness;
    return clash;
}

/* Checks that `size`, which the pair gave to a name or an unknown of the formal, is within that one's range. */
static bool check_range(struct fitting *fitting, const struct size_equation *sizes, struct dim formal, struct dim size)
{
    struct context *ctx = fitting->ctx;
    struct range range = dim_range(formal);
    const struct open_name *name =
        fitting->opening && !dim_is_unknown(formal) ? opening_find(ctx, fitting->opening, formal) : NULL;
    if (name ? name->takes_less : !fitting->opening && range_same(range, RANGE_DEFAULT) && !dim_is_unknown(formal))
        range.min = name && name->kind == OPEN_VALUE ? INT64_MIN : 0;
    struct clash *clash = range.max == INT64_MAX ? NULL
                                                 : demand(fitting, sizes, CLASH_RANGE,
                                                          (struct comparison){size, AT_MOST, dim_of(range.max)});
    if (!clash && range.min != INT64_MIN)
        clash = demand(fitting, sizes, CLASH_RANGE, (struct comparison){size, AT_LEAST, dim_of(range.min)});
    if (!clash)
        return true;
    range.min = dim_range(formal).min;
    clash->why.expected = dim_same(formal, sizes->formal)
                              ? range_text(ctx, range)
                              : formatted(ctx, "%s, with %s %s", dim_text(ctx, sizes->formal), dim_text(ctx, formal),
                                          range_text(ctx, range));
    clash->why.found = size_text(ctx, sizes->actual, true);
    return false;
}

/* Words a clash of sizes that should be equal, and says where each name got its size. */
static void explain_difference(struct fitting *fitting, const struct size_equation *sizes, struct dim wanted,
                               const dim_vector *names, struct clash *clash)
{
    struct context *ctx = fitting->ctx;
    struct text text = {.ctx = ctx};
    for (size_t i = 0; i < names->count; i++) {
        const struct size_binding *binding = binder_find(&fitting->binder, names->items[i]);
        if (!binding->source || binding->source == sizes)
            continue;
        const struct size_place *place = place_of(fitting, binding->source);
        const char *name = dim_text(ctx, binding->symbol), *size = size_text(ctx, binding->size, false);
        text_printf(&text, "%s%s\"%s\" ", text.size ? ", and " : "",
                    place->axis < 0 ? "" : formatted(ctx, "dimension %d of ", place->axis),
                    fitting->pairs.items[place->pair].formal->name);
        text_put(&text,
                 strcmp(name, size) != 0 ? formatted(ctx, "makes %s %s", name, size) : formatted(ctx, "is %s", name));
        clash->other_pair = clash->other_pair == clash->pair ? place->pair : clash->other_pair;
    }
    clash->why.expected = size_text(ctx, fitting->shared ? wanted : sizes->formal, false);
    clash->why.found = size_text(ctx, sizes->actual, dim_is_static(wanted));
    clash->why.detail = text.size ? text_end(&text) : NULL;
    if (text.size && !sizes->passive)
        clash->kind = CLASH_TIE;
}

static void check_sizes(struct fitting *fitting, const struct size_equation *sizes)
{
    struct context *ctx = fitting->ctx;
    struct formal_names names = binder_names(&fitting->binder, sizes);
    if (dim_is_unknown(sizes->formal)) {
        check_range(fitting, sizes, sizes->formal, sizes->actual);
        return;
    }
    if (names.unbound.count || names.undefined) {
        bool never = sizes->solved == NO || names.undefined;
        if (!sizes->passive && sizes->solved != YES)
            size_clash(fitting, sizes, CLASH_SIZE, never ? ALWAYS : UNDECIDED,
                       (struct why){.expected = dim_text(ctx, sizes->formal),
                                    .found = size_text(ctx, sizes->actual, false),
                                    .detail = never ? "no sizes of its names give that"
                                                    : "its names could not be solved for"});
        return;
    }
    struct dim wanted = binder_expected(&fitting->binder, sizes);
    struct clash *clash = demand(fitting, sizes, CLASH_SIZE, (struct comparison){sizes->actual, EQUAL, wanted});
    if (clash)
        explain_difference(fitting, sizes, wanted, &names.all, clash);
    for (size_t i = 0; !clash && i < names.all.count; i++) {
        const struct size_binding *binding = binder_find(&fitting->binder, names.all.items[i]);
        if (binding->source == sizes && !check_range(fitting, sizes, binding->symbol, binding->size))
            return;
    }
}

/* ---- Names that the sizes do not decide ---- */

/* Whether the guessed names are the actuals' own under other spellings: one for one, with the same ranges, and in the
 * same places. Then whatever else the formals could make of some sizes, the actuals could too. */
static bool guesses_mirror(const struct fitting *fitting)
{
    struct context *ctx = fitting->ctx;
    const struct binder *binder = &fitting->binder;
    struct table by_target = {0};
    for (size_t i = 0; i < binder->bindings.count; i++) {
        const struct size_binding *guess = binder->bindings.items[i];
        if (guess->guessed &&
            (!dim_is_symbol(guess->size) || !range_same(dim_range(guess->size), dim_range(guess->symbol)) ||
             table_put(ctx, &by_target, &guess->size, sizeof guess->size, guess)))
            return false;
    }
    for (size_t i = 0; by_target.count && i < binder->equations.count; i++) {
        dim_vector names = {0};
        dim_collect_symbols(ctx, binder->equations.items[i].actual, &names);
        for (size_t j = 0; j < names.count; j++) {
            const struct size_binding *guess = table_get(ctx, &by_target, &names.items[j], sizeof(struct dim));
            if (guess && !dim_mentions(binder->equations.items[i].formal, guess->symbol))
                return false;
        }
    }
    return true;
}

/* Where several sizes would serve a name, all that is known of it is the equations that it stands in. */
static void loosen_names(struct fitting *fitting)
{
    struct context *ctx = fitting->ctx;
    struct binder *binder = &fitting->binder;
    bool keep_guesses = fitting->actuals_choose && guesses_mirror(fitting);
    for (size_t i = 0; i < binder->equations.count; i++) {
        const struct size_equation *sizes = &binder->equations.items[i];
        struct formal_names names = binder_names(binder, sizes);
        if (sizes->passive || fitting->pairs.items[place_of(fitting, sizes)->pair].clashed ||
            (!names.unbound.count && (!names.guessed || keep_guesses)))
            continue;
        for (size_t j = 0; j < names.all.count; j++) {
            const struct size_binding *binding = binder_find(binder, names.all.items[j]);
            if (!binding || (binding->guessed && !dim_has_fresh(binding->size)))
                binder_set(binder,
                           (struct size_binding){names.all.items[j], dim_fresh(ctx, dim_range(names.all.items[j])),
                                                 .guessed = true});
        }
        premises_add(fitting->premises, condition_of(binder_expected(binder, sizes), EQUAL, sizes->actual));
    }
}

/* ---- All together ---- */

void settle_sizes(struct fitting *fitting)
{
    const struct binder *binder = &fitting->binder;
    binder_solve(&fitting->binder);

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
    if (fitting->opening)
        check_paired(fitting);
    for (size_t i = 0; i < binder->equations.count; i++)
        if (!binder->equations.items[i].passive && !unlisted[fitting->places.items[i].pair])
            check_sizes(fitting, &binder->equations.items[i]);

    /* Strides follow from sizes, so they are worth a word only where nothing else clashed. */
    bool clean = fitting->clashes.count == 0;
    for (size_t i = 0; clean && i < binder->equations.count; i++)
        if (binder->equations.items[i].passive && !fitting->pairs.items[fitting->places.items[i].pair].clashed)
            check_sizes(fitting, &binder->equations.items[i]);
    if (fitting->opening)
        loosen_names(fitting);
}
