/* model/load_json.c: a model whose file is JSON: a pipeline's index, an index of shards, or a saved interface. */
#include "model/model.h"

#include "base/json.h"
#include "formats/diffusers/pipeline.h"
#include "model/shards.h"
#include "parse/parse.h"
#include "tensor/layout.h"

/* The lists that may have millions of items are not kept as JSON. */
struct json_reading {
    struct tree_reader reader; /* first, so that a reader leads here */
    struct shard_index index;
    entry_vector weights;
    bool plain_so_far;
};

static bool is_long_list(const char *key)
{
    return !strcmp(key, "weight_map") || !strcmp(key, "weights");
}

struct typing {
    const struct tree *text;
    const struct type *type;
};

static void parse_weight_type(struct context *ctx, void *argument)
{
    struct typing *job = argument;
    job->type = parse_type(ctx, job->text->string, job->text->count, RULES_TORCH);
}

static bool take_item(struct context *ctx, struct tree_reader *reader, const char *within, const struct tree *item)
{
    struct json_reading *job = (struct json_reading *)reader;
    if (!strcmp(within, "weight_map")) {
        shard_index_add(ctx, &job->index, item);
        return true;
    }
    const struct tree *name = tree_get(item, "name");
    struct typing typing = {tree_get(item, "type")};
    job->plain_so_far = job->plain_so_far && !item->key && item->count == 2 && tree_string(name) &&
                        tree_string(typing.text) && attempt(ctx, parse_weight_type, &typing) &&
                        typing.type->kind == KIND_TENSOR && tensor_is_static(&typing.type->tensor);
    if (job->plain_so_far)
        PUSH(ctx, &job->weights, {scratch_string(ctx, name->string, name->count), typing.type});
    return job->plain_so_far;
}

/* So that a fault in a later weight points to its place. */
static void keep_places(struct context *ctx, json_t *written, size_t taken)
{
    json_t *places = json_own(ctx, json_array());
    for (size_t i = 0; i < taken; i++)
        json_array_append_new(places, json_null());
    if (json_array_size(places) != taken || json_array_extend(places, json_object_get(written, "weights")) != 0 ||
        json_object_set(written, "weights", places) != 0)
        fail_memory(ctx);
}

void model_read_json(struct context *ctx, struct model *model)
{
    struct json_reading job = {{"the file", .streams = is_long_list, .take = take_item}, .plain_so_far = true};
    const struct tree *root = tree_read(ctx, model->file.source, 0, model->file.source->size, &job.reader);
    model->file.json = root;
    if (format_diffusers.recognises(ctx, &model->file)) {
        model->interface = pipeline_read(ctx, &model->file, model->variant);
        return;
    }
    model->file.source = NULL;
    if (tree_get(root, "weight_map")) {
        if (!model->file.store)
            fail(ctx, "the file is an index of shards, which did not come with it; give their folder");
        model->interface = shards_read(ctx, model->file.store, &job.index, path_folder(ctx, model->path));
        model->is_bare_index = !tree_is(tree_get(root, "metadata"), TREE_OBJECT);
        return;
    }
    model->written = tree_to_json(ctx, root);
    model->interface.weights = job.weights;
    if (job.weights.count)
        keep_places(ctx, model->written, job.weights.count);
}
