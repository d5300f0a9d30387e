/* server/runtime/folder.h: paths and folder listings, in scratch. */
#ifndef SHAPED_SERVER_RUNTIME_FOLDER_H
#define SHAPED_SERVER_RUNTIME_FOLDER_H

#include "base/context.h"

typedef VECTOR(const char *) name_vector;

/* The names in a folder that do not start with a dot, sorted bytewise. Fails if it cannot be read. */
name_vector folder_names(struct context *ctx, const char *folder);

const char *path_join(struct context *ctx, const char *folder, const char *name);

/* The folder that holds the path: "." for a bare name. */
const char *path_folder(struct context *ctx, const char *path);

/* Whether it is a regular file, or a link to one. */
bool is_file(const char *path);

/* Whether a path that a file gives, by its spelling, stays within that file's folder. Links may still lead out. */
bool path_stays_within(const char *path);

/* Runs `work`. A fault passes on with the path before its message. */
void with_path(struct context *ctx, const char *path, void (*work)(struct context *, void *), void *argument);

#endif
