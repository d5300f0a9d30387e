/* model/weights.c: comparing two sets of weights, with each cause of a difference reported once. */
#include "model/judge.h"

#include "base/text.h"
#include "model/entry_pairs.h"
#include "model/weight_groups.h"
#include "tensor/layout.h"
#include "types/print.h"
#include "types/relation.h"

enum { MOST_RENAMES = 8, MOST_CANDIDATES = 32 };

/* What PyTorch's wrappers put into the names of the parameters inside them. */
static const char *const wrappers[] = {"_orig_mod.", "module.", "_fsdp_wrapped_module.", "_checkpoint_wrapped_module."};

struct weighing {
    struct context *ctx;
    entry_list missing, extra; /* those without a partner so far */
    struct weight_groups causes;
    size_t compared;
};

/* Counts a tensor under the cause that `key` stands for. */
static struct weight_group *blame_on(struct weighing *job, const char *what, const char *key, const struct entry *old,
                                     const struct entry *new, const char *difference)
{
    struct context *ctx = job->ctx;
    const struct entry *either = old ? old : new;
    struct weight_group *cause =
        weight_groups_add(ctx, &job->causes, formatted(ctx, "%s %s", what, key), either ? either->name : "");
    if (!cause->difference) {
        cause->first = entry_finding(ctx, ENTRY_WEIGHT, what, old, new, "");
        cause->difference = difference;
    }
    return cause;
}

static void note_change(struct weighing *job, const char *what, const struct entry *old, const struct entry *new,
                        const char *was, const char *is, const char *fix)
{
    const char *change = formatted(job->ctx, "%s became %s", was, is);
    blame_on(job, what, change, old, new, change)->first.fix = fix;
}

/* ---- Tensors that both sides have ---- */

/* The sizes that differ, each pair once: a grown vocabulary is one cause, on whichever axis it shows. */
static void compare_sizes(struct weighing *job, const struct entry *old, const struct entry *new)
{
    struct context *ctx = job->ctx;
    const struct tensor *a = &old->type->tensor, *b = &new->type->tensor;
    for (int i = 0; i < a->rank; i++) {
        bool repeated = false;
        for (int j = 0; j < i; j++)
            repeated |= dim_same(a->shape[i], a->shape[j]) && dim_same(b->shape[i], b->shape[j]);
        if (!repeated && dim_equal(ctx, a->shape[i], b->shape[i]) == NO)
            note_change(job, "resized", old, new, formatted(ctx, "size %s", dim_text(ctx, a->shape[i])),
                        dim_text(ctx, b->shape[i]), "use the configuration that the weights were saved with");
    }
}

static bool is_transposed(const struct tensor *a, const struct tensor *b)
{
    return a->rank == 2 && b->rank == 2 && dim_is_static(a->shape[0]) && dim_is_static(a->shape[1]) &&
           !dim_same(a->shape[0], a->shape[1]) && dim_same(a->shape[0], b->shape[1]) &&
           dim_same(a->shape[1], b->shape[0]);
}

static bool same_shape(const struct type *a, const struct type *b)
{
    if (a->kind != KIND_TENSOR || b->kind != KIND_TENSOR || a->tensor.rank != b->tensor.rank)
        return a == b;
    for (int i = 0; i < a->tensor.rank; i++)
        if (!dim_same(a->tensor.shape[i], b->tensor.shape[i]))
            return false;
    return true;
}

static const char *stored_as(const struct entry *weight)
{
    return weight->encoding ? weight->encoding->name : "plain elements";
}

static void compare_pair(struct weighing *job, const struct entry *old, const struct entry *new)
{
    struct context *ctx = job->ctx;
    job->compared++;
    if (old->encoding != new->encoding)
        note_change(job, "encoding", old, new, stored_as(old), stored_as(new), "quantize both to the same types");
    if (old->type == new->type)
        return;
    const struct tensor *a = &old->type->tensor, *b = &new->type->tensor;
    bool tensors = old->type->kind == KIND_TENSOR && new->type->kind == KIND_TENSOR;
    bool open = old->type->kind == KIND_ANY || new->type->kind == KIND_ANY;
    if (tensors) {
        open = a->dtype != b->dtype && (!a->dtype || !b->dtype);
        if (a->dtype != b->dtype && !open && !old->encoding == !new->encoding)
            note_change(job, "retyped", old, new, dtype_name(a->dtype), dtype_name(b->dtype),
                        "cast them when saving or loading");
        if (is_transposed(a, b))
            blame_on(job, "resized", "transposed", old, new, "the two dimensions changed places")->first.fix =
                "transpose them when converting";
        else if (tensor_is_ranked(a) && tensor_is_ranked(b) && a->rank != b->rank)
            note_change(job, "resized", old, new, formatted(ctx, "rank %d", a->rank), formatted(ctx, "%d", b->rank),
                        "reshape them when converting");
        else if (tensor_is_ranked(a) && tensor_is_ranked(b))
            compare_sizes(job, old, new);
        open |= !same_shape(old->type, new->type) && !(tensor_is_static(a) && tensor_is_static(b));
    } else if (!open && !type_equal(ctx, old->type, new->type, NULL)) {
        note_change(job, "retyped", old, new, type_text(ctx, old->type), type_text(ctx, new->type), NULL);
    }
    if (open)
        blame_on(job, "unknown", "", old, new, "one side does not give every size and dtype")->first.verdict = UNKNOWN;
}

/* ---- Tensors under other names ---- */

/* Either both sides lose their wrappers, or one prefix of the old names becomes another. */
struct renaming {
    bool unwrapping;
    const char *from, *to;
};

static const char *unwrapped(struct context *ctx, const char *name)
{
    char *out = scratch(ctx, strlen(name) + 1), *end = out;
    while (*name) {
        size_t part = strcspn(name, ".");
        part += name[part] == '.';
        bool wrapper = false;
        for (size_t i = 0; i < COUNT(wrappers); i++)
            wrapper |= strlen(wrappers[i]) == part && !memcmp(wrappers[i], name, part);
        memcpy(end, name, wrapper ? 0 : part);
        end += wrapper ? 0 : part;
        name += part;
    }
    *end = '\0';
    return out;
}

/* The place in `job->extra` of an old tensor's partner under a renaming, or NULL. */
static const struct entry **partner(struct context *ctx, const struct table *extra, struct renaming renaming,
                                    const char *name)
{
    if (renaming.unwrapping)
        return table_get_name(ctx, extra, unwrapped(ctx, name));
    size_t size = strlen(renaming.from), to_size = strlen(renaming.to), rest = strlen(name) - size;
    char renamed[MAX_NAME];
    if (strncmp(name, renaming.from, size) != 0 || to_size + rest >= sizeof renamed)
        return NULL;
    memcpy(stpcpy(renamed, renaming.to), name + size, rest + 1);
    return table_get(ctx, extra, renamed, to_size + rest);
}

static struct table index_extra(struct weighing *job, bool unwrapping)
{
    struct table index = {0};
    table_reserve(job->ctx, &index, job->extra.count);
    for (size_t i = 0; i < job->extra.count; i++) {
        const char *name = job->extra.items[i]->name;
        table_put_name(job->ctx, &index, unwrapping ? unwrapped(job->ctx, name) : name, &job->extra.items[i]);
    }
    return index;
}

static void drop_taken(entry_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* Sets the prefixes that are left of two names once the dotted parts that end both are taken off. */
static bool differing_prefixes(struct context *ctx, const char *a, const char *b, struct renaming *renaming)
{
    size_t i = strlen(a), j = strlen(b), cut = 0, shared = 0;
    while (shared < i && shared < j && a[i - shared - 1] == b[j - shared - 1]) {
        shared++;
        if ((shared == i || a[i - shared - 1] == '.') && (shared == j || b[j - shared - 1] == '.'))
            cut = shared;
    }
    if (cut)
        *renaming = (struct renaming){false, scratch_string(ctx, a, i - cut), scratch_string(ctx, b, j - cut)};
    return cut;
}

static const char *renaming_text(struct context *ctx, const char *old, const char *new, struct renaming renaming)
{
    for (size_t i = 0; renaming.unwrapping && i < COUNT(wrappers); i++) {
        const char *wrapper = wrappers[COUNT(wrappers) - 1 - i];
        if (!strstr(old, wrapper) != !strstr(new, wrapper))
            return formatted(ctx, "only the %s names have \"%s\"", strstr(old, wrapper) ? "old" : "new", wrapper);
    }
    if (renaming.unwrapping)
        return "the names differ only in their wrappers";
    if (!*renaming.from || !*renaming.to)
        return formatted(ctx, "only the %s names have the prefix \"%s\"", *renaming.from ? "old" : "new",
                         *renaming.from ? renaming.from : renaming.to);
    return formatted(ctx, "the prefix \"%s\" became \"%s\"", renaming.from, renaming.to);
}

static void apply_renaming(struct weighing *job, const struct table *extra, struct renaming renaming)
{
    for (size_t i = 0; i < job->missing.count; i++) {
        const struct entry *old = job->missing.items[i], **new = partner(job->ctx, extra, renaming, old->name);
        if (!new || !*new)
            continue;
        const char *change = renaming_text(job->ctx, old->name, (*new)->name, renaming);
        blame_on(job, "prefix", change, old, *new, change)->first.fix =
            renaming.unwrapping ? "save the module inside the torch.compile or distributed wrapper, or strip that part "
                                  "of the names when loading"
                                : "rename them when loading, or compare a part of one file, as FILE#PREFIX";
        compare_pair(job, old, *new);
        job->missing.items[i] = *new = NULL;
    }
    drop_taken(&job->missing);
    drop_taken(&job->extra);
}

static size_t count_explained(struct weighing *job, const struct table *extra, struct renaming renaming)
{
    size_t count = 0;
    for (size_t i = 0; i < job->missing.count; i++) {
        const struct entry **new = partner(job->ctx, extra, renaming, job->missing.items[i]->name);
        count += new &&same_shape(job->missing.items[i]->type, (*new)->type);
    }
    return count;
}

/* Applies the change of prefix that explains most, if that is over half of what one side has left over. */
static bool rename_prefix(struct weighing *job)
{
    if (!job->missing.count || !job->extra.count)
        return false;
    struct table extra = index_extra(job, false);
    const struct entry *sample = job->missing.items[job->missing.count / 2];

    /* The candidates are those that leave the least of the sample's name to the prefix. */
    VECTOR(struct renaming) candidates = {0};
    for (size_t i = 0; i < job->extra.count; i++) {
        struct renaming renaming;
        if (!differing_prefixes(job->ctx, sample->name, job->extra.items[i]->name, &renaming))
            continue;
        int order = candidates.count ? strcmp(renaming.from, candidates.items[0].from) : 0;
        candidates.count = order < 0 ? 0 : candidates.count;
        if (order <= 0 && candidates.count < MOST_CANDIDATES)
            PUSH(job->ctx, &candidates, renaming);
    }
    size_t most = (job->missing.count < job->extra.count ? job->missing.count : job->extra.count) / 2;
    const struct renaming *best = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        size_t explained = count_explained(job, &extra, candidates.items[i]);
        best = explained > most ? &candidates.items[i] : best;
        most = explained > most ? explained : most;
    }
    if (best)
        apply_renaming(job, &extra, *best);
    return best;
}

/* ---- Tensors that one side lacks ---- */

/* save_pretrained() stores tied weights once, and torch.save() under each name. Returns the fix for a lone tensor that
 * may be such a second name, because just one other has its type; or else NULL. */
static const char *tied_fix(struct context *ctx, const entry_list *unpaired, const entry_vector *side)
{
    const struct entry *lone = unpaired->count == 1 ? unpaired->items[0] : NULL, *twin = NULL;
    size_t twins = 0;
    for (size_t i = 0; lone && i < side->count; i++) {
        if (&side->items[i] != lone && side->items[i].type == lone->type) {
            twin = &side->items[i];
            twins++;
        }
    }
    if (twins != 1)
        return NULL;
    return formatted(ctx,
                     "if it is tied to \"%s\", one side stores the two once: save both the same way, or waive this",
                     twin->name);
}

/* Groups them by the outermost module that the other side lacks, or else by their names with the numbers left out. */
static void note_unpaired(struct weighing *job, const entry_list *unpaired, const entry_vector *side,
                          const entry_vector *others, bool missing)
{
    struct context *ctx = job->ctx;
    const char *fix = tied_fix(ctx, unpaired, side);
    if (!fix)
        fix = missing ? "save the whole model, or initialise what is missing after loading"
                      : "leave out what the other side has no place for";
    struct table modules = {0};
    for (size_t i = 0; unpaired->count && i < others->count; i++) {
        const char *name = others->items[i].name;
        for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
            table_put(ctx, &modules, name, (size_t)(dot - name), name);
    }
    struct text key = {.ctx = ctx};
    for (size_t i = 0; i < unpaired->count; i++) {
        const struct entry *entry = unpaired->items[i];
        const char *end = entry->name + strcspn(entry->name, ".");
        while (*end && table_get(ctx, &modules, entry->name, (size_t)(end - entry->name)))
            end += 1 + strcspn(end + 1, ".");
        key.size = 0;
        for (const char *at = entry->name; others->count && at < end; at++)
            text_add(&key, at, *at < '0' || *at > '9');
        if (missing)
            blame_on(job, "missing", text_end(&key), entry, NULL, "missing from the new side")->first.fix = fix;
        else
            blame_on(job, "extra", text_end(&key), NULL, entry, "not on the old side")->first.fix = fix;
    }
}

struct comparison_report compare_weights(struct context *ctx, const entry_vector *old, const entry_vector *new)
{
    struct weighing job = {.ctx = ctx};
    for (size_t i = 0, j = 0; i < old->count || j < new->count;) {
        int order = i == old->count ? 1 : j == new->count ? -1 : strcmp(old->items[i].name, new->items[j].name);
        if (order == 0)
            compare_pair(&job, &old->items[i++], &new->items[j++]);
        else if (order < 0)
            PUSH(ctx, &job.missing, &old->items[i++]);
        else
            PUSH(ctx, &job.extra, &new->items[j++]);
    }
    struct table extra = index_extra(&job, true);
    apply_renaming(&job, &extra, (struct renaming){.unwrapping = true, "", ""});
    for (int round = 0; round < MOST_RENAMES && rename_prefix(&job); round++)
        ;
    note_unpaired(&job, &job.missing, old, new, true);
    note_unpaired(&job, &job.extra, new, old, false);

    struct comparison_report report = {.weights = job.compared};
    weight_groups_report(ctx, &job.causes, &report.findings);
    return report;
}
