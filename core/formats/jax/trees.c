/* formats/jax/trees.c: where callers pass and find each array, from an export's pytrees. */
#include "formats/jax/jax.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TREE_KIND, TREE_CHILDREN, TREE_KEYS, TREE_CUSTOM_NAME, TREE_CUSTOM_DATA };
enum tree_kind { TREE_LEAF, TREE_NONE, TREE_TUPLE, TREE_LIST, TREE_DICT, TREE_CUSTOM };

struct tree_walk {
    struct context *ctx;
    entry_vector *entries;
    size_t placed;
    struct text outline; /* "list(_, dict(w=_))" */
    entry_vector nones;  /* which are no leaves to JAX */
    bool of_results;
};

static const char *joined(struct context *ctx, const char *outer, const char *step)
{
    const char *path = outer ? formatted(ctx, "%s.%s", outer, step) : step;
    if (strlen(path) > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    spend(ctx, (int64_t)strlen(path) / 4);
    return path;
}

/* A class of the user's own goes by its registered name and its static data, which a call must repeat exactly. */
static const char *custom_name(struct context *ctx, struct flat_table tree)
{
    struct flat_vector data = flat_vector(tree, TREE_CUSTOM_DATA, 1);
    const char *name = flat_string(tree, TREE_CUSTOM_NAME);
    char *bytes = scratch(ctx, data.count + 1);
    for (size_t i = 0; i < data.count; i++)
        bytes[i] = (char)flat_signed_at(data, i);
    return data.count ? formatted(ctx, "%s#%08x", name, (unsigned)XXH3_64bits(bytes, data.count)) : name;
}

/* NULL for a leaf. */
static const char *container_of(struct context *ctx, struct flat_table tree)
{
    static const char *const names[] = {NULL, "None", "tuple", "list", "dict"};
    uint64_t kind = flat_unsigned(tree, TREE_KIND, 1);
    if (kind > TREE_CUSTOM)
        fail(ctx, "the JAX file has a kind of container, %d, which this release does not know", (int)kind);
    return kind == TREE_CUSTOM ? custom_name(ctx, tree) : names[kind];
}

static const char *step_to(struct context *ctx, struct flat_table tree, size_t index)
{
    return flat_unsigned(tree, TREE_KIND, 1) == TREE_DICT
               ? flat_string_at(flat_vector(tree, TREE_KEYS, FLAT_OFFSET), index)
               : formatted(ctx, "%zu", index);
}

/* Whether it is containers all the way down. */
static bool is_hollow(struct context *ctx, struct flat_table tree)
{
    struct flat_vector children = flat_vector(tree, TREE_CHILDREN, FLAT_OFFSET);
    bool hollow = flat_unsigned(tree, TREE_KIND, 1) > TREE_NONE;
    descend(ctx);
    for (size_t i = 0; hollow && i < children.count; i++, spend(ctx, 1))
        hollow = is_hollow(ctx, flat_child_at(children, i));
    ascend(ctx);
    return hollow;
}

static void add_tree(struct tree_walk *walk, struct flat_table tree, struct entry place);

/* What callers rely on of a container, beyond the keys of its leaves: how many members they unpack, and those that have
 * no leaf to stand for them. "tuple[2]", "dict[losses=list()]". */
static const char *container_text(struct context *ctx, struct flat_table tree)
{
    struct flat_vector children = flat_vector(tree, TREE_CHILDREN, FLAT_OFFSET);
    struct tree_walk facts = {ctx, .outline = {.ctx = ctx}};
    if (flat_unsigned(tree, TREE_KIND, 1) != TREE_DICT)
        text_printf(&facts.outline, ",%zu", children.count);
    for (size_t i = 0; i < children.count; i++) {
        if (!is_hollow(ctx, flat_child_at(children, i)))
            continue;
        text_printf(&facts.outline, ",%s=", step_to(ctx, tree, i));
        add_tree(&facts, flat_child_at(children, i), (struct entry){0});
    }
    const char *name = container_of(ctx, tree), *all = text_end(&facts.outline);
    enum { LONGEST = 80 };
    if (strlen(all) > LONGEST)
        return formatted(ctx, "%s[#%08x]", name, (unsigned)XXH3_64bits(all, strlen(all)));
    return *all ? formatted(ctx, "%s[%s]", name, all + 1) : name;
}

static void add_members(struct tree_walk *walk, struct flat_table tree, struct entry place);

static void add_tree(struct tree_walk *walk, struct flat_table tree, struct entry place)
{
    const char *container = container_of(walk->ctx, tree);
    text_put(&walk->outline, container ? container : "_");
    if (!container) {
        if (walk->placed < walk->entries->count) {
            walk->entries->items[walk->placed].key = place.key;
            walk->entries->items[walk->placed].within = place.within;
        }
        walk->placed++;
    } else if (flat_unsigned(tree, TREE_KIND, 1) == TREE_NONE) {
        PUSH(walk->ctx, &walk->nones, {.type = type_plain(KIND_NONE), .key = place.key, .within = place.within});
    } else {
        text_char(&walk->outline, '(');
        if (walk->of_results)
            place.within = joined(walk->ctx, place.within, container_text(walk->ctx, tree));
        add_members(walk, tree, place);
        text_char(&walk->outline, ')');
    }
}

static void add_members(struct tree_walk *walk, struct flat_table tree, struct entry place)
{
    struct context *ctx = walk->ctx;
    struct flat_vector children = flat_vector(tree, TREE_CHILDREN, FLAT_OFFSET);
    bool keyed = flat_unsigned(tree, TREE_KIND, 1) == TREE_DICT;
    descend(ctx);
    for (size_t i = 0; i < children.count; i++) {
        const char *step = step_to(ctx, tree, i);
        text_printf(&walk->outline, "%s%s%s", walk->outline.data[walk->outline.size - 1] == '(' ? "" : ", ",
                    keyed ? step : "", keyed ? "=" : "");
        add_tree(walk, flat_child_at(children, i),
                 (struct entry){.key = joined(ctx, place.key, step), .within = place.within});
    }
    ascend(ctx);
}

static void finish(const struct tree_walk *walk)
{
    if (walk->placed != walk->entries->count)
        fail(walk->ctx, "the JAX file is damaged: a tree has %zu leaves, but there are %zu types for them",
             walk->placed, walk->entries->count);
    /* Callers unpack a None with the other results. It comes last, so that arrays keep their flat positions. */
    for (size_t i = 0; walk->of_results && i < walk->nones.count; i++)
        PUSH(walk->ctx, walk->entries, walk->nones.items[i]);
    for (size_t i = 0; i < walk->entries->count; i++) {
        struct entry *entry = &walk->entries->items[i];
        entry->name = entry->key ? entry->key : "0";
        if (entry->key && !strcmp(entry->key, formatted(walk->ctx, "%zu", i)))
            entry->key = NULL;
    }
}

void jax_read_trees(struct context *ctx, struct flat_table arguments, struct flat_table results,
                    struct interface *interface)
{
    struct tree_walk passed = {ctx, &interface->inputs, .outline = {.ctx = ctx}},
                     found = {ctx, &interface->outputs, .outline = {.ctx = ctx}, .of_results = true};
    /* The tree of inputs is a pair: the positional arguments, then the keywords. */
    struct flat_vector pair = flat_vector(arguments, TREE_CHILDREN, FLAT_OFFSET);
    text_char(&passed.outline, '(');
    for (size_t i = 0; i < pair.count; i++)
        add_members(&passed, flat_child_at(pair, i), (struct entry){0});
    text_char(&passed.outline, ')');
    interface->call = text_end(&passed.outline);
    add_tree(&found, results, (struct entry){0});
    finish(&passed);
    finish(&found);
}
