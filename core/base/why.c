/* base/why.c: putting a diagnostic into words. */
#include "base/why.h"

#include "base/text.h"

static const char *joined(struct context *ctx, const char *outer, const char *between, const char *inner)
{
    if (!outer || !inner)
        return outer ? outer : inner;
    struct text text = {.ctx = ctx};
    text_put(&text, outer);
    text_put(&text, between);
    text_put(&text, inner);
    return text_end(&text);
}

void why_within(struct context *ctx, struct why *why, const char *words, const char *pointer)
{
    if (!why)
        return;
    why->place = joined(ctx, words, ", ", why->place);
    why->path = joined(ctx, pointer, "", why->path);
}

void why_within_item(struct context *ctx, struct why *why, const char *noun, const char *field, size_t index)
{
    if (!why)
        return;
    struct text digits = {.ctx = ctx};
    text_int(&digits, (int64_t)index);
    const char *number = text_end(&digits);
    why_within(ctx, why, joined(ctx, noun, " ", number), joined(ctx, pointer_step(ctx, field), "/", number));
}

const char *pointer_step(struct context *ctx, const char *key)
{
    struct text step = {.ctx = ctx};
    text_char(&step, '/');
    for (; *key; key++) {
        if (*key == '~' || *key == '/')
            text_put(&step, *key == '~' ? "~0" : "~1");
        else
            text_char(&step, *key);
    }
    return text_end(&step);
}

const char *why_reason(struct context *ctx, const struct why *why)
{
    const char *expected = why->expected ? joined(ctx, "expected", " ", why->expected) : NULL;
    const char *found = why->found ? joined(ctx, "found", " ", why->found) : NULL;
    const char *difference = joined(ctx, joined(ctx, expected, ", ", found), "; ", why->detail);
    return joined(ctx, why->place, ": ", difference ? difference : "they differ");
}
