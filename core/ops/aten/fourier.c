/* ops/aten/fourier.c: discrete Fourier transforms. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/promote.h"

/* Variants: what the transform takes and gives. A real signal's spectrum is stored as its first half. */
enum { COMPLEX_TO_COMPLEX, REAL_TO_HALF, HALF_TO_REAL };

/* As with MKL, the transformed axes are the fastest, led by one that is halved or doubled. Otherwise axes keep the
 * order of their strides, 0 first, once the input is converted and padded. */
static struct tensor transform_layout(struct step *step, struct tensor result, axis_set axes, int last,
                                      enum truth padded)
{
    const struct tensor *self = tensor_argument(step, 0);
    bool converted = !dtype_among(self->dtype, variant_of(step) == HALF_TO_REAL ? COMPLEXES : INEXACT);
    struct tensor input = padded == YES ? formatted_like(step, *self, self) : converted ? compacted(step, self) : *self;
    int before[MAX_RANK], order[MAX_RANK], count = 0;
    if ((padded == UNKNOWN && !is_contiguous(step, self)) || !stride_order(step, &input, before) || off_cpu(&input))
        return result;
    axis_set leading = variant_of(step) == COMPLEX_TO_COMPLEX ? 0 : (axis_set)1 << last;
    axis_set rest = axes & ~leading, expanded = 0;
    for (int axis = 0; input.strides && axis < input.rank; axis++)
        expanded |= (axis_set)dim_is(input.strides[axis], 0) << axis;
    axis_set groups[] = {leading, rest & expanded, rest & ~expanded, ~axes & expanded, ~axes & ~expanded};
    for (size_t group = 0; group < COUNT(groups); group++)
        for (int i = 0; i < input.rank; i++)
            if (has_axis(groups[group], before[i]))
                order[count++] = before[i];
    return dense_in_order(step, result, order);
}

static void emit_transformed(struct step *step, struct tensor result, axis_set axes, int last, enum truth padded)
{
    const struct tensor *self = tensor_argument(step, 0);
    EXPECT(step, self->dtype != DTYPE_BFLOAT16, "%N must not be bfloat16", self);
    enum dtype dtype = call_of(step)->dtype;
    emit_typed(step, transform_layout(step, result, axes, last, padded),
               variant_of(step) == HALF_TO_REAL ? dtype_real_of(dtype) : dtype);
}

/* The size that an axis gets from a signal of this length, or by default if that is -1. Sets `*padded` if the
 * input is too short for it. */
static struct dim transformed_size(struct step *step, int axis, struct dim length, bool last, enum truth *padded)
{
    const struct tensor *self = tensor_argument(step, 0);
    bool from_half = last && variant_of(step) == HALF_TO_REAL;
    if (dim_is(length, -1))
        length = from_half ? whole_signal(step, self->shape[axis]) : self->shape[axis];
    need_that(step, length, AT_LEAST, dim_of(1), "the signal along axis %d of %N would have length %D", axis, self,
              length);
    enum truth long_enough = holds(step, from_half ? half_spectrum(step, length) : length, AT_MOST, self->shape[axis]);
    *padded = truth_or(*padded, truth_not(long_enough));
    return last && variant_of(step) == REAL_TO_HALF ? half_spectrum(step, length) : length;
}

static void need_normalization(struct step *step)
{
    choice_argument(step, 3, (const char *const[]){"forward", "backward", "ortho", NULL});
}

static void transform_axis(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_normalization(step);
    int axis = axis_argument(step, 2, self->rank);
    enum truth padded = NO;
    struct dim size =
        transformed_size(step, axis, given(step, 1) ? bounded_argument(step, 1, 1) : dim_of(-1), true, &padded);
    emit_transformed(step, with_size(step, self, axis, size), (axis_set)1 << axis, axis, padded);
}

/* Without `dim`, the lengths are for the last axes; without either, all axes are transformed. */
static void transform_axes(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_normalization(step);
    struct dims lengths = dims_argument(step, 1), axes = dims_argument(step, 2);
    int count = given(step, 2) ? axes.count : given(step, 1) ? lengths.count : self->rank;
    EXPECT(step, !given(step, 1) || lengths.count == count, "%A has %d entries, but %A has %d", 1, lengths.count, 2,
           count);
    EXPECT(step, count <= self->rank && (count || variant_of(step) == COMPLEX_TO_COMPLEX),
           "it cannot transform %d axes of %N, which is %T", count, self, self);
    axis_set transformed = wrap_axes(step, axes, self->rank, "dim");
    struct dim *shape = copy_of_shape(step, self);
    enum truth padded = NO;
    int axis = 0;
    for (int i = 0; i < count; i++) {
        axis = wrap_axis(step, given(step, 2) ? axes.items[i].value : i - count, self->rank, "dim");
        shape[axis] =
            transformed_size(step, axis, given(step, 1) ? lengths.items[i] : dim_of(-1), i == count - 1, &padded);
        transformed |= (axis_set)1 << axis;
    }
    emit_transformed(step, with_shape(step, self, shape, self->rank), transformed, axis, padded);
}

/* The kernels behind the others, which change the size of their last axis alone. */
static void transform_kernel(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct dims axes = dims_argument(step, 1);
    EXPECT(step, axes.count, "%A must not be empty", 1);
    axis_set transformed = wrap_axes(step, axes, self->rank, "dim");
    for (int i = 0; i < axes.count; i++)
        EXPECT(step, axes.items[i].value >= 0, "entry %d of %A must be at least 0, but is %D", i, 1, axes.items[i]);
    int last = (int)axes.items[axes.count - 1].value;
    struct dim size = self->shape[last];
    if (variant_of(step) == HALF_TO_REAL)
        size = bounded_argument(step, 3, 1);
    else if (variant_of(step) == REAL_TO_HALF && bool_argument(step, 3))
        size = half_spectrum(step, size);
    emit_transformed(step, with_size(step, self, last, size), transformed, last, NO);
}

#define ONE_AXIS "(Tensor self, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor"
#define TWO_AXES "(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1], str? norm=None) -> Tensor"
#define ALL_AXES "(Tensor self, SymInt[1]? s=None, int[1]? dim=None, str? norm=None) -> Tensor"

const struct aten_row aten_fourier[] = {
    {"fft_fft" ONE_AXIS, transform_axis, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_ifft" ONE_AXIS, transform_axis, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_rfft" ONE_AXIS, transform_axis, AS_COMPLEX, ORDERED, OUT, REAL_TO_HALF},
    {"fft_irfft" ONE_AXIS, transform_axis, AS_COMPLEX, COMPUTED, OUT, HALF_TO_REAL},
    {"fft_fft2" TWO_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_ifft2" TWO_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_rfft2" TWO_AXES, transform_axes, AS_COMPLEX, ORDERED, OUT, REAL_TO_HALF},
    {"fft_irfft2" TWO_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, HALF_TO_REAL},
    {"fft_fftn" ALL_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_ifftn" ALL_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, COMPLEX_TO_COMPLEX},
    {"fft_rfftn" ALL_AXES, transform_axes, AS_COMPLEX, ORDERED, OUT, REAL_TO_HALF},
    {"fft_irfftn" ALL_AXES, transform_axes, AS_COMPLEX, COMPUTED, OUT, HALF_TO_REAL},
    {"_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor", transform_kernel, AS_COMPLEX,
     COMPLEXES, OUT, COMPLEX_TO_COMPLEX},
    {"_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor", transform_kernel, AS_COMPLEX,
     FLOATS, OUT, REAL_TO_HALF},
    {"_fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor", transform_kernel,
     AS_COMPLEX, COMPLEXES, OUT, HALF_TO_REAL},
    {0},
};
