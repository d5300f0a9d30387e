/* ops/tflite/neural.c: convolutions, pools, matrix products and resizing. Channels come last. */
#include "ops/tflite/tflite.h"

#define NARROW (OF(INT8) | OF(INT4) | OF(INT2))
#define WIDE_BIAS (OF(INT32) | OF(INT64))

/* ---- Windows ---- */

/* Along the spatial axis `axis`, of `count`. */
static struct window window_along(struct step *step, int axis, int count, struct dim kernel)
{
    enum { PADDING_SAME };
    static const char *const strides[] = {"stride_d", "stride_h", "stride_w"}, *const dilations[] = {"dilation_d",
                                                                                                     "dilation_h",
                                                                                                     "dilation_w"};
    int place = axis + (int)COUNT(strides) - count;
    return (struct window){kernel, dim_of(int_attribute(step, strides[place], 1)),
                           dim_of(int_attribute(step, dilations[place], 1)),
                           .same = int_attribute(step, "padding", 0) == PADDING_SAME};
}

/* The input with a count of windows for each spatial axis, and other channels. */
static struct tensor slid(struct step *step, const struct tensor *input, const struct dim *kernel, struct dim channels)
{
    struct dim *shape = copy_of_shape(step, input);
    for (int axis = 1; axis < input->rank - 1; axis++) {
        struct window window = window_along(step, axis - 1, input->rank - 2, kernel[axis - 1]);
        shape[axis] = window_count(step, input, axis, &window);
    }
    shape[input->rank - 1] = channels;
    return with_shape(step, input, shape, input->rank);
}

static void pool(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim kernel[] = {dim_of(int_attribute(step, "filter_h", 0)),
                                 dim_of(int_attribute(step, "filter_w", 0))};
    result(step, slid(step, input, kernel, input->shape[3]));
}

/* ---- Convolutions ---- */

/* The filter's spatial sizes start at `kernel`, and each result takes `depth` channels under its window. */
static void convolve(struct step *step, const struct dim *kernel, struct dim depth, struct dim channels)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_filled(step, input, 1);
    need_count(step, 2, channels);
    struct tensor output = slid(step, input, kernel, channels);
    count_products(step, &output, dim_mul(step->ctx, dim_product(step->ctx, kernel, (size_t)input->rank - 2), depth));
    result(step, output);
}

/* The filter is [out, height, width, in / groups]. */
static void conv_2d(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), OF(FLOAT32) | OF(UINT8) | NARROW, OF(FLOAT32), OF(FLOAT32)},
        {OF(INT8), OF(INT8) | OF(INT4), OF(INT32), OF(INT8)},
        {OF(UINT8), OF(UINT8), OF(INT32), OF(UINT8)},
        {OF(INT16), NARROW, WIDE_BIAS, OF(INT16)},
        {0},
    };
    const struct tensor *input = tensor_argument(step, 0), *filter = tensor_argument(step, 1);
    need_kernel(step, kernels, 0, 1, 2, input->dtype);
    struct dim groups = exact_quotient(step, input->shape[3], filter->shape[3], "the input's depth", "the filter's");
    need_that(step, groups, AT_LEAST, dim_of(1), "%N has no channels", input);
    exact_quotient(step, filter->shape[0], groups, "the number of filters", "the number of groups");
    convolve(step, filter->shape + 1, filter->shape[3], filter->shape[0]);
}

/* The filter is [1, height, width, out]. */
static void depthwise_conv_2d(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), OF(FLOAT32) | OF(INT8), OF(FLOAT32), OF(FLOAT32)},
        {OF(INT8), OF(INT8) | OF(INT4), OF(INT32), OF(INT8)},
        {OF(UINT8), OF(UINT8), OF(INT32), OF(UINT8)},
        {OF(INT16), NARROW, OF(INT64), OF(INT16)},
        {0},
    };
    const struct tensor *input = tensor_argument(step, 0), *filter = tensor_argument(step, 1);
    need_kernel(step, kernels, 0, 1, 2, input->dtype);
    need_that(step, filter->shape[0], EQUAL, dim_of(1), "%N is %T, but must start with size 1", filter, filter);
    exact_quotient(step, filter->shape[3], input->shape[3], "the filter's depth", "the input's");
    convolve(step, filter->shape + 1, dim_of(1), filter->shape[3]);
}

/* The filter is [depth, height, width, in, out]. */
static void conv_3d(struct step *step)
{
    const struct tensor *filter = tensor_argument(step, 1);
    convolve(step, filter->shape, need_same_size(step, tensor_argument(step, 0), 4, filter, 3), filter->shape[4]);
}

/* The output's shape is given, and a plain convolution of that must give the input's. The filter ends with the input's
 * channels. The row's variant is the filter's first spatial axis. */
static void transposed(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), OF(FLOAT32) | OF(INT8), OF(FLOAT32), OF(FLOAT32)},
        {OF(INT8), OF(INT8), OF(INT32), OF(INT8)},
        {OF(UINT8), OF(UINT8), OF(INT32), OF(UINT8)},
        {OF(INT16), OF(INT8), WIDE_BIAS, OF(INT16)},
        {0},
    };
    const struct tensor *filter = tensor_argument(step, 1), *input = tensor_argument(step, 2);
    int last = input->rank - 1;
    need_kernel(step, kernels, 2, 1, 3, input->dtype);
    struct dims listed = integers_input(step, 0, input->rank, "the output's shape");
    struct dim *shape = new_dims(step->ctx, (size_t)input->rank),
               channels = filter->shape[variant(step) ? 0 : last - 1];
    for (int axis = 0; axis <= last; axis++)
        shape[axis] = size_from(step, listed.items[axis], axis > 0, "the output's shape");
    shape[last] = need_equal(step, shape[last], channels, "the output is to have %D channels, but %N gives %D",
                             shape[last], filter, channels);
    struct tensor output = with_shape(step, input, shape, input->rank);
    struct tensor back = slid(step, &output, filter->shape + variant(step), filter->shape[last]);
    for (int axis = 0; axis <= last; axis++)
        need_that(step, input->shape[axis], EQUAL, back.shape[axis],
                  "%N has size %D at axis %d, but an output of %T takes %D", input, input->shape[axis], axis, &output,
                  back.shape[axis]);
    need_count(step, 3, channels);
    count_products(step, input, dim_product(step->ctx, filter->shape, (size_t)last));
    result(step, output);
}

/* ---- Matrix products ---- */

/* Unless it keeps its axes, the input is taken as rows of the weights' width, whatever its shape is. */
static void fully_connected(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), OF(FLOAT32) | OF(UINT8) | NARROW, OF(FLOAT32), OF(FLOAT32)},
        {OF(INT8), NARROW, WIDE_BIAS, OF(INT8)},
        {OF(UINT8), OF(UINT8), WIDE_BIAS, OF(UINT8) | OF(INT16)},
        {OF(INT16), OF(INT16) | NARROW, WIDE_BIAS, OF(INT16)},
        {0},
    };
    enum { RELU6 = 3 };
    const struct tensor *input = tensor_argument(step, 0), *weights = tensor_argument(step, 1);
    struct dim units = weights->shape[0], width = weights->shape[1];
    need_kernel(step, kernels, 0, 1, 2, stored_output(step)->dtype);
    if (option_is_set(step, "weights_format"))
        cannot_tell(step, "its weights are shuffled, which no current converter does");
    EXPECT(step,
           int_attribute(step, "activation", 0) <= RELU6 ||
               (input->dtype == DTYPE_FLOAT32 && weights->dtype != DTYPE_FLOAT32),
           "its fused activation must be one that only clips");
    need_count(step, 2, units);
    struct tensor rows = *input;
    if (option_is_set(step, "keep_num_dims")) {
        need_rank(step, input, 1, MAX_RANK);
        need_same_size(step, input, input->rank - 1, weights, 1);
    } else {
        need_not_empty(step, weights, 1);
        need_that(step, dim_mod(step->ctx, element_count(step, input), width), EQUAL, dim_of(0),
                  "%N is %T, which does not divide into rows of %D, as %N takes", input, input, width, weights);
        rows = reshape_shape(step, input, DIMS(dim_of(-1), width), false);
    }
    struct tensor output = with_size(step, &rows, rows.rank - 1, units);
    count_products(step, &output, width);
    result_typed(step, stored_output(step)->dtype, shape_of(&output));
}

static void batch_matmul(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), OF(FLOAT32) | OF(INT8), .output = OF(FLOAT32)},
        {OF(INT8), OF(INT8), .output = OF(INT8) | OF(INT32)},
        {OF(INT16), OF(INT8) | OF(INT16), .output = OF(INT16)},
        {0},
    };
    need_kernel(step, kernels, 0, 1, NO_INPUT, stored_output(step)->dtype);
    struct tensor product = matmul_shape(step, matrix_input(step, 0, "adj_x"), matrix_input(step, 1, "adj_y"));
    result_typed(step, stored_output(step)->dtype, shape_of(&product));
}

/* ---- Resizing ---- */

static void resize(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims size = integers_input(step, 1, 2, "the size");
    EXPECT(step, !option_is_set(step, "align_corners") || !option_is_set(step, "half_pixel_centers"),
           "it may not have both align_corners and half_pixel_centers");
    result_shaped(step, DIMS(input->shape[0], size_from(step, size.items[0], 1, "the size"),
                             size_from(step, size.items[1], 1, "the size"), input->shape[3]));
}

#define ANY "T: " ANY_DTYPE " A: " ANY_DTYPE
#define WINDOW "padding:int stride_w:int stride_h:int"
#define DILATED WINDOW " dilation_w:int dilation_h:int"
#define VOLUME DILATED " stride_d:int dilation_d:int"
#define POOL WINDOW " filter_w:int filter_h:int", pool

/* clang-format off */
const struct schema_row tflite_neural[] = {
    {"CONV_2D", "input:T(4) filter:A(4) bias:A -> output:T", ANY, DILATED, conv_2d},
    {"DEPTHWISE_CONV_2D", "input:T(4) filter:A(4) bias:A(1)? -> output:T", ANY, DILATED, depthwise_conv_2d},
    {"CONV_3D", "input:T(5) filter:T(5) bias:T? -> output:T", "T: float32", VOLUME, conv_3d},
    {"TRANSPOSE_CONV", "shape:int32(1) filter:A(4) input:T(4) bias:A? -> output:T", ANY, WINDOW, transposed, 1},
    {"CONV_3D_TRANSPOSE", "shape:int32(1) filter:T(5) input:T(5) bias:T? -> output:T", "T: float32", VOLUME, transposed},
    {"AVERAGE_POOL_2D", "input:T(4) -> output:T", "T: float32 " QUANTISED, POOL},
    {"MAX_POOL_2D", "input:T(4) -> output:T", "T: float32 " QUANTISED, POOL},
    {"L2_POOL_2D", "input:T(4) -> output:T", "T: float32", POOL},
    {"FULLY_CONNECTED", "input:A weights:A(2) bias:A? -> output:A workspace:A?", ANY,
     "activation:int weights_format:int keep_num_dims:int stored:type!", fully_connected},
    {"BATCH_MATMUL", "x:A(2..5) y:A(2..5) -> output:A", ANY, "adj_x:int adj_y:int stored:type!", batch_matmul},
    {"RESIZE_BILINEAR", "input:T(4)^12 size:int32(1) -> output:T", "T: float32 " QUANTISED,
     "align_corners:int half_pixel_centers:int", resize},
    {"RESIZE_NEAREST_NEIGHBOR", "input:T(4)^12 size:int32(1) -> output:T", "T: float32 bytes shorts int32 uint32 bool " HALVES,
     "", resize},
    {0},
};
/* clang-format on */
