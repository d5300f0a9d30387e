/* ops/aten/views.c: operators that give another view of the same elements by moving, adding or cutting axes. */
#include "ops/aten/views.h"

#include "ops/aten/strides.h"

static void alias(struct step *step)
{
    emit_alias(step, *tensor_argument(step, 0));
}

/* ---- Moving axes ---- */

static void permute(struct step *step)
{
    emit_alias(step, permute_shape(step, tensor_argument(step, 0), dims_argument(step, 1)));
}

static void transpose(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int first = axis_argument(step, 1, axis_count(self)), second = axis_argument(step, 2, axis_count(self));
    emit_alias(step, axes_swapped(step, self, first, second));
}

static void reverse_axes(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 0, variant_of(step));
    struct dim order[MAX_RANK];
    for (int axis = 0; axis < self->rank; axis++)
        order[axis] = dim_of(self->rank - 1 - axis);
    emit_alias(step, permute_shape(step, self, (struct dims){self->rank, order}));
}

static void transpose_matrices(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    if (self->rank)
        need_rank(step, self, 2, MAX_RANK);
    emit_alias(step, axes_swapped(step, self, self->rank - 2, self->rank - 1));
}

static struct dims one_or_more_argument(struct step *step, size_t index)
{
    const struct value *value = argument(step, index);
    return value->kind == VALUE_INT ? (struct dims){1, &value->integer} : dims_argument(step, index);
}

static void move_axes(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct dims from = one_or_more_argument(step, 1), to = one_or_more_argument(step, 2);
    EXPECT(step, from.count == to.count, "%A has %d entries, but %A has %d", 1, from.count, 2, to.count);
    int count = axis_count(self);
    axis_set moved = wrap_axes(step, from, count, "source"), taken = wrap_axes(step, to, count, "destination");
    struct dim order[MAX_RANK];
    for (int i = 0; i < from.count; i++)
        order[wrap_axis(step, to.items[i].value, count, "destination")] = from.items[i];
    for (int axis = 0, next = 0; axis < self->rank; axis++) {
        if (has_axis(taken, axis))
            continue;
        while (has_axis(moved, next))
            next++;
        order[axis] = dim_of(next++);
    }
    emit_alias(step, permute_shape(step, self, (struct dims){self->rank, order}));
}

/* ---- Adding and dropping axes ---- */

static void unsqueeze(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    emit_alias(step, axis_inserted(step, self, axis_argument(step, 1, self->rank + 1)));
}

/* The row's variant is the least rank. A third axis goes last, and the others first. */
static void at_least_rank(struct step *step)
{
    struct tensor tensor = *tensor_argument(step, 0);
    while (tensor.rank < variant_of(step))
        tensor = axis_inserted(step, scratch_copy(step->ctx, &tensor, sizeof tensor), tensor.rank == 2 ? 2 : 0);
    emit_alias(step, tensor);
}

static void squeeze(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    axis_set among = all_axes(self->rank);
    if (given(step, 1))
        among &= wrap_axes(step, one_or_more_argument(step, 1), axis_count(self), "dim");
    axis_set dropped = unit_axes(step, self, among);
    struct tensor result = *self;
    for (int axis = self->rank - 1; axis >= 0; axis--)
        if (has_axis(dropped, axis))
            result = axis_removed(step, &result, axis);
    emit_alias(step, result);
}

/* The sizes are a list, in which -1 keeps a size, or those of another tensor. */
static void expand(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    const struct tensor *other = argument(step, 1)->kind == VALUE_TENSOR ? tensor_argument(step, 1) : NULL;
    struct dims sizes = other ? (struct dims){other->rank, other->shape} : dims_argument(step, 1);
    EXPECT(step, sizes.count >= self->rank, "%A has %d axes, which is fewer than the %d of %N", 1, sizes.count,
           self->rank, self);
    struct dim *shape = new_dims(step->ctx, (size_t)sizes.count);
    for (int axis = 0, own = self->rank - sizes.count; axis < sizes.count; axis++, own++) {
        struct dim size = shape[axis] =
            own >= 0 && dim_is(sizes.items[axis], -1) ? self->shape[own] : sizes.items[axis];
        need_that(step, size, AT_LEAST, dim_of(0), "entry %d of %A must be at least 0, but is %D", axis, 1, size);
        if (own >= 0 && !dim_same(size, self->shape[own]))
            need(step, (struct condition){2, {{self->shape[own], EQUAL, size}, {self->shape[own], EQUAL, dim_of(1)}}},
                 "axis %d of %N has size %D, and only 1 expands to the %D of %A", own, self, self->shape[own], size, 1);
    }
    emit_alias(step, broadcast_view(step, self, with_shape(step, self, shape, sizes.count)));
}

static void broadcast_tensors(struct step *step)
{
    struct tensors tensors = tensors_argument(step, 0);
    if (!tensors.count)
        return;
    struct tensor shape = broadcast_shape(step, tensors.items, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        struct tensor view = broadcast_view(step, tensors.items[i], shape);
        view.dtype = tensors.items[i]->dtype;
        view.device = tensors.items[i]->device;
        emit_view(step, view, tensors.items[i]);
    }
}

/* With "xy" indexing the first two inputs exchange their axes. */
static void meshgrid(struct step *step)
{
    struct tensors tensors = some_tensors_argument(step, 0);
    bool exchanged = choice_argument(step, 1, (const char *const[]){"ij", "xy", NULL}) == 1 && tensors.count > 1;
    struct dim *shape = new_dims(step->ctx, tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        need_rank(step, tensors.items[i], 0, 1);
        shape[exchanged && i < 2 ? 1 - i : i] = axis_size(tensors.items[i], 0);
    }
    struct tensor grid = with_shape(step, tensors.items[0], shape, (int)tensors.count);
    for (size_t i = 0; i < tensors.count; i++) {
        const struct tensor *input = tensors.items[i];
        struct dim *strides = NEW(step->ctx, struct dim, tensors.count);
        if (input->rank && input->strides)
            strides[exchanged && i < 2 ? 1 - i : i] = input->strides[0];
        grid.strides = input->strides || !input->rank ? strides : NULL;
        emit_view(step, grid, input);
    }
}

/* ---- Cutting ---- */

struct tensor selected(struct step *step, size_t first)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int axis = axis_argument(step, first, self->rank);
    wrap_index(step, self, axis, dim_argument(step, first + 1));
    return axis_removed(step, self, axis);
}

struct tensor sliced(struct step *step, size_t first)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int axis = axis_argument(step, first, self->rank);
    struct dim start = given(step, first + 1) ? dim_argument(step, first + 1) : dim_of(0);
    struct dim end = given(step, first + 2) ? dim_argument(step, first + 2) : dim_of(INT64_MAX);
    struct dim every = bounded_argument(step, first + 3, 1);
    return axis_resized(step, self, axis, slice_of(step, self->shape[axis], start, end, every).length, every);
}

struct dim diagonal_length(struct step *step, struct dim rows, struct dim columns, struct dim offset)
{
    rows = dim_add(step->ctx, rows, smaller_of(step, offset, dim_of(0)));
    columns = dim_sub(step->ctx, columns, larger_of(step, offset, dim_of(0)));
    return larger_of(step, smaller_of(step, rows, columns), dim_of(0));
}

struct tensor diagonal_of(struct step *step, size_t first)
{
    struct context *ctx = step->ctx;
    const struct tensor *self = tensor_argument(step, 0);
    struct dim offset = dim_argument(step, first);
    int row = axis_argument(step, first + 1, axis_count(self)),
        column = axis_argument(step, first + 2, axis_count(self));
    EXPECT(step, row != column, "%A and %A must differ, but both are axis %d", (int)first + 1, (int)first + 2, row);
    struct tensor rest = axis_removed(step, self, row > column ? row : column);
    rest = axis_removed(step, &rest, row > column ? column : row);
    struct dim stride = self->strides ? dim_add(ctx, self->strides[row], self->strides[column]) : dim_unknown();
    return axis_appended(step, &rest, diagonal_length(step, self->shape[row], self->shape[column], offset), stride);
}

static void select_index(struct step *step)
{
    emit_alias(step, selected(step, 1));
}

static void slice(struct step *step)
{
    emit_alias(step, sliced(step, 1));
}

static void diagonal(struct step *step)
{
    emit_alias(step, diagonal_of(step, 1));
}

static void narrow(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int axis = axis_argument(step, 1, self->rank);
    struct dim size = self->shape[axis], start = dim_argument(step, 2), length = bounded_argument(step, 3, 0);
    if (holds(step, start, AT_MOST, dim_of(-1)) == YES)
        start = dim_add(step->ctx, start, size);
    need_that(step, start, AT_LEAST, dim_of(0), "%A is %V, but axis %d of %N has size %D", 2, argument(step, 2), axis,
              self, size);
    need_that(step, dim_add(step->ctx, start, length), AT_MOST, size,
              "%D elements from %D on do not fit in axis %d of %N, which has size %D", length, start, axis, self, size);
    emit_alias(step, axis_resized(step, self, axis, length, dim_of(1)));
}

static void unfold(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 1, axis_count(self));
    struct dim size = axis_size(self, axis), width = bounded_argument(step, 2, 0), every = bounded_argument(step, 3, 1);
    need_that(step, width, AT_MOST, size, "%A is %D, but axis %d of %N has size %D", 2, width, axis, self, size);
    if (!self->rank) {
        emit_alias(step, axis_appended(step, self, width, dim_of(1)));
        return;
    }
    struct dim count = dim_add(step->ctx, dim_floordiv(step->ctx, dim_sub(step->ctx, size, width), every), dim_of(1));
    struct tensor starts = axis_resized(step, self, axis, count, every);
    emit_alias(step, axis_appended(step, &starts, width, self->strides ? self->strides[axis] : dim_unknown()));
}

static void as_strided(struct step *step)
{
    if (given(step, 3))
        bounded_argument(step, 3, 0);
    emit_alias(step, strided_argument(step, 1));
}

#define VIEW "(Tensor(a) self) -> Tensor(a)"
#define GIVES_VIEW ") -> Tensor(a)"

const struct aten_row aten_views[] = {
    {"alias" VIEW, alias, AS_FIRST, STORED, COPYING},
    {"detach" VIEW, alias, AS_FIRST, STORED, IN_PLACE | COPYING},
    {"lift_fresh" VIEW, alias, AS_FIRST, STORED, COPYING},
    {"conj" VIEW, alias, AS_FIRST, STORED},
    {"_conj" VIEW, alias, AS_FIRST, COMPLEXES, COPYING},
    {"resolve_conj" VIEW, alias, AS_FIRST, STORED},
    {"resolve_neg" VIEW, alias, AS_FIRST, STORED},
    {"positive" VIEW, alias, AS_FIRST, NUMBERS},

    {"permute(Tensor(a) self, int[] dims" GIVES_VIEW, permute, AS_FIRST, STORED, COPYING},
    {"transpose.int(Tensor(a) self, int dim0, int dim1" GIVES_VIEW, transpose, AS_FIRST, STORED, COPYING},
    {"transpose_(Tensor(a!) self, int dim0, int dim1) -> Tensor(a!)", transpose, AS_FIRST, STORED, RESHAPES},
    {"swapaxes(Tensor(a) self, int axis0, int axis1" GIVES_VIEW, transpose, AS_FIRST, STORED, IN_PLACE},
    {"swapdims(Tensor(a) self, int dim0, int dim1" GIVES_VIEW, transpose, AS_FIRST, STORED, IN_PLACE},
    {"t" VIEW, reverse_axes, AS_FIRST, STORED, IN_PLACE | COPYING, 2},
    {"numpy_T" VIEW, reverse_axes, AS_FIRST, STORED, 0, MAX_RANK},
    {"mT" VIEW, transpose_matrices, AS_FIRST, STORED},
    {"mH" VIEW, transpose_matrices, AS_FIRST, STORED},
    {"adjoint" VIEW, transpose_matrices, AS_FIRST, STORED},
    {"movedim.int(Tensor(a) self, int source, int destination" GIVES_VIEW, move_axes, AS_FIRST, STORED},
    {"movedim.intlist(Tensor(a) self, int[] source, int[] destination" GIVES_VIEW, move_axes, AS_FIRST, STORED},
    {"moveaxis.int(Tensor(a) self, int source, int destination" GIVES_VIEW, move_axes, AS_FIRST, STORED},
    {"moveaxis.intlist(Tensor(a) self, int[] source, int[] destination" GIVES_VIEW, move_axes, AS_FIRST, STORED},

    {"unsqueeze(Tensor(a) self, int dim" GIVES_VIEW, unsqueeze, AS_FIRST, STORED, IN_PLACE | COPYING},
    {"atleast_1d(Tensor self) -> Tensor", at_least_rank, AS_FIRST, STORED, 0, 1},
    {"atleast_2d(Tensor self) -> Tensor", at_least_rank, AS_FIRST, STORED, 0, 2},
    {"atleast_3d(Tensor self) -> Tensor", at_least_rank, AS_FIRST, STORED, 0, 3},
    {"squeeze" VIEW, squeeze, AS_FIRST, STORED, IN_PLACE | COPYING},
    {"squeeze.dim(Tensor(a) self, int dim" GIVES_VIEW, squeeze, AS_FIRST, STORED, IN_PLACE | COPYING},
    {"squeeze.dims(Tensor(a) self, int[] dim" GIVES_VIEW, squeeze, AS_FIRST, STORED, IN_PLACE | COPYING},
    {"expand(Tensor(a) self, SymInt[] size, *, bool implicit=False" GIVES_VIEW, expand, AS_FIRST, STORED, COPYING},
    {"expand_as(Tensor(a) self, Tensor other" GIVES_VIEW, expand, AS_FIRST, STORED, ANY_DEVICES},
    {"broadcast_to(Tensor(a) self, SymInt[] size" GIVES_VIEW, expand, AS_FIRST, STORED},
    {"broadcast_tensors(Tensor[] tensors) -> Tensor[]", broadcast_tensors, AS_FIRST, STORED, CPU_INDICES},
    {"meshgrid(Tensor[] tensors) -> Tensor[]", meshgrid, AS_ALL, STORED},
    {"meshgrid.indexing(Tensor[] tensors, *, str indexing) -> Tensor[]", meshgrid, AS_ALL, STORED},

    {"select.int(Tensor(a) self, int dim, SymInt index" GIVES_VIEW, select_index, AS_FIRST, STORED, COPYING},
    {"slice.Tensor(Tensor(a) self, " SLICE_BOUNDS GIVES_VIEW, slice, AS_FIRST, STORED, COPYING},
    {"narrow(Tensor(a) self, int dim, SymInt start, SymInt length" GIVES_VIEW, narrow, AS_FIRST, STORED, COPYING},
    {"diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1" GIVES_VIEW, diagonal, AS_FIRST, STORED, COPYING},
    {"unfold(Tensor(a) self, int dimension, int size, int step" GIVES_VIEW, unfold, AS_FIRST, STORED, COPYING},
    {"as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None" GIVES_VIEW, as_strided,
     AS_FIRST, STORED, IN_PLACE | COPYING},
    {0},
};
