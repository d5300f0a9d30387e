/* base/store.h: where bytes come from. `core/` opens nothing itself: its caller lends it a store.
 *
 * Sources and what is read from them live until the job ends. */
#ifndef SHAPED_BASE_STORE_H
#define SHAPED_BASE_STORE_H

#include "base/context.h"

/* Borrowed bytes, with no NUL after them. */
struct file {
    const char *bytes;
    size_t size;
};

/* One file: its size, and its bytes at any offset. */
struct source {
    uint64_t size;
    const char *bytes; /* all of them, if they are at hand; otherwise NULL, and `read` gets them */

    /* Copies bytes that lie within `size`. Returns NULL, or why it could not. It must not unwind. */
    const char *(*read)(const struct source *source, uint64_t offset, void *into, size_t size);
};

struct source *source_of_bytes(struct context *ctx, struct file file);

/* Some of another's bytes, or NULL if that is NULL or ends before them. */
const struct source *source_part(struct context *ctx, const struct source *whole, uint64_t offset, uint64_t size);

/* As `read`, for either sort of source. */
const char *source_copy(const struct source *source, uint64_t offset, void *into, size_t size);

/* The same, but it fails instead. */
void source_fill(struct context *ctx, const struct source *source, uint64_t offset, void *into, size_t size);

/* Up to `most` bytes from the offset: fewer only at the end. Fails if they cannot be read. */
struct file source_read(struct context *ctx, const struct source *source, uint64_t offset, uint64_t most);

static inline struct file source_whole(struct context *ctx, const struct source *source)
{
    return source_read(ctx, source, 0, source->size);
}

enum path_kind { PATH_MISSING, PATH_FILE, PATH_FOLDER };

/* Files and folders by path, with "/" between the steps. `open` and `list` fail with the path and the reason. */
struct store {
    enum path_kind (*look)(struct context *ctx, struct store *store, const char *path);
    const struct source *(*open)(struct context *ctx, struct store *store, const char *path);
    name_vector (*list)(struct context *ctx, struct store *store, const char *folder); /* in any order */

    /* Optional: the path from the store's top, with a "/" first and no link in it; or NULL if that is not known. */
    const char *(*resolve)(struct context *ctx, struct store *store, const char *path);
};

static inline const char *store_real_path(struct context *ctx, struct store *store, const char *path)
{
    return store->resolve ? store->resolve(ctx, store, path) : NULL;
}

static inline bool store_has_file(struct context *ctx, struct store *store, const char *path)
{
    return store->look(ctx, store, path) == PATH_FILE;
}

static inline bool store_has_folder(struct context *ctx, struct store *store, const char *path)
{
    return store->look(ctx, store, path) == PATH_FOLDER;
}

/* The names in a folder that do not start with a dot, sorted bytewise. */
name_vector store_names(struct context *ctx, struct store *store, const char *folder);

/* ---- Paths, in scratch ---- */

const char *path_join(struct context *ctx, const char *folder, const char *name);

/* The folder that holds the path: "." for a bare name. */
const char *path_folder(struct context *ctx, const char *path);

/* What follows the last "/". */
const char *path_name(const char *path);

/* The path as messages give it: "-" is "standard input". */
const char *path_shown(const char *path);

/* Whether a path that a file gives, by its spelling, stays within that file's folder. Links may still lead out. */
bool path_stays_within(const char *path);

/* Whether it starts with SCHEME://, or with several schemes that "::" joins. */
bool path_is_url(const char *path);

/* Runs `work`. A fault passes on with the path, unless that is NULL, before its message. */
void with_path(struct context *ctx, const char *path, void (*work)(struct context *, void *), void *argument);

#endif
