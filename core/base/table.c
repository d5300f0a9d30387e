/* base/table.c: open addressing with linear probing, at most half full. */
#include "base/table.h"

#include "base/context.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table_slot {
    const void *key;
    const void *value; /* NULL in a free slot */
    uint32_t hash, size;
};

static uint32_t hash_of(const struct context *ctx, const void *key, size_t size)
{
    return (uint32_t)XXH3_64bits_withSeed(key, size, ctx->seed);
}

/* Returns the slot that holds the key, or the free one where it belongs. */
static struct table_slot *probe(const struct table *table, uint32_t hash, const void *key, size_t size)
{
    for (uint32_t at = hash;; at++) {
        struct table_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value || (slot->hash == hash && slot->size == size && (!size || !memcmp(slot->key, key, size))))
            return slot;
    }
}

void *table_get(const struct context *ctx, const struct table *table, const void *key, size_t size)
{
    return table->count ? (void *)probe(table, hash_of(ctx, key, size), key, size)->value : NULL;
}

void table_reserve(struct context *ctx, struct table *table, size_t count)
{
    if (count <= table->capacity / 2)
        return;
    if (count > MAX_MEMORY / sizeof(struct table_slot))
        fail_limit(ctx, LIMIT_MEMORY);
    struct table grown = *table;
    for (grown.capacity = 16; grown.capacity / 2 < count;)
        grown.capacity *= 2;
    size_t bytes = grown.capacity * sizeof *grown.slots;
    grown.slots = memset(table->lasting ? lasting(ctx, bytes) : scratch(ctx, bytes), 0, bytes);
    for (uint32_t i = 0; i < table->capacity; i++) {
        const struct table_slot *slot = &table->slots[i];
        if (slot->value)
            *probe(&grown, slot->hash, slot->key, slot->size) = *slot;
    }
    *table = grown;
}

void *table_put(struct context *ctx, struct table *table, const void *key, size_t size, const void *value)
{
    table_reserve(ctx, table, (size_t)table->count + 1);
    uint32_t hash = hash_of(ctx, key, size);
    struct table_slot *slot = probe(table, hash, key, size);
    const void *replaced = slot->value;
    table->count += !replaced;
    *slot = (struct table_slot){key, value, hash, (uint32_t)size};
    return (void *)replaced;
}
