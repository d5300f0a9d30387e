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

struct sized_type {
    const struct type *type;
    int64_t nbytes;
};

struct reading {
    struct tree_reader reader; /* first, so that a reader leads here */
    entry_vector *weights;
    extent_vector extents;
    struct sized_type recent[64]; /* by a hash, since many tensors have few types between them */
};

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

static struct sized_type new_type(struct context *ctx, const char *name, enum dtype dtype, const int64_t *sizes,
                                  size_t rank)
{
    uint64_t elements = 1;
    /* The library multiplies in this order, so a 0 further on does not help. */
    for (size_t i = 0; i < rank; i++)
        if (__builtin_mul_overflow(elements, (uint64_t)sizes[i], &elements))
            fail(ctx, "the safetensors header is damaged: the size of \"%.120s\" does not fit in 64 bits", name);
    struct shape shape = static_shape(ctx, sizes, rank);
    const struct type *type =
        type_tensor(ctx, &(struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims});
    struct totals needed = {0};
    totals_add(ctx, &needed, &type->tensor);
    if (needed.elements % 8 * dtype_bits(dtype) % 8)
        fail(ctx, "the safetensors header is damaged: the %" PRId64 " elements of \"%.120s\" do not fill whole bytes",
             needed.elements, name);
    return (struct sized_type){type, needed.nbytes};
}

static struct sized_type read_type(struct context *ctx, struct reading *job, const struct tree *header)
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
    uint64_t hash = dtype;
    for (size_t i = 0; i < rank; i++)
        hash = (hash + (uint64_t)sizes[i]) * 0x9e3779b97f4a7c15;
    struct sized_type *recent = &job->recent[(hash >> 48) % COUNT(job->recent)];
    bool same = recent->type && recent->type->tensor.dtype == dtype && recent->type->tensor.rank == (int)rank;
    for (size_t i = 0; same && i < rank; i++)
        same = dim_is(recent->type->tensor.shape[i], sizes[i]);
    if (!same)
        *recent = new_type(ctx, header->key, dtype, sizes, rank);
    return *recent;
}

static struct extent read_extent(struct context *ctx, const char *name, const struct tree *header, int64_t nbytes)
{
    int64_t offsets[MAX_RANK];
    if (read_sizes(ctx, header, "data_offsets", offsets) != 2 || offsets[1] - offsets[0] != nbytes)
        fail(ctx, "the safetensors header is damaged: the offsets of \"%.120s\" do not span its %" PRId64 " bytes",
             name, nbytes);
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

static bool take_tensor(struct context *ctx, struct tree_reader *reader, __attribute__((unused)) const char *within,
                        const struct tree *member)
{
    struct reading *job = (struct reading *)reader;
    if (*member->key == '_' && !strcmp(member->key, "__metadata__")) {
        check_metadata(ctx, member);
        return false;
    }
    const char *name = scratch_string(ctx, member->key, strlen(member->key));
    struct sized_type found = read_type(ctx, job, member);
    PUSH(ctx, &job->extents, read_extent(ctx, name, member, found.nbytes));
    PUSH(ctx, job->weights, {name, found.type});
    return true;
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    uint64_t size = file->source->size, length = little_endian(file->head.bytes, LENGTH_SIZE);
    require_bytes(ctx, "safetensors", size, LENGTH_SIZE, length);
    if (length > LONGEST_HEADER)
        fail(ctx, "the safetensors header has %" PRIu64 " bytes, and the library reads at most %d; save it in shards",
             length, LONGEST_HEADER);
    struct reading job = {{"the safetensors header", .take = take_tensor}, &interface->weights};
    tree_read(ctx, file->source, LENGTH_SIZE, length, &job.reader);
    const struct entry *repeat = sort_entries(&interface->weights);
    if (repeat)
        fail(ctx, "the safetensors header repeats a key, \"%.120s\"; save it again", repeat->name);
    uint64_t start = LENGTH_SIZE + length, filled = require_packed(ctx, &job.extents);
    require_bytes(ctx, "safetensors", size, start, filled);
    if (filled < size - start)
        fail(ctx, "the safetensors file is damaged: %" PRIu64 " bytes follow its last tensor; copy it again",
             size - start - filled);
}

const struct format format_safetensors = {"safetensors", recognises, .read_weights = read_weights};
