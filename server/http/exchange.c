/* server/http/exchange.c: a request's way from its headers, through its body, to its reply. */
#include "server/http/exchange.h"

#include "server/http/access_log.h"
#include "server/http/admission.h"
#include "server/http/answering.h"
#include "server/http/metrics.h"
#include "server/http/response.h"

#include <stdlib.h>

/* A client that keeps up 256 KiB a second never runs out of time. */
#define TIME_PER_BYTE (SECOND / (256 << 10))

static const struct settings *settings_of(const struct exchange *exchange)
{
    return &exchange->loop->service->settings;
}

/* ---- The connection ---- */

static struct exchange *open_exchange(struct loop *loop, struct MHD_Connection *connection)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return NULL;
    exchange->loop = loop;
    exchange->connection = connection;
    exchange->socket = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->deadline = loop->now + loop->service->settings.request_timeout;
    if ((exchange->next = loop->exchanges))
        exchange->next->link = &exchange->next;
    exchange->link = &loop->exchanges;
    loop->exchanges = exchange;
    loop->connections++;
    return exchange;
}

static void close_exchange(struct exchange *exchange)
{
    struct loop *loop = exchange->loop;
    if (exchange->lingers)
        linger_add(&loop->lingerers, exchange->socket, loop->now);
    if ((*exchange->link = exchange->next))
        exchange->next->link = exchange->link;
    loop->connections--;
    buffer_free(&exchange->body);
    free(exchange);
}

void exchange_connection_changed(void *loop, struct MHD_Connection *connection, void **state,
                                 enum MHD_ConnectionNotificationCode change)
{
    if (change == MHD_CONNECTION_NOTIFY_STARTED)
        *state = open_exchange(loop, connection);
    else if (*state)
        close_exchange(*state);
}

void exchange_suspend(struct exchange *exchange)
{
    exchange->deadline = INT64_MAX;
    mhd.MHD_suspend_connection(exchange->connection);
}

void exchange_resume(struct exchange *exchange)
{
    exchange->deadline = exchange->loop->now + settings_of(exchange)->request_timeout;
    mhd.MHD_resume_connection(exchange->connection);
}

void exchange_progress(struct exchange *exchange, size_t bytes)
{
    int64_t earned = exchange->deadline + (int64_t)bytes * TIME_PER_BYTE;
    int64_t latest = exchange->loop->now + settings_of(exchange)->request_timeout;
    exchange->deadline = earned < latest ? earned : latest;
}

/* ---- The reply ---- */

void exchange_reply(struct exchange *exchange, const struct reply *reply)
{
    exchange->trace.has_outcome = true;
    exchange->trace.outcome = (struct request_outcome){
        .response = response_of(reply),
        .status = reply->status,
        .verdict = reply->verdict,
        .size = reply->size + reply->filler.size,
    };
}

bool exchange_charge(struct exchange *exchange, struct context *ctx, size_t bytes)
{
    struct budget *budget = &exchange->loop->service->budget;
    if (!bytes || budget_take(budget, bytes)) {
        exchange->trace.charged += bytes;
        return true;
    }
    struct reply refusal = budget_refusal(ctx, budget, exchange->trace.charged + bytes);
    exchange_reply(exchange, &refusal);
    return false;
}

static enum MHD_Result queue_outcome(struct exchange *exchange)
{
    struct request_trace *trace = &exchange->trace;
    struct request_outcome *outcome = &trace->outcome;
    if (!outcome->response)
        return MHD_NO;
    if (trace->fails && outcome->status == MHD_HTTP_OK && outcome->verdict != YES)
        outcome->status = MHD_HTTP_UNPROCESSABLE_CONTENT;
    if (trace->memo == MEMO_UNUSED && exchange->loop->service->draining)
        mhd.MHD_add_response_header(outcome->response, MHD_HTTP_HEADER_CONNECTION, "close");
    exchange->deadline =
        exchange->loop->now + settings_of(exchange)->request_timeout + (int64_t)outcome->size * TIME_PER_BYTE;
    return mhd.MHD_queue_response(exchange->connection, (unsigned)outcome->status, outcome->response);
}

/* ---- The request ---- */

static enum MHD_Result begin(struct exchange *exchange, const char *method, const char *path)
{
    struct request_trace *trace = &exchange->trace;
    *trace = (struct request_trace){.started = clock_now(), .route = route_find(exchange->loop->service, path)};
    exchange->loop->in_flight++;
    exchange->deadline = trace->started + settings_of(exchange)->request_timeout;
    if (settings_of(exchange)->access_log)
        trace->logged_target = access_log_target(method, path);

    uint64_t declared = declared_body_size(exchange->connection);
    /* Replying now closes the connection, so a refusal waits for the end of a small body. */
    if (admit(exchange, method, path, declared) || declared <= SMALL_REQUEST)
        return MHD_YES;
    exchange->lingers = true;
    return queue_outcome(exchange);
}

static enum MHD_Result receive(struct exchange *exchange, const char *bytes, size_t size)
{
    struct reply refusal;
    exchange->trace.received += size;
    exchange_progress(exchange, size);
    if (exchange->trace.has_outcome || admit_bytes(exchange, bytes, size, &refusal))
        return MHD_YES;
    response_send_mid_upload(exchange->socket, &refusal);
    exchange->trace.outcome = (struct request_outcome){.status = refusal.status, .size = refusal.size};
    exchange->lingers = true;
    return MHD_NO;
}

enum MHD_Result exchange_handle(void *unused, struct MHD_Connection *connection, const char *path, const char *method,
                                const char *version, const char *upload, size_t *upload_size, void **state)
{
    (void)unused, (void)version;
    struct exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return exchange ? begin(exchange, method, path) : MHD_NO;
    }
    if (*upload_size) {
        size_t size = *upload_size;
        *upload_size = 0;
        return receive(exchange, upload, size);
    }
    if (!exchange->trace.has_outcome && !answer_request(exchange))
        return MHD_YES;
    return queue_outcome(exchange);
}

void exchange_completed(void *unused, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)connection, (void)code;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    *state = NULL;
    struct loop *loop = exchange->loop;
    struct request_trace *trace = &exchange->trace;
    int64_t now = clock_now();
    metrics_count(loop, trace, now - trace->started);
    if (trace->logged_target)
        access_log_write(exchange, now - trace->started);
    free(trace->logged_target);

    if (trace->outcome.response && trace->memo != MEMO_HIT)
        mhd.MHD_destroy_response(trace->outcome.response);
    spool_free_later(trace->spool, loop->service->workers);
    exchange->body.size = 0;
    if (exchange->body.capacity > SMALL_REQUEST)
        buffer_free(&exchange->body);
    if (trace->charged)
        budget_give(&loop->service->budget, trace->charged);
    exchange->deadline = now + settings_of(exchange)->idle_timeout;
    loop->in_flight--;
    loop->has_replied = true;
}
