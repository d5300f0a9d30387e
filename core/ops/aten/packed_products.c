/* ops/aten/packed_products.c: products with int8 and int4 weights, and the packing of those weights. */
#include "ops/aten/call.h"

#include "ops/aten/strides.h"

static const struct tensor *matrix_argument(struct step *step, size_t index, const enum dtype *dtypes)
{
    const struct tensor *matrix = tensor_argument(step, index);
    need_rank(step, matrix, 2, 2);
    need_dtype_in(step, index, matrix->dtype, dtypes);
    return matrix;
}

static void emit_product(struct step *step, const struct tensor *input, struct dim columns)
{
    struct tensor result = SHAPED(step, input->shape[0], columns);
    count_products(step, &result, input->shape[1]);
    emit_contiguous(step, result);
}

static void need_scales(struct step *step, const struct tensor *scales, struct dims wanted)
{
    need_same_dtype(step, tensor_argument(step, 0), scales);
    need_sizes(step, scales, wanted);
}

/* ---- int8 ---- */

static void integer_product(struct step *step)
{
    const struct tensor *left = matrix_argument(step, 0, DTYPES(DTYPE_INT8, DTYPE_UINT8));
    const struct tensor *right = matrix_argument(step, 1, DTYPES(DTYPE_INT8));
    if (is_on(left, "cuda")) {
        need_that(step, left->shape[0], AT_LEAST, dim_of(17), "on %s, %N must have more than 16 rows, but has %D",
                  left->device, left, left->shape[0]);
        for (int axis = 0; axis < 2; axis++)
            need_multiple(step, right, axis, dim_of(8));
    }
    emit_typed(step, contiguous(step, matmul_shape(step, left, right)), DTYPE_INT32);
}

static void int8_product(struct step *step)
{
    const struct tensor *input = matrix_argument(step, 0, KERNEL_FLOATS);
    const struct tensor *weight = matrix_argument(step, 1, DTYPES(DTYPE_INT8)), *scales = tensor_argument(step, 2);
    need_same_size(step, input, 1, weight, 1);
    need_rank(step, scales, 1, 1);
    need_same_size(step, scales, 0, weight, 0);
    if (!is_on(input, "cuda")) {
        need_same_dtype(step, input, scales);
        need_contiguous(step, weight);
        need_packed_rows(step, input);
    }
    emit_product(step, input, weight->shape[0]);
}

/* ---- int4. A group of weights along the depth shares a scale and a zero. ---- */

/* Checks the input and the packed weight as far as all layouts agree, and returns the number of groups. */
static struct dim count_int4_groups(struct step *step, enum dtype packed, int rank)
{
    const struct tensor *input = matrix_argument(step, 0, KERNEL_FLOATS), *weight = tensor_argument(step, 1);
    int64_t group = int_argument(step, 2);
    need_dtype(step, weight, packed);
    need_rank(step, weight, rank, rank);
    need_contiguous(step, input);
    need_contiguous(step, weight);
    EXPECT(step, group == 32 || group == 64 || group == 128 || group == 256, "%A must be 32, 64, 128 or 256, but is %l",
           2, group);
    return need_multiple(step, input, 1, dim_of(group));
}

static void need_depth(struct step *step, struct dim depth)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    need_that(step, input->shape[1], EQUAL, depth, "%N has size %D at axis 1, but %N is %T, which packs rows of %D",
              input, input->shape[1], weight, weight, depth);
}

static void int4_product_on_cpu(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 1);
    struct dim groups = count_int4_groups(step, DTYPE_UINT8, 2);
    need_depth(step, dim_mul(step->ctx, weight->shape[1], dim_of(2)));
    need_multiple(step, weight, 0, dim_of(16));
    need_scales(step, tensor_argument(step, 3), DIMS(groups, weight->shape[0], dim_of(2)));
    emit_product(step, tensor_argument(step, 0), weight->shape[0]);
}

/* The weight is [columns / 8, depth / (16 * tiles), 32, tiles / 2]. */
static void int4_product_in_tiles(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *weight = tensor_argument(step, 1);
    if (is_on(weight, "xpu"))
        cannot_tell(step, "there is no rule for how %N is packed on %s", weight, weight->device);
    struct dim groups = count_int4_groups(step, DTYPE_INT32, 4), columns = dim_mul(ctx, weight->shape[0], dim_of(8));
    need_size(step, weight, 2, dim_of(32));
    need_depth(step, dim_product(ctx, weight->shape + 1, 3));
    need_scales(step, tensor_argument(step, 3), DIMS(groups, columns, dim_of(2)));
    emit_product(step, tensor_argument(step, 0), columns);
}

static void int4_product_with_zeros(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 1), *scales = tensor_argument(step, 3);
    struct dim groups = count_int4_groups(step, DTYPE_INT32, 2);
    need_depth(step, dim_mul(step->ctx, weight->shape[1], dim_of(8)));
    need_scales(step, scales, DIMS(groups, weight->shape[0]));
    need_same_shape(step, scales, tensor_argument(step, 4));
    emit_product(step, tensor_argument(step, 0), weight->shape[0]);
}

/* As float32, the packed weights hold `each` numbers for a column, and perhaps its bias. Arm packs them into bytes. */
static void need_packed_length(struct step *step, struct dim columns, struct dim each)
{
    const struct tensor *packed = tensor_argument(step, 1);
    struct dim plain = dim_mul(step->ctx, columns, each), biased = dim_add(step->ctx, plain, columns);
    need_rank(step, packed, 1, 1);
    need_dtype_in(step, 1, packed->dtype, DTYPES(DTYPE_FLOAT32, DTYPE_UINT8));
    if (packed->dtype == DTYPE_UINT8)
        assume(step, "%N was packed for these sizes, on this kind of processor", packed);
    else
        need(step, (struct condition){2, {{packed->shape[0], EQUAL, plain}, {packed->shape[0], EQUAL, biased}}},
             "%N must have %D elements, or %D with a bias, but has %D", packed, plain, biased, packed->shape[0]);
}

static void int4_product_of_opaque(struct step *step)
{
    const struct tensor *input = matrix_argument(step, 0, DTYPES(DTYPE_FLOAT32, DTYPE_BFLOAT16));
    struct dim block = bounded_argument(step, 2, 1), depth = dim_argument(step, 3);
    need_size(step, input, 1, depth);
    struct dim groups = need_multiple(step, input, 1, block);
    if (input->dtype == DTYPE_BFLOAT16)
        need_that(step, block, EQUAL, depth, "with bfloat16, %A must be %D as %A is, but is %D", 2, depth, 3, block);
    else if (holds(step, block, EQUAL, depth) != YES)
        need(step,
             (struct condition){2, {{block, EQUAL, depth}, {dim_mod(step->ctx, block, dim_of(32)), EQUAL, dim_of(0)}}},
             "%A must be a multiple of 32, or %D as %A is, but is %D", 2, depth, 3, block);
    struct dim columns = bounded_argument(step, 4, 0);
    need_packed_length(step, columns, dim_add(step->ctx, dim_floordiv(step->ctx, depth, dim_of(2)), groups));
    emit_product(step, input, columns);
}

static void pack_for_cpu(struct step *step)
{
    const struct tensor *weight = matrix_argument(step, 0, DTYPES(DTYPE_INT32));
    need_multiple(step, weight, 0, dim_of(16));
    struct dim pairs = need_multiple(step, weight, 1, dim_of(2));
    emit_typed(step, contiguous(step, SHAPED(step, weight->shape[0], pairs)), DTYPE_UINT8);
}

/* Each byte holds two weights already. */
static void pack_in_tiles(struct step *step)
{
    const struct tensor *weight = matrix_argument(step, 0, DTYPES(DTYPE_UINT8));
    int64_t tiles = int_argument(step, 1);
    EXPECT(step, tiles == 2 || tiles == 4 || tiles == 8, "%A must be 2, 4 or 8, but is %l", 1, tiles);
    need_contiguous(step, weight);
    struct dim rows = need_multiple(step, weight, 0, dim_of(8)),
               depth = need_multiple(step, weight, 1, dim_of(8 * tiles));
    emit_typed(step, contiguous(step, SHAPED(step, rows, depth, dim_of(32), dim_of(tiles / 2))), DTYPE_INT32);
}

#define GROUPED "(Tensor self, Tensor mat2, int qGroupSize, "
#define PACKING "(Tensor self, int innerKTiles) -> Tensor"

const struct aten_row aten_packed_products[] = {
    {"_int_mm(Tensor self, Tensor mat2) -> Tensor", integer_product, AS_FIRST, STORED},
    {"_weight_int8pack_mm(Tensor self, Tensor mat2, Tensor scales) -> Tensor", int8_product, AS_FIRST, STORED},
    {"_weight_int4pack_mm_for_cpu" GROUPED "Tensor qScaleAndZeros) -> Tensor", int4_product_on_cpu, AS_FIRST, STORED},
    {"_weight_int4pack_mm" GROUPED "Tensor qScaleAndZeros) -> Tensor", int4_product_in_tiles, AS_FIRST, STORED},
    {"_weight_int4pack_mm_with_scales_and_zeros" GROUPED "Tensor qScale, Tensor qZeros) -> Tensor",
     int4_product_with_zeros, AS_FIRST, STORED},
    {"_dyn_quant_matmul_4bit(Tensor inp, Tensor packed_weights, int block_size, int in_features, int out_features) -> "
     "Tensor",
     int4_product_of_opaque, AS_FIRST, STORED},
    {"_convert_weight_to_int4pack_for_cpu" PACKING, pack_for_cpu, AS_FIRST, STORED},
    {"_convert_weight_to_int4pack" PACKING, pack_in_tiles, AS_FIRST, STORED},
    {0},
};
