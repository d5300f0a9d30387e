/* formats/elements.c: from stored bits to contents and positions. */
#include "formats/elements.h"

#include "tensor/range.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static double half_of(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 31 ? NAN : exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 & 1 ? -size : size;
}

double element_double(uint64_t bits, enum dtype dtype)
{
    union {
        uint32_t bits;
        float number;
    } single = {(uint32_t)(dtype == DTYPE_BFLOAT16 ? bits << 16 : bits)};
    union {
        uint64_t bits;
        double number;
    } wide = {bits};
    return dtype == DTYPE_FLOAT64 ? wide.number : dtype == DTYPE_FLOAT16 ? half_of(bits) : single.number;
}

struct real element_real(uint64_t bits, enum dtype dtype)
{
    double number = element_double(bits, dtype);
    return isfinite(number) ? real_of(number) : real_unknown();
}

struct dim element_integer(uint64_t bits, enum dtype dtype)
{
    int spare = 64 - dtype_bits(dtype);
    if (dtype_category(dtype) == CATEGORY_INT)
        return dim_of((int64_t)(bits << spare) >> spare);
    bits = dtype == DTYPE_BOOL ? bits != 0 : bits << spare >> spare;
    return bits > INT64_MAX ? dim_unknown() : dim_of((int64_t)bits);
}

double element_total(const struct tensor *tensor)
{
    double count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        count *= (double)tensor->shape[axis].value;
    return count;
}

static bool holds_integers(enum dtype dtype)
{
    return dtype_bits(dtype) >= 8 && dtype_category(dtype) != CATEGORY_FLOAT &&
           dtype_category(dtype) != CATEGORY_COMPLEX;
}

bool takes_contents(const struct tensor *tensor)
{
    int count = contents_count(tensor);
    return count > 0 &&
           (holds_integers(tensor->dtype) ||
            (dtype_bits(tensor->dtype) >= 16 && dtype_category(tensor->dtype) == CATEGORY_FLOAT && count <= MAX_REALS));
}

bool takes_positions(const struct tensor *tensor)
{
    return holds_integers(tensor->dtype) && tensor->dtype != DTYPE_UINT64 && element_total(tensor) > MAX_CONTENTS &&
           element_total(tensor) <= MAX_POSITIONS;
}

static void set_contents(struct context *ctx, struct value *value, const int64_t *bits, size_t count)
{
    enum dtype dtype = value->tensor.dtype;
    if (count != (size_t)contents_count(&value->tensor))
        return;
    struct dim *integers = holds_integers(dtype) ? new_dims(ctx, count) : NULL;
    struct real *reals = integers ? NULL : scratch(ctx, count * sizeof *reals);
    for (size_t at = 0; at < count; at++) {
        if (integers)
            integers[at] = element_integer((uint64_t)bits[at], dtype);
        else
            reals[at] = element_real((uint64_t)bits[at], dtype);
    }
    value->integers = integers;
    value->reals = reals;
}

static void set_positions(struct context *ctx, struct value *value, int64_t *bits, size_t count)
{
    if ((double)count != element_total(&value->tensor))
        return;
    for (size_t at = 0; value->tensor.dtype != DTYPE_INT64 && at < count; at++)
        bits[at] = element_integer((uint64_t)bits[at], value->tensor.dtype).value;
    struct positions all = {dim_of(INT64_MAX), dim_of(INT64_MIN), true,
                            .fingerprint = XXH3_64bits(bits, count * sizeof *bits)};
    all.stride = (int64_t)((uint64_t)bits[1] - (uint64_t)bits[0]);
    for (size_t at = 0; at < count; at++) {
        all.least.value = lesser(bits[at], all.least.value);
        all.most.value = greater(bits[at], all.most.value);
        if (at && (all.stride < 0 || (uint64_t)bits[at] - (uint64_t)bits[at - 1] != (uint64_t)all.stride))
            all.stride = 0;
    }
    value->positions = scratch_copy(ctx, &all, sizeof all);
}

void set_elements(struct context *ctx, struct value *value, int64_t *bits, size_t count)
{
    if (takes_contents(&value->tensor))
        set_contents(ctx, value, bits, count);
    else
        set_positions(ctx, value, bits, count);
}

bool is_unread_table(const struct value *value)
{
    return (value->tensor.dtype == DTYPE_INT32 || value->tensor.dtype == DTYPE_INT64) && !value->integers &&
           !value->positions && element_total(&value->tensor) > 0;
}

void set_unread(struct value *value, const struct source *record)
{
    value->computed = true;
    value->record = record;
}
