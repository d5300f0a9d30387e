/* formats/tflite/builtins.c: the built-in operators by their codes, with the options that can decide a shape. */
#include "formats/tflite/tflite.h"

/* clang-format off */
#define OPTIONS(type, ...) .options_type = (type), .options = ((const struct option[]){__VA_ARGS__, {0}})
#define BYTE(name, slot) {name, slot, OPTION_BYTE}
#define INT(name, slot) {name, slot, OPTION_INT}
#define LONG(name, slot) {name, slot, OPTION_LONG}
#define LONGS(name, slot) {name, slot, OPTION_LONGS}
#define GRAPH(name, slot) {name, slot, OPTION_GRAPH}
#define FACTOR(name, slot) {name, slot, OPTION_INT, 1}

#define WINDOW BYTE("padding", 0), INT("stride_w", 1), INT("stride_h", 2)
#define POOL OPTIONS(5, WINDOW, INT("filter_w", 3), INT("filter_h", 4))
#define VOLUME                                                                                                         \
    OPTIONS(106, BYTE("padding", 0), INT("stride_d", 1), INT("stride_w", 2), INT("stride_h", 3),                       \
            FACTOR("dilation_d", 5), FACTOR("dilation_w", 6), FACTOR("dilation_h", 7))
#define REDUCER OPTIONS(27, BYTE("keep_dims", 0))
#define ACTIVATED(type) OPTIONS(type, BYTE("activation", 0))

static const struct builtin builtins[] = {
    /* 0 */
    {"ADD", 6, ACTIVATED(11)}, {"AVERAGE_POOL_2D", 3, POOL},
    {"CONCATENATION", 7, OPTIONS(10, INT("axis", 0), BYTE("activation", 1))},
    {"CONV_2D", 8, OPTIONS(1, WINDOW, FACTOR("dilation_w", 4), FACTOR("dilation_h", 5))},
    {"DEPTHWISE_CONV_2D", 7, OPTIONS(2, WINDOW, FACTOR("dilation_w", 5), FACTOR("dilation_h", 6))},
    {"DEPTH_TO_SPACE", 2, OPTIONS(94, INT("block_size", 0))}, {"DEQUANTIZE", 9},
    {"EMBEDDING_LOOKUP", 5, STORED_DTYPE}, {"FLOOR", 1},
    {"FULLY_CONNECTED", 14, STORED_DTYPE,
     OPTIONS(8, BYTE("activation", 0), BYTE("weights_format", 1), BYTE("keep_num_dims", 2))},
    /* 10 */
    {"HASHTABLE_LOOKUP", 1}, {"L2_NORMALIZATION", 2, ACTIVATED(12)}, {"L2_POOL_2D", 1, POOL},
    {"LOCAL_RESPONSE_NORMALIZATION", 1}, {"LOGISTIC", 3}, {"LSH_PROJECTION", 1, OPTIONS(4, BYTE("type", 0))},
    {"LSTM", 4, OPTIONS(14, BYTE("kernel_type", 3))}, {"MAX_POOL_2D", 3, POOL},
    {"MUL", 8, STORED_DTYPE, ACTIVATED(21)}, {"RELU", 3},
    /* 20 */
    {"RELU_N1_TO_1", 1}, {"RELU6", 3}, {"RESHAPE", 1, OPTIONS(17, {"new_shape", 0, OPTION_INTS})},
    {"RESIZE_BILINEAR", 4, OPTIONS(15, BYTE("align_corners", 2), BYTE("half_pixel_centers", 3))}, {"RNN", 3},
    {"SOFTMAX", 4, STORED_DTYPE}, {"SPACE_TO_DEPTH", 2, OPTIONS(19, INT("block_size", 0))},
    {"SVDF", 4, OPTIONS(6, INT("rank", 0))}, {"TANH", 3}, {"CONCAT_EMBEDDINGS"},
    /* 30 */
    {"SKIP_GRAM", 1}, {"CALL"}, {"CUSTOM"}, {"EMBEDDING_LOOKUP_SPARSE", 1}, {"PAD", 6},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", 3, OPTIONS(31, BYTE("time_major", 0))},
    {"GATHER", 8, OPTIONS(23, INT("axis", 0), INT("batch_dims", 1))}, {"BATCH_TO_SPACE_ND", 4},
    {"SPACE_TO_BATCH_ND", 4}, {"TRANSPOSE", 9},
    /* 40 */
    {"MEAN", 3, REDUCER}, {"SUB", 5, ACTIVATED(28)}, {"DIV", 2, ACTIVATED(29)},
    {"SQUEEZE", 2, OPTIONS(30, {"squeeze_dims", 0, OPTION_INTS})},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 4, OPTIONS(71, BYTE("time_major", 3), BYTE("diagonal", 5))},
    {"STRIDED_SLICE", 8, OPTIONS(32, INT("begin_mask", 0), INT("end_mask", 1), INT("ellipsis_mask", 2),
                                 INT("new_axis_mask", 3), INT("shrink_axis_mask", 4), BYTE("offset", 5))},
    {"BIDIRECTIONAL_SEQUENCE_RNN", 3, OPTIONS(70, BYTE("time_major", 0), BYTE("merge_outputs", 2))}, {"EXP", 2},
    {"TOPK_V2", 3, STORED_DTYPE}, {"SPLIT", 5, OPTIONS(35, INT("num_splits", 0))},
    /* 50 */
    {"LOG_SOFTMAX", 2}, {"DELEGATE"},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", 3, OPTIONS(69, BYTE("merge_outputs", 3), {"time_major", 4, OPTION_BYTE, 1})},
    {"CAST", 9, STORED_DTYPE}, {"PRELU", 1}, {"MAXIMUM", 4},
    {"ARG_MAX", 3, OPTIONS(40, BYTE("index_type", 0))}, {"MINIMUM", 4}, {"LESS", 3},
    {"NEG", 1},
    /* 60 */
    {"PADV2", 6}, {"GREATER", 2}, {"GREATER_EQUAL", 3}, {"LESS_EQUAL", 2}, {"SELECT", 4, STORED_SHAPE}, {"SLICE", 8, STORED_SHAPE},
    {"SIN", 2}, {"TRANSPOSE_CONV", 5, OPTIONS(49, WINDOW)}, {"SPARSE_TO_DENSE", 3}, {"TILE", 3},
    /* 70 */
    {"EXPAND_DIMS", 1}, {"EQUAL", 5}, {"NOT_EQUAL", 4}, {"LOG", 2}, {"SUM", 2, REDUCER}, {"SQRT", 2}, {"RSQRT", 3},
    {"SHAPE", 1, OPTIONS(55, BYTE("index_type", 0))}, {"POW", 1}, {"ARG_MIN", 3, OPTIONS(57, BYTE("index_type", 0))},
    /* 80 */
    {"FAKE_QUANT", 2}, {"REDUCE_PROD", 2, REDUCER}, {"REDUCE_MAX", 3, REDUCER},
    {"PACK", 5, OPTIONS(59, INT("values_count", 0), INT("axis", 1))}, {"LOGICAL_OR", 1},
    {"ONE_HOT", 1, OPTIONS(61, INT("axis", 0))}, {"LOGICAL_AND", 1}, {"LOGICAL_NOT", 1},
    {"UNPACK", 6, OPTIONS(64, INT("num", 0), INT("axis", 1))}, {"REDUCE_MIN", 3, REDUCER},
    /* 90 */
    {"FLOOR_DIV", 3}, {"REDUCE_ANY", 1, REDUCER}, {"SQUARE", 1}, {"ZEROS_LIKE", 1}, {"FILL", 5}, {"FLOOR_MOD", 2},
    {"RANGE", 2}, {"RESIZE_NEAREST_NEIGHBOR", 4}, {"LEAKY_RELU", 2}, {"SQUARED_DIFFERENCE", 2},
    /* 100 */
    {"MIRROR_PAD", 3, OPTIONS(77, BYTE("mode", 0))}, {"ABS", 5}, {"SPLIT_V", 3, OPTIONS(79, INT("num_splits", 0))},
    {"UNIQUE", 1, STORED_DTYPE}, {"CEIL", 1}, {"REVERSE_V2", 4}, {"ADD_N", 1}, {"GATHER_ND", 6}, {"COS", 2},
    {"WHERE", 2},
    /* 110 */
    {"RANK", 1}, {"ELU", 1}, {"REVERSE_SEQUENCE", 1, OPTIONS(87, INT("seq_dim", 0), INT("batch_dim", 1))},
    {"MATRIX_DIAG", 1}, {"QUANTIZE", 6, STORED_DTYPE}, {"MATRIX_SET_DIAG", 1}, {"ROUND", 1}, {"HARD_SWISH", 1},
    {"IF", 1, OPTIONS(92, GRAPH("then", 0), GRAPH("else", 1))},
    {"WHILE", 1, OPTIONS(93, GRAPH("cond", 0), GRAPH("body", 1))},
    /* 120 */
    {"NON_MAX_SUPPRESSION_V4", 1}, {"NON_MAX_SUPPRESSION_V5", 1}, {"SCATTER_ND", 1}, {"SELECT_V2", 2, STORED_SHAPE}, {"DENSIFY", 1},
    {"SEGMENT_SUM", 1}, {"BATCH_MATMUL", 4, STORED_DTYPE, OPTIONS(101, BYTE("adj_x", 0), BYTE("adj_y", 1))},
    {"PLACEHOLDER"}, {"CUMSUM", 1, OPTIONS(102, BYTE("exclusive", 0), BYTE("reverse", 1))},
    {"CALL_ONCE", 1, OPTIONS(103, GRAPH("init", 0))},
    /* 130 */
    {"BROADCAST_TO", 4}, {"RFFT2D", 1}, {"CONV_3D", 1, VOLUME}, {"IMAG", 1}, {"REAL", 1}, {"COMPLEX_ABS", 1},
    {"HASHTABLE", 1, .options_type = 107}, {"HASHTABLE_FIND", 1}, {"HASHTABLE_IMPORT", 1}, {"HASHTABLE_SIZE", 1},
    /* 140 */
    {"REDUCE_ALL", 1, REDUCER}, {"CONV_3D_TRANSPOSE", 1, VOLUME}, {"VAR_HANDLE", 1, .options_type = 111},
    {"READ_VARIABLE", 1}, {"ASSIGN_VARIABLE", 1}, {"BROADCAST_ARGS", 1}, {"RANDOM_STANDARD_NORMAL", 1},
    {"BUCKETIZE", 1}, {"RANDOM_UNIFORM", 1}, {"MULTINOMIAL", 1, STORED_DTYPE},
    /* 150 */
    {"GELU", 3}, {"DYNAMIC_UPDATE_SLICE", 6}, {"RELU_0_TO_1", 1}, {"UNSORTED_SEGMENT_PROD", 1},
    {"UNSORTED_SEGMENT_MAX", 1}, {"UNSORTED_SEGMENT_SUM", 1}, {"ATAN2", 1}, {"UNSORTED_SEGMENT_MIN", 1}, {"SIGN", 2},
    {"BITCAST", 1, STORED_DTYPE},
    /* 160 */
    {"BITWISE_XOR", 1}, {"RIGHT_SHIFT", 1}, {"STABLEHLO_LOGISTIC"}, {"STABLEHLO_ADD", 1}, {"STABLEHLO_DIVIDE"},
    {"STABLEHLO_MULTIPLY", 1}, {"STABLEHLO_MAXIMUM", 1}, {"STABLEHLO_RESHAPE"}, {"STABLEHLO_CLAMP"},
    {"STABLEHLO_CONCATENATE"},
    /* 170 */
    {"STABLEHLO_BROADCAST_IN_DIM"}, {"STABLEHLO_CONVOLUTION"}, {"STABLEHLO_SLICE"}, {"STABLEHLO_CUSTOM_CALL"},
    {"STABLEHLO_REDUCE"}, {"STABLEHLO_ABS"}, {"STABLEHLO_AND", 1}, {"STABLEHLO_COSINE"}, {"STABLEHLO_EXPONENTIAL"},
    {"STABLEHLO_FLOOR"},
    /* 180 */
    {"STABLEHLO_LOG"}, {"STABLEHLO_MINIMUM", 1}, {"STABLEHLO_NEGATE"}, {"STABLEHLO_OR"}, {"STABLEHLO_POWER"},
    {"STABLEHLO_REMAINDER"}, {"STABLEHLO_RSQRT"}, {"STABLEHLO_SELECT"}, {"STABLEHLO_SUBTRACT"}, {"STABLEHLO_TANH"},
    /* 190 */
    {"STABLEHLO_SCATTER", 1, SECOND_UNION,
     OPTIONS(7, LONGS("update_window_dims", 1), LONGS("inserted_window_dims", 2), LONGS("scatter_dims", 3),
             LONG("index_vector_dim", 4), GRAPH("body", 6))},
    {"STABLEHLO_COMPARE"}, {"STABLEHLO_CONVERT"}, {"STABLEHLO_DYNAMIC_SLICE"}, {"STABLEHLO_DYNAMIC_UPDATE_SLICE"},
    {"STABLEHLO_PAD", 1, SECOND_UNION, OPTIONS(10, LONGS("low", 0), LONGS("high", 1), LONGS("interior", 2))},
    {"STABLEHLO_IOTA"}, {"STABLEHLO_DOT_GENERAL"},
    {"STABLEHLO_REDUCE_WINDOW", 1, SECOND_UNION,
     OPTIONS(13, LONGS("window_dimensions", 0), LONGS("window_strides", 1), LONGS("base_dilations", 2),
             LONGS("window_dilations", 3), LONGS("padding", 4), GRAPH("body", 5))},
    {"STABLEHLO_SORT"},
    /* 200 */
    {"STABLEHLO_WHILE"},
    {"STABLEHLO_GATHER", 1, SECOND_UNION,
     OPTIONS(16, LONGS("offset_dims", 0), LONGS("collapsed_slice_dims", 1), LONGS("start_index_map", 2),
             LONG("index_vector_dim", 3), LONGS("slice_sizes", 4))},
    {"STABLEHLO_TRANSPOSE"}, {"DILATE", 1},
    {"STABLEHLO_RNG_BIT_GENERATOR", 1, SECOND_UNION | STORED_SHAPE, OPTIONS(19, BYTE("algorithm", 0))},
    {"REDUCE_WINDOW"}, {"STABLEHLO_COMPOSITE", 1, SECOND_UNION, OPTIONS(21, GRAPH("decomposition", 1))},
    {"STABLEHLO_SHIFT_LEFT", 1}, {"STABLEHLO_CBRT"},
    {"STABLEHLO_CASE", 1, SECOND_UNION, OPTIONS(23, {"branches", 0, OPTION_GRAPHS})},
};
/* clang-format on */

_Static_assert(COUNT(builtins) == 210, "the table has a row for each code");

const struct builtin *tflite_builtin(int64_t code)
{
    return (uint64_t)code < COUNT(builtins) ? &builtins[code] : NULL;
}
