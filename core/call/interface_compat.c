/* call/interface_compat.c: holding an interface to the promise that another made.
 *
 * The promised inputs must fit the kept ones, which gives the kept names their sizes. With those sizes, the kept
 * outputs must fit the promised ones. Backward, the old interface promises; forward, the new one does. */
#include "call/interface_compat.h"

#include "call/entry_pairs.h"

struct side {
    const char *word; /* "old" or "new" */
    const struct interface *interface;
    entry_vector entries[ROLE_WEIGHT];
    struct table index[ROLE_WEIGHT];
};

struct comparing {
    struct context *ctx;
    struct side promise, keeper;
    bool forward;
    struct comparison_report report;
    struct table reported;
};

static const char *const input_fixes[CLASH_KIND_COUNT] = {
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

static struct side side_of(struct context *ctx, const struct interface *interface, const char *word)
{
    struct side side = {word, interface};
    const entry_vector *lists[] = {&interface->inputs, &interface->outputs, &interface->states};
    for (enum role role = ROLE_INPUT; role < ROLE_WEIGHT; role++) {
        side.entries[role] = distinct_entries(ctx, lists[role]);
        side.index[role] = index_entries(ctx, &side.entries[role], role == ROLE_INPUT ? &interface->overridable : NULL);
    }
    return side;
}

static const struct entry *find(const struct comparing *job, const struct side *side, enum role role, const char *name)
{
    return table_get_name(job->ctx, &side->index[role], name);
}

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

/* The keeper's entry in the same position, if its name is new: what a renamed entry looks like. */
static const struct entry *renamed_to(const struct comparing *job, enum role role, size_t position)
{
    const entry_vector *promised = &job->promise.entries[role], *kept = &job->keeper.entries[role];
    if (promised->count != kept->count || find(job, &job->keeper, role, promised->items[position].name) ||
        find(job, &job->promise, role, kept->items[position].name))
        return NULL;
    return &kept->items[position];
}

static void compare_names(struct comparing *job, enum role role)
{
    struct context *ctx = job->ctx;
    const entry_vector *promised = &job->promise.entries[role], *kept = &job->keeper.entries[role];
    for (size_t i = 0; i < promised->count; i++) {
        const struct entry *entry = &promised->items[i], *other = renamed_to(job, role, i);
        if (find(job, &job->keeper, role, entry->name))
            continue;
        const char *instead = other ? formatted(ctx, ", which has \"%s\" in its place", other->name) : "";
        struct breakage found = entry_break(ctx, role, other ? "renamed" : "removed", entry, other,
                                            formatted(ctx, " is not in the %s model%s", job->keeper.word, instead));
        found.fix = other ? formatted(ctx, "export \"%s\" under the name \"%s\"", other->name, entry->name)
                          : "keep it for as long as callers use it";
        report(job, &job->report.breaks, found, "");
    }
    for (size_t i = 0; role != ROLE_OUTPUT && i < kept->count; i++) {
        const struct entry *entry = &kept->items[i];
        if (find(job, &job->promise, role, entry->name) || entry_is_optional(entry) || renamed_to(job, role, i))
            continue;
        struct breakage found =
            entry_break(ctx, role, "added", NULL, entry,
                        formatted(ctx, " is required, and the %s model has none of that name", job->promise.word));
        found.fix = "make it optional, or compute it inside the model";
        report(job, &job->report.breaks, found, "");
    }
}

/* Only Core ML knows images, so an image against an array of another format is no break. */
static void compare_images(struct comparing *job, enum role role, const struct entry *promised,
                           const struct entry *kept)
{
    const char *a = job->promise.interface->format, *b = job->keeper.interface->format;
    bool comparable = (promised->image && kept->image) || (a && b && !strcmp(a, b));
    const char *was = promised->image ? promised->image : "an array", *is = kept->image ? kept->image : "an array";
    if (!comparable || !strcmp(was, is))
        return;
    struct breakage found = entry_break(job->ctx, role, "image", promised, kept,
                                        formatted(job->ctx, " is %s in the %s model and %s in the %s one", was,
                                                  job->promise.word, is, job->keeper.word));
    found.fix = "convert with the same image type and colour layout";
    report(job, &job->report.breaks, found, "");
}

/* ---- Types ---- */

static void report_clash(struct comparing *job, const struct fitting *fitting, const struct clash *clash,
                         enum role role)
{
    struct context *ctx = job->ctx;
    const struct fitted_pair *pair = &fitting->pairs.items[clash->pair];
    const struct entry *promised = find(job, &job->promise, role, pair->formal->name);
    const struct entry *kept = find(job, &job->keeper, role, pair->formal->name);
    bool taking = !fitting->origin, certain = clash->frequency <= AT_SOME_SIZES;
    const char *verb = taking ? "takes" : "gives";

    /* Both kinds of clash read the same way: what was promised, then what is kept. */
    struct why why = {.place = clash->why.place};
    why.detail = formatted(ctx, "the %s model %s %s, the %s one %s%s%s", job->promise.word, verb,
                           taking ? clash->why.found : clash->why.expected, job->keeper.word,
                           taking ? clash->why.expected : clash->why.found, clash->why.detail ? "; " : "",
                           clash->why.detail ? clash->why.detail : "");
    struct breakage found = clash_break(ctx, role, clash_rule(clash->kind), promised, kept, &why);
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

/* Adds the entries of one role that both sides have. */
static void add_pairs(struct comparing *job, struct fitting *fitting, enum role role, size_t variant)
{
    const entry_vector *entries = &job->promise.entries[role];
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *promised = &entries->items[i], *kept = find(job, &job->keeper, role, promised->name);
        spend(job->ctx, 40);
        if (kept && fitting->origin)
            fitting_add(fitting, promised, kept);
        else if (kept)
            fitting_add(fitting, kept, with_shape(job->ctx, promised, variant));
    }
}

static void compare_types(struct comparing *job, size_t variant)
{
    struct fitting in = {job->ctx, .name_unknowns = true,
                         .formals_take_zero = format_lacks_ranges(job->keeper.interface)};
    add_pairs(job, &in, ROLE_INPUT, variant);
    size_t inputs = in.pairs.count;
    add_pairs(job, &in, ROLE_STATE, variant);
    fitting_finish(&in);
    for (size_t i = 0; i < in.clashes.count; i++)
        report_clash(job, &in, &in.clashes.items[i], in.clashes.items[i].pair < inputs ? ROLE_INPUT : ROLE_STATE);

    struct fitting out = {job->ctx, .formals_take_zero = true, .origin = &in};
    add_pairs(job, &out, ROLE_OUTPUT, variant);
    fitting_finish(&out);
    for (size_t i = 0; i < out.clashes.count; i++)
        report_clash(job, &out, &out.clashes.items[i], ROLE_OUTPUT);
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
    bool identical = true;
    for (enum role role = ROLE_INPUT; role < ROLE_WEIGHT; role++) {
        compare_names(job, role);
        for (size_t i = 0; i < job->promise.entries[role].count; i++) {
            const struct entry *promised = &job->promise.entries[role].items[i];
            const struct entry *kept = find(job, &job->keeper, role, promised->name);
            if (!kept)
                continue;
            ++*counts[role];
            compare_images(job, role, promised, kept);
            identical &= promised->type == kept->type && same_shapes(promised, kept);
            variants = promised->shape_count > variants ? promised->shape_count : variants;
        }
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
    struct comparing job = {.ctx = ctx, .forward = forward};
    if (has_signature(old) && has_signature(new)) {
        job.promise = forward ? side_of(ctx, new, "new") : side_of(ctx, old, "old");
        job.keeper = forward ? side_of(ctx, old, "old") : side_of(ctx, new, "new");
        compare_signatures(&job);
        return job.report;
    }
    const char *obstacle = weights_obstacle(old, new);
    if (!obstacle)
        return compare_weights(ctx, &old->weights, &new->weights);
    PUSH(ctx, &job.report.doubts, {"nothing-compared", "", formatted(ctx, "nothing to compare: %s", obstacle)});
    return job.report;
}
