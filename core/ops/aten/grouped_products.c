/* ops/aten/grouped_products.c: a matrix product for each of several groups, as a mixture of experts does. */
#include "ops/aten/scales.h"

#include "ops/aten/strides.h"

/* How many elements fill the 16 bytes to which the kernels align rows. */
static int64_t alignment_of(enum dtype dtype)
{
    return 128 / dtype_bits(dtype);
}

/* The rows or the columns must be packed, and aligned. */
static void need_aligned_matrices(struct step *step, const struct tensor *matrices)
{
    if (!matrices->strides)
        cannot_tell(step, "the strides of %N are not known, and must be aligned", matrices);
    struct dim unit = dim_of(alignment_of(matrices->dtype));
    for (int packed = matrices->rank - 2, other = packed + 1; packed < matrices->rank; packed++, other--) {
        struct dim stride = matrices->strides[other];
        if (holds(step, matrices->strides[packed], EQUAL, dim_of(1)) != YES ||
            holds(step, stride, AT_LEAST, matrices->shape[packed]) == NO)
            continue;
        need_that(step, stride, AT_LEAST, matrices->shape[packed], "the elements of %N overlap; use contiguous",
                  matrices);
        need_that(step, dim_mod(step->ctx, stride, unit), EQUAL, dim_of(0),
                  "%N has stride %D at axis %d, but needs a multiple of %D", matrices, stride, other, unit);
        return;
    }
    refuse(step, "%N is %T, but its rows or its columns must be packed; use contiguous", matrices, matrices);
}

/* A factor of rank 3 has a matrix for each group, and `offs` cuts one of rank 2 into groups. Returns their number. */
static struct dim count_groups(struct step *step, const struct tensor *left, const struct tensor *right)
{
    int index = variant_of(step);
    const struct tensor *offsets = optional_tensor_argument(step, (size_t)index);
    if (left->rank == 3 && right->rank == 3) {
        EXPECT(step, !offsets, "%A must be None, as %N and %N both have rank 3", index, left, right);
        return need_same_size(step, left, 0, right, 0);
    }
    EXPECT(step, offsets, "%A is needed, as %N has rank 2", index, left->rank == 2 ? left : right);
    need_rank(step, offsets, 1, 1);
    need_dtype(step, offsets, DTYPE_INT32);
    return left->rank == right->rank ? offsets->shape[0]
                                     : need_same_size(step, left->rank == 3 ? left : right, 0, offsets, 0);
}

/* The variant is the position of `offs`, which `bias` follows. The result's rows are padded to the alignment. */
static struct tensor grouped_shape(struct step *step, enum dtype dtype)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    EXPECT(step, !given(step, (size_t)variant_of(step) + 1), "%A must be None; add it afterwards",
           variant_of(step) + 1);
    need_rank(step, left, 2, 3);
    need_rank(step, right, 2, 3);
    if (left->rank == 3 || right->rank == 3)
        need_same_size(step, left, left->rank - 1, right, right->rank - 2);
    struct dim groups = count_groups(step, left, right);
    struct dim rows = left->shape[left->rank - 2], columns = last_size(right);
    struct tensor result =
        left->rank == right->rank ? SHAPED(step, groups, rows, columns) : SHAPED(step, rows, columns);
    struct tensor padded = with_size(step, &result, result.rank - 1, rounded_up(step, columns, alignment_of(dtype)));
    result.strides = off_cpu(left) ? NULL : contiguous(step, padded).strides;
    result.dtype = dtype;
    return result;
}

/* Two factors of rank 2 share their depth out among the groups. */
static void emit_grouped(struct step *step, struct tensor result, struct dim depth)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    need_aligned_matrices(step, left);
    need_aligned_matrices(step, right);
    struct tensor counted = left->rank == 2 && right->rank == 2 ? axis_removed(step, &result, 0) : result;
    count_products(step, &counted, depth);
    emit_typed(step, result, result.dtype);
}

static void grouped_product(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0);
    need_same_dtype(step, left, tensor_argument(step, 1));
    need_dtype_in(step, 0, left->dtype, KERNEL_FLOATS);
    need_dtype_in(step, 4, dtype_argument(step, 4, left->dtype), DTYPES(left->dtype));
    struct tensor result = grouped_shape(step, left->dtype);
    emit_grouped(step, result, last_size(left));
}

/* ---- With scales ---- */

/* `side` is the position of the factor that they are for. Where `offs` cuts one into blocks, it decides their number.
 */
static void need_group_scales(struct step *step, const struct tensor *scales, int side, enum recipe recipe,
                              const struct tensor *result)
{
    const struct tensor *factor = tensor_argument(step, (size_t)side);
    struct dim rows = factor->shape[factor->rank - 2 + side];
    need_dtype(step, scales, recipe == BY_ROW ? DTYPE_FLOAT32 : DTYPE_FLOAT8_E8M0FNU);
    if (factor->rank == 3) {
        struct dim each = recipe == BY_ROW ? rows : tiled_scale_count(step, rows, scaled_depth(step), 32);
        need_sizes(step, scales, DIMS(factor->shape[0], each));
        need_packed_rows(step, scales);
        return;
    }
    need_contiguous(step, scales);
    if (recipe == BY_ROW) {
        need_sizes(step, scales, DIMS(result->rank == 3 ? dim_mul(step->ctx, result->shape[0], rows) : rows));
    } else {
        need_rank(step, scales, 2, 2);
        assume(step, "%N has a scale for each block of the groups that %A gives", scales, variant_of(step));
    }
}

static void emit_scaled(struct step *step, const struct tensor *const scales[2], enum recipe recipe, size_t dtype_index)
{
    need_dtype_in(step, dtype_index, dtype_argument(step, dtype_index, DTYPE_BFLOAT16), DTYPES(DTYPE_BFLOAT16));
    struct tensor result = grouped_shape(step, DTYPE_BFLOAT16);
    struct dim depth = scaled_depth(step);
    need_rows_and_columns(step);
    for (int side = 0; side < 2; side++)
        need_group_scales(step, scales[side], side, recipe, &result);
    emit_grouped(step, result, depth);
}

static void scaled_grouped_product(struct step *step)
{
    const struct tensor *scales[] = {tensor_argument(step, 2), tensor_argument(step, 3)};
    need_dtype_in(step, 0, tensor_argument(step, 0)->dtype, DTYPES(DTYPE_FLOAT8_E4M3FN, DTYPE_FLOAT8_E4M3FNUZ));
    need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 1));
    EXPECT(step, !given(step, 6), "%A must be None", 6);
    emit_scaled(step, scales, scales[0]->dtype == DTYPE_FLOAT8_E8M0FNU ? BY_32 : BY_ROW, 7);
}

static void scaled_grouped_product_by_recipe(struct step *step)
{
    enum recipe recipe = recipe_argument(step, 3);
    if (recipe != recipe_argument(step, 6) || (recipe != BY_ROW && recipe != BY_32))
        cannot_tell(step, "there is no rule for groups with %A, %V, and %A, %V", 3, argument(step, 3), 6,
                    argument(step, 6));
    for (size_t index = 4; recipe == BY_32 && index <= 7; index += 3)
        need_tiled_swizzle(step, index);
    need_usual_contraction(step, 11);
    const struct tensor *scales[] = {tensors_argument(step, 2).items[0], tensors_argument(step, 5).items[0]};
    emit_scaled(step, scales, recipe, 10);
}

const struct aten_row aten_grouped_products[] = {
    {"_grouped_mm(Tensor self, Tensor mat2, Tensor? offs=None, Tensor? bias=None, ScalarType? out_dtype=None) -> "
     "Tensor",
     grouped_product, AS_FIRST, FLOATS, 0, 2},
    {"_scaled_grouped_mm(Tensor self, Tensor mat2, Tensor scale_a, Tensor scale_b, Tensor? offs=None, Tensor? "
     "bias=None, "
     "Tensor? scale_result=None, ScalarType? out_dtype=None, bool use_fast_accum=False) -> Tensor",
     scaled_grouped_product, AS_FIRST, STORED, 0, 4},
    {"_scaled_grouped_mm_v2(Tensor self, Tensor mat2, " SCALES_AND_RECIPES "Tensor? offs=None, Tensor? bias=None, "
     "ScalarType? out_dtype=None, int[] contraction_dim=[], bool use_fast_accum=False) -> Tensor",
     scaled_grouped_product_by_recipe, AS_FIRST, STORED, 0, 8},
    {0},
};

/* ---- What transformers exports where _grouped_mm cannot be traced: a loop over the experts ---- */

static struct tensor experts_shape(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    const struct tensor *offsets = tensor_argument(step, 2);
    need_rank(step, input, 2, 2);
    need_rank(step, weight, 3, 3);
    need_rank(step, offsets, 1, 1);
    need_same_dtype(step, input, weight);
    need_index_dtype(step, offsets);
    need_same_size(step, offsets, 0, weight, 0);
    struct tensor result = SHAPED(step, input->shape[0], weight->shape[2]);
    count_products(step, &result, need_same_size(step, input, 1, weight, 1));
    return result;
}

static void experts(struct step *step)
{
    emit_contiguous(step, experts_shape(step));
}

static void experts_backward(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *gradient = tensor_argument(step, 3);
    struct tensor result = experts_shape(step);
    need_same_dtype(step, input, gradient);
    need_sizes(step, gradient, shape_of(&result));
    count_products(step, &result, input->shape[1]);
    emit_result(step, compacted(step, input));
    emit_result(step, compacted(step, tensor_argument(step, 1)));
}

const struct aten_row transformers_products[] = {
    {"grouped_mm_fallback(Tensor input, Tensor weight, Tensor offs) -> Tensor", experts, AS_FIRST, NUMBERS,
     ANY_DEVICES},
    {"grouped_mm_fallback_backward(Tensor input, Tensor weight, Tensor offs, Tensor grad_output) -> (Tensor, Tensor)",
     experts_backward, AS_FIRST, NUMBERS, ANY_DEVICES},
    {0},
};
