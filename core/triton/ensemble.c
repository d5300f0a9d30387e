/* triton/ensemble.c: an ensemble's steps, the flow of its tensors, and the two ends of each edge. */
#include "triton/triton.h"

#include "base/suggest.h"

#include <inttypes.h>

/* A tensor as one model declares it. */
struct end {
    const struct triton_model *model;
    const struct triton_tensor *tensor;
};

/* A tensor of the ensemble. */
struct edge {
    const char *name;
    size_t line;          /* of its first mention */
    size_t producer_line; /* 0 if nothing produces it */
    bool is_input, is_output, ready;
    struct end first; /* what the other ends are compared with */
    VECTOR(struct step *) consumers;
};

struct step {
    const struct pbtxt_value *source;
    size_t waiting; /* inputs that are not ready */
    VECTOR(struct edge *) outputs;
};

struct checker {
    struct context *ctx;
    struct triton_model *ensemble;
    triton_lookup *lookup;
    void *repository;
    struct table by_name;
    VECTOR(struct edge *) edges;
};

static struct edge *edge_named(struct checker *checker, const char *name, size_t line)
{
    struct edge *edge = table_get_name(checker->ctx, &checker->by_name, name);
    if (!edge) {
        edge = NEW(checker->ctx, struct edge, 1);
        *edge = (struct edge){name, line};
        table_put_name(checker->ctx, &checker->by_name, name, edge);
        PUSH(checker->ctx, &checker->edges, edge);
    }
    return edge;
}

/* ---- The two ends of an edge ---- */

/* The ensemble's own tensors count after their reshape, and a step's before it. */
static triton_sizes sizes_at(const struct checker *checker, struct end end)
{
    return end.model == checker->ensemble ? end.tensor->reshaped : end.tensor->dims;
}

/* A batch is one more size at the front, which agrees with any. */
static bool sizes_agree(triton_sizes a, bool a_batched, triton_sizes b, bool b_batched)
{
    if (a.count + a_batched != b.count + b_batched)
        return false;
    for (size_t back = 1; back <= a.count && back <= b.count; back++) {
        int64_t left = a.items[a.count - back], right = b.items[b.count - back];
        if (left != right && left != TRITON_ANY_SIZE && right != TRITON_ANY_SIZE)
            return false;
    }
    return true;
}

static const char *end_text(const struct checker *checker, struct end end)
{
    if (end.model == checker->ensemble)
        return formatted(checker->ctx, "as the ensemble's %s", end.tensor->source->field->name);
    return formatted(checker->ctx, "as \"%s\" of the model \"%s\"", end.tensor->name, end.model->name);
}

/* The ensemble's own declaration is the one to change, if it is an end. Otherwise the later end follows the earlier. */
static struct finding mismatch(const struct checker *checker, const char *rule, struct end wrong, size_t line,
                               const char *field, const char *value)
{
    if (wrong.model == checker->ensemble)
        return (struct finding){NO, rule, pbtxt_line(wrong.tensor->source, field),
                                .fix = formatted(checker->ctx, "%s: %s", field, value)};
    return (struct finding){NO, rule, line,
                            .fix = formatted(checker->ctx, "%s: %s for \"%s\" in the model \"%s\"", field, value,
                                             wrong.tensor->name, wrong.model->name)};
}

/* What `wrong` would declare to agree with `right`, where only one of them may be batched. */
static const char *agreeing_sizes(const struct checker *checker, struct end wrong, struct end right)
{
    triton_sizes sizes = sizes_at(checker, right);
    if (wrong.model->max_batch_size && !right.model->max_batch_size && sizes.count > 1)
        sizes = (triton_sizes){sizes.items + 1, sizes.count - 1};
    return triton_sizes_text(checker->ctx, sizes, right.model->max_batch_size && !wrong.model->max_batch_size);
}

static void join_end(struct checker *checker, struct edge *edge, struct end end, size_t line)
{
    struct context *ctx = checker->ctx;
    if (!end.tensor->sound)
        return;
    if (!edge->first.tensor) {
        edge->first = end;
        return;
    }
    bool own = edge->first.model == checker->ensemble;
    struct end wrong = own ? edge->first : end, right = own ? end : edge->first;
    const char *dtype = dtype_name_in(right.tensor->dtype, NAMING_TRITON);
    if (wrong.tensor->dtype != right.tensor->dtype)
        triton_report(ctx, checker->ensemble, mismatch(checker, "edge-dtype", wrong, line, "data_type", dtype),
                      "\"%s\" is %s %s, but %s %s", edge->name, dtype_name_in(wrong.tensor->dtype, NAMING_TRITON),
                      end_text(checker, wrong), dtype, end_text(checker, right));
    triton_sizes a = sizes_at(checker, wrong), b = sizes_at(checker, right);
    bool a_batched = wrong.model->max_batch_size, b_batched = right.model->max_batch_size;
    if (!sizes_agree(a, false, b, false) && !sizes_agree(a, a_batched, b, b_batched))
        triton_report(ctx, checker->ensemble,
                      mismatch(checker, "edge-dims", wrong, line, "dims", agreeing_sizes(checker, wrong, right)),
                      "\"%s\" is %s %s, but %s %s%s", edge->name, triton_sizes_text(ctx, a, a_batched),
                      end_text(checker, wrong), triton_sizes_text(ctx, b, b_batched), end_text(checker, right),
                      a_batched || b_batched ? " (counting the batch that max_batch_size adds)" : "");
}

/* ---- One step ---- */

/* Whether a model's steps lead back to the ensemble. */
static bool leads_back(struct checker *checker, const struct triton_model *model, struct table *seen)
{
    struct context *ctx = checker->ctx;
    if (!model || !model->is_ensemble || model == checker->ensemble || table_put_name(ctx, seen, model->name, model))
        return model == checker->ensemble;
    pbtxt_values steps = pbtxt_members(ctx, pbtxt_member(model->config, "ensemble_scheduling"), "step");
    spend(ctx, 8 * (int64_t)steps.count);
    bool found = false;
    descend(ctx);
    for (size_t i = 0; !found && i < steps.count; i++)
        found = leads_back(checker,
                           checker->lookup(ctx, pbtxt_string(steps.items[i], "model_name"), checker->repository), seen);
    ascend(ctx);
    return found;
}

static void check_step_settings(struct checker *checker, const struct pbtxt_value *step,
                                const struct triton_model *model)
{
    struct context *ctx = checker->ctx;
    int64_t allowed = checker->ensemble->max_batch_size, version = pbtxt_number(step, "model_version");
    const char *fix = formatted(ctx, "max_batch_size: %" PRId64, model->max_batch_size);
    if (model->max_batch_size && model->max_batch_size < allowed)
        triton_report(ctx, checker->ensemble,
                      (struct finding){NO, "step-batch-size", pbtxt_line(checker->ensemble->config, "max_batch_size"),
                                       .fix = fix},
                      "the ensemble takes batches of %" PRId64 ", but its step \"%s\" only of %" PRId64 "%s", allowed,
                      model->name, model->max_batch_size,
                      model->batch_size_filled ? ", which Triton fills in for it" : "");
    bool served = version <= 0 || !model->versions.count;
    for (size_t i = 0; i < model->versions.count; i++)
        served |= model->versions.items[i] == version;
    if (!served)
        triton_report(ctx, checker->ensemble,
                      (struct finding){NO, "step-model", pbtxt_line(step, "model_version"), .fix = "model_version: -1"},
                      "the step needs version %" PRId64 " of \"%s\", which serves %s", version, model->name,
                      triton_sizes_text(ctx, model->versions, false));
}

/* Returns NULL if there is no model to compare the step with. */
static const struct triton_model *step_model(struct checker *checker, const struct pbtxt_value *step)
{
    struct context *ctx = checker->ctx;
    const char *name = pbtxt_string(step, "model_name");
    const struct triton_model *model = checker->lookup(ctx, name, checker->repository);
    struct finding finding = {NO, "step-model", pbtxt_line(step, "model_name")};
    if (!model) {
        triton_report(ctx, checker->ensemble, finding, "the step's model \"%s\" is not in the repository", name);
        return NULL;
    }
    if (leads_back(checker, model, &(struct table){0})) {
        triton_report(ctx, checker->ensemble, finding, "the step \"%s\" makes the ensemble a part of itself", name);
        return NULL;
    }
    if (!model->inputs.list.count || !model->outputs.list.count)
        triton_report(ctx, checker->ensemble, (struct finding){UNKNOWN, "step-unknown", finding.line},
                      "the step \"%s\" is not wholly checked: %s", name,
                      model->unreadable ? "its config.pbtxt does not parse"
                                        : "its inputs or outputs are neither listed nor readable");
    check_step_settings(checker, step, model);
    return model;
}

/* Reports a key that the model lacks, and returns the name that was probably meant, or NULL. */
static const char *report_key(struct checker *checker, const struct pbtxt_value *entry,
                              const struct triton_model *model, const struct triton_tensors *tensors)
{
    const char *key = pbtxt_string(entry, "key"), *value = pbtxt_string(entry, "value");
    struct suggestion nearest = suggest_start(key, strlen(key));
    for (size_t i = 0; i < tensors->list.count; i++) {
        spend(checker->ctx, 8 + (int64_t)strlen(key));
        suggest_offer(&nearest, tensors->list.items[i].name);
    }
    bool swapped = table_get_name(checker->ctx, &tensors->by_name, value);
    const char *meant = swapped ? value : tensors->list.count == 1 ? tensors->list.items[0].name : nearest.best;
    const char *fix = meant ? formatted(checker->ctx, "key: \"%s\"", meant) : NULL;
    triton_report(checker->ctx, checker->ensemble,
                  (struct finding){NO, "step-key", pbtxt_line(entry, "key"), .fix = fix},
                  "the model \"%s\" has no %s \"%s\"%s", model->name, tensors == &model->inputs ? "input" : "output",
                  key, swapped ? "; `key` is the step's tensor, and `value` the ensemble's" : "");
    return meant;
}

static void link_edge(struct checker *checker, struct step *step, struct edge *edge, bool is_input, size_t line)
{
    if (is_input) {
        PUSH(checker->ctx, &edge->consumers, step);
        step->waiting++;
    } else if (edge->producer_line) {
        triton_report(checker->ctx, checker->ensemble,
                      (struct finding){NO, "flow-producers", line, .fix = "give one of the two another name"},
                      "\"%s\" has two producers: this step, and line %zu", edge->name, edge->producer_line);
    } else {
        edge->producer_line = line;
        PUSH(checker->ctx, &step->outputs, edge);
    }
}

/* Follows the step's `input_map` or `output_map`, and returns the keys in it. `model` may be NULL. */
static struct table follow_map(struct checker *checker, struct step *step, const struct triton_model *model,
                               bool is_input)
{
    struct context *ctx = checker->ctx;
    const char *field = is_input ? "input_map" : "output_map";
    const struct triton_tensors *tensors = !model ? NULL : is_input ? &model->inputs : &model->outputs;
    pbtxt_values entries = pbtxt_members(ctx, step->source, field);
    if (!entries.count)
        triton_report(ctx, checker->ensemble, (struct finding){NO, "ensemble-setting", step->source->line},
                      "the step has no %s", field);
    struct table keys = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const struct pbtxt_value *entry = entries.items[i];
        const char *key = pbtxt_string(entry, "key"), *value = pbtxt_string(entry, "value");
        const char *earlier = table_put_name(ctx, &keys, key, value);
        size_t line = pbtxt_line(entry, "value");
        if (earlier && !strcmp(earlier, value))
            continue;
        if (earlier)
            triton_report(ctx, checker->ensemble,
                          (struct finding){NO, "step-key", pbtxt_line(entry, "key"), .fix = "keep one"},
                          "%s has the key \"%s\" twice, for \"%s\" and \"%s\"", field, key, earlier, value);
        struct edge *edge = edge_named(checker, value, line);
        link_edge(checker, step, edge, is_input, line);
        if (!tensors || !tensors->list.count)
            continue;
        const struct triton_tensor *tensor = table_get_name(ctx, &tensors->by_name, key);
        const char *meant = tensor ? NULL : report_key(checker, entry, model, tensors);
        if (tensor)
            join_end(checker, edge, (struct end){model, tensor}, line);
        else if (meant && !table_get_name(ctx, &keys, meant))
            table_put_name(ctx, &keys, meant, value);
    }
    return keys;
}

static void check_step(struct checker *checker, const struct pbtxt_value *source)
{
    struct context *ctx = checker->ctx;
    struct step *step = NEW(ctx, struct step, 1);
    step->source = source;
    const struct triton_model *model = step_model(checker, source);
    struct table mapped = follow_map(checker, step, model, true);
    follow_map(checker, step, model, false);
    for (size_t i = 0; model && i < model->inputs.list.count; i++) {
        const struct triton_tensor *input = &model->inputs.list.items[i];
        spend(ctx, 8);
        if (table_get_name(ctx, &mapped, input->name) || pbtxt_number(input->source, "optional"))
            continue;
        const char *fix = formatted(ctx, "input_map { key: \"%s\" value: \"...\" }", input->name);
        triton_report(ctx, checker->ensemble, (struct finding){NO, "step-input-missing", source->line, .fix = fix},
                      "the step gives nothing to the input \"%s\" of the model \"%s\"", input->name, model->name);
    }
}

/* ---- The whole ---- */

static void declare_edges(struct checker *checker, const struct triton_tensors *tensors, bool are_inputs)
{
    for (size_t i = 0; i < tensors->list.count; i++) {
        const struct triton_tensor *tensor = &tensors->list.items[i];
        struct edge *edge = edge_named(checker, tensor->name, pbtxt_line(tensor->source, "name"));
        if (are_inputs)
            edge->producer_line = edge->line;
        edge->is_input |= are_inputs;
        edge->is_output |= !are_inputs;
        if (!edge->first.tensor && tensor->sound)
            edge->first = (struct end){checker->ensemble, tensor};
    }
}

/* A tensor without a producer is reported as that, so it counts as ready: what stays unready is in or after a cycle. */
static void propagate(struct checker *checker)
{
    VECTOR(struct edge *) queue = {0};
    for (size_t i = 0; i < checker->edges.count; i++)
        if (checker->edges.items[i]->is_input || !checker->edges.items[i]->producer_line)
            PUSH(checker->ctx, &queue, checker->edges.items[i]);
    for (size_t next = 0; next < queue.count; next++) {
        struct edge *edge = queue.items[next];
        edge->ready = true;
        for (size_t i = 0; i < edge->consumers.count; i++) {
            struct step *step = edge->consumers.items[i];
            step->waiting--;
            for (size_t k = 0; !step->waiting && k < step->outputs.count; k++)
                PUSH(checker->ctx, &queue, step->outputs.items[k]);
        }
    }
}

/* The unused tensor whose name is nearest. */
static const char *nearest_unused(struct checker *checker, const char *name)
{
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (size_t i = 0; i < checker->edges.count; i++) {
        const struct edge *edge = checker->edges.items[i];
        spend(checker->ctx, 1 + (int64_t)strlen(name));
        if (edge->producer_line && !edge->consumers.count && !edge->is_output)
            suggest_offer(&nearest, edge->name);
    }
    return suggest_phrase(checker->ctx, &nearest);
}

static void check_flow(struct checker *checker)
{
    struct context *ctx = checker->ctx;
    propagate(checker);
    for (size_t i = 0; i < checker->edges.count; i++) {
        const struct edge *edge = checker->edges.items[i];
        if (!edge->producer_line)
            triton_report(ctx, checker->ensemble, (struct finding){NO, "flow-unproduced", edge->line},
                          "\"%s\" is neither an input of the ensemble nor in any step's output_map%s", edge->name,
                          nearest_unused(checker, edge->name));
        else if (!edge->consumers.count && (edge->is_input || !edge->is_output))
            triton_report(ctx, checker->ensemble,
                          (struct finding){NO, "flow-unused", edge->producer_line, .fix = "use it, or remove it"},
                          "\"%s\" goes to no step and to no output", edge->name);
        else if (!edge->ready)
            triton_report(
                ctx, checker->ensemble, (struct finding){NO, "flow-unreachable", edge->producer_line},
                "\"%s\" cannot be reached from the ensemble's inputs: the steps before it wait for each other",
                edge->name);
    }
}

static void check_settings(struct context *ctx, struct triton_model *ensemble)
{
    static const char *const refused[] = {"backend", "instance_group", "optimization", "model_warmup"};
    const struct pbtxt_value *config = ensemble->config;
    if (strcmp(pbtxt_string(config, "platform"), "ensemble") != 0)
        triton_report(
            ctx, ensemble,
            (struct finding){NO, "ensemble-setting", pbtxt_line(config, "platform"), .fix = "platform: \"ensemble\""},
            "the config has ensemble_scheduling, but its platform is not \"ensemble\"");
    for (size_t i = 0; i < COUNT(refused); i++) {
        const struct pbtxt_value *given = pbtxt_member(config, refused[i]);
        if (given && (!given->string || *given->string))
            triton_report(
                ctx, ensemble,
                (struct finding){NO, "ensemble-setting", given->line, .fix = formatted(ctx, "remove %s", refused[i])},
                "an ensemble cannot have %s", refused[i]);
    }
}

void triton_check_ensemble(struct context *ctx, struct triton_model *ensemble, triton_lookup *lookup, void *repository)
{
    struct checker checker = {ctx, ensemble, lookup, repository};
    check_settings(ctx, ensemble);
    pbtxt_values steps = pbtxt_members(ctx, pbtxt_member(ensemble->config, "ensemble_scheduling"), "step");
    if (!steps.count) {
        size_t line = pbtxt_line(ensemble->config, "ensemble_scheduling");
        triton_report(ctx, ensemble, (struct finding){NO, "ensemble-setting", line},
                      "the ensemble has no ensemble_scheduling with a step");
        return;
    }
    declare_edges(&checker, &ensemble->inputs, true);
    declare_edges(&checker, &ensemble->outputs, false);
    for (size_t i = 0; i < steps.count; i++)
        check_step(&checker, steps.items[i]);
    check_flow(&checker);
}
