/* ops/aten/scales.c: products of float8 and float4 matrices, with scales for the whole, for rows or for blocks. */
#include "ops/aten/scales.h"

#include "ops/aten/strides.h"

struct dim scaled_depth(struct step *step)
{
    for (size_t index = 0; index < 2; index++)
        need_dtype_in(step, index, tensor_argument(step, index)->dtype,
                      DTYPES(DTYPE_FLOAT8_E4M3FN, DTYPE_FLOAT8_E5M2, DTYPE_FLOAT8_E4M3FNUZ, DTYPE_FLOAT8_E5M2FNUZ,
                             DTYPE_FLOAT4_E2M1FN_X2));
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    bool pairs = left->dtype == DTYPE_FLOAT4_E2M1FN_X2;
    if (pairs || right->dtype == DTYPE_FLOAT4_E2M1FN_X2)
        need_same_dtype(step, left, right);
    return dim_mul(step->ctx, last_size(left), dim_of(1 + pairs));
}

void need_rows_and_columns(struct step *step)
{
    for (size_t index = 0; index < 2; index++) {
        const struct tensor *matrices = tensor_argument(step, index);
        int packed = matrices->rank - 1 - (int)index;
        if (!matrices->strides)
            cannot_tell(step, "the strides of %N are not known, and its axis %d must be packed", matrices, packed);
        need_that(step, matrices->strides[packed], EQUAL, dim_of(1), "%N must be %s, but has stride %D at axis %d",
                  matrices, index ? "column-major" : "row-major", matrices->strides[packed], packed);
    }
}

struct dim tiled_scale_count(struct step *step, struct dim rows, struct dim depth, int64_t block)
{
    struct dim blocks = dim_ceildiv(step->ctx, depth, dim_of(block));
    return dim_mul(step->ctx, rounded_up(step, rows, 128), rounded_up(step, blocks, 4));
}

enum recipe recipe_argument(struct step *step, size_t index)
{
    struct dims recipes = dims_argument(step, index);
    size_t scales = some_tensors_argument(step, index - 1).count;
    EXPECT(step, (size_t)recipes.count == scales, "%A has %d entries, but %A has %zu", (int)index, recipes.count,
           (int)index - 1, scales);
    int64_t recipe = need_static(step, recipes.items[0], "the recipe");
    if (recipe < 0 || recipe >= RECIPE_COUNT || recipes.count > 1 + (recipe == BY_16) ||
        (recipes.count > 1 && !dim_is(recipes.items[1], BY_TENSOR)))
        cannot_tell(step, "there is no rule for the scales of %A, which is %V", (int)index, argument(step, index));
    return (enum recipe)recipe;
}

void need_tiled_swizzle(struct step *step, size_t index)
{
    struct dims swizzles = dims_argument(step, index);
    if (!swizzles.count || !dim_is(swizzles.items[0], 1))
        cannot_tell(step, "%A is %V, and only SWIZZLE_32_4_4 has a rule", (int)index, argument(step, index));
}

void need_usual_contraction(struct step *step, size_t index)
{
    if (dims_argument(step, index).count)
        cannot_tell(step, "there is no rule for a product with %A", (int)index);
}

/* ---- What both versions check ---- */

/* The result's shape. The variant is the position of `bias`. */
static struct tensor scaled_shape(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    const struct tensor *bias = optional_tensor_argument(step, (size_t)variant_of(step));
    need_rank(step, left, 2, 2);
    need_rank(step, right, 2, 2);
    need_same_size(step, left, 1, right, 0);
    if (bias)
        need_element_count(step, bias, right->shape[1]);
    if (is_on(left, "cuda") || is_on(left, "xpu")) {
        need_rows_and_columns(step);
        need_multiple(step, left, 1, dim_of(16));
        need_multiple(step, right, 1, dim_of(16));
    }
    struct tensor result = SHAPED(step, left->shape[0], right->shape[1]);
    count_products(step, &result, scaled_depth(step));
    return contiguous(step, result);
}

static void need_one_scale(struct step *step, const struct tensor *scale)
{
    need_dtype(step, scale, DTYPE_FLOAT32);
    need_element_count(step, scale, dim_of(1));
}

static void need_tiled_scales(struct step *step, const struct tensor *scales, struct dim rows, int64_t block)
{
    if (is_on(scales, "xpu"))
        cannot_tell(step, "there is no rule for the scales of blocks on %s", scales->device);
    need_dtype(step, scales, block == 16 ? DTYPE_FLOAT8_E4M3FN : DTYPE_FLOAT8_E8M0FNU);
    need_element_count(step, scales, tiled_scale_count(step, rows, scaled_depth(step), block));
    need_contiguous(step, scales);
}

/* ---- The first version, in which the scales' shapes say what they are for ---- */

/* How many rows, columns and terms of the sum share a float32 scale; 0 for all. */
static const struct tiling {
    int64_t rows, columns, depth;
} tilings[] = {{0, 0, 0}, {1, 1, 0}, {1, 128, 128}, {1, 1, 128}, {128, 1, 128}};

static struct dim tile_count(struct step *step, struct dim size, int64_t tile)
{
    return tile ? dim_ceildiv(step->ctx, size, dim_of(tile)) : dim_of(1);
}

static void need_float_scales(struct step *step, const struct tensor *result)
{
    const struct tensor *a = tensor_argument(step, 2), *b = tensor_argument(step, 3);
    if (a->rank != 2 || b->rank != 2) {
        need_one_scale(step, a);
        need_one_scale(step, b);
        return;
    }
    need_dtype(step, a, DTYPE_FLOAT32);
    need_dtype(step, b, DTYPE_FLOAT32);
    bool possible = false;
    for (const struct tiling *tiling = tilings; tiling < tilings + COUNT(tilings); tiling++) {
        struct dim depth = tile_count(step, tensor_argument(step, 0)->shape[1], tiling->depth);
        struct tensor for_a = SHAPED(step, tile_count(step, result->shape[0], tiling->rows), depth);
        struct tensor for_b = SHAPED(step, depth, tile_count(step, result->shape[1], tiling->columns));
        enum truth fits = truth_and(shapes_agree(step, a, &for_a), shapes_agree(step, b, &for_b));
        if (fits == YES)
            return;
        possible |= fits == UNKNOWN;
    }
    if (possible)
        cannot_tell(step, "sizes decide whether %N and %N are for the whole, for rows or for blocks", a, b);
    refuse(step, "%N is %T and %N is %T; give one element each, or [%D, 1] and [1, %D], or one for each block of 128",
           a, a, b, b, result->shape[0], result->shape[1]);
}

static void scaled_product(struct step *step)
{
    struct tensor result = scaled_shape(step);
    enum dtype scale = tensor_argument(step, 2)->dtype;
    if (scale == DTYPE_FLOAT8_E4M3FN || scale == DTYPE_FLOAT8_E8M0FNU) {
        for (size_t side = 0; side < 2; side++)
            need_tiled_scales(step, tensor_argument(step, 2 + side), result.shape[side],
                              scale == DTYPE_FLOAT8_E4M3FN ? 16 : 32);
    } else {
        need_float_scales(step, &result);
    }
    if (given(step, 5))
        need_one_scale(step, tensor_argument(step, 5));
    emit_typed(step, result, dtype_argument(step, 6, call_of(step)->dtype));
}

/* ---- The second, which names a recipe for each side ---- */

static void need_block_scales(struct step *step, const struct tensor *scales, struct dim rows, bool square)
{
    struct dim blocks = dim_floordiv(step->ctx, scaled_depth(step), dim_of(128));
    struct tensor wanted = square
                               ? SHAPED(step, rounded_up(step, blocks, 4), dim_floordiv(step->ctx, rows, dim_of(128)))
                               : SHAPED(step, rows, blocks);
    need_dtype(step, scales, DTYPE_FLOAT32);
    need_sizes(step, scales, shape_of(&wanted));
    if (scales->strides)
        need(step, (struct condition){2, {{scales->strides[0], EQUAL, dim_of(1)}, {wanted.shape[0], EQUAL, dim_of(1)}}},
             "%N must be column-major, but has stride %D at axis 0", scales, scales->strides[0]);
}

/* `index` is the position of the scales, which their recipes and swizzles follow. */
static void need_recipe(struct step *step, size_t index, enum recipe recipe, struct dim rows)
{
    struct tensors scales = tensors_argument(step, index);
    if (recipe == BY_TENSOR) {
        need_one_scale(step, scales.items[0]);
    } else if (recipe == BY_ROW) {
        need_dtype(step, scales.items[0], DTYPE_FLOAT32);
        need_rank(step, scales.items[0], 2, 2);
        need_element_count(step, scales.items[0], rows);
        need_packed_rows(step, scales.items[0]);
    } else if (recipe == BY_16 || recipe == BY_32) {
        need_tiled_swizzle(step, index + 2);
        need_tiled_scales(step, scales.items[0], rows, recipe == BY_16 ? 16 : 32);
    } else {
        need_block_scales(step, scales.items[0], rows, recipe == BY_128_SQUARE);
    }
    if (scales.count > 1)
        need_one_scale(step, scales.items[1]);
}

static void scaled_product_by_recipe(struct step *step)
{
    need_usual_contraction(step, 10);
    struct tensor result = scaled_shape(step);
    enum recipe a = recipe_argument(step, 3), b = recipe_argument(step, 6);
    if (a >= BY_128 && b >= BY_128 ? a != BY_128 && b != BY_128 : a != b)
        cannot_tell(step, "it is not known whether a kernel takes %A, %V, with %A, %V", 3, argument(step, 3), 6,
                    argument(step, 6));
    need_recipe(step, 2, a, result.shape[0]);
    need_recipe(step, 5, b, result.shape[1]);
    if (a == BY_ROW)
        need_size(step, tensors_argument(step, 2).items[0], 0, result.shape[0]);
    emit_typed(step, result, dtype_argument(step, 9, call_of(step)->dtype));
}

const struct aten_row aten_scales[] = {
    {"_scaled_mm(Tensor self, Tensor mat2, Tensor scale_a, Tensor scale_b, Tensor? bias=None, Tensor? "
     "scale_result=None, "
     "ScalarType? out_dtype=None, bool use_fast_accum=False) -> Tensor",
     scaled_product, AS_FIRST, STORED, 0, 4},
    {"_scaled_mm_v2(Tensor self, Tensor mat2, " SCALES_AND_RECIPES
     "Tensor? bias, ScalarType? out_dtype, int[] contraction_dim=[], bool use_fast_accum=False) -> Tensor",
     scaled_product_by_recipe, AS_FIRST, STORED, 0, 8},
    {0},
};
