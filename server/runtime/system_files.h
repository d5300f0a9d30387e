/* server/runtime/system_files.h: what the kernel says of this process. */
#ifndef SHAPED_SERVER_RUNTIME_SYSTEM_FILES_H
#define SHAPED_SERVER_RUNTIME_SYSTEM_FILES_H

#include "base/context.h"

/* The text of a short file under /proc or /sys, or "" if it cannot be read. */
const char *system_file_text(struct context *ctx, const char *path);

#endif
