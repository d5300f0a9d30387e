/* tensor/sum.h: how a dimension is stored. Only tensor/ looks inside.
 *
 * A sum's terms are in graded lexicographic order of their products, with no factor 0 and no product twice.
 * A product's atoms are in atom order, with powers as repeats. All three are interned. */
#ifndef SHAPED_TENSOR_SUM_H
#define SHAPED_TENSOR_SUM_H

#include "tensor/dim.h"

enum atom_kind { ATOM_NAME, ATOM_FRESH, ATOM_FLOORDIV, ATOM_MOD, ATOM_MIN, ATOM_MAX, ATOM_UNKNOWN, ATOM_RUN };

/* What follows from a value's structure, worked out when it is interned. */
struct sum_facts {
    struct range range;
    int size, depth;
    bool names, fresh, ranges;
};

/* It has no padding, because its bytes are hashed. */
struct atom_key {
    int64_t kind;
    const char *name;
    struct range declared; /* of a name, fresh name or unknown */
    struct dim a, b;       /* operands; a fresh name's serial number is `a` */
};

struct atom {
    struct atom_key key;
    struct sum_facts summary;
    const struct sum *alone; /* the sum that is just this atom */
};

struct product {
    int degree;
    const struct atom *const *atoms;
    struct sum_facts summary;
};

/* Where a term stands for a constant, its product is NULL. */
struct term {
    int64_t factor;
    const struct product *product;
};

struct sum {
    int count;
    const struct term *terms;
    struct sum_facts summary;
    uint64_t bounded_in; /* the job in which dim_bounds() last filled in `bounds` */
    struct range bounds;
};

extern const struct sum unknown_sum;

/* Interns an atom, which must be in canonical form, and returns it as a dimension. */
struct dim dim_from_atom(struct context *ctx, struct atom_key key);

/* `terms` must be in order. */
struct dim dim_from_terms(struct context *ctx, const struct term *terms, int count, int64_t constant);
struct dim dim_from_term(struct context *ctx, struct term term);

/* `atoms` must be in order. NULL for none. */
const struct product *product_of(struct context *ctx, const struct atom *const *atoms, int degree);

int atom_order(const struct atom *a, const struct atom *b);
int product_order(const struct product *a, const struct product *b);

/* The atom that `dim` consists of, or NULL if there is more to it. */
static inline const struct atom *dim_atom(struct dim dim)
{
    bool lone = dim.sum && dim.value == 0 && dim.sum->count == 1 && dim.sum->terms[0].factor == 1 &&
                dim.sum->terms[0].product->degree == 1;
    return lone ? dim.sum->terms[0].product->atoms[0] : NULL;
}

static inline struct dim atom_dim(const struct atom *atom)
{
    return (struct dim){0, atom->alone};
}

static inline bool atom_is_symbol(const struct atom *atom)
{
    return atom->key.kind == ATOM_NAME || atom->key.kind == ATOM_FRESH;
}

static inline bool kind_has_operands(int64_t kind)
{
    return kind >= ATOM_FLOORDIV && kind <= ATOM_MAX;
}

static inline bool atom_has_operands(const struct atom *atom)
{
    return kind_has_operands(atom->key.kind);
}

static inline bool atom_is_division(const struct atom *atom)
{
    return atom->key.kind == ATOM_FLOORDIV || atom->key.kind == ATOM_MOD;
}

/* The term's atom if it is a lone `kind` with a static divisor, as in `3*(h//2)`; otherwise NULL. */
static inline const struct atom *term_division(struct term term, enum atom_kind kind)
{
    const struct atom *atom = term.product->atoms[0];
    return term.product->degree == 1 && atom->key.kind == kind && dim_is_static(atom->key.b) ? atom : NULL;
}

/* An unknown or a run: the same form need not be the same size. */
static inline bool dim_is_vague(struct dim dim)
{
    return dim.sum && dim.sum->terms[0].product->atoms[0]->key.kind >= ATOM_UNKNOWN;
}

/* A macro, so that the static analyser sees that a loop over the terms has a sum. */
#define TERM_COUNT(dim) ((dim).sum ? (dim).sum->count : 0)

/* Whether arithmetic on the two can give more than an unknown. Fails on a run. */
bool operands_are_known(struct context *ctx, struct dim a, struct dim b);

/* Splits `dim` into `*factor * atom + *rest`, where no product of `*rest` has the atom. */
void dim_split(struct context *ctx, struct dim dim, const struct atom *atom, struct dim *factor, struct dim *rest);

/* The largest term, with a positive factor, that divides every term and the constant of both dimensions. */
struct dim dim_common_factor(struct context *ctx, struct dim a, struct dim b);

/* The greatest common divisor of `start` and the factors of `dim`'s terms. */
uint64_t dim_content(struct dim dim, uint64_t start);

/* Whether a fault came from the size of an expression or of a number in it, so that reasoning may go on without it. */
bool fault_is_algebraic(const struct fault *fault);

/* ---- Checked integers ---- */

_Noreturn void fail_overflow(struct context *ctx);

static inline int64_t checked_add(struct context *ctx, int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        fail_overflow(ctx);
    return sum;
}

static inline int64_t checked_mul(struct context *ctx, int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        fail_overflow(ctx);
    return product;
}

static inline uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

#endif
