/* base/json.c: jansson's allocator must never fail and its parser recurses, so a document is sized up first. */
#include "base/json.h"

struct survey {
    size_t cost;
    size_t depth;
};

/* Bytes that jansson 2.14 allocates on a 64-bit machine, counting what its growing arrays and tables leave behind. */
enum { PER_BYTE = 4, PER_OBJECT = 224, PER_ARRAY = 176, PER_KEY = 160, PER_ITEM = 80, PER_DOCUMENT = 256 };

static const char *after_string(const char *at, const char *end)
{
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at + (at < end);
}

static struct survey survey(const char *bytes, size_t size)
{
    struct survey found = {.cost = PER_DOCUMENT + PER_BYTE * size};
    size_t depth = 0;
    for (size_t at = 0; at < size;) {
        char byte = bytes[at++];
        if (byte == '"') {
            at = (size_t)(after_string(bytes + at, bytes + size) - bytes);
        } else if (byte == ',') {
            found.cost += PER_ITEM;
        } else if (byte == ':') {
            found.cost += PER_KEY;
        } else if (byte == '{' || byte == '[') {
            found.cost += byte == '{' ? PER_OBJECT : PER_ARRAY;
            found.depth += ++depth > found.depth;
        } else if (byte == '}' || byte == ']') {
            depth -= depth > 0;
        }
    }
    return found;
}

size_t json_cost(const char *bytes, size_t size)
{
    return survey(bytes, size).cost;
}

static void release(void *tree)
{
    json_decref(tree);
}

json_t *json_own(struct context *ctx, json_t *tree)
{
    if (!tree)
        fail_memory(ctx);
    if (!ctx->json_pooled)
        defer(ctx, release, tree);
    return tree;
}

static const char *fault_of(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_duplicate_key:
        return "repeats a key";
    case json_error_premature_end_of_input:
        return "ends too soon";
    case json_error_invalid_utf8:
        return "is not UTF-8 text";
    case json_error_numeric_overflow:
        return "has a number that does not fit in 64 bits";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "has a NUL character in a string";
    default:
        return "is not valid JSON";
    }
}

static json_t *parse(struct context *ctx, const char *bytes, size_t size, const char *what, size_t flags)
{
    if (has_bom(bytes, size)) {
        bytes += 3;
        size -= 3;
    }
    if (size == 0)
        fail(ctx, "%s is empty; expected JSON", what);
    /* A document this short can pass neither limit. */
    if (size > MAX_NESTING) {
        struct survey found = survey(bytes, size);
        if (found.depth > MAX_NESTING)
            fail_limit(ctx, LIMIT_NESTING);
        if (found.cost > MAX_JSON)
            fail_limit(ctx, LIMIT_JSON);
    }
    json_error_t error;
    json_t *tree = json_loadb(bytes, size, flags | JSON_DECODE_ANY, &error);
    if (!tree && memchr(bytes, 0, size < 4 ? size : 4))
        fail(ctx, "%s is not UTF-8 text; if it is UTF-16, save it as UTF-8", what);
    if (!tree)
        fail(ctx, "%s %s at line %d, column %d: %s", what, fault_of(&error), error.line, error.column, error.text);
    return json_own(ctx, tree);
}

json_t *json_parse(struct context *ctx, const char *bytes, size_t size, const char *what)
{
    return parse(ctx, bytes, size, what, JSON_REJECT_DUPLICATES);
}

json_t *json_parse_with_repeats(struct context *ctx, const char *bytes, size_t size, const char *what)
{
    return parse(ctx, bytes, size, what, 0);
}
