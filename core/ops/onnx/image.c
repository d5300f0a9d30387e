/* ops/onnx/image.c: resizing, sampling and regions of interest. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"

#include <math.h>

/* ---- Resizing ---- */

/* Resize takes an empty tensor as one that is left out. */
static bool has_entries(struct step *step, size_t index)
{
    return given(step, index) && !dim_is(element_count(step, tensor_argument(step, index)), 0);
}

static const int *resized_axes(struct step *step, const struct tensor *input, int count, const char *what)
{
    const struct value *axes = attribute(step, "axes");
    EXPECT(step, axes || count == input->rank, "%s has %d entries, but %N has rank %d", what, count, input,
           input->rank);
    return chosen_axes(step, axes, input->rank, count, what);
}

static struct real scale_at(const struct value *scales, int index)
{
    if (scales->kind == VALUE_LIST)
        return scales->items[index]->real;
    return scales->reals ? scales->reals[index] : real_unknown();
}

static struct dim scaled_axis(struct step *step, struct dim size, struct real scale)
{
    bool upsample = variant(step);
    EXPECT(step, !real_is_constant(scale) || (upsample ? scale.factor >= 1 : scale.factor > 0),
           "a scale is %V, but must be %s", value_float(step->ctx, scale), upsample ? "at least 1" : "above 0");
    return scaled_size(step, size, scale, false);
}

static void note_interpolation(struct step *step, const struct tensor *input, const struct tensor *output)
{
    bool cubic = attribute_is(step, "mode", "cubic"), shrinks = false;
    for (int axis = 0; cubic && axis < input->rank; axis++)
        shrinks |= holds(step, output->shape[axis], AT_LEAST, input->shape[axis]) == NO;
    if (cubic ? input->rank != 2 && input->rank != 4 : input->rank < 2 || input->rank > 5)
        note_form(step, formatted(step->ctx, "%s+rank-%d", cubic ? "cubic" : "linear", input->rank));
    else if (shrinks && input->rank == 4 && !flag_attribute(step, "antialias", false) &&
             holds(step, input->shape[1], EQUAL, output->shape[1]) == NO)
        note_form(step, "cubic+channels-last+shrinking");
    else if (cubic)
        note_form(step, "cubic");
}

/* ONNX Runtime interpolates neither across a batch nor across channels, which at rank 4 may come last. */
static void emit_resized(struct step *step, struct tensor output)
{
    static const char changed[] = "mode %s cannot resize axis %d of %N from %D to %D; keep the batch and the channels";
    const struct tensor *input = tensor_argument(step, 0);
    bool interpolates = attribute_is(step, "mode", "linear") || attribute_is(step, "mode", "cubic");
    EXPECT(step, interpolates || !flag_attribute(step, "antialias", false), "antialias needs mode linear or cubic");
    EXPECT(step,
           !flag_attribute(step, "exclude_outside", false) || attribute_is(step, "mode", "cubic") ||
               flag_attribute(step, "antialias", false),
           "exclude_outside needs mode cubic, or antialias");
    if (interpolates)
        note_interpolation(step, input, &output);
    if (interpolates && input->rank >= 4) {
        bool channels_first = input->rank > 4 || holds(step, input->shape[3], EQUAL, output.shape[3]) == NO;
        for (int axis = 0; axis <= channels_first; axis++)
            if (!dim_has_fresh(output.shape[axis]))
                need_that(step, input->shape[axis], EQUAL, output.shape[axis], changed, attribute(step, "mode")->string,
                          axis, input, input->shape[axis], output.shape[axis]);
    }
    result(step, output);
}

static void resize_by_scales(struct step *step, const struct value *scales)
{
    struct tensor tensor = *tensor_argument(step, 0);
    int64_t count = scales->kind == VALUE_LIST ? (int64_t)scales->count
                                               : need_static(step, scales->tensor.shape[0], "the number of scales");
    EXPECT(step, count <= tensor.rank, "scales has %l entries, but %A has rank %d", count, 0, tensor.rank);
    const int *axes = resized_axes(step, tensor_argument(step, 0), (int)count, "scales");
    for (int i = 0; i < count; i++)
        tensor = with_size(step, &tensor, axes[i], scaled_axis(step, tensor.shape[axes[i]], scale_at(scales, i)));
    emit_resized(step, tensor);
}

/* The one scale that keeps the aspect ratio, which is known only for static sizes. */
static struct real common_scale(const struct tensor *input, const int *axes, struct dims sizes, bool smallest)
{
    float common = smallest ? INFINITY : 0;
    for (int i = 0; i < sizes.count; i++) {
        struct dim size = input->shape[axes[i]];
        if (!dim_is_static(size) || !dim_is_static(sizes.items[i]))
            return real_unknown();
        float scale = size.value ? (float)sizes.items[i].value / (float)size.value : 1;
        common = smallest ? fminf(common, scale) : fmaxf(common, scale);
    }
    return real_of(common);
}

static void resize_to_sizes(struct step *step, struct dims sizes)
{
    const struct tensor *input = tensor_argument(step, 0);
    const int *axes = resized_axes(step, input, sizes.count, "sizes");
    bool smallest = attribute_is(step, "keep_aspect_ratio_policy", "not_larger");
    bool keeps_ratio = smallest || attribute_is(step, "keep_aspect_ratio_policy", "not_smaller");
    struct real scale = keeps_ratio ? common_scale(input, axes, sizes, smallest) : real_unknown();
    struct tensor tensor = *input;
    for (int i = 0; i < sizes.count; i++) {
        struct dim size = input->shape[axes[i]];
        need(step, (struct condition){2, {{size, AT_LEAST, dim_of(1)}, {sizes.items[i], EQUAL, dim_of(0)}}},
             "%N is empty at axis %d, so it cannot be resized to %D", input, axes[i], sizes.items[i]);
        if (!keeps_ratio && dim_has_formula(sizes.items[i]))
            need(step, (struct condition){2, {{sizes.items[i], AT_LEAST, dim_of(1)}, {size, EQUAL, dim_of(0)}}},
                 "%N has size %D at axis %d, so it cannot be resized to %D", input, size, axes[i], sizes.items[i]);
        tensor = with_size(step, &tensor, axes[i], keeps_ratio ? scaled_size(step, size, scale, true) : sizes.items[i]);
    }
    emit_resized(step, tensor);
}

static void resize(struct step *step)
{
    size_t scales = opset(step) < 11 ? 1 : 2;
    bool by_scales = has_entries(step, scales), to_sizes = has_entries(step, 3);
    EXPECT(step, by_scales != to_sizes, "it needs either scales or sizes, but has %s", by_scales ? "both" : "neither");
    EXPECT(step,
           to_sizes || !attribute(step, "keep_aspect_ratio_policy") ||
               attribute_is(step, "keep_aspect_ratio_policy", "stretch"),
           "keep_aspect_ratio_policy needs sizes, and not scales");
    if (by_scales)
        resize_by_scales(step, argument(step, scales));
    else
        resize_to_sizes(step, sizes_of(step, argument(step, 3), "sizes"));
}

static void upsample(struct step *step)
{
    if (opset(step) >= 9) {
        resize(step);
    } else if (opset(step) >= 7) {
        resize_by_scales(step, attribute(step, "scales"));
    } else {
        const struct dim *shape = tensor_argument(step, 0)->shape;
        struct dim height = scaled_axis(step, shape[2], attribute(step, "height_scale")->real);
        struct dim width = scaled_axis(step, shape[3], attribute(step, "width_scale")->real);
        result_shaped(step, DIMS(shape[0], shape[1], height, width));
    }
}

/* ---- Sampling ---- */

static void affine_grid(struct step *step)
{
    struct dims size = sizes_of(step, argument(step, 1), "size");
    EXPECT(step, size.count == 4 || size.count == 5, "size has %d entries, but needs 4 or 5", size.count);
    int spatial = size.count - 2;
    need_shape(step, 0, DIMS(size.items[0], dim_of(spatial), dim_of(spatial + 1)));
    struct dim shape[5] = {size.items[0]};
    memcpy(shape + 1, size.items + 2, (size_t)spatial * sizeof *shape);
    shape[spatial + 1] = dim_of(spatial);
    result_shaped(step, (struct dims){size.count, shape});
}

void onnx_grid_sample(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *grid = tensor_argument(step, 1);
    need_rank(step, grid, input->rank, input->rank);
    need_same_size(step, input, 0, grid, 0);
    int spatial = input->rank - 2;
    if (spatial != 2 && (spatial != 3 || attribute_is(step, "mode", "cubic")))
        note_form(step, formatted(step->ctx, "%srank-%d", spatial == 3 ? "cubic+" : "", input->rank));
    need_shape(step, 1, extended(step, grid, spatial + 1, DIMS(dim_of(spatial))));
    result_shaped(step, extended(step, input, 2, (struct dims){spatial, grid->shape + 1}));
}

/* ---- Regions ---- */

static void roi_align(struct step *step)
{
    struct dim regions = tensor_argument(step, 1)->shape[0];
    need_shape(step, 1, DIMS(regions, dim_of(4)));
    need_shape(step, 2, DIMS(regions));
    need_indices_below(step, 2, tensor_argument(step, 0)->shape[0]);
    struct dim height = positive_attribute(step, "output_height", 1),
               width = positive_attribute(step, "output_width", 1);
    result_shaped(step, DIMS(regions, tensor_argument(step, 0)->shape[1], height, width));
}

static void max_roi_pool(struct step *step)
{
    struct dim regions = tensor_argument(step, 1)->shape[0];
    need_shape(step, 1, DIMS(regions, dim_of(5)));
    struct dims pooled = sizes_of(step, attribute(step, "pooled_shape"), "pooled_shape");
    need_entries(step, pooled, 2, "pooled_shape");
    result_shaped(step, DIMS(regions, tensor_argument(step, 0)->shape[1], pooled.items[0], pooled.items[1]));
}

static void non_max_suppression(struct step *step)
{
    const struct dim *scores = tensor_argument(step, 1)->shape;
    need_shape(step, 0, DIMS(scores[0], scores[2], dim_of(4)));
    struct dim most = integer_input(step, 2, 0);
    result_shaped(step, DIMS(dim_is_static(most) && most.value <= 0 ? dim_of(0) : any_size(step), dim_of(3)));
}

static void decode_image(struct step *step)
{
    struct dim channels = dim_of(attribute_is(step, "pixel_format", "Grayscale") ? 1 : 3);
    result_shaped(step, DIMS(any_size(step), any_size(step), channels));
}

#define REAL "T: floats bfloat16@22"

/* clang-format off */
const struct schema_row onnx_image[] = {
    {"Resize@10", "X:T scales:float32(1)@..10 roi:U@11..12 scales:float32(1)@11..12 roi:U?@13 scales:float32(1)?@13 "
     "sizes:int64(1)?@11 -> Y:T", "T: plain bfloat16@13 U: floats",
     "mode:nearest|linear|cubic coordinate_transformation_mode:half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
     "align_corners|asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize@11 cubic_coeff_a:float@11 exclude_outside:flag@11 "
     "extrapolation_value:float@11 nearest_mode:round_prefer_floor|round_prefer_ceil|floor|ceil@11 antialias:flag@18 "
     "axes:ints@18 keep_aspect_ratio_policy:stretch|not_larger|not_smaller@18", resize},
    {"Upsample@..9", "X:T(4)@..6 X:T@7 scales:float32(1)@9 -> Y:T", "T: floats index bool plain@7",
     "mode:nearest|bilinear@..6 mode:nearest|linear|cubic@7 height_scale:float!@..6 "
     "width_scale:float!@..6 scales:floats!@7..8", upsample, true},
    {"AffineGrid@20", "theta:T size:int64(1) -> grid:T", "T: floats bfloat16", "align_corners:int", affine_grid},
    {"GridSample@16", "X:T(4)@..19 X:T(3..)@20 grid:U -> Y:T", "T: plain bfloat16@22 U: floats bfloat16@22",
     "align_corners:int padding_mode:zeros|border|reflection mode:bilinear|nearest|bicubic@..19 "
     "mode:linear|nearest|cubic@20", onnx_grid_sample},
    {"RoiAlign@10", "X:T(4) rois:T(2) batch_indices:int64 -> Y:T", REAL,
     "mode:avg|max output_height:int output_width:int sampling_ratio:int spatial_scale:float "
     "coordinate_transformation_mode:string@16", roi_align},
    {"MaxRoiPool", "X:T(4)^0 rois:T(2) -> Y:T", REAL, "pooled_shape:ints! spatial_scale:float", max_roi_pool},
    {"NonMaxSuppression@10", "boxes:float32 scores:float32(3) max_output_boxes_per_class:int64? iou_threshold:float32? "
     "score_threshold:float32? -> selected_indices:int64", "", "center_point_box:flag", non_max_suppression},
    {"ImageDecoder@20", "encoded_stream:uint8(1) -> image:uint8", "", "pixel_format:RGB|BGR|Grayscale", decode_image},
    {0},
};
/* clang-format on */
