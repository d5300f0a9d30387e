/* api/json/interface_json.h: interfaces in requests, in answers, and as files to commit. */
#ifndef SHAPED_API_JSON_INTERFACE_JSON_H
#define SHAPED_API_JSON_INTERFACE_JSON_H

#include "api/request.h"
#include "model/model.h"

/* Of the saved form. It rises only when an older release would misread a file. */
enum { INTERFACE_VERSION = 2 };

/* Reads a saved interface, an answer of `model`, or one written by hand into a model that has only its path. By hand,
 * any list may be left out, a type may be in any form, and a list may be an object from name to type.
 * Its names have a scope of their own. Returns false, with the fault in the context, on a later version or a wrong
 * form. */
bool try_interface(struct request *request, struct field field, struct model *model);

/* Writes a list of entries, each with `name`, `type` and `text`. */
void put_entries(struct text *out, const char *key, const entry_vector *entries);

/* Writes the members of an answer of `model`, for which a file's graph is walked. */
void put_interface(struct text *out, struct model *model);

/* Writes the saved form: a whole document with one entry a line, and types as text. */
void write_saved_interface(struct text *out, struct model *model);

/* ---- Between reading and writing. A case lists only the outputs that differ from the first case's, and the first
 * those that differ from the declared ones. ---- */

const struct type **declared_outputs(struct context *ctx, struct model *model);

/* What a case calls each output: its name, or "#2" if that is empty or not its own. */
const char **output_keys(struct context *ctx, const entry_vector *outputs);

#endif
