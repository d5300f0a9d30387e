/* server/http/answering.h: answering a request that has arrived whole: from the memo, on its loop or on a worker. */
#ifndef SHAPED_SERVER_HTTP_ANSWERING_H
#define SHAPED_SERVER_HTTP_ANSWERING_H

#include "server/http/exchange.h"

/* Returns true with the outcome set, or false with the connection suspended until a worker has set it. */
bool answer_request(struct exchange *exchange);

#endif
