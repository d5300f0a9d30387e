/* server/runtime/local_files.h: asking a query whose request names files on this machine. The daemon never does. */
#ifndef SHAPED_SERVER_RUNTIME_LOCAL_FILES_H
#define SHAPED_SERVER_RUNTIME_LOCAL_FILES_H

#include "api/query.h"

/* Answers within the current job. Relative paths start from `folder`; if that is NULL, from the working directory,
 * and then "-" is standard input. */
struct reply ask_with_files(struct context *ctx, const char *query, json_t *request, const char *folder);

/* A new {"file": path}. Fails if the path is not UTF-8. */
json_t *file_reference(struct context *ctx, const char *path);

#endif
