/* tensor/dim_extreme.c: minima and maxima in canonical form: a chain of operands in order, none of which is
 * provably beaten by another. Operands are only compared in pairs, so a chain reads back as itself. */
#include "tensor/range.h"
#include "tensor/sum.h"

static void list_operands(struct context *ctx, enum atom_kind kind, struct dim dim, dim_vector *operands)
{
    for (const struct atom *atom; (atom = dim_atom(dim)) && atom->key.kind == kind; dim = atom->key.b)
        PUSH(ctx, operands, atom->key.a);
    PUSH(ctx, operands, dim);
}

/* Whether `a` is provably as extreme as `b`. */
static bool covers(struct context *ctx, enum atom_kind kind, struct dim a, struct dim b)
{
    return (kind == ATOM_MIN ? dim_at_most(ctx, a, b) : dim_at_most(ctx, b, a)) == YES;
}

/* Puts an operand in its place among the others, unless one of them covers it, and drops those that it covers. */
static void enter(struct context *ctx, enum atom_kind kind, dim_vector *operands, struct dim operand)
{
    size_t kept = 0;
    spend(ctx, 4 * (int64_t)operands->count);
    for (size_t i = 0; i < operands->count; i++)
        if (covers(ctx, kind, operands->items[i], operand))
            return;
    for (size_t i = 0; i < operands->count; i++)
        if (!covers(ctx, kind, operand, operands->items[i]))
            operands->items[kept++] = operands->items[i];
    operands->count = kept;
    PUSH(ctx, operands, operand);
    for (; kept > 0 && dim_order(operands->items[kept - 1], operand) > 0; kept--)
        operands->items[kept] = operands->items[kept - 1];
    operands->items[kept] = operand;
}

static struct dim extreme(struct context *ctx, enum atom_kind kind, struct dim a, struct dim b)
{
    if (!a.sum && !b.sum)
        return dim_of((kind == ATOM_MIN ? lesser : greater)(a.value, b.value));
    if (!operands_are_known(ctx, a, b))
        return covers(ctx, kind, a, b) ? a : covers(ctx, kind, b, a) ? b : dim_unknown();

    dim_vector operands = {0}, others = {0};
    list_operands(ctx, kind, a, &operands);
    list_operands(ctx, kind, b, &others);
    for (size_t i = 0; i < others.count; i++)
        enter(ctx, kind, &operands, others.items[i]);
    struct dim chain = operands.items[operands.count - 1];
    for (size_t i = operands.count - 1; i-- > 0;)
        chain = dim_from_atom(ctx, (struct atom_key){.kind = kind, .a = operands.items[i], .b = chain});
    return chain;
}

struct dim dim_min(struct context *ctx, struct dim a, struct dim b)
{
    return extreme(ctx, ATOM_MIN, a, b);
}

struct dim dim_max(struct context *ctx, struct dim a, struct dim b)
{
    return extreme(ctx, ATOM_MAX, a, b);
}

bool dim_has_extremes(struct dim dim)
{
    for (int i = 0; i < TERM_COUNT(dim); i++) {
        for (int j = 0; j < dim.sum->terms[i].product->degree; j++) {
            const struct atom_key *key = &dim.sum->terms[i].product->atoms[j]->key;
            if (key->kind == ATOM_MIN || key->kind == ATOM_MAX || dim_has_extremes(key->a) || dim_has_extremes(key->b))
                return true;
        }
    }
    return false;
}
