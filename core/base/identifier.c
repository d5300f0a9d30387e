/* base/identifier.c: Unicode's blocks of spaces, punctuation and symbols, by their first bytes in UTF-8. */
#include "base/identifier.h"

#include <string.h>

static const char *const symbol_starts[] = {
    "\xc2",         /* U+0080 to U+00BF, with the no-break space */
    "\xc3\x97",     /* the multiplication sign */
    "\xe2",         /* U+2000 to U+2FFF: spaces, dashes, curly quotes, arrows and operators */
    "\xe3\x80",     /* U+3000 to U+303F: CJK punctuation */
    "\xef\xbb\xbf", /* the byte order mark */
    "\xef\xbc",     /* U+FF00 to U+FF3F: full-width punctuation and digits */
};

const char *find_foreign_symbol(const char *text, size_t size)
{
    for (size_t at = 0; at < size; at++)
        for (size_t i = 0; text[at] & 0x80 && i < sizeof symbol_starts / sizeof *symbol_starts; i++)
            if (strlen(symbol_starts[i]) <= size - at && !memcmp(text + at, symbol_starts[i], strlen(symbol_starts[i])))
                return text + at;
    return NULL;
}
