/* model/compat.c: whether callers still find what they pass and read, and in the same arrangement. */
#include "model/comparing.h"

#include "base/text.h"
#include "base/why.h"
#include "call/signature_compat.h"
#include "model/behaviour.h"
#include "model/functions.h"
#include "model/stated_shapes.h"
#include "parse/parse.h"

void comparing_report(struct comparing *job, struct finding found, const char *place)
{
    const char *key = formatted(job->ctx, "%d %s %s %s", found.verdict, found.rule, found.path, place);
    if (table_put_name(job->ctx, &job->reported, key, key))
        return;
    if (job->forward) {
        const char *promised = found.old;
        found.old = found.new;
        found.new = promised;
    }
    PUSH(job->ctx, &job->report.findings, found);
}

static void judge_entry(struct comparing *job, enum truth verdict, enum entry_role role, const char *what,
                        const struct entry_pair *pair, const char *reason, const char *fix)
{
    struct finding found = entry_finding(job->ctx, role, what, pair->promised, pair->kept, reason);
    found.verdict = verdict;
    found.fix = fix;
    comparing_report(job, found, "");
}

static void report_entry(struct comparing *job, enum entry_role role, const char *what, const struct entry_pair *pair,
                         const char *reason, const char *fix)
{
    judge_entry(job, NO, role, what, pair, reason, fix);
}

/* " is A in the old model and B in the new one" */
static const char *in_each(const struct comparing *job, const char *promised, const char *kept)
{
    return formatted(job->ctx, " is %s in the %s model and %s in the %s one", promised, job->promise_word, kept,
                     job->keeper_word);
}

/* ---- Entries ---- */

static const char *container_text(struct context *ctx, const struct entry *output)
{
    return output->within ? formatted(ctx, "inside %s", output->within) : "the whole result";
}

static void compare_places(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    struct context *ctx = job->ctx;
    const struct entry *promised = pair->promised, *kept = pair->kept;
    bool arranged = role == ENTRY_OUTPUT && job->promise->interface.call && job->keeper->interface.call;
    if (pair->kept_key && strcmp(pair->promised_key, pair->kept_key) != 0)
        report_entry(
            job, role, "moved", pair,
            in_each(job, formatted(ctx, "at [%s]", pair->promised_key), formatted(ctx, "at [%s]", pair->kept_key)),
            "keep the position or key of each argument and result");
    else if (pair->renamed)
        report_entry(
            job, role, "renamed", pair,
            formatted(ctx, " is not in the %s model, which has \"%s\" in its place", job->keeper_word, kept->name),
            formatted(ctx, "export \"%s\" under the name \"%s\"", kept->name, promised->name));
    else if (arranged && strcmp(container_text(ctx, promised), container_text(ctx, kept)) != 0)
        report_entry(job, role, "container", pair,
                     in_each(job, container_text(ctx, promised), container_text(ctx, kept)),
                     "return it in the same containers");
}

/* Only Core ML knows images, so an image against an array of another format is no break. */
static void compare_images(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    const struct format *format = job->promise->interface.format;
    bool comparable =
        (pair->promised->image && pair->kept->image) || (format && format == job->keeper->interface.format);
    const char *was = pair->promised->image ? pair->promised->image : "an array",
               *is = pair->kept->image ? pair->kept->image : "an array";
    if (comparable && strcmp(was, is) != 0)
        report_entry(job, role, "image", pair, in_each(job, was, is),
                     "convert with the same image type and colour layout");
}

/* ---- What only two models of one format can differ in ---- */

static void compare_leading_axes(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    if (pair->promised->leading_axes && !pair->kept->leading_axes)
        report_entry(
            job, role, "leading-axes", pair,
            formatted(job->ctx,
                      " may have a sequence and a batch axis before its own in the %s model, but not in the %s one",
                      job->promise_word, job->keeper_word),
            "waive this if no caller passes them");
}

static const char *index_text(struct context *ctx, const struct entry *entry)
{
    return entry->index ? formatted(ctx, "at index %lld", (long long)*entry->index) : "outside the first subgraph";
}

/* TensorFlow Lite's callers go by index, unless there is a signature and they use it. */
static void compare_indices(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    const char *was = index_text(job->ctx, pair->promised), *is = index_text(job->ctx, pair->kept);
    bool named = job->promise->interface.function;
    if (pair->promised->index && strcmp(was, is) != 0)
        judge_entry(job, named ? UNKNOWN : NO, role, "moved", pair, in_each(job, was, is),
                    named ? "waive this if every caller goes by the signature's names"
                          : "keep the order of inputs and outputs");
}

/* Each calibration gives other scales. Callers that read them from the file go on working, and others get wrong numbers
 * without an error. */
static void compare_quantisations(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    const char *was = pair->promised->quantisation, *is = pair->kept->quantisation;
    if (was && is && strcmp(was, is) != 0)
        judge_entry(job, UNKNOWN, role, "quantisation", pair,
                    formatted(job->ctx, " has %s in the %s model and %s in the %s one", was, job->promise_word, is,
                              job->keeper_word),
                    "waive this if every caller reads the scale and zero point from the file");
    else if (!was != !is && pair->promised->type->kind == KIND_TENSOR && pair->kept->type->kind == KIND_TENSOR &&
             pair->promised->type->tensor.dtype == pair->kept->type->tensor.dtype)
        report_entry(job, role, "quantisation", pair,
                     in_each(job, was ? "quantised" : "plain integers", is ? "quantised" : "plain integers"),
                     "convert both with the same inference_input_type and inference_output_type");
}

static void compare_placements(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    static const char usual[] = "device memory, with no explicit mesh";
    const char *was = pair->promised->placement ? pair->promised->placement : usual,
               *is = pair->kept->placement ? pair->kept->placement : usual;
    if (strcmp(was, is) != 0)
        report_entry(job, role, "placement", pair,
                     in_each(job, formatted(job->ctx, "in %s,", was), formatted(job->ctx, "in %s,", is)),
                     "export it with the same mesh, out_shardings and memory space");
}

/* ---- All entries ---- */

static void compare_labels(struct comparing *job, enum entry_role role, const struct entry_pair *pair)
{
    struct context *ctx = job->ctx;
    const name_vector *promised = &pair->promised->labels, *kept = &pair->kept->labels;
    struct table keys = {0};
    for (size_t i = 0; i < kept->count; i++)
        table_put_name(ctx, &keys, kept->items[i], kept);
    for (size_t i = 0; kept->count && i < promised->count; i++) {
        if (table_get_name(ctx, &keys, promised->items[i]))
            continue;
        report_entry(job, role, "labels", pair,
                     formatted(ctx, " has the key \"%s\" in the %s model, but not in the %s one", promised->items[i],
                               job->promise_word, job->keeper_word),
                     "fit the model to the same classes");
        return;
    }
}

static struct entry_side side_of(struct context *ctx, struct model *model, enum entry_role role)
{
    const struct opening *opening = model_opening(ctx, model);
    const entry_vector *outputs = &model->interface.outputs;
    bool keyed = format_has(model->interface.format, CALLED_BY_POSITION);
    if (role == ENTRY_INPUT)
        return (struct entry_side){opening->inputs.items, opening->walked, model->interface.inputs.count, keyed};
    if (role == ENTRY_STATE) {
        size_t count = model->interface.states.count;
        return (struct entry_side){count ? opening->inputs.items + opening->walked : NULL, count, count};
    }
    struct entry *named = scratch_copy(ctx, outputs->items, outputs->count * sizeof *named);
    for (size_t i = 0; i < outputs->count; i++)
        named[i].name = entry_label(ctx, outputs, i);
    return (struct entry_side){named, outputs->count, outputs->count, keyed};
}

static size_t compare_entries(struct comparing *job, enum entry_role role)
{
    struct context *ctx = job->ctx;
    struct entry_side promised = side_of(ctx, job->promise, role), kept = side_of(ctx, job->keeper, role);
    struct pairing *pairing = &job->pairings[role];
    *pairing = pair_entries(ctx, role, promised, kept);
    if (role == ENTRY_OUTPUT) {
        job->promised_outputs = promised.items;
        job->kept_outputs = kept.items;
    }
    for (size_t i = 0; i < pairing->removed.count; i++)
        report_entry(job, role, "removed", &(struct entry_pair){pairing->removed.items[i]},
                     formatted(ctx, " is not in the %s model", job->keeper_word),
                     "keep it for as long as callers use it");
    FOR_EACH (const struct entry_pair, pair, &pairing->pairs) {
        compare_places(job, role, pair);
        compare_images(job, role, pair);
        compare_labels(job, role, pair);
        if (job->promise->interface.format != job->keeper->interface.format)
            continue;
        compare_leading_axes(job, role, pair);
        compare_indices(job, role, pair);
        compare_quantisations(job, role, pair);
        compare_placements(job, role, pair);
    }
    for (size_t i = 0; role != ENTRY_OUTPUT && i < pairing->added.count; i++)
        if (!entry_is_optional(pairing->added.items[i]) || (promised.keyed && kept.keyed))
            report_entry(job, role, "added", &(struct entry_pair){.kept = pairing->added.items[i]},
                         formatted(ctx, " is required, and the %s model has none of that name", job->promise_word),
                         kept.keyed ? "export without passing it" : "make it optional, or compute it inside the model");
    return pairing->pairs.count;
}

/* ---- Calling conventions ---- */

/* A call without its leaves and keys: "(list())" for "(_, x=list(_, _))". */
static const char *containers_of(struct context *ctx, const char *call)
{
    struct text containers = {.ctx = ctx};
    for (size_t size; *call; call += size + (call[size] != 0)) {
        size = strcspn(call, "(),= ");
        if (call[size] == '(')
            text_add(&containers, call, size);
        if (call[size] == '(' || call[size] == ')')
            text_char(&containers, call[size]);
    }
    return text_end(&containers);
}

static void compare_arrangements(struct comparing *job)
{
    const char *promised = job->promise->interface.call, *kept = job->keeper->interface.call;
    if (!promised || !kept)
        return;
    /* An argument that came or went has been reported, and changes the call by itself. */
    if (job->report.findings.count ? strcmp(containers_of(job->ctx, promised), containers_of(job->ctx, kept)) != 0
                                   : strcmp(promised, kept) != 0)
        comparing_report(job,
                         (struct finding){NO, "input-container", .path = "/call", .old = promised, .new = kept,
                                          .reason = formatted(job->ctx, "the call%s", in_each(job, promised, kept)),
                                          .fix = "take the arguments in the same containers"},
                         "");
}

static void compare_targets(struct comparing *job)
{
    struct context *ctx = job->ctx;
    const struct interface *promised = &job->promise->interface, *kept = &job->keeper->interface;
    struct table platforms = {0};
    for (size_t i = 0; i < kept->platforms.count; i++)
        table_put_name(ctx, &platforms, kept->platforms.items[i], kept);
    for (size_t i = 0; kept->platforms.count && i < promised->platforms.count; i++) {
        const char *platform = promised->platforms.items[i];
        if (!table_get_name(ctx, &platforms, platform))
            comparing_report(
                job,
                (struct finding){NO, "platform-removed", .path = "/platforms", .old = platform,
                                 .reason = formatted(ctx, "the %s model runs on %s, and the %s one does not",
                                                     job->promise_word, platform, job->keeper_word),
                                 .fix = "export it with that among its platforms"},
                platform);
    }
    /* An export for one device can be called among any number. */
    const char *had = formatted(ctx, "%lld", (long long)promised->devices),
               *has = formatted(ctx, "%lld", (long long)kept->devices);
    if (promised->devices && kept->devices > 1 && kept->devices != promised->devices)
        comparing_report(job,
                         (struct finding){NO, "devices-changed", .path = "/devices", .old = had, .new = has,
                                          .reason = formatted(ctx, "the number of devices%s", in_each(job, had, has)),
                                          .fix = "export it with a mesh of the same size"},
                         "");
    had = formatted(ctx, "%lld", (long long)promised->vjp_order);
    has = formatted(ctx, "%lld", (long long)kept->vjp_order);
    if (kept->devices && kept->vjp_order < promised->vjp_order)
        comparing_report(job,
                         (struct finding){NO, "gradient-removed", .path = "/vjp_order", .old = had, .new = has,
                                          .reason = formatted(ctx, "the order of gradients%s", in_each(job, had, has)),
                                          .fix = formatted(ctx, "save it with serialize(vjp_order=%s)", had)},
                         "");
}

struct methods {
    const char *promised, *kept;
    finding_vector found;
};

static void compare_methods(struct context *ctx, void *argument)
{
    struct methods *methods = argument;
    compare_signatures(ctx, parse_signature(ctx, methods->promised, strlen(methods->promised), RULES_TORCH),
                       parse_signature(ctx, methods->kept, strlen(methods->kept), RULES_TORCH), BACKWARD,
                       &methods->found);
}

static void compare_forward(struct comparing *job)
{
    struct context *ctx = job->ctx;
    struct methods methods = {job->promise->interface.forward, job->keeper->interface.forward};
    if (!methods.promised != !methods.kept && (methods.promised ? job->keeper : job->promise)->outdated)
        comparing_report(job, outdated_finding(ctx, methods.promised ? job->keeper : job->promise), "");
    if (!methods.promised || !methods.kept || !strcmp(methods.promised, methods.kept))
        return;
    if (!attempt(ctx, compare_methods, &methods)) {
        if (ctx->fault.kind != FAULT_INVALID)
            fail_again(ctx);
        PUSH(ctx, &methods.found,
             {UNKNOWN, "forward-unreadable", .path = "", .old = methods.promised, .new = methods.kept,
              .reason = formatted(ctx, "it changed, and cannot be read: %s", ctx->fault.detail)});
    }
    for (size_t i = 0; i < methods.found.count; i++) {
        struct finding found = methods.found.items[i];
        found.path = formatted(ctx, "/forward%s", found.path);
        found.reason = formatted(ctx, "forward: %s", found.reason);
        comparing_report(job, found, "");
    }
}

/* ---- Models ---- */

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

static void check_loading(struct comparing *job)
{
    struct behaviour kept = behaviour_when_open(job->ctx, job->keeper, 0);
    job->report.needs = behaviour_loads(job->ctx, job->keeper, &kept, &job->report.findings);
    if (behaviour_runs(&kept) != NO)
        check_default_shapes(job->ctx, job->keeper, UNKNOWN, &job->report.findings);
    check_other_functions(job->ctx, job->keeper, &job->report.findings);
}

/* A caller may load any function by its name. A model of another format stands for the only one. */
static void compare_functions(struct comparing *job)
{
    struct context *ctx = job->ctx;
    const struct interface *promised = &job->promise->interface, *kept = &job->keeper->interface;
    bool default_compared = kept->function ? promised->function && !strcmp(promised->function, kept->function)
                                           : !promised->other_functions.count && promised->format != kept->format;
    for (size_t i = default_compared; promised->function && i <= promised->other_functions.count; i++) {
        const char *name = i ? promised->other_functions.items[i - 1] : promised->function;
        struct model *keeper = model_function(ctx, job->keeper, name);
        if (!keeper) {
            PUSH(ctx, &job->report.findings,
                 job->keeper->outdated
                     ? outdated_finding(ctx, job->keeper)
                     : (struct finding){
                           NO, "function-removed", .path = formatted(ctx, "/functions%s", pointer_step(ctx, name)),
                           .reason = formatted(ctx, "function \"%s\" is not in the %s model", name, job->keeper_word),
                           .fix = "keep it for as long as callers load it"});
            continue;
        }
        struct model *promise = model_function(ctx, job->promise, name);
        struct comparison_report own =
            job->forward ? model_compat(ctx, keeper, promise, true) : model_compat(ctx, promise, keeper, false);
        findings_of_function(ctx, &job->report.findings, &own.findings, name);
        job->report.inputs += own.inputs;
        job->report.outputs += own.outputs;
        job->report.states += own.states;
    }
}

/* TensorFlow Lite's interpreter needs no signature's name for as long as there is only one. */
static void note_added_signatures(struct comparing *job)
{
    const struct interface *promised = &job->promise->interface, *kept = &job->keeper->interface;
    if (promised->format == &format_tflite && kept->format == &format_tflite && promised->function &&
        !promised->other_functions.count && kept->other_functions.count)
        comparing_report(
            job,
            (struct finding){YES, "function-added", .path = "/functions",
                             .reason = formatted(job->ctx,
                                                 "callers name the signature \"%s\", since the %s model has others too",
                                                 promised->function, job->keeper_word)},
            "");
}

struct comparison_report model_compat(struct context *ctx, struct model *old, struct model *new, bool forward)
{
    struct comparing job = forward ? (struct comparing){ctx, new, old, "new", "old", .forward = true}
                                   : (struct comparing){ctx, old, new, "old", "new"};
    if (has_signature(&old->interface) && has_signature(&new->interface)) {
        job.report.inputs = compare_entries(&job, ENTRY_INPUT);
        compare_arrangements(&job);
        job.report.outputs = compare_entries(&job, ENTRY_OUTPUT);
        job.report.states = compare_entries(&job, ENTRY_STATE);
        compare_calls(&job);
        compare_targets(&job);
        check_loading(&job);
        compare_functions(&job);
        note_added_signatures(&job);
        return job.report;
    }
    const char *obstacle = weights_obstacle(model_weights(ctx, old), model_weights(ctx, new));
    if (!obstacle)
        job.report = compare_weights(ctx, &old->interface.weights, &new->interface.weights);
    else if (!old->interface.forward || !new->interface.forward)
        PUSH(ctx, &job.report.findings,
             {UNKNOWN, "nothing-compared", .path = "", .reason = formatted(ctx, "nothing to compare: %s", obstacle)});
    compare_forward(&job);
    finding_vector refusals = model_check_metadata(ctx, job.keeper);
    for (size_t i = 0; i < refusals.count; i++)
        if (refusals.items[i].verdict == NO)
            PUSH(ctx, &job.report.findings, refusals.items[i]);
    if (model_has_graph(job.keeper))
        keeper_runs(&job);
    check_loading(&job);
    return job.report;
}
