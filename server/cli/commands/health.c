/* server/cli/commands/health.c: `shaped health`, a probe for images that have no shell and no curl. */
#include "server/cli/output.h"
#include "server/http/address.h"

#include <errno.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3 };

/* Returns NULL if the daemon is ready, or why not. */
static const char *probe(const struct address *address)
{
    static const char request[] = "GET /readyz HTTP/1.0\r\n\r\n";
    char status_line[sizeof "HTTP/1.1 200"] = "";
    int client = address_connect(address, PATIENCE_SECONDS);
    if (client < 0)
        return strerror(errno);
    bool answered = send(client, request, strlen(request), MSG_NOSIGNAL) > 0 &&
                    recv(client, status_line, sizeof status_line - 1, MSG_WAITALL) > 0;
    close(client);
    if (!answered)
        return "it does not answer";
    return strstr(status_line, " 200") ? NULL : "/readyz does not answer 200";
}

static int run(struct invocation *call)
{
    struct address address = address_from_options(call);
    const char *trouble = probe(&address), *where = address_text(call->ctx, &address);
    if (trouble)
        print_line(call->ctx, STYLE_NO, formatted(call->ctx, "%s is not ready: %s", where, trouble));
    else
        print_line(call->ctx, STYLE_YES, formatted(call->ctx, "%s is ready", where));
    return trouble ? EXIT_NO : EXIT_YES;
}

const struct command command_health = {
    .name = "health",
    .summary = "Say whether a daemon is ready",
    .options = OPTIONS(ADDRESS_OPTIONS),
    .details = "Exits 0 if GET /readyz answers 200, and 1 if not. It reads the same SHAPED_* variables as serve.",
    .reads_environment = true,
    .run = run,
};
