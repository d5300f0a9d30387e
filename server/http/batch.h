/* server/http/batch.h: POST /v1/batch. Each function sets the exchange's outcome. */
#ifndef SHAPED_SERVER_HTTP_BATCH_H
#define SHAPED_SERVER_HTTP_BATCH_H

#include "server/http/exchange.h"

/* On the loop: a response that has the workers answer slices as fast as the client takes them. */
void batch_stream(struct exchange *exchange);

/* On a worker: every answer at once, with the verdict yes only if each of them is. */
void batch_answer_whole(struct exchange *exchange, struct context *ctx);

#endif
