/* base/identifier.h: characters past ASCII that a bare name may not hold. */
#ifndef SHAPED_BASE_IDENTIFIER_H
#define SHAPED_BASE_IDENTIFIER_H

#include <stddef.h>

/* The first space, punctuation mark or symbol past ASCII in this UTF-8 text, or NULL. Text pasted from a page has
 * them in place of plain ones, and one taken for part of a name would make a size into a name without a word. */
const char *find_foreign_symbol(const char *text, size_t size);

#endif
