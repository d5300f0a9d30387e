/* graph/claims.c: declared types, held against inferred ones.
 *
 * Two sizes that look different may be equal, so a claim is refuted only by sizes at which they differ. If none are
 * found and they cannot be proved equal either, their equality is listed as a condition. */
#include "base/why.h"
#include "graph/walker.h"
#include "tensor/device.h"
#include "tensor/interval.h"
#include "tensor/layout.h"
#include "tensor/sum.h"
#include "types/map.h"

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

static struct dim declared_size(struct walk *walk, struct dim size)
{
    const struct walk_options *options = walk->options;
    return options->declared_size ? dim_substitute(walk->ctx, size, options->declared_size, options->declared_state)
                                  : size;
}

static const struct type *in_walked_names(struct context *ctx, const struct type *leaf, void *walk)
{
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    struct tensor tensor = {leaf->tensor.dtype, leaf->tensor.rank, .device = leaf->tensor.device};
    struct dim *shape = new_dims(ctx, (size_t)tensor.rank);
    for (int i = 0; i < tensor.rank; i++)
        shape[i] = declared_size(walk, leaf->tensor.shape[i]);
    tensor.shape = shape;
    return type_tensor(ctx, &tensor);
}

static const struct type *declared_type(struct walk *walk, const struct variable *variable)
{
    if (!walk->options->declared_size || !(variable->declared->traits & HAS_NAMED_DIMS))
        return variable->declared;
    const struct type *type = table_get(walk->ctx, &walk->claimed, &variable->declared, sizeof type);
    if (!type) {
        type = type_map(walk->ctx, variable->declared, HAS_NAMED_DIMS, in_walked_names, walk);
        table_put(walk->ctx, &walk->claimed, &variable->declared, sizeof type, type);
    }
    return type;
}

static bool holds_map(const struct type *type)
{
    while (type->kind == KIND_LIST || type->kind == KIND_OPTIONAL)
        type = type->parts[0];
    return type->kind == KIND_DICT;
}

static bool differ_beyond_shapes(const struct type *a, const struct type *b)
{
    if (a->kind != b->kind)
        return a->kind != KIND_ANY && b->kind != KIND_ANY;
    if (a->kind == KIND_TENSOR)
        return a->tensor.dtype && b->tensor.dtype && a->tensor.dtype != b->tensor.dtype;
    bool differs = false;
    for (size_t i = 0; i < a->count && i < b->count; i++)
        differs |= differ_beyond_shapes(a->parts[i], b->parts[i]);
    return differs;
}

/* The keys and values of a map count as its dtypes. */
static bool dtypes_differ(struct context *ctx, const struct type *declared, const struct value *value)
{
    if (declared->kind == KIND_TENSOR && value->kind == VALUE_TENSOR)
        return declared->tensor.dtype && value->tensor.dtype && declared->tensor.dtype != value->tensor.dtype;
    return (holds_map(declared) || value_is_map(held_value(value))) &&
           differ_beyond_shapes(declared, value_type(ctx, value));
}

static bool refuses_dtype(struct walk *walk, struct variable *variable, const struct node *node, struct claim *upstream)
{
    struct context *ctx = walk->ctx;
    const struct type *declared = variable->declared;
    const struct value *value = variable->value;
    if (!declared || !walk->program->operators->enforces_dtypes || !dtypes_differ(ctx, declared, value))
        return false;
    variable->doubt = scratch_copy(ctx, &(struct claim){.refuted = true}, sizeof *variable->doubt);
    struct finding finding = {NO,
                              "graph-malformed",
                              .path = formatted(ctx, "/values%s", pointer_step(ctx, variable->name)),
                              .node = node ? node_name(node) : variable->name,
                              .op = node ? node_operator(ctx, node) : NULL,
                              .fix = "export the model again, or correct the declared type"};
    finding.reason = formatted(ctx, "%s is declared %s, but is %s; the dtypes differ", variable->name,
                               brief_text(ctx, declared), value_text(ctx, value));
    if (!upstream || !upstream->refuted)
        walk_note(walk, (struct note){finding, .malformed = true});
    return true;
}

static bool is_placeholder(const struct walk *walk, const struct variable *variable)
{
    const struct operator_set *operators = walk->program->operators;
    return operators->is_placeholder && variable->declared->kind == KIND_TENSOR &&
           variable->value->kind == VALUE_TENSOR &&
           operators->is_placeholder(variable->name, &variable->declared->tensor, &variable->value->tensor);
}

void claims_note(struct walk *walk, struct variable *variable, const struct node *node, struct claim *upstream)
{
    const struct value *value = variable->value;
    if (value->kind == VALUE_UNKNOWN || refuses_dtype(walk, variable, node, upstream) || walk->within != RUNS ||
        !walk->checks_declarations)
        return;
    bool numbered = variable->declared_number && value->kind == VALUE_INT;
    const struct type *declared =
        variable->declared && !is_placeholder(walk, variable) ? declared_type(walk, variable) : NULL;
    if (!declared && !numbered) {
        variable->doubt = upstream;
    } else if (numbered ? !dim_same(declared_size(walk, *variable->declared_number), value->integer)
                        : !plainly_fits(declared, value)) {
        variable->doubt = NEW(walk->ctx, struct claim, 1);
        *variable->doubt = (struct claim){variable, declared, value, node, walk->position, upstream};
        PUSH(walk->ctx, &walk->claims, variable->doubt);
    }
}

void claims_follow(struct variable *variable, const struct variable *upstream)
{
    const struct type *declared = variable->declared;
    if (!declared || declared->kind != KIND_TENSOR || !tensor_is_static(&declared->tensor))
        variable->misdeclared = upstream;
    else if (variable->value->kind == VALUE_TENSOR && declared->tensor.rank == variable->value->tensor.rank &&
             !plainly_fits(declared, variable->value))
        variable->misdeclared = variable;
}

/* ---- Buffers ---- */

static bool names_every_size(const struct type *declared)
{
    bool named = declared && declared->kind == KIND_TENSOR && declared->tensor.rank > 0;
    for (int i = 0; named && i < declared->tensor.rank; i++)
        named = !dim_is_unknown(declared->tensor.shape[i]);
    return named;
}

static void check_sharing(struct walk *walk, const struct node *node, const struct variable *first,
                          const struct variable *later)
{
    const struct tensor *a = &first->value->tensor, *b = &later->value->tensor;
    struct step step = {walk->ctx, node, .walk = walk, .position = walk->position};
    for (int i = 0; i < a->rank && a->rank == b->rank; i++) {
        if (dim_same(a->shape[i], b->shape[i]) || dim_has_fresh(a->shape[i]) || dim_has_fresh(b->shape[i]) ||
            presume(&step, settled(&step, a->shape[i]), EQUAL, settled(&step, b->shape[i])))
            continue;
        leave_to_runtime(
            &step, "%s and %s are both declared %T, so the runtime may give them one buffer, but their sizes differ",
            first->name, later->name, &later->declared->tensor);
        return;
    }
}

void claims_check_buffers(struct walk *walk)
{
    const struct graph *graph = &walk->program->graph;
    struct table firsts = {0}, results = {0};
    for (size_t i = 0; i < graph->outputs.count; i++)
        table_put(walk->ctx, &results, &graph->outputs.items[i], sizeof(struct variable *), graph);
    FOR_EACH (const struct node, node, &graph->nodes) {
        for (size_t i = 0; i < node->output_count; i++) {
            const struct variable *output = node->outputs[i], *first;
            if (output && output->value->kind == VALUE_TENSOR && names_every_size(output->declared) &&
                !table_get(walk->ctx, &results, &output, sizeof output) &&
                (first = table_put(walk->ctx, &firsts, &output->declared, sizeof output->declared, output)))
                check_sharing(walk, node, first, output);
        }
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

static void note(struct claim_check *check, enum truth verdict, const char *reason)
{
    struct context *ctx = check->walk->ctx;
    const struct claim *claim = check->claim;
    struct finding finding = {verdict, RULE_DECLARED_TYPE, .reason = reason, .node = claimant(claim)};
    finding.path = formatted(ctx, "/values%s", pointer_step(ctx, claim->variable->name));
    finding.op = claim->node ? node_operator(ctx, claim->node) : NULL;
    finding.fix = verdict == NO ? "export the model again, or correct the declared type" : NULL;
    walk_note(check->walk, (struct note){finding, claim->position ? claim->position : 1});
}

static bool differ(struct claim_check *check, const char *difference)
{
    check->difference = difference;
    return false;
}

static bool take_on_trust(struct claim_check *check, const char *what, const char *claimed)
{
    note(check, YES,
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

static bool has_unnamed_axis(struct context *ctx, struct dim dim)
{
    dim_vector symbols = {0};
    dim_collect_symbols(ctx, dim, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        if (dim_names_an_axis(symbols.items[i]))
            return true;
    return false;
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

/* Whether a size is the sum of some names other than the label, as `total_sequence_length` is of `past + seq`. */
static bool adds_up_to_label(struct context *ctx, struct dim label, struct dim size)
{
    dim_vector names = {0};
    dim_collect_symbols(ctx, size, &names);
    struct dim rest = size;
    for (size_t i = 0; i < names.count; i++)
        rest = dim_sub(ctx, rest, names.items[i]);
    return dim_is_symbol(label) && !dim_mentions(size, label) && dim_is_static(rest) && rest.value >= 0 &&
           names.count && names.count + (size_t)rest.value > 1;
}

/* An exporter simplifies sizes under guards and bounds that its file may not record. A claim is taken to rest on those
 * if it is true where the graph was traced, if it only bounds one name, or if it gives a sum another input's label. */
static bool is_refuted(struct walk *walk, struct condition equality, const char **words)
{
    const struct solution *example = walk->options->example;
    enum truth traced = example && walk->is_traced ? equal_at(walk, equality, example, words) : UNKNOWN;
    if (traced != UNKNOWN)
        return traced == NO;
    struct dim symbol;
    struct range range;
    struct condition simplified = equality;
    condition_simplify(walk->ctx, &simplified);
    if (!dim_is_static(equality.any[0].left) && condition_as_interval(walk->ctx, &simplified, &symbol, &range) &&
        range.min < range.max)
        return false;
    return !adds_up_to_label(walk->ctx, equality.any[0].left, equality.any[0].right) &&
           find_counterexample(walk, equality, words);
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
    /* An unnamed size may be tied to a name in ways that the file cannot say, but it is surely no constant. */
    struct dim shown = facts_restore(ctx, found, &walk->facts);
    if (equal == UNKNOWN && (!is_grounded(walk, shown) || (!dim_is_static(claimed) && has_unnamed_axis(ctx, shown))))
        return take_on_trust(check, place, dim_text(ctx, claimed));
    if (equal == UNKNOWN && !is_refuted(walk, equality, &words)) {
        enum fact_outcome outcome =
            walk->options->example ? FACT_HOLDS : facts_require(&walk->facts, equality, claimant(check->claim));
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
    const struct type *declared = claim->declared;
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
    const struct dim *number = claim->declared ? NULL : variable->declared_number;
    if (number ? size_fits(check, declared_size(check->walk, *number), claim->value->integer, -1)
               : !claim->declared || fits(check, claim->declared, claim->value))
        return;
    claim->refuted = true;
    if ((claim->upstream && claim->upstream->refuted) || is_excused(check))
        return;
    const struct value *found = value_change_dims(ctx, claim->value, facts_apply, &check->walk->facts);
    const char *claimed = number ? dim_text(ctx, *number) : brief_text(ctx, variable->declared);
    note(check, NO,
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
        note(&check, UNKNOWN,
             formatted(ctx, "the declared type of %s: %s", check.claim->variable->name, ctx->fault.detail));
    }
    walk->claims.count = first;
}
