/* model/compat_trials.c: comparing two models at some fixed sizes, which can refute what formulas left in doubt. */
#include "model/comparing.h"

#include "model/stated_shapes.h"
#include "model/summary.h"
#include "tensor/range.h"

/* Trials stop at this many, or once their walks have visited so many nodes. */
enum { MOST_TRIALS = 48, MOST_TRIAL_VISITS = 200000, MOST_SCATTERINGS = 600 };

static bool may_run_at(struct context *ctx, const struct behaviour *behaviour, const struct solution *point)
{
    FOR_EACH (const struct graph_case, found, &behaviour->cases) {
        condition_vector all = case_conditions(ctx, found);
        if (found->runs != NO && conditions_hold_at(ctx, &all, point))
            return true;
    }
    return false;
}

static void try_point(struct calls *all, const struct solution *point, size_t variant)
{
    struct context *ctx = all->job->ctx;
    struct binder *binder = scratch_copy(ctx, &(struct binder){ctx}, sizeof *binder);
    for (size_t i = 0; i < point->symbols.count; i++)
        binder_set(binder, (struct size_binding){point->symbols.items[i], dim_of(point->sizes[i])});
    struct calls one = {all->job,           all->opening,    call_of_names(ctx, all->opening, binder),
                        .variant = variant, .decided = true, .point = point};
    one.promised = behaviour_at(ctx, all->job->promise, &one.call, 0);
    compare_promised(&one);
    all->visits += one.visits;
}

/* Small sizes seldom meet equations by chance, so every other round gives all names one size. */
void try_fixed_sizes(struct context *ctx, void *argument)
{
    struct calls *calls = argument;
    const finding_vector *findings = &calls->job->report.findings;
    struct table tried = {0};
    size_t before = findings->count, count = calls->opening->names.count, variants = variant_count(calls->opening);
    calls->visits = 0;
    for (size_t round = 0; round < MOST_SCATTERINGS && findings->count == before && tried.count < MOST_TRIALS &&
                           calls->visits < MOST_TRIAL_VISITS;
         round++) {
        struct solution point = {.sizes = NEW(ctx, int64_t, count)};
        for (size_t i = 0; i < count; i++)
            PUSH(ctx, &point.symbols, calls->opening->names.items[i]->symbol);
        solution_scatter(&point, round);
        for (size_t i = 0; i < count; i++) {
            struct range range = dim_range(point.symbols.items[i]);
            if (round < calls->suspects.count && round < MOST_TRIALS / 2)
                point.sizes[i] = solution_lookup(ctx, point.symbols.items[i], &calls->suspects.items[round]).value;
            else if (round % 2 && point.sizes[0] >= range.min && point.sizes[0] <= range.max)
                point.sizes[i] = point.sizes[0];
        }
        size_t variant = variants ? round % variants : 0;
        struct binder *listed = variants ? variant_call(ctx, calls->opening, variant).binder : NULL;
        for (size_t i = 0; listed && i < count; i++)
            if (binder_find(listed, point.symbols.items[i]))
                point.sizes[i] = binder_lookup(ctx, point.symbols.items[i], listed).value;
        if (may_run_at(ctx, &calls->promised, &point) &&
            !table_put(ctx, &tried, point.sizes, count * sizeof *point.sizes, calls))
            try_point(calls, &point, variant);
    }
}
