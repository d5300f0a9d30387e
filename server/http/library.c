/* server/http/library.c: see base/late.h. */
#include "server/http/library.h"

#ifdef LIBMICROHTTPD_SONAME
struct microhttpd mhd;
#else
struct microhttpd mhd = {MICROHTTPD_FUNCTIONS(LATE_ADDRESS)};
#endif

void microhttpd_load(__attribute__((unused)) struct context *ctx)
{
#ifdef LIBMICROHTTPD_SONAME
    late_load(ctx, LIBMICROHTTPD_SONAME, (const char *const[]){MICROHTTPD_FUNCTIONS(LATE_NAME) NULL}, &mhd);
#endif
}
