/* api/report/waiver.c: matching waivers to findings by rule id and path. */
#include "api/report/waiver.h"

static struct waiver read_waiver(struct request *request, struct field field)
{
    if (json_is_string(field.json)) {
        const char *text = json_string_value(field.json);
        size_t size = strcspn(text, ":=");
        return (struct waiver){scratch_string(request->ctx, text, size), text[size] ? text + size + 1 : "*"};
    }
    struct field why = field_member(field, "why");
    read_object(request, field, FIELDS("rule", "path", "why"));
    const char *rule = read_string(request, field_member(field, "rule")),
               *path = read_string(request, field_member(field, "path"));
    return (struct waiver){rule, path, why.json ? read_string(request, why) : NULL};
}

void read_waivers(struct request *request, struct field field, waiver_vector *waivers)
{
    for (size_t i = 0, count = read_optional_array(request, field); i < count; i++)
        PUSH(request->ctx, waivers, read_waiver(request, field_item(field, i)));
}

/* A `*` stands for any text. Names hold brackets and question marks, which fnmatch() would read as patterns. */
static bool path_matches(struct context *ctx, const char *pattern, const char *path)
{
    const char *after_star = NULL, *retry = NULL;
    while (*path) {
        spend(ctx, 1);
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = path;
        } else if (*pattern == *path) {
            pattern++;
            path++;
        } else if (after_star) {
            pattern = after_star;
            path = ++retry;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool is_waived(struct context *ctx, waiver_vector *waivers, const char *rule, const char *path)
{
    bool waived = false;
    spend(ctx, (int64_t)waivers->count);
    for (size_t i = 0; i < waivers->count; i++) {
        struct waiver *waiver = &waivers->items[i];
        if (!strcmp(waiver->rule, rule) && path_matches(ctx, waiver->path, path))
            waived = waiver->used = true;
    }
    return waived;
}

void apply_waivers(struct context *ctx, waiver_vector *waivers, finding_vector *findings)
{
    for (size_t i = 0; waivers->count && i < findings->count; i++) {
        struct finding *found = &findings->items[i];
        name_vector left = {0};
        for (size_t j = 0; j < (found->path_count ? found->path_count : 1); j++) {
            const char *path = found->path_count ? found->paths[j] : found->path;
            if (!found->rule || !is_waived(ctx, waivers, found->rule, path))
                PUSH(ctx, &left, path);
        }
        found->waived = !left.count;
        if (left.count && found->path_count) {
            found->path = left.items[0];
            found->paths = left.items;
            found->path_count = left.count;
        }
    }
}
