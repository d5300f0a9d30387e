/* graph/claims.c: declared types, held against inferred ones.
 *
 * Two sizes that look different may be equal, so a claim is refuted only by sizes at which they differ. If none are
 * found and they cannot be proved equal either, their equality goes to `requires`. */
#include "graph/interval.h"
#include "graph/walker.h"
#include "tensor/device.h"
#include "tensor/layout.h"
#include "tensor/sum.h"

#include <inttypes.h>

/* ---- While walking ---- */

static bool devices_differ(const struct tensor *a, const struct tensor *b)
{
    return a->device && b->device && a->device != b->device && !may_be_one_device(a->device, b->device);
}

static bool plainly_fits(const struct type *declared, const struct value *value)
{
    if (declared->kind != KIND_TENSOR || value->kind != VALUE_TENSOR)
        return declared->kind == KIND_ANY;
    const struct tensor *claimed = &declared->tensor, *found = &value->tensor;
    if ((claimed->dtype && claimed->dtype != found->dtype) || devices_differ(claimed, found))
        return false;
    if (claimed->rank == RANK_UNKNOWN)
        return true;
    for (int i = 0; claimed->rank == found->rank && i < claimed->rank; i++)
        if (!dim_same(claimed->shape[i], found->shape[i]) && !dim_same(claimed->shape[i], dim_unknown()))
            return false;
    return claimed->rank == found->rank;
}

void claims_note(struct walk *walk, struct variable *variable, const struct node *node, struct claim *upstream)
{
    if (walk->trials || walk->repeats || variable->value->kind == VALUE_UNKNOWN)
        return;
    const struct value *value = variable->value;
    bool numbered = variable->declared_number && value->kind == VALUE_INT;
    if (!variable->declared && !numbered) {
        variable->doubt = upstream;
    } else if (numbered ? !dim_same(*variable->declared_number, value->integer)
                        : !plainly_fits(variable->declared, value)) {
        variable->doubt = NEW(walk->ctx, struct claim, 1);
        *variable->doubt = (struct claim){variable, variable->value, node, walk->position, upstream};
        PUSH(walk->ctx, &walk->claims, variable->doubt);
    }
}

/* ---- At the end ---- */

struct claim_check {
    struct walk *walk;
    struct claim *claim;
    const char *difference; /* once one is found */
};

static const char *claimant(const struct claim *claim)
{
    return claim->node ? node_name(claim->node) : claim->variable->name;
}

static void note(struct claim_check *check, finding_vector *list, const char *reason)
{
    const struct claim *claim = check->claim;
    const char *name = claimant(claim);
    walk_note(check->walk, list, (struct finding){name, claim->node ? claim->node->op : NULL, reason, claim->position});
}

static bool differ(struct claim_check *check, const char *difference)
{
    check->difference = difference;
    return false;
}

static bool take_on_trust(struct claim_check *check, const char *what, const char *claimed)
{
    note(check, &check->walk->report.assumed,
         formatted(check->walk->ctx, "%s of %s is %s, as declared", what, check->claim->variable->name, claimed));
    return true;
}

/* Whether every name in it is one of the inputs'. Any other claims nothing. */
static bool is_grounded(struct walk *walk, struct dim dim)
{
    dim_vector symbols = {0};
    dim_collect_symbols(walk->ctx, dim, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        if (!table_get(walk->ctx, &walk->input_names, &symbols.items[i], sizeof dim))
            return false;
    return !dim_is_unknown(dim);
}

struct sampling {
    struct facts *facts;
    const struct solution *sizes;
    bool complete;
};

static struct dim sampled(struct context *ctx, struct dim symbol, void *state)
{
    struct sampling *sampling = state;
    struct dim original = facts_restore(ctx, symbol, sampling->facts);
    spend(ctx, (int64_t)sampling->sizes->symbols.count);
    for (size_t i = 0; i < sampling->sizes->symbols.count; i++)
        if (dim_same(facts_restore(ctx, sampling->sizes->symbols.items[i], sampling->facts), original))
            return dim_of(sampling->sizes->sizes[i]);
    sampling->complete = false;
    return symbol;
}

/* YES or NO if the two are equal or not at these sizes. With NO, `*words` give the sizes and both sides. */
static enum truth equal_at(struct walk *walk, struct condition equality, const struct solution *sizes,
                           const char **words)
{
    struct context *ctx = walk->ctx;
    struct sampling sampling = {&walk->facts, sizes, true};
    struct comparison there = condition_substitute(ctx, equality, sampled, &sampling).any[0];
    if (!sampling.complete || there.left.value == there.right.value)
        return sampling.complete ? YES : UNKNOWN;
    struct text out = {.ctx = ctx};
    dim_vector symbols = {0};
    condition_collect_symbols(ctx, &equality, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        text_printf(&out, "%s %s = %" PRId64, i ? "," : "at", dim_text(ctx, symbols.items[i]),
                    sampled(ctx, symbols.items[i], &sampling).value);
    text_printf(&out, " it is %" PRId64 ", not %" PRId64, there.right.value, there.left.value);
    *words = text_end(&out);
    return NO;
}

/* Looks for ordinary sizes, those of at least 2 that exporters assume, at which the two differ. */
static bool find_counterexample(struct walk *walk, struct condition equality, const char **words)
{
    struct context *ctx = walk->ctx;
    VECTOR(struct condition) conditions = {0};
    dim_vector symbols = {0};
    condition_collect_symbols(ctx, &equality, &symbols);
    PUSH(ctx, &conditions, condition_of(equality.any[0].left, NOT_EQUAL, equality.any[0].right));
    for (size_t i = 0; i < symbols.count; i++)
        if (dim_range(symbols.items[i]).max > 2)
            PUSH(ctx, &conditions, condition_of(symbols.items[i], AT_LEAST, dim_of(2)));
    struct solution sizes;
    return facts_solve(&walk->facts, conditions.items, conditions.count, &sizes) == YES &&
           equal_at(walk, equality, &sizes, words) == NO;
}

/* An exporter simplifies sizes under guards and bounds that its file may not record. A claim is taken to rest on those
 * if it is true where the graph was traced, or if it names dimensions and only bounds one. */
static bool is_refuted(struct walk *walk, struct condition equality, const char **words)
{
    enum truth traced = walk->program->example ? equal_at(walk, equality, walk->program->example, words) : UNKNOWN;
    if (traced != UNKNOWN)
        return traced == NO;
    struct dim symbol;
    struct range range;
    struct condition simplified = equality;
    condition_simplify(walk->ctx, &simplified);
    if (!dim_is_static(equality.any[0].left) && condition_as_interval(walk->ctx, &simplified, &symbol, &range) &&
        range.min < range.max)
        return false;
    return find_counterexample(walk, equality, words);
}

/* `axis` is -1 for a number that is no tensor's size. */
static bool size_fits(struct claim_check *check, struct dim claimed, struct dim found, int axis)
{
    struct walk *walk = check->walk;
    struct context *ctx = walk->ctx;
    if (dim_same(claimed, found) || (!dim_is_static(claimed) && !is_grounded(walk, claimed)))
        return true;
    claimed = facts_apply(ctx, claimed, &walk->facts);
    found = facts_apply(ctx, found, &walk->facts);
    struct condition equality = condition_of(claimed, EQUAL, found);
    enum truth equal = dim_same(claimed, found) ? YES : facts_decide(&walk->facts, equality);
    if (equal == YES)
        return true;
    const char *place = axis < 0 ? "the value" : formatted(ctx, "axis %d", axis), *words = NULL;
    /* An input's unnamed size may be tied to a name in ways that the file cannot say, but it is surely no constant. */
    bool open = dim_is_static(claimed) && is_grounded(walk, facts_restore(ctx, found, &walk->facts));
    if (equal == UNKNOWN && !open && (dim_has_fresh(found) || dim_is_unknown(found)))
        return take_on_trust(check, place, dim_text(ctx, claimed));
    if (equal == UNKNOWN && !is_refuted(walk, equality, &words)) {
        const struct claim *claim = check->claim;
        enum fact_outcome outcome = facts_require(&walk->facts, equality, claimant(claim));
        if (outcome == FACT_HOLDS || outcome == FACT_ASSUMED)
            return outcome == FACT_HOLDS || take_on_trust(check, place, dim_text(ctx, claimed));
    }
    return differ(check, words ? formatted(ctx, "%s differs: %s", place, words) : formatted(ctx, "%s differs", place));
}

static bool tensor_fits(struct claim_check *check, const struct tensor *claimed, const struct tensor *found)
{
    if (claimed->dtype && !found->dtype)
        take_on_trust(check, "the dtype", dtype_name(claimed->dtype));
    else if (claimed->dtype && claimed->dtype != found->dtype)
        return differ(check, "the dtypes differ");
    if (devices_differ(claimed, found))
        return differ(check, formatted(check->walk->ctx, "it is on %s, not on %s", found->device, claimed->device));
    if (!tensor_is_ranked(claimed))
        return true;
    if (found->rank == RANK_UNKNOWN)
        return take_on_trust(check, "the shape", shape_text(check->walk->ctx, claimed->shape, claimed->rank));
    if (claimed->rank != found->rank)
        return differ(check, "the ranks differ");
    for (int i = 0; i < claimed->rank; i++)
        if (!size_fits(check, claimed->shape[i], found->shape[i], i))
            return false;
    return true;
}

static bool fits(struct claim_check *check, const struct type *declared, const struct value *value)
{
    if (value->kind == VALUE_UNKNOWN ||
        (declared->kind != KIND_TENSOR && declared->kind != KIND_LIST && declared->kind != KIND_OPTIONAL))
        return true;
    if (declared->kind == KIND_OPTIONAL)
        return value->kind == VALUE_NONE ||
               fits(check, declared->parts[0], value->kind == VALUE_OPTIONAL ? value->element : value);
    if (declared->kind == KIND_TENSOR && value->kind == VALUE_TENSOR)
        return tensor_fits(check, &declared->tensor, &value->tensor);
    if (declared->kind == KIND_LIST && value->kind == VALUE_SEQUENCE)
        return fits(check, declared->parts[0], value->element);
    if (declared->kind != KIND_LIST || value->kind != VALUE_LIST)
        return differ(check, "their kinds differ");
    spend(check->walk->ctx, (int64_t)value->count);
    for (size_t i = 0; i < value->count; i++)
        if (!fits(check, declared->parts[0], value->items[i]))
            return false;
    return true;
}

/* Whether the claim is wrong only by a known fault of the exporter's, which does not stop a run. */
static bool is_excused(struct claim_check *check)
{
    struct walk *walk = check->walk;
    const struct claim *claim = check->claim;
    const struct operator_set *operators = walk->program->operators;
    const struct type *declared = claim->variable->declared;
    if (!operators->spurious_axis || !claim->node || !declared || declared->kind != KIND_TENSOR ||
        claim->value->kind != VALUE_TENSOR)
        return false;
    struct tensor meant = declared->tensor;
    int axis = operators->spurious_axis(walk->ctx, claim->node, &meant);
    if (axis < 0)
        return false;
    struct dim *shape = new_dims(walk->ctx, (size_t)--meant.rank);
    for (int i = 0; i < meant.rank; i++)
        shape[i] = meant.shape[i + (i >= axis)];
    meant.shape = shape;
    return tensor_fits(check, &meant, &claim->value->tensor);
}

static void check_claim(struct context *ctx, void *argument)
{
    struct claim_check *check = argument;
    struct claim *claim = check->claim;
    const struct variable *variable = claim->variable;
    const struct dim *number = variable->declared_number;
    if (number ? size_fits(check, *number, claim->value->integer, -1) : fits(check, variable->declared, claim->value))
        return;
    claim->refuted = true;
    if ((claim->upstream && claim->upstream->refuted) || is_excused(check))
        return;
    const struct value *found = value_change_dims(ctx, claim->value, facts_apply, &check->walk->facts);
    const char *claimed = number ? dim_text(ctx, *number) : brief_text(ctx, variable->declared);
    note(check, &check->walk->report.errors,
         formatted(ctx, "%s is declared %s, but is %s; %s", variable->name, claimed, value_text(ctx, found),
                   check->difference));
}

void claims_settle(struct walk *walk, size_t first)
{
    struct context *ctx = walk->ctx;
    for (size_t i = first; i < walk->claims.count; i++) {
        struct claim_check check = {walk, walk->claims.items[i], NULL};
        if (attempt(ctx, check_claim, &check))
            continue;
        if (!fault_is_algebraic(&ctx->fault))
            fail_again(ctx);
        note(&check, &walk->report.unchecked,
             formatted(ctx, "the declared type of %s: %s", check.claim->variable->name, ctx->fault.detail));
    }
    walk->claims.count = first;
}
