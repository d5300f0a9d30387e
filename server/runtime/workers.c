/* server/runtime/workers.c: one queue under one lock. */
#include "server/runtime/workers.h"

#include "server/runtime/engine.h"
#include "server/runtime/heap.h"

#include <errno.h>
#include <stdlib.h>

enum {
    STACK_SIZE = 8 << 20,
    /* What a worker may keep of its types while it waits for a task. */
    MOST_KEPT = 4 << 20,
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct task *first, **end;
    size_t unfinished, started, most;
    struct budget *budget;
    bool closing;
    pthread_t threads[];
};

pthread_t *thread_start(pthread_t *thread, void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    errno = error;
    return error ? NULL : thread;
}

static void *work(void *argument)
{
    struct workers *workers = argument;
    struct context *ctx = engine_open();
    if (workers->budget)
        engine_ration(workers->budget);
    pthread_mutex_lock(&workers->lock);
    while (workers->first || !workers->closing) {
        struct task *task = workers->first;
        if (!task) {
            pthread_cond_wait(&workers->changed, &workers->lock);
            continue;
        }
        if (!(workers->first = task->next))
            workers->end = &workers->first;
        pthread_mutex_unlock(&workers->lock);
        task->run(task, ctx);
        if (ctx->lasting.held > MOST_KEPT)
            context_forget(ctx);
        else
            context_restart(ctx);
        pthread_mutex_lock(&workers->lock);
        workers->unfinished--;
    }
    pthread_mutex_unlock(&workers->lock);
    engine_close();
    return NULL;
}

struct workers *workers_new(size_t most, struct budget *budget)
{
    heap_share_under_a_cap();
    struct workers *workers = required(calloc(1, sizeof *workers + most * sizeof(pthread_t)));
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->changed, NULL);
    workers->end = &workers->first;
    workers->most = most;
    workers->budget = budget;
    required(thread_start(&workers->threads[workers->started++], work, workers));
    return workers;
}

void workers_submit(struct workers *workers, struct task *task)
{
    task->next = NULL;
    pthread_mutex_lock(&workers->lock);
    *workers->end = task;
    workers->end = &task->next;
    if (++workers->unfinished > workers->started && workers->started < workers->most)
        workers->started += thread_start(&workers->threads[workers->started], work, workers) != NULL;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->changed);
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->changed);
    for (size_t i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
