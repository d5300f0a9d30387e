/* ops/aten/poolings.c: pooling over sliding or adaptive windows. A variant is the number of spatial axes. */
#include "ops/aten/windows.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/layout.h"

/* Needs channels and the spatial axes, with or without a batch before them. Returns the axis of the channels. */
static int channel_axis_of(struct step *step, const struct tensor *self)
{
    need_rank(step, self, variant_of(step) + 1, variant_of(step) + 2);
    return self->rank - variant_of(step) - 1;
}

/* A batch keeps its memory format. Pooling along one axis runs as pooling along two. */
static struct tensor pooled_layout(struct step *step, struct tensor result, const struct tensor *self)
{
    if (self->rank == variant_of(step) + 1)
        return contiguous(step, result);
    struct tensor model = variant_of(step) == 1 ? axis_inserted(step, self, 2) : *self;
    return formatted_like(step, result, &model);
}

/* ---- Sliding windows ---- */

static struct tensor pooled(struct step *step, const struct tensor *self)
{
    int count = variant_of(step);
    struct windows windows = windows_argument(step, count);
    need_filled(step, self, channel_axis_of(step, self));
    for (int axis = 0; axis < count; axis++) {
        const struct window *window = &windows.along[axis];
        need_that(step, dim_add(step->ctx, window->before, window->after), AT_MOST, window->kernel,
                  "padding is %D, and must be at most half of kernel_size, %D", window->before, window->kernel);
    }
    return pool_shape(step, self, windows.along, count);
}

/* Whether max pooling takes its channels-last kernel. Along three axes it does so for a single dense image too. */
static enum truth pools_channels_last(struct step *step, const struct tensor *self)
{
    int count = variant_of(step);
    if (self->rank == count + 2) {
        struct tensor model = count == 1 ? axis_inserted(step, self, 2) : *self;
        return looks_channels_last(step, &model);
    }
    if (count < 3)
        return NO;
    struct tensor batch = axis_inserted(step, self, 0);
    enum truth dense =
        is_contiguous(step, self) ? NO : tensor_is_contiguous(step->ctx, &batch, FORMAT_CHANNELS_LAST_3D);
    EXPECT(step, dense != NO || off_cpu(self) || looks_channels_last(step, self) != YES,
           "%N has no batch axis and the strides of channels_last, which is for two spatial axes; make it contiguous",
           self);
    return dense;
}

/* On the CPU, that kernel counts positions in a signed integer as wide as an element. */
static void need_countable_positions(struct step *step, const struct tensor *self, enum truth channels_last)
{
    bool narrow = self->dtype == DTYPE_UINT8 || self->dtype == DTYPE_INT8 || self->dtype == DTYPE_INT16;
    if (!narrow || off_cpu(self) || channels_last == NO)
        return;
    int64_t most = self->dtype == DTYPE_INT16 ? INT16_MAX : INT8_MAX;
    struct dim positions =
        dim_product(step->ctx, self->shape + channel_axis_of(step, self) + 1, (size_t)variant_of(step));
    if (channels_last == YES)
        need_that(step, positions, AT_MOST, dim_of(most),
                  "%N has %D positions in each channel, but channels-last %Y may have at most %l; make it contiguous",
                  self, positions, self->dtype, most);
    else if (holds(step, positions, AT_MOST, dim_of(most)) != YES)
        assume(step, "%N is not channels-last, or has at most %l positions in each channel", self, most);
}

static void max_pool(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = pooled(step, self);
    bool own_kernel = variant_of(step) == 1 && step->operation->signature->return_count == 1;
    enum truth channels_last = own_kernel ? NO : pools_channels_last(step, self);
    need_countable_positions(step, self, channels_last);
    emit_with_indices(step, channels_last_if(step, channels_last, result, channel_axis_of(step, self)));
}

static void need_divisor(struct step *step, size_t index)
{
    if (given(step, index))
        need_that(step, dim_argument(step, index), NOT_EQUAL, dim_of(0), "%A must not be 0", (int)index);
}

static void average_pool(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = pooled(step, self);
    need_float_or(step, self, DTYPE_INT64);
    need_divisor(step, 6);
    if (variant_of(step) < 3) {
        emit_result(step, pooled_layout(step, result, self));
        return;
    }
    struct windows windows = windows_argument(step, 3);
    for (int i = 0, axis = self->rank - 3; i < 3; i++, axis++)
        need_that(step, self->shape[axis], AT_LEAST, windows.along[i].kernel,
                  "%N has size %D at axis %d, but kernel_size has %D", self, self->shape[axis], axis,
                  windows.along[i].kernel);
    emit_contiguous(step, result);
}

/* The gradient, and the indices if there are any, have the shape that the forward operator gives. */
static void pool_backward(struct step *step)
{
    const struct tensor *gradient = tensor_argument(step, 0), *self = tensor_argument(step, 1);
    struct tensor result = pooled(step, self);
    need_same_dtype(step, gradient, self);
    need_sizes(step, gradient, shape_of(&result));
    if (argument(step, 7)->kind == VALUE_TENSOR) {
        need_dtype(step, tensor_argument(step, 7), DTYPE_INT64);
        need_sizes(step, tensor_argument(step, 7), shape_of(&result));
    } else {
        need_float_or(step, self, DTYPE_INT64);
        need_divisor(step, 7);
    }
    emit_result(step, pooled_layout(step, *self, self));
}

/* ---- Adaptive windows ---- */

/* `self` with the spatial sizes that are listed at `index`. */
static struct tensor resized_to(struct step *step, const struct tensor *self, size_t index)
{
    int first = channel_axis_of(step, self) + 1;
    struct tensor sizes = shape_argument(step, index);
    EXPECT(step, sizes.rank == variant_of(step), "%A must have %d entries, but has %d", (int)index, variant_of(step),
           sizes.rank);
    return with_shape(step, self, extended(step, self, first, shape_of(&sizes)).items, self->rank);
}

static void adaptive_pool(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = resized_to(step, self, 1);
    need_dtype_among(step, self, FLOATS);
    need_filled(step, self, self->rank - variant_of(step));
    emit_with_indices(step, variant_of(step) == 3 && !off_cpu(self) ? contiguous(step, result)
                                                                    : pooled_layout(step, result, self));
}

/* Pooling everything into one element is a mean, which takes more. */
static void adaptive_average(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor result = resized_to(step, self, 1);
    if (dim_is(dim_product(step->ctx, result.shape + self->rank - variant_of(step), (size_t)variant_of(step)), 1))
        emit_result(step, pooled_layout(step, result, self));
    else
        adaptive_pool(step);
}

static void adaptive_pool_backward(struct step *step)
{
    const struct tensor *gradient = tensor_argument(step, 0), *self = tensor_argument(step, 1);
    int channel_axis = channel_axis_of(step, self);
    need_rank(step, gradient, self->rank, self->rank);
    need_filled(step, gradient, 1);
    for (int axis = 0; axis <= channel_axis; axis++)
        need_same_size(step, gradient, axis, self, axis);
    emit_result(step, pooled_layout(step, *self, self));
}

/* ---- Putting maxima back ---- */

static void unpool(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    struct tensor result = resized_to(step, self, 2);
    need_dtype(step, indices, DTYPE_INT64);
    need_same_shape(step, self, indices);
    need_filled(step, self, 1);
    if (variant_of(step) == 3)
        windows_argument(step, 3);
    emit_result(step, pooled_layout(step, result, self));
}

#define SLIDING(n, zero) "(Tensor self, int[" #n "] kernel_size, int[" #n "] stride=[], int[" #n "] padding=" zero ", "
#define MAX_POOL(n, zero, one) SLIDING(n, zero) "int[" #n "] dilation=" one ", bool ceil_mode=False) -> "
#define AVERAGING "bool ceil_mode=False, bool count_include_pad=True"
#define BACKWARD "(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, "

const struct aten_row aten_poolings[] = {
    {"max_pool1d" MAX_POOL(1, "[0]", "[1]") "Tensor", max_pool, AS_FIRST, FLOATS, 0, 1},
    {"max_pool2d" MAX_POOL(2, "0", "1") "Tensor", max_pool, AS_FIRST, REALS, 0, 2},
    {"max_pool3d" MAX_POOL(3, "0", "1") "Tensor", max_pool, AS_FIRST, REALS, 0, 3},
    {"max_pool1d_with_indices" MAX_POOL(1, "[0]", "[1]") "(Tensor, Tensor)", max_pool, AS_FIRST, REALS, 0, 1},
    {"max_pool2d_with_indices" MAX_POOL(2, "0", "1") "(Tensor, Tensor)", max_pool, AS_FIRST, REALS, 0, 2},
    {"max_pool3d_with_indices" MAX_POOL(3, "0", "1") "(Tensor, Tensor)", max_pool, AS_FIRST, REALS, 0, 3},
    {"max_pool2d_with_indices_backward" BACKWARD "int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor",
     pool_backward, AS_FIRST, FLOATS, 0, 2},

    {"max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor", unpool, AS_FIRST, FLOATS, 0, 2},
    {"max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] stride, int[3] padding) -> Tensor",
     unpool, AS_FIRST, FLOATS, 0, 3},

    {"avg_pool1d" SLIDING(1, "[0]") AVERAGING ") -> Tensor", average_pool, AS_FIRST, REALS, OUT, 1},
    {"avg_pool2d" SLIDING(2, "0") AVERAGING ", int? divisor_override=None) -> Tensor", average_pool, AS_FIRST, REALS,
     OUT, 2},
    {"avg_pool3d" SLIDING(3, "0") AVERAGING ", int? divisor_override=None) -> Tensor", average_pool, AS_FIRST, REALS,
     OUT, 3},
    {"avg_pool2d_backward" BACKWARD "bool ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor",
     pool_backward, AS_FIRST, REALS, 0, 2},

    {"adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor", adaptive_average, AS_FIRST, INEXACT, OUT, 1},
    {"adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor", adaptive_average, AS_FIRST, INEXACT, OUT, 2},
    {"adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor", adaptive_average, AS_FIRST, INEXACT, OUT, 3},
    {"_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor", adaptive_pool, AS_FIRST, FLOATS, OUT, 2},
    {"_adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor", adaptive_pool, AS_FIRST, FLOATS, OUT, 3},
    {"adaptive_max_pool1d(Tensor self, int[1] output_size) -> (Tensor, Tensor)", adaptive_pool, AS_FIRST, FLOATS, 0, 1},
    {"adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)", adaptive_pool, AS_FIRST, FLOATS, 0, 2},
    {"adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)", adaptive_pool, AS_FIRST, FLOATS, 0, 3},
    {"_adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor", adaptive_pool_backward, AS_ALL, FLOATS,
     OUT, 2},
    {0},
};
