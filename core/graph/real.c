/* graph/real.c: arithmetic on a constant times a dimension. */
#include "graph/real.h"

#include <math.h>

enum { LARGEST_DENOMINATOR = 4096 };

static struct real scaled(double factor, struct dim dim)
{
    if (dim_is_static(dim))
        return real_of(factor * (double)dim.value);
    if (dim_is_unknown(dim) || !isfinite(factor))
        return real_unknown();
    return factor == 0 ? real_of(0) : (struct real){factor, dim};
}

/* Finds the fraction with the least denominator that `number` equals to float32's precision. */
static bool as_fraction(struct context *ctx, double number, int64_t *numerator, int64_t *denominator)
{
    if (!(fabs(number) < 0x1p40))
        return false;
    for (*denominator = 1; *denominator <= LARGEST_DENOMINATOR; ++*denominator) {
        double whole = round(number * (double)*denominator), fraction = whole / (double)*denominator;
        if (fraction == number || (fabs(number) < LARGEST_DENOMINATOR && (float)fraction == (float)number)) {
            *numerator = (int64_t)whole;
            return true;
        }
        spend(ctx, 1);
    }
    return false;
}

struct real real_add(struct context *ctx, struct real a, struct real b)
{
    if (dim_same(a.dim, b.dim))
        return scaled(a.factor + b.factor, a.dim);
    int64_t a_over, a_under, b_over, b_under;
    if (!as_fraction(ctx, a.factor, &a_over, &a_under) || !as_fraction(ctx, b.factor, &b_over, &b_under))
        return real_unknown();
    struct dim left = dim_mul(ctx, dim_mul(ctx, a.dim, dim_of(a_over)), dim_of(b_under));
    struct dim right = dim_mul(ctx, dim_mul(ctx, b.dim, dim_of(b_over)), dim_of(a_under));
    return scaled(1 / (double)(a_under * b_under), dim_add(ctx, left, right));
}

struct real real_sub(struct context *ctx, struct real a, struct real b)
{
    return real_add(ctx, a, (struct real){-b.factor, b.dim});
}

struct real real_mul(struct context *ctx, struct real a, struct real b)
{
    return scaled(a.factor * b.factor, dim_mul(ctx, a.dim, b.dim));
}

struct real real_div(struct context *ctx, struct real a, struct real b)
{
    if (real_is_constant(b))
        return scaled(a.factor / b.factor, a.dim);
    if (!dim_is(dim_mod(ctx, a.dim, b.dim), 0))
        return real_unknown();
    return scaled(a.factor / b.factor, dim_floordiv(ctx, a.dim, b.dim));
}

/* Whether a float32 factor is so far from its fraction that a product which should be whole may round the other way. */
static bool misses_whole_products(double factor, double fraction, enum rounding rounding)
{
    double shortfall = (fraction - factor) * (rounding == ROUND_UP ? -1 : 1);
    return (float)factor == factor && shortfall > 0x1p-25 * fabs(fraction);
}

struct dim real_round(struct context *ctx, struct real real, enum rounding rounding)
{
    if (real_is_constant(real)) {
        double whole = rounding == ROUND_DOWN ? floor(real.factor)
                       : rounding == ROUND_UP ? ceil(real.factor)
                                              : trunc(real.factor);
        return fabs(whole) < 0x1p63 ? dim_of((int64_t)whole) : dim_unknown();
    }
    int64_t numerator, denominator;
    if (dim_is_unknown(real.dim) || !as_fraction(ctx, real.factor, &numerator, &denominator))
        return dim_unknown();
    struct dim over = dim_mul(ctx, real.dim, dim_of(numerator));
    if (rounding == ROUND_TO_ZERO && denominator > 1) {
        struct range bounds = dim_bounds(ctx, over);
        if (bounds.min < 0 && bounds.max > 0)
            return dim_unknown();
        rounding = bounds.min < 0 ? ROUND_UP : ROUND_DOWN;
    }
    if (misses_whole_products(real.factor, (double)numerator / (double)denominator, rounding))
        return dim_unknown();
    return (rounding == ROUND_UP ? dim_ceildiv : dim_floordiv)(ctx, over, dim_of(denominator));
}
