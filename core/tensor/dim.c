/* tensor/dim.c: making dimensions, looking at them, and their sums and products. */
#include "tensor/range.h"
#include "tensor/sum.h"

#include <inttypes.h>

struct dim dim_unknown(void)
{
    return (struct dim){0, &unknown_sum};
}

static void check_range(struct context *ctx, struct range range)
{
    if (range.min > range.max)
        fail(ctx, "the range is empty: its min, %" PRId64 ", is above its max, %" PRId64, range.min, range.max);
}

struct dim dim_unknown_within(struct context *ctx, struct range range)
{
    check_range(ctx, range);
    if (range.min == range.max)
        return dim_of(range.min);
    if (range_same(range, RANGE_ANY_SIZE))
        return dim_unknown();
    return dim_from_atom(ctx, (struct atom_key){.kind = ATOM_UNKNOWN, .declared = range});
}

struct dim dim_symbol(struct context *ctx, const char *name, size_t size, struct range range)
{
    check_range(ctx, range);
    if (size == 0)
        fail(ctx, "a dimension's name cannot be empty");
    return dim_from_atom(ctx, (struct atom_key){ATOM_NAME, intern_name(ctx, name, size), range});
}

struct dim dim_fresh(struct context *ctx, struct range range)
{
    check_range(ctx, range);
    return dim_from_atom(ctx, (struct atom_key){.kind = ATOM_FRESH, .declared = range, .a = {++ctx->fresh_names}});
}

struct dim dim_run(struct context *ctx, const char *name, size_t size)
{
    return dim_from_atom(ctx, (struct atom_key){ATOM_RUN, intern_name(ctx, name, size), RANGE_ANY_SIZE});
}

/* Unknowns and runs are never part of anything, so the first atom tells. */
static bool is_kind(struct dim dim, enum atom_kind kind)
{
    return dim.sum && dim.sum->terms[0].product->atoms[0]->key.kind == kind;
}

bool dim_is_unknown(struct dim dim)
{
    return is_kind(dim, ATOM_UNKNOWN);
}

bool dim_is_run(struct dim dim)
{
    return is_kind(dim, ATOM_RUN);
}

bool dim_is_symbol(struct dim dim)
{
    const struct atom *atom = dim_atom(dim);
    return atom && atom_is_symbol(atom);
}

bool dim_has_names(struct dim dim)
{
    return dim.sum && dim.sum->summary.names;
}

bool dim_has_fresh(struct dim dim)
{
    return dim.sum && dim.sum->summary.fresh;
}

bool dim_has_ranges(struct dim dim)
{
    return dim.sum && dim.sum->summary.ranges;
}

const char *dim_name(struct dim dim)
{
    const struct atom *atom = dim_atom(dim);
    return atom ? atom->key.name : NULL;
}

struct range dim_range(struct dim dim)
{
    return dim.sum ? range_add(dim.sum->summary.range, range_of(dim.value)) : range_of(dim.value);
}

bool operands_are_known(struct context *ctx, struct dim a, struct dim b)
{
    if (!dim_is_vague(a) && !dim_is_vague(b))
        return true;
    if (dim_is_run(a) || dim_is_run(b))
        fail(ctx, "*%s is a run of dimensions, so it cannot be part of an expression", dim_name(dim_is_run(a) ? a : b));
    return false;
}

static const struct product *product_times(struct context *ctx, const struct product *a, const struct product *b)
{
    if (!a || !b)
        return a ? a : b;
    int degree = a->degree + b->degree;
    const struct atom *few[16];
    const struct atom **atoms = degree <= (int)COUNT(few) ? few : NEW(ctx, const struct atom *, (size_t)degree);
    spend(ctx, 2 + degree);
    for (int i = 0, j = 0; i + j < degree;) {
        bool first = j == b->degree || (i < a->degree && atom_order(a->atoms[i], b->atoms[j]) <= 0);
        atoms[i + j] = first ? a->atoms[i] : b->atoms[j];
        i += first;
        j += !first;
    }
    return product_of(ctx, atoms, degree);
}

/* A polynomial being added up. */
struct total {
    int count;
    int64_t constant;
    struct term terms[MAX_TERMS];
};

/* Terms mostly arrive in order, so the search starts from the end. */
static void add_term(struct context *ctx, struct total *total, struct term term)
{
    if (term.factor == 0)
        return;
    if (!term.product) {
        total->constant = checked_add(ctx, total->constant, term.factor);
        return;
    }
    int at = total->count;
    while (at > 0 && product_order(total->terms[at - 1].product, term.product) > 0)
        at--;
    size_t later = (size_t)(total->count - at);
    spend(ctx, (int64_t)later);
    struct term *place = &total->terms[at];
    if (at > 0 && place[-1].product == term.product) {
        place[-1].factor = checked_add(ctx, place[-1].factor, term.factor);
        if (place[-1].factor == 0) {
            memmove(place - 1, place, later * sizeof *place);
            total->count--;
        }
        return;
    }
    if (total->count == MAX_TERMS)
        fail_limit(ctx, LIMIT_TERMS);
    memmove(place + 1, place, later * sizeof *place);
    *place = term;
    total->count++;
}

static void add_multiple(struct context *ctx, struct total *total, struct dim dim, struct term by)
{
    if (by.factor == 0)
        return;
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        struct term term = dim.sum->terms[i];
        int64_t factor = checked_mul(ctx, term.factor, by.factor);
        add_term(ctx, total, (struct term){factor, product_times(ctx, term.product, by.product)});
    }
    add_term(ctx, total, (struct term){checked_mul(ctx, dim.value, by.factor), by.product});
}

/* The sum `a + sign * b` of the parts that are not constant, plus `constant`. */
static struct dim combined(struct context *ctx, struct dim a, int sign, struct dim b, int64_t constant)
{
    if ((a.sum || b.sum) && !operands_are_known(ctx, a, b))
        return dim_unknown();
    if (!b.sum)
        return (struct dim){constant, a.sum};
    struct total total;
    total.count = 0;
    total.constant = 0;
    add_multiple(ctx, &total, (struct dim){0, a.sum}, (struct term){1, NULL});
    add_multiple(ctx, &total, (struct dim){0, b.sum}, (struct term){sign, NULL});
    return dim_from_terms(ctx, total.terms, total.count, constant);
}

struct dim dim_add(struct context *ctx, struct dim a, struct dim b)
{
    int64_t constant = checked_add(ctx, a.value, b.value);
    return a.sum ? combined(ctx, a, 1, b, constant) : combined(ctx, b, 1, a, constant);
}

struct dim dim_sub(struct context *ctx, struct dim a, struct dim b)
{
    int64_t constant;
    if (__builtin_sub_overflow(a.value, b.value, &constant))
        fail_overflow(ctx);
    return combined(ctx, a, -1, b, constant);
}

struct dim dim_negated(struct context *ctx, struct dim a)
{
    return combined(ctx, dim_of(0), -1, a, checked_mul(ctx, a.value, -1));
}

static struct dim symbolic_mul(struct context *ctx, struct dim a, struct dim b)
{
    if (!operands_are_known(ctx, a, b))
        return dim_is(a, 0) || dim_is(b, 0) ? dim_of(0) : dim_unknown();
    if (dim_is(a, 1) || dim_is(b, 1))
        return a.sum ? a : b;
    struct total total;
    total.count = 0;
    total.constant = 0;
    for (int i = 0; i < TERM_COUNT(b); i++)
        add_multiple(ctx, &total, a, b.sum->terms[i]);
    add_multiple(ctx, &total, a, (struct term){b.value, NULL});
    return dim_from_terms(ctx, total.terms, total.count, total.constant);
}

struct dim dim_mul(struct context *ctx, struct dim a, struct dim b)
{
    return a.sum || b.sum ? symbolic_mul(ctx, a, b) : dim_of(checked_mul(ctx, a.value, b.value));
}

struct dim dim_power(struct context *ctx, struct dim base, struct dim exponent)
{
    if (!dim_is_static(exponent) || exponent.value < 0 || exponent.value > LARGEST_EXPONENT)
        return dim_unknown();
    struct dim product = dim_of(1);
    for (int64_t i = 0; i < exponent.value; i++)
        product = dim_mul(ctx, product, base);
    return product;
}

struct dim dim_product(struct context *ctx, const struct dim *dims, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dim_is(dims[i], 0))
            return dim_of(0);
    int64_t sizes = 1;
    struct dim names = dim_of(1);
    for (size_t i = 0; i < count; i++) {
        if (dims[i].sum)
            names = dim_mul(ctx, names, dims[i]);
        else
            sizes = checked_mul(ctx, sizes, dims[i].value);
    }
    return dim_mul(ctx, names, dim_of(sizes));
}
