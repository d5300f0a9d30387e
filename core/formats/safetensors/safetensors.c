/* formats/safetensors/safetensors.c: a length, then JSON that gives each tensor's dtype, shape and place.
 *
 * The tensors' bytes must fill the rest of the file exactly, as the library demands. */
#include "formats/format.h"

#include "base/json.h"
#include "formats/wire/bytes.h"

#include <stdlib.h>

enum { LENGTH_SIZE = 8, LONGEST_HEADER = 100000000 };

/* A tensor's bytes, counted from the end of the header. */
struct extent {
    int64_t begin, end;
    const char *name;
};

typedef VECTOR(struct extent) extent_vector;

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    struct file head = file->head;
    size_t at = LENGTH_SIZE;
    while (at < head.size && head.bytes[at] && strchr(" \t\r\n", head.bytes[at]))
        at++;
    return at < head.size && head.bytes[at] == '{' && little_endian(head.bytes, LENGTH_SIZE) <= UINT32_MAX;
}

/* Reads a list of at most MAX_RANK sizes, and returns how many there are. */
static size_t read_sizes(struct context *ctx, const char *name, const json_t *header, const char *key, int64_t *sizes)
{
    const json_t *list = json_object_get(header, key);
    if (json_array_size(list) > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    bool sound = json_is_array(list);
    for (size_t i = 0; sound && i < json_array_size(list); i++) {
        sizes[i] = json_integer_value(json_array_get(list, i));
        sound = json_is_integer(json_array_get(list, i)) && sizes[i] >= 0;
    }
    if (!sound)
        fail(ctx, "the safetensors header is damaged: \"%s\" of \"%.120s\" is not a list of sizes", key, name);
    return json_array_size(list);
}

static struct tensor read_tensor(struct context *ctx, const char *name, const json_t *header)
{
    const json_t *spelling = json_object_get(header, "dtype");
    if (!json_is_string(spelling))
        fail(ctx, "the safetensors header is damaged: \"%.120s\" has no dtype", name);
    enum dtype dtype = dtype_from(NAMING_SAFETENSORS, json_string_value(spelling), json_string_length(spelling));
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "\"%.120s\" has the safetensors dtype \"%.40s\", which this release does not know", name,
             json_string_value(spelling));
    int64_t sizes[MAX_RANK];
    struct shape shape = static_shape(ctx, sizes, read_sizes(ctx, name, header, "shape", sizes));
    return (struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims};
}

static struct extent read_extent(struct context *ctx, const char *name, const json_t *header,
                                 const struct tensor *tensor)
{
    int64_t offsets[MAX_RANK] = {0};
    struct totals needed = {0};
    totals_add(ctx, &needed, tensor);
    if (needed.elements % 8 * dtype_bits(tensor->dtype) % 8)
        fail(ctx, "the safetensors header is damaged: the %" PRId64 " elements of \"%.120s\" do not fill whole bytes",
             needed.elements, name);
    if (read_sizes(ctx, name, header, "data_offsets", offsets) != 2 || offsets[1] - offsets[0] != needed.nbytes)
        fail(ctx, "the safetensors header is damaged: the offsets of \"%.120s\" do not span its %" PRId64 " bytes",
             name, needed.nbytes);
    return (struct extent){offsets[0], offsets[1], name};
}

static int by_place(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : strcmp(a->name, b->name);
}

/* Returns how many bytes they fill. */
static uint64_t require_packed(struct context *ctx, extent_vector *extents)
{
    if (extents->count)
        qsort(extents->items, extents->count, sizeof *extents->items, by_place);
    struct extent last = {0};
    for (size_t i = 0; i < extents->count; last = extents->items[i++]) {
        const struct extent *next = &extents->items[i];
        if (next->begin < last.end)
            fail(ctx, "the safetensors file is damaged: the bytes of \"%.100s\" and \"%.100s\" overlap; save it again",
                 last.name, next->name);
        if (next->begin > last.end)
            fail(ctx,
                 "the safetensors file is damaged: the %" PRId64
                 " bytes before \"%.120s\" belong to no tensor; save it again",
                 next->begin - last.end, next->name);
    }
    return (uint64_t)last.end;
}

static void check_metadata(struct context *ctx, json_t *metadata)
{
    if (!json_is_object(metadata) && !json_is_null(metadata))
        fail(ctx, "the safetensors header is damaged: \"__metadata__\" is not an object");
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value)
        if (!json_is_string(value))
            fail(ctx, "the safetensors metadata may hold only text, and \"%.120s\" is not; save it as a string", key);
}

/* The library takes an escaped NUL in a string and jansson does not, so it is read as U+FFFD. */
static void replace_nuls(char *text, size_t size)
{
    for (size_t at = 0; at + 6 <= size; at++)
        if (text[at] == '\\' && !memcmp(text + ++at, "u0000", 5))
            memcpy(text + at, (char[]){'u', 'f', 'f', 'f', 'd'}, 5);
}

static json_t *read_header(struct context *ctx, const struct source *source, uint64_t length)
{
    require_bytes(ctx, "safetensors", source->size, LENGTH_SIZE, length);
    if (length > LONGEST_HEADER)
        fail(ctx, "the safetensors header has %" PRIu64 " bytes, and the library reads at most %d; save it in shards",
             length, LONGEST_HEADER);
    char *text = scratch(ctx, length);
    source_fill(ctx, source, LENGTH_SIZE, text, length);
    replace_nuls(text, length);
    return json_parse(ctx, text, length, "the safetensors header");
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    uint64_t size = file->source->size, length = little_endian(file->head.bytes, LENGTH_SIZE);
    json_t *tensors = read_header(ctx, file->source, length), *header;
    const char *name;
    extent_vector extents = {NEW(ctx, struct extent, json_object_size(tensors))};
    json_object_foreach (tensors, name, header) {
        if (!strcmp(name, "__metadata__")) {
            check_metadata(ctx, header);
            continue;
        }
        struct tensor tensor = read_tensor(ctx, name, header);
        extents.items[extents.count++] = read_extent(ctx, name, header, &tensor);
        PUSH(ctx, &interface->weights, (struct entry){.name = name, .type = type_tensor(ctx, &tensor)});
    }
    uint64_t start = LENGTH_SIZE + length, filled = require_packed(ctx, &extents);
    require_bytes(ctx, "safetensors", size, start, filled);
    if (filled < size - start)
        fail(ctx, "the safetensors file is damaged: %" PRIu64 " bytes follow its last tensor; copy it again",
             size - start - filled);
}

const struct format format_safetensors = {"safetensors", recognises, .read_weights = read_weights};
