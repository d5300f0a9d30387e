/* api/json/pointer.h: following a JSON pointer (RFC 6901). */
#ifndef SHAPED_API_JSON_POINTER_H
#define SHAPED_API_JSON_POINTER_H

#include "base/json.h"

/* The part of `whole` at the pointer, or NULL if there is none. */
json_t *json_at(struct context *ctx, json_t *whole, const char *pointer);

#endif
