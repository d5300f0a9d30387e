/* server/cli/commands/serve.c: `shaped serve`, the daemon's options. */
#include "api/files/local_store.h"
#include "api/files/piped.h"
#include "server/cli/output.h"
#include "server/http/address.h"
#include "server/http/service.h"
#include "server/runtime/cores.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>

/* The file's one word, copied so that the file may be replaced while the daemon runs. */
static struct file read_token(struct context *ctx, const char *path)
{
    struct file file = local_file(ctx, path);
    const char *start = file.bytes + (has_bom(file.bytes, file.size) ? 3 : 0), *end = file.bytes + file.size;
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    const char *at = start;
    while (at < end && isgraph((unsigned char)*at))
        at++;
    if (start == end || at < end)
        fail(ctx, "%s must hold one token of printable ASCII, with no spaces", path_shown(path));
    return (struct file){scratch_copy(ctx, start, (size_t)(end - start)), (size_t)(end - start)};
}

/* NULL if it is not given. A mistyped folder should stop the start, and not each request. */
static const char *folder_option(const struct invocation *call, const char *name)
{
    const char *path = option_value(call, name);
    DIR *folder = path ? opendir(path) : NULL;
    if (path && !folder)
        fail(call->ctx, "--%s needs a folder, and cannot open %s: %s", name, path, strerror(errno));
    if (folder)
        closedir(folder);
    return path;
}

static size_t bytes_option(const struct invocation *call, const char *name, int64_t least)
{
    return (size_t)option_number(call, name, least, INT64_C(1) << 40);
}

static int64_t seconds_option(const struct invocation *call, const char *name, int64_t least)
{
    enum { DAY = 86400 };
    return option_number(call, name, least, DAY) * SECOND;
}

static struct settings read_settings(const struct invocation *call)
{
    const char *token_file = option_value(call, "token-file"), *spool = folder_option(call, "spool");
    return (struct settings){
        .threads = thread_count(call),
        .max_connections = (size_t)option_number(call, "max-connections", 1, 1 << 20),
        .max_body = bytes_option(call, "max-body", 1),
        .max_upload = bytes_option(call, "max-upload", 1),
        .max_memory = bytes_option(call, "max-memory", 1 << 20),
        .max_spool = bytes_option(call, "max-spool", 0),
        .memo = bytes_option(call, "memo", 0),
        .request_timeout = seconds_option(call, "request-timeout", 1),
        .idle_timeout = seconds_option(call, "idle-timeout", 1),
        .drain_delay = seconds_option(call, "drain-delay", 0),
        .drain_timeout = seconds_option(call, "drain-timeout", 1),
        .token = token_file ? read_token(call->ctx, token_file) : (struct file){0},
        .root = folder_option(call, "root"),
        .spool = spool ? spool : temporary_folder(),
        .access_log = option_given(call, "access-log"),
    };
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    struct settings settings = read_settings(call);
    struct address address = address_from_options(call);
    service_prepare(ctx);
    int listener = address_listen(ctx, &address);
    fprintf(stderr, "shaped " SHAPED_VERSION " is serving on %s with %zu thread%s\n",
            visible(ctx, address_text(ctx, &address)), settings.threads, settings.threads == 1 ? "" : "s");
    service_run(&settings, listener, address.path);
    return EXIT_YES;
}

const struct command command_serve = {
    .name = "serve",
    .summary = "Answer queries over HTTP",
    .options = OPTIONS(
        ADDRESS_OPTIONS, THREADS_OPTION, {"token-file", "FILE", "require the bearer token that this file holds"},
        {"root", "FOLDER", "let requests name the files under this folder"},
        {"spool", "FOLDER", "where large forms wait, in place of $TMPDIR or /var/tmp"},
        {"access-log", NULL, "print a line of JSON for each request"},
        {"max-body", "BYTES", "the largest JSON request", "32M"},
        {"max-upload", "BYTES", "the largest batch, or model file that is a whole body", "256M"},
        {"max-memory", "BYTES", "memory for all requests in flight", "1G"},
        {"max-spool", "BYTES", "disk for all large forms in flight; 0 writes no file", "64G"},
        {"max-connections", "N", "open connections; further clients wait", "16384"},
        {"memo", "BYTES", "memory for answers to repeated requests; 0 turns the memo off", "16M"},
        {"request-timeout", "SECONDS", "how long a client may stall in sending or reading", "30"},
        {"idle-timeout", "SECONDS", "how long a connection may wait between requests", "75"},
        {"drain-delay", "SECONDS", "how long to go on accepting after SIGTERM, with /readyz failing", "0"},
        {"drain-timeout", "SECONDS", "how long requests in flight then have to finish", "20"}),
    .details = "POST a request to /v1/NAME. GET /v1 lists the queries, and / is a page for trying them.\n"
               "Each option has a variable, such as SHAPED_MAX_BODY for --max-body. Sizes may end in K, M or G.",
    .examples = FIELDS("shaped serve", "curl localhost:8080/v1/unify -d '{\"types\":[\"f32[2,3]\",\"f32[4,3]\"]}'",
                       "curl localhost:8080/v1/compat -F old=@a.onnx -F new=@b.onnx", "shaped serve --root /models",
                       "shaped serve --host :: --port 9000 --token-file token.txt --access-log"),
    .reads_environment = true,
    .run = run,
};
