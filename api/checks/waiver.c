/* api/checks/waiver.c: matching waivers to breaks by rule id and path. */
#include "api/checks/waiver.h"

struct waiver {
    const char *rule, *path;
    json_t *json;
    bool used;
};

typedef VECTOR(struct waiver) waiver_vector;

static waiver_vector read_waivers(struct request *request, struct field field)
{
    waiver_vector waivers = {0};
    for (size_t i = 0, count = read_array(request, field); i < count; i++) {
        struct field item = field_item(field, i), why = field_member(item, "why");
        read_object(request, item, FIELDS("rule", "path", "why"));
        if (why.json)
            read_string(request, why);
        const char *rule = read_string(request, field_member(item, "rule"));
        PUSH(request->ctx, &waivers, {rule, read_string(request, field_member(item, "path")), item.json});
    }
    return waivers;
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

static bool is_waived(struct context *ctx, waiver_vector *waivers, const char *rule, const json_t *path)
{
    bool waived = false;
    spend(ctx, (int64_t)waivers->count);
    for (size_t i = 0; i < waivers->count; i++) {
        struct waiver *waiver = &waivers->items[i];
        if (!strcmp(waiver->rule, rule) && path_matches(ctx, waiver->path, json_string_value(path)))
            waived = waiver->used = true;
    }
    return waived;
}

/* A break of several tensors is waived only when each is; until then it keeps the paths that are not. */
static bool waive(struct context *ctx, waiver_vector *waivers, json_t *found)
{
    const char *rule = string_in(found, "rule");
    json_t *paths = json_object_get(found, "paths"), *left = json_own(ctx, json_array()), *path;
    if (!paths)
        return is_waived(ctx, waivers, rule, json_object_get(found, "path"));
    size_t index;
    json_array_foreach (paths, index, path)
        if (!is_waived(ctx, waivers, rule, path))
            json_array_append(left, path);
    if (!json_array_size(left))
        return true;
    json_object_set(found, "path", json_array_get(left, 0));
    json_object_set(found, "paths", left);
    return false;
}

static json_t *new_list(struct context *ctx, json_t *answer, const char *key)
{
    json_t *list = json_own(ctx, json_array());
    json_object_set(answer, key, list);
    return list;
}

void apply_waivers(struct request *request, struct field field, json_t *answer)
{
    struct context *ctx = request->ctx;
    if (!field_given(field))
        return;
    waiver_vector waivers = read_waivers(request, field);
    json_t *breaks = json_object_get(answer, "breaks"), *found;
    if (!breaks)
        field_fail(request, field, "this query reports no breaks, so there is nothing to waive");
    json_own(ctx, json_incref(breaks));
    json_t *left = new_list(ctx, answer, "breaks"), *waived = new_list(ctx, answer, "waived");
    json_t *unused = new_list(ctx, answer, "unused_waivers");
    size_t index;
    json_array_foreach (breaks, index, found)
        json_array_append(waive(ctx, &waivers, found) ? waived : left, found);
    for (size_t i = 0; i < waivers.count; i++)
        if (!waivers.items[i].used)
            json_array_append(unused, waivers.items[i].json);

    json_t *decisive = json_array_get(json_array_size(left) ? left : json_object_get(answer, "unchecked"), 0);
    json_object_set_new(answer, "ok", !decisive ? json_true() : json_array_size(left) ? json_false() : json_null());
    json_object_del(answer, "reason");
    json_object_del(answer, "path");
    if (decisive) {
        json_object_set(answer, "reason", json_object_get(decisive, "reason"));
        json_object_set(answer, "path", json_object_get(decisive, "path"));
    }
}
