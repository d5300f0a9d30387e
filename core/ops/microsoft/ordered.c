/* ops/microsoft/ordered.c: int8 operators for CUDA, whose tensors keep their shapes while cuBLASLt orders them. */
#include "ops/microsoft/heads.h"

enum order { BY_COLUMN, BY_ROW, BY_32_COLUMNS, IN_TILES_OF_8, IN_TILES_OF_32 };

static void need_order(struct step *step, const char *name, enum order order)
{
    bounded_attribute(step, name, BY_ROW, order, order);
}

/* Needs input 0 to fill the tiles of an order. */
static void need_tiles(struct step *step, const char *name)
{
    static const int64_t rows[] = {[BY_32_COLUMNS] = 1, [IN_TILES_OF_8] = 8, [IN_TILES_OF_32] = 32};
    const struct tensor *input = tensor_argument(step, 0);
    int64_t order = bounded_attribute(step, name, BY_ROW, BY_COLUMN, IN_TILES_OF_32);
    if (order < BY_32_COLUMNS)
        return;
    struct dim height = input->rank > 1 ? input->shape[input->rank - 2] : dim_of(1);
    exact_quotient(step, height, dim_of(rows[order]), "the number of rows", "that of a tile");
    exact_quotient(step, last_size(input), dim_of(32), "the number of columns", "that of a tile");
}

static void quantize(struct step *step)
{
    need_order(step, "order_input", BY_ROW);
    need_tiles(step, "order_output");
    same_shape(step);
}

static void dequantize(struct step *step)
{
    need_order(step, "order_output", BY_ROW);
    bounded_attribute(step, "order_input", BY_ROW, BY_ROW, BY_32_COLUMNS);
    result_typed(step, dtype_attribute(step, "to", DTYPE_UNKNOWN), shape_of(tensor_argument(step, 0)));
}

static void layer_norm(struct step *step)
{
    struct dim width = last_size(tensor_argument(step, 0));
    need_order(step, "order_X", BY_ROW);
    need_order(step, "order_Y", BY_ROW);
    EXPECT(step, axis_attribute(step, -1, 3) == 2, "attribute axis must be the last");
    exact_quotient(step, width, dim_of(4), "the last size", "what the kernel takes at a time");
    need_count(step, 2, width);
    need_count(step, 3, width);
    same_shape(step);
}

/* Needs a stack of matrices to have one, or as many as input 0. */
static void need_same_batch(struct step *step, const struct tensor *stack)
{
    const struct tensor *a = tensor_argument(step, 0);
    if (stack->rank == 3)
        need_either_size(step, stack, 0, a->rank == 3 ? a->shape[0] : dim_of(1), dim_of(1));
}

static void matmul(struct step *step)
{
    const struct tensor *a = tensor_argument(step, 0), *b = tensor_argument(step, 2);
    const struct tensor *added = optional_tensor_argument(step, 6);
    struct dim columns = last_size(b);
    need_order(step, "order_A", BY_ROW);
    need_order(step, "order_B", BY_COLUMN);
    need_order(step, "order_Y", BY_ROW);
    need_same_batch(step, b);
    matmul_shape(step, a, b);
    need_one_or_each(step, 3, columns);
    need_shape(step, 5, DIMS(columns));
    if (added) {
        need_given(step, 7, true, "with C");
        need_same_batch(step, added);
        need_shape(step, 6, extended(step, added, added->rank - 2, DIMS(a->shape[a->rank - 2], columns)));
    }
    result_shaped(step, with_last(step, a, columns));
}

static void attention(struct step *step)
{
    enum { WEIGHTS = 5, SCALES = 8, BIASES = 11, MASK = 17, TILE = 16 };
    const struct tensor *input = tensor_argument(step, 0);
    struct dims widths = sizes_of(step, attribute(step, "qkv_hidden_sizes"), "qkv_hidden_sizes");
    need_entries(step, widths, 3, "qkv_hidden_sizes");
    need_order(step, "order_input", BY_ROW);
    need_order(step, "order_weight", BY_COLUMN);
    need_order(step, "order_output", BY_ROW);
    struct dim width = widths.items[0], heads = positive_attribute(step, "num_heads", 0);
    for (size_t i = 0; i < 3; i++) {
        need_equal(step, width, widths.items[i], "qkv_hidden_sizes holds both %D and %D", width, widths.items[i]);
        need_shape(step, WEIGHTS + i, DIMS(input->shape[2], width));
        need_one_or_each(step, SCALES + i, width);
        need_shape(step, BIASES + i, DIMS(width));
    }
    struct dim size = head_size_of(step, width, heads);
    struct attention attention = {input->shape[0], heads, input->shape[1], input->shape[1], size, size};
    exact_quotient(step, size, dim_of(TILE), "the size of a head", "that of a tile");
    exact_quotient(step, attention.queries, dim_of(TILE), "the length", "that of a tile");
    need_mask_index(step, MASK, &attention);
    count_products(step, input, times(step, 3, width));
    count_attention(step, &attention);
    result_shaped(step, with_last(step, input, width));
}

static void longformer_attention(struct step *step)
{
    need_order(step, "order_input", BY_ROW);
    need_order(step, "order_output", BY_ROW);
    attend_in_windows(step, (struct longformer_inputs){2, 4, 7, 8, 10, 12});
}

#define ORDERS "order_input:int! order_output:int! "
#define SCALE(name) " scale_" name ":float32(one)"

/* clang-format off */
const struct schema_row microsoft_ordered[] = {
    {"QuantizeWithOrder", "input:T(1..)" SCALE("input") " -> output:int8", HALF_OR_SINGLE, ORDERS, quantize},
    {"DequantizeWithOrder", "input:int8(1..)" SCALE("input") " -> output:T", HALF_OR_SINGLE, ORDERS "to:int!", dequantize},
    {"QOrderedGelu", "X:int8" SCALE("X") SCALE("Y") " -> Y:int8", "", "order_X:int order_Y:int", same_shape},
    {"QOrderedLayerNormalization", "X:int8(3)" SCALE("X") " scale:T B:T?" SCALE("Y") " -> Y:int8", HALF_OR_SINGLE,
     "axis:int epsilon:float order_X:int order_Y:int ...", layer_norm},
    {"QOrderedMatMul",
     "A:int8(2..3)" SCALE("A") " B:int8(2..3) scale_B:float32" SCALE("Y") " bias:float32? C:int8(2..3)?" SCALE("C")
     "? -> Y:int8", "", "order_A:int! order_B:int! order_Y:int!", matmul},
    {"QOrderedAttention",
     "input:int8(3)" SCALE("input") SCALE("Q_gemm") SCALE("K_gemm") SCALE("V_gemm") " Q_weight:int8 K_weight:int8 "
     "V_weight:int8 scale_Q_weight:T scale_K_weight:T scale_V_weight:T Q_bias:T K_bias:T V_bias:T" SCALE("QKT_gemm") "?"
     SCALE("QKT_softmax") "?" SCALE("values_gemm") " mask_index:int32? past:int8? attention_bias:T? -> output:int8",
     "T: float32", ORDERS "order_weight:int! num_heads:int! qkv_hidden_sizes:ints! unidirectional:int", attention},
    {"QOrderedLongformerAttention",
     "input:int8(3)" SCALE("input") " weight:int8 scale_weight:T bias:T scale_bias:T scale_qkv_gemm:T mask:float16 "
     "global_weight:int8 scale_global_weight:T global_bias:T scale_global_gemm:T global:int32" SCALE("output")
     " -> output:int8", "T: float32", ORDERS "order_weight:int! order_global_weight:int! num_heads:int! window:int!",
     longformer_attention},
    {0},
};
/* clang-format on */
