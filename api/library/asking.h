/* api/library/asking.h: what the entry points that run a query share.
 *
 * A query is a job of the context's second engine, `queries`, whose memory holds the report until the next one. */
#ifndef SHAPED_API_LIBRARY_ASKING_H
#define SHAPED_API_LIBRARY_ASKING_H

#include "api/library/library.h"
#include "api/query.h"

/* Runs `work` with the second engine, in the C locale. `work` starts the job itself. It sets the context's report and
 * `*report`, unless that is NULL; a fault or a problem becomes the context's error. */
shaped_verdict run_query(shaped_context *context, struct reply (*work)(struct context *ctx, void *argument),
                         void *argument, const shaped_report **report);

/* For `work`: runs `part` with the engine that has the caller's types. Its fault becomes the query's. */
void with_first_engine(shaped_context *context, void (*part)(struct context *, void *), void *argument);

/* A request that may name files. */
struct question {
    const struct query *query;
    json_t *request;
    struct store *store;   /* where its paths lead */
    struct store *lent[2]; /* the lent stores behind that one; the second may be NULL */
    shaped_format format;
};

/* For `work`: answers within the current job, and gives the context's report its text and findings. Fails if a lent
 * store did. */
struct reply answer_question(shaped_context *context, const struct question *question);

/* A checked copy of a caller's store, in scratch. */
const shaped_store *given_store(struct context *ctx, const shaped_store *store);

#endif
