/* server/http/routes.c: the table of paths, and the answers to GET. */
#include "server/http/routes.h"

#include "api/json/answer.h"
#include "api/json/graph_json.h"
#include "base/portable.h"
#include "base/suggest.h"
#include "server/http/assets.h"
#include "server/http/exchange.h"
#include "server/http/metrics.h"
#include "server/runtime/engine.h"

#include <stdio.h>
#include <stdlib.h>

#define JSON "application/json"

/* The page may load only what this daemon serves, and nothing inline. */
#define CONTENT_SECURITY_POLICY                                                                                        \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "              \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static void get_health(const struct service *service, struct text *out)
{
    (void)service;
    text_put(out, "{\"ok\":true}\n");
}

static void get_readiness(const struct service *service, struct text *out)
{
    if (service->draining)
        fail(out->ctx, "the server is draining");
    get_health(service, out);
}

static void put_query(struct text *out, const struct query *query)
{
    put_open(out, NULL, '{');
    put_string(out, "name", query->name);
    put_string(out, "summary", query->summary);
    put_string(out, "input", query->input == INPUT_FILE ? "file" : "json");
    put_string(out, "output", query->binary ? "file" : "json");
    put_open(out, "fields", '[');
    for (const char *const *field = query->fields; field && *field; field++)
        put_string(out, NULL, *field);
    put_close(out, ']');
    if (query->example)
        put_raw(out, "example", query->example);
    put_close(out, '}');
}

static void get_queries(const struct service *service, struct text *out)
{
    (void)service;
    text_put(out, "{\"ok\":true");
    put_string(out, "version", SHAPED_VERSION);
    put_open(out, "queries", '[');
    for (size_t i = 0; i < query_count(); i++)
        put_query(out, query_at(i));
    text_put(out, "]}\n");
}

static void get_operators(const struct service *service, struct text *out)
{
    (void)service;
    put_operators(out);
}

#define ASSET_ROUTE(name, path, file, type) {path, .get = get_##name, .content_type = (type), .is_public = true},

static const struct route fixed_routes[] = {
    {"/healthz", .get = get_health, .content_type = JSON, .is_public = true},
    {"/readyz", .get = get_readiness, .content_type = JSON, .is_public = true},
    {"/metrics", .get = get_metrics, .content_type = "text/plain; version=0.0.4; charset=utf-8"},
    {"/v1", .get = get_queries, .content_type = JSON},
    {"/v1/ops", .get = get_operators, .content_type = JSON},
    {"/v1/batch", .takes_files = true},
    ASSETS(ASSET_ROUTE) /* the page and its contract */
};

/* A route starts with its path, so this orders routes and finds a path among them. */
static int compare_paths(const void *one, const void *other)
{
    return strcmp(one, other);
}

void routes_open(struct service *service)
{
    service->route_count = COUNT(fixed_routes) + query_count();
    service->routes = required(calloc(service->route_count, sizeof(struct route)));
    memcpy(service->routes, fixed_routes, sizeof fixed_routes);
    for (size_t i = 0; i < query_count(); i++) {
        struct route *route = &service->routes[COUNT(fixed_routes) + i];
        route->query = query_at(i);
        route->takes_files = route->query->input == INPUT_FILE;
        snprintf(route->path, sizeof route->path, "/v1/%s", route->query->name);
    }
    qsort(service->routes, service->route_count, sizeof(struct route), compare_paths);
}

void routes_close(struct service *service)
{
    free(service->routes);
}

const struct route *route_find(const struct service *service, const char *path)
{
    return bsearch(path, service->routes, service->route_count, sizeof(struct route), compare_paths);
}

struct reply route_not_found(struct context *ctx, const struct service *service, const char *path)
{
    /* Last segments are compared, so that "/unify" finds "/v1/unify" and the shared prefix counts for nothing. */
    size_t end = strlen(path) - (*path && path[strlen(path) - 1] == '/');
    const char *slash = last_byte(path, '/', end), *name = slash ? slash + 1 : path;
    struct suggestion nearest = suggest_start(name, (size_t)(path + end - name));
    const char *nearest_path = NULL;
    for (size_t i = 0; i < service->route_count; i++) {
        const char *segment = strrchr(service->routes[i].path, '/') + 1;
        if (*segment)
            suggest_offer(&nearest, segment);
        if (nearest.best == segment)
            nearest_path = service->routes[i].path;
    }
    char detail[200];
    if (nearest_path)
        snprintf(detail, sizeof detail, "unknown path \"%.80s\"; did you mean \"%s\"?", path, nearest_path);
    else
        snprintf(detail, sizeof detail, "unknown path \"%.80s\"; GET /v1 lists the queries", path);
    return reply_problem(ctx, MHD_HTTP_NOT_FOUND, detail, NULL);
}

static void write_body(struct context *ctx, void *argument)
{
    struct exchange *exchange = argument;
    const struct route *route = exchange->trace.route;
    struct text out = {.ctx = ctx};
    route->get(exchange->loop->service, &out);
    exchange_reply(exchange, &(struct reply){.status = MHD_HTTP_OK,
                                             .verdict = YES,
                                             .content_type = route->content_type,
                                             .body = out.data,
                                             .size = out.size});
}

void route_answer(struct exchange *exchange)
{
    struct context *ctx = exchange->loop->ctx;
    context_restart(ctx);
    if (!attempt(ctx, write_body, exchange)) {
        struct reply problem = reply_problem(ctx, MHD_HTTP_SERVICE_UNAVAILABLE, ctx->fault.detail, NULL);
        exchange_reply(exchange, &problem);
    }
    struct MHD_Response *response = exchange->trace.outcome.response;
    if (response) {
        mhd.MHD_add_response_header(response, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
        mhd.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
        mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    }
}
