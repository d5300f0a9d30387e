/* ops/microsoft/heads.c: the projections, masks and biases that the attention operators share. */
#include "ops/microsoft/heads.h"

struct dim head_size_of(struct step *step, struct dim width, struct dim heads)
{
    return exact_quotient(step, width, heads, "the hidden size", "the number of heads");
}

struct dim attended_width(struct step *step, const struct attention *attention)
{
    return dim_mul(step->ctx, attention->heads, attention->value_size);
}

struct dims scores_of(struct step *step, const struct attention *attention)
{
    return extended(step, NULL, 0, DIMS(attention->batch, attention->heads, attention->queries, attention->keys));
}

void count_attention(struct step *step, const struct attention *attention)
{
    count_shaped(step, scores_of(step, attention), dim_add(step->ctx, attention->head_size, attention->value_size));
}

static struct dim projected_width(struct step *step, const struct attention *attention)
{
    struct dim each = dim_add(step->ctx, times(step, 2, attention->head_size), attention->value_size);
    return dim_mul(step->ctx, attention->heads, each);
}

void need_projection_bias(struct step *step, size_t index, const struct attention *attention)
{
    need_shape(step, index, DIMS(projected_width(step, attention)));
}

void project_heads(struct step *step, struct attention *attention)
{
    const struct tensor *weights = tensor_argument(step, 1);
    struct dim width = last_size(weights), hidden, value;
    struct dims stated = sizes_of(step, attribute(step, "qkv_hidden_sizes"), "qkv_hidden_sizes");
    matmul_shape(step, tensor_argument(step, 0), weights);
    if (stated.count) {
        need_entries(step, stated, 3, "qkv_hidden_sizes");
        hidden = need_equal(step, stated.items[0], stated.items[1],
                            "qkv_hidden_sizes gives the queries %D, but the keys %D", stated.items[0], stated.items[1]);
        value = stated.items[2];
    } else {
        hidden = value = exact_quotient(step, width, dim_of(3), "the width of the weights", "their number of parts");
    }
    attention->heads = positive_attribute(step, "num_heads", 0);
    attention->head_size = head_size_of(step, hidden, attention->heads);
    attention->value_size = head_size_of(step, value, attention->heads);
    need_shape(step, 1, DIMS(weights->shape[0], projected_width(step, attention)));
    need_projection_bias(step, 2, attention);
}

void need_score_bias(struct step *step, size_t index, const struct attention *attention)
{
    const struct tensor *bias = optional_tensor_argument(step, index);
    if (!bias)
        return;
    need_rank(step, bias, 4, 4);
    need_either_size(step, bias, 0, attention->batch, dim_of(1));
    need_either_size(step, bias, 1, attention->heads, dim_of(1));
    need_shape(step, index, extended(step, bias, 2, DIMS(attention->queries, attention->keys)));
}

void need_mask_index(struct step *step, size_t index, const struct attention *attention)
{
    const struct tensor *mask = optional_tensor_argument(step, index);
    if (!mask)
        return;
    need_rank(step, mask, 1, 4);
    struct dim batch = attention->batch, keys = attention->keys, first = mask->shape[0], last = last_size(mask);
    struct dim one = dim_of(1), twice = times(step, 2, batch);
    if (mask->rank == 1) {
        struct dim with_starts = dim_add(step->ctx, times(step, 3, batch), dim_of(2));
        need(step, (struct condition){3, {{first, EQUAL, batch}, {first, EQUAL, twice}, {first, EQUAL, with_starts}}},
             "%N has size %D, but for a batch of %D must have %D, %D or %D", mask, first, batch, batch, twice,
             with_starts);
    } else if (mask->rank == 2) {
        /* A mask of one column stands for none. */
        need_either_size(step, mask, 1, keys, one);
        need_either_size(step, mask, 0, batch, one);
        need(step, (struct condition){2, {{first, EQUAL, batch}, {last, EQUAL, one}}},
             "%N has size %D at axis 0, but must have %D", mask, first, batch);
    } else if (mask->rank == 3) {
        need_shape(step, index, DIMS(batch, attention->queries, keys));
    } else {
        EXPECT(step, !flag_attribute(step, "unidirectional", false), "%N has rank 4, so unidirectional must be 0",
               mask);
        note_form(step, "rank-4-mask");
        need_shape(step, index, DIMS(batch, one, last, last));
        need_that(step, last, AT_LEAST, keys, "%N covers %D keys, but there are %D", mask, last, keys);
    }
}

void attend_in_windows(struct step *step, struct longformer_inputs at)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim batch = input->shape[0], length = input->shape[1], hidden = input->shape[2];
    struct dim heads = positive_attribute(step, "num_heads", 0), size = head_size_of(step, hidden, heads);
    exact_quotient(step, length, times(step, 2, positive_attribute(step, "window", 0)), "the length",
                   "twice the window");
    bool merged = tensor_argument(step, at.weight)->rank == 2;
    struct dims weights = merged ? DIMS(hidden, times(step, 3, hidden)) : DIMS(dim_of(3), hidden, hidden);
    need_shape(step, at.weight, weights);
    need_shape(step, at.global_weight, weights);
    need_shape(step, at.bias, DIMS(times(step, merged ? 3 : 5, hidden)));
    need_shape(step, at.global_bias, DIMS(times(step, merged ? 3 : 1, hidden)));
    need_shape(step, at.mask, DIMS(batch, length));
    need_shape(step, at.global, DIMS(batch, length));
    count_products(step, input, times(step, 6, hidden));
    count_attention(step, &(struct attention){batch, heads, length, length, size, size});
    same_shape(step);
}
