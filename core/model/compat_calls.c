/* model/compat_calls.c: holding the keeper to each call that the promise ran.
 *
 * The promised inputs, with their names open, are fitted to the keeper's, which gives its behaviour in the promise's
 * names. Then each case of one is held against each of the other. What is neither proved nor refuted so is tried at
 * some fixed sizes, which can only refute it. */
#include "model/comparing.h"

#include "base/text.h"
#include "model/fitting.h"
#include "model/stated_shapes.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "tensor/sum.h"
#include "types/map.h"

/* Trials stop at this many, or once their walks have visited so many nodes. */
enum { SEARCH_ALLOWANCE = 6000000, MOST_TRIALS = 48, MOST_TRIAL_VISITS = 200000, MOST_SCATTERINGS = 600 };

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

/* Some calls of the promise: all of them, those of one enumerated shape, or one. */
struct calls {
    struct comparing *job;
    const struct opening *opening; /* the promise's */
    struct model_call call;
    struct behaviour promised;
    size_t variant;
    bool is_variant; /* the call is that of `variant` */
    bool same_graph;
    bool keeper_is_broken;        /* that has been said. It may be waived, so the rest of its graph still counts. */
    bool decided;                 /* see inputs_decide_names() */
    const struct solution *point; /* in a trial */

    VECTOR(struct solution) suspects; /* sizes at which something may be wrong */
    bool worth_trying;
    size_t visits;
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

/* The promised inputs at some sizes: those in which the names stand, or without names all. `*last` is the last of them.
 */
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

/* The keeper does not run on some of the overlap. The names are those that decide where. */
static void report_refusal(const struct overlap *at, const dim_vector *names, const struct solution *witness,
                           bool certain, const char *reason)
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
    found.fix = "pad inside the model, or keep the operation that took every size";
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
                   formatted(ctx, "%s needs %s%s%s", in_branch ? "a branch that data may choose" : "the graph",
                             condition_text(ctx, &needed->condition), needed->node ? " at " : "",
                             needed->node ? needed->node : ""));
    if (frequency == AT_SOME_SIZES)
        premises_add(premises, needed->condition);
}

static size_t count_findings(const struct graph_case *found, const char *rule)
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
    if (count_findings(at->kept, RULE_DATA_BRANCH) > count_findings(at->promised, RULE_DATA_BRANCH))
        report_refusal(at, &(dim_vector){0}, &(struct solution){0}, false, "a branch that data may choose cannot run");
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
                           formatted(at->premises->ctx, "the export needs %s", guards->items[i]));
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

static void assume_same_size(struct comparing *job, const struct entry *promised, const struct entry *kept)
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
        report_refusal(&at, &names, &witness, true, reason);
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
    struct premises premises = {ctx, &job->allowance};
    premises_add_all(&premises, &promised->when);
    premises_add_all(&premises, &promised->requires);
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
static void compare_promised(struct calls *calls)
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

/* ---- Trials at fixed sizes ---- */

static bool may_run_at(struct context *ctx, const struct behaviour *behaviour, const struct solution *point)
{
    FOR_EACH (const struct graph_case, found, &behaviour->cases) {
        condition_vector all = {0};
        for (size_t i = 0; found->runs != NO && i < found->when.count + found->requires.count; i++)
            PUSH(ctx, &all,
                 (i < found->when.count ? found->when.items[i] : found->requires.items[i - found->when.count])
                     .condition);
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
static void try_points(struct context *ctx, void *argument)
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

/* ---- All together ---- */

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
        count += count_findings(&open.cases.items[i], RULE_STALE_SHAPE);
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
        within_budget(ctx, try_points, &calls);
}
