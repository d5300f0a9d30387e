/* api/json/named_files.h: files inside a request: {"base64": ...} anywhere, and {"file": PATH} where a door allows it.
 *
 * This layer opens nothing. The command line lends a request the means to; the daemon never does. */
#ifndef SHAPED_API_JSON_NAMED_FILES_H
#define SHAPED_API_JSON_NAMED_FILES_H

#include "api/request.h"
#include "formats/interface.h"

/* Both functions fail with the path in the message. */
struct named_files {
    /* The bytes of a file, which are NULL for a folder. A second call gives the same ones, even from a pipe. */
    struct file (*read)(struct request *request, const char *path);

    /* The interface of a model, a folder of shards or a saved interface. Sets `*model` to a model file's bytes. */
    struct interface (*load)(struct request *request, const char *path, struct file *model);
};

/* Whether the field is an object with "base64" or "file". */
bool holds_file(struct field field);

/* The path in {"file": PATH}, or NULL if there is none. Fails if this request may not name files. */
const char *read_path(struct request *request, struct field object);

/* The bytes that an object's "base64" or "file" gives. Its other keys are the caller's to check. */
struct file read_bytes(struct request *request, struct field object);

#endif
