/* ops/microsoft/packing.c: attention over a batch whose padding has been taken out, so that each row is a token.
 *
 * The offsets of the tokens are [batch, length], and so keep the sizes that the batch had. */
#include "ops/microsoft/heads.h"

static void remove_padding(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct dim *input = tensor_argument(step, 0)->shape;
    need_count(step, 1, input[0]);
    need_elements_within(step, 1, dim_of(0), input[1]);
    struct dim tokens = size_up_to(step, dim_mul(ctx, input[0], input[1]));
    result_shaped(step, DIMS(tokens, input[2]));
    result_shaped(step, DIMS(input[0], input[1]));
    result_shaped(step, DIMS(dim_add(ctx, input[0], dim_of(1))));
    result_shaped(step, DIMS(dim_of(1)));
}

static void restore_padding(struct step *step)
{
    result_shaped(step, extended(step, tensor_argument(step, 1), 2, DIMS(tensor_argument(step, 0)->shape[1])));
}

/* The offsets are at `index`. After them come where each sequence starts, and the bias of the scores. */
static void attend_packed(struct step *step, struct attention attention, size_t index)
{
    const struct tensor *offsets = tensor_argument(step, index);
    attention.batch = offsets->shape[0];
    attention.queries = attention.keys = offsets->shape[1];
    need_shape(step, index + 1, DIMS(dim_add(step->ctx, attention.batch, dim_of(1))));
    need_score_bias(step, index + 2, &attention);
    count_attention(step, &attention);
    result_shaped(step, DIMS(tensor_argument(step, 0)->shape[0], attended_width(step, &attention)));
}

static void packed_attention(struct step *step)
{
    struct attention attention = {0};
    project_heads(step, &attention);
    attend_packed(step, attention, 3);
}

static void packed_multi_head_attention(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 0);
    struct attention attention = {.heads = positive_attribute(step, "num_heads", 0)};
    need_together(step, 1, 2);
    if (given(step, 1)) {
        need_same_shape(step, query, tensor_argument(step, 1));
        need_same_size(step, query, 0, tensor_argument(step, 2), 0);
        attention.head_size = head_size_of(step, query->shape[1], attention.heads);
        attention.value_size = head_size_of(step, tensor_argument(step, 2)->shape[1], attention.heads);
    } else {
        attention.head_size = attention.value_size = last_size(query);
        need_shape(step, 0, DIMS(query->shape[0], attention.heads, dim_of(3), attention.head_size));
    }
    need_projection_bias(step, 3, &attention);
    attend_packed(step, attention, 4);
}

#define PACKED " token_offset:int32(2) cumulative_sequence_length:int32 attention_bias:T? -> output:T"

/* clang-format off */
const struct schema_row microsoft_packing[] = {
    {"RemovePadding",
     "input:T(3) sequence_token_count:int32 -> output:T token_offset:int32 cumulated_seq_len:int32 max_seq_len:int32",
     HALF_OR_SINGLE, "", remove_padding},
    {"RestorePadding", "input:T(2) token_offset:int32(2) -> output:T", HALF_OR_SINGLE, "", restore_padding},
    {"PackedAttention", "input:T(2) weights:T(2) bias:T" PACKED, HALF_OR_SINGLE,
     "num_heads:int! qkv_hidden_sizes:ints scale:float", packed_attention},
    {"PackedMultiHeadAttention", "query:T(2..4) key:T(2)? value:T(2)? bias:T?" PACKED, HALF_OR_SINGLE,
     "num_heads:int! mask_filter_value:float scale:float", packed_multi_head_attention},
    {0},
};
/* clang-format on */
