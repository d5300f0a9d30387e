/* ops/microsoft/norms.c: normalizations, with the sums and gates that are fused into them. */
#include "ops/microsoft/microsoft.h"

static void need_vectors_from(struct step *step, size_t first, size_t end, struct dim length)
{
    for (size_t i = first; i < end; i++)
        need_shape(step, i, DIMS(length));
}

static void skip_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *skip = tensor_argument(step, 1);
    need_rank(step, skip, 2, input->rank);
    for (int back = 1; back <= 2; back++)
        need_same_size(step, input, input->rank - back, skip, skip->rank - back);
    if (skip->rank == 3)
        need_either_size(step, skip, 0, input->shape[0], dim_of(1));
    need_vectors_from(step, 2, step->count, last_size(input));
    same_shape(step);
    /* A node may name the mean and the inverse deviation, but no kernel writes them. */
    emit(step, &value_unknown);
    emit(step, &value_unknown);
    same_shape(step);
}

static void group_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *skip = optional_tensor_argument(step, 3);
    struct dim channels = input->shape[int_attribute(step, "channels_last", 1) ? 3 : 1];
    bounded_attribute(step, "activation", 0, 0, 1);
    exact_quotient(step, channels, positive_attribute(step, "groups", 0), "the number of channels", "groups");
    need_vectors_from(step, 1, 3, channels);
    need_shape(step, 4, DIMS(channels));
    if (skip && skip->rank == 2)
        need_shape(step, 3, DIMS(input->shape[0], channels));
    else if (skip && skip->rank == 4 && dim_is(skip->shape[1], 1) && dim_is(skip->shape[2], 1))
        need_shape(step, 3, DIMS(input->shape[0], dim_of(1), dim_of(1), channels));
    else
        need_shape(step, 3, shape_of(input));
    same_shape(step);
    if (skip)
        same_shape(step);
}

static void gated_norm(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    exact_quotient(step, last_size(input), element_count(step, tensor_argument(step, 1)), "the last size",
                   "the length of scale");
    need_same_shape(step, input, tensor_argument(step, 2));
    same_shape(step);
}

#define SKIPPED " -> output:T mean:float32? inv_std_var:float32? input_skip_bias_sum:T?", UP_TO_SINGLE, "epsilon:float"
#define GROUPED HALF_OR_SINGLE " M: float32 float16", "groups:int! activation:int! channels_last:int epsilon:float"

/* clang-format off */
const struct schema_row microsoft_norms[] = {
    {"SkipLayerNormalization", "input:T(2..3)^z skip:T gamma:T beta:T? bias:T?" SKIPPED, skip_norm},
    {"SkipSimplifiedLayerNormalization", "input:T(2..3)^z skip:T gamma:T bias:T?" SKIPPED, skip_norm},
    {"GroupNorm", "X:T(4) gamma:M beta:M -> Y:T", GROUPED, group_norm},
    {"SkipGroupNorm", "X:T(4) gamma:M beta:M skip:T bias:T? -> Y:T S:T?", GROUPED, group_norm},
    {"GatedRMSNorm", "X:T(1..) scale:T gate:T -> Y:T", UP_TO_SINGLE, "activation:silu|swish|sigmoid epsilon:float",
     gated_norm},
    {0},
};
/* clang-format on */
