/* server/http/access_log.c: writing the access log. */
#include "server/http/access_log.h"

#include "api/json/answer.h"
#include "server/http/metrics.h"
#include "server/runtime/outlet.h"

#include <netdb.h>
#include <stdio.h>

char *access_log_target(const char *method, const char *path)
{
    char *target;
    return asprintf(&target, "%.32s%c%.256s", method, '\0', path) < 0 ? NULL : target;
}

static void put_time(struct text *out)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    put_string(out, "time", formatted(out->ctx, "%s.%03dZ", seconds, (int)(now.tv_nsec / MILLISECOND)));
}

static void put_client(struct text *out, struct MHD_Connection *connection)
{
    const struct sockaddr *peer =
        mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    socklen_t size = peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    char host[NI_MAXHOST];
    bool known = peer->sa_family != AF_UNIX && getnameinfo(peer, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0;
    put_string(out, "client", known ? host : NULL);
}

struct entry {
    const struct exchange *exchange;
    int64_t duration;
};

static void write_entry(struct context *ctx, void *argument)
{
    const struct entry *entry = argument;
    const struct request_trace *trace = &entry->exchange->trace;
    struct text out = {.ctx = ctx};
    put_open(&out, NULL, '{');
    put_time(&out);
    put_client(&out, entry->exchange->connection);
    put_string(&out, "method", trace->logged_target);
    put_string(&out, "path", trace->logged_target + strlen(trace->logged_target) + 1);
    put_int(&out, "status", trace->outcome.status);
    put_string(&out, "outcome", outcome_name(&trace->outcome));
    put_int(&out, "bytes_in", (int64_t)trace->received);
    put_int(&out, "bytes_out", (int64_t)trace->outcome.size);
    put_int(&out, "microseconds", entry->duration / 1000);
    text_put(&out, "}\n");
    outlet_put(entry->exchange->loop->service->access_log, out.data, out.size);
}

void access_log_write(const struct exchange *exchange, int64_t duration)
{
    context_restart(exchange->loop->ctx);
    attempt(exchange->loop->ctx, write_entry, &(struct entry){exchange, duration});
}
