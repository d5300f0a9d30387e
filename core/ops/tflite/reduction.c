/* ops/tflite/reduction.c: operators that work along axes or over segments. */
#include "ops/tflite/tflite.h"

/* The row's variant is its `enum fold_operation`. No axes reduce nothing, and a scalar passes over any. */
static void reduce(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims axes = integers_of(step, argument(step, 1), "the list of axes");
    bool keep = option_is_set(step, "keep_dims");
    if (input->rank && !all_static(axes)) {
        result_of_rank(step, keep ? input->rank : input->rank - axes.count);
        return;
    }
    result_reduced(step, holds_numbers(input) ? variant(step) : FOLD_NONE,
                   input->rank ? axes_in(step, axes, input->rank) : 0, keep);
}

static void arg_extreme(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = axis_input(step, 1, input->rank);
    need_not_empty(step, input, axis);
    struct tensor reduced = reduce_shape(step, input, (axis_set)1 << axis, false);
    result_typed(step, index_type(step), shape_of(&reduced));
}

static void cumsum(struct step *step)
{
    result_running(step, FOLD_ADD, axis_input(step, 1, tensor_argument(step, 0)->rank));
}

static void top_k(struct step *step)
{
    struct dim k = single_input(step, 1, "k");
    k = dim_is_unknown(k) ? any_size(step) : larger_of(step, k, dim_of(0));
    struct tensor top = result_top(step, tensor_argument(step, 0)->rank - 1, k);
    result_typed(step, stored_output(step)->dtype, shape_of(&top));
}

/* ---- Segments ---- */

/* The ids have the first axes of the data, and one axis of `count` takes their place. */
static struct value *emit_segments(struct step *step, struct dim count)
{
    const struct tensor *data = tensor_argument(step, 0), *ids = tensor_argument(step, 1);
    need_rank(step, data, ids->rank, MAX_RANK);
    need_shape(step, 1, (struct dims){ids->rank, data->shape});
    return result_shaped(
        step, extended(step, &(struct tensor){.shape = &count}, 1,
                       (struct dims){data->rank - ids->rank, ids->rank ? data->shape + ids->rank : data->shape}));
}

/* The ids start at 0, and each is the one before it or the next. */
static void segment_sum(struct step *step)
{
    const struct value *ids = argument(step, 1);
    for (int at = 0; ids->integers && at < contents_count(&ids->tensor); at++) {
        struct dim id = ids->integers[at], last = at ? ids->integers[at - 1] : dim_of(0);
        if (!dim_is_unknown(id) && !dim_is_unknown(last))
            need(step,
                 (struct condition){2, {{id, EQUAL, last}, {id, EQUAL, dim_add(step->ctx, last, dim_of(at > 0))}}},
                 "%A holds %D at %d, but must count from 0 without a gap", 1, id, at);
    }
    const struct positions *known = positions_of(step, ids);
    emit_segments(step, known && known->exact
                            ? size_from(step, dim_add(step->ctx, known->most, dim_of(1)), 0, "the last id")
                            : any_size(step));
}

/* A negative id drops its element. */
static void unsorted_segment(struct step *step)
{
    struct dim count = size_from(step, single_input(step, 2, "the number of segments"), 0, "the number of segments");
    need_elements_within(step, 1, dim_of(INT32_MIN), dim_sub(step->ctx, count, dim_of(1)));
    struct value *output = emit_segments(step, count);
    if (variant(step) != FOLD_NONE && output->tensor.rank == 1)
        join_by_place(step, variant(step), output, argument(step, 0), argument(step, 1));
}

/* ---- Others ---- */

/* The outputs are padded to the most that may be chosen. The last says how many were. */
static void non_max_suppression(struct step *step)
{
    need_shape(step, 0, DIMS(tensor_argument(step, 1)->shape[0], dim_of(4)));
    struct dim most = size_from(step, integer_input(step, 2, 0), 0, "max_output_size");
    const struct real *sigma = argument(step, 5)->reals;
    EXPECT(step, !sigma || !real_is_constant(*sigma) || sigma->factor >= 0, "sigma may not be negative");
    for (size_t i = 1; i < step->node->output_count; i++)
        result_shaped(step, DIMS(most));
    result_shaped(step, (struct dims){0});
}

static struct dim transform_length(struct step *step, struct dim listed)
{
    struct dim length = size_from(step, listed, 1, "fft_length");
    if (dim_is_static(length))
        EXPECT(step, !(length.value & (length.value - 1)), "fft_length holds %D, which is no power of 2", length);
    else
        (dim_has_fresh(length) ? assume : leave_unchecked)(step, "the lengths of the transform are powers of 2");
    return length;
}

static void real_transform(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims lengths = integers_input(step, 1, 2, "fft_length");
    struct dim height = transform_length(step, lengths.items[0]), width = transform_length(step, lengths.items[1]);
    result_shaped(step, extended(step, input, input->rank - 2, DIMS(height, half_spectrum(step, width))));
}

static void hash_projection(struct step *step)
{
    enum { SPARSE = 1, DENSE, MOST_BITS = 32 };
    const struct tensor *hash = tensor_argument(step, 0);
    int64_t type = int_attribute(step, "type", 0);
    EXPECT(step, type == SPARSE || type == DENSE, "its type is %l, which is neither sparse nor dense", type);
    need_that(step, hash->shape[1], AT_MOST, dim_of(MOST_BITS), "%N is %T, but a hash has at most 32 bits", hash, hash);
    need_shape(step, 2, DIMS(tensor_argument(step, 1)->shape[0]));
    result_shaped(step, DIMS(type == SPARSE ? hash->shape[0] : element_count(step, hash)));
}

static void skip_gram(struct step *step)
{
    result_of_rank(step, 1);
}

#define REDUCE "input:T axes:int32 -> output:T"
#define SUMMED "T: float32 index " QUANTISED
#define ARG "input:T(1..) axis:index -> output:index", "T: float32 int32 bytes bool", "index_type:int", arg_extreme
#define SEGMENTS "data:T ids:int32 count:int32(..1) -> output:T", "T: float32 int32", "", unsorted_segment
#define BOXES "boxes:float32(2) scores:float32(1) most:int32(0) overlap:float32(0) threshold:float32(0)"

/* clang-format off */
const struct schema_row tflite_reduction[] = {
    {"SUM", REDUCE, SUMMED, "keep_dims:int", reduce, FOLD_ADD},
    {"MEAN", REDUCE, SUMMED, "keep_dims:int", reduce},
    {"REDUCE_MAX", REDUCE, SUMMED, "keep_dims:int", reduce, FOLD_MAX},
    {"REDUCE_MIN", REDUCE, SUMMED, "keep_dims:int", reduce, FOLD_MIN},
    {"REDUCE_PROD", REDUCE, "T: float32 signed", "keep_dims:int", reduce, FOLD_MUL},
    {"REDUCE_ANY", REDUCE, "T: bool", "keep_dims:int", reduce, FOLD_MAX},
    {"REDUCE_ALL", REDUCE, "T: bool", "keep_dims:int", reduce, FOLD_MIN},
    {"ARG_MAX", ARG},
    {"ARG_MIN", ARG},
    {"CUMSUM", "input:T(1..) axis:int32 -> output:T", "T: float32 index", "exclusive:int reverse:int", cumsum},
    {"TOPK_V2", "input:T(1..) k:A -> values:T indices:A", SUMMED " A: int16 int32", "stored:type!", top_k},
    {"SEGMENT_SUM", "data:T(1..) ids:int32(1) -> output:T", "T: float32 int32", "", segment_sum},
    {"UNSORTED_SEGMENT_SUM", SEGMENTS, FOLD_ADD},
    {"UNSORTED_SEGMENT_PROD", SEGMENTS, FOLD_MUL},
    {"UNSORTED_SEGMENT_MAX", SEGMENTS},
    {"UNSORTED_SEGMENT_MIN", SEGMENTS},
    {"NON_MAX_SUPPRESSION_V4", BOXES " -> indices:int32 count:int32", "", "", non_max_suppression},
    {"NON_MAX_SUPPRESSION_V5", BOXES " sigma:float32(0) -> indices:int32 scores:float32 count:int32", "", "",
     non_max_suppression},
    {"RFFT2D", "input:float32(2..) fft_length:int32(1) -> output:complex64", "", "", real_transform},
    {"LSH_PROJECTION", "hash:float32(2) input:plain(1..)^0 weights:float32? -> output:int32", "", "type:int",
     hash_projection},
    {"SKIP_GRAM", "input:string^ -> output:string", "", "", skip_gram},
    {0},
};
/* clang-format on */
