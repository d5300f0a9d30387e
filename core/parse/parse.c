/* parse/parse.c: whole types and signatures, each parsed once and then looked up by its text. */
#include "parse/grammar.h"

/* What one text means under each of the rules. */
struct meanings {
    const void *under[RULES_NUMPY + 1];
    int64_t steps[RULES_NUMPY + 1]; /* what parsing it cost */
    char text[];
};

struct parsing {
    const void *value;
    bool named;
};

static void read_type(struct scanner *in, void *result)
{
    const struct type *type = take_type(in);
    *(struct parsing *)result = (struct parsing){type, in->named};
}

const struct signature *take_signature(struct scanner *in)
{
    if (!def_follows(in)) {
        in->setting = SETTING_SCHEMA;
        return take_schema(in);
    }
    in->setting = SETTING_PYTHON;
    scan_to(in, in->at);
    return take_def(in);
}

static void read_signature(struct scanner *in, void *result)
{
    const struct signature *signature = take_signature(in);
    *(struct parsing *)result = (struct parsing){signature, in->named};
}

static const void *parse_once(struct context *ctx, enum cache cache, const char *text, size_t size, enum rules rules,
                              void (*read)(struct scanner *, void *))
{
    struct meanings *meanings = table_get(ctx, &ctx->caches[cache], text, size);
    if (meanings && meanings->under[rules]) {
        spend(ctx, meanings->steps[rules]);
        return meanings->under[rules];
    }

    int64_t work_left = ctx->work_left;
    struct parsing parsing;
    scan_text((struct scanner){ctx, .rules = rules}, text, size, read, &parsing);
    /* It is the text that counts and not the result: `min(n, 4)` is a plain 4 in a scope where n is at least 4. */
    if (parsing.named)
        return parsing.value;
    if (!meanings) {
        meanings = lasting(ctx, sizeof *meanings + size);
        *meanings = (struct meanings){0};
        table_put(ctx, &ctx->caches[cache], memcpy(meanings->text, text, size), size, meanings);
    }
    meanings->steps[rules] = work_left - ctx->work_left;
    return meanings->under[rules] = parsing.value;
}

const struct type *parse_type(struct context *ctx, const char *text, size_t size, enum rules rules)
{
    return parse_once(ctx, CACHE_PARSED_TYPES, text, size, rules, read_type);
}

const struct signature *parse_signature(struct context *ctx, const char *text, size_t size, enum rules rules)
{
    return parse_once(ctx, CACHE_PARSED_SIGNATURES, text, size, rules, read_signature);
}
