/* graph/walk.c: running each node's rule in turn.
 *
 * A node that fails leaves its outputs unknown, and a node with an unknown argument is skipped. So each error that is
 * reported stands by itself. */
#include "base/suggest.h"
#include "graph/arguments.h"
#include "graph/walker.h"
#include "tensor/sum.h"

#include <stdlib.h>

/* One node on its way through the walker. */
struct visit {
    struct step step;
    size_t position;
    struct claim *doubt;
    bool lacks_argument;
};

void walk_note(struct walk *walk, finding_vector *list, struct finding finding)
{
    if (!walk->trials)
        PUSH(walk->ctx, list, finding);
}

bool walk_is_news(struct walk *walk, const struct node *node, const char *reason)
{
    if (walk->trials)
        return false;
    const char *key = formatted(walk->ctx, "%p %s", (const void *)node, reason);
    if (table_get(walk->ctx, &walk->said, key, strlen(key)))
        return false;
    table_put(walk->ctx, &walk->said, key, strlen(key), walk);
    return true;
}

/* ---- Storage ---- */

/* Notes that the storage of each tensor in the value is in use now. */
static void touch(struct walk *walk, const struct value *value)
{
    if (value->kind == VALUE_TENSOR && value->storage && !walk->trials) {
        struct storage *storage = value->storage;
        storage->last_used = walk->position;
        if (!storage->counted) {
            *storage = (struct storage){storage->tensor, walk->position, walk->position, true};
            PUSH(walk->ctx, &walk->storages, storage);
        }
    } else if (value->kind == VALUE_LIST) {
        descend(walk->ctx);
        spend(walk->ctx, (int64_t)value->count / 4);
        for (size_t i = 0; i < value->count; i++)
            touch(walk, value->items[i]);
        ascend(walk->ctx);
    }
}

/* ---- Arguments ---- */

static const struct value *up_to_date(struct walk *walk, const struct value *value)
{
    return walk->facts.revision ? value_change_dims(walk->ctx, value, facts_apply, &walk->facts) : value;
}

static struct variable *first_name_of(struct variable *variable)
{
    return variable->first_name ? variable->first_name : variable;
}

/* The variable that has the tensor's present type. */
static struct variable *last_name_of(struct variable *variable)
{
    struct variable *last = first_name_of(variable)->last_name;
    return last ? last : variable;
}

static const struct value *read_variable(struct walk *walk, struct variable *variable)
{
    variable = last_name_of(variable);
    const struct value *value = variable->value;
    if (variable->revision != walk->facts.revision) {
        value = up_to_date(walk, value);
        /* What a branch has required does not hold for those who read the variable after it. */
        if (!walk->facts.branches) {
            variable->value = value;
            variable->revision = walk->facts.revision;
        }
    }
    touch(walk, value);
    return value;
}

static const struct value *const *resolve(struct visit *visit, const struct argument *arguments, size_t count)
{
    struct walk *walk = visit->step.walk;
    if (!count)
        return NULL;
    const struct value **values = scratch(walk->ctx, count * sizeof *values);
    spend(walk->ctx, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        const struct argument *argument = &arguments[i];
        if (argument->variable) {
            values[i] = read_variable(walk, argument->variable);
            visit->doubt = argument->variable->doubt ? argument->variable->doubt : visit->doubt;
        } else if (argument->constant) {
            values[i] = up_to_date(walk, argument->constant);
        } else {
            values[i] = value_list(walk->ctx, resolve(visit, argument->items, argument->count), argument->count);
        }
        visit->lacks_argument |= values[i]->kind == VALUE_UNKNOWN;
    }
    return values;
}

/* ---- One node ---- */

/* Listing every operator is dear, so only the first unchecked node of a typed request gets a suggestion. */
static const char *nearest_operator(struct step *step)
{
    const char *op = step->node->op;
    if (step->walk->program->format || step->walk->report.unchecked.count)
        return "";
    const char *name = strpbrk(op, ".:") ? op : formatted(step->ctx, "aten.%s", op);
    bool bare = strchr(name, '.') == strrchr(name, '.');
    struct suggestion nearest = suggest_start(name, strlen(name));
    operator_listing listing = {0};
    step->walk->program->operators->list(step->ctx, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        const char *known = listing.items[i].name, *overload = strrchr(known, '.');
        bool shorten = bare && overload != strchr(known, '.');
        suggest_offer(&nearest, shorten ? scratch_string(step->ctx, known, (size_t)(overload - known)) : known);
    }
    return suggest_phrase(step->ctx, &nearest);
}

static const struct operation *find_operation(struct step *step)
{
    const struct node *node = step->node;
    const struct operation *operation = node->operation;
    if (!operation && !(operation = step->walk->program->operators->find(step->ctx, node)) &&
        !(operation = declared_find(step->walk, node)))
        cannot_tell(step, "there is no rule for this operator; declare its signature to have it checked%s",
                    nearest_operator(step));
    return operation;
}

/* Holds what the rule emitted against the outputs that the node names. One name may stand for them all, as a list. */
static void match_outputs(struct step *step)
{
    const struct node *node = step->node;
    size_t given = step->outputs.count, named = node->output_count;
    while (named > given && !node->outputs[named - 1])
        named--;
    if (named == given || !named || (named < given && step->walk->program->operators->optional_outputs))
        return;
    if (named != 1 || !given || (node->outputs[0] && node->outputs[0]->declared))
        refuse(step, "it gives %zu output%s, but the node names %zu", given, given == 1 ? "" : "s", named);
    const struct value *all = value_list(step->ctx, step->outputs.items, given);
    step->outputs.items = scratch_copy(step->ctx, &all, sizeof all);
    step->outputs.count = 1;
}

static void apply_node(struct context *ctx, void *argument)
{
    struct visit *visit = argument;
    struct step *step = &visit->step;
    const struct node *node = step->node;
    spend(ctx, 16);
    WELL_FORMED(step, !node->flaw, "%s", node->flaw);
    step->count = node->argument_count;
    step->arguments = resolve(visit, node->arguments, node->argument_count);
    step->named = resolve(visit, node->named, node->named_count);
    step->operation = find_operation(step);
    if (visit->lacks_argument)
        step_stop(step, NODE_SKIPPED, NULL);
    if (step->operation->signature)
        bind_step(step);
    struct walk *walk = step->walk;
    if (walk->autocast.cpu || walk->autocast.elsewhere)
        walk->program->operators->cast_arguments(step, walk->autocast);
    step->operation->apply(step);
    match_outputs(step);
}

/* What a fault in a rule means for its node. One that is not the node's own passes on. */
static enum outcome outcome_of_fault(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    if (ctx->fault.kind != FAULT_INVALID && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    walk->reason = scratch_string(ctx, ctx->fault.detail, strlen(ctx->fault.detail));
    return ctx->fault.kind == FAULT_INVALID ? NODE_REFUSED : NODE_UNCHECKED;
}

static void record(struct walk *walk, const struct visit *visit, enum outcome outcome)
{
    struct report *report = &walk->report;
    const struct node *node = visit->step.node;
    if (walk->repeats && (outcome == NODE_CHECKED || outcome == NODE_SKIPPED))
        return;
    report->nodes += !walk->repeats;
    if (outcome == NODE_CHECKED) {
        report->checked++;
        return;
    }
    if (outcome == NODE_SKIPPED && (report->errors.count || report->unchecked.count)) {
        report->skipped++;
        return;
    }
    const char *reason = outcome == NODE_SKIPPED ? "the type of an argument is not known" : walk->reason;
    if (walk_is_news(walk, node, reason))
        walk_note(walk, outcome == NODE_REFUSED ? &report->errors : &report->unchecked,
                  (struct finding){node_name(node), node->op, reason, visit->position, node, walk->culprit});
}

static void note_failure(struct walk *walk, const struct step *step, enum outcome outcome)
{
    struct idle_findings *idle = &walk->idle;
    walk->refusals += outcome == NODE_REFUSED;
    if (!idle->unsound)
        idle->unsound = step->node;
    if (outcome == NODE_REFUSED && step->malformed && !idle->malformed) {
        idle->malformed = step->node;
        idle->reason = walk->reason;
    }
}

static void assign(struct walk *walk, struct variable *variable, const struct value *value, size_t revision)
{
    variable->value = value;
    variable->revision = revision;
    variable->doubt = NULL;
    variable->first_name = variable->last_name = NULL;
    touch(walk, value);
}

/* The argument that a checked node has written to and returned, or NULL. */
static struct variable *written_variable(const struct step *step)
{
    const struct signature *signature = step->operation->signature;
    if (!signature || step->outputs.count != 1 || step->outputs.items[0]->kind != VALUE_TENSOR)
        return NULL;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        if (!signature->parameters[i].writes || step->arguments[i]->kind != VALUE_TENSOR ||
            step->arguments[i]->storage != step->outputs.items[0]->storage)
            continue;
        const struct argument *source = node_argument(step->node, i, signature->parameters[i].name);
        return source ? source->variable : NULL;
    }
    return NULL;
}

static void follow_write(struct walk *walk, const struct step *step, size_t revision)
{
    struct variable *written = written_variable(step);
    if (!written)
        return;
    struct variable *result = step->node->output_count ? step->node->outputs[0] : NULL;
    if (!result)
        assign(walk, result = NEW(walk->ctx, struct variable, 1), step->outputs.items[0], revision);
    result->first_name = first_name_of(written);
    result->first_name->last_name = result;
}

static void visit_node(struct walk *walk, const struct node *node)
{
    struct context *ctx = walk->ctx;
    struct visit visit = {.step = {.ctx = ctx, .node = node, .walk = walk}, .position = ++walk->position};
    struct step *step = &visit.step;
    step->outputs.items = scratch(ctx, (step->outputs.capacity = 1) * sizeof *step->outputs.items);
    size_t revision = walk->facts.revision;
    struct fact_mark mark = facts_mark(&walk->facts);
    struct autocast autocast = walk->autocast;
    enum outcome outcome = NODE_CHECKED;
    if (!attempt(ctx, apply_node, &visit)) {
        if (walk->outcome == NODE_UNREADABLE)
            fail_again(ctx);
        outcome = walk->outcome == NODE_CHECKED ? outcome_of_fault(walk) : walk->outcome;
        /* What a failed node asked for on the way must not make errors of other nodes. */
        if (outcome == NODE_REFUSED)
            facts_retract(&walk->facts, mark);
        note_failure(walk, step, outcome);
        walk->outcome = NODE_CHECKED;
        step->outputs.count = outcome == NODE_UNCHECKED ? step->outputs.count : 0;
    }
    walk->autocast = autocast;
    if (!walk->trials)
        record(walk, &visit, outcome);
    walk->culprit = NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        if (!node->outputs[i])
            continue;
        assign(walk, node->outputs[i], i < step->outputs.count ? step->outputs.items[i] : &value_unknown, revision);
        claims_note(walk, node->outputs[i], node, visit.doubt);
    }
    if (outcome == NODE_CHECKED)
        follow_write(walk, step, revision);
    walk->report.operation = step->operation;
    walk->report.result_count = step->outputs.count;
    walk->report.results = step->outputs.items;
}

void walk_graph(struct walk *walk, const struct graph *graph)
{
    for (size_t i = 0; i < graph->weights.count; i++) {
        graph->weights.items[i]->last_name = NULL;
        claims_note(walk, graph->weights.items[i], NULL, NULL);
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        visit_node(walk, &graph->nodes.items[i]);
}

/* ---- Subgraphs ---- */

struct autocast *step_autocast(struct step *step)
{
    return &step->walk->autocast;
}

const struct value *const *walk_subgraph(struct step *step, const struct graph *graph,
                                         const struct value *const *inputs, size_t count, enum certainty certainty)
{
    struct context *ctx = step->ctx;
    struct walk *walk = step->walk;
    EXPECT(step, count == graph->inputs.count, "its subgraph takes %zu inputs, but is given %zu", graph->inputs.count,
           count);
    const struct value **outputs = NEW(ctx, const struct value *, graph->outputs.count);
    bool runs = certainty == RUNS || certainty == AGAIN;
    struct fact_mark mark = runs ? (struct fact_mark){0} : facts_enter_branch(&walk->facts);
    size_t first_claim = walk->claims.count, refusals = walk->refusals;
    bool complete = true;
    spend(ctx, 16 + (int64_t)(count + graph->weights.count + graph->outputs.count));
    descend(ctx);
    walk->trials += certainty == TRIAL;
    walk->repeats += certainty == AGAIN;
    for (size_t i = 0; i < count; i++) {
        assign(walk, graph->inputs.items[i], inputs[i], 0);
        claims_note(walk, graph->inputs.items[i], NULL, NULL);
    }
    walk_graph(walk, graph);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        outputs[i] = last_name_of(graph->outputs.items[i])->value;
        touch(walk, outputs[i]);
        complete &= outputs[i]->kind != VALUE_UNKNOWN;
    }
    walk->trials -= certainty == TRIAL;
    walk->repeats -= certainty == AGAIN;
    ascend(ctx);
    if (!runs) {
        walk->refusals = refusals;
        claims_settle(walk, first_claim);
        facts_leave_branch(&walk->facts, mark, certainty == MAY_RUN);
    }
    if (!complete && certainty != TRIAL)
        step_stop(step, NODE_SKIPPED, NULL);
    for (size_t i = 0; i < graph->outputs.count; i++)
        outputs[i] = up_to_date(walk, outputs[i]);
    return outputs;
}

/* ---- The whole program ---- */

const struct value *report_final_value(struct variable *variable)
{
    return last_name_of(variable)->value;
}

static int by_position(const void *a, const void *b)
{
    size_t left = ((const struct finding *)a)->position, right = ((const struct finding *)b)->position;
    return (left > right) - (left < right);
}

/* Findings about declared types come last, and are moved to their nodes. Ties keep their order. */
static void put_in_order(finding_vector *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        findings->items[i].position = findings->items[i].position * findings->count + i;
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, by_position);
}

static void list_requirements(struct walk *walk)
{
    for (size_t i = 0; i < walk->facts.entries.count; i++) {
        const struct fact_entry *entry = &walk->facts.entries.items[i];
        struct requirements *list = entry->in_branch ? &walk->report.branch_requirements : &walk->report.requirements;
        if (!facts_superseded(&walk->facts, i))
            PUSH(walk->ctx, &list->list, entry->requirement);
    }
}

static void visit_guards(struct walk *walk)
{
    size_t nodes = walk->report.nodes, checked = walk->report.checked;
    for (size_t i = 0; i < walk->program->guards.count; i++)
        visit_node(walk, &walk->program->guards.items[i]);
    walk->report.nodes = nodes;
    walk->report.checked = checked;
}

static void check_consistency(struct walk *walk)
{
    enum truth consistent = facts_consistent(&walk->facts, walk->program->example);
    if (consistent == NO)
        walk_note(
            walk, &walk->report.errors,
            (struct finding){.reason = "no sizes meet all the conditions in requires", .position = walk->position});
    if (consistent == UNKNOWN)
        walk_note(walk, &walk->report.unchecked,
                  (struct finding){.reason = "the conditions in requires are too many to be checked together",
                                   .position = walk->position});
}

static struct walk *walk_nodes(struct context *ctx, const struct program *program, struct walk_options *options)
{
    struct walk *walk = scratch(ctx, sizeof *walk);
    *walk = (struct walk){.ctx = ctx, .program = program, .options = options, .facts = facts_start(ctx)};
    walk->autocast.cpu = options->autocast;
    const struct graph *graph = &program->graph;
    for (size_t i = 0; i < program->flaws.count; i++)
        walk_note(walk, &walk->report.errors, (struct finding){.reason = program->flaws.items[i]});
    for (size_t i = 0; i < program->assumptions.count; i++)
        walk_note(walk, &walk->report.assumed, (struct finding){.reason = program->assumptions.items[i]});
    declared_start(walk);
    inputs_start(walk);
    for (size_t i = 0; i < graph->inputs.count; i++)
        touch(walk, graph->inputs.items[i]->value);
    walk_graph(walk, graph);
    for (size_t i = 0; i < graph->outputs.count; i++)
        touch(walk, graph->outputs.items[i]->value);
    visit_guards(walk);
    walk->facts.spent = 0; /* however hard the nodes were, declared types get their check */
    claims_settle(walk, 0);
    return walk;
}

/* A walk changes the inputs, so another one starts from a copy. */
static const struct variable *save_inputs(struct context *ctx, const variable_vector *inputs)
{
    struct variable *saved = NEW(ctx, struct variable, inputs->count);
    for (size_t i = 0; i < inputs->count; i++)
        saved[i] = *inputs->items[i];
    return saved;
}

static void restore_inputs(const variable_vector *inputs, const struct variable *saved)
{
    for (size_t i = 0; i < inputs->count; i++)
        *inputs->items[i] = saved[i];
}

/* A walk that fixes no names, and leaves the inputs as it found them. */
static struct walk *walk_unfixed(struct context *ctx, const struct program *program, const struct walk_options *options)
{
    const struct variable *saved = save_inputs(ctx, &program->graph.inputs);
    struct walk_options *unfixed = scratch_copy(ctx, options, sizeof *options);
    unfixed->fixed.count = 0;
    struct walk *walk = walk_nodes(ctx, program, unfixed);
    restore_inputs(&program->graph.inputs, saved);
    return walk;
}

struct report walk_program(struct context *ctx, const struct program *program, struct walk_options *options)
{
    const struct variable *saved = save_inputs(ctx, &program->graph.inputs);
    struct walk *unfixed = program->format && options->fixed.count ? walk_unfixed(ctx, program, options) : NULL;
    struct walk *walk = walk_nodes(ctx, program, options);
    struct report *report = &walk->report;
    check_consistency(walk);
    /* A traced program was built on the same presumptions, so its errors stand. */
    if (report->errors.count && walk->presumed && !program->example) {
        restore_inputs(&program->graph.inputs, saved);
        options->presumes_nothing = true;
        return walk_program(ctx, program, options);
    }
    if (program->format)
        inputs_check_pinned(walk, unfixed);
    if (!options->unmeasured)
        memory_measure(walk);
    list_requirements(walk);
    put_in_order(&report->errors);
    for (size_t i = 0; i < walk->unnoticed.count; i++)
        PUSH(ctx, &report->errors, walk->unnoticed.items[i]);
    put_in_order(&report->unchecked);
    put_in_order(&report->assumed);
    report->verdict = report->errors.count ? NO : report->unchecked.count ? UNKNOWN : YES;
    report->walk = walk;
    return *report;
}
