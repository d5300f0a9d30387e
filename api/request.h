/* api/request.h: a request being answered, and reading its fields so that a fault knows where it is. */
#ifndef SHAPED_API_REQUEST_H
#define SHAPED_API_REQUEST_H

#include "base/json.h"
#include "base/store.h"
#include "base/text.h"
#include "tensor/dtype.h"

/* A value in the request and its place there. */
struct field {
    json_t *json;    /* NULL if it was left out */
    json_t *parent;  /* NULL for the root */
    const char *key; /* NULL in an array */
    size_t index;
};

/* `size` bytes made by repeating a pattern, which the caller streams and nobody holds. */
struct filler {
    const char *pattern;
    size_t pattern_size;
    uint64_t size;
};

/* A caller that lends a store gives a request these: see api/files/named_files.h. */
struct named_files;

struct request {
    struct context *ctx;
    struct field root;           /* an object, whose keys have been checked against the query's */
    const struct source *source; /* for INPUT_FILE, unless the fields give the file */
    enum rules rules;            /* the `rules` field, which is read for every query that lists it */
    struct field blame;          /* the field that a fault points at; the root unless blame() says otherwise */
    struct text out;             /* the answer so far; see api/json/answer.h */
    struct filler filler;        /* a binary answer's tail */
    bool is_document;            /* the answer has replaced `out` with a whole JSON file, which has no `ok` */
    struct named_files *files;   /* NULL unless the request may name files */
};

#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- Finding ---- */

/* A member of an object; its `json` is NULL if the object lacks it. */
static inline struct field field_member(struct field object, const char *key)
{
    return (struct field){.json = json_object_get(object.json, key), .parent = object.json, .key = key};
}

static inline struct field field_item(struct field array, size_t index)
{
    return (struct field){.json = json_array_get(array.json, index), .parent = array.json, .index = index};
}

static inline struct field request_field(const struct request *request, const char *key)
{
    return field_member(request->root, key);
}

/* field_member() for each key, in one pass, which is quicker than hashing each. Returns false if there are other
 * members, or if this is no object. */
bool find_members(struct field object, const char *const *keys, struct field *members);

/* Whether it is there and not `null`. */
static inline bool field_given(struct field field)
{
    return field.json && !json_is_null(field.json);
}

/* A field that is given once in JSON is a list as a URL parameter or an option. The last counts. */
static inline struct field read_last(struct field field)
{
    return json_is_array(field.json) ? field_item(field, json_array_size(field.json) - 1) : field;
}

/* ---- Blaming ---- */

/* Makes later faults point at `field`, and returns the one they pointed at, to be put back the same way. */
static inline struct field blame(struct request *request, struct field field)
{
    struct field before = request->blame;
    request->blame = field;
    return before;
}

_Noreturn void field_fail(struct request *request, struct field field, const char *format, ...) PRINTF_LIKE(3);

/* Fails with "expected WANTED, found a number", or says that the field is missing. */
_Noreturn void field_mismatch(struct request *request, struct field field, const char *wanted);

/* The field's JSON pointer, in scratch. It searches the request, so it is for failures only. */
const char *field_pointer(struct request *request, struct field field);

/* ---- Reading. Each fails if the field is missing or of another JSON type. ---- */

/* An object with no keys but `allowed`; an unknown one fails with the nearest. NULL allows any. */
void read_object(struct request *request, struct field field, const char *const *allowed);

/* Returns the array's length. */
size_t read_array(struct request *request, struct field field);

/* The same, but one that is not given is empty. */
size_t read_optional_array(struct request *request, struct field field);

const char *read_string(struct request *request, struct field field);
int64_t read_integer(struct request *request, struct field field);

/* `fallback` if it is not given. */
bool read_flag(struct request *request, struct field field, bool fallback);

/* The same, or as a URL parameter the last of its texts. */
bool read_switch(struct request *request, struct field field, bool fallback);

/* The position of the string among `choices`; an unknown one fails with the choices. `fallback` if it is not given,
 * unless that is negative. */
int read_choice(struct request *request, struct field field, const char *const *choices, int fallback);

/* The bytes that a base64 string holds. */
struct file read_base64(struct request *request, struct field field);

#endif
