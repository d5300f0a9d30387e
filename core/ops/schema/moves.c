/* ops/schema/moves.c: results that carry what is known of their elements. */
#include "ops/schema/moves.h"

#include <math.h>

/* ---- Layout ---- */

void result_reshaped(struct step *step, struct tensor tensor)
{
    const struct value *input = argument(step, 0);
    struct value *output = emit_view(step, tensor, &input->tensor);
    if (has_contents(input) && contents_count(&tensor) == contents_count(&input->tensor)) {
        output->integers = input->integers;
        output->reals = input->reals;
    }
    move_positions(step, output, input, MOVE_RESHAPES);
}

void result_permuted(struct step *step, struct dims order)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct value *output = result(step, permute_shape(step, input, order));
    move_positions(step, output, argument(step, 0), MOVE_REARRANGES);
    if (!has_contents(argument(step, 0)))
        return;
    struct placement placement = {0};
    for (int axis = 0; axis < input->rank; axis++)
        placement.strides[axis] = elements_after(input, wrap_axis(step, order.items[axis].value, input->rank, "perm"));
    copy_placed(step->ctx, output, argument(step, 0), &placement);
}

void result_tiled(struct step *step, struct dims repeats, const char *what)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_entries(step, repeats, input->rank, what);
    struct dim *shape = new_dims(step->ctx, (size_t)input->rank);
    for (int axis = 0; axis < input->rank; axis++)
        shape[axis] = dim_mul(step->ctx, input->shape[axis], repeats.items[axis]);
    struct value *output = result(step, with_shape(step, input, shape, input->rank));
    move_positions(step, output, argument(step, 0), MOVE_REARRANGES);
    if (input->rank != 1 || !has_contents(argument(step, 0)))
        return;
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++)
        copy_element(elements, at, argument(step, 0), at % input->shape[0].value);
}

static void concatenate_contents(struct step *step, struct value *output, int axis)
{
    bool any_known = false;
    for (size_t i = 0; i < step->count; i++) {
        any_known |= has_contents(argument(step, i));
        if (!dim_is_static(any_tensor(step, i)->shape[axis]))
            return;
    }
    struct elements elements = any_known ? elements_of(step->ctx, output) : (struct elements){0};
    for (int at = 0, row = 0; at < elements.count; row++) {
        for (size_t i = 0; i < step->count; i++) {
            int64_t width = any_tensor(step, i)->shape[axis].value * elements_after(&output->tensor, axis);
            for (int64_t column = 0; column < width; column++)
                copy_element(elements, at++, argument(step, i), row * width + column);
        }
    }
}

struct value *result_concatenated(struct step *step, int axis)
{
    struct value *output = result(step, concatenate_shape(step, all_tensors(step), axis));
    concatenate_contents(step, output, axis);
    if (!output->integers && dtype_category(output->tensor.dtype) < CATEGORY_FLOAT)
        output->positions = positions_joined(step, step->arguments, step->count, axis);
    return output;
}

void result_split(struct step *step, int axis, struct dims sizes)
{
    const struct value *input = argument(step, 0);
    bool carries = has_contents(input) && all_static(sizes);
    struct placement placement;
    if (carries)
        place_broadcast(&placement, &input->tensor, input->tensor.rank);
    for (int i = 0; i < sizes.count; i++) {
        struct value *piece = result(step, with_size(step, &input->tensor, axis, sizes.items[i]));
        if (carries) {
            copy_placed(step->ctx, piece, input, &placement);
            placement.offset += sizes.items[i].value * placement.strides[axis];
        }
        move_positions(step, piece, input, MOVE_PICKS);
    }
}

void result_depth_to_space(struct step *step, struct dim block)
{
    struct context *ctx = step->ctx;
    const struct dim *shape = tensor_argument(step, 0)->shape;
    struct dim channels =
        exact_quotient(step, shape[1], dim_mul(ctx, block, block), "the depth", "the block size squared");
    result_shaped(step, DIMS(shape[0], channels, dim_mul(ctx, shape[2], block), dim_mul(ctx, shape[3], block)));
}

void result_space_to_depth(struct step *step, struct dim block)
{
    const struct dim *shape = tensor_argument(step, 0)->shape;
    struct dim height = exact_quotient(step, shape[2], block, "the height", "the block size");
    struct dim width = exact_quotient(step, shape[3], block, "the width", "the block size");
    result_shaped(step, DIMS(shape[0], dim_mul(step->ctx, shape[1], dim_mul(step->ctx, block, block)), height, width));
}

/* ---- Picking ---- */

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
        need_positions_within(step, indices, own, 1,
                              indexing == FROM_FRONT ? dim_of(0) : dim_sub(step->ctx, dim_of(0), size),
                              dim_sub(step->ctx, size, dim_of(1)));
    }
}

void gather_contents(struct step *step, struct value *output, int axis)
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

/* ---- Making ---- */

void result_filled(struct step *step, const struct value *fill, struct dims shape)
{
    struct value *output = result_typed(step, fill->tensor.dtype, shape);
    if (fill->integers)
        output->positions = positions_constant(step, fill->integers[0]);
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++)
        copy_element(elements, at, fill, 0);
}

static struct dim integer_range_length(struct step *step, struct dim start, struct dim limit, struct dim delta)
{
    if (dim_is_unknown(start) || dim_is_unknown(limit) || dim_is_unknown(delta))
        return dim_unknown();
    need_that(step, delta, NOT_EQUAL, dim_of(0), "delta may not be 0");
    return dim_ceildiv(step->ctx, dim_sub(step->ctx, limit, start), delta);
}

static struct real real_input(const struct step *step, size_t index)
{
    return argument(step, index)->reals ? argument(step, index)->reals[0] : real_unknown();
}

static struct dim real_range_length(struct step *step)
{
    struct real span = real_sub(step->ctx, real_input(step, 1), real_input(step, 0));
    struct real delta = given(step, 2) ? real_input(step, 2) : real_of(1);
    EXPECT(step, !real_is_constant(delta) || delta.factor != 0, "delta may not be 0");
    if (any_tensor(step, 0)->dtype == DTYPE_FLOAT32 && real_is_constant(span))
        span.factor = (float)span.factor;
    return real_round(step->ctx, real_div(step->ctx, span, delta), ROUND_UP);
}

void result_range(struct step *step)
{
    struct context *ctx = step->ctx;
    bool floats = dtype_category(any_tensor(step, 0)->dtype) == CATEGORY_FLOAT;
    struct dim start = integer_input(step, 0, 0), delta = integer_input(step, 2, 1);
    struct dim length =
        floats ? real_range_length(step) : integer_range_length(step, start, integer_input(step, 1, 0), delta);
    length = dim_is_unknown(length) ? any_size(step) : larger_of(step, length, dim_of(0));
    struct value *output = result_shaped(step, DIMS(length));
    if (floats)
        return;
    output->positions = positions_range(step, start, length, delta);
    struct elements elements = elements_of(ctx, output);
    for (int at = 0; at < elements.count; at++)
        elements.integers[at] = at ? dim_add(ctx, elements.integers[at - 1], delta) : start;
}

struct dim scaled_size(struct step *step, struct dim size, struct real scale, bool to_nearest)
{
    struct real single = real_of_dim(size);
    single.traits = real_is_constant(single) ? 0 : REAL_SINGLE;
    struct real product = real_mul(step->ctx, single, scale);
    if (real_is_constant(product)) {
        float narrow = (float)size.value * (float)scale.factor;
        product = real_of(to_nearest ? roundf(narrow) : narrow);
    }
    struct dim scaled = real_round(step->ctx, product, ROUND_DOWN);
    if (dim_is_unknown(scaled) && !dim_is_unknown(scale.dim) && !dim_has_fresh(size))
        no_formula(step);
    return size_from(step, scaled, 0, "scaling");
}

void result_running(struct step *step, enum fold_operation operation, int axis)
{
    bool exclusive = flag_attribute(step, "exclusive", false), reverse = flag_attribute(step, "reverse", false);
    struct value *output = result(step, *any_tensor(step, 0));
    if (axis >= 0 && operation == FOLD_ADD && !exclusive && !reverse)
        output->positions = positions_summed(step, argument(step, 0), axis);
    if (output->tensor.rank == 1)
        fold_running(step, operation, output, argument(step, 0), exclusive, reverse);
}
