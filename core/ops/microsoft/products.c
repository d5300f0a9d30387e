/* ops/microsoft/products.c: matrix products with what is fused into them, in floats and in quantized integers. */
#include "ops/microsoft/microsoft.h"

/* An operand as it is multiplied. Transposing the batch moves the first axis to just before the last. */
static const struct tensor *transposed(struct step *step, size_t index, const char *swaps, const char *rotates)
{
    const struct tensor *input = tensor_argument(step, index);
    bool swap = int_attribute(step, swaps, 0) && input->rank > 1, rotate = int_attribute(step, rotates, 0);
    if (!swap && !rotate)
        return input;
    int last = input->rank - 1;
    if (rotate) {
        need_rank(step, input, 3, MAX_RANK);
        need_not_empty(step, input, 0);
        need_rank(step, tensor_argument(step, 1 - index), input->rank, input->rank);
    }
    struct dim *shape = copy_of_shape(step, input);
    for (int axis = 0; rotate && axis < last; axis++)
        shape[axis] = input->shape[(axis + 1) % last];
    if (swap) {
        shape[last] = shape[last - 1];
        shape[last - 1] = input->shape[last];
    }
    return stand_in(step, index, with_shape(step, input, shape, input->rank));
}

static void fused_matmul(struct step *step)
{
    const struct tensor *a = transposed(step, 0, "transA", "transBatchA");
    result(step, onnx_matmul_shape(step, a, transposed(step, 1, "transB", "transBatchB")));
}

static void fused_gemm(struct step *step)
{
    static const struct {
        const char *activation, *parameters[2];
    } needed[] = {
        {"LeakyRelu", {"activation_alpha"}},
        {"Elu", {"activation_alpha"}},
        {"Celu", {"activation_alpha"}},
        {"ThresholdedRelu", {"activation_alpha"}},
        {"Selu", {"activation_alpha", "activation_gamma"}},
        {"HardSigmoid", {"activation_alpha", "activation_beta"}},
        {"ScaledTanh", {"activation_alpha", "activation_beta"}},
        {"ParametricSoftplus", {"activation_alpha", "activation_beta"}},
    };
    for (size_t i = 0; i < COUNT(needed); i++)
        for (size_t at = 0; at < 2 && needed[i].parameters[at]; at++)
            WELL_FORMED(step,
                        !attribute_is(step, "activation", needed[i].activation) ||
                            attribute(step, needed[i].parameters[at]),
                        "attribute %s is missing, which %s needs", needed[i].parameters[at], needed[i].activation);
    result(step, onnx_gemm_shape(step, 1, 2));
}

static void float8_gemm(struct step *step)
{
    struct tensor product = onnx_gemm_shape(step, 1, 2);
    result_typed(step, dtype_attribute(step, "dtype", DTYPE_FLOAT32), shape_of(&product));
}

/* Emits the product of inputs 0 and 1, to each row of which a bias may be added. */
static const struct tensor *biased_product(struct step *step, size_t bias_index)
{
    const struct tensor *b = tensor_argument(step, 1);
    struct tensor product = onnx_matmul_shape(step, tensor_argument(step, 0), b);
    need_count(step, bias_index, b->rank > 1 ? last_size(b) : dim_of(1));
    return &result(step, product)->tensor;
}

static void matmul_with_bias(struct step *step)
{
    biased_product(step, 2);
}

static void matmul_shorts(struct step *step)
{
    struct tensor product = onnx_matmul_shape(step, tensor_argument(step, 0), tensor_argument(step, 1));
    bool is_signed = product.dtype == DTYPE_INT16 || any_tensor(step, 1)->dtype == DTYPE_INT16;
    result_typed(step, is_signed ? DTYPE_INT32 : DTYPE_UINT32, shape_of(&product));
}

/* A scale that the kernel cannot apply by columns multiplies the result. */
static void need_scale(struct step *step, size_t index, const struct tensor *product)
{
    const struct tensor *scale = tensor_argument(step, index);
    if (!dim_is(element_count(step, scale), 1))
        need_broadcasts_to(step, scale, product);
}

static void dynamic_matmul(struct step *step)
{
    need_scale(step, 2, biased_product(step, 4));
    onnx_need_one_or_each_column(step, 3, tensor_argument(step, 1));
}

static void matmul_to_float(struct step *step)
{
    const struct tensor *product = biased_product(step, 6);
    need_scale(step, 2, product);
    need_scale(step, 3, product);
    onnx_need_one_or_each_column(step, 5, tensor_argument(step, 1));
}

/* The result is quantized if it is given a scale and a zero point. */
static void quantized_gemm(struct step *step)
{
    struct tensor product = onnx_gemm_shape(step, 3, 6);
    need_one_or_each(step, 4, product.shape[1]);
    need_same_shape(step, tensor_argument(step, 4), tensor_argument(step, 5));
    need_together(step, 7, 8);
    result_typed(step, given(step, 8) ? any_tensor(step, 8)->dtype : DTYPE_FLOAT32, shape_of(&product));
}

static void distances(struct step *step)
{
    const struct tensor *a = tensor_argument(step, 0), *b = tensor_argument(step, 1);
    struct dim depth = need_same_size(step, a, 1, b, 1);
    need_not_empty(step, a, 1);
    count_products(step, &result_shaped(step, DIMS(a->shape[0], b->shape[0]))->tensor, depth);
}

#define PRODUCT "A:T(1..) B:T(1..) -> Y:T"
#define TRANSPOSING "transA:int transB:int alpha:float "
#define BATCHED TRANSPOSING "transBatchA:int transBatchB:int "
#define ACTIVATED "activation_alpha:float activation_beta:float activation_gamma:float "
#define EIGHT_OR_MORE " float32 float16 bfloat16 float8_e4m3fn float8_e5m2"

/* clang-format off */
const struct schema_row microsoft_products[] = {
    {"FusedMatMul", PRODUCT, REAL, BATCHED, fused_matmul},
    {"TransposeMatMul", PRODUCT, REAL, TRANSPOSING, fused_matmul},
    {"FusedMatMulActivation", PRODUCT, REAL, BATCHED ACTIVATED "activation:string! activation_axis:int", fused_matmul},
    {"FusedGemm", "A:T(2) B:T(2) C:T(..2)? -> Y:T", "T: floats wide",
     TRANSPOSING ACTIVATED "beta:float activation:Relu|LeakyRelu|Tanh|Sigmoid|Elu|Celu|Selu|HardSigmoid|Softplus|"
     "Softsign|ThresholdedRelu|ScaledTanh|ParametricSoftplus!", fused_gemm},
    {"GemmFastGelu", "X:T(1..) W:T(1..) bias:T(1)? -> Y:T", UP_TO_SINGLE, "", matmul_with_bias},
    {"GemmFloat8", "A:A(2) B:A(2) C:T(2)? scaleA:float32(one)? scaleB:float32(one)? scaleY:float32(one)? -> Y:A",
     UP_TO_SINGLE " A:" EIGHT_OR_MORE, TRANSPOSING "beta:float dtype:int activation:NONE|RELU|GELU", float8_gemm},
    {"MatMulInteger16", "A:shorts(1..) B:shorts(1..) -> Y:U", "U: int32 uint32", "", matmul_shorts},
    {"DynamicQuantizeMatMul", "A:float32(1..) B:W(1..) b_scale:float32 b_zero_point:W? bias:float32? -> Y:float32",
     "W: bytes", "", dynamic_matmul},
    {"MatMulIntegerToFloat", "A:Q(1..) B:W(1..) a_scale:T b_scale:T a_zero_point:Q(one)? b_zero_point:W? bias:T? -> Y:T",
     HALF_OR_SINGLE " Q: bytes W: bytes", "", matmul_to_float},
    {"QGemm",
     "A:Q(2) a_scale:float32(one) a_zero_point:Q(one) B:W(2) b_scale:float32 b_zero_point:W C:int32(..2)? "
     "y_scale:float32(one)? y_zero_point:bytes(one)? -> Y:U", "Q: bytes W: bytes U: bytes float32", TRANSPOSING,
     quantized_gemm},
    {"CDist", "A:T(2) B:T(2) -> C:T", "T: float32 float64", "metric:sqeuclidean|euclidean", distances},
    {0},
};
/* clang-format on */
