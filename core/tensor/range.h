/* tensor/range.h: interval arithmetic. Each result holds every value that the operands can give; it never fails. */
#ifndef SHAPED_TENSOR_RANGE_H
#define SHAPED_TENSOR_RANGE_H

#include "tensor/dim.h"

#define RANGE_ALL ((struct range){INT64_MIN, INT64_MAX})

static inline struct range range_of(int64_t value)
{
    return (struct range){value, value};
}

static inline bool range_same(struct range a, struct range b)
{
    return a.min == b.min && a.max == b.max;
}

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Python's `//` and `%`. The divisor must be positive. */
static inline int64_t floor_quotient(int64_t a, int64_t divisor)
{
    return a / divisor - (a % divisor < 0);
}

static inline int64_t floor_remainder(int64_t a, int64_t divisor)
{
    return a % divisor + (a % divisor < 0 ? divisor : 0);
}

struct range range_add(struct range a, struct range b);
struct range range_mul(struct range a, struct range b);

/* The divisor is taken to be non-zero. */
struct range range_floordiv(struct range a, struct range divisor);
struct range range_mod(struct range a, struct range divisor);

#endif
