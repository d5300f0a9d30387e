/* folders/folder.c: from a model's files to the check that suits them. */
#include "folders/folder.h"

#include "folders/adapter.h"
#include "folders/faults.h"
#include "folders/names.h"
#include "folders/settings.h"

bool weights_can_be_verified(const struct model *model, const struct weights_question *question)
{
    return !model_has_graph(model) && ((!model->written && !model->interface.format->read_signature) ||
                                       (question->template && model->interface.weights.count));
}

/* Python's json does not take the mark, though the rest of the file can be judged without it. */
static void check_mark(struct context *ctx, struct store *store, const char *path, struct weights_verdict *verdict)
{
    struct file head = source_read(ctx, store->open(ctx, store, path), 0, 3);
    if (has_bom(head.bytes, head.size))
        PUSH(ctx, &verdict->findings,
             {NO, "file-encoding", .path = formatted(ctx, "/files/%s", path_name(path)),
              .reason = formatted(ctx, "%s starts with a byte order mark (BOM), which from_pretrained() refuses",
                                  path_name(path)),
              .fix = "save it as UTF-8 without a BOM"});
}

static json_t *config_at(struct context *ctx, struct store *store, const char *path, struct weights_verdict *verdict)
{
    if (!path)
        return json_own(ctx, json_object());
    check_mark(ctx, store, path, verdict);
    return config_read(ctx, store->open(ctx, store, path), path);
}

/* ---- Models ---- */

static void count_weights(const struct loaded_design *model, struct weights_verdict *verdict)
{
    verdict->counted = true;
    verdict->unused = model->loading.unused.count;
    for (size_t i = 0; i < model->blueprint->weights.count; i++) {
        const struct arrival *arrival = &model->loading.arrivals[i];
        verdict->wanted += !model->blueprint->weights.items[i].dropped;
        verdict->tied += arrival->kind == ARRIVAL_TIED;
        verdict->loaded +=
            arrival->kind == ARRIVAL_LOADED && shape_fits(model->blueprint->weights.items[i].shape, arrival->shape);
    }
}

/* Code of the folder's own may want just what transformers' class does not. */
static void doubt_failures(const struct design *design, finding_vector *findings, size_t first)
{
    for (size_t i = first; design->has_remote_code && i < findings->count; i++)
        if (findings->items[i].verdict == NO)
            findings->items[i].verdict = UNKNOWN;
}

/* `tensors` is NULL for a base of which there is only the config. */
static struct design check_design(struct context *ctx, json_t *config, const entry_vector *tensors,
                                  const struct weights_question *question, struct weights_verdict *verdict)
{
    finding_vector *findings = &verdict->findings;
    struct design design = design_of(ctx, config, question->template, findings);
    size_t first = findings->count;
    design.tensors = tensors;
    verdict->model_type =
        design.architecture && design.architecture->name ? design.architecture->name : string_in(config, "model_type");
    verdict->class_name = design.model_class ? design.model_class->name : NULL;
    if (!design.architecture)
        return design;
    struct loaded_design model = {&design, design_draw(ctx, &design, NULL, DATUM_NONE)};
    if (model.blueprint->obstacle.verdict == YES && !model.blueprint->weights.count)
        blueprint_stop(model.blueprint, (struct finding){UNKNOWN, "config-unknown", .path = "/config",
                                                         .reason = "the model has no weights to look for"});
    if (model.blueprint->obstacle.verdict != YES) {
        PUSH(ctx, findings, model.blueprint->obstacle);
    } else {
        if (tensors) {
            model.loading = load_tensors(model.blueprint, tensors);
            report_sizes(ctx, &model, findings);
            report_names(ctx, &model, findings);
            count_weights(&model, verdict);
        }
        verdict->parallel_sizes = parallel_sizes(ctx, model.blueprint);
        if (question->devices)
            parallel_check(ctx, model.blueprint, question->devices, findings);
    }
    doubt_failures(&design, findings, first);
    return design;
}

static struct design check_model(struct context *ctx, struct model *model, const struct weights_question *question,
                                 struct weights_verdict *verdict)
{
    json_t *config = config_at(ctx, model->file.store, file_beside(ctx, model, CONFIG), verdict);
    struct design design = check_design(ctx, config, &model_weights(ctx, model)->weights, question, verdict);
    if (!question->template && design.architecture) {
        if (model->file.json)
            check_mark(ctx, model->file.store, model->path, verdict);
        check_files(ctx, model, config, &verdict->findings);
        check_settings(ctx, model, &design, &verdict->findings);
    }
    return design;
}

/* ---- Adapters ---- */

/* Its findings say that they are the base's. */
static struct design check_base(struct context *ctx, struct store *store, const struct weights_question *question,
                                struct weights_verdict *verdict)
{
    const char *path = question->base;
    bool is_folder = store_has_folder(ctx, store, path), is_config = !is_folder && !strcmp(path_name(path), CONFIG);
    if (!is_folder)
        store->open(ctx, store, path);
    const char *config = path_join(ctx, is_folder ? path : path_folder(ctx, path), CONFIG);
    const char *weights = is_folder ? usual_weights(ctx, store, path, false) : is_config ? NULL : path;
    if (is_folder && !weights && has_some_weights(ctx, store, path))
        weights = path;
    if (!store_has_file(ctx, store, config))
        fail_in_file(ctx, "%s: the base has no " CONFIG, path);
    struct model *model = weights ? model_open(ctx, store, weights) : NULL;
    if (model && !file_beside(ctx, model, CONFIG))
        fail_in_file(ctx, "%s: a base must be in safetensors' or PyTorch's format", path);
    struct design design = model ? check_model(ctx, model, question, verdict)
                                 : check_design(ctx, config_at(ctx, store, config, verdict), NULL, question, verdict);
    if (!model && !question->template && design.architecture)
        check_settings(ctx, NULL, &design, &verdict->findings);
    for (size_t i = 0; i < verdict->findings.count; i++) {
        struct finding *found = &verdict->findings.items[i];
        const char **paths = NEW(ctx, const char *, found->path_count);
        for (size_t k = 0; k < found->path_count; k++)
            paths[k] = formatted(ctx, "/base%s", found->paths[k]);
        found->paths = paths;
        found->path = formatted(ctx, "/base%s", found->path);
        found->reason = formatted(ctx, "in the base, %s", found->reason);
    }
    if (!model)
        PUSH(ctx, &verdict->findings,
             {YES, "base-unread", .path = "/base",
              .reason = "the base's weights fit its " CONFIG ", which is all that was read of it"});
    return design;
}

static void check_adapter(struct context *ctx, struct model *model, struct weights_question question,
                          struct weights_verdict *verdict)
{
    struct store *store = model->file.store;
    json_t *config = config_at(ctx, store, file_beside(ctx, model, ADAPTER_CONFIG), verdict);
    if (!question.base && file_beside(ctx, model, CONFIG))
        question.base = path_folder(ctx, model->path);
    struct design base = question.base ? check_base(ctx, store, &question, verdict) : (struct design){0};
    struct adapter_fit fit = adapter_check(ctx, config, &model->interface.weights, base.architecture ? &base : NULL);
    doubt_failures(&base, &fit.findings, 0);
    for (size_t i = 0; i < fit.findings.count; i++)
        if (!fit.class_name || fit.modules || !starts_with(fit.findings.items[i].rule, "config-") ||
            findings_verdict(&verdict->findings) == YES)
            PUSH(ctx, &verdict->findings, fit.findings.items[i]);
    check_files(ctx, model, config, &verdict->findings);
    const char *trained_on = string_in(config, "base_model_name_or_path");
    if (!question.base)
        PUSH(ctx, &verdict->findings,
             {UNKNOWN, "base-unknown", .path = "/base", .reason = "this is an adapter, and its base was not given",
              .fix = formatted(ctx, "give the folder of %.120s with --base", trained_on ? trained_on : "the base")});
    *verdict = (struct weights_verdict){verdict->findings,
                                        verdict->model_type,
                                        fit.class_name,
                                        verdict->tensors,
                                        fit.modules > 0,
                                        verdict->tensors,
                                        fit.landed,
                                        .is_adapter = true,
                                        .adapted_modules = fit.modules,
                                        .parallel_sizes = verdict->parallel_sizes};
}

/* Where PEFT is installed, from_pretrained() also loads an adapter in a model's folder. Returns it, or NULL. */
static struct model *adapter_within(struct context *ctx, const struct model *model, finding_vector *findings)
{
    if (!model->is_folder || is_adapter(ctx, model) || !file_beside(ctx, model, ADAPTER_CONFIG))
        return NULL;
    const char *path = usual_weights(ctx, model->file.store, path_folder(ctx, model->path), true);
    struct model *adapter = path ? model_open(ctx, model->file.store, path) : NULL;
    if (adapter && is_adapter(ctx, adapter))
        return adapter;
    PUSH(ctx, findings,
         {NO, "adapter-missing", .path = "/adapter",
          .reason = "the folder has " ADAPTER_CONFIG
                    ", so from_pretrained() looks for an adapter's weights, and there are none",
          .fix = "if the adapter was merged into the model, delete " ADAPTER_CONFIG});
    return NULL;
}

struct weights_verdict weights_verify(struct context *ctx, struct model *model, const struct weights_question *question)
{
    struct weights_verdict verdict = {0};
    struct weights_question asked = *question;
    struct model *adapter = adapter_within(ctx, model, &verdict.findings);
    if (adapter) {
        asked.base = asked.base ? asked.base : model->path;
        model = adapter;
    }
    verdict.tensors = model_weights(ctx, model)->weights.count;
    if (is_adapter(ctx, model)) {
        check_adapter(ctx, model, asked, &verdict);
    } else if (asked.base) {
        fail(ctx, "only an adapter has a base; give a folder with " ADAPTER_CONFIG ", or the adapter's file in it");
    } else if (!file_beside(ctx, model, CONFIG) && !asked.template) {
        verdict.findings = model_check_metadata(ctx, model);
        check_lone_file(ctx, model, &verdict.findings);
        if (asked.devices)
            parallel_check(ctx, &(struct blueprint){0}, asked.devices, &verdict.findings);
    } else {
        check_model(ctx, model, &asked, &verdict);
    }
    return verdict;
}
