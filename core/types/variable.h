/* types/variable.h: which words are type variables. The parser and the printers must agree on it. */
#ifndef SHAPED_TYPES_VARIABLE_H
#define SHAPED_TYPES_VARIABLE_H

#include <stdbool.h>
#include <stddef.h>

/* `t`, `t1` and `tVal`, as schemas have them, or `T`, `K` or `V` with any digits. Others need `TypeVar("name")`. */
bool variable_is_bare(const char *name, size_t size);

#endif
