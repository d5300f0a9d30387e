/* folders/datum.h: a value from config.json or computed from it, as Python holds it. All is in scratch. */
#ifndef SHAPED_FOLDERS_DATUM_H
#define SHAPED_FOLDERS_DATUM_H

#include "base/json.h"
#include "tensor/dim.h"

#include <math.h>

enum datum_kind {
    DATUM_UNDEFINED,
    DATUM_NULL,
    DATUM_BOOL,
    DATUM_INT,
    DATUM_FLOAT,
    DATUM_STR,
    DATUM_LIST,
    DATUM_DICT,
    DATUM_OPEN, /* a size that only `formula` gives */
};

struct datum {
    enum datum_kind kind;
    union {
        int64_t integer; /* of a bool too */
        double real;
        const char *string;
        const struct datum *items;
        json_t *dict;
    };
    size_t count;       /* of the items */
    struct dim formula; /* of an integer that comes from a key which is being solved for; otherwise static */
};

typedef VECTOR(struct datum) datum_vector;

#define DATUM_NONE ((struct datum){DATUM_UNDEFINED})

static inline struct datum datum_int(int64_t integer)
{
    return (struct datum){DATUM_INT, .integer = integer};
}

static inline struct datum datum_list(datum_vector items)
{
    return (struct datum){DATUM_LIST, .items = items.items, .count = items.count};
}

static inline struct datum datum_of_truth(enum truth truth)
{
    return (struct datum){truth == UNKNOWN ? DATUM_UNDEFINED : DATUM_BOOL, .integer = truth == YES};
}

static inline struct datum datum_real(double real)
{
    return isnan(real) ? DATUM_NONE : (struct datum){DATUM_FLOAT, .real = real};
}

static inline struct datum datum_string(const char *string)
{
    return (struct datum){DATUM_STR, .string = string};
}

static inline bool datum_is_whole(struct datum datum)
{
    return datum.kind == DATUM_INT || datum.kind == DATUM_BOOL;
}

static inline bool datum_is_number(struct datum datum)
{
    return datum_is_whole(datum) || datum.kind == DATUM_FLOAT;
}

static inline double datum_as_real(struct datum datum)
{
    return datum.kind == DATUM_FLOAT ? datum.real : (double)datum.integer;
}

/* Undefined for NULL. */
struct datum datum_of_json(struct context *ctx, json_t *json);

enum truth datum_truth(struct datum datum);

/* As len(), and -1 for what has none. */
int64_t datum_length(struct datum datum);

/* An integer or an open size as a dimension. */
struct dim datum_dim(struct datum datum);

/* The kind that "int", "null" and so on name; undefined for any other word. */
enum datum_kind datum_kind_named(const char *name, size_t size);

/* For messages, cut short if it is long. */
const char *datum_text(struct context *ctx, struct datum datum);

#endif
