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
    struct claim *doubt;
    const struct variable *misdeclared;
    bool lacks_argument, lacks_rule;
    bool reads_computed, reads_data; /* among its variables; a subgraph counts as data */
};

/* ---- Storage ---- */

/* Notes that the storage of each tensor in the value is in use now. */
static void touch(struct walk *walk, const struct value *value)
{
    if (value->kind == VALUE_TENSOR && value->storage && walk->within != TRIAL) {
        struct storage *storage = value->storage;
        storage->last_used = walk->position;
        if (!storage->counted) {
            storage->made = walk->position;
            storage->counted = true;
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

const struct value *walk_settled(struct walk *walk, const struct value *value)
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
        value = walk_settled(walk, value);
        /* What a branch has required does not hold for those who read the variable after it. */
        if (!walk->facts.branches) {
            variable->value = value;
            variable->revision = walk->facts.revision;
        }
    }
    touch(walk, value);
    return value;
}

static bool is_only_bounded(const struct value *value)
{
    return value->kind == VALUE_TENSOR && !value->integers && value->positions &&
           !dim_same(value->positions->least, value->positions->most);
}

static void note_origin(struct visit *visit, const struct variable *variable, const struct value *value)
{
    bool computed = variable->computed && !value_took_data(value);
    visit->doubt = variable->doubt ? variable->doubt : visit->doubt;
    visit->misdeclared = variable->misdeclared ? variable->misdeclared : visit->misdeclared;
    visit->reads_computed |= computed;
    visit->reads_data |= !computed;
    if (!computed)
        visit->step.reads_data_size |= value_has_fresh_size(value);
    else if (value->kind != VALUE_TENSOR || value_could_size(value))
        visit->step.reads_unfollowed |=
            !value_is_followed(value) || is_only_bounded(value) || value_is_overwritten(value);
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
            note_origin(visit, argument->variable, values[i]);
        } else if (argument->constant) {
            values[i] = walk_settled(walk, argument->constant);
            visit->reads_data |= values[i]->kind == VALUE_GRAPH;
        } else {
            values[i] = value_list(walk->ctx, resolve(visit, argument->items, argument->count), argument->count);
        }
        visit->lacks_argument |= values[i]->kind == VALUE_UNKNOWN;
    }
    return values;
}

/* ---- One node ---- */

const struct operation *operation_of(struct step *step, const struct node *node)
{
    const struct operation *operation = node->operation;
    if (!operation && !(operation = step->walk->program->operators->find(step->ctx, node)))
        operation = declared_find(step->walk, node);
    return operation;
}

static const struct operation *find_operation(struct visit *visit)
{
    struct step *step = &visit->step;
    const struct node *node = step->node;
    const struct operation *operation = operation_of(step, node);
    if ((visit->lacks_rule = !operation))
        cannot_tell(step, "there is no rule for %s", node_operator(step->ctx, node));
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
    step->operation = find_operation(visit);
    if (visit->lacks_argument)
        step_stop(step, NODE_SKIPPED, NULL);
    if (step->operation->signature)
        bind_step(step);
    const struct operator_set *operators = step->walk->program->operators;
    if (step->walk->setting)
        operators->prepare(step, step->walk->setting);
    step->keeps_origin = !visit->reads_data && operators->keeps_origin && operators->keeps_origin(node);
    step->operation->apply(step);
    match_outputs(step);
}

/* A fault in a rule leaves its node unchecked. One that is not the node's own passes on. */
static enum outcome outcome_of_fault(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    if (ctx->fault.kind != FAULT_INVALID && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    walk->reason = scratch_string(ctx, ctx->fault.detail, strlen(ctx->fault.detail));
    return NODE_UNCHECKED;
}

static void record(struct walk *walk, struct visit *visit, enum outcome outcome)
{
    struct walk_details *details = &walk->details;
    bool follows = outcome == NODE_SKIPPED && walk->failures;
    if (walk->within == RUNS) {
        details->nodes++;
        details->checked += outcome == NODE_CHECKED;
        details->skipped += follows;
    }
    if (outcome == NODE_CHECKED || follows)
        return;
    walk->failures++;
    if (outcome == NODE_SKIPPED)
        step_note(&visit->step, UNKNOWN, "node-unchecked", "the type of an argument is not known");
    else if (outcome == NODE_REFUSED)
        step_note(&visit->step, NO, "node-refused", walk->reason);
    else
        step_note(&visit->step, UNKNOWN, visit->lacks_rule ? RULE_NO_RULE : "node-unchecked", walk->reason);
}

void walk_assign(struct walk *walk, struct variable *variable, const struct value *value)
{
    variable->value = value;
    variable->computed = value->computed || value_is_followed(value);
    variable->revision = 0;
    variable->doubt = NULL;
    variable->misdeclared = NULL;
    variable->first_name = variable->last_name = NULL;
    touch(walk, value);
}

static void note_write(const struct visit *visit, const struct value *value)
{
    if (value->kind != VALUE_TENSOR || !value->storage)
        return;
    value->storage->writes++;
    if (visit->reads_data && !(visit->step.outputs.count == 1 && value_is_followed(visit->step.outputs.items[0])))
        value->storage->data_writes = value->storage->writes;
}

/* What an operator gives in place is the very tensor that it took. */
static void follow_writes(struct walk *walk, const struct visit *visit)
{
    const struct step *step = &visit->step;
    const struct signature *signature = step->operation->signature;
    const struct value *returned = step->outputs.count == 1 ? step->outputs.items[0] : &value_none;
    for (size_t i = 0; signature && i < signature->parameter_count; i++) {
        const struct value *value = step->arguments[i];
        for (size_t j = 0; signature->parameters[i].writes && value->kind == VALUE_LIST && j < value->count; j++)
            note_write(visit, value->items[j]);
        if (!signature->parameters[i].writes || value->kind != VALUE_TENSOR)
            continue;
        note_write(visit, value);
        const struct argument *source = node_argument(step->node, i, signature->parameters[i].name);
        if (returned->kind != VALUE_TENSOR || returned->storage != value->storage || !source || !source->variable)
            continue;
        struct variable *result = step->node->output_count ? step->node->outputs[0] : NULL;
        if (!result)
            walk_assign(walk, result = NEW(walk->ctx, struct variable, 1), returned);
        struct value *written = value_copy(walk->ctx, *returned);
        written->writes = value->storage ? value->storage->writes : 0;
        result->value = written;
        result->first_name = first_name_of(source->variable);
        result->first_name->last_name = result;
        returned = &value_none;
    }
}

static void assign_outputs(struct walk *walk, const struct visit *visit, size_t revision)
{
    const struct step *step = &visit->step;
    for (size_t i = 0; i < step->node->output_count; i++) {
        struct variable *output = step->node->outputs[i];
        if (!output)
            continue;
        walk_assign(walk, output, i < step->outputs.count ? step->outputs.items[i] : &value_unknown);
        output->revision = revision;
        bool by_sizes = (visit->reads_computed && !visit->reads_data) || step->lost_formula;
        if (!output->computed &&
            ((by_sizes && value_could_size(output->value)) || (step->keeps_origin && !visit->reads_data))) {
            output->computed = true;
            output->value = value_with_origin(walk->ctx, output->value, true);
            if (i < step->outputs.count)
                step->outputs.items[i] = output->value;
        }
        /* Bounds on its elements do not make a tensor follow from sizes, if data decides how many it has. */
        if (step->reads_data_size && !step->lost_formula && value_has_fresh_size(output->value))
            output->computed = false;
        if ((output->computed || step->reads_unfollowed) && !step->reads_data_size)
            walk->formula_lost |= output->value->kind == VALUE_TENSOR && value_has_fresh_size(output->value);
        claims_note(walk, output, step->node, visit->doubt);
        if (walk->program->operators->shares_buffers)
            claims_follow(output, visit->misdeclared);
    }
}

static void note_use(struct walk *walk, const struct visit *visit)
{
    const struct step *step = &visit->step;
    if (step->node->operation || step->node->flaw || (step->operation && step->operation->signature))
        return;
    struct operator_use use = {step->operation ? (const void *)step->operation : step->node, step->form,
                               .node = step->node, .has_rule = !visit->lacks_rule};
    for (size_t i = 0; step->arguments && i < step->count && i < USE_INPUTS; i++)
        use.inputs[i] = held_dtype(step->arguments[i]);
    for (size_t i = 0; i < step->outputs.count && i < step->node->output_count && i < USE_OUTPUTS; i++)
        use.outputs[i] = step->node->outputs[i] ? held_dtype(step->outputs.items[i]) : DTYPE_UNKNOWN;
    if (table_get(walk->ctx, &walk->options->used, &use, offsetof(struct operator_use, node)))
        return;
    const struct operator_use *kept = scratch_copy(walk->ctx, &use, sizeof use);
    table_put(walk->ctx, &walk->options->used, kept, offsetof(struct operator_use, node), kept);
    PUSH(walk->ctx, walk->options->uses, kept);
}

static void visit_node(struct walk *walk, const struct node *node)
{
    struct context *ctx = walk->ctx;
    struct visit visit = {.step = {.ctx = ctx, .node = node, .walk = walk, .position = ++walk->position}};
    struct step *step = &visit.step;
    step->outputs.items = scratch(ctx, (step->outputs.capacity = 1) * sizeof *step->outputs.items);
    size_t revision = walk->facts.revision;
    struct fact_mark mark = facts_mark(&walk->facts);
    const void *setting = walk->setting;
    enum outcome outcome = NODE_CHECKED;
    if (!attempt(ctx, apply_node, &visit)) {
        if (walk->outcome == NODE_UNREADABLE)
            fail_again(ctx);
        outcome = walk->outcome == NODE_CHECKED ? outcome_of_fault(walk) : walk->outcome;
        /* What a failed node asked for on the way must not make errors of other nodes. */
        if (outcome == NODE_REFUSED)
            facts_retract(&walk->facts, mark);
        walk->outcome = NODE_CHECKED;
        step->outputs.count = outcome == NODE_UNCHECKED ? step->outputs.count : 0;
    }
    walk->setting = setting;
    record(walk, &visit, outcome);
    if (walk->options->uses)
        note_use(walk, &visit);
    assign_outputs(walk, &visit, revision);
    if (outcome == NODE_CHECKED)
        follow_writes(walk, &visit);
    if (!walk->program->graph.outputs.count)
        walk->last = *step;
}

/* A weight that is no data needs a storage, so that a write through a view of it is seen. It is no activation. */
static const struct value *writable(struct walk *walk, const struct value *weight)
{
    if (!walk->program->operators->strided || weight->kind != VALUE_TENSOR || !value_is_computed(weight))
        return weight;
    struct value *copy = value_copy(walk->ctx, *weight);
    copy->storage = scratch_copy(walk->ctx, &(struct storage){&copy->tensor, .counted = true}, sizeof *copy->storage);
    return copy;
}

void walk_graph(struct walk *walk, const struct graph *graph)
{
    for (size_t i = 0; i < graph->weights.count; i++) {
        struct variable *weight = graph->weights.items[i];
        if (weight->overridable)
            continue;
        weight->stored = weight->stored ? weight->stored : weight->value;
        walk_assign(walk, weight, writable(walk, weight->stored));
        claims_note(walk, weight, NULL, NULL);
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        visit_node(walk, &graph->nodes.items[i]);
}

const struct value *walk_result(struct walk *walk, struct variable *variable)
{
    const struct value *value = last_name_of(variable)->value;
    touch(walk, value);
    return value;
}
