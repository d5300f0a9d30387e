/* ops/tflite/indexing.c: operators that pick elements out, or put them in, by position. No index counts from the back,
 * except in STRIDED_SLICE. */
#include "ops/tflite/tflite.h"

#include "tensor/layout.h"

/* ---- Slices ---- */

/* A size of -1 takes the rest. Nothing is clamped. */
static struct slice sized_slice(struct step *step, const struct tensor *input, int axis, struct dim begin,
                                struct dim size)
{
    struct context *ctx = step->ctx;
    struct dim start = size_from(step, begin, 0, "begin"), whole = input->shape[axis];
    if (dim_is(size, -1) || (!dim_is_unknown(size) && !presume(step, size, AT_LEAST, dim_of(0)))) {
        need_that(step, size, EQUAL, dim_of(-1), "size holds %D, but may not be below -1", size);
        need_that(step, start, AT_MOST, whole, "%N has size %D at axis %d, but the slice starts at %D", input, whole,
                  axis, start);
        return (struct slice){start, dim_sub(ctx, whole, start)};
    }
    struct dim length = dim_is_unknown(size) ? any_size(step) : size, end = dim_add(ctx, start, length);
    need_that(step, end, AT_MOST, whole, "%N has size %D at axis %d, but the slice ends at %D", input, whole, axis,
              end);
    return (struct slice){start, length};
}

/* The kernel keeps an output's stored shape if that is all numbers, whatever the slice is. */
static void slice(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *stored = stored_output(step);
    struct dims begins = integers_input(step, 1, input->rank, "begin"),
                sizes = integers_input(step, 2, input->rank, "size");
    struct cut *cuts = NEW(step->ctx, struct cut, (size_t)input->rank);
    bool frozen = stored->rank > 0 && tensor_is_static(stored);
    EXPECT(step, !frozen || stored->rank == input->rank, "its output is stored as %T, but %N is %T", stored, input,
           input);
    for (int axis = 0; axis < input->rank; axis++) {
        struct slice part = sized_slice(step, input, axis, begins.items[axis], sizes.items[axis]);
        if (frozen)
            part.length = need_equal(step, part.length, stored->shape[axis],
                                     "the slice has size %D at axis %d, but its output is stored as %T, and stays so",
                                     part.length, axis, stored);
        cuts[axis] = (struct cut){axis, part, dim_of(1)};
    }
    result_sliced(step, cuts, input->rank);
}

static bool mask_has(const struct step *step, const char *mask, int entry)
{
    return int_attribute(step, mask, 0) >> entry & 1;
}

/* With `offset`, the end is how far the slice reaches from its start. */
static struct slice strided_part(struct step *step, const struct tensor *input, int axis, int entry,
                                 const struct dims lists[3])
{
    struct dim size = input->shape[axis], start = lists[0].items[entry], end = lists[1].items[entry],
               stride = lists[2].items[entry];
    bool backwards = dim_is_static(stride) && stride.value < 0;
    EXPECT(step, !dim_is(stride, 0), "the step of a slice cannot be 0");
    if (mask_has(step, "shrink_axis_mask", entry))
        return slice_at(step, input, axis, mask_has(step, "begin_mask", entry) ? dim_of(0) : start);
    if (option_is_set(step, "offset") && dim_is_static(stride) && !backwards) {
        struct slice part = sized_slice(step, input, axis, start, size_from(step, end, 0, "end"));
        return (struct slice){part.start, dim_ceildiv(step->ctx, part.length, stride)};
    }
    if (mask_has(step, "begin_mask", entry))
        start = dim_of(backwards ? INT64_MAX : INT64_MIN);
    if (mask_has(step, "end_mask", entry) || dim_is(end, backwards ? INT32_MIN : INT32_MAX))
        end = dim_of(backwards ? INT64_MIN : INT64_MAX);
    if (option_is_set(step, "offset") || dim_is_unknown(start) || dim_is_unknown(end) || !dim_is_static(stride))
        return (struct slice){dim_unknown(), size_up_to(step, size)};
    return slice_of(step, size, start, end, stride);
}

/* As NumPy's indexing: each entry is a slice, an index, a new axis or the ellipsis, as the masks say. */
static void strided_slice(struct step *step)
{
    enum { MOST_ENTRIES = 31 };
    const struct tensor *input = tensor_argument(step, 0);
    struct dims lists[3] = {integers_of(step, argument(step, 1), "begin")};
    int count = lists[0].count, named = 0, axis = 0, cut_count = 0;
    EXPECT(step, count <= MOST_ENTRIES, "begin has %d entries, but may have at most %d", count, MOST_ENTRIES);
    lists[1] = integers_input(step, 2, count, "end");
    lists[2] = integers_input(step, 3, count, "strides");
    for (int entry = 0; entry < count; entry++)
        named += !mask_has(step, "ellipsis_mask", entry) && !mask_has(step, "new_axis_mask", entry);
    if (named > input->rank)
        cannot_tell(step, "it slices %d axes, but %N is %T", named, input, input);
    int unnamed = input->rank - named;
    struct cut cuts[MOST_ENTRIES];
    dim_vector shape = {0};
    for (int entry = 0; entry <= count; entry++) {
        if (entry == count || mask_has(step, "ellipsis_mask", entry)) {
            for (; unnamed; unnamed--)
                PUSH(step->ctx, &shape, input->shape[axis++]);
        } else if (mask_has(step, "new_axis_mask", entry)) {
            PUSH(step->ctx, &shape, dim_of(1));
        } else {
            bool shrinks = mask_has(step, "shrink_axis_mask", entry);
            struct slice part = strided_part(step, input, axis, entry, lists);
            cuts[cut_count++] = (struct cut){axis++, part, shrinks ? dim_of(1) : lists[2].items[entry]};
            if (!shrinks)
                PUSH(step->ctx, &shape, part.length);
        }
    }
    struct value *output = result_sliced(step, cuts, cut_count);
    reshape_value(step, output, with_shape(step, input, shape.items, (int)shape.count));
}

/* The starts are clamped, so any will do. */
static void dynamic_update_slice(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *update = tensor_argument(step, 1);
    need_rank(step, update, input->rank, input->rank);
    need_shape(step, 2, DIMS(dim_of(input->rank)));
    for (int axis = 0; axis < input->rank; axis++)
        need_at_most(step, update, input, axis);
    same_shape(step);
}

/* ---- Gathering ---- */

static void gather(struct step *step)
{
    const struct tensor *data = tensor_argument(step, 0);
    int64_t batch = int_attribute(step, "batch_dims", 0);
    if (data->dtype == DTYPE_STRING)
        need_rank(step, data, 1, 1);
    result_gathered(step, batch < 0 ? batch + tensor_argument(step, 1)->rank : batch, FROM_FRONT);
}

static void gather_nd(struct step *step)
{
    if (!dim_is(element_count(step, tensor_argument(step, 1)), 0))
        need_filled(step, tensor_argument(step, 0), 0);
    result_gathered_slices(step, FROM_FRONT);
}

/* A row of the table for each of the first input's elements. */
static struct dims rows_of(struct step *step, const struct tensor *table)
{
    return extended(step, tensor_argument(step, 0), 1, (struct dims){table->rank - 1, table->shape + 1});
}

/* A quantised table may give floats. */
static void embedding_lookup(struct step *step)
{
    const struct tensor *table = tensor_argument(step, 1);
    enum dtype stored = stored_output(step)->dtype;
    bool widens = dtype_bits(table->dtype) <= 8 && (stored == DTYPE_FLOAT32 || stored == DTYPE_FLOAT16);
    need_indices_below(step, 0, table->shape[0]);
    result_typed(step, widens ? stored : table->dtype, rows_of(step, table));
}

static void embedding_lookup_sparse(struct step *step)
{
    const struct tensor *ids = tensor_argument(step, 0), *indices = tensor_argument(step, 1),
                        *table = tensor_argument(step, 4);
    need_same_size(step, ids, 0, indices, 0);
    need_same_size(step, ids, 0, tensor_argument(step, 3), 0);
    need_same_size(step, indices, 1, tensor_argument(step, 2), 0);
    need_indices_below(step, 0, table->shape[0]);
    struct dims dense = sizes_of(step, argument(step, 2), "the dense shape");
    EXPECT(step, dense.count, "the dense shape is empty");
    result_shaped(step, extended(step, &(struct tensor){.shape = dense.items}, dense.count - 1,
                                 (struct dims){table->rank - 1, table->shape + 1}));
}

static void hashtable_lookup(struct step *step)
{
    const struct tensor *table = tensor_argument(step, 2);
    need_same_size(step, tensor_argument(step, 1), 0, table, 0);
    if (table->dtype == DTYPE_STRING)
        need_rank(step, table, 1, 1);
    result_shaped(step, rows_of(step, table));
    result_shaped(step, shape_of(tensor_argument(step, 0)));
}

/* ---- Scattering ---- */

/* Each row of the first input is a position among the first axes of the shape. */
static void need_positions_in(struct step *step, struct dims shape, int width)
{
    const struct value *indices = argument(step, 0);
    int count = indices->integers ? contents_count(&indices->tensor) : 0;
    for (int column = 0; column < width; column++) {
        struct dim last = dim_sub(step->ctx, shape.items[column], dim_of(1));
        const struct positions *known = count ? NULL : positions_of(step, indices);
        if (!count)
            need_positions_within(step, indices, known && width > 1 ? positions_in_column(step, known, column) : known,
                                  0, dim_of(0), last);
        for (int at = column; at < count; at += width)
            need_positions_within(step, indices, positions_constant(step, indices->integers[at]), 0, dim_of(0), last);
    }
}

static void scatter_nd(struct step *step)
{
    const struct tensor *indices = tensor_argument(step, 0);
    struct dims shape = sizes_of(step, argument(step, 2), "the shape");
    int64_t width = need_static(step, last_size(indices), "the last size of the indices");
    EXPECT(step, width <= shape.count, "each row of %N indexes %l axes, but the shape has %d", indices, width,
           shape.count);
    need_shape(
        step, 1,
        extended(step, indices, indices->rank - 1, (struct dims){shape.count - (int)width, shape.items + width}));
    need_positions_in(step, shape, (int)width);
    struct value *output = result_shaped(step, shape);
    if (shape.count == 1 && width == 1)
        join_by_place(step, FOLD_ADD, output, argument(step, 1), argument(step, 0));
}

static void sparse_to_dense(struct step *step)
{
    const struct tensor *indices = tensor_argument(step, 0);
    struct dims shape = sizes_of(step, argument(step, 1), "the shape");
    struct dim width = indices->rank == 2 ? indices->shape[1] : dim_of(1);
    need_that(step, width, EQUAL, dim_of(shape.count), "each row of %N indexes %D axes, but the shape has %d", indices,
              width, shape.count);
    if (tensor_argument(step, 2)->rank)
        need_shape(step, 2, DIMS(indices->rank ? indices->shape[0] : dim_of(1)));
    need_single(step, 3, "the default");
    need_positions_in(step, shape, shape.count);
    result_shaped(step, shape);
}

static void one_hot(struct step *step)
{
    const struct tensor *indices = tensor_argument(step, 0);
    int64_t listed = int_attribute(step, "axis", 0);
    EXPECT(step, listed >= -1, "axis is %l, but may not be below -1", listed);
    int axis = axis_attribute(step, 0, indices->rank + 1);
    need_single(step, 2, "on_value");
    need_single(step, 3, "off_value");
    result(step,
           with_new_axis(step, indices, axis, size_from(step, single_input(step, 1, "the depth"), 0, "the depth")));
}

/* ---- Sizes that data decides ---- */

static void where(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, DIMS(count_true(step, argument(step, 0), element_count(step, input)), dim_of(input->rank)));
}

static void unique(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, DIMS(count_distinct(step, input->shape[0])));
    result_typed(step, stored_output(step)->dtype, shape_of(input));
}

#define GATHERED "T: float32 index bool string " HALVES " " QUANTISED " I: int16 index"
#define SCATTERED "T: float32 index bytes"

/* clang-format off */
const struct schema_row tflite_indexing[] = {
    {"SLICE", "input:T begin:I(1) size:I(1) -> output:T", "T: int4 string " ANY_SIZE " I: index", "stored:type!", slice},
    {"STRIDED_SLICE", "input:T begin:int32(1) end:int32(1) strides:int32(1) -> output:T", "T: string " ANY_SIZE,
     "begin_mask:int end_mask:int ellipsis_mask:int new_axis_mask:int shrink_axis_mask:int offset:int", strided_slice},
    {"DYNAMIC_UPDATE_SLICE", "input:T(..8) update:T start:index(1) -> output:T", "T: int4 complex " ANY_SIZE, "",
     dynamic_update_slice},
    {"GATHER", "data:T(1..) indices:I -> output:T", "T: int4 " GATHERED, "axis:int batch_dims:int", gather},
    {"GATHER_ND", "data:T(1..) indices:I(1..) -> output:T", GATHERED, "", gather_nd},
    {"EMBEDDING_LOOKUP", "ids:int32(1) table:A(2..) -> output:A", "A: nibbles int2 complex " ANY_SIZE, "stored:type!",
     embedding_lookup},
    {"EMBEDDING_LOOKUP_SPARSE", "ids:int32(1) indices:int32(2) shape:int32(1) weights:T(1) table:T(2..) -> output:T",
     "T: float32", "", embedding_lookup_sparse},
    {"HASHTABLE_LOOKUP", "lookup:int32(1) keys:int32(1) values:T(1..) -> output:T hits:uint8", "T: " ANY_DTYPE, "",
     hashtable_lookup},
    {"SCATTER_ND", "indices:int32(1..) updates:T(1..) shape:int32(1) -> output:T", SCATTERED " bool", "", scatter_nd},
    {"SPARSE_TO_DENSE", "indices:index(..2) shape:index(1) values:T(..1) default:T -> output:T", SCATTERED, "",
     sparse_to_dense},
    {"ONE_HOT", "indices:index(..63) depth:int32 on:T off:T -> output:T", SCATTERED " bool", "axis:int", one_hot},
    {"WHERE", "condition:T(1..) -> indices:int64", SCATTERED " bool uint32", "", where},
    {"UNIQUE", "input:T(1) -> output:T indices:index", SCATTERED " int16", "stored:type!", unique},
    {0},
};
/* clang-format on */
