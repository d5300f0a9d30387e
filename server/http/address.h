/* server/http/address.h: where the daemon listens, as the options of `serve` and `health` give it. */
#ifndef SHAPED_SERVER_HTTP_ADDRESS_H
#define SHAPED_SERVER_HTTP_ADDRESS_H

#include "server/cli/command.h"

#include <sys/socket.h>

// clang-format off
#define ADDRESS_OPTIONS \
    {"host", "ADDRESS", "an IPv4 or IPv6 address; :: is every address of both", "127.0.0.1"}, \
    {"port", "N", "the TCP port", "8080"}, \
    {"socket", "FILE", "a Unix socket, in place of the host and port", NULL}
// clang-format on

struct address {
    struct sockaddr_storage storage;
    socklen_t size;
    const char *path; /* NULL unless it is a Unix socket */
};

/* Each of these fails with the address and the system's reason. */
struct address address_from_options(const struct invocation *call);

/* Returns a listening socket that does not block. Port 0 becomes the port that the system chose. */
int address_listen(struct context *ctx, struct address *address);

/* Returns a connected socket whose calls give up after `seconds`, or -1 with errno set. It never fails. */
int address_connect(const struct address *address, int seconds);

/* "http://127.0.0.1:8080", "http://[::1]:8080" or "unix:PATH" */
const char *address_text(struct context *ctx, const struct address *address);

#endif
