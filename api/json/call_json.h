/* api/json/call_json.h: the arguments of a call in a request, and its results in an answer. */
#ifndef SHAPED_API_JSON_CALL_JSON_H
#define SHAPED_API_JSON_CALL_JSON_H

#include "api/request.h"
#include "call/bind.h"

/* In scratch. */
struct written_call {
    struct call_form form;
    size_t count;               /* of arguments */
    const struct field *values; /* one for each */
};

/* Reads the fields `args` and `kwargs`; either may be left out. Keywords are put in sorted order, as JAX does. */
struct written_call read_written_call(struct request *request);

/* A type. A bare boolean or integer is a literal; a bare real number or null has its Python type. */
const struct type *read_argument_type(struct request *request, struct field field);

/* The types as objects under `key`, and as strings under `texts`. */
void put_results(struct text *out, const char *key, const struct type *const *types, size_t count);

/* An object's keys in code point order, in scratch. */
const char **sorted_keys(struct context *ctx, json_t *object);

#endif
