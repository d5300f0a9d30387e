/* model/compat_cases.c: each case of the promise against each case of the keeper, for some calls.
 *
 * The promised inputs are fitted to the keeper's, which gives the keeper's behaviour in the promise's names. */
#include "model/comparing.h"

#include "base/text.h"
#include "model/fitting.h"
#include "model/stated_shapes.h"
#include "model/summary.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "tensor/sum.h"
#include "types/map.h"

/* A chain of accepted conditions only spares the report breaks that follow from others, so a long one is cut. */
enum { MANY_ACCEPTED = 64, MOST_TIED = 4 };

static const char *const input_fixes[CLASH_KIND_COUNT] = {
    [CLASH_TYPE] = "export with the same argument",
    [CLASH_OPTIONAL] = "keep the input optional",
    [CLASH_DTYPE] = "take the same dtype, and cast inside the model",
    [CLASH_RANK] = "keep the rank, and reshape inside the model",
    [CLASH_SIZE] = "export with the same size, or with this dimension dynamic",
    [CLASH_RANGE] = "export with a range that covers the other",
    [CLASH_TIE] = "give the two dimensions different names",
    [CLASH_SHAPES] = "add the shape to the enumerated ones",
    [CLASH_DEVICE] = "export on the same device",
    [CLASH_STRIDES] = "export with an example input in the same memory format",
};

static const char *const output_fixes[CLASH_KIND_COUNT] = {
    [CLASH_OPTIONAL] = "always give the output",
    [CLASH_DTYPE] = "cast the output back at the end of the model",
    [CLASH_RANK] = "reshape the output at the end of the model",
    [CLASH_SIZE] = "keep the size, or give the new value as a further output",
    [CLASH_DEVICE] = "export on the same device",
    [CLASH_STRIDES] = "give the output the same memory format",
};

/* The inputs that lie in one case of each model. */
struct overlap {
    struct calls *calls;
    const struct graph_case *promised, *kept;
    struct model_call call; /* the keeper's */
    struct premises *premises;
    bool exact;      /* the promise surely ran wherever the premises hold */
    bool gains_axes; /* the keeper's inputs have leading ones */
};

/* What callers pass for one of the promise's inputs. Core ML steps through all lists of shapes together. */
static const struct entry *passed_entry(struct context *ctx, const struct calls *calls, const struct entry *input)
{
    const struct walk_input *passed = &calls->call.inputs[input - calls->opening->inputs.items];
    struct entry *entry = scratch_copy(ctx, input, sizeof *input);
    entry->type = passed->type;
    entry->value = input->value ? &passed->value : NULL;
    entry->passed = input->passed ? &passed->passed : NULL;
    if (!input->shape_count || type_passed(input->type)->kind != KIND_TENSOR)
        return entry;
    struct shape shape = variant_shape(input, calls->variant);
    entry->type = type_tensor(ctx, &(struct tensor){type_passed(input->type)->tensor.dtype, shape.rank, shape.dims});
    entry->type = input->type->kind == KIND_OPTIONAL ? type_wrap(ctx, KIND_OPTIONAL, entry->type) : entry->type;
    return entry;
}

/* ---- Findings ---- */

static void doubt(struct calls *calls, struct finding found, const struct solution *witness, const char *place)
{
    calls->worth_trying = true;
    if (witness && witness->symbols.count)
        PUSH(calls->job->ctx, &calls->suspects, *witness);
    found.verdict = UNKNOWN;
    found.fix = found.example = NULL;
    if (!calls->point)
        comparing_report(calls->job, found, place);
}

/* What a model's case could not check, or for the keeper took for granted. */
static void pass_on(struct comparing *job, const struct graph_case *found, bool is_keeper)
{
    for (size_t i = 0; i < found->findings.count; i++) {
        struct finding finding = found->findings.items[i];
        if (finding_is_about_declarations(&finding) || (finding.verdict == YES && !is_keeper))
            continue;
        /* The length of a list that is passed is the caller's to choose, and no data. */
        if (!strcmp(finding.rule, RULE_DATA_SIZE) && model_opening(job->ctx, job->keeper)->vague)
            finding =
                (struct finding){UNKNOWN,          RULE_NO_FORMULA,         .path = finding.path, .node = finding.node,
                                 .op = finding.op, .reason = finding.reason};
        /* The keeper may run out of places in a cache after fewer calls than the promise did. */
        if (!strcmp(finding.rule, "first-call")) {
            finding.verdict = UNKNOWN;
            finding.fix = "waive this if it allows as many calls in a row as the other model";
        }
        if (finding.verdict != YES && strcmp(finding.rule, RULE_OUTDATED) != 0)
            finding.reason = formatted(job->ctx, "in the %s model, %s",
                                       is_keeper ? job->keeper_word : job->promise_word, finding.reason);
        comparing_report(job, finding, strcmp(finding.rule, RULE_NO_RULE) ? finding.reason : "");
    }
}

bool keeper_runs(struct comparing *job)
{
    struct behaviour kept = behaviour_when_open(job->ctx, job->keeper, 0);
    if (behaviour_runs(&kept) == NO)
        pass_on(job, leading_case(&kept), true);
    return behaviour_runs(&kept) != NO;
}

/* The promised inputs that have one of the names, or without names all, at some sizes. Sets `*last` to the last. */
static const char *inputs_at(const struct calls *calls, const dim_vector *names, const struct solution *witness,
                             const struct entry **last)
{
    struct context *ctx = calls->job->ctx;
    const entry_vector *inputs = &calls->opening->inputs;
    bool *shown = NEW(ctx, bool, inputs->count);
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct open_name *name = opening_find(ctx, calls->opening, names->items[i]);
        count += name && !shown[name->input];
        if (name)
            shown[name->input] = true;
    }
    struct text text = {.ctx = ctx};
    for (size_t i = 0; i < inputs->count; i++) {
        if (count ? !shown[i] : i >= calls->job->promise->interface.inputs.count)
            continue;
        *last = count || !*last ? &inputs->items[i] : *last;
        text_printf(
            &text, "%s%s%s%s", text.size ? " " : "", count == 1 ? "" : inputs->items[i].name, count == 1 ? "" : "=",
            example_text(ctx,
                         inputs->items[i].shape_count ? passed_entry(ctx, calls, &inputs->items[i]) : &inputs->items[i],
                         calls->point ? calls->point : witness));
    }
    return text.size ? text_end(&text) : NULL;
}

static void report_clash(const struct overlap *at, const struct fitting *fitting, const struct clash *clash,
                         enum entry_role role, const struct entry_pair *pair, bool certain)
{
    struct comparing *job = at->calls->job;
    struct context *ctx = job->ctx;
    bool taking = role != ENTRY_OUTPUT;

    /* Both kinds of clash read the same way: what was promised, then what is kept. */
    struct why why = {.place = clash->why.place};
    why.detail = formatted(ctx, "the %s model %s %s, the %s one %s%s%s", job->promise_word, taking ? "takes" : "gives",
                           taking ? clash->why.found : clash->why.expected, job->keeper_word,
                           taking ? clash->why.expected : clash->why.found, clash->why.detail ? "; " : "",
                           clash->why.detail ? clash->why.detail : "");
    struct finding found = clash_finding(ctx, role, clash_rule(clash->kind), pair->promised, pair->kept, &why);
    found.fix = (taking ? input_fixes : output_fixes)[clash->kind];
    if (taking)
        found.example = clash_example(fitting, clash);
    else if (at->calls->point || (clash->kind == CLASH_SIZE && clash->frequency == AT_SOME_SIZES))
        found.example = inputs_at(at->calls, &(dim_vector){0}, &clash->witness, &(const struct entry *){0});
    const char *place = clash->why.path ? clash->why.path : "";
    if (certain && clash->frequency <= AT_SOME_SIZES)
        comparing_report(job, found, place);
    else
        doubt(at->calls, found, &clash->witness, place);
}

/* The keeper does not run on some of the overlap. The names are those that decide where. `fix` may be NULL. */
static void report_refusal(const struct overlap *at, const dim_vector *names, const struct solution *witness,
                           bool certain, const char *reason, const char *fix)
{
    struct comparing *job = at->calls->job;
    const struct entry *input = NULL;
    const char *example = inputs_at(at->calls, names, witness, &input);
    const struct entry *kept = NULL;
    for (size_t i = 0; i < job->pairings[ENTRY_INPUT].pairs.count; i++)
        kept = job->pairings[ENTRY_INPUT].pairs.items[i].promised == input
                   ? job->pairings[ENTRY_INPUT].pairs.items[i].kept
                   : kept;
    struct finding found = entry_finding(job->ctx, ENTRY_INPUT, "condition", input, kept,
                                         formatted(job->ctx, ": in the %s model, %s", job->keeper_word, reason));
    found.example = example;
    found.fix = fix ? fix : "pad inside the model, or keep the operation that took every size";
    if (certain && at->exact)
        comparing_report(job, found, reason);
    else if (!job->promise->outdated)
        doubt(at->calls, found, witness, reason);
}

/* ---- Conditions ---- */

static size_t count_data(const struct overlap *at, const dim_vector *names)
{
    struct comparing *job = at->calls->job;
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++)
        count += is_data(job->ctx, model_opening(job->ctx, job->keeper), &at->call, names->items[i]) &&
                 !opening_find(job->ctx, at->calls->opening, names->items[i]);
    return count;
}

static void check_needed(const struct overlap *at, struct premises *premises, const struct requirement *needed,
                         bool in_branch)
{
    struct context *ctx = premises->ctx;
    dim_vector names = {0};
    condition_collect_symbols(ctx, &needed->condition, &names);
    size_t data = count_data(at, &names);
    struct solution witness = {0};
    enum frequency frequency;
    if ((data && data == names.count) || !condition_can_fail(premises, needed->condition, &frequency, &witness))
        return;
    report_refusal(at, &names, &witness, frequency <= AT_SOME_SIZES && !data && !in_branch,
                   formatted(ctx, "%s needs %s", in_branch ? "a branch that data may choose" : "the graph",
                             condition_at_node(ctx, condition_text(ctx, &needed->condition), needed->node)),
                   pinned_size_fix(&needed->condition));
    if (frequency == AT_SOME_SIZES)
        premises_add(premises, needed->condition);
}

size_t case_count_findings(const struct graph_case *found, const char *rule)
{
    size_t count = 0;
    for (size_t i = 0; i < found->findings.count; i++)
        count += strcmp(found->findings.items[i].rule, rule) ? 0 : 1 + found->findings.items[i].repeats;
    return count;
}

/* What data may choose in the keeper is held against what it might in the promise. */
static void check_branches(const struct overlap *at)
{
    struct premises either =
        at->kept->branches.count ? premises_copy(at->premises) : (struct premises){at->premises->ctx};
    premises_add_all(&either, &at->promised->branches);
    for (size_t i = 0; i < at->kept->branches.count; i++)
        check_needed(at, &either, &at->kept->branches.items[i], true);
    if (case_count_findings(at->kept, RULE_DATA_BRANCH) > case_count_findings(at->promised, RULE_DATA_BRANCH))
        report_refusal(at, &(dim_vector){0}, &(struct solution){0}, false, "a branch that data may choose cannot run",
                       NULL);
}

static void check_guards(const struct overlap *at, const name_vector *guards)
{
    const name_vector *granted = &at->calls->promised.guards;
    for (size_t i = 0; i < guards->count; i++) {
        bool is_granted = guard_is_minor(guards->items[i]);
        for (size_t j = 0; j < granted->count; j++)
            is_granted |= !strcmp(guards->items[i], granted->items[j]);
        if (!is_granted)
            report_refusal(at, &(dim_vector){0}, &(struct solution){0}, false,
                           formatted(at->premises->ctx, "the export needs %s", guards->items[i]), NULL);
    }
}

/* ---- Outputs ---- */

static bool leaves_size_open(const struct type *type)
{
    bool open = type->kind == KIND_TENSOR && type->tensor.rank == RANK_UNKNOWN;
    for (int i = 0; type->kind == KIND_TENSOR && i < type->tensor.rank; i++)
        open |= dim_is_unknown(type->tensor.shape[i]);
    for (size_t i = 0; i < type->count; i++)
        open |= leaves_size_open(type->parts[i]);
    return open;
}

void assume_same_size(struct comparing *job, const struct entry *promised, const struct entry *kept)
{
    if (!leaves_size_open(promised->type))
        return;
    struct finding found = entry_finding(job->ctx, ENTRY_OUTPUT, "size", promised, kept,
                                         " has a size that data decides, which comes out the same in both models");
    found.verdict = YES;
    found.rule = RULE_DATA_SIZE;
    comparing_report(job, found, "");
}

static const struct entry *output_entry(struct context *ctx, struct model *model, const struct model_call *call,
                                        const struct graph_case *found, const struct entry *declared,
                                        const struct entry *first)
{
    struct entry *output = scratch_copy(ctx, declared, sizeof *declared);
    const struct type *type = output_at(ctx, model, call, found, (size_t)(declared - first));
    output->type = type ? type : type_plain(KIND_ANY);
    output->value = output_value_at(ctx, model, call, (size_t)(declared - first));
    return output;
}

static bool is_inferred(const struct graph_case *found, size_t output)
{
    return found->runs == YES || (found->outputs && found->outputs[output]->kind != KIND_ANY);
}

static void compare_outputs(const struct overlap *at, bool inputs_clashed)
{
    struct calls *calls = at->calls;
    struct comparing *job = calls->job;
    struct context *ctx = job->ctx;
    const struct pairing *pairing = &job->pairings[ENTRY_OUTPUT];
    struct fitting out = {ctx, at->premises, .shared = calls->opening};
    FOR_EACH (const struct entry_pair, pair, &pairing->pairs) {
        spend(ctx, 40);
        const struct entry *promised =
            output_entry(ctx, job->promise, &calls->call, at->promised, pair->promised, job->promised_outputs);
        const struct entry *kept = output_entry(ctx, job->keeper, &at->call, at->kept, pair->kept, job->kept_outputs);
        fitting_add(&out, promised, kept);
        if (at->promised->approximate && leaves_size_open(promised->type))
            doubt(calls,
                  entry_finding(ctx, ENTRY_OUTPUT, "size", promised, kept,
                                formatted(ctx, " has a size with no formula in the %s model", job->promise_word)),
                  NULL, "");
        else if (at->promised->runs == YES && model_has_graph(job->promise) && !calls->point)
            assume_same_size(job, promised, kept);
    }
    fitting_finish(&out);
    bool unparted = !at->promised->when.count && !at->kept->when.count;
    FOR_EACH (const struct clash, clash, &out.clashes) {
        const struct entry_pair *pair = &pairing->pairs.items[clash->pair];
        struct entry_pair shown = {out.pairs.items[clash->pair].formal,
                                   model_has_graph(job->keeper) ? out.pairs.items[clash->pair].actual : pair->kept};
        bool certain = clash->frequency == ALWAYS ? at->exact || unparted : at->exact && calls->decided;
        /* Where a graph was not checked its declared type stands in, and may be false on both sides alike. */
        bool inferred = is_inferred(at->promised, (size_t)(pair->promised - job->promised_outputs)) &&
                        is_inferred(at->kept, (size_t)(pair->kept - job->kept_outputs));
        if (!inferred && pair->promised->type == pair->kept->type)
            continue;
        if (clash->kind != CLASH_STRIDES || !inputs_clashed)
            report_clash(at, &out, clash, ENTRY_OUTPUT, &shown, certain);
    }
}

/* ---- Cases ---- */

static void compare_cases(struct overlap at, const name_vector *guards, bool inputs_clashed)
{
    struct context *ctx = at.premises->ctx;
    struct premises premises = premises_copy(at.premises);
    struct solution witness = {0};
    dim_vector names = {0};
    at.premises = &premises;
    premises_add_all(&premises, &at.kept->when);
    enum truth occurs = at.kept->when.count || at.kept->runs == NO ? premises_consistent(&premises, &witness) : YES;
    if (occurs == NO)
        return;
    for (size_t i = 0; i < at.kept->when.count; i++)
        condition_collect_symbols(ctx, &at.kept->when.items[i].condition, &names);
    at.exact &= occurs == YES && !count_data(&at, &names);
    if (at.kept->runs == NO && !at.calls->keeper_is_broken) {
        const struct finding *refusal = case_refusal(at.kept);
        const char *where =
            at.kept->when.count ? formatted(ctx, " where %s", requirements_text(ctx, &at.kept->when)) : "";
        /* A saved interface has worded its refusal already, after the input's name. */
        const char *reason = refusal->tensor
                                 ? strstr(refusal->reason + strlen(refusal->tensor), ": ") + 2
                                 : formatted(ctx, "the graph cannot run%s: %s", where, finding_text(ctx, refusal));
        report_refusal(&at, &names, &witness, true, reason, NULL);
        return;
    }
    at.calls->worth_trying |= at.kept->runs != YES;
    if (!at.calls->point && !at.calls->keeper_is_broken)
        pass_on(at.calls->job, at.kept, true);
    for (size_t i = 0; i < at.kept->requires.count; i++)
        check_needed(&at, &premises, &at.kept->requires.items[i], false);
    check_guards(&at, guards);
    check_branches(&at);
    if (at.gains_axes)
        doubt(at.calls,
              (struct finding){UNKNOWN, RULE_NO_FORMULA, .path = "/outputs",
                               .reason =
                                   formatted(ctx, "the %s model's outputs have no formula for inputs with leading axes",
                                             at.calls->job->keeper_word)},
              NULL, "");
    else
        compare_outputs(&at, inputs_clashed);
}

static bool has_major_guard(const name_vector *guards)
{
    for (size_t i = 0; i < guards->count; i++)
        if (!guard_is_minor(guards->items[i]))
            return true;
    return false;
}

static void compare_promised_case(struct calls *calls, const struct graph_case *promised)
{
    struct comparing *job = calls->job;
    struct context *ctx = job->ctx;
    struct premises premises = case_premises(ctx, promised, &job->allowance);
    struct fitting in = {ctx, &premises, model_opening(ctx, job->keeper), .actuals_choose = true};
    const struct pairing *inputs = &job->pairings[ENTRY_INPUT], *states = &job->pairings[ENTRY_STATE];
    for (size_t i = 0; i < inputs->pairs.count + states->pairs.count; i++) {
        const struct entry_pair *pair =
            i < inputs->pairs.count ? &inputs->pairs.items[i] : &states->pairs.items[i - inputs->pairs.count];
        spend(ctx, 40);
        fitting_add(&in, pair->kept, passed_entry(ctx, calls, pair->promised));
    }
    fitting_finish(&in);
    bool guarded = has_major_guard(&calls->promised.guards);
    struct overlap at = {calls,
                         promised,
                         .call = fitting_call(&in),
                         .premises = &premises,
                         .exact = promised->runs == YES && !promised->branches.count && !guarded,
                         .gains_axes = fitting_has_leading_axes(&in)};
    FOR_EACH (const struct clash, clash, &in.clashes) {
        bool is_input = clash->pair < inputs->pairs.count;
        report_clash(&at, &in, clash, is_input ? ENTRY_INPUT : ENTRY_STATE,
                     is_input ? &inputs->pairs.items[clash->pair]
                              : &states->pairs.items[clash->pair - inputs->pairs.count],
                     !guarded || clash->frequency == ALWAYS);
    }
    if (calls->same_graph && !at.gains_axes)
        return;
    for (size_t i = 0; i < in.accepted.count; i++)
        premises_add_if_allowed(&premises, in.accepted.items[i],
                                in.accepted.count > MANY_ACCEPTED ? MOST_TIED : SIZE_MAX);
    calls->worth_trying |= promised->runs != YES;
    if (!calls->point)
        pass_on(job, promised, false);
    struct behaviour kept = calls->is_variant && !in.clashes.count ? behaviour_briefly(ctx, job->keeper, &at.call)
                                                                   : behaviour_at(ctx, job->keeper, &at.call, 0);
    for (at.kept = kept.cases.items; at.kept < kept.cases.items + kept.cases.count; at.kept++) {
        calls->visits += at.kept->details ? at.kept->details->nodes : 0;
        compare_cases(at, &kept.guards, in.clashes.count);
    }
}

/* A name that only the promised outputs have is theirs to solve for. */
void compare_promised(struct calls *calls)
{
    struct comparing *job = calls->job;
    dim_vector names = {0};
    for (size_t i = 0;
         !format_has(job->promise->interface.format, NAMES_ARE_LABELS) && i < job->promise->interface.outputs.count;
         i++, names.count = 0) {
        type_collect_symbols(job->ctx, job->promised_outputs[i].type, &names);
        for (size_t j = 0; j < names.count; j++)
            if (!opening_named(job->ctx, calls->opening, dim_name(names.items[j])))
                binder_set(calls->call.binder, (struct size_binding){names.items[j], names.items[j]});
    }
    FOR_EACH (const struct graph_case, found, &calls->promised.cases) {
        calls->visits += found->details ? found->details->nodes : 0;
        if (found->runs != NO && (!calls->point || found->runs == YES))
            compare_promised_case(calls, found);
    }
}
