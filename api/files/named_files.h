/* api/files/named_files.h: files and models inside a request: {"base64": ...} anywhere, and {"file": PATH} where the
 * front end lends a store.
 *
 * A model may have "select" beside either, and a folder "variant". PATH@VARIANT#SELECT says the same, unless there is a
 * file of that whole name. */
#ifndef SHAPED_API_FILES_NAMED_FILES_H
#define SHAPED_API_FILES_NAMED_FILES_H

#include "api/request.h"
#include "model/model.h"

struct named_files {
    struct store *store;
    const char *folder;  /* where relative paths start; NULL leaves them as they are */
    struct table models; /* by path, so that each is read once */
};

#define MODEL_FILE_FIELDS FIELDS("base64", "file", "select", "variant")

/* Whether the field is an object with "base64" or "file". */
bool holds_file(struct field field);

/* The path in {"file": PATH}, as the store knows it; or NULL if there is none. Fails if this request may not name
 * files. */
const char *read_path(struct request *request, struct field object);

/* What an object's "base64" or "file" gives; NULL for a folder. Its other keys are the caller's to check. */
const struct source *read_source(struct request *request, struct field object);

/* A model file, a folder or a saved interface in either of those forms; or an interface written in place. The root of
 * a file query stands for its file. */
struct model *read_model(struct request *request, struct field field);

/* Fails with a fault in the model's file. */
void refuse_model(struct context *ctx, const struct model *model, const char *reason);

#endif
