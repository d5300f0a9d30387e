/* ops/aten/recurrent.c: recurrent networks over a padded batch. A variant is the number of gates. */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"

enum { INPUT, STATE, PARAMETERS, HAS_BIASES, LAYERS, DROPOUT, TRAIN, BIDIRECTIONAL, BATCH_FIRST };

struct network {
    struct dim cell;   /* the width of the cell state */
    struct dim hidden; /* the width of the hidden state, which is narrower where a projection follows */
    int64_t directions;
};

/* Each layer has, for each direction: two weights, two biases if any, and a projection if any. */
static void check_parameters(struct step *step, const struct network *network, struct dim features)
{
    struct tensors parameters = tensors_argument(step, PARAMETERS);
    bool biased = bool_argument(step, HAS_BIASES), projected = !dim_same(network->cell, network->hidden);
    size_t each = 2 + 2 * (size_t)biased + projected;
    struct dim wanted = dim_mul(step->ctx, dim_argument(step, LAYERS), dim_of(network->directions * (int64_t)each));
    need_that(step, dim_of((int64_t)parameters.count), EQUAL, wanted, "%A must hold %D tensors, but holds %zu",
              PARAMETERS, wanted, parameters.count);
    struct dim gates = dim_mul(step->ctx, network->cell, dim_of(variant_of(step)));
    struct dim stacked = dim_mul(step->ctx, network->hidden, dim_of(network->directions));
    for (size_t at = 0; at + each <= parameters.count; at += each) {
        const struct tensor *const *own = parameters.items + at;
        need_sizes(step, own[0], DIMS(gates, at < each * (size_t)network->directions ? features : stacked));
        need_sizes(step, own[1], DIMS(gates, network->hidden));
        for (size_t i = 2; biased && i < 4; i++)
            need_sizes(step, own[i], DIMS(gates));
        if (projected)
            need_sizes(step, own[each - 1], DIMS(network->hidden, network->cell));
    }
}

static struct tensors states_argument(struct step *step)
{
    struct tensors states = tensor_or_list_argument(step, STATE);
    EXPECT(step, argument(step, STATE)->kind == VALUE_TENSOR || states.count == 2,
           "%A must hold 2 tensors, but holds %zu", STATE, states.count);
    return states;
}

/* At each step of each sequence, every matrix among the parameters meets a vector. */
static void count_steps(struct step *step, const struct tensor *input)
{
    struct tensors parameters = tensors_argument(step, PARAMETERS);
    struct tensor steps = SHAPED(step, input->shape[0], input->shape[1]);
    for (size_t i = 0; i < parameters.count; i++)
        if (parameters.items[i]->rank == 2)
            count_products(step, &steps, element_count(step, parameters.items[i]));
}

/* The output is built with time as its slowest axis. */
static void recurrent(struct step *step)
{
    const struct tensor *input = tensor_argument(step, INPUT);
    struct tensors states = states_argument(step);
    bool batch_first = bool_argument(step, BATCH_FIRST);
    need_rank(step, input, 3, 3);
    need_that(step, input->shape[batch_first], AT_LEAST, dim_of(1), "%N has no time steps", input);
    int64_t directions = 1 + bool_argument(step, BIDIRECTIONAL);
    for (size_t i = 0; i < states.count; i++) {
        need_rank(step, states.items[i], 3, 3);
        need_size(step, states.items[i], 0, dim_mul(step->ctx, bounded_argument(step, LAYERS, 1), dim_of(directions)));
        need_same_size(step, states.items[i], 1, input, !batch_first);
    }
    struct network network = {states.items[states.count - 1]->shape[2], states.items[0]->shape[2], directions};
    check_parameters(step, &network, input->shape[2]);
    count_steps(step, input);
    struct tensor output = with_size(step, input, 2, dim_mul(step->ctx, network.hidden, dim_of(directions)));
    emit_result(step, dense_in_order(step, output, (int[]){2, !batch_first, batch_first}));
    for (size_t i = 0; i < states.count; i++)
        emit_contiguous(step, *states.items[i]);
}

/* One step. The arguments are the input, the states, two weights and two biases. */
static void cell(struct step *step)
{
    const struct tensor *input = tensor_argument(step, INPUT);
    struct tensors states = states_argument(step);
    need_rank(step, input, 2, 2);
    for (size_t i = 0; i < states.count; i++) {
        need_rank(step, states.items[i], 2, 2);
        need_same_size(step, states.items[i], 0, input, 0);
        need_same_size(step, states.items[i], 1, states.items[0], 1);
    }
    struct dim hidden = states.items[0]->shape[1], gates = dim_mul(step->ctx, hidden, dim_of(variant_of(step)));
    need_sizes(step, tensor_argument(step, 2), DIMS(gates, input->shape[1]));
    need_sizes(step, tensor_argument(step, 3), DIMS(gates, hidden));
    for (size_t index = 4; index < step->count; index++)
        if (given(step, index))
            need_sizes(step, tensor_argument(step, index), DIMS(gates));
    struct tensor sums = with_size(step, input, 1, gates);
    count_products(step, &sums, dim_add(step->ctx, input->shape[1], hidden));
    for (size_t i = 0; i < states.count; i++)
        emit_result(step, is_contiguous(step, states.items[0]) && is_contiguous(step, states.items[i])
                              ? *states.items[i]
                              : with_size(step, input, 1, hidden));
}

#define CELL "hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> "
#define STACKED                                                                                                        \
    "Tensor[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional, bool "           \
    "batch_first) -> "
#define ONE_STATE ".input(Tensor input, Tensor hx, " STACKED "(Tensor, Tensor)"

const struct aten_row aten_recurrent[] = {
    {"lstm.input(Tensor input, Tensor[] hx, " STACKED "(Tensor, Tensor, Tensor)", recurrent, AS_ALL, FLOATS, 0, 4},
    {"gru" ONE_STATE, recurrent, AS_ALL, FLOATS, 0, 3},
    {"rnn_tanh" ONE_STATE, recurrent, AS_ALL, FLOATS, 0, 1},
    {"rnn_relu" ONE_STATE, recurrent, AS_ALL, FLOATS, 0, 1},
    {"lstm_cell(Tensor input, Tensor[] " CELL "(Tensor, Tensor)", cell, AS_ALL, FLOATS, 0, 4},
    {"gru_cell(Tensor input, Tensor " CELL "Tensor", cell, AS_ALL, FLOATS, 0, 3},
    {"rnn_tanh_cell(Tensor input, Tensor " CELL "Tensor", cell, AS_ALL, FLOATS, 0, 1},
    {"rnn_relu_cell(Tensor input, Tensor " CELL "Tensor", cell, AS_ALL, FLOATS, 0, 1},
    {0},
};
