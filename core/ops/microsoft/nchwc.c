/* ops/microsoft/nchwc.c: the domain com.microsoft.nchwc, in which the optimizer pads channels to whole blocks.
 *
 * The processor decides the size of a block, and the file does not record it. */
#include "ops/microsoft/microsoft.h"

enum { SMALL_BLOCK = 8, LARGE_BLOCK = 16 };

static void need_blocks(struct step *step, struct dim channels)
{
    exact_quotient(step, channels, dim_of(SMALL_BLOCK), "the number of channels", "the smallest block");
    if (holds(step, dim_mod(step->ctx, channels, dim_of(LARGE_BLOCK)), EQUAL, dim_of(0)) != YES)
        assume(step, "it runs on a processor like the one that it was optimized on, with blocks of 8 channels");
}

static void reorder_input(struct step *step)
{
    const struct dim *input = tensor_argument(step, 0)->shape;
    bool last = int_attribute(step, "channels_last", 0);
    struct dim channels = input[last ? 3 : 1];
    exact_quotient(step, channels, dim_of(4), "the number of channels", "what the kernel takes at a time");
    struct dim least = rounded_up(step, channels, SMALL_BLOCK), most = rounded_up(step, channels, LARGE_BLOCK);
    if (holds(step, least, EQUAL, most) != YES)
        most = dim_fresh(step->ctx, (struct range){dim_range(least).min, dim_range(most).max});
    result_shaped(step, DIMS(input[0], most, input[last ? 1 : 2], input[last ? 2 : 3]));
}

static void reorder_output(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *sizes = input->shape;
    struct dim channels = positive_attribute(step, "channels", 0);
    need_blocks(step, sizes[1]);
    need_that(step, channels, AT_MOST, sizes[1], "attribute channels is %D, but %N has %D", channels, input, sizes[1]);
    result_shaped(step, int_attribute(step, "channels_last", 0) ? DIMS(sizes[0], sizes[2], sizes[3], channels)
                                                                : DIMS(sizes[0], channels, sizes[2], sizes[3]));
}

/* An input of less than a block is read as it is. */
static void convolution(struct step *step)
{
    struct dim channels = tensor_argument(step, 0)->shape[1];
    fused_convolution(step);
    if (holds(step, channels, AT_LEAST, dim_of(LARGE_BLOCK)) == YES)
        need_blocks(step, channels);
    need_blocks(step, tensor_argument(step, 1)->shape[0]);
}

static void pool(struct step *step)
{
    need_blocks(step, tensor_argument(step, 0)->shape[1]);
    (attribute(step, "kernel_shape") ? onnx_pool : onnx_global_pool)(step);
}

static void upsample(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims scales = list_attribute(step, "scales");
    struct dim *shape = copy_of_shape(step, input);
    need_blocks(step, shape[1]);
    need_entries(step, scales, input->rank, "scales");
    EXPECT(step,
           attribute_is(step, "mode", "linear") || !attribute(step, "coordinate_transformation_mode") ||
               attribute_is(step, "coordinate_transformation_mode", "asymmetric"),
           "mode nearest needs the coordinate_transformation_mode asymmetric");
    for (int axis = 0; axis < input->rank; axis++) {
        int64_t scale = scales.items[axis].value;
        EXPECT(step, scale == 1 || (scale > 1 && axis > 1), "scales holds %l, by which axis %d cannot grow", scale,
               axis);
        shape[axis] = times(step, scale, shape[axis]);
    }
    result(step, with_shape(step, input, shape, input->rank));
}

#define IMAGE "X:float32(4) -> Y:float32", ""
#define POOLING "kernel_shape:ints! dilations:ints ceil_mode:int " SLIDING

/* clang-format off */
const struct schema_row microsoft_nchwc[] = {
    {"ReorderInput", IMAGE, "channels_last:int", reorder_input},
    {"ReorderOutput", IMAGE, "channels:int! channels_last:int", reorder_output},
    {"Conv", "X:T(4) W:T^0 B:T? Sum:T? -> Y:T", "T: float32", FUSED_CONVOLVING, convolution},
    {"MaxPool", IMAGE, POOLING " storage_order:int", pool},
    {"AveragePool", IMAGE, POOLING " count_include_pad:int", pool},
    {"GlobalMaxPool", IMAGE, "", pool},
    {"GlobalAveragePool", IMAGE, "", pool},
    {"Upsample", IMAGE,
     "scales:ints! mode:nearest|linear coordinate_transformation_mode:asymmetric|align_corners|half_pixel", upsample},
    {0},
};
/* clang-format on */
