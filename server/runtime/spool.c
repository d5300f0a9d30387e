/* server/runtime/spool.c: a temporary file that is unlinked as soon as it is made. */
#include "server/runtime/spool.h"
#include "api/files/local_store.h"

#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct spool {
    struct task freeing;
    struct source source;
    int descriptor;
    struct budget *budget;
    size_t charged;
};

static const char *read_back(const struct source *source, uint64_t offset, void *into, size_t size)
{
    const struct spool *spool = (const struct spool *)((const char *)source - offsetof(struct spool, source));
    return read_exactly(spool->descriptor, offset, into, size) ? NULL
                                                               : "the daemon cannot read the form back from its disk";
}

struct spool *spool_new(const char *folder, struct budget *budget)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/shaped-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    struct spool *spool = malloc(sizeof *spool);
    if (spool)
        *spool = (struct spool){.source.read = read_back, .descriptor = descriptor, .budget = budget};
    else
        close(descriptor);
    return spool;
}

int spool_add(struct spool *spool, const char *bytes, size_t size)
{
    if (!budget_take(spool->budget, size)) {
        /* At once, or uploads that are growing together would all be refused while this one is freed. */
        budget_give(spool->budget, spool->charged);
        spool->charged = 0;
        return SPOOL_OVER_BUDGET;
    }
    spool->charged += size;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(spool->descriptor, bytes + done, size - done);
        if (written < 0)
            return errno;
        done += (size_t)written;
    }
    spool->source.size += size;
    return 0;
}

const struct source *spool_source(const struct spool *spool)
{
    return &spool->source;
}

void spool_free(struct spool *spool)
{
    if (!spool)
        return;
    close(spool->descriptor);
    budget_give(spool->budget, spool->charged);
    free(spool);
}

static void free_on_worker(struct task *task, struct context *ctx)
{
    (void)ctx;
    spool_free((struct spool *)task);
}

void spool_free_later(struct spool *spool, struct workers *workers)
{
    if (!spool)
        return;
    spool->freeing.run = free_on_worker;
    workers_submit(workers, &spool->freeing);
}
