/* server/runtime/outlet.c: two buffers, of which one fills while the other is written. */
#include "server/runtime/outlet.h"

#include "server/runtime/buffer.h"
#include "server/runtime/engine.h"
#include "server/runtime/workers.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_WAITING = 2 << 20,
    /* The pause between rounds of writing, so that a busy daemon does not wake the thread for each line. */
    GATHERING_MS = 5,
};

struct outlet {
    int descriptor;
    pthread_t thread;
    atomic_size_t dropped;
    struct buffer writing; /* the thread's alone */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t filled, emptied;
    struct buffer waiting;
    bool is_writing, is_closing;
};

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written < 0) {
            poll(&(struct pollfd){descriptor, POLLOUT}, 1, -1);
            continue;
        }
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

/* A pipe takes up to PIPE_BUF bytes whole or not at all, so its reader never gets half a line. */
static void write_lines(struct outlet *outlet)
{
    const char *end = outlet->writing.data + outlet->writing.size;
    for (const char *start = outlet->writing.data, *stop = start; start < end; start = stop) {
        size_t lines = 0;
        for (const char *last; stop < end && (last = memchr(stop, '\n', (size_t)(end - stop)));
             stop = last + 1, lines++)
            if (lines && last - start >= PIPE_BUF)
                break;
        if (!write_all(outlet->descriptor, start, (size_t)(stop - start)))
            outlet->dropped += lines;
    }
    outlet->writing.size = 0;
}

static void *run(void *argument)
{
    struct outlet *outlet = argument;
    pthread_mutex_lock(&outlet->lock);
    while (!outlet->is_closing) {
        outlet->is_writing = outlet->waiting.size;
        if (!outlet->is_writing) {
            pthread_cond_broadcast(&outlet->emptied);
            pthread_cond_wait(&outlet->filled, &outlet->lock);
            continue;
        }
        struct buffer empty = outlet->writing;
        outlet->writing = outlet->waiting;
        outlet->waiting = empty;
        pthread_mutex_unlock(&outlet->lock);
        write_lines(outlet);
        poll(NULL, 0, GATHERING_MS);
        pthread_mutex_lock(&outlet->lock);
    }
    pthread_mutex_unlock(&outlet->lock);
    return NULL;
}

struct outlet *outlet_open(int descriptor)
{
    struct outlet *outlet = required(calloc(1, sizeof *outlet));
    outlet->descriptor = descriptor;
    pthread_mutex_init(&outlet->lock, NULL);
    pthread_cond_init(&outlet->filled, NULL);
    pthread_cond_init(&outlet->emptied, NULL);
    required(thread_start(&outlet->thread, run, outlet));
    return outlet;
}

void outlet_put(struct outlet *outlet, const char *line, size_t size)
{
    pthread_mutex_lock(&outlet->lock);
    if (outlet->waiting.size + size > MOST_WAITING || !buffer_add(&outlet->waiting, line, size))
        outlet->dropped++;
    pthread_cond_signal(&outlet->filled);
    pthread_mutex_unlock(&outlet->lock);
}

size_t outlet_dropped(struct outlet *outlet)
{
    return outlet ? outlet->dropped : 0;
}

bool outlet_flush(struct outlet *outlet)
{
    if (!outlet)
        return true;
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec++;
    int late = 0;
    pthread_mutex_lock(&outlet->lock);
    while (!late && (outlet->is_writing || outlet->waiting.size))
        late = pthread_cond_timedwait(&outlet->emptied, &outlet->lock, &end);
    pthread_mutex_unlock(&outlet->lock);
    return !late;
}

void outlet_close(struct outlet *outlet)
{
    if (!outlet)
        return;
    if (!outlet_flush(outlet)) {
        pthread_detach(outlet->thread);
        return;
    }
    pthread_mutex_lock(&outlet->lock);
    outlet->is_closing = true;
    pthread_cond_signal(&outlet->filled);
    pthread_mutex_unlock(&outlet->lock);
    pthread_join(outlet->thread, NULL);
    pthread_cond_destroy(&outlet->filled);
    pthread_cond_destroy(&outlet->emptied);
    pthread_mutex_destroy(&outlet->lock);
    buffer_free(&outlet->waiting);
    buffer_free(&outlet->writing);
    free(outlet);
}
