/* tensor/broadcast.c: shapes are aligned at their last dimension, and a size of 1 gives way to any other. */
#include "tensor/broadcast.h"

static bool is_run(struct dim dim)
{
    return !dim_is_static(dim) && dim_is_run(dim);
}

/* Whether two dimensions are one size, or one run, because they are spelled alike. */
static bool tied(struct dim a, struct dim b)
{
    return dim_same(a, b) && (dim_is_static(a) || (dim_is_run(a) ? dim_has_names(a) : !dim_is_unknown(a)));
}

static enum truth is_one(struct context *ctx, struct dim dim)
{
    return dim_is_static(dim) ? truth_of(dim.value == 1) : dim_equal(ctx, dim, dim_of(1));
}

/* The result where either size may be the 1: the larger, except that 0 wins over 1. */
static struct dim whichever_is_not_one(struct context *ctx, struct dim a, struct dim b)
{
    struct range of_a = dim_bounds(ctx, a), of_b = dim_bounds(ctx, b);
    bool may_be_empty = of_a.min < 1 || of_b.min < 1;
    if (dim_is_unknown(a) || dim_is_unknown(b)) {
        int64_t most = of_a.max > of_b.max ? of_a.max : of_b.max;
        return most == INT64_MAX ? dim_unknown() : dim_unknown_within(ctx, (struct range){!may_be_empty, most});
    }
    struct dim larger = dim_max(ctx, a, b);
    return may_be_empty ? dim_mul(ctx, larger, dim_min(ctx, dim_min(ctx, a, b), dim_of(1))) : larger;
}

/* Returns whether the condition can hold, and leaves in `*needed` what is not settled. */
static bool possible(struct context *ctx, struct condition condition, struct condition *needed)
{
    enum truth holds = condition_simplify(ctx, &condition);
    if (holds == UNKNOWN)
        *needed = condition;
    return holds != NO;
}

bool broadcast_dims(struct context *ctx, struct dim a, struct dim b, struct dim *result, struct condition *needed)
{
    needed->count = 0;
    if (tied(a, b) || dim_is(a, 1) || dim_is(b, 1)) {
        *result = dim_is(a, 1) ? b : a;
        return true;
    }
    if (dim_is_static(a) && dim_is_static(b))
        return false;
    struct condition agree = {3, {{a, EQUAL, b}, {a, EQUAL, dim_of(1)}, {b, EQUAL, dim_of(1)}}};
    if (!possible(ctx, agree, needed))
        return false;
    enum truth a_is_one = is_one(ctx, a), b_is_one = is_one(ctx, b);
    if (a_is_one == NO && b_is_one == NO)
        *result = dim_is_static(b) || dim_is_unknown(a) || (dim_has_fresh(a) && !dim_is_unknown(b)) ? b : a;
    else if (a_is_one == NO || b_is_one == YES)
        *result = a;
    else if (b_is_one == NO || a_is_one == YES)
        *result = b;
    else
        *result = dim_equal(ctx, a, b) == YES ? a : whichever_is_not_one(ctx, a, b);
    return true;
}

/* The dimension `back` places from the end, from 1; NULL if the shape is shorter. */
static const struct dim *from_end(const struct tensor *tensor, int back)
{
    return tensor->rank >= back ? &tensor->shape[tensor->rank - back] : NULL;
}

/* Whether every operand's shape is the end of the longest one's, but for sizes of 1: the usual case. */
static bool all_within(const struct tensor *const *operands, size_t count, const struct tensor *longest)
{
    for (size_t i = 0; i < count; i++)
        for (int back = 1; operands[i] != longest && back <= operands[i]->rank; back++) {
            struct dim dim = *from_end(operands[i], back), widest = *from_end(longest, back);
            if (!tied(dim, widest) && (!dim_is(dim, 1) || is_run(widest)))
                return false;
        }
    return true;
}

/* The operand to start an axis from. One whose size is never 1 settles the result, and the others' conditions are
 * then against it alone. A run comes before all, since it decides whether the axis can be aligned. */
static size_t leading_operand(struct context *ctx, const struct tensor *const *operands, size_t count, int back)
{
    size_t leader = 0;
    int best = 0;
    for (size_t i = 0; i < count; i++) {
        const struct dim *dim = from_end(operands[i], back);
        if (!dim)
            continue;
        int weight = is_run(*dim) ? 4 : is_one(ctx, *dim) != NO ? 1 : dim_is_static(*dim) ? 3 : 2;
        if (weight > best) {
            best = weight;
            leader = i;
        }
    }
    return leader;
}

/* A name clashes only because of its range, so the message shows it. */
static const char *size_text(struct context *ctx, struct dim size)
{
    struct text text = {.ctx = ctx};
    dim_write(&text, size, DIM_RANGES);
    return text_end(&text);
}

static void explain_clash(struct context *ctx, const struct tensor *const *operands, size_t leader, size_t other,
                          int back, struct dim size, struct why *why)
{
    if (!why)
        return;
    const struct tensor *first = operands[leader], *second = operands[other];
    int axis = second->rank - back;
    *why = (struct why){
        .place = formatted(ctx, "operand %zu, dimension %d", other, axis),
        .path = formatted(ctx, "/%zu/%d", other, axis),
        .expected = formatted(ctx, "%s or 1", size_text(ctx, size)),
        .found = size_text(ctx, second->shape[axis]),
        .detail = formatted(ctx, "%s does not broadcast with %s", shape_text(ctx, second->shape, second->rank),
                            shape_text(ctx, first->shape, first->rank)),
        .fix = "make the sizes equal, or one of them 1; shapes are aligned at their last dimension",
    };
}

/* Returns UNKNOWN if a run keeps the operands from being aligned here. */
static enum truth broadcast_axis(struct context *ctx, const struct tensor *const *operands, size_t count, int back,
                                 struct dim *size, struct requirements *requirements, struct why *why)
{
    size_t leader = leading_operand(ctx, operands, count, back);
    *size = *from_end(operands[leader], back);
    for (size_t i = 0; i < count; i++) {
        const struct dim *dim = from_end(operands[i], back);
        if (!dim || i == leader || tied(*size, *dim))
            continue;
        if (is_run(*size))
            return UNKNOWN;
        struct condition needed;
        if (!broadcast_dims(ctx, *size, *dim, size, &needed) || (needed.count && !require(ctx, requirements, needed))) {
            explain_clash(ctx, operands, leader, i, back, *size, why);
            return NO;
        }
    }
    return YES;
}

bool broadcast(struct context *ctx, const struct tensor *const *operands, size_t count, struct tensor *result,
               struct requirements *requirements, struct why *why)
{
    static const struct tensor scalar = {.rank = 0};
    const struct tensor *longest = &scalar;
    for (size_t i = 0; i < count; i++)
        if (operands[i]->rank > longest->rank)
            longest = operands[i];
    int rank = longest->rank;
    const struct dim *shape = longest->shape;
    if (!all_within(operands, count, longest)) {
        struct dim *end = (struct dim *)scratch(ctx, (size_t)rank * sizeof *end) + rank;
        for (int back = 1; back <= rank; back++) {
            enum truth aligned = broadcast_axis(ctx, operands, count, back, end - back, requirements, why);
            if (aligned == NO)
                return false;
            if (aligned == UNKNOWN) {
                end[-back] = dim_run(ctx, "", 0);
                rank = back;
                requirements->assumed++;
            }
        }
        shape = end - rank;
    }
    result->rank = rank;
    result->shape = shape;
    return true;
}

bool dim_expands_to(struct context *ctx, struct dim from, struct dim to, struct condition *needed)
{
    needed->count = 0;
    if (tied(from, to) || dim_is(from, 1))
        return true;
    if (dim_is_static(from) && dim_is_static(to))
        return false;
    return possible(ctx, (struct condition){2, {{from, EQUAL, to}, {from, EQUAL, dim_of(1)}}}, needed);
}
