/* ops/onnx/neural.c: normalization, losses, recurrent layers and attention. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"
#include "ops/rules/positions.h"

#include <strings.h>

/* ---- Normalization ---- */

static void need_shapes_from(struct step *step, size_t first, struct dims shape)
{
    for (size_t i = first; i < step->count; i++)
        need_shape(step, i, shape);
}

static void batch_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim one = dim_of(1);
    struct dims statistics = {1, input->rank > 1 ? input->shape + 1 : &one};
    if (input->rank > 1 && !int_attribute(step, "spatial", 1))
        statistics.count = input->rank - 1;
    need_shapes_from(step, 1, statistics);
    size_t outputs = step->node->output_count, expected = flag_attribute(step, "training_mode", false) ? 3 : 1;
    EXPECT(step, opset(step) < 14 || outputs == expected, "it has %zu outputs, but its training_mode gives %zu",
           outputs, expected);
    same_shape(step);
    for (size_t i = 1; i < outputs; i++)
        result_shaped(step, statistics);
}

static void instance_norm(struct step *step)
{
    need_shapes_from(step, 1, DIMS(tensor_argument(step, 0)->shape[1]));
    same_shape(step);
}

static void group_norm(struct step *step)
{
    struct dim channels = tensor_argument(step, 0)->shape[1], groups = positive_attribute(step, "num_groups", 0);
    exact_quotient(step, channels, groups, "the number of channels", "num_groups");
    need_shapes_from(step, 1, DIMS(opset(step) < 21 ? groups : channels));
    same_shape(step);
}

static void layer_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_attribute(step, -1, input->rank);
    for (size_t i = 1; i < step->count; i++)
        if (given(step, i))
            need_broadcasts_to(step, tensor_argument(step, i), input);
    same_shape(step);
    for (size_t i = 1; i < step->node->output_count; i++) {
        struct tensor statistics = reduce_shape(step, input, all_axes(input->rank) & ~all_axes(axis), true);
        statistics.dtype = dtype_attribute(step, "stash_type", DTYPE_FLOAT32);
        result(step, statistics);
    }
}

static void local_response_norm(struct step *step)
{
    struct dim size = positive_attribute(step, "size", 0);
    EXPECT(step, size.value % 2, "attribute size is %D, but ONNX Runtime needs an odd one", size);
    same_shape(step);
}

/* ---- Losses ---- */

static void loss(struct step *step)
{
    const struct tensor *scores = tensor_argument(step, 0);
    struct tensor targets = reduce_shape(step, scores, (axis_set)1 << 1, false);
    need_shape(step, 1, shape_of(&targets));
    need_shape(step, 2, DIMS(scores->shape[1]));
    const struct value *labels = argument(step, 1), *ignored = attribute(step, "ignore_index");
    bool listed = labels->integers && value_is_followed(labels);
    for (int at = 0; listed && at < contents_count(&labels->tensor); at++)
        if (!ignored || holds(step, labels->integers[at], EQUAL, ignored->integer) == NO)
            wrap_index(step, scores, 1, labels->integers[at]);
    if (!listed)
        need_positions_within(step, labels, ignored ? NULL : labels->positions, 1, dim_of(0),
                              dim_sub(step->ctx, scores->shape[1], dim_of(1)));
    result_shaped(step, attribute_is(step, "reduction", "none") ? shape_of(&targets) : (struct dims){0});
    if (step->node->output_count > 1)
        same_shape(step);
}

/* ---- Recurrent layers. The row's variant is its number of gates. ---- */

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
    onnx_recur(step, dim_of(0), false);
}

/* ---- Attention ---- */

/* An input of shape [batch, count, length, size], or [batch, length, count * size] with the count in an attribute. */
struct heads {
    struct dim batch, count, length, size;
};

static struct heads heads_of(struct step *step, size_t index, const char *count_attribute)
{
    const struct tensor *tensor = tensor_argument(step, index);
    const struct dim *shape = tensor->shape;
    if (tensor->rank == 4)
        return (struct heads){shape[0], shape[1], shape[2], shape[3]};
    EXPECT(step, attribute(step, count_attribute), "%N has rank 3, so attribute %s is needed", tensor, count_attribute);
    struct dim count = positive_attribute(step, count_attribute, 0);
    return (struct heads){shape[0], count, shape[1],
                          exact_quotient(step, shape[2], count, "the hidden size", count_attribute)};
}

/* Needs a mask that broadcasts to the scores. From opset 24 a short one is padded. */
static void need_mask(struct step *step, struct dims scores)
{
    const struct tensor *mask = optional_tensor_argument(step, 3);
    if (!mask)
        return;
    struct tensor target = with_shape(step, mask, scores.items, scores.count);
    if (opset(step) >= 24) {
        struct dim length = last_size(mask);
        need_that(step, length, AT_MOST, scores.items[3], "%N covers %D keys, but there are %D", mask, length,
                  scores.items[3]);
        target = with_size(step, &target, 3, length);
    }
    need_broadcasts_to(step, mask, &target);
}

/* The number of keys, those of the past included. */
static struct dim total_length(struct step *step, struct heads key, struct heads value)
{
    need_together(step, 4, 5);
    struct dim past = given(step, 4) ? tensor_argument(step, 4)->shape[2] : dim_of(0);
    need_shape(step, 4, DIMS(key.batch, key.count, past, key.size));
    need_shape(step, 5, DIMS(key.batch, key.count, past, value.size));
    return dim_add(step->ctx, past, key.length);
}

static void attention(struct step *step)
{
    const struct tensor *q = tensor_argument(step, 0), *k = tensor_argument(step, 1), *v = tensor_argument(step, 2);
    need_rank(step, k, q->rank, q->rank);
    need_rank(step, v, q->rank, q->rank);
    need_same_size(step, q, 0, k, 0);
    for (int axis = 0; axis < k->rank - 1; axis++)
        need_same_size(step, k, axis, v, axis);
    struct heads query = heads_of(step, 0, "q_num_heads"), key = heads_of(step, 1, "kv_num_heads");
    struct heads value = heads_of(step, 2, "kv_num_heads");
    need_equal(step, query.size, key.size, "the heads of %N have size %D, but those of %N %D", q, query.size, k,
               key.size);
    exact_quotient(step, query.count, key.count, "the number of query heads", "the number of key heads");
    struct dim total = total_length(step, key, value);
    struct dims scores = DIMS(query.batch, query.count, query.length, total);
    need_mask(step, scores);
    count_shaped(step, scores, dim_add(step->ctx, key.size, value.size));
    need_shape(step, 6, DIMS(query.batch));
    struct dim last = q->rank == 4 ? value.size : dim_mul(step->ctx, query.count, value.size);
    result_shaped(step, extended(step, q, q->rank - 1, DIMS(last)));
    result_shaped(step, DIMS(key.batch, key.count, total, key.size));
    result_shaped(step, DIMS(key.batch, key.count, total, value.size));
    result_shaped(step, scores);
}

static void rotary_embedding(struct step *step)
{
    struct heads input = heads_of(step, 0, "num_heads");
    int64_t stated = int_attribute(step, "rotary_embedding_dim", 0);
    struct dim rotated = stated ? positive_attribute(step, "rotary_embedding_dim", 0) : input.size;
    need_that(step, rotated, AT_MOST, input.size, "rotary_embedding_dim is %D, but a head has size %D", rotated,
              input.size);
    struct dim half = dim_floordiv(step->ctx, rotated, dim_of(2));
    struct dims cache =
        given(step, 3) ? DIMS(tensor_argument(step, 1)->shape[0], half) : DIMS(input.batch, input.length, half);
    need_shape(step, 1, cache);
    need_shape(step, 2, cache);
    need_shape(step, 3, DIMS(input.batch, input.length));
    need_indices_below(step, 3, cache.items[0]);
    same_shape(step);
}

#define REAL "T: floats bfloat16@22"
#define NORMALIZED "axis:int epsilon:float stash_type:int"
#define LOSS "ignore_index:int reduction:none|sum|mean"
#define RECURRENT_INPUTS "X:T(3) W:T R:T(3) B:T? sequence_lens:int32? initial_h:T?"
#define RECURRENT                                                                                                      \
    "hidden_size:int! direction:forward|reverse|bidirectional layout:int@14 activations:strings "                      \
    "activation_alpha:floats activation_beta:floats clip:float output_sequence:int@..6"

/* clang-format off */
const struct schema_row onnx_neural[] = {
    {"BatchNormalization",
     "X:T(1..) scale:T@..14 B:T@..14 scale:U@15 B:U@15 mean:T@..13 var:T@..13 mean:V@14 var:V@14 -> Y:T "
     "mean:T?@..13 var:T?@..13 saved_mean:T?@..13 saved_var:T?@..13 running_mean:V?@14 running_var:V?@14",
     "T: floats bfloat16@14 U: floats bfloat16 V: floats bfloat16",
     "epsilon:float momentum:float is_test:int@..6 spatial:int@..8 training_mode:int@14", batch_norm},
    {"InstanceNormalization", "input:T(3..) scale:T B:T -> output:T", REAL, "epsilon:float", instance_norm},
    {"GroupNormalization@18", "X:T(2..) scale:T bias:T -> Y:T", "T: floats bfloat16",
     "num_groups:int! epsilon:float stash_type:int@21", group_norm},
    /* ONNX Runtime has it before opset 17 too, and its optimizer writes it there. */
    {"LayerNormalization", "X:T Scale:V@..16 B:V?@..16 Scale:T@17 B:T?@17 -> Y:V@..16 Y:T@17 Mean:U? InvStdDev:U?",
     "T: floats bfloat16 V: floats bfloat16 U: float32 float64@..16 bfloat16@17", NORMALIZED " ...@..16", layer_norm},
    /* ONNX Runtime's own. */
    {"SimplifiedLayerNormalization", "X:T scale:V -> Y:V inv_std_var:U?",
     "T: floats bfloat16 V: floats bfloat16 U: float32 float64", NORMALIZED " ...", layer_norm},
    {"RMSNormalization@23", "X:T scale:V -> Y:V", "T: floats bfloat16 V: floats bfloat16", NORMALIZED, layer_norm},
    {"LRN", "X:T(4) -> Y:T", "T: floats bfloat16@13", "size:int! alpha:float beta:float bias:float",
     local_response_norm},

    {"NegativeLogLikelihoodLoss@12", "input:T(2..) target:index weight:T? -> loss:T", REAL, LOSS, loss},
    {"SoftmaxCrossEntropyLoss@12", "scores:T(2..) labels:index weights:T? -> output:T log_prob:T?",
     "T: floats bfloat16@13", LOSS, loss},

    {"RNN", RECURRENT_INPUTS " -> Y:T? Y_h:T?", REAL, RECURRENT, recurrent, 1},
    {"GRU", RECURRENT_INPUTS " -> Y:T? Y_h:T?", REAL, RECURRENT " linear_before_reset:int@3", recurrent, 3},
    {"LSTM", RECURRENT_INPUTS " initial_c:T? P:T? -> Y:T? Y_h:T? Y_c:T?", REAL, RECURRENT " input_forget:int",
     recurrent, 4},

    {"Attention@23",
     "Q:T(3..4) K:T V:V attn_mask:U(1..4)? past_key:T(4)? past_value:V? nonpad_kv_seqlen:int64?@24 -> "
     "Y:T present_key:T? present_value:V? qk_matmul_output:T?",
     "T: floats bfloat16 V: floats bfloat16 U: numbers bfloat16 bool",
     "q_num_heads:int kv_num_heads:int is_causal:int scale:float softcap:float softmax_precision:int "
     "qk_matmul_output_mode:int", attention},
    {"RotaryEmbedding@23", "X:T(3..4) cos_cache:T(2..3) sin_cache:T position_ids:int64? -> Y:T",
     "T: float32 float16 bfloat16", "num_heads:int rotary_embedding_dim:int interleaved:int", rotary_embedding},
    {0},
};
/* clang-format on */
