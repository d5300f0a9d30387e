/* formats/torch/pt2_call.c: where callers pass and find each value, from the serialised pytrees of an export. */
#include "formats/torch/pt2.h"

#include "base/sort.h"
#include "parse/parse.h"

#include <inttypes.h>
#include <stdlib.h>

/* A dict's context, and a ModelOutput's, is its keys as JSON. A namedtuple's is its name. */
static const struct tree *keys_of(struct context *ctx, const struct pt2 *pt2, const struct tree *tree)
{
    const char *context = tree_string(tree_get(tree, "context"));
    if (!context) /* a defaultdict's is an object */
        return tree_get(tree_get(tree, "context"), "dict_context");
    if (context[0] == '[')
        return tree_parse(ctx, context, "a list of keys in the .pt2 file");
    const struct tree *fields = tree_get(tree_get(pt2->program, "graph_module"), "treespec_namedtuple_fields");
    return tree_get(tree_get(fields, context), "field_names");
}

/* NULL unless it is a string or a number. */
static const char *key_text(struct context *ctx, const struct tree *key)
{
    if (tree_is(key, TREE_INTEGER))
        return formatted(ctx, "%" PRId64, tree_integer(key));
    return tree_is(key, TREE_REAL) ? real_text(ctx, tree_number(key)) : tree_string(key);
}

/* "tuple" for builtins.tuple; NULL for a leaf. */
static const char *container_of(const struct tree *tree)
{
    const char *type = tree_string(tree_get(tree, "type"));
    return type && strrchr(type, '.') ? strrchr(type, '.') + 1 : type;
}

static const char *joined(struct context *ctx, const char *outer, const char *step)
{
    if (outer && strlen(outer) > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    return outer ? formatted(ctx, "%s.%s", outer, step) : step;
}

static bool is_named(const struct tree *tree, const char *container)
{
    return container_of(tree) && !strcmp(container_of(tree), container);
}

static const char *step_to(struct context *ctx, const struct tree *keys, size_t index)
{
    const char *key = key_text(ctx, tree_at(keys, index));
    return key ? key : formatted(ctx, "%zu", index);
}

static bool has_no_leaf(const struct tree *tree)
{
    TREE_FOR_EACH (child, tree_get(tree, "children_spec"))
        if (!has_no_leaf(child))
            return false;
    return container_of(tree);
}

static void write_members(struct text *out, const struct pt2 *pt2, const struct tree *tree);

/* What callers rely on of a container, beyond the keys of its leaves: "tuple[2]", "namedtuple[p,q]", "dict[int]". An
 * empty member has no leaf to stand for it, so it is named too: "dict[losses=list()]". */
static const char *container_text(struct context *ctx, const struct pt2 *pt2, const struct tree *tree,
                                  const struct tree *keys)
{
    const struct tree *children = tree_get(tree, "children_spec");
    struct text facts = {.ctx = ctx};
    if (!keys)
        text_printf(&facts, ",%zu", tree_length(children));
    else if (tree_is(tree_at(keys, 0), TREE_INTEGER) || tree_is(tree_at(keys, 0), TREE_REAL))
        text_put(&facts, ",int");
    for (size_t index = 0; index < tree_length(children); index++) {
        const struct tree *child = &children->items[index];
        if (has_no_leaf(child)) {
            text_printf(&facts, ",%s=%s(", step_to(ctx, keys, index), container_of(child));
            write_members(&facts, pt2, child);
            text_char(&facts, ')');
        } else if (keys && is_named(tree, "namedtuple")) {
            text_printf(&facts, ",%s", step_to(ctx, keys, index));
        }
    }
    return facts.size ? formatted(ctx, "%s[%s]", container_of(tree), text_end(&facts) + 1) : container_of(tree);
}

/* Adds an entry with the `key` and `within` of each leaf. */
static void add_leaves(struct context *ctx, const struct pt2 *pt2, const struct tree *tree, struct entry place,
                       entry_vector *leaves)
{
    if (!container_of(tree)) {
        PUSH(ctx, leaves, place);
        return;
    }
    const struct tree *keys = keys_of(ctx, pt2, tree);
    const char *within = joined(ctx, place.within, container_text(ctx, pt2, tree, keys));
    const struct tree *children = tree_get(tree, "children_spec");
    for (size_t index = 0; index < tree_length(children); index++)
        add_leaves(ctx, pt2, &children->items[index],
                   (struct entry){.key = joined(ctx, place.key, step_to(ctx, keys, index)), .within = within}, leaves);
}

static void place_entries(struct context *ctx, const entry_vector *leaves, entry_vector *entries, bool with_containers)
{
    for (size_t i = 0; leaves->count == entries->count && i < leaves->count; i++) {
        const char *key = leaves->items[i].key;
        entries->items[i].key = key && strcmp(key, formatted(ctx, "%zu", i)) != 0 ? key : NULL;
        entries->items[i].within = with_containers ? leaves->items[i].within : NULL;
    }
}

/* The members of a container, with `_` for a leaf. PyTorch takes a dict's in any order, so those are sorted. */
static void write_members(struct text *out, const struct pt2 *pt2, const struct tree *tree)
{
    struct context *ctx = out->ctx;
    const struct tree *keys = keys_of(ctx, pt2, tree), *children = tree_get(tree, "children_spec");
    const char **members = NEW(ctx, const char *, tree_length(children));
    for (size_t index = 0; index < tree_length(children); index++) {
        const struct tree *child = &children->items[index];
        struct text member = {.ctx = ctx};
        const struct tree *key = tree_at(keys, index);
        if (key)
            text_printf(&member, tree_is(key, TREE_STRING) ? "%s=" : "[%s]=", step_to(ctx, keys, index));
        text_put(&member, container_of(child) ? container_of(child) : "_");
        if (container_of(child)) {
            text_char(&member, '(');
            write_members(&member, pt2, child);
            text_char(&member, ')');
        }
        members[index] = text_end(&member);
    }
    if (is_named(tree, "dict"))
        sort_names(members, tree_length(children));
    for (size_t i = 0; i < tree_length(children); i++)
        text_printf(out, "%s%s", out->data[out->size - 1] == '(' ? "" : ", ", members[i]);
}

static const struct tree *read_tree(struct context *ctx, const struct pt2 *pt2, const char *key)
{
    const struct tree *calls = tree_get(tree_get(pt2->program, "graph_module"), "module_call_graph");
    const char *text = tree_string(tree_get(tree_get(tree_at(calls, 0), "signature"), key));
    return text && text[0] == '[' ? tree_at(tree_parse(ctx, text, "a tree in the .pt2 file"), 1) : NULL;
}

void pt2_read_call(struct context *ctx, const struct pt2 *pt2, struct interface *interface)
{
    const struct tree *arguments = read_tree(ctx, pt2, "in_spec"), *results = read_tree(ctx, pt2, "out_spec");
    entry_vector passed = {0}, found = {0};
    struct text call = {.ctx = ctx};
    /* The tree of inputs is a pair: the positional arguments, then the keywords. */
    text_char(&call, '(');
    TREE_FOR_EACH (part, tree_get(arguments, "children_spec")) {
        add_leaves(ctx, pt2, part, (struct entry){0}, &passed);
        write_members(&call, pt2, part);
    }
    text_char(&call, ')');
    if (results)
        add_leaves(ctx, pt2, results, (struct entry){0}, &found);
    interface->call = arguments && results ? text_end(&call) : NULL;
    place_entries(ctx, &passed, &interface->inputs, false);
    place_entries(ctx, &found, &interface->outputs, true);
}
