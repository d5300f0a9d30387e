/* triton/serving_outputs.c: the outputs that the backend must split among requests, or carry to the next one. */
#include "triton/serving.h"

#include "base/text.h"

/* Whether the file names an output's first dimension as it does an input's. If data decides it, that is believed. */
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
            struct premises premises = case_premises(server->ctx, found, &server->allowance);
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
        server_report(server, finding,
                      formatted(ctx,
                                "Triton splits \"%s\" among requests, so its first size must be %s, but it is %s in %s",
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
    triton_sizes sizes = server_with_batch(server, listed->reshaped);
    struct dim expected = dim_of(1);
    for (size_t i = 0; source && i < sizes.count; i++) {
        if (sizes.items[i] < 0 && (int)i >= source->rank) {
            server_report(
                server, (struct finding){NO, "batch-output", scatter->line},
                formatted(ctx, "\"%s\" has a -1 where its source_input \"%s\" has no size", output->name, name));
            return;
        }
        expected = dim_mul(ctx, expected, sizes.items[i] < 0 ? source->dims[i] : dim_of(sizes.items[i]));
    }
    const struct type *wrong = NULL;
    enum truth has = source ? output_has(server, summary, output, expected, true, &wrong) : YES;
    if (has != YES)
        server_report(
            server, (struct finding){has, "batch-output", scatter->line},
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
        triton_sizes sizes = server_with_batch(server, triton_reshape(ctx, own, listed->reshaped, listed->dims));
        return scratch_copy(ctx, &sizes, sizeof sizes);
    }
    /* A rank that Triton could not fill in has been reported as uncertain. */
    if ((listed->source || own.count == listed->reshaped.count) && !server->request->is_warmup)
        server_report(
            server,
            (struct finding){NO, "output-differs", line, .fix = "correct the inputs' dims, or the file's shapes"},
            formatted(ctx, "output \"%s\" is %s %s, but on these inputs %s gives %s", listed->name,
                      triton_sizes_text(ctx, listed->reshaped, server->batched),
                      listed->source ? "in the config" : "as Triton fills it in", server->version->file,
                      triton_sizes_text(ctx, *real, false)));
    return NULL;
}

struct table server_check_outputs(struct server *server, const struct summary *summary)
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

bool server_carry_states(struct server *server, const struct summary *summary)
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
        triton_sizes own = server->batched ? triton_without_first(*real) : *real, next = server_with_batch(server, own);
        changed |= !triton_sizes_equal(own, triton_first_state(ctx, state));
        table_put_name(ctx, &server->states, pbtxt_string(state, "input_name"), scratch_copy(ctx, &next, sizeof next));
    }
    return changed;
}
