/* ops/coreml/image.c: operators on the last two axes of images, and on boxes in them. */
#include "ops/coreml/coreml.h"

/* Emits the first input with another height and width. */
static void resized(struct step *step, struct dim height, struct dim width)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, extended(step, input, input->rank - 2, DIMS(height, width)));
}

/* ---- Resizing ---- */

static struct dim upsampled(struct step *step, int back, const char *name)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct value *scale = attribute(step, name);
    struct dim size = scaled_size(step, input->shape[input->rank - back], scale ? scale->real : real_of(1), false);
    return size_from(step, size, 1, name);
}

static void upsample(struct step *step)
{
    struct dim height = upsampled(step, 2, "scale_factor_height");
    resized(step, height, upsampled(step, 1, "scale_factor_width"));
}

static void resize_to_target(struct step *step)
{
    struct dim height = positive_attribute(step, "target_size_height", 1);
    resized(step, height, positive_attribute(step, "target_size_width", 1));
}

/* The last sizes of `shape` are for the last axes, and a 0 keeps one. */
static void resize(struct step *step)
{
    struct tensor tensor = *tensor_argument(step, 0);
    struct dims sizes = sizes_of(step, argument(step, 1), "shape");
    int64_t count = int_attribute(step, "resized_dims", 0);
    EXPECT(step, count >= 0 && count <= sizes.count && sizes.count <= tensor.rank,
           "resized_dims is %l, shape has %d entries and the rank is %d; none may pass the next", count, sizes.count,
           tensor.rank);
    for (int back = 1; back <= count; back++) {
        struct dim size = sizes.items[sizes.count - back];
        if (dim_has_fresh(size) || presume(step, size, NOT_EQUAL, dim_of(0)))
            tensor = with_size(step, &tensor, tensor.rank - back, size);
    }
    result(step, tensor);
}

static void resample(struct step *step)
{
    const struct tensor *grid = tensor_argument(step, 1);
    need_shape(step, 1, DIMS(tensor_argument(step, 0)->shape[0], grid->shape[1], grid->shape[2], dim_of(2)));
    resized(step, grid->shape[1], grid->shape[2]);
}

/* There is one matrix for each image, or one for all. */
static void affine(struct step *step)
{
    enum { COEFFICIENTS = 6 };
    const struct tensor *input = tensor_argument(step, 0), *matrices = tensor_argument(step, 1);
    struct tensor one_each = with_size(step, matrices, 0, input->shape[0]);
    need_shape(step, 1, DIMS(matrices->shape[0], dim_of(COEFFICIENTS)));
    need_broadcasts_to(step, matrices, &one_each);
    struct dim height = positive_attribute(step, "output_height", 0);
    resized(step, height, positive_attribute(step, "output_width", 0));
}

/* ---- Cropping ---- */

static struct dim cropped(struct step *step, struct dim size, const struct dim margins[2])
{
    return size_from(step, dim_sub(step->ctx, size, dim_add(step->ctx, margins[0], margins[1])), 1, "cropping");
}

static void crop(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim height = cropped(step, input->shape[input->rank - 2], coreml_list_attribute(step, "crop_height", 2, 0));
    resized(step, height, cropped(step, last_size(input), coreml_list_attribute(step, "crop_width", 2, 0)));
}

static void crop_resize(struct step *step)
{
    const struct dim *input = tensor_argument(step, 0)->shape, *boxes = tensor_argument(step, 1)->shape;
    struct dim height = positive_attribute(step, "target_height", 1),
               width = positive_attribute(step, "target_width", 1);
    if (opset(step) < COREML_OPSET_17) {
        /* A fifth number in each box names its image. */
        int64_t numbers = need_static(step, boxes[2], "the length of a box");
        need_shape(step, 1, DIMS(boxes[0], dim_of(1), dim_of(numbers == 5 ? 5 : 4), dim_of(1), dim_of(1)));
        if (numbers == 5 && choose(step, (struct comparison){input[0], EQUAL, dim_of(1)}) != YES)
            cannot_tell(
                step, "for boxes that name their images, coremltools' manual and its inference give different shapes");
        result_shaped(step, DIMS(boxes[0], input[0], input[1], height, width));
        return;
    }
    need_shape(step, 1, DIMS(boxes[0], dim_of(4)));
    need_shape(step, 2, DIMS(boxes[0]));
    need_indices_below(step, 2, input[0]);
    result_shaped(step, DIMS(boxes[0], input[1], height, width));
}

/* The boxes run along the middle axis at first, and along the last from iOS 17 on. */
static void non_maximum_suppression(struct step *step)
{
    const struct tensor *boxes = tensor_argument(step, 0), *scores = tensor_argument(step, 1);
    int along = opset(step) < COREML_OPSET_17 ? 1 : 2;
    struct dim batch = need_same_size(step, boxes, 0, scores, 0), most = positive_attribute(step, "max_boxes", 0);
    need_same_size(step, boxes, along, scores, along);
    need_that(step, boxes->shape[3 - along], EQUAL, dim_of(4), "%N is %T, but a box has 4 numbers", boxes, boxes);
    result(step, with_size(step, boxes, along, most));
    result(step, with_size(step, scores, along, most));
    result_shaped(step, DIMS(batch, most));
    if (along == 1)
        result_shaped(step, DIMS(batch));
}

/* ---- Blocks ---- */

static struct dim block_size(struct step *step)
{
    return positive_attribute(step, schema_of(step)->attributes[0].name, 0);
}

static void depth_to_space(struct step *step)
{
    result_depth_to_space(step, block_size(step), 1);
}

static void space_to_depth(struct step *step)
{
    result_space_to_depth(step, block_size(step), 1);
}

static void space_to_batch(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct dim *block = coreml_list_attribute(step, "block_shape", 2, 1),
                     *pads = coreml_list_attribute(step, "paddings", 4, 0);
    struct dim *shape = copy_of_shape(step, tensor_argument(step, 0));
    for (size_t i = 0; i < 2; i++) {
        struct dim padded = dim_add(ctx, shape[2 + i], dim_add(ctx, pads[2 * i], pads[2 * i + 1]));
        shape[2 + i] =
            exact_quotient(step, size_from(step, padded, 1, "padding"), block[i], "the padded size", "the block's");
        shape[0] = dim_mul(ctx, shape[0], block[i]);
    }
    result_shaped(step, (struct dims){4, shape});
}

static void batch_to_space(struct step *step)
{
    const struct dim *block = coreml_list_attribute(step, "block_shape", 2, 1),
                     *crops = coreml_list_attribute(step, "crops", 4, 0);
    struct dim *shape = copy_of_shape(step, tensor_argument(step, 0));
    shape[0] = exact_quotient(step, shape[0], dim_mul(step->ctx, block[0], block[1]), "the batch", "the block's area");
    for (size_t i = 0; i < 2; i++)
        shape[2 + i] = cropped(step, dim_mul(step->ctx, shape[2 + i], block[i]), crops + 2 * i);
    result_shaped(step, (struct dims){4, shape});
}

#define PLANES "x:T(3..) -> y:T", "T: " FLOATS
#define IMAGES "x:T(4) -> y:T", "T: " FLOATS
#define SCALES "scale_factor_height:float scale_factor_width:float"
#define TARGET "target_size_height:int target_size_width:int"
#define SAMPLING " sampling_mode:DEFAULT|STRICT_ALIGN_CORNERS|ALIGN_CORNERS|UNALIGN_CORNERS|OFFSET_CORNERS"
#define WARP                                                                                                           \
    "sampling_mode:string! padding_mode:string! padding_value:float! coordinates_mode:string! align_corners:int!"

/* clang-format off */
const struct schema_row coreml_image[] = {
    {"upsample_nearest_neighbor@5", PLANES, SCALES, upsample},
    {"upsample_bilinear@5", PLANES, SCALES " align_corners:int half_pixel_centers:int@6", upsample},
    {"resize_nearest_neighbor@5", PLANES, TARGET, resize_to_target},
    {"resize_bilinear@5", PLANES, TARGET SAMPLING, resize_to_target},
    {"resize@7", "x:T shape:I(1) -> y:T", "T: " NUMBERS " I: int32 uint32 shorts",
     "resized_dims:int! interpolation_mode:LINEAR|NEAREST_NEIGHBOR" SAMPLING, resize},
    {"resample@5", "x:T(4) coordinates:U(4) -> y:T", "T: " FLOATS " U: int32 float32 float16@6 bytes@7 shorts@7", WARP,
     resample},
    {"affine@5", "x:T(4) transform_matrix:T(2) -> y:T", "T: " FLOATS, "output_height:int! output_width:int! " WARP,
     affine},
    {"crop@5", PLANES, "crop_height:ints! crop_width:ints!", crop},
    {"crop_resize@5", "x:T(4) roi:T(5)@..6 boxes:U(2)@7 box_indices:I?@7 -> y:T",
     "T: " FLOATS " U: " FLOATS " uint16 I: int32 uint16",
     "target_height:int target_width:int normalized_coordinates:int spatial_scale:float box_coordinate_mode:string "
     "pad_value:float@6" SAMPLING, crop_resize},
    {"non_maximum_suppression@5", "boxes:T(3) scores:T(3) -> boxes:T scores:T indices:int32 counts:int32@..6",
     "T: " FLOATS,
     "iou_threshold:float! score_threshold:float!@..6 max_boxes:int! per_class_suppression:int",
     non_maximum_suppression},
    {"depth_to_space@5", IMAGES, "block_size:int!", depth_to_space},
    {"pixel_shuffle@5", IMAGES, "upscale_factor:int!", depth_to_space},
    {"space_to_depth@5", IMAGES, "block_size:int!", space_to_depth},
    {"pixel_unshuffle@6", IMAGES, "downscale_factor:int!", space_to_depth},
    {"space_to_batch@5", IMAGES, "block_shape:ints! paddings:ints!", space_to_batch},
    {"batch_to_space@5", IMAGES, "block_shape:ints! crops:ints!", batch_to_space},
    {0},
};
/* clang-format on */
