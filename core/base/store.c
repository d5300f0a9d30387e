/* base/store.c: reading sources, and making paths. */
#include "base/store.h"

#include "base/sort.h"
#include "base/text.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

struct source *source_of_bytes(struct context *ctx, struct file file)
{
    return scratch_copy(ctx, &(struct source){file.size, file.bytes ? file.bytes : ""}, sizeof(struct source));
}

struct part {
    struct source source; /* first, so that a source leads here */
    const struct source *whole;
    uint64_t offset;
};

static const char *read_part(const struct source *source, uint64_t offset, void *into, size_t size)
{
    const struct part *part = (const struct part *)source;
    return source_copy(part->whole, part->offset + offset, into, size);
}

const struct source *source_part(struct context *ctx, const struct source *whole, uint64_t offset, uint64_t size)
{
    if (!whole || offset > whole->size || size > whole->size - offset)
        return NULL;
    return scratch_copy(ctx, &(struct part){{size, .read = read_part}, whole, offset}, sizeof(struct part));
}

const char *source_copy(const struct source *source, uint64_t offset, void *into, size_t size)
{
    if (!source->bytes)
        return source->read(source, offset, into, size);
    memcpy(into, source->bytes + offset, size);
    return NULL;
}

void source_fill(struct context *ctx, const struct source *source, uint64_t offset, void *into, size_t size)
{
    const char *trouble = source_copy(source, offset, into, size);
    if (trouble)
        fail_in_file(ctx, "%s", trouble);
}

struct file source_read(struct context *ctx, const struct source *source, uint64_t offset, uint64_t most)
{
    offset = offset < source->size ? offset : source->size;
    uint64_t size = most < source->size - offset ? most : source->size - offset;
    if (source->bytes)
        return (struct file){source->bytes + offset, size};
    char *bytes = scratch(ctx, size);
    source_fill(ctx, source, offset, bytes, size);
    return (struct file){bytes, size};
}

name_vector store_names(struct context *ctx, struct store *store, const char *folder)
{
    name_vector all = store->list(ctx, store, folder), names = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i][0] != '.')
            PUSH(ctx, &names, all.items[i]);
    sort_names(names.items, names.count);
    return names;
}

const char *path_join(struct context *ctx, const char *folder, const char *name)
{
    if (!strcmp(folder, "."))
        return name;
    return formatted(ctx, "%s%s%s", folder, *folder && folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

bool path_is_url(const char *path)
{
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._:");
    return scheme > 1 && !strncmp(path + scheme - 1, "://", 3);
}

const char *path_folder(struct context *ctx, const char *path)
{
    if (path_is_url(path) && path_name(path) == strchr(path, '/') + 2)
        return scratch_string(ctx, path, (size_t)(path_name(path) - path));
    return formatted(ctx, "%s", dirname(scratch_string(ctx, path, strlen(path))));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_shown(const char *path)
{
    return strcmp(path, "-") != 0 ? path : "standard input";
}

bool path_stays_within(const char *path)
{
    for (const char *step = path; *step; step += strcspn(step, "/"), step += strspn(step, "/"))
        if (strcspn(step, "/") == 2 && !strncmp(step, "..", 2))
            return false;
    return *path != '/' && !path_is_url(path);
}

void with_path(struct context *ctx, const char *path, void (*work)(struct context *, void *), void *argument)
{
    enum { MOST_SHOWN = 200 };
    if (attempt(ctx, work, argument))
        return;
    ctx->fault.in_file = true;
    if (path) {
        const char *name = path_shown(path);
        size_t hidden = strlen(name) > MOST_SHOWN ? strlen(name) - MOST_SHOWN : 0;
        char detail[sizeof ctx->fault.detail];
        snprintf(detail, sizeof detail, "%s%s: %.300s", hidden ? "..." : "", name + hidden, ctx->fault.detail);
        memcpy(ctx->fault.detail, detail, sizeof detail);
    }
    fail_again(ctx);
}
