/* base/tree.h: the JSON inside model files, which is read as a stream into a small tree that never changes.
 *
 * Requests go through base/json.h. Here the text is never held whole, what repeats is stored once, and a reader may
 * take the items of a long list or object one by one, so that they are not stored at all. */
#ifndef SHAPED_BASE_TREE_H
#define SHAPED_BASE_TREE_H

#include "base/store.h"

#include <jansson.h>

enum tree_sort { TREE_NULL, TREE_BOOL, TREE_INTEGER, TREE_REAL, TREE_STRING, TREE_ARRAY, TREE_OBJECT };

struct tree {
    enum tree_sort kind;
    uint32_t count;  /* of a string's bytes, or of the items */
    const char *key; /* NULL unless it is a member of an object */
    union {
        int64_t integer; /* or a bool's 0 or 1 */
        double real;
        const char *string;       /* UTF-8, in which U+FFFD stands for a NUL */
        const struct tree *items; /* in the text's order. Equal containers often share them. */
    };
};

struct tree_reader {
    const char *what; /* the text's name in messages: "the safetensors header" */

    /* Ends with NULL, and may be NULL. A string under one of these keys is read as "". */
    const char *const *unread;

    /* If `take` is not NULL, it gets each item of the root, if `streams` is NULL, or of the root's members whose keys
     * `streams` chooses. It returns whether it has used the item, which is then left out of the tree, and lasts only
     * for that call. Nothing checks whether the keys of such items repeat. */
    bool (*streams)(const char *key);
    bool (*take)(struct context *ctx, struct tree_reader *reader, const char *within, const struct tree *item);
};

/* Reads one JSON value from `size` bytes of a source, after a byte order mark if there is one. The tree is in scratch.
 * Fails on bad syntax, half of a surrogate pair and repeated keys, naming the line and the column, and past
 * LIMIT_NESTING. -0 is a real. */
const struct tree *tree_read(struct context *ctx, const struct source *source, uint64_t offset, uint64_t size,
                             struct tree_reader *reader);

/* The same for a string. */
const struct tree *tree_parse(struct context *ctx, const char *text, const char *what);

/* A copy for code that reads requests. It lives until the job ends. Fails past LIMIT_JSON. */
json_t *tree_to_json(struct context *ctx, const struct tree *tree);

/* ---- Each of these takes NULL, and a tree of another kind, and then gives NULL, 0 or false. ---- */

static inline bool tree_is(const struct tree *tree, enum tree_sort kind)
{
    return tree && tree->kind == kind;
}

/* Of an array or an object. */
static inline size_t tree_count(const struct tree *tree)
{
    return tree && tree->kind >= TREE_ARRAY ? tree->count : 0;
}

/* Of an array. */
static inline size_t tree_length(const struct tree *tree)
{
    return tree_is(tree, TREE_ARRAY) ? tree->count : 0;
}

static inline const struct tree *tree_at(const struct tree *tree, size_t index)
{
    return index < tree_count(tree) ? &tree->items[index] : NULL;
}

const struct tree *tree_get(const struct tree *object, const char *key);

static inline const char *tree_string(const struct tree *tree)
{
    return tree_is(tree, TREE_STRING) ? tree->string : NULL;
}

static inline int64_t tree_integer(const struct tree *tree)
{
    return tree_is(tree, TREE_INTEGER) ? tree->integer : 0;
}

/* Of a real or an integer. */
static inline double tree_number(const struct tree *tree)
{
    return tree_is(tree, TREE_REAL) ? tree->real : (double)tree_integer(tree);
}

static inline bool tree_is_true(const struct tree *tree)
{
    return tree_is(tree, TREE_BOOL) && tree->integer;
}

/* Points `item` at each item of an array, or each member of an object. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define TREE_FOR_EACH(item, whole)                                                                                     \
    for (const struct tree *item##_of = (whole), *item = tree_at(item##_of, 0); item;                                  \
         item = tree_at(item##_of, (size_t)(item - item##_of->items) + 1))
// NOLINTEND(bugprone-macro-parentheses)

#endif
