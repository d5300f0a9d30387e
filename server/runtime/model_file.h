/* server/runtime/model_file.h: whatever a path on the command line may name, as an interface. The daemon never calls
 * this. */
#ifndef SHAPED_SERVER_RUNTIME_MODEL_FILE_H
#define SHAPED_SERVER_RUNTIME_MODEL_FILE_H

#include "api/request.h"
#include "formats/interface.h"

struct model_file {
    struct interface interface;
    struct file file; /* mapped until the job ends; `bytes` is NULL for shards and for a saved interface */
};

/* Reads a model file, an .mlpackage, a folder of shards or its index, or a saved interface; "-" is standard input.
 * Names of dimensions belong to the current scope. A fault's message starts with the path. */
struct model_file model_file_load(struct request *request, const char *path);

/* The same, for a path that is no folder and whose bytes have been read already. */
struct model_file model_file_from(struct request *request, const char *path, struct file file);

/* For reading many: one model file and nothing else, whose pages are given back at once. Faults lack the path. */
struct interface model_file_interface(struct context *ctx, const char *path);

#endif
