/* server/runtime/workers.h: threads that run tasks in the order they come, each with a context of its own. */
#ifndef SHAPED_SERVER_RUNTIME_WORKERS_H
#define SHAPED_SERVER_RUNTIME_WORKERS_H

#include "server/runtime/budget.h"

#include <pthread.h>

/* The first member of whatever describes the work. The workers do not touch it once `run` has been called. */
struct task {
    void (*run)(struct task *task, struct context *ctx);
    struct task *next;
};

/* One thread at once, and up to `most` as they are needed and the system allows. Their jobs are rationed by the
 * budget, unless that is NULL. Call it before starting any other thread. */
struct workers *workers_new(size_t most, struct budget *budget);

/* Any thread may call it. */
void workers_submit(struct workers *workers, struct task *task);

/* Waits for every task. */
void workers_free(struct workers *workers);

/* Starts a thread with a stack that the deepest request fits in. Returns `thread`, or NULL with errno set. */
pthread_t *thread_start(pthread_t *thread, void *(*body)(void *), void *argument);

#endif
