/* tensor/dim_compare.c: proving how dimensions compare.
 *
 * Intervals forget that two terms share a name, so they cannot see that `n*m - n` is not negative. A tighter lower
 * bound comes from taking out one atom at a time, in each way that cannot raise the value, while fuel lasts. */
#include "tensor/range.h"
#include "tensor/sum.h"

enum { FUEL = 40, LARGEST_TRIED = 200 };

/* The atom to take out next: the largest operation, or else a name in a product. NULL if intervals are exact. */
static const struct atom *next_atom(const struct sum *sum)
{
    const struct atom *best = NULL;
    for (int i = 0; i < sum->count; i++) {
        const struct product *product = sum->terms[i].product;
        for (int j = 0; j < product->degree; j++) {
            const struct atom *atom = product->atoms[j];
            if ((product->degree > 1 || atom_has_operands(atom)) && (!best || atom->summary.size > best->summary.size))
                best = atom;
        }
    }
    return best;
}

static int64_t lower_bound(struct context *ctx, struct dim dim, int *fuel);

/* A dimension seen as `factor * atom + rest`. */
struct line {
    const struct atom *atom;
    struct dim factor, rest;
    int sign; /* 1 or -1 if the factor never has the other sign, otherwise 0 */
};

static int64_t bound_at(struct context *ctx, const struct line *line, struct dim value, int *fuel)
{
    return lower_bound(ctx, dim_add(ctx, dim_mul(ctx, line->factor, value), line->rest), fuel);
}

/* k*(x//k) lies between x - (k - 1) and x. */
static int64_t bound_of_quotient(struct context *ctx, struct line line, int *fuel)
{
    struct dim x = line.atom->key.a, k = line.atom->key.b;
    if (!line.sign)
        return INT64_MIN;
    if (k.sum)
        return line.sign < 0 && dim_range(x).min >= 0 && dim_range(k).min >= 0 ? bound_at(ctx, &line, x, fuel)
                                                                               : INT64_MIN;
    line.rest = dim_mul(ctx, line.rest, k);
    int64_t scaled = bound_at(ctx, &line, line.sign > 0 ? dim_sub(ctx, x, dim_of(k.value - 1)) : x, fuel);
    return scaled == INT64_MIN ? INT64_MIN : floor_quotient(scaled - 1, k.value) + 1;
}

static int64_t bound_of_remainder(struct context *ctx, const struct line *line, int *fuel)
{
    struct dim x = line->atom->key.a, k = line->atom->key.b;
    if (!k.sum)
        return bound_at(ctx, line, dim_sub(ctx, x, dim_mul(ctx, k, dim_floordiv(ctx, x, k))), fuel);
    return line->sign < 0 && dim_range(k).min >= 0 ? bound_at(ctx, line, dim_sub(ctx, k, dim_of(1)), fuel) : INT64_MIN;
}

/* An extreme is one of its operands; and a maximum that counts upwards is at least either. */
static int64_t bound_of_extreme(struct context *ctx, const struct line *line, int *fuel)
{
    int64_t a = bound_at(ctx, line, line->atom->key.a, fuel), b = bound_at(ctx, line, line->atom->key.b, fuel);
    return line->sign == (line->atom->key.kind == ATOM_MAX ? 1 : -1) ? greater(a, b) : lesser(a, b);
}

static int64_t lower_bound(struct context *ctx, struct dim dim, int *fuel)
{
    int64_t best = dim_range(dim).min;
    if (TERM_COUNT(dim) < 2 || dim.sum->summary.size > LARGEST_TRIED)
        return best;
    struct line line = {.atom = next_atom(dim.sum)};
    if (!line.atom || --*fuel < 0)
        return best;
    dim_split(ctx, dim, line.atom, &line.factor, &line.rest);
    struct range slope = dim_range(line.factor);
    line.sign = slope.min >= 0 ? 1 : slope.max <= 0 ? -1 : 0;

    if (line.atom->key.kind == ATOM_FLOORDIV)
        best = greater(best, bound_of_quotient(ctx, line, fuel));
    else if (line.atom->key.kind == ATOM_MOD)
        best = greater(best, bound_of_remainder(ctx, &line, fuel));
    else if (atom_has_operands(line.atom))
        best = greater(best, bound_of_extreme(ctx, &line, fuel));

    int64_t end = line.sign > 0 ? line.atom->summary.range.min : line.atom->summary.range.max;
    if (line.sign && end != INT64_MIN && end != INT64_MAX)
        best = greater(best, bound_at(ctx, &line, dim_of(end), fuel));
    return best;
}

struct tightening {
    struct dim dim;
    struct range bounds;
};

static void tighten(struct context *ctx, void *argument)
{
    struct tightening *work = argument;
    int fuel = FUEL;
    work->bounds.min = lower_bound(ctx, work->dim, &fuel);
    fuel = FUEL;
    int64_t least_opposite = lower_bound(ctx, dim_negated(ctx, work->dim), &fuel);
    if (least_opposite != INT64_MIN)
        work->bounds.max = lesser(work->bounds.max, -least_opposite);
}

struct range dim_bounds(struct context *ctx, struct dim dim)
{
    if (TERM_COUNT(dim) < 2)
        return dim_range(dim);
    if (dim.sum->bounded_in != ctx->job) {
        struct tightening work = {{0, dim.sum}, dim.sum->summary.range};
        attempt_algebra(ctx, tighten, &work);
        /* The sum is this context's own, and the bounds follow from it alone. */
        struct sum *sum = (struct sum *)dim.sum;
        sum->bounds = work.bounds;
        sum->bounded_in = ctx->job;
    }
    return range_add(dim.sum->bounds, range_of(dim.value));
}

/* Sets `*gap` to `b - a`. Returns false if that is unknown or its constant overflows. */
static bool gap_between(struct context *ctx, struct dim a, struct dim b, struct dim *gap)
{
    int64_t constant;
    if (dim_is_vague(a) || dim_is_vague(b) || __builtin_sub_overflow(b.value, a.value, &constant))
        return false;
    *gap = dim_sub(ctx, b, a);
    return true;
}

/* Whether intervals alone are as good as anything: there is one term in all, or the sides are two names. */
static bool is_simple(struct dim a, struct dim b)
{
    return TERM_COUNT(a) + TERM_COUNT(b) < 2 || (dim_is_symbol(a) && dim_is_symbol(b));
}

enum truth dim_at_most(struct context *ctx, struct dim a, struct dim b)
{
    if (a.sum == b.sum && !dim_is_vague(a))
        return truth_of(a.value <= b.value);
    struct range x = dim_range(a), y = dim_range(b);
    if (x.max <= y.min || x.min > y.max)
        return truth_of(x.max <= y.min);
    struct dim gap;
    if (is_simple(a, b) || !gap_between(ctx, a, b, &gap))
        return UNKNOWN;
    struct range bounds = dim_bounds(ctx, gap);
    return bounds.min >= 0 ? YES : bounds.max < 0 ? NO : UNKNOWN;
}

enum truth dim_below(struct context *ctx, struct dim a, struct dim b)
{
    return truth_not(dim_at_most(ctx, b, a));
}

enum truth dim_equal(struct context *ctx, struct dim a, struct dim b)
{
    if (a.sum == b.sum && !dim_is_vague(a))
        return truth_of(a.value == b.value);
    struct range x = dim_range(a), y = dim_range(b);
    if (x.max < y.min || x.min > y.max)
        return NO;
    struct dim gap;
    if (!(b.sum ? gap_between(ctx, a, b, &gap) : gap_between(ctx, b, a, &gap)))
        return UNKNOWN;
    struct range bounds = dim_bounds(ctx, gap);
    uint64_t step = dim_content(gap, 0);
    if (bounds.min > 0 || bounds.max < 0 || (step && magnitude(gap.value) % step))
        return NO;
    return bounds.min == bounds.max ? YES : UNKNOWN;
}
