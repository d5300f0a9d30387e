/* graph/value.h: what is known of a value that flows through a graph.
 *
 * Values are not interned. They live in scratch, and never change once a node has emitted them. */
#ifndef SHAPED_GRAPH_VALUE_H
#define SHAPED_GRAPH_VALUE_H

#include "tensor/condition.h"
#include "tensor/real.h"
#include "types/type.h"

/* A tensor of at most this many elements may carry its contents. */
enum { MAX_CONTENTS = 256 };

/* Floats decide shapes only as scales and as the ends of ranges, so longer tensors of them carry no contents. */
enum { MAX_REALS = 16 };

enum value_kind {
    VALUE_UNKNOWN, /* nothing is known, because its node failed or was not checked */
    VALUE_NONE,    /* None, or an input that is left out */
    VALUE_TENSOR,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_COMPLEX,
    VALUE_STRING, /* also a device ("cuda:0") or a layout ("strided") */
    VALUE_DTYPE,
    VALUE_MEMORY_FORMAT,
    VALUE_LIST,     /* its items are known one by one */
    VALUE_SEQUENCE, /* a list known only by what all of its items have in common */
    VALUE_OPTIONAL,
    VALUE_GRAPH,
    VALUE_OPAQUE, /* known by its type alone */
};

/* A memory format is an `enum memory_format`, or this. */
enum { FORMAT_PRESERVE = -1 };

/* Bounds on a tensor's elements, if it has any. No size in them is fresh. */
struct positions {
    struct dim least, most;
    bool exact;                             /* both are elements */
    int64_t stride;                         /* if it is not 0, the elements rise by so much each, in row-major order */
    const struct positions *const *columns; /* for each index along the last axis, or NULL */
    uint64_t fingerprint;                   /* a hash of the elements, if a file stores them */
    bool by_data;                           /* data decides the elements, within these bounds */
};

/* Tensors that one was split into along an axis. All have size `each` there, but the last may be smaller. */
struct pieces {
    int axis;
    struct dim each, total;
};

struct value {
    enum value_kind kind;
    bool computed; /* its elements follow from sizes and constants alone, though they may not be followed */
    bool external; /* a stored tensor whose bytes are in another file */
    union {
        struct {
            struct tensor tensor; /* its shape holds no run */

            /* The elements in row-major order, or NULL. The shape is then static. An element may be unknown. */
            const struct dim *integers; /* of an integer or boolean tensor */
            const struct real *reals;   /* of a floating-point tensor */

            const struct positions *positions; /* of an integer tensor of any length, or NULL */
            const struct source *record;       /* bytes that stand for stored integers that were not read; or NULL */
            const struct curve *curve;         /* see ops/rules/curves.h; or NULL */

            /* Set by the walker. */
            struct storage *storage; /* views share it */
            size_t writes;           /* to the storage, before this value was made */
        };
        struct {
            enum truth truth;
            const struct condition *condition; /* when it is true, if `truth` is UNKNOWN; may be NULL */
        };
        struct dim integer;
        struct real real;
        const char *string;
        enum dtype dtype;
        int memory_format;
        struct {
            size_t count;
            const struct value *const *items;
        };
        struct {
            const struct value *element; /* of a sequence or an optional; never NULL */
            struct dim length;           /* of a sequence */
            const struct pieces *pieces; /* of a sequence, or NULL */
            enum truth present;          /* of an optional */
        };
        const struct graph *graph;
        const struct type *type;
    };
    const struct stored_list *stored; /* a constant's items, where its file has them (graph/stored.h); or NULL */
};

/* ---- Making. Arrays and strings are borrowed. ---- */

extern const struct value value_unknown, value_none;

struct value *value_copy(struct context *ctx, struct value value);
struct value *value_tensor(struct context *ctx, struct tensor tensor);
const struct value *value_bool(enum truth truth);
const struct value *value_int(struct context *ctx, struct dim integer);
const struct value *value_float(struct context *ctx, struct real real);
const struct value *value_string(struct context *ctx, const char *string);
const struct value *value_list(struct context *ctx, const struct value *const *items, size_t count);

/* The same value, with `computed` as it is given. */
const struct value *value_with_origin(struct context *ctx, const struct value *value, bool computed);

/* The boolean that is true when the condition holds. */
const struct value *value_condition(struct context *ctx, struct condition condition);

/* Any value of the type. Each unknown size becomes a fresh name, so that it stays tied to itself. */
const struct value *value_of_type(struct context *ctx, const struct type *type);

/* What holds of a value that is one of the two: sizes that differ become fresh, and a list whose length differs
 * becomes a sequence. Returns `a` itself if it covers `b`, taking its fresh sizes to cover any; and NULL if their
 * kinds or dtypes differ. */
const struct value *value_join(struct context *ctx, const struct value *a, const struct value *b);

/* The value with `change` applied to each dimension in it that is not static; `value` itself if none changes. */
const struct value *value_change_dims(struct context *ctx, const struct value *value, dim_lookup *change, void *state);

/* The value with contiguous strides for each tensor in it that has a rank and no strides. */
const struct value *value_laid_out(struct context *ctx, const struct value *value);

/* ---- Looking ---- */

/* The interned type, without contents. An unknown value is `Any`, and a size with a fresh name in it is `?`. */
const struct type *value_type(struct context *ctx, const struct value *value);

/* For messages: "f32[2, n]", "3", "None". */
const char *value_text(struct context *ctx, const struct value *value);
const char *tensor_text(struct context *ctx, const struct tensor *tensor);

/* For people: a tensor's dtype and shape alone, and any other type whole. */
const char *brief_text(struct context *ctx, const struct type *type);

static inline bool value_is_map(const struct value *value)
{
    return value->kind == VALUE_OPAQUE && value->type->kind == KIND_DICT;
}

/* What a sequence or an optional holds, however deep; any other value itself. */
const struct value *held_value(const struct value *value);

/* The dtype of a tensor, or of those that a sequence, an optional or a map holds; DTYPE_UNKNOWN for anything else. */
enum dtype held_dtype(const struct value *value);

/* Whether each of its numbers has a formula, or for a long tensor its bounds have and no data picks among them. */
bool value_is_followed(const struct value *value);

/* Whether it is of a sort that can decide a size: a number, integers, booleans or a few floats. */
bool value_could_size(const struct value *value);

/* Whether a size of it, or a number in it, is fresh. */
bool value_has_fresh_size(const struct value *value);

/* How many elements a tensor's contents have or would have; -1 if its shape is not static or is too large. */
int contents_count(const struct tensor *tensor);

static inline struct dim length_of(const struct value *sequence)
{
    return sequence->kind == VALUE_LIST ? dim_of((int64_t)sequence->count) : sequence->length;
}

/* `count` uninitialised dimensions in scratch. */
static inline struct dim *new_dims(struct context *ctx, size_t count)
{
    return scratch(ctx, count * sizeof(struct dim));
}

#endif
