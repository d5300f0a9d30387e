/* graph/stored.h: lists that stay in their file and are read item by item, so that their length costs no memory.
 *
 * A reader gives each list of constants a `stored`. One of up to MAX_UNPACKED items is a VALUE_LIST, as any other. A
 * longer one, such as a column of a forest's nodes, is a VALUE_SEQUENCE of a static length. */
#ifndef SHAPED_GRAPH_STORED_H
#define SHAPED_GRAPH_STORED_H

#include "base/store.h"
#include "graph/value.h"

enum {
    MAX_UNPACKED = MAX_RANK, /* so every list that has an item for each axis is at hand */
    MAX_UNPACKED_ON_DEMAND = 1 << 16,
};

/* The member for the list's kind is set. */
struct stored_item {
    int64_t integer;
    double real;
    struct file string; /* good until the next item is read; of a very long one, only its start */
};

/* `next` returns false after the last item, and fails if the file cannot be read. */
struct stored_cursor {
    bool (*next)(struct stored_cursor *cursor, struct stored_item *item);
};

struct stored_list {
    enum value_kind kind; /* VALUE_INT, VALUE_FLOAT or VALUE_STRING */
    size_t count;

    /* A cursor before the first item, in scratch. It charges for reading them all. */
    struct stored_cursor *(*open)(struct context *ctx, const struct stored_list *list);
};

/* The next item, which must exist. */
static inline struct stored_item stored_next(struct stored_cursor *cursor)
{
    struct stored_item item = {0};
    cursor->next(cursor, &item);
    return item;
}

/* The item as a value. */
const struct value *stored_item_value(struct context *ctx, enum value_kind kind, const struct stored_item *item);

/* The VALUE_SEQUENCE that stands for a long list. */
const struct value *stored_sequence(struct context *ctx, const struct stored_list *list);

/* Such a sequence as a VALUE_LIST, and any other value as it is. Its floats are unknown, and past
 * MAX_UNPACKED_ON_DEMAND so are its other items. */
const struct value *stored_unpacked(struct context *ctx, const struct value *value);

#endif
