/* ops/microsoft/heads.h: what the attention operators share. An input that is left out passes every check here. */
#ifndef SHAPED_OPS_MICROSOFT_HEADS_H
#define SHAPED_OPS_MICROSOFT_HEADS_H

#include "ops/microsoft/microsoft.h"

struct attention {
    struct dim batch, heads;
    struct dim queries, keys;         /* the lengths. The keys include those of the past. */
    struct dim head_size, value_size; /* of one head */
};

/* The size of a head, of which `width` must hold a whole number. */
struct dim head_size_of(struct step *step, struct dim width, struct dim heads);

/* The width of the result: all the heads of the values. */
struct dim attended_width(struct step *step, const struct attention *attention);

/* [batch, heads, queries, keys], in scratch. */
struct dims scores_of(struct step *step, const struct attention *attention);

/* Counts both products, with no score left out for a mask or a window. */
void count_attention(struct step *step, const struct attention *attention);

/* Multiplies input 0 by the weights at 1 and adds the bias at 2, which give the queries, keys and values side by side.
 * Sets the heads and their sizes. */
void project_heads(struct step *step, struct attention *attention);

/* Needs the bias of the queries, keys and values, side by side. */
void need_projection_bias(struct step *step, size_t index, const struct attention *attention);

/* Needs a bias for the scores, which broadcasts over the batch and the heads alone. */
void need_score_bias(struct step *step, size_t index, const struct attention *attention);

/* Needs the mask of Attention: lengths, or flags for the keys, for each query's keys, or for any length. */
void need_mask_index(struct step *step, size_t index, const struct attention *attention);

/* Needs the inputs of Longformer's attention, which are at these positions, and emits its result. */
struct longformer_inputs {
    size_t weight, bias, mask, global_weight, global_bias, global;
};

void attend_in_windows(struct step *step, struct longformer_inputs at);

#endif
