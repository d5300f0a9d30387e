/* ops/aten/gathers.c: operators that read or write the elements that one index tensor or mask picks. */
#include "ops/aten/views.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "ops/rules/positions.h"

/* ---- Element by element ---- */

/* Checks the arguments `self`, `dim` and `index`. Returns false for an empty index, which PyTorch does not check. */
static bool check_element_index(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *index = tensor_argument(step, 2);
    int axis = axis_argument(step, 1, axis_count(self));
    struct dim picks = element_count(step, index);
    if (dim_is(picks, 0))
        return false;
    need_index_dtype(step, index);
    EXPECT(step, axis_count(self) == axis_count(index), "%N is %T, but %N is %T; their ranks must be the same", self,
           self, index, index);
    if (self->rank && index->rank)
        need_element_indices_fit(step, self, axis, index);
    need_pickable(step, self, axis, picks);
    return true;
}

static void gather(struct step *step)
{
    check_element_index(step);
    emit_contiguous(step, *tensor_argument(step, 2));
}

static void scatter(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *index = tensor_argument(step, 2);
    const struct tensor *source = argument(step, 3)->kind == VALUE_TENSOR ? tensor_argument(step, 3) : NULL;
    if (source)
        need_same_dtype(step, self, source);
    if (check_element_index(step) && source) {
        EXPECT(step, axis_count(source) == axis_count(index), "%N is %T, but %N is %T; their ranks must be the same",
               index, index, source, source);
        for (int axis = 0; axis < index->rank; axis++)
            need_at_most(step, index, source, axis);
    }
    emit_contiguous(step, *self);
}

static void scatter_combining(struct step *step)
{
    choice_argument(step, 4, (const char *const[]){"add", "multiply", NULL});
    scatter(step);
}

static void scatter_reduce(struct step *step)
{
    static const char *const names[] = {"sum", "prod", "mean", "amax", "amin", "max", "min", NULL};
    static const unsigned accepted[] = {COMPUTED, COMPUTED, NUMBERS, ORDERED, ORDERED, ORDERED, ORDERED};
    int reduction = choice_argument(step, 4, names);
    if (reduction >= 0 && !dim_is(element_count(step, tensor_argument(step, 2)), 0))
        need_dtype_among(step, tensor_argument(step, 0), accepted[reduction]);
    scatter(step);
}

static void take(struct step *step)
{
    need_dtype(step, tensor_argument(step, 1), DTYPE_INT64);
    emit_contiguous(step, *tensor_argument(step, 1));
}

/* Off the axis, `self` and the indices broadcast. */
static void take_along_dim(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    if (!given(step, 2)) {
        need_index_dtype(step, indices);
        need_flat_view(step, self);
        need_flat_view(step, indices);
        emit_contiguous(step, flatten_shape(step, indices, 0, indices->rank));
        return;
    }
    need_dtype(step, indices, DTYPE_INT64);
    need_same_rank(step, self, indices);
    int axis = axis_argument(step, 2, self->rank);
    for (int other = 0; other < self->rank; other++)
        if (other != axis)
            need_broadcast_pair(step, self, other, indices, other);
    struct tensor rows = with_size(step, self, axis, dim_of(1));
    emit_contiguous(step, broadcast_shape(step, (const struct tensor *[]){indices, &rows}, 2));
}

/* ---- Slice by slice ---- */

/* Checks the arguments `self`, `dim` and `index`, and returns the shape of the slices picked. */
static struct tensor picked_slices(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *index = tensor_argument(step, 2);
    int axis = axis_argument(step, 1, axis_count(self));
    need_rank(step, index, 0, 1);
    need_index_dtype(step, index);
    need_pickable(step, self, axis, axis_size(index, 0));
    return self->rank ? with_size(step, self, axis, axis_size(index, 0)) : *self;
}

static void index_select(struct step *step)
{
    struct tensor result = picked_slices(step);
    if (!result.rank)
        need_element_count(step, tensor_argument(step, 2), dim_of(1));
    emit_contiguous(step, result);
}

/* A source of rank 0 is one slice of a vector, and the reverse. */
static void write_slices(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *source = tensor_argument(step, 3);
    struct tensor slices = picked_slices(step);
    need_same_dtype(step, self, source);
    if (self->rank > 1 || source->rank > 1)
        need_sizes(step, source, shape_of(&slices));
    else
        need_size(step, source, 0, axis_size(tensor_argument(step, 2), 0));
    emit_contiguous(step, *self);
}

static void index_add(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, tensor_argument(step, 3), self->rank, self->rank);
    write_slices(step);
}

static void index_copy(struct step *step)
{
    need_dtype(step, tensor_argument(step, 2), DTYPE_INT64);
    write_slices(step);
}

static void index_fill(struct step *step)
{
    need_dtype(step, tensor_argument(step, 2), DTYPE_INT64);
    picked_slices(step);
    const struct value *value = argument(step, 3);
    bool is_complex = value->kind == VALUE_COMPLEX;
    if (value->kind == VALUE_TENSOR) {
        need_rank(step, tensor_argument(step, 3), 0, 0);
        is_complex = dtype_among(value->tensor.dtype, COMPLEXES);
    }
    enum dtype dtype = call_of(step)->dtype;
    EXPECT(step, !is_complex || dtype_among(dtype, COMPLEXES), "%A is complex, but %A is %Y", 3, 0, dtype);
    emit_result(step, compacted(step, tensor_argument(step, 0)));
}

/* ---- Embeddings ---- */

static void embedding(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    need_rank(step, weight, 2, 2);
    need_index_dtype(step, indices);
    need_pickable(step, weight, 0, element_count(step, indices));
    emit_contiguous(step, gather_shape(step, weight, 0, indices));
}

static void embedding_backward(struct step *step)
{
    const struct tensor *gradient = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    need_rank(step, gradient, 1, MAX_RANK);
    need_index_dtype(step, indices);
    struct dim width = last_size(gradient);
    need_element_count(step, gradient, dim_mul(step->ctx, element_count(step, indices), width));
    emit_contiguous(step, SHAPED(step, bounded_argument(step, 2, 0), width));
}

enum { BAG_SUM, BAG_MEAN, BAG_MAX };

/* On the CPU, a plain sum of packed rows does not work out which bag each index is in. */
static bool sums_directly(struct step *step, const struct tensor *weight, const struct tensor *scales)
{
    return int_argument(step, 4) == BAG_SUM && weight->dtype != DTYPE_FLOAT64 && weight->strides &&
           dim_is(weight->strides[1], 1) && int_argument(step, 8) < 0 &&
           (!scales || (scales->strides && dim_is(scales->strides[0], 1)));
}

/* Checks the arguments, and returns the dtype of the results that hold indices. */
static enum dtype check_bags(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    const struct tensor *offsets = tensor_argument(step, 2), *scales = optional_tensor_argument(step, 6);
    int64_t mode = int_argument(step, 4);
    EXPECT(step, mode >= BAG_SUM && mode <= BAG_MAX, "%A must be 0, 1 or 2, but is %l", 4, mode);
    need_rank(step, weight, 2, 2);
    need_rank(step, indices, 1, 2);
    need_rank(step, offsets, 1, 1);
    enum dtype index_dtype = promoted_pair(step, indices->dtype, offsets->dtype);
    need_index_dtype(step, index_dtype == indices->dtype ? indices : offsets);
    if (scales) {
        EXPECT(step, mode == BAG_SUM, "%N needs %A to be 0, for sums, but it is %l", scales, 4, mode);
        need_same_dtype(step, weight, scales);
        need_rank(step, scales, 1, 1);
        need_element_count(step, scales, element_count(step, indices));
    }
    if (bool_argument(step, 7))
        need_filled(step, offsets, 0);
    return index_dtype;
}

/* Variants. What the results after the first hold depends on the device, and for `embedding_bag` on autograd. */
enum { BAG_KERNEL, BAG_FUNCTION };

static void embedding_bag(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 0);
    enum dtype index_dtype = check_bags(step);
    struct dim bags = dim_sub(step->ctx, tensor_argument(step, 2)->shape[0], dim_of(bool_argument(step, 7)));
    struct tensor result = SHAPED(step, bags, weight->shape[1]);
    struct dim sizes[] = {tensor_argument(step, 1)->shape[0], bags, bags};
    if (variant_of(step) == BAG_FUNCTION || off_cpu(weight))
        for (size_t i = 0; i < COUNT(sizes); i++)
            sizes[i] = any_size(step);
    else if (sums_directly(step, weight, optional_tensor_argument(step, 6)))
        sizes[0] = dim_of(0);
    emit_contiguous(step, result);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        bool maxima = i == 2 && int_argument(step, 4) == BAG_MAX;
        emit_typed(step, contiguous(step, maxima ? result : SHAPED(step, sizes[i])), index_dtype);
    }
}

static void one_hot(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_dtype(step, self, DTYPE_INT64);
    bool counted = dim_is(dim_argument(step, 1), -1) && !dim_is(element_count(step, self), 0);
    struct dim classes = counted ? any_size(step) : bounded_argument(step, 1, 1);
    emit_contiguous(step, axis_appended(step, self, classes, dim_of(1)));
}

/* ---- Masks ---- */

static struct tensor masked_shape(struct step *step)
{
    const struct tensor *both[] = {tensor_argument(step, 0), tensor_argument(step, 1)};
    need_dtype(step, both[1], DTYPE_BOOL);
    return broadcast_shape(step, both, 2);
}

static void masked_select(struct step *step)
{
    struct tensor whole = masked_shape(step);
    emit_contiguous(step, SHAPED(step, count_true(step, argument(step, 1), element_count(step, &whole))));
}

static void masked_scatter(struct step *step)
{
    need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 2));
    emit_contiguous(step, masked_shape(step));
}

/* Its kernels write one axis's indices after another's. */
static void nonzero(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    emit_result(step, dense_in_order(step,
                                     SHAPED(step, count_true(step, argument(step, 0), element_count(step, self)),
                                            dim_of(self->rank)),
                                     (int[]){0, 1}));
}

static void nonzero_by_axis(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensor positions = SHAPED(step, count_true(step, argument(step, 0), element_count(step, self)));
    for (int axis = 0; axis < axis_count(self); axis++)
        emit_contiguous(step, positions);
}

#define AT_INDEX "(Tensor self, int dim, Tensor index"

const struct aten_row aten_gathers[] = {
    {"gather" AT_INDEX ", *, bool sparse_grad=False) -> Tensor", gather, AS_FIRST, COMPUTED, OUT},
    {"scatter.value" AT_INDEX ", Scalar value) -> Tensor", scatter, AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"scatter.src" AT_INDEX ", Tensor src) -> Tensor", scatter, AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"scatter.value_reduce" AT_INDEX ", Scalar value, *, str reduce) -> Tensor", scatter_combining, AS_FIRST, COMPUTED,
     IN_PLACE | OUT},
    {"scatter.reduce" AT_INDEX ", Tensor src, *, str reduce) -> Tensor", scatter_combining, AS_FIRST, COMPUTED,
     IN_PLACE | OUT},
    {"scatter_add" AT_INDEX ", Tensor src) -> Tensor", scatter, AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"scatter_reduce.two" AT_INDEX ", Tensor src, str reduce, *, bool include_self=True) -> Tensor", scatter_reduce,
     AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"take(Tensor self, Tensor index) -> Tensor", take, AS_FIRST, COMPUTED, OUT},
    {"take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor", take_along_dim, AS_FIRST, COMPUTED, OUT},

    {"index_select" AT_INDEX ") -> Tensor", index_select, AS_FIRST, STORED, OUT},
    {"index_add" AT_INDEX ", Tensor source, *, Scalar alpha=1) -> Tensor", index_add, AS_FIRST, COMPUTED,
     IN_PLACE | OUT},
    {"index_copy" AT_INDEX ", Tensor source) -> Tensor", index_copy, AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"index_fill.int_Scalar" AT_INDEX ", Scalar value) -> Tensor", index_fill, AS_FIRST, COMPUTED,
     IN_PLACE | SHARED_WRITES | OUT},
    {"index_fill.int_Tensor" AT_INDEX ", Tensor value) -> Tensor", index_fill, AS_FIRST, COMPUTED,
     IN_PLACE | SHARED_WRITES | OUT},

    {"embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, "
     "bool sparse=False) -> Tensor",
     embedding, AS_FIRST, STORED, OUT},
    {"embedding_dense_backward(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, "
     "bool scale_grad_by_freq) -> Tensor",
     embedding_backward, AS_FIRST, COMPUTED, OUT},
    {"_embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, "
     "bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1) -> "
     "(Tensor, Tensor, Tensor, Tensor)",
     embedding_bag, AS_FIRST, FLOATS},
    {"embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq, int mode, "
     "bool sparse, Tensor? per_sample_weights, bool include_last_offset, int? padding_idx) -> (Tensor, Tensor, Tensor, "
     "Tensor)",
     embedding_bag, AS_FIRST, FLOATS, 0, BAG_FUNCTION},
    {"one_hot(Tensor self, int num_classes=-1) -> Tensor", one_hot, AS_FIRST, STORED},

    {"masked_select(Tensor self, Tensor mask) -> Tensor", masked_select, AS_FIRST, COMPUTED, OUT},
    {"masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor", masked_scatter, AS_FIRST, COMPUTED,
     IN_PLACE | OUT},
    {"nonzero" UNARY, nonzero, AS_INDEX, COMPUTED, OUT},
    {"argwhere" UNARY, nonzero, AS_INDEX, COMPUTED},
    {"nonzero_numpy(Tensor self) -> Tensor[]", nonzero_by_axis, AS_INDEX, COMPUTED},
    {"where(Tensor condition) -> Tensor[]", nonzero_by_axis, AS_INDEX, COMPUTED},
    {0},
};
