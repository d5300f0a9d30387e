/* api/json/doubt.h: the members of an answer that is not yes for one reason. */
#ifndef SHAPED_API_JSON_DOUBT_H
#define SHAPED_API_JSON_DOUBT_H

#include "api/json/answer.h"

/* Writes what put_why() does, and for UNKNOWN also `unchecked`. Returns the verdict. */
static inline enum truth put_doubt(struct text *out, enum truth verdict, const struct why *why)
{
    put_why(out, why);
    if (verdict == UNKNOWN) {
        put_open(out, "unchecked", '[');
        put_open(out, NULL, '{');
        put_why(out, why);
        put_close(out, '}');
        put_close(out, ']');
    }
    return verdict;
}

#endif
