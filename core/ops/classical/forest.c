/* ops/classical/forest.c: both ways to write trees down are read into one forest, whose nodes are known by place. */
#include "ops/classical/forest.h"

#include "tensor/range.h"

#include <math.h>

/* In the order in which the runtime follows them. */
enum side { FALSE_SIDE, TRUE_SIDE, SIDE_COUNT };

/* In place of a child. */
enum { NO_CHILD = -1, OUT_OF_RANGE = -2 };

/* How far a node has been followed. From ENTERED, it counts the sides that have been taken. */
enum { UNREACHED, ENTERED, FOLLOWED = ENTERED + SIDE_COUNT + 1 };

static const char *const child_names[SIDE_COUNT] = {"nodes_falsenodeids", "nodes_truenodeids"};

struct forest {
    struct step *step;
    int32_t count;
    int32_t *children[SIDE_COUNT];
    uint8_t *progress;
    bool shares_false_children; /* otherwise only a true side may lead to a node that has been reached before */
    int32_t shared;             /* such a node that is no leaf, or -1 */
    VECTOR(int32_t) path;
};

static int32_t *new_column(const struct forest *forest)
{
    return scratch(forest->step->ctx, (size_t)forest->count * sizeof(int32_t));
}

static struct forest new_forest(struct step *step, int64_t count, bool shares_false_children)
{
    if (count > INT32_MAX)
        fail_limit(step->ctx, LIMIT_MEMORY);
    struct forest forest = {step, (int32_t)count, .shares_false_children = shares_false_children, .shared = -1};
    forest.progress = NEW(step->ctx, uint8_t, (size_t)count);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        forest.children[side] = new_column(&forest);
    return forest;
}

static void enter(struct forest *forest, int32_t node)
{
    forest->progress[node] = ENTERED;
    PUSH(forest->step->ctx, &forest->path, node);
}

static void take_side(struct forest *forest, int32_t node, enum side side)
{
    struct step *step = forest->step;
    int32_t child = forest->children[side][node];
    if (child == NO_CHILD)
        return;
    WELL_FORMED(step, child != OUT_OF_RANGE, "%s[%d] is out of range", child_names[side], node);
    if (forest->progress[child] == UNREACHED) {
        enter(forest, child);
        return;
    }
    WELL_FORMED(step, forest->progress[child] == FOLLOWED, "%s[%d] leads back up its tree, so the nodes form a cycle",
                child_names[side], node);
    WELL_FORMED(step, side == TRUE_SIDE || forest->shares_false_children,
                "%s[%d] leads to a node that another leads to first; only a true side may", child_names[side], node);
    if (forest->children[FALSE_SIDE][child] != NO_CHILD)
        forest->shared = child;
}

static void follow_from(struct forest *forest, int32_t root)
{
    if (forest->progress[root] == UNREACHED)
        enter(forest, root);
    while (forest->path.count) {
        int32_t node = forest->path.items[forest->path.count - 1];
        int taken = forest->progress[node]++ - ENTERED;
        if (taken < SIDE_COUNT)
            take_side(forest, node, (enum side)taken);
        else
            forest->path.count--;
    }
}

/* A leaf reads no feature, but release 1.24 wants the input to have the one that it names. */
static int64_t highest_feature(const struct forest *forest, int32_t count)
{
    struct stored_cursor *features = entries_of(forest->step, "nodes_featureids");
    int64_t highest = 0;
    for (int32_t node = 0; node < count; node++) {
        int64_t feature = stored_next(features).integer;
        if (forest->progress[node] == UNREACHED)
            continue;
        WELL_FORMED(forest->step,
                    (feature >= 0 && feature <= INT32_MAX) || forest->children[FALSE_SIDE][node] == NO_CHILD,
                    "nodes_featureids[%d] is %l, which is no feature", node, feature);
        highest = greater(highest, feature);
    }
    return highest;
}

/* ---- Nodes by id ---- */

/* A hash table with chains. The nodes of one tree lie side by side in it, as they do in the file. */
struct node_index {
    struct forest *forest;
    int32_t *trees, *ids;
    int32_t *first, *next; /* counted from 1, so that 0 ends a chain */
};

static int32_t *chain_of(const struct node_index *index, int64_t tree, int64_t id)
{
    return &index->first[((uint32_t)tree * 2654435761U + (uint32_t)id) % (uint32_t)index->forest->count];
}

/* Its place, or -1. */
static int32_t find_node(const struct node_index *index, int64_t tree, int64_t id)
{
    for (int32_t at = index->forest->count ? *chain_of(index, tree, id) : 0; at; at = index->next[at - 1]) {
        if (index->trees[at - 1] == tree && index->ids[at - 1] == id)
            return at - 1;
        spend(index->forest->step->ctx, 1);
    }
    return -1;
}

/* The runtime keeps 32 bits of each id. */
static struct node_index index_nodes(struct forest *forest)
{
    struct step *step = forest->step;
    struct node_index index = {forest, new_column(forest), new_column(forest),
                               NEW(step->ctx, int32_t, (size_t)forest->count), new_column(forest)};
    struct stored_cursor *trees = entries_of(step, "nodes_treeids"), *ids = entries_of(step, "nodes_nodeids");
    for (int32_t node = 0; node < forest->count; node++) {
        int32_t tree = index.trees[node] = (int32_t)stored_next(trees).integer;
        int32_t id = index.ids[node] = (int32_t)stored_next(ids).integer;
        WELL_FORMED(step, find_node(&index, tree, id) < 0, "nodes_nodeids has node %d of tree %d twice", id, tree);
        int32_t *chain = chain_of(&index, tree, id);
        index.next[node] = *chain;
        *chain = node + 1;
    }
    return index;
}

static bool is_leaf(struct step *step, struct file mode, int32_t node)
{
    static const char *const modes[] = {"LEAF",      "BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",
                                        "BRANCH_GT", "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER"};
    size_t i = 0;
    while (i < COUNT(modes) && (strlen(modes[i]) != mode.size || memcmp(modes[i], mode.bytes, mode.size) != 0))
        i++;
    WELL_FORMED(step, i < COUNT(modes), "nodes_modes[%d] is %V, but must be LEAF or a test such as BRANCH_LEQ", node,
                value_string(step->ctx, scratch_string(step->ctx, mode.bytes, mode.size)));
    return i == 0;
}

static int32_t child_by_id(const struct node_index *index, int32_t node, enum side side, int64_t id)
{
    struct step *step = index->forest->step;
    int32_t child = find_node(index, index->trees[node], id), count = index->forest->count;
    WELL_FORMED(step, child >= 0, "%s[%d] is %l, but tree %d has no such node", child_names[side], node, id,
                index->trees[node]);
    WELL_FORMED(step, id >= 0 && id < count, "%s[%d] is %l, but must be from 0 to %d, as there are %d nodes",
                child_names[side], node, id, count - 1, count);
    WELL_FORMED(step, child != node, "%s[%d] is the node's own id", child_names[side], node);
    return child;
}

static void link_by_id(const struct node_index *index)
{
    struct forest *forest = index->forest;
    struct step *step = forest->step;
    struct stored_cursor *modes = entries_of(step, "nodes_modes");
    struct stored_cursor *children[] = {entries_of(step, child_names[0]), entries_of(step, child_names[1])};
    for (int32_t node = 0; node < forest->count; node++) {
        bool leaf = is_leaf(step, stored_next(modes).string, node);
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            int64_t id = stored_next(children[side]).integer;
            forest->children[side][node] = leaf ? NO_CHILD : child_by_id(index, node, side, id);
        }
    }
}

/* A weight on a node that is no leaf is ignored. */
static void need_weighted_nodes(const struct node_index *index, const char *tree_name, const char *id_name)
{
    struct step *step = index->forest->step;
    struct stored_cursor *trees = entries_of(step, tree_name), *ids = entries_of(step, id_name);
    for (int64_t at = 0, count = entry_count(step, id_name); at < count; at++) {
        int64_t tree = stored_next(trees).integer, id = stored_next(ids).integer;
        WELL_FORMED(step, find_node(index, tree, id) >= 0, "%s[%l] is %l, but tree %l has no such node", id_name, at,
                    id, tree);
    }
}

int64_t follow_trees_by_id(struct step *step, const char *weight_trees, const char *weight_nodes)
{
    struct scratch_mark mark = scratch_mark(step->ctx);
    struct forest forest = new_forest(step, entry_count(step, "nodes_nodeids"), false);
    struct node_index index = index_nodes(&forest);
    link_by_id(&index);
    for (int32_t node = 0; node < forest.count; node++)
        if (!node || index.trees[node] != index.trees[node - 1])
            follow_from(&forest, node);
    need_weighted_nodes(&index, weight_trees, weight_nodes);
    int64_t highest = highest_feature(&forest, forest.count);
    scratch_rewind(step->ctx, mark);
    return highest;
}

/* ---- Nodes by place. In the forest, the leaves follow the `branches` other nodes. ---- */

static void link_by_place(struct forest *forest, int32_t branches, enum side side)
{
    static const char *const leaf_names[SIDE_COUNT] = {"nodes_falseleafs", "nodes_trueleafs"};
    struct stored_cursor *places = entries_of(forest->step, child_names[side]);
    struct stored_cursor *to_leaf = entries_of(forest->step, leaf_names[side]);
    for (int32_t node = 0; node < branches; node++) {
        int64_t place = stored_next(places).integer;
        bool leaf = stored_next(to_leaf).integer;
        int32_t first = leaf ? branches : 0, count = leaf ? forest->count - branches : branches;
        forest->children[side][node] = place >= 0 && place < count ? first + (int32_t)place : OUT_OF_RANGE;
    }
    for (int32_t leaf = branches; leaf < forest->count; leaf++)
        forest->children[side][leaf] = NO_CHILD;
}

/* A root whose sides lead to one leaf tests nothing. Release 1.24 then takes the leaf that has the root's own place. */
static void follow_roots(struct forest *forest, int32_t branches)
{
    struct step *step = forest->step;
    struct stored_cursor *roots = entries_of(step, "tree_roots");
    for (struct stored_item root; roots->next(roots, &root);) {
        WELL_FORMED(step, root.integer >= 0 && root.integer < branches, "tree_roots holds %l, but there are %d nodes",
                    root.integer, branches);
        int32_t node = (int32_t)root.integer, child = forest->children[FALSE_SIDE][node];
        bool is_lone_leaf = child >= branches && child == forest->children[TRUE_SIDE][node];
        WELL_FORMED(step, !is_lone_leaf || node < forest->count - branches,
                    "both sides of root %d lead to one leaf, so the runtime reads leaf %d, but there are %d leaves",
                    node, node, forest->count - branches);
        if (is_lone_leaf)
            follow_from(forest, branches + node);
        follow_from(forest, is_lone_leaf ? child : node);
    }
}

/* Passes the next set of `membership_values`, which a NaN ends. Returns whether it has a member. */
static bool take_set(struct stored_cursor *members)
{
    bool filled = false;
    for (struct stored_item member; members && members->next(members, &member) && !isnan(member.real);)
        filled = true;
    return filled;
}

static void need_modes(const struct forest *forest, int32_t branches)
{
    enum { BRANCH_MEMBER = 6, LAST_PRIVATE_MODE = 8 };
    struct step *step = forest->step;
    struct stored_cursor *modes = entries_of(step, "nodes_modes"), *members = entries_of(step, "membership_values");
    for (int32_t node = 0; node < branches; node++) {
        int64_t mode = stored_next(modes).integer;
        bool has_test = mode != BRANCH_MEMBER || take_set(members);
        if (forest->progress[node] == UNREACHED)
            continue;
        WELL_FORMED(step, has_test, "nodes_modes[%d] tests for membership, but membership_values has no set for it",
                    node);
        WELL_FORMED(step, mode >= 0 && mode <= LAST_PRIVATE_MODE, "nodes_modes[%d] is %l, but must be from 0 to %d",
                    node, mode, BRANCH_MEMBER);
        if (mode > BRANCH_MEMBER)
            cannot_tell(step, "nodes_modes[%d] is %l, which the specification does not define", node, mode);
    }
}

static void need_targets(const struct forest *forest, int32_t branches, int64_t count)
{
    struct stored_cursor *targets = entries_of(forest->step, "leaf_targetids");
    for (int32_t leaf = 0; leaf < forest->count - branches; leaf++) {
        int64_t target = stored_next(targets).integer;
        EXPECT(forest->step, (target >= 0 && target < count) || forest->progress[branches + leaf] == UNREACHED,
               "leaf_targetids[%d] is %l, but n_targets is %l", leaf, target, count);
    }
}

int64_t follow_trees_by_place(struct step *step, int64_t targets, int *shared)
{
    int64_t listed = entry_count(step, "nodes_featureids"), leaves = entry_count(step, "leaf_targetids");
    struct scratch_mark mark = scratch_mark(step->ctx);
    struct forest forest = new_forest(step, listed + leaves, true);
    int32_t branches = (int32_t)listed;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        link_by_place(&forest, branches, side);
    follow_roots(&forest, branches);
    need_targets(&forest, branches, targets);
    need_modes(&forest, branches);
    *shared = forest.shared;
    int64_t highest = highest_feature(&forest, branches);
    scratch_rewind(step->ctx, mark);
    return highest;
}
