/* base/tree.c: building a tree from yajl's events. All of yajl's memory is in scratch, so a fault may unwind through
 * it.
 *
 * The items of an object that has more than FEW_MEMBERS are followed by pointers to them in the order of their keys. */
#include "base/tree.h"

#include "base/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Most headers are one chunk, so that a store which fetches ranges learns at once how much is wanted. */
enum { CHUNK = 512 << 10 };
enum { FEW_MEMBERS = 12, BYTES_PER_SLOT = 256, MOST_SLOTS = 4096, NOT_STREAMING = -1 };

struct building {
    struct context *ctx;
    struct tree_reader *reader;
    const char *refusal; /* why a callback stopped the parser */

    VECTOR(struct tree) pending; /* the containers that are open, each followed by its items so far */
    size_t opened[MAX_NESTING];  /* where those containers are */
    int depth;
    const char *key; /* of the next value */

    int stream_depth; /* of the items that the reader is offered */
    char *lent;       /* the memory of one such item */
    size_t lent_used, lent_size;

    struct file *recent; /* what was stored last, by its hash */
    size_t slots;

    bool needs_care;    /* the text so far has an escape, or a byte that is not ASCII */
    size_t escape_step; /* how much of a pair of escaped surrogates the text so far ends in */
};

/* ---- Memory ---- */

static inline void *lend(struct building *job, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > job->lent_size - job->lent_used) {
        job->lent_size = 2 * (job->lent_size + size);
        job->lent = scratch(job->ctx, job->lent_size);
        job->lent_used = 0;
    }
    job->lent_used += size;
    return job->lent + job->lent_used - size;
}

static void *take_memory(struct building *job, size_t size)
{
    return job->stream_depth == NOT_STREAMING ? scratch(job->ctx, size) : lend(job, size);
}

static inline const char *copied(void *room, const void *bytes, size_t size)
{
    ((char *)room)[size] = '\0';
    return memcpy(room, bytes, size);
}

/* A copy with a NUL after it, which may be an earlier one. */
static inline const void *stored(struct building *job, const void *bytes, size_t size)
{
    if (job->stream_depth != NOT_STREAMING)
        return copied(lend(job, size + 1), bytes, size);
    struct file *slot = &job->recent[XXH3_64bits(bytes, size) & (job->slots - 1)];
    if (!slot->bytes || slot->size != size || memcmp(slot->bytes, bytes, size) != 0)
        *slot = (struct file){copied(scratch(job->ctx, size + 1), bytes, size), size};
    return slot->bytes;
}

static void *resize_for_parser(void *ctx, void *old, size_t size)
{
    size_t *piece = scratch(ctx, sizeof *piece + size), had = old ? ((size_t *)old)[-1] : 0;
    *piece = size;
    return old ? memcpy(piece + 1, old, had < size ? had : size) : piece + 1;
}

static void *take_for_parser(void *ctx, size_t size)
{
    return resize_for_parser(ctx, NULL, size);
}

static void leave_for_parser(__attribute__((unused)) void *ctx, __attribute__((unused)) void *piece)
{
}

/* ---- Events. Each returns whether to go on. ---- */

static int refuse(struct building *job, const char *why)
{
    job->refusal = why;
    return false;
}

/* Shows the reader the last pending value, which is whole. */
static int offer(struct building *job)
{
    const char *within = job->pending.items[job->opened[job->depth - 1]].key;
    if (job->reader->take(job->ctx, job->reader, within, &job->pending.items[job->pending.count - 1])) {
        job->pending.count--;
    } else {
        job->lent += job->lent_used;
        job->lent_size -= job->lent_used;
    }
    job->lent_used = 0;
    return true;
}

/* Inline, so that the value is written straight into its place. */
static inline __attribute__((always_inline)) void push(struct building *job, struct tree value)
{
    PUSH(job->ctx, &job->pending, {value.kind, value.count, job->key, .integer = value.integer});
    job->key = NULL;
}

static inline __attribute__((always_inline)) int add(struct building *job, struct tree value)
{
    push(job, value);
    return job->depth != job->stream_depth || offer(job);
}

static int on_null(void *job)
{
    return add(job, (struct tree){TREE_NULL});
}

static int on_bool(void *job, int value)
{
    return add(job, (struct tree){TREE_BOOL, .integer = value != 0});
}

static int on_number(void *argument, const char *text, size_t size)
{
    enum { SAFE_DIGITS = 18 };
    struct building *job = argument;
    size_t at = *text == '-';
    int64_t magnitude = 0;
    for (size_t end = size <= SAFE_DIGITS ? size : 0; at < end && text[at] >= '0' && text[at] <= '9';)
        magnitude = magnitude * 10 + (text[at++] - '0');
    if (at == size && *text == '-' && !magnitude)
        return add(job, (struct tree){TREE_REAL, .real = -0.0});
    if (at == size)
        return add(job, (struct tree){TREE_INTEGER, .integer = *text == '-' ? -magnitude : magnitude});
    json_t *number = json_loadb(text, size, JSON_DECODE_ANY, NULL);
    if (!number)
        return refuse(job, "has a number that does not fit in 64 bits");
    struct tree value = json_is_integer(number) ? (struct tree){TREE_INTEGER, .integer = json_integer_value(number)}
                                                : (struct tree){TREE_REAL, .real = json_real_value(number)};
    json_decref(number);
    return add(job, value);
}

static const char *mended_text(struct building *job, const char *bytes, size_t *size)
{
    struct text mended = {.ctx = job->ctx};
    for (size_t at = 0, span; at < *size; at += span + 1) {
        text_add(&mended, bytes + at, span = utf8_span(bytes + at, *size - at));
        if (at + span < *size && bytes[at + span])
            return NULL;
        text_put(&mended, at + span < *size ? "\xef\xbf\xbd" : "");
    }
    *size = mended.size;
    return text_end(&mended);
}

/* Sets `*size`, since a NUL grows. Returns NULL if the bytes are not UTF-8. */
static inline const char *stored_text(struct building *job, const char *bytes, size_t *size)
{
    bool sound = !job->needs_care || utf8_span(bytes, *size) == *size;
    return sound ? stored(job, bytes, *size) : mended_text(job, bytes, size);
}

static int on_key(void *argument, const unsigned char *bytes, size_t size)
{
    struct building *job = argument;
    job->key = stored_text(job, (const char *)bytes, &size);
    return job->key || refuse(job, "is not UTF-8 text");
}

static int on_string(void *argument, const unsigned char *bytes, size_t size)
{
    struct building *job = argument;
    for (const char *const *key = job->reader->unread; job->key && key && *key; key++)
        size = **key == *job->key && !strcmp(*key, job->key) ? 0 : size;
    const char *string = stored_text(job, (const char *)bytes, &size);
    return string ? add(job, (struct tree){TREE_STRING, (uint32_t)size, .string = string})
                  : refuse(job, "is not UTF-8 text");
}

static int open_container(struct building *job, enum tree_sort kind)
{
    const struct tree_reader *reader = job->reader;
    if (job->depth == MAX_NESTING)
        fail_limit(job->ctx, LIMIT_NESTING);
    if (reader->take && (reader->streams ? job->depth == 1 && job->key && reader->streams(job->key) : !job->depth))
        job->stream_depth = job->depth + 1;
    job->opened[job->depth++] = job->pending.count;
    push(job, (struct tree){kind});
    return true;
}

static int on_array(void *job)
{
    return open_container(job, TREE_ARRAY);
}

static int on_object(void *job)
{
    return open_container(job, TREE_OBJECT);
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(const struct tree *const *)a)->key, (*(const struct tree *const *)b)->key);
}

static const struct tree *with_index(struct building *job, const struct tree *members, size_t count)
{
    struct tree *copy = take_memory(job, count * (sizeof *copy + sizeof copy));
    const struct tree **index = (const struct tree **)(copy + count);
    memcpy(copy, members, count * sizeof *copy);
    for (size_t i = 0; i < count; i++)
        index[i] = &copy[i];
    qsort(index, count, sizeof *index, by_key);
    return copy;
}

static const char *repeated_key(const struct tree *object)
{
    const struct tree *members = object->items, *const *index = (const struct tree *const *)(members + object->count);
    for (size_t i = 1; i < object->count; i++) {
        if (object->count > FEW_MEMBERS && !by_key(&index[i - 1], &index[i]))
            return index[i]->key;
        for (size_t k = 0; object->count <= FEW_MEMBERS && k < i; k++)
            if (*members[k].key == *members[i].key && !strcmp(members[k].key, members[i].key))
                return members[i].key;
    }
    return NULL;
}

static int on_close(void *argument)
{
    struct building *job = argument;
    if (job->depth == job->stream_depth)
        job->stream_depth = NOT_STREAMING;
    size_t at = job->opened[--job->depth], count = job->pending.count - at - 1;
    struct tree *container = &job->pending.items[at];
    bool is_object = container->kind == TREE_OBJECT;
    container->count = (uint32_t)count;
    container->items = is_object && count > FEW_MEMBERS ? with_index(job, container + 1, count)
                                                        : stored(job, container + 1, count * sizeof *container);
    job->pending.count = at + 1;
    const char *repeat = is_object ? repeated_key(container) : NULL;
    if (repeat)
        return refuse(job, formatted(job->ctx, "repeats a key, \"%.120s\",", repeat));
    return job->depth != job->stream_depth || offer(job);
}

/* ---- Reading ---- */

struct span {
    const struct source *source;
    uint64_t start, end;
    char *buffer;
};

static struct file next_chunk(struct context *ctx, struct span *span)
{
    size_t size = span->end - span->start < CHUNK ? (size_t)(span->end - span->start) : CHUNK;
    source_fill(ctx, span->source, span->start, span->buffer, size);
    span->start += size;
    return (struct file){span->buffer, size};
}

/* `before` is the text up to the fault. */
static _Noreturn void fail_after(struct context *ctx, struct span before, const char *what, const char *fault)
{
    uint64_t line = 1, column = 0;
    while (before.start < before.end) {
        struct file chunk = next_chunk(ctx, &before);
        for (size_t i = 0; i < chunk.size; i++) {
            line += chunk.bytes[i] == '\n';
            column = chunk.bytes[i] == '\n' ? 0 : column + ((chunk.bytes[i] & 0xc0) != 0x80);
        }
    }
    fail(ctx, "%s %s at line %" PRIu64 ", column %" PRIu64, what, fault, line, column);
}

/* Returns how many bytes come before one that leaves an escaped high surrogate without its low one. */
static size_t paired_span(struct building *job, struct file chunk)
{
    enum { HIGH_KNOWN = 4 };
    static const char *const pair[] = {"\\", "u", "dD", "89abAB", NULL, NULL, "\\", "u", "dD", "cdefCDEF"};
    for (const char *at = chunk.bytes, *end = at + chunk.size; at < end; at++) {
        if (!job->escape_step && !(at = memchr(at, '\\', (size_t)(end - at))))
            break;
        bool follows = !pair[job->escape_step] || strchr(pair[job->escape_step], *at);
        if (!follows && job->escape_step >= HIGH_KNOWN)
            return (size_t)(at - chunk.bytes);
        job->escape_step = follows ? (job->escape_step + 1) % COUNT(pair) : 0;
    }
    return chunk.size;
}

/* Returns how many of the bytes are sound. yajl alone would make up a character for half of a surrogate pair, and take
 * a vertical tab or a form feed for a space. */
static size_t feed(struct building *job, yajl_handle parser, struct file chunk, bool *sound)
{
    job->needs_care =
        job->needs_care || !is_ascii_text(chunk.bytes, chunk.size) || memchr(chunk.bytes, '\\', chunk.size);
    size_t size = job->needs_care ? paired_span(job, chunk) : chunk.size;
    for (const char *stray = "\v\f", *found; *stray; stray++)
        if ((found = memchr(chunk.bytes, *stray, size)))
            size = (size_t)(found - chunk.bytes);
    bool parsed = yajl_parse(parser, (const unsigned char *)chunk.bytes, size) == yajl_status_ok;
    *sound = parsed && size == chunk.size;
    return parsed ? size : yajl_get_bytes_consumed(parser);
}

const struct tree *tree_read(struct context *ctx, const struct source *source, uint64_t offset, uint64_t size,
                             struct tree_reader *reader)
{
    static const yajl_callbacks events = {on_null,   on_bool, NULL,     NULL,     on_number, on_string,
                                          on_object, on_key,  on_close, on_array, on_close};
    struct file head = source_read(ctx, source, offset, size < 4 ? size : 4);
    struct span left = {source, offset + (has_bom(head.bytes, head.size) ? 3 : 0), offset + size,
                        scratch(ctx, size < CHUNK ? size : CHUNK)},
                whole = left;
    if (left.start == left.end)
        fail(ctx, "%s is empty; expected JSON", reader->what);
    if (memchr(head.bytes, 0, head.size))
        fail(ctx, "%s is not UTF-8 text; if it is UTF-16, save it as UTF-8", reader->what);
    struct building job = {ctx, reader, .stream_depth = NOT_STREAMING, .slots = 1};
    while (job.slots < MOST_SLOTS && job.slots < size / BYTES_PER_SLOT && (!reader->take || reader->streams))
        job.slots *= 2;
    job.recent = NEW(ctx, struct file, job.slots);
    yajl_handle parser =
        yajl_alloc(&events, &(yajl_alloc_funcs){take_for_parser, resize_for_parser, leave_for_parser, ctx}, &job);
    yajl_config(parser, yajl_dont_validate_strings, 1);

    for (bool sound = true; left.start < left.end;) {
        uint64_t start = left.start;
        whole.end = start + feed(&job, parser, next_chunk(ctx, &left), &sound);
        if (!sound)
            fail_after(ctx, whole, reader->what, job.refusal ? job.refusal : "is not valid JSON");
    }
    if (yajl_complete_parse(parser) != yajl_status_ok)
        fail_after(ctx, whole, reader->what, job.refusal ? job.refusal : "ends too soon");
    /* yajl overlooks a string that starts after the value and never ends, until it meets what no string may hold. */
    if (yajl_parse(parser, (const unsigned char *)"\n", 1) != yajl_status_ok)
        fail_after(ctx, whole, reader->what, "is not valid JSON");
    return job.pending.items;
}

const struct tree *tree_parse(struct context *ctx, const char *text, const char *what)
{
    struct source source = {strlen(text), text};
    return tree_read(ctx, &source, 0, source.size, &(struct tree_reader){what});
}

/* ---- Using ---- */

const struct tree *tree_get(const struct tree *object, const char *key)
{
    if (!tree_is(object, TREE_OBJECT))
        return NULL;
    if (object->count > FEW_MEMBERS) {
        const struct tree *wanted = &(struct tree){.key = key}, *const *found =
                                                                    bsearch(&wanted, object->items + object->count,
                                                                            object->count, sizeof wanted, by_key);
        return found ? *found : NULL;
    }
    for (const struct tree *member = object->items; member < object->items + object->count; member++)
        if (*member->key == *key && !strcmp(member->key, key))
            return member;
    return NULL;
}

static json_t *shallow_json(const struct tree *tree)
{
    switch (tree->kind) {
    case TREE_BOOL:
        return json_boolean(tree->integer);
    case TREE_INTEGER:
        return json_integer(tree->integer);
    case TREE_REAL:
        return json_real(tree->real);
    case TREE_STRING:
        return json_stringn_nocheck(tree->string, tree->count);
    case TREE_ARRAY:
        return json_array();
    case TREE_OBJECT:
        return json_object();
    default:
        return json_null();
    }
}

static void copy_items(struct context *ctx, const struct tree *tree, json_t *json, size_t *cost)
{
    enum { PER_VALUE = 240 };
    TREE_FOR_EACH (item, tree) {
        *cost += PER_VALUE + (item->kind == TREE_STRING ? item->count : 0) + (item->key ? strlen(item->key) : 0);
        if (*cost > MAX_JSON)
            fail_limit(ctx, LIMIT_JSON);
        json_t *copy = shallow_json(item);
        if ((item->key ? json_object_set_new_nocheck(json, item->key, copy) : json_array_append_new(json, copy)) != 0)
            fail_memory(ctx);
        copy_items(ctx, item, copy, cost);
    }
}

json_t *tree_to_json(struct context *ctx, const struct tree *tree)
{
    json_t *json = json_own(ctx, shallow_json(tree));
    copy_items(ctx, tree, json, &(size_t){0});
    return json;
}
