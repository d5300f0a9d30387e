/* server/runtime/input.h: the files that a command reads. The path "-" is standard input. */
#ifndef SHAPED_SERVER_RUNTIME_INPUT_H
#define SHAPED_SERVER_RUNTIME_INPUT_H

#include "api/request.h"

/* The file's bytes, which live until the job ends and have no NUL after them. A regular file is mapped, so only the
 * pages touched are read; a pipe is read to its end. Fails with the path and the system's reason. */
struct file input_read(struct context *ctx, const char *path);

/* A descriptor for reading, which the caller closes. Fails as input_read() does. */
int input_open(struct context *ctx, const char *path);

/* Fails with the path and the reason that `error`, an errno, stands for. */
_Noreturn void input_fail(struct context *ctx, const char *path, int error);

/* The path as messages give it. */
const char *input_name(const char *path);

bool is_directory(const char *path);

/* The text of a short file under /proc or /sys, or "" if it cannot be read. */
const char *system_file_text(struct context *ctx, const char *path);

#endif
