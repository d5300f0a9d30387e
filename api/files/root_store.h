/* api/files/root_store.h: the files under one folder, for a client that may see nothing else.
 *
 * Paths are relative to the root. ".." and links are followed while they stay under it, and absolute ones never.
 * Nothing outside is opened or looked at, whatever is renamed meanwhile. Only regular files and folders are opened. */
#ifndef SHAPED_API_FILES_ROOT_STORE_H
#define SHAPED_API_FILES_ROOT_STORE_H

#include "base/store.h"

/* Calls `work` with the store, which lives until the job ends. If a path was refused meanwhile, it then fails with
 * that: a reader takes a refused file for a missing one, so its verdict would be about another folder. */
void with_root_store(struct context *ctx, const char *path,
                     void (*work)(struct context *ctx, struct store *store, void *argument), void *argument);

#endif
