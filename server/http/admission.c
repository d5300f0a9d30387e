/* server/http/admission.c: the refusals that need no look at what a body says. */
#include "server/http/admission.h"

#include "api/files/multipart.h"
#include "server/http/response.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* A form up to this stays in memory. A larger one goes to disk, a block at a time. */
    SMALL_FORM = 16 << 20,
    SPOOL_BLOCK = 256 << 10,
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return mhd.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

uint64_t declared_body_size(struct MHD_Connection *connection)
{
    if (header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return CHUNKED;
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? strtoull(length, NULL, 10) : 0;
}

/* Its time does not depend on where the two differ. */
static bool has_token(struct MHD_Connection *connection, struct file token)
{
    static const char scheme[] = "Bearer ";
    const char *given = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0)
        return false;
    given += strlen(scheme);
    given += strspn(given, " ");
    size_t size = strlen(given);
    volatile size_t difference = size ^ token.size;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(given[i] ^ token.bytes[i % token.size]);
    return difference == 0;
}

/* The loop's context, with a new job for a refusal to be written in. */
static struct context *fresh_context(const struct exchange *exchange)
{
    context_restart(exchange->loop->ctx);
    return exchange->loop->ctx;
}

struct body_limit {
    const char *name;
    size_t most;
    const char *advice;
};

static struct body_limit body_limit(const struct exchange *exchange)
{
    const struct settings *settings = &exchange->loop->service->settings;
    const struct route *route = exchange->trace.route;
    if (exchange->trace.form_type)
        return (struct body_limit){"max_spool", settings->max_spool > SMALL_FORM ? settings->max_spool : SMALL_FORM,
                                   "; send only the parts of files that are asked for, or name them under --root"};
    if (route->takes_files)
        return (struct body_limit){"max_upload", settings->max_upload,
                                   route->query ? "; send a larger file in a form, as curl -F file=@PATH does" : ""};
    return (struct body_limit){"max_body", settings->max_body, ""};
}

static struct reply too_large(const struct exchange *exchange)
{
    struct body_limit limit = body_limit(exchange);
    char detail[200];
    snprintf(detail, sizeof detail, "past the %s limit: at most %zu bytes in a request%s", limit.name, limit.most,
             limit.advice);
    return reply_problem(fresh_context(exchange), MHD_HTTP_CONTENT_TOO_LARGE, detail, limit.name);
}

static bool refuse(struct exchange *exchange, struct reply refusal)
{
    exchange_reply(exchange, &refusal);
    return false;
}

/* `name` and `value` are the header that tells the client what would have been accepted. */
static bool refuse_with_header(struct exchange *exchange, int status, const char *detail, const char *name,
                               const char *value)
{
    refuse(exchange, reply_problem(fresh_context(exchange), status, detail, NULL));
    if (exchange->trace.outcome.response)
        mhd.MHD_add_response_header(exchange->trace.outcome.response, name, value);
    return false;
}

static bool admit_method(struct exchange *exchange, const char *method)
{
    bool posted = !exchange->trace.route->get;
    if (posted ? !strcmp(method, "POST") : !strcmp(method, "GET") || !strcmp(method, "HEAD"))
        return true;
    return refuse_with_header(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                              posted ? "use POST, with the request as the body" : "use GET", MHD_HTTP_HEADER_ALLOW,
                              posted ? "POST" : "GET, HEAD");
}

/* Room is charged as bytes arrive, so that declaring a size holds none. This only spares a hopeless upload. */
static bool admit_size(struct exchange *exchange, uint64_t size)
{
    const struct service *service = exchange->loop->service;
    exchange->trace.is_spooled = exchange->trace.form_type && size > SMALL_FORM;
    const struct budget *budget = exchange->trace.is_spooled ? &service->spool_budget : &service->budget;
    if (size > body_limit(exchange).most)
        return refuse(exchange, too_large(exchange));
    if (size > SMALL_REQUEST && size > budget->most - budget->used)
        return refuse(exchange, budget_refusal(fresh_context(exchange), budget, size));
    return true;
}

bool admit(struct exchange *exchange, const char *method, const char *path, uint64_t declared_size)
{
    const struct service *service = exchange->loop->service;
    const struct route *route = exchange->trace.route;
    if (service->settings.token.bytes && !(route && route->is_public) &&
        !has_token(exchange->connection, service->settings.token))
        return refuse_with_header(exchange, MHD_HTTP_UNAUTHORIZED,
                                  "send this server's token in the header \"Authorization: Bearer TOKEN\"",
                                  MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (!route)
        return refuse(exchange, route_not_found(fresh_context(exchange), service, path));
    const char *encoding = header(exchange->connection, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return refuse_with_header(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed",
                                  MHD_HTTP_HEADER_ACCEPT_ENCODING, "identity");
    const char *type = route->query ? header(exchange->connection, MHD_HTTP_HEADER_CONTENT_TYPE) : NULL;
    exchange->trace.form_type = is_multipart(type) ? type : NULL;
    return admit_method(exchange, method) && (declared_size == CHUNKED || admit_size(exchange, declared_size));
}

static struct reply spool_trouble(struct context *ctx, int error)
{
    char detail[200];
    snprintf(detail, sizeof detail,
             "a large form cannot be kept on disk: %s; the daemon's --spool needs a folder with room", strerror(error));
    return reply_problem(ctx, MHD_HTTP_SERVICE_UNAVAILABLE, detail, NULL);
}

bool admit_to_spool(struct exchange *exchange, struct context *ctx, struct reply *refusal)
{
    struct request_trace *trace = &exchange->trace;
    struct service *service = exchange->loop->service;
    if (!trace->spool)
        trace->spool = spool_new(service->settings.spool, &service->spool_budget);
    int error = trace->spool ? spool_add(trace->spool, exchange->body.data, exchange->body.size) : errno;
    exchange->body.size = 0;
    if (!error)
        return true;
    context_restart(ctx);
    *refusal = error == SPOOL_OVER_BUDGET ? budget_refusal(ctx, &service->spool_budget, trace->received)
                                          : spool_trouble(ctx, error);
    return false;
}

static bool hold_bytes(struct exchange *exchange, const char *bytes, size_t size, struct reply *refusal)
{
    struct request_trace *trace = &exchange->trace;
    struct budget *budget = &exchange->loop->service->budget;
    size_t held = exchange->body.size + size;
    if (held > SMALL_REQUEST && held > trace->charged) {
        if (!budget_take(budget, held - trace->charged)) {
            /* At once, or uploads that are growing together would all be refused while this one is freed. */
            budget_give(budget, trace->charged);
            trace->charged = 0;
            *refusal = budget_refusal(fresh_context(exchange), budget, held);
            return false;
        }
        trace->charged = held;
    }
    if (!buffer_add(&exchange->body, bytes, size)) {
        *refusal = reply_problem(fresh_context(exchange), MHD_HTTP_SERVICE_UNAVAILABLE, NO_MEMORY, NULL);
        return false;
    }
    return true;
}

bool admit_bytes(struct exchange *exchange, const char *bytes, size_t size, struct reply *refusal)
{
    struct request_trace *trace = &exchange->trace;
    if (trace->received > body_limit(exchange).most) {
        *refusal = too_large(exchange);
        return false;
    }
    /* A GET may need no token, so its body must hold no memory. */
    if (trace->route->get)
        return true;
    trace->is_spooled |= trace->form_type && trace->received > SMALL_FORM;
    if (trace->is_spooled && exchange->body.size + size > SPOOL_BLOCK &&
        !admit_to_spool(exchange, exchange->loop->ctx, refusal))
        return false;
    return hold_bytes(exchange, bytes, size, refusal);
}
