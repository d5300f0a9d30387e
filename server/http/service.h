/* server/http/service.h: the daemon's settings, and what its threads share.
 *
 * The main thread accepts connections and deals them to loops (loop.h). A loop answers small requests itself and
 * hands heavy ones to the workers. */
#ifndef SHAPED_SERVER_HTTP_SERVICE_H
#define SHAPED_SERVER_HTTP_SERVICE_H

#include "server/runtime/budget.h"

#include <time.h>

/* Times and durations are in nanoseconds. */
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

struct settings {
    size_t threads, max_connections;
    size_t max_body, max_upload, max_memory, max_spool, memo; /* in bytes */
    int64_t request_timeout, idle_timeout, drain_delay, drain_timeout;
    struct file token; /* `bytes` is NULL if requests need none */
    const char *root;  /* the folder whose files requests may name, or NULL */
    const char *spool; /* the folder for large forms */
    bool access_log;
};

struct service {
    struct settings settings;
    struct route *routes; /* see routes.h */
    size_t route_count;
    struct loop **loops; /* one per thread */
    struct workers *workers;
    struct budget budget, spool_budget;
    struct outlet *access_log; /* NULL if it is off */
    atomic_bool draining;
};

/* Holds SIGTERM and SIGINT back for service_run(). Call it before any client can connect. Fails on a
 * system where the daemon cannot run. */
void service_prepare(struct context *ctx);

/* Serves on the listening socket until one of those signals comes. Then it closes the socket, removes `socket_path`
 * unless that is NULL, and lets the requests in flight finish. If they outlast the drain timeout, it ends the process
 * with status 1. */
void service_run(const struct settings *settings, int listener, const char *socket_path);

/* How many connections are open. Any thread may ask. */
size_t service_connections(const struct service *service);

#endif
