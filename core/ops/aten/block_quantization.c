/* ops/aten/block_quantization.c: torchao's quantising, in which a block of any shape shares a scale. */
#include "ops/aten/quantization.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* The dtype at `index`, which `quant_min` and `quant_max` follow. */
static enum dtype quantized_dtype_argument(struct step *step, size_t index)
{
    enum dtype dtype = dtype_argument(step, index, DTYPE_UNKNOWN);
    if (dtype_bits(dtype) < 8)
        cannot_tell(step, "there is no rule for %Y; store it in int8, with a narrower range", dtype);
    need_dtype_in(step, index, dtype,
                  DTYPES(DTYPE_INT8, DTYPE_UINT8, DTYPE_INT16, DTYPE_INT32, DTYPE_FLOAT8_E4M3FN, DTYPE_FLOAT8_E5M2,
                         DTYPE_FLOAT8_E4M3FNUZ, DTYPE_FLOAT8_E5M2FNUZ));
    need_range_within(step, index + 1, dtype);
    return dtype;
}

/* For a call that clamps to that range in float16. */
static void need_range_in_half(struct step *step, size_t index)
{
    need_range_within(step, index + 1, DTYPE_FLOAT16);
    EXPECT(step,
           dtype_argument(step, index, DTYPE_UNKNOWN) != DTYPE_INT32 ||
               (given(step, index + 1) && given(step, index + 2)),
           "the range of int32 does not fit in float16; give %A and %A", (int)index + 1, (int)index + 2);
}

/* A tensor with an element for each block of the first argument. `index` is the position of `block_size`. */
static struct tensor blocks_of(struct step *step, size_t index)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims block = dims_argument(step, index);
    EXPECT(step, block.count == input->rank, "%A has %d entries, but %N is %T", (int)index, block.count, input, input);
    struct dim *counts = copy_of_shape(step, input);
    for (int axis = 0; axis < input->rank; axis++) {
        if (holds(step, block.items[axis], AT_LEAST, dim_of(1)) == NO)
            cannot_tell(step, "there is no rule for an entry of %A that is less than 1", (int)index);
        counts[axis] =
            dim_same(block.items[axis], counts[axis]) ? dim_of(1) : need_multiple(step, input, axis, block.items[axis]);
    }
    return with_shape(step, input, counts, input->rank);
}

/* Only a contiguous input is sure to give a contiguous result. */
static void emit_shaped(struct step *step, struct tensor result, enum dtype dtype)
{
    result.strides = is_contiguous(step, tensor_argument(step, 0)) ? contiguous(step, result).strides : NULL;
    emit_typed(step, result, dtype);
}

static void need_one_for_each_block(struct step *step)
{
    struct tensor blocks = blocks_of(step, 1);
    for (size_t index = 2; index <= 3 && given(step, index); index++) {
        need_dtype_among(step, tensor_argument(step, index), ORDERED);
        need_element_count(step, tensor_argument(step, index), element_count(step, &blocks));
    }
}

static void quantize(struct step *step)
{
    need_dtype_in(step, 0, tensor_argument(step, 0)->dtype, KERNEL_FLOATS);
    need_one_for_each_block(step);
    enum dtype scaled = promoted_pair(
        step, tensor_argument(step, 0)->dtype,
        dtype_among(tensor_argument(step, 2)->dtype, FLOATS) ? tensor_argument(step, 2)->dtype : DTYPE_FLOAT32);
    if (promoted_pair(step, scaled, tensor_argument(step, 3)->dtype) == DTYPE_FLOAT16)
        need_range_in_half(step, 4);
    emit_shaped(step, *tensor_argument(step, 0), quantized_dtype_argument(step, 4));
}

static void dequantize(struct step *step)
{
    enum dtype dtype = dtype_argument(step, 7, DTYPE_FLOAT32);
    need_dtype(step, tensor_argument(step, 0), quantized_dtype_argument(step, 4));
    need_dtype_in(step, 7, dtype, KERNEL_FLOATS);
    need_one_for_each_block(step);
    emit_shaped(step, *tensor_argument(step, 0), dtype);
}

/* Without `keepdim`, an axis goes if one block of several elements covers it. Blocks of one element reduce all axes. */
static struct tensor without_covered_axes(struct step *step, const struct tensor *blocks)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims block = dims_argument(step, 2);
    axis_set covered = 0;
    for (int axis = 0; axis < input->rank; axis++) {
        enum truth whole = dim_is(block.items[axis], 1)
                               ? NO
                               : choose(step, (struct comparison){blocks->shape[axis], EQUAL, dim_of(1)});
        if (whole == YES)
            whole = choose(step, (struct comparison){block.items[axis], AT_LEAST, dim_of(2)});
        if (whole == UNKNOWN)
            cannot_tell(step, "data decides whether one block covers axis %d of %N", axis, input);
        covered |= (axis_set)(whole == YES) << axis;
    }
    return reduce_shape(step, blocks, covered, false);
}

/* PyTorch reduces all axes where it is given none. */
static bool has_blocks_of_one(struct step *step, size_t index)
{
    struct dims block = dims_argument(step, index);
    struct dim elements = dim_product(step->ctx, block.items, (size_t)block.count);
    return choose(step, (struct comparison){elements, AT_LEAST, dim_of(2)}) == NO;
}

static struct tensor kept_blocks(struct step *step, size_t index)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct tensor blocks = blocks_of(step, index);
    struct dims block = dims_argument(step, index);
    struct dim each = dim_product(step->ctx, block.items, (size_t)block.count), count = element_count(step, &blocks);
    need(step, (struct condition){2, {{each, AT_LEAST, dim_of(2)}, {count, EQUAL, dim_of(1)}}},
         "%A gives blocks of one element, so %N must have one, but is %T", (int)index, input, input);
    return blocks;
}

static void choose_parameters(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int mapping =
        choice_argument(step, 1, (const char *const[]){"ASYMMETRIC", "SYMMETRIC", "SYMMETRIC_NO_CLIPPING_ERR", NULL});
    if (!given(step, 6))
        need_dtype_among(step, input, FLOATS);
    if (input->dtype == DTYPE_FLOAT16 && !mapping)
        need_range_in_half(step, 3);
    if (!dtype_among(input->dtype, FLOATS) || dtype_among(quantized_dtype_argument(step, 3), FLOAT8S))
        cannot_tell(step, "there is a rule only for floats that are to become integers");
    struct tensor blocks = bool_argument(step, 9) ? kept_blocks(step, 2) : blocks_of(step, 2);
    if (!bool_argument(step, 9))
        blocks = has_blocks_of_one(step, 2) ? tensor_of(step, NULL, 0) : without_covered_axes(step, &blocks);
    emit_shaped(step, blocks, dtype_argument(step, 7, input->dtype));
    emit_shaped(step, blocks, dtype_argument(step, 8, mapping ? input->dtype : DTYPE_INT32));
}

/* ---- float8 ---- */

static void choose_float8_scales(struct step *step)
{
    need_dtype_in(step, 3, dtype_argument(step, 3, DTYPE_FLOAT32), DTYPES(DTYPE_FLOAT32, DTYPE_FLOAT8_E8M0FNU));
    emit_shaped(step, kept_blocks(step, 1), DTYPE_FLOAT32);
}

/* Each scale is repeated over its block. The variant is the result's dtype, if none is given. */
static void scale_blocks(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *scales = tensor_argument(step, 1);
    enum dtype dtype = dtype_argument(step, 2, (enum dtype)variant_of(step));
    need_dtype_among(step, scales, ORDERED);
    if (scales->rank != input->rank) {
        /* It looks at the leading axes, and then broadcasts. */
        need_broadcasts_to(step, scales, input);
        struct tensor leading = with_shape(step, input, input->shape, scales->rank);
        need_broadcasts_to(step, scales, &leading);
    }
    for (int axis = 0; scales->rank == input->rank && axis < input->rank; axis++)
        if (!dim_same(scales->shape[axis], input->shape[axis])) {
            need_not_empty(step, scales, axis);
            need_multiple(step, input, axis, scales->shape[axis]);
        }
    struct tensor result = *input;
    result.strides = is_contiguous(step, input) ? input->strides : NULL;
    emit_typed(step, result, dtype);
}

#define BLOCKS "(Tensor input, SymInt[] block_size, Tensor scale, Tensor? zero_point, "
#define RANGE "Scalar? quant_min=None, Scalar? quant_max=None"

const struct aten_row torchao_quantization[] = {
    {"quantize_affine" BLOCKS "ScalarType output_dtype, " RANGE ") -> Tensor", quantize, AS_FIRST, STORED},
    {"dequantize_affine" BLOCKS "ScalarType input_dtype, " RANGE ", ScalarType output_dtype=6) -> Tensor", dequantize,
     AS_FIRST, STORED},
    {"choose_qparams_affine(Tensor? input, str mapping_type, SymInt[] block_size, ScalarType target_dtype, " RANGE
     ", float? eps=None, ScalarType? scale_dtype=None, ScalarType? zero_point_dtype=None, bool keepdim=False) -> "
     "(Tensor, Tensor)",
     choose_parameters, AS_FIRST, STORED},
    {"choose_scale_float8(Tensor tensor, SymInt[] block_size, ScalarType float8_dtype=24, ScalarType scale_dtype=6, "
     "float? hp_value_lb=None, float? hp_value_ub=None) -> Tensor",
     choose_float8_scales, AS_FIRST, NUMBERS},
    {"quantize_affine_float8_non_decomposed(Tensor tensor, Tensor scale, ScalarType float8_dtype=24) -> Tensor",
     scale_blocks, AS_FIRST, STORED, 0, DTYPE_FLOAT8_E4M3FN},
    {"dequantize_affine_float8_non_decomposed(Tensor tensor, Tensor scale, ScalarType output_dtype=6) -> Tensor",
     scale_blocks, AS_FIRST, STORED, 0, DTYPE_FLOAT32},
    {0},
};
