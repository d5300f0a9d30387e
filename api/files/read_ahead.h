/* api/files/read_ahead.h: what to ask a client for, so that it takes few round trips and sends few weights.
 *
 * Beyond the reads that failed it is all guesswork, which decides how soon an answer comes and never what it is. */
#ifndef SHAPED_API_FILES_READ_AHEAD_H
#define SHAPED_API_FILES_READ_AHEAD_H

#include "api/files/sent_store.h"

typedef VECTOR(struct span) span_vector;

/* For each of the store's files in turn, ranges that it lacks: in order, and apart. They cover every read that failed.
 */
const span_vector *read_ahead(struct context *ctx, struct sent_store *store);

#endif
