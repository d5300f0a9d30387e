/* ops/tflite/pointwise.c: operators that work element by element. A row's variant is its `enum fold_operation`. */
#include "ops/tflite/tflite.h"

static void fold_into(struct step *step, struct value *output)
{
    if (holds_numbers(any_tensor(step, step->count - 1)) && !option_is_set(step, "activation"))
        fold_elements(step, variant(step), output, step->arguments, step->count);
}

static void unary(struct step *step)
{
    fold_into(step, result(step, *any_tensor(step, 0)));
}

static void square(struct step *step)
{
    const struct value *input = argument(step, 0);
    fold_elements(step, FOLD_MUL, result(step, input->tensor), (const struct value *[]){input, input}, 2);
}

static void zeros_like(struct step *step)
{
    static const struct dim zero = {0};
    const struct tensor *input = tensor_argument(step, 0);
    result_filled(step,
                  &(struct value){VALUE_TENSOR, .tensor = {input->dtype},
                                  .integers = input->dtype == DTYPE_FLOAT32 ? NULL : &zero},
                  shape_of(input));
}

static void normalise(struct step *step)
{
    EXPECT(step, !option_is_set(step, "activation"), "it may not have a fused activation");
    same_shape(step);
}

static struct tensor broadcast_inputs(struct step *step)
{
    struct tensors inputs = all_tensors(step);
    struct tensor all = broadcast_shape(step, inputs.items, inputs.count);
    for (size_t i = 1; all.rank > MOST_BROADCAST && i < inputs.count; i++)
        need_same_shape(step, inputs.items[0], inputs.items[i]);
    return all;
}

static void binary(struct step *step)
{
    if (variant(step) == FOLD_DIV || variant(step) == FOLD_FLOOR_DIV || variant(step) == FOLD_MOD)
        need_divisor(step);
    if (variant(step) == FOLD_POW && (argument(step, 1)->integers || argument(step, 1)->positions))
        need_elements_within(step, 1, dim_of(0), dim_of(INT64_MAX));
    fold_into(step, result(step, broadcast_inputs(step)));
}

static void multiply(struct step *step)
{
    struct tensor product = broadcast_inputs(step);
    if (product.dtype == DTYPE_INT16 && dtype_bits(stored_output(step)->dtype) == 8)
        product.dtype = stored_output(step)->dtype;
    fold_into(step, result(step, product));
}

static void prelu(struct step *step)
{
    need_broadcasts_to(step, tensor_argument(step, 1), tensor_argument(step, 0));
    result(step, broadcast_inputs(step));
}

static void same_shapes(struct step *step)
{
    for (size_t i = 1; i < step->count; i++)
        need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, i));
    same_shape(step);
}

/* Where there is one element, the kernel leaves the output at the rank that it is stored with. */
static void emit_selected(struct step *step, struct tensor tensor, bool by_element)
{
    const struct tensor *stored = stored_output(step);
    struct value *output = result(step, tensor);
    if (by_element)
        fold_into(step, output);
    int rank = stored->rank == RANK_UNKNOWN ? 0 : stored->rank;
    bool stored_single = rank != tensor.rank;
    for (int axis = 0; axis < rank; axis++)
        stored_single &= dim_is(stored->shape[axis], 1) || dim_is_unknown(stored->shape[axis]);
    if (stored_single && !presume(step, element_count(step, &tensor), NOT_EQUAL, dim_of(1))) {
        struct tensor scalar = with_shape(step, &output->tensor, NULL, 0);
        reshape_value(step, output, unsqueeze_shape(step, &scalar, all_axes(rank)));
    }
}

static void select_broadcast(struct step *step)
{
    emit_selected(step, broadcast_inputs(step), true);
}

/* The condition is a scalar, or has an element for each row, or for each element. */
static void select_rows(struct step *step)
{
    const struct tensor *condition = tensor_argument(step, 0), *x = tensor_argument(step, 1);
    need_same_shape(step, x, tensor_argument(step, 2));
    if (condition->rank == 1 && x->rank)
        need_same_size(step, condition, 0, x, 0);
    else if (condition->rank)
        need_same_shape(step, condition, x);
    emit_selected(step, *x, !condition->rank || condition->rank == x->rank);
}

/* ---- Dtypes ---- */

static void cast(struct step *step)
{
    enum dtype from = any_tensor(step, 0)->dtype, to = stored_output(step)->dtype;
    WELL_FORMED(step, dtype_bits(to) >= 8 || from == DTYPE_FLOAT32, "%A is %Y, but only float32 can become %Y", 0, from,
                to);
    fold_elements(step, FOLD_CAST, result_retyped(step, stored_output(step)->dtype), step->arguments, 1);
}

/* Half-precision constants are stored so, and small ones may be scales or the ends of ranges. */
static void dequantise(struct step *step)
{
    struct value *output = result(step, *any_tensor(step, 0));
    if (any_tensor(step, 0)->dtype == DTYPE_FLOAT16)
        fold_elements(step, FOLD_CAST, output, step->arguments, 1);
}

static void quantise(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32) | OF(FLOAT16), .output = OF(INT4) | OF(UINT4) | OF(INT8) | OF(UINT8) | OF(INT16)},
        {OF(INT8) | OF(UINT8), .output = OF(INT8) | OF(UINT8) | OF(INT16)},
        {OF(INT16), .output = OF(INT8) | OF(INT16) | OF(INT32)},
        {OF(INT32), .output = OF(INT8) | OF(INT16)},
        {0},
    };
    need_kernel(step, kernels, 0, NO_INPUT, NO_INPUT, stored_output(step)->dtype);
    result_retyped(step, stored_output(step)->dtype);
}

static void softmax(struct step *step)
{
    static const struct kernel kernels[] = {
        {OF(FLOAT32), .output = OF(FLOAT32)},       {OF(FLOAT16), .output = OF(FLOAT16)},
        {OF(INT8), .output = OF(INT8) | OF(INT16)}, {OF(UINT8), .output = OF(UINT8) | OF(INT16)},
        {OF(INT16), .output = OF(INT16)},           {0},
    };
    need_kernel(step, kernels, 0, NO_INPUT, NO_INPUT, stored_output(step)->dtype);
    result_retyped(step, stored_output(step)->dtype);
}

static void complex_part(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_typed(step, input->dtype == DTYPE_COMPLEX64 ? DTYPE_FLOAT32 : DTYPE_FLOAT64, shape_of(input));
}

/* A wider dtype takes the last axis, and a narrower one adds one. */
static void bitcast(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    enum dtype dtype = stored_output(step)->dtype;
    int from = dtype_bits(input->dtype), to = dtype_bits(dtype);
    WELL_FORMED(step, from >= 8 && to >= 8, "it cannot make %Y of %Y", dtype, input->dtype);
    struct dims shape = from > to ? extended(step, input, input->rank, DIMS(dim_of(from / to))) : shape_of(input);
    if (from < to) {
        need_rank(step, input, 1, MAX_RANK);
        struct dim last = input->shape[--shape.count];
        need_that(step, last, EQUAL, dim_of(to / from), "%N ends with size %D, but one %Y takes %d of its elements",
                  input, last, dtype, to / from);
    }
    result_typed(step, dtype, shape);
}

#define UNARY "x:T -> y:T"
#define BINARY "x:T y:T -> z:T"
#define TEST "x:T y:T -> z:bool"
#define ACTIVATED "activation:int"
#define ORDERED "T: float32 float16 index " QUANTISED
#define CASTABLE "floats bfloat16 signed bytes uint16 uint32 bool complex64 nibbles int2 float8"
#define SHIFTED "T: bytes shorts int32 uint32"

/* clang-format off */
const struct schema_row tflite_pointwise[] = {
    {"ABS", UNARY, "T: float32 int8 int16 int32", "", unary, FOLD_ABS},
    {"CEIL", UNARY, "T: float32", "", unary, FOLD_CEIL},
    {"COS", UNARY, "T: float32 float16", "", unary},
    {"ELU", UNARY, "T: float32 int8", "", unary},
    {"EXP", UNARY, "T: float32 int8 int16", "", unary},
    {"FAKE_QUANT", UNARY, "T: float32", "", unary},
    {"FLOOR", UNARY, "T: float32 " HALVES, "", unary, FOLD_FLOOR},
    {"GELU", UNARY, "T: float32 float16 " QUANTISED, "", unary},
    {"HARD_SWISH", UNARY, "T: float32 bytes", "", unary},
    {"LEAKY_RELU", UNARY, "T: float32 " QUANTISED, "", unary},
    {"LOG", UNARY, "T: float32 int8 int16", "", unary},
    {"LOGICAL_NOT", UNARY, "T: bool", "", unary, FOLD_NOT},
    {"LOGISTIC", UNARY, "T: float32 " HALVES " " QUANTISED, "", unary},
    {"NEG", UNARY, "T: float32 signed " HALVES, "", unary, FOLD_NEG},
    {"RELU", UNARY, "T: float32 " QUANTISED, "", unary, FOLD_RELU},
    {"RELU6", UNARY, "T: float32 " QUANTISED, "", unary},
    {"RELU_0_TO_1", UNARY, "T: float32 bytes", "", unary},
    {"RELU_N1_TO_1", UNARY, "T: float32 bytes", "", unary},
    {"ROUND", UNARY, "T: float32 " HALVES, "", unary, FOLD_ROUND},
    {"RSQRT", UNARY, "T: float32 int8 int16", "", unary},
    {"SIGN", UNARY, "T: float32 float64 int32", "", unary, FOLD_SIGN},
    {"SIN", UNARY, "T: float32 float16", "", unary},
    {"SQRT", UNARY, "T: float32 int8 int16", "", unary, FOLD_SQRT},
    {"SQUARE", UNARY, "T: float32", "", square},
    {"TANH", UNARY, "T: float32 " HALVES " " QUANTISED, "", unary},
    {"ZEROS_LIKE", UNARY, "T: float32 index", "", zeros_like},
    {"DENSIFY", UNARY, "T: float32 float16 int8", "", unary},
    {"BUCKETIZE", "x:T -> y:int32", "T: float32 float64 index", "", unary},

    {"L2_NORMALIZATION", "x:T(1..) -> y:T", "T: float32 bytes", ACTIVATED, normalise},
    {"LOCAL_RESPONSE_NORMALIZATION", "x:T(4) -> y:T", "T: float32", "", unary},
    {"LOG_SOFTMAX", "x:T(1..)^z -> y:T", "T: float32 bytes", "", unary},
    {"SOFTMAX", "x:A(1..)^z -> y:A", "A: " ANY_DTYPE, "stored:type!", softmax},

    {"ADD", BINARY, ORDERED, ACTIVATED, binary, FOLD_ADD},
    {"SUB", BINARY, "T: float32 index " QUANTISED, ACTIVATED, binary, FOLD_SUB},
    {"MUL", "x:T y:T -> z:A", ORDERED " uint32 complex64 A: " ANY_DTYPE, ACTIVATED " stored:type!", multiply, FOLD_MUL},
    {"DIV", BINARY, "T: float32 int32 " QUANTISED, ACTIVATED, binary, FOLD_DIV},
    {"FLOOR_DIV", BINARY, "T: float32 int8 int16 int32", "", binary, FOLD_FLOOR_DIV},
    {"FLOOR_MOD", BINARY, "T: float32 signed", "", binary, FOLD_MOD},
    {"POW", BINARY, "T: float32 int32", "", binary, FOLD_POW},
    {"MAXIMUM", BINARY, ORDERED " bfloat16", "", binary, FOLD_MAX},
    {"MINIMUM", BINARY, ORDERED " bfloat16", "", binary, FOLD_MIN},
    {"SQUARED_DIFFERENCE", BINARY, "T: float32 int8 int32", "", binary},
    {"PRELU", "x:T alpha:A -> y:T", "T: float32 " QUANTISED " A: float32 " QUANTISED, "", prelu},
    {"LOGICAL_AND", BINARY, "T: bool", "", binary, FOLD_MIN},
    {"LOGICAL_OR", BINARY, "T: bool", "", binary, FOLD_MAX},
    {"BITWISE_XOR", BINARY, SHIFTED, "", binary},
    {"RIGHT_SHIFT", BINARY, SHIFTED, "", binary},
    {"EQUAL", TEST, ORDERED " bool string", "", binary, FOLD_EQUAL},
    {"NOT_EQUAL", TEST, ORDERED " bool string", "", binary, FOLD_DIFFER},
    {"LESS", TEST, ORDERED " bfloat16", "", binary, FOLD_LESS},
    {"LESS_EQUAL", TEST, ORDERED, "", binary, FOLD_LESS_OR_EQUAL},
    {"GREATER", TEST, ORDERED " bfloat16", "", binary, FOLD_GREATER},
    {"GREATER_EQUAL", TEST, ORDERED, "", binary, FOLD_GREATER_OR_EQUAL},
    {"SELECT", "condition:bool x:T y:T -> z:T", "T: " ANY_SIZE, "stored:type!", select_rows, FOLD_WHERE},
    {"SELECT_V2", "condition:bool x:T y:T -> z:T", "T: " ANY_SIZE, "stored:type!", select_broadcast, FOLD_WHERE},

    {"ADD_N", "first:T others:T+ -> sum:T", "T: float32 int32", "", same_shapes},
    {"ATAN2", BINARY, "T: floats bfloat16", "", same_shapes},
    {"STABLEHLO_ADD", BINARY, "T: numbers bool", "", same_shapes},
    {"STABLEHLO_AND", BINARY, "T: integers bool", "", same_shapes},
    {"STABLEHLO_MAXIMUM", BINARY, "T: numbers bool", "", same_shapes},
    {"STABLEHLO_MINIMUM", BINARY, "T: numbers bool", "", same_shapes},
    {"STABLEHLO_MULTIPLY", BINARY, "T: numbers bool", "", same_shapes},
    {"STABLEHLO_SHIFT_LEFT", BINARY, "T: int8 int16 int32", "", same_shapes},

    {"CAST", "x:T -> y:U", "T: " CASTABLE " U: " CASTABLE, "stored:type!", cast},
    {"BITCAST", "x:A -> y:A", "A: " ANY_DTYPE, "stored:type!", bitcast},
    {"QUANTIZE", "x:A -> y:A", "A: " ANY_DTYPE, "stored:type!", quantise},
    {"DEQUANTIZE", "x:T -> y:float32", "T: float16 nibbles int2 float8 " QUANTISED, "", dequantise},
    {"REAL", "x:complex -> y:floats", "", "", complex_part},
    {"IMAG", "x:complex -> y:floats", "", "", complex_part},
    {"COMPLEX_ABS", "x:complex -> y:floats", "", "", complex_part},
    {0},
};
/* clang-format on */
