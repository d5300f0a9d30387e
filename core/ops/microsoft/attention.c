/* ops/microsoft/attention.c: attention in which keys and queries have the same number of heads. */
#include "ops/microsoft/heads.h"

/* The position of an input that an operator lacks. */
#define NOWHERE SIZE_MAX

/* Adds the past to the keys, and returns the length of the present. A cache that is shared with the present has room
 * for more than the past, whose length is then the input at `length_index`. */
static struct dim add_past(struct step *step, struct attention *attention, const struct tensor *cache, int axis,
                           size_t length_index)
{
    need_equal(step, attention->head_size, attention->value_size,
               "the heads of the keys have size %D and those of the values %D, but with a past they must be equal",
               attention->head_size, attention->value_size);
    struct dim room = cache->shape[axis];
    if (length_index == NOWHERE)
        return attention->keys = dim_add(step->ctx, room, attention->keys);
    need_given(step, length_index, true, "when the past and the present share a buffer");
    attention->keys = dim_add(step->ctx, size_input(step, length_index, 0), attention->keys);
    need_that(step, attention->keys, AT_MOST, room, "there are %D keys, but %N has room for %D", attention->keys, cache,
              room);
    return room;
}

/* `index` if the attribute says that the past shares its buffer. */
static size_t if_shared(const struct step *step, size_t index)
{
    return int_attribute(step, "past_present_share_buffer", 0) ? index : NOWHERE;
}

/* Needs the beam from which each past key came, as [batch, beams, room]. The room may be unknown. Returns the beams. */
static struct dim need_sources(struct step *step, size_t index, struct dim rows, struct dim room)
{
    const struct tensor *sources = optional_tensor_argument(step, index);
    if (!sources)
        return dim_of(1);
    struct dim beams = sources->shape[1], batch = exact_quotient(step, rows, beams, "the batch", "the number of beams");
    need_shape(step, index, DIMS(batch, beams, dim_is_unknown(room) ? sources->shape[2] : room));
    return beams;
}

/* Needs the number of beams at `index`, and after it their sources. */
static void need_beams(struct step *step, size_t index, struct dim rows, struct dim room)
{
    struct dim beams = need_sources(step, index + 1, rows, room), stated = integer_input(step, index, 1);
    if (given(step, index))
        need_that(step, stated, EQUAL, beams, "beam_width is %D, but cache_indirection is for %D beams", stated, beams);
}

static void need_one_query(struct step *step, const struct attention *attention, size_t mask_index)
{
    need_equal(step, attention->queries, dim_of(1), "%A has length %D, but this operator takes one position at a time",
               0, attention->queries);
    need_equal(step, attention->head_size, attention->value_size,
               "the heads of the keys have size %D, but those of the values %D", attention->head_size,
               attention->value_size);
    need_shape(step, mask_index, DIMS(attention->batch, attention->keys));
}

/* ---- With the projections, and with keys and values in one cache ---- */

struct self_inputs {
    size_t mask, past, bias, past_length;
};

static struct attention attend_to_self(struct step *step, struct self_inputs at)
{
    const struct tensor *input = tensor_argument(step, 0), *past = optional_tensor_argument(step, at.past);
    struct attention attention = {input->shape[0], .queries = input->shape[1], .keys = input->shape[1]};
    project_heads(step, &attention);
    struct dim two = dim_of(2), present = attention.keys;
    if (past) {
        EXPECT(step, !given(step, at.bias), "it takes a past or an attention_bias, but not both");
        EXPECT(step, is_wanted(step, 1), "output present is needed with a past");
        need_shape(step, at.past, DIMS(two, attention.batch, attention.heads, past->shape[3], attention.head_size));
        present = add_past(step, &attention, past, 3, if_shared(step, at.past_length));
    }
    need_mask_index(step, at.mask, &attention);
    need_score_bias(step, at.bias, &attention);
    count_attention(step, &attention);
    result_shaped(step, with_last(step, input, attended_width(step, &attention)));
    result_shaped(step, DIMS(two, attention.batch, attention.heads, present, attention.value_size));
    return attention;
}

static void self_attention(struct step *step)
{
    attend_to_self(step, (struct self_inputs){3, 4, 5, 6});
}

static void quantized_attention(struct step *step)
{
    EXPECT(step, !given(step, 8) || if_shared(step, 0) == NOWHERE, "its past cannot share a buffer with its present");
    need_one_or_each(step, 4, tensor_argument(step, 1)->shape[1]);
    need_one_or_each(step, 7, tensor_argument(step, 1)->shape[1]);
    attend_to_self(step, (struct self_inputs){5, 8, NOWHERE, NOWHERE});
}

static void masked_self_attention(struct step *step)
{
    EXPECT(step, if_shared(step, 0) != NOWHERE, "attribute past_present_share_buffer must be 1");
    struct attention attention = attend_to_self(step, (struct self_inputs){3, 4, 5, 6});
    need_one_query(step, &attention, 3);
    if (int_attribute(step, "do_rotary", 0))
        need(step,
             (struct condition){2,
                                {{attention.head_size, EQUAL, dim_of(64)}, {attention.head_size, EQUAL, dim_of(128)}}},
             "a head has size %D, but do_rotary needs 64 or 128", attention.head_size);
    need_beams(step, 7, attention.batch, tensor_argument(step, 4)->shape[3]);
}

/* ---- After the projections ---- */

/* Keys are [batch, length, hidden], [batch, heads, length, size], or with the values [batch, length, heads, 2, size].
 */
static void read_keys(struct step *step, struct attention *attention)
{
    const struct tensor *query = tensor_argument(step, 0), *key = tensor_argument(step, 1);
    struct dim batch = attention->batch, heads = attention->heads, size = attention->head_size;
    need_given(step, 2, key->rank != 5, key->rank == 5 ? "when key has rank 5" : "unless key has rank 5");
    attention->keys = key->shape[key->rank == 4 ? 2 : 1];
    if (key->rank == 5) {
        need_shape(step, 1, DIMS(batch, attention->keys, heads, dim_of(2), size));
    } else if (key->rank == 4) {
        need_shape(step, 1, DIMS(batch, heads, attention->keys, size));
        need_same_shape(step, key, tensor_argument(step, 2));
    } else {
        struct dim width = last_size(tensor_argument(step, 2));
        need_shape(step, 1, DIMS(batch, attention->keys, query->shape[2]));
        need_shape(step, 2, DIMS(batch, attention->keys, width));
        attention->value_size = head_size_of(step, width, heads);
    }
}

/* Without a key, the query holds all three: at rank `packed_rank`. */
static struct attention read_heads(struct step *step, int packed_rank)
{
    const struct tensor *query = tensor_argument(step, 0);
    struct dim heads = positive_attribute(step, "num_heads", 0), size = last_size(query);
    bool packed = !given(step, 1);
    EXPECT(step, query->rank == (packed ? packed_rank : 3), "%N is %T, but %s a key must have rank %d", query, query,
           packed ? "without" : "with", packed ? packed_rank : 3);
    if (query->rank == 5)
        need_shape(step, 0, extended(step, query, 2, DIMS(heads, dim_of(3), size)));
    else
        size = head_size_of(step, size, times(step, packed ? 3 : 1, heads));
    struct attention attention = {query->shape[0], heads, query->shape[1], query->shape[1], size, size};
    if (packed)
        need_given(step, 2, false, "without a key");
    else
        read_keys(step, &attention);
    return attention;
}

/* The past keys are at `index`, and the values after them. Returns the length of the present. */
static struct dim read_past(struct step *step, struct attention *attention, size_t index, size_t length_index)
{
    need_together(step, index, index + 1);
    const struct tensor *past = optional_tensor_argument(step, index);
    if (!past)
        return attention->keys;
    for (size_t i = index; i <= index + 1; i++)
        need_shape(step, i, DIMS(attention->batch, attention->heads, past->shape[2], attention->head_size));
    return add_past(step, attention, past, 2, length_index);
}

static void emit_attended(struct step *step, const struct attention *attention, struct dim present)
{
    count_attention(step, attention);
    result_shaped(step, DIMS(attention->batch, attention->queries, attended_width(step, attention)));
    result_shaped(step, DIMS(attention->batch, attention->heads, present, attention->head_size));
    result_shaped(step, DIMS(attention->batch, attention->heads, present, attention->value_size));
    result_shaped(step, scores_of(step, attention));
}

static void need_padding_mask(struct step *step, size_t index, const struct attention *attention)
{
    const struct tensor *mask = optional_tensor_argument(step, index);
    struct dim batch = attention->batch;
    if (mask && mask->rank == 1)
        need_either_size(step, mask, 0, batch, dim_add(step->ctx, times(step, 3, batch), dim_of(2)));
    else if (mask && mask->rank == 2)
        need_shape(step, index, DIMS(batch, attention->keys));
    else
        need_shape(step, index, DIMS(batch, attention->queries, attention->keys));
}

static void multi_head_attention(struct step *step)
{
    struct attention attention = read_heads(step, 5);
    bool shared = given(step, 6) && given(step, 8);
    if (!shared)
        need_not_empty(step, tensor_argument(step, 0), 1);
    if (given(step, 1) && !given(step, 2))
        need_given(step, 3, false, "when key has rank 5");
    need_projection_bias(step, 3, &attention);
    struct dim present = read_past(step, &attention, 6, shared ? 8 : NOWHERE);
    need_padding_mask(step, 4, &attention);
    need_score_bias(step, 5, &attention);
    need_sources(step, 9, attention.batch, shared ? present : dim_unknown());
    emit_attended(step, &attention, present);
}

static void masked_multi_head_attention(struct step *step)
{
    struct attention attention = read_heads(step, 3);
    bool crosses = !given(step, 5) && !is_wanted(step, 1);
    if (crosses) {
        need_given(step, 4, false, "without a past");
        EXPECT(step, given(step, 1) && tensor_argument(step, 1)->rank == 4, "without a past, key must have rank 4");
    } else {
        need_given(step, 5, true, "with output present_key");
        EXPECT(step, if_shared(step, 0) != NOWHERE, "with a past, attribute past_present_share_buffer must be 1");
        EXPECT(step, is_wanted(step, 1) && is_wanted(step, 2),
               "outputs present_key and present_value are needed with a past");
        need_equal(step, attention.keys, dim_of(1), "%A has length %D, but with a past must have 1", 1, attention.keys);
    }
    need_projection_bias(step, 10, &attention);
    struct dim present = read_past(step, &attention, 5, 7);
    need_one_query(step, &attention, 3);
    need_score_bias(step, 4, &attention);
    need_beams(step, 8, attention.batch, crosses ? dim_unknown() : present);
    EXPECT(step, !is_wanted(step, 3) || int_attribute(step, "output_qk", 0), "output qk needs attribute output_qk");
    emit_attended(step, &attention, present);
}

/* ---- Older forms ---- */

static bool flag_input(struct step *step, size_t index)
{
    enum truth truth = choose(step, test_of(step, integer_input(step, index, 0)));
    if (truth == UNKNOWN)
        cannot_tell(step, "data decides %A, and with it the number of keys", (int)index);
    return truth == YES;
}

/* Its inputs are [length, batch, hidden], and it projects them itself. */
static void decoder_attention(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *query = tensor_argument(step, 0), *key = tensor_argument(step, 1);
    struct dim length = query->shape[0], batch = need_same_size(step, query, 1, key, 1);
    struct dim hidden = need_same_size(step, query, 2, key, 2), heads = positive_attribute(step, "num_heads", 0);
    struct dim size = head_size_of(step, hidden, heads);
    need_shape(step, 2, DIMS(hidden, hidden));
    need_shape(step, 3, DIMS(hidden, times(step, 2, hidden)));
    need_shape(step, 4, DIMS(times(step, 3, hidden)));
    bool crosses = flag_input(step, 8), cached = flag_input(step, 9) && flag_input(step, 10);
    struct dim projected = !crosses ? length : cached ? dim_of(0) : key->shape[0], keys = projected;
    if (cached) {
        need_given(step, 6, true, "with use_past");
        need_together(step, 6, 7);
        struct dim past = tensor_argument(step, 6)->shape[2];
        need_shape(step, 6, DIMS(batch, heads, past, size));
        need_shape(step, 7, DIMS(batch, heads, past, size));
        keys = dim_add(ctx, keys, past);
    }
    /* The kernel takes the length of input key for that of the past. */
    if (given(step, 5) && flag_input(step, 11))
        need_shape(
            step, 5,
            DIMS(batch, dim_add(ctx, crosses ? dim_of(0) : length, crosses || cached ? key->shape[0] : dim_of(0))));
    count_shaped(step, DIMS(dim_add(ctx, length, times(step, 2, projected)), batch, hidden), hidden);
    count_attention(step, &(struct attention){batch, heads, length, keys, size, size});
    same_shape(step);
    result_shaped(step, DIMS(batch, heads, keys, size));
    result_shaped(step, DIMS(batch, heads, keys, size));
}

static void longformer_attention(struct step *step)
{
    attend_in_windows(step, (struct longformer_inputs){1, 2, 3, 4, 5, 6});
}

#define HEADS "num_heads:int! mask_filter_value:float scale:float "
#define SHARING HEADS "past_present_share_buffer:int "
#define BEAMS "beam_width:int32(one)? cache_indirection:int32(3)?"
#define PRESENT " -> output:T present_key:T? present_value:T? qk:T?"

/* clang-format off */
const struct schema_row microsoft_attention[] = {
    {"Attention",
     "input:T(3) weights:T(2) bias:T? mask_index:int32? past:T(5)? attention_bias:T? past_sequence_length:int32(one)? "
     "-> output:T present:T?", UP_TO_SINGLE,
     SHARING "unidirectional:int qkv_hidden_sizes:ints do_rotary:int rotary_embedding_dim:int", self_attention},
    {"QAttention",
     "input:Q(3)^0 weight:W(2) bias:T input_scale:T(one) weight_scale:T mask_index:int32? input_zero_point:Q(one)? "
     "weight_zero_point:W? past:T(5)? -> output:T present:T?", HALF_OR_SINGLE " Q: bytes W: bytes",
     SHARING "unidirectional:int do_rotary:int", quantized_attention},
    {"DecoderMaskedSelfAttention",
     "input:T(3) weights:T(2) bias:T mask_index:int32? past:T(5) attention_bias:T? past_sequence_length:int32(one) "
     BEAMS " -> output:T present:T", HALF_OR_SINGLE, SHARING "do_rotary:int", masked_self_attention},
    {"MultiHeadAttention",
     "query:T(3..5)^0 key:T(3..5)? value:T(3..4)? bias:T? key_padding_mask:int32(1..3)? attention_bias:T? past_key:T(4)? "
     "past_value:T? past_sequence_length:int32(one)? cache_indirection:int32(3)?" PRESENT, UP_TO_SINGLE,
     HEADS "unidirectional:int", multi_head_attention},
    {"DecoderMaskedMultiHeadAttention",
     "query:T(3)^0 key:T(3..4)? value:T(3..4)? mask_index:int32? attention_bias:T? past_key:T(4)? past_value:T? "
     "past_sequence_length:int32(one)? " BEAMS " bias:T?" PRESENT, HALF_OR_SINGLE, SHARING "output_qk:int",
     masked_multi_head_attention},
    {"DecoderAttention",
     "query:T(3) key:T(3) q_weight:T kv_weight:T bias:T key_padding_mask:bool? key_cache:T(4)? value_cache:T? "
     "static_kv:bool(one) use_past:bool(one) has_layer_state:bool(one) has_key_padding_mask:bool(one) -> output:T "
     "new_key_cache:T? new_value_cache:T?", HALF_OR_SINGLE, "num_heads:int! mask_filter_value:float", decoder_attention},
    {"LongformerAttention", "input:T(3) weight:T bias:T mask:T global_weight:T global_bias:T global:int32 -> output:T",
     HALF_OR_SINGLE, "num_heads:int! window:int!", longformer_attention},
    {0},
};
/* clang-format on */
