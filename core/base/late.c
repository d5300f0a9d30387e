/* base/late.c: dlopen() under a lock. A library is never unloaded. */
#include "base/late.h"

#include <dlfcn.h>
#include <pthread.h>

/* The first function is set last, since it shows that all are. */
static bool fill(const char *soname, const char *const *names, void **functions)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 1; library && names[i]; i++)
        if (!(functions[i] = dlsym(library, names[i])))
            return false;
    return library && (functions[0] = dlsym(library, names[0]));
}

void late_load(struct context *ctx, const char *soname, const char *const *names, void *functions)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool loaded = *(void **)functions || fill(soname, names, functions);
    pthread_mutex_unlock(&lock);
    if (!loaded)
        fail(ctx, "this needs the library %s, which cannot be loaded (%s); install it", soname, dlerror());
}
