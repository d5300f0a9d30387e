/* ops/onnx/pointwise.c: operators that work element by element. A row's variant is its `enum fold_operation`. */
#include "ops/onnx/onnx.h"
#include "ops/rules/curves.h"

static void unary(struct step *step)
{
    fold_elements(step, variant(step), result(step, *any_tensor(step, 0)), step->arguments, 1);
}

static void logarithm(struct step *step)
{
    struct value *output = result(step, *any_tensor(step, 0));
    output->curve = curve_after(step, FOLD_NONE, step->arguments, &output->tensor);
}

/* Before opset 7, B must have A's shape, or with `broadcast` a part of it that starts at `axis`. */
static void legacy_binary(struct step *step)
{
    const struct tensor *a = tensor_argument(step, 0), *b = tensor_argument(step, 1);
    int64_t axis = int_attribute(step, "axis", a->rank - b->rank);
    if (!int_attribute(step, "broadcast", 0)) {
        need_same_shape(step, a, b);
    } else if (!dim_is(element_count(step, b), 1)) {
        EXPECT(step, axis >= 0 && axis <= a->rank - b->rank, "%N is %T, which does not fit in %T from axis %l", b, b, a,
               axis);
        struct tensor part = with_shape(step, a, a->shape + axis, b->rank);
        need_broadcasts_to(step, b, &part);
    }
    struct value *output = result(step, *a);
    if (axis == a->rank - b->rank)
        fold_elements(step, variant(step), output, step->arguments, 2);
}

static struct value *broadcast_result(struct step *step)
{
    return result(step, broadcast_shape(step, all_tensors(step).items, step->count));
}

static void broadcasting(struct step *step)
{
    fold_elements(step, variant(step), broadcast_result(step), step->arguments, step->count);
}

static void binary(struct step *step)
{
    if (variant(step) == FOLD_DIV)
        need_divisor(step);
    (opset(step) < 7 ? legacy_binary : broadcasting)(step);
}

static void mod(struct step *step)
{
    int64_t truncates = int_attribute(step, "fmod", 0);
    EXPECT(step, truncates == 0 || truncates == 1, "attribute fmod is %l, but must be 0 or 1", truncates);
    enum dtype dtype = any_tensor(step, 0)->dtype;
    EXPECT(step, truncates || opset(step) >= 28 || dtype_category(dtype) != CATEGORY_FLOAT,
           "%A is %Y, so attribute fmod must be 1", 0, dtype);
    need_divisor(step);
    fold_elements(step, truncates ? FOLD_FMOD : FOLD_MOD, broadcast_result(step), step->arguments, 2);
}

/* `before` may be the output itself. */
static void fold_into(struct step *step, enum fold_operation operation, struct value *output,
                      const struct value *before, const struct value *other)
{
    struct value so_far = *before;
    output->integers = NULL;
    output->reals = NULL;
    fold_elements(step, operation, output, (const struct value *[]){&so_far, other}, 2);
}

static void variadic(struct step *step)
{
    for (size_t i = 1; opset(step) < 8 && i < step->count; i++)
        need_same_shape(step, tensor_argument(step, 0), tensor_argument(step, i));
    struct value *output = broadcast_result(step);
    if (step->count == 1)
        fold_elements(step, FOLD_CAST, output, step->arguments, 1);
    for (size_t i = 1; i < step->count; i++)
        fold_into(step, variant(step), output, i == 1 ? argument(step, 0) : output, argument(step, i));
}

static void clip(struct step *step)
{
    struct value *output = result(step, *any_tensor(step, 0));
    if (opset(step) < 11)
        return;
    fold_elements(step, FOLD_CAST, output, step->arguments, 1);
    for (size_t i = 1; i < step->count; i++)
        if (given(step, i))
            fold_into(step, i == 1 ? FOLD_MAX : FOLD_MIN, output, output, argument(step, i));
}

/* Before opset 7 the slope is one number or one for each channel, in a shape that was never laid down. */
static void prelu(struct step *step)
{
    (opset(step) < 7 ? same_shape : broadcasting)(step);
}

/* CastLike's row gives its result the dtype of its second input. */
static void cast(struct step *step)
{
    struct value *output = result_retyped(step, dtype_attribute(step, "to", DTYPE_UNKNOWN));
    fold_elements(step, FOLD_CAST, output, step->arguments, 1);
    enum dtype to = output->tensor.dtype;
    if (!int_attribute(step, "saturate", 1) && (dtype_category(to) != CATEGORY_FLOAT || dtype_bits(to) != 8))
        note_form(step, "saturate-0");
    else if (attribute(step, "round_mode") && !attribute_is(step, "round_mode", "up") && to != DTYPE_FLOAT8_E8M0FNU)
        note_form(step, "round_mode");
}

static void bit_cast(struct step *step)
{
    enum dtype from = any_tensor(step, 0)->dtype, to = dtype_attribute(step, "to", DTYPE_UNKNOWN);
    EXPECT(step, from == DTYPE_UNKNOWN || dtype_bits(from) == dtype_bits(to), "%A is %Y, of %d bits, but %Y has %d", 0,
           from, dtype_bits(from), to, dtype_bits(to));
    result_retyped(step, to);
}

static void random_like(struct step *step)
{
    result_retyped(step, dtype_attribute(step, "dtype", any_tensor(step, 0)->dtype));
}

static void dropout(struct step *step)
{
    const struct real *ratio = argument(step, 1)->reals;
    EXPECT(step, !ratio || !real_is_constant(*ratio) || (ratio->factor >= 0 && ratio->factor < 1),
           "ratio is %V, but must be at least 0 and below 1", value_float(step->ctx, *ratio));
    same_shape(step);
    same_shape(step);
}

#define UNARY "X:T -> Y:T"
#define BINARY "A:T B:T -> C:T"
#define TEST "A:T B:T -> C:bool"
#define VARIADIC "data:T+ -> result:T"
#define REAL_13 "T: floats bfloat16@13"
#define REAL_22 "T: floats bfloat16@22"
#define ARITHMETIC "T: floats wide@6 bfloat16@13 numbers@14"
#define ORDERED "T: floats numbers@9 bfloat16@13"
#define LEGACY "axis:int@..6 broadcast:int@..6"
#define CASTABLE "numbers bool string@9 bfloat16@13 " NARROW_SINCE(19)
#define BITS "numbers bool complex bfloat16 " NARROW_SINCE(19)
#define ROUNDING "saturate:int@19 round_mode:up|down|nearest@24"
#define RANDOM_LIKE "T: plain bfloat16@22 U: floats bfloat16@22"

/* clang-format off */
const struct schema_row onnx_pointwise[] = {
    {"Abs", UNARY, "T: floats numbers@6 bfloat16@13", "", unary, FOLD_ABS},
    {"Acos@7", UNARY, REAL_22, "", unary},
    {"Acosh@9", UNARY, REAL_22, "", unary},
    {"Asin@7", UNARY, REAL_22, "", unary},
    {"Asinh@9", UNARY, REAL_22, "", unary},
    {"Atan@7", UNARY, REAL_22, "", unary},
    {"Atanh@9", UNARY, REAL_22, "", unary},
    {"BitwiseNot@18", UNARY, "T: integers", "", unary},
    {"Ceil", UNARY, REAL_13, "", unary, FOLD_CEIL},
    {"Celu@12", UNARY, "T: float32", "alpha:float", unary},
    {"Cos@7", UNARY, REAL_22, "", unary},
    {"Cosh@9", UNARY, REAL_22, "", unary},
    {"Elu", UNARY, REAL_22, "alpha:float", unary},
    {"Erf@9", UNARY, REAL_13 " numbers@..12", "", unary},
    {"Exp", UNARY, REAL_13, "", unary},
    {"Floor", UNARY, REAL_13, "", unary, FOLD_FLOOR},
    {"Gelu@20", UNARY, REAL_13, "approximate:none|tanh", unary},
    {"HardSigmoid", UNARY, REAL_22, "alpha:float beta:float", unary},
    {"HardSwish@14", UNARY, REAL_22, "", unary},
    {"IsInf@10", "X:T -> Y:bool", "T: float32 float64 float16@20 bfloat16@20 float8@20",
     "detect_negative:int detect_positive:int", unary},
    {"IsNaN@9", "X:T -> Y:bool", REAL_13 " float8@20", "", unary},
    {"LeakyRelu", UNARY, "T: floats bfloat16@16", "alpha:float", unary},
    {"Log", UNARY, REAL_13, "", logarithm},
    {"Mish@18", UNARY, REAL_22, "", unary},
    {"Neg", UNARY, REAL_13 " signed@6", "", unary, FOLD_NEG},
    {"Not", UNARY, "T: bool", "", unary, FOLD_NOT},
    {"Reciprocal", UNARY, REAL_13, "", unary, FOLD_RECIPROCAL},
    {"Relu", UNARY, REAL_13 " signed@14", "", unary, FOLD_RELU},
    {"Round@11", UNARY, REAL_22, "", unary, FOLD_ROUND},
    {"Selu", UNARY, REAL_22, "alpha:float gamma:float", unary},
    {"Shrink@9", UNARY, "T: numbers", "bias:float lambd:float", unary},
    {"Sigmoid", UNARY, REAL_13, "", unary},
    {"Sign@9", UNARY, ORDERED, "", unary, FOLD_SIGN},
    {"Sin@7", UNARY, REAL_22, "", unary},
    {"Sinh@9", UNARY, REAL_22, "", unary},
    {"Softplus", UNARY, REAL_22, "", unary},
    {"Softsign", UNARY, REAL_22, "", unary},
    {"Sqrt", UNARY, REAL_13, "", unary, FOLD_SQRT},
    {"Swish@24", UNARY, REAL_13, "alpha:float", unary},
    {"Tan@7", UNARY, REAL_22, "", unary},
    {"Tanh", UNARY, REAL_13, "", unary},
    /* ONNX Runtime has it before opset 10 too. */
    {"ThresholdedRelu", UNARY, REAL_22, "alpha:float", unary},

    {"Add", BINARY, ARITHMETIC, LEGACY, binary, FOLD_ADD},
    {"Sub", BINARY, ARITHMETIC, LEGACY, binary, FOLD_SUB},
    {"Mul", BINARY, ARITHMETIC, LEGACY, binary, FOLD_MUL},
    {"Div", BINARY, ARITHMETIC, LEGACY, binary, FOLD_DIV},
    {"Mod@10", BINARY, ORDERED, "fmod:int", mod},
    {"Pow", "X:T Y:T@..11 Y:U@12 -> Z:T", REAL_13 " index@12 U: numbers bfloat16@15", LEGACY, binary, FOLD_POW},
    {"PRelu", "X:T slope:T -> Y:T", "T: floats wide@9 bfloat16@16", "", prelu},
    {"And", BINARY, "T: bool", LEGACY, binary, FOLD_MIN},
    {"Or", BINARY, "T: bool", LEGACY, binary, FOLD_MAX},
    {"Xor", BINARY, "T: bool", LEGACY, binary, FOLD_DIFFER},
    {"BitShift@11", BINARY, "T: unsigned", "direction:LEFT|RIGHT!", binary},
    {"BitwiseAnd@18", BINARY, "T: integers", "", binary},
    {"BitwiseOr@18", BINARY, "T: integers", "", binary},
    {"BitwiseXor@18", BINARY, "T: integers", "", binary},
    {"StringConcat@20", BINARY, "T: string", "", binary},
    {"Equal", TEST, "T: bool index numbers@11 bfloat16@13 string@19", LEGACY, binary, FOLD_EQUAL},
    {"Greater", TEST, ORDERED, LEGACY, binary, FOLD_GREATER},
    {"GreaterOrEqual@12", TEST, "T: numbers bfloat16@16", "", binary, FOLD_GREATER_OR_EQUAL},
    {"Less", TEST, ORDERED, LEGACY, binary, FOLD_LESS},
    {"LessOrEqual@12", TEST, "T: numbers bfloat16@16", "", binary, FOLD_LESS_OR_EQUAL},

    {"Max", VARIADIC, REAL_13 " numbers@12", "", variadic, FOLD_MAX},
    {"Min", VARIADIC, REAL_13 " numbers@12", "", variadic, FOLD_MIN},
    {"Mean", VARIADIC, REAL_13, "", variadic},
    {"Sum", VARIADIC, REAL_13, "", variadic, FOLD_ADD},
    {"Where@9", "condition:bool X:T Y:T -> output:T", "T: plain bfloat16@16", "", broadcasting, FOLD_WHERE},
    {"Clip", "input:T min:T(one)?@11 max:T(one)?@11 -> output:T", REAL_13 " numbers@12",
     "min:float@..10 max:float@..10", clip},

    {"Cast", "input:T -> output:U", "T: " CASTABLE " U: " CASTABLE, "to:string!@..5 to:int!@6 " ROUNDING, cast},
    {"CastLike@15", "input:T target_type:U -> output:U", "T: " CASTABLE " U: " CASTABLE, ROUNDING, cast},
    {"BitCast@26", "input:T -> output:U", "T: " BITS " U: " BITS, "to:int!", bit_cast},

    {"Bernoulli@15", "input:T -> output:U", REAL_22 " U: numbers bool bfloat16", "dtype:int seed:float", random_like},
    {"RandomNormalLike", "input:T -> output:U", RANDOM_LIKE, "dtype:int seed:float mean:float scale:float", random_like},
    {"RandomUniformLike", "input:T -> output:U", RANDOM_LIKE, "dtype:int seed:float low:float high:float", random_like},
    {"Dropout", "data:T ratio:U(0)?@12 training_mode:bool(0)?@12 -> output:T mask:T?@..9 mask:bool?@10",
     REAL_13 " float8@22 U: floats bfloat16@22 float8@22", "is_test:int@..6 ratio:float@..11 seed:int@12", dropout},
    {0},
};
/* clang-format on */
