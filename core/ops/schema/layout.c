/* ops/schema/layout.c: results that hold their input's elements in another arrangement. */
#include "ops/schema/moves.h"

void reshape_value(struct step *step, struct value *value, struct tensor tensor)
{
    struct value before = *value;
    value->tensor = tensor;
    value->positions = NULL;
    move_positions(step, value, &before, MOVE_RESHAPES);
}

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

struct dims new_shape_from(struct step *step, struct dims listed)
{
    struct dim *sizes = new_dims(step->ctx, (size_t)listed.count);
    for (int i = 0; i < listed.count; i++)
        sizes[i] = dim_is_unknown(listed.items[i]) ? any_size(step) : listed.items[i];
    return (struct dims){listed.count, sizes};
}

void result_squeezed(struct step *step, struct dims axes)
{
    const struct tensor *input = tensor_argument(step, 0);
    axis_set chosen = axes.count ? axes_in(step, axes, input->rank) : unit_axes(step, input, all_axes(input->rank));
    result_reshaped(step, squeeze_shape(step, input, chosen));
}

void flatten_to_matrix(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = int_attribute(step, "axis", 1) == input->rank ? input->rank : axis_attribute(step, 1, input->rank);
    struct tensor back = flatten_shape(step, input, axis, input->rank);
    result_reshaped(step, flatten_shape(step, &back, 0, axis));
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

void result_reversed(struct step *step, axis_set axes)
{
    const struct value *input = argument(step, 0);
    struct value *output = result(step, input->tensor);
    move_positions(step, output, input, MOVE_REORDERS);
    if (!has_contents(input))
        return;
    struct placement placement;
    place_broadcast(&placement, &input->tensor, input->tensor.rank);
    for (int axis = 0; axis < input->tensor.rank; axis++) {
        if (!has_axis(axes, axis))
            continue;
        placement.offset += placement.strides[axis] * (input->tensor.shape[axis].value - 1);
        placement.strides[axis] *= -1;
    }
    copy_placed(step->ctx, output, input, &placement);
}

void result_broadcast(struct step *step, struct tensor tensor)
{
    struct value *output = result(step, tensor);
    move_positions(step, output, argument(step, 0), MOVE_REARRANGES);
    if (!has_contents(argument(step, 0)))
        return;
    struct placement placement;
    place_broadcast(&placement, any_tensor(step, 0), output->tensor.rank);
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

void result_padded(struct step *step, const struct dim *before, const struct dim *after)
{
    const struct value *input = argument(step, 0);
    struct value *output = result(step, pad_shape(step, &input->tensor, before, after));
    if (input->tensor.rank != 1 || !input->integers || !dim_is_static(*before) || before->value < -MAX_CONTENTS)
        return;
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++) {
        int64_t from = at - before->value;
        bool inside = from >= 0 && from < input->tensor.shape[0].value;
        elements.integers[at] = inside ? input->integers[from] : integer_input(step, 2, 0);
    }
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

void result_concatenated(struct step *step, int axis)
{
    struct value *output = result(step, concatenate_shape(step, all_tensors(step), axis));
    concatenate_contents(step, output, axis);
    if (!output->integers && dtype_category(output->tensor.dtype) < CATEGORY_FLOAT)
        output->positions = positions_joined(step, step->arguments, step->count, axis);
}

void result_stacked(struct step *step, int axis)
{
    const struct value **parts = NEW(step->ctx, const struct value *, step->count);
    for (size_t i = 0; i < step->count; i++) {
        need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, i));
        struct value *part = value_copy(step->ctx, *argument(step, i));
        reshape_value(step, part, unsqueeze_shape(step, &part->tensor, (axis_set)1 << axis));
        parts[i] = part;
    }
    step->arguments = parts;
    result_concatenated(step, axis);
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

void result_depth_to_space(struct step *step, struct dim block, int channel_axis)
{
    struct dim *shape = copy_of_shape(step, tensor_argument(step, 0)), area = dim_mul(step->ctx, block, block);
    for (int axis = 1; axis < 4; axis++)
        shape[axis] = axis == channel_axis
                          ? exact_quotient(step, shape[axis], area, "the depth", "the block size squared")
                          : dim_mul(step->ctx, shape[axis], block);
    result_shaped(step, (struct dims){4, shape});
}

void result_space_to_depth(struct step *step, struct dim block, int channel_axis)
{
    struct dim *shape = copy_of_shape(step, tensor_argument(step, 0)), area = dim_mul(step->ctx, block, block);
    for (int axis = 1, spatial = 0; axis < 4; axis++)
        shape[axis] = axis == channel_axis ? dim_mul(step->ctx, shape[axis], area)
                                           : exact_quotient(step, shape[axis], block,
                                                            spatial++ ? "the width" : "the height", "the block size");
    result_shaped(step, (struct dims){4, shape});
}
