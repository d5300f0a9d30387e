/* server/runtime/spool.h: a body too large for memory, in a file that has no name, so that none is ever left behind.
 * One thread at a time may use it. */
#ifndef SHAPED_SERVER_RUNTIME_SPOOL_H
#define SHAPED_SERVER_RUNTIME_SPOOL_H

#include "server/runtime/workers.h"

enum { SPOOL_OVER_BUDGET = -1 };

/* An empty one, which charges the budget for what is added until it is freed; or NULL, with errno set. */
struct spool *spool_new(const char *folder, struct budget *budget);

/* Returns 0, an errno or SPOOL_OVER_BUDGET. */
int spool_add(struct spool *spool, const char *bytes, size_t size);

const struct source *spool_source(const struct spool *spool);

/* Both take NULL. The system takes a while to drop a large file, so a loop leaves that to a worker. */
void spool_free(struct spool *spool);
void spool_free_later(struct spool *spool, struct workers *workers);

#endif
