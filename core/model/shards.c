/* model/shards.c: reading each shard once, and holding the index to its word. */
#include "model/shards.h"

#include "base/sort.h"
#include "model/model.h"

struct shard {
    const char *name, *path;
};

struct promise {
    const char *tensor;
    const struct shard *shard;
};

void shard_index_add(struct context *ctx, struct shard_index *index, const struct tree *member)
{
    const char *name = tree_string(member);
    if (!name || !member->key)
        fail(ctx, "the index gives \"%.120s\" no file name", member->key ? member->key : "a tensor");
    struct shard *shard = table_get(ctx, &index->by_name, name, member->count);
    if (!shard) {
        if (!path_stays_within(name))
            fail(ctx, "the index names \"%.120s\", which is outside its folder; shards must lie beside it", name);
        shard = scratch_copy(ctx, &(struct shard){scratch_string(ctx, name, member->count)}, sizeof *shard);
        table_put_name(ctx, &index->by_name, shard->name, shard);
        PUSH(ctx, &index->shards, shard);
    }
    PUSH(ctx, &index->promises, {scratch_string(ctx, member->key, strlen(member->key)), shard});
}

static void require_files(struct context *ctx, struct store *store, const struct shard_index *index, const char *folder)
{
    const char *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < index->shards.count; i++) {
        struct shard *shard = index->shards.items[i];
        shard->path = path_join(ctx, folder, shard->name);
        if (!store_has_file(ctx, store, shard->path) && !missing++)
            first = shard->name;
    }
    if (missing)
        fail(ctx, "the index promises the shard \"%.120s\", which is missing (%zu of %zu are); copy the folder again",
             first, missing, index->shards.count);
}

static int by_tensor(const void *a, const void *b)
{
    return strcmp(((const struct promise *)a)->tensor, ((const struct promise *)b)->tensor);
}

struct gathering {
    struct store *store;
    const struct shard_index *index;
    const struct shard *shard;
    struct interface whole; /* its first weights are those promised, in the same order; one not yet seen has no type */
    struct table unlisted;
    entry_vector strays; /* those that the index places in another shard */
};

/* Names come in order, so the one after `last` is the likeliest. */
static const struct promise *promise_for(const struct shard_index *index, const char *name, const struct promise *last)
{
    const struct promise wanted = {name}, *all = index->promises.items;
    if (last && last + 1 < all + index->promises.count && !by_tensor(&wanted, last + 1))
        return last + 1;
    return bsearch(&wanted, all, index->promises.count, sizeof wanted, by_tensor);
}

/* Loaders tell a shard's format by its name. */
static const struct finding *flaw_of(const struct gathering *job, const struct interface *own)
{
    static const struct finding mixed = {UNKNOWN, .reason = "is in another format than the first"};
    static const struct finding misnamed = {NO, .reason = "is not in the format that the ending of its name says",
                                            .fix = "save it again with save_pretrained()"};
    const char *ending = strrchr(job->shard->name, '.');
    if ((ending && !strcmp(ending, ".safetensors")) != (own->format == &format_safetensors))
        return &misnamed;
    return own->format == job->whole.format ? own->flaw : &mixed;
}

/* Loaders read whole shards, so a tensor that the index forgets is loaded all the same. */
static void read_shard(struct context *ctx, void *argument)
{
    struct gathering *job = argument;
    const struct source *source = job->store->open(ctx, job->store, job->shard->path);
    struct scratch_mark mark = scratch_mark(ctx);
    struct model *model = model_of_source(ctx, source);
    if (model->written)
        fail(ctx, "the file is JSON, and no shard");
    const struct interface *own = model_weights(ctx, model);
    job->whole.format = job->whole.format ? job->whole.format : own->format;
    if (!job->whole.flaw)
        job->whole.flaw = flaw_of(job, own);
    const struct promise *promise = NULL;
    bool borrowed = own->flaw;
    FOR_EACH (const struct entry, weight, &own->weights) {
        promise = promise_for(job->index, weight->name, promise);
        if (promise && promise->shard == job->shard)
            job->whole.weights.items[promise - job->index->promises.items] =
                (struct entry){promise->tensor, weight->type, .encoding = weight->encoding};
        else if (promise)
            PUSH(ctx, &job->strays, {promise->tensor, weight->type});
        else if (table_put_name(ctx, &job->unlisted, weight->name, weight->type) != weight->type)
            PUSH(ctx, &job->whole.weights, *weight);
        borrowed |= !promise || promise->shard != job->shard;
    }
    if (!borrowed)
        scratch_rewind(ctx, mark);
}

struct interface shards_read(struct context *ctx, struct store *store, struct shard_index *index, const char *folder)
{
    size_t count = index->promises.count;
    const struct promise *promises = index->promises.items;
    if (!count)
        fail(ctx, "the index names no tensors; expected \"weight_map\" to be an object from tensor to file");
    const struct promise *repeat = sort_to_repeat(index->promises.items, count, sizeof *promises, by_tensor);
    if (repeat)
        fail(ctx, "the index repeats a key, \"%.120s\"", repeat->tensor);
    require_files(ctx, store, index, folder);
    struct gathering job = {store, index, .whole.weights = {NEW(ctx, struct entry, count), count, count}};
    for (size_t i = 0; i < index->shards.count; i++) {
        job.shard = index->shards.items[i];
        with_path(ctx, job.shard->name, read_shard, &job);
    }
    for (size_t i = 0; i < count; i++)
        if (!job.whole.weights.items[i].type)
            fail(ctx,
                 "the index promises the tensor \"%.120s\", which is missing from \"%.120s\"; "
                 "the two may come from different saves",
                 promises[i].tensor, promises[i].shard->name);
    FOR_EACH (const struct entry, stray, &job.strays)
        if (stray->type != job.whole.weights.items[promise_for(index, stray->name, NULL) - promises].type)
            fail(ctx, "two shards hold the tensor \"%.120s\", with different types; they may come from different saves",
                 stray->name);
    if (job.unlisted.count)
        interface_finish(ctx, &job.whole);
    return job.whole;
}
