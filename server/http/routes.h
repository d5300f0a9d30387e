/* server/http/routes.h: every path that the daemon serves. */
#ifndef SHAPED_SERVER_HTTP_ROUTES_H
#define SHAPED_SERVER_HTTP_ROUTES_H

#include "server/http/service.h"

struct exchange;

/* A route is a GET if it has `get`, a query if it has `query`, and otherwise the batch. */
struct route {
    char path[32];
    const struct query *query;
    bool takes_files; /* its body may be as large as max_upload */
    bool is_public;   /* it needs no token */

    /* Writes the body, and may fail(). It runs on a loop, so it must be quick. */
    void (*get)(const struct service *service, struct text *out);
    const char *content_type;
};

/* Sets the service's routes, sorted by path. */
void routes_open(struct service *service);
void routes_close(struct service *service);

/* Returns NULL if there is none. */
const struct route *route_find(const struct service *service, const char *path);

/* The 404, with the nearest path. */
struct reply route_not_found(struct context *ctx, const struct service *service, const char *path);

/* Sets the outcome of a GET. */
void route_answer(struct exchange *exchange);

#endif
