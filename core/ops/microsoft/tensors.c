/* ops/microsoft/tensors.c: what converters wrote before ONNX had it, and operators on text, signals and tokens. */
#include "ops/microsoft/microsoft.h"
#include "ops/schema/moves.h"

static void expand_dims(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim axis = integer_input(step, 1, 0);
    if (!dim_is_static(axis)) {
        assume(step, "the axis that %A gives is in range", 1);
        result_of_rank(step, input->rank + 1);
        return;
    }
    result(step, unsqueeze_shape(step, input, (axis_set)1 << wrap_axis(step, axis.value, input->rank + 1, "axis")));
}

static void unfold(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    int axis = wrap_axis(step, int_attribute(step, "dim", -1), input->rank, "dim");
    struct window window = {positive_attribute(step, "size", 0), positive_attribute(step, "step", 1), dim_of(1)};
    struct tensor windows = with_size(step, input, axis, window_count(step, input, axis, &window));
    result_shaped(step, extended(step, &windows, windows.rank, DIMS(window.kernel)));
}

static void unique(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim count = count_distinct(step, input->shape[0]);
    result_shaped(step, DIMS(count));
    same_shape(step);
    result_shaped(step, DIMS(count));
}

static void inverse(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    need_square(step, input);
    same_shape(step);
}

static void one_answer(struct step *step)
{
    result_shaped(step, (struct dims){0});
}

static void crop_and_resize(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim regions = tensor_argument(step, 1)->shape[0];
    struct dims sizes = sizes_of(step, argument(step, 3), "crop_size");
    need_shape(step, 1, DIMS(regions, dim_of(4)));
    need_shape(step, 2, DIMS(regions));
    need_indices_below(step, 2, input->shape[0]);
    need_entries(step, sizes, 2, "crop_size");
    result_shaped(step, DIMS(regions, input->shape[1], sizes.items[0], sizes.items[1]));
}

/* ---- Signals. A complex number is a last axis of size 2. ---- */

static void need_complex(struct step *step, size_t index)
{
    need_shape(step, index, with_last(step, tensor_argument(step, index), dim_of(2)));
}

static void complex_product(struct step *step)
{
    need_complex(step, 0);
    need_complex(step, 1);
    result(step, broadcast_shape(step, all_tensors(step).items, step->count));
}

/* The row's variant says whether it is the inverse. */
static void real_transform(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    bool backwards = variant(step);
    need_rank(step, input, (int)bounded_attribute(step, "signal_ndim", 1, 1, 3) + backwards, MAX_RANK);
    int axis = input->rank - 1 - backwards;
    struct dim length = input->shape[axis];
    if (int_attribute(step, "onesided", 1))
        length = (backwards ? whole_signal : half_spectrum)(step, length);
    if (backwards)
        need_complex(step, 0);
    result_shaped(step,
                  extended(step, input, axis,
                           backwards ? DIMS(size_from(step, length, 1, "the inverse")) : DIMS(length, dim_of(2))));
}

/* The result is a path through the matrix, as its rows and its columns. */
static void time_warping(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (input->rank == 3)
        need_shape(step, 0, DIMS(dim_of(1), input->shape[1], input->shape[2]));
    result_shaped(step, DIMS(dim_of(2), any_size(step)));
}

/* ---- Text and tokens ---- */

static void tokenize(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    const struct value *separators = attribute(step, "separators"), *pattern = attribute(step, "tokenexp");
    positive_attribute(step, "mincharnum", 0);
    EXPECT(step, separators ? separators->count : pattern && *pattern->string, "it needs separators or a tokenexp");
    /* Of no text, the kernel gives a result without the axis for tokens. */
    if (presume(step, element_count(step, input), AT_LEAST, dim_of(1)))
        result_shaped(step, extended(step, input, input->rank, DIMS(any_size(step))));
    else
        result_shaped(step, with_last(step, input, dim_of(0)));
}

static void hash(struct step *step)
{
    result_retyped(step, flag_attribute(step, "positive", true) ? DTYPE_UINT32 : DTYPE_INT32);
}

static void block_repeats(struct step *step)
{
    const struct tensor *scores = tensor_argument(step, 1);
    positive_attribute(step, "ngram_size", 0);
    need_same_size(step, tensor_argument(step, 0), 0, scores, 0);
    need_indices_below(step, 0, scores->shape[1]);
    result(step, *scores);
}

/* Adds to the tokens those of a prediction, up to the first that differs from the source. */
static void detect_bifurcation(struct step *step)
{
    struct context *ctx = step->ctx;
    bounded_attribute(step, "max_ngram_size", 3, positive_attribute(step, "min_ngram_size", 1).value, INT64_MAX);
    if (given(step, 3)) {
        struct dim matched = size_input(step, 2, 0), source = tensor_argument(step, 0)->shape[0];
        need_that(step, matched, AT_MOST, source, "%A is %D, but the source has %D tokens", 2, matched, source);
        need_shape(step, 3, DIMS(dim_add(ctx, dim_sub(ctx, source, matched), dim_of(1))));
        result_shaped(step, DIMS(dim_fresh(ctx, RANGE_DEFAULT)));
    } else {
        result(step, *tensor_argument(step, 1));
    }
    result(step, *tensor_argument(step, 2));
}

#define COMPLEX_PRODUCT "A:T(1..) B:T(1..) -> C:T", "T: floats", "", complex_product

/* clang-format off */
const struct schema_row microsoft_tensors[] = {
    {"ExpandDims", "X:T axis:int32(one) -> Y:T", "T: plain", "", expand_dims},
    {"GatherND", "data:T(1..) indices:index(1..) -> output:T", "T: plain", "", onnx_gather_nd},
    {"GridSample", "X:T(4) Grid:T -> Y:T", "T: floats",
     "align_corners:int mode:bilinear|nearest|bicubic padding_mode:zeros|border|reflection", onnx_grid_sample},
    {"Pad", "data:T pads:int64(1..2) value:T(one)? -> output:T", "T: floats", "mode:constant|reflect|edge|wrap", onnx_pad},
    {"Range", "start:T(one) limit:T(one) delta:T(one)? -> Y:T", "T: float32 float64 int16 index", "", result_range},
    {"Trilu", "X:T(2..) k:int64(one)? -> Y:T", "T: numbers bfloat16 bool", "upper:int", same_shape},
    {"UnfoldTensor", "input:T -> output:T", "T: plain bfloat16", "dim:int size:int! step:int", unfold},
    {"Unique", "x:T(1) -> y:T idx:int64 counts:int64", "T: plain", "", unique},
    {"Inverse", "X:T(2..) -> Y:T", "T: floats", "", inverse},
    {"IsAllFinite", "input:T+ -> output:bool", REAL, "isinf_only:int isnan_only:int", one_answer},
    {"CropAndResize", "X:T(4)^0 rois:T(2) batch_indices:int32 crop_size:int32(1) -> Y:T", "T: floats",
     "mode:bilinear|nearest extrapolation_value:float", crop_and_resize},

    {"ComplexMul", COMPLEX_PRODUCT},
    {"ComplexMulConj", COMPLEX_PRODUCT},
    {"Rfft", "X:T -> Y:T", "T: floats", "signal_ndim:int normalized:int onesided:int", real_transform},
    {"Irfft", "X:T -> Y:T", "T: floats", "signal_ndim:int! normalized:int onesided:int", real_transform, true},
    {"DynamicTimeWarping", "input:float32(2..3) -> output:int32", "", "", time_warping},

    {"Tokenizer", "X:string(1..2) -> Y:string", "",
     "mark:int! mincharnum:int! pad_value:string! separators:strings tokenexp:string", tokenize},
    {"MurmurHash3", "X:T -> Y:U", "T: wide float32 float64 string U: int32 uint32", "positive:int seed:int", hash},
    {"NGramRepeatBlock", "input_ids:int64(2) scores:float32(2)^1 -> scores_out:float32", "", "ngram_size:int!",
     block_repeats},
    {"BifurcationDetector",
     "src_tokens:T(1) cur_tokens:T(1) prev_suffix_match_idx:T(one) pred_tokens:T? -> tokens:T suffix_match_idx:T",
     "T: int64", "min_ngram_size:int max_ngram_size:int", detect_bifurcation},
    {0},
};
/* clang-format on */
