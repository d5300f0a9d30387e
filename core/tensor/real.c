/* tensor/real.c: arithmetic on a constant times a dimension. */
#include "tensor/real.h"

#include <math.h>

enum { LARGEST_DENOMINATOR = 4096 };

enum { STRAYS = REAL_MAY_SHRINK | REAL_MAY_GROW };

static struct real scaled(double factor, struct dim dim, int64_t traits)
{
    if (dim_is_static(dim))
        return real_of(factor * (double)dim.value);
    if (dim_is_unknown(dim) || !isfinite(factor))
        return real_unknown();
    return factor == 0 ? real_of(0) : (struct real){factor, dim, traits};
}

struct fraction {
    int64_t over, under;
};

/* Finds the fraction with the least denominator that `number` equals to float32's precision. */
static bool as_fraction(struct context *ctx, double number, struct fraction *fraction)
{
    if (!(fabs(number) < 0x1p40))
        return false;
    for (int64_t under = 1; under <= LARGEST_DENOMINATOR; under++) {
        double whole = round(number * (double)under), near = whole / (double)under;
        if (near == number || (fabs(number) < LARGEST_DENOMINATOR && (float)near == (float)number)) {
            *fraction = (struct fraction){(int64_t)whole, under};
            return true;
        }
        spend(ctx, 1);
    }
    return false;
}

static bool is_power_of_two(double number)
{
    int exponent;
    return fabs(frexp(number, &exponent)) == 0.5;
}

static bool is_rounded(struct real real, struct fraction fraction)
{
    return real.traits & REAL_ROUNDED || !is_power_of_two((double)fraction.under) ||
           real.factor * (double)fraction.under != (double)fraction.over;
}

struct real real_add(struct context *ctx, struct real a, struct real b)
{
    if (real_is_constant(a) && real_is_constant(b))
        return real_of(a.factor + b.factor);
    struct fraction x, y;
    if ((a.traits | b.traits) & STRAYS || !as_fraction(ctx, a.factor, &x) || !as_fraction(ctx, b.factor, &y))
        return real_unknown();
    /* Only a whole number leaves the sum whole just where the other term is. */
    bool a_rounded = is_rounded(a, x), b_rounded = is_rounded(b, y);
    if ((a_rounded && (b_rounded || y.under > 1)) || (b_rounded && x.under > 1))
        return real_unknown();
    struct dim left = dim_mul(ctx, dim_mul(ctx, a.dim, dim_of(x.over)), dim_of(y.under));
    struct dim right = dim_mul(ctx, dim_mul(ctx, b.dim, dim_of(y.over)), dim_of(x.under));
    return scaled(1 / (double)(x.under * y.under), dim_add(ctx, left, right),
                  a.traits | b.traits | (a_rounded || b_rounded ? REAL_ROUNDED : 0));
}

struct real real_sub(struct context *ctx, struct real a, struct real b)
{
    b.factor = -b.factor;
    return real_add(ctx, a, b);
}

/* A number that depends on sizes, times or over a constant. The constant is read as the fraction that it rounds; one
 * that is off by more than half of the result's last place makes whole results stray. */
static struct real scaled_by(struct context *ctx, struct real real, double constant, bool divide)
{
    struct fraction ideal;
    if (is_power_of_two(constant) || constant == 0)
        return scaled(divide ? real.factor / constant : real.factor * constant, real.dim, real.traits);
    if (real.traits & REAL_ROUNDED || !as_fraction(ctx, constant, &ideal) || !ideal.over)
        return real_unknown();
    double over = (double)ideal.over, under = (double)ideal.under;
    double error = fma(constant, under, -over) / (divide ? -over : over);
    double tolerance = real.traits & REAL_SINGLE ? 0x1p-25 : 0x1p-54;
    real.traits |= error < -tolerance ? REAL_MAY_SHRINK : error > tolerance ? REAL_MAY_GROW : 0;
    real.traits |= error != 0 || !is_power_of_two(divide ? over : under) ? REAL_ROUNDED : 0;
    return scaled(divide ? real.factor * under / over : real.factor * over / under, real.dim, real.traits);
}

struct real real_mul(struct context *ctx, struct real a, struct real b)
{
    if (real_is_constant(a) != real_is_constant(b))
        return real_is_constant(b) ? scaled_by(ctx, a, b.factor, false) : scaled_by(ctx, b, a.factor, false);
    int64_t traits = a.traits | b.traits;
    return traits & REAL_ROUNDED ? real_unknown() : scaled(a.factor * b.factor, dim_mul(ctx, a.dim, b.dim), traits);
}

struct real real_div(struct context *ctx, struct real a, struct real b)
{
    if (real_is_constant(b))
        return real_is_constant(a) ? real_of(a.factor / b.factor) : scaled_by(ctx, a, b.factor, true);
    if ((a.traits | b.traits) & REAL_ROUNDED || !is_power_of_two(b.factor) || !dim_is(dim_mod(ctx, a.dim, b.dim), 0))
        return real_unknown();
    return scaled(a.factor / b.factor, dim_floordiv(ctx, a.dim, b.dim), a.traits | b.traits);
}

struct real real_with_dim(struct context *ctx, struct real real, struct dim dim)
{
    struct fraction ideal;
    if (!dim_is_static(dim) || !(real.traits & REAL_ROUNDED))
        return scaled(real.factor, dim, real.traits);
    if (real.traits & STRAYS || !as_fraction(ctx, real.factor, &ideal))
        return real_unknown();
    return real_of((double)dim.value * (double)ideal.over / (double)ideal.under);
}

struct dim real_round(struct context *ctx, struct real real, enum rounding rounding)
{
    if (real_is_constant(real)) {
        double whole = rounding == ROUND_DOWN ? floor(real.factor)
                       : rounding == ROUND_UP ? ceil(real.factor)
                                              : trunc(real.factor);
        return fabs(whole) < 0x1p63 ? dim_of((int64_t)whole) : dim_unknown();
    }
    struct fraction ideal;
    if (dim_is_unknown(real.dim) || !as_fraction(ctx, real.factor, &ideal))
        return dim_unknown();
    struct dim over = dim_mul(ctx, real.dim, dim_of(ideal.over)), under = dim_of(ideal.under), zero = dim_of(0);
    struct range bounds = dim_bounds(ctx, over);
    bool inwards_above = rounding != ROUND_UP, inwards_below = rounding != ROUND_DOWN;
    int64_t harmful = (bounds.max <= 0 ? 0
                       : inwards_above ? REAL_MAY_SHRINK
                                       : REAL_MAY_GROW) |
                      (bounds.min >= 0 ? 0
                       : inwards_below ? REAL_MAY_SHRINK
                                       : REAL_MAY_GROW);
    if (real.traits & harmful)
        return dim_unknown();
    if (rounding != ROUND_TO_ZERO || ideal.under == 1)
        return (rounding == ROUND_UP ? dim_ceildiv : dim_floordiv)(ctx, over, under);
    return dim_add(ctx, dim_floordiv(ctx, dim_max(ctx, over, zero), under),
                   dim_ceildiv(ctx, dim_min(ctx, over, zero), under));
}

struct dim real_order(struct context *ctx, struct real a, struct real b)
{
    if (real_is_constant(a) && real_is_constant(b))
        return isunordered(a.factor, b.factor) ? dim_unknown() : dim_of((a.factor > b.factor) - (a.factor < b.factor));
    struct real gap = real_sub(ctx, a, b);
    return gap.factor == 0 ? dim_of(0) : dim_mul(ctx, gap.dim, dim_of(gap.factor > 0 ? 1 : -1));
}
