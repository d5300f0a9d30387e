/* triton/warmup.c: the samples that Triton runs before it calls a model ready. One that fails stops the load. */
#include "triton/rules.h"

#include "base/text.h"

#include <inttypes.h>

struct sample {
    struct context *ctx;
    struct triton_model *model;
    const struct triton_version *version;
    struct triton_request request;
    bool refused;
};

static void refuse(struct sample *sample, size_t line, const char *fix, const char *reason)
{
    sample->refused = true;
    triton_report(sample->ctx, sample->model, (struct finding){NO, "warmup-invalid", line, .fix = fix}, "%s%s",
                  sample->request.context, reason);
}

static const struct entry *graph_input(const struct sample *sample, const char *name)
{
    const struct interface *interface = &sample->version->onnx->interface;
    const entry_vector *const lists[] = {&interface->inputs, &interface->overridable};
    for (size_t k = 0; k < COUNT(lists); k++) {
        spend(sample->ctx, (int64_t)lists[k]->count);
        for (size_t i = 0; i < lists[k]->count; i++)
            if (!strcmp(lists[k]->items[i].name, name))
                return &lists[k]->items[i];
    }
    return NULL;
}

static void check_data(struct sample *sample, const char *name, const struct pbtxt_value *input)
{
    struct context *ctx = sample->ctx;
    enum dtype_category category = dtype_category(triton_read_dtype(input));
    if (!pbtxt_member(input, "zero_data") && !pbtxt_member(input, "random_data") &&
        !pbtxt_member(input, "input_data_file"))
        refuse(sample, pbtxt_line(input, "dims"), "zero_data: true", formatted(ctx, "\"%s\" has no data", name));
    const struct pbtxt_value *random = pbtxt_member(input, "random_data");
    const struct pbtxt_value *data = random ? random : pbtxt_member(input, "input_data_file");
    bool may_index =
        (category == CATEGORY_INT || category == CATEGORY_UINT) && dtype_bits(triton_read_dtype(input)) >= 32;
    if (data && may_index)
        triton_report(ctx, sample->model,
                      (struct finding){UNKNOWN, "warmup-data", data->line, .fix = "zero_data: true"},
                      "%s\"%s\" gets %s, which fail if they are indices out of range", sample->request.context, name,
                      random ? "random integers of any size" : "integers from a file that is not read");
    triton_check_data_file(ctx, sample->model, "warmup-invalid", input, "warmup", "input_data_file");
}

/* One that the config does not list goes straight to the graph, as a control or a state does. */
static void check_input(struct sample *sample, const struct pbtxt_value *entry)
{
    struct context *ctx = sample->ctx;
    const char *name = pbtxt_string(entry, "key");
    const struct pbtxt_value *input = pbtxt_member(entry, "value");
    const struct triton_tensor *listed = table_get_name(ctx, &sample->version->signature.inputs.by_name, name);
    const struct entry *taken = sample->version->onnx ? graph_input(sample, name) : NULL;
    triton_sizes dims = triton_read_sizes(ctx, input, "dims");
    size_t line = input ? pbtxt_line(input, "dims") : entry->line;
    table_put_name(ctx, &sample->request.sizes, name, scratch_copy(ctx, &dims, sizeof dims));
    if (!listed && !taken && sample->version->onnx) {
        refuse(sample, entry->line, NULL, formatted(ctx, "\"%s\" is not an input of the model", name));
        return;
    }
    check_data(sample, name, input);
    if (!triton_sizes_fixed(dims))
        refuse(sample, line, "give a number for each size",
               formatted(ctx, "\"%s\" is %s, but must have fixed sizes", name, triton_sizes_text(ctx, dims, false)));
    else if (listed && listed->sound && !triton_sizes_agree(dims, listed->dims))
        refuse(sample, line, "give the input's dims, without the batch",
               formatted(ctx, "\"%s\" is %s, but %s as an input", name, triton_sizes_text(ctx, dims, false),
                         triton_sizes_text(ctx, listed->dims, false)));
    enum dtype needed = listed                                      ? listed->dtype
                        : taken && taken->type->kind == KIND_TENSOR ? taken->type->tensor.dtype
                                                                    : DTYPE_UNKNOWN;
    const char *spelling = dtype_name_in(needed, NAMING_TRITON);
    if (needed && spelling && needed != triton_read_dtype(input))
        refuse(sample, line, formatted(ctx, "data_type: %s", spelling),
               formatted(ctx, "\"%s\" has the data_type \"%s\", but is %s as an input", name,
                         pbtxt_string(input, "data_type"), spelling));
}

static void require_input(struct sample *sample, const char *name)
{
    if (!table_get_name(sample->ctx, &sample->request.sizes, name))
        refuse(sample, sample->request.line, NULL, formatted(sample->ctx, "the input \"%s\" is not given", name));
}

static void check_all_given(struct sample *sample)
{
    const struct triton_tensors *listed = &sample->version->signature.inputs;
    spend(sample->ctx, 4 * (int64_t)listed->list.count);
    for (size_t i = 0; i < listed->list.count; i++)
        if (!pbtxt_number(listed->list.items[i].source, "optional"))
            require_input(sample, listed->list.items[i].name);
    if (!sample->version->onnx)
        return;
    pbtxt_values controls = triton_sequence_list(sample->ctx, sample->model, "control_input");
    pbtxt_values states = triton_sequence_list(sample->ctx, sample->model, "state");
    for (size_t i = 0; i < controls.count; i++)
        if (pbtxt_member(controls.items[i], "control"))
            require_input(sample, pbtxt_string(controls.items[i], "name"));
    for (size_t i = 0; i < states.count; i++)
        require_input(sample, pbtxt_string(states.items[i], "input_name"));
}

static void check_sample(struct sample *sample, const struct pbtxt_value *source)
{
    struct context *ctx = sample->ctx;
    int64_t size = pbtxt_number(source, "batch_size"), most = sample->version->signature.max_batch_size;
    sample->request = (struct triton_request){sample->model, source->line,
                                              formatted(ctx, "in the warm-up \"%s\", ", pbtxt_string(source, "name")),
                                              dim_of(size), .is_warmup = true};
    if (!size) {
        triton_report(ctx, sample->model, (struct finding){YES, "warmup-invalid", source->line, .fix = "batch_size: 1"},
                      "%sbatch_size is 0, so Triton skips it", sample->request.context);
        return;
    }
    if (size > 1 && size > most && sample->version->onnx)
        refuse(sample, pbtxt_line(source, "batch_size"), formatted(ctx, "batch_size: %" PRId64, most ? most : 1),
               formatted(ctx, "batch_size is %" PRId64 ", but max_batch_size is %" PRId64, size, most));
    pbtxt_values inputs = triton_read_map(ctx, source, "inputs");
    for (size_t i = 0; i < inputs.count; i++)
        check_input(sample, inputs.items[i]);
    if (!sample->refused)
        check_all_given(sample);
    if (!sample->refused && sample->version->answers)
        triton_serve(ctx, sample->model, sample->version, &sample->request);
}

void triton_check_warmup(struct context *ctx, struct triton_model *model, const struct triton_version *version)
{
    pbtxt_values samples = pbtxt_members(ctx, model->config, "model_warmup");
    for (size_t i = 0; i < samples.count; i++)
        check_sample(&(struct sample){ctx, model, version}, samples.items[i]);
}
