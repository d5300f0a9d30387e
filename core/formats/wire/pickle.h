/* formats/wire/pickle.h: a Python pickle as inert data. Nothing is imported or called: a call is only written down. */
#ifndef SHAPED_FORMATS_WIRE_PICKLE_H
#define SHAPED_FORMATS_WIRE_PICKLE_H

#include "formats/wire/stream.h"

enum pickle_kind {
    PICKLE_OTHER,    /* None, a float, an integer past 64 bits */
    PICKLE_INTEGER,  /* or a boolean */
    PICKLE_STRING,   /* or bytes */
    PICKLE_BULK,     /* either of those past LIMIT_NAME, of which only the size is read */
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
            const char *bytes; /* with a NUL after them */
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

/* Reads the next pickle, of any binary protocol (1 to 5), into scratch. Fails if it is cut off or damaged. */
struct pickle pickle_read(struct stream *stream);

/* The value under a string in a dict, or in an object's state; NULL if there is none, or if `holder` is NULL. */
struct pickled *pickled_member(struct context *ctx, const struct pickled *holder, const char *key);

/* An item of a sequence, or an argument of a call; NULL likewise. */
struct pickled *pickled_item(const struct pickled *holder, size_t index);

static inline bool pickled_is(const struct pickled *value, enum pickle_kind kind, const char *text)
{
    return value->kind == kind && value->size == strlen(text) && !memcmp(value->bytes, text, value->size);
}

static inline bool pickled_is_call(const struct pickled *value, const char *global)
{
    return value->kind == PICKLE_OBJECT && pickled_is(value->callable, PICKLE_GLOBAL, global);
}

#endif
