/* ops/aten/indexing.c: advanced indexing, by lists of integer tensors and masks. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "ops/rules/positions.h"

/* What a list of indices picks. A mask counts as one vector of indices, which covers all of its axes; one of
 * rank 0 counts for nothing. */
struct selection {
    axis_set indexed;
    size_t count;
    const struct tensor *indices[MAX_RANK];
    struct tensor block; /* the indices, broadcast */
    int first;           /* where the block's axes start in the result */
};

static bool is_mask(const struct tensor *index)
{
    return index->dtype == DTYPE_BOOL || index->dtype == DTYPE_UINT8;
}

static const struct tensor *true_positions(struct step *step, const struct value *mask)
{
    struct tensor positions =
        contiguous(step, SHAPED(step, count_true(step, mask, element_count(step, &mask->tensor))));
    return scratch_copy(step->ctx, &positions, sizeof positions);
}

static void select_with(struct step *step, struct selection *selection, const struct value *item, int axis)
{
    const struct tensor *self = tensor_argument(step, 0), *index = &item->tensor;
    if (!is_mask(index))
        need_index_dtype(step, index);

    int covered = is_mask(index) ? index->rank : 1;
    EXPECT(step, axis + covered <= self->rank, "%N indexes axis %d, but %N is %T", index, axis + covered - 1, self,
           self);
    for (int own = 0; is_mask(index) && own < covered; own++)
        need_same_size(step, index, own, self, axis + own);
    selection->indexed |= all_axes(covered) << axis;
    selection->indices[selection->count++] = is_mask(index) ? true_positions(step, item) : index;
}

static struct selection selection_of(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    struct tensors indices = tensors_argument(step, 1);
    EXPECT(step, indices.count <= (size_t)self->rank, "%A has %zu entries, but %N is %T", 1, indices.count, self, self);
    struct selection selection = {0};
    int axis = 0;
    for (size_t i = 0; i < indices.count; i++) {
        const struct tensor *index = indices.items[i];
        if (index && (index->rank || !is_mask(index)))
            select_with(step, &selection, argument(step, 1)->items[i], axis);
        axis += index && is_mask(index) ? index->rank : 1;
    }
    EXPECT(step, selection.count, "%A must hold a tensor that indexes an axis", 1);
    EXPECT(step, axis <= self->rank, "%A covers %d axes, but %N is %T", 1, axis, self, self);
    selection.block = broadcast_shape(step, selection.indices, selection.count);

    /* Indexed axes that are not next to each other move to the front. */
    int first = __builtin_ctzll(selection.indexed);
    selection.first = selection.indexed >> first == all_axes(__builtin_popcountll(selection.indexed)) ? first : 0;
    return selection;
}

/* `self` with the block in the place of the indexed axes, along which it does not move. */
static struct tensor selection_view(struct step *step, const struct selection *selection)
{
    const struct tensor *self = tensor_argument(step, 0), *block = &selection->block;
    struct dim picks = element_count(step, block);
    size_t room = (size_t)self->rank + (size_t)block->rank;
    struct dim *shape = new_dims(step->ctx, room), *strides = NEW(step->ctx, struct dim, room);
    int rank = block->rank;
    for (int axis = 0; axis < block->rank; axis++)
        shape[selection->first + axis] = block->shape[axis];
    for (int axis = 0, kept = 0; axis < self->rank; axis++) {
        if (has_axis(selection->indexed, axis)) {
            need_pickable(step, self, axis, picks);
            continue;
        }
        int to = kept < selection->first ? kept : kept + block->rank;
        shape[to] = self->shape[axis];
        strides[to] = self->strides ? self->strides[axis] : dim_of(0);
        kept++;
        rank++;
    }
    struct tensor view = with_shape(step, self, shape, rank);
    view.strides = self->strides || rank - block->rank < 2 ? strides : NULL;
    return view;
}

/* The result is laid out as if `self` and the indices were the operands of a pointwise operator. */
static void index_tensor(struct step *step)
{
    struct selection selection = selection_of(step);
    struct tensor view = selection_view(step, &selection), *aligned = NEW(step->ctx, struct tensor, selection.count);
    const struct tensor *operands[MAX_RANK + 1] = {&view};
    for (size_t i = 0; i < selection.count; i++) {
        aligned[i] = broadcast_view(step, selection.indices[i], selection.block);
        while (aligned[i].rank < view.rank - selection.first)
            aligned[i] = axis_appended(step, &aligned[i], dim_of(1), dim_of(0));
        operands[i + 1] = &aligned[i];
    }
    emit_result(step, ordered_like(step, view, (struct tensors){selection.count + 1, operands}));
}

/* One mask and one value make a masked_fill, which converts the value. */
static bool fills_mask(struct step *step, const struct selection *selection, const struct tensor *values)
{
    if (selection->count > 1 || bool_argument(step, 3) || !dim_is(element_count(step, values), 1))
        return false;
    struct tensors indices = tensors_argument(step, 1);
    for (size_t i = 0; i < indices.count; i++)
        if (indices.items[i] && is_mask(indices.items[i]))
            return true;
    return false;
}

static void index_put(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *values = tensor_argument(step, 2);
    struct selection selection = selection_of(step);
    if (!fills_mask(step, &selection, values)) {
        struct tensor view = selection_view(step, &selection);
        need_same_dtype(step, self, values);
        need_broadcasts_to(step, values, &view);
    }
    emit_result(step, compacted(step, self));
}

#define INDEX "(Tensor self, Tensor?[] indices) -> Tensor"
#define INDEX_PUT "(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor"

const struct aten_row aten_indexing[] = {
    {"index.Tensor" INDEX, index_tensor, AS_FIRST, STORED, CPU_INDICES | OUT},
    {"_unsafe_index.Tensor" INDEX, index_tensor, AS_FIRST, STORED, CPU_INDICES},
    {"index_put" INDEX_PUT, index_put, AS_FIRST, STORED, IN_PLACE | CPU_INDICES | SHARED_WRITES | OUT},
    {"_unsafe_index_put" INDEX_PUT, index_put, AS_FIRST, STORED, CPU_INDICES},
    {0},
};
