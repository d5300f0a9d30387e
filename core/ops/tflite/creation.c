/* ops/tflite/creation.c: operators that make a tensor from sizes, and sizes from a tensor. */
#include "ops/tflite/tflite.h"

static void shape(struct step *step)
{
    const struct tensor *input = any_tensor(step, 0);
    if (input->rank == RANK_UNKNOWN)
        result_typed(step, index_type(step), DIMS(any_size(step)));
    else
        result_sizes(step, index_type(step), shape_of(input));
}

static void rank(struct step *step)
{
    result_number(step, dim_of(tensor_argument(step, 0)->rank));
}

static void broadcast_args(struct step *step)
{
    struct tensor shapes[2];
    for (size_t i = 0; i < COUNT(shapes); i++) {
        struct dims sizes = sizes_of(step, argument(step, i), "a shape");
        shapes[i] = with_shape(step, &TENSOR_ANY, sizes.items, sizes.count);
    }
    struct tensor both = broadcast_shape(step, (const struct tensor *[]){&shapes[0], &shapes[1]}, 2);
    result_sizes(step, DTYPE_UNKNOWN, shape_of(&both));
}

static void fill(struct step *step)
{
    result_filled(step, argument(step, 1), sizes_of(step, argument(step, 0), "the shape"));
}

/* The step must lead from the start towards the limit. */
static void range(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct value *start = argument(step, 0), *limit = argument(step, 1), *delta = argument(step, 2);
    struct dim span = dim_sub(ctx, integer_input(step, 1, 0), integer_input(step, 0, 0)),
               pace = integer_input(step, 2, 0);
    if (start->reals && limit->reals && delta->reals) {
        span = real_order(ctx, limit->reals[0], start->reals[0]);
        pace = real_order(ctx, delta->reals[0], real_of(0));
    }
    if (!dim_is_unknown(span) && dim_is_static(pace))
        need_that(step, span, pace.value < 0 ? AT_MOST : AT_LEAST, dim_of(0), "its step leads away from its limit");
    result_range(step);
}

static void random_tensor(struct step *step)
{
    result_shaped(step, sizes_of(step, argument(step, 0), "the shape"));
}

static void multinomial(struct step *step)
{
    struct dim samples = size_from(step, integer_input(step, 1, 0), 0, "the number of samples");
    result_typed(step, stored_output(step)->dtype, DIMS(tensor_argument(step, 0)->shape[0], samples));
}

/* clang-format off */
const struct schema_row tflite_creation[] = {
    {"SHAPE", "input:T -> shape:index", "T: " ANY_DTYPE, "index_type:int", shape},
    {"RANK", "input:T -> rank:int32", "T: " ANY_DTYPE, "", rank},
    {"BROADCAST_ARGS", "first:T(1) second:T(1) -> shape:T", "T: index", "", broadcast_args},
    {"FILL", "shape:index(1) value:T(0) -> output:T", "T: string " ANY_SIZE, "", fill},
    {"RANGE", "start:T(0) limit:T(0) delta:T(0) -> output:T", "T: float32 index", "", range},
    {"RANDOM_UNIFORM", "shape:int32(1) -> output:float32", "", "", random_tensor},
    {"RANDOM_STANDARD_NORMAL", "shape:int32(1) -> output:float32", "", "", random_tensor},
    {"MULTINOMIAL", "logits:float32(2)^1 samples:int32(0) -> output:index", "", "stored:type!", multinomial},
    {0},
};
/* clang-format on */
