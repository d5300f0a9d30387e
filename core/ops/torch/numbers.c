/* ops/torch/numbers.c: Python's arithmetic and logic on symbolic numbers. */
#include "graph/convert.h"
#include "ops/aten/dtypes.h"
#include "ops/rules/rules.h"
#include "ops/torch/torch.h"

#include <math.h>

/* ---- Arguments ---- */

const struct value *torch_number_as(struct step *step, const struct value *value, enum kind kind)
{
    if (value->kind == VALUE_TENSOR)
        cannot_tell(step, "it has a rule for numbers only; for a tensor, use the ATen operator");
    const struct value *read = convert(&(struct conversion){step, .lenient = true}, value, type_plain(kind));
    EXPECT(step, read && read->kind != VALUE_COMPLEX, "it takes real numbers, not %V", value);
    return read;
}

/* An integer or a float. */
static const struct value *number_argument(struct step *step, size_t index)
{
    const struct value *number = torch_number_as(step, argument(step, index), KIND_NUMBER);
    return number->kind == VALUE_BOOL ? torch_number_as(step, number, KIND_INT) : number;
}

static const struct value *truth_argument(struct step *step, size_t index)
{
    const struct value *boolean = torch_number_as(step, argument(step, index), KIND_BOOL);
    enum truth truth = truth_of_value(step, boolean);
    return truth == UNKNOWN ? boolean : value_bool(truth);
}

static struct real as_real(const struct value *number)
{
    return number->kind == VALUE_INT ? real_of_dim(number->integer) : number->real;
}

static void emit_integer(struct step *step, struct dim integer)
{
    struct context *ctx = step->ctx;
    emit(step, dim_is_unknown(integer) ? value_of_type(ctx, type_plain(KIND_INT)) : value_int(ctx, integer));
}

/* ---- Arithmetic ---- */

/* Python raises for a float too. */
static void need_nonzero(struct step *step, const struct value *divisor)
{
    bool is_float = divisor->kind == VALUE_FLOAT;
    struct dim size = !is_float ? divisor->integer : divisor->real.factor == 0 ? dim_of(0) : divisor->real.dim;
    if (!is_float || value_is_followed(divisor))
        need_that(step, size, NOT_EQUAL, dim_of(0), "it divides by zero");
}

void torch_arithmetic(struct step *step)
{
    const struct arithmetic *row = step->operation->row;
    EXPECT(step, step->count == 2, "it takes 2 arguments, not %zu", step->count);
    const struct value *a = number_argument(step, 0), *b = number_argument(step, 1);
    if (row->on_integers == dim_floordiv || row->on_integers == dim_mod || !row->on_integers)
        need_nonzero(step, b);
    if (a->kind == VALUE_INT && b->kind == VALUE_INT && row->on_integers == dim_add)
        emit_integer(step, padded_size(step, a->integer, b->integer));
    else if (a->kind == VALUE_INT && b->kind == VALUE_INT && row->on_integers)
        emit_integer(step, row->on_integers(step->ctx, a->integer, b->integer));
    else
        emit(step, value_float(step->ctx,
                               row->on_floats ? row->on_floats(step->ctx, as_real(a), as_real(b)) : real_unknown()));
}

void torch_power(struct step *step)
{
    const struct value *base = number_argument(step, 0), *exponent = number_argument(step, 1);
    if (base->kind == VALUE_FLOAT || exponent->kind == VALUE_FLOAT ||
        holds(step, exponent->integer, AT_LEAST, dim_of(0)) == NO) {
        struct real a = as_real(base), b = as_real(exponent);
        bool constant = real_is_constant(a) && real_is_constant(b);
        if (real_is_constant(b) && b.factor < 0)
            need_nonzero(step, base);
        emit(step, value_float(step->ctx, constant ? real_of(pow(a.factor, b.factor)) : real_unknown()));
        return;
    }
    struct dim power = dim_of(1);
    for (int64_t left = need_static(step, exponent->integer, "the exponent"); left > 0; left--) {
        spend(step->ctx, 1);
        power = dim_mul(step->ctx, power, base->integer);
    }
    emit_integer(step, power);
}

void torch_sign(struct step *step)
{
    struct context *ctx = step->ctx;
    struct dim sign = dim_of(*(const int64_t *)step->operation->row);
    const struct value *number = number_argument(step, 0);
    if (number->kind == VALUE_INT)
        emit_integer(step, dim_mul(ctx, number->integer, sign));
    else
        emit(step, value_float(ctx, real_mul(ctx, number->real, real_of_dim(sign))));
}

void torch_round(struct step *step)
{
    const struct value *number = number_argument(step, 0);
    enum rounding rounding = *(const enum rounding *)step->operation->row;
    emit_integer(step, number->kind == VALUE_INT ? number->integer : real_round(step->ctx, number->real, rounding));
}

void torch_to_float(struct step *step)
{
    emit(step, value_float(step->ctx, as_real(number_argument(step, 0))));
}

void torch_square_root(struct step *step)
{
    struct real number = as_real(number_argument(step, 0));
    emit(step, value_float(step->ctx, real_is_constant(number) ? real_of(sqrt(number.factor)) : real_unknown()));
}

/* ---- Logic ---- */

void torch_compare(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct ordering *row = step->operation->row;
    const struct value *a = number_argument(step, 0), *b = number_argument(step, 1);
    bool integers = a->kind == VALUE_INT && b->kind == VALUE_INT;
    struct dim left = integers ? a->integer : real_order(ctx, as_real(a), as_real(b));
    struct dim right = dim_add(ctx, integers ? b->integer : dim_of(0), dim_of(row->offset));
    emit(step,
         dim_is_unknown(left) ? value_bool(UNKNOWN) : value_condition(ctx, condition_of(left, row->relation, right)));
}

void torch_and(struct step *step)
{
    const struct value *a = truth_argument(step, 0), *b = truth_argument(step, 1);
    enum truth first = a->truth == UNKNOWN && b->truth == UNKNOWN ? choose_any(step, a) : a->truth;
    emit(step, first == YES || b->truth == NO ? b
               : first == NO                  ? value_bool(NO)
               : b->truth == YES              ? a
                                              : value_bool(UNKNOWN));
}

void torch_or(struct step *step)
{
    const struct value *a = truth_argument(step, 0), *b = truth_argument(step, 1);
    if (a->truth != UNKNOWN || b->truth != UNKNOWN) {
        emit(step, a->truth == NO || b->truth == YES ? b : a);
    } else if (a->condition && b->condition &&
               a->condition->count + b->condition->count <= (int)COUNT(a->condition->any)) {
        struct condition either = *a->condition;
        for (int i = 0; i < b->condition->count; i++)
            either.any[either.count++] = b->condition->any[i];
        emit(step, value_condition(step->ctx, either));
    } else {
        enum truth first = choose_any(step, a);
        emit(step, first == NO ? b : value_bool(first));
    }
}

void torch_not(struct step *step)
{
    const struct value *fact = truth_argument(step, 0);
    if (fact->condition && fact->condition->count == 1)
        emit(step, value_condition(step->ctx,
                                   (struct condition){1, {comparison_opposite(step->ctx, fact->condition->any[0])}}));
    else
        emit(step, value_bool(truth_not(choose_any(step, fact))));
}

void torch_choose(struct step *step)
{
    enum truth test = choose_any(step, truth_argument(step, 0));
    const struct value *a = torch_number_as(step, argument(step, 1), KIND_NUMBER),
                       *b = torch_number_as(step, argument(step, 2), KIND_NUMBER);
    const struct value *chosen = test == YES ? a : test == NO ? b : value_join(step->ctx, a, b);
    EXPECT(step, chosen, "it chooses between %V and %V, which are not of one type", a, b);
    emit(step, chosen);
}

void torch_promote(struct step *step)
{
    const struct value *a = argument_called(step, 0, "type1"), *b = argument_called(step, 1, "type2");
    EXPECT(step, a->kind != VALUE_NONE && b->kind != VALUE_NONE, "it needs two dtypes");
    if (a->kind != VALUE_DTYPE || b->kind != VALUE_DTYPE)
        cannot_tell(step, "it has a rule only for the dtypes of an exported program");
    emit(step,
         value_copy(step->ctx, (struct value){.kind = VALUE_DTYPE, .dtype = promoted_pair(step, a->dtype, b->dtype)}));
}
