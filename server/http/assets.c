/* server/http/assets.c: the assembler includes each file; server/server.mk rebuilds this when one changes. */
#include "server/http/assets.h"

#define ASSET(name, path)                                                                                              \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                           \
    extern const char(name)[] __attribute__((visibility("hidden")));                                                   \
    void get_##name(const struct service *service, struct text *out)                                                   \
    {                                                                                                                  \
        (void)service;                                                                                                 \
        text_put(out, name);                                                                                           \
    }

ASSET(index_html, "server/page/index.html")
ASSET(page_css, "server/page/page.css")
ASSET(page_js, "server/page/page.js")
ASSET(openapi_json, "api/openapi.json")
