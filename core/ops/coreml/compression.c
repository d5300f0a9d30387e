/* ops/coreml/compression.c: quantised activations, and weights that are stored quantised, in a palette or sparse. */
#include "ops/coreml/coreml.h"

/* The first version of the palette and of the sparse form has packed bytes and a stated shape. */
enum { UNPACKED_OPSET = 8 };

/* A weight is no activation, so it has no storage. Its bytes are counted as they are stored. */
static void emit_weight(struct step *step, enum dtype dtype, struct dims shape)
{
    emit(step, value_tensor(step->ctx, with_shape(step, &(struct tensor){dtype}, shape.items, shape.count)));
}

/* ---- Scales and zero points ---- */

/* The inputs are the data, the scale and the zero point. Each of those two is one number, or runs along the axis. */
static void need_scales(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0);
    for (size_t i = 1; i < step->count; i++) {
        if (!given(step, i) || !tensor_argument(step, i)->rank)
            continue;
        EXPECT(step, attribute(step, "axis"), "%A is a vector, so it needs an axis", (int)i);
        need_same_size(step, any_tensor(step, i), 0, data, axis_attribute(step, 0, data->rank));
    }
}

static void quantize(struct step *step)
{
    need_scales(step);
    enum dtype dtype = coreml_dtype_attribute(step, "output_dtype", DTYPE_UNKNOWN);
    WELL_FORMED(step, !given(step, 2) || any_tensor(step, 2)->dtype == dtype, "%A is %Y, but output_dtype is %Y", 2,
                any_tensor(step, 2)->dtype, dtype);
    result_typed(step, dtype, shape_of(any_tensor(step, 0)));
}

static void dequantize(struct step *step)
{
    need_scales(step);
    same_shape(step);
}

static void affine_dequantize(struct step *step)
{
    need_scales(step);
    emit_weight(step, any_tensor(step, 1)->dtype, shape_of(any_tensor(step, 0)));
}

static void widen(struct step *step)
{
    emit_weight(step, coreml_dtype_attribute(step, "output_dtype", DTYPE_UNKNOWN), shape_of(tensor_argument(step, 0)));
}

/* ---- Blocks ---- */

/* The table has `more` axes than the data, and each of the others divides the data's into blocks. */
static void need_blocks(struct step *step, const struct tensor *data, const struct tensor *table, int more)
{
    need_rank(step, table, data->rank + more, data->rank + more);
    for (int axis = 0; axis < data->rank; axis++)
        exact_quotient(step, data->shape[axis], table->shape[axis], "a size of the weight", "the number of blocks");
}

/* The first input has the weight's shape, and the scale and the offset are the last two. The variant is 1 if it is
 * sparse. */
static void shift_scale(struct step *step)
{
    size_t values = (size_t)variant(step);
    const struct tensor *data = tensor_argument(step, 0), *scale = tensor_argument(step, values + 1);
    need_blocks(step, data, scale, 0);
    need_shape(step, values + 2, shape_of(scale));
    if (values)
        emit_weight(step, data->dtype, shape_of(data));
    emit_weight(step, scale->dtype, shape_of(tensor_argument(step, values)));
}

/* ---- Palettes and masks ---- */

/* Needs the bytes of so many bits for each element, and returns the shape that the node states. */
static struct dims packed_shape(struct step *step, size_t index, int bits)
{
    struct dims shape = sizes_of(step, attribute(step, "shape"), "shape");
    struct dim total = dim_mul(step->ctx, dim_product(step->ctx, shape.items, (size_t)shape.count), dim_of(bits));
    need_shape(step, index, DIMS(dim_ceildiv(step->ctx, total, dim_of(8))));
    return shape;
}

static void packed_palette(struct step *step, const struct tensor *table)
{
    need_rank(step, table, 1, 1);
    int64_t entries = need_static(step, table->shape[0], "the size of the palette");
    EXPECT(step, entries == 2 || entries == 4 || entries == 16 || entries == 64 || entries == 256,
           "%N has %l entries, but must have 2, 4, 16, 64 or 256", table, entries);
    emit_weight(step, table->dtype, packed_shape(step, 0, __builtin_ctzll((uint64_t)entries)));
}

/* The first input has the shape of the indices, and the palette is the last. The variant is 1 if it is sparse. */
static void palette(struct step *step)
{
    size_t values = (size_t)variant(step);
    const struct tensor *first = tensor_argument(step, 0), *indices = tensor_argument(step, values),
                        *table = tensor_argument(step, values + 1);
    if (opset(step) < UNPACKED_OPSET) {
        packed_palette(step, table);
        return;
    }
    need_blocks(step, first, table, 2);
    struct dim entries = table->shape[first->rank], width = table->shape[first->rank + 1];
    need_that(step, entries, EQUAL, dim_of((int64_t)1 << dtype_bits(indices->dtype)),
              "%N has %D entries in each palette, which indices of %Y do not fit", table, entries, indices->dtype);
    EXPECT(step, dim_is(width, 1) || attribute(step, "vector_axis"), "%N holds vectors, so it needs vector_axis",
           table);
    int axis = wrap_axis(step, int_attribute(step, "vector_axis", 0), first->rank, "vector_axis");
    struct tensor whole = with_size(step, first, axis, dim_mul(step->ctx, first->shape[axis], width));
    emit_weight(step, values ? first->dtype : table->dtype, shape_of(&whole));
    if (values)
        emit_weight(step, table->dtype, extended(step, indices, 0, DIMS(dim_mul(step->ctx, indices->shape[0], width))));
}

static void sparse_to_dense(struct step *step)
{
    emit_weight(step, tensor_argument(step, 0)->dtype,
                opset(step) < UNPACKED_OPSET ? packed_shape(step, 1, 1) : shape_of(tensor_argument(step, 1)));
}

#define INDICES " I: uint8 uint1@8 uint2@8 uint3@8 uint4@8 uint6@8"
#define ENTRIES "T: bytes " FLOATS
#define BLOCKS "T: " FLOATS " A: nibbles bytes " FLOATS

/* clang-format off */
const struct schema_row coreml_compression[] = {
    {"quantize@7", "input:T scale:T(..1) zero_point:Q(..1)? -> y:Q", "T: " FLOATS " Q: bytes",
     "axis:int output_dtype:string!", quantize},
    {"dequantize@7", "input:Q scale:T(..1) zero_point:Q(..1)? -> y:T", "T: " FLOATS " Q: bytes", "axis:int",
     dequantize},
    {"constexpr_affine_dequantize@6", "quantized_data:bytes scale:T(..1) zero_point:Z(..1) -> y:T",
     "T: " FLOATS " Z: bytes float32", "axis:int!", affine_dequantize},
    {"constexpr_cast@6", "source_val:float16 -> y:float32", "", "output_dtype:string!", widen},
    {"constexpr_blockwise_shift_scale@8", "data:A(1..) scale:T offset:A? -> y:T", BLOCKS, "", shift_scale},
    {"constexpr_sparse_blockwise_shift_scale@8",
     "data_mask:uint1(1..) nonzero_data:A(1) scale:T offset:A? -> mask:uint1 y:T",
     BLOCKS, "", shift_scale, 1},
    {"constexpr_lut_to_dense@6", "indices:I(1..) lut:T -> y:T", ENTRIES INDICES, "shape:ints!@..7 vector_axis:int@8",
     palette},
    {"constexpr_lut_to_sparse@8", "indices_mask:uint1(1..) indices_nonzero_data:I(1) lut:T -> mask:uint1 y:T",
     ENTRIES INDICES, "vector_axis:int", palette, 1},
    {"constexpr_sparse_to_dense@6", "nonzero_data:T(1) mask:uint8@..7 mask:uint1@8 -> y:T", ENTRIES " nibbles@8",
     "shape:ints!@..7", sparse_to_dense},
    {0},
};
/* clang-format on */
