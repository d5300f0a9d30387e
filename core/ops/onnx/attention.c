/* ops/onnx/attention.c: attention, and the rotary embedding of its heads. */
#include "ops/onnx/onnx.h"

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

/* ONNX lets a mask broadcast along any axis, but ONNX Runtime only over the batch and the heads. From opset 24 one that
 * is short of the keys is padded. */
static void need_mask(struct step *step, struct dims scores)
{
    const struct tensor *mask = optional_tensor_argument(step, 3);
    if (!mask)
        return;
    struct dim rows = mask->shape[mask->rank - 2], length = last_size(mask);
    need_equal(step, rows, scores.items[2], "%N has %D rows, but ONNX Runtime needs one for each of the %D queries",
               mask, rows, scores.items[2]);
    if (opset(step) >= 24 && holds(step, length, AT_LEAST, scores.items[3]) == NO)
        note_form(step, "short-mask");
    else
        need_equal(step, length, scores.items[3], "%N covers %D keys, but there are %D", mask, length, scores.items[3]);
    struct dim shape[] = {scores.items[0], scores.items[1], rows, length};
    struct tensor target = with_shape(step, mask, shape, scores.count);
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
    if (q->rank == 4 && int_attribute(step, "q_num_heads", 0))
        need_size(step, q, 1, positive_attribute(step, "q_num_heads", 0));
    if (q->rank == 4 && int_attribute(step, "kv_num_heads", 0))
        need_size(step, k, 1, positive_attribute(step, "kv_num_heads", 0));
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
    if (given(step, 3))
        need_row_for_each(step, tensor_argument(step, 0), input.length, tensor_argument(step, 1));
    need_indices_below(step, 3, cache.items[0]);
    same_shape(step);
}

/* clang-format off */
const struct schema_row onnx_attention[] = {
    {"Attention@23",
     "Q:T(3..4)^123 K:T^123 V:V^123 attn_mask:U(2..4)? past_key:T(4)? past_value:V? nonpad_kv_seqlen:int64?@24 -> "
     "Y:T present_key:T? present_value:V? qk_matmul_output:T?",
     "T: floats bfloat16 V: floats bfloat16 U: numbers bfloat16 bool",
     "q_num_heads:int kv_num_heads:int is_causal:int scale:float softcap:float softmax_precision:int "
     "qk_matmul_output_mode:int", attention},
    {"RotaryEmbedding@23", "X:T(3..4) cos_cache:T(2..3) sin_cache:T position_ids:int64? -> Y:T",
     "T: float32 float16 bfloat16", "num_heads:int rotary_embedding_dim:int interleaved:int", rotary_embedding},
    {0},
};
/* clang-format on */
