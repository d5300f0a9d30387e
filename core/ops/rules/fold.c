/* ops/rules/fold.c: arithmetic on the elements of small tensors, as ONNX Runtime does it.
 *
 * A boolean is 0 or 1, so a comparison that names leave open is an expression too: `a < b` is min(1, max(0, b - a)).
 * Overflow and division by zero are facts about data, not shapes: they leave the contents unknown. */
#include "ops/rules/contents.h"

#include "ops/rules/curves.h"
#include "ops/rules/positions.h"
#include "ops/rules/rules.h"

#include <float.h>
#include <math.h>

/* ---- Integers. Operands are known. ---- */

struct dim is_at_least(struct step *step, struct dim a, struct dim b)
{
    struct context *ctx = step->ctx;
    enum truth truth = holds(step, a, AT_LEAST, b);
    if (truth != UNKNOWN)
        return dim_of(truth == YES);
    struct dim test = dim_min(ctx, dim_of(1), dim_max(ctx, dim_of(0), dim_add(ctx, dim_sub(ctx, a, b), dim_of(1))));
    note_test(step, test, (struct comparison){a, AT_LEAST, b});
    return test;
}

static struct dim is_equal(struct step *step, struct dim a, struct dim b)
{
    enum truth truth = holds(step, a, EQUAL, b);
    if (truth != UNKNOWN)
        return dim_of(truth == YES);
    struct dim test = dim_min(step->ctx, is_at_least(step, a, b), is_at_least(step, b, a));
    note_test(step, test, (struct comparison){a, EQUAL, b});
    return test;
}

static struct dim opposite(struct context *ctx, struct dim boolean)
{
    return dim_sub(ctx, dim_of(1), boolean);
}

static bool is_boolean(struct dim dim)
{
    return dim_range(dim).min >= 0 && dim_range(dim).max <= 1;
}

static struct dim least_of(struct step *step, struct dim a, struct dim b)
{
    struct dim least = smaller_of(step, a, b);
    if (is_boolean(a) && is_boolean(b))
        note_tests_joined(step, least, a, b);
    return least;
}

/* Rounds towards zero. */
static struct dim quotient(struct step *step, struct dim a, struct dim b)
{
    struct context *ctx = step->ctx;
    if (holds(step, b, AT_LEAST, dim_of(0)) != YES) {
        if (holds(step, b, AT_MOST, dim_of(0)) != YES)
            return dim_unknown();
        a = dim_negated(ctx, a);
        b = dim_negated(ctx, b);
    }
    struct dim above = larger_of(step, a, dim_of(0)), below = larger_of(step, dim_negated(ctx, a), dim_of(0));
    return dim_sub(ctx, dim_floordiv(ctx, above, b), dim_floordiv(ctx, below, b));
}

static struct dim fold_integers(struct step *step, enum fold_operation operation, struct dim a, struct dim b)
{
    struct context *ctx = step->ctx;
    if (dim_is_unknown(a) || dim_is_unknown(b))
        return dim_unknown();
    switch (operation) {
    case FOLD_NEG:
        return dim_negated(ctx, a);
    case FOLD_ABS:
        return larger_of(step, a, dim_negated(ctx, a));
    case FOLD_RELU:
        return larger_of(step, a, dim_of(0));
    case FOLD_SIGN:
        return smaller_of(step, larger_of(step, a, dim_of(-1)), dim_of(1));
    case FOLD_ROUND:
        return a;
    case FOLD_NOT:
        return opposite(ctx, a);
    case FOLD_ADD:
        return padded_size(step, a, b);
    case FOLD_SUB:
        return dim_sub(ctx, a, b);
    case FOLD_MUL:
        return dim_mul(ctx, a, b);
    case FOLD_DIV:
        return quotient(step, a, b);
    case FOLD_FLOOR_DIV:
        return dim_floordiv(ctx, a, b);
    case FOLD_MOD:
        return dim_mod(ctx, a, b);
    case FOLD_FMOD:
        return dim_sub(ctx, a, dim_mul(ctx, quotient(step, a, b), b));
    case FOLD_POW:
        return dim_power(ctx, a, b);
    case FOLD_MIN:
        return least_of(step, a, b);
    case FOLD_MAX:
        return larger_of(step, a, b);
    case FOLD_DIFFER:
        return opposite(ctx, is_equal(step, a, b));
    case FOLD_EQUAL:
        return is_equal(step, a, b);
    case FOLD_LESS:
        return opposite(ctx, is_at_least(step, a, b));
    case FOLD_LESS_OR_EQUAL:
        return is_at_least(step, b, a);
    case FOLD_GREATER:
        return opposite(ctx, is_at_least(step, b, a));
    case FOLD_GREATER_OR_EQUAL:
        return is_at_least(step, a, b);
    default:
        return dim_unknown();
    }
}

/* What would wrap round in the dtype is unknown. Sizes are taken to fit in 32 bits. */
static struct dim stored_integer(struct dim integer, enum dtype dtype)
{
    if (dtype == DTYPE_INT64 || dtype == DTYPE_BOOL || (dtype == DTYPE_INT32 && !dim_is_static(integer)))
        return integer;
    bool is_signed = dtype_category(dtype) == CATEGORY_INT;
    int bits = dtype_bits(dtype) - is_signed;
    int64_t most = bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1;
    struct range range = dim_range(integer);
    return range.min >= (is_signed ? -most - 1 : 0) && range.max <= most ? integer : dim_unknown();
}

/* ---- Floats ---- */

static struct real real_of_integer(struct dim integer)
{
    return dim_is_unknown(integer) ? real_unknown() : real_of_dim(integer);
}

/* The integer that a number is exactly, or an unknown one. */
static struct dim whole(struct context *ctx, struct real real)
{
    return real.factor == floor(real.factor) && !(real.traits & REAL_ROUNDED) ? real_round(ctx, real, ROUND_DOWN)
                                                                              : dim_unknown();
}

static double fold_constants(enum fold_operation operation, double a, double b)
{
    switch (operation) {
    case FOLD_ABS:
        return fabs(a);
    case FOLD_RELU:
        return fmax(a, 0);
    case FOLD_ROUND:
        return nearbyint(a);
    case FOLD_SIGN:
        return (a > 0) - (a < 0);
    case FOLD_SQRT:
        return sqrt(a);
    case FOLD_POW:
        return pow(a, b);
    case FOLD_FLOOR_DIV:
        return floor(a / b);
    case FOLD_FMOD:
        return fmod(a, b);
    case FOLD_MIN:
        return fmin(a, b);
    case FOLD_MAX:
        return fmax(a, b);
    case FOLD_DIFFER:
        return a != b;
    case FOLD_EQUAL:
        return a == b;
    case FOLD_LESS:
        return a < b;
    case FOLD_LESS_OR_EQUAL:
        return a <= b;
    case FOLD_GREATER:
        return a > b;
    case FOLD_GREATER_OR_EQUAL:
        return a >= b;
    default:
        return NAN;
    }
}

static struct real fold_reals(struct step *step, enum fold_operation operation, struct real a, struct real b)
{
    struct context *ctx = step->ctx;
    switch (operation) {
    case FOLD_NEG:
        return real_mul(ctx, a, real_of(-1));
    case FOLD_FLOOR:
        return real_of_integer(real_round(ctx, a, ROUND_DOWN));
    case FOLD_CEIL:
        return real_of_integer(real_round(ctx, a, ROUND_UP));
    case FOLD_RECIPROCAL:
        return real_div(ctx, real_of(1), a);
    case FOLD_ADD:
        return real_add(ctx, a, b);
    case FOLD_SUB:
        return real_sub(ctx, a, b);
    case FOLD_MUL:
        return real_mul(ctx, a, b);
    case FOLD_DIV:
        return real_div(ctx, a, b);
    default:
        if (real_is_constant(a) && real_is_constant(b))
            return real_of(fold_constants(operation, a.factor, b.factor));
        if (operation == FOLD_POW && real_is_constant(b) && b.factor == 2)
            return real_mul(ctx, a, a);
        return real_of_integer(fold_integers(step, operation, whole(ctx, a), whole(ctx, b)));
    }
}

/* Whether float16 holds it without rounding at every size, so that any precision gives the same. */
static bool is_exact_in_half(struct real real)
{
    enum { DIGITS = 11, LEAST_EXPONENT = -13, LARGEST = 65504 };
    struct range sizes = dim_range(real.dim);
    int exponent = 0;
    double odd = ldexp(frexp(fabs(real.factor), &exponent), DIGITS),
           most = fmax(fabs((double)sizes.min), fabs((double)sizes.max));
    if (odd != floor(odd) || exponent < LEAST_EXPONENT || real.traits & ~REAL_SINGLE)
        return false;
    while (odd > 0 && fmod(odd, 2) == 0)
        odd /= 2;
    return odd * most <= 1 << DIGITS && fabs(real.factor) * most <= LARGEST;
}

/* Rounds a constant as the dtype does. Those narrower than float32 are followed only where nothing is rounded. */
static struct real stored_real(struct real real, enum dtype dtype)
{
    if (!(fabs(real.factor) <= FLT_MAX))
        return real_unknown();
    if (dtype == DTYPE_FLOAT64)
        return real;
    if (dtype == DTYPE_FLOAT32)
        return real_is_constant(real) ? real_of((float)real.factor)
                                      : (struct real){real.factor, real.dim, real.traits | REAL_SINGLE};
    if (dtype == DTYPE_FLOAT16)
        return is_exact_in_half(real) ? real : real_unknown();
    bool exact = dtype_bits(dtype) == 16 && real.factor == floor(real.factor) && fabs(real.factor) <= 256;
    return exact && real_is_constant(real) ? real : real_unknown();
}

/* ---- Tensors ---- */

/* One element of either sort. */
struct number {
    bool is_real;
    struct dim integer;
    struct real real;
};

static struct number number_at(const struct value *value, int64_t index)
{
    if (value->reals)
        return (struct number){.is_real = true, .real = value->reals[index]};
    return (struct number){.integer = value->integers[index]};
}

static struct real as_real(struct number number)
{
    return number.is_real ? number.real : real_of_integer(number.integer);
}

static struct number fold_numbers(struct step *step, enum fold_operation operation, struct number a, struct number b)
{
    if (operation == FOLD_CAST)
        return a;
    if (a.is_real || b.is_real)
        return (struct number){.is_real = true, .real = fold_reals(step, operation, as_real(a), as_real(b))};
    return (struct number){.integer = fold_integers(step, operation, a.integer, b.integer)};
}

static struct number selected(struct step *step, struct number condition, struct number a, struct number b)
{
    if (dim_is_static(condition.integer))
        return condition.integer.value ? a : b;
    struct number excess = fold_numbers(step, FOLD_MUL, condition, fold_numbers(step, FOLD_SUB, a, b));
    return fold_numbers(step, FOLD_ADD, b, excess);
}

struct folding {
    struct step *step;
    enum fold_operation operation;
    struct value *result;
    const struct value *const *operands;
    size_t count;
    bool exclusive, reverse; /* of a running total */
};

static void store(const struct folding *folding, struct elements elements, int at, struct number number)
{
    struct step *step = folding->step;
    enum dtype dtype = folding->result->tensor.dtype;
    if (elements.reals) {
        elements.reals[at] = stored_real(as_real(number), dtype);
        return;
    }
    if (dtype == DTYPE_BOOL && folding->operation == FOLD_CAST && (number.is_real || !is_boolean(number.integer)))
        number = fold_numbers(step, FOLD_DIFFER, number, (struct number){.integer = dim_of(0)});
    struct dim integer = number.is_real ? real_round(step->ctx, number.real, ROUND_TO_ZERO) : number.integer;
    elements.integers[at] = stored_integer(integer, dtype);
}

static void fold_pointwise(struct context *ctx, void *argument)
{
    const struct folding *folding = argument;
    const struct tensor *tensor = &folding->result->tensor;
    struct elements elements = elements_of(ctx, folding->result);
    struct placement placements[3];
    for (size_t i = 0; i < folding->count; i++)
        place_broadcast(&placements[i], &folding->operands[i]->tensor, tensor->rank);
    for (int at = 0; at < elements.count; at++) {
        struct number numbers[3] = {0};
        for (size_t i = 0; i < folding->count; i++)
            numbers[i] = number_at(folding->operands[i], placed_index(&placements[i], tensor, at));
        store(folding, elements, at,
              folding->operation == FOLD_WHERE
                  ? selected(folding->step, numbers[0], numbers[1], numbers[2])
                  : fold_numbers(folding->step, folding->operation, numbers[0], numbers[1]));
    }
}

static void fold_along(struct context *ctx, void *argument)
{
    const struct folding *folding = argument;
    const struct value *input = folding->operands[0];
    struct elements elements = elements_of(ctx, folding->result);
    struct number total = {.integer = dim_of(folding->operation == FOLD_MUL)};
    for (int i = 0; i < elements.count; i++) {
        int at = folding->reverse ? elements.count - 1 - i : i;
        struct number next = fold_numbers(folding->step, folding->operation, total, number_at(input, at));
        store(folding, elements, at, folding->exclusive ? total : next);
        total = next;
    }
}

static void fold_together(struct context *ctx, void *argument)
{
    const struct folding *folding = argument;
    const struct value *input = folding->operands[0];
    struct number total = number_at(input, 0);
    for (int at = 1, count = contents_count(&input->tensor); at < count; at++)
        total = fold_numbers(folding->step, folding->operation, total, number_at(input, at));
    store(folding, elements_of(ctx, folding->result), 0, total);
}

static bool can_fold(const struct folding *folding)
{
    for (size_t i = 0; i < folding->count; i++)
        if (!has_contents(folding->operands[i]))
            return false;
    return folding->operation != FOLD_NONE;
}

static void try_folding(void (*work)(struct context *, void *), struct folding *folding)
{
    if (attempt_algebra(folding->step->ctx, work, folding))
        return;
    folding->result->integers = NULL;
    folding->result->reals = NULL;
}

void fold_elements(struct step *step, enum fold_operation operation, struct value *result,
                   const struct value *const *operands, size_t count)
{
    struct folding folding = {step, operation, result, operands, count};
    if (can_fold(&folding))
        try_folding(fold_pointwise, &folding);
    bool applies = count >= 1 + (size_t)(operation >= FOLD_ADD) + (operation == FOLD_WHERE);
    result->curve = applies && operation != FOLD_NONE ? curve_after(step, operation, operands, &result->tensor) : NULL;
    result->positions =
        applies && !result->integers ? positions_computed(step, operation, operands, &result->tensor) : NULL;
}

void fold_running(struct step *step, enum fold_operation operation, struct value *result, const struct value *input,
                  bool exclusive, bool reverse)
{
    struct folding folding = {step, operation, result, &input, 1, exclusive, reverse};
    if (input->integers)
        try_folding(fold_along, &folding);
}

void fold_all(struct step *step, enum fold_operation operation, struct value *result, const struct value *input)
{
    struct folding folding = {step, operation, result, &input, 1};
    if (contents_count(&result->tensor) == 1 && can_fold(&folding))
        try_folding(fold_together, &folding);
}
