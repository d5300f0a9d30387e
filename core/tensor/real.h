/* tensor/real.h: floating-point numbers that may depend on dimensions, as `h * 0.5` does on its way to a size. */
#ifndef SHAPED_TENSOR_REAL_H
#define SHAPED_TENSOR_REAL_H

#include "tensor/dim.h"

/* How a number that depends on sizes stands to its formula, once floating point has computed it. */
enum real_trait {
    REAL_SINGLE = 1,     /* it is computed in float32 */
    REAL_ROUNDED = 2,    /* it may differ in its last bits, though not where the formula is whole */
    REAL_MAY_SHRINK = 4, /* where the formula is whole, it may be a little nearer to 0 */
    REAL_MAY_GROW = 8,   /* or a little further from it */
};

/* `factor * dim`. A constant's `dim` is 1, and an unknown number's is unknown. What does not fit is unknown.
 * It has no padding. */
struct real {
    double factor;
    struct dim dim;
    int64_t traits;
};

static inline struct real real_of(double constant)
{
    return (struct real){constant, dim_of(1)};
}

static inline struct real real_unknown(void)
{
    return (struct real){1, dim_unknown()};
}

static inline struct real real_of_dim(struct dim dim)
{
    return dim_is_static(dim) ? real_of((double)dim.value) : (struct real){1, dim};
}

/* If so, it is `factor`. */
static inline bool real_is_constant(struct real real)
{
    return dim_is_static(real.dim);
}

struct real real_add(struct context *ctx, struct real a, struct real b);
struct real real_sub(struct context *ctx, struct real a, struct real b);
struct real real_mul(struct context *ctx, struct real a, struct real b);
struct real real_div(struct context *ctx, struct real a, struct real b);

/* The same formula, once `dim` has become another. */
struct real real_with_dim(struct context *ctx, struct real real, struct dim dim);

enum rounding { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

/* The integer; or an unknown dimension, unless floating point gives what the formula does. */
struct dim real_round(struct context *ctx, struct real real, enum rounding rounding);

/* An integer with the sign of `a - b`, or an unknown dimension. */
struct dim real_order(struct context *ctx, struct real a, struct real b);

#endif
