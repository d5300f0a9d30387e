/* model/shards.c: reading each shard once, and holding the index to its word. */
#include "model/model.h"

struct shard {
    const char *name, *path;
    struct store *store;
    struct interface interface;
    struct table tensors;
};

typedef VECTOR(struct shard *) shard_vector;

static void read_shard(struct context *ctx, void *argument)
{
    struct shard *shard = argument;
    struct model *model = model_of_source(ctx, shard->store->open(ctx, shard->store, shard->path));
    if (model->written)
        fail(ctx, "the file is JSON, and no shard");
    shard->interface = *model_weights(ctx, model);
    const entry_vector *weights = &shard->interface.weights;
    table_reserve(ctx, &shard->tensors, weights->count);
    for (size_t i = 0; i < weights->count; i++)
        table_put_name(ctx, &shard->tensors, weights->items[i].name, &weights->items[i]);
}

/* The shards in the order of first mention, also stored by name. None is read yet. */
static shard_vector list_shards(struct context *ctx, struct store *store, json_t *map, const char *folder,
                                struct table *by_name)
{
    shard_vector shards = {0};
    const char *tensor;
    json_t *file;
    json_object_foreach (map, tensor, file) {
        const char *name = json_string_value(file);
        if (!name)
            fail(ctx, "the index gives \"%.120s\" no file name", tensor);
        if (table_get_name(ctx, by_name, name))
            continue;
        if (!path_stays_within(name))
            fail(ctx, "the index names \"%.120s\", which is outside its folder; shards must lie beside it", name);
        struct shard *shard = NEW(ctx, struct shard, 1);
        *shard = (struct shard){.name = name, .path = path_join(ctx, folder, name), .store = store};
        table_put_name(ctx, by_name, name, shard);
        PUSH(ctx, &shards, shard);
    }
    return shards;
}

static void require_files(struct context *ctx, const shard_vector *shards)
{
    const char *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < shards->count; i++)
        if (!store_has_file(ctx, shards->items[i]->store, shards->items[i]->path) && !missing++)
            first = shards->items[i]->name;
    if (missing)
        fail(ctx, "the index promises the shard \"%.120s\", which is missing (%zu of %zu are); copy the folder again",
             first, missing, shards->count);
}

static void add_promised(struct context *ctx, json_t *map, const struct table *by_name, entry_vector *weights)
{
    const char *tensor;
    json_t *file;
    json_object_foreach (map, tensor, file) {
        const struct shard *shard = table_get_name(ctx, by_name, json_string_value(file));
        const struct entry *weight = table_get_name(ctx, &shard->tensors, tensor);
        if (!weight)
            fail(ctx,
                 "the index promises the tensor \"%.120s\", which is missing from \"%.120s\"; "
                 "the two may come from different saves",
                 tensor, shard->name);
        PUSH(ctx, weights, *weight);
    }
}

/* Loaders read whole shards, so a tensor that the index forgets is loaded all the same. */
static void add_unlisted(struct context *ctx, const json_t *map, const shard_vector *shards, entry_vector *weights)
{
    struct table added = {0};
    for (size_t i = 0; i < shards->count; i++) {
        const entry_vector *held = &shards->items[i]->interface.weights;
        for (size_t k = 0; k < held->count; k++) {
            struct entry weight = held->items[k];
            if (!json_object_get(map, weight.name) &&
                table_put_name(ctx, &added, weight.name, weight.type) != weight.type)
                PUSH(ctx, weights, weight);
        }
    }
}

struct interface shards_read(struct context *ctx, struct store *store, json_t *map, const char *folder)
{
    struct table by_name = {0};
    shard_vector shards = list_shards(ctx, store, map, folder, &by_name);
    if (!shards.count)
        fail(ctx, "the index names no tensors; expected \"weight_map\" to be an object from tensor to file");
    require_files(ctx, &shards);
    for (size_t i = 0; i < shards.count; i++)
        with_path(ctx, shards.items[i]->name, read_shard, shards.items[i]);
    struct interface interface = {.format = shards.items[0]->interface.format};
    add_promised(ctx, map, &by_name, &interface.weights);
    add_unlisted(ctx, map, &shards, &interface.weights);
    interface_finish(ctx, &interface);
    return interface;
}
