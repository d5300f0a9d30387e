/* graph/subgraph.c: walking subgraphs: plainly, as branches, and around a loop. */
#include "graph/walker.h"

/* Past this many visits to nodes, subgraphs are walked only as often as they must be. */
enum { CLOSE_LOOK_VISITS = 20000 };

const void **step_setting(struct step *step)
{
    return &step->walk->setting;
}

bool step_is_in_trial(const struct step *step)
{
    return step->walk->within == TRIAL;
}

bool can_look_closer(const struct step *step)
{
    return step->walk->position < CLOSE_LOOK_VISITS;
}

/* The outputs, which may be unknown. All notes are kept, a trial's too. */
static const struct value **enter(struct step *step, const struct graph *graph, const struct value *const *inputs,
                                  size_t count, enum certainty certainty)
{
    struct context *ctx = step->ctx;
    struct walk *walk = step->walk;
    EXPECT(step, count == graph->inputs.count, "its subgraph takes %zu inputs, but is given %zu", graph->inputs.count,
           count);
    const struct value **outputs = NEW(ctx, const struct value *, graph->outputs.count);
    bool runs = certainty == RUNS || certainty == AGAIN;
    struct fact_mark mark = runs ? (struct fact_mark){0} : facts_enter_branch(&walk->facts);
    size_t first_claim = walk->claims.count, failures = walk->failures;
    enum certainty outer = walk->within;
    bool formula_lost = walk->formula_lost;

    spend(ctx, 16 + (int64_t)(count + graph->weights.count + graph->outputs.count));
    descend(ctx);
    walk->within = outer == TRIAL || certainty == RUNS || certainty == MAY_RUN ? outer : certainty;
    for (size_t i = 0; i < count; i++) {
        walk_assign(walk, graph->inputs.items[i], inputs[i]);
        claims_note(walk, graph->inputs.items[i], NULL, NULL);
    }
    walk_graph(walk, graph);
    for (size_t i = 0; i < graph->outputs.count; i++)
        outputs[i] = walk_result(walk, graph->outputs.items[i]);
    walk->within = outer;
    ascend(ctx);

    if (!runs) {
        claims_settle(walk, first_claim);
        facts_leave_branch(&walk->facts, mark, certainty == MAY_RUN);
    }
    if (certainty == TRIAL) {
        walk->failures = failures;
        walk->formula_lost = formula_lost;
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        outputs[i] = walk_settled(walk, outputs[i]);
    return outputs;
}

static void skip_unless_known(struct step *step, const struct value *const *outputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (outputs[i]->kind == VALUE_UNKNOWN)
            step_stop(step, NODE_SKIPPED, NULL);
}

/* ---- Notes ---- */

static size_t step_mark(const struct step *step)
{
    return step->walk->notes.count;
}

/* The first error since the mark that stops a run, or NULL. */
static const struct note *refusal_since(const struct walk *walk, size_t mark)
{
    for (size_t i = mark; i < walk->notes.count; i++)
        if (walk->notes.items[i].finding.verdict == NO && !finding_is_about_declarations(&walk->notes.items[i].finding))
            return scratch_copy(walk->ctx, &walk->notes.items[i], sizeof(struct note));
    return NULL;
}

/* Of the notes from `mark` to `end`, keeps those that stop a model from loading, whichever branch is taken. */
static void keep_load_failures(struct walk *walk, size_t mark, size_t end)
{
    size_t kept = mark;
    for (size_t i = mark; i < walk->notes.count; i++) {
        const struct note *note = &walk->notes.items[i];
        if (i >= end || note->malformed || !strcmp(note->finding.rule, RULE_NO_RULE))
            walk->notes.items[kept++] = *note;
    }
    walk->notes.count = kept;
}

const struct value *const *walk_subgraph(struct step *step, const struct graph *graph,
                                         const struct value *const *inputs, size_t count, enum certainty certainty)
{
    size_t mark = step_mark(step);
    const struct value **outputs = enter(step, graph, inputs, count, certainty == IDLE ? TRIAL : certainty);
    if (certainty == TRIAL)
        step->walk->notes.count = mark;
    else if (certainty == IDLE)
        keep_load_failures(step->walk, mark, step_mark(step));
    else
        skip_unless_known(step, outputs, graph->outputs.count);
    return outputs;
}

/* ---- Branches ---- */

static const struct value **enter_branch(struct step *step, const struct branching *branching, int side,
                                         enum certainty certainty)
{
    return enter(step, branching->graphs[side], branching->inputs, branching->count, certainty);
}

/* A branch that fails even before sizes have chosen it is a broken graph, and no limit on sizes. */
static void check_both_can_run(struct step *step, const struct branching *branching)
{
    struct walk *walk = step->walk;
    for (int side = 0; side < 2 && walk->checks_declarations && walk->within == RUNS && can_look_closer(step); side++) {
        size_t mark = step_mark(step), choices = walk->local_choices;
        enter_branch(step, branching, side, TRIAL);
        const struct note *refusal = refusal_since(walk, mark);
        walk->notes.count = mark;
        if (!refusal || refusal->malformed || walk->local_choices != choices)
            continue;
        struct note note = *refusal;
        note.finding.rule = RULE_DECLARED_BRANCH;
        walk_note(walk, note);
    }
}

static void take_branch(struct step *step, struct branching *branching, int side)
{
    if (branching->loads_both)
        branching->outputs[!side] =
            walk_subgraph(step, branching->graphs[!side], branching->inputs, branching->count, IDLE);
    branching->outputs[side] = enter_branch(step, branching, side, RUNS);
    branching->runs[side] = true;
}

/* `by_sizes` if they choose, though by no formula. */
static void walk_both_branches(struct step *step, struct branching *branching, bool by_sizes)
{
    struct walk *walk = step->walk;
    const struct note *refusals[2];
    size_t marks[3] = {step_mark(step)}, products[3] = {walk->details.products.count};
    for (int side = 0; side < 2; side++) {
        branching->outputs[side] = enter_branch(step, branching, side, MAY_RUN);
        branching->runs[side] = true;
        refusals[side] = refusal_since(walk, marks[side]);
        marks[side + 1] = step_mark(step);
        products[side + 1] = walk->details.products.count;
    }
    keep_costlier_branch(walk, products);
    if (!refusals[0] == !refusals[1])
        return;
    int failing = !refusals[0];
    keep_load_failures(walk, marks[failing], marks[failing + 1]);
    struct note assumption = *refusals[failing];
    assumption.finding.verdict = by_sizes ? UNKNOWN : YES;
    assumption.finding.rule = by_sizes ? RULE_NO_FORMULA : RULE_DATA_BRANCH;
    assumption.finding.reason =
        formatted(step->ctx, "%s the branch in which this fails: %s",
                  by_sizes ? "no formula says which sizes choose" : "data never chooses", assumption.finding.reason);
    assumption.malformed = false;
    walk_note(walk, assumption);
    branching->runs[failing] = false;
    branching->outputs[!failing] = enter_branch(step, branching, !failing, AGAIN);
}

void walk_branches(struct step *step, struct branching *branching)
{
    const struct value *test = branching->test;
    if (test->condition && truth_of_value(step, test) == UNKNOWN && sizes_decide(step, test->condition))
        check_both_can_run(step, branching);
    enum truth taken = choose_any(step, test);
    bool by_sizes = taken == UNKNOWN && step->reads_unfollowed && !step->reads_data_size;
    if (by_sizes)
        no_formula(step);
    if (taken == UNKNOWN)
        walk_both_branches(step, branching, by_sizes);
    else
        take_branch(step, branching, taken == NO);
    for (int side = 0; side < 2; side++)
        if (branching->runs[side])
            skip_unless_known(step, branching->outputs[side], branching->graphs[side]->outputs.count);
}

size_t products_mark(const struct step *step)
{
    return step->walk->details.products.count;
}

void keep_costlier(struct step *step, size_t first, size_t second)
{
    keep_costlier_branch(step->walk, (size_t[]){first, second, products_mark(step)});
}

/* ---- Loops ---- */

enum certainty retest_certainty(const struct step *step, enum certainty trip)
{
    return trip == RUNS && !step->walk->options->counts_products ? AGAIN : trip;
}

struct trip_mark trips_mark(const struct step *step)
{
    return (struct trip_mark){step_mark(step), step->walk->details.products.count, step->walk->formula_lost};
}

void trips_walked(struct step *step, struct trip_mark mark, struct dim trips, enum trips_fate fate)
{
    struct walk *walk = step->walk;
    for (size_t i = mark.products; i < walk->details.products.count; i++) {
        struct product_count *product = &walk->details.products.items[i];
        struct dim *sizes = new_dims(step->ctx, (size_t)product->count + 1);
        memcpy(sizes, product->sizes, (size_t)product->count * sizeof *sizes);
        sizes[product->count++] = trips;
        product->sizes = sizes;
    }
    if (fate == TRIPS_COVERED)
        return;
    walk->formula_lost = mark.formula_lost;
    size_t kept = mark.notes;
    for (size_t i = mark.notes; i < walk->notes.count; i++) {
        struct note note = walk->notes.items[i];
        const char *rule = note.finding.rule;
        bool assumed = !strcmp(rule, RULE_DATA_SIZE) || !strcmp(rule, RULE_DATA_BRANCH);
        if (assumed)
            note.finding.reason = formatted(step->ctx, "each needs %s%s", strcmp(rule, RULE_DATA_SIZE) ? "that " : "",
                                            note.finding.reason);
        if (assumed || !strcmp(rule, RULE_NO_FORMULA)) {
            if (fate == TRIPS_FOLLOWED)
                continue;
            note.finding.verdict = UNKNOWN;
            note.finding.rule = RULE_NO_FORMULA;
            note.finding.fix = FIX_ASK_FILE;
            note.finding.reason = formatted(step->ctx, "not every trip was followed, and %s", note.finding.reason);
        }
        walk->notes.items[kept++] = note;
    }
    walk->notes.count = kept;
}
