/* formats/text_proto.h: protobuf's text format, read against a schema, with the line of every value. */
#ifndef SHAPED_FORMATS_TEXT_PROTO_H
#define SHAPED_FORMATS_TEXT_PROTO_H

#include "base/context.h"

enum text_kind {
    TEXT_STRING,
    TEXT_BOOL,
    TEXT_INT32,
    TEXT_UINT32,
    TEXT_INT64,
    TEXT_UINT64,
    TEXT_REAL,
    TEXT_ENUM,
    TEXT_MESSAGE
};

enum text_count {
    TEXT_SINGLE,
    TEXT_REPEATED,
    TEXT_ONEOF, /* excludes the message's other fields of this sort */
};

/* A message's schema is an array of these that ends in one with no name. */
struct text_field {
    const char *name;
    enum text_kind kind;
    enum text_count count;
    const struct text_field *fields; /* of a message */
    const char *const *choices;      /* of an enum: numbered from 0, and ending in NULL */
};

typedef VECTOR(const struct text_value *) text_values;

struct text_value {
    const struct text_field *field;
    size_t line;
    int64_t number;      /* of an integer, a boolean or an enum */
    const char *string;  /* of a string, or an enum's name */
    text_values members; /* of a message, in order; each item of a list is one */
};

/* Returns the message, in scratch. Fails on bad text with `*line` set; otherwise that is left at the last line. */
const struct text_value *text_proto_parse(struct context *ctx, const char *bytes, size_t size,
                                          const struct text_field *schema, size_t *line);

/* ---- Reading. A NULL message reads as an empty one, and a field left out as its default. ---- */

/* The field's first value, or NULL. */
const struct text_value *text_member(const struct text_value *message, const char *name);

/* Every value of a repeated field. */
text_values text_members(struct context *ctx, const struct text_value *message, const char *name);

int64_t text_number(const struct text_value *message, const char *name);
const char *text_string(const struct text_value *message, const char *name);

/* The field's line, or else the message's, or else 0. */
size_t text_line(const struct text_value *message, const char *name);

#endif
