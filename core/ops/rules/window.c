/* ops/rules/window.c: windows that slide over spatial axes: pooling and convolution. */
#include "ops/rules/rules.h"

struct dim window_extent(struct step *step, const struct window *window)
{
    struct context *ctx = step->ctx;
    struct dim one = dim_of(1);
    need_that(step, window->kernel, AT_LEAST, one, "the kernel has size %D, and must have at least 1", window->kernel);
    need_that(step, window->stride, AT_LEAST, one, "the stride is %D, and must be at least 1", window->stride);
    need_that(step, window->dilation, AT_LEAST, one, "the dilation is %D, and must be at least 1", window->dilation);
    return dim_add(ctx, dim_mul(ctx, window->dilation, dim_sub(ctx, window->kernel, one)), one);
}

struct dim window_count(struct step *step, const struct tensor *input, int axis, const struct window *window)
{
    struct context *ctx = step->ctx;
    struct dim size = input->shape[axis], extent = window_extent(step, window), count;
    struct dim reach = dim_add(ctx, size, window->before), padded = dim_add(ctx, reach, window->after);
    struct dim room = dim_sub(ctx, padded, extent);
    if (window->same)
        return dim_ceildiv(ctx, size, window->stride);
    if (window->ceil_mode) {
        /* Rounding up adds at most one window, and that one goes again if it would start past the input. */
        struct dim last = dim_ceildiv(ctx, room, window->stride);
        struct dim starts = dim_ceildiv(ctx, reach, window->stride);
        count = smaller_of(step, dim_add(ctx, last, dim_of(1)), larger_of(step, starts, last));
    } else {
        count = dim_add(ctx, dim_floordiv(ctx, room, window->stride), dim_of(1));
    }
    need_that(step, count, AT_LEAST, dim_of(1), "%N has size %D at axis %d, %D with padding, but the window spans %D",
              input, size, axis, padded, extent);
    return count;
}

struct dim window_spread(struct step *step, const struct tensor *input, int axis, const struct window *window)
{
    struct context *ctx = step->ctx;
    struct dim size = input->shape[axis], extent = window_extent(step, window);
    if (window->same)
        return dim_mul(ctx, size, window->stride);
    struct dim spread = dim_mul(ctx, dim_sub(ctx, size, dim_of(1)), window->stride);
    spread = dim_add(ctx, spread, dim_add(ctx, extent, window->output_padding));
    spread = dim_sub(ctx, spread, dim_add(ctx, window->before, window->after));
    need_that(step, spread, AT_LEAST, dim_of(1), "%N has size %D at axis %d, which the padding brings down to %D",
              input, size, axis, spread);
    return spread;
}

struct tensor pool_shape(struct step *step, const struct tensor *input, const struct window *windows, int count)
{
    need_rank(step, input, count, MAX_RANK);
    struct dim *shape = copy_of_shape(step, input);
    for (int i = 0, axis = input->rank - count; i < count; i++, axis++)
        shape[axis] = window_count(step, input, axis, &windows[i]);
    return with_shape(step, input, shape, input->rank);
}

struct tensor convolution_shape(struct step *step, const struct tensor *input, const struct tensor *weight,
                                const struct window *windows, struct dim groups, bool transposed)
{
    struct context *ctx = step->ctx;
    need_rank(step, weight, 3, MAX_RANK);
    need_rank(step, input, weight->rank - 1, weight->rank);
    need_that(step, groups, AT_LEAST, dim_of(1), "groups is %D, and must be at least 1", groups);
    need_that(step, dim_mod(ctx, weight->shape[0], groups), EQUAL, dim_of(0),
              "%N has size %D at axis 0, which does not divide into %D groups", weight, weight->shape[0], groups);

    int channel_axis = input->rank - weight->rank + 1;
    struct dim grouped = dim_mul(ctx, weight->shape[1], groups), taken = transposed ? weight->shape[0] : grouped;
    need_that(step, input->shape[channel_axis], EQUAL, taken,
              "%N has %D channels, but %N is %T, which with groups = %D takes %D", input, input->shape[channel_axis],
              weight, weight, groups, taken);

    struct dim *shape = copy_of_shape(step, input);
    shape[channel_axis] = transposed ? grouped : weight->shape[0];
    for (int i = 0, axis = channel_axis + 1; axis < input->rank; i++, axis++) {
        struct window window = windows[i];
        window.kernel = weight->shape[i + 2];
        shape[axis] = (transposed ? window_spread : window_count)(step, input, axis, &window);
    }
    struct tensor result = with_shape(step, input, shape, input->rank);
    count_products(step, transposed ? input : &result, dim_product(ctx, weight->shape + 1, (size_t)weight->rank - 1));
    return result;
}
