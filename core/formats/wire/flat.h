/* formats/wire/flat.h: FlatBuffers, read in place through a source, so that what is not asked for is never read.
 *
 * Every offset is checked, and a function fails if one leads out of the file. A field is known by its slot: its place
 * in the schema's table, from 0, where a union takes two. A table or a vector that is absent acts as an empty one. */
#ifndef SHAPED_FORMATS_WIRE_FLAT_H
#define SHAPED_FORMATS_WIRE_FLAT_H

#include "base/store.h"

/* One open file. It lives in scratch. */
struct flat;

struct flat_table {
    struct flat *file;
    uint64_t at; /* 0 if it is absent */
    uint64_t slots;
    unsigned slot_count;
};

struct flat_vector {
    struct flat *file;
    uint64_t at; /* of the first element; 0 if it is absent */
    size_t count, width;
};

/* The width of an element that is a table or a string. */
enum { FLAT_OFFSET = 4 };

/* `format` names the file in messages: "TensorFlow Lite". */
struct flat_table flat_root(struct context *ctx, const struct source *source, const char *format);

/* ---- Fields. A width is 1, 2, 4 or 8 bytes. ---- */

int64_t flat_signed(struct flat_table table, unsigned slot, size_t width, int64_t fallback);
uint64_t flat_unsigned(struct flat_table table, unsigned slot, size_t width);
struct flat_table flat_child(struct flat_table table, unsigned slot);
struct flat_vector flat_vector(struct flat_table table, unsigned slot, size_t width);

/* A copy in scratch, which ends at any NUL; "" if it is absent. */
const char *flat_string(struct flat_table table, unsigned slot);

/* ---- Elements. Each fails on an index that the vector lacks, so one may come straight from the file. ---- */

int64_t flat_signed_at(struct flat_vector vector, uint64_t index);
struct flat_table flat_child_at(struct flat_vector vector, uint64_t index);
const char *flat_string_at(struct flat_vector vector, uint64_t index);

#endif
