/* tests/fuzz/reply_support.h: for targets that ask a whole query. */
#ifndef SHAPED_TESTS_FUZZ_REPLY_SUPPORT_H
#define SHAPED_TESTS_FUZZ_REPLY_SUPPORT_H

#include "api/query.h"
#include "tests/fuzz/support.h"

static inline void check_json(const struct reply *reply)
{
    json_error_t error;
    json_t *answer = json_loadb(reply->body, reply->size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    FUZZ_CHECK(answer, "%s: %.*s", error.text, (int)reply->size, reply->body);
    FUZZ_CHECK(memchr(reply->body, '\n', reply->size) == reply->body + reply->size - 1, "not one line");
    const char *needed = reply->status != 200 ? "detail" : reply->verdict != YES ? "reason" : "ok";
    FUZZ_CHECK(json_object_get(answer, needed), "no \"%s\" in %.*s", needed, (int)reply->size, reply->body);
    json_decref(answer);
}

static inline void check_same(const struct reply *one, const struct reply *other)
{
    FUZZ_CHECK(one->size == other->size && !memcmp(one->body, other->body, one->size), "two answers:\n%.*s%.*s",
               (int)one->size, one->body, (int)other->size, other->body);
}

/* Any input gets one line of JSON, and the same one whatever was asked before. */
static inline int fuzz_replies(const uint8_t *data, size_t size,
                               struct reply (*ask)(struct context *, const char *, size_t))
{
    static struct context *veteran;
    if (!veteran)
        veteran = context_new();
    struct context *fresh = context_new();
    struct reply first = ask(fresh, (const char *)data, size), again = ask(veteran, (const char *)data, size);
    check_json(&first);
    check_same(&first, &again);
    context_restart(veteran);
    context_free(fresh);
    return 0;
}

#endif
