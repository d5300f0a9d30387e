/* server/http/assets.c: the assembler includes each file; server/server.mk rebuilds this when one changes. */
#include "server/http/assets.h"

#include "base/portable.h"

#define EMBED(name, path, file, type)                                                                                  \
    EMBED_FILE(name, file);                                                                                            \
    void get_##name(const struct service *service, struct text *out)                                                   \
    {                                                                                                                  \
        (void)service;                                                                                                 \
        text_put(out, name);                                                                                           \
    }

ASSETS(EMBED)
