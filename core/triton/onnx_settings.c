/* triton/onnx_settings.c: the parameters and accelerators that the ONNX Runtime backend reads. */
#include "triton/rules.h"

#include "base/suggest.h"
#include "base/text.h"

#include <strings.h>

enum setting_kind { TEXT, FLAG, INTEGER, BYTES, UP_TO_1, UP_TO_2, PRECISION, ALGORITHM, STRATEGY, BIT };

static const struct {
    const char *words[7]; /* if it is one of some words */
    int64_t least, most;  /* if it is a number */
    const char *phrase;
} kinds[] = {
    [FLAG] = {{"true", "false", "on", "off", "1", "0"}, .phrase = "true or false"},
    [INTEGER] = {{0}, INT32_MIN, INT32_MAX, "a whole number of 32 bits"},
    [BYTES] = {{0}, INT64_MIN, INT64_MAX, "a number of bytes"},
    [UP_TO_1] = {{0}, 0, 1, "0 or 1"},
    [UP_TO_2] = {{0}, 0, 2, "0, 1 or 2"},
    [PRECISION] = {{"FP32", "FP16", "BF16", "INT8"}, .phrase = "FP32, FP16, BF16 or INT8"},
    [ALGORITHM] = {{"EXHAUSTIVE", "HEURISTIC", "DEFAULT"}, .phrase = "EXHAUSTIVE, HEURISTIC or DEFAULT"},
    [STRATEGY] = {{"kNextPowerOfTwo", "kSameAsRequested"}, .phrase = "kNextPowerOfTwo or kSameAsRequested"},
    [BIT] = {{"0", "1", "true", "false", "True", "False"}, .phrase = "0 or 1"},
};

/* A table of these ends in one with no name. */
struct setting {
    const char *name;
    enum setting_kind kind;
};

static const struct setting session_parameters[] = {
    {"execution_mode", UP_TO_1}, {"intra_op_thread_count", INTEGER}, {"inter_op_thread_count", INTEGER},
    {"enable_mem_arena", FLAG},  {"enable_mem_pattern", FLAG},       {NULL},
};

/* They are read only for an instance on a GPU. */
static const struct setting gpu_parameters[] = {
    {"cudnn_conv_algo_search", UP_TO_2},
    {"arena_extend_strategy", UP_TO_1},
    {"gpu_mem_limit", BYTES},
    {"do_copy_in_default_stream", BIT},
    {NULL},
};

static const struct setting tensorrt_parameters[] = {
    {"precision_mode", PRECISION},
    {"max_workspace_size_bytes", BYTES},
    {"int8_calibration_table_name", TEXT},
    {"int8_use_native_calibration_table", FLAG},
    {"trt_auxiliary_streams", INTEGER},
    {"trt_build_heuristics_enable", FLAG},
    {"trt_builder_optimization_level", INTEGER},
    {"trt_context_memory_sharing_enable", FLAG},
    {"trt_cuda_graph_enable", FLAG},
    {"trt_detailed_build_log", FLAG},
    {"trt_dla_core", INTEGER},
    {"trt_dla_enable", FLAG},
    {"trt_dump_ep_context_model", FLAG},
    {"trt_dump_subgraphs", FLAG},
    {"trt_engine_cache_enable", FLAG},
    {"trt_engine_cache_path", TEXT},
    {"trt_engine_cache_prefix", TEXT},
    {"trt_ep_context_embed_mode", INTEGER},
    {"trt_ep_context_file_path", TEXT},
    {"trt_extra_plugin_lib_paths", TEXT},
    {"trt_force_sequential_engine_build", FLAG},
    {"trt_force_timing_cache", FLAG},
    {"trt_layer_norm_fp32_fallback", FLAG},
    {"trt_max_partition_iterations", INTEGER},
    {"trt_min_subgraph_size", INTEGER},
    {"trt_profile_max_shapes", TEXT},
    {"trt_profile_min_shapes", TEXT},
    {"trt_profile_opt_shapes", TEXT},
    {"trt_sparsity_enable", FLAG},
    {"trt_tactic_sources", TEXT},
    {"trt_timing_cache_enable", FLAG},
    {"trt_timing_cache_path", TEXT},
    {NULL},
};

/* The backend passes these on to ONNX Runtime, which knows more of them with each release. */
static const struct setting cuda_parameters[] = {
    {"cudnn_conv_algo_search", ALGORITHM},
    {"arena_extend_strategy", STRATEGY},
    {"gpu_mem_limit", BYTES},
    {"do_copy_in_default_stream", BIT},
    {"use_ep_level_unified_stream", BIT},
    {"cudnn_conv_use_max_workspace", BIT},
    {"cudnn_conv1d_pad_to_nc1d", BIT},
    {"use_tf32", BIT},
    {NULL},
};

static const struct accelerator {
    const char *list, *name;
    const struct setting *parameters; /* NULL if it reads none */
    enum truth other_parameters;      /* the verdict on one that is not among those */
    bool compiles;                    /* it translates the graph, and may refuse one that ONNX Runtime takes */
} accelerators[] = {
    {"gpu_execution_accelerator", "tensorrt", tensorrt_parameters, NO, true},
    {"gpu_execution_accelerator", "cuda", cuda_parameters, UNKNOWN, false},
    {"cpu_execution_accelerator", "openvino", NULL, YES, true},
};

static bool is_of_kind(const char *value, enum setting_kind kind)
{
    for (const char *const *word = kinds[kind].words; *word; word++)
        if (!(kind == FLAG ? strcasecmp(value, *word) : strcmp(value, *word)))
            return true;
    if (kind == TEXT || *kinds[kind].words)
        return kind == TEXT;
    int64_t number;
    return triton_leading_number(value, &number) != NO && number >= kinds[kind].least && number <= kinds[kind].most;
}

static void check_value(struct context *ctx, struct triton_model *model, const struct setting *setting,
                        const char *value, size_t line, const char *rule)
{
    if (!is_of_kind(value, setting->kind))
        triton_report(ctx, model, (struct finding){NO, rule, line}, "%s is \"%s\", but must be %s", setting->name,
                      value, kinds[setting->kind].phrase);
}

static void check_parameters(struct context *ctx, struct triton_model *model, const struct setting *settings)
{
    for (; settings->name; settings++) {
        const struct pbtxt_value *entry = triton_parameter(ctx, model, settings->name);
        if (entry)
            check_value(ctx, model, settings, triton_parameter_text(entry), entry->line, "parameter-invalid");
    }
}

/* The value is a list such as "cpu:0;gpu:0", which ONNX Runtime reads at each run. */
static void check_shrinkage(struct context *ctx, struct triton_model *model)
{
    static const char key[] = "memory.enable_memory_arena_shrinkage";
    const struct pbtxt_value *entry = triton_parameter(ctx, model, key);
    const struct pbtxt_value *arena = triton_parameter(ctx, model, "enable_mem_arena");
    const char *value = triton_parameter_text(entry);
    const char *enabled = triton_parameter_text(arena);
    bool has_cpu_arena =
        strcasecmp(enabled, "false") != 0 && strcasecmp(enabled, "off") != 0 && strcmp(enabled, "0") != 0;
    for (const char *rest = value; *rest; rest += *rest == ';') {
        const char *item = scratch_string(ctx, rest, strcspn(rest, ";"));
        bool is_cpu = !strcmp(item, "cpu") || !strcmp(item, "cpu:0");
        bool is_gpu =
            !strcmp(item, "gpu") || (!strncmp(item, "gpu:", 4) && item[4] && !item[4 + strspn(item + 4, "0123456789")]);
        if (is_gpu && triton_may_use_gpu(ctx, model))
            triton_report(ctx, model, (struct finding){YES, "needs-gpu", entry->line},
                          "every instance must be on %s, for %s", item, key);
        else if (!is_cpu || !has_cpu_arena)
            triton_report(ctx, model, (struct finding){NO, "parameter-invalid", entry->line},
                          "%s has \"%s\", which is not an arena of this model, as cpu:0 or gpu:0 may be", key, item);
        rest += strlen(item);
    }
}

static void check_accelerator_parameter(struct context *ctx, struct triton_model *model,
                                        const struct accelerator *accelerator, const struct pbtxt_value *entry)
{
    const char *key = pbtxt_string(entry, "key");
    struct suggestion nearest = suggest_start(key, strlen(key));
    for (const struct setting *setting = accelerator->parameters; setting->name; setting++) {
        if (!strcmp(key, setting->name)) {
            check_value(ctx, model, setting, pbtxt_string(entry, "value"), entry->line, "accelerator-invalid");
            return;
        }
        suggest_offer(&nearest, setting->name);
    }
    bool refused = accelerator->other_parameters == NO;
    triton_report(ctx, model,
                  (struct finding){accelerator->other_parameters,
                                   refused ? "accelerator-invalid" : "accelerator-unchecked", entry->line},
                  "the %s accelerator %s \"%s\"%s", accelerator->name,
                  refused ? "has no parameter" : "may not have the parameter", key, suggest_phrase(ctx, &nearest));
}

static void check_accelerator(struct context *ctx, struct triton_model *model, const struct pbtxt_value *given)
{
    const char *name = pbtxt_string(given, "name");
    struct text known = {.ctx = ctx};
    for (const struct accelerator *row = accelerators; row < accelerators + COUNT(accelerators); row++) {
        if (strcmp(row->list, given->field->name) != 0)
            continue;
        text_printf(&known, "%s\"%s\"", known.size ? " and " : "", row->name);
        if (strcmp(row->name, name) != 0)
            continue;
        pbtxt_values entries = triton_read_map(ctx, given, "parameters");
        for (size_t i = 0; row->parameters && i < entries.count; i++)
            check_accelerator_parameter(ctx, model, row, entries.items[i]);
        if (row->compiles)
            triton_report(ctx, model, (struct finding){UNKNOWN, "accelerator-unchecked", given->line},
                          "whether the %s accelerator takes the graph is not checked", name);
        return;
    }
    triton_report(ctx, model, (struct finding){NO, "accelerator-invalid", pbtxt_line(given, "name")},
                  "ONNX Runtime has no %s \"%s\"; it has %s", given->field->name, name, text_end(&known));
}

void triton_check_onnx_settings(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *lists =
        pbtxt_member(pbtxt_member(model->config, "optimization"), "execution_accelerators");
    bool on_gpu = triton_may_use_gpu(ctx, model);
    check_parameters(ctx, model, session_parameters);
    if (on_gpu)
        check_parameters(ctx, model, gpu_parameters);
    check_shrinkage(ctx, model);
    for (size_t i = 0; lists && i < lists->members.count; i++)
        if (on_gpu || strcmp(lists->members.items[i]->field->name, "gpu_execution_accelerator") != 0)
            check_accelerator(ctx, model, lists->members.items[i]);
}
