/* tensor/condition.c: deciding conditions, and putting the undecided ones the way a person would. */
#include "tensor/condition.h"

#include "tensor/range.h"
#include "tensor/sum.h"

enum truth comparison_holds(struct context *ctx, struct comparison comparison)
{
    switch (comparison.relation) {
    case EQUAL:
        return dim_equal(ctx, comparison.left, comparison.right);
    case NOT_EQUAL:
        return truth_not(dim_equal(ctx, comparison.left, comparison.right));
    case AT_LEAST:
        return dim_at_most(ctx, comparison.right, comparison.left);
    default:
        return dim_at_most(ctx, comparison.left, comparison.right);
    }
}

struct comparison comparison_opposite(struct context *ctx, struct comparison comparison)
{
    static const struct {
        enum relation relation;
        int offset;
    } opposites[] = {
        [EQUAL] = {NOT_EQUAL, 0}, [NOT_EQUAL] = {EQUAL, 0}, [AT_LEAST] = {AT_MOST, -1}, [AT_MOST] = {AT_LEAST, 1}};
    struct dim right = dim_add(ctx, comparison.right, dim_of(opposites[comparison.relation].offset));
    return (struct comparison){comparison.left, opposites[comparison.relation].relation, right};
}

/* Divides `excess`, which is compared with 0, by one factor that is known to be positive. */
static struct dim without_factor(struct context *ctx, struct dim excess)
{
    struct dim shared = dim_common_factor(ctx, excess, dim_of(0));
    const struct product *product = shared.sum ? shared.sum->terms[0].product : NULL;
    for (int i = 0; product && i < product->degree; i++)
        if (product->atoms[i]->summary.range.min > 0)
            return dim_floordiv(ctx, excess, atom_dim(product->atoms[i]));
    /* Rounding the constant down keeps `excess >= 0` as it was, and an undecided equation leaves no remainder. */
    uint64_t content = dim_content(excess, 0);
    return content > 1 && content <= INT64_MAX ? dim_floordiv(ctx, excess, dim_of((int64_t)content)) : excess;
}

/* For `excess >= 0`: `x//k >= c` is `x >= c*k`, and `x//k <= c` is `x <= c*k + k - 1`. */
static struct dim without_quotient(struct context *ctx, struct dim excess)
{
    const struct atom *atom = TERM_COUNT(excess) == 1 ? term_division(excess.sum->terms[0], ATOM_FLOORDIV) : NULL;
    if (!atom || magnitude(excess.value) > INT32_MAX || atom->key.b.value > INT32_MAX)
        return excess;
    int64_t k = atom->key.b.value;
    if (excess.sum->terms[0].factor > 0)
        return dim_add(ctx, atom->key.a, dim_of(excess.value * k));
    return dim_sub(ctx, dim_of(excess.value * k + k - 1), atom->key.a);
}

/* For `excess == 0`: `k*(x//k) == x` is `x % k == 0`, and so is the same rounded up. */
static struct dim as_remainder(struct context *ctx, struct dim excess)
{
    for (int i = 0; i < TERM_COUNT(excess); i++) {
        struct term term = excess.sum->terms[i];
        const struct atom *atom = term_division(term, ATOM_FLOORDIV);
        if (!atom || magnitude(term.factor) == 1 || term.factor == INT64_MIN)
            continue;
        struct dim k = dim_of((int64_t)magnitude(term.factor));
        struct dim x = dim_mul(ctx, dim_sub(ctx, excess, dim_from_term(ctx, term)), dim_of(term.factor > 0 ? -1 : 1));
        if (dim_same(dim_floordiv(ctx, x, k), atom_dim(atom)) || dim_same(dim_ceildiv(ctx, x, k), atom_dim(atom)))
            return dim_mod(ctx, x, k);
    }
    return excess;
}

/* `excess RELATION 0`, with the leading term and all of its sign on the left. */
static struct comparison balanced(struct context *ctx, struct dim excess, enum relation relation)
{
    if (excess.sum && excess.sum->terms[0].factor < 0) {
        excess = dim_negated(ctx, excess);
        relation = relation == AT_LEAST ? AT_MOST : relation;
    }
    struct dim left = dim_of(0);
    for (int i = 0; i < TERM_COUNT(excess); i++)
        if (excess.sum->terms[i].factor > 0)
            left = dim_add(ctx, left, dim_from_term(ctx, excess.sum->terms[i]));
    return (struct comparison){left, relation, dim_sub(ctx, left, excess)};
}

static bool is_huge(struct dim dim)
{
    return magnitude(dim.value) > INT64_MAX / 4;
}

static bool is_vague(struct comparison comparison)
{
    return dim_is_vague(comparison.left) || dim_is_vague(comparison.right);
}

/* Decides a comparison, or rewrites it in its one tidy form. */
static enum truth simplify(struct context *ctx, struct comparison *comparison)
{
    enum truth holds = comparison_holds(ctx, *comparison);
    if (holds != UNKNOWN || is_vague(*comparison) || is_huge(comparison->left) || is_huge(comparison->right))
        return holds;
    enum relation relation = comparison->relation == AT_MOST ? AT_LEAST : comparison->relation;
    struct dim excess = comparison->relation == AT_MOST ? dim_sub(ctx, comparison->right, comparison->left)
                                                        : dim_sub(ctx, comparison->left, comparison->right);
    for (;;) {
        struct dim before = excess;
        excess = without_factor(ctx, excess);
        if (dim_same(excess, before))
            excess = relation == AT_LEAST ? without_quotient(ctx, excess) : as_remainder(ctx, excess);
        if (dim_same(excess, before))
            break;
        holds = comparison_holds(ctx, (struct comparison){excess, relation, dim_of(0)});
        if (holds != UNKNOWN)
            return holds;
    }
    *comparison = balanced(ctx, excess, relation);
    return UNKNOWN;
}

static int comparison_order(struct comparison a, struct comparison b)
{
    int order = dim_order(a.left, b.left);
    order = order ? order : (int)a.relation - (int)b.relation;
    return order ? order : dim_order(a.right, b.right);
}

enum truth condition_simplify(struct context *ctx, struct condition *condition)
{
    struct condition open = {0};
    for (int i = 0; i < condition->count; i++) {
        struct comparison comparison = condition->any[i];
        enum truth holds = simplify(ctx, &comparison);
        if (holds == YES)
            return YES;
        int at = 0;
        while (at < open.count && comparison_order(open.any[at], comparison) < 0)
            at++;
        if (holds == NO || (at < open.count && comparison_order(open.any[at], comparison) == 0))
            continue;
        memmove(&open.any[at + 1], &open.any[at], (size_t)(open.count++ - at) * sizeof comparison);
        open.any[at] = comparison;
    }
    if (open.count == 0)
        return NO;
    *condition = open;
    return UNKNOWN;
}

struct condition condition_substitute(struct context *ctx, struct condition condition, dim_lookup *lookup, void *state)
{
    for (int i = 0; i < condition.count; i++) {
        condition.any[i].left = dim_substitute(ctx, condition.any[i].left, lookup, state);
        condition.any[i].right = dim_substitute(ctx, condition.any[i].right, lookup, state);
    }
    return condition;
}

struct trial {
    const condition_vector *conditions;
    dim_lookup *lookup;
    void *state;
    bool holds;
};

static void try_conditions(struct context *ctx, void *argument)
{
    struct trial *trial = argument;
    for (size_t i = 0; i < trial->conditions->count; i++) {
        struct condition there = condition_substitute(ctx, trial->conditions->items[i], trial->lookup, trial->state);
        if (condition_simplify(ctx, &there) != YES)
            return;
    }
    trial->holds = true;
}

bool conditions_hold_with(struct context *ctx, const condition_vector *conditions, dim_lookup *lookup, void *state)
{
    struct trial trial = {conditions, lookup, state};
    return attempt_algebra(ctx, try_conditions, &trial) && trial.holds;
}

bool condition_is_vague(const struct condition *condition)
{
    for (int i = 0; i < condition->count; i++)
        if (is_vague(condition->any[i]))
            return true;
    return false;
}

const char *condition_text(struct context *ctx, const struct condition *condition)
{
    static const char *const signs[] = {
        [EQUAL] = " == ", [NOT_EQUAL] = " != ", [AT_LEAST] = " >= ", [AT_MOST] = " <= "};
    struct text out = {.ctx = ctx};
    for (int i = 0; i < condition->count; i++) {
        text_put(&out, i ? " or " : "");
        dim_write(&out, condition->any[i].left, DIM_PYTHON);
        text_put(&out, signs[condition->any[i].relation]);
        dim_write(&out, condition->any[i].right, DIM_PYTHON);
    }
    return text_end(&out);
}

bool condition_has_fresh(const struct condition *condition)
{
    for (int i = 0; i < condition->count; i++)
        if (dim_has_fresh(condition->any[i].left) || dim_has_fresh(condition->any[i].right))
            return true;
    return false;
}

void condition_collect_symbols(struct context *ctx, const struct condition *condition, dim_vector *symbols)
{
    for (int i = 0; i < condition->count; i++) {
        dim_collect_symbols(ctx, condition->any[i].left, symbols);
        dim_collect_symbols(ctx, condition->any[i].right, symbols);
    }
}

bool condition_mentions(const struct condition *condition, struct dim symbol)
{
    for (int i = 0; i < condition->count; i++)
        if (dim_mentions(condition->any[i].left, symbol) || dim_mentions(condition->any[i].right, symbol))
            return true;
    return false;
}

struct condition_key condition_key_of(const struct condition *condition)
{
    struct condition_key key = {.size = (size_t)condition->count * sizeof key.parts[0]};
    for (int i = 0; i < condition->count; i++) {
        key.parts[i][0] = condition->any[i].left;
        key.parts[i][1] = dim_of(condition->any[i].relation);
        key.parts[i][2] = condition->any[i].right;
    }
    return key;
}

bool condition_same(const struct condition *a, const struct condition *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = comparison_order(a->any[i], b->any[i]) == 0;
    return same;
}

/* Returns whether the condition is new, and remembers it. */
static bool first_sight(struct context *ctx, struct table *seen, const struct condition *condition)
{
    struct condition_key key = condition_key_of(condition);
    if (table_get(ctx, seen, key.parts, key.size))
        return false;
    const void *kept = scratch_copy(ctx, key.parts, key.size);
    table_put(ctx, seen, kept, key.size, kept);
    return true;
}

bool require(struct context *ctx, struct requirements *requirements, struct condition condition)
{
    enum truth holds = condition_simplify(ctx, &condition);
    if (holds != UNKNOWN)
        return holds == YES;
    if (condition_is_vague(&condition) || condition_has_fresh(&condition))
        requirements->assumed++;
    else if (first_sight(ctx, &requirements->seen, &condition))
        PUSH(ctx, &requirements->list, {condition, requirements->node});
    return true;
}

const char *requirements_text(struct context *ctx, const requirement_vector *requirements)
{
    struct text out = {.ctx = ctx};
    for (size_t i = 0; i < requirements->count; i++) {
        const struct condition *condition = &requirements->items[i].condition;
        text_printf(&out, condition->count > 1 && requirements->count > 1 ? "%s(%s)" : "%s%s", i ? " and " : "",
                    condition_text(ctx, condition));
    }
    return text_end(&out);
}
