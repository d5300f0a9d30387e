/* server/http/assets.h: the files that are built into the binary, as routes' bodies. */
#ifndef SHAPED_SERVER_HTTP_ASSETS_H
#define SHAPED_SERVER_HTTP_ASSETS_H

#include "server/http/service.h"

#define PAGE_STYLE(X, name) X(name##_css, "/" #name ".css", "server/page/" #name ".css", "text/css; charset=utf-8")
#define PAGE_SCRIPT(X, name) X(name##_js, "/" #name ".js", "server/page/" #name ".js", "text/javascript; charset=utf-8")

/* X(identifier, path served, file, content type) */
#define ASSETS(X)                                                                                                      \
    X(openapi_json, "/openapi.json", "api/openapi.json", "application/json")                                           \
    X(index_html, "/", "server/page/index.html", "text/html; charset=utf-8")                                           \
    PAGE_STYLE(X, page)                                                                                                \
    PAGE_STYLE(X, figures)                                                                                             \
    PAGE_SCRIPT(X, page)                                                                                               \
    PAGE_SCRIPT(X, address)                                                                                            \
    PAGE_SCRIPT(X, ask)                                                                                                \
    PAGE_SCRIPT(X, catalog)                                                                                            \
    PAGE_SCRIPT(X, cost)                                                                                               \
    PAGE_SCRIPT(X, daemon)                                                                                             \
    PAGE_SCRIPT(X, dom)                                                                                                \
    PAGE_SCRIPT(X, files)                                                                                              \
    PAGE_SCRIPT(X, glance)                                                                                             \
    PAGE_SCRIPT(X, json)                                                                                               \
    PAGE_SCRIPT(X, layout)                                                                                             \
    PAGE_SCRIPT(X, marks)                                                                                              \
    PAGE_SCRIPT(X, models)                                                                                             \
    PAGE_SCRIPT(X, panel)                                                                                              \
    PAGE_SCRIPT(X, promotion)                                                                                          \
    PAGE_SCRIPT(X, ranges)                                                                                             \
    PAGE_SCRIPT(X, tensors)                                                                                            \
    PAGE_SCRIPT(X, verdict)

#define DECLARE_ASSET(name, ...) void get_##name(const struct service *service, struct text *out);
ASSETS(DECLARE_ASSET)

#endif
