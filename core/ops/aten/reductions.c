/* ops/aten/reductions.c: operators that reduce axes, and those that scan along one. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/promote.h"

/* Variants, as bits. */
enum {
    NEEDS_ELEMENTS = 1 << 0, /* there is no result over no elements, as there is no largest */
    EMPTY_IS_NONE = 1 << 1,  /* an empty `dim` list reduces nothing; otherwise it reduces everything */
};

static axis_set reduced_axes(struct step *step, const struct tensor *self)
{
    size_t index = position_of(step, ROLE_DIM);
    if (!given(step, index))
        return all_axes(self->rank);
    if (argument(step, index)->kind == VALUE_INT)
        return (axis_set)1 << axis_argument(step, index, axis_count(self)) & all_axes(self->rank);
    struct dims axes = dims_argument(step, index);
    if (!axes.count && !(variant_of(step) & EMPTY_IS_NONE))
        return all_axes(self->rank);
    return wrap_axes(step, axes, axis_count(self), "dim") & all_axes(self->rank);
}

static struct tensor reduced(struct step *step, bool needs_elements)
{
    const struct tensor *self = tensor_argument(step, 0);
    axis_set axes = reduced_axes(step, self);
    for (int axis = 0; needs_elements && axis < self->rank; axis++)
        if (has_axis(axes, axis))
            need_not_empty(step, self, axis);
    return contiguous(step, reduce_shape(step, self, axes, flag_argument(step, position_of(step, ROLE_KEEPDIM))));
}

static void reduce(struct step *step)
{
    emit_with_indices(step, reduced(step, variant_of(step) & NEEDS_ELEMENTS));
}

/* Two statistics, of which the second keeps the input's dtype. */
static void reduce_twice(struct step *step)
{
    struct tensor result = reduced(step, variant_of(step) & NEEDS_ELEMENTS);
    emit_result(step, result);
    emit_typed(step, result, tensor_argument(step, 0)->dtype);
}

/* Integers hold no NaN, and are summed plainly into any dtype. */
static void nansum(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    enum dtype dtype = call_of(step)->dtype;
    EXPECT(step,
           !dtype_among(self->dtype, FLOATS) || dtype_among(dtype, FLOATS) || dim_is(element_count(step, self), 0),
           "%N is %Y, so dtype must be floating-point, but is %Y", self, self->dtype, dtype);
    reduce(step);
}

static void all_or_any(struct step *step)
{
    emit_typed(step, reduced(step, false), tensor_argument(step, 0)->dtype == DTYPE_UINT8 ? DTYPE_UINT8 : DTYPE_BOOL);
}

static void norm(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_dtype_among(step, self, INEXACT);
    const struct value *chosen = argument(step, position_of(step, ROLE_DTYPE));
    if (chosen->kind == VALUE_DTYPE)
        EXPECT(step,
               dtype_among(chosen->dtype, COMPLEXES) == dtype_among(self->dtype, COMPLEXES) &&
                   promoted_pair(step, self->dtype, chosen->dtype) == chosen->dtype,
               "dtype must be a widening of %N, which is %Y, but is %Y", self, self->dtype, chosen->dtype);
    EXPECT(step, argument(step, 1)->kind != VALUE_COMPLEX, "%A must be real, but is complex", 1);
    struct real order = real_of_value(argument(step, 1));
    emit_result(step, reduced(step, real_is_constant(order) && (order.factor < 0 || __builtin_isinf(order.factor))));
}

/* With an order, it is the norm of a vector or of a matrix. */
static void vector_or_matrix_norm(struct step *step)
{
    int count = given(step, 2) ? dims_argument(step, 2).count : given(step, 1) ? tensor_argument(step, 0)->rank : 1;
    EXPECT(step, count == 1 || count == 2, "it must reduce 1 or 2 axes, not %d", count);
    if (count == 2 && given(step, 1)) {
        struct real order = real_of_value(argument(step, 1));
        double size = __builtin_fabs(order.factor);
        EXPECT(step, !real_is_constant(order) || size == 1 || size == 2 || __builtin_isinf(size),
               "%A is %V, which is no order of a matrix norm", 1, argument(step, 1));
    }
    norm(step);
}

static void kth_value(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 2, axis_count(self));
    struct dim k = bounded_argument(step, 1, 1);
    need_that(step, k, AT_MOST, axis_size(self, axis), "%A is %D, but axis %d of %N has size %D", 1, k, axis, self,
              axis_size(self, axis));
    reduce(step);
}

static void trace(struct step *step)
{
    need_rank(step, tensor_argument(step, 0), 2, 2);
    reduce(step);
}

/* ---- Scans, which keep the shape ---- */

static void scan(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    axis_argument(step, 1, axis_count(self));
    emit_with_indices(step, contiguous(step, *self));
}

/* In place, it accumulates in the tensor's own dtype. */
static void accumulate(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    if (call_of(step)->operation->form != FORM_IN_PLACE) {
        scan(step);
        return;
    }
    axis_argument(step, 1, axis_count(self));
    if (given(step, 2))
        need_dtype(step, self, call_of(step)->dtype);
    if (self->rank)
        need_dtype_among(step, self, NUMBERS);
    emit_typed(step, *self, self->dtype);
}

/* No kernel runs on an empty tensor, so it may have any dtype. */
static void softmax(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    if (given(step, position_of(step, ROLE_DTYPE)))
        EXPECT(step, dtype_among(call_of(step)->dtype, FLOATS) || dim_is(element_count(step, self), 0),
               "dtype must be floating-point, but is %Y", call_of(step)->dtype);
    else if (!dim_is(element_count(step, self), 0))
        need_dtype_among(step, self, FLOATS);
    scan(step);
}

static void softmax_to_float(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    if (!bool_argument(step, 2)) {
        softmax(step);
        return;
    }
    axis_argument(step, 1, axis_count(self));
    EXPECT(step, self->dtype == DTYPE_FLOAT16, "%A needs %N to be float16, but it is %Y", 2, self, self->dtype);
    EXPECT(step, !on_cpu(self), "%A does not work on the CPU", 2);
    emit_typed(step, contiguous(step, *self), DTYPE_FLOAT32);
}

#define ALONG "(Tensor self, int dim, bool keepdim=False)"
#define ALONG_ANY "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor"
#define OVER "(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor"
#define TYPED "*, ScalarType? dtype=None) -> Tensor"
#define CORRECTED "(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> "
#define UNBIASED "(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> "
#define SOFTMAX "(Tensor self, int dim, ScalarType? dtype=None) -> Tensor"

const struct aten_row aten_reductions[] = {
    {"sum(Tensor self, " TYPED, reduce, AS_WIDENED, COMPUTED, OUT},
    {"sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, " TYPED, reduce, AS_WIDENED, COMPUTED, OUT},
    {"nansum(Tensor self, int[1]? dim=None, bool keepdim=False, " TYPED, nansum, AS_WIDENED, ORDERED, OUT},
    {"prod(Tensor self, " TYPED, reduce, AS_WIDENED, COMPUTED, OUT},
    {"prod.dim_int(Tensor self, int dim, bool keepdim=False, " TYPED, reduce, AS_WIDENED, COMPUTED, OUT},
    {"mean(Tensor self, " TYPED, reduce, AS_FIRST, INEXACT, OUT},
    {"mean.dim(Tensor self, int[1]? dim, bool keepdim=False, " TYPED, reduce, AS_FIRST, INEXACT, OUT},
    {"nanmean(Tensor self, int[1]? dim=None, bool keepdim=False, " TYPED, reduce, AS_FIRST, FLOATS, OUT},
    {"logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", reduce, AS_FLOAT, COMPUTED, OUT},
    {"count_nonzero(Tensor self, int? dim=None) -> Tensor", reduce, AS_INDEX, COMPUTED, OUT},
    {"count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor", reduce, AS_INDEX, COMPUTED, OUT},
    {"trace" UNARY, trace, AS_WIDENED, NUMBERS, OUT},

    {"all" UNARY, all_or_any, AS_BOOL, COMPUTED, OUT},
    {"all.dim" ALONG " -> Tensor", all_or_any, AS_BOOL, COMPUTED, OUT},
    {"all.dims" OVER, all_or_any, AS_BOOL, COMPUTED, OUT, EMPTY_IS_NONE},
    {"any" UNARY, all_or_any, AS_BOOL, COMPUTED, OUT},
    {"any.dim" ALONG " -> Tensor", all_or_any, AS_BOOL, COMPUTED, OUT},
    {"any.dims" OVER, all_or_any, AS_BOOL, COMPUTED, OUT, EMPTY_IS_NONE},

    {"max" UNARY, reduce, AS_FIRST, ORDERED, OUT, NEEDS_ELEMENTS},
    {"min" UNARY, reduce, AS_FIRST, ORDERED, OUT, NEEDS_ELEMENTS},
    {"max.dim" ALONG VALUES_AND_INDICES, reduce, AS_FIRST, ORDERED, 0, NEEDS_ELEMENTS},
    {"min.dim" ALONG VALUES_AND_INDICES, reduce, AS_FIRST, ORDERED, 0, NEEDS_ELEMENTS},
    {"amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", reduce, AS_FIRST, ORDERED, OUT, NEEDS_ELEMENTS},
    {"amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", reduce, AS_FIRST, ORDERED, OUT, NEEDS_ELEMENTS},
    {"aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)", reduce_twice, AS_FIRST,
     ORDERED, 0, NEEDS_ELEMENTS},
    {"argmax" ALONG_ANY, reduce, AS_INDEX, REALS, OUT, NEEDS_ELEMENTS},
    {"argmin" ALONG_ANY, reduce, AS_INDEX, REALS, OUT, NEEDS_ELEMENTS},
    {"median" UNARY, reduce, AS_FIRST, REALS, OUT},
    {"median.dim" ALONG VALUES_AND_INDICES, reduce, AS_FIRST, REALS, 0, NEEDS_ELEMENTS},
    {"mode(Tensor self, int dim=-1, bool keepdim=False)" VALUES_AND_INDICES, reduce, AS_FIRST, ORDERED, ANY_SCALAR,
     NEEDS_ELEMENTS},
    {"kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False)" VALUES_AND_INDICES, kth_value, AS_FIRST, REALS,
     ANY_SCALAR},

    {"std(Tensor self, bool unbiased=True) -> Tensor", reduce, AS_REAL, INEXACT},
    {"std.dim" UNBIASED "Tensor", reduce, AS_REAL, INEXACT, OUT},
    {"std.correction" CORRECTED "Tensor", reduce, AS_REAL, INEXACT, OUT},
    {"var(Tensor self, bool unbiased=True) -> Tensor", reduce, AS_REAL, INEXACT},
    {"var.dim" UNBIASED "Tensor", reduce, AS_REAL, INEXACT, OUT},
    {"var.correction" CORRECTED "Tensor", reduce, AS_REAL, INEXACT, OUT},
    {"std_mean.dim" UNBIASED "(Tensor, Tensor)", reduce_twice, AS_REAL, INEXACT},
    {"std_mean.correction" CORRECTED "(Tensor, Tensor)", reduce_twice, AS_REAL, INEXACT},
    {"var_mean.dim" UNBIASED "(Tensor, Tensor)", reduce_twice, AS_REAL, INEXACT},
    {"var_mean.correction" CORRECTED "(Tensor, Tensor)", reduce_twice, AS_REAL, INEXACT},
    {"linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, " TYPED, norm, AS_REAL,
     INEXACT, OUT},
    {"linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, bool keepdim=False, " TYPED, vector_or_matrix_norm,
     AS_REAL, INEXACT},
    {"norm.Scalar(Tensor self, Scalar p=2) -> Tensor", norm, AS_REAL, INEXACT, OUT},
    {"norm.ScalarOpt_dim(Tensor self, Scalar? p, int[1] dim, bool keepdim=False) -> Tensor", norm, AS_REAL, INEXACT,
     OUT},

    {"cumsum(Tensor self, int dim, " TYPED, accumulate, AS_WIDENED, COMPUTED, IN_PLACE | OUT},
    {"cumprod(Tensor self, int dim, " TYPED, accumulate, AS_WIDENED, COMPUTED, IN_PLACE | OUT},
    {"logcumsumexp(Tensor self, int dim) -> Tensor", scan, AS_FIRST, INEXACT, OUT},
    {"cummax(Tensor self, int dim)" VALUES_AND_INDICES, scan, AS_FIRST, ORDERED, ANY_SCALAR},
    {"cummin(Tensor self, int dim)" VALUES_AND_INDICES, scan, AS_FIRST, ORDERED, ANY_SCALAR},
    {"softmax.int" SOFTMAX, softmax, AS_FIRST, COMPUTED, OUT},
    {"log_softmax.int" SOFTMAX, softmax, AS_FIRST, COMPUTED, OUT},
    {"_safe_softmax" SOFTMAX, softmax, AS_FIRST, COMPUTED},
    {"_softmax(Tensor self, int dim, bool half_to_float) -> Tensor", softmax_to_float, AS_FIRST, COMPUTED, OUT},
    {"_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor", softmax_to_float, AS_FIRST, COMPUTED, OUT},
    {0},
};
