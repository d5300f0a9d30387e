/* triton/serving.c: the graph at the inputs that the backend makes of requests, and the outputs that it must split.
 *
 * A config promises every batch up to max_batch_size, so the graph must run at each. A -1 promises nothing: the client
 * chooses it, and a condition on it is only a remark. */
#include "triton/rules.h"

#include "base/text.h"
#include "model/summary.h"

#include <inttypes.h>

/* Every batch up to this is tried, and past it only the largest. */
enum { MOST_BATCHES_TRIED = 256 };

/* Steps of work in looking for sizes, for one walk. */
enum { SEARCH_ALLOWANCE = 3000000 };

struct server {
    struct context *ctx;
    const struct triton_model *model;
    const struct triton_version *version;
    const struct triton_request *request;
    const struct opening *opening;
    bool batched;

    struct table places;  /* each of the opening's inputs, by name */
    struct table outputs; /* each of the file's, by name */
    struct table states;  /* sizes with the batch, by input name, once a request has set them */
    struct table sent;    /* the shape of each listed input, before a ragged one is flattened */

    struct walk_input *inputs;
    bool refused;
    int64_t allowance;
};

struct dim triton_batch(struct context *ctx, int64_t most)
{
    return most > 1 ? dim_symbol(ctx, "batch", strlen("batch"), (struct range){1, most}) : dim_of(1);
}

/* ---- Reporting ---- */

static void report(struct server *server, struct finding finding, const char *reason)
{
    const struct triton_request *request = server->request;
    if (request->line) {
        finding.line = request->line;
        finding.fix = request->asker == server->model ? finding.fix : NULL;
    }
    server->refused |= finding.verdict == NO;
    triton_report(server->ctx, request->asker, finding, "%s%s", request->context, reason);
}

void triton_report_graph(struct context *ctx, const struct triton_request *request, const char *file,
                         const finding_vector *findings)
{
    finding_vector folded = findings_folded(ctx, findings);
    for (size_t i = 0; i < folded.count; i++) {
        struct finding finding = folded.items[i];
        const char *text = finding_text(ctx, &finding);
        finding.node = finding.op = NULL;
        finding.line = request->line;
        /* A model has said for itself what could not be told of its graph. */
        if (!finding_is_about_declarations(&finding) &&
            (finding.verdict == NO || (finding.verdict == UNKNOWN && !request->line)))
            triton_report(ctx, request->asker, finding, "%sin %s, %s", request->context, file, text);
    }
}

static const char *batch_reason(const struct server *server)
{
    const struct triton_signature *signature = &server->version->signature;
    if (server->request->line)
        return "";
    return formatted(server->ctx, "max_batch_size is %" PRId64 "%s, but ", signature->max_batch_size,
                     signature->batch_size_filled ? ", as Triton fills it in" : "");
}

static const char *when_text(const struct server *server)
{
    return server->states.count ? " in a sequence's second request" : "";
}

/* ---- Inputs ---- */

/* A size that the client chooses keeps the file's name for it, where it has one. */
static struct shape shape_for(const struct server *server, const char *name, triton_sizes sizes)
{
    struct context *ctx = server->ctx;
    const struct entry *place = table_get_name(ctx, &server->places, name);
    const struct type *declared = place ? type_passed(place->type) : type_plain(KIND_ANY);
    bool aligned = declared->kind == KIND_TENSOR && declared->tensor.rank == (int)sizes.count;
    if (sizes.count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct dim *dims = new_dims(ctx, sizes.count);
    for (size_t i = 0; i < sizes.count; i++) {
        const char *axis = formatted(ctx, "%.4000s[%zu]", name, i);
        dims[i] = sizes.items[i] >= 0              ? dim_of(sizes.items[i])
                  : sizes.items[i] == TRITON_BATCH ? server->request->batch
                  : aligned                        ? declared->tensor.shape[i]
                                                   : dim_symbol(ctx, axis, strlen(axis), RANGE_DEFAULT);
    }
    return (struct shape){(int)sizes.count, dims};
}

static triton_sizes with_batch(const struct server *server, triton_sizes sizes)
{
    return server->batched ? triton_with_first(server->ctx, TRITON_BATCH, sizes) : sizes;
}

/* The backend passes a scalar wherever a session reports one, whatever it was sent. */
static void feed(struct server *server, const char *name, struct shape shape, const char *rule, size_t line)
{
    struct context *ctx = server->ctx;
    const struct entry *place = table_get_name(ctx, &server->places, name);
    if (!place || type_passed(place->type)->kind != KIND_TENSOR)
        return;
    const struct tensor *declared = &type_passed(place->type)->tensor;
    bool fits = declared->rank <= 0 || declared->rank == shape.rank;
    for (int i = 0; fits && i < declared->rank; i++)
        fits = !dim_is_static(declared->shape[i]) || dim_same(declared->shape[i], shape.dims[i]);
    if (!fits)
        report(server, (struct finding){NO, rule, line},
               formatted(ctx, "\"%s\" is sent as %s%s, but %s takes %s", name, shape_text(ctx, shape.dims, shape.rank),
                         when_text(server), server->version->file, shape_text(ctx, declared->shape, declared->rank)));
    if (declared->rank <= 0 && server->batched && !dim_is(server->request->batch, 1) && !server->request->line)
        report(server, (struct finding){YES, "request-condition", line},
               formatted(ctx, "\"%s\" is a scalar in %s, so a whole batch gets the value of its first item", name,
                         server->version->file));
    struct walk_input *input = &server->inputs[place - server->opening->inputs.items];
    input->type = type_tensor(ctx, &(struct tensor){declared->dtype, declared->rank <= 0 ? 0 : shape.rank, shape.dims});
    input->passed = place->passed && !server->request->is_warmup ? *place->passed : dim_of(1);
}

static struct shape flat(struct context *ctx, struct dim size)
{
    return (struct shape){1, scratch_copy(ctx, &size, sizeof size)};
}

static void feed_listed(struct server *server, const struct triton_tensor *input)
{
    struct context *ctx = server->ctx;
    const triton_sizes *given = table_get_name(ctx, &server->request->sizes, input->name);
    if (!given && server->request->line && pbtxt_number(input->source, "optional"))
        return;
    triton_sizes sizes = given ? triton_reshape(ctx, *given, input->dims, input->reshaped) : input->reshaped;
    struct shape shape = shape_for(server, input->name, with_batch(server, sizes));
    table_put_name(ctx, &server->sent, input->name, scratch_copy(ctx, &shape, sizeof shape));
    if (pbtxt_number(input->source, "allow_ragged_batch"))
        shape = flat(ctx, dim_product(ctx, shape.dims, (size_t)shape.rank));
    feed(server, input->name, shape, "dims-differ", pbtxt_line(input->source, "dims"));
}

/* The batch is taken to be made of requests of one item each. */
static struct shape batch_input_shape(const struct server *server, const char *kind, struct shape source)
{
    struct context *ctx = server->ctx;
    struct dim requests = server->batched ? server->request->batch : dim_of(1);
    struct dim items = source.rank ? source.dims[0] : dim_of(1), rank = dim_of(source.rank - 1);
    if (!strcmp(kind, "BATCH_ACCUMULATED_ELEMENT_COUNT_WITH_ZERO"))
        return flat(ctx, dim_add(ctx, requests, dim_of(1)));
    if (!strcmp(kind, "BATCH_MAX_ELEMENT_COUNT_AS_SHAPE"))
        return flat(ctx, dim_product(ctx, source.dims + server->batched, (size_t)(source.rank - server->batched)));
    if (!strcmp(kind, "BATCH_ITEM_SHAPE"))
        return (struct shape){2, scratch_copy(ctx, (struct dim[]){items, rank}, 2 * sizeof rank)};
    return flat(ctx, !strcmp(kind, "BATCH_ITEM_SHAPE_FLATTEN") ? dim_mul(ctx, items, rank) : requests);
}

static void feed_batch_inputs(struct server *server)
{
    struct context *ctx = server->ctx;
    pbtxt_values inputs = pbtxt_members(ctx, server->model->config, "batch_input");
    for (size_t i = 0; i < inputs.count; i++) {
        const struct pbtxt_value *input = inputs.items[i];
        const struct shape *source = table_get_name(ctx, &server->sent, pbtxt_string(input, "source_input"));
        pbtxt_values targets = pbtxt_members(ctx, input, "target_name");
        for (size_t k = 0; source && k < targets.count; k++)
            feed(server, targets.items[k]->string, batch_input_shape(server, pbtxt_string(input, "kind"), *source),
                 "batch-input", input->line);
    }
}

/* Without an initial_state, a sequence starts with 1 for each -1. */
static triton_sizes first_state(struct context *ctx, const struct pbtxt_value *state)
{
    const struct pbtxt_value *initial = pbtxt_member(state, "initial_state");
    triton_sizes sizes = triton_read_sizes(ctx, initial ? initial : state, "dims");
    for (size_t i = 0; i < sizes.count; i++)
        sizes.items[i] = sizes.items[i] < 0 ? 1 : sizes.items[i];
    return sizes;
}

static void feed_scheduled(struct server *server, const char *name, triton_sizes sizes, const char *rule, size_t line)
{
    const triton_sizes *given = table_get_name(server->ctx, &server->request->sizes, name);
    const triton_sizes *carried = table_get_name(server->ctx, &server->states, name);
    sizes = carried ? *carried : with_batch(server, server->request->is_warmup && given ? *given : sizes);
    feed(server, name, shape_for(server, name, sizes), rule, line);
}

static void feed_all(struct server *server, const struct model_call *open)
{
    struct context *ctx = server->ctx;
    const struct triton_tensors *listed = &server->version->signature.inputs;
    server->inputs = scratch_copy(ctx, open->inputs, server->opening->inputs.count * sizeof *open->inputs);
    for (size_t i = server->version->onnx->interface.inputs.count; i < server->opening->walked; i++)
        server->inputs[i].passed = dim_of(0);
    for (size_t i = 0; i < listed->list.count; i++)
        feed_listed(server, &listed->list.items[i]);
    feed_batch_inputs(server);
    pbtxt_values controls = triton_sequence_list(ctx, server->model, "control_input");
    for (size_t i = 0; i < controls.count; i++)
        if (pbtxt_member(controls.items[i], "control"))
            feed_scheduled(server, pbtxt_string(controls.items[i], "name"),
                           triton_with_first(ctx, 1, (triton_sizes){0}), "control-shape", controls.items[i]->line);
    pbtxt_values states = triton_sequence_list(ctx, server->model, "state");
    for (size_t i = 0; i < states.count; i++)
        feed_scheduled(server, pbtxt_string(states.items[i], "input_name"), first_state(ctx, states.items[i]),
                       "sequence-state", pbtxt_line(states.items[i], "dims"));
}

/* ---- Every batch ---- */

static struct premises premises_of(struct server *server, const struct graph_case *found)
{
    struct premises premises = {server->ctx, &server->allowance};
    premises_add_all(&premises, &found->when);
    premises_add_all(&premises, &found->requires);
    return premises;
}

static const struct clause *clause_on_batch(const struct server *server, const struct summary *summary)
{
    for (size_t at = 0; at < summary->requires.count; at++) {
        const struct clause *clause = &summary->requires.items[at];
        for (size_t i = 0; i < clause->names.count; i++)
            if (dim_same(clause->names.items[i], server->request->batch))
                return clause;
    }
    return NULL;
}

static enum truth runs_batch(struct server *server, const struct summary *summary, int64_t size)
{
    enum truth runs = NO;
    for (size_t i = 0; runs != YES && i < summary->cases.count; i++) {
        struct premises premises = premises_of(server, summary->cases.items[i]);
        runs =
            truth_or(runs, premises_allow(&premises, condition_of(server->request->batch, EQUAL, dim_of(size)), NULL));
    }
    return runs;
}

static void check_batches(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    const struct clause *clause = clause_on_batch(server, summary);
    int64_t most = dim_range(server->request->batch).max, size = 1;
    enum truth runs = YES;
    while (clause && size <= most && (runs = runs_batch(server, summary, size)) == YES)
        size = size < MOST_BATCHES_TRIED || size == most ? size + 1 : most;
    if (runs == YES)
        return;
    const char *fix = size > 1 && size <= MOST_BATCHES_TRIED
                          ? formatted(ctx, "max_batch_size: %" PRId64 "; or export the model for any batch", size - 1)
                          : "export the model for any batch";
    report(server,
           (struct finding){runs, "batch-fails", pbtxt_line(server->model->config, "max_batch_size"), .fix = fix},
           formatted(ctx, "%s%s %s run on a batch of %" PRId64 ": it needs %s%s%s", batch_reason(server),
                     server->version->file, runs == NO ? "cannot" : "may not", size, clause->text,
                     clause->node ? " at " : "", clause->node ? clause->node : ""));
}

static void note_conditions(struct server *server, const struct summary *summary)
{
    enum { MOST_SAID = 3 };
    struct text all = {.ctx = server->ctx};
    for (size_t i = 0; i < summary->requires.count && i < MOST_SAID; i++)
        text_printf(&all, "%s%s", i ? "; " : "", summary->requires.items[i].text);
    if (summary->requires.count > MOST_SAID)
        text_printf(&all, "; and %zu more", summary->requires.count - MOST_SAID);
    if (all.size)
        report(server, (struct finding){YES, "request-condition", pbtxt_line(server->model->config, "input")},
               formatted(server->ctx, "%s runs only on requests with %s", server->version->file, text_end(&all)));
}

/* A branch that data may choose must run too. A warm-up's data is known to the server, but is not followed here. */
static void check_data(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    for (size_t i = 0; i < summary->branches.count; i++) {
        const struct clause *clause = &summary->branches.items[i];
        bool on_batch = false;
        for (size_t k = 0; k < clause->names.count; k++)
            on_batch |= dim_same(clause->names.items[k], server->request->batch);
        if (on_batch)
            report(server,
                   (struct finding){UNKNOWN, "batch-fails", pbtxt_line(server->model->config, "max_batch_size")},
                   formatted(ctx, "%sa branch of %s that data may choose needs %s", batch_reason(server),
                             server->version->file, clause->text));
    }
    for (size_t i = 0; server->request->is_warmup && i < summary->findings.count; i++) {
        const struct finding *finding = &summary->findings.items[i];
        if (!strcmp(finding->rule, RULE_DATA_SIZE) || !strcmp(finding->rule, RULE_DATA_BRANCH))
            report(server, (struct finding){UNKNOWN, "warmup-data"},
                   formatted(ctx, "%s runs only if its data suits: %s", server->version->file,
                             finding_text(ctx, finding)));
    }
}

/* ---- Outputs ---- */

/* Whether the file gives an output's first dimension the name of an input's. Where data decides it, that is believed.
 */
static bool is_labelled_batch(const struct server *server, const struct entry *output)
{
    const entry_vector *inputs = &server->version->onnx->interface.inputs;
    const struct type *type = output->type;
    bool found = false;
    for (size_t i = 0; type->kind == KIND_TENSOR && type->tensor.rank > 0 && i < inputs->count; i++) {
        const struct type *input = inputs->items[i].type;
        found |= input->kind == KIND_TENSOR && input->tensor.rank > 0 && dim_is_symbol(input->tensor.shape[0]) &&
                 dim_same(input->tensor.shape[0], type->tensor.shape[0]);
    }
    return found;
}

/* Whether the output, in every case that runs, has so many rows; or with `in_all`, so many elements. Sets `*wrong` to
 * its type where it may not. */
static enum truth output_has(struct server *server, const struct summary *summary, const struct entry *output,
                             struct dim expected, bool in_all, const struct type **wrong)
{
    struct context *ctx = server->ctx;
    enum truth has = YES;
    for (size_t i = 0; has != NO && i < summary->cases.count; i++) {
        const struct graph_case *found = summary->cases.items[i];
        const struct type *type = found->outputs[output - server->version->onnx->interface.outputs.items];
        if (found->runs != YES && (type->kind != KIND_TENSOR || type->tensor.rank == RANK_UNKNOWN))
            continue;
        const struct tensor *tensor = &type->tensor;
        enum truth here = NO;
        struct dim size = type->kind != KIND_TENSOR || tensor->rank == RANK_UNKNOWN ? dim_unknown()
                          : in_all       ? dim_product(ctx, tensor->shape, (size_t)tensor->rank)
                          : tensor->rank ? tensor->shape[0]
                                         : dim_of(0);
        if (dim_is_unknown(size) || dim_has_fresh(size)) {
            here = found->runs != YES || (!found->approximate && is_labelled_batch(server, output)) ? YES : UNKNOWN;
        } else {
            struct premises premises = premises_of(server, found);
            here = dim_same(size, expected)
                       ? YES
                       : truth_not(premises_can_fail(&premises, condition_of(size, EQUAL, expected), NULL));
        }
        *wrong = here == YES ? *wrong : type;
        has = truth_and(has, here);
    }
    return has;
}

/* Each request gets the next rows of an output, as many as it has items. */
static void check_rows(struct server *server, const struct summary *summary, const struct entry *output, size_t line)
{
    struct context *ctx = server->ctx;
    const struct type *wrong = NULL;
    struct dim batch = server->request->batch;
    enum truth has = output_has(server, summary, output, batch, false, &wrong);
    struct finding finding = {has, "batch-rows", line,
                              .fix = "max_batch_size: 0, with every input and output listed with its whole shape"};
    if (has != YES)
        report(server, finding,
               formatted(ctx, "Triton splits \"%s\" among requests, so its first size must be %s, but it is %s in %s",
                         output->name, dim_is_static(batch) ? dim_text(ctx, batch) : "the batch",
                         brief_text(ctx, wrong), server->version->file));
}

/* Each request gets the next elements of a batch output, in its dims with each -1 taken from the source input. */
static void check_scatter(struct server *server, const struct summary *summary, const struct entry *output,
                          const struct triton_tensor *listed, const struct pbtxt_value *scatter)
{
    struct context *ctx = server->ctx;
    const char *name = pbtxt_string(scatter, "source_input");
    const struct shape *source = table_get_name(ctx, &server->sent, name);
    triton_sizes sizes = with_batch(server, listed->reshaped);
    struct dim expected = dim_of(1);
    for (size_t i = 0; source && i < sizes.count; i++) {
        if (sizes.items[i] < 0 && (int)i >= source->rank) {
            report(server, (struct finding){NO, "batch-output", scatter->line},
                   formatted(ctx, "\"%s\" has a -1 where its source_input \"%s\" has no size", output->name, name));
            return;
        }
        expected = dim_mul(ctx, expected, sizes.items[i] < 0 ? source->dims[i] : dim_of(sizes.items[i]));
    }
    const struct type *wrong = NULL;
    enum truth has = source ? output_has(server, summary, output, expected, true, &wrong) : YES;
    if (has != YES)
        report(server, (struct finding){has, "batch-output", scatter->line},
               formatted(ctx, "Triton scatters %s elements of \"%s\", by the shape of \"%s\", but it is %s in %s",
                         dim_text(ctx, expected), output->name, name, brief_text(ctx, wrong), server->version->file));
}

/* NULL if it has no rank. */
static const triton_sizes *sizes_of(const struct server *server, const struct summary *summary,
                                    const struct entry *output)
{
    const struct type *type = summary->outputs[output - server->version->onnx->interface.outputs.items];
    if (type->kind != KIND_TENSOR || type->tensor.rank == RANK_UNKNOWN)
        return NULL;
    triton_sizes sizes = triton_sizes_of(server->ctx, type);
    for (size_t i = 0; i < sizes.count; i++)
        if (sizes.items[i] < 0 && dim_same(type->tensor.shape[i], server->request->batch))
            sizes.items[i] = TRITON_BATCH;
    return scratch_copy(server->ctx, &sizes, sizeof sizes);
}

/* Returns its sizes as clients get them, or NULL. */
static const triton_sizes *check_output(struct server *server, const struct summary *summary,
                                        const struct entry *output, const struct triton_tensor *listed)
{
    struct context *ctx = server->ctx;
    const triton_sizes *real = sizes_of(server, summary, output);
    size_t line = pbtxt_line(listed->source, "dims");
    bool is_scalar = real && !real->count;
    if (server->batched && !(is_scalar && listed->reshaped.count && dim_is(server->request->batch, 1)))
        check_rows(server, summary, output, line);
    if (!real || is_scalar || server->refused)
        return NULL;
    triton_sizes own = server->batched ? triton_without_first(*real) : *real;
    if (triton_sizes_agree(own, listed->reshaped)) {
        triton_sizes sizes = with_batch(server, triton_reshape(ctx, own, listed->reshaped, listed->dims));
        return scratch_copy(ctx, &sizes, sizeof sizes);
    }
    /* A rank that Triton could not fill in has been reported as uncertain. */
    if ((listed->source || own.count == listed->reshaped.count) && !server->request->is_warmup)
        report(server,
               (struct finding){NO, "output-differs", line, .fix = "correct the inputs' dims, or the file's shapes"},
               formatted(ctx, "output \"%s\" is %s %s, but on these inputs %s gives %s", listed->name,
                         triton_sizes_text(ctx, listed->reshaped, server->batched),
                         listed->source ? "in the config" : "as Triton fills it in", server->version->file,
                         triton_sizes_text(ctx, *real, false)));
    return NULL;
}

static struct table check_outputs(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    const struct triton_tensors *listed = &server->version->signature.outputs;
    struct table given = {0}, scattered = triton_scattered_outputs(ctx, server->model);
    for (size_t at = 0; at < listed->list.count; at++) {
        const struct triton_tensor *tensor = &listed->list.items[at];
        const struct entry *output = table_get_name(ctx, &server->outputs, tensor->name);
        const struct pbtxt_value *scatter = table_get_name(ctx, &scattered, tensor->name);
        const triton_sizes *sizes = output && !scatter ? check_output(server, summary, output, tensor) : NULL;
        if (output && scatter)
            check_scatter(server, summary, output, tensor, scatter);
        if (sizes)
            table_put_name(ctx, &given, tensor->name, sizes);
    }
    return given;
}

/* A sequence's next request gets each state as this one gave it. Returns whether one has changed its shape. */
static bool carry_states(struct server *server, const struct summary *summary)
{
    struct context *ctx = server->ctx;
    pbtxt_values states = triton_sequence_list(ctx, server->model, "state");
    bool changed = false;
    for (size_t i = 0; !server->request->is_warmup && i < states.count; i++) {
        const struct pbtxt_value *state = states.items[i];
        const struct entry *output = table_get_name(ctx, &server->outputs, pbtxt_string(state, "output_name"));
        if (output && server->batched)
            check_rows(server, summary, output, pbtxt_line(state, "output_name"));
        const triton_sizes *real = output ? sizes_of(server, summary, output) : NULL;
        if (!real || !real->count)
            continue;
        triton_sizes own = server->batched ? triton_without_first(*real) : *real, next = with_batch(server, own);
        changed |= !triton_sizes_equal(own, first_state(ctx, state));
        table_put_name(ctx, &server->states, pbtxt_string(state, "input_name"), scratch_copy(ctx, &next, sizeof next));
    }
    return changed;
}

/* ---- The whole ---- */

static const char *inputs_text(const struct server *server)
{
    enum { MOST_SAID = 4 };
    struct text text = {.ctx = server->ctx};
    size_t count = server->version->onnx->interface.inputs.count;
    for (size_t i = 0; i < count && i < MOST_SAID; i++)
        text_printf(&text, "%s%s=%s", i ? " " : "", server->opening->inputs.items[i].name,
                    brief_text(server->ctx, server->inputs[i].type));
    text_put(&text, count > MOST_SAID ? " ..." : "");
    return text_end(&text);
}

/* Returns false if the graph does not run on all that it must. */
static bool run(struct server *server, struct summary *summary)
{
    struct context *ctx = server->ctx;
    struct model_call call = call_of_names(ctx, server->opening, NULL);
    server->allowance = SEARCH_ALLOWANCE;
    feed_all(server, &call);
    if (server->refused)
        return false;
    call.inputs = server->inputs;
    struct behaviour behaviour = behaviour_at(ctx, server->version->onnx, &call, 0);
    *summary = summarise(ctx, server->version->onnx, &call, &behaviour);
    if (behaviour_runs(&behaviour) == NO) {
        const struct finding *refusal = case_refusal(leading_case(&behaviour));
        report(server,
               (struct finding){NO, "dims-fail", pbtxt_line(server->model->config, "input"),
                                .fix = "give the inputs dims at which the graph runs"},
               formatted(ctx, "%s cannot run on %s%s: %s", server->version->file, inputs_text(server),
                         when_text(server), finding_text(ctx, refusal)));
        return false;
    }
    triton_report_graph(ctx, server->request, server->version->file, &summary->findings);
    check_batches(server, summary);
    check_data(server, summary);
    return !server->refused;
}

struct table triton_serve(struct context *ctx, const struct triton_model *model, const struct triton_version *version,
                          const struct triton_request *request)
{
    struct server server = {
        ctx, model, version, request, model_opening(ctx, version->onnx), version->signature.max_batch_size};
    const entry_vector *inputs = &server.opening->inputs, *outputs = &version->onnx->interface.outputs;
    for (size_t i = 0; i < inputs->count; i++)
        table_put_name(ctx, &server.places, inputs->items[i].name, &inputs->items[i]);
    for (size_t i = 0; i < outputs->count; i++)
        table_put_name(ctx, &server.outputs, outputs->items[i].name, &outputs->items[i]);
    struct summary summary;
    if (!run(&server, &summary))
        return (struct table){0};
    if (!request->line)
        note_conditions(&server, &summary);
    struct table given = check_outputs(&server, &summary);
    if (!carry_states(&server, &summary) || server.refused)
        return given;
    run(&server, &summary);
    return (struct table){0};
}
