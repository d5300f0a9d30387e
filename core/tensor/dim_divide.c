/* tensor/dim_divide.c: floor division and remainder in canonical form.
 *
 * Whatever divides evenly is moved out, and what the rest shares with the divisor is cancelled. So under a static
 * divisor k every coefficient lies in 0..k-1, and `(h - 1)//2 + 1` and `(h + 1)//2` are one value. */
#include "tensor/range.h"
#include "tensor/sum.h"

static uint64_t gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

uint64_t dim_content(struct dim dim, uint64_t start)
{
    for (int i = 0; i < TERM_COUNT(dim) && start != 1; i++)
        start = gcd(start, magnitude(dim.sum->terms[i].factor));
    return start;
}

/* The atoms of `a` that `b` has too, or those that it has not. Either may be NULL, for none. */
static const struct product *sifted(struct context *ctx, const struct product *a, const struct product *b, bool shared)
{
    if (!a || !b)
        return shared ? NULL : a;
    const struct atom **kept = scratch(ctx, (size_t)a->degree * sizeof *kept);
    int count = 0;
    spend(ctx, a->degree + b->degree);
    for (int i = 0, j = 0; i < a->degree; i++) {
        while (j < b->degree && atom_order(b->atoms[j], a->atoms[i]) < 0)
            j++;
        bool both = j < b->degree && b->atoms[j] == a->atoms[i];
        j += both;
        if (both == shared)
            kept[count++] = a->atoms[i];
    }
    return product_of(ctx, kept, count);
}

static int degree_of(const struct product *product)
{
    return product ? product->degree : 0;
}

/* Whether `divisor` goes evenly into `term`, and if so how often. */
static bool term_divides(struct context *ctx, struct term term, struct term divisor, struct term *quotient)
{
    if (magnitude(term.factor) % magnitude(divisor.factor) != 0 || term.factor == INT64_MIN)
        return false;
    *quotient = (struct term){term.factor / divisor.factor, sifted(ctx, term.product, divisor.product, false)};
    return degree_of(quotient->product) == degree_of(term.product) - degree_of(divisor.product);
}

/* Splits `dim` into `*quotient * divisor + *rest` by which of its terms the divisor goes into. */
static void split_by_term(struct context *ctx, struct dim dim, struct term divisor, struct dim *quotient,
                          struct dim *rest)
{
    *quotient = dim_of(0);
    struct term *others = scratch(ctx, (size_t)TERM_COUNT(dim) * sizeof *others);
    int count = 0;
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        struct term part;
        if (term_divides(ctx, dim.sum->terms[i], divisor, &part))
            *quotient = dim_add(ctx, *quotient, dim_from_term(ctx, part));
        else
            others[count++] = dim.sum->terms[i];
    }
    *rest = dim_from_terms(ctx, others, count, dim.value);
}

void dim_split(struct context *ctx, struct dim dim, const struct atom *atom, struct dim *factor, struct dim *rest)
{
    split_by_term(ctx, dim, atom->alone->terms[0], factor, rest);
}

struct dim dim_common_factor(struct context *ctx, struct dim a, struct dim b)
{
    uint64_t number = dim_content(a, dim_content(b, gcd(magnitude(a.value), magnitude(b.value))));
    const struct sum *some = a.sum ? a.sum : b.sum;
    const struct product *atoms = some && !a.value && !b.value ? some->terms[0].product : NULL;
    for (int i = 0; i < TERM_COUNT(a); i++)
        atoms = sifted(ctx, atoms, a.sum->terms[i].product, true);
    for (int i = 0; i < TERM_COUNT(b); i++)
        atoms = sifted(ctx, atoms, b.sum->terms[i].product, true);
    return dim_from_term(ctx, (struct term){number && number <= INT64_MAX ? (int64_t)number : 1, atoms});
}

/* Splits `a` into `*quotient * divisor + *rest` for a symbolic divisor. One of several terms must go in evenly. */
static void split_by_sum(struct context *ctx, struct dim a, struct dim divisor, struct dim *quotient, struct dim *rest)
{
    struct term leading = divisor.sum->terms[0];
    if (divisor.sum->count == 1 && divisor.value == 0) {
        split_by_term(ctx, a, leading, quotient, rest);
        return;
    }
    *quotient = dim_of(0);
    *rest = a;
    for (struct term part; rest->sum && term_divides(ctx, rest->sum->terms[0], leading, &part);) {
        *quotient = dim_add(ctx, *quotient, dim_from_term(ctx, part));
        *rest = dim_sub(ctx, *rest, dim_mul(ctx, dim_from_term(ctx, part), divisor));
    }
    if (!dim_is(*rest, 0)) {
        *quotient = dim_of(0);
        *rest = a;
    }
}

/* Applies `operation` with a positive divisor to every coefficient. */
static struct dim each_coefficient(struct context *ctx, struct dim dim, int64_t (*operation)(int64_t, int64_t),
                                   int64_t divisor)
{
    struct term *terms = scratch(ctx, (size_t)TERM_COUNT(dim) * sizeof *terms);
    int count = 0;
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        terms[count] = (struct term){operation(dim.sum->terms[i].factor, divisor), dim.sum->terms[i].product};
        count += terms[count].factor != 0;
    }
    return dim_from_terms(ctx, terms, count, operation(dim.value, divisor));
}

/* `rest // divisor` once nothing more divides evenly. */
static struct dim proper_quotient(struct context *ctx, struct dim rest, int64_t divisor)
{
    struct range range = range_floordiv(dim_bounds(ctx, rest), range_of(divisor));
    if (range.min == range.max)
        return dim_of(range.min);

    int64_t shared = (int64_t)dim_content(rest, (uint64_t)divisor);
    if (shared > 1)
        return dim_floordiv(ctx, each_coefficient(ctx, rest, floor_quotient, shared), dim_of(divisor / shared));

    /* Division keeps order, so it passes into a bound: `max(1, h//2)//2` is `h//4`. */
    const struct atom *bounded = dim_atom((struct dim){0, rest.sum});
    if (bounded && (bounded->key.kind == ATOM_MAX || bounded->key.kind == ATOM_MIN) &&
        !(bounded->key.a.sum && bounded->key.b.sum)) {
        struct dim left = dim_floordiv(ctx, dim_add(ctx, bounded->key.a, dim_of(rest.value)), dim_of(divisor));
        struct dim right = dim_floordiv(ctx, dim_add(ctx, bounded->key.b, dim_of(rest.value)), dim_of(divisor));
        return (bounded->key.kind == ATOM_MAX ? dim_max : dim_min)(ctx, left, right);
    }

    /* (x//j + y)//k is (x + j*y)//(j*k). */
    for (int i = 0; i < TERM_COUNT(rest); i++) {
        const struct atom *inner = term_division(rest.sum->terms[i], ATOM_FLOORDIV);
        if (inner && rest.sum->terms[i].factor == 1 && inner->key.b.value < INT32_MAX / divisor) {
            struct dim others = dim_mul(ctx, dim_sub(ctx, rest, atom_dim(inner)), inner->key.b);
            return dim_floordiv(ctx, dim_add(ctx, inner->key.a, others), dim_of(inner->key.b.value * divisor));
        }
    }
    return dim_from_atom(ctx, (struct atom_key){.kind = ATOM_FLOORDIV, .a = rest, .b = dim_of(divisor)});
}

/* `rest % divisor` once nothing more divides evenly. */
static struct dim proper_remainder(struct context *ctx, struct dim rest, int64_t divisor)
{
    struct range range = range_floordiv(dim_bounds(ctx, rest), range_of(divisor));
    if (range.min == range.max)
        return dim_sub(ctx, rest, dim_of(checked_mul(ctx, range.min, divisor)));

    int64_t shared = (int64_t)dim_content(rest, (uint64_t)divisor);
    if (shared > 1) {
        struct dim part = dim_mod(ctx, each_coefficient(ctx, rest, floor_quotient, shared), dim_of(divisor / shared));
        return dim_add(ctx, dim_mul(ctx, part, dim_of(shared)), dim_of(rest.value % shared));
    }

    /* Under a divisor of j, x % j is as good as x. */
    for (int i = 0; i < TERM_COUNT(rest); i++) {
        const struct atom *inner = term_division(rest.sum->terms[i], ATOM_MOD);
        if (inner && inner->key.b.value % divisor == 0) {
            struct dim lost = dim_sub(ctx, inner->key.a, atom_dim(inner));
            lost = dim_mul(ctx, lost, dim_of(rest.sum->terms[i].factor));
            return dim_mod(ctx, dim_add(ctx, rest, lost), dim_of(divisor));
        }
    }
    return dim_from_atom(ctx, (struct atom_key){.kind = ATOM_MOD, .a = rest, .b = dim_of(divisor)});
}

/* `kind` is ATOM_FLOORDIV or ATOM_MOD. */
static struct dim divide_by_size(struct context *ctx, enum atom_kind kind, struct dim a, int64_t divisor)
{
    if (divisor < 0) {
        struct dim result = divide_by_size(ctx, kind, dim_negated(ctx, a), checked_mul(ctx, divisor, -1));
        return kind == ATOM_MOD ? dim_negated(ctx, result) : result;
    }
    if (!a.sum)
        return dim_of((kind == ATOM_MOD ? floor_remainder : floor_quotient)(a.value, divisor));
    struct dim rest = each_coefficient(ctx, a, floor_remainder, divisor);
    if (kind == ATOM_MOD)
        return proper_remainder(ctx, rest, divisor);
    return dim_add(ctx, each_coefficient(ctx, a, floor_quotient, divisor), proper_quotient(ctx, rest, divisor));
}

static struct dim divide(struct context *ctx, enum atom_kind kind, struct dim a, struct dim b)
{
    if (dim_is(b, 0))
        fail(ctx, "a dimension is divided by zero");
    if ((a.sum || b.sum) && !operands_are_known(ctx, a, b))
        return dim_unknown();
    if (!b.sum)
        return divide_by_size(ctx, kind, a, b.value);

    struct dim quotient, rest, result;
    split_by_sum(ctx, a, b, &quotient, &rest);
    struct dim shared = dim_is(rest, 0) ? dim_of(1) : dim_common_factor(ctx, rest, b);
    if (!dim_is(shared, 1)) {
        result = divide(ctx, kind, dim_floordiv(ctx, rest, shared), dim_floordiv(ctx, b, shared));
        result = kind == ATOM_MOD ? dim_mul(ctx, result, shared) : result;
    } else if (dim_is(rest, 0) || (dim_at_most(ctx, dim_of(0), rest) == YES && dim_below(ctx, rest, b) == YES)) {
        result = kind == ATOM_MOD ? rest : dim_of(0);
    } else {
        result = dim_from_atom(ctx, (struct atom_key){.kind = kind, .a = rest, .b = b});
    }
    return kind == ATOM_MOD ? result : dim_add(ctx, quotient, result);
}

struct dim dim_floordiv(struct context *ctx, struct dim a, struct dim b)
{
    return divide(ctx, ATOM_FLOORDIV, a, b);
}

struct dim dim_mod(struct context *ctx, struct dim a, struct dim b)
{
    return divide(ctx, ATOM_MOD, a, b);
}

struct dim dim_ceildiv(struct context *ctx, struct dim a, struct dim b)
{
    if (a.sum && dim_range(b).min > 0 && (!b.sum || !dim_is(dim_mod(ctx, a, b), 0)))
        return dim_add(ctx, dim_floordiv(ctx, dim_sub(ctx, a, dim_of(1)), b), dim_of(1));
    return dim_negated(ctx, dim_floordiv(ctx, dim_negated(ctx, a), b));
}
