/* server/http/batch.h: POST /v1/batch. */
#ifndef SHAPED_SERVER_HTTP_BATCH_H
#define SHAPED_SERVER_HTTP_BATCH_H

#include "server/http/exchange.h"

/* Has the workers answer slices as fast as the client takes them. With `?fail` the status depends on every answer,
 * so they are gathered first. It returns as answer_request() does. */
bool batch_answer(struct exchange *exchange);

#endif
