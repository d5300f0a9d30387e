/* ops/aten/joins.c: operators that join tensors along an axis, or repeat one. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* ---- Joining ---- */

/* Zero-dimensional tensors count in full here, unlike in arithmetic. */
static enum dtype joined_dtype(struct step *step, struct tensors tensors)
{
    enum dtype dtype = tensors.items[0]->dtype;
    for (size_t i = 1; i < tensors.count; i++)
        dtype = promoted_pair(step, dtype, tensors.items[i]->dtype);
    return dtype;
}

/* The result is channels-last only if every tensor is. */
static enum truth all_channels_last(struct step *step, struct tensors tensors)
{
    enum truth all = YES;
    for (size_t i = 0; i < tensors.count && all != NO; i++)
        all = truth_and(all, looks_channels_last(step, tensors.items[i]));
    return all;
}

/* Tensors of shape [0] are passed over, whatever the rank of the others. */
static struct tensor concatenated(struct step *step, struct tensors tensors, int64_t dim)
{
    const struct tensor **kept = scratch(step->ctx, tensors.count * sizeof *kept);
    int rank = 1;
    for (size_t i = 0; i < tensors.count; i++) {
        need_rank(step, tensors.items[i], 1, MAX_RANK);
        rank = rank > 1 ? rank : tensors.items[i]->rank;
    }
    size_t count = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        const struct tensor *tensor = tensors.items[i];
        if (tensor->rank == 1 && rank > 1)
            need_that(step, tensor->shape[0], EQUAL, dim_of(0), "%N is %T, but another tensor has %d axes", tensor,
                      tensor, rank);
        else if (tensor->rank > 1 || !dim_is(tensor->shape[0], 0))
            kept[count++] = tensor;
    }
    if (!count)
        return contiguous(step, *tensors.items[0]);
    struct tensor result = concatenate_shape(step, (struct tensors){count, kept}, wrap_axis(step, dim, rank, "dim"));
    return channels_last_if(step, all_channels_last(step, tensors), result, 1);
}

static void cat(struct step *step)
{
    struct tensors tensors = some_tensors_argument(step, 0);
    emit_typed(step, concatenated(step, tensors, int_argument(step, 1)), joined_dtype(step, tensors));
}

/* The tensors, with an axis of size 1 inserted at `axis` until they have at least `rank`. */
static struct tensors raised_to_rank(struct step *step, struct tensors tensors, int rank, int axis)
{
    const struct tensor **raised = scratch(step->ctx, tensors.count * sizeof *raised);
    for (size_t i = 0; i < tensors.count; i++)
        for (raised[i] = tensors.items[i]; raised[i]->rank < rank;) {
            struct tensor view = axis_inserted(step, raised[i], axis < raised[i]->rank ? axis : raised[i]->rank);
            raised[i] = scratch_copy(step->ctx, &view, sizeof view);
        }
    return (struct tensors){tensors.count, raised};
}

static void stack(struct step *step)
{
    struct tensors tensors = some_tensors_argument(step, 0);
    const struct tensor *first = tensors.items[0];
    int axis = axis_argument(step, 1, first->rank + 1);
    for (size_t i = 1; i < tensors.count; i++)
        need_same_shape(step, first, tensors.items[i]);
    struct tensor result = with_new_axis(step, first, axis, dim_of((int64_t)tensors.count));
    enum truth channels_last = NO;
    if (result.rank == 4 || result.rank == 5)
        channels_last = all_channels_last(step, raised_to_rank(step, tensors, result.rank, axis));
    emit_typed(step, channels_last_if(step, channels_last, result, 1), joined_dtype(step, tensors));
}

static void hstack(struct step *step)
{
    struct tensors tensors = raised_to_rank(step, some_tensors_argument(step, 0), 1, 0);
    emit_typed(step, concatenated(step, tensors, tensors.items[0]->rank > 1), joined_dtype(step, tensors));
}

static void vstack(struct step *step)
{
    struct tensors tensors = raised_to_rank(step, some_tensors_argument(step, 0), 2, 0);
    emit_typed(step, concatenated(step, tensors, 0), joined_dtype(step, tensors));
}

static void column_stack(struct step *step)
{
    struct tensors tensors = raised_to_rank(step, some_tensors_argument(step, 0), 2, 1);
    emit_typed(step, concatenated(step, tensors, 1), joined_dtype(step, tensors));
}

/* Differences of neighbours, after joining `prepend`, `self` and `append`. */
static void diff(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *parts[3];
    need_rank(step, self, 1, MAX_RANK);
    struct dim order = bounded_argument(step, 1, 0);
    int axis = axis_argument(step, 2, self->rank);
    struct tensors tensors = {0, parts};
    if (given(step, 3))
        parts[tensors.count++] = tensor_argument(step, 3);
    parts[tensors.count++] = self;
    if (given(step, 4))
        parts[tensors.count++] = tensor_argument(step, 4);
    struct tensor whole = concatenate_shape(step, tensors, axis);
    if (dim_is(order, 0)) {
        emit_result(step, compacted(step, self));
        return;
    }
    whole = tensors.count > 1 ? channels_last_if(step, all_channels_last(step, tensors), whole, 1) : *self;
    struct dim size = dim_max(step->ctx, dim_sub(step->ctx, whole.shape[axis], order), dim_of(0));
    struct tensor cut = axis_resized(step, &whole, axis, size, dim_of(1));
    emit_typed(step, ordered_as(step, &cut), joined_dtype(step, tensors));
}

/* Each axis is rolled by joining two of its parts. */
static void roll(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct dims shifts = dims_argument(step, 1), axes = dims_argument(step, 2);
    EXPECT(step, shifts.count == (axes.count ? axes.count : 1), "%A has %d entries, but %A has %d", 1, shifts.count, 2,
           axes.count);
    for (int i = 0; i < axes.count && !dim_is(element_count(step, self), 0); i++)
        wrap_axis(step, need_static(step, axes.items[i], "an axis"), self->rank, "dims");
    emit_result(step, channels_last_if(step, axes.count ? looks_channels_last(step, self) : NO, *self, 1));
}

/* ---- Repeating ---- */

/* `tile` takes fewer counts than there are axes, and `repeat` does not. */
enum { COUNTS_FOR_ALL, COUNTS_FOR_LAST };

static void repeat(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor counts = shape_argument(step, 1);
    EXPECT(step, counts.rank >= self->rank || variant_of(step) == COUNTS_FOR_LAST,
           "%A has %d entries, which is fewer than the %d axes of %N", 1, counts.rank, self->rank, self);
    int rank = counts.rank > self->rank ? counts.rank : self->rank;
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    for (int back = 1; back <= rank; back++)
        shape[rank - back] = dim_mul(step->ctx, back <= self->rank ? self->shape[self->rank - back] : dim_of(1),
                                     back <= counts.rank ? counts.shape[counts.rank - back] : dim_of(1));
    emit_contiguous(step, with_shape(step, self, shape, rank));
}

static struct dim repeated_size(struct step *step, struct dim size)
{
    bool stated = given(step, 3);
    if (argument(step, 1)->kind != VALUE_TENSOR) {
        size = dim_mul(step->ctx, size, bounded_argument(step, 1, 0));
        return stated ? need_equal(step, size, dim_argument(step, 3), "%A must be %D, but is %V", 3, size,
                                   argument(step, 3))
                      : size;
    }
    const struct tensor *repeats = tensor_argument(step, 1);
    need_index_dtype(step, repeats);
    need_rank(step, repeats, 0, 1);
    struct dim count = axis_size(repeats, 0);
    need(step, (struct condition){2, {{count, EQUAL, size}, {count, EQUAL, dim_of(1)}}},
         "%N has %D counts, but there are %D elements to repeat", repeats, count, size);
    return stated ? bounded_argument(step, 3, 0) : any_size(step);
}

static void repeat_interleave(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor source = given(step, 2) ? *self : flatten_shape(step, self, 0, self->rank);
    int axis = given(step, 2) ? axis_argument(step, 2, self->rank) : 0;
    emit_contiguous(step, with_size(step, &source, axis, repeated_size(step, source.shape[axis])));
}

static void repeat_indices(struct step *step)
{
    need_index_dtype(step, tensor_argument(step, 0));
    need_rank(step, tensor_argument(step, 0), 1, 1);
    struct dim size = given(step, 1) ? bounded_argument(step, 1, 0) : any_size(step);
    emit_contiguous(step, SHAPED(step, size));
}

#define ALONG_DIM "(Tensor[] tensors, int dim=0) -> Tensor"
#define INTERLEAVED " repeats, int? dim=None, *, SymInt? output_size=None) -> Tensor"

const struct aten_row aten_joins[] = {
    {"cat" ALONG_DIM, cat, AS_FIRST, STORED, OUT},
    {"concat" ALONG_DIM, cat, AS_FIRST, STORED},
    {"concatenate" ALONG_DIM, cat, AS_FIRST, STORED},
    {"stack" ALONG_DIM, stack, AS_FIRST, STORED, OUT},
    {"hstack(Tensor[] tensors) -> Tensor", hstack, AS_FIRST, STORED, OUT},
    {"vstack(Tensor[] tensors) -> Tensor", vstack, AS_FIRST, STORED, OUT},
    {"column_stack(Tensor[] tensors) -> Tensor", column_stack, AS_FIRST, STORED, OUT},
    {"diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor", diff, AS_FIRST,
     COMPUTED, OUT},
    {"roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor", roll, AS_FIRST, STORED, OUT},

    {"repeat(Tensor self, SymInt[] repeats) -> Tensor", repeat, AS_FIRST, STORED, OUT},
    {"tile(Tensor self, SymInt[] dims) -> Tensor", repeat, AS_FIRST, STORED, 0, COUNTS_FOR_LAST},
    {"repeat_interleave.self_int(Tensor self, SymInt" INTERLEAVED, repeat_interleave, AS_FIRST, STORED},
    {"repeat_interleave.self_Tensor(Tensor self, Tensor" INTERLEAVED, repeat_interleave, AS_FIRST, STORED},
    {"repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor", repeat_indices, AS_FIRST,
     INTEGERS, OUT},
    {0},
};
