/* server/runtime/local_files.c: the command line's side of api/json/named_files.h. */
#include "server/runtime/local_files.h"

#include "api/json/named_files.h"
#include "server/runtime/folder.h"
#include "server/runtime/input.h"
#include "server/runtime/model_file.h"

struct local_files {
    struct named_files functions; /* first, so that a request's `files` leads here */
    const char *folder;
    struct table read; /* from path to struct file */
};

static const char *located(struct request *request, const char *path)
{
    const char *folder = ((struct local_files *)request->files)->folder;
    return folder && path[0] != '/' ? path_join(request->ctx, folder, path) : path;
}

static struct file read_file(struct request *request, const char *path)
{
    struct context *ctx = request->ctx;
    struct table *read = &((struct local_files *)request->files)->read;
    path = located(request, path);
    if (is_directory(path))
        return (struct file){0};
    struct file *file = table_get_name(ctx, read, path);
    if (!file) {
        file = NEW(ctx, struct file, 1);
        *file = input_read(ctx, path);
        file->bytes = file->bytes ? file->bytes : "";
        earn(ctx, file->size < MAX_MEMORY ? file->size : MAX_MEMORY);
        table_put_name(ctx, read, path, file);
    }
    return *file;
}

static struct interface load_model(struct request *request, const char *path, struct file *model)
{
    struct file file = read_file(request, path);
    path = located(request, path);
    struct model_file loaded = file.bytes ? model_file_from(request, path, file) : model_file_load(request, path);
    *model = loaded.file;
    return loaded.interface;
}

struct reply ask_with_files(struct context *ctx, const char *query, json_t *request, const char *folder)
{
    struct local_files files = {{read_file, load_model}, folder};
    return query_run_with_files(ctx, query_named(ctx, query, strlen(query)), request, &files.functions);
}

json_t *file_reference(struct context *ctx, const char *path)
{
    json_t *reference = json_pack("{ss}", "file", path);
    if (!reference)
        fail(ctx, "the path \"%.200s\" is not UTF-8", path);
    return reference;
}
