/* tests/fuzz/pattern.c: a regular expression, and after a line break the name to match it against. */
#include "folders/pattern.h"
#include "tests/fuzz/support.h"

static void match_all_ways(struct context *ctx, void *argument)
{
    const struct reading *reading = argument;
    char *source = scratch_string(ctx, reading->text, reading->size), *name = source + strcspn(source, "\n");
    if (*name)
        *name++ = '\0';
    struct pattern *pattern = pattern_compile(ctx, source);
    struct pattern_match match;
    if (!pattern)
        return;
    bool whole = pattern_find(ctx, pattern, name, PATTERN_WHOLE, NULL),
         at_start = pattern_find(ctx, pattern, name, PATTERN_START, NULL),
         anywhere = pattern_find(ctx, pattern, name, PATTERN_ANYWHERE, &match);
    FUZZ_CHECK(whole <= at_start && at_start == (anywhere && !match.start), "%s matches %s in one way only", source,
               name);
    FUZZ_CHECK(!anywhere || (match.start <= match.end && match.end <= strlen(name) && match.group_end <= strlen(name)),
               "%s matches outside %s", source, name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct context *ctx = context_new();
    attempt(ctx, match_all_ways, &(struct reading){(const char *)data, size});
    context_free(ctx);
    return 0;
}
