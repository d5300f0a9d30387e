/* formats/safetensors/safetensors.c: a length, then JSON that gives each tensor's dtype, shape and place.
 *
 * The tensors' bytes must fill the rest of the file exactly, as the library demands. */
#include "formats/format.h"

#include "base/sort.h"
#include "base/tree.h"
#include "formats/wire/bytes.h"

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
static size_t read_sizes(struct context *ctx, const struct tree *header, const char *key, int64_t *sizes)
{
    const struct tree *list = tree_get(header, key);
    if (tree_count(list) > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    bool sound = tree_is(list, TREE_ARRAY);
    for (size_t i = 0; sound && i < list->count; i++) {
        sizes[i] = tree_integer(&list->items[i]);
        sound = list->items[i].kind == TREE_INTEGER && sizes[i] >= 0;
    }
    if (!sound)
        fail(ctx, "the safetensors header is damaged: \"%s\" of \"%.120s\" is not a list of sizes", key, header->key);
    return list->count;
}

static const struct type *read_type(struct context *ctx, const struct tree *header)
{
    const struct tree *spelling = tree_get(header, "dtype");
    if (!tree_is(spelling, TREE_STRING))
        fail(ctx, "the safetensors header is damaged: \"%.120s\" has no dtype", header->key);
    enum dtype dtype = dtype_from(NAMING_SAFETENSORS, spelling->string, spelling->count);
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "\"%.120s\" has the safetensors dtype \"%.40s\", which this release does not know", header->key,
             spelling->string);
    int64_t sizes[MAX_RANK];
    size_t rank = read_sizes(ctx, header, "shape", sizes);
    uint64_t elements = 1;
    /* The library multiplies in this order, so a 0 further on does not help. */
    for (size_t i = 0; i < rank; i++)
        if (__builtin_mul_overflow(elements, (uint64_t)sizes[i], &elements))
            fail(ctx, "the safetensors header is damaged: the size of \"%.120s\" does not fit in 64 bits", header->key);
    struct shape shape = static_shape(ctx, sizes, rank);
    return type_tensor(ctx, &(struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims});
}

static struct extent read_extent(struct context *ctx, const char *name, const struct tree *header,
                                 const struct tensor *tensor)
{
    int64_t offsets[MAX_RANK];
    struct totals needed = {0};
    totals_add(ctx, &needed, tensor);
    if (needed.elements % 8 * dtype_bits(tensor->dtype) % 8)
        fail(ctx, "the safetensors header is damaged: the %" PRId64 " elements of \"%.120s\" do not fill whole bytes",
             needed.elements, name);
    if (read_sizes(ctx, header, "data_offsets", offsets) != 2 || offsets[1] - offsets[0] != needed.nbytes)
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
    sort_items(extents->items, extents->count, sizeof *extents->items, by_place);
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

static void check_metadata(struct context *ctx, const struct tree *metadata)
{
    if (metadata->kind != TREE_OBJECT && metadata->kind != TREE_NULL)
        fail(ctx, "the safetensors header is damaged: \"__metadata__\" is not an object");
    TREE_FOR_EACH (member, metadata)
        if (member->kind != TREE_STRING)
            fail(ctx, "the safetensors metadata may hold only text, and \"%.120s\" is not; save it as a string",
                 member->key);
}

struct header {
    struct tree_reader reader; /* first, so that a reader leads here */
    entry_vector *weights;
    extent_vector extents;
};

static bool take_tensor(struct context *ctx, struct tree_reader *reader, __attribute__((unused)) const char *within,
                        const struct tree *member)
{
    struct header *header = (struct header *)reader;
    if (!strcmp(member->key, "__metadata__")) {
        check_metadata(ctx, member);
        return false;
    }
    struct entry weight = {scratch_string(ctx, member->key, strlen(member->key)), read_type(ctx, member)};
    PUSH(ctx, &header->extents, read_extent(ctx, weight.name, member, &weight.type->tensor));
    PUSH(ctx, header->weights, weight);
    return true;
}

static void require_one_of_each(struct context *ctx, entry_vector *weights)
{
    sort_entries(weights);
    for (size_t i = 1; i < weights->count; i++)
        if (!strcmp(weights->items[i - 1].name, weights->items[i].name))
            fail(ctx, "the safetensors header repeats a key, \"%.120s\"; save it again", weights->items[i].name);
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    uint64_t size = file->source->size, length = little_endian(file->head.bytes, LENGTH_SIZE);
    require_bytes(ctx, "safetensors", size, LENGTH_SIZE, length);
    if (length > LONGEST_HEADER)
        fail(ctx, "the safetensors header has %" PRIu64 " bytes, and the library reads at most %d; save it in shards",
             length, LONGEST_HEADER);
    struct header header = {{"the safetensors header", .take = take_tensor}, &interface->weights};
    tree_read(ctx, file->source, LENGTH_SIZE, length, &header.reader);
    require_one_of_each(ctx, &interface->weights);
    uint64_t start = LENGTH_SIZE + length, filled = require_packed(ctx, &header.extents);
    require_bytes(ctx, "safetensors", size, start, filled);
    if (filled < size - start)
        fail(ctx, "the safetensors file is damaged: %" PRIu64 " bytes follow its last tensor; copy it again",
             size - start - filled);
}

const struct format format_safetensors = {"safetensors", recognises, .read_weights = read_weights};
