/* api/json/answer.c: the members that many answers share. */
#include "api/json/answer.h"

void put_string(struct text *out, const char *key, const char *value)
{
    put_start(out, key);
    if (value)
        text_quoted(out, value, strlen(value));
    else
        text_put(out, "null");
}

void put_key(struct text *out, const char *key)
{
    put_string(out, NULL, key);
    text_char(out, ':');
}

void put_known(struct text *out, const char *key, const char *value)
{
    if (value)
        put_string(out, key, value);
}

void put_why(struct text *out, const struct why *why)
{
    put_string(out, "reason", why_reason(out->ctx, why));
    put_string(out, "path", why->path ? why->path : "");
    put_known(out, "expected", why->expected);
    put_known(out, "found", why->found);
    put_known(out, "fix", why->fix);
}

void put_requirements(struct text *out, const struct requirements *requirements)
{
    put_open(out, "requires", '[');
    for (size_t i = 0; i < requirements->list.count; i++) {
        const struct requirement *requirement = &requirements->list.items[i];
        put_open(out, NULL, '{');
        put_string(out, "condition", condition_text(out->ctx, &requirement->condition));
        put_known(out, "node", requirement->node);
        put_close(out, '}');
    }
    put_close(out, ']');
}
