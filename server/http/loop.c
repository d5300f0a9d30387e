/* server/http/loop.c: the event loop.
 *
 * The waiting is done here and libmicrohttpd is only ever run without a timeout: its own wait stalls when exactly
 * 128 connections are ready, and its own timeout lets a client drip bytes for ever. */
#include "server/http/loop.h"

#include "server/http/exchange.h"
#include "server/http/memo.h"
#include "server/http/metrics.h"
#include "server/runtime/engine.h"
#include "server/runtime/workers.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    /* A request that needs more steps than this, about a millisecond's worth, is done again on a worker. */
    LIGHT_WORK = 100000,
};

/* How long a stopping loop gives an idle connection to send the request that it may be about to. */
#define STOP_GRACE (TICK_MS * MILLISECOND)

/* How long a busy loop spares itself the system call that looks at its inbox. */
#define BUSY_SPELL (MILLISECOND / 2)

#ifndef POLLRDHUP
#define POLLRDHUP POLLHUP
#endif

struct message {
    void (*call)(void *argument); /* NULL for a new connection */
    void *argument;
    int64_t socket;
};

/* A pipe never splits or interleaves writes this small. */
static void send_message(struct loop *loop, struct message message)
{
    if (write(loop->inbox[1], &message, sizeof message) != sizeof message)
        abort();
}

void loop_post(struct loop *loop, void (*call)(void *argument), void *argument)
{
    send_message(loop, (struct message){call, argument});
}

void loop_adopt(struct loop *loop, int socket)
{
    loop->connections++;
    send_message(loop, (struct message){.socket = socket});
}

static void start_stopping(void *argument)
{
    struct loop *loop = argument;
    loop->stop_at = loop->now + STOP_GRACE;
}

void loop_stop(struct loop *loop)
{
    loop_post(loop, start_stopping, loop);
}

static void add_connection(struct loop *loop, int socket)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(socket, (struct sockaddr *)&peer, &size) == 0)
        mhd.MHD_add_connection(loop->daemon, socket, (struct sockaddr *)&peer, size);
    else
        close(socket);
    /* It was counted on its way here, and from now on its exchange counts it. */
    loop->connections--;
}

static void read_inbox(struct loop *loop)
{
    struct message messages[128];
    ssize_t size = read(loop->inbox[0], messages, sizeof messages);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *messages; i++) {
        if (messages[i].call)
            messages[i].call(messages[i].argument);
        else
            add_connection(loop, (int)messages[i].socket);
    }
}

/* libmicrohttpd then sees the connection end, and closes it. */
static void drop_late_clients(struct loop *loop)
{
    for (struct exchange *exchange = loop->exchanges; exchange; exchange = exchange->next)
        if (exchange->deadline < loop->now)
            shutdown(exchange->socket, SHUT_RDWR);
}

/* libmicrohttpd waits for edges, and takes a short read to mean that nothing is left. So when a client's last bytes and
 * its close arrive together, it never sees the close. Shutting a side that is shut already changes nothing, but makes
 * a new edge. */
static void point_out_closed_clients(struct loop *loop)
{
    for (struct exchange *exchange = loop->exchanges; exchange;) {
        struct pollfd watched[256];
        size_t count = 0;
        for (; exchange && count < COUNT(watched); exchange = exchange->next)
            watched[count++] = (struct pollfd){exchange->socket, POLLRDHUP};
        poll(watched, count, 0);
        for (size_t i = 0; i < count; i++)
            if (watched[i].revents & POLLRDHUP)
                shutdown(watched[i].fd, SHUT_RD);
    }
}

/* Waits for anything to happen, and deals with what is not libmicrohttpd's. */
static void look_around(struct loop *loop, int events, int timeout_ms)
{
    enum { EVENTS, INBOX, LINGERING };
    struct pollfd watched[LINGERING + MOST_LINGERING];
    watched[EVENTS] = (struct pollfd){events, POLLIN};
    watched[INBOX] = (struct pollfd){loop->inbox[0], POLLIN};
    size_t count = LINGERING + linger_watch(&loop->lingerers, watched + LINGERING);
    poll(watched, count, timeout_ms);
    loop->now = loop->looked_at = clock_now();

    linger_serve(&loop->lingerers, watched + LINGERING, loop->now);
    if (watched[INBOX].revents)
        read_inbox(loop);
}

static void take_turn(struct loop *loop, int events)
{
    MHD_UNSIGNED_LONG_LONG due;
    bool is_busy = loop->has_replied || mhd.MHD_get_timeout(loop->daemon, &due) == MHD_YES;
    loop->has_replied = false;
    loop->now = clock_now();
    if (!is_busy || loop->now - loop->looked_at > BUSY_SPELL)
        look_around(loop, events, is_busy ? 0 : TICK_MS);
    mhd.MHD_run(loop->daemon);
}

static bool is_finished(const struct loop *loop)
{
    return loop->stop_at && !loop->in_flight && (!loop->connections || loop->now >= loop->stop_at);
}

static void *run(void *argument)
{
    struct loop *loop = argument;
    loop->ctx = engine_open();
    loop->ctx->work_allowed = LIGHT_WORK;
    int events = mhd.MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    for (int64_t next_tick = 0; !is_finished(loop);) {
        take_turn(loop, events);
        if (loop->now >= next_tick) {
            drop_late_clients(loop);
            point_out_closed_clients(loop);
            next_tick = loop->now + TICK_MS * MILLISECOND;
        }
    }
    mhd.MHD_stop_daemon(loop->daemon);
    linger_end(&loop->lingerers);
    engine_close();
    loop->has_ended = true;
    return NULL;
}

struct loop *loop_start(struct service *service)
{
    const struct settings *settings = &service->settings;
    struct loop *loop = required(calloc(1, sizeof *loop));
    loop->service = service;
    required_descriptor(pipe(loop->inbox));
    loop->tallies = tallies_new(service);
    loop->memo = settings->memo ? memo_new(settings->memo / settings->threads) : NULL;
    // clang-format off
    loop->daemon = required(mhd.MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, exchange_handle, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, exchange_connection_changed, loop,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->max_connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_END));
    // clang-format on
    required(thread_start(&loop->thread, run, loop));
    return loop;
}

void loop_free(struct loop *loop)
{
    close(loop->inbox[0]);
    close(loop->inbox[1]);
    memo_free(loop->memo);
    free(loop->tallies);
    free(loop);
}
