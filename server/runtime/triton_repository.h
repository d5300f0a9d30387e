/* server/runtime/triton_repository.h: checking a Triton model repository on disk. */
#ifndef SHAPED_SERVER_RUNTIME_TRITON_REPOSITORY_H
#define SHAPED_SERVER_RUNTIME_TRITON_REPOSITORY_H

#include "server/cli/check_report.h"

/* Whether `shaped check` should take the path for Triton's: a folder, or a file named config.pbtxt. */
bool is_triton_path(const char *path);

/* Adds a result for each model, in the order of their names. The path is a repository; or one model's folder or
 * config.pbtxt, which adds that model and then its steps. Fails only if a folder or a config cannot be opened, or on a
 * limit. */
void triton_check_repository(struct context *ctx, const char *path, check_report *report);

#endif
