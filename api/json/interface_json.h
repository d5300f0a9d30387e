/* api/json/interface_json.h: interfaces in requests, in answers, and as files to commit. */
#ifndef SHAPED_API_JSON_INTERFACE_JSON_H
#define SHAPED_API_JSON_INTERFACE_JSON_H

#include "api/request.h"
#include "formats/interface.h"

/* Of the saved form. It rises only when an older release would misread a file. */
enum { INTERFACE_VERSION = 1 };

/* Reads a saved interface, an answer of `model`, or one written by hand: there any list may be left out, a type may be
 * in any form, and a list may be an object from name to type. {"base64": ...} is a model file's bytes.
 * Names of dimensions belong to the current scope. Fails on a later version, and on a name with two types. */
struct interface read_interface(struct request *request, struct field field);

/* Writes a list of entries, each with `name`, `type` and `text`. */
void put_entries(struct text *out, const char *key, const entry_vector *entries);

/* Writes the members of an answer of `model`. */
void put_interface(struct text *out, const struct interface *interface);

/* Writes the saved form: a whole document with one entry a line, and types as text. */
void write_saved_interface(struct text *out, const struct interface *interface);

#endif
