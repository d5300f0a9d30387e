/* ops/microsoft/quantized.c: operators on 8-bit integers, each of whose tensors has a scale and a zero point.
 * Their products and windows are with the others. */
#include "ops/microsoft/microsoft.h"

static void quantized_binary(struct step *step)
{
    const struct tensor *operands[] = {tensor_argument(step, 0), tensor_argument(step, 3)};
    need_none_empty(step);
    result(step, broadcast_shape(step, operands, COUNT(operands)));
}

static void quantized_where(struct step *step)
{
    const struct tensor *operands[] = {tensor_argument(step, 0), tensor_argument(step, 1), tensor_argument(step, 4)};
    result(step, broadcast_shape(step, operands, COUNT(operands)));
}

/* After the result's scale and zero point, each part comes with its own. */
static void quantized_concat(struct step *step)
{
    EXPECT(step, step->count % 3 == 2, "it has %zu inputs, but needs two and then three for each part", step->count);
    size_t count = step->count / 3;
    const struct tensor **parts = NEW(step->ctx, const struct tensor *, count);
    for (size_t i = 0, at = 2; i < count; i++, at += 3) {
        parts[i] = tensor_argument(step, at);
        need_same_dtype(step, tensor_argument(step, 1), parts[i]);
        need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, at + 1));
        need_same_dtype(step, tensor_argument(step, 1), tensor_argument(step, at + 2));
        need_count(step, at + 1, dim_of(1));
        need_count(step, at + 2, dim_of(1));
    }
    result(step, concatenate_shape(step, (struct tensors){count, parts}, axis_attribute(step, 0, parts[0]->rank)));
}

#define SCALED(name) " " name "_scale:float32(one) " name "_zero_point:T(one)"
#define UNARY "X:T" SCALED("X") "?" SCALED("Y") "? -> Y:T", "T: bytes"
#define BY_SCALARS(name) " " name "_scale:float32(0) " name "_zero_point:T(0)"
#define BINARY "A:T" BY_SCALARS("A") " B:T" BY_SCALARS("B") BY_SCALARS("C") "? -> C:T", "T: bytes"

/* clang-format off */
const struct schema_row microsoft_quantized[] = {
    {"QuantizeLinear", "x:T y_scale:T y_zero_point:Q? -> y:Q", HALF_OR_SINGLE " Q: bytes shorts nibbles", "axis:int",
     onnx_quantize},
    {"DequantizeLinear", "x:Q x_scale:T x_zero_point:Q? -> y:T", HALF_OR_SINGLE " Q: bytes shorts nibbles int32",
     "axis:int", onnx_dequantize},
    {"QLinearAdd", BINARY, "", quantized_binary},
    {"QLinearMul", BINARY, "", quantized_binary},
    {"QLinearSigmoid", UNARY, "", same_shape},
    {"QLinearLeakyRelu", UNARY, "alpha:float", same_shape},
    {"QLinearSoftmax", "X:T" SCALED("X") "?" SCALED("y") " -> Y:T", "T: bytes", "axis:int opset:int!", along_axis},
    {"QLinearWhere", "condition:bool X:T" SCALED("x") " Y:T" SCALED("y") SCALED("z") " -> Z:T", "T: bytes", "",
     quantized_where},
    {"QLinearConcat", SCALED("Y") " inputs:A+ -> Y:T", "T: bytes A: bytes float32", "axis:int!", quantized_concat},
    {0},
};
/* clang-format on */
