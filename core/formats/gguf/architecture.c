/* formats/gguf/architecture.c: the parts that architectures are made of, and then the architectures. */
#include "formats/gguf/architecture.h"

#include "base/context.h"

/* clang-format off */
#define KEYS(...) .keys = (const struct key_row[]){__VA_ARGS__, {0}}
#define DEMANDS(...) .demands = (const struct demand_row[]){__VA_ARGS__, {0}}
#define TENSORS(...) .tensors = (const struct tensor_row[]){__VA_ARGS__, {0}}
#define SIZE(name, ...) {KEY_FORMULA, NULL, OPTIONAL, name, __VA_ARGS__}

const struct part every_model = {
    KEYS({KEY_TEXT, "general.name", OPTIONAL},
         {KEY_COUNT, "general.file_type", OPTIONAL},
         {KEY_COUNT, ".context_length", NEEDED, "context"},
         {KEY_COUNT, ".embedding_length", NEEDED, "width"},
         {KEY_COUNT, ".embedding_length_out", OPTIONAL, "output_width"},
         {KEY_COUNT, ".block_count", NEEDED, "blocks"},
         {KEY_COUNT, ".pooling_type", OPTIONAL},
         {KEY_COUNT, ".expert_count", OPTIONAL, "experts"},
         {KEY_COUNT, ".expert_used_count", OPTIONAL, "experts_used"},
         {KEY_COUNT, ".expert_group_count", OPTIONAL, "groups"},
         {KEY_COUNT, ".expert_group_used_count", OPTIONAL, "groups_used"},
         {KEY_BY_BLOCK, ".feed_forward_length", OPTIONAL, "hidden"},
         {KEY_BY_BLOCK, ".attention.head_count", OPTIONAL, "heads"},
         {KEY_BY_BLOCK, ".attention.head_count_kv", OPTIONAL, "kv_heads", "heads"},
         {KEY_COUNT, ".attention.key_length", OPTIONAL, "full_key", "width // max(heads, 1)"},
         {KEY_COUNT, ".attention.value_length", OPTIONAL, "full_value", "width // max(heads, 1)"},
         {KEY_COUNT, ".rope.dimension_count", OPTIONAL, "full_rope", "full_key"},
         {KEY_COUNT, ".attention.key_length_swa", OPTIONAL, "window_key", "full_key"},
         {KEY_COUNT, ".attention.value_length_swa", OPTIONAL, "window_value", "full_value"},
         {KEY_COUNT, ".rope.dimension_count_swa", OPTIONAL, "window_rope", "full_rope"},
         {KEY_FLAG, ".attention.causal", OPTIONAL},
         {KEY_REAL, ".rope.freq_base", OPTIONAL},
         {KEY_REAL, ".rope.scale_linear", OPTIONAL},
         {KEY_REAL, ".rope.scaling.factor", OPTIONAL},
         {KEY_REAL, ".rope.scaling.attn_factor", OPTIONAL},
         {KEY_REAL, ".rope.scaling.alpha", OPTIONAL},
         {KEY_FLAG, ".rope.scaling.finetuned", OPTIONAL},
         {KEY_COUNT, ".rope.scaling.original_context_length", OPTIONAL, "original_context", "context"},
         {KEY_TEXT, ".rope.scaling.type", OPTIONAL, "no_scaling", "1", .equals = "none"},
         {KEY_TEXT, ".rope.scaling.type", OPTIONAL, "linear", .equals = "linear"},
         {KEY_TEXT, ".rope.scaling.type", OPTIONAL, "yarn", .equals = "yarn"},
         {KEY_TEXT, ".rope.scaling.type", OPTIONAL, "long_rope", .equals = "longrope"},
         {KEY_TEXTS, ".classifier.output_labels", OPTIONAL, "labels", "1"},
         {KEY_TENSOR, ".attn_qkv.weight", OPTIONAL, "fused_qkv"},
         {KEY_TENSOR, ".ffn_gate_up_exps.weight", OPTIONAL, "fused_experts"},
         SIZE("key", "full_key"),
         SIZE("value", "full_value"),
         SIZE("rope", "full_rope"),
         SIZE("queries", "heads * key"),
         SIZE("attended", "heads * key")),
    DEMANDS({"blocks >= 1 and blocks <= 512", "from 1 to 512 blocks"},
            {"experts <= 512", "up to 512 experts", true},
            {"experts_used <= experts", "no more experts in use than there are"},
            {"experts == 0 or experts_used > 0", "an expert to be in use"},
            {"groups == 0 or groups < experts", "fewer groups than experts"},
            {"experts % max(groups, 1) == 0", "the groups to divide the experts"},
            {"groups <= 1 or groups_used > 0 and groups <= 1 or groups_used < groups", "some groups in use, but not all"},
            {"no_scaling + linear + yarn + long_rope == 1", "the scaling to be none, linear, yarn or longrope"},
            {"output_width == 0 or output_width == width", "outputs as long as the embeddings", true}),
};

const struct scaled_row scaled_matrices[] = {
    {".attn_q", "[1]"}, {".attn_k", "[1]"}, {".attn_v", "[1]"}, {".attn_qkv", "[1]"}, {".attn_gate", "[1]"},
    {".attn_output", "[1]"}, {".ffn_gate", "[1]"}, {".ffn_down", "[1]"}, {".ffn_up", "[1]"},
    {".ffn_gate_shexp", "[1]"}, {".ffn_down_shexp", "[1]"}, {".ffn_up_shexp", "[1]"},
    {".ffn_gate_exps", "[experts]"}, {".ffn_down_exps", "[experts]"}, {".ffn_up_exps", "[experts]"},
    {".ssm_in", "[1]"}, {".ssm_out", "[1]"}, {".ssm_alpha", "[1]"}, {".ssm_beta", "[1]"},
    {".nextn.eh_proj", "[1]"}, {".nextn.shared_head_head", "[1]"}, {"output", "[1]", "NVFP4"},
    {0},
};

/* ---- The two ends, and norms ---- */

#define EPSILON_DEMAND {"epsilon <= 1", "an epsilon that is not negative"}

static const struct part rms_ends = {
    KEYS({KEY_REAL, ".attention.layer_norm_rms_epsilon", NEEDED, "epsilon"}),
    DEMANDS(EPSILON_DEMAND),
    TENSORS({"token_embd.weight", "[vocabulary, width]"},
            {"output_norm.weight", "[width]"}),
};

/* Each block has a norm before its attention, and all have biases. */
static const struct part layer_norms = {
    KEYS({KEY_REAL, ".attention.layer_norm_epsilon", NEEDED, "epsilon"}),
    DEMANDS(EPSILON_DEMAND),
    TENSORS({"token_embd.weight", "[vocabulary, width]"},
            {"output_norm.weight", "[width]"},
            {"output_norm.bias", "[width]"},
            {".attn_norm.weight", "[width]"},
            {".attn_norm.bias", "[width]"}),
};

static const struct part tied_output = {TENSORS({"output.weight", "[vocabulary, width]", OPTIONAL})};
static const struct part own_output = {TENSORS({"output.weight", "[vocabulary, width]"})};
static const struct part classifier = {TENSORS({"cls.output.weight", "[max(labels, 1), width]", OPTIONAL})};
static const struct part norms_before = {TENSORS({".attn_norm.weight", "[width]"}, {".ffn_norm.weight", "[width]"})};

static const struct part norms_after = {
    TENSORS({".post_attention_norm.weight", "[width]"},
            {".post_ffw_norm.weight", "[width]"}),
};

static const struct part attention_norms = {
    TENSORS({".attn_norm.weight", "[width]"},
            {".post_attention_norm.weight", "[width]"}),
};

/* ---- Attention ---- */

#define HEAD_DEMANDS \
    {"heads > 0 and kv_heads > 0", "at least one head"}, \
    {"heads % max(kv_heads, 1) == 0", "the KV heads to divide the heads"}, \
    {"key == value", "keys and values of one length"}, \
    {"window_key == key and window_value == value and window_rope == rope", "heads of one length in all blocks", true}

#define ROTATION_DEMAND {"rope <= key and rope % 2 == 0", "an even number of rotated dimensions, within a key"}

/* `softmax` is 0 in the blocks that have something else in its place. */
static const struct part attention = {
    KEYS(SIZE("softmax", "1")),
    DEMANDS(HEAD_DEMANDS),
    TENSORS({".attn_qkv.weight", "[queries + 2 * kv_heads * key, width]", .when = "fused_qkv == 1"},
            {".attn_qkv.bias", "[queries + 2 * kv_heads * key]", OPTIONAL, "fused_qkv == 1"},
            {".attn_q.weight", "[queries, width]", .when = "fused_qkv == 0"},
            {".attn_k.weight", "[kv_heads * key, width]", .when = "fused_qkv == 0"},
            {".attn_v.weight", "[kv_heads * value, width]", .when = "fused_qkv == 0"},
            {".attn_q.bias", "[queries]", OPTIONAL, "fused_qkv == 0"},
            {".attn_k.bias", "[kv_heads * key]", OPTIONAL, "fused_qkv == 0"},
            {".attn_v.bias", "[kv_heads * value]", OPTIONAL, "fused_qkv == 0"},
            {".attn_output.weight", "[width, attended]"}),
    .when = "softmax == 1",
};

static const struct part fused_attention = {
    DEMANDS(HEAD_DEMANDS),
    TENSORS({".attn_qkv.weight", "[width + 2 * kv_heads * value, width]"},
            {".attn_output.weight", "[width, width]"}),
};

/* It goes before the attention. */
static const struct part square = {
    KEYS(SIZE("queries", "width"),
         SIZE("attended", "width")),
    DEMANDS({"heads * key == width", "the heads to add up to the embedding length"}),
};

static const struct part head_norms = {
    TENSORS({".attn_q_norm.weight", "[key]"},
            {".attn_k_norm.weight", "[key]"}),
};

static const struct part full_rotation = {DEMANDS({"rope == key", "all of a key to be rotated"}, ROTATION_DEMAND)};
static const struct part rotation = {DEMANDS(ROTATION_DEMAND)};

#define SECTION_SUMS \
    {KEY_SUM, ".rope.dimension_sections", OPTIONAL, "first_sections", "3"}, \
    {KEY_SUM, ".rope.dimension_sections", OPTIONAL, "all_sections", "4"}

static const struct part sections = {
    KEYS({KEY_SECTIONS, ".rope.dimension_sections"}, SECTION_SUMS),
    DEMANDS({"first_sections > 0", "one of the first three sections to be rotated"},
            {"all_sections <= key", "the sections to fit in a key"}),
};

/* The last block of each period has no window. */
static const struct part window = {
    KEYS({KEY_COUNT, ".attention.sliding_window", OPTIONAL, "window"},
         {KEY_PERIOD, ".attention.sliding_window_pattern", OPTIONAL, "period", "usual_period"},
         {KEY_REAL, ".rope.freq_base_swa", OPTIONAL},
         SIZE("has_window", "min(window, 1)")),
    DEMANDS({"has_window == 0 or period >= 2 and has_window == 0 or period <= blocks",
             "a block that has a window and one that has none"}),
};

/* These go before the window. */
static const struct part alternating = {KEYS(SIZE("usual_period", "2"), SIZE("has_window", "1"))};
static const struct part period_of_4 = {KEYS(SIZE("usual_period", "4"))};
static const struct part period_of_6 = {KEYS(SIZE("usual_period", "6"))};

/* ---- Feed-forward layers. `routed` is 1 in the blocks that have experts. ---- */

static const struct part gated = {
    KEYS(SIZE("routed", "0")),
    TENSORS({".ffn_gate.weight", "[hidden, width]"},
            {".ffn_up.weight", "[hidden, width]"},
            {".ffn_down.weight", "[width, hidden]"}),
    .when = "routed == 0",
};

static const struct part fused_gate = {
    TENSORS({".ffn_up.weight", "[2 * hidden, width]"},
            {".ffn_down.weight", "[width, hidden]"}),
};

static const struct part ungated = {
    TENSORS({".ffn_up.weight", "[hidden, width]"},
            {".ffn_down.weight", "[width, hidden]"}),
};

static const struct part biases = {
    TENSORS({".attn_output.bias", "[width]"},
            {".ffn_up.bias", "[hidden]"},
            {".ffn_down.bias", "[width]"}),
};

static const struct part biased_ffn_norm = {TENSORS({".ffn_norm.weight", "[width]"}, {".ffn_norm.bias", "[width]"})};
static const struct part qkv_bias = {TENSORS({".attn_qkv.bias", "[width + 2 * kv_heads * value]"})};

static const struct part expert_length = {
    KEYS({KEY_COUNT, ".expert_feed_forward_length", OPTIONAL, "stated_expert"},
         SIZE("expert_hidden", "stated_expert", "stated_expert > 0"),
         SIZE("expert_hidden", "hidden // max(experts_used, 1)")),
};

static const struct part experts = {
    KEYS(SIZE("routed", "1"),
         SIZE("needs_gate", "1"),
         SIZE("fused_gate", "0")),
    DEMANDS({"routed == 0 or experts > 0", "at least one expert"}),
    TENSORS({".ffn_gate_inp.weight", "[experts, width]"},
            {".ffn_gate_up_exps.weight", "[experts, 2 * expert_hidden, width]", .when = "fused_gate == 1"},
            {".ffn_gate_exps.weight", "[experts, expert_hidden, width]", .when = "fused_gate == 0 and needs_gate == 1"},
            {".ffn_up_exps.weight", "[experts, expert_hidden, width]", .when = "fused_gate == 0"},
            {".ffn_down_exps.weight", "[experts, width, expert_hidden]"}),
    .when = "routed == 1",
};

/* It goes before the experts. */
static const struct part fusable = {KEYS(SIZE("fused_gate", "fused_experts"))};

static const struct part shared_expert = {
    TENSORS({".ffn_gate_shexp.weight", "[shared_hidden, width]"},
            {".ffn_up_shexp.weight", "[shared_hidden, width]"},
            {".ffn_down_shexp.weight", "[width, shared_hidden]"}),
    .when = "routed == 1 and shared_hidden > 0",
};

static const struct part shared_gate = {
    KEYS({KEY_COUNT, ".expert_shared_feed_forward_length", OPTIONAL, "stated_shared"},
         SIZE("shared_hidden", "stated_shared", "stated_shared > 0"),
         SIZE("shared_hidden", "hidden")),
    TENSORS({".ffn_gate_inp_shexp.weight", "[width]"}),
};

/* ---- What only one family has ---- */

static const struct part llama = {
    KEYS({KEY_TENSOR, ".ffn_gate_exps.weight", OPTIONAL, "needs_gate"},
         SIZE("routed", "min(experts, 1)"),
         SIZE("expert_hidden", "hidden")),
    TENSORS({"rope_freqs.weight", "[rope // 2]", OPTIONAL, "long_rope == 0"},
            {"rope_factors_long.weight", "[rope // 2]", OPTIONAL, "long_rope == 1"},
            {"rope_factors_short.weight", "[rope // 2]", OPTIONAL, "long_rope == 1"},
            {".attn_output.bias", "[width]", OPTIONAL},
            {".ffn_gate.bias", "[hidden]", OPTIONAL, "routed == 0"},
            {".ffn_up.bias", "[hidden]", OPTIONAL, "routed == 0"},
            {".ffn_down.bias", "[width]", OPTIONAL, "routed == 0"}),
};

static const struct part stated_vocabulary = {KEYS({KEY_COUNT, ".vocab_size", OPTIONAL})};

static const struct part mistral3 = {
    KEYS({KEY_REAL, ".attention.temperature_scale", OPTIONAL, "temperature"},
         {KEY_REAL, ".rope.scaling.yarn_beta_fast", OPTIONAL},
         {KEY_REAL, ".rope.scaling.yarn_beta_slow", OPTIONAL},
         {KEY_REAL, ".rope.scaling.yarn_log_multiplier", OPTIONAL}),
    DEMANDS({"temperature == 0 or original_context > 0", "a length for the temperature"}),
};

static const struct part granite = {
    KEYS({KEY_REAL, ".logit_scale"},
         {KEY_REAL, ".residual_scale", OPTIONAL},
         {KEY_REAL, ".embedding_scale", OPTIONAL},
         {KEY_REAL, ".attention.scale", OPTIONAL},
         {KEY_COUNT, ".expert_shared_feed_forward_length", OPTIONAL, "shared_hidden"}),
};

static const struct part qwen2 = {TENSORS({"output.bias", "[vocabulary]", OPTIONAL})};
static const struct part qwen3 = {TENSORS({"dense_2.weight", .need = LATER}, {"dense_2.bias", .need = LATER})};

static const struct part qwen3_vision = {
    KEYS({KEY_COUNT, ".n_deepstack_layers", OPTIONAL, "deep_stack"}),
    DEMANDS({"deep_stack < blocks", "more blocks than those that take features of images"}),
};

static const struct part qwen2_vision = {
    TENSORS({"token_embd.weight", "[vocabulary, width]"},
            {"output_norm.weight", "[width]"}),
};

static const struct part state_space = {
    KEYS({KEY_COUNT, ".ssm.conv_kernel", NEEDED, "kernel"},
         {KEY_COUNT, ".ssm.inner_size", NEEDED, "inner"},
         {KEY_COUNT, ".ssm.state_size", NEEDED, "state"},
         {KEY_COUNT, ".ssm.time_step_rank", NEEDED, "steps"}),
};

/* Most blocks have a gated delta net in place of attention. The last may predict further tokens. */
static const struct part qwen35 = {
    KEYS({KEY_COUNT, ".ssm.group_count", NEEDED, "key_heads"},
         {KEY_COUNT, ".full_attention_interval", OPTIONAL, "interval", "4"},
         {KEY_COUNT, ".nextn_predict_layers", OPTIONAL, "predictors"},
         {KEY_TENSOR, "blk.0.attn_norm.weight", OPTIONAL, "has_trunk"},
         SIZE("softmax", "1", "block >= blocks - predictors or (block + 1) % max(interval, 1) == 0"),
         SIZE("softmax", "0"),
         SIZE("queries", "2 * heads * key"),
         SIZE("mixed", "(2 * key_heads + steps) * state")),
    DEMANDS({"predictors < blocks", "more blocks than those that predict further tokens"},
            {"predictors == 0 or has_trunk == 1", "whole models, and not their predicting blocks alone", true},
            {"interval >= 2 and interval <= blocks - predictors", "a block that has attention and one that has none"},
            {"inner == steps * state", "the inner size to be the time step rank times the state size"},
            {"steps % max(key_heads, 1) == 0", "the group count to divide the time step rank"}),
    TENSORS({".attn_q_norm.weight", "[key]", .when = "softmax == 1"},
            {".attn_k_norm.weight", "[key]", .when = "softmax == 1"}),
};

static const struct part delta_net = {
    TENSORS({".attn_qkv.weight", "[mixed, width]"},
            {".attn_gate.weight", "[steps * state, width]"},
            {".ssm_conv1d.weight", "[mixed, kernel]", .elementwise = true},
            {".ssm_dt.bias", "[steps]"},
            {".ssm_a", "[steps]"},
            {".ssm_alpha.weight", "[steps, width]"},
            {".ssm_beta.weight", "[steps, width]"},
            {".ssm_norm.weight", "[state]"},
            {".ssm_out.weight", "[width, steps * state]"}),
    .when = "softmax == 0",
};

static const struct part predictor = {
    TENSORS({".nextn.eh_proj.weight", "[width, 2 * width]"},
            {".nextn.enorm.weight", "[width]"},
            {".nextn.hnorm.weight", "[width]"},
            {".nextn.embed_tokens.weight", "[vocabulary, width]", OPTIONAL},
            {".nextn.shared_head_head.weight", "[vocabulary, width]", OPTIONAL},
            {".nextn.shared_head_norm.weight", "[width]", OPTIONAL}),
    .when = "block >= blocks - predictors",
};

static const struct part no_predictors = {
    KEYS({KEY_COUNT, ".nextn_predict_layers", OPTIONAL, "predictors"}),
    DEMANDS({"predictors == 0", "this architecture without blocks that predict further tokens", true}),
};

static const struct part soft_caps = {
    KEYS({KEY_REAL, ".attn_logit_softcapping", OPTIONAL},
         {KEY_REAL, ".final_logit_softcapping", OPTIONAL}),
};

/* Heads differ between the blocks that have a window and the others, and the last blocks reuse keys and values. */
static const struct part gemma4 = {
    KEYS({KEY_BY_BLOCK, ".attention.sliding_window_pattern", NEEDED, "windowed"},
         {KEY_COUNT, ".attention.sliding_window"},
         {KEY_COUNT, ".attention.key_length_swa"},
         {KEY_COUNT, ".attention.value_length_swa"},
         {KEY_COUNT, ".attention.shared_kv_layers", OPTIONAL, "sharing"},
         {KEY_COUNT, ".embedding_length_per_layer_input", NEEDED, "block_width"},
         {KEY_REAL, ".rope.freq_base_swa", OPTIONAL},
         {KEY_REAL, ".final_logit_softcapping", OPTIONAL},
         {KEY_TENSOR, ".ffn_gate_inp.weight", OPTIONAL, "routed"},
         {KEY_COUNT, ".expert_feed_forward_length", OPTIONAL, "expert_hidden"},
         {KEY_SUM, ".attention.sliding_window_pattern", OPTIONAL, "windows", "blocks"},
         {KEY_SUM, ".attention.sliding_window_pattern", OPTIONAL, "own_windows", "blocks - sharing"},
         {KEY_SUM, ".attention.sliding_window_pattern", OPTIONAL, "but_last", "blocks - sharing - 1"},
         {KEY_SUM, ".attention.sliding_window_pattern", OPTIONAL, "but_last_two", "blocks - sharing - 2"},
         SIZE("key", "window_key", "windowed > 0"),
         SIZE("rope", "window_rope", "windowed > 0")),
    DEMANDS({"full_key == full_value and window_key == window_value", "keys and values of one length"},
            {"heads > 0 and kv_heads > 0", "at least one head"},
            {"heads % max(kv_heads, 1) == 0", "the KV heads to divide the heads"},
            {"sharing == 0 or sharing + 2 <= blocks", "two blocks that have keys and values of their own"},
            {"windows > 0 and windows < blocks", "a block that has a window and one that has none"},
            {"sharing == 0 or but_last > but_last_two and sharing == 0 or own_windows == but_last",
             "blocks that reuse the keys of one with a window and then one without", true}),
    TENSORS({"per_layer_token_embd.weight", "[vocabulary, blocks * block_width]", .when = "block_width > 0"},
            {"per_layer_model_proj.weight", "[blocks * block_width, width]", .when = "block_width > 0"},
            {"per_layer_proj_norm.weight", "[block_width]", .when = "block_width > 0"},
            {".inp_gate.weight", "[block_width, width]", .when = "block_width > 0"},
            {".proj.weight", "[width, block_width]", .when = "block_width > 0"},
            {".post_norm.weight", "[width]", .when = "block_width > 0"},
            {"rope_freqs.weight", "[key // 2]", .when = "windowed == 0"},
            {".attn_q.weight", "[heads * key, width]"},
            {".attn_q_norm.weight", "[key]"},
            {".attn_k.weight", "[kv_heads * key, width]", .when = "block < blocks - sharing"},
            {".attn_k_norm.weight", "[key]", .when = "block < blocks - sharing"},
            {".attn_k.weight", "[kv_heads * key, width]", OPTIONAL},
            {".attn_k_norm.weight", "[key]", OPTIONAL},
            {".attn_v.weight", "[kv_heads * key, width]", OPTIONAL},
            {".attn_output.weight", "[width, heads * key]"},
            {".layer_output_scale.weight", "[1]", OPTIONAL},
            {".ffn_gate.weight", "[hidden, width]"},
            {".ffn_gate_inp.scale", "[width]", .when = "routed == 1"},
            {".pre_ffw_norm_2.weight", "[width]", .when = "routed == 1"},
            {".post_ffw_norm_1.weight", "[width]", .when = "routed == 1"},
            {".post_ffw_norm_2.weight", "[width]", .when = "routed == 1"}),
};

static const struct part phi2 = {TENSORS({"output.bias", "[vocabulary]"})};

static const struct part phi3 = {
    KEYS({KEY_COUNT, ".attention.sliding_window", OPTIONAL}),
    TENSORS({"rope_factors_long.weight", "[rope // 2]", OPTIONAL},
            {"rope_factors_short.weight", "[rope // 2]", OPTIONAL}),
};

static const struct part gpt_oss = {
    KEYS({KEY_COUNT, ".expert_feed_forward_length", NEEDED, "expert_hidden"},
         {KEY_COUNT, ".attention.sliding_window"}),
    TENSORS({".attn_sinks.weight", "[heads]"},
            {".attn_output.bias", "[width]"},
            {".ffn_gate_inp.bias", "[experts]"},
            {".ffn_gate_exps.bias", "[experts, expert_hidden]"},
            {".ffn_up_exps.bias", "[experts, expert_hidden]"},
            {".ffn_down_exps.bias", "[experts, width]"}),
};

/* Attention through a latent of low rank. llama.cpp knows the Lite models by their sizes. */
static const struct part deepseek2 = {
    KEYS({KEY_COUNT, ".vocab_size", OPTIONAL, "stated_vocabulary", "vocabulary"},
         SIZE("lite", "1", "blocks == 26 or blocks == 27"),
         SIZE("lite", "1", "blocks == 48 and stated_vocabulary == 128256"),
         SIZE("lite", "0"),
         {KEY_COUNT, ".attention.q_lora_rank", NEEDED, "query_rank", .when = "lite == 0"},
         SIZE("query_rank", "0"),
         {KEY_COUNT, ".attention.kv_lora_rank", NEEDED, "kv_rank"},
         {KEY_COUNT, ".attention.key_length_mla", OPTIONAL, "latent_key"},
         {KEY_COUNT, ".attention.value_length_mla", OPTIONAL, "latent_value"},
         {KEY_COUNT, ".leading_dense_block_count", OPTIONAL, "dense_blocks"},
         {KEY_COUNT, ".expert_feed_forward_length", NEEDED, "expert_hidden"},
         {KEY_COUNT, ".expert_shared_count", NEEDED, "shared_experts"},
         {KEY_COUNT, ".expert_gating_func", OPTIONAL, "gating"},
         {KEY_REAL, ".expert_weights_scale", OPTIONAL},
         {KEY_FLAG, ".expert_weights_norm", OPTIONAL},
         {KEY_REAL, ".rope.scaling.yarn_log_multiplier", OPTIONAL},
         {KEY_REAL, ".attention.temperature_scale", OPTIONAL, "temperature"},
         {KEY_COUNT, ".attention.temperature_length", OPTIONAL, "temperature_length"},
         SIZE("absorbed", "min(latent_key, latent_value, 1)"),
         SIZE("key", "latent_key", "absorbed == 1"),
         SIZE("value", "latent_value", "absorbed == 1"),
         SIZE("routed", "0", "block < dense_blocks"),
         SIZE("shared_hidden", "expert_hidden * shared_experts")),
    DEMANDS({"heads > 0", "at least one head"},
            {"routed == 0 or gating <= 3", "a gating function from 0 to 3"},
            {"temperature == 0 or temperature_length > 0", "a length for the temperature"},
            {"key > rope", "keys that are longer than their rotated part"},
            {"absorbed == 1 or kv_heads == heads", "a KV head for each head"},
            {"absorbed == 0 or kv_heads == 1", "one KV head, for the latent"},
            {"absorbed == 0 or full_key == kv_rank + rope", "keys as long as the latent and the rotated part"},
            {"routed == 0 or shared_hidden > 0", "models that have a shared expert", true}),
    TENSORS({".attn_q_a_norm.weight", "[query_rank]", .when = "query_rank > 0"},
            {".attn_q_a.weight", "[query_rank, width]", .when = "query_rank > 0"},
            {".attn_q_b.weight", "[heads * key, query_rank]", .when = "query_rank > 0"},
            {".attn_q.weight", "[heads * key, width]", .when = "query_rank == 0"},
            {".attn_kv_a_norm.weight", "[kv_rank]"},
            {".attn_kv_a_mqa.weight", "[kv_rank + rope, width]"},
            {".attn_k_b.weight", "[heads, kv_rank, key - rope]", .when = "absorbed == 1"},
            {".attn_v_b.weight", "[heads, value, kv_rank]", .when = "absorbed == 1"},
            {".attn_kv_b.weight", "[heads * (key - rope + value), kv_rank]", .when = "absorbed == 0"},
            {".attn_output.weight", "[width, heads * value]"},
            {".exp_probs_b.bias", "[experts]", OPTIONAL, "routed == 1"}),
};

static const struct part glm4 = {
    KEYS({KEY_SECTIONS, ".rope.dimension_sections", OPTIONAL}, SECTION_SUMS),
    DEMANDS({"all_sections <= key", "sections that fit in a key", true}),
};

static const struct part positions = {TENSORS({"position_embd.weight", "[context, width]"})};
static const struct part gpt2 = {TENSORS({"output.bias", .need = LATER})};
static const struct part gptneox = {KEYS({KEY_FLAG, ".use_parallel_residual"})};

static const struct part falcon = {
    TENSORS({".attn_norm_2.weight", "[width]", OPTIONAL},
            {".attn_norm_2.bias", "[width]", OPTIONAL}),
};

static const struct part command_r = {
    KEYS({KEY_REAL, ".attention.layer_norm_epsilon", NEEDED, "epsilon"},
         {KEY_REAL, ".logit_scale", OPTIONAL}),
    DEMANDS(EPSILON_DEMAND),
    TENSORS({"token_embd.weight", "[vocabulary, width]"},
            {"output_norm.weight", "[width]"},
            {".attn_norm.weight", "[width]"},
            {".attn_q_norm.weight", "[heads, key]", .when = "blocks >= 64", .elementwise = true},
            {".attn_k_norm.weight", "[kv_heads, key]", .when = "blocks >= 64", .elementwise = true}),
};

static const struct part olmo2 = {
    TENSORS({".attn_q_norm.weight", "[width]"},
            {".attn_k_norm.weight", "[kv_heads * key]"}),
};

static const struct part bert = {
    KEYS({KEY_REAL, ".attention.layer_norm_epsilon", NEEDED, "epsilon"},
         {KEY_COUNT, "tokenizer.ggml.token_type_count", NEEDED, "token_types"}),
    DEMANDS({"token_types > 0", "at least one type of token"}, EPSILON_DEMAND),
    TENSORS({"token_embd.weight", "[vocabulary, width]"},
            {"token_types.weight", "[token_types, width]", OPTIONAL, .elementwise = true},
            {"token_embd_norm.weight", "[width]"},
            {"token_embd_norm.bias", "[width]"},
            {"cls.weight", "[width, width]", OPTIONAL},
            {"cls.bias", "[width]", OPTIONAL},
            {"cls.output.bias", "[max(labels, 1)]", OPTIONAL},
            {".attn_output.bias", "[width]", OPTIONAL},
            {".attn_output_norm.weight", "[width]"},
            {".attn_output_norm.bias", "[width]"},
            {".ffn_up.bias", "[hidden]", OPTIONAL},
            {".ffn_down.bias", "[width]", OPTIONAL},
            {".layer_output_norm.weight", "[width]"},
            {".layer_output_norm.bias", "[width]"}),
};

static const struct part mamba = {
    KEYS({KEY_FLAG, ".ssm.dt_b_c_rms", OPTIONAL}),
    DEMANDS({"inner == 2 * width", "an inner size of twice the embedding length"}),
    TENSORS({".attn_norm.weight", "[width]"},
            {".ssm_in.weight", "[2 * inner, width]"},
            {".ssm_conv1d.weight", "[inner, kernel]", .elementwise = true},
            {".ssm_conv1d.bias", "[inner]"},
            {".ssm_x.weight", "[steps + 2 * state, inner]"},
            {".ssm_dt.weight", "[inner, steps]"},
            {".ssm_dt.bias", "[inner]"},
            {".ssm_a", "[inner, state]", .elementwise = true},
            {".ssm_d", "[inner]"},
            {".ssm_out.weight", "[width, inner]"}),
};

/* ---- Architectures ---- */

#define DECODER &rms_ends, &norms_before, &attention
#define LLAMA &llama, DECODER, &tied_output, &full_rotation, &experts, &gated
#define QWEN3 DECODER, &tied_output, &full_rotation, &head_norms
#define QWEN35 &qwen35, &state_space, &rms_ends, &tied_output, &attention_norms, &attention, &delta_net, &rotation, \
               &sections, &predictor
#define GPT &square, &layer_norms, &fused_attention, &qkv_bias, &biased_ffn_norm, &ungated, &biases

static const struct gguf_architecture architectures[] = {
    {"bert", {&square, &bert, &positions, &classifier, &attention, &ungated}},
    {"command-r", {&square, &command_r, &attention, &rotation, &gated}},
    {"deepseek2", {&deepseek2, &no_predictors, &rms_ends, &tied_output, &norms_before, &rotation, &fusable, &experts,
                   &gated, &shared_expert}},
    {"falcon", {&square, &falcon, &layer_norms, &tied_output, &fused_attention, &full_rotation, &ungated}},
    {"gemma", {DECODER, &rotation, &gated}},
    {"gemma2", {DECODER, &rotation, &gated, &norms_after, &alternating, &window, &soft_caps}},
    {"gemma3", {DECODER, &rotation, &gated, &norms_after, &period_of_6, &window, &soft_caps, &tied_output, &head_norms}},
    {"gemma4", {&gemma4, &rms_ends, &tied_output, &norms_before, &norms_after, &rotation, &ungated, &fusable, &experts},
     .by_block = true},
    {"glm4", {&glm4, &no_predictors, DECODER, &tied_output, &norms_after, &rotation, &fused_gate}},
    {"gpt-oss", {&gpt_oss, &rms_ends, &own_output, &attention_norms, &attention, &full_rotation, &alternating, &window,
                 &experts}},
    {"gpt2", {GPT, &gpt2, &positions, &tied_output}},
    {"gptneox", {GPT, &gptneox, &own_output, &rotation}},
    {"granite", {LLAMA, &granite, &shared_expert}},
    {"granitemoe", {LLAMA, &granite, &shared_expert}},
    {"llama", {LLAMA, &stated_vocabulary}},
    {"mamba", {&mamba, &state_space, &rms_ends, &tied_output}},
    {"mistral3", {LLAMA, &mistral3}},
    {"olmo2", {&square, &olmo2, &rms_ends, &own_output, &attention, &full_rotation, &period_of_4, &window,
               &norms_after, &gated}},
    {"phi2", {&square, &phi2, &layer_norms, &own_output, &attention, &rotation, &ungated, &biases}},
    {"phi3", {&square, &phi3, DECODER, &tied_output, &rotation, &fused_gate}},
    {"qwen2", {&square, &qwen2, DECODER, &tied_output, &full_rotation, &gated}},
    {"qwen2moe", {&square, DECODER, &own_output, &full_rotation, &expert_length, &experts, &shared_gate,
                  &shared_expert}},
    {"qwen2vl", {&square, &qwen2, &qwen2_vision, &norms_before, &attention, &tied_output, &full_rotation, &sections,
                 &gated}},
    {"qwen3", {QWEN3, &qwen3, &classifier, &gated}},
    {"qwen35", {QWEN35, &gated}},
    {"qwen35moe", {QWEN35, &fusable, &expert_length, &experts, &shared_gate, &shared_expert}},
    {"qwen3moe", {QWEN3, &expert_length, &experts}},
    {"qwen3vl", {QWEN3, &qwen3_vision, &sections, &classifier, &gated}},
    {"qwen3vlmoe", {QWEN3, &qwen3_vision, &sections, &expert_length, &experts}},
    {"smollm3", {DECODER, &tied_output, &full_rotation, &gated}},
    {"starcoder2", {&square, &layer_norms, &tied_output, &attention, &full_rotation, &biased_ffn_norm, &ungated,
                    &biases}},
};

/* clang-format on */

const struct gguf_architecture *architecture_at(size_t index)
{
    return index < COUNT(architectures) ? &architectures[index] : NULL;
}
