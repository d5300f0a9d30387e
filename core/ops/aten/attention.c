/* ops/aten/attention.c: scaled dot-product attention. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

enum { QUERY, KEY, VALUE, MASK, DROPOUT, IS_CAUSAL, SCALE, ENABLE_GQA };
enum { DROPOUT_MASK = SCALE };

/* With grouped queries, each head of the key or the value serves several of the query's. */
static struct tensor with_query_heads(struct step *step, const struct tensor *shared)
{
    const struct tensor *query = tensor_argument(step, QUERY);
    need_rank(step, query, 3, MAX_RANK);
    need_rank(step, shared, 3, MAX_RANK);
    struct dim heads = query->shape[query->rank - 3], own = shared->shape[shared->rank - 3];
    if (!dim_same(heads, own))
        need_that(step, dim_mod(step->ctx, heads, own), EQUAL, dim_of(0),
                  "%N has %D heads, which is no multiple of the %D of %N", query, heads, own, shared);
    return with_size(step, shared, shared->rank - 3, heads);
}

/* Whether the CPU runs its fused kernel, whose result is laid out as the query is. */
static enum truth is_fused(struct step *step)
{
    const struct tensor *query = tensor_argument(step, QUERY), *mask = optional_tensor_argument(step, MASK);
    struct real dropout = real_of_value(argument(step, DROPOUT));
    enum truth fused = real_is_constant(dropout) ? truth_of(dropout.factor == 0) : UNKNOWN;
    if (mask && mask->rank != 2 && mask->rank != 4)
        return NO;
    for (size_t index = QUERY; index <= VALUE; index++) {
        const struct tensor *operand = tensor_argument(step, index);
        if (operand->rank != 4)
            return NO;
        fused = truth_and(fused, operand->strides ? truth_of(dim_is(operand->strides[3], 1)) : UNKNOWN);
        for (int axis = 0; axis < 4; axis++)
            if (axis != 2 && (axis != 1 || !bool_argument(step, ENABLE_GQA)))
                fused = truth_and(fused, holds(step, operand->shape[axis], EQUAL, query->shape[axis]));
    }
    return fused;
}

/* Other devices choose among kernels with other layouts. */
static struct tensor attention_layout(struct step *step, struct tensor result, enum truth fused)
{
    const struct tensor *query = tensor_argument(step, QUERY);
    result = contiguous(step, result);
    if (off_cpu(query))
        result.strides = NULL;
    else if (fused != NO && !is_contiguous(step, query))
        result.strides = fused == YES ? compacted(step, query).strides : NULL;
    return result;
}

/* The result's shape, and that of the scores. The last argument is `enable_gqa`. */
static struct tensor attended(struct step *step, struct tensor *scores)
{
    const struct tensor *query = tensor_argument(step, QUERY), *key = tensor_argument(step, KEY);
    const struct tensor *value = tensor_argument(step, VALUE);
    for (size_t index = QUERY; index <= VALUE; index++) {
        need_same_dtype(step, query, tensor_argument(step, index));
        need_rank(step, tensor_argument(step, index), 2, MAX_RANK);
    }
    need_same_size(step, query, query->rank - 1, key, key->rank - 1);
    need_same_size(step, key, key->rank - 2, value, value->rank - 2);
    bool grouped = bool_argument(step, step->count - 1);
    need_batches_broadcast(step, query, key, 2 + grouped);
    need_batches_broadcast(step, query, value, 2 + grouped);
    struct tensor keys = grouped ? with_query_heads(step, key) : *key;
    struct tensor values = grouped ? with_query_heads(step, value) : *value;
    keys = axes_swapped(step, &keys, keys.rank - 2, keys.rank - 1);
    *scores = matmul_shape(step, query, &keys);
    return matmul_shape(step, scores, grouped ? &values : value);
}

static void attention(struct step *step)
{
    const struct tensor *query = tensor_argument(step, QUERY), *mask = optional_tensor_argument(step, MASK);
    struct tensor scores, result = attended(step, &scores);
    enum truth fused = is_fused(step);
    if (mask) {
        EXPECT(step, mask->dtype == DTYPE_BOOL || mask->dtype == DTYPE_FLOAT32 || mask->dtype == query->dtype,
               "%N must be bool, float32 or as %N is, %Y, but is %Y", mask, query, query->dtype, mask->dtype);
        EXPECT(step, fused != NO || !bool_argument(step, IS_CAUSAL), "give %N or %A, not both", mask, IS_CAUSAL);
        need_broadcasts_to(step, mask, &scores);
    }
    emit_result(step, attention_layout(step, result, fused));
}

/* The form without a fused kernel, which also gives the weights. */
static void plain_attention(struct step *step)
{
    const struct tensor *mask = optional_tensor_argument(step, MASK);
    struct tensor scores, result = attended(step, &scores);
    if (given(step, DROPOUT_MASK))
        cannot_tell(step, "there is no rule for %A", DROPOUT_MASK);
    if (mask) {
        EXPECT(step, !bool_argument(step, IS_CAUSAL), "give %N or %A, not both", mask, IS_CAUSAL);
        need_dtype_among(step, mask, ORDERED);
        need_broadcasts_to(step, mask, &scores);
    }
    emit_contiguous(step, result);
    emit_contiguous(step, scores);
}

const struct aten_row aten_attention[] = {
    {"_scaled_dot_product_attention_math(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, float "
     "dropout_p=0., "
     "bool is_causal=False, Tensor? dropout_mask=None, *, float? scale=None, bool enable_gqa=False) -> (Tensor, "
     "Tensor)",
     plain_attention, AS_FIRST, FLOATS},
    {"scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask=None, "
     "float dropout_p=0., bool is_causal=False, *, float? scale=None, bool enable_gqa=False) -> Tensor",
     attention, AS_FIRST, FLOATS},
    {0},
};
