/* server/http/loop.h: a thread that runs one libmicrohttpd daemon over the connections dealt to it.
 *
 * Only that thread touches its connections. Other threads reach it through loop_post(). */
#ifndef SHAPED_SERVER_HTTP_LOOP_H
#define SHAPED_SERVER_HTTP_LOOP_H

#include "server/http/library.h"
#include "server/http/linger.h"
#include "server/http/service.h"

#include <pthread.h>

/* What a connection has for its request's headers, and for reading and writing. */
enum { CONNECTION_MEMORY = 16 << 10 };

struct loop {
    struct service *service;
    pthread_t thread;
    int inbox[2]; /* a pipe */
    atomic_size_t connections;
    atomic_bool has_ended; /* so joining the thread will not wait */
    struct tally *tallies; /* see metrics.h */

    /* The rest is the thread's alone. */
    struct context *ctx;
    struct MHD_Daemon *daemon;
    struct memo *memo;          /* NULL if it is off */
    struct exchange *exchanges; /* a list */
    struct lingerers lingerers;
    size_t in_flight;  /* requests and streams, which stopping waits for */
    int64_t now;       /* as of this turn of the loop */
    int64_t looked_at; /* when it last looked at its inbox */
    bool has_replied;  /* in this turn, so another request is likely to be waiting */
    int64_t stop_at;   /* 0 until it is told to stop */
};

struct loop *loop_start(struct service *service);

/* Has the loop's thread run `call(argument)`. It is for other threads only. */
void loop_post(struct loop *loop, void (*call)(void *argument), void *argument);

/* Gives the loop a newly accepted socket. */
void loop_adopt(struct loop *loop, int socket);

/* Has the thread end once nothing is in flight. */
void loop_stop(struct loop *loop);

/* The thread must have been joined. */
void loop_free(struct loop *loop);

#endif
