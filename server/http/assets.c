/* server/http/assets.c: the assembler includes each file; server/server.mk rebuilds this when one changes. */
#include "server/http/assets.h"

#define EMBED(name, path, file, type)                                                                                  \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection");                           \
    extern const char(name)[] __attribute__((visibility("hidden")));                                                   \
    void get_##name(const struct service *service, struct text *out)                                                   \
    {                                                                                                                  \
        (void)service;                                                                                                 \
        text_put(out, name);                                                                                           \
    }

ASSETS(EMBED)
