/* formats/wire/pbtxt.h: protobuf's text format, read against a schema, with the line of every value. */
#ifndef SHAPED_FORMATS_WIRE_PBTXT_H
#define SHAPED_FORMATS_WIRE_PBTXT_H

#include "base/context.h"

enum pbtxt_kind {
    PBTXT_STRING,
    PBTXT_BOOL,
    PBTXT_INT32,
    PBTXT_UINT32,
    PBTXT_INT64,
    PBTXT_UINT64,
    PBTXT_REAL,
    PBTXT_ENUM,
    PBTXT_MESSAGE
};

enum pbtxt_count {
    PBTXT_SINGLE,
    PBTXT_REPEATED,
    PBTXT_ONEOF, /* excludes the message's other fields of this sort */
};

/* A message's schema is an array of these that ends in one with no name. */
struct pbtxt_field {
    const char *name;
    enum pbtxt_kind kind;
    enum pbtxt_count count;
    const struct pbtxt_field *fields; /* of a message */
    const char *const *choices;       /* of an enum: numbered from 0, and ending in NULL */
};

typedef VECTOR(const struct pbtxt_value *) pbtxt_values;

struct pbtxt_value {
    const struct pbtxt_field *field;
    size_t line;
    int64_t number;       /* of an integer, a boolean or an enum */
    const char *string;   /* of a string; an enum's name; a real as it is written */
    pbtxt_values members; /* of a message, in order; each item of a list is one */
};

/* Returns the message, in scratch. Fails on bad text with `*line` set; otherwise that is left at the last line. */
const struct pbtxt_value *pbtxt_parse(struct context *ctx, const char *bytes, size_t size,
                                      const struct pbtxt_field *schema, size_t *line);

/* ---- Reading. A NULL message reads as an empty one, and a field left out as its default. ---- */

/* The field's first value, or NULL. */
const struct pbtxt_value *pbtxt_member(const struct pbtxt_value *message, const char *name);

/* Every value of a repeated field. */
pbtxt_values pbtxt_members(struct context *ctx, const struct pbtxt_value *message, const char *name);

int64_t pbtxt_number(const struct pbtxt_value *message, const char *name);
const char *pbtxt_string(const struct pbtxt_value *message, const char *name);

/* The field's line, or else the message's, or else 0. */
size_t pbtxt_line(const struct pbtxt_value *message, const char *name);

#endif
