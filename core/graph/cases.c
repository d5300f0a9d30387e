/* graph/cases.c: parting the inputs into cases, and walking each.
 *
 * A walk that meets a choice takes one side, and leaves the other to a later walk, which starts from the choices that
 * led there. */
#include "graph/walker.h"
#include "tensor/premises.h"
#include "tensor/sum.h"

/* Past these, the cases that are left are not walked. */
enum { MOST_CASES = 96, MOST_VISITS = 400000 };

/* Steps of work, for all cases together, in looking for sizes that meet their conditions. */
enum { SEARCH_ALLOWANCE = 3000000 };

/* ---- Choices ---- */

bool sizes_decide(struct step *step, const struct condition *condition)
{
    struct walk *walk = step->walk;
    struct condition shown = condition_substitute(step->ctx, *condition, facts_restore, &walk->facts);
    dim_vector names = {0};
    condition_collect_symbols(step->ctx, &shown, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!table_get(step->ctx, &walk->input_names, &names.items[i], sizeof(struct dim)))
            return false;
    return true;
}

static struct condition opposite_of(struct context *ctx, struct condition condition)
{
    return (struct condition){1, {comparison_opposite(ctx, condition.any[0])}};
}

/* Whether the case has chosen this very comparison, which its facts may be too weak to show. */
static bool is_chosen(const struct walk *walk, struct condition condition)
{
    for (size_t i = 0; i < walk->current.when.count; i++)
        if (condition_same(&walk->current.when.items[i].condition, &condition))
            return true;
    return false;
}

/* Takes the side on which the condition holds, and leaves the other for later. Returns false if it cannot hold. */
static bool part(struct walk *walk, struct condition condition, const char *node, bool otherwise_unusual)
{
    struct context *ctx = walk->ctx;
    if (facts_suppose(&walk->facts, condition) != FACT_HOLDS)
        return false;
    if (walk->within == TRIAL) {
        walk->local_choices++;
        return true;
    }
    struct pending_case other = {.unusual = walk->current.unusual || otherwise_unusual};
    for (size_t i = 0; i < walk->current.when.count; i++)
        PUSH(ctx, &other.when, walk->current.when.items[i]);
    PUSH(ctx, &other.when, {opposite_of(ctx, condition), node});
    PUSH(ctx, walk->pending, other);
    PUSH(ctx, &walk->current.when, {condition, node});
    walk->presumed |= otherwise_unusual;
    return true;
}

static enum truth take_side(struct step *step, struct comparison comparison, bool otherwise_unusual)
{
    struct walk *walk = step->walk;
    enum truth known = holds(step, comparison.left, comparison.relation, comparison.right);
    if (known != UNKNOWN)
        return known;
    struct condition condition = facts_simplified(&walk->facts, (struct condition){1, {comparison}});
    if (condition_is_vague(&condition) || condition_has_fresh(&condition))
        return UNKNOWN;
    if (is_chosen(walk, condition) || is_chosen(walk, opposite_of(step->ctx, condition)))
        return truth_of(is_chosen(walk, condition));
    bool named = step->node->output_count || step->node->label;
    return truth_of(part(walk, condition, named ? node_name(step->node) : NULL, otherwise_unusual));
}

enum truth choose(struct step *step, struct comparison comparison)
{
    return take_side(step, comparison, false);
}

enum truth choose_any(struct step *step, const struct value *boolean)
{
    enum truth truth = truth_of_value(step, boolean);
    if (truth != UNKNOWN || !boolean->condition || condition_has_fresh(boolean->condition))
        return truth;
    truth = NO;
    for (int i = 0; i < boolean->condition->count && truth == NO; i++)
        truth = choose(step, boolean->condition->any[i]);
    return truth;
}

bool presume(struct step *step, struct dim left, enum relation relation, struct dim right)
{
    enum truth side = take_side(step, (struct comparison){left, relation, right}, true);
    if (side == UNKNOWN)
        need_that(step, left, relation, right, "the result has another shape where %D is %D", left, right);
    return side != NO;
}

struct test {
    struct dim indicator;
    struct comparison comparison;
};

void note_test(struct step *step, struct dim indicator, struct comparison comparison)
{
    struct test *test = scratch_copy(step->ctx, &(struct test){indicator, comparison}, sizeof *test);
    table_put(step->ctx, &step->walk->tests, &test->indicator, sizeof indicator, test);
}

void note_tests_joined(struct step *step, struct dim indicator, struct dim a, struct dim b)
{
    const struct dim *kept = scratch_copy(step->ctx, (struct dim[]){indicator, a, b}, 3 * sizeof *kept);
    if (!dim_same(indicator, a) && !dim_same(indicator, b))
        table_put(step->ctx, &step->walk->joined_tests, kept, sizeof *kept, kept);
}

bool tests_joined_in(struct step *step, struct dim indicator, struct dim both[2])
{
    const struct dim *kept = table_get(step->ctx, &step->walk->joined_tests, &indicator, sizeof indicator);
    if (kept)
        memcpy(both, kept + 1, 2 * sizeof *both);
    return kept;
}

struct comparison test_of(struct step *step, struct dim indicator)
{
    struct dim opposite = dim_sub(step->ctx, dim_of(1), indicator);
    const struct test *test = table_get(step->ctx, &step->walk->tests, &indicator, sizeof indicator);
    if (test)
        return test->comparison;
    test = table_get(step->ctx, &step->walk->tests, &opposite, sizeof opposite);
    return test ? comparison_opposite(step->ctx, test->comparison)
                : (struct comparison){indicator, AT_LEAST, dim_of(1)};
}

/* ---- Inputs ---- */

/* A dim_lookup that changes nothing. Of two names that turn out equal, the one met first stays. */
static struct dim note_names(struct context *ctx, struct dim dim, void *argument)
{
    struct walk *walk = argument;
    dim_vector symbols = {0};
    dim_collect_symbols(ctx, dim, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct name_record *record = facts_record(&walk->facts, symbols.items[i]);
        table_put(ctx, &walk->input_names, &record->original, sizeof record->original, record);
    }
    return dim;
}

static bool is_passed(struct walk *walk, const struct walk_input *input, const char *name)
{
    struct condition passed = condition_of(input->passed, EQUAL, dim_of(1));
    enum truth known = facts_decide(&walk->facts, passed);
    return known == UNKNOWN ? !part(walk, opposite_of(walk->ctx, passed), name, false) : known == YES;
}

static const struct value *passed_value(struct walk *walk, const struct type *type, struct dim number)
{
    struct context *ctx = walk->ctx;
    const struct value *value = value_of_type(ctx, type);
    if (value->kind == VALUE_INT && !dim_is_unknown(number))
        value = value_int(ctx, number);
    value_change_dims(ctx, value, note_names, walk);
    if (walk->program->operators->strided)
        value = value_laid_out(ctx, value);
    if (value->kind != VALUE_TENSOR)
        return value;
    struct value *stored = value_copy(ctx, *value);
    stored->storage = NEW(ctx, struct storage, 1);
    stored->storage->tensor = &stored->tensor;
    if (!dim_is_unknown(number) && contents_count(&value->tensor) == 1 &&
        dtype_category(value->tensor.dtype) <= CATEGORY_INT)
        stored->integers = scratch_copy(ctx, &number, sizeof number);
    return stored;
}

static void start_inputs(struct walk *walk)
{
    const struct program *program = walk->program;
    const struct walk_input *input = walk->options->inputs;
    for (size_t i = 0; i < program->graph.inputs.count; i++, input++) {
        struct variable *variable = program->graph.inputs.items[i];
        bool optional = input->type->kind == KIND_OPTIONAL;
        const struct value *value = passed_value(walk, optional ? input->type->parts[0] : input->type, input->value);
        if (optional) {
            enum truth present =
                dim_is_unknown(input->passed) ? UNKNOWN : truth_of(is_passed(walk, input, variable->name));
            value = value_copy(walk->ctx, (struct value){VALUE_OPTIONAL, .element = value, .present = present});
        }
        /* A constant is what the file says, which may be more than its type does. */
        walk_assign(walk, variable, variable->stored ? variable->stored : value);
    }
    for (size_t i = 0; i < program->defaults.count; i++, input++) {
        struct default_input fallback = program->defaults.items[i];
        bool passed = is_passed(walk, input, fallback.variable->name);
        walk_assign(walk, fallback.variable,
                    passed
                        ? passed_value(walk, input->type->kind == KIND_OPTIONAL ? input->type->parts[0] : input->type,
                                       input->value)
                        : fallback.value);
    }
    for (size_t i = 0; i < program->states.count; i++)
        walk_assign(walk, program->states.items[i],
                    passed_value(walk, program->states.items[i]->declared, dim_unknown()));
}

/* ---- One case ---- */

static void note_about_graph(struct walk *walk, enum truth verdict, const char *rule, const char *reason)
{
    walk_note(walk, (struct note){{verdict, rule, .reason = reason}});
}

/* Guards that only tie or bound names go first, since they make each later size plainer. The others would only burden
 * the solver, and most of them follow from what the nodes need. */
static void require_guards(struct walk *walk, bool first)
{
    struct context *ctx = walk->ctx;
    for (size_t i = 0; i < walk->options->guards.count; i++) {
        struct requirement guard = walk->options->guards.items[i];
        const struct comparison *only = &guard.condition.any[0];
        bool plain = guard.condition.count == 1 && dim_is_symbol(only->left) &&
                     (only->relation == EQUAL || dim_is_static(only->right));
        if (plain != first)
            continue;
        enum fact_outcome outcome = facts_require(&walk->facts, guard.condition, guard.node);
        if (outcome == FACT_FALSE || outcome == FACT_CONFLICTS)
            walk_note(walk, (struct note){{NO, "guard-false", .path = "/guards", .node = guard.node,
                                           .reason = formatted(ctx, "the export needs %s",
                                                               condition_text(ctx, &guard.condition))}});
    }
}

static condition_vector conditions_of(struct context *ctx, const requirement_vector *a, const requirement_vector *b)
{
    condition_vector all = {0};
    for (size_t i = 0; i < a->count + b->count; i++)
        PUSH(ctx, &all, (i < a->count ? a->items[i] : b->items[i - a->count]).condition);
    return all;
}

/* A case runs only if there are sizes that meet all that it requires. */
static void check_consistency(struct walk *walk, const struct graph_case *found)
{
    struct context *ctx = walk->ctx;
    enum truth consistent = truth_not(truth_of(facts_assumptions_refuted(&walk->facts)));
    condition_vector all = conditions_of(ctx, &found->when, &found->requires);
    bool plain = !walk->facts.open.count && !walk->facts.overdrawn && !found->when.count;
    if (consistent == YES && !plain &&
        !(walk->options->example && conditions_hold_at(ctx, &all, walk->options->example))) {
        struct premises premises = {ctx, walk->allowance};
        for (size_t i = 0; i < all.count; i++)
            premises_add(&premises, all.items[i]);
        consistent = premises_consistent(&premises, NULL);
    }
    if (consistent != YES)
        note_about_graph(walk, consistent, "no-sizes",
                         consistent == NO ? "no sizes meet all the conditions in requires"
                                          : "no sizes were found that meet all the conditions in requires");
}

static const struct type **types_of(struct walk *walk, const variable_vector *variables, bool final)
{
    const struct type **types = NEW(walk->ctx, const struct type *, variables->count);
    for (size_t i = 0; i < variables->count; i++)
        types[i] = walk_type(walk, final ? walk_result(walk, variables->items[i]) : variables->items[i]->value);
    return types;
}

static void keep_types(struct walk *walk, struct graph_case *found)
{
    const struct graph *graph = &walk->program->graph;
    struct walk_details *details = &walk->details;
    details->inputs = types_of(walk, &graph->inputs, false);
    details->operation = walk->last.operation;
    details->output_count = graph->outputs.count + walk->last.outputs.count;
    found->outputs = types_of(walk, &graph->outputs, true);
    if (!graph->outputs.count)
        found->outputs = NEW(walk->ctx, const struct type *, details->output_count);
    for (size_t i = 0; i < walk->last.outputs.count; i++)
        found->outputs[i] = walk_type(walk, walk->last.outputs.items[i]);

    variable_vector values = {0};
    for (size_t i = 0; walk->options->keeps_values && i < graph->nodes.count; i++)
        for (size_t j = 0; j < graph->nodes.items[i].output_count; j++)
            if (graph->nodes.items[i].outputs[j])
                PUSH(walk->ctx, &values, graph->nodes.items[i].outputs[j]);
    details->value_count = values.count;
    details->values = types_of(walk, &values, false);
}

/* Declared types are those of the usual sizes, or of the trace. What they require is kept apart from the facts. */
static void check_declarations(struct walk *walk, struct graph_case *found)
{
    const struct solution *example = walk->options->example;
    condition_vector when = conditions_of(walk->ctx, &found->when, &(requirement_vector){0});
    walk->is_traced = example && conditions_hold_at(walk->ctx, &when, example);
    if (!walk->is_traced && ((found->unusual && (example || walk->usually_runs)) || (example && walk->presumed)))
        return;
    struct fact_mark mark = facts_mark(&walk->facts);
    walk->facts.spent = 0; /* however hard the nodes were, declared types get checked */
    claims_settle(walk, 0);
    found->declared = facts_listed(&walk->facts, mark.entries, false);
    facts_retract(&walk->facts, mark);
}

static enum truth verdict_on_running(const finding_vector *findings)
{
    enum truth runs = YES;
    for (size_t i = 0; i < findings->count; i++)
        if (!finding_is_about_declarations(&findings->items[i]))
            runs = truth_and(runs, findings->items[i].verdict);
    return runs;
}

struct case_walk {
    struct walk *walk;
    struct graph_case found;
    bool occurs; /* some inputs lie in the case */
};

/* Integers that the program changes, such as the next place in a cache, count as they are stored. */
static void note_changed_weights(struct walk *walk)
{
    const variable_vector *weights = &walk->program->graph.weights;
    for (size_t i = 0; walk->program->operators->strided && i < weights->count; i++) {
        const struct variable *weight = weights->items[i];
        if (weight->computed && value_could_size(weight->value) &&
            (weight->replaced || value_is_overwritten(weight->value)))
            note_about_graph(walk, YES, "first-call",
                             formatted(walk->ctx,
                                       "%s is as the file stores it; the program changes it, and later calls may fail",
                                       weight->name));
    }
}

static void walk_case(struct context *ctx, void *argument)
{
    struct case_walk *job = argument;
    struct walk *walk = job->walk;
    const struct program *program = walk->program;
    const struct walk_options *options = walk->options;
    for (size_t i = 0; i < options->fixed.symbols.count; i++)
        facts_fix(&walk->facts, options->fixed.symbols.items[i], options->fixed.sizes[i]);
    for (size_t i = 0; walk->current.when.count && i < program->graph.inputs.count; i++)
        value_change_dims(ctx, value_of_type(ctx, options->inputs[i].type), note_names, walk);
    for (size_t i = 0; i < walk->current.when.count; i++)
        if (facts_suppose(&walk->facts, walk->current.when.items[i].condition) != FACT_HOLDS)
            return;
    job->occurs = true;
    for (size_t i = 0; i < program->flaws.count; i++)
        note_about_graph(walk, NO, "graph-malformed", program->flaws.items[i]);
    for (size_t i = 0; i < program->assumptions.count; i++)
        note_about_graph(walk, YES, "graph-order", program->assumptions.items[i]);
    if (program->unwalked)
        note_about_graph(walk, UNKNOWN, RULE_DECLARED_ONLY, program->unwalked);
    walk->failures = program->flaws.count;

    declared_start(walk);
    start_inputs(walk);
    require_guards(walk, true);
    walk_graph(walk, &program->graph);
    for (size_t i = 0; i < program->states.count; i++)
        walk_result(walk, program->states.items[i]);
    require_guards(walk, false);
    note_changed_weights(walk);
    if (program->operators->shares_buffers)
        claims_check_buffers(walk);

    struct graph_case *found = &job->found;
    *found = (struct graph_case){walk->current.when,
                                 facts_listed(&walk->facts, 0, false),
                                 facts_listed(&walk->facts, 0, true),
                                 .approximate = walk->formula_lost,
                                 .unusual = walk->current.unusual,
                                 .details = &walk->details};
    keep_types(walk, found);
    check_consistency(walk, found);
    if (options->measures && !program->unwalked)
        memory_measure(walk);
    check_declarations(walk, found);
    found->findings = walk_findings(walk);
    found->runs = verdict_on_running(&found->findings);
}

/* ---- All cases ---- */

static struct graph_case unwalked_case(struct context *ctx, size_t output_count, struct pending_case left)
{
    struct graph_case found = {left.when, .runs = UNKNOWN, .unusual = left.unusual};
    found.outputs = NEW(ctx, const struct type *, output_count);
    for (size_t i = 0; i < output_count; i++)
        found.outputs[i] = type_plain(KIND_ANY);
    PUSH(ctx, &found.findings,
         {UNKNOWN, RULE_NO_FORMULA, .path = "", .reason = "sizes choose between too many cases to walk them all",
          .fix = FIX_ASK_FILE});
    return found;
}

case_vector walk_cases(struct context *ctx, const struct program *program, struct walk_options *options)
{
    case_vector cases = {0};
    pending_vector pending = {0};
    size_t visits = 0;
    bool usually_runs = false;
    int64_t allowance = SEARCH_ALLOWANCE;
    PUSH(ctx, &pending, {0});
    for (size_t next = 0; next < pending.count; next++) {
        if (next >= MOST_CASES || visits > MOST_VISITS || (next && context_held(ctx) > MAX_MEMORY / 2)) {
            size_t outputs = cases.count ? cases.items[0].details->output_count : program->graph.outputs.count;
            PUSH(ctx, &cases, unwalked_case(ctx, outputs, pending.items[next]));
            continue;
        }
        struct walk *walk = scratch(ctx, sizeof *walk);
        *walk = (struct walk){ctx,
                              program,
                              options,
                              facts_start(ctx),
                              .current = pending.items[next],
                              .pending = &pending,
                              .setting = options->setting,
                              .checks_declarations = options->checks_declarations,
                              .usually_runs = usually_runs,
                              .allowance = &allowance};
        walk->details = (struct walk_details){.parameter_bytes = dim_unknown(), .facts = &walk->facts};
        struct case_walk job = {walk};
        int64_t work_left = ctx->work_left;
        size_t waiting = pending.count;
        if (attempt(ctx, walk_case, &job)) {
            if (job.occurs)
                PUSH(ctx, &cases, job.found);
            visits += walk->position;
            usually_runs |= job.occurs && job.found.runs != NO && !job.found.unusual;
        } else if (next && ctx->fault.kind == FAULT_LIMIT && ctx->fault.limit == LIMIT_WORK) {
            ctx->work_left = work_left;
            pending.count = waiting;
            visits = SIZE_MAX;
            next--;
        } else {
            fail_again(ctx);
        }
    }
    return cases;
}
