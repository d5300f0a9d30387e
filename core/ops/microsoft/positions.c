/* ops/microsoft/positions.c: rotary embeddings, and biases by relative position. */
#include "ops/microsoft/heads.h"

/* Time, height and width each have their own positions. */
enum { STREAMS = 3 };

/* Needs input 0 to part into heads that the tables at 2 and 3 can rotate. Returns the length of a sequence. */
static struct dim rotate(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *input = tensor_argument(step, 0), *table = tensor_argument(step, 2);
    need_same_shape(step, table, tensor_argument(step, 3));
    struct dim length = input->shape[input->rank - 2], half = table->shape[1];
    struct dim hidden = input->rank == 4 ? dim_mul(ctx, input->shape[1], input->shape[3]) : input->shape[2];
    int64_t heads = bounded_attribute(step, "num_heads", 0, 0, INT32_MAX);
    int64_t rotated = bounded_attribute(step, "rotary_embedding_dim", 0, 0, INT32_MAX);
    EXPECT(step, heads || !rotated, "attribute rotary_embedding_dim needs attribute num_heads");
    if (rotated) {
        struct dim size = head_size_of(step, hidden, dim_of(heads));
        need_that(step, dim_of(rotated), AT_MOST, size, "rotary_embedding_dim is %l, but a head has size %D", rotated,
                  size);
        need_either_size(step, table, 1, dim_of(rotated / 2), dim_floordiv(ctx, size, dim_of(2)));
    } else if (heads) {
        struct dim size = head_size_of(step, hidden, dim_of(heads));
        need_equal(step, times(step, 2, half), size, "%N is %T, which rotates %D elements, but a head has size %D",
                   table, table, times(step, 2, half), size);
    } else {
        exact_quotient(step, hidden, times(step, 2, half), "the hidden size", "twice the width of cos_cache");
        if (input->rank == 4 && holds(step, input->shape[3], EQUAL, times(step, 2, half)) == NO)
            note_form(step, "a-cache-for-another-head-size");
    }
    if (!flag_attribute(step, "is_packed_batching", false))
        need_row_for_each(step, input, length, table);
    same_shape(step);
    return length;
}

/* A single position is that of the first element of each sequence. */
static void rotary_embedding(struct step *step)
{
    struct dim length = rotate(step), rows = tensor_argument(step, 2)->shape[0];
    if (tensor_argument(step, 1)->rank == 2) {
        need_shape(step, 1, DIMS(tensor_argument(step, 0)->shape[0], length));
        need_indices_below(step, 1, rows);
    } else {
        need_count(step, 1, dim_of(1));
        need_elements_within(step, 1, dim_of(0), dim_sub(step->ctx, rows, length));
    }
}

static void multimodal_rotary_embedding(struct step *step)
{
    struct dim length = rotate(step), sum = dim_of(0);
    const struct tensor *table = tensor_argument(step, 2);
    struct dims sections = sizes_of(step, attribute(step, "mrope_section"), "mrope_section");
    int64_t rotated = int_attribute(step, "rotary_embedding_dim", 0);
    struct dim half = rotated ? dim_of(rotated / 2) : table->shape[1];
    EXPECT(step, tensor_argument(step, 0)->rank == 4 || int_attribute(step, "num_heads", 0),
           "%A has rank 3, so attribute num_heads is needed", 0);
    EXPECT(step, rotated % 2 == 0, "attribute rotary_embedding_dim is %l, but must be even", rotated);
    bounded_attribute(step, "mrope_layout", 0, 0, 1);
    need_entries(step, sections, STREAMS, "mrope_section");
    for (int i = 0; i < STREAMS; i++)
        sum = dim_add(step->ctx, sum, sections.items[i]);
    need_equal(step, sum, half, "mrope_section adds up to %D, but %D pairs are rotated", sum, half);
    need_shape(step, 1, DIMS(dim_of(STREAMS), tensor_argument(step, 0)->shape[0], length));
    need_indices_below(step, 1, table->shape[0]);
}

static void gemma_rotary_embedding(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 1);
    need_shape(step, 0, DIMS(query->shape[0], query->shape[2], query->shape[3]));
    for (size_t i = 2; i < step->count; i++)
        need_same_shape(step, query, tensor_argument(step, i));
    result(step, *query);
    result(step, *query);
}

static void relative_position_bias(struct step *step)
{
    struct dim queries = size_input(step, 1, 0), keys = size_input(step, 2, 0);
    positive_attribute(step, "max_distance", 0);
    struct dim length = need_equal(step, queries, keys, "query_length is %D, but key_length is %D", queries, keys);
    result_shaped(step, DIMS(dim_of(1), tensor_argument(step, 0)->shape[1], length, length));
}

/* With offsets, the queries have had their padding taken out. */
static void gated_relative_position_bias(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 0), *offsets = optional_tensor_argument(step, 6);
    need_rank(step, query, offsets ? 2 : 3, offsets ? 2 : 3);
    const struct dim *sizes = offsets ? offsets->shape : query->shape;
    struct dim one = dim_of(1), heads = positive_attribute(step, "num_heads", 0);
    struct dim size = head_size_of(step, last_size(query), heads), gates = tensor_argument(step, 3)->shape[1];
    exact_quotient(step, gates, dim_of(2), "the width of weight", "the number of gates");
    need_shape(step, 1, DIMS(last_size(query)));
    need_shape(step, 2, DIMS(one, heads, sizes[1], sizes[1]));
    need_shape(step, 3, DIMS(size, gates));
    need_shape(step, 4, DIMS(gates));
    need_shape(step, 5, DIMS(one, heads, one, one));
    count_shaped(step, DIMS(sizes[0], heads, sizes[1], gates), size);
    result_shaped(step, DIMS(sizes[0], heads, sizes[1], sizes[1]));
}

#define ROTATED " cos_cache:T(2) sin_cache:T -> output:T", UP_TO_SINGLE
#define ROTARY "num_heads:int rotary_embedding_dim:int interleaved:int is_packed_batching:int scale:float"

/* clang-format off */
const struct schema_row microsoft_positions[] = {
    {"RotaryEmbedding", "input:T(3..4) position_ids:int64(..2)" ROTATED, ROTARY, rotary_embedding},
    {"MRotaryEmbedding", "input:T(3..4) position_ids:int64" ROTATED, ROTARY " mrope_section:ints! mrope_layout:int",
     multimodal_rotary_embedding},
    {"GemmaRotaryEmbedding", "emb:float32 q:T(4) q_rot:T k:T k_rot:T -> output1:T output2:T", "T: float16", "",
     gemma_rotary_embedding},
    {"RelativePositionBias", "bias_table:T(2) query_length:int64(one) key_length:int64(one) -> output:T", HALF_OR_SINGLE,
     "max_distance:int! is_bidirectional:int", relative_position_bias},
    {"GatedRelativePositionBias",
     "query_layer:T query_bias:T rel_pos:T weight:T(2) bias:T eco_a:T token_offset:int32(2)? -> output:T", HALF_OR_SINGLE,
     "num_heads:int!", gated_relative_position_bias},
    {0},
};
/* clang-format on */
