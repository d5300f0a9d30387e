/* formats/wire/pickle.h: a Python pickle as inert data. Nothing is imported or called: a call is only written down. */
#ifndef SHAPED_FORMATS_WIRE_PICKLE_H
#define SHAPED_FORMATS_WIRE_PICKLE_H

#include "base/context.h"

enum pickle_kind {
    PICKLE_OTHER,    /* None, a float, an integer past 64 bits */
    PICKLE_INTEGER,  /* or a boolean */
    PICKLE_STRING,   /* or bytes */
    PICKLE_GLOBAL,   /* a class, a function or a dtype: "torch._utils._rebuild_tensor_v2" */
    PICKLE_SEQUENCE, /* a tuple, a list or a set */
    PICKLE_DICT,
    PICKLE_OBJECT,     /* what calling `callable` with `arguments` would give */
    PICKLE_PERSISTENT, /* what the id in `arguments` stands for */
};

typedef VECTOR(struct pickled *) pickled_vector;

/* Values may share parts and form cycles. */
struct pickled {
    enum pickle_kind kind;
    bool keyed; /* the items are keys and values in turn */
    union {
        int64_t integer;
        struct {
            const char *bytes; /* a string's are borrowed from the pickle; a global's end in a NUL */
            size_t size;
        };
        struct {
            struct pickled *callable, *arguments;
            struct pickled *state; /* NULL if none was set */
        };
    };
    pickled_vector items; /* of a sequence, a dict, or an object that is one of those */
    void *note;           /* the caller's; NULL at first */
};

struct pickle {
    struct pickled *root;
    size_t size;               /* the bytes that it took */
    pickled_vector persistent; /* every persistent id */
};

/* Reads the pickle that starts the bytes, of any binary protocol (1 to 5), into scratch. Fails if it is cut off or
 * damaged. */
struct pickle pickle_read(struct context *ctx, const char *bytes, size_t size);

static inline bool pickled_is(const struct pickled *value, enum pickle_kind kind, const char *text)
{
    return value->kind == kind && value->size == strlen(text) && !memcmp(value->bytes, text, value->size);
}

static inline bool pickled_is_call(const struct pickled *value, const char *global)
{
    return value->kind == PICKLE_OBJECT && pickled_is(value->callable, PICKLE_GLOBAL, global);
}

#endif
