/* server/http/access_log.h: one line of JSON on standard output for each request. It never holds a body or a header.
 *
 * No request waits for it: lines that standard output does not take in time are dropped, and counted. */
#ifndef SHAPED_SERVER_HTTP_ACCESS_LOG_H
#define SHAPED_SERVER_HTTP_ACCESS_LOG_H

#include "server/http/exchange.h"

/* A trace's `logged_target`, to be freed with free(); NULL if memory is short. */
char *access_log_target(const char *method, const char *path);

/* It ends the job of the loop's context. */
void access_log_write(const struct exchange *exchange, int64_t duration);

#endif
