/* ops/classical/trees.c: tree ensembles. A node's attributes are the columns of a table of nodes, and of one of
 * weights. */
#include "ops/classical/forest.h"

static void need_columns(struct step *step, const char *const *names, size_t count)
{
    for (size_t i = 1; i < count; i++)
        need_as_many(step, names[i], names[0]);
}

/* The kernels take a vector for one sample, but then count only one feature in it. */
static struct samples need_feature(struct step *step, int64_t highest)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct samples samples = samples_of(step, 0);
    EXPECT(step, input->rank == 2 || !highest, "the trees read feature %l, so %N must have two axes, but is %T",
           highest, input, input);
    need_that(step, samples.features, AT_LEAST, dim_add(step->ctx, dim_of(highest), dim_of(1)),
              "the trees read feature %l, counted from 0, but %N has %D features", highest, input, samples.features);
    return samples;
}

static int64_t need_target_count(struct step *step)
{
    int64_t count = int_attribute(step, "n_targets", 0);
    WELL_FORMED(step, count >= 1, "attribute n_targets is %l, but must be at least 1", count);
    return count;
}

/* ---- Up to opset 4 ---- */

/* The columns of the table of weights. */
struct weight_names {
    const char *trees, *nodes, *scores, *weights;
};

/* The name under which the node has a list of floats: from opset 3, it may be a tensor of the kernel's precision. */
static const char *floats_named(struct step *step, const char *name)
{
    const char *other = formatted(step->ctx, "%s_as_tensor", name);
    const struct value *tensor = attribute(step, other);
    if (!tensor)
        return name;
    WELL_FORMED(step, !has_attribute(step, name), "it has both %s and %s; keep one", name, other);
    const struct tensor *input = tensor_argument(step, 0);
    enum dtype precision = input->dtype == DTYPE_FLOAT64 ? DTYPE_FLOAT64 : DTYPE_FLOAT32;
    WELL_FORMED(step, tensor->tensor.dtype == precision || !entry_count(step, other),
                "attribute %s is %Y, but must be %Y, since %N is %Y", other, tensor->tensor.dtype, precision, input,
                input->dtype);
    return other;
}

static void need_tables(struct step *step, const struct weight_names *names)
{
    const char *nodes[] = {"nodes_nodeids",
                           "nodes_treeids",
                           "nodes_featureids",
                           "nodes_modes",
                           "nodes_truenodeids",
                           "nodes_falsenodeids",
                           floats_named(step, "nodes_values")};
    const char *weights[] = {names->nodes, names->trees, names->scores};
    need_columns(step, nodes, COUNT(nodes));
    need_columns(step, weights, COUNT(weights));
    if (has_attribute(step, names->weights))
        need_as_many(step, names->weights, names->nodes);
    need_at_least(step, floats_named(step, names->weights), entry_count(step, names->nodes));
    floats_named(step, "nodes_hitrates");
}

/* `labels` is NULL for a regressor. */
static void ensemble_by_id(struct step *step, const struct weight_names *names, const struct labels *labels)
{
    int64_t scores = labels ? labels->count : need_target_count(step);
    need_tables(step, names);
    const char *bases = floats_named(step, "base_values"), *weights = floats_named(step, names->weights);
    struct range ids = attribute_range(step, names->scores);
    int64_t stray = ids.min < 0 ? ids.min : ids.max >= scores ? ids.max : 0;
    /* With one score, every weight goes to it. */
    WELL_FORMED(step, !stray || scores == 1, "attribute %s holds %l, but there are %l scores", names->scores, stray,
                scores);
    int64_t base_count = entry_count(step, bases);
    EXPECT(step, !labels || scores <= 2 || base_count <= scores,
           "attribute %s has %l entries, but there are %l classes", bases, base_count, scores);
    struct samples samples = need_feature(step, follow_trees_by_id(step, names->trees, names->nodes));
    if (labels)
        result_labels(step, samples, *labels);
    result_scores(step, samples, scores);
    NEEDED_LATER(step, !base_count || base_count == scores || (labels && scores <= 2 && base_count <= 2),
                 "attribute %s has %l entries for %l scores", bases, base_count, scores);
    NEEDED_LATER(step, !stray, "attribute %s holds %l, but there is one score", names->scores, stray);
    NEEDED_LATER(step, entry_count(step, weights) == entry_count(step, names->nodes),
                 "attribute %s has more entries than %s", weights, names->nodes);
}

static void classify(struct step *step)
{
    static const struct weight_names names = {"class_treeids", "class_nodeids", "class_ids", "class_weights"};
    struct labels labels = labels_of(step, "classlabels_int64s");
    /* With one score, the kernel gives the second string whenever that is positive. */
    need_at_least(step, labels.name, labels.dtype == DTYPE_STRING ? 2 : 1);
    ensemble_by_id(step, &names, &labels);
}

static void regress(struct step *step)
{
    static const struct weight_names names = {"target_treeids", "target_nodeids", "target_ids", "target_weights"};
    ensemble_by_id(step, &names, NULL);
}

/* ---- From opset 5 ---- */

static void need_tensor(struct step *step, const char *name, enum dtype dtype, bool is_column)
{
    const struct value *value = attribute(step, name);
    WELL_FORMED(step, !value || value->tensor.dtype == dtype, "attribute %s is %V, but must be %Y", name, value, dtype);
    WELL_FORMED(step, !value || !is_column || value->tensor.rank == 1, "attribute %s is %V, but must have one axis",
                name, value);
}

static void need_choice(struct step *step, const char *name, int64_t last)
{
    int64_t choice = int_attribute(step, name, 0);
    WELL_FORMED(step, choice >= 0 && choice <= last, "attribute %s is %l, but must be from 0 to %l", name, choice,
                last);
}

static void ensemble_by_place(struct step *step)
{
    static const char *const columns[] = {"nodes_splits",      "nodes_featureids",   "nodes_modes",
                                          "nodes_truenodeids", "nodes_falsenodeids", "nodes_trueleafs",
                                          "nodes_falseleafs"};
    static const char *const optional[] = {"nodes_hitrates", "nodes_missing_value_tracks_true"};
    enum dtype dtype = tensor_argument(step, 0)->dtype;
    need_tensor(step, "nodes_splits", dtype, true);
    need_tensor(step, "nodes_modes", DTYPE_UINT8, true);
    need_tensor(step, "nodes_hitrates", DTYPE_FLOAT32, true);
    need_tensor(step, "leaf_weights", dtype, true);
    need_tensor(step, "membership_values", dtype, false);
    WELL_FORMED(step, dtype != DTYPE_FLOAT64 || !entry_count(step, "nodes_hitrates"),
                "%A is float64, with which no dtype of attribute nodes_hitrates loads; remove it", 0);
    need_columns(step, columns, COUNT(columns));
    for (size_t i = 0; i < COUNT(optional); i++)
        if (has_attribute(step, optional[i]))
            need_as_many(step, optional[i], columns[0]);
    need_as_many(step, "leaf_weights", "leaf_targetids");
    need_choice(step, "aggregate_function", 3);
    need_choice(step, "post_transform", 4);
    int64_t targets = need_target_count(step);
    int shared;
    result_scores(step, need_feature(step, follow_trees_by_place(step, targets, &shared)), targets);
    NEEDED_LATER(step, shared < 0, "two sides lead to node %d, and may be of one tree", shared);
}

#define SAMPLES "X:T(1..2)@..2 X:T(2)@3"
#define NODES                                                                                                          \
    "nodes_treeids:ints nodes_nodeids:ints nodes_featureids:ints nodes_modes:strings nodes_truenodeids:ints "          \
    "nodes_falsenodeids:ints nodes_missing_value_tracks_true:ints nodes_values:floats nodes_hitrates:floats "          \
    "base_values:floats nodes_values_as_tensor:tensor@3 nodes_hitrates_as_tensor:tensor@3 "                            \
    "base_values_as_tensor:tensor@3 " POST_TRANSFORM

/* clang-format off */
const struct schema_row classical_trees[] = {
    {"TreeEnsembleClassifier@..4", SAMPLES " -> Y:L Z:float32", NUMERIC " L: string int64",
     NODES " class_treeids:ints class_nodeids:ints class_ids:ints class_weights:floats class_weights_as_tensor:tensor@3 "
     "classlabels_strings:strings classlabels_int64s:ints", classify},
    {"TreeEnsembleRegressor@..4", SAMPLES " -> Y:float32", NUMERIC,
     NODES " target_treeids:ints target_nodeids:ints target_ids:ints target_weights:floats "
     "target_weights_as_tensor:tensor@3 n_targets:int! aggregate_function:SUM|AVERAGE|MIN|MAX", regress},
    {"TreeEnsemble@5", "X:T(2) -> Y:T", "T: floats",
     "tree_roots:ints! nodes_featureids:ints! nodes_modes:tensor! nodes_splits:tensor! nodes_truenodeids:ints! "
     "nodes_falsenodeids:ints! nodes_trueleafs:ints! nodes_falseleafs:ints! nodes_missing_value_tracks_true:ints "
     "nodes_hitrates:tensor membership_values:tensor leaf_targetids:ints! leaf_weights:tensor! n_targets:int! "
     "aggregate_function:int post_transform:int", ensemble_by_place},
    {0},
};
/* clang-format on */
