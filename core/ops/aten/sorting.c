/* ops/aten/sorting.c: operators that sort, draw, search and count. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

static void sort(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    axis_argument(step, position_of(step, ROLE_DIM), axis_count(self));
    emit_with_indices(step, compacted(step, self));
}

static void topk(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 2, axis_count(self));
    struct dim k = bounded_argument(step, 1, 0);
    need_that(step, k, AT_MOST, axis_size(self, axis), "%A is %D, but %N has size %D at axis %d", 1, k, self,
              axis_size(self, axis), axis);
    emit_with_indices(step, contiguous(step, self->rank ? with_size(step, self, axis, k) : *self));
}

static void multinomial(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, 2);
    struct dim count = bounded_argument(step, 1, 1), choices = last_size(self);
    if (!bool_argument(step, 2))
        need_that(step, count, AT_MOST, choices, "%A is %D, but %N has only %D to draw without replacement", 1, count,
                  self, choices);
    emit_contiguous(step, with_size(step, self, self->rank - 1, count));
}

/* ---- Searching ---- */

static void emit_positions(struct step *step, const struct tensor *values)
{
    emit_typed(step, contiguous(step, *values), bool_argument(step, 2) ? DTYPE_INT32 : DTYPE_INT64);
}

static void bucketize(struct step *step)
{
    need_rank(step, tensor_argument(step, 1), 1, 1);
    emit_positions(step, tensor_argument(step, 0));
}

/* There is one sequence, or one for each row of the values. */
static void searchsorted(struct step *step)
{
    const struct tensor *sorted = tensor_argument(step, 0), *values = tensor_argument(step, 1);
    const struct tensor *sorter = optional_tensor_argument(step, 5);
    int side = choice_argument(step, 4, (const char *const[]){"left", "right", NULL});
    EXPECT(step, side != 0 || !bool_argument(step, 3), "%A is \"left\", but %A is true", 4, 3);
    need_rank(step, sorted, 1, MAX_RANK);
    if (sorted->rank > 1)
        need_rank(step, values, sorted->rank, sorted->rank);
    for (int axis = 0; axis < sorted->rank - 1; axis++)
        need_same_size(step, sorted, axis, values, axis);
    if (sorter) {
        need_same_shape(step, sorted, sorter);
        need_dtype(step, sorter, DTYPE_INT64);
    }
    emit_positions(step, values);
}

static void isin(struct step *step)
{
    for (size_t index = 0; index < 2; index++)
        if (argument(step, index)->kind == VALUE_TENSOR)
            need_dtype_among(step, tensor_argument(step, index), REALS);
    emit_contiguous(step, *tensor_argument(step, 0));
}

/* ---- Counting ---- */

/* What is not asked for is empty. */
static void unique(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor values = contiguous(step, SHAPED(step, size_up_to(step, element_count(step, self))));
    struct tensor empty = contiguous(step, SHAPED(step, dim_of(0)));
    emit_result(step, values);
    emit_typed(step, bool_argument(step, 2) ? contiguous(step, *self) : empty, DTYPE_INT64);
    emit_typed(step, bool_argument(step, 3) ? values : empty, DTYPE_INT64);
}

static void histogram(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    if (!off_cpu(self))
        need_dtype_among(step, self, FLOATS);
    need_ordered(step, 2);
    emit_contiguous(step, SHAPED(step, bounded_argument(step, 1, 1)));
}

static void bincount(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *weights = optional_tensor_argument(step, 1);
    need_rank(step, self, 1, 1);
    enum dtype dtype = DTYPE_INT64;
    if (weights) {
        need_same_shape(step, self, weights);
        dtype = weights->dtype == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
    }
    bounded_argument(step, 2, 0);
    emit_typed(step, contiguous(step, SHAPED(step, any_size(step))), dtype);
}

#define ORDER "int dim=-1, bool descending=False)"
#define SIDES "*, bool out_int32=False, bool right=False"
#define AMONG ", *, bool assume_unique=False, bool invert=False) -> Tensor"

const struct aten_row aten_sorting[] = {
    {"sort(Tensor self, " ORDER VALUES_AND_INDICES, sort, AS_FIRST, ORDERED},
    {"sort.stable(Tensor self, *, bool? stable, " ORDER VALUES_AND_INDICES, sort, AS_FIRST, ORDERED},
    {"argsort(Tensor self, " ORDER " -> Tensor", sort, AS_INDEX, ORDERED},
    {"argsort.stable(Tensor self, *, bool stable, " ORDER " -> Tensor", sort, AS_INDEX, ORDERED, OUT},
    {"topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True)" VALUES_AND_INDICES, topk, AS_FIRST,
     REALS},
    {"multinomial(Tensor self, SymInt num_samples, bool replacement=False, *, Generator? generator=None) -> Tensor",
     multinomial, AS_INDEX, FLOATS},

    {"bucketize.Tensor(Tensor self, Tensor boundaries, " SIDES ") -> Tensor", bucketize, AS_INDEX, REALS, OUT},
    {"searchsorted.Tensor(Tensor sorted_sequence, Tensor self, " SIDES
     ", str? side=None, Tensor? sorter=None) -> Tensor",
     searchsorted, AS_INDEX, REALS, OUT},
    {"isin.Tensor_Tensor(Tensor elements, Tensor test_elements" AMONG, isin, AS_BOOL, REALS, OUT},
    {"isin.Tensor_Scalar(Tensor elements, Scalar test_element" AMONG, isin, AS_BOOL, REALS},

    {"_unique2(Tensor self, bool sorted=True, bool return_inverse=False, bool return_counts=False) -> (Tensor, Tensor, "
     "Tensor)",
     unique, AS_FIRST, ORDERED},
    {"histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor", histogram, AS_FIRST, REALS, OUT},
    {"bincount(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor", bincount, AS_FIRST, INTEGERS, OUT},
    {0},
};
