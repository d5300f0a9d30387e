/* formats/torch/distributed.c: the .metadata of torch.distributed.checkpoint, a pickle that gives each tensor's type
 * and chunks, and where in the shards beside it each chunk lies. */
#include "formats/format.h"

#include "base/text.h"
#include "formats/torch/tensor.h"

#define MODULE "torch.distributed.checkpoint.metadata"

enum { MODULE_WITHIN = 64 };

struct checkpoint {
    struct context *ctx;
    const struct model_file *file;
    struct table shards; /* their sources, by name */
    struct table stored; /* the chunks that lie in a shard, by chunk_key() */
};

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    struct file head = file->head;
    return bytes_start_with(head.bytes, head.size, "\x80") &&
           memmem(head.bytes, head.size < MODULE_WITHIN ? head.size : MODULE_WITHIN, MODULE, strlen(MODULE));
}

static const struct pickled *expect(struct context *ctx, const struct pickled *value, enum pickle_kind kind,
                                    const char *what)
{
    if (!value || value->kind != kind || (kind == PICKLE_INTEGER && value->integer < 0) ||
        (kind == PICKLE_STRING && strlen(value->bytes) != value->size))
        fail(ctx, "the distributed checkpoint's metadata is damaged: \"%s\" cannot be read", what);
    return value;
}

static const struct pickled *member(struct context *ctx, const struct pickled *object, const char *key,
                                    enum pickle_kind kind)
{
    return expect(ctx, pickled_member(ctx, object, key), kind, key);
}

/* What is no tensor has no offsets. */
static const char *chunk_key(struct context *ctx, const char *name, struct shape offsets)
{
    struct text key = {.ctx = ctx};
    for (int i = 0; i < offsets.rank; i++) {
        text_int(&key, offsets.dims[i].value);
        text_char(&key, ',');
    }
    text_char(&key, ':');
    text_put(&key, name);
    spend(ctx, (int64_t)key.size);
    return text_end(&key);
}

static const struct source *open_shard(struct checkpoint *checkpoint, const char *name)
{
    struct context *ctx = checkpoint->ctx;
    struct store *store = checkpoint->file->store;
    const struct source *shard = table_get_name(ctx, &checkpoint->shards, name);
    if (shard)
        return shard;
    if (came_alone(checkpoint->file))
        fail(ctx,
             "the file is a distributed checkpoint's metadata, and its shards did not come with it; give their folder");
    if (!path_stays_within(name))
        fail(ctx, "the metadata names \"%.120s\", which is outside its folder; shards must lie beside it", name);
    const char *path = path_join(ctx, path_folder(ctx, checkpoint->file->path), name);
    if (!store_has_file(ctx, store, path))
        fail(ctx,
             "the metadata promises the shard \"%.120s\", which is missing; copy every rank's files into the folder",
             name);
    shard = store->open(ctx, store, path);
    table_put_name(ctx, &checkpoint->shards, name, shard);
    return shard;
}

static void read_place(struct checkpoint *checkpoint, const struct pickled *index, const struct pickled *place)
{
    struct context *ctx = checkpoint->ctx;
    const char *name = member(ctx, index, "fqn", PICKLE_STRING)->bytes,
               *shard = member(ctx, place, "relative_path", PICKLE_STRING)->bytes;
    uint64_t size = open_shard(checkpoint, shard)->size,
             end = (uint64_t)member(ctx, place, "offset", PICKLE_INTEGER)->integer +
                   (uint64_t)member(ctx, place, "length", PICKLE_INTEGER)->integer;
    if (end > size)
        fail(ctx,
             "the shard \"%.80s\" is cut off: it has %" PRIu64 " bytes, and \"%.100s\" ends at %" PRIu64
             "; copy it again",
             shard, size, name, end);
    const struct pickled *offsets = pickled_member(ctx, index, "offset");
    bool is_tensor = offsets && offsets->kind != PICKLE_OTHER;
    table_put_name(ctx, &checkpoint->stored,
                   chunk_key(ctx, name, is_tensor ? torch_sizes(ctx, offsets) : (struct shape){0}), place);
}

static void require_stored(struct checkpoint *checkpoint, const char *name, struct shape offsets)
{
    struct context *ctx = checkpoint->ctx;
    if (!table_get_name(ctx, &checkpoint->stored, chunk_key(ctx, name, offsets)))
        fail(ctx, "the distributed checkpoint is incomplete: a part of \"%.120s\" is in no shard; save it again", name);
}

static int64_t volume_of(struct context *ctx, struct shape shape)
{
    return dim_product(ctx, shape.dims, (size_t)shape.rank).value;
}

/* Loading leaves whatever no chunk covers as it was. */
static void require_covered(struct checkpoint *checkpoint, const char *name, struct shape whole,
                            const struct pickled *chunks)
{
    struct context *ctx = checkpoint->ctx;
    int64_t left = volume_of(ctx, whole);
    for (size_t i = 0; i < chunks->items.count; i++) {
        struct shape offsets = torch_sizes(ctx, pickled_member(ctx, chunks->items.items[i], "offsets")),
                     sizes = torch_sizes(ctx, pickled_member(ctx, chunks->items.items[i], "sizes"));
        int64_t volume = volume_of(ctx, sizes);
        if (volume)
            require_stored(checkpoint, name, offsets);
        left = left > volume ? left - volume : 0;
    }
    if (left)
        fail(ctx,
             "the distributed checkpoint is incomplete: %" PRId64 " elements of \"%.120s\" were not saved by any rank",
             left, name);
}

/* The properties were once pickled by name, and now are a tuple. */
static enum dtype read_dtype(struct context *ctx, const struct pickled *properties)
{
    const struct pickled *named = pickled_member(ctx, properties, "dtype");
    return torch_dtype(ctx, named ? named : pickled_item(properties->state, 0));
}

static void read_item(struct checkpoint *checkpoint, const char *name, const struct pickled *item,
                      entry_vector *weights)
{
    struct context *ctx = checkpoint->ctx;
    if (pickled_is_call(item, MODULE ".BytesStorageMetadata")) {
        require_stored(checkpoint, name, (struct shape){0});
        return;
    }
    struct shape shape = torch_sizes(ctx, pickled_member(ctx, item, "size"));
    struct tensor tensor = {.dtype = read_dtype(ctx, member(ctx, item, "properties", PICKLE_OBJECT)),
                            .rank = shape.rank,
                            .shape = shape.dims};
    require_covered(checkpoint, name, shape, member(ctx, item, "chunks", PICKLE_SEQUENCE));
    PUSH(ctx, weights, {name, type_tensor(ctx, &tensor)});
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct checkpoint checkpoint = {ctx, file};
    const struct pickled *root = pickle_read(&(struct stream){ctx, file->source, "metadata"}).root;
    const pickled_vector *places = &member(ctx, root, "storage_data", PICKLE_DICT)->items,
                         *items = &member(ctx, root, "state_dict_metadata", PICKLE_DICT)->items;
    for (size_t i = 0; i < places->count; i += 2)
        read_place(&checkpoint, places->items[i], places->items[i + 1]);
    for (size_t i = 0; i < items->count; i += 2)
        read_item(&checkpoint, expect(ctx, items->items[i], PICKLE_STRING, "state_dict_metadata")->bytes,
                  items->items[i + 1], &interface->weights);
}

const struct format format_dcp = {"dcp", recognises, .read_weights = read_weights};
