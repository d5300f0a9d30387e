/* tensor/interval.c: the ends of the interval are found by trying sizes, and then proved by the algebra of ranges. */
#include "tensor/interval.h"

#include "tensor/sum.h"

#define FARTHEST ((int64_t)1 << 34)

struct question {
    const struct condition *condition;
    struct dim symbol, trial;
    struct range range;
    bool proved;
};

static struct dim trial_value(struct context *ctx, struct dim symbol, void *question)
{
    (void)ctx, (void)symbol;
    return ((const struct question *)question)->trial;
}

static enum truth holds_within(struct context *ctx, struct question *question, int64_t least, int64_t most)
{
    question->trial = least == most ? dim_of(least) : dim_symbol(ctx, "n", 1, (struct range){least, most});
    struct condition tried = condition_substitute(ctx, *question->condition, trial_value, question);
    return condition_simplify(ctx, &tried);
}

/* The last size up to `most` before the condition stops being `truth`, as far as doubling and halving can see. */
static int64_t end_of_stretch(struct context *ctx, struct question *question, int64_t start, int64_t most,
                              enum truth truth)
{
    int64_t inside = start, outside = start;
    for (int64_t leap = 1; outside == inside; leap *= 2) {
        if (inside == most || leap > FARTHEST)
            return most;
        outside = inside + leap < most ? inside + leap : most;
        if (holds_within(ctx, question, outside, outside) == truth)
            inside = outside;
    }
    while (outside - inside > 1) {
        int64_t middle = inside + (outside - inside) / 2;
        *(holds_within(ctx, question, middle, middle) == truth ? &inside : &outside) = middle;
    }
    return inside;
}

static void find_interval(struct context *ctx, void *argument)
{
    struct question *question = argument;
    struct range whole = dim_range(question->symbol), *range = &question->range;
    if (whole.min < -FARTHEST || whole.min > FARTHEST)
        return;
    range->min = whole.min;
    if (holds_within(ctx, question, whole.min, whole.min) == NO) {
        int64_t last_false = end_of_stretch(ctx, question, whole.min, whole.max, NO);
        if (last_false == whole.max || holds_within(ctx, question, whole.min, last_false) != NO)
            return;
        range->min = last_false + 1;
    }
    range->max = end_of_stretch(ctx, question, range->min, whole.max, YES);
    question->proved = holds_within(ctx, question, range->min, range->max) == YES &&
                       (range->max == whole.max || holds_within(ctx, question, range->max + 1, whole.max) == NO);
}

/* The plain cases: `n >= 3`, `n <= 8` and `n == 4`. */
static bool is_bound(struct comparison comparison, struct range *range)
{
    if (!dim_is_symbol(comparison.left) || !dim_is_static(comparison.right) || comparison.relation == NOT_EQUAL)
        return false;
    *range = dim_range(comparison.left);
    range->min = comparison.relation == AT_MOST ? range->min : comparison.right.value;
    range->max = comparison.relation == AT_LEAST ? range->max : comparison.right.value;
    return true;
}

bool condition_as_interval(struct context *ctx, const struct condition *condition, struct dim *symbol,
                           struct range *range)
{
    dim_vector symbols = {0};
    condition_collect_symbols(ctx, condition, &symbols);
    if (symbols.count != 1)
        return false;
    *symbol = symbols.items[0];
    if (condition->count == 1 && is_bound(condition->any[0], range))
        return true;
    struct question question = {.condition = condition, .symbol = *symbol};
    attempt_algebra(ctx, find_interval, &question);
    *range = question.range;
    return question.proved;
}

struct lowest {
    struct question question;
    int64_t size;
};

static void find_lowest(struct context *ctx, void *argument)
{
    enum { MOST_TRIED = 1024 };
    struct lowest *lowest = argument;
    struct range range = dim_range(lowest->question.symbol);
    for (int64_t size = range.min; size <= range.max && size - range.min < MOST_TRIED; size++) {
        if (holds_within(ctx, &lowest->question, size, size) != NO) {
            lowest->size = size;
            return;
        }
    }
}

int64_t condition_least_size(struct context *ctx, const struct condition *condition, struct dim symbol)
{
    struct lowest lowest = {{condition, symbol}, dim_range(symbol).min};
    if (lowest.size >= 0)
        attempt_algebra(ctx, find_lowest, &lowest);
    return lowest.size;
}
