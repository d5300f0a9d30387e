/* ops/coreml/linear.c: matrix products, and the layers that are made of them. */
#include "ops/coreml/coreml.h"
#include "ops/rules/einsum.h"

static void linear(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    struct dim depth = need_same_size(step, input, input->rank - 1, weight, 1);
    need_shape(step, 2, DIMS(weight->shape[0]));
    count_products(step, &result(step, with_size(step, input, input->rank - 1, weight->shape[0]))->tensor, depth);
}

static bool is_constant(const struct step *step, size_t index)
{
    const struct variable *variable = step->node->arguments[index].variable;
    return variable && variable->stored;
}

/* Dtypes may differ only between data and a constant, and the result has the data's. */
static void matmul(struct step *step)
{
    if (is_constant(step, 0) == is_constant(step, 1))
        need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 1));
    struct tensor product =
        matmul_shape(step, matrix_input(step, 0, "transpose_x"), matrix_input(step, 1, "transpose_y"));
    product.dtype = any_tensor(step, is_constant(step, 0))->dtype;
    emit_tensor(step, product);
}

/* Only "nchw,nwhu->nchu" is allowed, in any letters and with or without its batch. */
static void einsum(struct step *step)
{
    EXPECT(step, step->count == 2, "it takes two values, but has %zu", step->count);
    const struct tensor *a = tensor_argument(step, 0), *b = tensor_argument(step, 1);
    need_rank(step, b, a->rank, a->rank);
    need_same_size(step, a, a->rank - 1, b, b->rank - 3);
    result(step, einsum_plan(step, attribute(step, "equation")->string, all_tensors(step)).result);
}

static void attention(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 0), *key = tensor_argument(step, 1),
                        *value = tensor_argument(step, 2), *mask = optional_tensor_argument(step, 3);
    int last = query->rank - 1;
    need_rank(step, key, query->rank, query->rank);
    need_rank(step, value, query->rank, query->rank);
    for (int axis = 0; axis < last - 1; axis++) {
        need_same_size(step, query, axis, key, axis);
        need_same_size(step, query, axis, value, axis);
    }
    struct dim width = need_same_size(step, query, last, key, last);
    struct tensor scores = with_size(step, query, last, need_same_size(step, key, last - 1, value, last - 1));
    if (mask) {
        need_same_size(step, mask, mask->rank - 1, key, last - 1);
        need_broadcasts_to(step, mask, &scores);
    }
    count_products(step, &scores, dim_add(step->ctx, width, value->shape[last]));
    result(step, with_size(step, query, last, value->shape[last]));
}

/* ---- Recurrent layers. The variant is the number of gates. ---- */

enum { LSTM_GATES = 4, LSTM_PEEPHOLES = 3 };

/* From `first` on, the inputs are the two weights, the bias, and then an LSTM's peepholes or a GRU's other bias. */
static void need_weights(struct step *step, size_t first, struct dim hidden)
{
    struct context *ctx = step->ctx;
    struct dim gates = dim_mul(ctx, hidden, dim_of(variant(step)));
    const struct dim *input = any_tensor(step, 0)->shape;
    need_same_size(step, any_tensor(step, 0), 2, tensor_argument(step, first), 1);
    need_shape(step, first, DIMS(gates, input[2]));
    need_same_size(step, tensor_argument(step, first), 0, tensor_argument(step, first + 1), 0);
    need_shape(step, first + 1, DIMS(gates, hidden));
    need_shape(step, first + 2, DIMS(gates));
    need_shape(step, first + 3,
               DIMS(variant(step) == LSTM_GATES ? dim_mul(ctx, hidden, dim_of(LSTM_PEEPHOLES)) : gates));
    count_shaped(step, DIMS(input[0], input[1], gates), dim_add(ctx, input[2], hidden));
}

static void recurrent(struct step *step)
{
    enum { WEIGHTS_EACH_WAY = 4 };
    const struct dim *input = tensor_argument(step, 0)->shape;
    size_t states = variant(step) == LSTM_GATES ? 2 : 1;
    size_t directions = attribute_is(step, "direction", "bidirectional") ? 2 : 1;
    struct dim hidden = tensor_argument(step, states + 2)->shape[1];
    struct dim width = dim_mul(step->ctx, hidden, dim_of((int64_t)directions));
    for (size_t i = 0; i < directions; i++)
        need_weights(step, 1 + states + i * WEIGHTS_EACH_WAY, hidden);
    result_shaped(step, DIMS(flag_attribute(step, "output_sequence", false) ? input[0] : dim_of(1), input[1], width));
    for (size_t i = 0; i < states; i++) {
        need_shape(step, 1 + i, DIMS(input[1], width));
        result_shaped(step, DIMS(input[1], width));
    }
}

#define PRODUCT "T: " NUMBERS " U: " NUMBERS
#define RECURRENT "T: float32 float16@7"
#define WEIGHTS " weight_ih:T(2) weight_hh:T(2) bias:T?"
#define STEPS "output_sequence:int activation:string direction:forward|reverse"

/* clang-format off */
const struct schema_row coreml_linear[] = {
    {"linear@5", "x:T(1..)" WEIGHT("weight", "(2)") WEIGHT("bias", "?") " -> y:T", PRODUCT, "", linear},
    {"matmul@5", "x:T" WEIGHT("y", "") " -> z:T", PRODUCT, "transpose_x:int transpose_y:int", matmul},
    {"einsum@5", "values:T(3..4)+ -> y:T", "T: " NUMBERS, "equation:string!", einsum},
    {"scaled_dot_product_attention@8", "query:T(3..) key:T value:T attn_mask:M(1..)? -> y:T",
     "T: " FLOATS " M: " FLOATS " bool", "", attention},
    {"rnn@5", "x:T(3) initial_h:T" WEIGHTS " -> y:T h:T", RECURRENT, STEPS, recurrent, 1},
    {"gru@5", "x:T(3) initial_h:T" WEIGHTS " input_bias:T?@8 -> y:T h:T", RECURRENT,
     STEPS " recurrent_activation:string reset_after:int@8", recurrent, 3},
    {"lstm@5", "x:T(3) initial_h:T initial_c:T" WEIGHTS " peephole:T? weight_ih_back:T(2)? weight_hh_back:T(2)? "
     "bias_back:T? peephole_back:T? -> y:T h:T c:T", RECURRENT,
     STEPS "|bidirectional recurrent_activation:string cell_activation:string clip:float", recurrent, LSTM_GATES},
    {0},
};
/* clang-format on */
