/* ops/schema/schema.h: a row as it stands at one opset, and holding a node against it. */
#ifndef SHAPED_OPS_SCHEMA_SCHEMA_H
#define SHAPED_OPS_SCHEMA_SCHEMA_H

#include "ops/rules/rules.h"
#include "ops/schema/row.h"

/* Two more bits of a dtype_set let the tensors be wrapped. */
#define ALLOWS_SEQUENCES DTYPE_BIT(DTYPE_COUNT)
#define ALLOWS_OPTIONALS DTYPE_BIT(DTYPE_COUNT + 1)

enum { MAX_FORMALS = 24, MAX_ATTRIBUTES = 24, NO_INPUT = -1 };

/* An input or an output. */
struct formal {
    const char *name;
    dtype_set dtypes;
    int like; /* the first input that must have the same dtype, which may be this one; or NO_INPUT */
    int least_rank, most_rank;
    axis_set filled; /* the axes that may not be empty */
    bool last_filled;
    bool single;   /* it holds one element */
    bool sequence; /* it must be a sequence */
    bool map;      /* it must be a map, whose values have one of the dtypes */
    bool optional, repeats, has_gaps;
};

struct formals {
    int count;
    size_t least; /* how many a node must have */
    struct formal items[MAX_FORMALS];
};

enum attribute_type {
    ATTRIBUTE_INT,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_STRING,
    ATTRIBUTE_INTS,
    ATTRIBUTE_FLOATS,
    ATTRIBUTE_STRINGS,
    ATTRIBUTE_GRAPHS,
    ATTRIBUTE_TENSOR,
    ATTRIBUTE_GRAPH,
    ATTRIBUTE_TYPE,
    ATTRIBUTE_TYPE_COUNT
};

extern const char *const attribute_type_names[ATTRIBUTE_TYPE_COUNT];

struct formal_attribute {
    const char *name;
    enum attribute_type type;
    const char *choices; /* "avg|max", or NULL for any string */
    bool required;
    bool is_flag; /* an int of which only 0 and 1 are known to work */
};

struct schema {
    struct operation operation; /* whose `row` is this schema */
    const struct schema_row *row;
    int opset;
    const char *runtime; /* the domain's */
    struct formals inputs, outputs;
    bool open; /* other attributes are ignored */
    int attribute_count;
    struct formal_attribute attributes[MAX_ATTRIBUTES];
};

/* A word of a row, less its opsets. */
struct row_word {
    const char *text;
    size_t size;
    int first_opset, last_opset;
};

/* The word that the text starts with. */
struct row_word row_word_at(const char *text);

/* Reads a row into lasting memory. The operation's `apply` is apply_schema(). */
struct schema *schema_read(struct context *ctx, const struct schema_row *row, int opset);

/* Holds the node against its schema, then runs the rule. */
void apply_schema(struct step *step);

static inline const struct schema *schema_of(const struct step *step)
{
    return step->operation->row;
}

/* The formal for a position: the last one, if that repeats. */
static inline const struct formal *formal_at(const struct formals *formals, size_t index)
{
    return &formals->items[index < (size_t)formals->count ? index : (size_t)formals->count - 1];
}

#endif
