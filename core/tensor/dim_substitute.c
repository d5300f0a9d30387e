/* tensor/dim_substitute.c: finding and replacing the symbols in a dimension. */
#include "tensor/sum.h"

static bool has_symbols(struct dim dim)
{
    return (dim_has_names(dim) || dim_has_fresh(dim)) && !dim_is_run(dim);
}

static void collect(struct context *ctx, const struct atom *atom, dim_vector *symbols)
{
    if (atom_has_operands(atom)) {
        dim_collect_symbols(ctx, atom->key.a, symbols);
        dim_collect_symbols(ctx, atom->key.b, symbols);
        return;
    }
    spend(ctx, 1 + (int64_t)symbols->count / 16);
    for (size_t i = 0; i < symbols->count; i++)
        if (symbols->items[i].sum == atom->alone)
            return;
    PUSH(ctx, symbols, atom_dim(atom));
}

void dim_collect_symbols(struct context *ctx, struct dim dim, dim_vector *symbols)
{
    for (int i = 0; has_symbols(dim) && i < TERM_COUNT(dim); i++)
        for (int j = 0; j < dim.sum->terms[i].product->degree; j++)
            collect(ctx, dim.sum->terms[i].product->atoms[j], symbols);
}

bool dim_mentions(struct dim dim, struct dim symbol)
{
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        const struct product *product = dim.sum->terms[i].product;
        for (int j = 0; j < product->degree; j++) {
            const struct atom *atom = product->atoms[j];
            if (atom->alone == symbol.sum || dim_mentions(atom->key.a, symbol) || dim_mentions(atom->key.b, symbol))
                return true;
        }
    }
    return false;
}

bool dim_linear_in(struct context *ctx, struct dim dim, struct dim symbol, struct dim *factor, struct dim *rest)
{
    if (!dim_is_symbol(symbol))
        return false;
    dim_split(ctx, dim, dim_atom(symbol), factor, rest);
    return !dim_mentions(*factor, symbol) && !dim_mentions(*rest, symbol);
}

static struct dim substitute_atom(struct context *ctx, const struct atom *atom, dim_lookup *lookup, void *state)
{
    static struct dim (*const operations[])(struct context *, struct dim, struct dim) = {
        [ATOM_FLOORDIV] = dim_floordiv, [ATOM_MOD] = dim_mod, [ATOM_MIN] = dim_min, [ATOM_MAX] = dim_max};
    if (atom_is_symbol(atom))
        return lookup(ctx, atom_dim(atom), state);
    struct dim a = dim_substitute(ctx, atom->key.a, lookup, state), b = dim_substitute(ctx, atom->key.b, lookup, state);
    if (dim_same(a, atom->key.a) && dim_same(b, atom->key.b))
        return atom_dim(atom);
    return operations[atom->key.kind](ctx, a, b);
}

struct dim dim_substitute(struct context *ctx, struct dim dim, dim_lookup *lookup, void *state)
{
    if (!has_symbols(dim))
        return dim;
    if (dim_is_symbol(dim))
        return lookup(ctx, dim, state);
    struct dim total = dim_of(dim.value);
    for (int i = 0; i < dim.sum->count; i++) {
        const struct product *product = dim.sum->terms[i].product;
        struct dim term = dim_of(1);
        spend(ctx, product->degree);
        for (int j = 0; j < product->degree; j++)
            term = dim_mul(ctx, term, substitute_atom(ctx, product->atoms[j], lookup, state));
        total = dim_add(ctx, total, dim_mul(ctx, term, dim_of(dim.sum->terms[i].factor)));
    }
    return total;
}

bool dim_would_divide_by_zero(struct context *ctx, struct dim dim, dim_lookup *lookup, void *state)
{
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        const struct product *product = dim.sum->terms[i].product;
        for (int j = 0; j < product->degree; j++) {
            const struct atom_key *key = &product->atoms[j]->key;
            if (dim_would_divide_by_zero(ctx, key->a, lookup, state) ||
                dim_would_divide_by_zero(ctx, key->b, lookup, state) ||
                (atom_is_division(product->atoms[j]) && dim_is(dim_substitute(ctx, key->b, lookup, state), 0)))
                return true;
        }
    }
    return false;
}

static struct dim swap_one(struct context *ctx, struct dim symbol, void *state)
{
    (void)ctx;
    const struct dim *pair = state;
    return dim_same(symbol, pair[0]) ? pair[1] : symbol;
}

struct dim dim_replace(struct context *ctx, struct dim dim, struct dim symbol, struct dim replacement)
{
    return dim_mentions(dim, symbol) ? dim_substitute(ctx, dim, swap_one, (struct dim[]){symbol, replacement}) : dim;
}
