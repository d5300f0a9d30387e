/* ops/schema/computing.c: results whose elements are worked out: fills, sizes, ranges and totals. */
#include "ops/schema/moves.h"

#include <math.h>

const struct value float_zero = {VALUE_TENSOR, .tensor = {DTYPE_FLOAT32}, .reals = &(const struct real){0, {1}}};

void result_filled(struct step *step, const struct value *fill, struct dims shape)
{
    struct value *output = result_typed(step, fill->tensor.dtype, shape);
    if (fill->integers)
        output->positions = positions_constant(step, fill->integers[0]);
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++)
        copy_element(elements, at, fill, 0);
}

void result_number(struct step *step, struct dim number)
{
    result_shaped(step, (struct dims){0})->integers = scratch_copy(step->ctx, &number, sizeof number);
}

void result_sizes(struct step *step, enum dtype dtype, struct dims sizes)
{
    result_typed(step, dtype, DIMS(dim_of(sizes.count)))->integers = sizes.count ? sizes.items : NULL;
}

static struct dim integer_range_length(struct step *step, struct dim start, struct dim limit, struct dim delta)
{
    if (dim_is_unknown(start) || dim_is_unknown(limit) || dim_is_unknown(delta))
        return dim_unknown();
    need_that(step, delta, NOT_EQUAL, dim_of(0), "delta may not be 0");
    return dim_ceildiv(step->ctx, dim_sub(step->ctx, limit, start), delta);
}

static struct real real_input(const struct step *step, size_t index)
{
    return argument(step, index)->reals ? argument(step, index)->reals[0] : real_unknown();
}

static struct dim real_range_length(struct step *step)
{
    struct real span = real_sub(step->ctx, real_input(step, 1), real_input(step, 0));
    struct real delta = given(step, 2) ? real_input(step, 2) : real_of(1);
    EXPECT(step, !real_is_constant(delta) || delta.factor != 0, "delta may not be 0");
    if (any_tensor(step, 0)->dtype == DTYPE_FLOAT32 && real_is_constant(span))
        span.factor = (float)span.factor;
    return real_round(step->ctx, real_div(step->ctx, span, delta), ROUND_UP);
}

void result_range(struct step *step)
{
    struct context *ctx = step->ctx;
    bool floats = dtype_category(any_tensor(step, 0)->dtype) == CATEGORY_FLOAT;
    struct dim start = integer_input(step, 0, 0), delta = integer_input(step, 2, 1);
    struct dim length =
        floats ? real_range_length(step) : integer_range_length(step, start, integer_input(step, 1, 0), delta);
    length = dim_is_unknown(length) ? any_size(step) : larger_of(step, length, dim_of(0));
    struct value *output = result_shaped(step, DIMS(length));
    if (floats)
        return;
    output->positions = positions_range(step, start, length, delta);
    struct elements elements = elements_of(ctx, output);
    for (int at = 0; at < elements.count; at++)
        elements.integers[at] = at ? dim_add(ctx, elements.integers[at - 1], delta) : start;
}

struct dim scaled_size(struct step *step, struct dim size, struct real scale, bool to_nearest)
{
    struct real single = real_of_dim(size);
    single.traits = real_is_constant(single) ? 0 : REAL_SINGLE;
    struct real product = real_mul(step->ctx, single, scale);
    if (real_is_constant(product)) {
        float narrow = (float)size.value * (float)scale.factor;
        product = real_of(to_nearest ? roundf(narrow) : narrow);
    }
    struct dim scaled = real_round(step->ctx, product, ROUND_DOWN);
    if (dim_is_unknown(scaled) && !dim_is_unknown(scale.dim) && !dim_has_fresh(size))
        no_formula(step);
    bool stays_filled = dim_is_unknown(scaled) && real_is_constant(scale) && scale.factor >= 1 &&
                        holds(step, size, AT_LEAST, dim_of(1)) == YES;
    return size_from(step, scaled, stays_filled, "scaling");
}

void result_running(struct step *step, enum fold_operation operation, int axis)
{
    bool exclusive = flag_attribute(step, "exclusive", false), reverse = flag_attribute(step, "reverse", false);
    struct value *output = result(step, *any_tensor(step, 0));
    if (axis >= 0 && operation == FOLD_ADD && !exclusive && !reverse)
        output->positions = positions_summed(step, argument(step, 0), axis);
    if (output->tensor.rank == 1)
        fold_running(step, operation, output, argument(step, 0), exclusive, reverse);
}

void result_reduced(struct step *step, enum fold_operation operation, axis_set axes, bool keep)
{
    struct value *output = result(step, reduce_shape(step, tensor_argument(step, 0), axes, keep));
    fold_all(step, operation, output, argument(step, 0));
    reduce_positions(step, operation, output, argument(step, 0), axes);
}

void need_divisor(struct step *step)
{
    if (any_tensor(step, 0)->rank != RANK_UNKNOWN)
        need_nonzero_divisor(step, 1, element_count(step, any_tensor(step, 0)));
}
