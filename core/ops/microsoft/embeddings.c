/* ops/microsoft/embeddings.c: tables that are looked up, summed and normalized in one node. */
#include "ops/microsoft/microsoft.h"

enum { IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, GAMMA, BETA, MASK, POSITION_IDS };
enum { SEGMENT_SCALE = 10, SEGMENT_ZERO_POINT = 15 };

/* `positions` is NULL if they count from 0. */
static void embed_and_normalize(struct step *step, const struct tensor *positions)
{
    const struct tensor *ids = tensor_argument(step, IDS), *words = tensor_argument(step, WORDS);
    const struct tensor *table = tensor_argument(step, POSITIONS);
    struct dim hidden = need_same_size(step, words, 1, table, 1);
    need_indices_below(step, IDS, words->shape[0]);
    need_shape(step, SEGMENT_IDS, shape_of(ids));
    need_shape(step, MASK, shape_of(ids));
    need_shape(step, GAMMA, DIMS(hidden));
    need_shape(step, BETA, DIMS(hidden));
    if (given(step, SEGMENT_IDS))
        need_given(step, SEGMENTS, true, "with segment_ids");
    if (given(step, SEGMENTS)) {
        need_same_size(step, words, 1, tensor_argument(step, SEGMENTS), 1);
        need_indices_below(step, SEGMENT_IDS, tensor_argument(step, SEGMENTS)->shape[0]);
    }
    if (positions) {
        need_either_size(step, positions, 0, ids->shape[0], dim_of(1));
        need_same_size(step, ids, 1, positions, 1);
        need_indices_below(step, POSITION_IDS, table->shape[0]);
    } else {
        need_row_for_each(step, ids, ids->shape[1], table);
    }
    result_shaped(step, extended(step, ids, 2, DIMS(hidden)));
    result_shaped(step, DIMS(ids->shape[0]));
}

static void embed_norm(struct step *step)
{
    bool indexes_mask = int_attribute(step, "mask_index_type", 1);
    WELL_FORMED(step, !indexes_mask || step->node->output_count > 1,
                "output mask_index is needed unless mask_index_type is 0");
    embed_and_normalize(step, optional_tensor_argument(step, POSITION_IDS));
    result(step, step->outputs.items[0]->tensor);
    if (!indexes_mask && step->node->output_count == 2)
        cannot_tell(step, "with mask_index_type 0 and two outputs, some releases of ONNX Runtime crash");
}

static void quantized_embed_norm(struct step *step)
{
    if (given(step, SEGMENT_IDS)) {
        need_given(step, SEGMENT_SCALE, true, "with segment_ids");
        need_given(step, SEGMENT_ZERO_POINT, true, "with segment_ids");
    }
    embed_and_normalize(step, NULL);
}

static void need_stated_size(struct step *step, const char *name, const struct tensor *tensor, int axis)
{
    int64_t stated = int_attribute(step, name, -1);
    if (stated != -1)
        need_equal(step, tensor->shape[axis], dim_of(stated), "%s is %l, but %N has size %D at axis %d", name, stated,
                   tensor, tensor->shape[axis], axis);
}

/* A convolution over the characters of each word. */
static void word_convolution(struct step *step)
{
    const struct tensor *words = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    const struct tensor *characters = tensor_argument(step, 3);
    struct dim filters = weight->shape[0], width = need_same_size(step, characters, 1, weight, 3);
    need_stated_size(step, "embedding_size", weight, 0);
    need_stated_size(step, "conv_window_size", weight, 2);
    need_stated_size(step, "char_embedding_size", characters, 1);
    need_shape(step, 1, DIMS(filters, dim_of(1), weight->shape[2], width));
    need_count(step, 2, filters);
    need_indices_below(step, 0, characters->shape[0]);
    struct dim windows = window_count(step, words, 1, &(struct window){weight->shape[2], dim_of(1), dim_of(1)});
    count_shaped(step, DIMS(words->shape[0], windows, filters), dim_mul(step->ctx, weight->shape[2], width));
    result_shaped(step, DIMS(words->shape[0], filters));
}

#define TABLES                                                                                                         \
    "input_ids:int32(2) segment_ids:int32? word_embedding:T(2)^ position_embedding:T(2)^ segment_embedding:T(2)^? "    \
    "gamma:T beta:T mask:int32? "

/* clang-format off */
const struct schema_row microsoft_embeddings[] = {
    {"EmbedLayerNormalization", TABLES "position_ids:int32(2)? -> output:T mask_index:int32? embedding_sum:T?",
     HALF_OR_SINGLE, "epsilon:float mask_index_type:int", embed_norm},
    {"QEmbedLayerNormalization",
     TABLES "word_embedding_scale:float32(one) position_embedding_scale:float32(one) "
     "segment_embedding_scale:float32(one)? gamma_scale:float32(one) beta_scale:float32(one) "
     "word_embedding_zero_point:T(one) position_embedding_zero_point:T(one) segment_embedding_zero_point:T(one)? "
     "gamma_zero_point:T(one) beta_zero_point:T(one) -> layernorm_out:float32 mask_index_out:int32",
     "T: bytes", "epsilon:float", quantized_embed_norm},
    {"WordConvEmbedding", "Sequence:int32(2) W:float32(4) B:float32 C:float32(2) -> Y:float32", "",
     "embedding_size:int conv_window_size:int char_embedding_size:int", word_convolution},
    {0},
};
/* clang-format on */
