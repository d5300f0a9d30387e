/* base/json.h: the one place where bytes become a jansson tree. */
#ifndef SHAPED_BASE_JSON_H
#define SHAPED_BASE_JSON_H

#include "base/text.h"

#include <jansson.h>

/* An upper bound on the memory that json_parse() asks of jansson's allocator for these bytes. */
size_t json_cost(const char *bytes, size_t size);

/* Parses one JSON value, after a byte order mark if there is one. The tree lives until the job ends.
 * Fails on bad syntax and duplicate keys, naming `what` ("the request"), the line and the column;
 * and past LIMIT_JSON or LIMIT_NESTING, before anything is allocated. */
json_t *json_parse(struct context *ctx, const char *bytes, size_t size, const char *what)
    __attribute__((returns_nonnull));

/* The same, but of a repeated key the last counts, as in Python. */
json_t *json_parse_with_repeats(struct context *ctx, const char *bytes, size_t size, const char *what)
    __attribute__((returns_nonnull));

/* Hands a new tree to the job, which frees it when it ends. Fails if it is NULL. */
json_t *json_own(struct context *ctx, json_t *tree) __attribute__((returns_nonnull));

/* An object's member if it is a string, otherwise NULL. */
static inline const char *string_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

#endif
