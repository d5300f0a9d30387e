/* tensor/sum.c: interning and ordering atoms, products and sums. */
#include "tensor/sum.h"

#include "tensor/range.h"

#define UNKNOWN_SUMMARY                                                                                                \
    {                                                                                                                  \
        .range = {0, INT64_MAX}, .size = 1                                                                             \
    }

static const struct atom unknown_atom = {
    .key = {.kind = ATOM_UNKNOWN, .declared = {0, INT64_MAX}},
    .summary = UNKNOWN_SUMMARY,
    .alone = &unknown_sum,
};
static const struct product unknown_product = {1, (const struct atom *const[]){&unknown_atom}, UNKNOWN_SUMMARY};
const struct sum unknown_sum = {1, (const struct term[]){{1, &unknown_product}}, UNKNOWN_SUMMARY};

void fail_overflow(struct context *ctx)
{
    fail(ctx, "a size does not fit in 64 bits");
}

bool fault_is_algebraic(const struct fault *fault)
{
    if (fault->kind != FAULT_LIMIT)
        return fault->kind == FAULT_INVALID;
    return fault->limit == LIMIT_TERMS || fault->limit == LIMIT_EXPRESSION || fault->limit == LIMIT_EXPRESSION_DEPTH;
}

bool attempt_algebra(struct context *ctx, void (*work)(struct context *, void *), void *argument)
{
    bool finished = attempt(ctx, work, argument);
    if (!finished && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    return finished;
}

/* Counts a part in its whole. The range is the caller's business. */
static void absorb(struct context *ctx, struct sum_facts *whole, const struct sum_facts *part)
{
    whole->size += part->size;
    whole->depth = (int)greater(whole->depth, part->depth);
    whole->names |= part->names;
    whole->fresh |= part->fresh;
    whole->ranges |= part->ranges;
    if (whole->size > MAX_EXPRESSION)
        fail_limit(ctx, LIMIT_EXPRESSION);
}

static struct range operation_range(struct context *ctx, const struct atom_key *key)
{
    spend(ctx, 24);
    struct range a = dim_bounds(ctx, key->a), b = dim_bounds(ctx, key->b);
    switch (key->kind) {
    case ATOM_FLOORDIV:
        return range_floordiv(a, b);
    case ATOM_MOD:
        return range_mod(a, b);
    case ATOM_MIN:
        return (struct range){lesser(a.min, b.min), lesser(a.max, b.max)};
    default:
        return (struct range){greater(a.min, b.min), greater(a.max, b.max)};
    }
}

static struct sum_facts summarize_atom(struct context *ctx, const struct atom *atom, struct range range)
{
    const struct atom_key *key = &atom->key;
    struct sum_facts summary = {.range = range, .size = 1};
    if (!atom_has_operands(atom)) {
        summary.names = key->name && key->name[0];
        summary.fresh = key->kind == ATOM_FRESH;
        summary.ranges = key->kind == ATOM_NAME && !range_same(key->declared, RANGE_DEFAULT);
        return summary;
    }
    if (key->a.sum)
        absorb(ctx, &summary, &key->a.sum->summary);
    summary.depth++;
    if (key->b.sum) {
        /* max(a, max(b, c)) is written as one call, so it is one level. */
        const struct atom *rest = dim_atom(key->b);
        struct sum_facts second = key->b.sum->summary;
        second.depth += !(rest && rest->key.kind == key->kind && key->kind >= ATOM_MIN);
        absorb(ctx, &summary, &second);
    }
    if (summary.depth > MAX_EXPRESSION_DEPTH)
        fail_limit(ctx, LIMIT_EXPRESSION_DEPTH);
    return summary;
}

static const struct sum *sum_of(struct context *ctx, const struct term *terms, int count)
{
    size_t size = (size_t)count * sizeof *terms;
    const struct sum *sum = table_get(ctx, &ctx->caches[CACHE_SUMS], terms, size);
    if (!sum) {
        struct sum draft = {.count = count};
        for (int i = 0; i < count; i++) {
            const struct sum_facts *part = &terms[i].product->summary;
            absorb(ctx, &draft.summary, part);
            draft.summary.range = range_add(draft.summary.range, range_mul(range_of(terms[i].factor), part->range));
        }
        draft.terms = lasting_copy(ctx, terms, size);
        sum = lasting_copy(ctx, &draft, sizeof draft);
        table_put(ctx, &ctx->caches[CACHE_SUMS], sum->terms, size, sum);
    }
    return sum;
}

struct dim dim_from_atom(struct context *ctx, struct atom_key key)
{
    /* The range is worked out even for a known atom, which then costs what a new one does. */
    struct range range = kind_has_operands(key.kind) ? operation_range(ctx, &key) : key.declared;
    struct atom *atom = table_get(ctx, &ctx->caches[CACHE_ATOMS], &key, sizeof key);
    if (!atom) {
        struct atom draft = {.key = key};
        draft.summary = summarize_atom(ctx, &draft, range);
        atom = lasting_copy(ctx, &draft, sizeof draft);
        atom->alone = sum_of(ctx, &(struct term){1, product_of(ctx, (const struct atom *[]){atom}, 1)}, 1);
        table_put(ctx, &ctx->caches[CACHE_ATOMS], &atom->key, sizeof key, atom);
    }
    return atom_dim(atom);
}

const struct product *product_of(struct context *ctx, const struct atom *const *atoms, int degree)
{
    if (degree == 0)
        return NULL;
    size_t size = (size_t)degree * sizeof *atoms;
    const struct product *product = table_get(ctx, &ctx->caches[CACHE_PRODUCTS], atoms, size);
    if (product)
        return product;
    struct product draft = {.degree = degree, .summary.range = range_of(1)};
    for (int i = 0; i < degree; i++) {
        absorb(ctx, &draft.summary, &atoms[i]->summary);
        draft.summary.range = range_mul(draft.summary.range, atoms[i]->summary.range);
    }
    draft.atoms = lasting_copy(ctx, atoms, size);
    product = lasting_copy(ctx, &draft, sizeof draft);
    table_put(ctx, &ctx->caches[CACHE_PRODUCTS], product->atoms, size, product);
    return product;
}

struct dim dim_from_terms(struct context *ctx, const struct term *terms, int count, int64_t constant)
{
    if (count == 0)
        return dim_of(constant);
    spend(ctx, 2 + count);
    return (struct dim){constant, sum_of(ctx, terms, count)};
}

struct dim dim_from_term(struct context *ctx, struct term term)
{
    return term.product && term.factor ? dim_from_terms(ctx, &term, 1, 0) : dim_of(term.factor);
}

static int integer_order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int atom_order(const struct atom *a, const struct atom *b)
{
    if (a == b)
        return 0;
    const struct atom_key *x = &a->key, *y = &b->key;
    int order = integer_order(x->kind, y->kind);
    if (!order && x->name != y->name)
        order = strcmp(x->name, y->name);
    order = order ? order : dim_order(x->a, y->a);
    order = order ? order : dim_order(x->b, y->b);
    order = order ? order : integer_order(x->declared.min, y->declared.min);
    return order ? order : integer_order(x->declared.max, y->declared.max);
}

int product_order(const struct product *a, const struct product *b)
{
    int order = integer_order(b->degree, a->degree);
    for (int i = 0; !order && a != b && i < a->degree; i++)
        order = atom_order(a->atoms[i], b->atoms[i]);
    return order;
}

int dim_order(struct dim a, struct dim b)
{
    int order = integer_order(TERM_COUNT(a), TERM_COUNT(b));
    for (int i = 0; !order && a.sum != b.sum && i < TERM_COUNT(a); i++) {
        order = product_order(a.sum->terms[i].product, b.sum->terms[i].product);
        order = order ? order : integer_order(a.sum->terms[i].factor, b.sum->terms[i].factor);
    }
    return order ? order : integer_order(a.value, b.value);
}
