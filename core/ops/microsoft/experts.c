/* ops/microsoft/experts.c: mixtures of experts, in floats or quantized. */
#include "ops/microsoft/microsoft.h"

/* An expert widens a token by its first layer, gates that by a third if it has one, and narrows it by its second. */
enum { WIDENING, NARROWING, GATING, LAYERS };

/* Where a layer's inputs are. A plain mixture has only the first two. */
struct layer_inputs {
    size_t weights, bias, scales, zero_points;
    const char *bits;
};

static const struct layer_inputs plain_layers[LAYERS] = {{2, 3}, {4, 5}, {6, 7}};
static const struct layer_inputs quantized_layers[LAYERS] = {
    {2, 4, 3, 11, "fc1_expert_weight_bits"},
    {5, 7, 6, 12, "fc2_expert_weight_bits"},
    {8, 10, 9, 13, "fc3_expert_weight_bits"},
};

enum { ROUTER_WEIGHTS = 14, GLOBAL_SCALES, ACTIVATION_SCALES = GLOBAL_SCALES + 2 };

struct mixture {
    const struct layer_inputs *layers;
    struct dim experts, hidden, inner;
    bool fused;       /* the first layer holds the gate too */
    bool depth_first; /* a weight is [experts, inputs, outputs], as it once was, and not [experts, outputs, inputs] */
};

static bool is_integer_quantized(const struct step *step)
{
    return !attribute(step, "quant_type") || attribute_is(step, "quant_type", "int");
}

/* Of a weight. Floats that are not packed count as 8: one to an element. */
static int64_t weight_bits(struct step *step, const struct layer_inputs *layer)
{
    if (!layer->bits || attribute_is(step, "quant_type", "fp8"))
        return 8;
    int64_t bits = int_attribute(step, layer->bits, int_attribute(step, "expert_weight_bits", 4));
    EXPECT(step, (bits >= 2 && bits <= 4) || bits == 8, "the weights have %l bits, but must have 2, 3, 4 or 8", bits);
    if (bits < 4 && !step->form)
        note_form(step, bits == 2 ? "two-bit-weights" : "three-bit-weights");
    return bits;
}

/* The kernels tell the layout from the sizes of the second layer, or if that is square from those of the first. */
static void find_layout(struct step *step, struct mixture *mixture)
{
    const struct layer_inputs *narrowing = &mixture->layers[NARROWING];
    const struct dim *second = tensor_argument(step, narrowing->weights)->shape;
    struct dim rows = second[1], hidden = mixture->hidden;
    struct dim columns = dim_floordiv(step->ctx, times(step, 8, second[2]), dim_of(weight_bits(step, narrowing)));
    if (holds(step, rows, EQUAL, columns) == YES)
        mixture->depth_first = mixture->fused && holds(step, any_tensor(step, 2)->shape[1], EQUAL, rows) == YES;
    else
        mixture->depth_first = choose(step, (struct comparison){hidden, EQUAL, columns}) == YES;
    mixture->inner = mixture->depth_first ? rows : columns;
}

/* There is a scale for each output, or for each of its blocks. */
static void need_integer_scales(struct step *step, const struct layer_inputs *layer, struct dims weights)
{
    need_given(step, layer->scales, true, "with the weights that it scales");
    const struct tensor *scales = tensor_argument(step, layer->scales), *first = tensor_argument(step, 3);
    struct dim experts = weights.items[0], outputs = weights.items[1];
    int64_t bits = weight_bits(step, layer);
    struct dim size = int_attribute(step, "block_size", 0) > 0 ? block_size(step, 0) : dim_of(0);
    if (size.value && first->rank == 3 && !dim_is(first->shape[2], 1)) {
        struct dim blocks = dim_ceildiv(step->ctx, weights.items[2], size);
        need_shape(step, layer->scales, DIMS(experts, outputs, blocks));
        need_shape(step, layer->zero_points, DIMS(experts, outputs, packed_size(step, blocks, bits)));
    } else {
        need_shape(step, layer->scales, scales->rank == 3 ? DIMS(experts, outputs, dim_of(1)) : DIMS(experts, outputs));
        need_shape(step, layer->zero_points, DIMS(experts, packed_size(step, outputs, bits)));
    }
}

/* Four-bit floats have blocks of a fixed size along the inputs. Eight-bit ones have square tiles, or none. */
static void need_float_scales(struct step *step, const struct layer_inputs *layer, struct dims weights)
{
    struct context *ctx = step->ctx;
    bool tiled = attribute_is(step, "quant_type", "fp8");
    int64_t size = tiled ? int_attribute(step, "block_size", 0) : attribute_is(step, "quant_type", "nvfp4") ? 16 : 32;
    for (size_t i = GLOBAL_SCALES; (!tiled || size <= 0) && i < ACTIVATION_SCALES; i++)
        need_given(step, i, true, "for this quant_type");
    if (size <= 0)
        return;
    need_given(step, layer->scales, true, "with the weights that it scales");
    need_shape(step, layer->scales,
               DIMS(weights.items[0], dim_ceildiv(ctx, weights.items[1], dim_of(tiled ? size : 1)),
                    dim_ceildiv(ctx, weights.items[2], dim_of(size))));
}

/* Returns the multiply-adds of one token in one expert. */
static struct dim need_layer(struct step *step, const struct mixture *mixture, int which)
{
    const struct layer_inputs *layer = &mixture->layers[which];
    struct dim wide = times(step, which == WIDENING && mixture->fused ? 2 : 1, mixture->inner);
    struct dim inputs = which == NARROWING ? wide : mixture->hidden,
               outputs = which == NARROWING ? mixture->hidden : wide;
    struct dim packed =
        exact_quotient(step, times(step, weight_bits(step, layer), mixture->depth_first ? outputs : inputs), dim_of(8),
                       "the number of bits in a row of weights", "that in a byte");
    need_shape(step, layer->weights, DIMS(mixture->experts, mixture->depth_first ? inputs : outputs, packed));
    need_shape(step, layer->bias, DIMS(mixture->experts, outputs));
    if (layer->bits)
        (is_integer_quantized(step) ? need_integer_scales : need_float_scales)(step, layer,
                                                                               DIMS(mixture->experts, outputs, inputs));
    return dim_mul(step->ctx, inputs, outputs);
}

static void mix(struct step *step, const struct layer_inputs *layers)
{
    const struct tensor *input = tensor_argument(step, 0);
    bool gated = given(step, layers[GATING].weights);
    bool doubles = attribute_is(step, "activation_type", "swiglu") || attribute_is(step, "activation_type", "geglu");
    struct mixture mixture = {layers, tensor_argument(step, 2)->shape[0], last_size(input), .fused = doubles && !gated};
    struct dim tokens = dim_product(step->ctx, input->shape, (size_t)input->rank - 1),
               used = positive_attribute(step, "k", 1);
    need_shape(step, 1, DIMS(tokens, mixture.experts));
    need_that(step, used, AT_MOST, mixture.experts, "attribute k is %D, but there are %D experts", used,
              mixture.experts);
    EXPECT(step, !flag_attribute(step, "use_sparse_mixer", false) || used.value == 2,
           "attribute k is %D, but use_sparse_mixer needs 2", used);
    if (!gated)
        need_given(step, layers[GATING].bias, false, "without fc3_experts_weights");
    if (attribute_is(step, "activation_type", "swiglu") && int_attribute(step, "swiglu_fusion", 0) != 1)
        note_form(step, "uninterleaved-swiglu");
    if (attribute_is(step, "activation_type", "geglu") || attribute_is(step, "activation_type", "relu2"))
        note_form(step, attribute(step, "activation_type")->string);
    find_layout(step, &mixture);
    for (int which = 0; which < (gated ? LAYERS : GATING); which++)
        count_shaped(step, DIMS(tokens, used), need_layer(step, &mixture, which));
    same_shape(step);
}

static void plain_mixture(struct step *step)
{
    mix(step, plain_layers);
}

static void quantized_mixture(struct step *step)
{
    const struct layer_inputs *gating = &quantized_layers[GATING];
    struct dim experts = tensor_argument(step, 2)->shape[0];
    if (!given(step, gating->weights)) {
        need_given(step, gating->scales, false, "without fc3_experts_weights");
        need_given(step, gating->zero_points, false, "without fc3_experts_weights");
    }
    need_shape(step, ROUTER_WEIGHTS, shape_of(tensor_argument(step, 1)));
    for (size_t i = 0; i < 2; i++) {
        need_shape(step, GLOBAL_SCALES + i, DIMS(experts));
        need_one_or_each(step, ACTIVATION_SCALES + i, experts);
    }
    mix(step, quantized_layers);
}

#define ROUTED "input:T(2..3)^z router_probs:T "
#define MIXING                                                                                                         \
    "k:int activation_type:relu|relu2|gelu|silu|swiglu|geglu|identity activation_alpha:float activation_beta:float "   \
    "normalize_routing_weights:int use_sparse_mixer:int swiglu_fusion:int swiglu_limit:float "                         \
    "swiglu_limit_after_activation:int"

/* clang-format off */
const struct schema_row microsoft_experts[] = {
    {"MoE",
     ROUTED "fc1_experts_weights:T(3) fc1_experts_bias:T? fc2_experts_weights:T(3) fc2_experts_bias:T? "
     "fc3_experts_weights:T? fc3_experts_bias:T? -> output:T", UP_TO_SINGLE, MIXING, plain_mixture},
    {"QMoE",
     ROUTED "fc1_experts_weights:W(3) fc1_scales:S? fc1_experts_bias:T? fc2_experts_weights:W(3) fc2_scales:S? "
     "fc2_experts_bias:T? fc3_experts_weights:W? fc3_scales:S? fc3_experts_bias:T? fc1_zero_points:W? "
     "fc2_zero_points:W? fc3_zero_points:W? router_weights:T? fc1_global_scale:float32? fc2_global_scale:float32? "
     "fc1_act_scale:float32? fc2_act_scale:float32? fc1_act_block_scale:S(3)? fc2_act_block_scale:S(3)? -> output:T",
     UP_TO_SINGLE " W: uint8 float8_e4m3fn S: float32 float16 bfloat16 float8_e8m0fnu float8_e4m3fn",
     MIXING " expert_weight_bits:int fc1_expert_weight_bits:int fc2_expert_weight_bits:int fc3_expert_weight_bits:int "
     "block_size:int quant_type:int|fp4|nvfp4|fp8|wfp4afp8 weights_prepacked:int accuracy_level:int",
     quantized_mixture},
    {0},
};
/* clang-format on */
