/* ops/rules/axes.c: naming axes, and dropping, adding and reordering them. */
#include "ops/rules/rules.h"

struct tensor with_shape(struct step *step, const struct tensor *like, const struct dim *shape, int rank)
{
    EXPECT(step, rank <= MAX_RANK, "the result would have rank %d, and %d is the most", rank, MAX_RANK);
    return (struct tensor){.dtype = like->dtype, .rank = rank, .shape = shape, .device = like->device};
}

struct dim *copy_of_shape(struct step *step, const struct tensor *tensor)
{
    struct dim *shape = new_dims(step->ctx, (size_t)tensor->rank);
    for (int i = 0; i < tensor->rank; i++)
        shape[i] = tensor->shape[i];
    return shape;
}

struct tensor with_size(struct step *step, const struct tensor *like, int axis, struct dim size)
{
    struct dim *shape = copy_of_shape(step, like);
    shape[axis] = size;
    return with_shape(step, like, shape, like->rank);
}

struct dim element_count(struct step *step, const struct tensor *tensor)
{
    return dim_product(step->ctx, tensor->shape, (size_t)tensor->rank);
}

int wrap_axis(struct step *step, int64_t axis, int rank, const char *what)
{
    EXPECT(step, rank > 0, "%s is %l, but a tensor of rank 0 has no axes", what, axis);
    EXPECT(step, axis >= -rank && axis < rank, "%s is %l, but at rank %d it must be from %d to %d", what, axis, rank,
           -rank, rank - 1);
    EXPECT(step, rank <= MAX_RANK, "the result would have rank %d, and %d is the most", rank, MAX_RANK);
    return (int)(axis < 0 ? axis + rank : axis);
}

/* Adds an axis to a set that must not hold it yet. */
static int take_axis(struct step *step, axis_set *taken, struct dim axis, int rank, const char *what)
{
    int wrapped = wrap_axis(step, need_static(step, axis, what), rank, what);
    EXPECT(step, !has_axis(*taken, wrapped), "%s names axis %d twice", what, wrapped);
    *taken |= (axis_set)1 << wrapped;
    return wrapped;
}

axis_set wrap_axes(struct step *step, struct dims axes, int rank, const char *what)
{
    axis_set taken = 0;
    for (int i = 0; i < axes.count; i++)
        take_axis(step, &taken, axes.items[i], rank, what);
    return taken;
}

struct tensor reduce_shape(struct step *step, const struct tensor *input, axis_set axes, bool keep)
{
    struct dim *shape = new_dims(step->ctx, (size_t)input->rank);
    int rank = 0;
    for (int i = 0; i < input->rank; i++)
        if (keep || !has_axis(axes, i))
            shape[rank++] = has_axis(axes, i) ? dim_of(1) : input->shape[i];
    return with_shape(step, input, shape, rank);
}

struct tensor squeeze_shape(struct step *step, const struct tensor *input, axis_set axes)
{
    for (int i = 0; i < input->rank; i++)
        if (has_axis(axes, i))
            need_that(step, input->shape[i], EQUAL, dim_of(1),
                      "%N has size %D at axis %d, and only size 1 can be squeezed", input, input->shape[i], i);
    return reduce_shape(step, input, axes, false);
}

axis_set unit_axes(struct step *step, const struct tensor *input, axis_set among)
{
    axis_set units = 0;
    for (int i = 0; i < input->rank; i++)
        if (has_axis(among, i) && !presume(step, input->shape[i], NOT_EQUAL, dim_of(1)))
            units |= (axis_set)1 << i;
    return units;
}

struct tensor unsqueeze_shape(struct step *step, const struct tensor *input, axis_set axes)
{
    int rank = input->rank + __builtin_popcountll(axes);
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    struct tensor result = with_shape(step, input, shape, rank);
    for (int i = 0, from = 0; i < rank; i++)
        shape[i] = has_axis(axes, i) ? dim_of(1) : input->shape[from++];
    return result;
}

struct tensor permute_shape(struct step *step, const struct tensor *input, struct dims order)
{
    EXPECT(step, order.count == input->rank, "the permutation has %d axes, but %N has rank %d", order.count, input,
           input->rank);
    struct dim *shape = new_dims(step->ctx, (size_t)input->rank);
    struct dim *strides = input->strides ? new_dims(step->ctx, (size_t)input->rank) : NULL;
    axis_set taken = 0;
    for (int i = 0; i < input->rank; i++) {
        int from = take_axis(step, &taken, order.items[i], input->rank, "an axis of the permutation");
        shape[i] = input->shape[from];
        if (strides)
            strides[i] = input->strides[from];
    }
    struct tensor result = with_shape(step, input, shape, input->rank);
    result.strides = strides;
    return result;
}

struct tensor axes_swapped(struct step *step, const struct tensor *tensor, int a, int b)
{
    struct dim order[MAX_RANK];
    for (int axis = 0; axis < tensor->rank; axis++)
        order[axis] = dim_of(axis == a ? b : axis == b ? a : axis);
    return permute_shape(step, tensor, (struct dims){tensor->rank, order});
}

struct tensor with_new_axis(struct step *step, const struct tensor *input, int axis, struct dim size)
{
    struct tensor widened = unsqueeze_shape(step, input, (axis_set)1 << axis);
    return with_size(step, &widened, axis, size);
}

struct dims extended(struct step *step, const struct tensor *tensor, int kept, struct dims rest)
{
    struct dim *shape = new_dims(step->ctx, (size_t)kept + (size_t)rest.count);
    for (int axis = 0; axis < kept + rest.count; axis++)
        shape[axis] = axis < kept ? tensor->shape[axis] : rest.items[axis - kept];
    return (struct dims){kept + rest.count, shape};
}

struct dims with_last(struct step *step, const struct tensor *tensor, struct dim size)
{
    return extended(step, tensor, tensor->rank - 1, DIMS(size));
}
