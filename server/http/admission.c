/* server/http/admission.c: the refusals that need no look at what a body says. */
#include "server/http/admission.h"

#include "server/http/response.h"

#include <stdio.h>
#include <stdlib.h>

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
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

static size_t body_limit(const struct exchange *exchange)
{
    const struct settings *settings = &exchange->loop->service->settings;
    return exchange->trace.route->takes_files ? settings->max_upload : settings->max_body;
}

static struct reply too_large(const struct exchange *exchange)
{
    const char *limit = exchange->trace.route->takes_files ? "max_upload" : "max_body";
    char detail[100];
    snprintf(detail, sizeof detail, "past the %s limit: at most %zu bytes in a request", limit, body_limit(exchange));
    return reply_problem(fresh_context(exchange), MHD_HTTP_CONTENT_TOO_LARGE, detail, limit);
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
        MHD_add_response_header(exchange->trace.outcome.response, name, value);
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

/* Memory is charged as bytes arrive, so that declaring a size holds none. This only spares a hopeless upload. */
static bool admit_size(struct exchange *exchange, uint64_t size)
{
    const struct budget *budget = &exchange->loop->service->budget;
    if (size > body_limit(exchange))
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
    return admit_method(exchange, method) && (declared_size == CHUNKED || admit_size(exchange, declared_size));
}

bool admit_bytes(struct exchange *exchange, const char *bytes, size_t size, struct reply *refusal)
{
    struct request_trace *trace = &exchange->trace;
    struct budget *budget = &exchange->loop->service->budget;
    if (trace->received > body_limit(exchange)) {
        *refusal = too_large(exchange);
        return false;
    }
    /* A GET may need no token, so its body must hold no memory. */
    if (trace->route->get)
        return true;
    if (trace->received > SMALL_REQUEST) {
        if (!budget_take(budget, trace->received - trace->charged)) {
            /* At once, or uploads that are growing together would all be refused while this one is freed. */
            budget_give(budget, trace->charged);
            trace->charged = 0;
            *refusal = budget_refusal(fresh_context(exchange), budget, trace->received);
            return false;
        }
        trace->charged = trace->received;
    }
    if (!buffer_add(&exchange->body, bytes, size)) {
        *refusal = reply_problem(fresh_context(exchange), MHD_HTTP_SERVICE_UNAVAILABLE, NO_MEMORY, NULL);
        return false;
    }
    return true;
}
