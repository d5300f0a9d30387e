/* model/fits.c: given inputs against what a model declares, then its behaviour at them. */
#include "model/judge.h"

#include "base/suggest.h"
#include "base/text.h"
#include "formats/wire/bytes.h"
#include "model/entry_pairs.h"
#include "model/fitting.h"
#include "model/functions.h"
#include "model/stated_shapes.h"
#include "parse/parse.h"
#include "types/map.h"

/* Past this many inputs, no nearest name is looked for. */
enum { MOST_SUGGESTED = 256 };

static const char *const fixes[CLASH_KIND_COUNT] = {
    [CLASH_DTYPE] = "cast the input",
    [CLASH_RANK] = "reshape the input",
    [CLASH_SIZE] = "resize the input, or export with this dimension dynamic",
    [CLASH_RANGE] = "pad or split the input, or export with a wider range",
    [CLASH_TIE] = "give the tied dimensions sizes that agree",
    [CLASH_SHAPES] = "pad or resize the input to one of those shapes",
};

/* ---- What is declared ---- */

static struct finding unexpected(struct context *ctx, const entry_vector *formals, const struct entry *given)
{
    struct suggestion nearest = suggest_start(given->name, strlen(given->name));
    for (size_t i = 0; formals->count <= MOST_SUGGESTED && i < formals->count; i++)
        suggest_offer(&nearest, formals->items[i].name);
    const char *reason = formatted(ctx, " is not one of the model's%s", suggest_phrase(ctx, &nearest));
    return entry_finding(ctx, ENTRY_INPUT, "unexpected", NULL, given, reason);
}

static bool dtype_holds(enum dtype dtype, const struct entry *given)
{
    enum dtype_category category = dtype_category(dtype);
    int64_t number = given->type->literal.number;
    int bits = dtype_bits(dtype) - (category == CATEGORY_INT);
    if (category == CATEGORY_FLOAT || given->constant)
        return category == CATEGORY_FLOAT;
    if (given->type->literal.kind == KIND_BOOL || category == CATEGORY_BOOL)
        return category == CATEGORY_BOOL && (number == 0 || number == 1);
    if (category != CATEGORY_INT && (category != CATEGORY_UINT || number < 0))
        return false;
    return bits >= 63 || (number < (int64_t)1 << bits && number >= -((int64_t)1 << bits));
}

/* How data lies in its file says nothing of how it will be passed. A number stands for a tensor of one element. */
static const struct entry *as_passed(struct context *ctx, const struct entry *given, const struct entry *formal)
{
    struct entry *actual = scratch_copy(ctx, given, sizeof *given);
    const struct type *taken = type_passed(formal->type);
    bool is_whole = given->type->kind == KIND_LITERAL && given->type->literal.kind != KIND_STR;
    actual->type = with_named_axes(ctx, type_outline(ctx, given->type), given->name);
    if (is_whole && formal->constant && given->type->literal.kind == KIND_INT)
        *actual =
            (struct entry){given->name, formal->type, .constant = real_text(ctx, (double)given->type->literal.number)};
    if ((!is_whole && !given->constant) || taken->kind != KIND_TENSOR || !dtype_holds(taken->tensor.dtype, given))
        return actual;
    struct dim *ones = new_dims(ctx, MAX_RANK);
    for (int i = 0; i < MAX_RANK; i++)
        ones[i] = dim_of(1);
    actual->type =
        type_tensor(ctx, &(struct tensor){taken->tensor.dtype, taken->tensor.rank > 0 ? taken->tensor.rank : 0, ones});
    actual->constant = NULL;
    actual->value =
        is_whole ? scratch_copy(ctx, (struct dim[]){dim_of(given->type->literal.number)}, sizeof *ones) : NULL;
    return actual;
}

static void fit_declared(struct fitting *fitting, const entry_vector *inputs, finding_vector *findings)
{
    struct context *ctx = fitting->ctx;
    const entry_vector *formals = &fitting->opening->inputs;
    struct table accepted = index_entries(ctx, formals), given = index_entries(ctx, inputs);
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *formal = table_get_name(ctx, &accepted, inputs->items[i].name);
        if (formal)
            fitting_add(fitting, formal, as_passed(ctx, &inputs->items[i], formal));
        else
            PUSH(ctx, findings, unexpected(ctx, formals, &inputs->items[i]));
    }
    /* An export's constant inputs are fixed already, so there is nothing to pass for them. */
    for (const struct entry *formal = formals->items; formal < formals->items + fitting->opening->walked; formal++)
        if (!table_get_name(ctx, &given, formal->name) && !entry_is_optional(formal) &&
            formal->type->kind != KIND_LITERAL && !formal->constant)
            PUSH(ctx, findings, entry_finding(ctx, ENTRY_INPUT, "missing", formal, NULL, " is not given"));
    fitting_finish(fitting);

    for (size_t i = 0; i < fitting->clashes.count; i++) {
        const struct clash *clash = &fitting->clashes.items[i];
        const struct fitted_pair *pair = &fitting->pairs.items[clash->pair];
        struct finding found =
            clash_finding(ctx, ENTRY_INPUT, clash_rule(clash->kind), pair->formal, pair->actual, &clash->why);
        found.verdict = clash->frequency == ALWAYS ? NO : UNKNOWN;
        found.example = clash->frequency == AT_SOME_SIZES ? clash_example(fitting, clash) : NULL;
        found.fix = clash->frequency == ALWAYS ? fixes[clash->kind] : NULL;
        PUSH(ctx, findings, found);
    }
}

/* ---- What runs ---- */

/* A condition that is left on the given names: some of their sizes fit, and others do not. */
static void add_open_conditions(struct fitting *fitting, const clause_vector *clauses, const char *who,
                                finding_vector *findings)
{
    struct context *ctx = fitting->ctx;
    FOR_EACH (const struct clause, clause, clauses) {
        if (clause->is_declared || (fitting->clashes.count && condition_has_fresh(&clause->condition)) ||
            (clause->condition.count && premises_can_fail(fitting->premises, clause->condition, NULL) == NO))
            continue;
        const struct fitted_pair *about = fitting->pairs.items;
        for (size_t i = 0; i < fitting->pairs.count; i++) {
            dim_vector names = {0};
            type_collect_symbols(ctx, fitting->pairs.items[i].actual->type, &names);
            for (size_t j = 0; j < names.count * clause->names.count; j++)
                about = dim_same(names.items[j % names.count], clause->names.items[j / names.count])
                            ? &fitting->pairs.items[i]
                            : about;
        }
        struct finding found =
            entry_finding(ctx, ENTRY_INPUT, "condition", about ? about->formal : NULL, about ? about->actual : NULL,
                          formatted(ctx, ": %s needs %s", who, condition_at_node(ctx, clause->text, clause->node)));
        found.verdict = UNKNOWN;
        PUSH(ctx, findings, found);
    }
}

/* A refusal says more as the condition that the sizes fail than as the node at which they did. */
static struct behaviour explained(struct context *ctx, struct model *model, const struct model_call *call,
                                  struct behaviour walked)
{
    struct behaviour open = behaviour_when_open(ctx, model, 0), formulas = behaviour_by_formulas(ctx, model, call);
    return behaviour_runs(&formulas) == NO && behaviour_runs(&open) != NO ? formulas : walked;
}

/* The first input that is given by a value which the judgement does not follow, or NULL. */
static const struct entry *unfollowed_input(const struct fitting *fitting, const struct model *model,
                                            const entry_vector *inputs)
{
    struct table given = index_entries(fitting->ctx, inputs);
    FOR_EACH (const struct fitted_pair, pair, &fitting->pairs) {
        const struct entry *input = table_get_name(fitting->ctx, &given, pair->actual->name);
        bool by_value =
            (input->constant || input->type->kind == KIND_LITERAL) && pair->actual->type->kind == KIND_TENSOR;
        bool followed = pair->actual->value && dtype_category(pair->actual->type->tensor.dtype) != CATEGORY_FLOAT &&
                        (pair->formal->value || model->program);
        if (by_value && !followed)
            return input;
    }
    return NULL;
}

/* What is assumed of data may then be decided by that value. */
static void doubt_assumptions(struct context *ctx, const struct entry *input, finding_vector *findings)
{
    for (struct finding *found = findings->items; input && found < findings->items + findings->count; found++) {
        if (found->verdict != YES || !starts_with(found->rule, "data-"))
            continue;
        *found =
            (struct finding){UNKNOWN,
                             RULE_NO_FORMULA,
                             .path = found->path,
                             .node = found->node,
                             .op = found->op,
                             .reason = formatted(ctx, "the value of \"%s\" is not followed, and may decide whether %s",
                                                 input->name, found->reason),
                             .fix = "give its type in place of the value, to have this assumed"};
    }
}

static void add_results(struct context *ctx, struct model *model, const struct model_call *call,
                        const struct summary *summary, struct fit *fit)
{
    for (size_t i = 0; i < model->interface.outputs.count; i++) {
        struct entry output = model->interface.outputs.items[i];
        struct graph_case joined = {.outputs = model_has_graph(model) ? summary->outputs : NULL};
        const struct type *type = output_at(ctx, model, call, &joined, i);
        if (!type)
            PUSH(ctx, &fit->findings,
                 entry_finding(ctx, ENTRY_OUTPUT, "size", &output, NULL,
                               " would have a negative size with these inputs"));
        output.type = type ? type_outline(ctx, type) : type_plain(KIND_ANY);
        PUSH(ctx, &fit->outputs, output);
    }
    const struct opening *opening = model_opening(ctx, model);
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        struct dim size = binder_lookup(ctx, name->symbol, call->binder);
        if (name->kind == OPEN_SIZE && !dim_names_an_axis(name->symbol) && !dim_has_fresh(size))
            PUSH(ctx, &fit->sizes, {dim_name(name->symbol), size});
    }
}

static const struct type *type_without_shape(struct context *ctx, const struct type *type)
{
    return type->kind == KIND_TENSOR ? type_tensor(ctx, &(struct tensor){type->tensor.dtype, RANK_UNKNOWN}) : type;
}

struct fit model_fits(struct context *ctx, struct model *model, const entry_vector *inputs)
{
    struct fit fit = {0};
    if (!model->interface.inputs.count && !model->interface.outputs.count) {
        PUSH(ctx, &fit.findings,
             {UNKNOWN, "nothing-compared", .path = "", .reason = "the file has no inputs or outputs, only weights"});
        return fit;
    }
    struct fitting fitting = {ctx, &(struct premises){ctx}, model_opening(ctx, model)};
    fit_declared(&fitting, inputs, &fit.findings);
    struct model_call call = fitting_call(&fitting);
    for (size_t i = 0; i < fitting.accepted.count; i++)
        premises_add_if_allowed(fitting.premises, fitting.accepted.items[i], SIZE_MAX);

    /* The graph is asked even if the inputs are refused, since that refusal may be waived. */
    bool refused = findings_verdict(&fit.findings) == NO;
    struct behaviour behaviour = behaviour_at(ctx, model, &call, 0);
    if (model_program(ctx, model) && behaviour_runs(&behaviour) == NO)
        behaviour = explained(ctx, model, &call, behaviour);
    struct summary summary = summarise(ctx, model, &call, &behaviour);
    for (size_t i = 0; i < summary.findings.count; i++)
        if (!finding_is_about_declarations(&summary.findings.items[i]) &&
            !(refused && summary.findings.items[i].verdict == YES))
            PUSH(ctx, &fit.findings, summary.findings.items[i]);
    doubt_assumptions(ctx, unfollowed_input(&fitting, model, inputs), &fit.findings);
    if (behaviour_runs(&behaviour) != NO) {
        add_open_conditions(&fitting, &summary.requires, "the graph", &fit.findings);
        add_open_conditions(&fitting, &summary.branches, "a branch that data may choose", &fit.findings);
        check_default_shapes(ctx, model, UNKNOWN, &fit.findings);
    }
    check_other_functions(ctx, model, &fit.findings);
    fit.needs = behaviour_loads(ctx, model, &behaviour, &fit.findings);
    add_results(ctx, model, &call, &summary, &fit);
    for (size_t i = 0; fitting_has_leading_axes(&fitting) && i < fit.outputs.count; i++)
        fit.outputs.items[i].type = type_without_shape(ctx, fit.outputs.items[i].type);
    return fit;
}
