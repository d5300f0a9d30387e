/* api/files/lent_store.h: the store that a program lends through <shaped/model.h>, as one that `core/` can use.
 *
 * A path is looked for among the held files, then in the caller's store or on this machine. A reader may catch a fault
 * and go on, so the store remembers a failure: whatever was worked out after one is void. */
#ifndef SHAPED_API_FILES_LENT_STORE_H
#define SHAPED_API_FILES_LENT_STORE_H

#include "base/store.h"
#include "shaped/shaped.h"

/* It lives until the job ends, and so must the held files. `caller` is copied, and may be NULL. */
struct store *lent_store(struct context *ctx, const shaped_store *caller, const shaped_held_file *held,
                         size_t held_count);

/* Fails with the reason if a function of the caller's has failed. `store` is one that lent_store() gave. */
void lent_store_settle(struct context *ctx, const struct store *store);

#endif
