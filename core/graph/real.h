/* graph/real.h: floating-point numbers that may depend on dimensions, as `h * 0.5` does on its way to a size. */
#ifndef SHAPED_GRAPH_REAL_H
#define SHAPED_GRAPH_REAL_H

#include "tensor/dim.h"

/* `factor * dim`. A constant's `dim` is 1, and an unknown number's is unknown. What does not fit is unknown. */
struct real {
    double factor;
    struct dim dim;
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

enum rounding { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };

/* The integer, or an unknown dimension. A symbolic number's factor is read as the small fraction that it rounds. */
struct dim real_round(struct context *ctx, struct real real, enum rounding rounding);

#endif
