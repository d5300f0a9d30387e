/* server/http/address.c: resolving, listening and connecting. */
#include "server/http/address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static struct address unix_address(struct context *ctx, const char *path)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof name.sun_path)
        fail(ctx, "a socket's path must have 1 to %zu bytes", sizeof name.sun_path - 1);
    memcpy(name.sun_path, path, strlen(path) + 1);
    struct address address = {.size = sizeof name, .path = path};
    memcpy(&address.storage, &name, sizeof name);
    return address;
}

struct address address_from_options(const struct invocation *call)
{
    struct context *ctx = call->ctx;
    const char *path = option_value(call, "socket"), *host = option_value(call, "host");
    if (path)
        return unix_address(ctx, path);
    if (host[0] == '[' && host[strlen(host) - 1] == ']')
        host = scratch_string(ctx, host + 1, strlen(host) - 2);
    const char *port = formatted(ctx, "%d", (int)option_number(call, "port", 0, UINT16_MAX));
    struct addrinfo *found;
    int error = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error)
        fail(ctx, "cannot find the host \"%.80s\": %s", host, gai_strerror(error));
    struct address address = {.size = found->ai_addrlen};
    memcpy(&address.storage, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return address;
}

const char *address_text(struct context *ctx, const struct address *address)
{
    if (address->path)
        return formatted(ctx, "unix:%s", address->path);
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo((const struct sockaddr *)&address->storage, address->size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return formatted(ctx, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

/* Closes the socket, if there is one, keeping errno. */
static int abandon(int descriptor)
{
    int error = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = error;
    return -1;
}

int address_connect(const struct address *address, int seconds)
{
    struct timeval timeout = {.tv_sec = seconds};
    int client = socket(address->storage.ss_family, SOCK_STREAM, 0);
    if (client < 0 || setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        connect(client, (const struct sockaddr *)&address->storage, address->size) != 0)
        return abandon(client);
    return client;
}

/* A daemon that was killed leaves its socket's file behind. */
static void remove_if_stale(const struct address *address)
{
    struct stat status;
    if (lstat(address->path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int client = address_connect(address, 1);
    if (client >= 0)
        close(client);
    else if (errno == ECONNREFUSED)
        unlink(address->path);
}

static int open_listener(struct address *address)
{
    static const int on = 1, off = 0;
    struct sockaddr *name = (struct sockaddr *)&address->storage;
    int listener = socket(name->sa_family, SOCK_STREAM, 0);
    if (listener < 0)
        return -1;
    fcntl(listener, F_SETFL, O_NONBLOCK);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (name->sa_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(listener, name, address->size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, name, &address->size) != 0)
        return abandon(listener);
    return listener;
}

int address_listen(struct context *ctx, struct address *address)
{
    if (address->path)
        remove_if_stale(address);
    int listener = open_listener(address), error = errno;
    if (listener < 0)
        fail(ctx, "cannot listen on %s: %s%s", address_text(ctx, address), strerror(error),
             error == EADDRINUSE && !address->path ? "; choose another with --port" : "");
    return listener;
}
