/* base/finding.c: counting and folding findings. */
#include "base/finding.h"

#include "base/text.h"

static bool counts_as(const struct finding *finding, enum truth verdict)
{
    return finding->verdict == verdict && !finding->waived;
}

const struct finding *findings_first(const finding_vector *findings, enum truth verdict)
{
    for (size_t i = 0; i < findings->count; i++)
        if (counts_as(&findings->items[i], verdict))
            return &findings->items[i];
    return NULL;
}

size_t findings_count(const finding_vector *findings, enum truth verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count += counts_as(&findings->items[i], verdict);
    return count;
}

enum truth findings_verdict(const finding_vector *findings)
{
    return findings_first(findings, NO) ? NO : findings_first(findings, UNKNOWN) ? UNKNOWN : YES;
}

void findings_append(struct context *ctx, finding_vector *to, const finding_vector *from)
{
    for (size_t i = 0; i < from->count; i++)
        PUSH(ctx, to, from->items[i]);
}

/* What two findings share if they differ only in their node. A reason names values in brackets, after a space. */
static const char *folding_key(struct context *ctx, const struct finding *finding)
{
    struct text key = {.ctx = ctx};
    text_printf(&key, "%d%d %s %s ", finding->verdict, finding->waived, finding->rule, finding->op);
    const char *at = finding->reason;
    if (starts_with(at, finding->node))
        at += strlen(finding->node);
    for (const char *name; (name = strstr(at, " (")); at = name + 1 + strcspn(name + 1, ") "))
        text_add(&key, at, (size_t)(name - at));
    text_put(&key, at);
    return text_end(&key);
}

struct folded_finding {
    size_t index;
    VECTOR(const char *) paths;
};

static void add_paths(struct context *ctx, struct folded_finding *fold, const struct finding *finding)
{
    for (size_t i = 0; i < finding->path_count; i++)
        PUSH(ctx, &fold->paths, finding->paths[i]);
    if (!finding->path_count && (!fold->paths.count || strcmp(fold->paths.items[0], finding->path) != 0))
        PUSH(ctx, &fold->paths, finding->path);
}

finding_vector findings_folded(struct context *ctx, const finding_vector *findings)
{
    finding_vector folded = {scratch(ctx, findings->count * sizeof *folded.items), 0, findings->count};
    struct table folds = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        const char *key = finding->node && finding->op && finding->path ? folding_key(ctx, finding) : NULL;
        struct folded_finding *fold = key ? table_get_name(ctx, &folds, key) : NULL;
        if (fold) {
            struct finding *first = &folded.items[fold->index];
            add_paths(ctx, fold, finding);
            first->repeats += 1 + finding->repeats;
            first->paths = fold->paths.items;
            first->path_count = fold->paths.count > 1 ? fold->paths.count : 0;
            continue;
        }
        if (key) {
            fold = scratch_copy(ctx, &(struct folded_finding){folded.count}, sizeof *fold);
            add_paths(ctx, fold, finding);
            table_put_name(ctx, &folds, key, fold);
        }
        PUSH(ctx, &folded, *finding);
    }
    return folded;
}

const char *finding_text(struct context *ctx, const struct finding *finding)
{
    const char *node = finding->node, *op = finding->op;
    if (!node || (!op && starts_with(finding->reason, node)))
        return finding->reason;
    if (!op || !strcmp(op, node))
        return formatted(ctx, "%s: %s", node, finding->reason);
    return formatted(ctx, "%s (%s): %s", node, op, finding->reason);
}
