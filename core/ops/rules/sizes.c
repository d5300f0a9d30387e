/* ops/rules/sizes.c: making single sizes, and what operators commonly need of them. */
#include "ops/rules/rules.h"

struct dim any_size(struct step *step)
{
    return dim_fresh(step->ctx, RANGE_ANY_SIZE);
}

struct dim size_up_to(struct step *step, struct dim most)
{
    int64_t bound = dim_range(most).max;
    return bound > 0 ? dim_fresh(step->ctx, (struct range){0, bound}) : dim_of(0);
}

struct dim rounded_up(struct step *step, struct dim size, int64_t unit)
{
    return dim_mul(step->ctx, dim_ceildiv(step->ctx, size, dim_of(unit)), dim_of(unit));
}

struct dim half_spectrum(struct step *step, struct dim length)
{
    return dim_add(step->ctx, dim_floordiv(step->ctx, length, dim_of(2)), dim_of(1));
}

struct dim whole_signal(struct step *step, struct dim half)
{
    return dim_mul(step->ctx, dim_sub(step->ctx, half, dim_of(1)), dim_of(2));
}

void need_size(struct step *step, const struct tensor *tensor, int axis, struct dim size)
{
    need_that(step, axis_size(tensor, axis), EQUAL, size, "%N has size %D at axis %d, but must have %D", tensor,
              axis_size(tensor, axis), axis, size);
}

void need_either_size(struct step *step, const struct tensor *tensor, int axis, struct dim size, struct dim other)
{
    struct dim found = tensor->shape[axis];
    need(step, (struct condition){2, {{found, EQUAL, size}, {found, EQUAL, other}}},
         "%N has size %D at axis %d, but must have %D or %D", tensor, found, axis, size, other);
}

void need_sizes(struct step *step, const struct tensor *tensor, struct dims shape)
{
    EXPECT(step, tensor->rank == shape.count, "%N is %T, but must have shape %s", tensor, tensor,
           shape_text(step->ctx, shape.items, shape.count));
    for (int axis = 0; axis < shape.count; axis++)
        need_size(step, tensor, axis, shape.items[axis]);
}

void need_not_empty(struct step *step, const struct tensor *tensor, int axis)
{
    need_that(step, tensor->shape[axis], AT_LEAST, dim_of(1), "%N is empty at axis %d", tensor, axis);
}

void need_axes_filled(struct step *step, const struct tensor *tensor, axis_set axes)
{
    for (int axis = 0; axes && axis < tensor->rank; axis++)
        if (has_axis(axes, axis))
            need_not_empty(step, tensor, axis);
}

void need_filled(struct step *step, const struct tensor *tensor, int first)
{
    need_axes_filled(step, tensor, ~all_axes(first));
}

void need_row_for_each(struct step *step, const struct tensor *input, struct dim positions, const struct tensor *table)
{
    need_that(step, positions, AT_MOST, table->shape[0], "%N has %D positions, but %N has only %D rows", input,
              positions, table, table->shape[0]);
}

void need_at_most(struct step *step, const struct tensor *part, const struct tensor *whole, int axis)
{
    need_that(step, axis_size(part, axis), AT_MOST, axis_size(whole, axis),
              "%N has size %D at axis %d, but %N has only %D", part, axis_size(part, axis), axis, whole,
              axis_size(whole, axis));
}

void need_same_rank(struct step *step, const struct tensor *a, const struct tensor *b)
{
    EXPECT(step, a->rank == b->rank, "%N is %T, but %N is %T; their ranks must be the same", a, a, b, b);
}

void need_square(struct step *step, const struct tensor *matrices)
{
    need_same_size(step, matrices, matrices->rank - 2, matrices, matrices->rank - 1);
}

void need_element_count(struct step *step, const struct tensor *tensor, struct dim count)
{
    struct dim found = element_count(step, tensor);
    need_that(step, found, EQUAL, count, "%N must have %D elements, but %T has %D", tensor, count, tensor, found);
}

struct dim need_multiple(struct step *step, const struct tensor *tensor, int axis, struct dim unit)
{
    need_that(step, dim_mod(step->ctx, tensor->shape[axis], unit), EQUAL, dim_of(0),
              "axis %d of %N must be a multiple of %D, but is %D", axis, tensor, unit, tensor->shape[axis]);
    return dim_floordiv(step->ctx, tensor->shape[axis], unit);
}
