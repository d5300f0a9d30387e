/* ops/aten/convolutions.c: convolutions, and the folding of an image's windows into columns and back. */
#include "ops/aten/windows.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/promote.h"

/* A variant is the number of spatial axes, or 0 if the weight says; with this bit if it is transposed. */
enum { TRANSPOSED = 4 };

/* Among the CPU's kernels for volumes, only oneDNN's keep channels last. It gets float32 unless the work is small,
 * and narrower floats on some processors; but no output padding as large as the stride. */
static enum truth keeps_volume_format(struct step *step, const struct tensor *input, const struct tensor *weight)
{
    struct windows windows = windows_argument(step, MOST_WINDOWS);
    for (int axis = 0; axis < MOST_WINDOWS && !off_cpu(input); axis++)
        if (holds(step, windows.along[axis].output_padding, AT_LEAST, windows.along[axis].stride) == YES)
            return NO;
    if (input->dtype == DTYPE_BFLOAT16 || input->dtype == DTYPE_FLOAT16)
        return off_cpu(input) ? YES : UNKNOWN;
    bool single = dtype_real_of(input->dtype) == DTYPE_FLOAT32;
    if (!single || off_cpu(input))
        return truth_of(single);
    struct dim two = dim_of(2), planes = dim_product(step->ctx, input->shape, 4);
    enum truth wide = truth_not(
        truth_or(holds(step, weight->shape[3], AT_MOST, dim_of(3)), holds(step, weight->shape[4], AT_MOST, dim_of(3))));
    enum truth many = truth_or(holds(step, dim_argument(step, position_of(step, ROLE_GROUPS)), AT_LEAST, two),
                               holds(step, input->shape[0], AT_LEAST, two));
    return truth_or(truth_or(wide, many), holds(step, planes, AT_LEAST, dim_of(20481)));
}

/* A convolution along one axis runs as one along two, on a contiguous copy of its input. */
static enum truth runs_channels_last(struct step *step, const struct tensor *input, const struct tensor *weight)
{
    if (weight->rank == 3) {
        struct tensor plane = axis_inserted(step, weight, 2);
        return looks_channels_last(step, &plane);
    }
    struct tensor batch = input->rank < weight->rank ? axis_inserted(step, input, 0) : *input;
    enum truth wanted = truth_or(looks_channels_last(step, &batch), looks_channels_last(step, weight));
    if (weight->rank == 4 || wanted == NO)
        return wanted;
    enum truth kept = keeps_volume_format(step, &batch, weight);
    return kept == YES ? wanted : kept;
}

static struct tensor convolved(struct step *step, const struct tensor *input, const struct tensor *weight)
{
    int spatial = variant_of(step) & ~TRANSPOSED;
    bool transposed = variant_of(step) & TRANSPOSED || flag_argument(step, position_of(step, ROLE_TRANSPOSED));
    need_rank(step, weight, spatial ? spatial + 2 : 3, spatial ? spatial + 2 : MOST_WINDOWS + 2);
    need_rank(step, input, spatial ? spatial + 1 : weight->rank, weight->rank);
    need_filled(step, weight, 0);
    if (transposed)
        need_float_or(step, input, DTYPE_INT64);
    struct windows windows = windows_argument(step, weight->rank - 2);
    for (int axis = 0; transposed && axis < weight->rank - 2; axis++) {
        const struct window *window = &windows.along[axis];
        struct dim past = dim_add(step->ctx, window->output_padding, dim_of(1));
        need(step, (struct condition){2, {{past, AT_MOST, window->stride}, {past, AT_MOST, window->dilation}}},
             "output_padding is %D, and must be less than the stride, %D, or the dilation, %D", window->output_padding,
             window->stride, window->dilation);
    }
    struct dim groups = dim_argument(step, position_of(step, ROLE_GROUPS));
    struct tensor result = convolution_shape(step, input, weight, windows.along, groups, transposed);
    if (input->rank < weight->rank || !dim_is(input->shape[0], 0))
        need_filled(step, input, input->rank - weight->rank + 2);
    return result;
}

static void convolution(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    const struct tensor *bias = optional_tensor_argument(step, 2);
    struct tensor result = convolved(step, input, weight);
    int channel_axis = input->rank - weight->rank + 1;
    if (bias)
        need_sizes(step, bias, DIMS(result.shape[channel_axis]));
    emit_result(step, channels_last_if(step, runs_channels_last(step, input, weight), result, channel_axis));
}

/* The input's gradient and the weight's each take as many products as the convolution, which counts them once. */
static void convolution_backward(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 1), *weight = tensor_argument(step, 2);
    int passes = wants_gradient(step, 0) + wants_gradient(step, 1);
    struct tensor result = convolved(step, input, weight);
    need_sizes(step, tensor_argument(step, 0), shape_of(&result));
    if (passes != 1)
        count_products(step, bool_argument(step, position_of(step, ROLE_TRANSPOSED)) ? input : &result,
                       dim_mul(step->ctx, dim_of(passes - 1),
                               dim_product(step->ctx, weight->shape + 1, (size_t)weight->rank - 1)));
    enum truth channels_last = runs_channels_last(step, input, weight);
    emit_gradients(step, (struct tensor[]){channels_last_if(step, channels_last, *input, 1),
                                           channels_last_if(step, channels_last, *weight, 1),
                                           contiguous(step, with_shape(step, input, &result.shape[1], 1))});
}

/* ---- Columns ---- */

static struct windows plane_windows(struct step *step)
{
    for (size_t index = 1; index < step->count; index++) {
        int count = dims_argument(step, index).count;
        EXPECT(step, count == 2, "%A must have 2 entries, but has %d", (int)index, count);
    }
    return windows_argument(step, 2);
}

static struct dim kernel_area(struct step *step, const struct windows *windows)
{
    return dim_mul(step->ctx, windows->along[0].kernel, windows->along[1].kernel);
}

static void image_to_columns(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct windows windows = plane_windows(step);
    need_rank(step, self, 3, 4);
    int channel_axis = self->rank - 3;
    need_filled(step, self, channel_axis);
    struct tensor result = pool_shape(step, self, windows.along, 2);
    result = flatten_shape(step, &result, channel_axis + 1, self->rank);
    struct dim rows = dim_mul(step->ctx, self->shape[channel_axis], kernel_area(step, &windows));
    emit_contiguous(step, with_size(step, &result, channel_axis, rows));
}

static void columns_to_image(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct windows windows = plane_windows(step);
    need_rank(step, self, 2, 3);
    int channel_axis = self->rank - 2;
    need_filled(step, self, channel_axis);
    struct dim channels = need_multiple(step, self, channel_axis, kernel_area(step, &windows));
    struct tensor plane = shape_argument(step, 1), places = pool_shape(step, &plane, windows.along, 2);
    need_size(step, self, channel_axis + 1, element_count(step, &places));
    struct dim shape[] = {self->shape[0], channels, plane.shape[0], plane.shape[1]};
    emit_contiguous(step, tensor_of(step, shape + 1 - channel_axis, self->rank + 1));
}

#define FILTER "(Tensor input, Tensor weight, Tensor? bias=None, "
#define STEPS(n, ones) "SymInt[" #n "] stride=" ones ", "
#define PADS(n, name, zeros) "SymInt[" #n "] " name "=" zeros ", "
#define DILATES(n, ones) "SymInt[" #n "] dilation=" ones
#define PLAIN(n, ones, zeros)                                                                                          \
    FILTER STEPS(n, ones) PADS(n, "padding", zeros) DILATES(n, ones) ", SymInt groups=1) -> Tensor"
#define NAMED(n, ones) FILTER STEPS(n, ones) "str padding=\"valid\", " DILATES(n, ones) ", SymInt groups=1) -> Tensor"
#define SPREAD(n, ones, zeros)                                                                                         \
    FILTER STEPS(n, ones) PADS(n, "padding", zeros)                                                                    \
        PADS(n, "output_padding", zeros) "SymInt groups=1, " DILATES(n, ones) ") -> Tensor"
#define GENERAL                                                                                                        \
    "SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups"
#define COLUMNS "int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride) -> Tensor"

const struct aten_row aten_convolutions[] = {
    /* These go first, or a bare name would take "same" for the name of a size. */
    {"conv1d.padding" NAMED(1, "[1]"), convolution, AS_ALL, NUMBERS, 0, 1},
    {"conv2d.padding" NAMED(2, "[1, 1]"), convolution, AS_ALL, NUMBERS, 0, 2},
    {"conv3d.padding" NAMED(3, "[1, 1, 1]"), convolution, AS_ALL, NUMBERS, 0, 3},
    {"conv1d" PLAIN(1, "[1]", "[0]"), convolution, AS_ALL, NUMBERS, 0, 1},
    {"conv2d" PLAIN(2, "[1, 1]", "[0, 0]"), convolution, AS_ALL, NUMBERS, 0, 2},
    {"conv3d" PLAIN(3, "[1, 1, 1]", "[0, 0, 0]"), convolution, AS_ALL, NUMBERS, 0, 3},
    {"conv_transpose1d" SPREAD(1, "[1]", "[0]"), convolution, AS_ALL, NUMBERS, 0, 1 | TRANSPOSED},
    {"conv_transpose2d.input" SPREAD(2, "[1, 1]", "[0, 0]"), convolution, AS_ALL, NUMBERS, 0, 2 | TRANSPOSED},
    {"conv_transpose3d.input" SPREAD(3, "[1, 1, 1]", "[0, 0, 0]"), convolution, AS_ALL, NUMBERS, 0, 3 | TRANSPOSED},
    {"convolution(Tensor input, Tensor weight, Tensor? bias, " GENERAL ") -> Tensor", convolution, AS_ALL, REALS, OUT},
    {"_convolution(Tensor input, Tensor weight, Tensor? bias, " GENERAL ", bool benchmark, bool deterministic, "
     "bool cudnn_enabled, bool allow_tf32) -> Tensor",
     convolution, AS_ALL, REALS},
    {"convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, " GENERAL
     ", bool[3] output_mask) -> (Tensor, Tensor, Tensor)",
     convolution_backward, AS_ALL, REALS},

    {"im2col(Tensor self, " COLUMNS, image_to_columns, AS_FIRST, BOOLS | INEXACT, OUT},
    {"col2im(Tensor self, SymInt[2] output_size, " COLUMNS, columns_to_image, AS_FIRST, BOOLS | INEXACT, OUT},
    {0},
};
