/* ops/aten/regions.c: torchvision's operators on boxes, and its deformable convolution. */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"

static void suppress(struct step *step)
{
    const struct tensor *boxes = tensor_argument(step, 0), *scores = tensor_argument(step, 1);
    need_rank(step, boxes, 2, 2);
    need_rank(step, scores, 1, 1);
    need_size(step, boxes, 1, dim_of(4));
    need_same_size(step, boxes, 0, scores, 0);
    emit_typed(step, contiguous(step, SHAPED(step, size_up_to(step, element_count(step, scores)))), DTYPE_INT64);
}

/* With the variant 1, each cell of the result has channels of its own. A second result says where each element is from.
 */
static void pool_regions(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *boxes = tensor_argument(step, 1);
    struct dim height = bounded_argument(step, 3, 1), width = bounded_argument(step, 4, 1);
    need_rank(step, input, 4, 4);
    need_rank(step, boxes, 2, 2);
    need_size(step, boxes, 1, dim_of(5));
    struct dim channels =
        variant_of(step) ? need_multiple(step, input, 1, dim_mul(step->ctx, height, width)) : input->shape[1];
    struct tensor result = contiguous(step, SHAPED(step, boxes->shape[0], channels, height, width));
    emit_result(step, result);
    if (step->operation->signature->return_count > 1)
        emit_typed(step, result, DTYPE_INT32);
}

enum { INPUT, WEIGHT, OFFSET, MASK, BIAS, STRIDES, PADDINGS = 7, DILATIONS = 9, GROUPS = 11, OFFSET_GROUPS, USE_MASK };

static void deformable_convolution(struct step *step)
{
    const struct tensor *input = tensor_argument(step, INPUT), *weight = tensor_argument(step, WEIGHT);
    struct window windows[2];
    need_rank(step, input, 4, 4);
    need_rank(step, weight, 4, 4);
    for (size_t axis = 0; axis < 2; axis++) {
        struct dim padding = bounded_argument(step, PADDINGS + axis, 0);
        windows[axis] = (struct window){.stride = dim_argument(step, STRIDES + axis),
                                        .dilation = dim_argument(step, DILATIONS + axis),
                                        .before = padding,
                                        .after = padding};
    }
    struct tensor result = convolution_shape(step, input, weight, windows, dim_argument(step, GROUPS), false);
    struct dim groups = bounded_argument(step, OFFSET_GROUPS, 1);
    struct dim taps = dim_mul(step->ctx, groups, dim_product(step->ctx, weight->shape + 2, 2));
    struct tensor offsets = with_size(step, &result, 1, dim_mul(step->ctx, taps, dim_of(2))),
                  mask = with_size(step, &result, 1, taps);
    need_multiple(step, input, 1, groups);
    need_sizes(step, tensor_argument(step, OFFSET), shape_of(&offsets));
    if (bool_argument(step, USE_MASK))
        need_sizes(step, tensor_argument(step, MASK), shape_of(&mask));
    need_same_dtype(step, input, tensor_argument(step, MASK));
    need_element_count(step, tensor_argument(step, BIAS), weight->shape[0]);
    emit_contiguous(step, result);
}

#define POOLED "(Tensor input, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width"

const struct aten_row torchvision_regions[] = {
    {"nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor", suppress, AS_ALL, FLOATS},
    {"roi_align" POOLED ", int sampling_ratio, bool aligned) -> Tensor", pool_regions, AS_ALL, FLOATS},
    {"roi_pool" POOLED ") -> (Tensor, Tensor)", pool_regions, AS_ALL, FLOATS},
    {"ps_roi_align" POOLED ", int sampling_ratio) -> (Tensor, Tensor)", pool_regions, AS_ALL, FLOATS, 0, 1},
    {"ps_roi_pool" POOLED ") -> (Tensor, Tensor)", pool_regions, AS_ALL, FLOATS, 0, 1},
    {"deform_conv2d(Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, SymInt stride_h, SymInt "
     "stride_w, "
     "SymInt pad_h, SymInt pad_w, SymInt dilation_h, SymInt dilation_w, SymInt groups, SymInt offset_groups, bool "
     "use_mask) -> Tensor",
     deformable_convolution, AS_ALL, FLOATS},
    {0},
};
