/* ops/schema/picking.c: results that hold some of their input's elements, by slices or by indices. */
#include "ops/schema/moves.h"

struct slice slice_at(struct step *step, const struct tensor *input, int axis, struct dim index)
{
    if (!dim_is_unknown(index))
        return (struct slice){wrap_index(step, input, axis, index), dim_of(1)};
    if (step->reads_unfollowed)
        leave_unchecked(step, "sizes decide the index at axis %d, but it is not followed", axis);
    else
        assume(step, "the index at axis %d, which data decides, is in range", axis);
    return (struct slice){index, dim_of(1)};
}

struct value *result_sliced(struct step *step, const struct cut *cuts, int count)
{
    const struct value *input = argument(step, 0);
    struct tensor tensor = input->tensor;
    bool carries = has_contents(input);
    for (const struct cut *cut = cuts; cut < cuts + count; cut++)
        carries = carries && all_static(DIMS(cut->part.start, cut->part.length, cut->stride)) && cut->part.length.value;
    const struct positions *positions = carries ? NULL : positions_of(step, input);
    struct placement placement;
    if (carries)
        place_broadcast(&placement, &tensor, tensor.rank);
    for (const struct cut *cut = cuts; cut < cuts + count; cut++) {
        positions = positions_sliced(step, positions, &tensor, cut->axis, cut->part, cut->stride);
        tensor = with_size(step, &tensor, cut->axis, cut->part.length);
        if (carries) {
            placement.offset += cut->part.start.value * placement.strides[cut->axis];
            placement.strides[cut->axis] *= cut->part.length.value > 1 ? cut->stride.value : 0;
        }
    }
    struct value *output = result(step, tensor);
    output->positions = positions;
    if (carries)
        copy_placed(step->ctx, output, input, &placement);
    return output;
}

void need_indices_within(struct step *step, const struct tensor *data, int first, int width, enum indexing indexing)
{
    const struct value *indices = argument(step, 1);
    for (int axis = first; axis < first + width; axis++)
        EXPECT(step,
               !dim_is(data->shape[axis], 0) ||
                   holds(step, element_count(step, tensor_argument(step, 1)), AT_LEAST, dim_of(1)) != YES,
               "%N is empty at axis %d, so every index is out of range", data, axis);
    bool listed = indices->integers;
    for (int at = 0; listed && at < contents_count(&indices->tensor); at++)
        listed = !dim_is_unknown(indices->integers[at]);
    for (int at = 0; listed && width && at < contents_count(&indices->tensor); at++) {
        wrap_index(step, data, first + at % width, indices->integers[at]);
        if (indexing == FROM_FRONT)
            need_that(step, indices->integers[at], AT_LEAST, dim_of(0), "%A holds %D, but may not be negative", 1,
                      indices->integers[at]);
    }
    const struct positions *known = listed ? NULL : indices->positions;
    for (int column = 0; !listed && column < width; column++) {
        struct dim size = data->shape[first + column];
        const struct positions *own = known && width > 1 ? positions_in_column(step, known, column) : known;
        need_positions_within(step, indices, own, 1, indexing == FROM_FRONT ? dim_of(0) : dim_negated(step->ctx, size),
                              dim_sub(step->ctx, size, dim_of(1)));
    }
}

static void gather_contents(struct step *step, struct value *output, int axis)
{
    const struct value *data = argument(step, 0), *indices = argument(step, 1);
    if (!has_contents(data) || !indices->integers)
        return;
    int64_t size = data->tensor.shape[axis].value, inner = elements_after(&data->tensor, axis);
    int count = contents_count(&indices->tensor);
    if (!all_static((struct dims){count, indices->integers}))
        return;
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++) {
        int64_t index = (indices->integers[at / inner % count].value + size) % size;
        copy_element(elements, at, data, (at / inner / count * size + index) * inner + at % inner);
    }
}

void result_gathered(struct step *step, int64_t batch, enum indexing indexing)
{
    const struct tensor *data = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    int axis = axis_attribute(step, 0, data->rank);
    EXPECT(step, batch >= 0 && batch <= axis && batch <= indices->rank,
           "batch_dims is %l, but may pass neither the axis, %d, nor the rank of %N, %d", batch, axis, indices,
           indices->rank);
    for (int i = 0; i < batch; i++)
        need_same_size(step, data, i, indices, i);
    need_indices_within(step, data, axis, 1, indexing);
    struct tensor each = batch ? reduce_shape(step, indices, all_axes((int)batch), false) : *indices;
    struct value *output = result(step, gather_shape(step, data, axis, &each));
    if (!batch)
        gather_contents(step, output, axis);
    move_positions(step, output, argument(step, 0), MOVE_PICKS);
}

void result_gathered_elements(struct step *step)
{
    struct value *output = result_shaped(step, shape_of(tensor_argument(step, 1)));
    if (output->tensor.rank == 1)
        gather_contents(step, output, 0);
    move_positions(step, output, argument(step, 0), MOVE_PICKS);
}

struct dims picked_slices(struct step *step, enum indexing indexing)
{
    const struct tensor *data = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    int64_t batch = int_attribute(step, "batch_dims", 0);
    EXPECT(step, batch >= 0 && batch < data->rank && batch < indices->rank,
           "batch_dims is %l, but must be below the ranks of %N, %d, and %N, %d", batch, data, data->rank, indices,
           indices->rank);
    for (int axis = 0; axis < batch; axis++)
        need_same_size(step, data, axis, indices, axis);
    int64_t width = need_static(step, indices->shape[indices->rank - 1], "the last size of the indices");
    EXPECT(step, width <= data->rank - batch, "each row of %N indexes %l axes, but %N has %l to index", indices, width,
           data, data->rank - batch);
    need_indices_within(step, data, (int)batch, (int)width, indexing);
    int used = (int)(batch + width);
    return extended(step, indices, indices->rank - 1, (struct dims){data->rank - used, data->shape + used});
}

void result_gathered_slices(struct step *step, enum indexing indexing)
{
    move_positions(step, result_shaped(step, picked_slices(step, indexing)), argument(step, 0), MOVE_PICKS);
}

struct tensor result_top(struct step *step, int axis, struct dim k)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_that(step, k, AT_MOST, input->shape[axis], "k is %D, but %N has size %D at axis %d", k, input,
              input->shape[axis], axis);
    return result(step, with_size(step, input, axis, k))->tensor;
}

struct dim count_distinct(struct step *step, struct dim count)
{
    struct range sizes = dim_range(count);
    return sizes.max <= 1 ? count : dim_fresh(step->ctx, (struct range){sizes.min > 0, sizes.max});
}
