/* model/summary.c: merging cases.
 *
 * The cases part the inputs, so the graph runs just where each case's conditions hold or another case is taken. Each
 * such clause is then cut down to the comparisons that it needs. */
#include "model/summary.h"

#include "base/text.h"
#include "model/entry_pairs.h"
#include "tensor/premises.h"
#include "tensor/range.h"
#include "tensor/sum.h"
#include "types/map.h"
#include "types/relation.h"

/* Past so much work in searching, clauses stay as long as they are. */
enum { SEARCH_ALLOWANCE = 1000000 };

typedef VECTOR(struct comparison) comparison_vector;

struct merging {
    struct context *ctx;
    const struct opening *opening;
    const struct model_call *call;
    struct summary *summary;
    struct premises listed; /* the clauses so far that are short enough */
    struct table said;
};

bool is_data(const struct context *ctx, const struct opening *opening, const struct model_call *call, struct dim symbol)
{
    const struct open_name *name = opening_find(ctx, opening, symbol);
    return name && name->kind == OPEN_VALUE && !binder_find(call->binder, symbol);
}

/* ---- Conditions ---- */

condition_vector case_conditions(struct context *ctx, const struct graph_case *found)
{
    condition_vector all = {0};
    FOR_EACH (const struct requirement, chosen, &found->when)
        PUSH(ctx, &all, chosen->condition);
    FOR_EACH (const struct requirement, needed, &found->requires)
        PUSH(ctx, &all, needed->condition);
    return all;
}

struct premises case_premises(struct context *ctx, const struct graph_case *found, int64_t *allowance)
{
    struct premises premises = {ctx, allowance};
    premises_add_all(&premises, &found->when);
    premises_add_all(&premises, &found->requires);
    return premises;
}

const char *pinned_size_fix(const struct condition *condition)
{
    struct comparison only = condition->any[0];
    bool pins =
        condition->count == 1 && only.relation == EQUAL && dim_is_symbol(only.left) && dim_is_static(only.right);
    return pins ? "export it again with that size computed from the input" : NULL;
}

const char *condition_at_node(struct context *ctx, const char *condition, const char *node)
{
    return node ? formatted(ctx, "%s at %s", condition, node) : condition;
}

static bool is_within(const struct condition *condition, const comparison_vector *clause)
{
    int found = 0;
    for (int i = 0; i < condition->count; i++)
        for (size_t j = 0; found == i && j < clause->count; j++)
            found +=
                condition_same(&(struct condition){1, {condition->any[i]}}, &(struct condition){1, {clause->items[j]}});
    return found == condition->count;
}

static bool follows(struct merging *job, struct premises *premises, const comparison_vector *clause)
{
    spend(job->ctx, (int64_t)premises->list.count);
    for (size_t i = 0; i < premises->list.count; i++)
        if (is_within(&premises->list.items[i], clause))
            return true;
    return premises_can_all_fail(premises, clause->items, clause->count, NULL) == NO;
}

static bool holds_wherever_it_runs(struct merging *job, const comparison_vector *clause)
{
    bool holds = clause->count;
    for (size_t i = 0; holds && i < job->summary->cases.count; i++)
        holds = follows(job, &job->summary->premises[i], clause);
    return holds;
}

static struct comparison tidied_opposite(struct context *ctx, struct comparison comparison)
{
    struct condition opposite = {1, {comparison_opposite(ctx, comparison)}}, tidied = opposite;
    return (condition_simplify(ctx, &tidied) == UNKNOWN && tidied.count == 1 ? tidied : opposite).any[0];
}

/* The comparisons of `needed`, which may be NULL, then the ways out of the case that the clause cannot do without. */
static comparison_vector clause_of(struct merging *job, const struct graph_case *found, const struct condition *needed,
                                   bool shorten)
{
    struct context *ctx = job->ctx;
    comparison_vector clause = {0};
    for (int i = 0; needed && i < needed->count; i++)
        PUSH(ctx, &clause, needed->any[i]);
    size_t first = clause.count;
    if (!found->when.count || (shorten && holds_wherever_it_runs(job, &clause)))
        return clause;
    for (size_t i = 0; i < found->when.count; i++)
        PUSH(ctx, &clause, tidied_opposite(ctx, found->when.items[i].condition.any[0]));
    for (size_t i = first; shorten && i < clause.count;) {
        comparison_vector without = {0};
        for (size_t j = 0; j < clause.count; j++)
            if (j != i)
                PUSH(ctx, &without, clause.items[j]);
        if (holds_wherever_it_runs(job, &without))
            clause = without;
        else
            i++;
    }
    return clause;
}

static size_t count_data(const struct merging *job, const dim_vector *names)
{
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++)
        count += is_data(job->ctx, job->opening, job->call, names->items[i]);
    return count;
}

static struct condition as_condition(const comparison_vector *any)
{
    struct condition condition = {0};
    for (; any->count <= COUNT(condition.any) && (size_t)condition.count < any->count; condition.count++)
        condition.any[condition.count] = any->items[condition.count];
    return condition;
}

/* `own` of the comparisons are what is needed; the rest say when. */
static void add_clause(struct merging *job, const comparison_vector *any, size_t own, struct clause clause,
                       clause_vector *list)
{
    struct context *ctx = job->ctx;
    struct text text = {.ctx = ctx};
    dim_vector choosers = {0};
    for (size_t i = 0; i < any->count; i++) {
        struct condition one = {1, {any->items[i]}};
        text_printf(&text, "%s%s", i ? " or " : "", condition_text(ctx, &one));
        condition_collect_symbols(ctx, &one, &clause.names);
        if (i >= own)
            condition_collect_symbols(ctx, &one, &choosers);
    }
    clause.text = text_end(&text);
    clause.condition = as_condition(any);
    if (table_put_name(ctx, &job->said, clause.text, clause.text))
        return;
    if (count_data(job, &clause.names) == clause.names.count)
        PUSH(ctx, &job->summary->findings,
             {YES, RULE_DATA_SIZE,
              .path = clause.node ? formatted(ctx, "/nodes%s", pointer_step(ctx, clause.node)) : "",
              .node = clause.node, .reason = formatted(ctx, "the values passed meet %s", clause.text)});
    else
        PUSH(ctx, count_data(job, &choosers) ? &job->summary->branches : list, clause);
}

static void add_required(struct merging *job, const struct graph_case *found, const struct requirement *needed,
                         bool parted)
{
    comparison_vector any = clause_of(job, found, needed ? &needed->condition : NULL, parted);
    if (parted && follows(job, &job->listed, &any))
        return;
    if (parted && as_condition(&any).count)
        premises_add(&job->listed, as_condition(&any));
    const char *node = needed ? needed->node : case_refusal(found)->node;
    add_clause(job, &any, needed ? (size_t)needed->condition.count : 0, (struct clause){.node = node},
               &job->summary->requires);
}

static void add_others(struct merging *job, const struct graph_case *found, const requirement_vector *needed,
                       bool declared)
{
    for (size_t i = 0; i < needed->count; i++) {
        const struct condition *condition = &needed->items[i].condition;
        comparison_vector any = clause_of(
            job, job->summary->cases.count > 1 && !declared ? found : &(struct graph_case){0}, condition, false);
        add_clause(job, &any, (size_t)condition->count,
                   (struct clause){.node = needed->items[i].node, .is_declared = declared},
                   declared ? &job->summary->requires : &job->summary->branches);
    }
}

static void merge_conditions(struct merging *job, const struct behaviour *behaviour, bool runs)
{
    const struct summary *summary = job->summary;
    bool parted = runs && behaviour->cases.count > 1;
    for (size_t i = 0; parted && i < behaviour->cases.count; i++)
        if (behaviour->cases.items[i].runs == NO)
            add_required(job, &behaviour->cases.items[i], NULL, true);
    for (size_t i = 0; i < summary->cases.count; i++) {
        const struct graph_case *found = summary->cases.items[i];
        for (size_t j = 0; j < found->requires.count; j++)
            add_required(job, parted ? found : &(struct graph_case){0}, &found->requires.items[j], parted);
        add_others(job, found, &found->branches, false);
        add_others(job, found, &found->declared, true);
    }
    for (size_t i = 0; i < behaviour->guards.count; i++)
        if (!guard_is_minor(behaviour->guards.items[i]))
            PUSH(job->ctx, &job->summary->requires, {behaviour->guards.items[i], GUARDS_NODE});
}

/* ---- Types ---- */

/* An empty tensor's unknown size need not spoil the formula of the other cases. */
static bool says_nothing(const struct type *type, int axis)
{
    bool empty = false;
    for (int i = 0; i < type->tensor.rank; i++)
        empty |= dim_is(type->tensor.shape[i], 0);
    return empty && dim_is_unknown(type->tensor.shape[axis]);
}

static bool is_right_in_all(const struct summary *summary, const struct type *const *types, int axis, struct dim size)
{
    for (size_t i = 0; i < summary->cases.count; i++) {
        struct dim own = types[i]->tensor.shape[axis];
        if (!dim_same(own, size) && !says_nothing(types[i], axis) &&
            premises_can_fail(&summary->premises[i], condition_of(own, EQUAL, size), NULL) != NO)
            return false;
    }
    return true;
}

/* 1 where it holds, and 0 elsewhere. */
static struct dim indicator_of(struct context *ctx, struct comparison test)
{
    struct dim excess = dim_sub(ctx, test.left, test.right), shortfall = dim_sub(ctx, dim_of(0), excess);
    struct dim miss = test.relation == AT_LEAST  ? shortfall
                      : test.relation == AT_MOST ? excess
                                                 : dim_max(ctx, excess, shortfall);
    struct dim fails = dim_min(ctx, dim_of(1), dim_max(ctx, dim_of(0), miss));
    return test.relation == NOT_EQUAL ? fails : dim_sub(ctx, dim_of(1), fails);
}

static bool has_chosen(const struct graph_case *found, const struct condition *test)
{
    for (size_t i = 0; i < found->when.count; i++)
        if (condition_same(&found->when.items[i].condition, test))
            return true;
    return false;
}

/* Whether the size is the first case's wherever this was chosen, and the other wherever its opposite was. */
static bool is_switched_by(const struct summary *summary, const struct type *const *types, int axis, struct dim other,
                           const struct condition *choice)
{
    struct condition opposite = {1, {comparison_opposite(summary->premises->ctx, choice->any[0])}};
    for (size_t i = 0; i < summary->cases.count; i++) {
        struct dim own = types[i]->tensor.shape[axis];
        if (dim_same(own, types[0]->tensor.shape[axis])
                ? !has_chosen(summary->cases.items[i], choice)
                : !dim_same(own, other) || !has_chosen(summary->cases.items[i], &opposite))
            return false;
    }
    return true;
}

/* A formula that one choice switches between the first case's size and another; unknown if no one choice does. */
static struct dim switched_size(const struct summary *summary, const struct type *const *types, int axis,
                                struct dim other)
{
    struct context *ctx = summary->premises->ctx;
    const requirement_vector *when = &summary->cases.items[0]->when;
    struct dim usual = types[0]->tensor.shape[axis];
    FOR_EACH (const struct requirement, choice, when)
        if (is_switched_by(summary, types, axis, other, &choice->condition))
            return dim_add(ctx, other,
                           dim_mul(ctx, indicator_of(ctx, choice->condition.any[0]), dim_sub(ctx, usual, other)));
    return dim_unknown();
}

struct joining {
    const struct summary *summary;
    const struct type *const *types;
    int axis;
    struct dim size;
};

static void join_sizes(struct context *ctx, void *argument)
{
    struct joining *job = argument;
    struct dim usual = job->types[0]->tensor.shape[job->axis], other = usual;
    for (size_t i = 0; i < job->summary->cases.count; i++) {
        struct dim own = job->types[i]->tensor.shape[job->axis];
        if (i && says_nothing(job->types[i], job->axis))
            continue;
        if (dim_is_unknown(own))
            return;
        other = dim_same(other, usual) ? own : other;
    }
    /* If the choice was which is the larger, there is nothing to prove. */
    struct condition ordered = condition_of(usual, AT_LEAST, other);
    if (condition_simplify(ctx, &ordered) == UNKNOWN &&
        is_switched_by(job->summary, job->types, job->axis, other, &ordered))
        job->size = dim_max(ctx, usual, other);
    const struct dim candidates[] = {usual, other, dim_max(ctx, usual, other), dim_min(ctx, usual, other)};
    for (size_t i = 0; i < COUNT(candidates) && dim_is_unknown(job->size); i++)
        if (is_right_in_all(job->summary, job->types, job->axis, candidates[i]))
            job->size = candidates[i];
    if (dim_is_unknown(job->size))
        job->size = switched_size(job->summary, job->types, job->axis, other);
}

static struct dim joined_size(const struct summary *summary, const struct type *const *types, int axis)
{
    struct context *ctx = summary->premises->ctx;
    struct joining job = {summary, types, axis, dim_unknown()};
    if (!attempt(ctx, join_sizes, &job) && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    return job.size;
}

const struct type *summary_join(const struct summary *summary, const struct type *const *types)
{
    struct context *ctx = summary->premises->ctx;
    bool same = true, alike = true;
    for (size_t i = 0; i < summary->cases.count; i++) {
        same &= types[i] == types[0];
        alike &= types[i]->kind == KIND_TENSOR && types[i]->tensor.rank == types[0]->tensor.rank &&
                 types[i]->tensor.dtype == types[0]->tensor.dtype;
    }
    if (same || !alike) {
        const struct type *joined =
            same ? types[0] : type_unify(ctx, types, summary->cases.count, (struct unify_options){0}, NULL);
        return joined ? joined : type_plain(KIND_ANY);
    }
    struct tensor tensor = types[0]->tensor;
    struct dim shape[MAX_RANK];
    for (int axis = 0; axis < tensor.rank; axis++) {
        shape[axis] = joined_size(summary, types, axis);
        /* An unusual case has sizes of 0 or 1, whose strides mean nothing. */
        for (size_t i = 1; tensor.strides && i < summary->cases.count; i++)
            if (!dim_same(shape[axis], types[0]->tensor.shape[axis]) ||
                (!summary->cases.items[i]->unusual &&
                 !(types[i]->tensor.strides && dim_same(types[i]->tensor.strides[axis], tensor.strides[axis]))))
                tensor.strides = NULL;
    }
    tensor.shape = shape;
    tensor.properties = NULL;
    return type_tensor(ctx, &tensor);
}

/* A dim_lookup under which a size that a value decides is not known. */
static struct dim without_data(struct context *ctx, struct dim symbol, void *state)
{
    const struct merging *job = state;
    return is_data(ctx, job->opening, job->call, symbol) ? dim_unknown() : symbol;
}

static const struct type *shown(struct merging *job, const struct type *type)
{
    dim_vector names = {0};
    if (type)
        type_collect_symbols(job->ctx, type, &names);
    type = type && count_data(job, &names) ? type_substitute(job->ctx, type, without_data, job) : type;
    return type ? type : type_plain(KIND_ANY);
}

static void merge_outputs(struct merging *job, struct model *model)
{
    struct context *ctx = job->ctx;
    struct summary *summary = job->summary;
    size_t count = model->interface.outputs.count, cases = summary->cases.count;
    const struct type **types = NEW(ctx, const struct type *, cases);
    summary->outputs = NEW(ctx, const struct type *, count);
    for (size_t i = 0; i < cases; i++)
        PUSH(ctx, &summary->alternatives,
             {requirements_text(ctx, &summary->cases.items[i]->when), NEW(ctx, const struct type *, count)});
    bool differ = false;
    for (size_t index = 0; index < count; index++) {
        for (size_t i = 0; i < cases; i++) {
            const struct graph_case *found = summary->cases.items[i];
            types[i] = summary->alternatives.items[i].outputs[index] =
                shown(job, found->details ? found->outputs[index] : output_at(ctx, model, job->call, found, index));
        }
        summary->outputs[index] = shown(job, summary_join(summary, types));
        bool is_some_case = cases == 1;
        for (size_t i = 0; !is_some_case && i < cases; i++)
            is_some_case |= type_outline(ctx, types[i]) == type_outline(ctx, summary->outputs[index]);
        differ |= !is_some_case;
    }
    summary->alternatives.count = differ ? cases : 0;
}

dim_vector summary_peak(const struct summary *summary)
{
    dim_vector all = {0};
    for (size_t i = 0; i < summary->cases.count; i++) {
        const struct walk_details *details = summary->cases.items[i]->details;
        if (i && summary->cases.items[i]->unusual)
            continue;
        if (!details || !details->peak_activation_bytes.count)
            return (dim_vector){0};
        for (size_t j = 0; j < details->peak_activation_bytes.count; j++) {
            struct dim peak = details->peak_activation_bytes.items[j];
            size_t at = 0;
            while (at < all.count && !dim_same(all.items[at], peak) &&
                   !(dim_is_static(all.items[at]) && dim_is_static(peak)))
                at++;
            if (at == all.count)
                PUSH(summary->premises->ctx, &all, peak);
            else if (dim_is_static(peak))
                all.items[at].value = greater(all.items[at].value, peak.value);
        }
    }
    return all;
}

/* ---- All together ---- */

static bool refuses_at(const struct graph_case *found, const char *path)
{
    FOR_EACH (const struct finding, finding, &found->findings)
        if (finding->verdict == NO && finding->path && !strcmp(finding->path, path))
            return true;
    return false;
}

/* Whether a declaration is false only in cases that the values of inputs choose, as when a loop makes no trip. */
static bool only_data_refutes(struct merging *job, const char *path)
{
    bool ever_holds = false;
    for (size_t i = 0; i < job->summary->cases.count; i++) {
        const struct graph_case *found = job->summary->cases.items[i];
        spend(job->ctx, (int64_t)found->findings.count);
        bool by_data = false, refuted = refuses_at(found, path);
        dim_vector names = {0};
        for (size_t k = 0; refuted && k < found->when.count; k++)
            condition_collect_symbols(job->ctx, &found->when.items[k].condition, &names);
        FOR_EACH (const struct dim, name, &names)
            by_data |= is_data(job->ctx, job->opening, job->call, *name);
        if (refuted && (!by_data || !i))
            return false;
        ever_holds |= !refuted;
    }
    return ever_holds;
}

/* A branch that can never run is an error wherever it was seen. */
static void merge_findings(struct merging *job, const struct behaviour *behaviour, bool runs)
{
    const struct graph_case *leading = job->summary->cases.count ? job->summary->cases.items[0] : NULL;
    struct table seen = {0};
    for (size_t i = 0; i < behaviour->cases.count; i++) {
        const struct graph_case *found = &behaviour->cases.items[i];
        for (size_t j = 0; j < found->findings.count; j++) {
            const struct finding *finding = &found->findings.items[j];
            if (runs ? found->runs == NO && strcmp(finding->rule, RULE_DECLARED_BRANCH) != 0
                     : found != leading || !strcmp(finding->rule, RULE_DECLARED_BRANCH))
                continue;
            if (finding->verdict == NO && !strcmp(finding->rule, RULE_DECLARED_TYPE) &&
                only_data_refutes(job, finding->path)) {
                const char *reason = formatted(job->ctx, "data does not make %s; there, %s",
                                               requirements_text(job->ctx, &found->when), finding->reason);
                finding = scratch_copy(job->ctx,
                                       &(struct finding){YES, finding->rule, .path = finding->path, .reason = reason,
                                                         .node = finding->node, .op = finding->op},
                                       sizeof *finding);
            }
            /* A reason speaks of sizes, which differ from case to case. */
            const char *key = behaviour->cases.count == 1
                                  ? ""
                                  : formatted(job->ctx, "%d %s %s %s", finding->verdict, finding->rule, finding->path,
                                              finding->node ? finding->node : "");
            const void *first = table_get_name(job->ctx, &seen, key);
            if (!first || first == found)
                PUSH(job->ctx, &job->summary->findings, *finding);
            if (!first)
                table_put_name(job->ctx, &seen, key, found);
        }
    }
}

struct summary summarise(struct context *ctx, struct model *model, const struct model_call *call,
                         const struct behaviour *behaviour)
{
    struct summary summary = {0};
    int64_t *allowance = scratch_copy(ctx, &(int64_t){SEARCH_ALLOWANCE}, sizeof *allowance);
    struct merging job = {ctx, model_opening(ctx, model), call, &summary, {ctx, allowance}};
    const struct graph_case *leading = leading_case(behaviour);
    bool runs = leading->runs != NO;
    for (size_t i = 0; i < behaviour->cases.count; i++)
        if (runs ? behaviour->cases.items[i].runs != NO : &behaviour->cases.items[i] == leading)
            PUSH(ctx, &summary.cases, &behaviour->cases.items[i]);
    summary.premises = NEW(ctx, struct premises, summary.cases.count);
    for (size_t i = 0; i < summary.cases.count; i++)
        summary.premises[i] = behaviour->cases.count > 1 ? case_premises(ctx, summary.cases.items[i], allowance)
                                                         : (struct premises){ctx, allowance};
    merge_findings(&job, behaviour, runs);
    merge_conditions(&job, behaviour, runs);
    merge_outputs(&job, model);
    return summary;
}
