/* tensor/dim.h: dimensions: integers, names and expressions over them, in canonical form.
 *
 * A dimension is a constant plus an interned sum of products of atoms. An atom is a name, a floor division, a
 * remainder, a minimum or a maximum. A name carries its range, so a dimension means the same everywhere and all that
 * is derived from it may be cached; tensor/scope.h gives a request's names their ranges. Static arithmetic allocates
 * nothing. The same type holds any symbolic integer, negative ones too.
 *
 * Arithmetic is Python's. It fails on 64-bit overflow, on division by the constant 0, and past LIMIT_TERMS or
 * LIMIT_EXPRESSION. A symbolic divisor is taken to be non-zero. An unknown operand gives an unknown result. */
#ifndef SHAPED_TENSOR_DIM_H
#define SHAPED_TENSOR_DIM_H

#include "base/text.h"

/* It has no padding, so arrays of them may be hashed and compared as bytes. */
struct dim {
    int64_t value;         /* the size if static, otherwise the constant term */
    const struct sum *sum; /* NULL if static */
};

_Static_assert(sizeof(struct dim) == sizeof(int64_t) + sizeof(void *), "a dimension must have no padding");

/* Both ends are included. INT64_MIN and INT64_MAX stand for no bound. */
struct range {
    int64_t min, max;
};

#define RANGE_DEFAULT ((struct range){1, INT64_MAX})  /* of a name */
#define RANGE_ANY_SIZE ((struct range){0, INT64_MAX}) /* of an unknown dimension */

/* ---- Making ---- */

static inline struct dim dim_of(int64_t value)
{
    return (struct dim){value, NULL};
}

/* `?`: any size, tied to no other. It is the same in every context. */
struct dim dim_unknown(void);

/* An unknown size within a range. A range of one size gives that size. Fails if the range is empty. */
struct dim dim_unknown_within(struct context *ctx, struct range range);

/* A name with exactly this range; names that differ in range are different names. It stays a name even if the
 * range holds one size. Text from a request goes through dim_named() in tensor/scope.h instead. */
struct dim dim_symbol(struct context *ctx, const char *name, size_t size, struct range range);

/* A name that no input can spell, for a size that depends on data but must stay tied to itself. It prints as `?`. */
struct dim dim_fresh(struct context *ctx, struct range range);

/* `*name`: a run of dimensions in a shape. With an empty name it is tied to no other. Arithmetic on it fails. */
struct dim dim_run(struct context *ctx, const char *name, size_t size);

/* ---- Arithmetic ---- */

struct dim dim_add(struct context *ctx, struct dim a, struct dim b);
struct dim dim_sub(struct context *ctx, struct dim a, struct dim b);
struct dim dim_negated(struct context *ctx, struct dim a);
struct dim dim_mul(struct context *ctx, struct dim a, struct dim b);
struct dim dim_floordiv(struct context *ctx, struct dim a, struct dim b);
struct dim dim_ceildiv(struct context *ctx, struct dim a, struct dim b);
struct dim dim_mod(struct context *ctx, struct dim a, struct dim b);
struct dim dim_min(struct context *ctx, struct dim a, struct dim b);
struct dim dim_max(struct context *ctx, struct dim a, struct dim b);

enum { LARGEST_EXPONENT = 62 };

/* Unknown unless the exponent is a number from 0 to LARGEST_EXPONENT. */
struct dim dim_power(struct context *ctx, struct dim base, struct dim exponent);

/* The product of `count` dimensions: 1 for none, and 0 if one is 0 whatever the others are. */
struct dim dim_product(struct context *ctx, const struct dim *dims, size_t count);

/* As attempt(), for reasoning that can do without an answer. It returns false if an expression or a number grew too
 * large, or a divisor was 0. Any other fault passes on. */
bool attempt_algebra(struct context *ctx, void (*work)(struct context *, void *), void *argument);

/* ---- Looking ---- */

static inline bool dim_is_static(struct dim dim)
{
    return !dim.sum;
}

static inline bool dim_is(struct dim dim, int64_t value)
{
    return !dim.sum && dim.value == value;
}

/* The same canonical form. `?` is the same as `?`; whether two sizes are equal is dim_equal()'s question. */
static inline bool dim_same(struct dim a, struct dim b)
{
    return a.value == b.value && a.sum == b.sum;
}

bool dim_is_unknown(struct dim dim); /* `?`, with or without a range */
bool dim_is_run(struct dim dim);
bool dim_is_symbol(struct dim dim);    /* a name alone, fresh or not */
bool dim_has_names(struct dim dim);    /* a name or a named run is in it */
bool dim_has_fresh(struct dim dim);    /* a name from dim_fresh() is in it */
bool dim_has_ranges(struct dim dim);   /* a name whose range is not the default is in it */
bool dim_has_extremes(struct dim dim); /* a minimum or a maximum is in it */

/* Whether names and numbers alone give it: it is not `?`, and has no fresh name in it. */
static inline bool dim_has_formula(struct dim dim)
{
    return dim_is_static(dim) || !(dim_is_unknown(dim) || dim_has_fresh(dim));
}

/* The interned name of a symbol or a run ("" for an untied run), or NULL for anything else. */
const char *dim_name(struct dim dim);

/* Bounds that always hold, in constant time. They are exact for a size, a name and an unknown. */
struct range dim_range(struct dim dim);

/* A total order that depends on structure alone. Returns less than, equal to or more than 0. */
int dim_order(struct dim a, struct dim b);

typedef VECTOR(struct dim) dim_vector;

/* Appends the symbols in `dim` that `symbols` does not hold yet. It searches the vector, so keep that short. */
void dim_collect_symbols(struct context *ctx, struct dim dim, dim_vector *symbols);

/* Whether the symbol occurs anywhere in `dim`. */
bool dim_mentions(struct dim dim, struct dim symbol);

/* If `dim` is `*factor * symbol + *rest`, with the symbol in neither part, sets them and returns true. */
bool dim_linear_in(struct context *ctx, struct dim dim, struct dim symbol, struct dim *factor, struct dim *rest);

/* ---- Comparing. YES and NO hold for all sizes in range; UNKNOWN is the rest, and what could not be proved. ---- */

enum truth dim_equal(struct context *ctx, struct dim a, struct dim b);
enum truth dim_at_most(struct context *ctx, struct dim a, struct dim b); /* a <= b */
enum truth dim_below(struct context *ctx, struct dim a, struct dim b);   /* a < b */

/* Bounds at least as tight as dim_range()'s, which see that `n - n//2` is positive. */
struct range dim_bounds(struct context *ctx, struct dim dim);

/* ---- Substituting ---- */

/* Says what a symbol stands for. Returning the symbol itself keeps it. */
typedef struct dim dim_lookup(struct context *ctx, struct dim symbol, void *state);

/* Replaces all symbols at once: what `lookup` returns is not looked up again. Runs are left alone. */
struct dim dim_substitute(struct context *ctx, struct dim dim, dim_lookup *lookup, void *state);

/* Whether dim_substitute() would fail because a divisor becomes 0. */
bool dim_would_divide_by_zero(struct context *ctx, struct dim dim, dim_lookup *lookup, void *state);

/* Replaces one symbol. */
struct dim dim_replace(struct context *ctx, struct dim dim, struct dim symbol, struct dim replacement);

/* ---- Printing ---- */

enum dim_style {
    /* Python: `(h + 1)//2`, `?`, `*batch`. A name that is not an identifier is in double quotes. */
    DIM_PYTHON,
    /* The same, with each range that is not the default: `n:2..8`, `n:2..`, `?:1..4`, `2*(n:2..8) + 1`. */
    DIM_RANGES,
};

void dim_write(struct text *out, struct dim dim, enum dim_style style);

/* For messages: DIM_PYTHON, but an unknown shows its range. The string is in scratch. */
const char *dim_text(struct context *ctx, struct dim dim);

/* For messages: "[2, n, ?]". */
const char *shape_text(struct context *ctx, const struct dim *shape, int rank);

/* Whether dim_write() writes the name bare: ASCII letters, digits, `_` and letters past ASCII, with no digit first;
 * and neither `_` alone nor `None`, which people write for an unknown size. */
bool dim_name_is_plain(const char *name, size_t size);

/* The length of the `[2]` that starts the text, or 0. `x[2]` is written bare too: it names an axis that had no name. */
size_t dim_axis_suffix(const char *text);

/* Whether it is such a name. */
bool dim_names_an_axis(struct dim dim);

#endif
