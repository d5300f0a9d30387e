/* ops/microsoft/grouped.c: attention in which several heads of queries share one of keys, over a cache. */
#include "ops/microsoft/heads.h"

/* The kernels take heads, and halves of what is rotated, in multiples of this. */
enum { LANES = 8 };

struct groups {
    struct dim heads, key_heads, size;
};

/* Reads inputs 0 to 2, whose last axis holds the heads. Without a key, the query holds the keys and the values too.
 * A layer that reuses the cache of another has keys of length 0. */
static struct groups read_groups(struct step *step, bool reuses_keys)
{
    const struct tensor *query = tensor_argument(step, 0);
    struct dim heads = positive_attribute(step, "num_heads", 0),
               key_heads = positive_attribute(step, "kv_num_heads", 0);
    exact_quotient(step, heads, key_heads, "num_heads", "kv_num_heads");
    need_together(step, 1, 2);
    struct dim held = given(step, 1) ? heads : dim_add(step->ctx, heads, times(step, 2, key_heads));
    struct dim size = head_size_of(step, last_size(query), held);
    exact_quotient(step, size, dim_of(LANES), "the size of a head", "what the kernel takes at a time");
    struct tensor keyed = reuses_keys ? with_size(step, query, 1, dim_of(0)) : *query;
    for (size_t i = 1; i <= 2; i++)
        need_shape(step, i, with_last(step, &keyed, dim_mul(step->ctx, key_heads, size)));
    return (struct groups){heads, key_heads, size};
}

static void emit_output(struct step *step, struct groups groups)
{
    result_shaped(step, with_last(step, tensor_argument(step, 0), dim_mul(step->ctx, groups.heads, groups.size)));
}

/* Needs tables of cosines at `index`, and of sines after it, with at least so many rows. */
static void need_tables(struct step *step, size_t index, struct dim head_size, struct dim rows)
{
    need_together(step, index, index + 1);
    if (flag_attribute(step, "do_rotary", false))
        need_given(step, index, true, "with do_rotary");
    if (!given(step, index))
        return;
    const struct tensor *cosines = tensor_argument(step, index), *sines = tensor_argument(step, index + 1);
    struct dim half = need_same_size(step, cosines, 1, sines, 1);
    exact_quotient(step, head_size, dim_of(2 * (int64_t)LANES), "the size of a head", "what is rotated at a time");
    exact_quotient(step, half, dim_of(LANES), "the width of cos_cache", "what the kernel takes at a time");
    struct dim end = dim_add(step->ctx, times(step, 2, half), dim_of(int_attribute(step, "rotary_offset", 0)));
    need_that(step, end, AT_MOST, head_size, "%N is %T, which rotates up to element %D of a head of %D", cosines,
              cosines, end, head_size);
    for (size_t i = index; i <= index + 1; i++)
        need_that(step, rows, AT_MOST, any_tensor(step, i)->shape[0], "the total length is %D, but %A has only %D rows",
                  rows, (int)i, any_tensor(step, i)->shape[0]);
}

/* Needs the gains at `index` and after it, which normalize each head of the queries and of the keys. */
static void need_head_norms(struct step *step, size_t index, struct groups groups)
{
    need_together(step, index, index + 1);
    need_shape(step, index, DIMS(groups.size));
    need_shape(step, index + 1, DIMS(groups.size));
}

/* Needs the scale of a cache that the attribute `name` says is quantized. Any other has the query's dtype. */
static void need_cache_scale(struct step *step, const char *name, size_t cache_index, size_t index,
                             struct groups groups)
{
    bool by_channel = attribute_is(step, name, "PER_CHANNEL");
    const struct tensor *cache = optional_tensor_argument(step, cache_index);
    if (by_channel || attribute_is(step, name, "PER_TENSOR")) {
        need_given(step, index, true, "for a quantized cache");
        need_count(step, index, by_channel ? dim_mul(step->ctx, groups.key_heads, groups.size) : dim_of(1));
        EXPECT(step, !cache || dtype_bits(cache->dtype) == 8, "%s says that %N is quantized, but it is %Y", name, cache,
               cache->dtype);
    } else if (cache) {
        need_same_dtype(step, tensor_argument(step, 0), cache);
    }
}

/* ---- GroupQueryAttention ---- */

enum {
    PAST_KEY = 3,
    PAST_VALUE,
    LENGTHS,
    TOTAL,
    COSINES,
    SINES,
    POSITIONS,
    SCORE_BIAS,
    SINKS,
    KEY_SCALE,
    VALUE_SCALE,
    QUERY_NORM,
    KEY_NORM,
    QUERY_LENGTHS,
};

/* A past that is longer than the total is a buffer of fixed size, which the present shares. So is a sliding window. */
static struct dim present_length(struct step *step, struct dim past, struct dim added, struct dim total)
{
    if (flag_attribute(step, "sliding_window_cache", false)) {
        struct dim window = positive_attribute(step, "local_window_size", -1);
        need_that(step, past, AT_LEAST, window, "%A has room for %D keys, but local_window_size is %D", PAST_KEY, past,
                  window);
        return past;
    }
    if (!given(step, QUERY_LENGTHS))
        need_that(step, total, AT_MOST, dim_add(step->ctx, past, added),
                  "the total length is %D, but there are only %D past keys and %D new ones", total, past, added);
    if (dim_has_fresh(total) || dim_has_fresh(past))
        return larger_of(step, total, past);
    return presume(step, total, AT_LEAST, past) ? total : past;
}

/* LENGTHS holds each row's number of keys, less one. */
static void need_lengths(struct step *step, const struct attention *attention, struct dim present)
{
    struct dim batch = attention->batch, queries = attention->queries, total = attention->keys, one = dim_of(1);
    const struct tensor *lengths = tensor_argument(step, LENGTHS);
    need_that(step, element_count(step, lengths), EQUAL, batch,
              "%N is %T, but must hold a length for each of %D sequences", lengths, lengths, batch);
    need_indices_below(step, LENGTHS, larger_of(step, present, total));
    need_shape(step, QUERY_LENGTHS, DIMS(batch));
    need_elements_within(step, QUERY_LENGTHS, dim_of(0), queries);
    if (given(step, QUERY_LENGTHS))
        return;
    need_that(step, queries, AT_MOST, total, "%A has %D positions, but the total length is only %D", 0, queries, total);
    need(step, (struct condition){3, {{batch, EQUAL, one}, {queries, EQUAL, one}, {queries, EQUAL, total}}},
         "%A has %D positions of %D in all, and several positions after a past need a batch of 1, not %D", 0, queries,
         total, batch);
}

/* The size of a head in the cache. */
static struct dim stored_size(struct step *step, struct dim size)
{
    int64_t bits = int_attribute(step, "kv_cache_bit_width", 0);
    if (!given(step, KEY_SCALE) && !given(step, VALUE_SCALE)) {
        EXPECT(step, !bits, "attribute kv_cache_bit_width is %l, but the cache has no scales", bits);
        return size;
    }
    EXPECT(step, bits == 4 || bits == 8, "attribute kv_cache_bit_width is %l, but a quantized cache needs 4 or 8",
           bits);
    return packed_size(step, size, bits);
}

static void need_positions(struct step *step, const struct attention *attention)
{
    const struct tensor *positions = optional_tensor_argument(step, POSITIONS);
    if (!positions)
        return;
    need_same_size(step, tensor_argument(step, 0), 0, positions, 0);
    need_that(step, positions->shape[1], AT_LEAST, attention->queries, "%N has %D positions, but %A has %D", positions,
              positions->shape[1], 0, attention->queries);
    if (flag_attribute(step, "do_rotary", false))
        need_indices_below(step, POSITIONS, tensor_argument(step, COSINES)->shape[0]);
}

static void group_query_attention(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 0), *cache = optional_tensor_argument(step, PAST_KEY);
    bool reuses_keys =
        cache && given(step, 1) && tensor_argument(step, 1)->rank == 3 && dim_is(any_tensor(step, 1)->shape[1], 0);
    struct groups groups = read_groups(step, reuses_keys);
    struct dim batch = query->shape[0], total = size_input(step, TOTAL, 1), past = cache ? cache->shape[2] : dim_of(0);
    struct attention attention = {batch, groups.heads, query->shape[1], total, groups.size, groups.size};
    struct dim stored = stored_size(step, groups.size);
    need_together(step, PAST_KEY, PAST_VALUE);
    need_shape(step, PAST_KEY, DIMS(batch, groups.key_heads, past, stored));
    need_shape(step, PAST_VALUE, DIMS(batch, groups.key_heads, past, stored));
    need_cache_scale(step, "k_quant_type", PAST_KEY, KEY_SCALE, groups);
    need_cache_scale(step, "v_quant_type", PAST_VALUE, VALUE_SCALE, groups);
    struct dim present = present_length(step, past, reuses_keys ? dim_of(0) : attention.queries, total);
    need_lengths(step, &attention, present);
    need_tables(step, COSINES, groups.size, total);
    need_positions(step, &attention);
    need_score_bias(step, SCORE_BIAS, &attention);
    need_shape(step, SINKS, DIMS(groups.heads));
    need_head_norms(step, QUERY_NORM, groups);
    EXPECT(step, is_wanted(step, 3) == (bounded_attribute(step, "qk_output", 0, 0, 2) != 0),
           "it needs both output output_qk and attribute qk_output, or neither");
    count_attention(step, &attention);
    emit_output(step, groups);
    for (int i = 0; i < 2; i++)
        result_typed(step, query->dtype, DIMS(batch, groups.key_heads, present, stored));
    result_shaped(step, scores_of(step, &attention));
}

/* ---- SparseAttention ---- */

/* Needs the blocks that are attended to, as compressed rows at 5 and their columns at 6. */
static void need_layout(struct step *step, struct dim heads, struct dim total)
{
    struct context *ctx = step->ctx;
    const struct tensor *rows = tensor_argument(step, 5), *columns = tensor_argument(step, 6);
    struct dim blocks = dim_sub(ctx, rows->shape[1], dim_of(1)), most = dim_mul(ctx, blocks, blocks);
    struct dim covered = dim_mul(ctx, blocks, positive_attribute(step, "sparse_block_size", 0));
    exact_quotient(step, heads, need_same_size(step, rows, 0, columns, 0), "num_heads", "the number of layouts");
    need_that(step, total, AT_MOST, covered, "the total length is %D, but %N covers only %D", total, rows, covered);
    need_that(step, columns->shape[1], AT_MOST, most, "%N lists %D blocks, but there are only %D", columns,
              columns->shape[1], most);
}

static void sparse_attention(struct step *step)
{
    const struct tensor *query = tensor_argument(step, 0), *cache = tensor_argument(step, PAST_KEY);
    struct groups groups = read_groups(step, false);
    struct dim batch = query->shape[0], total = size_input(step, 7, 1), room = cache->shape[2];
    need_shape(step, PAST_KEY, DIMS(batch, groups.key_heads, room, groups.size));
    need_same_shape(step, cache, tensor_argument(step, PAST_VALUE));
    need_that(step, total, AT_MOST, room, "the total length is %D, but %N has room for %D", total, cache, room);
    need_layout(step, groups.heads, total);
    need_count(step, 8, batch);
    need_elements_within(step, 8, dim_of(1), room);
    if (flag_attribute(step, "do_rotary", false)) {
        need_tables(step, 9, groups.size, total);
        need_same_shape(step, tensor_argument(step, 9), tensor_argument(step, 10));
    }
    count_attention(step, &(struct attention){batch, groups.heads, query->shape[1], total, groups.size, groups.size});
    emit_output(step, groups);
    result(step, *cache);
    result(step, *cache);
}

/* ---- PagedAttention, whose rows are the tokens of all sequences, and whose cache is [pages, page, heads, size] ----
 */

static void need_pages(struct step *step, size_t index, struct groups groups)
{
    const struct tensor *keys = tensor_argument(step, PAST_KEY);
    bool packed = tensor_argument(step, index)->dtype == DTYPE_UINT8;
    need_shape(
        step, index,
        extended(step, keys, 2, DIMS(groups.key_heads, packed ? packed_size(step, groups.size, 4) : groups.size)));
}

static void paged_attention(struct step *step)
{
    if (attribute_is(step, "kv_cache_layout", "LATENT"))
        cannot_tell(step, "there is no rule for a cache whose layout is LATENT");
    const struct tensor *starts = tensor_argument(step, 5), *table = tensor_argument(step, 7);
    struct groups groups = read_groups(step, false);
    struct dim tokens = tensor_argument(step, 0)->shape[0], batch = table->shape[0];
    need_given(step, PAST_VALUE, true, "unless kv_cache_layout is LATENT");
    need_pages(step, PAST_KEY, groups);
    need_pages(step, PAST_VALUE, groups);
    need_that(step, starts->shape[0], AT_LEAST, dim_of(2), "%N is %T, but must hold at least 2 elements", starts,
              starts);
    need_shape(step, 5, DIMS(dim_add(step->ctx, batch, dim_of(1))));
    need_count(step, 6, batch);
    need_tables(step, 8, groups.size, dim_of(0));
    need_shape(step, 10, DIMS(tokens));
    need_shape(step, 11, DIMS(groups.heads));
    need_head_norms(step, 12, groups);
    need_cache_scale(step, "k_quant_type", PAST_KEY, 14, groups);
    need_cache_scale(step, "v_quant_type", PAST_VALUE, 15, groups);
    if (given(step, 16))
        need_either_size(step, tensor_argument(step, 16), 0, dim_of(2), dim_of(3));
    struct dim keys = dim_mul(step->ctx, table->shape[1], tensor_argument(step, PAST_KEY)->shape[1]);
    count_attention(step, &(struct attention){dim_of(1), groups.heads, tokens, keys, groups.size, groups.size});
    emit_output(step, groups);
    result(step, *tensor_argument(step, PAST_KEY));
    result(step, *tensor_argument(step, PAST_VALUE));
}

#define TABLES "cos_cache:T(2)? sin_cache:T(2)?"
#define GROUPS "num_heads:int! kv_num_heads:int! scale:float do_rotary:int rotary_interleaved:int "
#define WINDOWED                                                                                                       \
    GROUPS "local_window_size:int softcap:float qk_norm_epsilon:float k_quant_type:NONE|PER_TENSOR|PER_CHANNEL "       \
           "v_quant_type:NONE|PER_TENSOR|PER_CHANNEL "
#define CACHED " C: float16 bfloat16 bytes float8_e4m3fn"

/* clang-format off */
const struct schema_row microsoft_grouped[] = {
    {"GroupQueryAttention",
     "query:T(3)^0 key:T? value:T? past_key:C(4)? past_value:C? seqlens_k:int32(1..) total_sequence_length:int32(one) "
     TABLES " position_ids:int64(2)? attention_bias:T? head_sink:T? k_scale:float32? v_scale:float32? q_norm_weight:T? "
     "k_norm_weight:T? query_seqlens:int32? -> output:T present_key:C? present_value:C? output_qk:T?",
     UP_TO_SINGLE CACHED " float32",
     WINDOWED "smooth_softmax:int qk_output:int causal:flag kv_cache_bit_width:int sliding_window_cache:int "
     "q_norm_epsilon:float k_norm_epsilon:float", group_query_attention},
    {"SparseAttention",
     "query:T(3) key:T? value:T? past_key:T(4) past_value:T block_row_indices:int32(2) block_col_indices:int32(2) "
     "total_sequence_length:int32(one) key_total_sequence_lengths:int32(1..) " TABLES
     " -> output:T present_key:T present_value:T", UP_TO_SINGLE, GROUPS "sparse_block_size:int!", sparse_attention},
    {"PagedAttention",
     "query:T(2) key:T? value:T? key_cache:C(4) value_cache:C? cumulative_sequence_length:int32(1) "
     "past_seqlens:int32(1..) block_table:int32(2) " TABLES " slot_mapping:int32? head_sink:T? q_norm_weight:T? "
     "k_norm_weight:T? k_scale:float32? v_scale:float32? attention_metadata:int32(1)? "
     "-> output:T key_cache_out:C? value_cache_out:C?", "T: float16 bfloat16" CACHED,
     WINDOWED "is_causal:int rotary_offset:int kv_cache_layout:SEPARATE|LATENT v_head_size:int k_cache_dtype:string "
     "v_cache_dtype:string", paged_attention},
    {0},
};
/* clang-format on */
