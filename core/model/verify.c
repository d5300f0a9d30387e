/* model/verify.c: a model's behaviour at open or fixed sizes, held against what it declares. */
#include "model/judge.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/why.h"
#include "graph/facts.h"
#include "model/functions.h"
#include "model/stated_shapes.h"
#include "tensor/premises.h"

#include <inttypes.h>

/* ---- Fixing sizes ---- */

static _Noreturn void fail_unknown_name(struct context *ctx, const struct opening *opening, const char *wanted)
{
    enum { MOST_LISTED = 8 };
    struct text known = {.ctx = ctx};
    struct suggestion nearest = suggest_start(wanted, strlen(wanted));
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        suggest_offer(&nearest, dim_name(name->symbol));
        if (i < MOST_LISTED)
            text_printf(&known, "%s%.40s", i ? ", " : "", dim_name(name->symbol));
        if (i < MOST_LISTED && name->axis >= 0 && !dim_names_an_axis(name->symbol))
            text_printf(&known, " (%.40s[%d])", opening->inputs.items[name->input].name, name->axis);
    }
    fail(ctx, "no input has a dimension \"%.80s\"; %s%s%s", wanted,
         known.size ? "they have " : "all their sizes are fixed", text_end(&known), suggest_phrase(ctx, &nearest));
}

/* A .pt2 has lost its author's names. "batch" is then the first input's first axis, and "seq" the second of token ids.
 */
static struct dim usually_named(const struct opening *opening, const char *wanted)
{
    int axis = !strcmp(wanted, "batch") ? 0 : !strcmp(wanted, "seq") ? 1 : -1;
    const struct type *first = opening->inputs.count ? type_passed(opening->inputs.items[0].type) : NULL;
    if (axis < 0 || !first || first->kind != KIND_TENSOR || first->tensor.rank <= axis ||
        !dim_is_symbol(first->tensor.shape[axis]) ||
        (axis && (first->tensor.rank != 2 || dtype_category(first->tensor.dtype) != CATEGORY_INT)))
        return dim_unknown();
    const char *own = dim_name(first->tensor.shape[axis]);
    return own[0] == 's' && own[1] && !own[1 + strspn(own + 1, "0123456789")] ? first->tensor.shape[axis]
                                                                              : dim_unknown();
}

struct dim dimension_named(struct context *ctx, const struct opening *opening, const char *wanted)
{
    const struct open_name *name = opening_named(ctx, opening, wanted);
    if (name)
        return name->symbol;
    FOR_EACH (const struct entry, input, &opening->inputs) {
        const struct type *type = type_passed(input->type);
        if (!starts_with(wanted, input->name))
            continue;
        if (input->value && !wanted[strlen(input->name)])
            return *input->value;
        for (int axis = 0; type->kind == KIND_TENSOR && axis < type->tensor.rank; axis++)
            if (!strcmp(wanted + strlen(input->name), formatted(ctx, "[%d]", axis)))
                return type->tensor.shape[axis];
    }
    struct dim usual = usually_named(opening, wanted);
    if (dim_is_unknown(usual))
        fail_unknown_name(ctx, opening, wanted);
    return usual;
}

static bool is_taken(const struct open_name *name, struct dim size)
{
    struct range range = dim_range(name->symbol);
    return dim_is_static(size) && size.value <= range.max &&
           (size.value >= range.min || (name->takes_less && size.value >= 0));
}

struct model_call call_at_sizes(struct context *ctx, const struct opening *opening, size_vector fixed,
                                finding_vector *errors)
{
    struct binder solved = {ctx}, *kept = scratch_copy(ctx, &solved, sizeof solved);
    for (size_t i = 0; i < fixed.count; i++)
        PUSH(ctx, &solved.equations, {dimension_named(ctx, opening, fixed.items[i].name), fixed.items[i].size});
    binder_solve(&solved);
    struct solution sizes = {.sizes = NEW(ctx, int64_t, opening->names.count)};
    for (size_t i = 0; i < fixed.count; i++) {
        const struct size_equation *equation = &solved.equations.items[i];
        struct formal_names names = binder_names(&solved, equation);
        if (names.unbound.count && equation->solved != NO)
            fail(ctx, "%.80s is %s, and one size does not fix its names; fix each of them", fixed.items[i].name,
                 dim_text(ctx, equation->formal));
        bool possible =
            !names.unbound.count && !names.undefined && dim_same(binder_expected(&solved, equation), equation->actual);
        for (size_t j = 0; possible && j < names.all.count; j++)
            possible = is_taken(opening_find(ctx, opening, names.all.items[j]),
                                binder_lookup(ctx, names.all.items[j], &solved));
        for (size_t j = 0; possible && j < names.all.count; j++) {
            if (binder_find(kept, names.all.items[j]))
                continue;
            sizes.sizes[sizes.symbols.count] = binder_set(kept, *binder_find(&solved, names.all.items[j]))->size.value;
            PUSH(ctx, &sizes.symbols, names.all.items[j]);
        }
        if (possible)
            continue;
        struct text reason = {.ctx = ctx};
        text_printf(&reason, "%s cannot be %" PRId64 ": the inputs have it as ", fixed.items[i].name,
                    equation->actual.value);
        dim_write(&reason, dim_substitute(ctx, equation->formal, binder_lookup, kept), DIM_RANGES);
        PUSH(ctx, errors,
             {NO, "input-range", .path = formatted(ctx, "/dim%s", pointer_step(ctx, fixed.items[i].name)),
              .reason = text_end(&reason)});
    }
    struct model_call call = call_of_names(ctx, opening, kept);
    call.fixed = sizes;
    size_t variants = sizes.symbols.count ? variant_count(opening) : 0, variant = 0;
    while (variant < variants && !variant_agrees(ctx, opening, variant, &call))
        variant++;
    if (variants && variant == variants)
        PUSH(ctx, errors,
             {NO, "input-shapes", .path = "/dim", .reason = "no enumerated shapes have the sizes that are fixed"});
    return call;
}

/* ---- Dynamic sizes that are not ---- */

/* The node that leaves the name one size in every case that runs, or NULL. A name that only equals another is reported
 * there. */
static const char *pinned_by(struct context *ctx, const struct opening *opening, const struct behaviour *behaviour,
                             struct dim symbol, struct dim *size)
{
    const char *node = NULL;
    bool first = true;
    for (size_t i = 0; i < behaviour->cases.count; i++) {
        const struct graph_case *found = &behaviour->cases.items[i];
        if (found->runs == NO)
            continue;
        if (!found->details)
            return NULL;
        struct facts *facts = found->details->facts;
        const struct name_record *record = facts_record(facts, symbol);
        struct dim own = facts_apply(ctx, symbol, facts), equal = facts_restore(ctx, record->current, facts);
        if (!dim_is_static(own) || (!first && !dim_same(own, *size)) ||
            (dim_is_symbol(equal) && opening_find(ctx, opening, equal)))
            return NULL;
        *size = own;
        first = false;
        for (size_t j = 0; !record->node && !node && j < found->when.count; j++)
            node = condition_mentions(&found->when.items[j].condition, symbol) ? found->when.items[j].node : NULL;
        node = node ? node : record->node;
    }
    return node;
}

static bool is_nominal(struct context *ctx, struct model *model, struct dim symbol)
{
    const struct program *program = model_program(ctx, model);
    return program && program->operators->is_nominal && program->operators->is_nominal(dim_name(symbol));
}

static const char *dimension_path(struct context *ctx, struct dim symbol)
{
    return formatted(ctx, "/dimensions%s", pointer_step(ctx, dim_name(symbol)));
}

/* A saved interface has such findings for every name, whichever the question fixes. */
static bool is_about_a_fixed_size(struct context *ctx, const struct finding *finding, const struct model_call *call)
{
    for (size_t i = 0; !strcmp(finding->rule, RULE_DECLARED_DYNAMIC) && i < call->fixed.symbols.count; i++)
        if (!strcmp(finding->path, dimension_path(ctx, call->fixed.symbols.items[i])))
            return true;
    return false;
}

static void add_pinned(struct context *ctx, struct model *model, const struct model_call *call,
                       const struct behaviour *behaviour, finding_vector *findings)
{
    const struct opening *opening = model_opening(ctx, model);
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        struct range range = dim_range(name->symbol);
        struct dim size, open_size;
        const char *node = name->kind != OPEN_SIZE || name->input >= model->interface.inputs.count ||
                                   range.min == range.max || opening->inputs.items[name->input].shape_count ||
                                   binder_find(call->binder, name->symbol)
                               ? NULL
                               : pinned_by(ctx, opening, behaviour, name->symbol, &size);
        /* One that only follows from the sizes that were fixed is dynamic all the same. */
        struct behaviour open = node && call->fixed.symbols.count ? behaviour_when_open(ctx, model, 0) : *behaviour;
        if (node && !is_nominal(ctx, model, name->symbol) && pinned_by(ctx, opening, &open, name->symbol, &open_size))
            PUSH(ctx, findings,
                 {NO, RULE_DECLARED_DYNAMIC, .path = dimension_path(ctx, name->symbol), .node = node,
                  .reason = formatted(ctx, "%s is declared dynamic, but this node works only when it is %" PRId64,
                                      dim_name(name->symbol), size.value),
                  .fix = "export it again with that size computed from the input, or declare it fixed"});
    }
}

struct behaviour model_behaviour_to_save(struct context *ctx, struct model *model)
{
    struct behaviour behaviour = behaviour_when_open(ctx, model, WITH_DECLARATIONS);
    if (!model_program(ctx, model))
        return behaviour;
    struct model_call call = call_of_names(ctx, model_opening(ctx, model), NULL);
    finding_vector added = {0};
    add_pinned(ctx, model, &call, &behaviour, &added);
    behaviour.cases.items =
        scratch_copy(ctx, behaviour.cases.items, behaviour.cases.count * sizeof *behaviour.cases.items);
    struct graph_case *holder = (struct graph_case *)leading_case(&behaviour);
    finding_vector all = {0};
    findings_append(ctx, &all, &holder->findings);
    findings_append(ctx, &all, &added);
    holder->findings = all;
    return behaviour;
}

/* ---- The answer ---- */

static void add_about_declarations(struct context *ctx, const struct behaviour *behaviour, finding_vector *findings)
{
    const struct graph_case *usual = leading_case(behaviour);
    for (size_t i = 0; i < usual->findings.count; i++)
        if (finding_is_about_declarations(&usual->findings.items[i]))
            PUSH(ctx, findings, usual->findings.items[i]);
}

/* The types of what a walk kept for each case, joined. */
static const struct type **joined_types(struct context *ctx, const struct summary *summary, size_t count, bool values)
{
    const struct type **joined = NEW(ctx, const struct type *, count),
                      **each = NEW(ctx, const struct type *, summary->cases.count);
    struct table known = {0};
    for (size_t index = 0; index < count; index++) {
        for (size_t i = 0; i < summary->cases.count; i++) {
            const struct walk_details *details = summary->cases.items[i]->details;
            each[i] = !details ? type_plain(KIND_ANY) : values ? details->values[index] : details->inputs[index];
        }
        size_t size = summary->cases.count * sizeof *each;
        if (summary->cases.count == 1)
            joined[index] = each[0];
        else if (!(joined[index] = table_get(ctx, &known, each, size)))
            table_put(ctx, &known, scratch_copy(ctx, each, size), size, joined[index] = summary_join(summary, each));
    }
    return joined;
}

static void add_details(struct context *ctx, struct model *model, const struct model_call *call,
                        struct verification *found)
{
    const struct summary *summary = &found->summary;
    size_t inputs = model->interface.inputs.count;
    found->details = summary->cases.items[0]->details;
    found->inputs = joined_types(ctx, summary, found->details ? inputs : 0, false);
    if (!found->details) {
        found->inputs = NEW(ctx, const struct type *, inputs);
        for (size_t i = 0; i < inputs; i++)
            found->inputs[i] = call->inputs[i].type;
        return;
    }
    found->values = joined_types(ctx, summary, found->details->value_count, true);
    found->peak_activation_bytes = summary_peak(summary);
}

void behaviour_drop_unusual(struct context *ctx, struct behaviour *behaviour)
{
    bool usually_runs = false;
    for (size_t i = 0; i < behaviour->cases.count; i++)
        usually_runs |= behaviour->cases.items[i].runs != NO && !behaviour->cases.items[i].unusual;
    if (!usually_runs)
        return;
    behaviour->cases.items =
        scratch_copy(ctx, behaviour->cases.items, behaviour->cases.count * sizeof *behaviour->cases.items);
    FOR_EACH (struct graph_case, found, &behaviour->cases) {
        if (!found->unusual)
            continue;
        found->runs = NO;
        found->findings = (finding_vector){0};
        PUSH(ctx, &found->findings,
             {NO, RULE_CONDITION, .path = "", .reason = "", .node = found->when.items[found->when.count - 1].node});
    }
}

struct verification model_verify(struct context *ctx, struct model *model, size_vector fixed, unsigned wishes)
{
    const struct program *program = model_program(ctx, model);
    finding_vector before = {0}, after = {0};
    struct model_call call = call_at_sizes(ctx, model_opening(ctx, model), fixed, &before);
    bool is_open = !call.fixed.symbols.count;

    /* An exporter declares the types of its trace, which sizes far from that need not have. */
    bool apart = !is_open && (!program || program->example);
    struct behaviour behaviour = is_open ? behaviour_when_open(ctx, model, wishes | WITH_DECLARATIONS)
                                         : behaviour_at(ctx, model, &call, wishes | (apart ? 0 : WITH_DECLARATIONS));
    if (apart && program) {
        struct behaviour open = behaviour_when_open(ctx, model, WITH_DECLARATIONS);
        add_about_declarations(ctx, &open, &before);
    }
    if (program && !model->file.source)
        behaviour_drop_unusual(ctx, &behaviour);
    if (program)
        add_pinned(ctx, model, &call, &behaviour, &after);
    if (behaviour_runs(&behaviour) != NO)
        check_variants(ctx, model, &call, &after);
    if (behaviour_runs(&behaviour) != NO && !findings_first(&after, NO))
        check_default_shapes(ctx, model, NO, &after);
    struct verification found = {summarise(ctx, model, &call, &behaviour)};
    FOR_EACH (const struct finding, finding, &found.summary.findings)
        if (!is_about_a_fixed_size(ctx, finding, &call))
            PUSH(ctx, &before, *finding);
    findings_append(ctx, &before, &after);
    found.needs = behaviour_loads(ctx, model, &behaviour, &before);
    for (size_t i = 0; i < model->interface.other_functions.count; i++) {
        const char *name = model->interface.other_functions.items[i];
        struct verification other = model_verify(ctx, model_function(ctx, model, name), (size_vector){0}, 0);
        findings_of_function(ctx, &before, &other.summary.findings, name);
    }
    found.summary.findings = before;
    add_details(ctx, model, &call, &found);
    return found;
}
