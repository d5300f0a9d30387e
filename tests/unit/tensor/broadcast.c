/* Symbolic broadcasting against the same on sizes: its conditions hold exactly where the sizes broadcast. */
#include "tensor/broadcast.h"

#include "parse/parse.h"
#include "tests/unit/support.h"

enum { MOST_OPERANDS = 3, MOST_RANK = 3, LARGEST = 4, CLASH = -1 };

/* `n` and `m` are at least 1; `y` and `z` may be 0. */
struct point {
    int64_t n, m, y, z;
};

static struct dim size_at(struct context *ctx, struct dim symbol, void *state)
{
    (void)ctx;
    const struct point *point = state;
    char letter = dim_name(symbol)[0];
    return dim_of(letter == 'n' ? point->n : letter == 'm' ? point->m : letter == 'y' ? point->y : point->z);
}

static struct dim random_size(struct context *ctx)
{
    static const char *const texts[] = {"0",   "1",    "1",          "2",     "3",         "n",
                                        "n",   "m",    "y:0..",      "z:0..", "n + 1",     "n - 1",
                                        "2*m", "n//2", "(m + 1)//2", "n % 2", "min(n, m)", "n*(z:0..)"};
    const char *text = RANDOM_OF(texts);
    return parse_dim(ctx, text, strlen(text));
}

static struct tensor random_tensor(struct context *ctx)
{
    int rank = (int)random_between(0, MOST_RANK);
    struct dim *shape = NEW(ctx, struct dim, (size_t)rank);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = random_size(ctx);
    return (struct tensor){.rank = rank, .shape = shape};
}

static int64_t size_from_end(struct context *ctx, const struct tensor *tensor, int back, struct point *point)
{
    return back > tensor->rank ? 1 : dim_substitute(ctx, tensor->shape[tensor->rank - back], size_at, point).value;
}

static int64_t plain_broadcast(struct context *ctx, const struct tensor *tensors, size_t count, int back,
                               struct point *point)
{
    int64_t result = 1;
    for (size_t i = 0; i < count; i++) {
        int64_t size = size_from_end(ctx, &tensors[i], back, point);
        if (size != 1 && result != 1 && size != result)
            return CLASH;
        result = size == 1 ? result : size;
    }
    return result;
}

static bool holds_at(struct context *ctx, struct condition condition, struct point *point)
{
    condition = condition_substitute(ctx, condition, size_at, point);
    return condition_simplify(ctx, &condition) == YES;
}

static bool all_hold(struct context *ctx, const struct requirements *requirements, struct point *point)
{
    for (size_t i = 0; i < requirements->list.count; i++)
        if (!holds_at(ctx, requirements->list.items[i].condition, point))
            return false;
    return true;
}

static struct point random_point(void)
{
    return (struct point){random_between(1, LARGEST), random_between(1, LARGEST), random_between(0, LARGEST - 1),
                          random_between(0, LARGEST - 1)};
}

ENGINE_TEST(broadcast, agrees_with_evaluation)
{
    for (int round = 0; round < 3000; round++) {
        context_restart(ctx);
        size_t count = (size_t)random_between(1, MOST_OPERANDS);
        struct tensor tensors[] = {random_tensor(ctx), random_tensor(ctx), random_tensor(ctx)}, result;
        struct requirements requirements = {0};
        bool possible = broadcast(ctx, (const struct tensor *[]){&tensors[0], &tensors[1], &tensors[2]}, count, &result,
                                  &requirements, NULL);
        for (int sample = 0; sample < 30; sample++) {
            struct point point = random_point();
            bool promised = possible && all_hold(ctx, &requirements, &point), works = true, same = true;
            for (int back = 1; back <= MOST_RANK; back++) {
                int64_t size = plain_broadcast(ctx, tensors, count, back, &point);
                works &= size != CLASH;
                same &= !promised || size == size_from_end(ctx, &result, back, &point);
            }
            if (works != promised || !same)
                cr_assert_fail("%zu of %s %s %s", count, shape_text(ctx, tensors[0].shape, tensors[0].rank),
                               shape_text(ctx, tensors[1].shape, tensors[1].rank),
                               shape_text(ctx, tensors[2].shape, tensors[2].rank));
        }
    }
}

ENGINE_TEST(broadcast, expanding_agrees_with_evaluation)
{
    for (int round = 0; round < 2000; round++) {
        context_restart(ctx);
        struct dim from = random_size(ctx), to = random_size(ctx);
        struct condition needed;
        bool possible = dim_expands_to(ctx, from, to, &needed);
        for (int sample = 0; sample < 30; sample++) {
            struct point point = random_point();
            struct dim size = dim_substitute(ctx, from, size_at, &point);
            bool works = dim_is(size, 1) || dim_same(size, dim_substitute(ctx, to, size_at, &point));
            if (works != (possible && (!needed.count || holds_at(ctx, needed, &point))))
                cr_assert_fail("%s to %s", dim_text(ctx, from), dim_text(ctx, to));
        }
    }
}
