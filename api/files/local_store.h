/* api/files/local_store.h: this machine's files as a store. The path "-" is standard input.
 *
 * A regular file is read where it is needed, through one descriptor that moves from file to file, so any number may be
 * open. One that changes meanwhile is a fault. A pipe is read to its end, once. */
#ifndef SHAPED_API_FILES_LOCAL_STORE_H
#define SHAPED_API_FILES_LOCAL_STORE_H

#include "base/store.h"

#include <sys/stat.h>

/* It lives until the job ends. Its sources may be read by one thread at a time. */
struct store *local_store(struct context *ctx);

/* How paths are followed: as open() for reading, as stat(), and as realpath() into PATH_MAX bytes. */
struct path_access {
    int (*open)(struct path_access *access, const char *path);
    int (*stat)(struct path_access *access, const char *path, struct stat *status);
    char *(*resolve)(struct path_access *access, const char *path, char *real);
};

/* The same store, for paths that are followed in another way. */
struct store *local_store_through(struct context *ctx, struct path_access *access);

/* All of one file's bytes. */
struct file local_file(struct context *ctx, const char *path);

/* A descriptor for reading, which the caller closes. */
int local_open(struct context *ctx, const char *path);

/* Fails with the path and the reason that `error`, an errno, stands for. */
_Noreturn void local_fail(struct context *ctx, const char *path, int error);

/* pread() until all the bytes are there. Returns false on an error, and at the end of the file. */
bool read_exactly(int descriptor, uint64_t offset, void *into, size_t size);

#endif
