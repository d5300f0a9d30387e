/* ops/microsoft/windows.c: convolutions and pooling that are fused, quantized, or have their channels last. */
#include "ops/microsoft/microsoft.h"

static struct tensor with_axis_moved(struct step *step, const struct tensor *tensor, int from, int to)
{
    struct tensor rest = reduce_shape(step, tensor, (axis_set)1 << from, false);
    return with_new_axis(step, &rest, to, tensor->shape[from]);
}

/* Shows the rules an input, if it is given, with its channels moved from the last axis to axis 1. */
static void put_channels_first(struct step *step, size_t index)
{
    const struct tensor *input = optional_tensor_argument(step, index);
    if (input)
        stand_in(step, index, with_axis_moved(step, input, input->rank - 1, 1));
}

/* Runs a rule that has one result, on an input 0 that has its channels last if the attribute or the row's variant says
 * so. */
static void in_layout(struct step *step, void (*rule)(struct step *step))
{
    if (!int_attribute(step, "channels_last", variant(step))) {
        rule(step);
        return;
    }
    put_channels_first(step, 0);
    rule(step);
    const struct tensor *output = &step->outputs.items[--step->outputs.count]->tensor;
    result(step, with_axis_moved(step, output, 1, output->rank - 1));
}

void fused_convolution(struct step *step)
{
    static const struct {
        const char *name;
        size_t count;
    } parameters[] = {{"LeakyRelu", 1}, {"Clip", 2}, {"HardSigmoid", 2}};
    const struct value *listed = attribute(step, "activation_params");
    size_t count = listed ? listed->count : 0;
    for (size_t i = 0; i < COUNT(parameters); i++)
        EXPECT(step, !attribute_is(step, "activation", parameters[i].name) || count == parameters[i].count,
               "activation_params has %zu entries, but %s needs %zu", count, parameters[i].name, parameters[i].count);
    need_shape(step, 3, shape_of(onnx_convolve(step, 1, 2)));
}

static void nhwc_convolution(struct step *step)
{
    put_channels_first(step, 1);
    put_channels_first(step, 3);
    in_layout(step, fused_convolution);
}

/* Unlike NhwcConv, it keeps its weight as Conv does. */
static void nhwc_fused_convolution(struct step *step)
{
    put_channels_first(step, 3);
    in_layout(step, fused_convolution);
}

static void quantized_convolution(struct step *step)
{
    in_layout(step, onnx_quantized_conv);
}

static void spread_with_pads(struct step *step)
{
    need_given(step, 2, true, "by every kernel");
    struct dims pads = sizes_of(step, argument(step, 2), "Pads");
    need_entries(step, pads, 2 * (tensor_argument(step, 0)->rank - 2), "Pads");
    onnx_spread(step, pads, 3);
}

static void pool(struct step *step)
{
    in_layout(step, onnx_pool);
}

static void quantized_pool(struct step *step)
{
    need_none_empty(step);
    pool(step);
}

static void global_pool(struct step *step)
{
    in_layout(step, onnx_global_pool);
}

/* The mask may repeat over the batch and the channels. */
static void masked_pool(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *mask = tensor_argument(step, 1);
    need_shape(step, 1, extended(step, mask, 2, (struct dims){input->rank - 2, input->shape + 2}));
    onnx_pool(step);
}

#define RESCALED " x_scale:float32(one) x_zero_point:T(one) y_scale:float32(one) y_zero_point:T(one)"

/* clang-format off */
const struct schema_row microsoft_windows[] = {
    {"FusedConv", "X:T(3..) W:T B:T? Z:T? -> Y:T", "T: floats", FUSED_CONVOLVING, fused_convolution},
    {"NhwcConv", "X:T(3..) W:T(3..) B:T? -> Y:T", "T: floats", CONVOLVING, nhwc_convolution, true},
    {"NhwcFusedConv", "X:T(3..) W:T B:T? Z:T(3..)? -> Y:T", HALF_OR_SINGLE, FUSED_CONVOLVING, nhwc_fused_convolution,
     true},
    {"QLinearConv",
     "x:T(3..) x_scale:float32(one) x_zero_point:T(one) w:U w_scale:float32(..1) w_zero_point:U(..1) "
     "y_scale:float32(one) y_zero_point:V(one) B:int32? -> y:V", "T: bytes U: bytes V: bytes",
     CONVOLVING " channels_last:int", quantized_convolution},
    {"ConvTransposeWithDynamicPads", "X:T(3..) W:T Pads:int64(1)? B:T? -> Y:T", "T: floats",
     "kernel_shape:ints dilations:ints group:int strides:ints output_padding:ints "
     "auto_pad:NOTSET|SAME_UPPER|SAME_LOWER|VALID|", spread_with_pads},
    {"NhwcMaxPool", "x:T(3..) -> y:T", "T: bytes", "kernel_shape:ints! dilations:ints ceil_mode:int " SLIDING, pool, true},
    {"QLinearAveragePool", "X:T(3..5)" RESCALED "? -> Y:T", "T: bytes",
     "kernel_shape:ints! ceil_mode:int count_include_pad:int channels_last:int " SLIDING, quantized_pool},
    {"QLinearGlobalAveragePool", "X:T(3..)" RESCALED " -> Y:T", "T: bytes", "channels_last:int", global_pool},
    {"MaxpoolWithMask", "X:float32(3..5) M:int32(3..5)^ -> Y:float32", "", "kernel_shape:ints! storage_order:int " SLIDING,
     masked_pool},
    {0},
};
/* clang-format on */
