/* ops/onnx/recurrent.c: recurrent layers. A row's variant is its number of gates. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"
#include "ops/rules/positions.h"

#include <strings.h>

static bool is_activation(const char *name)
{
    static const char *const names[] = {
        "Relu",       "Tanh",        "Sigmoid", "Affine",   "LeakyRelu", "ThresholdedRelu",
        "ScaledTanh", "HardSigmoid", "Elu",     "Softsign", "Softplus"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcasecmp(name, names[i]))
            return true;
    return false;
}

/* A plain RNN may list two whatever its direction, as its default does. */
static void need_activations(struct step *step, int64_t directions)
{
    const struct value *listed = attribute(step, "activations");
    if (!listed || !listed->count)
        return;
    bool plain = variant(step) == 1;
    size_t count = (size_t)directions * (size_t)(plain ? 1 : variant(step) - 1);
    EXPECT(step, listed->count == count || (plain && listed->count == 2), "activations has %zu entries, but needs %zu",
           listed->count, count);
    for (size_t i = 0; i < count; i++)
        EXPECT(step, is_activation(listed->items[i]->string), "activations holds \"%s\", which ONNX does not define",
               listed->items[i]->string);
}

void onnx_recur(struct step *step, struct dim fed_back, bool transposed)
{
    struct context *ctx = step->ctx;
    const struct dim *input = tensor_argument(step, 0)->shape;
    struct dim width = dim_add(ctx, input[2], fed_back);
    bool batch_first = int_attribute(step, "layout", 0);
    struct dim length = input[batch_first], batch = input[!batch_first];
    struct dim directions = dim_of(attribute_is(step, "direction", "bidirectional") ? 2 : 1);
    struct dim hidden = positive_attribute(step, "hidden_size", 0);
    struct dim gates = dim_mul(ctx, hidden, dim_of(variant(step)));
    struct dims state = batch_first ? DIMS(batch, directions, hidden) : DIMS(directions, batch, hidden);
    need_activations(step, directions.value);
    /* The plain kernel takes an empty batch, and those with gates an empty sequence. */
    need_not_empty(step, tensor_argument(step, 0), (variant(step) > 1) != batch_first);
    need_shape(step, 1, transposed ? DIMS(directions, width, gates) : DIMS(directions, gates, width));
    need_shape(step, 2, transposed ? DIMS(directions, hidden, gates) : DIMS(directions, gates, hidden));
    count_shaped(step, DIMS(length, directions, batch, gates), dim_add(ctx, width, hidden));
    need_shape(step, 3, DIMS(directions, dim_mul(ctx, gates, dim_of(2))));
    need_shape(step, 4, DIMS(batch));
    need_elements_within(step, 4, dim_of(0), length);
    need_shape(step, 5, state);
    need_shape(step, 6, state);
    need_shape(step, 7, DIMS(directions, dim_mul(ctx, hidden, dim_of(3))));
    result_shaped(step,
                  batch_first ? DIMS(batch, length, directions, hidden) : DIMS(length, directions, batch, hidden));
    for (size_t i = 1; i < step->node->output_count; i++)
        result_shaped(step, state);
}

static void recurrent(struct step *step)
{
    if (int_attribute(step, "layout", 0))
        note_form(step, "layout");
    onnx_recur(step, dim_of(0), false);
}

#define REAL "T: floats bfloat16@22"
#define RECURRENT_INPUTS "X:T(3) W:T R:T(3) B:T? sequence_lens:int32? initial_h:T?"
#define RECURRENT                                                                                                      \
    "hidden_size:int! direction:forward|reverse|bidirectional layout:int@14 activations:strings "                      \
    "activation_alpha:floats activation_beta:floats clip:float output_sequence:int@..6"

/* clang-format off */
const struct schema_row onnx_recurrent[] = {
    {"RNN", RECURRENT_INPUTS " -> Y:T? Y_h:T?", REAL, RECURRENT, recurrent, 1},
    {"GRU", RECURRENT_INPUTS " -> Y:T? Y_h:T?", REAL, RECURRENT " linear_before_reset:int@3", recurrent, 3},
    {"LSTM", RECURRENT_INPUTS " initial_c:T? P:T? -> Y:T? Y_h:T? Y_c:T?", REAL, RECURRENT " input_forget:int",
     recurrent, 4},
    {0},
};
/* clang-format on */
