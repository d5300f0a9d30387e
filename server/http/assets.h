/* server/http/assets.h: the files that are built into the binary, as routes' bodies. */
#ifndef SHAPED_SERVER_HTTP_ASSETS_H
#define SHAPED_SERVER_HTTP_ASSETS_H

#include "server/http/service.h"

void get_index_html(const struct service *service, struct text *out);
void get_page_css(const struct service *service, struct text *out);
void get_page_js(const struct service *service, struct text *out);
void get_openapi_json(const struct service *service, struct text *out);

#endif
