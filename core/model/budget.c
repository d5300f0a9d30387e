/* model/budget.c: the largest size at which a graph runs within so many bytes.
 *
 * Each case's formulas say where to look, on the presumption that memory does not fall as the size grows. A walk at the
 * size that is found has the last word. */
#include "model/cost.h"

#include "base/text.h"
#include "graph/facts.h"
#include "tensor/interval.h"
#include "tensor/range.h"
#include "tensor/sum.h"

#include <inttypes.h>

/* How far below the budget's own limit a size that meets the conditions is looked for, and how many are walked. */
enum { MOST_STEPS = 1 << 14, MOST_WALKS = 32 };

/* One case, with every open size as an expression in one name. */
struct search {
    const struct graph_case *found;
    struct solution point; /* the open sizes, then the name */
    dim_vector sizes;      /* the expression for each */
    struct dim name, asked;
    condition_vector conditions;
    int64_t bytes; /* set by evaluate() */
};

static void doubt(struct context *ctx, struct cost *cost, enum truth verdict, const char *reason)
{
    PUSH(ctx, &cost->summary.findings, {verdict, "budget", .path = "/budget", .reason = reason});
}

/* The parameters and the peak, or -1 if they are not numbers. */
static int64_t bytes_at(struct context *ctx, struct dim parameters, const dim_vector *peaks,
                        const struct solution *point)
{
    int64_t most = -1;
    for (size_t i = 0; i < peaks->count; i++) {
        struct dim bytes = dim_add(ctx, parameters, peaks->items[i]);
        bytes = point ? dim_substitute(ctx, bytes, solution_lookup, (void *)point) : bytes;
        if (!dim_is_static(bytes))
            return -1;
        most = greater(most, bytes.value);
    }
    return most;
}

static void evaluate(struct context *ctx, void *argument)
{
    struct search *search = argument;
    struct solution alone = {{.items = &search->name, .count = 1}, &search->point.sizes[search->sizes.count]};
    for (size_t i = 0; i < search->sizes.count; i++)
        search->point.sizes[i] = dim_substitute(ctx, search->sizes.items[i], solution_lookup, &alone).value;
    search->bytes = bytes_at(ctx, search->found->details->parameter_bytes,
                             &search->found->details->peak_activation_bytes, &search->point);
}

/* What cannot be worked out is too large. */
static bool is_within(struct context *ctx, struct search *search, int64_t size, int64_t budget)
{
    search->point.sizes[search->sizes.count] = size;
    if (attempt(ctx, evaluate, search))
        return search->bytes <= budget;
    if (ctx->fault.kind != FAULT_INVALID && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    return false;
}

static struct dim shown(struct context *ctx, struct facts *facts, struct dim size)
{
    return facts_restore(ctx, facts_apply(ctx, size, facts), facts);
}

/* Fails unless one name decides all the sizes that are open. */
static struct search search_in(struct context *ctx, const struct opening *opening, const struct cost *cost,
                               const struct graph_case *found, struct dim asked)
{
    struct facts *facts = found->details->facts;
    struct search search = {found, .asked = shown(ctx, facts, asked), .name = asked};
    dim_vector names = {0};
    dim_collect_symbols(ctx, search.asked, &names);
    size_t own = names.count;
    search.point.sizes = NEW(ctx, int64_t, cost->sample.symbols.count + 1);
    for (size_t i = 0; i < cost->sample.symbols.count; i++) {
        struct dim symbol = cost->sample.symbols.items[i];
        if (opening_find(ctx, opening, symbol)->kind != OPEN_SIZE)
            continue;
        PUSH(ctx, &search.point.symbols, symbol);
        PUSH(ctx, &search.sizes, shown(ctx, facts, symbol));
        dim_collect_symbols(ctx, search.sizes.items[search.sizes.count - 1], &names);
    }
    const struct open_name *other =
        names.count > (own ? 1 : 0) ? opening_find(ctx, opening, names.items[names.count - 1]) : NULL;
    if (other)
        fail(ctx, "a budget decides one size, but %s is open too; fix it, as with --dim '%s=1'",
             opening_place(ctx, opening, other), dim_name(other->symbol));
    search.name = own ? names.items[0] : asked;
    condition_vector conditions = case_conditions(ctx, found);
    FOR_EACH (const struct condition, condition, &conditions) {
        dim_vector used = {0};
        bool of_sizes = true;
        condition_collect_symbols(ctx, condition, &used);
        for (size_t j = 0; j < used.count; j++)
            of_sizes &= opening_find(ctx, opening, used.items[j]) &&
                        opening_find(ctx, opening, used.items[j])->kind == OPEN_SIZE;
        if (of_sizes)
            PUSH(ctx, &search.conditions, *condition);
    }
    return search;
}

/* The name's range under the conditions that only bound it. */
static struct range search_range(struct context *ctx, const struct search *search)
{
    struct range all = dim_range(search->name), range;
    all.max = dim_is_static(search->asked) ? all.min : lesser(all.max, INT32_MAX);
    for (size_t i = 0; !dim_is_static(search->asked) && i < search->conditions.count; i++) {
        struct dim symbol;
        struct condition condition =
            condition_substitute(ctx, search->conditions.items[i], facts_apply, search->found->details->facts);
        condition = condition_substitute(ctx, condition, facts_restore, search->found->details->facts);
        if ((condition_as_interval(ctx, &search->conditions.items[i], &symbol, &range) ||
             condition_as_interval(ctx, &condition, &symbol, &range)) &&
            dim_same(shown(ctx, search->found->details->facts, symbol), search->name))
            all = (struct range){greater(all.min, range.min), lesser(all.max, range.max)};
    }
    return all;
}

/* Walks the graph with the size fixed. Returns its bytes, or -1 if it does not run or they are not known. It counts the
 * walk, unless the inputs cannot have that size. */
static int64_t walked_bytes(struct context *ctx, struct model *model, struct cost_question question, int64_t size,
                            int *walks)
{
    size_vector fixed = {0};
    for (size_t i = 0; i < question.fixed.count; i++)
        PUSH(ctx, &fixed, question.fixed.items[i]);
    PUSH(ctx, &fixed, {question.solve, dim_of(size)});
    finding_vector errors = {0};
    struct model_call call = call_at_sizes(ctx, model->opening, fixed, &errors);
    if (errors.count)
        return -1;
    ++*walks;
    struct behaviour behaviour = behaviour_at(ctx, model, &call, WITH_BYTES);
    if (behaviour_runs(&behaviour) == NO)
        return -1;
    struct summary summary = summarise(ctx, model, &call, &behaviour);
    dim_vector peaks = summary_peak(&summary);
    return peaks.count ? bytes_at(ctx, summary.cases.items[0]->details->parameter_bytes, &peaks, NULL) : -1;
}

/* Raises `largest` if the case has a larger size. Returns false if the search was cut short. */
static bool search_case(struct context *ctx, struct model *model, struct cost_question question, struct search *search,
                        struct cost *cost)
{
    struct range range = search_range(ctx, search);
    int64_t low = range.min - 1, high = range.max;
    while (low < high) {
        int64_t middle = low + (high - low + 1) / 2;
        if (is_within(ctx, search, middle, question.budget))
            low = middle;
        else
            high = middle - 1;
    }
    for (int steps = 0, walks = 0; low >= range.min; low--, steps++) {
        if (steps == MOST_STEPS || walks == MOST_WALKS)
            return false;
        if (!is_within(ctx, search, low, question.budget) ||
            !conditions_hold_at(ctx, &search->conditions, &search->point))
            continue;
        int64_t size = dim_substitute(ctx, search->asked, solution_lookup, &search->point).value;
        if (cost->solved && size <= cost->largest)
            break;
        int64_t bytes = walked_bytes(ctx, model, question, size, &walks);
        if (bytes >= 0 && bytes <= question.budget) {
            cost->solved = question.solve;
            cost->largest = size;
            cost->largest_bytes = bytes;
            break;
        }
    }
    return true;
}

static const char *first_open_size(struct context *ctx, const struct opening *opening, const struct cost *cost)
{
    for (size_t i = 0; i < cost->sample.symbols.count; i++)
        if (opening_find(ctx, opening, cost->sample.symbols.items[i])->kind == OPEN_SIZE)
            return dim_name(cost->sample.symbols.items[i]);
    return NULL;
}

void cost_meet_budget(struct context *ctx, struct model *model, struct cost_question question, struct cost *cost)
{
    const struct opening *opening = model->opening;
    int64_t bytes = bytes_at(ctx, cost->parameter_bytes.items[0], &cost->peak_activation_bytes, NULL);
    if (!question.solve && bytes >= 0) {
        if (bytes > question.budget)
            doubt(ctx, cost, NO,
                  formatted(ctx, "it needs %" PRId64 " bytes, and the budget is %" PRId64, bytes, question.budget));
        return;
    }
    question.solve = question.solve ? question.solve : first_open_size(ctx, opening, cost);
    if (!question.solve || !cost->peak_activation_bytes.count) {
        doubt(ctx, cost, UNKNOWN,
              "the peak of its activations is not known, since a size has no formula or data decides it, or since a "
              "list holds tensors");
        return;
    }
    struct dim asked = dimension_named(ctx, opening, question.solve);
    if (dim_is_static(dim_substitute(ctx, asked, binder_lookup, cost->call.binder)))
        fail(ctx, "%.80s is fixed, so there is nothing to solve for", question.solve);
    bool complete = true;
    for (size_t i = 0; i < cost->summary.cases.count; i++) {
        const struct graph_case *found = cost->summary.cases.items[i];
        struct search search = found->details ? search_in(ctx, opening, cost, found, asked) : (struct search){0};
        complete &= found->details && search_case(ctx, model, question, &search, cost);
    }
    if (!complete)
        doubt(ctx, cost, UNKNOWN, formatted(ctx, "the search for the largest %s was cut short", question.solve));
    else if (!cost->solved)
        doubt(ctx, cost, NO,
              formatted(ctx, "no %s at which it runs needs as little as %" PRId64 " bytes; the parameters take %s",
                        question.solve, question.budget, dim_text(ctx, cost->parameter_bytes.items[0])));
}
