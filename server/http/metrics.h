/* server/http/metrics.h: what each loop counts, and its sum in Prometheus's text format. */
#ifndef SHAPED_SERVER_HTTP_METRICS_H
#define SHAPED_SERVER_HTTP_METRICS_H

#include "server/http/exchange.h"

/* A loop's counters, to be freed with free(). */
struct tally *tallies_new(const struct service *service);

/* Counts a request that has ended. Only the loop's own thread may call it. */
void metrics_count(struct loop *loop, const struct request_trace *trace, int64_t duration);

/* "yes", "no", "cannot_tell", "invalid", "limit", "unavailable" or "abandoned". */
const char *outcome_name(const struct request_outcome *outcome);

void get_metrics(const struct service *service, struct text *out);

#endif
