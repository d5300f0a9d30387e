/* tensor/range.c: bounds are worked out in 128 bits, where a missing one is a number beyond any product of two. */
#include "tensor/range.h"

typedef __int128 wide;

#define BEYOND ((wide)3 << 125)

static wide low(struct range range)
{
    return range.min == INT64_MIN ? -BEYOND : range.min;
}

static wide high(struct range range)
{
    return range.max == INT64_MAX ? BEYOND : range.max;
}

static int64_t narrowed(wide bound)
{
    return bound < INT64_MIN ? INT64_MIN : bound > INT64_MAX ? INT64_MAX : (int64_t)bound;
}

struct range range_add(struct range a, struct range b)
{
    return (struct range){
        a.min == INT64_MIN || b.min == INT64_MIN ? INT64_MIN : narrowed((wide)a.min + b.min),
        a.max == INT64_MAX || b.max == INT64_MAX ? INT64_MAX : narrowed((wide)a.max + b.max),
    };
}

static int64_t corner(wide a, wide b)
{
    if (a == 0 || b == 0)
        return 0;
    if (a == BEYOND || a == -BEYOND || b == BEYOND || b == -BEYOND)
        return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return narrowed(a * b);
}

struct range range_mul(struct range a, struct range b)
{
    int64_t w = corner(low(a), low(b)), x = corner(low(a), high(b));
    int64_t y = corner(high(a), low(b)), z = corner(high(a), high(b));
    return (struct range){lesser(lesser(w, x), lesser(y, z)), greater(greater(w, x), greater(y, z))};
}

struct range range_floordiv(struct range a, struct range divisor)
{
    if (divisor.min < 0 || divisor.max <= 0)
        return RANGE_ALL;
    int64_t least = greater(divisor.min, 1);
    return (struct range){
        a.min == INT64_MIN ? INT64_MIN : floor_quotient(a.min, a.min < 0 ? least : divisor.max),
        a.max == INT64_MAX ? INT64_MAX : floor_quotient(a.max, a.max < 0 ? divisor.max : least),
    };
}

struct range range_mod(struct range a, struct range divisor)
{
    if (divisor.min < 0 || divisor.max <= 0)
        return RANGE_ALL;
    int64_t most = divisor.max == INT64_MAX ? INT64_MAX : divisor.max - 1;
    return (struct range){0, a.min >= 0 ? lesser(most, a.max) : most};
}
