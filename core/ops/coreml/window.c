/* ops/coreml/window.c: convolutions and pooling. */
#include "ops/coreml/coreml.h"

/* One for each spatial axis, less its kernel. `pad` counts only where the type of padding is `custom`. */
static struct window *read_windows(struct step *step, int count)
{
    bool custom = attribute_is(step, "pad_type", "custom");
    const struct dim *strides = coreml_list_attribute(step, "strides", count, 1),
                     *dilations = coreml_list_attribute(step, "dilations", count, 1),
                     *pads = custom ? coreml_list_attribute(step, "pad", 2 * count, 0) : NULL;
    struct window *windows = NEW(step->ctx, struct window, (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++)
        windows[i] = (struct window){.stride = strides[i],
                                     .dilation = dilations[i],
                                     .before = pads ? pads[2 * i] : dim_of(0),
                                     .after = pads ? pads[2 * i + 1] : dim_of(0),
                                     .same = attribute_is(step, "pad_type", "same") ||
                                             attribute_is(step, "pad_type", "same_lower")};
    return windows;
}

/* The shape is taken at its word where a convolution would bring it back to the input's. */
static struct tensor as_stated(struct step *step, const struct tensor *spread, struct window *windows)
{
    const struct tensor *input = any_tensor(step, 0), *weight = any_tensor(step, 1);
    struct tensor stated =
        with_shape(step, spread, coreml_list_attribute(step, "output_shape", spread->rank, 0), spread->rank);
    for (int axis = 0; axis < 2; axis++)
        need_that(step, spread->shape[axis], EQUAL, stated.shape[axis],
                  "output_shape is that of %T, but the result is %T", &stated, spread);
    for (int axis = 2; axis < spread->rank; axis++) {
        windows[axis - 2].kernel = weight->shape[axis];
        struct dim back = window_count(step, &stated, axis, &windows[axis - 2]);
        if (choose(step, (struct comparison){back, EQUAL, input->shape[axis]}) != YES)
            cannot_tell(step, "output_shape is that of %T, but the strides and padding give %T", &stated, spread);
    }
    return stated;
}

/* The variant is whether it is transposed. */
static void convolution(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    need_rank(step, weight, input->rank, input->rank);
    struct window *windows = read_windows(step, input->rank - 2);
    struct tensor output =
        convolution_shape(step, input, weight, windows, positive_attribute(step, "groups", 1), variant(step));
    need_shape(step, 2, DIMS(output.shape[1]));
    result(step, attribute(step, "output_shape") ? as_stated(step, &output, windows) : output);
}

/* Without padding, a last window counts even if it starts past the input. */
static void round_up(struct step *step, struct window *window)
{
    EXPECT(step, !window->same && dim_same(window->before, window->after),
           "ceil_mode needs padding that is stated, and the same on both sides");
    if (dim_is(window->before, 0))
        window->after = dim_sub(step->ctx, window->stride, dim_of(1));
    else
        window->ceil_mode = true;
}

static void pool(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int count = input->rank - 2;
    bool ceil_mode = flag_attribute(step, "ceil_mode", false);
    EXPECT(step, !ceil_mode || count <= 2, "ceil_mode is for one or two spatial axes, but %N has %d", input, count);
    const struct dim *kernels = coreml_list_attribute(step, "kernel_sizes", count, 1);
    struct window *windows = read_windows(step, count);
    for (int i = 0; i < count; i++) {
        windows[i].kernel = kernels[i];
        if (ceil_mode)
            round_up(step, &windows[i]);
    }
    result(step, pool_shape(step, input, windows, count));
}

#define PADDING "strides:ints pad:ints pad_type:valid|custom|same@..5 pad_type:valid|custom|same|same_lower@6"
#define CONVOLUTION "x:T(3..5)" WEIGHT("weight", "") WEIGHT("bias", "?") " -> y:T", WEIGHTED
#define POOL PADDING " kernel_sizes:ints! ceil_mode:int"

/* clang-format off */
const struct schema_row coreml_window[] = {
    {"conv@5", CONVOLUTION, PADDING " dilations:ints groups:int", convolution, false},
    {"conv_transpose@5", CONVOLUTION, PADDING " dilations:ints groups:int output_shape:ints", convolution, true},
    {"max_pool@5", "x:T(3..5) -> y:T", "T: " FLOATS, POOL, pool},
    {"avg_pool@5", "x:T(3..5) -> y:T", "T: " FLOATS, POOL " exclude_padding_from_average:int", pool},
    {"l2_pool@5", "x:T(3..4) -> y:T", "T: " FLOATS, POOL, pool},
    {0},
};
/* clang-format on */
