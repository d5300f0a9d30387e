/* ops/microsoft/activations.c: activations, and the sums and dropouts that are fused with them. */
#include "ops/microsoft/microsoft.h"

/* A mask of bits is stored in words of so many. */
enum { MASK_WORD_BITS = 32 };

static void biased(struct step *step)
{
    need_shape(step, 1, DIMS(last_size(tensor_argument(step, 0))));
    same_shape(step);
}

static void bias_add(struct step *step)
{
    need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, 2));
    biased(step);
}

static void halved(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim half = exact_quotient(step, last_size(input), dim_of(2), "the last size", "the number of halves");
    result_shaped(step, with_last(step, input, half));
}

static void bias_split_gelu(struct step *step)
{
    static const int64_t widths[] = {2560, 5120, 6144, 10240, 12288};
    const struct tensor *input = tensor_argument(step, 0);
    int64_t width = need_static(step, need_same_size(step, input, 2, tensor_argument(step, 1), 0), "the last size");
    bool compiled = false;
    for (size_t i = 0; i < COUNT(widths); i++)
        compiled |= width == widths[i];
    EXPECT(step, compiled, "%N has size %l at axis 2, but the kernel takes only 2560, 5120, 6144, 10240 or 12288",
           input, width);
    halved(step);
}

static void swiglu(struct step *step)
{
    if (!given(step, 1)) {
        halved(step);
        return;
    }
    need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, 1));
    same_shape(step);
}

static void gated_add(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = optional_tensor_argument(step, 3);
    struct dim width = weight ? weight->shape[0] : dim_of(1);
    need_same_shape(step, input, tensor_argument(step, 1));
    need_shape(step, 2, with_last(step, input, width));
    need_shape(step, 3, DIMS(width, dim_of(1)));
    if (weight)
        count_shaped(step, with_last(step, input, dim_of(1)), width);
    same_shape(step);
}

/* The kernel repeats whole rows of the bias, each as long as the axes from `axis` on. */
static void bias_softmax(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *bias = tensor_argument(step, 1);
    int axis = axis_attribute(step, 1, input->rank), inner = input->rank - axis;
    need_broadcasts_to(step, bias, input);
    struct dim row = dim_product(step->ctx, input->shape + axis, (size_t)inner);
    exact_quotient(step, element_count(step, bias), row, "the size of the bias", "that of a row");
    same_shape(step);
}

/* The row's variant says whether the mask is of bits. */
static void dropout(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    same_shape(step);
    if (variant(step))
        result_shaped(step, DIMS(dim_ceildiv(step->ctx, element_count(step, input), dim_of(MASK_WORD_BITS))));
    else
        same_shape(step);
}

static void bias_dropout(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_shape(step, 1, tensor_argument(step, 1)->rank == 1 ? DIMS(last_size(input)) : shape_of(input));
    need_shape(step, 2, shape_of(input));
    dropout(step);
}

#define DROPPING "ratio:U(one)? training_mode:bool(one)? -> output:T"
#define DROPPED REAL " U: floats bfloat16", "seed:int ..."

/* clang-format off */
const struct schema_row microsoft_activations[] = {
    {"Gelu", "X:T -> Y:T", REAL, "", same_shape},
    {"QuickGelu", "X:T -> Y:T", REAL, "alpha:float", same_shape},
    {"FastGelu", "X:T(1..) bias:T^? -> Y:T", REAL, "", biased},
    {"BiasGelu", "A:T(1..) B:T^ -> C:T", REAL, "", biased},
    {"BiasSplitGelu", "X:T(3) bias:T(1) -> Y:T", HALF_OR_SINGLE, "", bias_split_gelu},
    {"SwiGLU", "gate:T(1..) up:T? -> output:T", UP_TO_SINGLE,
     "activation_alpha:float activation_beta:float limit:float round_activation:int", swiglu},
    {"BiasAdd", "X:T(3) bias:T skip:T -> Y:T", HALF_OR_SINGLE, "", bias_add},
    {"GatedAdd", "X:T(1..) Y:T gate:T gate_weight:T(2)? -> output:T", UP_TO_SINGLE, "", gated_add},
    {"BiasSoftmax", "data:T bias:T -> output:T", "T: floats", "axis:int is_inner_broadcast:int!", bias_softmax},
    {"BiasDropout", "data:T(1..) bias:T residual:T? " DROPPING " mask:bool?", DROPPED, bias_dropout},
    {"BitmaskBiasDropout", "data:T(1..) bias:T residual:T? " DROPPING " mask:uint32?", DROPPED, bias_dropout, true},
    {"BitmaskDropout", "data:T " DROPPING " mask:uint32?", DROPPED, dropout, true},
    {0},
};
/* clang-format on */
