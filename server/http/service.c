/* server/http/service.c: the main thread: starting, accepting and draining. */
#include "server/http/service.h"

#include "server/http/loop.h"
#include "server/http/routes.h"
#include "server/runtime/engine.h"
#include "server/runtime/heap.h"
#include "server/runtime/outlet.h"
#include "server/runtime/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

size_t service_connections(const struct service *service)
{
    size_t count = 0;
    for (size_t i = 0; i < service->settings.threads; i++)
        count += service->loops[i]->connections;
    return count;
}

static struct loop *least_loaded(const struct service *service)
{
    struct loop *least = service->loops[0];
    for (size_t i = 1; i < service->settings.threads; i++)
        if (service->loops[i]->connections < least->connections)
            least = service->loops[i];
    return least;
}

/* Returns false if clients may have been left waiting, for want of room or of descriptors. */
static bool accept_waiting(struct service *service, int listener)
{
    enum { MOST_AT_ONCE = 4096 };
    for (int i = 0; i < MOST_AT_ONCE && service_connections(service) < service->settings.max_connections; i++) {
        int socket = accept(listener, NULL, NULL);
        if (socket < 0)
            return errno == EAGAIN;
        fcntl(socket, F_SETFL, O_NONBLOCK);
        loop_adopt(least_loaded(service), socket);
    }
    return false;
}

/* A pipe that gets a byte for each signal to stop. */
static int signalled[2];

static void note_signal(__attribute__((unused)) int number)
{
    int error = errno;
    __attribute__((unused)) ssize_t written = write(signalled[1], "", 1);
    errno = error;
}

/* Accepts until `end`, or until a signal comes. */
static void accept_until(struct service *service, int listener, int64_t end)
{
    enum { TICK_MS = 1000, BACK_OFF_MS = 10 };
    int64_t trimmed = clock_now();
    for (int64_t now; (now = clock_now()) < end;) {
        bool has_room = accept_waiting(service, listener);
        struct pollfd watched[] = {{signalled[0], POLLIN}, {listener, POLLIN}};
        int wait = has_room && end - now > TICK_MS * MILLISECOND ? TICK_MS : BACK_OFF_MS;
        if (poll(watched, has_room ? 2 : 1, wait) > 0 && watched[0].revents && read(signalled[0], &(char){0}, 1) > 0)
            return;
        if (now - trimmed > 2 * SECOND && service->budget.used == 0) {
            heap_trim();
            trimmed = now;
        }
    }
}

/* Threads that start while they are blocked keep them so, and are never interrupted. */
static void hold_signals(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(how, &signals, NULL);
}

void service_prepare(struct context *ctx)
{
    microhttpd_load(ctx);
    if (mhd.MHD_is_feature_supported(MHD_FEATURE_EPOLL) != MHD_YES)
        fail(ctx, "the daemon needs epoll, which only Linux has; the other commands work here");
    hold_signals(SIG_BLOCK);
    required_descriptor(pipe(signalled));
    fcntl(signalled[1], F_SETFL, O_NONBLOCK);
    struct sigaction noting = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &noting, NULL);
    sigaction(SIGINT, &noting, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void allow_most_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* Standard error may be the same full pipe as the access log. */
static _Noreturn void give_up_draining(struct service *service)
{
    outlet_flush(service->access_log);
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0)
        fputs("shaped: requests were still in flight at the drain timeout\n", stderr);
    _exit(EXIT_FAILURE);
}

static void stop_loops(struct service *service)
{
    int64_t end = clock_now() + service->settings.drain_timeout;
    for (size_t i = 0; i < service->settings.threads; i++)
        loop_stop(service->loops[i]);
    for (size_t i = 0; i < service->settings.threads; i++) {
        while (!service->loops[i]->has_ended) {
            if (clock_now() >= end)
                give_up_draining(service);
            nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        }
        pthread_join(service->loops[i]->thread, NULL);
    }
}

void service_run(const struct settings *settings, int listener, const char *socket_path)
{
    struct service service = {
        .settings = *settings,
        .budget = {.most = settings->max_memory, .limit = "max_memory"},
        .spool_budget = {.most = settings->max_spool, .limit = "max_spool"},
    };
    allow_most_descriptors();
    routes_open(&service);
    /* With two, one heavy request does not hold up a small batch or file. */
    service.workers = workers_new(settings->threads > 1 ? settings->threads : 2, &service.budget);
    service.access_log = settings->access_log ? outlet_open(STDOUT_FILENO) : NULL;
    service.loops = required(calloc(settings->threads, sizeof *service.loops));
    for (size_t i = 0; i < settings->threads; i++)
        service.loops[i] = loop_start(&service);

    hold_signals(SIG_UNBLOCK);
    accept_until(&service, listener, INT64_MAX);

    service.draining = true;
    accept_until(&service, listener, clock_now() + settings->drain_delay);
    hold_signals(SIG_BLOCK);
    accept_waiting(&service, listener);
    if (socket_path)
        unlink(socket_path);
    close(listener);
    stop_loops(&service);

    workers_free(service.workers);
    outlet_close(service.access_log);
    for (size_t i = 0; i < settings->threads; i++)
        loop_free(service.loops[i]);
    free(service.loops);
    routes_close(&service);
}
