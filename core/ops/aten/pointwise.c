/* ops/aten/pointwise.c: operators that broadcast their tensors and work element by element. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/layout.h"
#include "tensor/promote.h"

enum { MOST_OPERANDS = 3 };

/* Variants of `pointwise`. */
enum { IN_ORDER, REVERSED, ALWAYS_CONTIGUOUS };

/* The CPU converts an operand before it looks at its strides, and that closes gaps and undoes expansion. */
static const struct tensor *as_converted(struct step *step, const struct tensor *operand)
{
    bool condition = operand == &argument(step, 0)->tensor && !(call_of(step)->operation->operands & 1);
    if (operand->dtype == call_of(step)->common || operand->rank < 2 || condition || off_cpu(operand))
        return operand;
    struct tensor converted = compacted(step, operand);
    return scratch_copy(step->ctx, &converted, sizeof converted);
}

static struct tensor pointwise_result(struct step *step)
{
    const struct tensor *operands[MOST_OPERANDS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < step->count && count < MOST_OPERANDS; i++) {
        size_t index = variant_of(step) == REVERSED ? step->count - 1 - i : i;
        if (argument(step, index)->kind == VALUE_TENSOR)
            operands[count++] = tensor_argument(step, index);
    }
    struct tensor result = count == 1 ? *operands[0] : broadcast_shape(step, operands, count);
    if (variant_of(step) == ALWAYS_CONTIGUOUS)
        return contiguous(step, result);
    for (size_t i = 0; i < count; i++)
        operands[i] = as_converted(step, operands[i]);
    return ordered_like(step, result, (struct tensors){count, operands});
}

static void pointwise(struct step *step)
{
    emit_result(step, pointwise_result(step));
}

/* ---- Arithmetic ---- */

/* `alpha` multiplies the second operand, and must be of a kind that the result can hold. */
static void add(struct step *step)
{
    enum dtype dtype = call_of(step)->dtype;
    enum value_kind kind = argument(step, 2)->kind;
    unsigned holders = kind == VALUE_BOOL      ? BOOLS
                       : kind == VALUE_FLOAT   ? INEXACT
                       : kind == VALUE_COMPLEX ? COMPLEXES
                                               : STORED;
    EXPECT(step, dtype_among(dtype, holders), "%A is %V, which does not suit a result of %Y", 2, argument(step, 2),
           dtype);
    pointwise(step);
}

static void subtract(struct step *step)
{
    for (int index = 0; index < 2; index++) {
        const struct value *value = argument(step, (size_t)index);
        EXPECT(step, value->kind == VALUE_TENSOR ? value->tensor.dtype != DTYPE_BOOL : value->kind != VALUE_BOOL,
               "%A is bool, which cannot be subtracted; use logical_xor or logical_not", index);
    }
    add(step);
}

static void divide_and_round(struct step *step)
{
    static const char *const modes[] = {"trunc", "floor", NULL};
    enum dtype dtype = call_of(step)->dtype;
    if (choice_argument(step, 2, modes) < 0)
        dtype = dtype_among(dtype, BITWISE) ? DTYPE_FLOAT32 : dtype;
    else
        EXPECT(step, dtype_among(dtype, REALS), "a rounded quotient must be integer or floating-point, not %Y", dtype);
    emit_typed(step, pointwise_result(step), dtype);
}

static void power(struct step *step)
{
    const struct value *exponent = argument(step, 1);
    if (exponent->kind == VALUE_INT && dtype_among(call_of(step)->dtype, BITWISE))
        need_that(step, exponent->integer, AT_LEAST, dim_of(0), "%A must be at least 0 for integers, but is %D", 1,
                  exponent->integer);
    pointwise(step);
}

/* It is pow(self, 2), so booleans promote with an integer. */
static void square(struct step *step)
{
    enum dtype dtype = call_of(step)->dtype;
    emit_typed(step, pointwise_result(step), dtype == DTYPE_BOOL ? DTYPE_INT64 : dtype);
}

static void magnitude(struct step *step)
{
    if (call_of(step)->operation->form == FORM_IN_PLACE)
        need_dtype_among(step, tensor_argument(step, 0), REALS | FLOAT8S);
    pointwise(step);
}

/* A weight of rank 0 promotes, as a number does. */
static void lerp(struct step *step)
{
    need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 1));
    if (tensor_argument(step, 2)->rank)
        need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 2));
    pointwise(step);
}

static void isclose(struct step *step)
{
    need_not_negative(step, 2);
    need_not_negative(step, 3);
    need_same_dtype(step, tensor_argument(step, 0), tensor_argument(step, 1));
    pointwise(step);
}

static void angle(struct step *step)
{
    emit_typed(step, pointwise_result(step), dtype_real_of(call_of(step)->dtype));
}

static void make_complex(struct step *step)
{
    const struct tensor *first = tensor_argument(step, 0);
    EXPECT(step, first->dtype != DTYPE_BFLOAT16, "%N must be float16, float32 or float64, but is bfloat16", first);
    need_same_dtype(step, first, tensor_argument(step, 1));
    pointwise(step);
}

/* ---- Limits and activations ---- */

static void clamp(struct step *step)
{
    EXPECT(step, given(step, 1) || given(step, 2), "%A and %A are both None; give at least one", 1, 2);
    EXPECT(step, !given(step, 1) || !given(step, 2) || call_of(step)->dtype != DTYPE_BOOL,
           "the operands must be integer or floating-point if both limits are given, but are bool");
    pointwise(step);
}

static void hardtanh(struct step *step)
{
    for (size_t index = 1; index <= 2 && call_of(step)->dtype == DTYPE_UINT8; index++) {
        struct real limit = real_of_value(argument(step, index));
        EXPECT(step, !real_is_constant(limit) || limit.factor > -1, "%A is %V, but %A is unsigned", (int)index,
               argument(step, index), 0);
    }
    pointwise(step);
}

static void softshrink(struct step *step)
{
    need_not_negative(step, 1);
    pointwise(step);
}

static void gelu(struct step *step)
{
    choice_argument(step, 1, (const char *const[]){"none", "tanh", NULL});
    pointwise(step);
}

/* The weight is one slope, or one for each channel. */
static void prelu(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    need_rank(step, weight, 0, 1);
    struct dim slopes = axis_size(weight, 0), channels = self->rank > 1 ? self->shape[1] : dim_of(1);
    need(step, (struct condition){2, {{slopes, EQUAL, channels}, {slopes, EQUAL, dim_of(1)}}},
         "%N has %D slopes, but %N has %D channels", weight, slopes, self, channels);
    emit_result(step, ordered_as(step, self));
}

/* One half of an axis gates the other. */
static void glu(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_rank(step, self, 1, MAX_RANK);
    int axis = axis_argument(step, 1, self->rank);
    struct tensor half = axis_resized(step, self, axis, need_multiple(step, self, axis, dim_of(2)), dim_of(1));
    emit_result(step, ordered_as(step, &half));
}

/* ---- Masks ---- */

static void where(struct step *step)
{
    const struct tensor *condition = tensor_argument(step, 0);
    if (condition->dtype != DTYPE_UINT8)
        need_dtype(step, condition, DTYPE_BOOL);
    pointwise(step);
}

static void masked_fill(struct step *step)
{
    need_dtype(step, tensor_argument(step, 1), DTYPE_BOOL);
    if (argument(step, 2)->kind == VALUE_TENSOR)
        need_rank(step, tensor_argument(step, 2), 0, 0);
    pointwise(step);
}

/* ---- Operands that are partly unknown ---- */

static bool broadcasts_plainly(void (*rule)(struct step *))
{
    return rule == pointwise || rule == add || rule == subtract || rule == power || rule == magnitude ||
           rule == clamp || rule == hardtanh || rule == softshrink || rule == gelu;
}

/* Tensors of one dtype promote alike at every rank, so vectors can stand in for them. */
static enum dtype dtype_at_any_rank(struct step *step, struct aten_call *call, struct tensors tensors)
{
    enum dtype dtype = DTYPE_UNKNOWN;
    for (size_t i = 0; i < tensors.count; i++) {
        if (tensors.items[i]->weak && !tensors.items[i]->rank)
            continue;
        if (!tensors.items[i]->dtype || (dtype && dtype != tensors.items[i]->dtype))
            return call->operation->row->policy == AS_BOOL ? DTYPE_BOOL : DTYPE_UNKNOWN;
        dtype = tensors.items[i]->dtype;
    }
    const struct value *const *given = step->arguments;
    const struct value **vectors = scratch_copy(step->ctx, given, step->count * sizeof *given);
    for (size_t i = 0; i < step->count; i++)
        if (given[i]->kind == VALUE_TENSOR && !tensor_is_ranked(&given[i]->tensor)) {
            struct tensor vector = SHAPED(step, dim_of(1));
            vector.dtype = dtype;
            vectors[i] = value_tensor(step->ctx, vector);
        }
    step->arguments = vectors;
    settle_dtypes(step, call);
    step->arguments = given;
    return call->dtype;
}

void emit_if_partial(struct step *step, struct aten_call *call)
{
    if (!broadcasts_plainly(call->operation->row->rule) || call->operation->writes_result ||
        call->operation->form == FORM_OUT)
        return;
    const struct tensor *tensors[MOST_OPERANDS], *unknown = NULL;
    size_t count = 0;
    bool ranked = true;
    for (size_t i = 0; i < step->count && count < MOST_OPERANDS; i++) {
        if (step->arguments[i]->kind != VALUE_TENSOR)
            continue;
        const struct tensor *tensor = tensors[count++] = &step->arguments[i]->tensor;
        ranked &= tensor_is_ranked(tensor);
        unknown = !unknown && (!tensor->dtype || !tensor_is_ranked(tensor)) ? tensor : unknown;
    }
    if (!unknown)
        return;
    struct tensor shape = ranked ? broadcast_shape(step, tensors, count) : TENSOR_ANY;
    enum dtype dtype = dtype_at_any_rank(step, call, (struct tensors){count, tensors});
    if (ranked || dtype)
        emit_tensor(step, (struct tensor){dtype, shape.rank, shape.shape});
    cannot_tell(step, "the %s of %N is not known", unknown->dtype ? "rank" : "dtype", unknown);
}

#define WITH_SCALAR "(Tensor self, Scalar other) -> Tensor"
#define OF_SCALAR "(Scalar self, Tensor other) -> Tensor"
#define SCALED "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor"
#define SCALED_SCALAR "(Tensor self, Scalar other, Scalar alpha=1) -> Tensor"
#define FUSED "(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor"

const struct aten_row aten_pointwise[] = {
    /* Arithmetic */
    {"add.Tensor" SCALED, add, AS_PROMOTED, COMPUTED, IN_PLACE | CAST_OUT},
    {"add.Scalar" SCALED_SCALAR, add, AS_PROMOTED, COMPUTED, IN_PLACE | OUT},
    {"sub.Tensor" SCALED, subtract, AS_PROMOTED, NUMBERS, IN_PLACE | CAST_OUT},
    {"sub.Scalar" SCALED_SCALAR, subtract, AS_PROMOTED, NUMBERS, IN_PLACE | OUT},
    {"subtract.Tensor" SCALED, subtract, AS_PROMOTED, NUMBERS, IN_PLACE | CAST_OUT},
    {"subtract.Scalar" SCALED_SCALAR, subtract, AS_PROMOTED, NUMBERS, IN_PLACE},
    {"rsub.Tensor" SCALED, subtract, AS_PROMOTED, NUMBERS, OUT, REVERSED},
    {"rsub.Scalar" SCALED_SCALAR, subtract, AS_PROMOTED, NUMBERS, OUT, REVERSED},
    {"mul.Tensor" BINARY, pointwise, AS_PROMOTED, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"mul.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, COMPUTED | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"multiply.Tensor" BINARY, pointwise, AS_PROMOTED, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"multiply.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, COMPUTED | WIDE_UNSIGNED, IN_PLACE},
    {"div.Tensor" BINARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"div.Scalar" WITH_SCALAR, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"divide.Tensor" BINARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"divide.Scalar" WITH_SCALAR, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE},
    {"true_divide.Tensor" BINARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"true_divide.Scalar" WITH_SCALAR, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE},
    {"div.Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor", divide_and_round, AS_PROMOTED,
     COMPUTED, IN_PLACE | CAST_OUT},
    {"div.Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor", divide_and_round, AS_PROMOTED,
     COMPUTED, IN_PLACE | OUT},
    {"floor_divide" BINARY, pointwise, AS_PROMOTED, REALS, CAST_OUT},
    {"floor_divide.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, REALS, IN_PLACE | OUT},
    {"floor_divide_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)", pointwise, AS_PROMOTED, REALS},
    {"fmod.Tensor" BINARY, pointwise, AS_PROMOTED, REALS, IN_PLACE | CAST_OUT},
    {"fmod.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, REALS, IN_PLACE | CAST_OUT},
    {"remainder.Tensor" BINARY, pointwise, AS_PROMOTED, REALS, IN_PLACE | CAST_OUT},
    {"remainder.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, REALS, IN_PLACE | CAST_OUT},
    {"remainder.Scalar_Tensor" OF_SCALAR, pointwise, AS_PROMOTED, REALS, OUT},
    {"pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", power, AS_PROMOTED, COMPUTED, CAST_OUT},
    {"pow.Scalar(Scalar self, Tensor exponent) -> Tensor", pointwise, AS_PROMOTED, COMPUTED, CAST_OUT,
     ALWAYS_CONTIGUOUS},
    {"pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", pointwise, AS_PROMOTED, NUMBERS, CAST_OUT},
    {"pow_.Scalar(Tensor(a!) self, Scalar exponent) -> Tensor(a!)", power, AS_PROMOTED, COMPUTED},
    {"pow_.Tensor(Tensor(a!) self, Tensor exponent) -> Tensor(a!)", pointwise, AS_PROMOTED, NUMBERS},
    {"square" UNARY, square, AS_FIRST, COMPUTED, IN_PLACE | CAST_OUT},
    {"addcmul" FUSED, pointwise, AS_PROMOTED, NUMBERS, IN_PLACE | CAST_OUT},
    {"addcdiv" FUSED, pointwise, AS_PROMOTED, INEXACT, IN_PLACE | CAST_OUT},
    {"lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor", pointwise, AS_ALL, INEXACT, IN_PLACE | CAST_OUT},
    {"lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor", lerp, AS_PROMOTED, INEXACT, IN_PLACE | OUT},
    {"gcd" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},
    {"lcm" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},

    /* Signs and rounding */
    {"abs" UNARY, magnitude, AS_REAL, NUMBERS | FLOAT8S, IN_PLACE | OUT},
    {"absolute" UNARY, magnitude, AS_REAL, NUMBERS | FLOAT8S, IN_PLACE | OUT},
    {"neg" UNARY, pointwise, AS_FIRST, NUMBERS, IN_PLACE | OUT},
    {"negative" UNARY, pointwise, AS_FIRST, NUMBERS, IN_PLACE | OUT},
    {"sign" UNARY, pointwise, AS_FIRST, ORDERED, IN_PLACE | OUT},
    {"sgn" UNARY, pointwise, AS_FIRST, COMPUTED, IN_PLACE | OUT},
    {"copysign.Tensor" BINARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"copysign.Scalar" WITH_SCALAR, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"ceil" UNARY, pointwise, AS_FIRST, REALS | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"floor" UNARY, pointwise, AS_FIRST, REALS | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"round" UNARY, pointwise, AS_FIRST, REALS | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"trunc" UNARY, pointwise, AS_FIRST, REALS | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"fix" UNARY, pointwise, AS_FIRST, REALS | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"frac" UNARY, pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"round.decimals(Tensor self, *, int decimals) -> Tensor", pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor", pointwise, AS_FIRST,
     COMPUTED | WIDE_UNSIGNED, IN_PLACE | OUT},
    {"nextafter" BINARY, pointwise, AS_PROMOTED, FLOATS, IN_PLACE | CAST_OUT},

    /* Functions of analysis */
    {"acos" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"acosh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"asin" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"asinh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"atan" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"atanh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"arccos" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"arcsin" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"arctan" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"cos" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"cosh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"sin" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"sinc" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"sinh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"tan" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"tanh" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"exp" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"exp2" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"expm1" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"log" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"log10" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"log1p" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"log2" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"reciprocal" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"rsqrt" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"sqrt" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"sigmoid" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"special_expit" UNARY, pointwise, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, CAST_OUT},
    {"deg2rad" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"rad2deg" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"digamma" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"lgamma" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"erf" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"erfc" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"erfinv" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"special_erf" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, CAST_OUT},
    {"i0" UNARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"logit(Tensor self, float? eps=None) -> Tensor", pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED,
     IN_PLACE | CAST_OUT},
    {"atan2" BINARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"arctan2" BINARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"xlogy.Tensor" BINARY, pointwise, AS_FLOAT, ORDERED | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"hypot" BINARY, pointwise, AS_PROMOTED, FLOATS, IN_PLACE | CAST_OUT},
    {"logaddexp2" BINARY, pointwise, AS_PROMOTED, FLOATS, CAST_OUT},
    {"logaddexp" BINARY, pointwise, AS_PROMOTED, INEXACT, CAST_OUT},

    /* Complex numbers */
    {"complex(Tensor real, Tensor imag) -> Tensor", make_complex, AS_COMPLEX, FLOATS, OUT},
    {"polar(Tensor abs, Tensor angle) -> Tensor", make_complex, AS_COMPLEX, FLOATS, OUT},
    {"angle" UNARY, angle, AS_FLOAT, COMPUTED | WIDE_UNSIGNED, CAST_OUT},

    /* Comparisons and tests */
    {"eq.Tensor" BINARY, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"eq.Scalar" WITH_SCALAR, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"ne.Tensor" BINARY, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"ne.Scalar" WITH_SCALAR, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"not_equal.Tensor" BINARY, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"not_equal.Scalar" WITH_SCALAR, pointwise, AS_BOOL, STORED, IN_PLACE | CAST_OUT},
    {"ge.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"ge.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"gt.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"gt.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"le.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"le.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"lt.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"lt.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"greater.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"greater.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"greater_equal.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"greater_equal.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"less.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"less.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"less_equal.Tensor" BINARY, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"less_equal.Scalar" WITH_SCALAR, pointwise, AS_BOOL, ORDERED, IN_PLACE | CAST_OUT},
    {"isfinite" UNARY, pointwise, AS_BOOL, COMPUTED | WIDE_UNSIGNED},
    {"isclose(Tensor self, Tensor other, float rtol=1.0000000000000001e-05, float atol=1e-08, bool equal_nan=False) -> "
     "Tensor",
     isclose, AS_BOOL, COMPUTED | WIDE_UNSIGNED},
    {"isinf" UNARY, pointwise, AS_BOOL, COMPUTED | WIDE_UNSIGNED, OUT},
    {"isnan" UNARY, pointwise, AS_BOOL, COMPUTED | FLOAT8S | WIDE_UNSIGNED, OUT},
    {"logical_not" UNARY, pointwise, AS_BOOL, COMPUTED, IN_PLACE | CAST_OUT},
    {"isneginf" UNARY, pointwise, AS_BOOL, ORDERED | WIDE_UNSIGNED, OUT},
    {"isposinf" UNARY, pointwise, AS_BOOL, ORDERED | WIDE_UNSIGNED, OUT},
    {"signbit" UNARY, pointwise, AS_BOOL, ORDERED, OUT},
    {"logical_and" BINARY, pointwise, AS_BOOL, COMPUTED, IN_PLACE | CAST_OUT},
    {"logical_or" BINARY, pointwise, AS_BOOL, COMPUTED, IN_PLACE | CAST_OUT},
    {"logical_xor" BINARY, pointwise, AS_BOOL, COMPUTED, IN_PLACE | CAST_OUT},

    /* Bits */
    {"bitwise_and.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"bitwise_and.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"bitwise_or.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"bitwise_or.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"bitwise_xor.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"bitwise_xor.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE | CAST_OUT},
    {"__and__.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"__and__.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"__or__.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"__or__.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"__xor__.Tensor" BINARY, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"__xor__.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, BITWISE | WIDE_UNSIGNED, IN_PLACE},
    {"bitwise_not" UNARY, pointwise, AS_FIRST, BITWISE, IN_PLACE | OUT},
    {"__lshift__.Tensor" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | OUT},
    {"__lshift__.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | OUT},
    {"__rshift__.Tensor" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | OUT},
    {"__rshift__.Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | OUT},
    {"bitwise_left_shift.Tensor" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},
    {"bitwise_left_shift.Tensor_Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},
    {"bitwise_right_shift.Tensor" BINARY, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},
    {"bitwise_right_shift.Tensor_Scalar" WITH_SCALAR, pointwise, AS_PROMOTED, INTEGERS, IN_PLACE | CAST_OUT},

    /* Limits */
    {"maximum" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"minimum" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"fmax" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"fmin" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"max.other" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"min.other" BINARY, pointwise, AS_PROMOTED, ORDERED, CAST_OUT},
    {"clamp(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", clamp, AS_PROMOTED, REALS, IN_PLACE | OUT},
    {"clamp.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor", clamp, AS_PROMOTED, ORDERED,
     IN_PLACE | CAST_OUT},
    {"clip(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor", clamp, AS_PROMOTED, REALS, IN_PLACE | OUT},
    {"clip.Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor", clamp, AS_PROMOTED, ORDERED,
     IN_PLACE | CAST_OUT},
    {"clamp_max(Tensor self, Scalar max) -> Tensor", pointwise, AS_PROMOTED, REALS, IN_PLACE | OUT},
    {"clamp_max.Tensor(Tensor self, Tensor max) -> Tensor", pointwise, AS_PROMOTED, ORDERED, IN_PLACE | CAST_OUT},
    {"clamp_min(Tensor self, Scalar min) -> Tensor", pointwise, AS_PROMOTED, REALS, IN_PLACE | OUT},
    {"clamp_min.Tensor(Tensor self, Tensor min) -> Tensor", pointwise, AS_PROMOTED, ORDERED, IN_PLACE | CAST_OUT},

    /* Activations */
    {"relu" UNARY, pointwise, AS_FIRST, REALS, IN_PLACE | OUT},
    {"relu6" UNARY, pointwise, AS_FIRST, REALS, IN_PLACE},
    {"hardsigmoid" UNARY, pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"hardswish" UNARY, pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"mish" UNARY, pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"selu" UNARY, pointwise, AS_FIRST, FLOATS, IN_PLACE},
    {"silu" UNARY, pointwise, AS_FIRST, INEXACT, IN_PLACE | OUT},
    {"log_sigmoid" UNARY, pointwise, AS_FIRST, FLOATS, OUT, ALWAYS_CONTIGUOUS},
    {"celu(Tensor self, Scalar alpha=1.) -> Tensor", pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor", pointwise, AS_FIRST, FLOATS,
     IN_PLACE | OUT},
    {"gelu(Tensor self, *, str approximate=\"none\") -> Tensor", gelu, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"glu(Tensor self, int dim=-1) -> Tensor", glu, AS_FIRST, FLOATS, OUT},
    {"hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor", pointwise, AS_FIRST, FLOATS, OUT},
    {"softshrink(Tensor self, Scalar lambd=0.5) -> Tensor", softshrink, AS_FIRST, FLOATS, OUT},
    {"hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor", hardtanh, AS_FIRST, REALS, IN_PLACE | OUT},
    {"leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", pointwise, AS_FIRST, FLOATS, IN_PLACE | OUT},
    {"prelu(Tensor self, Tensor weight) -> Tensor", prelu, AS_ALL, FLOATS},
    {"_prelu_kernel(Tensor self, Tensor weight) -> Tensor", pointwise, AS_ALL, FLOATS},
    {"softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor", pointwise, AS_FIRST, FLOATS, OUT},
    {"threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor", pointwise, AS_FIRST, REALS,
     IN_PLACE | CAST_OUT},

    /* Masks */
    {"where.Scalar(Tensor condition, Scalar self, Scalar other) -> Tensor", where, AS_PROMOTED, COMPUTED | FLOAT8S},
    {"where.ScalarOther(Tensor condition, Tensor self, Scalar other) -> Tensor", where, AS_PROMOTED,
     COMPUTED | FLOAT8S},
    {"where.ScalarSelf(Tensor condition, Scalar self, Tensor other) -> Tensor", where, AS_PROMOTED, COMPUTED | FLOAT8S},
    {"where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where, AS_PROMOTED, COMPUTED | FLOAT8S, OUT},
    {"masked_fill.Scalar(Tensor self, Tensor mask, Scalar value) -> Tensor", masked_fill, AS_FIRST, COMPUTED,
     IN_PLACE | SHARED_WRITES | OUT, ALWAYS_CONTIGUOUS},
    {"masked_fill.Tensor(Tensor self, Tensor mask, Tensor value) -> Tensor", masked_fill, AS_FIRST, COMPUTED,
     IN_PLACE | SHARED_WRITES | OUT, ALWAYS_CONTIGUOUS},
    {0},
};
