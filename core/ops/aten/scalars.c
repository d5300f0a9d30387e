/* ops/aten/scalars.c: the numbers that a kernel converts to its dtype, and refuses if they do not fit there. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "tensor/promote.h"

#include <float.h>
#include <math.h>

/* How a parameter's number is converted. The target is the result's dtype. */
enum conversion {
    CHECKED = 1 << 0,
    WIDENED = 1 << 1,   /* a narrow float is computed in float32, so that is the target */
    NARROW = 1 << 2,    /* float32 is computed in float64 */
    NEGATED = 1 << 3,   /* its negative is converted */
    EXCLUDED = 1 << 4,  /* it ends a range, and the integer before it is converted */
    TRUNCATED = 1 << 5, /* for an integer dtype, its fraction is dropped first */
    STRICT = 1 << 6,    /* it must lie in the range: nothing wraps, and infinities and NaN are refused */
    SPANNING = 1 << 7,  /* its distance from the argument before it must fit too */

    /* Shortcuts on the CPU, which skip the check. */
    FILLED = 1 << 8,            /* one element of a narrow float is set from a float64 */
    WRAPPED = 1 << 9,           /* it is made into such an element, whatever the result's size */
    WRAPPED_IF_EMPTY = 1 << 10, /* the same, if the result or the last tensor is empty */
    IF_ANY = 1 << 11,           /* it is not used if the result or the last tensor is empty */
    IF_ANY_SLICES = 1 << 12,    /* the same, if the result has several axes */
    IF_SEVERAL = 1 << 13,       /* it is not used for a result of one element, or none */
    IF_PADDING = 1 << 14,       /* it is not used unless one of the amounts, which come second, is positive */

    UNPACKED = 1 << 15,  /* a tensor in its place is read as a number */
    ALSO_CUDA = 1 << 16, /* CUDA's kernel converts it in the same way */
};

/* clang-format off */
static const struct {
    const char *names, *parameters;
    unsigned conversion;
} rows[] = {
    {" fill full full_like new_full scalar_tensor ", " value fill_value s ", FILLED | ALSO_CUDA},
    {" pad constant_pad_nd ", " value ", FILLED | IF_PADDING | ALSO_CUDA},
    {" masked_fill index_fill ", " value ", UNPACKED | ALSO_CUDA},
    {" where ", " self other ", WRAPPED},
    {" scatter ", " value ", IF_ANY},
    {" index_add ", " alpha ", IF_ANY_SLICES},

    {" add ", " alpha ", 0},
    {" sub subtract rsub ", " alpha ", NEGATED},
    {" addcmul addcdiv lerp ", " value weight ", WIDENED},
    {" pow pow_ ", " exponent ", NARROW},
    {" addmm addbmm baddbmm ", " alpha beta ", WIDENED | IF_ANY},
    {" addmv ", " alpha ", IF_ANY},
    {" addmv ", " beta ", WRAPPED_IF_EMPTY},

    {" clamp clip clamp_min clamp_max ", " min max ", 0},
    {" hardtanh ", " min_val max_val ", TRUNCATED},
    {" threshold ", " threshold ", WIDENED},
    {" threshold hardshrink ", " value lambd ", 0},
    {" softshrink ", " lambd ", STRICT},
    {" celu elu leaky_relu softplus ", " alpha scale input_scale negative_slope beta threshold ", WIDENED},
    {" rrelu rrelu_with_noise_functional ", " lower upper ", WIDENED},

    {" linspace ", " start ", FILLED | IF_ANY},
    {" linspace logspace ", " start end ", IF_SEVERAL},
    {" histc ", " min max ", STRICT},
    {" uniform randint ", " from low ", STRICT},
    {" uniform ", " to ", STRICT | SPANNING},
    {" randint ", " high ", STRICT | EXCLUDED},
    {" randperm ", " n ", EXCLUDED | WRAPPED},
};
/* clang-format on */

unsigned aten_conversion(const char *schema, const char *parameter)
{
    for (size_t i = 0; i < COUNT(rows); i++)
        if (schema_is_among(schema, rows[i].names) && schema_is_among(parameter, rows[i].parameters))
            return CHECKED | rows[i].conversion;
    return 0;
}

/* ---- Ranges ---- */

static const struct limits {
    double least, most;
    bool infinite; /* it has the infinities too */
} limits_of[DTYPE_COUNT] = {
    [DTYPE_BOOL] = {0, 1},
    [DTYPE_INT8] = {INT8_MIN, INT8_MAX},
    [DTYPE_INT16] = {INT16_MIN, INT16_MAX},
    [DTYPE_INT32] = {INT32_MIN, INT32_MAX},
    [DTYPE_INT64] = {-0x1p63, 0x1p63},
    [DTYPE_UINT8] = {0, UINT8_MAX},
    [DTYPE_UINT16] = {0, UINT16_MAX},
    [DTYPE_UINT32] = {0, UINT32_MAX},
    [DTYPE_UINT64] = {0, 0x1p64},
    [DTYPE_FLOAT8_E4M3FN] = {-448, 448},
    [DTYPE_FLOAT8_E4M3FNUZ] = {-240, 240},
    [DTYPE_FLOAT8_E5M2] = {-57344, 57344, true},
    [DTYPE_FLOAT8_E5M2FNUZ] = {-57344, 57344},
    [DTYPE_FLOAT16] = {-65504, 65504, true},
    [DTYPE_BFLOAT16] = {-0x1.FEp127, 0x1.FEp127, true},
    [DTYPE_FLOAT32] = {-FLT_MAX, FLT_MAX, true},
    [DTYPE_FLOAT64] = {-DBL_MAX, DBL_MAX, true},
};

static bool is_narrow_float(enum dtype dtype)
{
    return dtype_category(dtype) == CATEGORY_FLOAT && dtype_bits(dtype) < 32;
}

/* DTYPE_UNKNOWN if any number will do. */
static enum dtype target_of(enum dtype dtype, unsigned conversion)
{
    enum dtype part = dtype_real_of(dtype);
    if (!limits_of[part].most || (part == DTYPE_BOOL && !(conversion & STRICT)))
        return DTYPE_UNKNOWN;
    if (conversion & NARROW && part == DTYPE_FLOAT32)
        return DTYPE_FLOAT64;
    return conversion & WIDENED && is_narrow_float(dtype) ? DTYPE_FLOAT32 : part;
}

/* The numbers that may be passed. A negative integer wraps around in an unsigned dtype, but a float does not. */
static struct limits limits_for(enum dtype target, unsigned conversion, bool integer)
{
    struct limits range = limits_of[target];
    if (integer && dtype_category(target) == CATEGORY_UINT && !(conversion & STRICT))
        range.least = -range.most;
    range.most += conversion & EXCLUDED ? 1 : 0;
    range.infinite &= !(conversion & STRICT);
    return conversion & NEGATED ? (struct limits){-range.most, 0 - range.least, range.infinite} : range;
}

static bool fits(double number, struct limits range, enum dtype target, unsigned conversion)
{
    if (isnan(number))
        return dtype_category(target) == CATEGORY_FLOAT && !(conversion & STRICT);
    return isinf(number) ? range.infinite : range.least <= number && number <= range.most;
}

/* ---- The check ---- */

/* When the number is not checked. There is room for one more comparison. */
static struct condition shortcuts(struct step *step, const struct tensor *result, unsigned conversion)
{
    struct condition skips = {0};
    if ((conversion & WRAPPED_IF_EMPTY && is_narrow_float(result->dtype)) ||
        (conversion & IF_ANY_SLICES && result->rank > 1))
        conversion |= IF_ANY;
    struct dim count = element_count(step, result), fewest = count, most = dim_of(0);
    for (size_t index = 0; conversion & IF_ANY && index < step->count; index++)
        if (argument(step, index)->kind == VALUE_TENSOR)
            fewest = smaller_of(step, count, element_count(step, tensor_argument(step, index)));
    struct dims amounts = conversion & IF_PADDING ? dims_argument(step, 1) : (struct dims){0};
    for (int i = 0; i < amounts.count; i++)
        most = dim_max(step->ctx, most, amounts.items[i]);

    if (conversion & (FILLED | WRAPPED) && is_narrow_float(result->dtype))
        skips.any[skips.count++] = (struct comparison){conversion & FILLED ? count : dim_of(1), EQUAL, dim_of(1)};
    if (conversion & (IF_ANY | IF_SEVERAL))
        skips.any[skips.count++] = (struct comparison){fewest, AT_MOST, dim_of(conversion & IF_SEVERAL ? 1 : 0)};
    else if (conversion & IF_PADDING)
        skips.any[skips.count++] = (struct comparison){most, AT_MOST, dim_of(0)};
    return skips;
}

static struct condition or_else(struct condition condition, struct dim left, enum relation relation, double right)
{
    condition.any[condition.count++] = (struct comparison){left, relation, dim_of((int64_t)right)};
    return condition;
}

static void need_convertible(struct step *step, int index, const struct tensor *result, unsigned conversion)
{
    const struct value *value = argument(step, (size_t)index);
    enum dtype target = target_of(result->dtype, conversion);
    if (target && value->kind == VALUE_TENSOR && conversion & UNPACKED &&
        limits_of[dtype_real_of(value->tensor.dtype)].most > limits_of[target].most)
        assume(step, "%A, which is %Y, holds a number that fits in %Y", index, value->tensor.dtype, target);
    if (!target || (value->kind != VALUE_INT && value->kind != VALUE_FLOAT))
        return;
    bool truncated = conversion & TRUNCATED && dtype_category(target) != CATEGORY_FLOAT;
    struct limits range = limits_for(target, conversion, value->kind == VALUE_INT || truncated);
    struct real start = conversion & SPANNING ? real_of_value(argument(step, (size_t)index - 1)) : real_of(0);
    if (real_is_constant(start) && start.factor < 0)
        range.most += start.factor;
    struct real number = real_of_value(value);
    bool constant = real_is_constant(number);
    /* As with guards, a size that is not fixed is taken to stay below 2^31. */
    if (constant ? fits(truncated ? trunc(number.factor) : number.factor, range, target, conversion)
                 : value->kind != VALUE_INT || range.most >= INT32_MAX)
        return;
    if (result->dtype == DTYPE_COMPLEX32)
        cannot_tell(step, "it is not known whether the kernel for %Y takes %V for %A", result->dtype, value, index);

    struct condition skips = shortcuts(step, result, conversion), decided = skips;
    if (off_cpu(result) &&
        !(is_on(result, "cuda") && conversion & ALSO_CUDA && condition_simplify(step->ctx, &decided) == NO)) {
        assume(step, "the kernel on %s takes %V for %A, though it may not fit in %Y", result->device, value, index,
               target);
        return;
    }
    struct condition needed[] = {skips, skips};
    if (!constant) {
        needed[0] = or_else(skips, value->integer, AT_MOST, range.most);
        needed[1] = or_else(skips, value->integer, AT_LEAST, range.least);
    }
    const char *span = formatted(step->ctx, "%.10g and %.10g", range.least, range.most);
    for (size_t i = 0; i < COUNT(needed); i++)
        need(step, needed[i], "%A is %V, which overflows %Y; it must be between %s", index, value, target, span);
}

void aten_check_scalars(struct step *step)
{
    const struct aten_call *call = call_of(step);
    for (int index = 0; index < MOST_CONVERTED; index++)
        if (call->operation->conversions[index] && !(call->device && starts_with(call->device, "meta")))
            need_convertible(step, index, first_result(step), call->operation->conversions[index]);
}
