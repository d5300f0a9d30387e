/* ops/rules/contents.h: carrying the elements of small tensors from a node's inputs to its result.
 *
 * Nothing here refuses a node. An element that cannot be worked out is unknown. A tensor with no elements has no
 * contents, so sizes of a tensor that has them multiply without overflow. */
#ifndef SHAPED_OPS_RULES_CONTENTS_H
#define SHAPED_OPS_RULES_CONTENTS_H

#include "graph/step.h"

static inline bool has_contents(const struct value *value)
{
    return value->integers || value->reals;
}

/* A result's elements, while they are being written. One of the arrays is NULL. */
struct elements {
    int count;
    struct dim *integers;
    struct real *reals;
};

/* Gives a result room for contents, all of which the caller must write. The count is 0 if it can have none. */
struct elements elements_of(struct context *ctx, struct value *result);

/* Both tensors have one dtype. The element is unknown if `from` has no contents. */
void copy_element(struct elements to, int at, const struct value *from, int64_t index);

/* ---- Moving (contents.c) ---- */

/* Where a tensor's elements lie among those of another: `offset + strides . index`. */
struct placement {
    int64_t offset;
    int64_t strides[MAX_RANK];
};

/* A tensor with contents as it is, or as it broadcasts to `rank` dimensions. */
void place_broadcast(struct placement *placement, const struct tensor *tensor, int rank);

/* Where the element lies that comes `at` in a tensor of this shape. */
int64_t placed_index(const struct placement *placement, const struct tensor *tensor, int at);

/* Fills the result from `from`, which has contents. */
void copy_placed(struct context *ctx, struct value *result, const struct value *from,
                 const struct placement *placement);

/* The number of elements in one step along an axis of a tensor that has, or could have, contents. */
int64_t elements_after(const struct tensor *tensor, int axis);

/* ---- Computing (fold.c) ---- */

enum fold_operation {
    FOLD_NONE,
    FOLD_CAST,
    FOLD_NEG,
    FOLD_ABS,
    FOLD_RELU,
    FOLD_NOT,
    FOLD_FLOOR,
    FOLD_CEIL,
    FOLD_ROUND,
    FOLD_SIGN,
    FOLD_SQRT,
    FOLD_RECIPROCAL,
    FOLD_ADD,
    FOLD_SUB,
    FOLD_MUL,
    FOLD_DIV, /* of integers, towards 0 */
    FOLD_FLOOR_DIV,
    FOLD_MOD,
    FOLD_FMOD,
    FOLD_POW,
    FOLD_MIN,    /* also And */
    FOLD_MAX,    /* also Or */
    FOLD_DIFFER, /* Xor */
    FOLD_EQUAL,
    FOLD_LESS,
    FOLD_LESS_OR_EQUAL,
    FOLD_GREATER,
    FOLD_GREATER_OR_EQUAL,
    FOLD_WHERE,
};

/* Works out a pointwise result's contents from those of `count` operands, at most 3, which broadcast to it. */
void fold_elements(struct step *step, enum fold_operation operation, struct value *result,
                   const struct value *const *operands, size_t count);

/* Works out the running totals of a vector of integers, by FOLD_ADD or FOLD_MUL. */
void fold_running(struct step *step, enum fold_operation operation, struct value *result, const struct value *input,
                  bool exclusive, bool reverse);

/* Works out the one element that is left when all of a tensor's are joined by a binary operation. */
void fold_all(struct step *step, enum fold_operation operation, struct value *result, const struct value *input);

#endif
