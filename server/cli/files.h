/* server/cli/files.h: the files that a command is given: this machine's, and URLs.
 *
 * The command has no network client. `python -m shaped` starts it with a socket, whose number is in SHAPED_URL_SOCKET,
 * and reads URLs for it. Without that, a URL is a fault that says so. */
#ifndef SHAPED_SERVER_CLI_FILES_H
#define SHAPED_SERVER_CLI_FILES_H

#include "api/files/lent_store.h"

/* A lent store, which lives until the job ends. */
struct store *command_store(struct context *ctx);

/* All of one file's bytes. */
struct file command_file(struct context *ctx, const char *path);

#endif
