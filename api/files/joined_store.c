/* api/files/joined_store.c: sending each path to the store that its first step names. */
#include "api/files/joined_store.h"

#include "api/files/local_store.h"
#include "base/text.h"

#include <errno.h>

struct mount {
    const char *name;
    struct store *store;
    const char *top; /* the store's own name for that folder: "." or "/" */
};

struct joined_store {
    struct store functions; /* first, so that a store leads here */
    VECTOR(struct mount) mounts;
};

/* Returns the store that has the path, and makes the path that store's own; or NULL. */
static struct store *owner(struct context *ctx, const struct store *functions, const char **path)
{
    const struct joined_store *joined = (const struct joined_store *)functions;
    size_t step = strcspn(*path, "/");
    for (size_t i = 0; i < joined->mounts.count; i++) {
        const struct mount *mount = &joined->mounts.items[i];
        if (strlen(mount->name) == step && !memcmp(mount->name, *path, step)) {
            *path = (*path)[step] ? path_join(ctx, mount->top, *path + step + 1) : mount->top;
            return mount->store;
        }
    }
    return NULL;
}

static enum path_kind look(struct context *ctx, struct store *joined, const char *path)
{
    struct store *store = owner(ctx, joined, &path);
    return store ? store->look(ctx, store, path) : PATH_MISSING;
}

static const struct source *open_file(struct context *ctx, struct store *joined, const char *path)
{
    struct store *store = owner(ctx, joined, &path);
    if (!store)
        local_fail(ctx, path, ENOENT);
    return store->open(ctx, store, path);
}

static name_vector list(struct context *ctx, struct store *joined, const char *folder)
{
    struct store *store = owner(ctx, joined, &folder);
    if (!store)
        local_fail(ctx, folder, ENOENT);
    return store->list(ctx, store, folder);
}

static const char *resolve(struct context *ctx, struct store *joined, const char *path)
{
    struct store *store = owner(ctx, joined, &path);
    return store ? store_real_path(ctx, store, path) : NULL;
}

struct store *joined_store(struct context *ctx)
{
    return scratch_copy(ctx, &(struct joined_store){{look, open_file, list, resolve}}, sizeof(struct joined_store));
}

const char *joined_store_add(struct context *ctx, struct store *joined, const char *name, struct store *store,
                             const char *path)
{
    PUSH(ctx, &((struct joined_store *)joined)->mounts, {name, store, *path == '/' ? "/" : "."});
    return formatted(ctx, "%s/%s", name, path + (*path == '/'));
}
