/* model/cost.c: adding up a walk's products and bytes, whole and by operator and module. */
#include "model/cost.h"

#include "base/text.h"
#include "base/why.h"
#include "graph/facts.h"
#include "model/functions.h"
#include "model/stated_shapes.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "tensor/sum.h"

#include <ctype.h>
#include <stdlib.h>

/* A size other than a batch's, for comparing formulas. */
enum { SAMPLE_SIZE = 256 };

static const char no_module[] = "(no module)";

/* ---- Samples ---- */

static struct solution sample_of(struct context *ctx, const struct opening *opening, const struct model_call *call)
{
    struct solution sample = {.sizes = NEW(ctx, int64_t, opening->names.count)};
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        struct range range = dim_range(name->symbol);
        if (name->kind == OPEN_PRESENCE || binder_find(call->binder, name->symbol))
            continue;
        sample.sizes[sample.symbols.count] = lesser(greater(name->axis ? SAMPLE_SIZE : 1, range.min), range.max);
        PUSH(ctx, &sample.symbols, name->symbol);
    }
    return sample;
}

static double sampled(struct context *ctx, struct dim size, const struct solution *sample)
{
    return dim_would_divide_by_zero(ctx, size, solution_lookup, (void *)sample)
               ? 0
               : (double)dim_substitute(ctx, size, solution_lookup, (void *)sample).value;
}

/* ---- Modules ---- */

/* "/encoder/layer.0/MatMul" is in "encoder.layer.0". An exporter repeats a list's name before each of its items. */
static const char *module_of_label(struct context *ctx, const char *label)
{
    struct text name = {.ctx = ctx};
    for (const char *at = label + 1, *end; (end = strchr(at, '/')); at = end + 1) {
        size_t size = (size_t)(end - at);
        if (strncmp(end + 1, at, size) != 0 || end[1 + size] != '.')
            text_printf(&name, "%s%.*s", name.size ? "." : "", (int)size, at);
    }
    return name.size ? text_end(&name) : NULL;
}

static const char *module_of(struct context *ctx, const struct program *program, const struct node *node)
{
    const char *module = node->origin && program->module_of ? program->module_of(ctx, node->origin) : NULL;
    if (!module && node->label && node->label[0] == '/')
        module = module_of_label(ctx, node->label);
    for (size_t i = 0; !module && i < node->argument_count; i++) {
        const struct variable *weight = node->arguments[i].variable;
        const char *dot = weight && weight->stored ? strrchr(weight->name, '.') : NULL;
        module = dot ? scratch_string(ctx, weight->name, (size_t)(dot - weight->name)) : NULL;
    }
    return module && *module ? module : no_module;
}

/* With `*` for each part that is a number. */
static const char *folded_name(struct context *ctx, const char *name)
{
    struct text folded = {.ctx = ctx};
    for (const char *at = name; *at;) {
        size_t digits = at > name && !strchr("._/", at[-1]) ? 0 : strspn(at, "0123456789");
        bool is_number = digits && strchr("./", at[digits]);
        text_char(&folded, (char)(is_number ? '*' : *at));
        at += is_number ? digits : 1;
    }
    return text_end(&folded);
}

/* ---- Flops ---- */

struct tally {
    part_vector parts;
    struct table places, members;
};

static void add_to(struct context *ctx, struct tally *tally, const char *name, const void *member, size_t size,
                   struct dim flops)
{
    const size_t *place = table_get_name(ctx, &tally->places, name);
    if (!place) {
        table_put_name(ctx, &tally->places, name, place = scratch_copy(ctx, &tally->parts.count, sizeof *place));
        PUSH(ctx, &tally->parts, {name});
    }
    struct cost_part *part = &tally->parts.items[*place];
    part->count += !table_put(ctx, &tally->members, member, size, name);
    part->flops = dim_add(ctx, part->flops, flops);
}

static int by_share(const void *a, const void *b)
{
    const struct cost_part *left = a, *right = b;
    return left->share == right->share ? strcmp(left->name, right->name) : left->share < right->share ? 1 : -1;
}

static part_vector ranked(struct context *ctx, part_vector parts, struct dim total, const struct solution *sample)
{
    double all = sampled(ctx, total, sample);
    for (size_t i = 0; all > 0 && i < parts.count; i++)
        parts.items[i].share = sampled(ctx, parts.items[i].flops, sample) / all;
    if (parts.count)
        qsort(parts.items, parts.count, sizeof *parts.items, by_share);
    return parts;
}

struct counting {
    const struct program *program;
    const struct walk_details *details;
    struct cost *cost; /* if its parts are wanted */
    struct dim total;
    const struct node *uncounted;
};

static void count_flops(struct context *ctx, void *argument)
{
    struct counting *job = argument;
    struct facts *facts = job->details->facts;
    struct tally operators = {0}, modules = {0};
    struct table known = {0};
    for (size_t i = 0; i < job->details->products.count; i++) {
        const struct product_count *product = &job->details->products.items[i];
        size_t size = (size_t)product->count * sizeof *product->sizes;
        const struct dim *flops = table_get(ctx, &known, product->sizes, size);
        if (!flops) {
            struct dim count = dim_mul(ctx, dim_of(2), dim_product(ctx, product->sizes, (size_t)product->count));
            count = facts_restore(ctx, facts_apply(ctx, count, facts), facts);
            table_put(ctx, &known, product->sizes, size, flops = scratch_copy(ctx, &count, sizeof count));
        }
        if (dim_is_unknown(*flops) || dim_has_fresh(*flops)) {
            job->uncounted = job->uncounted ? job->uncounted : product->node;
            continue;
        }
        job->total = dim_add(ctx, job->total, *flops);
        if (!job->cost)
            continue;
        const char *module = module_of(ctx, job->program, product->node);
        add_to(ctx, &operators, node_operator(ctx, product->node), &product->node, sizeof product->node, *flops);
        add_to(ctx, &modules, folded_name(ctx, module), module, strlen(module), *flops);
    }
    if (job->cost) {
        job->cost->operators = ranked(ctx, operators.parts, job->total, &job->cost->sample);
        job->cost->modules = ranked(ctx, modules.parts, job->total, &job->cost->sample);
    }
}

static void doubt_flops(struct context *ctx, struct cost *cost, const struct node *node, const char *reason)
{
    struct finding finding = {UNKNOWN, "no-count", .path = "/flops", .reason = reason};
    if (node) {
        finding.node = node_name(node);
        finding.op = node_operator(ctx, node);
    } else {
        finding.fix = "fix more of the sizes";
    }
    PUSH(ctx, &cost->summary.findings, finding);
}

/* Unknown unless every node of the case is counted. */
static struct dim flops_of(struct context *ctx, const struct model *model, const struct graph_case *found,
                           struct cost *cost)
{
    struct counting job = {model->program, found->details, found == cost->summary.cases.items[0] ? cost : NULL};
    if (!found->details)
        return dim_unknown();
    if (!attempt(ctx, count_flops, &job)) {
        if (!fault_is_algebraic(&ctx->fault))
            fail_again(ctx);
        doubt_flops(ctx, cost, NULL, formatted(ctx, "the count cannot be written: %s", ctx->fault.detail));
        return dim_unknown();
    }
    if (job.uncounted)
        doubt_flops(ctx, cost, job.uncounted,
                    "its products have no count: data or no formula decides a size, or the operator is your own");
    cost->flops_are_most |= found->details->products_are_most;
    return job.uncounted || found->details->checked < found->details->nodes ? dim_unknown() : job.total;
}

/* ---- Cases together ---- */

/* One formula if there is one that is right in each case, and otherwise each usual case's. */
static dim_vector joined(struct context *ctx, const struct summary *summary, const struct dim *sizes)
{
    const struct type **types = NEW(ctx, const struct type *, summary->cases.count);
    dim_vector all = {0};
    for (size_t i = 0; i < summary->cases.count; i++) {
        if (dim_is_unknown(sizes[i]))
            return (dim_vector){0};
        types[i] = type_tensor(ctx, &(struct tensor){DTYPE_BOOL, 1, &sizes[i]});
        bool listed = false;
        for (size_t j = 0; j < all.count; j++)
            listed |= dim_same(all.items[j], sizes[i]);
        if (!listed)
            PUSH(ctx, &all, sizes[i]);
    }
    struct dim one = all.count > 1 ? summary_join(summary, types)->tensor.shape[0] : dim_unknown();
    if (!dim_is_unknown(one))
        all = (dim_vector){.items = scratch_copy(ctx, &one, sizeof one), .count = 1};
    return all;
}

/* ---- State ---- */

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strstr(name, *words))
        words++;
    return *words;
}

/* Adds the bytes of those that are caches. Positions and switches have such names too, but a lower rank. */
static struct dim add_caches(struct context *ctx, struct dim total, const entry_vector *entries,
                             const struct type *const *types, const char *const *words)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct type *type = type_passed(types ? types[i] : entries->items[i].type);
        bool is_switch = type->kind == KIND_LITERAL || type->kind == KIND_BOOL || type->kind == KIND_NONE;
        if (is_switch || !has_word(entries->items[i].name, words))
            continue;
        if (type->kind != KIND_TENSOR || !tensor_is_ranked(&type->tensor))
            return dim_unknown();
        if (type->tensor.rank >= 3)
            total = dim_add(ctx, total, tensor_nbytes(ctx, &type->tensor));
    }
    return total;
}

static struct dim state_of(struct context *ctx, struct model *model, const struct graph_case *found)
{
    static const char *const passed[] = {"past", "present", "cache", NULL};
    static const char *const held[] = {"key_cache", "value_cache", "k_cache", "v_cache",
                                       "kv_cache",  "cache_k",     "cache_v", NULL};
    const struct interface *interface = &model->interface;
    if (!found->details)
        return dim_unknown();
    struct dim total = add_caches(ctx, dim_of(0), &interface->outputs, found->outputs, passed);
    if (dim_is(total, 0))
        total = add_caches(ctx, total, &interface->inputs, found->details->inputs, passed);
    for (size_t i = 0; i < model->program->states.count; i++) {
        const struct type *type = model->program->states.items[i]->declared;
        if (type->kind != KIND_TENSOR || !tensor_is_ranked(&type->tensor))
            return dim_unknown();
        total = dim_add(ctx, total, tensor_nbytes(ctx, &type->tensor));
    }
    return add_caches(ctx, total, &model_weights(ctx, model)->weights, NULL, held);
}

/* ---- All together ---- */

struct costing {
    struct model *model;
    struct cost *cost;
};

static void measure_state(struct context *ctx, void *argument)
{
    struct costing *job = argument;
    const struct summary *summary = &job->cost->summary;
    struct dim *sizes = new_dims(ctx, summary->cases.count);
    for (size_t i = 0; i < summary->cases.count; i++)
        sizes[i] = state_of(ctx, job->model, summary->cases.items[i]);
    job->cost->state_bytes = joined(ctx, summary, sizes);
}

static void find_peak_node(struct context *ctx, void *argument)
{
    struct cost *cost = ((struct costing *)argument)->cost;
    const struct walk_details *details = cost->summary.cases.items[0]->details;
    double highest = -1;
    for (size_t i = 0; i < details->peak_nodes.count; i++) {
        double bytes = sampled(ctx, details->peak_activation_bytes.items[i], &cost->sample);
        if (bytes <= highest)
            continue;
        highest = bytes;
        cost->peak_node = details->peak_nodes.items[i];
        cost->sample_peak = details->peak_activation_bytes.items[i];
    }
}

static void trace_memory(struct context *ctx, void *argument)
{
    struct cost *cost = ((struct costing *)argument)->cost;
    const struct walk_details *details = cost->summary.cases.items[0]->details;
    const struct activation *all = details->activations.items;
    size_t count = details->activations.count, time = 0, end = count ? all[count - 1].made : 0;
    int64_t *freed = NEW(ctx, int64_t, end + 1), in_use = 0;
    __typeof__(cost->memory) steps = {0};
    for (size_t i = 0; i < count; i++) {
        for (; time < all[i].made; time++)
            in_use -= freed[time];
        struct dim unit = dim_substitute(ctx, *all[i].unit, solution_lookup, &cost->sample);
        if (!dim_is_static(unit) || unit.value < 0)
            return;
        int64_t bytes = checked_mul(ctx, all[i].bytes, unit.value);
        in_use = checked_add(ctx, in_use, bytes);
        freed[all[i].last_used < end ? all[i].last_used : end] += bytes;
        if (i + 1 == count || all[i + 1].made > time)
            PUSH(ctx, &steps, {all[i].node, in_use});
    }
    cost->memory = steps;
}

struct cost model_cost(struct context *ctx, struct model *model, struct cost_question question)
{
    finding_vector findings = {0};
    struct cost cost = {.sample_peak = dim_unknown(),
                        .call = call_at_sizes(ctx, model_opening(ctx, model), question.fixed, &findings)};
    struct behaviour behaviour = behaviour_at(
        ctx, model, &cost.call, WITH_BYTES | WITH_PRODUCTS | (question.with_memory ? WITH_ACTIVATIONS : 0));
    cost.summary = summarise(ctx, model, &cost.call, &behaviour);
    findings_append(ctx, &findings, &cost.summary.findings);
    if (behaviour_runs(&behaviour) != NO)
        check_default_shapes(ctx, model, UNKNOWN, &findings);
    check_other_functions(ctx, model, &findings);
    cost.summary.findings = findings;
    const struct summary *summary = &cost.summary;
    const struct walk_details *details = summary->cases.items[0]->details;
    if (!details || model->program->unwalked || findings_verdict(&findings) == NO)
        return cost;
    cost.sample = sample_of(ctx, model->opening, &cost.call);
    struct dim *flops = new_dims(ctx, summary->cases.count);
    for (size_t i = 0; i < summary->cases.count; i++)
        flops[i] = flops_of(ctx, model, summary->cases.items[i], &cost);
    cost.flops = joined(ctx, summary, flops);
    cost.flops_are_most |= cost.flops.count > 1;
    PUSH(ctx, &cost.parameter_bytes, details->parameter_bytes);
    cost.peak_activation_bytes = summary_peak(summary);
    void (*const extras[])(struct context *, void *) = {measure_state, find_peak_node, trace_memory};
    for (size_t i = 0; i < COUNT(extras); i++)
        if (!attempt(ctx, extras[i], &(struct costing){model, &cost}) && !fault_is_algebraic(&ctx->fault))
            fail_again(ctx);
    if (question.budget)
        cost_meet_budget(ctx, model, question, &cost);
    return cost;
}
