/* api/files/named_files.c: reading the ways to give a file or a model. */
#include "api/files/named_files.h"

#include "api/json/interface_json.h"

bool holds_file(struct field field)
{
    return json_object_get(field.json, "base64") || json_object_get(field.json, "file");
}

struct choice {
    const char *path, *variant, *select;
};

static bool exists(struct request *request, const char *path)
{
    struct store *store = request->files->store;
    return !strcmp(path, "-") || store->look(request->ctx, store, path) != PATH_MISSING;
}

/* Returns what follows the last mark, and leaves the path without either; or NULL if the path is not so made. */
static const char *cut_suffix(struct request *request, const char **path, char mark)
{
    const char *at = strrchr(*path, mark);
    if (!at || exists(request, *path))
        return NULL;
    *path = scratch_string(request->ctx, *path, (size_t)(at - *path));
    return at + 1;
}

static struct choice read_path_choice(struct request *request, struct field object)
{
    struct field field = field_member(object, "file");
    if (!field.json)
        return (struct choice){0};
    if (!request->files)
        field_fail(request, field,
                   "only `shaped check` and a daemon with --root open files that a request names; send the file in a "
                   "form, or its bytes as \"base64\"");
    if (field_member(object, "base64").json)
        field_fail(request, field, "give \"file\" or \"base64\", not both");
    const char *path = read_string(request, field), *folder = request->files->folder;
    path = folder && path[0] != '/' && !path_is_url(path) ? path_join(request->ctx, folder, path) : path;
    struct choice choice = {path};
    choice.select = cut_suffix(request, &choice.path, '#');
    choice.variant = cut_suffix(request, &choice.path, '@');
    return choice.path == path || exists(request, choice.path) ? choice : (struct choice){path};
}

const char *read_path(struct request *request, struct field object)
{
    return read_path_choice(request, object).path;
}

/* A URL parameter comes as an array of what was given for it. */
static const char *read_option(struct request *request, struct field object, const char *key, const char *in_path)
{
    struct field field = field_member(object, key);
    if (!field_given(field))
        return in_path;
    if (in_path)
        field_fail(request, field, "the path says that already; give it once");
    return read_string(request, json_array_size(field.json) == 1 ? field_item(field, 0) : field);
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

static void fail_with(struct context *ctx, void *reason)
{
    fail(ctx, "%s", (const char *)reason);
}

void refuse_model(struct context *ctx, const struct model *model, const char *reason)
{
    with_path(ctx, model->path, fail_with, (char *)reason);
}

/* JSON files that are given for a model by mistake, each by a key that no interface has. */
static const char *const other_json[][2] = {
    {"model_type", "it is a model's config; give the folder that holds it and the weights"},
    {"peft_type", "it is an adapter's config; give the folder that holds it and the weights"},
    {"checks", "it is a check file, not a model; run it with shaped check"},
};

/* The file is a request of its own, so that a fault can point into it. */
static void read_saved(struct context *ctx, void *argument)
{
    struct model *model = argument;
    for (size_t i = 0; i < COUNT(other_json); i++)
        if (json_object_get(model->written, other_json[i][0]))
            fail(ctx, "%s", other_json[i][1]);
    struct request saved = {ctx, .root.json = model->written, .blame.json = model->written};
    if (try_interface(&saved, saved.root, model))
        return;
    const char *pointer = field_pointer(&saved, saved.blame);
    if (*pointer && ctx->fault.kind == FAULT_INVALID)
        fail(ctx, "at %s: %s", pointer, ctx->fault.detail);
    fail_again(ctx);
}

static struct model *read_whole(struct request *request, struct field field, struct choice choice)
{
    struct context *ctx = request->ctx;
    const char *path = choice.path,
               *key = path && choice.variant ? formatted(ctx, "%s@%s", path, choice.variant) : path;
    struct model *model = path ? table_get_name(ctx, &request->files->models, key) : NULL;
    if (model)
        return model;
    if (!path && choice.variant)
        field_fail(request, field_member(field, "variant"), "only a folder has variants");
    bool is_body = request->source && field.json == request->root.json;
    model = path ? model_open_variant(ctx, request->files->store, path, choice.variant)
                 : model_of_source(ctx, is_body ? request->source : read_source(request, field));
    if (model->written)
        with_path(ctx, model->path, read_saved, model);
    if (path)
        table_put_name(ctx, &request->files->models, key, model);
    return model;
}

struct selecting {
    struct model *model;
    const char *prefix;
};

static void select_part(struct context *ctx, void *argument)
{
    struct selecting *job = argument;
    job->model = model_select(ctx, job->model, job->prefix);
}

static struct model *read_file(struct request *request, struct field field)
{
    struct choice choice = read_path_choice(request, field);
    choice.variant = read_option(request, field, "variant", choice.variant);
    choice.select = read_option(request, field, "select", choice.select);
    struct selecting job = {read_whole(request, field, choice), choice.select};
    if (job.prefix)
        with_path(request->ctx, job.model->path, select_part, &job);
    return job.model;
}

struct model *read_model(struct request *request, struct field field)
{
    bool is_root = field.json == request->root.json;
    read_object(request, field, holds_file(field) && !is_root ? MODEL_FILE_FIELDS : NULL);
    struct field before = blame(request, field);
    struct model *model = is_root || holds_file(field) ? read_file(request, field) : NEW(request->ctx, struct model, 1);
    if (!is_root && !holds_file(field) && !try_interface(request, field, model))
        fail_again(request->ctx);
    blame(request, before);
    return model;
}
