/* api/files/piped.h: a source for what can be read only once, from front to back. */
#ifndef SHAPED_API_FILES_PIPED_H
#define SHAPED_API_FILES_PIPED_H

#include "base/store.h"

enum { MAX_PIPED_GIB = 16 };

/* $TMPDIR, or else /var/tmp. Not /tmp, which is often in memory. */
const char *temporary_folder(void);

/* Reads the descriptor to its end. What is too long to hold goes to a file with no name, in that folder, which
 * lasts until the job ends. Fails with `name`, also past MAX_PIPED_GIB. */
const struct source *piped_source(struct context *ctx, int descriptor, const char *name);

#endif
