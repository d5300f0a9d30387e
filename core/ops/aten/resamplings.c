/* ops/aten/resamplings.c: operators that resize an image or move its pixels. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* ---- Upsampling. A variant is the number of spatial axes. ---- */

static struct dims scaled_sizes(struct step *step, const struct tensor *input, const struct value *scales)
{
    if (scales->kind != VALUE_LIST)
        cannot_tell(step, "scale_factors is not known");
    int count = variant_of(step);
    EXPECT(step, scales->count == (size_t)count, "scale_factors must have %d entries, but has %zu", count,
           scales->count);
    struct dim *sizes = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++) {
        struct real size = real_mul(step->ctx, real_of_dim(input->shape[i + 2]), real_of_value(scales->items[i]));
        sizes[i] = real_round(step->ctx, size, ROUND_TO_ZERO);
        if (dim_is_unknown(sizes[i]) && !step->reads_data_size)
            no_formula(step);
        if (dim_is_unknown(sizes[i]))
            sizes[i] = any_size(step);
    }
    return (struct dims){count, sizes};
}

static void emit_upsampled(struct step *step, const struct tensor *input, struct dims sizes)
{
    EXPECT(step, sizes.count == variant_of(step), "%A must have %d entries, but has %d", 1, variant_of(step),
           sizes.count);
    need_float_or(step, input, DTYPE_UINT8);
    need_filled(step, input, 1);
    struct dim *shape = copy_of_shape(step, input);
    for (int axis = 2; axis < input->rank; axis++) {
        shape[axis] = sizes.items[axis - 2];
        need_that(step, shape[axis], AT_LEAST, dim_of(1), "%N has size %D at axis %d, which would become %D", input,
                  input->shape[axis], axis, shape[axis]);
    }
    emit_result(step, formatted_like(step, with_shape(step, input, shape, input->rank), input));
}

static const struct tensor *image_argument(struct step *step)
{
    need_rank(step, tensor_argument(step, 0), variant_of(step) + 2, variant_of(step) + 2);
    return tensor_argument(step, 0);
}

static void upsample(struct step *step)
{
    emit_upsampled(step, image_argument(step), dims_argument(step, 1));
}

static void upsample_or_scale(struct step *step)
{
    const struct tensor *input = image_argument(step);
    size_t last = step->count - 1;
    EXPECT(step, given(step, 1) != given(step, last), "give exactly one of %A and %A", 1, (int)last);
    emit_upsampled(step, input,
                   given(step, 1) ? dims_argument(step, 1) : scaled_sizes(step, input, argument(step, last)));
}

/* ---- Grids. A variant is the number of spatial axes, or 0 for either 2 or 3. ---- */

static void grid_sample(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *grid = tensor_argument(step, 1);
    int spatial = variant_of(step);
    need_rank(step, input, spatial ? spatial + 2 : 4, spatial ? spatial + 2 : 5);
    need_rank(step, grid, input->rank, input->rank);
    need_size(step, grid, grid->rank - 1, dim_of(input->rank - 2));
    need_filled(step, input, 2);
    struct dim *shape = copy_of_shape(step, input);
    shape[0] = need_same_size(step, input, 0, grid, 0);
    for (int axis = 2; axis < input->rank; axis++)
        shape[axis] = grid->shape[axis - 1];
    emit_contiguous(step, with_shape(step, input, shape, input->rank));
}

/* `size` is that of the image to be sampled: a batch, channels, and 2 or 3 spatial axes. */
static void affine_grid(struct step *step)
{
    struct tensor image = shape_argument(step, 1);
    EXPECT(step, image.rank == 4 || image.rank == 5, "%A must have 4 or 5 entries, but has %d", 1, image.rank);
    struct dim spatial = dim_of(image.rank - 2);
    struct tensor places = axis_removed(step, &image, 1);
    need_sizes(step, tensor_argument(step, 0), DIMS(image.shape[0], spatial, dim_of(image.rank - 1)));
    emit_contiguous(step, axis_appended(step, &places, spatial, dim_unknown()));
}

/* ---- Shuffles ---- */

enum { CHANNELS_TO_PIXELS, PIXELS_TO_CHANNELS };

static void pixel_shuffle(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 3, MAX_RANK);
    struct dim factor = bounded_argument(step, 1, 1), *shape = copy_of_shape(step, self);
    for (int axis = self->rank - 3; axis < self->rank; axis++) {
        bool channels = axis == self->rank - 3;
        struct dim scale = channels ? dim_mul(step->ctx, factor, factor) : factor;
        bool shrinks = channels == (variant_of(step) == CHANNELS_TO_PIXELS);
        shape[axis] = shrinks ? need_multiple(step, self, axis, scale) : dim_mul(step->ctx, shape[axis], scale);
    }
    emit_result(step, formatted_like(step, with_shape(step, self, shape, self->rank), self));
}

static void channel_shuffle(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 3, MAX_RANK);
    need_multiple(step, self, 1, bounded_argument(step, 1, 1));
    emit_result(step, formatted_like(step, *self, self));
}

#define NEAREST ".vec(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor"
#define BLENDED ".vec(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> Tensor"
#define PLANE "(Tensor self, SymInt[2] output_size, "
#define SCALES "float? scales_h=None, float? scales_w=None) -> Tensor"
#define GRID "(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners) -> Tensor"

const struct aten_row aten_resamplings[] = {
    {"upsample_nearest1d" NEAREST, upsample_or_scale, AS_FIRST, REALS, 0, 1},
    {"upsample_nearest2d" NEAREST, upsample_or_scale, AS_FIRST, REALS, OUT, 2},
    {"upsample_nearest3d" NEAREST, upsample_or_scale, AS_FIRST, REALS, 0, 3},
    {"_upsample_nearest_exact1d" NEAREST, upsample_or_scale, AS_FIRST, REALS, 0, 1},
    {"_upsample_nearest_exact2d" NEAREST, upsample_or_scale, AS_FIRST, REALS, 0, 2},
    {"_upsample_nearest_exact3d" NEAREST, upsample_or_scale, AS_FIRST, REALS, 0, 3},
    {"upsample_linear1d" BLENDED, upsample_or_scale, AS_FIRST, FLOATS, 0, 1},
    {"upsample_bilinear2d" BLENDED, upsample_or_scale, AS_FIRST, REALS, OUT, 2},
    {"upsample_bicubic2d" BLENDED, upsample_or_scale, AS_FIRST, REALS, 0, 2},
    {"upsample_trilinear3d" BLENDED, upsample_or_scale, AS_FIRST, FLOATS, 0, 3},
    {"_upsample_bilinear2d_aa" BLENDED, upsample_or_scale, AS_FIRST, REALS, 0, 2},
    {"_upsample_bicubic2d_aa" BLENDED, upsample_or_scale, AS_FIRST, REALS, 0, 2},
    {"upsample_nearest2d" PLANE SCALES, upsample, AS_FIRST, REALS, OUT, 2},
    {"_upsample_nearest_exact2d" PLANE SCALES, upsample, AS_FIRST, REALS, OUT, 2},
    {"upsample_bilinear2d" PLANE "bool align_corners, " SCALES, upsample, AS_FIRST, REALS, OUT, 2},
    {"upsample_bicubic2d" PLANE "bool align_corners, " SCALES, upsample, AS_FIRST, REALS, 0, 2},
    {"_upsample_bilinear2d_aa" PLANE "bool align_corners, " SCALES, upsample, AS_FIRST, REALS, 0, 2},
    {"_upsample_bicubic2d_aa" PLANE "bool align_corners, " SCALES, upsample, AS_FIRST, REALS, 0, 2},

    {"grid_sampler" GRID, grid_sample, AS_ALL, FLOATS},
    {"grid_sampler_2d" GRID, grid_sample, AS_ALL, FLOATS, OUT, 2},
    {"grid_sampler_3d" GRID, grid_sample, AS_ALL, FLOATS, OUT, 3},
    {"affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor", affine_grid, AS_FIRST, FLOATS},

    {"pixel_shuffle(Tensor self, int upscale_factor) -> Tensor", pixel_shuffle, AS_FIRST, COMPUTED, OUT,
     CHANNELS_TO_PIXELS},
    {"pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor", pixel_shuffle, AS_FIRST, COMPUTED, OUT,
     PIXELS_TO_CHANNELS},
    {"channel_shuffle(Tensor self, SymInt groups) -> Tensor", channel_shuffle, AS_FIRST, COMPUTED, OUT},
    {0},
};
