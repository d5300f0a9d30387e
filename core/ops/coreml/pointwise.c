/* ops/coreml/pointwise.c: operators that work element by element. */
#include "ops/coreml/coreml.h"

/* The variant is how it folds. */
static void pointwise(struct step *step)
{
    struct tensors inputs = all_tensors(step);
    fold_elements(step, variant(step), result(step, broadcast_shape(step, inputs.items, inputs.count)), step->arguments,
                  step->count);
}

static struct value *folded(struct step *step, enum fold_operation operation, const struct value *a,
                            const struct value *b)
{
    struct value *value = value_tensor(step->ctx, *any_tensor(step, 0));
    fold_elements(step, operation, value, (const struct value *[]){a, b}, 2);
    return value;
}

static void square(struct step *step)
{
    fold_elements(step, FOLD_MUL, result(step, *any_tensor(step, 0)),
                  (const struct value *[]){argument(step, 0), argument(step, 0)}, 2);
}

/* The second input is the least, and any third the most. */
static void clip(struct step *step)
{
    if (tensor_argument(step, 0)->rank < any_tensor(step, 1)->rank ||
        (given(step, 2) && any_tensor(step, 0)->rank < any_tensor(step, 2)->rank)) {
        same_shape(step);
        return;
    }
    const struct value *capped =
        given(step, 2) ? folded(step, FOLD_MIN, argument(step, 0), argument(step, 2)) : argument(step, 0);
    fold_elements(step, FOLD_MAX, result(step, *any_tensor(step, 0)),
                  (const struct value *[]){capped, argument(step, 1)}, 2);
}

/* ---- Casts. The converter narrows sizes and indices to 16 bits, and they are followed for as long as they fit. ----
 */

static bool fits_in(struct step *step, struct dim least, struct dim most, enum dtype dtype)
{
    int64_t limit = dtype == DTYPE_INT16 ? INT16_MAX : UINT16_MAX;
    return !dim_is_unknown(least) && !dim_is_unknown(most) &&
           choose(step, (struct comparison){least, AT_LEAST, dim_of(dtype == DTYPE_INT16 ? INT16_MIN : 0)}) == YES &&
           choose(step, (struct comparison){most, AT_MOST, dim_of(limit)}) == YES;
}

static void narrow(struct step *step, struct value *output, const struct value *input)
{
    enum dtype dtype = output->tensor.dtype;
    struct elements elements = input->integers ? elements_of(step->ctx, output) : (struct elements){0};
    for (int at = 0; at < elements.count; at++) {
        struct dim element = input->integers[at];
        elements.integers[at] = fits_in(step, element, element, dtype) ? element : dim_unknown();
    }
    const struct positions *known = input->integers ? NULL : positions_of(step, input);
    if (known && fits_in(step, known->least, known->most, dtype))
        output->positions = known;
}

static void cast(struct step *step)
{
    const struct value *input = argument(step, 0);
    enum dtype dtype = coreml_dtype_attribute(step, "dtype", DTYPE_UNKNOWN);
    struct value *output = result_retyped(step, dtype);
    if ((dtype == DTYPE_INT16 || dtype == DTYPE_UINT16) && (input->integers || input->positions))
        narrow(step, output, input);
    else
        fold_elements(step, FOLD_CAST, output, step->arguments, 1);
}

#define UNARY "x:T -> y:T"
#define BINARY "x:T y:T -> z:T"
#define COMPARISON "x:T y:T -> z:bool", "T: " NUMBERS, "", pointwise
#define LOGICAL BINARY, "T: bool", "", pointwise
#define ARITHMETIC BINARY, "T: " NUMBERS, "", pointwise
#define REAL(attributes) UNARY, "T: " FLOATS, attributes, same_shape
#define ALPHA_BETA REAL("alpha:float beta:float")

/* clang-format off */
const struct schema_row coreml_pointwise[] = {
    {"abs@5", UNARY, "T: " NUMBERS, "", pointwise, FOLD_ABS},
    {"sign@5", UNARY, "T: " NUMBERS, "", pointwise, FOLD_SIGN},
    {"square@5", UNARY, "T: " NUMBERS, "", square},
    {"exp2@5", UNARY, "T: " NUMBERS, "", same_shape},
    {"ceil@5", UNARY, "T: " FLOATS, "", pointwise, FOLD_CEIL},
    {"floor@5", UNARY, "T: " FLOATS, "", pointwise, FOLD_FLOOR},
    {"round@5", UNARY, "T: " FLOATS, "", same_shape},
    {"sqrt@5", UNARY, "T: " FLOATS, "", pointwise, FOLD_SQRT},
    {"relu@5", UNARY, "T: " FLOATS, "", pointwise, FOLD_RELU},
    {"logical_not@5", UNARY, "T: bool", "", pointwise, FOLD_NOT},
    {"acos@5", REAL("")},
    {"asin@5", REAL("")},
    {"atan@5", REAL("")},
    {"atanh@5", REAL("")},
    {"cos@5", REAL("")},
    {"cosh@5", REAL("")},
    {"sin@5", REAL("")},
    {"sinh@5", REAL("")},
    {"tan@5", REAL("")},
    {"tanh@5", REAL("")},
    {"erf@5", REAL("")},
    {"exp@5", REAL("")},
    {"log@5", REAL("epsilon:float")},
    {"inverse@5", REAL("epsilon:float")},
    {"rsqrt@5", REAL("epsilon:float")},
    {"relu6@5", REAL("")},
    {"sigmoid@5", REAL("")},
    {"silu@5", REAL("")},
    {"softplus@5", REAL("")},
    {"softsign@5", REAL("")},
    {"gelu@5", REAL("mode:EXACT|TANH_APPROXIMATION|SIGMOID_APPROXIMATION")},
    {"elu@5", REAL("alpha:float")},
    {"leaky_relu@5", REAL("alpha:float")},
    {"thresholded_relu@5", REAL("alpha:float")},
    {"clamped_relu@5", ALPHA_BETA},
    {"linear_activation@5", ALPHA_BETA},
    {"scaled_tanh@5", ALPHA_BETA},
    {"sigmoid_hard@5", ALPHA_BETA},
    {"clip@5", "x:T alpha:T(one) beta:T(one) -> y:T", "T: " FLOATS, "", clip},
    {"threshold@5", "x:T alpha:T(one) -> y:T", "T: " NUMBERS, "", clip},
    {"cast@5", "x:A -> y:A", "A: " MOVABLE, "dtype:string!", cast},

    {"add@5", ARITHMETIC, FOLD_ADD},
    {"sub@5", ARITHMETIC, FOLD_SUB},
    {"mul@5", ARITHMETIC, FOLD_MUL},
    {"real_div@5", ARITHMETIC, FOLD_DIV},
    {"floor_div@5", ARITHMETIC, FOLD_FLOOR_DIV},
    {"mod@5", ARITHMETIC, FOLD_MOD},
    {"pow@5", ARITHMETIC, FOLD_POW},
    {"minimum@5", ARITHMETIC, FOLD_MIN},
    {"maximum@5", ARITHMETIC, FOLD_MAX},
    {"equal@5", COMPARISON, FOLD_EQUAL},
    {"not_equal@5", COMPARISON, FOLD_DIFFER},
    {"less@5", COMPARISON, FOLD_LESS},
    {"less_equal@5", COMPARISON, FOLD_LESS_OR_EQUAL},
    {"greater@5", COMPARISON, FOLD_GREATER},
    {"greater_equal@5", COMPARISON, FOLD_GREATER_OR_EQUAL},
    {"logical_and@5", LOGICAL, FOLD_MIN},
    {"logical_or@5", LOGICAL, FOLD_MAX},
    {"logical_xor@5", LOGICAL, FOLD_DIFFER},
    {"select@5", "cond:bool a:T b:T -> y:T", "T: " NUMBERS " bool", "", pointwise, FOLD_WHERE},
    {0},
};
/* clang-format on */
