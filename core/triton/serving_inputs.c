/* triton/serving_inputs.c: the inputs that the scheduler and the backend make of requests. */
#include "triton/serving.h"

#include "base/text.h"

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
        server_report(server, (struct finding){NO, rule, line},
                      formatted(ctx, "\"%s\" is sent as %s%s, but %s takes %s", name,
                                shape_text(ctx, shape.dims, shape.rank), server_when(server), server->version->file,
                                shape_text(ctx, declared->shape, declared->rank)));
    if (declared->rank <= 0 && server->batched && !dim_is(server->request->batch, 1) && !server->request->line)
        server_report(server, (struct finding){YES, "request-condition", line},
                      formatted(ctx, "\"%s\" is a scalar in %s, so a whole batch gets the value of its first item",
                                name, server->version->file));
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
    struct shape shape = shape_for(server, input->name, server_with_batch(server, sizes));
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

static void feed_scheduled(struct server *server, const char *name, triton_sizes sizes, const char *rule, size_t line)
{
    const triton_sizes *given = table_get_name(server->ctx, &server->request->sizes, name);
    const triton_sizes *carried = table_get_name(server->ctx, &server->states, name);
    sizes = carried ? *carried : server_with_batch(server, server->request->is_warmup && given ? *given : sizes);
    feed(server, name, shape_for(server, name, sizes), rule, line);
}

void server_feed(struct server *server, const struct model_call *open)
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
        feed_scheduled(server, pbtxt_string(states.items[i], "input_name"), triton_first_state(ctx, states.items[i]),
                       "sequence-state", pbtxt_line(states.items[i], "dims"));
}
