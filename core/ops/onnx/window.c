/* ops/onnx/window.c: convolutions and pooling, over inputs of shape [N, C, ...]. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"

/* An attribute with `count` entries of at least `least`, which is also what each is if the node lacks it. */
static const struct dim *per_axis(struct step *step, const char *name, int count, int64_t least)
{
    struct dims listed = list_attribute(step, name);
    if (listed.count)
        need_entries(step, listed, count, name);
    struct dim *entries = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++) {
        entries[i] = listed.count ? listed.items[i] : dim_of(least);
        EXPECT(step, entries[i].value >= least, "%s holds %D, but needs at least %l", name, entries[i], least);
    }
    return entries;
}

static bool pads_to_same(const struct step *step)
{
    return attribute_is(step, "auto_pad", "SAME_UPPER") || attribute_is(step, "auto_pad", "SAME_LOWER");
}

static struct window *windows_of(struct step *step, struct dims kernel)
{
    int count = kernel.count;
    const struct dim *strides = per_axis(step, "strides", count, 1), *dilations = per_axis(step, "dilations", count, 1);
    const struct dim *pads = per_axis(step, "pads", 2 * count, 0);
    bool same = pads_to_same(step);
    bool padded = !same && !attribute_is(step, "auto_pad", "VALID"),
         ceil_mode = flag_attribute(step, "ceil_mode", false);
    struct window *windows = NEW(step->ctx, struct window, (size_t)count);
    for (int i = 0; i < count; i++) {
        windows[i] = (struct window){kernel.items[i], strides[i], dilations[i], .ceil_mode = ceil_mode, .same = same};
        if (padded) {
            windows[i].before = pads[i];
            windows[i].after = pads[count + i];
        }
    }
    return windows;
}

static struct dims spatial_sizes(const struct tensor *tensor)
{
    return (struct dims){tensor->rank - 2, tensor->shape + 2};
}

/* ---- Convolutions ---- */

static struct window *weight_windows(struct step *step, const struct tensor *input, const struct tensor *weight)
{
    need_same_rank(step, input, weight);
    EXPECT(step,
           !attribute(step, "pads") || !attribute(step, "auto_pad") || attribute_is(step, "auto_pad", "NOTSET") ||
               attribute_is(step, "auto_pad", ""),
           "it may have attribute pads or auto_pad, but not both");
    struct dims kernel = spatial_sizes(weight), stated = integers_of(step, attribute(step, "kernel_shape"), "kernel");
    if (stated.count)
        need_entries(step, stated, kernel.count, "kernel_shape");
    for (int i = 0; i < stated.count; i++)
        need_equal(step, kernel.items[i], stated.items[i], "kernel_shape says %D, but %N has size %D at axis %d",
                   stated.items[i], weight, kernel.items[i], i + 2);
    struct window *windows = windows_of(step, kernel);
    if (windows->same)
        need_filled(step, input, 2);
    return windows;
}

const struct tensor *onnx_convolve(struct step *step, size_t weight_index, size_t bias_index)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, weight_index);
    struct tensor output = convolution_shape(step, input, weight, weight_windows(step, input, weight),
                                             positive_attribute(step, "group", 1), false);
    need_shape(step, bias_index, DIMS(output.shape[1]));
    return &result(step, output)->tensor;
}

static void conv(struct step *step)
{
    struct dims dilations = pads_to_same(step) ? list_attribute(step, "dilations") : (struct dims){0};
    for (int i = 0; i < dilations.count; i++)
        if (!dim_is(dilations.items[i], 1))
            note_form(step, "dilations+SAME");
    onnx_convolve(step, 1, 2);
}

static void conv_integer(struct step *step)
{
    need_one_or_each(step, 3, onnx_convolve(step, 1, step->count)->shape[1]);
    if (given(step, 3) && !dim_is(element_count(step, tensor_argument(step, 3)), 1))
        note_form(step, "zero-point-per-channel");
}

void onnx_quantized_conv(struct step *step)
{
    const struct tensor *output = onnx_convolve(step, 3, 8);
    need_one_or_each(step, 4, output->shape[1]);
    need_one_or_each(step, 5, output->shape[1]);
}

static void deform_conv(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *output = onnx_convolve(step, 1, 3), *input = tensor_argument(step, 0);
    struct dims kernel = spatial_sizes(tensor_argument(step, 1));
    struct dim groups = positive_attribute(step, "offset_group", 1);
    exact_quotient(step, input->shape[1], groups, "the number of channels", "offset_group");
    struct dim points = dim_mul(ctx, groups, dim_product(ctx, kernel.items, (size_t)kernel.count));
    struct tensor offsets = with_size(step, output, 1, dim_mul(ctx, points, dim_of(kernel.count)));
    struct tensor mask = with_size(step, output, 1, points);
    need_shape(step, 2, shape_of(&offsets));
    need_shape(step, 4, shape_of(&mask));
}

void onnx_spread(struct step *step, struct dims pads, size_t bias_index)
{
    struct context *ctx = step->ctx;
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    struct window *windows = weight_windows(step, input, weight);
    int count = input->rank - 2;
    const struct dim *extra = per_axis(step, "output_padding", count, 0);
    struct dims stated = sizes_of(step, attribute(step, "output_shape"), "output_shape");
    if (stated.count && stated.count != input->rank)
        need_entries(step, stated, count, "output_shape");
    for (int i = 0; i < count; i++) {
        struct window *window = &windows[i];
        window->output_padding = extra[i];
        if (pads.count) {
            window->before = pads.items[i];
            window->after = pads.items[count + i];
        }
        if (!step->node->domain && extra[i].value >= window->stride.value && extra[i].value >= window->dilation.value)
            note_form(step, "wide-output_padding");
        /* Automatic padding only ever takes away, so a kernel shorter than its stride gives less than size * stride. */
        if (window->same)
            window->same =
                holds(step, dim_add(ctx, window_extent(step, window), extra[i]), AT_LEAST, window->stride) != NO;
        if (stated.count)
            window->before = window->after = dim_of(0);
    }
    struct tensor output = convolution_shape(step, input, weight, windows, positive_attribute(step, "group", 1), true);
    need_shape(step, bias_index, DIMS(output.shape[1]));
    struct dims sizes =
        stated.count ? (struct dims){count, stated.items + stated.count - count} : spatial_sizes(&output);
    for (int i = 0; !step->node->domain && stated.count && !pads_to_same(step) && i < count; i++)
        note_form_if(
            step, (struct comparison){sizes.items[i], AT_LEAST, dim_add(ctx, output.shape[i + 2], windows[i].stride)},
            "wide-output_shape");
    result_shaped(step, extended(step, &output, 2, sizes));
}

static void conv_transpose(struct step *step)
{
    onnx_spread(step, (struct dims){0}, 2);
}

/* ---- Pooling ---- */

static struct window *pool_windows(struct step *step, const struct tensor *input)
{
    struct dims kernel = list_attribute(step, "kernel_shape");
    EXPECT(step, kernel.count == input->rank - 2, "kernel_shape has %d entries, but %N is %T, with %d spatial axes",
           kernel.count, input, input, input->rank - 2);
    return windows_of(step, kernel);
}

/* Where a convolution would fail, pooling rounds towards zero and gives one window or none. */
static struct dim pooled_size(struct step *step, const struct tensor *input, int axis, struct window window)
{
    struct context *ctx = step->ctx;
    struct dim extent = window_extent(step, &window), size = input->shape[axis];
    EXPECT(step, window.before.value < window.kernel.value && window.after.value < window.kernel.value,
           "pads are %D and %D at axis %d, but must be smaller than the kernel, %D", window.before, window.after, axis,
           window.kernel);
    if (window.same) {
        /* ONNX Runtime works the padding out as if there were no dilation. */
        struct dim last = dim_mul(ctx, dim_sub(ctx, dim_ceildiv(ctx, size, window.stride), dim_of(1)), window.stride);
        struct dim padding = dim_sub(ctx, dim_add(ctx, last, window.kernel), size);
        if (window.kernel.value < window.stride.value && !step->node->domain && !strcmp(step->node->op, "MaxPool"))
            note_form_if(step, (struct comparison){padding, AT_MOST, dim_of(-1)}, "SAME+negative-padding");
        if (!dim_is(window.dilation, 1)) {
            window.after = padding;
            window.same = false;
        }
    }
    struct dim room = dim_sub(ctx, dim_add(ctx, size, dim_add(ctx, window.before, window.after)), extent);
    if (window.same || holds(step, room, AT_LEAST, dim_of(0)) == YES)
        return window_count(step, input, axis, &window);
    if (!presume(step, room, AT_LEAST, dim_of(1 - window.stride.value))) {
        need_that(step, room, AT_LEAST, dim_sub(ctx, dim_of(1 - window.stride.value), window.stride),
                  "%N has size %D at axis %d, far less than the window, which spans %D", input, size, axis, extent);
        return dim_of(0);
    }
    if (window.ceil_mode)
        return window_count(step, input, axis, &window);
    return dim_max(ctx, dim_of(1), dim_add(ctx, dim_floordiv(ctx, settled(step, room), window.stride), dim_of(1)));
}

/* Only the batch may be empty. */
static const struct tensor *pooled_input(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (!dim_is(input->shape[0], 0))
        need_filled(step, input, 1);
    if (input->rank > 5 && !step->node->domain)
        note_form(step, "rank-above-5");
    return input;
}

void onnx_pool(struct step *step)
{
    const struct tensor *input = pooled_input(step);
    const struct window *windows = pool_windows(step, input);
    struct dim *shape = new_dims(step->ctx, (size_t)input->rank);
    for (int axis = 0; axis < input->rank; axis++)
        shape[axis] = axis < 2 ? input->shape[axis] : pooled_size(step, input, axis, windows[axis - 2]);
    for (size_t i = 0; i < step->node->output_count; i++)
        result(step, with_shape(step, input, shape, input->rank));
}

void onnx_global_pool(struct step *step)
{
    const struct tensor *input = pooled_input(step);
    result(step, reduce_shape(step, input, all_axes(input->rank) & ~all_axes(2), true));
}

static void max_unpool(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct window *windows = pool_windows(step, input);
    need_same_shape(step, input, tensor_argument(step, 1));
    struct tensor output = *input;
    for (int axis = 2; axis < input->rank; axis++)
        output = with_size(step, &output, axis, window_spread(step, input, axis, &windows[axis - 2]));
    if (given(step, 2)) {
        struct dims sizes = sizes_of(step, argument(step, 2), "output_shape");
        need_entries(step, sizes, input->rank, "output_shape");
        struct tensor least = output;
        output = with_shape(step, input, sizes.items, sizes.count);
        need_that(step, element_count(step, &output), AT_LEAST, element_count(step, &least),
                  "output_shape gives %T, which has no room for %T", &output, &least);
    }
    need_indices_below(step, 1, element_count(step, &output));
    result(step, output);
}

static void col2im(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *input = tensor_argument(step, 0);
    struct dims image = sizes_of(step, argument(step, 1), "image_shape");
    struct dims block = sizes_of(step, argument(step, 2), "block_shape");
    need_entries(step, block, image.count, "block_shape");
    struct dim points = dim_product(ctx, block.items, (size_t)block.count);
    struct dim channels = exact_quotient(step, input->shape[1], points, "the size at axis 1", "the size of a block");
    struct tensor batch = with_size(step, input, 1, channels);
    const struct tensor *output = &result_shaped(step, extended(step, &batch, 2, image))->tensor;
    struct tensor placed = pool_shape(step, output, windows_of(step, block), block.count);
    struct dim blocks = dim_product(ctx, placed.shape + 2, (size_t)block.count);
    need_equal(step, input->shape[2], blocks, "%N holds %D blocks, but the image has room for %D", input,
               input->shape[2], blocks);
}

#define REAL "T: floats bfloat16@22"
#define POOL "X:T(3..) -> Y:T"

/* clang-format off */
const struct schema_row onnx_window[] = {
    {"Conv", "X:T(3..) W:T^1 B:T? -> Y:T", REAL, CONVOLVING, conv},
    {"ConvTranspose", "X:T(3..) W:T B:T? -> Y:T", REAL, CONVOLVING " output_padding:ints output_shape:ints", conv_transpose},
    {"ConvInteger@10", "x:T(3..) w:U x_zero_point:T(one)? w_zero_point:U(..1)? -> y:int32", "T: bytes U: bytes", CONVOLVING,
     conv_integer},
    {"QLinearConv@10",
     "x:T(3..) x_scale:float32(one) x_zero_point:T(one) w:U w_scale:float32(..1) w_zero_point:U(..1) "
     "y_scale:float32(one) y_zero_point:V(one) B:int32? -> y:V", "T: bytes U: bytes V: bytes", CONVOLVING, onnx_quantized_conv},
    {"DeformConv@19", "X:T(3..) W:T offset:T B:T? mask:T? -> Y:T", REAL,
     "kernel_shape:ints strides:ints pads:ints dilations:ints group:int offset_group:int", deform_conv},
    {"AveragePool", POOL, REAL,
     "kernel_shape:ints! " SLIDING " count_include_pad:int@7 ceil_mode:int@10 dilations:ints@19", onnx_pool},
    {"LpPool", POOL, REAL,
     "kernel_shape:ints! " SLIDING " p:float@..1 p:int@2 ceil_mode:int@18 dilations:ints@18", onnx_pool},
    {"MaxPool", POOL " Indices:int64?@8", REAL " bytes@12",
     "kernel_shape:ints! " SLIDING " storage_order:flag@8 ceil_mode:int@10 dilations:ints@10", onnx_pool},
    {"GlobalAveragePool", POOL, REAL, "", onnx_global_pool},
    {"GlobalLpPool", POOL, REAL, "p:float@..1 p:int@2", onnx_global_pool},
    {"GlobalMaxPool", POOL, REAL, "", onnx_global_pool},
    {"MaxUnpool@9", "X:T(3..) I:int64 output_shape:int64(1)? -> output:T", REAL,
     "kernel_shape:ints! strides:ints pads:ints", max_unpool},
    {"Col2Im@18", "input:T(3) image_shape:int64(1) block_shape:int64(1) -> output:T", "T: plain bfloat16",
     "strides:ints pads:ints dilations:ints", col2im},
    {0},
};
/* clang-format on */
