/* model/weight_groups.c: gathering weights by a key, and listing their names. */
#include "model/weight_groups.h"

#include "base/text.h"
#include "base/why.h"

enum { NAMES_SHOWN = 4 };

struct weight_group *weight_groups_add(struct context *ctx, struct weight_groups *groups, const char *key,
                                       const char *name)
{
    struct weight_group *group = table_get_name(ctx, &groups->by_key, key);
    if (!group) {
        group = NEW(ctx, struct weight_group, 1);
        table_put_name(ctx, &groups->by_key, key, group);
        PUSH(ctx, &groups->list, group);
    }
    PUSH(ctx, &group->paths, formatted(ctx, "/weights%s", pointer_step(ctx, name)));
    PUSH(ctx, &group->names, {.name = name});
    return group;
}

void weight_groups_note(struct context *ctx, struct weight_groups *groups, const char *name, struct finding first,
                        const char *difference)
{
    struct weight_group *group = weight_groups_add(ctx, groups, formatted(ctx, "%s %s", first.rule, difference), name);
    if (!group->difference) {
        group->first = first;
        group->first.tensor = name;
        group->difference = difference;
    }
}

const char *weight_group_names(struct context *ctx, struct weight_group *group, size_t first)
{
    struct folded_name *names = group->names.items + first;
    size_t rows = fold_names(ctx, names, group->names.count - first);
    struct text out = {.ctx = ctx};
    for (size_t i = 0; i < rows && i < NAMES_SHOWN; i++)
        text_printf(&out, "%s%s", i ? ", " : "", names[i].name);
    text_put(&out, rows > NAMES_SHOWN ? ", ..." : "");
    return text_end(&out);
}

struct finding weight_group_finding(const struct weight_group *group)
{
    struct finding found = group->first;
    found.path = found.path ? found.path : group->paths.items[0];
    if (group->paths.count > 1) {
        found.paths = group->paths.items;
        found.path_count = group->paths.count;
    }
    return found;
}

void weight_groups_report(struct context *ctx, const struct weight_groups *groups, finding_vector *findings)
{
    for (size_t i = 0; i < groups->list.count; i++) {
        struct weight_group *group = groups->list.items[i];
        struct finding found = weight_group_finding(group);
        if (group->names.count > 1)
            found.reason = formatted(ctx, "%zu weights (%s)", group->names.count, weight_group_names(ctx, group, 0));
        found.reason =
            formatted(ctx, "%s: %s", found.reason ? found.reason : group->names.items[0].name, group->difference);
        PUSH(ctx, findings, found);
    }
}
