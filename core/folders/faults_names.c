/* folders/faults_names.c: a missing weight is explained by the outermost condition whose weights are all missing. */
#include "folders/faults.h"

#include "folders/names.h"
#include "model/weight_groups.h"

struct name_check {
    struct context *ctx;
    const struct loaded_design *model;
    struct weight_groups groups;
    size_t *loaded_before; /* for each weight, how many before it have a tensor of their own */
    struct table reasons;  /* by condition */
    struct table endings;  /* the unused tensors, by each run of steps that ends their names */
    const char *parts_trouble;
};

/* The keys that make the model want the weight, or NULL. */
static const char *reason_wanted(struct name_check *job, const struct weight_condition *condition)
{
    if (!condition || job->loaded_before[condition->end] != job->loaded_before[condition->first])
        return NULL;
    const char *reason = table_get(job->ctx, &job->reasons, condition, sizeof *condition);
    if (!reason) {
        reason = reason_wanted(job, condition->outer);
        if (!reason)
            reason = keys_text(job->ctx, keys_behind(&job->model->blueprint->evaluator, condition->test.formula,
                                                     condition->test.variables));
        table_put(job->ctx, &job->reasons, condition, sizeof *condition, reason ? reason : "");
    }
    return reason && *reason ? reason : NULL;
}

static void index_endings(struct name_check *job)
{
    const entry_list *unused = &job->model->loading.unused;
    for (size_t i = 0; i < unused->count; i++)
        for (const char *dot = unused->items[i]->name; (dot = strchr(dot, '.')) && strlen(dot) <= MAX_NAME; dot++)
            table_put_name(job->ctx, &job->endings, dot + 1, unused->items[i]);
}

static bool could_be_tied(const struct loaded_design *model, const struct wanted_weight *weight)
{
    const struct blueprint *blueprint = model->blueprint;
    if (!blueprint->head || !name_inside(weight->name, blueprint->head) || blueprint->ties.count)
        return false;
    return weight->shape.rank == 2 && !json_is_true(json_object_get(model->design->config, "tie_word_embeddings"));
}

static void note_missing(struct name_check *job, const struct wanted_weight *weight, const char *stray)
{
    struct context *ctx = job->ctx;
    struct finding found = {NO, "weight-missing", .old = shape_text(ctx, weight->shape.dims, weight->shape.rank)};
    const char *reason = stray ? NULL : reason_wanted(job, weight->condition), *difference = "not in the file";
    const struct block *model_class = job->model->design->model_class;
    if (stray) {
        difference = formatted(ctx, "not in the file, whose names start with \"%s\"", stray);
        found.fix = "save the model from inside its wrapper, or take that off the names";
    } else if (reason) {
        difference = formatted(ctx, "not in the file, but %s", reason);
        found.fix = "use the config that the weights were saved with";
    } else if (could_be_tied(job->model, weight)) {
        difference = "not in the file, and tie_word_embeddings is not true";
        found.fix = "if the model was saved with its head tied to its embedding, set tie_word_embeddings to true";
    } else {
        found.fix = model_class
                        ? formatted(ctx, "save all of a %s, or name the class that was saved in \"architectures\"",
                                    model_class->name)
                        : "save the whole model";
    }
    weight_groups_note(job->ctx, &job->groups, weight->name, found, difference);
}

/* The first weight's trouble stands for all, since each names its own tensors. */
static void note_parts(struct name_check *job, const char *name, const char *trouble)
{
    if (!job->parts_trouble)
        job->parts_trouble = formatted(job->ctx, "the parts do not go together: %s", trouble);
    weight_groups_note(job->ctx, &job->groups, name,
                       (struct finding){NO, "weight-parts", .fix = "save the model again, with all of its parts"},
                       job->parts_trouble);
}

/* What stands before the name of an unused tensor that is otherwise the name of most missing weights; or NULL. */
static const char *stray_prefix(struct name_check *job, size_t missing)
{
    const struct blueprint *blueprint = job->model->blueprint;
    if (2 * missing <= blueprint->weights.count)
        return NULL;
    index_endings(job);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        const char *name = blueprint->weights.items[i].name;
        const struct entry *tensor =
            job->model->loading.arrivals[i].kind ? NULL : table_get_name(job->ctx, &job->endings, name);
        if (tensor)
            return scratch_string(job->ctx, tensor->name, strlen(tensor->name) - strlen(name));
    }
    return NULL;
}

void report_names(struct context *ctx, const struct loaded_design *model, finding_vector *findings)
{
    const struct blueprint *blueprint = model->blueprint;
    const struct arrival *arrivals = model->loading.arrivals;
    struct name_check job = {ctx, model, .loaded_before = NEW(ctx, size_t, blueprint->weights.count + 1)};
    size_t missing = 0;
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        job.loaded_before[i + 1] = job.loaded_before[i] + (arrivals[i].source != NULL);
        missing += arrivals[i].kind == ARRIVAL_NONE;
    }
    const char *stray = stray_prefix(&job, missing);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        const char *name = blueprint->weights.items[i].name;
        if (arrivals[i].kind == ARRIVAL_NONE && patterns_find(ctx, &blueprint->spare, name))
            weight_groups_note(ctx, &job.groups, name, (struct finding){YES, "weight-untrained"},
                               "not needed; only training uses it, and loading gives it random values");
        else if (arrivals[i].kind == ARRIVAL_NONE)
            note_missing(&job, &blueprint->weights.items[i], stray);
        else if (arrivals[i].kind == ARRIVAL_FAILED)
            note_parts(&job, name, arrivals[i].trouble);
        else if (arrivals[i].kind == ARRIVAL_UNKNOWN)
            weight_groups_note(ctx, &job.groups, name, (struct finding){UNKNOWN, "weight-unknown"},
                               arrivals[i].trouble);
    }
    for (size_t i = 0; i < model->loading.unused.count; i++)
        if (!stray || !starts_with(model->loading.unused.items[i]->name, stray))
            weight_groups_note(ctx, &job.groups, model->loading.unused.items[i]->name,
                               (struct finding){YES, "weight-unused"},
                               "not needed; the model has no such weight, so loading skips it");
    weight_groups_report(ctx, &job.groups, findings);
}
