/* triton/ensemble.c: an ensemble's steps, the flow of its tensors, and the two ends of each edge. */
#include "triton/rules.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/why.h"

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
    size_t stream;    /* which decoupled step's responses it comes with, from 1; 0 for the request's own */
    VECTOR(struct step *) consumers;
};

struct step {
    struct triton_step plan;
    size_t waiting; /* inputs that are not ready */
    VECTOR(struct edge *) inputs, outputs;
};

struct checker {
    struct context *ctx;
    struct triton_model *ensemble;
    triton_lookup *lookup;
    void *repository;
    struct table by_name;
    VECTOR(struct edge *) edges;
    VECTOR(struct step *) order; /* those that can be reached, each after those that it waits for */
};

/* An ensemble is held against the newest version of each step, whichever it runs. */
static const struct triton_signature *signature_of(const struct triton_model *model)
{
    return model->versions.count ? &model->versions.items->signature : &model->listed;
}

static bool is_batched(struct end end)
{
    return signature_of(end.model)->max_batch_size;
}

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

static triton_sizes with_batch(struct context *ctx, triton_sizes sizes, bool batched)
{
    return batched ? triton_with_first(ctx, TRITON_ANY_SIZE, sizes) : sizes;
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
    if (is_batched(wrong) && !is_batched(right) && sizes.count > 1)
        sizes = triton_without_first(sizes);
    return triton_sizes_text(checker->ctx, sizes, is_batched(right) && !is_batched(wrong));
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
    bool a_batched = is_batched(wrong), b_batched = is_batched(right);
    if (!triton_sizes_agree(a, b) && !triton_sizes_agree(with_batch(ctx, a, a_batched), with_batch(ctx, b, b_batched)))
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

static void check_step_batch(struct checker *checker, const struct triton_model *model)
{
    const struct triton_signature *signature = signature_of(model);
    int64_t allowed = checker->ensemble->listed.max_batch_size, taken = signature->max_batch_size;
    if (taken && taken < allowed)
        triton_report(checker->ctx, checker->ensemble,
                      (struct finding){NO, "step-batch-size", pbtxt_line(checker->ensemble->config, "max_batch_size"),
                                       .fix = formatted(checker->ctx, "max_batch_size: %" PRId64, taken)},
                      "the ensemble takes batches of %" PRId64 ", but its step \"%s\" only of %" PRId64 "%s", allowed,
                      model->name, taken, signature->batch_size_filled ? ", which Triton fills in for it" : "");
}

/* A step that names no version asks for version 0. */
static const struct triton_version *step_version(struct checker *checker, const struct pbtxt_value *step,
                                                 const struct triton_model *model)
{
    int64_t wanted = pbtxt_number(step, "model_version");
    triton_sizes served = {0};
    spend(checker->ctx, (int64_t)model->versions.count);
    for (size_t i = 0; i < model->versions.count; i++) {
        if (wanted == -1 || wanted == model->versions.items[i].number)
            return &model->versions.items[i];
        PUSH(checker->ctx, &served, model->versions.items[i].number);
    }
    if (served.count)
        triton_report(checker->ctx, checker->ensemble,
                      (struct finding){NO, "step-model", pbtxt_line(step, "model_version"), .fix = "model_version: -1"},
                      "the step %sneeds version %" PRId64 " of \"%s\", which serves %s",
                      pbtxt_member(step, "model_version") ? "" : "has no model_version, so it ", wanted, model->name,
                      triton_sizes_text(checker->ctx, served, false));
    return NULL;
}

/* An ensemble is no better than its steps. The finding has the rule and the path of the step's own, so that one waiver
 * covers both. */
static void inherit_verdict(struct checker *checker, const struct triton_model *model, size_t line)
{
    struct context *ctx = checker->ctx;
    enum truth verdict = findings_verdict(&model->findings);
    if (verdict == YES)
        return;
    const struct finding *cause = findings_first(&model->findings, verdict);
    triton_report(ctx, checker->ensemble,
                  (struct finding){verdict, cause->rule, line,
                                   .path = cause->path ? cause->path : pointer_step(ctx, model->name)},
                  "the step's model \"%s\" %s", model->name, verdict == NO ? "fails" : "is not wholly checked");
}

/* Returns NULL if there is no model to compare the step with. */
static const struct triton_model *step_model(struct checker *checker, const struct pbtxt_value *step)
{
    struct context *ctx = checker->ctx;
    const char *name = pbtxt_string(step, "model_name");
    struct triton_model *model = checker->lookup(ctx, name, checker->repository);
    struct finding finding = {NO, "step-model", pbtxt_line(step, "model_name")};
    if (!model) {
        triton_report(ctx, checker->ensemble, finding, "the step's model \"%s\" is not in the repository", name);
        return NULL;
    }
    if (leads_back(checker, model, &(struct table){0})) {
        triton_report(ctx, checker->ensemble, finding, "the step \"%s\" makes the ensemble a part of itself", name);
        return NULL;
    }
    descend(ctx);
    if (model->is_ensemble)
        triton_check_ensemble(ctx, model, checker->lookup, checker->repository);
    ascend(ctx);
    const struct triton_signature *signature = signature_of(model);
    if (!model->unreadable && !signature->whole && (!signature->inputs.list.count || !signature->outputs.list.count))
        triton_report(ctx, checker->ensemble, (struct finding){UNKNOWN, "step-unknown", finding.line},
                      "the step \"%s\" is not wholly checked: its inputs or outputs are neither listed nor readable",
                      name);
    check_step_batch(checker, model);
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
    const struct triton_signature *signature = signature_of(model);
    triton_report(checker->ctx, checker->ensemble,
                  (struct finding){signature->whole ? NO : UNKNOWN, "step-key", pbtxt_line(entry, "key"), .fix = fix},
                  "the model \"%s\" has no %s \"%s\"%s%s", model->name,
                  tensors == &signature->inputs ? "input" : "output", key,
                  signature->whole ? "" : ", unless its backend adds it",
                  swapped ? "; `key` is the step's tensor, and `value` the ensemble's" : "");
    return meant;
}

static void link_edge(struct checker *checker, struct step *step, struct edge *edge, bool is_input, size_t line)
{
    if (is_input) {
        PUSH(checker->ctx, &edge->consumers, step);
        PUSH(checker->ctx, &step->inputs, edge);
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

/* Of two entries with one key only the last counts, which is seldom what was meant. */
static pbtxt_values read_map(struct checker *checker, const struct pbtxt_value *step, const char *field)
{
    struct context *ctx = checker->ctx;
    pbtxt_values all = pbtxt_members(ctx, step, field);
    struct table values = {0};
    if (!all.count)
        triton_report(ctx, checker->ensemble, (struct finding){NO, "ensemble-setting", step->line},
                      "the step has no %s", field);
    for (size_t i = 0; i < all.count; i++) {
        const char *key = pbtxt_string(all.items[i], "key"), *value = pbtxt_string(all.items[i], "value");
        const char *earlier = table_put_name(ctx, &values, key, value);
        if (earlier && strcmp(earlier, value) != 0)
            triton_report(ctx, checker->ensemble,
                          (struct finding){YES, "step-key", pbtxt_line(all.items[i], "key"), .fix = "keep one"},
                          "%s has the key \"%s\" twice, so \"%s\" takes the place of \"%s\"", field, key, value,
                          earlier);
    }
    return triton_read_map(ctx, step, field);
}

static void check_listed_once(struct checker *checker, const struct triton_model *model,
                              const struct triton_tensor *output, size_t line)
{
    const struct triton_tensors *outputs = &signature_of(model)->outputs;
    spend(checker->ctx, (int64_t)outputs->list.count);
    for (const struct triton_tensor *later = output + 1; later && later < outputs->list.items + outputs->list.count;
         later++)
        if (!strcmp(later->name, output->name))
            triton_report(checker->ctx, checker->ensemble,
                          (struct finding){NO, "step-key", line, .fix = "list it once"},
                          "the model \"%s\" lists its output \"%s\" twice", model->name, output->name);
}

/* Follows one of the step's maps, and returns the keys in it. */
static struct table follow_map(struct checker *checker, struct step *step, bool is_input)
{
    struct context *ctx = checker->ctx;
    const struct triton_model *model = step->plan.model;
    const struct triton_signature *signature = model ? signature_of(model) : &(struct triton_signature){0};
    const struct triton_tensors *tensors = is_input ? &signature->inputs : &signature->outputs;
    pbtxt_values entries = is_input ? step->plan.input_map : step->plan.output_map;
    struct table keys = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const struct pbtxt_value *entry = entries.items[i];
        const char *key = pbtxt_string(entry, "key"), *value = pbtxt_string(entry, "value");
        size_t line = pbtxt_line(entry, "value");
        struct edge *edge = edge_named(checker, value, line);
        link_edge(checker, step, edge, is_input, line);
        if (!model || (!tensors->list.count && !signature->whole))
            continue;
        const struct triton_tensor *tensor = table_get_name(ctx, &tensors->by_name, key);
        const char *meant = tensor ? key : report_key(checker, entry, model, tensors);
        if (meant)
            table_put_name(ctx, &keys, meant, value);
        if (tensor)
            join_end(checker, edge, (struct end){model, tensor}, line);
        if (tensor && !is_input)
            check_listed_once(checker, model, tensor, line);
    }
    return keys;
}

static struct step *check_step(struct checker *checker, const struct pbtxt_value *source)
{
    struct context *ctx = checker->ctx;
    struct step *step = NEW(ctx, struct step, 1);
    const struct triton_model *model = step_model(checker, source);
    step->plan = (struct triton_step){source, model, model ? step_version(checker, source, model) : NULL};
    step->plan.input_map = read_map(checker, source, "input_map");
    step->plan.output_map = read_map(checker, source, "output_map");
    struct table mapped = follow_map(checker, step, true);
    follow_map(checker, step, false);
    for (size_t i = 0; model && i < signature_of(model)->inputs.list.count; i++) {
        const struct triton_tensor *input = &signature_of(model)->inputs.list.items[i];
        spend(ctx, 8);
        if (table_get_name(ctx, &mapped, input->name) || pbtxt_number(input->source, "optional"))
            continue;
        const char *fix = formatted(ctx, "input_map { key: \"%s\" value: \"...\" }", input->name);
        triton_report(ctx, checker->ensemble, (struct finding){NO, "step-input-missing", source->line, .fix = fix},
                      "the step gives nothing to the input \"%s\" of the model \"%s\"", input->name, model->name);
    }
    return step;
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
            if (!--step->waiting)
                PUSH(checker->ctx, &checker->order, step);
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

/* A decoupled step answers a request any number of times, so what comes of it cannot be paired with anything else. */
static void join_streams(struct checker *checker, const struct edge *first, const struct edge *other, size_t line,
                         const char *taker)
{
    if (first->stream != other->stream)
        triton_report(checker->ctx, checker->ensemble, (struct finding){NO, "flow-decoupled", line},
                      "%s \"%s\" and \"%s\", which do not come from the same decoupled step", taker, first->name,
                      other->name);
}

static void check_streams(struct checker *checker)
{
    struct context *ctx = checker->ctx;
    struct triton_model *ensemble = checker->ensemble;
    size_t streams = 0;
    for (size_t i = 0; i < checker->order.count; i++) {
        const struct step *step = checker->order.items[i];
        for (size_t k = 1; k < step->inputs.count; k++)
            join_streams(checker, step->inputs.items[0], step->inputs.items[k], step->plan.source->line,
                         "the step takes");
        size_t stream = step->plan.model && step->plan.model->is_decoupled ? ++streams : step->inputs.items[0]->stream;
        for (size_t k = 0; k < step->outputs.count; k++)
            step->outputs.items[k]->stream = stream;
    }
    const struct triton_tensor *outputs = ensemble->listed.outputs.list.items;
    for (size_t i = 1; i < ensemble->listed.outputs.list.count; i++)
        join_streams(checker, edge_named(checker, outputs[0].name, 0), edge_named(checker, outputs[i].name, 0),
                     outputs[i].source->line, "the ensemble gives");
    const struct pbtxt_value *cache = pbtxt_member(ensemble->config, "response_cache");
    if (streams && !ensemble->is_decoupled && pbtxt_number(cache, "enable"))
        triton_report(ctx, ensemble,
                      (struct finding){NO, "response-cache", cache->line, .fix = "remove response_cache"},
                      "the response cache cannot be enabled beside a decoupled step");
    ensemble->is_decoupled = streams;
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
    if (*ensemble->backend && !*pbtxt_string(config, "backend"))
        triton_report(ctx, ensemble,
                      (struct finding){NO, "ensemble-setting", pbtxt_line(config, "default_model_filename"),
                                       .fix = "remove default_model_filename"},
                      "an ensemble cannot have a file of the %s backend", ensemble->backend);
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
    if (ensemble->steps_checked)
        return;
    ensemble->steps_checked = true;
    check_settings(ctx, ensemble);
    pbtxt_values steps = pbtxt_members(ctx, pbtxt_member(ensemble->config, "ensemble_scheduling"), "step");
    if (!steps.count) {
        size_t line = pbtxt_line(ensemble->config, "ensemble_scheduling");
        triton_report(ctx, ensemble, (struct finding){NO, "ensemble-setting", line},
                      "the ensemble has no ensemble_scheduling with a step");
        return;
    }
    size_t first_finding = ensemble->findings.count;
    declare_edges(&checker, &ensemble->listed.inputs, true);
    declare_edges(&checker, &ensemble->listed.outputs, false);
    const struct step **checked = NEW(ctx, const struct step *, steps.count);
    for (size_t i = 0; i < steps.count; i++)
        checked[i] = check_step(&checker, steps.items[i]);
    check_flow(&checker);
    check_streams(&checker);
    if (!triton_fails_since(ensemble, first_finding)) {
        for (size_t i = 0; i < checker.order.count; i++)
            PUSH(ctx, &ensemble->steps, checker.order.items[i]->plan);
        triton_check_ensemble_requests(ctx, ensemble);
    }
    for (size_t i = 0; i < steps.count; i++)
        if (checked[i]->plan.model)
            inherit_verdict(&checker, checked[i]->plan.model, pbtxt_line(steps.items[i], "model_name"));
}
