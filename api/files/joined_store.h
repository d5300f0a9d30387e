/* api/files/joined_store.h: several stores as one, each under a folder of its own. */
#ifndef SHAPED_API_FILES_JOINED_STORE_H
#define SHAPED_API_FILES_JOINED_STORE_H

#include "base/store.h"

/* An empty one, which lives until the job ends. */
struct store *joined_store(struct context *ctx);

/* Adds `store` as the folder `name`, and returns what its `path` is called now: "old/net.onnx" for "net.onnx". */
const char *joined_store_add(struct context *ctx, struct store *joined, const char *name, struct store *store,
                             const char *path);

#endif
