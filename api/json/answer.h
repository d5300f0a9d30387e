/* api/json/answer.h: writing JSON straight into a text. Commas place themselves.
 *
 * `key` names a member of an object and is written as it stands; it is NULL for an item of an array, or after
 * put_key() has written a key that came from the input. */
#ifndef SHAPED_API_JSON_ANSWER_H
#define SHAPED_API_JSON_ANSWER_H

#include "base/why.h"
#include "tensor/condition.h"

/* Starts a value, which the caller then writes. Inlined, a literal key is copied without a call. */
__attribute__((always_inline)) static inline void put_start(struct text *out, const char *key)
{
    int last = out->size ? (unsigned char)out->data[out->size - 1] : '[';
    if (last != '{' && last != '[' && last != ':')
        text_char(out, ',');
    if (key) {
        text_char(out, '"');
        text_put(out, key);
        text_put(out, "\":");
    }
}

/* `bracket` is '{' or '['. */
static inline void put_open(struct text *out, const char *key, char bracket)
{
    put_start(out, key);
    text_char(out, bracket);
}

/* `bracket` is '}' or ']'. */
static inline void put_close(struct text *out, char bracket)
{
    text_char(out, bracket);
}

/* `json` is already JSON. */
static inline void put_raw(struct text *out, const char *key, const char *json)
{
    put_start(out, key);
    text_put(out, json);
}

static inline void put_null(struct text *out, const char *key)
{
    put_raw(out, key, "null");
}

static inline void put_bool(struct text *out, const char *key, bool value)
{
    put_raw(out, key, value ? "true" : "false");
}

/* `null` for UNKNOWN. */
static inline void put_truth(struct text *out, const char *key, enum truth value)
{
    put_raw(out, key, value == UNKNOWN ? "null" : value == YES ? "true" : "false");
}

static inline void put_int(struct text *out, const char *key, int64_t value)
{
    put_start(out, key);
    text_int(out, value);
}

/* `null` for NULL. */
void put_string(struct text *out, const char *key, const char *value);

/* Writes nothing for NULL. */
void put_known(struct text *out, const char *key, const char *value);

/* Writes any string as a key. */
void put_key(struct text *out, const char *key);

/* Writes `reason` and `path`, and `expected`, `found` and `fix` where the diagnostic has them. */
void put_why(struct text *out, const struct why *why);

/* Writes `requires`. */
void put_requirements(struct text *out, const struct requirements *requirements);

#endif
