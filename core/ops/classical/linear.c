/* ops/classical/linear.c: linear models and support vector machines. Their matrices are flat lists, row by row. */
#include "ops/classical/classical.h"

/* Counts the product of the samples with a matrix of `rows` by `depth`. */
static void count_matrix(struct step *step, struct samples samples, int64_t rows, struct dim depth)
{
    count_shaped(step, DIMS(samples.count, dim_of(rows)), depth);
}

/* ---- Linear models ---- */

/* The kernels take the width of a row from the input, so with another width they misread the coefficients. */
static void multiply_coefficients(struct step *step, struct samples samples, int64_t rows)
{
    int64_t count = entry_count(step, "coefficients"), width = count / rows;
    need_that(step, samples.features, EQUAL, dim_of(width),
              "%A has %D features, but the %l coefficients are %l for each of %l scores", 0, samples.features, count,
              width, rows);
    count_matrix(step, samples, rows, samples.features);
}

/* There is a score for each intercept. One that decides between two labels is given for both. */
static void classify_linearly(struct step *step)
{
    int64_t rows = need_at_least(step, "intercepts", 1), coefficients = need_at_least(step, "coefficients", 1);
    struct labels labels = labels_of(step, "classlabels_ints");
    WELL_FORMED(step, rows == 1 || labels.count >= rows, "attribute %s has %l labels, but intercepts has %l entries",
                labels.name, labels.count, rows);
    struct samples samples = samples_of(step, 0);
    multiply_coefficients(step, samples, rows);
    result_labels(step, samples, labels);
    result_scores(step, samples, rows == 1 && labels.count == 2 ? 2 : rows);
    NEEDED_LATER(step, coefficients % rows == 0, "the %l coefficients are no multiple of the %l intercepts",
                 coefficients, rows);
    NEEDED_LATER(step, rows > 1 || !labels.count || labels.count == 2, "there is one intercept for %l labels",
                 labels.count);
    NEEDED_LATER(step, labels.dtype == DTYPE_INT64 || !entry_count(step, "classlabels_ints"),
                 "it has both %s and classlabels_ints", labels.name);
}

/* Intercepts that are not one for each target are ignored. */
static void regress_linearly(struct step *step)
{
    int64_t targets = int_attribute(step, "targets", 1);
    EXPECT(step, targets >= 0, "attribute targets is %l, but must be at least 1", targets);
    struct samples samples = samples_of(step, 0);
    if (targets)
        multiply_coefficients(step, samples, targets);
    result_scores(step, samples, targets);
    NEEDED_LATER(step, targets, "attribute targets is %l", targets);
    NEEDED_LATER(step, any_tensor(step, 0)->rank, "%A is a scalar", 0);
}

/* ---- Support vector machines ---- */

/* Without support vectors a machine is linear, and its coefficients take their place. */
struct machine {
    const char *matrix;
    int64_t rows;
};

static struct machine machine_of(struct step *step, int64_t vectors, int64_t scores)
{
    need_at_least(step, "coefficients", 1);
    need_at_least(step, "kernel_params", entry_count(step, "kernel_params") ? 3 : 0);
    if (vectors > 0)
        return (struct machine){"support_vectors", vectors};
    need_at_least(step, "rho", 1);
    return (struct machine){"coefficients", scores};
}

static struct samples apply_kernel(struct step *step, struct machine machine)
{
    struct samples samples = samples_of(step, 0);
    int64_t count = entry_count(step, machine.matrix), width = count / machine.rows;
    need_that(step, samples.features, EQUAL, dim_of(width),
              "%A has %D features, but the %l entries of %s are %l for each of %l rows", 0, samples.features, count,
              machine.matrix, width, machine.rows);
    count_matrix(step, samples, machine.rows, samples.features);
    return samples;
}

static void need_plain_machine(struct step *step, int64_t vectors)
{
    int64_t parameters = entry_count(step, "kernel_params"), entries = entry_count(step, "support_vectors");
    NEEDED_LATER(step, parameters <= 3, "attribute kernel_params has %l entries, not 3", parameters);
    NEEDED_LATER(step, vectors <= 0 || entries % vectors == 0,
                 "the %l entries of support_vectors are no multiple of the %l vectors", entries, vectors);
    NEEDED_LATER(step, any_tensor(step, 0)->rank <= 2, "%A has more than two axes", 0);
}

static int64_t total_vectors(struct step *step, int64_t classes)
{
    struct stored_cursor *counts = entries_of(step, "vectors_per_class");
    struct dim total = dim_of(0), before_last = dim_of(0);
    for (int64_t at = 0, listed = entry_count(step, "vectors_per_class"); at < listed; at++) {
        before_last = at == classes - 1 ? total : before_last;
        total = dim_add(step->ctx, total, size_from(step, dim_of(stored_next(counts).integer), 0, "vectors_per_class"));
    }
    EXPECT(step, !total.value || before_last.value < total.value,
           "attribute vectors_per_class gives the last class no vector, on which the runtime aborts");
    return total.value;
}

/* Each pair of classes has a decision, made from the vectors of those two. Returns how many scores come out. */
static int64_t decide_pairs(struct step *step, int64_t classes, int64_t vectors)
{
    int64_t pairs = dim_mul(step->ctx, dim_of(classes), dim_of(classes - 1)).value / 2;
    need_at_least(step, "vectors_per_class", classes);
    need_at_least(step, "coefficients", dim_mul(step->ctx, dim_of(classes - 1), dim_of(vectors)).value);
    need_at_least(step, "rho", pairs);
    if (!entry_count(step, "prob_a"))
        return classes > 2 ? pairs : 2;
    need_at_least(step, "prob_a", pairs);
    return classes;
}

static void classify_by_vectors(struct step *step)
{
    /* The kernel does not look at the integers if the strings are there, even empty. */
    struct labels labels = labels_of(step, "classlabels_ints");
    need_at_least(step, has_attribute(step, "classlabels_strings") ? "classlabels_strings" : labels.name, 1);
    need_as_many(step, "prob_b", "prob_a");
    int64_t vectors = total_vectors(step, labels.count), counts = entry_count(step, "vectors_per_class");
    struct machine machine = machine_of(step, vectors, labels.count);
    int64_t scores = vectors ? decide_pairs(step, labels.count, vectors) : labels.count;
    struct samples samples = apply_kernel(step, machine);
    if (vectors)
        count_matrix(step, samples, labels.count - 1, dim_of(vectors));
    result_labels(step, samples, labels);
    result_scores(step, samples, scores);
    need_plain_machine(step, vectors);
    NEEDED_LATER(step, !vectors || counts == labels.count, "attribute vectors_per_class has %l entries for %l labels",
                 counts, labels.count);
    NEEDED_LATER(step, labels.count <= UINT16_MAX, "it has %l labels", labels.count);
}

static void regress_by_vectors(struct step *step)
{
    int64_t vectors = int_attribute(step, "n_supports", 0);
    struct machine machine = machine_of(step, vectors, 1);
    need_at_least(step, "coefficients", vectors);
    need_at_least(step, "rho", 1);
    struct samples samples = apply_kernel(step, machine);
    if (vectors > 0)
        count_matrix(step, samples, 1, dim_of(vectors));
    result_scores(step, samples, 1);
    need_plain_machine(step, vectors);
}

#define LABELLED "-> Y:L Z:float32", NUMERIC " L: string int64"
#define LABELS "classlabels_strings:strings classlabels_ints:ints "
#define MACHINE                                                                                                        \
    "coefficients:floats! rho:floats! support_vectors:floats kernel_params:floats! "                                   \
    "kernel_type:LINEAR|POLY|RBF|SIGMOID " POST_TRANSFORM

/* clang-format off */
const struct schema_row classical_linear[] = {
    {"LinearClassifier", "X:T(1..2) " LABELLED,
     LABELS "coefficients:floats! intercepts:floats! multi_class:int " POST_TRANSFORM, classify_linearly},
    {"LinearRegressor", "X:T(..2) -> Y:float32", NUMERIC,
     "coefficients:floats! intercepts:floats targets:int " POST_TRANSFORM, regress_linearly},
    {"SVMClassifier", "X:T(1..) " LABELLED, LABELS "vectors_per_class:ints prob_a:floats prob_b:floats " MACHINE,
     classify_by_vectors},
    {"SVMRegressor", "X:T(1..) -> Y:float32", NUMERIC, "n_supports:int one_class:int " MACHINE, regress_by_vectors},
    {0},
};
/* clang-format on */
