/* formats/gguf/vocabulary.c: the tokenizer. Its list of tokens, and not vocab_size, gives the embedding's rows. */
#include "formats/gguf/metadata.h"

#include "base/text.h"

#define TOKENIZER "tokenizer.ggml."
#define CONVERT_AGAIN "convert the model again"

enum { TOKEN_BYTE = 6, SHOWN_TOKEN = 60 };

static const struct key_row kind_keys[] = {
    {KEY_TEXT, TOKENIZER "model"},
    {KEY_TEXT, TOKENIZER "pre", OPTIONAL},
    {KEY_COUNT, TOKENIZER "token_type_count", OPTIONAL},
    {0},
};

static const struct key_row token_keys[] = {
    {KEY_TEXTS, TOKENIZER "tokens"},
    {KEY_COUNT, TOKENIZER "bos_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "eos_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "eot_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "eom_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "unknown_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "seperator_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "padding_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "mask_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_pre_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_suf_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_mid_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_pad_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_rep_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "fim_sep_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "prefix_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "suffix_token_id", OPTIONAL},
    {KEY_COUNT, TOKENIZER "middle_token_id", OPTIONAL},
    {KEY_FLAG, TOKENIZER "add_bos_token", OPTIONAL},
    {KEY_FLAG, TOKENIZER "add_eos_token", OPTIONAL},
    {KEY_FLAG, TOKENIZER "add_sep_token", OPTIONAL},
    {KEY_FLAG, TOKENIZER "add_space_prefix", OPTIONAL},
    {KEY_FLAG, TOKENIZER "remove_extra_whitespaces", OPTIONAL},
    {0},
};

static const struct key_row merge_keys[] = {{KEY_TEXTS, TOKENIZER "merges"}, {0}};
static const struct key_row size_keys[] = {{KEY_COUNT, ".vocab_size"}, {0}};

/* Each list is of words between spaces. */
static const char tokenizers[] = "bert gemma4 gpt2 llama plamo2 rwkv t5 ", without_tokens[] = "no_vocab none ";
static const char with_bytes[] = "gemma4 gpt2 llama t5 ";
static const char pre_tokenizers[] =
    "a.x-4.0 afmoe bailingmoe bailingmoe2 bloom chameleon chatglm-bpe codeshell command-r dbrx deepseek-coder "
    "deepseek-llm deepseek-r1-qwen deepseek-v3 default exaone exaone-moe exaone4 f2llmv2 falcon falcon-h1 falcon3 "
    "gemma4 gigachat glm4 gpt-2 gpt-4o gpt3-finnish granite-docling grok-2 hunyuan hunyuan-dense jais jais-2 "
    "jina-de jina-es jina-v1-en jina-v2-code jina-v2-de jina-v2-es jina-v5-nano joyai-llm kanana2 kimi-k2 kormo "
    "lfm2 llada-moe llama-bpe llama-v3 llama3 llama4 megrez mellum midm-2.0 minerva-7b minimax-m2 modern-bert mpt "
    "olmo phi-2 pixtral poro-chat qwen2 qwen35 refact roberta-bpe sarvam-moe seed-coder smaug-bpe smollm solar-open "
    "stablelm2 starcoder superbpe tekken tiny_aya trillion viking youtu ";

static bool is_among(const char *word, const char *list)
{
    for (size_t size; *list; list += size + 1) {
        size = strcspn(list, " ");
        if (strlen(word) == size && !memcmp(word, list, size))
            return true;
    }
    return false;
}

static void require_known(struct metadata *job, const char *key, const char *word, const char *list)
{
    if (!is_among(word, list))
        metadata_report(
            job, UNKNOWN, "tokenizer-unknown", key,
            formatted(job->ctx, "%s is \"%.60s\", which llama.cpp " LLAMA_BUILD " does not know", key, word),
            "try a later llama.cpp, and waive this if it loads");
}

static void check_by_token(struct metadata *job, const char *key)
{
    const struct gguf_value *value = gguf_find(job->ctx, job->gguf, key);
    if (value && (!value->is_array || value->type == GGUF_STRING || value->count < (uint64_t)job->vocabulary))
        metadata_report(job, NO, "tokenizer", key,
                        formatted(job->ctx, "%s is %s, but needs a number for each token, and %s", key,
                                  gguf_type_text(job->ctx, value), job->vocabulary_cause),
                        CONVERT_AGAIN);
}

/* llama.cpp gives each empty token a name of its own. */
static void check_distinct(struct metadata *job, const struct gguf_value *tokens)
{
    struct context *ctx = job->ctx;
    struct stream in = {ctx, job->gguf->source, "GGUF", tokens->at};
    struct table seen = {0};
    table_reserve(ctx, &seen, tokens->count);
    for (uint64_t i = 0; i < tokens->count; i++) {
        const char *token = gguf_take_string(&in, STREAM_BUFFER);
        if (*token && table_put_name(ctx, &seen, token, token)) {
            metadata_report(job, NO, "tokenizer", tokens->key,
                            formatted(ctx, "token %" PRIu64 ", \"%.60s\", repeats an earlier one", i, token),
                            "give each token a text of its own");
            return;
        }
    }
}

/* llama.cpp reads a byte's value from the fourth character on, as in "<0x0A>", and BERT's tokenizer has no bytes. */
static void check_byte_tokens(struct metadata *job, const char *kind, const struct gguf_value *tokens)
{
    struct context *ctx = job->ctx;
    const struct gguf_value *types = gguf_find(ctx, job->gguf, TOKENIZER "token_type");
    bool has_bytes = is_among(kind, with_bytes);
    if (!types || !types->is_array || (types->type != GGUF_I32 && types->type != GGUF_U32) ||
        types->count < tokens->count || (!has_bytes && strcmp(kind, "bert") != 0))
        return;
    struct stream texts = {ctx, job->gguf->source, "GGUF", tokens->at};
    struct stream numbers = {ctx, job->gguf->source, "GGUF", types->at};
    for (uint64_t i = 0, passed = 0; i < tokens->count; i++) {
        if (stream_number(&numbers, sizeof(uint32_t)) != TOKEN_BYTE)
            continue;
        for (; passed < i; passed++)
            stream_skip(&texts, stream_number(&texts, sizeof(uint64_t)));
        const char *token = gguf_take_string(&texts, SHOWN_TOKEN);
        passed++;
        if (has_bytes && (!*token || strlen(token) >= strlen("<0x")))
            continue;
        metadata_report(job, NO, "tokenizer", types->key,
                        formatted(ctx, "%s marks token %" PRIu64 ", \"%s\", as a byte, but %s", types->key, i, token,
                                  has_bytes ? "a byte is spelt like \"<0x0A>\"" : "the tokenizer \"bert\" has none"),
                        "give it the type of a normal token, 1");
        return;
    }
}

static bool take_stated_size(struct metadata *job)
{
    if (!metadata_check_keys(job, size_keys))
        return false;
    const struct gguf_value *size =
        gguf_find(job->ctx, job->gguf, formatted(job->ctx, "%s%s", job->architecture->name, size_keys[0].key));
    job->vocabulary = (int64_t)size->bits;
    job->vocabulary_cause = formatted(job->ctx, "%s is %" PRId64, size->key, job->vocabulary);
    return true;
}

bool metadata_check_vocabulary(struct metadata *job)
{
    struct context *ctx = job->ctx;
    if (!metadata_check_keys(job, kind_keys))
        return false;
    const char *kind = gguf_string(ctx, job->gguf, TOKENIZER "model"),
               *pre = gguf_string(ctx, job->gguf, TOKENIZER "pre");
    if (is_among(kind, without_tokens))
        return take_stated_size(job);
    require_known(job, TOKENIZER "model", kind, tokenizers);
    if (!strcmp(kind, "plamo2"))
        metadata_report(job, UNKNOWN, "not-modelled", TOKENIZER "model",
                        "the tokenizer \"plamo2\" needs a token for each byte, which shaped does not check", NULL);
    if (!strcmp(kind, "gpt2") && pre && *pre)
        require_known(job, TOKENIZER "pre", pre, pre_tokenizers);
    if (!strcmp(kind, "gemma4") || (!strcmp(kind, "gpt2") && !(pre && !strcmp(pre, "kimi-k2"))))
        metadata_check_keys(job, merge_keys);
    if (!metadata_check_keys(job, token_keys))
        return false;
    const struct gguf_value *tokens = gguf_find(ctx, job->gguf, TOKENIZER "tokens");
    job->vocabulary = (int64_t)tokens->count;
    job->vocabulary_cause = formatted(ctx, "%s has %" PRId64 " items", tokens->key, job->vocabulary);
    check_by_token(job, TOKENIZER "scores");
    check_by_token(job, TOKENIZER "token_type");
    check_distinct(job, tokens);
    check_byte_tokens(job, kind, tokens);
    return true;
}
