/* model/interface_compat.c: holding an interface to the promise that another made.
 *
 * The promised inputs must fit the kept ones, which gives the kept names their sizes. With those sizes, the kept
 * outputs must fit the promised ones. Backward, the old interface promises; forward, the new one does. */
#include "model/interface_compat.h"

#include "model/pairing.h"

struct comparing {
    struct context *ctx;
    const struct interface *promise, *keeper;
    const char *promise_word, *keeper_word; /* "old" or "new" */
    struct pairing pairings[ENTRY_WEIGHT];
    struct comparison_report report;
    struct table reported;
    bool forward;
};

static const char *const input_fixes[CLASH_KIND_COUNT] = {
    [CLASH_OPTIONAL] = "keep the input optional",
    [CLASH_DTYPE] = "take the same dtype, and cast inside the model",
    [CLASH_RANK] = "keep the rank, and reshape inside the model",
    [CLASH_SIZE] = "export with the same size, or with this dimension dynamic",
    [CLASH_RANGE] = "export with a range that covers the other",
    [CLASH_TIE] = "give the two dimensions different names",
    [CLASH_SHAPES] = "add the shape to the enumerated ones",
    [CLASH_CONDITION] = "pad inside the model, or keep the operation that took every size",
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

/* The break was made with the promise as `old`. Each enumerated shape may find it again; the first one speaks. */
static void report(struct comparing *job, break_vector *list, struct breakage found, const char *place)
{
    const char *key = formatted(job->ctx, "%d %s %s %s", list == &job->report.breaks, found.rule, found.path, place);
    if (table_put_name(job->ctx, &job->reported, key, key))
        return;
    if (job->forward) {
        const char *promised = found.old;
        found.old = found.new;
        found.new = promised;
    }
    PUSH(job->ctx, list, found);
}

/* ---- Entries that one side lacks ---- */

/* The break, if any, of a promised entry that its callers no longer find. */
static void compare_names(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    struct context *ctx = job->ctx;
    const struct entry *promised = pair->promised, *kept = pair->kept;
    const char *what, *reason, *fix;
    if (!kept) {
        what = "removed";
        reason = formatted(ctx, " is not in the %s model", job->keeper_word);
        fix = "keep it for as long as callers use it";
    } else if (promised->key && kept->key && strcmp(promised->key, kept->key) != 0) {
        what = "moved";
        reason = formatted(ctx, " is at [%s] in the %s model and at [%s] in the %s one", promised->key,
                           job->promise_word, kept->key, job->keeper_word);
        fix = "keep the position or key of each argument and result";
    } else if (pair->renamed) {
        what = "renamed";
        reason = formatted(ctx, " is not in the %s model, which has \"%s\" in its place", job->keeper_word, kept->name);
        fix = formatted(ctx, "export \"%s\" under the name \"%s\"", kept->name, promised->name);
    } else {
        return;
    }
    struct breakage found = entry_break(ctx, role, what, promised, kept, reason);
    found.fix = fix;
    report(job, &job->report.breaks, found, "");
}

static void report_added(struct comparing *job, enum entry_role role, const struct entry *entry)
{
    const char *reason = formatted(job->ctx, " is required, and the %s model has none of that name", job->promise_word);
    struct breakage found = entry_break(job->ctx, role, "added", NULL, entry, reason);
    found.fix = "make it optional, or compute it inside the model";
    report(job, &job->report.breaks, found, "");
}

/* Only Core ML knows images, so an image against an array of another format is no break. */
static void compare_images(struct comparing *job, enum entry_role role, const struct entry *promised,
                           const struct entry *kept)
{
    const char *a = job->promise->format, *b = job->keeper->format;
    bool comparable = (promised->image && kept->image) || (a && b && !strcmp(a, b));
    const char *was = promised->image ? promised->image : "an array", *is = kept->image ? kept->image : "an array";
    if (!comparable || !strcmp(was, is))
        return;
    struct breakage found = entry_break(job->ctx, role, "image", promised, kept,
                                        formatted(job->ctx, " is %s in the %s model and %s in the %s one", was,
                                                  job->promise_word, is, job->keeper_word));
    found.fix = "convert with the same image type and colour layout";
    report(job, &job->report.breaks, found, "");
}

/* ---- Types ---- */

static void report_clash(struct comparing *job, const struct fitting *fitting, const struct clash *clash,
                         enum entry_role role, size_t index)
{
    struct context *ctx = job->ctx;
    const struct entry_pair *pair = &job->pairings[role].pairs.items[index];
    bool taking = !fitting->origin, certain = clash->frequency <= AT_SOME_SIZES;
    const char *verb = taking ? "takes" : "gives";

    /* Both kinds of clash read the same way: what was promised, then what is kept. */
    struct why why = {.place = clash->why.place};
    if (clash->kind == CLASH_CONDITION)
        why.detail = formatted(ctx, "in the %s model, %s", job->keeper_word, clash->why.detail);
    else
        why.detail = formatted(ctx, "the %s model %s %s, the %s one %s%s%s", job->promise_word, verb,
                               taking ? clash->why.found : clash->why.expected, job->keeper_word,
                               taking ? clash->why.expected : clash->why.found, clash->why.detail ? "; " : "",
                               clash->why.detail ? clash->why.detail : "");
    struct breakage found = clash_break(ctx, role, clash_rule(clash->kind), pair->promised, pair->kept, &why);
    found.fix = certain ? (taking ? input_fixes : output_fixes)[clash->kind] : NULL;
    found.example = taking ? clash_example(fitting, clash) : NULL;
    report(job, certain ? &job->report.breaks : &job->report.doubts, found, clash->why.path ? clash->why.path : "");
}

/* The entry as it is when it takes one of its enumerated shapes. Core ML steps through all lists together. */
static const struct entry *with_shape(struct context *ctx, const struct entry *entry, size_t variant)
{
    const struct type *type = entry->type->kind == KIND_OPTIONAL ? entry->type->parts[0] : entry->type;
    if (!entry->shape_count || type->kind != KIND_TENSOR)
        return entry;
    struct shape shape = entry->shapes[variant % entry->shape_count];
    struct tensor tensor = {.dtype = type->tensor.dtype, .rank = shape.rank, .shape = shape.dims};
    struct entry *chosen = scratch_copy(ctx, entry, sizeof *entry);
    chosen->type = type_tensor(ctx, &tensor);
    if (type != entry->type)
        chosen->type = type_wrap(ctx, KIND_OPTIONAL, chosen->type);
    return chosen;
}

static void add_pairs(struct comparing *job, struct fitting *fitting, enum entry_role role, size_t variant)
{
    for (size_t i = 0; i < job->pairings[role].pairs.count; i++) {
        const struct entry_pair *pair = &job->pairings[role].pairs.items[i];
        spend(job->ctx, 40);
        if (fitting->origin)
            fitting_add(fitting, pair->promised, pair->kept);
        else
            fitting_add(fitting, pair->kept, with_shape(job->ctx, pair->promised, variant));
    }
}

/* What the keeper's graph needs can be held against the promise only if all that the promise's needs is known. */
static const struct requirements *required_of(const struct comparing *job)
{
    return job->promise->requirements_complete ? job->keeper->requirements : NULL;
}

static void compare_types(struct comparing *job, size_t variant)
{
    struct fitting in = {job->ctx, .name_unknowns = true, .formals_take_zero = format_lacks_ranges(job->keeper),
                         .required = required_of(job), .granted = job->promise->requirements};
    add_pairs(job, &in, ENTRY_INPUT, variant);
    size_t inputs = in.pairs.count;
    add_pairs(job, &in, ENTRY_STATE, variant);
    fitting_finish(&in);
    for (size_t i = 0; i < in.clashes.count; i++) {
        size_t at = in.clashes.items[i].pair;
        report_clash(job, &in, &in.clashes.items[i], at < inputs ? ENTRY_INPUT : ENTRY_STATE,
                     at < inputs ? at : at - inputs);
    }

    struct fitting out = {job->ctx, .formals_take_zero = true, .origin = &in};
    add_pairs(job, &out, ENTRY_OUTPUT, variant);
    fitting_finish(&out);
    for (size_t i = 0; i < out.clashes.count; i++)
        report_clash(job, &out, &out.clashes.items[i], ENTRY_OUTPUT, out.clashes.items[i].pair);
}

static bool requires_no_more(const struct comparing *job)
{
    const struct requirements *required = required_of(job), *granted = job->promise->requirements;
    bool same = !required || required->list.count <= granted->list.count;
    for (size_t i = 0; same && required && i < required->list.count; i++)
        same = condition_same(&required->list.items[i].condition, &granted->list.items[i].condition);
    return same;
}

static bool same_shapes(const struct entry *a, const struct entry *b)
{
    bool same = a->shape_count == b->shape_count;
    for (size_t i = 0; same && i < a->shape_count; i++)
        same = a->shapes[i].rank == b->shapes[i].rank &&
               (!a->shapes[i].rank ||
                !memcmp(a->shapes[i].dims, b->shapes[i].dims, (size_t)a->shapes[i].rank * sizeof(struct dim)));
    return same;
}

static void compare_signatures(struct comparing *job)
{
    size_t *counts[] = {&job->report.inputs, &job->report.outputs, &job->report.states};
    size_t variants = 1;
    bool identical = requires_no_more(job);
    for (enum entry_role role = ENTRY_INPUT; role < ENTRY_WEIGHT; role++) {
        const struct pairing pairing = job->pairings[role] = pair_entries(job->ctx, role, job->promise, job->keeper);
        *counts[role] = pairing.pairs.count;
        for (size_t i = 0; i < pairing.removed.count; i++)
            compare_names(job, role, &(struct entry_pair){pairing.removed.items[i]});
        for (size_t i = 0; i < pairing.pairs.count; i++) {
            const struct entry *promised = pairing.pairs.items[i].promised, *kept = pairing.pairs.items[i].kept;
            compare_names(job, role, &pairing.pairs.items[i]);
            compare_images(job, role, promised, kept);
            identical &= promised->type == kept->type && same_shapes(promised, kept);
            variants = promised->shape_count > variants ? promised->shape_count : variants;
        }
        for (size_t i = 0; role != ENTRY_OUTPUT && i < pairing.added.count; i++)
            if (!entry_is_optional(pairing.added.items[i]))
                report_added(job, role, pairing.added.items[i]);
    }
    /* Whatever its expressions, a model fits itself. */
    for (size_t variant = 0; !identical && variant < variants; variant++)
        compare_types(job, variant);
}

static bool has_signature(const struct interface *interface)
{
    return interface->inputs.count || interface->outputs.count || interface->states.count;
}

/* Why the weights cannot be compared, or NULL. An empty checkpoint does say that it has none. */
static const char *weights_obstacle(const struct interface *old, const struct interface *new)
{
    if (!old->weights.count && !new->weights.count && !has_signature(old) && !has_signature(new))
        return "neither side has inputs, outputs or weights";
    if (!old->weights.count && (has_signature(old) || old->weights_unknown))
        return "the new side has no inputs or outputs, and the old one lists no weights";
    if (!new->weights.count && (has_signature(new) || new->weights_unknown))
        return "the old side has no inputs or outputs, and the new one lists no weights";
    return NULL;
}

struct comparison_report compare_interfaces(struct context *ctx, const struct interface *old,
                                            const struct interface *new, bool forward)
{
    struct comparing job = forward ? (struct comparing){ctx, new, old, "new", "old", .forward = true}
                                   : (struct comparing){ctx, old, new, "old", "new"};
    if (has_signature(old) && has_signature(new)) {
        compare_signatures(&job);
        return job.report;
    }
    const char *obstacle = weights_obstacle(old, new);
    if (!obstacle)
        return compare_weights(ctx, &old->weights, &new->weights);
    PUSH(ctx, &job.report.doubts, {"nothing-compared", "", formatted(ctx, "nothing to compare: %s", obstacle)});
    return job.report;
}
