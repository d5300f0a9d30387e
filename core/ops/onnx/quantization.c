/* ops/onnx/quantization.c: to and from quantized integers. Products of them are with the other products. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"

static bool holds_one(const struct tensor *tensor)
{
    return !tensor->rank || (tensor->rank == 1 && dim_is(tensor->shape[0], 1));
}

/* The scale and the zero point are one number each, one for each position along an axis, or one for each block. */
static void need_parameters(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *scale = tensor_argument(step, 1);
    const struct tensor *zero_point = optional_tensor_argument(step, 2);
    bool blocked = int_attribute(step, "block_size", 0);
    if (!blocked && holds_one(scale)) {
        EXPECT(step, !zero_point || zero_point->rank <= 1, "%N is %T, but %N is %T", scale, scale, zero_point,
               zero_point);
        if (zero_point && zero_point->rank)
            need_shape(step, 2, DIMS(dim_of(1)));
        return;
    }
    int axis = axis_attribute(step, 1, input->rank);
    if (blocked) {
        struct dim blocks = dim_ceildiv(step->ctx, input->shape[axis], positive_attribute(step, "block_size", 0));
        struct tensor expected = with_size(step, input, axis, blocks);
        need_shape(step, 1, shape_of(&expected));
    } else {
        need_shape(step, 1, DIMS(input->shape[axis]));
    }
    need_shape(step, 2, shape_of(scale));
}

/* An `output_dtype` of 0 is as good as none. */
static enum dtype output_dtype(struct step *step, enum dtype fallback)
{
    return int_attribute(step, "output_dtype", 0) ? dtype_attribute(step, "output_dtype", fallback) : fallback;
}

void onnx_quantize(struct step *step)
{
    need_parameters(step);
    if (int_attribute(step, "precision", 0))
        need_float_attribute(step, "precision");
    enum dtype implied = given(step, 2) ? any_tensor(step, 2)->dtype : DTYPE_UINT8, dtype = output_dtype(step, implied);
    EXPECT(step, !given(step, 2) || dtype == implied, "output_dtype is %Y, but %A is %Y", dtype, 2, implied);
    result_typed(step, dtype, shape_of(tensor_argument(step, 0)));
}

void onnx_dequantize(struct step *step)
{
    need_parameters(step);
    result_typed(step, output_dtype(step, any_tensor(step, 1)->dtype), shape_of(tensor_argument(step, 0)));
}

static void quantize_dynamically(struct step *step)
{
    same_shape(step);
    result_shaped(step, (struct dims){0});
    result_shaped(step, (struct dims){0});
}

#define QUANTIZED "bytes float8@19 shorts@21 nibbles@21 float4_e2m1fn@23 crumbs@25"
#define SCALES "float32 float16@19 bfloat16@19"

/* clang-format off */
const struct schema_row onnx_quantization[] = {
    {"QuantizeLinear@10", "x:T y_scale:float32@..18 y_scale:T@19..22 y_scale:S@23 y_zero_point:Q? -> y:Q",
     "T: int32 " SCALES " S: int32 " SCALES " float8_e8m0fnu@24 Q: " QUANTIZED,
     "axis:int@13 saturate:int@19 block_size:int@21 output_dtype:int@21 precision:int@23", onnx_quantize},
    {"DequantizeLinear@10", "x:Q x_scale:S x_zero_point:Q? -> y:T",
     "Q: int32 " QUANTIZED " S: " SCALES " float8_e8m0fnu@24 T: " SCALES,
     "axis:int@13 block_size:int@21 output_dtype:int@23", onnx_dequantize},
    {"DynamicQuantizeLinear@11", "x:float32 -> y:uint8 y_scale:float32 y_zero_point:uint8", "", "", quantize_dynamically},
    {0},
};
/* clang-format on */
