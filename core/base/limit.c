/* base/limit.c: the limits as data, for messages and listings. */
#include "base/limit.h"

#define X(identifier, name, most, counted) {name, most, counted},
const struct limit_row limit_rows[LIMIT_COUNT] = {LIMITS(X)};
