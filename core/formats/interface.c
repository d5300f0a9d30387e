/* formats/interface.c: what every reader of an interface ends with, and its totals. */
#include "formats/interface.h"

#include "base/sort.h"
#include "types/print.h"

#include <inttypes.h>

struct shape static_shape(struct context *ctx, const int64_t *sizes, size_t count)
{
    if (count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct dim *dims = NEW(ctx, struct dim, count);
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] < 0)
            fail(ctx, "the file is damaged: a tensor has the size %" PRId64, sizes[i]);
        dims[i] = dim_of(sizes[i]);
    }
    return (struct shape){(int)count, dims};
}

/* Returns -1 if a size is not known. */
static int64_t element_count(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN)
        return -1;
    for (int i = 0; i < tensor->rank; i++)
        if (!dim_is_static(tensor->shape[i]))
            return -1;
    return dim_product(ctx, tensor->shape, (size_t)tensor->rank).value;
}

static void add_encoded(struct context *ctx, struct totals *totals, const struct tensor *tensor,
                        const struct encoding *encoding)
{
    totals->count++;
    int64_t elements = element_count(ctx, tensor), bits;
    if (elements < 0 || tensor->dtype == DTYPE_UNKNOWN || totals->elements < 0)
        totals->elements = totals->nbytes = -1;
    else if (__builtin_mul_overflow(encoding ? elements / encoding->elements : elements,
                                    encoding ? 8 * encoding->nbytes : dtype_bits(tensor->dtype), &bits) ||
             __builtin_add_overflow(totals->nbytes, bits / 8 + (bits % 8 != 0), &totals->nbytes) ||
             __builtin_add_overflow(totals->elements, elements, &totals->elements))
        fail(ctx, "the tensors are too large to count in 64 bits");
}

void totals_add(struct context *ctx, struct totals *totals, const struct tensor *tensor)
{
    add_encoded(ctx, totals, tensor, NULL);
}

void totals_add_entry(struct context *ctx, struct totals *totals, const struct entry *entry)
{
    add_encoded(ctx, totals, entry->type->kind == KIND_TENSOR ? &entry->type->tensor : &TENSOR_ANY, entry->encoding);
}

void require_whole_blocks(struct context *ctx, const struct entry *entry)
{
    const struct encoding *encoding = entry->encoding;
    const struct tensor *tensor = &entry->type->tensor;
    if (!encoding)
        return;
    if (entry->type->kind != KIND_TENSOR || tensor->rank < 1 || !dim_is_static(tensor->shape[tensor->rank - 1]))
        fail(ctx, "\"%.120s\" is stored as %s, so it must be a tensor whose last size is known", entry->name,
             encoding->name);
    if (tensor->shape[tensor->rank - 1].value % encoding->elements)
        fail(ctx,
             "\"%.120s\" has rows of %" PRId64 " elements, which the blocks of %d in %s do not divide; "
             "quantize it to another type",
             entry->name, tensor->shape[tensor->rank - 1].value, encoding->elements, encoding->name);
}

struct totals interface_weight_totals(struct context *ctx, const struct interface *interface)
{
    struct totals totals = {0};
    if (interface->weights_unknown)
        totals.elements = totals.nbytes = -1;
    for (size_t i = 0; i < interface->weights.count; i++)
        totals_add_entry(ctx, &totals, &interface->weights.items[i]);
    return totals;
}

static void require_same_type(struct context *ctx, const struct entry *earlier, const struct entry *entry,
                              const char *noun)
{
    if (*entry->name && earlier->type != entry->type)
        fail(ctx, "two %s are named \"%.120s\": one is %.120s, the other %.120s", noun, entry->name,
             type_text(ctx, earlier->type), type_text(ctx, entry->type));
}

static void check_names(struct context *ctx, const entry_vector *entries, const char *noun)
{
    struct table seen = {0};
    FOR_EACH (const struct entry, entry, entries) {
        const struct entry *earlier = table_put_name(ctx, &seen, entry->name, entry);
        if (earlier)
            require_same_type(ctx, earlier, entry, noun);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

const struct entry *sort_entries(entry_vector *entries)
{
    return sort_to_repeat(entries->items, entries->count, sizeof *entries->items, by_name);
}

void interface_finish(struct context *ctx, struct interface *interface)
{
    check_names(ctx, &interface->inputs, "inputs");
    check_names(ctx, &interface->outputs, "outputs");
    check_names(ctx, &interface->states, "states");
    if (!sort_entries(&interface->weights))
        return;
    const struct entry *weights = interface->weights.items;
    for (size_t i = 1; i < interface->weights.count; i++)
        if (!strcmp(weights[i - 1].name, weights[i].name))
            require_same_type(ctx, &weights[i - 1], &weights[i], "weights");
}
