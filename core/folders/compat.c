/* folders/compat.c: two sets of weights that differ in their files are compared again as they are once loaded. */
#include "folders/folder.h"

#include "folders/design.h"
#include "folders/loading.h"
#include "model/entry_pairs.h"

struct config_reading {
    struct model *model;
    const struct blueprint *blueprint;
};

static void draw_beside(struct context *ctx, void *argument)
{
    struct config_reading *reading = argument;
    struct store *store = reading->model->file.store;
    const char *path = file_beside(ctx, reading->model, CONFIG);
    if (!path)
        return;
    struct design design =
        design_of(ctx, config_read(ctx, store->open(ctx, store, path), path), NULL, &(finding_vector){0});
    const struct blueprint *blueprint =
        design.architecture && !design.has_remote_code ? design_draw(ctx, &design, NULL, DATUM_NONE) : NULL;
    reading->blueprint = blueprint && blueprint->obstacle.verdict == YES ? blueprint : NULL;
}

/* NULL if it has no config that can be followed. */
static const struct blueprint *blueprint_beside(struct context *ctx, struct model *model)
{
    struct config_reading reading = {model};
    if (!attempt(ctx, draw_beside, &reading) && ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    return reading.blueprint;
}

/* Under the model's names, with each tied weight filled in. Returns false if a conversion fails. */
static bool as_loaded(struct context *ctx, const struct blueprint *blueprint, const entry_vector *tensors,
                      struct interface *loaded)
{
    struct loading loading = load_tensors(blueprint, tensors);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        const struct arrival *arrival = &loading.arrivals[i];
        const char *name = blueprint->weights.items[i].name;
        if (arrival->trouble)
            return false;
        if (!arrival->source)
            continue;
        struct tensor tensor = {arrival->source->type->tensor.dtype, arrival->shape.rank, arrival->shape.dims};
        PUSH(ctx, &loaded->weights, {name, type_tensor(ctx, &tensor)});
    }
    for (size_t i = 0; i < loading.unused.count; i++)
        PUSH(ctx, &loaded->weights, *loading.unused.items[i]);
    interface_finish(ctx, loaded);
    return true;
}

/* Leaves out the weights that the model does without, where the other side has none of that name. */
static entry_vector without_optional(struct context *ctx, const struct blueprint *blueprint, const entry_vector *own,
                                     const entry_vector *others)
{
    struct table index = index_entries(ctx, others);
    entry_vector kept = {0};
    for (size_t i = 0; i < own->count; i++)
        if (table_get_name(ctx, &index, own->items[i].name) ||
            !patterns_find(ctx, &blueprint->optional, own->items[i].name))
            PUSH(ctx, &kept, own->items[i]);
    return kept;
}

static struct comparison_report compare(struct context *ctx, struct model *old, struct model *new, bool forward)
{
    struct comparison_report stored = model_compat(ctx, old, new, forward);
    bool renamed = false;
    for (size_t i = 0; i < stored.findings.count; i++)
        renamed |= strcmp(stored.findings.items[i].rule, "weight-resized") != 0 &&
                   strcmp(stored.findings.items[i].rule, "weight-retyped") != 0;
    if (!renamed || !old->interface.weights.count || !new->interface.weights.count || model_has_graph(old) ||
        model_has_graph(new))
        return stored;
    const struct blueprint *before = blueprint_beside(ctx, old), *after = blueprint_beside(ctx, new);
    /* A saved interface or a lone file goes by the other side's config. */
    before = file_beside(ctx, old, CONFIG) ? before : after;
    after = file_beside(ctx, new, CONFIG) ? after : before;
    struct interface was = {0}, is = {0};
    if (!before || !after || !as_loaded(ctx, before, &old->interface.weights, &was) ||
        !as_loaded(ctx, after, &new->interface.weights, &is))
        return stored;
    entry_vector kept = without_optional(ctx, after, &was.weights, &is.weights),
                 added = without_optional(ctx, before, &is.weights, &was.weights);
    struct comparison_report loaded = compare_weights(ctx, &kept, &added);
    return loaded.findings.count < stored.findings.count ? loaded : stored;
}

/* What `verify` says of a folder that has a config; nothing for any other model. */
static finding_vector folder_findings(struct context *ctx, struct model *model)
{
    if (!model->is_folder || !(file_beside(ctx, model, CONFIG) || is_adapter(ctx, model)))
        return (finding_vector){0};
    return weights_verify(ctx, model, &(struct weights_question){0}).findings;
}

static bool has_refusal(const finding_vector *findings, const struct finding *like)
{
    FOR_EACH (const struct finding, found, findings)
        if (found->verdict == NO && !strcmp(found->reason, like->reason))
            return true;
    return false;
}

struct comparison_report folders_compat(struct context *ctx, struct model *old, struct model *new, bool forward)
{
    struct comparison_report report = compare(ctx, old, new, forward);
    finding_vector faults = folder_findings(ctx, forward ? old : new), known = {0};
    if (findings_verdict(&faults) == NO)
        known = folder_findings(ctx, forward ? new : old);
    FOR_EACH (const struct finding, fault, &faults)
        if (fault->verdict == NO && !has_refusal(&known, fault))
            PUSH(ctx, &report.findings, *fault);
    return report;
}
