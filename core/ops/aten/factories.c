/* ops/aten/factories.c: operators that make a tensor from sizes and numbers. */
#include "ops/aten/views.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* A schema without `size` gives rank 0. */
static void sized(struct step *step)
{
    struct tensor result = shape_argument(step, position_of(step, ROLE_SIZE));
    emit_result(step, in_format(step, result, format_argument(step, FORMAT_CONTIGUOUS)));
}

static void strided(struct step *step)
{
    emit_result(step, strided_argument(step, position_of(step, ROLE_SIZE)));
}

static void permuted(struct step *step)
{
    struct tensor result = shape_argument(step, 0);
    struct dims layout = dims_argument(step, 1);
    EXPECT(step, layout.count == result.rank, "%A has %d entries, but %A has %d", 0, result.rank, 1, layout.count);
    wrap_axes(step, layout, result.rank, "physical_layout");
    int order[MAX_RANK];
    for (int i = 0; i < result.rank; i++) {
        EXPECT(step, layout.items[i].value >= 0, "entry %d of %A must be at least 0, but is %D", i, 1, layout.items[i]);
        order[result.rank - 1 - i] = (int)layout.items[i].value;
    }
    emit_result(step, dense_in_order(step, result, order));
}

static void random_integers(struct step *step)
{
    size_t high_at = position_of(step, ROLE_SIZE) - 1;
    struct dim low = high_at ? dim_argument(step, 0) : dim_of(0), high = dim_argument(step, high_at);
    need_that(step, dim_add(step->ctx, low, dim_of(1)), AT_MOST, high, "%A must be more than %D, but is %D",
              (int)high_at, low, high);
    sized(step);
}

/* The variant is the position of the length. */
static void vector(struct step *step)
{
    struct dim length = bounded_argument(step, (size_t)variant_of(step), 0);
    emit_contiguous(step, SHAPED(step, length));
}

/* A float must be able to tell the numbers apart. */
static void random_order(struct step *step)
{
    static const int digits[DTYPE_COUNT] = {[DTYPE_FLOAT16] = 11, [DTYPE_FLOAT32] = 24};
    enum dtype dtype = call_of(step)->dtype;
    struct dim length = dim_argument(step, 0), most = dim_of(((int64_t)1 << digits[dtype]) + 1);
    if (digits[dtype])
        need_that(step, length, AT_MOST, most, "%A must be at most %D for %Y, but is %D", 0, most, dtype, length);
    vector(step);
}

static void linspace(struct step *step)
{
    for (int index = 0; index < 2; index++)
        EXPECT(step,
               argument(step, (size_t)index)->kind != VALUE_COMPLEX || dtype_among(call_of(step)->dtype, COMPLEXES),
               "%A is complex, but dtype is %Y", index, call_of(step)->dtype);
    vector(step);
}

/* The variant is the position of the number of columns. */
static void eye(struct step *step)
{
    struct dim shape[] = {bounded_argument(step, 0, 0), bounded_argument(step, (size_t)variant_of(step), 0)};
    emit_contiguous(step, tensor_of(step, shape, 2));
}

/* ---- Ranges, whose `bounds` are the start, the end and the step ---- */

static struct dim truncated(struct step *step, const struct value *number)
{
    return number->kind == VALUE_INT ? number->integer : real_round(step->ctx, real_of_value(number), ROUND_TO_ZERO);
}

static struct dim integer_range_length(struct step *step, const struct value *const *bounds)
{
    struct dim start = truncated(step, bounds[0]), end = truncated(step, bounds[1]), every = truncated(step, bounds[2]);
    need_that(step, every, NOT_EQUAL, dim_of(0), "step must not be 0");
    if (!dim_is_static(every) && holds(step, every, AT_LEAST, dim_of(0)) == UNKNOWN)
        return dim_unknown();
    need_that(step, end, holds(step, every, AT_LEAST, dim_of(0)) == YES ? AT_LEAST : AT_MOST, start,
              "a step of %D does not lead from %D to %D", every, start, end);
    return dim_ceildiv(step->ctx, dim_sub(step->ctx, end, start), every);
}

static struct dim real_range_length(struct step *step, const struct value *const *bounds)
{
    struct real every = real_of_value(bounds[2]);
    EXPECT(step, !real_is_constant(every) || every.factor != 0, "step must not be 0");
    struct real span = real_sub(step->ctx, real_of_value(bounds[1]), real_of_value(bounds[0]));
    struct real steps = real_div(step->ctx, span, every);
    need_that(step, real_round(step->ctx, steps, ROUND_DOWN), AT_LEAST, dim_of(0),
              "a step of %V does not lead from %V to %V", bounds[2], bounds[0], bounds[1]);
    return real_round(step->ctx, steps, ROUND_UP);
}

/* The variant is the number of bounds that the schema has. For int64, PyTorch truncates them before it counts. */
static void arange(struct step *step)
{
    struct value zero = {.kind = VALUE_INT, .integer = dim_of(0)}, one = {.kind = VALUE_INT, .integer = dim_of(1)};
    int count = variant_of(step);
    const struct value *bounds[] = {count > 1 ? argument(step, 0) : &zero, argument(step, count > 1),
                                    count > 2 ? argument(step, 2) : &one};
    EXPECT(step, call_of(step)->dtype != DTYPE_BOOL, "dtype must be integer or floating-point, but is bool");
    bool integral = true;
    for (size_t i = 0; i < COUNT(bounds); i++)
        integral &= bounds[i]->kind != VALUE_FLOAT;
    struct dim length = integral ? integer_range_length(step, bounds) : real_range_length(step, bounds);
    if (!integral && call_of(step)->dtype == DTYPE_INT64)
        length = integer_range_length(step, bounds);
    if (dim_is_unknown(length))
        length = any_size(step);
    emit_contiguous(step, SHAPED(step, length));
}

/* ---- Diagonals ---- */

static struct dim diagonal_span(struct step *step, struct dim length, struct dim offset)
{
    return dim_add(step->ctx, length, dim_max(step->ctx, offset, dim_negated(step->ctx, offset)));
}

static void diag_embed(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int rank = self->rank + 1, row = axis_argument(step, 2, rank), column = axis_argument(step, 3, rank);
    EXPECT(step, row != column, "%A and %A must differ, but both are axis %d", 2, 3, row);
    struct dim side = diagonal_span(step, last_size(self), dim_argument(step, 1));
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    for (int axis = 0, own = 0; axis < rank; axis++)
        shape[axis] = axis == row || axis == column ? side : self->shape[own++];
    emit_contiguous(step, with_shape(step, self, shape, rank));
}

/* A vector becomes a diagonal, and a matrix gives its own. */
static void diag(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, 2);
    struct dim offset = dim_argument(step, 1);
    if (self->rank == 2) {
        emit_contiguous(step, SHAPED(step, diagonal_length(step, self->shape[0], self->shape[1], offset)));
        return;
    }
    struct dim side = diagonal_span(step, self->shape[0], offset);
    emit_contiguous(step, SHAPED(step, side, side));
}

/* ---- Triangles ---- */

enum { LOWER, UPPER };

/* 1 + 2 + ... + n, or 0 if n is negative. */
static struct dim triangular(struct step *step, struct dim n)
{
    n = dim_sub(step->ctx, n, smaller_of(step, n, dim_of(0)));
    return dim_floordiv(step->ctx, dim_mul(step->ctx, n, dim_add(step->ctx, n, dim_of(1))), dim_of(2));
}

/* The places of a matrix on or below a diagonal: a triangle, less what lies above the matrix and to its right. */
static struct dim places_below(struct step *step, struct dim rows, struct dim columns, struct dim offset)
{
    struct context *ctx = step->ctx;
    struct dim side = dim_add(ctx, rows, offset);
    struct dim in_rows = dim_sub(ctx, triangular(step, side), triangular(step, offset));
    struct dim beyond =
        dim_sub(ctx, triangular(step, dim_sub(ctx, side, columns)), triangular(step, dim_sub(ctx, offset, columns)));
    return dim_sub(ctx, in_rows, beyond);
}

/* An upper triangle is the lower one of the transpose. */
static void triangle_indices(struct step *step)
{
    struct dim rows = bounded_argument(step, 0, 0), columns = bounded_argument(step, 1, 0);
    need_dtype_in(step, position_of(step, ROLE_DTYPE), call_of(step)->dtype, DTYPES(DTYPE_INT32, DTYPE_INT64));
    struct dim offset = dim_argument(step, 2);
    struct dim count = variant_of(step) == LOWER ? places_below(step, rows, columns, offset)
                                                 : places_below(step, columns, rows, dim_negated(step->ctx, offset));
    emit_contiguous(step, SHAPED(step, dim_of(2), count));
}

#define OPTIONS "*, " TENSOR_OPTIONS ") -> Tensor"
#define INDEX_OPTIONS "*, ScalarType? dtype=4, " PLACEMENT ") -> Tensor"

const struct aten_row aten_factories[] = {
    {"empty.memory_format(SymInt[] size, *, " TENSOR_OPTIONS ", MemoryFormat? memory_format=None) -> Tensor", sized,
     AS_FIRST, STORED},
    {"empty_strided(SymInt[] size, SymInt[] stride, " OPTIONS, strided, AS_FIRST, STORED},
    {"empty_permuted(SymInt[] size, int[] physical_layout, " OPTIONS, permuted, AS_FIRST, STORED},
    {"zeros(SymInt[] size, " OPTIONS, sized, AS_FIRST, STORED},
    {"ones(SymInt[] size, " OPTIONS, sized, AS_FIRST, STORED},
    {"full(SymInt[] size, Scalar fill_value, " OPTIONS, sized, AS_PROMOTED, STORED},
    {"scalar_tensor(Scalar s, " OPTIONS, sized, AS_FIRST, STORED},
    {"new_empty(Tensor self, SymInt[] size, " OPTIONS, sized, AS_FIRST, STORED},
    {"new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride, " OPTIONS, strided, AS_FIRST, STORED},
    {"new_zeros(Tensor self, SymInt[] size, " OPTIONS, sized, AS_FIRST, STORED},
    {"new_ones(Tensor self, SymInt[] size, " OPTIONS, sized, AS_FIRST, STORED},
    {"new_full(Tensor self, SymInt[] size, Scalar fill_value, " OPTIONS, sized, AS_FIRST, STORED},

    {"rand(SymInt[] size, " OPTIONS, sized, AS_FIRST, INEXACT},
    {"randn(SymInt[] size, " OPTIONS, sized, AS_FIRST, INEXACT},
    {"randint(SymInt high, SymInt[] size, " INDEX_OPTIONS, random_integers, AS_INDEX, ORDERED},
    {"randint.low(SymInt low, SymInt high, SymInt[] size, " INDEX_OPTIONS, random_integers, AS_INDEX, ORDERED},
    {"bartlett_window(int window_length, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST, INEXACT},
    {"bartlett_window.periodic(int window_length, bool periodic, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST,
     INEXACT},
    {"blackman_window(int window_length, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST, INEXACT},
    {"blackman_window.periodic(int window_length, bool periodic, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST,
     INEXACT},
    {"hamming_window(int window_length, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST, INEXACT},
    {"hamming_window.periodic(int window_length, bool periodic, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST,
     INEXACT},
    {"hann_window(int window_length, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST, INEXACT},
    {"hann_window.periodic(int window_length, bool periodic, *, " TENSOR_OPTIONS ") -> Tensor", vector, AS_FIRST,
     INEXACT},
    {"randperm(SymInt n, " INDEX_OPTIONS, random_order, AS_INDEX, REALS, 0, 0},

    {"arange(Scalar end, " OPTIONS, arange, AS_WIDENED, ORDERED, 0, 1},
    {"arange.start(Scalar start, Scalar end, " OPTIONS, arange, AS_WIDENED, ORDERED, 0, 2},
    {"arange.start_step(Scalar start, Scalar end, Scalar step=1, " OPTIONS, arange, AS_WIDENED, ORDERED, 0, 3},
    {"linspace(Scalar start, Scalar end, int steps, " OPTIONS, linspace, AS_FLOAT, COMPUTED, 0, 2},
    {"logspace(Scalar start, Scalar end, int steps, float base=10., " OPTIONS, linspace, AS_FLOAT, COMPUTED, 0, 2},

    {"eye(SymInt n, " OPTIONS, eye, AS_FIRST, STORED, 0, 0},
    {"eye.m(SymInt n, SymInt m, " OPTIONS, eye, AS_FIRST, STORED, 0, 1},
    {"diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor", diag_embed, AS_FIRST, STORED, OUT},
    {"diag(Tensor self, int diagonal=0) -> Tensor", diag, AS_FIRST, STORED, OUT},
    {"tril_indices(int row, int col, int offset=0, " INDEX_OPTIONS, triangle_indices, AS_INDEX, INTEGERS, 0, LOWER},
    {"triu_indices(int row, int col, int offset=0, " INDEX_OPTIONS, triangle_indices, AS_INDEX, INTEGERS, 0, UPPER},
    {0},
};
