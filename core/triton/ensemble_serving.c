/* triton/ensemble_serving.c: a request on its way through an ensemble that loads.
 *
 * At loading, a -1 agrees with any size and a batch may come or go. Here each tensor has the sizes that it really has,
 * and each step's graph runs on them. */
#include "triton/rules.h"

#include "base/text.h"

#include <inttypes.h>

/* One of an ensemble's tensors. A size that a step fixes is fixed for the steps after it. */
struct flowing {
    triton_sizes sizes; /* with the batch, if it has one */
    bool batched;
    enum dtype dtype;
};

struct journey {
    struct context *ctx;
    struct triton_model *asker; /* the outermost ensemble */
    size_t line;                /* of its step that is being followed */
    bool stopped;
};

static struct table follow_steps(struct journey *journey, const struct triton_model *ensemble,
                                 const struct triton_request *request);

static void stop(struct journey *journey, const char *rule, const char *fix, const char *reason)
{
    journey->stopped = true;
    triton_report(journey->ctx, journey->asker, (struct finding){NO, rule, journey->line, .fix = fix}, "%s", reason);
}

static struct flowing *flowing_of(struct context *ctx, triton_sizes sizes, bool batched, enum dtype dtype)
{
    struct flowing tensor = {
        {scratch_copy(ctx, sizes.items, sizes.count * sizeof *sizes.items), sizes.count}, batched, dtype};
    return scratch_copy(ctx, &tensor, sizeof tensor);
}

/* The sizes that stand for `dims`: Triton adds or drops a batch of 1 if only that makes them agree. Sets `*batch` to
 * the size before them, or to 1 if there is none. They share the tensor's items. */
static triton_sizes against_dims(const struct flowing *tensor, triton_sizes dims, bool batched, int64_t *batch)
{
    bool agree = triton_sizes_agree(tensor->sizes, dims);
    bool has_batch = batched ? tensor->batched || !agree : tensor->batched && !agree;
    *batch = has_batch && tensor->sizes.count ? tensor->sizes.items[0] : 1;
    return has_batch ? triton_without_first(tensor->sizes) : tensor->sizes;
}

static int64_t largest(int64_t size, struct dim batch)
{
    return size == TRITON_BATCH ? dim_range(batch).max : size;
}

/* Gives the step one input, and returns the batch that it comes in. */
static int64_t hand_over(struct journey *journey, const struct triton_step *step, const struct triton_tensor *input,
                         const char *name, struct flowing *tensor, struct triton_request *request)
{
    struct context *ctx = journey->ctx;
    int64_t most = step->version->signature.max_batch_size, batch;
    triton_sizes sizes = against_dims(tensor, input->dims, most, &batch);
    const char *taker = formatted(ctx, "\"%s\" of the model \"%s\"", input->name, step->model->name);
    bool takes_batch = largest(batch, request->batch) <= (most ? most : 1);
    for (size_t i = 0; sizes.count == input->dims.count && i < sizes.count; i++)
        takes_batch &= sizes.items[i] != TRITON_BATCH || input->dims.items[i] == TRITON_ANY_SIZE;
    if (tensor->dtype && tensor->dtype != input->dtype)
        stop(journey, "edge-dtype", NULL,
             formatted(ctx, "\"%s\" comes as %s, but is %s as %s in the version that the step runs", name,
                       dtype_name_in(tensor->dtype, NAMING_TRITON), dtype_name_in(input->dtype, NAMING_TRITON), taker));
    else if (!triton_sizes_agree(sizes, input->dims))
        stop(journey, "edge-dims", NULL,
             formatted(ctx, "\"%s\" comes as %s, but must be %s as %s", name,
                       triton_sizes_text(ctx, tensor->sizes, false), triton_sizes_text(ctx, input->dims, most), taker));
    else if (!takes_batch)
        stop(journey, "step-batch-size",
             formatted(ctx, "lower the ensemble's max_batch_size, or let \"%s\" take such batches", step->model->name),
             formatted(ctx, "\"%s\" comes in batches of up to %" PRId64 ", but %s is %s with max_batch_size %" PRId64,
                       name, largest(tensor->sizes.count ? tensor->sizes.items[0] : 1, request->batch), taker,
                       triton_sizes_text(ctx, input->dims, false), most));
    for (size_t i = 0; !journey->stopped && i < sizes.count; i++)
        sizes.items[i] = sizes.items[i] == TRITON_ANY_SIZE ? input->dims.items[i] : sizes.items[i];
    table_put_name(ctx, &request->sizes, input->name, scratch_copy(ctx, &sizes, sizeof sizes));
    return batch;
}

static struct table run_step(struct journey *journey, const struct triton_step *step,
                             const struct triton_request *request)
{
    if (step->model->is_ensemble)
        return follow_steps(journey, step->model, request);
    if (!step->version->answers)
        return (struct table){0};
    size_t first_finding = journey->asker->findings.count;
    struct table given = triton_serve(journey->ctx, step->model, step->version, request);
    journey->stopped |= triton_fails_since(journey->asker, first_finding);
    return given;
}

static const struct triton_tensor *mapped_tensor(struct journey *journey, const struct triton_step *step,
                                                 const struct triton_tensors *tensors, const struct pbtxt_value *entry)
{
    const char *key = pbtxt_string(entry, "key");
    const struct triton_tensor *tensor = table_get_name(journey->ctx, &tensors->by_name, key);
    if (!tensor && step->version->signature.whole)
        stop(journey, "step-key", NULL,
             formatted(journey->ctx, "version %" PRId64 " of \"%s\", which the step runs, has no tensor \"%s\"",
                       step->version->number, step->model->name, key));
    return tensor && tensor->sound ? tensor : NULL;
}

static void follow_step(struct journey *journey, const struct triton_step *step, struct dim outer_batch,
                        struct table *tensors)
{
    struct context *ctx = journey->ctx;
    const struct triton_signature *signature = &step->version->signature;
    struct triton_request request = {journey->asker, journey->line,
                                     formatted(ctx, "in the step \"%s\", ", step->model->name), outer_batch};
    int64_t batch = TRITON_ANY_SIZE;
    for (size_t i = 0; !journey->stopped && i < step->input_map.count; i++) {
        const char *name = pbtxt_string(step->input_map.items[i], "value");
        const struct triton_tensor *input = mapped_tensor(journey, step, &signature->inputs, step->input_map.items[i]);
        struct flowing *tensor = table_get_name(ctx, tensors, name);
        int64_t own = input && tensor ? hand_over(journey, step, input, name, tensor, &request) : TRITON_ANY_SIZE;
        if (signature->max_batch_size && own != TRITON_ANY_SIZE && batch != TRITON_ANY_SIZE && own != batch &&
            !journey->stopped)
            stop(journey, "step-batch-size", NULL,
                 formatted(ctx, "the step \"%s\" gets \"%s\" in another batch size than its other inputs",
                           step->model->name, name));
        batch = own == TRITON_ANY_SIZE ? batch : own;
    }
    bool has_own_batch = signature->max_batch_size && batch != TRITON_BATCH;
    if (has_own_batch)
        request.batch = batch >= 0 ? dim_of(batch) : triton_batch(ctx, signature->max_batch_size);
    struct table given = journey->stopped ? (struct table){0} : run_step(journey, step, &request);
    for (size_t i = 0; !journey->stopped && i < step->output_map.count; i++) {
        const struct pbtxt_value *entry = step->output_map.items[i];
        const struct triton_tensor *output = mapped_tensor(journey, step, &signature->outputs, entry);
        if (!output)
            continue;
        const triton_sizes *real = table_get_name(ctx, &given, output->name);
        triton_sizes stated = signature->max_batch_size ? triton_with_first(ctx, batch, output->dims) : output->dims;
        struct flowing *tensor = flowing_of(ctx, real ? *real : stated, signature->max_batch_size, output->dtype);
        for (size_t k = 0; has_own_batch && k < tensor->sizes.count; k++)
            tensor->sizes.items[k] = tensor->sizes.items[k] == TRITON_BATCH ? batch : tensor->sizes.items[k];
        table_put_name(ctx, tensors, pbtxt_string(entry, "value"), tensor);
    }
}

/* Returns the sizes of the output as clients get them, or NULL. */
static const triton_sizes *give_output(struct journey *journey, const struct triton_model *ensemble,
                                       const struct triton_tensor *output, const struct flowing *tensor)
{
    struct context *ctx = journey->ctx;
    bool batched = ensemble->listed.max_batch_size;
    int64_t batch;
    triton_sizes sizes = against_dims(tensor, output->reshaped, batched, &batch);
    if (triton_sizes_agree(sizes, output->reshaped)) {
        sizes = triton_reshape(ctx, sizes, output->reshaped, output->dims);
        sizes = batched ? triton_with_first(ctx, batch, sizes) : sizes;
        return scratch_copy(ctx, &sizes, sizeof sizes);
    }
    if (ensemble == journey->asker)
        journey->line = pbtxt_line(output->source, "dims");
    stop(journey, "output-differs", triton_dims_setting(ctx, sizes, batched),
         formatted(ctx, "output \"%s\" of \"%s\" is %s in the config, but comes as %s", output->name, ensemble->name,
                   triton_sizes_text(ctx, output->reshaped, batched), triton_sizes_text(ctx, tensor->sizes, false)));
    return NULL;
}

/* As triton_serve(), for an ensemble. */
static struct table follow_steps(struct journey *journey, const struct triton_model *ensemble,
                                 const struct triton_request *request)
{
    struct context *ctx = journey->ctx;
    const struct triton_tensors *inputs = &ensemble->listed.inputs, *outputs = &ensemble->listed.outputs;
    bool batched = ensemble->listed.max_batch_size;
    int64_t batch = dim_is_static(request->batch) ? request->batch.value : TRITON_BATCH;
    struct table tensors = {0}, given = {0};
    spend(ctx, 32 * (int64_t)(inputs->list.count + outputs->list.count + ensemble->steps.count));
    for (size_t at = 0; at < inputs->list.count; at++) {
        const struct triton_tensor *input = &inputs->list.items[at];
        const triton_sizes *sent = table_get_name(ctx, &request->sizes, input->name);
        triton_sizes sizes = sent ? triton_reshape(ctx, *sent, input->dims, input->reshaped) : input->reshaped;
        table_put_name(ctx, &tensors, input->name,
                       flowing_of(ctx, batched ? triton_with_first(ctx, batch, sizes) : sizes, batched, input->dtype));
    }
    descend(ctx);
    for (size_t i = 0; !journey->stopped && i < ensemble->steps.count; i++) {
        const struct triton_step *step = &ensemble->steps.items[i];
        journey->line = ensemble == journey->asker ? step->source->line : journey->line;
        if (step->version)
            follow_step(journey, step, request->batch, &tensors);
    }
    ascend(ctx);
    for (size_t i = 0; !journey->stopped && i < outputs->list.count; i++) {
        const struct triton_tensor *output = &outputs->list.items[i];
        const struct flowing *tensor = table_get_name(ctx, &tensors, output->name);
        const triton_sizes *sizes = tensor && output->sound ? give_output(journey, ensemble, output, tensor) : NULL;
        if (sizes)
            table_put_name(ctx, &given, output->name, sizes);
    }
    return given;
}

void triton_check_ensemble_requests(struct context *ctx, struct triton_model *ensemble)
{
    struct triton_request request = {.batch = triton_batch(ctx, ensemble->listed.max_batch_size)};
    follow_steps(&(struct journey){ctx, ensemble}, ensemble, &request);
}
