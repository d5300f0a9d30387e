/* base/late.h: libraries that are loaded when they are first needed.
 *
 * libzip and libmicrohttpd bring TLS and cipher libraries with them, and loading those takes several times as long as a
 * whole small command. late.mk defines LIBZIP_SONAME and LIBMICROHTTPD_SONAME where it can, and otherwise links the
 * library as usual.
 *
 * A user lists the functions in a macro, `#define FUNCTIONS(X) X(zip_fread) X(zip_fclose)`, and calls them through a
 * `struct { FUNCTIONS(LATE_MEMBER) }`. */
#ifndef SHAPED_BASE_LATE_H
#define SHAPED_BASE_LATE_H

#include "base/context.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations and lists
#define LATE_MEMBER(function) __typeof__(function) *function;
#define LATE_NAME(function) #function,
#define LATE_ADDRESS(function) function,
// NOLINTEND(bugprone-macro-parentheses)

/* Fills that struct, unless it has been filled, from the names in its order, which end with NULL. Any thread may call
 * it. Fails if the library cannot be loaded. */
void late_load(struct context *ctx, const char *soname, const char *const *names, void *functions);

#endif
