/* api/files/local_store.c: reading files with pread(), so that one that shrinks is an error and not a signal. */
#include "api/files/local_store.h"

#include "api/files/piped.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct local_store {
    struct store functions; /* first, so that a store leads here */
    struct path_access *access;
    struct table sources;
    const struct local_source *holder; /* whose descriptor is open, or NULL */
    int descriptor;
};

struct local_source {
    struct source source; /* first, as above */
    struct local_store *store;
    const char *path;
    struct stat status;
};

void local_fail(struct context *ctx, const char *path, int error)
{
    fail_in_file(ctx, "cannot read %s: %s", path_shown(path), strerror(error));
}

static int open_path(__attribute__((unused)) struct path_access *access, const char *path)
{
    return strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static int stat_path(__attribute__((unused)) struct path_access *access, const char *path, struct stat *status)
{
    return stat(path, status);
}

static char *resolve_path(__attribute__((unused)) struct path_access *access, const char *path, char *real)
{
    return realpath(path, real);
}

int local_open(struct context *ctx, const char *path)
{
    int descriptor = open_path(NULL, path);
    if (descriptor < 0)
        local_fail(ctx, path, errno);
    return descriptor;
}

static void close_held(void *argument)
{
    struct local_store *store = argument;
    if (store->holder)
        close(store->descriptor);
    store->holder = NULL;
}

/* Opens the file in place of the one that is. Returns 0 or an errno. */
static int hold(const struct local_source *file, struct stat *status)
{
    close_held(file->store);
    if ((file->store->descriptor = file->store->access->open(file->store->access, file->path)) < 0)
        return errno;
    file->store->holder = file;
    return fstat(file->store->descriptor, status) != 0 ? errno : 0;
}

bool read_exactly(int descriptor, uint64_t offset, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)into + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static const char *read_at(const struct source *source, uint64_t offset, void *into, size_t size)
{
    static const char changed[] = "it changed while it was being read; run again once it is written";
    const struct local_source *file = (const struct local_source *)source;
    struct stat status = file->status;
    int error = file->store->holder == file ? 0 : hold(file, &status);
    if (error)
        return strerror(error);
    if (status.st_ino != file->status.st_ino || status.st_size != file->status.st_size ||
        status.st_mtime != file->status.st_mtime)
        return changed;
    errno = 0;
    return read_exactly(file->store->descriptor, offset, into, size) ? NULL : errno ? strerror(errno) : changed;
}

static const struct source *open_file(struct context *ctx, struct store *functions, const char *path)
{
    struct local_store *store = (struct local_store *)functions;
    const struct source *source = table_get_name(ctx, &store->sources, path);
    if (source)
        return source;
    struct local_source *file =
        scratch_copy(ctx, &(struct local_source){.store = store, .path = formatted(ctx, "%s", path)}, sizeof *file);
    int error = hold(file, &file->status);
    if (error)
        local_fail(ctx, path, error);
    file->source = (struct source){(uint64_t)file->status.st_size, .read = read_at};
    bool has_size = S_ISREG(file->status.st_mode) && file->source.size && lseek(store->descriptor, 0, SEEK_CUR) == 0;
    source = has_size ? &file->source : piped_source(ctx, store->descriptor, path);
    table_put_name(ctx, &store->sources, file->path, source);
    return source;
}

static enum path_kind look(__attribute__((unused)) struct context *ctx, struct store *store, const char *path)
{
    struct path_access *access = ((struct local_store *)store)->access;
    struct stat status;
    if (access->stat(access, path, &status) != 0)
        return PATH_MISSING;
    return S_ISDIR(status.st_mode) ? PATH_FOLDER : S_ISREG(status.st_mode) ? PATH_FILE : PATH_MISSING;
}

struct listing {
    DIR *open;
    name_vector names;
};

static void read_names(struct context *ctx, void *argument)
{
    struct listing *listing = argument;
    for (const struct dirent *entry; (entry = readdir(listing->open));)
        PUSH(ctx, &listing->names, scratch_string(ctx, entry->d_name, strlen(entry->d_name)));
}

static name_vector list(struct context *ctx, struct store *store, const char *folder)
{
    struct path_access *access = ((struct local_store *)store)->access;
    int descriptor = access->open(access, path_join(ctx, folder, "."));
    struct listing listing = {descriptor < 0 ? NULL : fdopendir(descriptor)};
    int error = errno;
    if (!listing.open && descriptor >= 0)
        close(descriptor);
    if (!listing.open)
        local_fail(ctx, folder, error);
    /* It is closed now and not with the job, which may list more folders than a process can hold open. */
    bool whole = attempt(ctx, read_names, &listing);
    closedir(listing.open);
    if (!whole)
        fail_again(ctx);
    return listing.names;
}

static const char *resolve(struct context *ctx, struct store *store, const char *path)
{
    struct path_access *access = ((struct local_store *)store)->access;
    char real[PATH_MAX];
    return access->resolve(access, path, real) ? scratch_string(ctx, real, strlen(real)) : NULL;
}

struct store *local_store_through(struct context *ctx, struct path_access *access)
{
    struct local_store *store =
        scratch_copy(ctx, &(struct local_store){{look, open_file, list, resolve}, access}, sizeof *store);
    defer(ctx, close_held, store);
    return &store->functions;
}

struct store *local_store(struct context *ctx)
{
    static struct path_access anywhere = {open_path, stat_path, resolve_path};
    return local_store_through(ctx, &anywhere);
}

struct file local_file(struct context *ctx, const char *path)
{
    return source_whole(ctx, open_file(ctx, local_store(ctx), path));
}
