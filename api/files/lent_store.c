/* api/files/lent_store.c: calling a caller's store, once for each path and never after a failure. */
#include "api/files/lent_store.h"

#include "api/files/local_store.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>

struct lent_store {
    struct store functions; /* first, so that a store leads here */
    shaped_store caller;    /* `look` is NULL if there is none */
    struct store *local;
    struct table held, seen;
    const char *failed_path; /* NULL until a failure */
    char failure[300];
};

struct lent_path {
    struct source source; /* first, as above */
    struct lent_store *store;
    const char *path;
    shaped_path_kind kind;
};

/* Takes what a function of the caller's returned. */
static void note(struct lent_store *store, const char *path, const char *failure)
{
    if (!failure)
        return;
    store->failed_path = path;
    snprintf(store->failure, sizeof store->failure, "%s", failure);
}

void lent_store_settle(struct context *ctx, const struct store *store)
{
    const struct lent_store *lent = (const struct lent_store *)store;
    if (lent->failed_path)
        fail_in_file(ctx, "cannot read %.190s: %s", lent->failed_path, lent->failure);
}

static bool is_callers(const struct lent_store *store, const char *path)
{
    return store->caller.look && (!store->caller.urls_only || path_is_url(path));
}

static const char *read_at(const struct source *source, uint64_t offset, void *into, size_t size)
{
    const struct lent_path *file = (const struct lent_path *)source;
    struct lent_store *store = file->store;
    if (size && !store->failed_path)
        note(store, file->path, store->caller.read(store->caller.user, file->path, offset, into, size));
    return store->failed_path ? store->failure : NULL;
}

static const struct lent_path *find(struct context *ctx, struct lent_store *store, const char *path)
{
    lent_store_settle(ctx, &store->functions);
    struct lent_path *found = table_get_name(ctx, &store->seen, path);
    if (found)
        return found;
    found = scratch_copy(ctx, &(struct lent_path){{.read = read_at}, store, formatted(ctx, "%s", path)}, sizeof *found);
    note(store, found->path, store->caller.look(store->caller.user, path, &found->kind, &found->source.size));
    if (!store->failed_path && found->kind == SHAPED_PATH_FILE && found->source.size > INT64_MAX)
        note(store, found->path, "the store gives it a size of 2^63 or more");
    lent_store_settle(ctx, &store->functions);
    table_put_name(ctx, &store->seen, found->path, found);
    return found;
}

/* A held file is in no folder. Like a pipe, it can be opened and is not seen, so nothing is looked for beside it. */
static enum path_kind look(struct context *ctx, struct store *functions, const char *path)
{
    struct lent_store *store = (struct lent_store *)functions;
    if (table_get_name(ctx, &store->held, path))
        return PATH_MISSING;
    if (!is_callers(store, path))
        return store->local->look(ctx, store->local, path);
    shaped_path_kind kind = find(ctx, store, path)->kind;
    return kind == SHAPED_PATH_FILE ? PATH_FILE : kind == SHAPED_PATH_FOLDER ? PATH_FOLDER : PATH_MISSING;
}

static const struct source *open_file(struct context *ctx, struct store *functions, const char *path)
{
    struct lent_store *store = (struct lent_store *)functions;
    const struct source *held = table_get_name(ctx, &store->held, path);
    if (held)
        return held;
    if (!is_callers(store, path))
        return store->local->open(ctx, store->local, path);
    const struct lent_path *file = find(ctx, store, path);
    if (file->kind != SHAPED_PATH_FILE)
        local_fail(ctx, path, file->kind == SHAPED_PATH_FOLDER ? EISDIR : ENOENT);
    return &file->source;
}

static name_vector list(struct context *ctx, struct store *functions, const char *folder)
{
    struct lent_store *store = (struct lent_store *)functions;
    if (!is_callers(store, folder))
        return store->local->list(ctx, store->local, folder);
    const struct lent_path *found = find(ctx, store, folder);
    if (found->kind != SHAPED_PATH_FOLDER)
        local_fail(ctx, folder, found->kind == SHAPED_PATH_FILE ? ENOTDIR : ENOENT);
    const char *const *given = NULL;
    note(store, found->path,
         store->caller.list ? store->caller.list(store->caller.user, folder, &given)
                            : "the store calls it a folder, but has no function to list one");
    lent_store_settle(ctx, functions);
    name_vector names = {0};
    for (; given && *given; given++)
        PUSH(ctx, &names, formatted(ctx, "%s", *given));
    return names;
}

static const char *resolve(struct context *ctx, struct store *functions, const char *path)
{
    struct lent_store *store = (struct lent_store *)functions;
    return is_callers(store, path) ? NULL : store_real_path(ctx, store->local, path);
}

struct store *lent_store(struct context *ctx, const shaped_store *caller, const shaped_held_file *held,
                         size_t held_count)
{
    struct lent_store *store = NEW(ctx, struct lent_store, 1);
    store->functions = (struct store){look, open_file, list, resolve};
    store->caller = caller ? *caller : (shaped_store){0};
    store->local = local_store(ctx);
    for (size_t i = 0; i < held_count; i++)
        table_put_name(ctx, &store->held, held[i].name,
                       source_of_bytes(ctx, (struct file){held[i].bytes, held[i].size}));
    return &store->functions;
}
