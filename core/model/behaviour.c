/* model/behaviour.c: a model's cases for a call, by walking its graph or from its formulas. */
#include "model/behaviour.h"

#include "base/text.h"
#include "base/why.h"
#include "model/entry_pairs.h"
#include "tensor/layout.h"
#include "tensor/sum.h"
#include "types/map.h"

struct remembered_walk {
    const struct walk_input *inputs;
    unsigned wishes;
    const void *declared;
    struct behaviour behaviour;
};

struct model_call call_of_names(struct context *ctx, const struct opening *opening, struct binder *binder)
{
    struct walk_input *inputs = NEW(ctx, struct walk_input, opening->inputs.count);
    struct model_call call = {inputs, binder ? binder : scratch_copy(ctx, &(struct binder){ctx}, sizeof *binder)};
    for (size_t i = 0; i < opening->inputs.count; i++) {
        const struct entry *input = &opening->inputs.items[i];
        const struct type *type = binder ? type_substitute(ctx, input->type, binder_lookup, binder) : input->type;
        inputs[i] = (struct walk_input){type ? type : type_plain(KIND_ANY), dim_unknown(), dim_of(1)};
        if (input->value)
            inputs[i].value = dim_substitute(ctx, *input->value, binder_lookup, call.binder);
        if (input->passed)
            inputs[i].passed = dim_substitute(ctx, *input->passed, binder_lookup, call.binder);
    }
    return call;
}

const struct finding *case_refusal(const struct graph_case *found)
{
    for (size_t i = 0; i < found->findings.count; i++)
        if (found->findings.items[i].verdict == NO && !finding_is_about_declarations(&found->findings.items[i]))
            return &found->findings.items[i];
    return NULL;
}

static size_t count_refusals(const struct graph_case *found)
{
    size_t count = 0;
    for (size_t i = 0; i < found->findings.count; i++)
        count += found->findings.items[i].verdict == NO && !finding_is_about_declarations(&found->findings.items[i]);
    return count;
}

const struct graph_case *leading_case(const struct behaviour *behaviour)
{
    const struct graph_case *leading = behaviour->cases.items;
    for (size_t i = 1; i < behaviour->cases.count && leading->runs == NO; i++)
        if (behaviour->cases.items[i].runs != NO ||
            (count_refusals(&behaviour->cases.items[i]) < count_refusals(leading) && behaviour_runs(behaviour) == NO))
            leading = &behaviour->cases.items[i];
    return leading;
}

enum truth behaviour_runs(const struct behaviour *behaviour)
{
    enum truth runs = NO;
    for (size_t i = 0; i < behaviour->cases.count && runs != UNKNOWN; i++)
        runs = behaviour->cases.items[i].runs == NO ? runs : behaviour->cases.items[i].runs;
    return runs;
}

static void add_finding(struct context *ctx, struct graph_case *found, struct finding finding)
{
    PUSH(ctx, &found->findings, finding);
    found->runs = truth_and(found->runs, finding.verdict);
}

/* ---- Names ---- */

struct calling {
    struct model *model;
    const struct opening *opening;
    const struct model_call *call;
};

/* A dim_lookup from a name as the file spells it to what the call makes of it. */
static struct dim called_size(struct context *ctx, struct dim symbol, void *state)
{
    const struct calling *job = state;
    struct dim open = opening_lookup(ctx, symbol, (void *)job->opening);
    return opening_find(ctx, job->opening, open) ? binder_lookup(ctx, open, job->call->binder) : symbol;
}

/* A finding about the input in which the last of some open names first stands. It says what the call makes of each. */
static struct finding call_finding(struct context *ctx, const struct calling *job, const dim_vector *names,
                                   const char *reason)
{
    struct text text = {.ctx = ctx};
    size_t input = 0;
    text_printf(&text, ": %s", reason);
    for (size_t i = 0; i < names->count; i++) {
        const struct open_name *name = opening_find(ctx, job->opening, names->items[i]);
        if (!name)
            continue;
        input = name->input > input ? name->input : input;
        const char *place = opening_place(ctx, job->opening, name);
        struct dim size = binder_lookup(ctx, name->symbol, job->call->binder);
        if (name->kind == OPEN_PRESENCE && dim_is_static(size))
            text_printf(&text, "%s%s is %s", i ? ", and " : "; ", place, size.value ? "passed" : "left out");
        else if (name->kind == OPEN_VALUE || dim_names_an_axis(name->symbol))
            text_printf(&text, "%s%s is %s", i ? ", and " : "; ", place, dim_text(ctx, size));
        else
            text_printf(&text, "%s%s makes %s %s", i ? ", and " : "; ", place, dim_text(ctx, name->symbol),
                        dim_text(ctx, size));
    }
    if (!job->opening->inputs.count)
        return (struct finding){NO, RULE_CONDITION, .path = "", .reason = reason};
    struct entry taken = job->opening->inputs.items[input], given = {taken.name, job->call->inputs[input].type};
    struct finding finding = entry_finding(ctx, ENTRY_INPUT, "condition", &taken, &given, text_end(&text));
    finding.fix = "pad or resize the input until that holds";
    return finding;
}

/* ---- Walking ---- */

/* The sizes at which the graph was traced, under the open names. */
static const struct solution *open_example(struct context *ctx, const struct opening *opening,
                                           const struct solution *example)
{
    struct solution *open = scratch_copy(ctx, &(struct solution){.sizes = example->sizes}, sizeof *open);
    for (size_t i = 0; i < example->symbols.count; i++)
        PUSH(ctx, &open->symbols, opening_lookup(ctx, example->symbols.items[i], (void *)opening));
    return open;
}

static struct behaviour walk_call(struct context *ctx, struct calling *job, unsigned wishes)
{
    const struct program *program = job->model->program;
    struct walk_options *options = &job->model->options;
    /* Declared types speak of the names that are fixed, so those must still be the inputs'. */
    const struct walk_input *inputs =
        job->call->fixed.symbols.count ? call_of_names(ctx, job->opening, NULL).inputs : job->call->inputs;
    *options = (struct walk_options){inputs,
                                     .fixed = job->call->fixed,
                                     .declared = options->declared,
                                     .setting = options->setting,
                                     .checks_declarations = wishes & WITH_DECLARATIONS,
                                     .measures = wishes & WITH_BYTES,
                                     .counts_products = wishes & WITH_PRODUCTS,
                                     .keeps_activations = wishes & WITH_ACTIVATIONS,
                                     .keeps_values = wishes & WITH_VALUES};
    for (size_t i = 0; i < job->opening->names.count; i++) {
        const struct open_name *name = job->opening->names.items[i];
        if (name->kind == OPEN_SIZE && (program->example || dim_range(name->symbol).min != 1))
            options->declared_size = opening_lookup;
    }
    options->declared_state = (void *)job->opening;
    if (program->example && !job->call->binder->bindings.count)
        options->example = open_example(ctx, job->opening, program->example);

    finding_vector findings = {0};
    struct behaviour behaviour = {.guards =
                                      guards_at(ctx, &program->guards, called_size, job, &options->guards, &findings)};
    const struct loader *loader = job->model->interface.format ? job->model->interface.format->loader : NULL;
    options->uses = loader ? NEW(ctx, use_vector, 1) : NULL;
    behaviour.cases = walk_cases(ctx, program, options);
    if (loader)
        behaviour.needs = loader->list_needs(ctx, program, options->uses);
    for (size_t i = 0; i < behaviour.cases.count; i++)
        for (size_t j = 0; j < findings.count; j++)
            add_finding(ctx, &behaviour.cases.items[i], findings.items[j]);
    return behaviour;
}

struct walking {
    struct calling calling;
    unsigned wishes;
    struct behaviour behaviour;
};

static void walk_briefly(struct context *ctx, void *argument)
{
    struct walking *job = argument;
    job->behaviour = walk_call(ctx, &job->calling, job->wishes);
}

struct behaviour behaviour_at(struct context *ctx, struct model *model, const struct model_call *call, unsigned wishes)
{
    if (!model_program(ctx, model))
        return behaviour_by_formulas(ctx, model, call);
    struct walking job = {{model, model_opening(ctx, model), call}, wishes};
    if (model->question != ctx->question)
        model->walks.count = 0;
    model->question = ctx->question;
    for (size_t i = 0; !call->fixed.symbols.count && i < model->walks.count; i++) {
        const struct remembered_walk *walk = &model->walks.items[i];
        if (!(wishes & ~walk->wishes) && walk->declared == model->options.declared.items &&
            !memcmp(walk->inputs, call->inputs, job.calling.opening->walked * sizeof *call->inputs))
            return walk->behaviour;
    }
    with_brief_scratch(ctx, walk_briefly, &job);
    if (!call->fixed.symbols.count)
        PUSH(ctx, &model->walks, {call->inputs, wishes, model->options.declared.items, job.behaviour});
    return job.behaviour;
}

/* ---- Formulas ---- */

struct finding outdated_finding(struct context *ctx, const struct model *model)
{
    return (struct finding){UNKNOWN, RULE_OUTDATED, .path = "/version",
                            .reason =
                                formatted(ctx, "%s is of version 1, which does not say what the graph needs and gives",
                                          model->path ? path_shown(model->path) : "the interface"),
                            .fix = formatted(ctx, "save it again: shaped model --json MODEL > %s",
                                             model->path && strcmp(model->path, "-") != 0 ? model->path : "FILE")};
}

struct behaviour behaviour_when_open(struct context *ctx, struct model *model, unsigned wishes)
{
    if (model_program(ctx, model)) {
        struct model_call call = call_of_names(ctx, model_opening(ctx, model), NULL);
        return behaviour_at(ctx, model, &call, wishes);
    }
    if (model->saved)
        return *model->saved;
    struct behaviour behaviour = {0};
    PUSH(ctx, &behaviour.cases, {.runs = YES});
    if (model->outdated)
        add_finding(ctx, behaviour.cases.items, outdated_finding(ctx, model));
    return behaviour;
}

/* Sets `*condition` to it in the call's names. One that divides by zero there does not hold. */
static enum truth holds_at(struct context *ctx, const struct calling *job, struct condition *condition)
{
    struct condition called = {0};
    for (int i = 0; i < condition->count; i++) {
        struct comparison part = condition->any[i];
        if (!dim_would_divide_by_zero(ctx, part.left, binder_lookup, job->call->binder) &&
            !dim_would_divide_by_zero(ctx, part.right, binder_lookup, job->call->binder))
            called.any[called.count++] = part;
    }
    *condition = condition_substitute(ctx, called, binder_lookup, job->call->binder);
    return called.count ? condition_simplify(ctx, condition) : NO;
}

/* Appends those that the call leaves open. Returns those that it makes false. */
static requirement_vector rewrite(struct context *ctx, const struct calling *job, const requirement_vector *from,
                                  requirement_vector *to)
{
    requirement_vector unmet = {0};
    for (size_t i = 0; i < from->count; i++) {
        struct requirement requirement = from->items[i];
        enum truth holds = holds_at(ctx, job, &requirement.condition);
        if (holds != YES)
            PUSH(ctx, holds == NO ? &unmet : to, holds == NO ? from->items[i] : requirement);
    }
    return unmet;
}

static struct finding unmet_finding(struct context *ctx, const struct calling *job, const struct requirement *unmet,
                                    const char *who)
{
    dim_vector names = {0};
    condition_collect_symbols(ctx, &unmet->condition, &names);
    return call_finding(ctx, job, &names,
                        formatted(ctx, "%s needs %s%s%s", who, condition_text(ctx, &unmet->condition),
                                  unmet->node ? " at " : "", unmet->node ? unmet->node : ""));
}

static struct finding dead_case_finding(struct context *ctx, const struct calling *job, const struct graph_case *open)
{
    dim_vector names = {0};
    for (size_t i = 0; i < open->when.count; i++)
        condition_collect_symbols(ctx, &open->when.items[i].condition, &names);
    return call_finding(ctx, job, &names,
                        formatted(ctx, "the graph cannot run where %s: %s", requirements_text(ctx, &open->when),
                                  finding_text(ctx, case_refusal(open))));
}

/* Returns false if the call lies outside the case. */
static bool rewrite_case(struct context *ctx, const struct calling *job, const struct graph_case *open, bool ever_runs,
                         struct graph_case *found)
{
    *found = (struct graph_case){.runs = open->runs, .approximate = open->approximate, .unusual = open->unusual};
    if (rewrite(ctx, job, &open->when, &found->when).count)
        return false;
    if (open->runs == NO && ever_runs) {
        add_finding(ctx, found, dead_case_finding(ctx, job, open));
        return true;
    }
    /* Each input has one finding, so that to waive it hides nothing about another. */
    requirement_vector unmet =
        open->runs == NO ? (requirement_vector){0} : rewrite(ctx, job, &open->requires, &found->requires);
    struct table blamed = {0};
    for (size_t i = 0; i < unmet.count; i++) {
        struct finding finding = unmet_finding(ctx, job, &unmet.items[i], "the graph");
        if (!table_put_name(ctx, &blamed, finding.path, job))
            add_finding(ctx, found, finding);
    }
    if (unmet.count)
        return true;
    for (size_t i = 0; i < open->findings.count; i++) {
        struct finding finding = open->findings.items[i];
        if (job->opening->vague && !strcmp(finding.rule, RULE_DATA_SIZE))
            add_finding(ctx, found,
                        (struct finding){UNKNOWN, RULE_NO_FORMULA, .path = finding.path, .node = finding.node,
                                         .op = finding.op, .reason = finding.reason, .fix = FIX_ASK_FILE});
        else
            PUSH(ctx, &found->findings, finding);
    }
    if ((unmet = rewrite(ctx, job, &open->branches, &found->branches)).count) {
        struct finding finding = unmet_finding(ctx, job, unmet.items, "a branch that data may choose");
        finding.verdict = UNKNOWN;
        finding.fix = FIX_ASK_FILE;
        add_finding(ctx, found, finding);
    }
    size_t count = open->outputs ? job->model->interface.outputs.count : 0;
    found->outputs = count ? NEW(ctx, const struct type *, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const struct type *type = type_substitute(ctx, open->outputs[i], binder_lookup, job->call->binder);
        found->outputs[i] = type ? type_outline(ctx, type) : type_plain(KIND_ANY);
    }
    return true;
}

/* Why a saved graph's formulas do not cover the call, or NULL. */
static const char *beyond_formulas(struct context *ctx, const struct calling *job)
{
    for (size_t i = 0; i < job->opening->names.count; i++) {
        const struct open_name *name = job->opening->names.items[i];
        struct dim size = binder_lookup(ctx, name->symbol, job->call->binder);
        if (name->takes_less && dim_bounds(ctx, size).min < dim_range(name->symbol).min && !dim_has_fresh(size))
            return formatted(ctx, "%s below %lld", opening_place(ctx, job->opening, name),
                             (long long)dim_range(name->symbol).min);
        if (name->kind == OPEN_VALUE && dim_is_static(size) && size.value > INT32_MAX)
            return formatted(ctx, "%s above %d", opening_place(ctx, job->opening, name), INT32_MAX);
    }
    const struct interface *interface = &job->model->interface;
    for (size_t i = 0; i < interface->overridable.count; i++) {
        const struct dim *open = job->opening->inputs.items[interface->inputs.count + i].passed;
        if (interface->overridable.items[i].decides_sizes && dim_is(*open, 0) &&
            !dim_is(job->call->inputs[interface->inputs.count + i].passed, 0))
            return formatted(ctx, "a value in place of \"%s\", whose default decides sizes",
                             interface->overridable.items[i].name);
    }
    return NULL;
}

struct rewriting {
    struct calling job;
    struct behaviour open, called;
};

static void rewrite_cases(struct context *ctx, void *argument)
{
    struct rewriting *all = argument;
    requirement_vector guards = {0};
    finding_vector findings = {0};
    all->called.guards = guards_at(ctx, &all->open.guards, called_size, &all->job, &guards, &findings);
    for (size_t i = 0; i < all->open.cases.count; i++) {
        struct graph_case found;
        if (!rewrite_case(ctx, &all->job, &all->open.cases.items[i], behaviour_runs(&all->open) != NO, &found))
            continue;
        for (size_t j = 0; j < guards.count; j++)
            PUSH(ctx, &found.requires, guards.items[j]);
        for (size_t j = 0; found.runs != NO && j < findings.count; j++)
            add_finding(ctx, &found, findings.items[j]);
        PUSH(ctx, &all->called.cases, found);
    }
}

struct behaviour behaviour_by_formulas(struct context *ctx, struct model *model, const struct model_call *call)
{
    struct rewriting all = {{model, model_opening(ctx, model), call}, behaviour_when_open(ctx, model, 0)};
    const char *beyond = model_has_graph(model) ? beyond_formulas(ctx, &all.job) : NULL;
    if (!beyond && !attempt(ctx, rewrite_cases, &all)) {
        if (ctx->fault.kind != FAULT_INVALID && !fault_is_algebraic(&ctx->fault))
            fail_again(ctx);
        beyond = formatted(ctx, "these sizes: %s", ctx->fault.detail);
    }
    all.called.needs = all.open.needs;
    if (!beyond && all.called.cases.count)
        return all.called;
    struct behaviour unknown = {.needs = all.open.needs};
    PUSH(ctx, &unknown.cases, {.runs = YES, .approximate = true});
    add_finding(ctx, unknown.cases.items,
                (struct finding){UNKNOWN, RULE_NO_FORMULA, .path = "", .fix = FIX_ASK_FILE,
                                 .reason = formatted(ctx, "the saved interface has no formula for %s",
                                                     beyond ? beyond : "these sizes")});
    return unknown;
}

struct behaviour behaviour_briefly(struct context *ctx, struct model *model, const struct model_call *call)
{
    struct behaviour rewritten = behaviour_by_formulas(ctx, model, call);
    bool exact = behaviour_runs(&rewritten) != UNKNOWN;
    for (size_t i = 0; i < rewritten.cases.count; i++)
        exact &= !rewritten.cases.items[i].approximate;
    return exact ? rewritten : behaviour_at(ctx, model, call, 0);
}

const char *behaviour_loads(struct context *ctx, const struct model *model, const struct behaviour *behaviour,
                            finding_vector *findings)
{
    const struct format *format = model->interface.format;
    if (format && format->loader && (model_has_graph(model) || model->outdated))
        return behaviour->needs.count
                   ? format->loader->judge(ctx, &behaviour->needs, model->runtime, &model->file, findings)
                   : NULL;
    if (model->runtime)
        fail(ctx, NO_RUNTIME_TO_ASK);
    return NULL;
}

/* ---- Outputs ---- */

/* A dim_lookup for a declared output. A label that no input has says nothing; any other such name is tied to itself. */
static struct dim declared_output_size(struct context *ctx, struct dim symbol, void *state)
{
    const struct calling *job = state;
    if (opening_find(ctx, job->opening, opening_lookup(ctx, symbol, (void *)job->opening)))
        return called_size(ctx, symbol, state);
    if (format_has(job->model->interface.format, NAMES_ARE_LABELS))
        return dim_unknown();
    const struct size_binding *known = binder_find(job->call->binder, symbol);
    return (known ? known
                  : binder_set(job->call->binder, (struct size_binding){symbol, dim_fresh(ctx, dim_range(symbol))}))
        ->size;
}

const struct dim *output_value_at(struct context *ctx, struct model *model, const struct model_call *call, size_t index)
{
    const struct dim *declared = model->interface.outputs.items[index].value;
    if (!declared)
        return NULL;
    struct calling job = {model, model_opening(ctx, model), call};
    return scratch_copy(ctx, (struct dim[]){dim_substitute(ctx, *declared, declared_output_size, &job)},
                        sizeof *declared);
}

/* A named run stands for the dimensions that the call has in its place. */
static const struct type *with_runs(struct context *ctx, const struct type *leaf, void *binder)
{
    if (leaf->kind != KIND_TENSOR || tensor_is_ranked(&leaf->tensor) || leaf->tensor.rank == RANK_UNKNOWN)
        return leaf;
    dim_vector shape = {0};
    for (int i = 0; i < leaf->tensor.rank; i++) {
        const struct size_binding *run =
            dim_is_run(leaf->tensor.shape[i]) ? binder_find(binder, leaf->tensor.shape[i]) : NULL;
        for (int j = 0; j < (run ? run->run_length : 1); j++)
            PUSH(ctx, &shape, run ? run->run[j] : leaf->tensor.shape[i]);
    }
    return type_tensor(
        ctx, &(struct tensor){leaf->tensor.dtype, (int)shape.count, shape.items, .device = leaf->tensor.device});
}

const struct type *output_at(struct context *ctx, struct model *model, const struct model_call *call,
                             const struct graph_case *found, size_t index)
{
    struct calling job = {model, model_opening(ctx, model), call};
    const struct type *declared =
        type_substitute(ctx, model->interface.outputs.items[index].type, declared_output_size, &job);
    declared = declared ? type_map(ctx, declared, HAS_NAMED_DIMS, with_runs, call->binder) : NULL;
    const struct type *inferred = found->outputs ? type_outline(ctx, found->outputs[index]) : type_plain(KIND_ANY);
    if (inferred->kind == KIND_ANY)
        return declared || !found->outputs ? declared : inferred;
    if (!declared || declared->kind == KIND_ANY)
        return inferred;
    if (!(inferred->traits & HAS_SHAPES) || inferred == type_outline(ctx, declared))
        return declared;
    if (inferred->kind != KIND_TENSOR || declared->kind != KIND_TENSOR)
        return inferred;
    struct tensor tensor = inferred->tensor;
    tensor.device = declared->tensor.device;
    return type_tensor(ctx, &tensor);
}
