/* base/table.h: a hash table from byte strings to pointers, in a context's memory.
 *
 * It has no iteration: the hash is seeded at random, and nothing random may decide an answer's order. */
#ifndef SHAPED_BASE_TABLE_H
#define SHAPED_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct context;

/* All zero is an empty table in scratch memory. */
struct table {
    struct table_slot *slots;
    uint32_t count, capacity;
    bool lasting; /* the slots come from the lasting arena */
};

/* Returns the value stored under the key, or NULL. */
void *table_get(const struct context *ctx, const struct table *table, const void *key, size_t size);

/* Stores a value that is not NULL, and returns the one it replaced or NULL.
 * The key is borrowed and must live as long as the table. */
void *table_put(struct context *ctx, struct table *table, const void *key, size_t size, const void *value);

/* Makes room for `count` entries in all, which saves rehashing when the number is known. */
void table_reserve(struct context *ctx, struct table *table, size_t count);

static inline void *table_get_name(const struct context *ctx, const struct table *table, const char *name)
{
    return table_get(ctx, table, name, strlen(name));
}

static inline void *table_put_name(struct context *ctx, struct table *table, const char *name, const void *value)
{
    return table_put(ctx, table, name, strlen(name), value);
}

#endif
