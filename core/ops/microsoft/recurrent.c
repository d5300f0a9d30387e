/* ops/microsoft/recurrent.c: layers that carry a state of fixed size: LSTMs, linear attention and causal convolutions.
 */
#include "ops/microsoft/heads.h"

/* For drafts that may be rolled back, a node keeps at most so many of its last states or first updates. */
enum { MOST_KEPT = 8 };

/* ---- LSTMs ---- */

static struct dim directions_of(const struct step *step)
{
    return dim_of(attribute_is(step, "direction", "bidirectional") ? 2 : 1);
}

/* Each direction has one scale and zero point, or one for each column. */
static void quantized_lstm(struct step *step)
{
    struct dim directions = directions_of(step), gates = times(step, 4, positive_attribute(step, "hidden_size", 0));
    for (size_t i = 8; i < step->count; i++)
        need_shape(step, i, tensor_argument(step, i)->rank == 1 ? DIMS(directions) : DIMS(directions, gates));
    onnx_recur(step, dim_of(0), true);
}

/* Each step attends to a memory, and feeds what it finds to the next. */
static void attending_lstm(struct step *step)
{
    enum { QUERY_WEIGHTS = 8, MEMORY_WEIGHTS, SCORE_WEIGHTS, MEMORY, MEMORY_LENGTHS, OUTPUT_WEIGHTS };
    struct context *ctx = step->ctx;
    for (size_t i = QUERY_WEIGHTS; i <= MEMORY; i++)
        need_given(step, i, true, "by the kernel");
    const struct dim *input = tensor_argument(step, 0)->shape, *memory = tensor_argument(step, MEMORY)->shape;
    struct dim directions = directions_of(step), hidden = positive_attribute(step, "hidden_size", 0);
    struct dim width = tensor_argument(step, MEMORY_WEIGHTS)->shape[2], joined = dim_add(ctx, memory[2], hidden);
    struct dim found = given(step, OUTPUT_WEIGHTS) ? tensor_argument(step, OUTPUT_WEIGHTS)->shape[2] : memory[2];
    need_same_size(step, tensor_argument(step, 0), 1, tensor_argument(step, MEMORY), 0);
    need_shape(step, QUERY_WEIGHTS, DIMS(directions, hidden, width));
    need_shape(step, MEMORY_WEIGHTS, DIMS(directions, memory[2], width));
    need_shape(step, SCORE_WEIGHTS, DIMS(directions, width));
    need_shape(step, MEMORY_LENGTHS, DIMS(input[1]));
    need_elements_within(step, MEMORY_LENGTHS, dim_of(1), memory[1]);
    need_shape(step, OUTPUT_WEIGHTS, DIMS(directions, joined, found));
    count_shaped(step, DIMS(directions, input[1], memory[1], width), memory[2]);
    count_shaped(step, DIMS(directions, input[0], input[1], width), hidden);
    count_shaped(step, DIMS(directions, input[0], input[1], memory[1]), dim_add(ctx, width, memory[2]));
    if (given(step, OUTPUT_WEIGHTS))
        count_shaped(step, DIMS(directions, input[0], input[1], found), joined);
    onnx_recur(step, found, false);
}

/* ---- States ---- */

/* Needs the past state at `index`, and emits the present one. With a window, the last few are stacked. */
static void carry_state(struct step *step, size_t index, struct dims state)
{
    struct dim window = dim_of(bounded_attribute(step, "state_window", 0, 0, MOST_KEPT));
    struct dims kept = extended(step, &(struct tensor){.rank = 1, .shape = &window}, window.value != 0, state);
    need_shape(step, index, kept);
    result_typed(step, any_tensor(step, 0)->dtype, kept);
}

/* Needs the input at `index` that says how many updates to keep of each sequence. Returns the most. */
static struct dim kept_updates(struct step *step, size_t index, struct dim batch)
{
    int64_t capacity = bounded_attribute(step, "state_update_capacity", 0, 0, MOST_KEPT);
    need_given(step, index, capacity, capacity ? "with state_update_capacity" : "without state_update_capacity");
    need_shape(step, index, DIMS(batch));
    return dim_of(capacity);
}

/* The number of sequences, of which the input at `index` holds the starts and the end. */
static struct dim sequence_count(struct step *step, size_t index)
{
    const struct tensor *starts = tensor_argument(step, index);
    need_that(step, starts->shape[0], AT_LEAST, dim_of(2), "%N is %T, but must hold at least 2 elements", starts,
              starts);
    return dim_sub(step->ctx, starts->shape[0], dim_of(1));
}

/* ---- Linear attention ---- */

static bool corrects(const struct step *step)
{
    return !attribute_is(step, "update_rule", "linear") && !attribute_is(step, "update_rule", "gated");
}

/* Needs the decay at `index`, and the rate after it, if the rule of updates has them. */
static void need_gates(struct step *step, size_t index)
{
    if (!attribute_is(step, "update_rule", "linear") && !attribute_is(step, "update_rule", "delta"))
        need_given(step, index, true, "for this update_rule");
    if (corrects(step))
        need_given(step, index + 1, true, "for this update_rule");
}

/* Each token writes to a head's state and reads it, and a rule that corrects it reads it once more. */
static void count_updates(struct step *step, struct dims tokens, struct dim writers, struct dim readers,
                          struct dim state)
{
    struct dim passes = dim_add(step->ctx, times(step, corrects(step) ? 2 : 1, writers), readers);
    count_shaped(step, tokens, dim_mul(step->ctx, passes, state));
}

static void linear_attention(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *query = tensor_argument(step, 0), *key = tensor_argument(step, 1);
    struct dim heads = positive_attribute(step, "q_num_heads", 0), states = positive_attribute(step, "kv_num_heads", 0);
    struct dim size = head_size_of(step, query->shape[2], heads), readers = dim_max(ctx, heads, states);
    struct dim value_size = head_size_of(step, tensor_argument(step, 2)->shape[2], states);
    struct dim key_heads = exact_quotient(step, key->shape[2], size, "the width of the keys", "the size of a head");
    exact_quotient(step, readers, dim_min(ctx, heads, states), "the larger number of heads", "the smaller");
    exact_quotient(step, states, key_heads, "kv_num_heads", "the number of heads of the keys");
    need_gates(step, 4);
    for (size_t i = 1; i < step->count; i++)
        if (i != 3 && given(step, i))
            need_shape(step, i, with_last(step, query, last_size(tensor_argument(step, i))));
    if (given(step, 4))
        need_either_size(step, tensor_argument(step, 4), 2, states, dim_mul(ctx, states, size));
    if (given(step, 5))
        need_either_size(step, tensor_argument(step, 5), 2, states, dim_of(1));
    count_updates(step, (struct dims){2, query->shape}, states, readers, dim_mul(ctx, size, value_size));
    result_shaped(step, with_last(step, query, dim_mul(ctx, readers, value_size)));
    carry_state(step, 3, DIMS(query->shape[0], states, size, value_size));
}

static void linear_attention_gate(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_count(step, 1, last_size(input));
    need_count(step, 2, last_size(input));
    if (is_wanted(step, 1)) {
        need_given(step, 3, true, "with output beta");
        need_shape(step, 3, shape_of(input));
    }
    same_shape(step);
    same_shape(step);
}

enum { STARTS = 3, DECAY, RATE, STATE, DECAY_SCALE, DECAY_BIAS, KEPT_COUNTS };

struct delta_heads {
    int token_axes; /* how many of the query's first axes count tokens */
    struct dim keys, values, size, value_size;
};

/* Without a key, the query holds the keys and the values too, and the state gives the sizes of the heads. */
static struct delta_heads read_delta_heads(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *query = tensor_argument(step, 0);
    need_together(step, 1, 2);
    if (!given(step, 1)) {
        need_rank(step, query, 2, 3);
        need_given(step, STATE, true, "without a key");
        const struct dim *state = tensor_argument(step, STATE)->shape;
        struct dim rest = dim_sub(ctx, last_size(query), dim_mul(ctx, state[1], state[2]));
        struct dim keys = exact_quotient(step, rest, times(step, 2, state[3]), "the width of the queries and keys",
                                         "twice the size of a head");
        return (struct delta_heads){query->rank - 1, keys, state[1], state[3], state[2]};
    }
    const struct tensor *value = tensor_argument(step, 2);
    need_rank(step, query, 3, 4);
    need_rank(step, value, query->rank, query->rank);
    int axes = query->rank - 2;
    need_same_shape(step, query, tensor_argument(step, 1));
    need_shape(step, 2, extended(step, query, axes, (struct dims){2, value->shape + axes}));
    return (struct delta_heads){axes, query->shape[axes], value->shape[axes], last_size(query), last_size(value)};
}

static struct dim delta_batch(struct step *step, struct delta_heads heads)
{
    const struct tensor *query = tensor_argument(step, 0);
    if (heads.token_axes == 2) {
        need_given(step, STARTS, false, "when the query has an axis for the batch");
        return query->shape[0];
    }
    if (given(step, STARTS))
        return sequence_count(step, STARTS);
    need_given(step, STATE, true, "without cu_seqlens");
    struct dim batch = tensor_argument(step, STATE)->shape[0];
    exact_quotient(step, query->shape[0], batch, "the number of tokens", "the batch");
    return batch;
}

/* Returns how many decays a token has: one for each head of the values, or for each of its keys' elements. */
static struct dim need_delta_gates(struct step *step, struct delta_heads heads)
{
    const struct tensor *query = tensor_argument(step, 0);
    struct dim elements = dim_mul(step->ctx, heads.values, heads.size);
    bool by_element = given(step, DECAY) && tensor_argument(step, DECAY)->rank == heads.token_axes + 2;
    need_gates(step, DECAY);
    need_shape(
        step, DECAY,
        extended(step, query, heads.token_axes, by_element ? DIMS(heads.values, heads.size) : DIMS(heads.values)));
    need_shape(step, RATE, extended(step, query, heads.token_axes, DIMS(heads.values)));
    bool activated = attribute(step, "gate_activation") && !attribute_is(step, "gate_activation", "none");
    for (size_t i = DECAY_SCALE; i <= DECAY_BIAS; i++)
        need_given(step, i, activated, activated ? "with gate_activation" : "without gate_activation");
    need_shape(step, DECAY_SCALE, DIMS(heads.values));
    if (activated && !(by_element && dim_same(element_count(step, tensor_argument(step, DECAY_BIAS)), elements)))
        need_shape(step, DECAY_BIAS, DIMS(heads.values));
    return by_element ? elements : heads.values;
}

static void gated_delta_net(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *query = tensor_argument(step, 0);
    struct delta_heads heads = read_delta_heads(step);
    exact_quotient(step, heads.values, heads.keys, "the number of heads of the values", "that of the keys");
    struct dim batch = delta_batch(step, heads), update = need_delta_gates(step, heads);
    update = dim_add(ctx, update, dim_mul(ctx, heads.keys, heads.size));
    update = dim_add(ctx, update, dim_mul(ctx, heads.values, heads.value_size));
    count_updates(step, (struct dims){heads.token_axes, query->shape}, heads.values, heads.values,
                  dim_mul(ctx, heads.size, heads.value_size));
    result_shaped(step, extended(step, query, heads.token_axes, DIMS(heads.values, heads.value_size)));
    carry_state(step, STATE, DIMS(batch, heads.values, heads.value_size, heads.size));
    result_shaped(step, DIMS(batch, dim_mul(ctx, kept_updates(step, KEPT_COUNTS, batch), update)));
}

/* ---- Causal convolutions, with a filter for each channel ---- */

/* Needs the weight at 1 and the bias, and emits the result. Returns how many past positions the filter reaches. */
static struct dim convolve_causally(struct step *step, struct dim channels, size_t bias_index)
{
    struct dim taps = tensor_argument(step, 1)->shape[2];
    need_shape(step, 1, DIMS(channels, dim_of(1), taps));
    need_shape(step, bias_index, DIMS(channels));
    struct dim extent = window_extent(step, &(struct window){taps, dim_of(1), positive_attribute(step, "dilation", 1)});
    count_products(step, tensor_argument(step, 0), taps);
    same_shape(step);
    return dim_sub(step->ctx, extent, dim_of(1));
}

static void causal_convolution(struct step *step)
{
    static const char *const extensions[] = {"input_channels", "input_channel_offset", "state_length",
                                             "state_update_capacity"};
    const struct tensor *input = tensor_argument(step, 0);
    bool last = bounded_attribute(step, "channels_last", 0, 0, 1);
    for (size_t i = 0; i < COUNT(extensions); i++)
        if (int_attribute(step, extensions[i], 0))
            cannot_tell(step, "there is no rule for attribute %s", extensions[i]);
    int rank = 2 + (int)bounded_attribute(step, "ndim", 1, 1, 3);
    need_rank(step, tensor_argument(step, 1), rank, rank);
    if (rank != 3 || int_attribute(step, "state_channels_last", -1) != -1)
        cannot_tell(step, "there is a rule only for one spatial axis, and a state that is laid out as the input is");
    need_rank(step, input, 3, last ? MAX_RANK : 3);
    struct dim channels = last ? dim_product(step->ctx, input->shape + 2, (size_t)input->rank - 2) : input->shape[1];
    struct tensor state = with_size(step, input, last ? 1 : 2, convolve_causally(step, channels, 2));
    carry_state(step, 3, shape_of(&state));
}

static void packed_causal_convolution(struct step *step)
{
    if (given(step, 6) || given(step, 7))
        cannot_tell(step, "there is no rule for inputs kernel_delta and previous_mask");
    struct dim channels = tensor_argument(step, 0)->shape[1], batch = sequence_count(step, 2);
    need_that(step, tensor_argument(step, 0)->shape[0], AT_LEAST, batch, "%A has %D tokens, but there are %D sequences",
              0, tensor_argument(step, 0)->shape[0], batch);
    carry_state(step, 4, DIMS(batch, channels, convolve_causally(step, channels, 3)));
    result_shaped(step, DIMS(batch, kept_updates(step, 5, batch), channels));
}

#define LSTM_INPUTS " B:T? sequence_lens:int32? initial_h:T? initial_c:T? P:T? "
#define LSTM_OUTPUTS " -> Y:T? Y_h:T? Y_c:T?"
#define LSTM                                                                                                           \
    "hidden_size:int! direction:forward|reverse|bidirectional activations:strings activation_alpha:floats "            \
    "activation_beta:floats clip:float input_forget:int"
#define UPDATING "update_rule:linear|gated|delta|gated_delta scale:float chunk_size:int "
#define CAUSAL "activation:silu|swish|none dilation:int state_update_capacity:int "

/* clang-format off */
const struct schema_row microsoft_recurrent[] = {
    {"DynamicQuantizeLSTM", "X:T(3) W:Q R:Q" LSTM_INPUTS "W_scale:T W_zero_point:Q R_scale:T R_zero_point:Q" LSTM_OUTPUTS,
     "T: float32 Q: bytes", LSTM, quantized_lstm, 4},
    {"AttnLSTM",
     "X:T(3)^01 W:T R:T" LSTM_INPUTS "QW:T? MW:T(3)? V:T? M:T(3)^1? memory_seq_lens:int32? AW:T(3)?" LSTM_OUTPUTS,
     "T: float32 float64", LSTM, attending_lstm, 4},
    {"LinearAttention", "query:T(3) key:T(3) value:T(3) past_state:S? decay:T(3)? beta:T(3)? -> output:T present_state:S",
     UP_TO_SINGLE " S: float32 float16 bfloat16", UPDATING "q_num_heads:int! kv_num_heads:int! state_window:int",
     linear_attention},
    {"LinearAttentionGate", "a:T(1..) dt_bias:float32 decay_scale:float32 b:T? -> decay:T beta:T?", UP_TO_SINGLE, "",
     linear_attention_gate},
    {"GatedDeltaNet",
     "query:T key:T? value:T? cu_seqlens:int32(1)? decay:G? beta:G? initial_state:float32(4)? a_log:float32? "
     "dt_bias:float32? capture_count:int32? state_update_active:int32(one)? -> output:T final_state:float32? "
     "state_update:float32?", UP_TO_SINGLE " G: float32 float16 bfloat16",
     UPDATING "gate_activation:none|softplus|qwen|sigmoid|kda beta_activation:none|sigmoid gate_lower_bound:float "
     "qk_l2_norm:int state_update_capacity:int", gated_delta_net},
    {"CausalConvWithState", "input:T weight:T bias:T? past_state:T? -> output:T present_state:T state_update:T?",
     UP_TO_SINGLE,
     CAUSAL "ndim:int channels_last:int state_window:int state_length:int state_channels_last:int input_channels:int "
     "input_channel_offset:int", causal_convolution},
    {"VarlenCausalConvWithState",
     "input:T(2) weight:T(3) cumulative_sequence_length:int32(1) bias:T? initial_state:T capture_count:int32? "
     "kernel_delta:T? previous_mask:T? -> output:T final_state:T state_update:T?", UP_TO_SINGLE,
     CAUSAL "delta_offset:int group_size:int", packed_causal_convolution},
    {0},
};
/* clang-format on */
