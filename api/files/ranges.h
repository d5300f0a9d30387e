/* api/files/ranges.h: files that a client sends only parts of: its listing, and the answer that asks for more. */
#ifndef SHAPED_API_FILES_RANGES_H
#define SHAPED_API_FILES_RANGES_H

#include "api/files/sent_store.h"
#include "base/text.h"

/* Adds the files of a listing, {PATH: {"size": N, "ranges": [[START, END], ...]}}. The ranges' bytes follow one another
 * in that order, and fill `bytes` of the store's body exactly. */
void ranges_read(struct context *ctx, struct sent_store *store, struct file text, struct span bytes);

/* For a store that has missed a read, writes a whole answer with the ranges to add. There is at least one, and none
 * has been sent. */
void ranges_put_needed(struct text *out, struct sent_store *store);

#endif
