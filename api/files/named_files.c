/* api/files/named_files.c: reading the ways to give a file or a model. */
#include "api/files/named_files.h"

#include "api/json/interface_json.h"

bool holds_file(struct field field)
{
    return json_object_get(field.json, "base64") || json_object_get(field.json, "file");
}

const char *read_path(struct request *request, struct field object)
{
    struct field field = field_member(object, "file");
    if (!field.json)
        return NULL;
    if (!request->files)
        field_fail(request, field,
                   "only `shaped check` opens files that a request names; send the bytes as \"base64\"");
    if (field_member(object, "base64").json)
        field_fail(request, field, "give \"file\" or \"base64\", not both");
    const char *path = read_string(request, field), *folder = request->files->folder;
    return folder && path[0] != '/' ? path_join(request->ctx, folder, path) : path;
}

const struct source *read_source(struct request *request, struct field object)
{
    const char *path = read_path(request, object);
    if (!path)
        return source_of_bytes(request->ctx, read_base64(request, field_member(object, "base64")));
    struct store *store = request->files->store;
    struct field before = blame(request, object);
    const struct source *source =
        store_has_folder(request->ctx, store, path) ? NULL : store->open(request->ctx, store, path);
    blame(request, before);
    return source;
}

/* The file is a request of its own, so that a fault can point into it. */
static void read_saved(struct context *ctx, void *argument)
{
    struct model *model = argument;
    struct request saved = {ctx, .root.json = model->written, .blame.json = model->written};
    if (try_interface(&saved, saved.root, model))
        return;
    const char *pointer = field_pointer(&saved, saved.blame);
    if (*pointer && ctx->fault.kind == FAULT_INVALID)
        fail(ctx, "at %s: %s", pointer, ctx->fault.detail);
    fail_again(ctx);
}

static struct model *read_file(struct request *request, struct field field)
{
    struct context *ctx = request->ctx;
    bool is_body = request->source && field.json == request->root.json;
    const char *path = is_body ? NULL : read_path(request, field);
    struct model *model = path ? table_get_name(ctx, &request->files->models, path) : NULL;
    if (model)
        return model;
    model = path ? model_open(ctx, request->files->store, path)
                 : model_of_source(ctx, is_body ? request->source : read_source(request, field));
    if (model->written)
        with_path(ctx, model->path, read_saved, model);
    if (path)
        table_put_name(ctx, &request->files->models, path, model);
    return model;
}

struct model *read_model(struct request *request, struct field field)
{
    bool is_root = field.json == request->root.json;
    read_object(request, field, holds_file(field) && !is_root ? FIELDS("base64", "file") : NULL);
    struct field before = blame(request, field);
    struct model *model = is_root || holds_file(field) ? read_file(request, field) : NEW(request->ctx, struct model, 1);
    if (!is_root && !holds_file(field) && !try_interface(request, field, model))
        fail_again(request->ctx);
    blame(request, before);
    return model;
}
