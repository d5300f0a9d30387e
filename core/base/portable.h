/* base/portable.h: what the C libraries and assemblers of Linux and macOS do not have in common. */
#ifndef SHAPED_BASE_PORTABLE_H
#define SHAPED_BASE_PORTABLE_H

#include <locale.h>
#include <stddef.h>

#ifdef __APPLE__
#include <xlocale.h> /* for locale_t */
#define CONSTANTS_SECTION "__TEXT,__const"
#define SYMBOL_PREFIX "_"
#else
#define CONSTANTS_SECTION ".rodata"
#define SYMBOL_PREFIX ""
#endif

/* At file scope: declares `name` as the bytes of a file, with a NUL after them, and `name_end` as that NUL. The path is
 * from the repository's root. The assembler reads it, so make must be told that the object depends on it. */
#define EMBED_FILE(name, path)                                                                                         \
    __asm__(".pushsection " CONSTANTS_SECTION "\n" SYMBOL_PREFIX #name ":\n.incbin \"" path "\"\n" SYMBOL_PREFIX #name \
            "_end:\n.byte 0\n.popsection");                                                                            \
    extern const char(name)[] __attribute__((visibility("hidden")));                                                   \
    extern const char name##_end[] __attribute__((visibility("hidden")))

/* As memchr(), from the end. */
static inline const char *last_byte(const char *bytes, char byte, size_t size)
{
    while (size--)
        if (bytes[size] == byte)
            return bytes + size;
    return NULL;
}

#endif
