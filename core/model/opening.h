/* model/opening.h: a model's inputs with everything that a caller chooses given a name.
 *
 * A size keeps the file's name, and one without is `x[2]`. An integer or boolean with one element has the input's name,
 * and whether an optional input is passed is `has_x`, 0 or 1. All that is said of a model is said in these names. */
#ifndef SHAPED_MODEL_OPENING_H
#define SHAPED_MODEL_OPENING_H

#include "base/store.h"
#include "formats/format.h"

enum open_kind { OPEN_SIZE, OPEN_VALUE, OPEN_PRESENCE };

struct open_name {
    struct dim symbol;
    enum open_kind kind;
    size_t input;    /* where it first stands */
    int axis;        /* -1 unless it is that axis by itself */
    bool takes_less; /* the model takes sizes from 0, or any value, though the symbol's range leaves those out */
};

/* It lives in scratch. */
struct opening {
    /* The inputs, then the overridable ones, then the states. Each has a name, and may have `value` and `passed`. */
    entry_vector inputs;
    size_t walked; /* how many are no states */
    bool vague;    /* the type of one is: see type_is_vague() */

    VECTOR(const struct open_name *) names;
    struct table by_name;
    struct table runs; /* the named ones, by their dimension */
};

/* The names of the sizes that only caches have, which callers start empty. */
name_vector cache_sizes(struct context *ctx, const struct interface *interface);

/* The sizes in `empty` range from 0. Values are named only if `with_values`. */
struct opening *opening_of(struct context *ctx, const struct interface *interface, name_vector empty, bool with_values);

/* NULL if it has no such name. The second is NULL as well for a symbol of another range. */
const struct open_name *opening_named(const struct context *ctx, const struct opening *opening, const char *name);
const struct open_name *opening_find(const struct context *ctx, const struct opening *opening, struct dim symbol);

/* A dim_lookup over an opening, for what the file declares: a name becomes the open one, and any other stays. */
struct dim opening_lookup(struct context *ctx, struct dim symbol, void *opening);

/* Where a name stands: `dimension 2 of "x"`. */
const char *opening_place(struct context *ctx, const struct opening *opening, const struct open_name *name);

/* The type with each `?` of a tensor, or of an optional one, named after its place in the input `name`. */
const struct type *with_named_axes(struct context *ctx, const struct type *type, const char *name);

/* Whether an actual may say more than this formal does once its names have sizes. */
bool type_is_vague(const struct type *type);

#endif
