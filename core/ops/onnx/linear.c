/* ops/onnx/linear.c: matrix products, in floats and in quantized integers. */
#include "ops/onnx/onnx.h"
#include "ops/onnx/reused.h"
#include "ops/rules/einsum.h"

#include <ctype.h>

struct tensor onnx_matmul_shape(struct step *step, const struct tensor *a, const struct tensor *b)
{
    struct tensor product = matmul_shape(step, a, b);
    bool one_matrix = a->rank >= b->rank && !int_attribute(step, "transA", 0);
    for (int axis = 0; axis < b->rank - 2; axis++)
        one_matrix &= dim_is(b->shape[axis], 1);
    if (one_matrix)
        return product;
    struct dim one = dim_of(1);
    for (int back = 3; back <= a->rank || back <= b->rank; back++) {
        struct dim left = back <= a->rank ? a->shape[a->rank - back] : one;
        struct dim right = back <= b->rank ? b->shape[b->rank - back] : one;
        if (!dim_same(left, right))
            need(step, (struct condition){2, {{dim_mul(step->ctx, left, right), AT_LEAST, one}, {left, EQUAL, right}}},
                 "%N is %T and %N is %T, but ONNX Runtime broadcasts no stack of matrices to an empty one", a, a, b, b);
    }
    if (dim_is(last_size(a), 0))
        cannot_tell(step, "%N has empty rows, and ONNX Runtime may then take %N for one matrix", a, b);
    return product;
}

static void matmul(struct step *step)
{
    result(step, onnx_matmul_shape(step, tensor_argument(step, 0), tensor_argument(step, 1)));
}

struct tensor onnx_gemm_shape(struct step *step, size_t b_index, size_t c_index)
{
    const struct tensor *a = tensor_argument(step, 0), *b = tensor_argument(step, b_index);
    int rows = int_attribute(step, "transA", 0) != 0, columns = int_attribute(step, "transB", 0) == 0;
    struct dim depth = need_same_size(step, a, 1 - rows, b, 1 - columns);
    struct tensor product = with_size(step, a, 0, a->shape[rows]);
    product = with_size(step, &product, 1, b->shape[columns]);
    if (given(step, c_index))
        need_broadcasts_to(step, tensor_argument(step, c_index), &product);
    count_products(step, &product, depth);
    return product;
}

static void gemm(struct step *step)
{
    result(step, onnx_gemm_shape(step, 1, 2));
}

/* ONNX Runtime allows the scales and zero points of the other operands only one number. */
void onnx_need_one_or_each_column(struct step *step, size_t index, const struct tensor *matrix)
{
    const struct tensor *parameter = optional_tensor_argument(step, index);
    if (!parameter || parameter->rank <= 1) {
        need_one_or_each(step, index, matrix->rank > 1 ? last_size(matrix) : dim_of(1));
        return;
    }
    EXPECT(step, matrix->rank >= 2, "%N must hold one element, but is %T", parameter, parameter);
    struct tensor columns = with_size(step, matrix, matrix->rank - 2, dim_of(1));
    need_shape(step, index, shape_of(&columns));
}

static void matmul_integer(struct step *step)
{
    onnx_need_one_or_each_column(step, 3, tensor_argument(step, 1));
    matmul(step);
}

static void quantized_matmul(struct step *step)
{
    const struct tensor *b = tensor_argument(step, 3);
    onnx_need_one_or_each_column(step, 4, b);
    onnx_need_one_or_each_column(step, 5, b);
    result(step, onnx_matmul_shape(step, tensor_argument(step, 0), b));
}

/* Whether an ellipsis stands for some axes, and the result has none. */
static bool sums_ellipsis(struct step *step, const char *equation)
{
    const char *arrow = strstr(equation, "->");
    int unlettered = 0;
    for (size_t i = 0; i < step->count; i++)
        unlettered += tensor_argument(step, i)->rank;
    for (const char *at = equation; arrow && at < arrow; at++)
        unlettered -= isalpha((unsigned char)*at) != 0;
    return arrow && unlettered > 0 && !strchr(arrow, '.');
}

static void einsum(struct step *step)
{
    if (sums_ellipsis(step, attribute(step, "equation")->string))
        note_form(step, "summed-ellipsis");
    for (size_t i = 0; i + 1 < step->count; i++)
        need_filled(step, tensor_argument(step, i), 0);
    result(step, einsum_plan(step, attribute(step, "equation")->string, all_tensors(step)).result);
}

static void determinant(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_square(step, input);
    result_shaped(step, (struct dims){input->rank - 2, input->shape});
}

#define PRODUCT "T: floats wide@9 bfloat16@13"

/* clang-format off */
const struct schema_row onnx_linear[] = {
    {"MatMul", "A:T(1..) B:T(1..) -> Y:T", PRODUCT, "", matmul},
    {"Gemm", "A:T(2) B:T(2) C:T(..2)@..10 C:T(..2)?@11 -> Y:T", PRODUCT,
     "transA:int transB:int alpha:float beta:float broadcast:int@..6", gemm},
    {"MatMulInteger@10", "A:T(1..) B:U(1..) a_zero_point:T(one)? b_zero_point:U? -> Y:int32", "T: bytes U: bytes", "",
     matmul_integer},
    {"QLinearMatMul@10",
     "a:T(1..) a_scale:S(one) a_zero_point:T(one) b:U(1..) b_scale:S b_zero_point:U y_scale:S(one) "
     "y_zero_point:V(one) -> y:V",
     "T: bytes float8@21 U: bytes float8@21 V: bytes float8@21 S: float32 float16@21 bfloat16@21", "", quantized_matmul},
    {"Einsum@12", "Inputs:T+ -> Output:T", "T: numbers", "equation:string!", einsum},
    {"Det@11", "X:T(2..) -> Y:T", "T: floats bfloat16@22", "", determinant},
    {0},
};
/* clang-format on */
