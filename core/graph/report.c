/* graph/report.c: the types that a report shows. */
#include "graph/walker.h"
#include "tensor/sum.h"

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
const struct type *report_type(struct context *ctx, const struct report *report, const struct value *value)
{
    struct walk *walk = report->walk;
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
