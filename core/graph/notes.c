/* graph/notes.c: what a walk reports: its findings, and the types that it shows. */
#include "base/why.h"
#include "graph/walker.h"
#include "tensor/sum.h"

#include <stdlib.h>

/* ---- Findings ---- */

void walk_note(struct walk *walk, struct note note)
{
    struct context *ctx = walk->ctx;
    note.position = note.position ? note.position : walk->position;
    note.finding.path = note.finding.path ? note.finding.path : "";
    PUSH(ctx, &walk->notes, note);
}

void step_note(struct step *step, enum truth verdict, const char *rule, const char *reason)
{
    struct context *ctx = step->ctx;
    const struct node *node = step->node;
    struct finding finding = {verdict, rule, .reason = reason, .node = node_name(node), .op = node_operator(ctx, node)};
    if (!strcmp(rule, RULE_NO_RULE)) {
        finding.path = formatted(ctx, "/operators%s", pointer_step(ctx, finding.op));
        finding.fix = "declare its signature to have it checked";
    } else {
        finding.path = formatted(ctx, "/nodes%s", pointer_step(ctx, finding.node));
        finding.fix = !strcmp(rule, RULE_NO_FORMULA)    ? FIX_ASK_FILE
                      : !strcmp(rule, RULE_STALE_SHAPE) ? "remove the false shapes that the graph declares"
                                                        : NULL;
    }
    walk_note(step->walk, (struct note){finding, step->position, node, step->walk->culprit, step->malformed});
    step->walk->culprit = NULL;
}

static int by_position(const void *a, const void *b)
{
    const struct note *left = *(const struct note *const *)a, *right = *(const struct note *const *)b;
    if (left->position != right->position)
        return left->position > right->position ? 1 : -1;
    return (left > right) - (left < right);
}

finding_vector walk_findings(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    const struct note **notes = NEW(ctx, const struct note *, walk->notes.count);
    for (size_t i = 0; i < walk->notes.count; i++)
        notes[i] = &walk->notes.items[i];
    qsort(notes, walk->notes.count, sizeof *notes, by_position);

    /* A subgraph that is walked again says the same again. */
    finding_vector findings = {0};
    struct table said = {0};
    bool refused = false;
    for (size_t i = 0; i < walk->notes.count; i++) {
        const char *key =
            formatted(ctx, "%p %s %s", (const void *)notes[i]->node, notes[i]->finding.rule, notes[i]->finding.reason);
        if (!table_put_name(ctx, &said, key, key))
            PUSH(ctx, &findings, notes[i]->finding);
        if (notes[i]->finding.verdict == NO && !refused) {
            walk->details.refused_node = notes[i]->node;
            walk->details.refused_argument = notes[i]->argument;
            refused = true;
        }
    }
    return findings;
}

/* ---- Types ---- */

struct showing {
    struct facts *facts;
    const struct value *value;
    const struct type *type;
};

static struct dim shown_dim(struct context *ctx, struct dim dim, void *facts)
{
    return facts_restore(ctx, facts_apply(ctx, dim, facts), facts);
}

static void show_value(struct context *ctx, void *argument)
{
    struct showing *showing = argument;
    const struct value *value = showing->value;
    if (showing->facts->revision)
        value = value_change_dims(ctx, value, shown_dim, showing->facts);
    showing->type = value_type(ctx, value);
}

static const struct type *shown_type(struct context *ctx, struct facts *facts, const struct value *value)
{
    struct showing showing = {facts, value, type_plain(KIND_ANY)};
    if (!attempt(ctx, show_value, &showing) && !fault_is_algebraic(&ctx->fault))
        fail_again(ctx);
    return showing.type;
}

static bool same_dims(const struct dim *a, const struct dim *b, int count)
{
    for (int i = 0; a != b && i < count; i++)
        if (!a || !b || !dim_same(a[i], b[i]))
            return false;
    return true;
}

static bool same_tensor(const struct tensor *a, const struct tensor *b)
{
    return a->dtype == b->dtype && a->rank == b->rank && a->device == b->device && a->weak == b->weak &&
           a->requires_grad == b->requires_grad && a->definedness == b->definedness && a->inferred == b->inferred &&
           same_dims(a->shape, b->shape, a->rank) && same_dims(a->strides, b->strides, a->rank);
}

/* A graph's values have few types between them, so most are found among the recent ones. */
const struct type *walk_type(struct walk *walk, const struct value *value)
{
    struct context *ctx = walk->ctx;
    if (value->kind != VALUE_TENSOR)
        return shown_type(ctx, &walk->facts, value);
    const struct tensor *tensor = &value->tensor;
    uint64_t hash = tensor->dtype;
    for (int i = 0; i < tensor->rank; i++)
        hash = (hash + (uint64_t)tensor->shape[i].value + (uintptr_t)tensor->shape[i].sum) * 0x9e3779b97f4a7c15;
    struct shown *recent = &walk->shown[(hash >> 40 ^ tensor->dtype) % COUNT(walk->shown)];
    if (!recent->tensor || !same_tensor(recent->tensor, tensor))
        *recent = (struct shown){tensor, shown_type(ctx, &walk->facts, value)};
    return recent->type;
}

/* ---- Products ---- */

void count_products(struct step *step, const struct tensor *result, struct dim depth)
{
    struct walk *walk = step->walk;
    if (!walk->options->counts_products || walk->within != RUNS)
        return;
    struct dim *sizes = new_dims(step->ctx, (size_t)result->rank + 1);
    for (int i = 0; i <= result->rank; i++)
        sizes[i] = i < result->rank ? result->shape[i] : depth;
    PUSH(step->ctx, &walk->details.products, {step->node, sizes, result->rank + 1});
}

static struct dim total_between(struct walk *walk, size_t first, size_t end)
{
    struct dim total = dim_of(0);
    for (const struct product_count *product = walk->details.products.items + first; first++ < end; product++)
        total = dim_add(walk->ctx, total, dim_product(walk->ctx, product->sizes, (size_t)product->count));
    return total;
}

void keep_costlier_branch(struct walk *walk, const size_t marks[3])
{
    if (marks[0] == marks[2])
        return;
    struct product_count *products = walk->details.products.items;
    struct dim first = total_between(walk, marks[0], marks[1]), second = total_between(walk, marks[1], marks[2]);
    walk->details.products_are_most |= !dim_same(first, second);
    if (dim_at_most(walk->ctx, second, first) == YES) {
        walk->details.products.count = marks[1];
    } else if (dim_at_most(walk->ctx, first, second) == YES) {
        memmove(products + marks[0], products + marks[1], (marks[2] - marks[1]) * sizeof *products);
        walk->details.products.count -= marks[1] - marks[0];
    }
}
