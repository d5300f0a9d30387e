/* ops/tflite/stablehlo.c: the StableHLO operators that LiteRT has kernels for, apart from pointwise ones and calls. */
#include "ops/tflite/tflite.h"

#include "tensor/layout.h"

/* An option with `each` entries for each axis of the first input. If it is empty, all are `fallback`. */
static const struct dim *per_axis(struct step *step, const char *name, int each, int64_t fallback)
{
    int count = tensor_argument(step, 0)->rank * each;
    struct dims listed = list_attribute(step, name);
    if (listed.count) {
        need_entries(step, listed, count, name);
        return listed.items;
    }
    return uniform_entries(step, count, fallback);
}

/* With `gap` more elements between each two. */
static struct dim spread(struct step *step, struct dim size, struct dim gap)
{
    struct context *ctx = step->ctx;
    need_that(step, gap, AT_LEAST, dim_of(0), "the gap between elements is %D, but may not be negative", gap);
    return dim_add(ctx, size, dim_mul(ctx, larger_of(step, dim_sub(ctx, size, dim_of(1)), dim_of(0)), gap));
}

static void pad(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *interior = per_axis(step, "interior", 1, 0);
    struct dim *shape = copy_of_shape(step, input);
    need_single(step, 1, "the value to pad with");
    for (int axis = 0; axis < input->rank; axis++)
        shape[axis] = spread(step, shape[axis], interior[axis]);
    struct tensor widened = with_shape(step, input, shape, input->rank);
    result(step, pad_shape(step, &widened, per_axis(step, "low", 1, 0), per_axis(step, "high", 1, 0)));
}

/* The kernel does not run the body. It looks which of a few operators that consists of. */
static void need_plain_body(struct step *step, size_t least, const char *const *allowed)
{
    const struct graph *body = attribute(step, "body")->graph;
    while (body->nodes.count == 1 && *allowed && strcmp(*allowed, body->nodes.items[0].op) != 0)
        allowed++;
    WELL_FORMED(step, body->nodes.count >= least && body->nodes.count <= 1 && *allowed,
                "its body must be one operator that adds, multiplies, or takes the least or the greatest");
}

#define COMBINERS "STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"

static void reduce_window(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *kernel = per_axis(step, "window_dimensions", 1, 0),
                     *strides = per_axis(step, "window_strides", 1, 1), *bases = per_axis(step, "base_dilations", 1, 1),
                     *dilations = per_axis(step, "window_dilations", 1, 1), *padding = per_axis(step, "padding", 2, 0);
    need_plain_body(step, 1,
                    (const char *const[]){COMBINERS, "STABLEHLO_AND", "STABLEHLO_OR", "ADD", "MUL", "MAXIMUM",
                                          "MINIMUM", "LOGICAL_AND", "LOGICAL_OR", NULL});
    struct dim *shape = copy_of_shape(step, input);
    struct tensor output = with_shape(step, input, shape, input->rank);
    for (size_t axis = 0; axis < (size_t)input->rank; axis++) {
        shape[axis] = spread(step, shape[axis], dim_sub(step->ctx, bases[axis], dim_of(1)));
        shape[axis] = window_count(
            step, &output, (int)axis,
            &(struct window){kernel[axis], strides[axis], dilations[axis], padding[2 * axis], padding[2 * axis + 1]});
    }
    result(step, output);
}

/* ---- Gathering and scattering ---- */

static axis_set option_axes(struct step *step, const char *name, int rank)
{
    return wrap_axes(step, list_attribute(step, name), rank, name);
}

/* The indices' shape less the axis that holds each index, which has an entry for each axis that `map` lists. */
static struct tensor batch_of_indices(struct step *step, const char *map)
{
    const struct tensor *indices = tensor_argument(step, 1);
    int64_t listed = int_attribute(step, "index_vector_dim", 0);
    int axis = wrap_axis(step, listed, indices->rank + 1, "index_vector_dim"), width = list_attribute(step, map).count;
    struct dim size = axis < indices->rank ? indices->shape[axis] : dim_of(1);
    option_axes(step, map, tensor_argument(step, 0)->rank);
    need_that(step, size, EQUAL, dim_of(width), "each index in %N has %D entries, but must have %d", indices, size,
              width);
    return axis < indices->rank ? reduce_shape(step, indices, (axis_set)1 << axis, false) : *indices;
}

static void need_window_within(struct step *step, struct dim size, int axis)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_that(step, size, AT_MOST, input->shape[axis], "%N has size %D at axis %d, but the window has %D", input,
              input->shape[axis], axis, size);
}

static void gather(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct dim *sizes = per_axis(step, "slice_sizes", 1, 0);
    struct tensor batch = batch_of_indices(step, "start_index_map"),
                  window = with_shape(step, input, sizes, input->rank);
    for (int axis = 0; axis < input->rank; axis++)
        need_window_within(step, size_from(step, sizes[axis], 0, "slice_sizes"), axis);
    window = reduce_shape(step, &window, option_axes(step, "collapsed_slice_dims", input->rank), false);
    int rank = batch.rank + window.rank;
    struct dim *shape = new_dims(step->ctx, (size_t)rank);
    struct tensor output = with_shape(step, input, shape, rank);
    need_entries(step, list_attribute(step, "offset_dims"), window.rank, "offset_dims");
    axis_set offsets = option_axes(step, "offset_dims", rank);
    for (int axis = 0, in_window = 0, in_batch = 0; axis < rank; axis++)
        shape[axis] = has_axis(offsets, axis) ? window.shape[in_window++] : batch.shape[in_batch++];
    result(step, output);
}

static void scatter(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *updates = tensor_argument(step, 2);
    need_plain_body(step, 0, (const char *const[]){COMBINERS, NULL});
    struct tensor batch = batch_of_indices(step, "scatter_dims");
    axis_set inserted = option_axes(step, "inserted_window_dims", input->rank);
    int width = input->rank - __builtin_popcountll(inserted);
    need_rank(step, updates, batch.rank + width, batch.rank + width);
    need_entries(step, list_attribute(step, "update_window_dims"), width, "update_window_dims");
    axis_set window = option_axes(step, "update_window_dims", updates->rank);
    for (int axis = 0, in_input = 0, in_batch = 0; axis < updates->rank; axis++) {
        while (in_input < input->rank && has_axis(inserted, in_input))
            in_input++;
        if (has_axis(window, axis)) {
            need_window_within(step, updates->shape[axis], in_input++);
            continue;
        }
        struct dim count = batch.shape[in_batch++];
        need_that(step, updates->shape[axis], EQUAL, count,
                  "%N has size %D at axis %d, but there are %D indices for it", updates, updates->shape[axis], axis,
                  count);
    }
    same_shape(step);
}

/* The outputs have the shapes that they are stored with. Only Philox may have a third word of state. */
static void random_bits(struct step *step)
{
    enum { THREEFRY = 2 };
    const struct tensor *state = tensor_argument(step, 0), *stored = stored_output(step),
                        *next = &attribute(step, "first_stored")->type->tensor;
    struct dim words = state->shape[0], most = dim_of(int_attribute(step, "algorithm", 0) == THREEFRY ? 2 : 3);
    need(step, (struct condition){2, {{words, EQUAL, dim_of(2)}, {words, EQUAL, most}}},
         "%N is %T, which is no state of this algorithm", state, state);
    if (!tensor_is_static(stored) || !tensor_is_static(next))
        cannot_tell(step, "its outputs are stored as %T and %T, and it does not resize them", next, stored);
    need_same_shape(step, state, next);
    same_shape(step);
    result_typed(step, stored->dtype, shape_of(stored));
}

/* clang-format off */
const struct schema_row tflite_stablehlo[] = {
    {"STABLEHLO_PAD", "input:T value:T -> output:T", "T: nibbles int2 complex " ANY_SIZE,
     "low:ints high:ints interior:ints", pad},
    {"STABLEHLO_REDUCE_WINDOW", "input:T(1..6) start:T -> output:T", "T: float32 float64 signed uint8 bool",
     "window_dimensions:ints window_strides:ints base_dilations:ints window_dilations:ints padding:ints body:graph!",
     reduce_window},
    {"STABLEHLO_GATHER", "input:T indices:index -> output:T", "T: " ANY_SIZE,
     "offset_dims:ints collapsed_slice_dims:ints start_index_map:ints index_vector_dim:int slice_sizes:ints", gather},
    {"STABLEHLO_SCATTER", "input:T indices:index updates:T -> output:T", "T: numbers bool",
     "update_window_dims:ints inserted_window_dims:ints scatter_dims:ints index_vector_dim:int body:graph!", scatter},
    {"STABLEHLO_RNG_BIT_GENERATOR", "state:uint64(1) -> next:uint64 bits:wide", "", "algorithm:int stored:type! first_stored:type!",
     random_bits},
    {0},
};
/* clang-format on */
