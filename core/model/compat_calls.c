/* model/compat_calls.c: holding the keeper to each call that the promise ran.
 *
 * The same graph with the same inputs needs no comparing. Otherwise the cases are compared with all names open, and
 * what is neither proved nor refuted so is tried at fixed sizes. */
#include "model/comparing.h"

#include "base/text.h"
#include "model/fitting.h"
#include "model/stated_shapes.h"
#include "tensor/range.h"
#include "tensor/sum.h"

enum { SEARCH_ALLOWANCE = 6000000 };

static bool same_shapes(const struct entry *a, const struct entry *b)
{
    bool same = a->shape_count == b->shape_count;
    for (size_t i = 0; same && i < a->shape_count; i++)
        same = a->shapes[i].rank == b->shapes[i].rank &&
               (!a->shapes[i].rank ||
                !memcmp(a->shapes[i].dims, b->shapes[i].dims, (size_t)a->shapes[i].rank * sizeof(struct dim)));
    return same;
}

static bool same_lengths(const struct entry *a, const struct entry *b)
{
    return a->lengths && b->lengths ? range_same(*a->lengths, *b->lengths) : a->lengths == b->lengths;
}

/* Whether each pair is declared alike, and in the same place. */
static bool declared_alike(const struct comparing *job, enum entry_role role, const struct entry *promised,
                           const struct entry *kept, bool *in_place)
{
    bool alike = true;
    const struct pairing *pairing = &job->pairings[role];
    FOR_EACH (const struct entry_pair, pair, &pairing->pairs) {
        alike &= pair->promised->type == pair->kept->type && same_shapes(pair->promised, pair->kept) &&
                 same_lengths(pair->promised, pair->kept) && !pair->promised->value == !pair->kept->value &&
                 (!pair->kept->value || dim_same(*pair->promised->value, *pair->kept->value)) &&
                 !pair->promised->constant == !pair->kept->constant &&
                 (!pair->kept->constant || !strcmp(pair->promised->constant, pair->kept->constant));
        /* A graph does not show how long the lists are that it gives. */
        *in_place &= pair->promised - promised == pair->kept - kept &&
                     (role != ENTRY_OUTPUT || same_lengths(pair->promised, pair->kept));
    }
    return alike;
}

static void compare_variants(struct context *ctx, void *argument)
{
    struct calls *calls = argument;
    size_t count = variant_count(calls->opening);
    if (!count)
        compare_promised(calls);
    for (size_t variant = 0; variant < count; variant++) {
        struct calls one = *calls;
        one.variant = variant;
        one.is_variant = true;
        one.call = variant_call(ctx, calls->opening, variant);
        one.promised = behaviour_briefly(ctx, calls->job->promise, &one.call);
        compare_promised(&one);
        calls->suspects = one.suspects;
        calls->worth_trying = one.worth_trying;
    }
}

/* Returns false if the work ran out. A little is then allowed for the answer. */
static bool within_budget(struct context *ctx, void (*work)(struct context *, void *), struct calls *calls)
{
    if (attempt(ctx, work, calls))
        return true;
    if (ctx->fault.in_file ||
        !(fault_is_algebraic(&ctx->fault) || (ctx->fault.kind == FAULT_LIMIT && ctx->fault.limit == LIMIT_WORK)))
        fail_again(ctx);
    ctx->work_left = greater(ctx->work_left, ctx->work_allowed / 8);
    return false;
}

/* Exporters list shape constants as inputs by the dozen, but a boolean is there to be set. */
static bool is_switch(const struct entry *input)
{
    return input->type->kind == KIND_TENSOR && input->type->tensor.dtype == DTYPE_BOOL &&
           contents_count(&input->type->tensor) == 1;
}

/* An overridable input whose default decides sizes, a switch if there is one; or NULL. */
static const struct entry *steering_input(const struct model *model)
{
    const struct entry *found = NULL;
    for (size_t i = 0; i < model->interface.overridable.count; i++) {
        const struct entry *input = &model->interface.overridable.items[i];
        found = input->decides_sizes && (!found || is_switch(input)) ? input : found;
    }
    return found;
}

static size_t count_stale_shapes(struct context *ctx, struct model *model)
{
    struct behaviour open = behaviour_when_open(ctx, model, 0);
    size_t count = 0;
    for (size_t i = 0; i < open.cases.count; i++)
        count += case_count_findings(&open.cases.items[i], RULE_STALE_SHAPE);
    return count;
}

/* A digest leaves out declared types, though a runtime may act on false ones. */
static bool has_new_stale_shapes(struct comparing *job)
{
    size_t count = count_stale_shapes(job->ctx, job->keeper);
    return count && count > count_stale_shapes(job->ctx, job->promise);
}

/* Of two graphs with one digest, whose weights may differ. */
static void list_assumptions(struct comparing *job)
{
    struct context *ctx = job->ctx;
    struct behaviour open = behaviour_when_open(ctx, job->keeper, 0);
    const finding_vector *findings = &leading_case(&open)->findings;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == YES && !finding_is_about_declarations(&findings->items[i]))
            PUSH(ctx, &job->report.findings, findings->items[i]);
    const struct pairing *outputs = &job->pairings[ENTRY_OUTPUT];
    const struct graph_case *usual = leading_case(&open);
    for (size_t i = 0; usual->outputs && !usual->approximate && i < outputs->pairs.count; i++) {
        struct entry given = *outputs->pairs.items[i].kept;
        given.type = usual->outputs[outputs->pairs.items[i].kept - job->kept_outputs];
        assume_same_size(job, &given, &given);
    }
}

/* A name that a model written by hand has in `[a + b]` alone could be any of several sizes. */
static bool inputs_decide_names(struct context *ctx, const struct opening *opening)
{
    struct fitting itself = {ctx, &(struct premises){ctx}};
    for (size_t i = 0; i < opening->inputs.count; i++)
        fitting_add(&itself, &opening->inputs.items[i], &opening->inputs.items[i]);
    binder_solve(&itself.binder);
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct size_binding *binding = binder_find(&itself.binder, opening->names.items[i]->symbol);
        if (opening->names.items[i]->kind == OPEN_SIZE && (!binding || binding->guessed))
            return false;
    }
    return true;
}

void compare_calls(struct comparing *job)
{
    struct context *ctx = job->ctx;
    struct model *promise = job->promise, *keeper = job->keeper;
    struct calls calls = {job, model_opening(ctx, promise)};
    bool in_place = true;
    job->allowance = SEARCH_ALLOWANCE;
    const struct entry *promised = calls.opening->inputs.items, *kept = model_opening(ctx, keeper)->inputs.items;
    bool same_inputs = declared_alike(job, ENTRY_INPUT, promised, kept, &in_place);
    same_inputs &= declared_alike(job, ENTRY_STATE, promised, kept, &in_place);
    bool same_outputs = declared_alike(job, ENTRY_OUTPUT, job->promised_outputs, job->kept_outputs, &in_place);
    if (model_has_graph(promise) && model_has_graph(keeper))
        calls.same_graph =
            !strcmp(model_digest(ctx, promise), model_digest(ctx, keeper)) && in_place && !has_new_stale_shapes(job);
    /* A graph that cannot run with its defaults may still run with what a caller passes for them. */
    const struct entry *steering = steering_input(promise);
    calls.keeper_is_broken = !(calls.same_graph && steering) && !keeper_runs(job);
    if (calls.same_graph)
        list_assumptions(job);
    /* Whatever its expressions, a model fits itself. */
    bool at_their_word = !model_has_graph(promise) && !model_has_graph(keeper) && !promise->outdated &&
                         !keeper->outdated && !keeper->saved;
    if (same_inputs && (calls.same_graph || (at_their_word && same_outputs)))
        return;

    calls.call = call_of_names(ctx, calls.opening, NULL);
    calls.decided = model_has_graph(promise) || inputs_decide_names(ctx, calls.opening);
    calls.promised = behaviour_when_open(ctx, promise, 0);
    if (steering && !calls.same_graph) {
        struct finding found = entry_finding(ctx, ENTRY_INPUT, "default", steering, NULL,
                                             " decides sizes, and callers leave it at its default");
        found.verdict = behaviour_runs(&calls.promised) == NO || is_switch(steering) ? UNKNOWN : YES;
        if (found.verdict == UNKNOWN)
            found.reason =
                formatted(ctx, "input \"%s\" decides sizes, and only its default was compared", steering->name);
        comparing_report(job, found, "");
    }
    if (!within_budget(ctx, compare_variants, &calls)) {
        calls.worth_trying = true;
        PUSH(ctx, &job->report.findings,
             {UNKNOWN, RULE_NO_FORMULA, .path = "",
              .reason = "the two models' sizes are too intricate to compare for all inputs"});
    }
    if (calls.worth_trying && calls.decided && findings_verdict(&job->report.findings) == UNKNOWN && !promise->outdated)
        within_budget(ctx, try_fixed_sizes, &calls);
}
