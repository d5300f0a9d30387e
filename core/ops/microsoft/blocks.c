/* ops/microsoft/blocks.c: products with, and rows of, weights that are quantized in blocks and packed into bytes. */
#include "ops/microsoft/microsoft.h"

struct dim block_size(struct step *step, int64_t fallback)
{
    int64_t size = int_attribute(step, "block_size", fallback);
    EXPECT(step, size >= 16 && !(size & (size - 1)), "attribute block_size is %l, but must be a power of two from 16",
           size);
    return dim_of(size);
}

struct dim packed_size(struct step *step, struct dim count, int64_t bits)
{
    return dim_ceildiv(step->ctx, times(step, bits, count), dim_of(8));
}

static int64_t bits_of(struct step *step)
{
    int64_t bits = int_attribute(step, "bits", 4);
    EXPECT(step, bits == 2 || bits == 4 || bits == 8, "attribute bits is %l, but must be 2, 4 or 8", bits);
    return bits;
}

/* Emits the product of input 0 with a weight of this depth and so many columns. */
static void emit_product(struct step *step, struct dim depth, struct dim columns)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_equal(step, last_size(input), depth, "%N has size %D at its last axis, but the weight takes %D", input,
               last_size(input), depth);
    count_products(step, &result_shaped(step, with_last(step, input, columns))->tensor, depth);
}

/* ---- Integers of a few bits. The weight has a row of blocks for each column of the result. ---- */

static struct dim block_count(struct step *step)
{
    return dim_ceildiv(step->ctx, positive_attribute(step, "K", 0), block_size(step, 0));
}

/* Needs a matrix, which may be flattened. */
static void need_rows(struct step *step, size_t index, struct dim rows, struct dim width)
{
    bool flat = given(step, index) && tensor_argument(step, index)->rank == 1;
    need_shape(step, index, flat ? DIMS(dim_mul(step->ctx, rows, width)) : DIMS(rows, width));
}

/* Needs a weight at `index`, and after it its scales. */
static void need_blocks(struct step *step, size_t index, struct dim columns)
{
    need_shape(step, index, DIMS(columns, block_count(step), packed_size(step, block_size(step, 0), bits_of(step))));
    need_rows(step, index + 1, columns, block_count(step));
}

static void matmul_bits(struct step *step)
{
    if (bits_of(step) != 4)
        note_form(step, bits_of(step) == 2 ? "2-bits" : "8-bits");
    struct dim depth = positive_attribute(step, "K", 0), columns = positive_attribute(step, "N", 0);
    struct dim blocks = block_count(step);
    const struct tensor *zeros = optional_tensor_argument(step, 3), *groups = optional_tensor_argument(step, 4);
    need_blocks(step, 1, columns);
    if (zeros && zeros->dtype != DTYPE_UINT8) {
        need_same_dtype(step, tensor_argument(step, 2), zeros);
        need_rows(step, 3, columns, blocks);
    } else {
        need_rows(step, 3, columns, packed_size(step, blocks, bits_of(step)));
    }
    if (groups) {
        need_either_size(step, groups, 0, depth, dim_mul(step->ctx, blocks, block_size(step, 0)));
        need_indices_below(step, 4, blocks);
    }
    need_shape(step, 5, DIMS(columns));
    emit_product(step, depth, columns);
}

/* A weight at `index`, then its scales and its bias. Returns the attribute `name`, which is its number of columns. */
static struct dim fused_projection(struct step *step, size_t index, const char *name)
{
    struct dim columns = positive_attribute(step, name, 0);
    need_blocks(step, index, columns);
    need_shape(step, index + 2, DIMS(columns));
    return columns;
}

/* Needs what is added to the input and what normalizes it. Emits the sum, which comes after the products. */
static void emit_sum(struct step *step)
{
    need_shape(step, 1, shape_of(tensor_argument(step, 0)));
    need_shape(step, 2, DIMS(positive_attribute(step, "K", 0)));
    if (is_wanted(step, step->outputs.count))
        need_given(step, 1, true, "with output input_skip_bias_sum");
    if (given(step, 1))
        need_given(step, 2, true, "with skip");
    same_shape(step);
}

static void fused_mlp(struct step *step)
{
    struct dim depth = positive_attribute(step, "K", 0);
    emit_product(step, depth, fused_projection(step, 3, "N"));
    count_shaped(step, with_last(step, tensor_argument(step, 0), fused_projection(step, 6, "N")), depth);
    emit_sum(step);
}

static void fused_qkv(struct step *step)
{
    for (size_t part = 0; part < 3; part++)
        emit_product(step, positive_attribute(step, "K", 0), fused_projection(step, 3 + 3 * part, part ? "Nkv" : "Nq"));
    emit_sum(step);
}

/* ---- Small floats ---- */

/* The blocks run through the whole weight, which is [N, K]. */
static void matmul_bnb4(struct step *step)
{
    struct dim k = positive_attribute(step, "K", 0), n = positive_attribute(step, "N", 0);
    struct dim count = dim_mul(step->ctx, n, k), size = block_size(step, 0);
    bounded_attribute(step, "quant_type", 0, 0, 1);
    EXPECT(step, size.value <= 4096, "attribute block_size is %D, but must be at most 4096", size);
    need_count(step, 1, packed_size(step, count, 4));
    need_count(step, 2, dim_ceildiv(step->ctx, count, size));
    bool transposed = int_attribute(step, "transB", 1);
    emit_product(step, transposed ? k : n, transposed ? n : k);
}

/* The row's variant is the number of weights in a byte. The bias is the last input that it allows. */
static void matmul_scaled_floats(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 1);
    struct dim columns = weight->shape[0], depth = times(step, variant(step), weight->shape[1]);
    struct dim size = positive_attribute(step, "block_size", variant(step) == 2 ? 16 : 128);
    need_shape(step, 2, DIMS(columns, dim_ceildiv(step->ctx, depth, size)));
    need_shape(step, (size_t)schema_of(step)->inputs.count - 1, DIMS(columns));
    emit_product(step, depth, columns);
}

/* ---- Gathering ---- */

/* Only uint8 holds several numbers in an element, along the last axis. */
static void gather_blocks(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0), *scales = tensor_argument(step, 2);
    int axis = wrap_axis(step, int_attribute(step, "gather_axis", 0), data->rank, "gather_axis");
    int along = wrap_axis(step, int_attribute(step, "quantize_axis", 1), data->rank, "quantize_axis");
    bool packed = data->dtype == DTYPE_UINT8, floats = dtype_category(data->dtype) == CATEGORY_FLOAT;
    EXPECT(step, !packed || (axis == 0 && along == data->rank - 1),
           "%N is uint8, so gather_axis must be the first axis and quantize_axis the last", data);
    EXPECT(step, packed || floats || bits_of(step) == 4, "%N is %Y, so attribute bits must be 4", data, data->dtype);
    struct tensor whole = with_size(step, data, along, times(step, packed ? 8 / bits_of(step) : 1, data->shape[along]));
    bool one_block = floats && !int_attribute(step, "block_size", 1);
    struct dim blocks = one_block ? dim_of(1) : dim_ceildiv(step->ctx, whole.shape[along], block_size(step, 128));
    struct tensor each = with_size(step, data, along, blocks);
    need_rank(step, scales, data->rank, data->rank);
    if (floats) {
        need_given(step, 3, false, "for weights that are floats");
        need_broadcasts_to(step, scales, &each);
        each = with_size(step, scales, along, blocks);
    }
    need_shape(step, 2, shape_of(&each));
    need_shape(step, 3, packed ? with_last(step, &each, packed_size(step, blocks, bits_of(step))) : shape_of(&each));
    need_not_empty(step, data, axis);
    need_elements_within(step, 1, times(step, -1, data->shape[axis]), dim_sub(step->ctx, data->shape[axis], dim_of(1)));
    result(step, gather_shape(step, &whole, axis, tensor_argument(step, 1)));
}

#define BITS "K:int! bits:int block_size:int! accuracy_level:int "
#define WEIGHT(name) " " name "_B:uint8 " name "_scales:T " name "_bias:T?"

/* clang-format off */
const struct schema_row microsoft_blocks[] = {
    {"MatMulNBits", "A:T(1..) B:uint8 scales:T zero_points:Z? g_idx:int32(1)? bias:T? -> Y:T",
     UP_TO_SINGLE " Z: uint8 float32 float16 bfloat16", BITS "N:int! weight_prepacked:int", matmul_bits},
    {"MatMulNBitsMlp", "A:T(1..) skip:T? norm_scale:T?" WEIGHT("gate") WEIGHT("up") " -> Y:T input_skip_bias_sum:T?",
     UP_TO_SINGLE, BITS "N:int! activation:string! epsilon:float", fused_mlp},
    {"MatMulNBitsQkv",
     "A:T(1..) skip:T? norm_scale:T" WEIGHT("q") WEIGHT("k") WEIGHT("v") " -> Q:T K:T V:T input_skip_bias_sum:T?",
     UP_TO_SINGLE, BITS "Nq:int! Nkv:int! epsilon:float", fused_qkv},
    {"MatMulBnb4", "A:T(1..) B:uint8 absmax:T -> Y:T", UP_TO_SINGLE,
     "K:int! N:int! block_size:int! quant_type:int! training_mode:int transB:int", matmul_bnb4},
    {"MatMulBlockQuantizedFp8Weight", "A:T(1..) B:float8_e4m3fn(2) b_scale:float32 a_scale:float32(one)? bias:T? -> Y:T",
     "T: float16 bfloat16", "block_size:int", matmul_scaled_floats, 1},
    {"MatMulBlockQuantizedFp4Weight",
     "A:T(1..) B:uint8(2) weight_scale:uint8 weight_scale_2:float32(one) input_scale:float32(one)? bias:T? -> Y:T",
     "T: float16 bfloat16", "block_size:int", matmul_scaled_floats, 2},
    {"GatherBlockQuantized", "data:Q(2..) indices:index scales:T zero_points:Q? -> output:T",
     UP_TO_SINGLE " Q: nibbles uint8 float8 float4_e2m1fn", "gather_axis:int quantize_axis:int block_size:int bits:int",
     gather_blocks},
    {0},
};
/* clang-format on */
