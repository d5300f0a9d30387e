/* server/http/memo.h: one loop's responses to requests that keep coming. It is sound because answers are pure. */
#ifndef SHAPED_SERVER_HTTP_MEMO_H
#define SHAPED_SERVER_HTTP_MEMO_H

#include "server/http/exchange.h"

struct memo_key {
    const struct query *query;
    struct file body;
    uint64_t hash; /* set by memo_find() */
};

/* It holds at most `most` bytes of requests and answers. */
struct memo *memo_new(size_t most);
void memo_free(struct memo *memo);

/* Returns NULL if there is none. The response lives at least until the next memo_offer(). */
const struct request_outcome *memo_find(const struct memo *memo, struct memo_key *key);

/* Follows a miss. A reply is kept the second time that it is offered, so requests that come once cost little. */
void memo_offer(struct memo *memo, const struct memo_key *key, const struct reply *reply);

#endif
