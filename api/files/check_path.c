/* api/files/check_path.c: telling a repository from a check file. */
#include "api/files/check_path.h"

#include "api/files/named_files.h"
#include "api/queries/repository.h"
#include "triton/triton.h"

/* A model is named after its folder. The command would ask the system for the name behind a dot; a client's folder has
 * only the name that the client gives. */
static void require_named_folder(struct request *request, const char *path)
{
    struct context *ctx = request->ctx;
    struct store *store = request->files->store;
    const char *config = store_has_folder(ctx, store, path) ? path_join(ctx, path, "config.pbtxt") : path;
    const char *name = path_name(path_folder(ctx, config));
    if ((!strcmp(name, ".") || !strcmp(name, "..")) && store_has_file(ctx, store, config))
        field_fail(request, request_field(request, "file"),
                   "Triton names a model after its folder, so the path must have that name, as in net/config.pbtxt");
}

const struct query *check_follow_path(struct request *request)
{
    struct context *ctx = request->ctx;
    const char *path = read_path(request, request->root);
    if (!path)
        return NULL;
    struct store *store = request->files->store;
    if (triton_takes_path(ctx, store, path)) {
        require_named_folder(request, path);
        return &query_repository;
    }
    read_object(request, request->root, FIELDS("file"));
    struct file text = source_whole(ctx, store->open(ctx, store, path));
    request->root = request->blame = (struct field){.json = json_parse(ctx, text.bytes, text.size, path)};
    request->files->folder = path_folder(ctx, path);
    earn(ctx, text.size);
    return NULL;
}
