/* ops/rules/curves.c: chains of rising functions, and their values over an interval. */
#include "ops/rules/curves.h"

#include "ops/rules/positions.h"

#include <math.h>

enum { MOST_LINKS = 16 };

/* Far more than one operation in float32 is off by, relative to its result. */
static const double rounding = 1e-5;

/* The last function of a chain. A comparison stands only by itself. */
struct curve {
    const struct value *source;
    const struct curve *inner; /* NULL for the source itself */
    int links;
    enum fold_operation operation;
    double operand;
    enum dtype dtype;
};

struct interval {
    double least, most;
};

static const struct curve *curve_of(const struct value *value)
{
    return value->kind == VALUE_TENSOR && !value_is_overwritten(value) ? value->curve : NULL;
}

static const struct value *source_of(struct context *ctx, const struct value *value)
{
    bool is_known =
        value->kind == VALUE_TENSOR && !value_is_overwritten(value) && (value->positions || value->integers);
    return is_known ? value_copy(ctx, *value) : NULL;
}

/* No two tensors share their positions unless they have the same elements. Contents outlast a change of shape. */
static bool is_source(const struct value *value, const struct value *source)
{
    if (value->kind != VALUE_TENSOR || value->positions != source->positions)
        return false;
    bool same = value->integers == source->integers && value->tensor.rank == source->tensor.rank &&
                dims_same(value->tensor.shape, source->tensor.shape, value->tensor.rank);
    return same || value->positions;
}

/* ---- Making ---- */

/* NaN unless the operand is one known number throughout. */
static double number_at(struct step *step, const struct value *value)
{
    bool is_single = value->kind == VALUE_TENSOR && contents_count(&value->tensor) == 1 && !value_is_overwritten(value);
    const struct real *real = value->kind == VALUE_FLOAT ? &value->real : is_single ? value->reals : NULL;
    if (real)
        return real_is_constant(*real) ? real->factor : NAN;
    const struct positions *known = positions_of(step, value);
    return known && dim_is_static(known->least) && dim_same(known->least, known->most) ? (double)known->least.value
                                                                                       : NAN;
}

static bool rises(enum fold_operation operation, double operand)
{
    switch (operation) {
    case FOLD_NONE:
    case FOLD_CAST:
        return true;
    case FOLD_MUL:
    case FOLD_DIV:
        return operand > 0;
    case FOLD_ADD:
    case FOLD_SUB:
    case FOLD_MIN:
    case FOLD_MAX:
        return isfinite(operand);
    default:
        return false;
    }
}

const struct curve *curve_after(struct step *step, enum fold_operation operation, const struct value *const *operands,
                                const struct tensor *result)
{
    const struct curve *inner = curve_of(operands[0]);
    struct curve curve = {source_of(step->ctx, operands[0]), NULL, 1, operation, NAN, result->dtype};
    if (operation >= FOLD_ADD && (inner || curve.source))
        curve.operand = number_at(step, operands[1]);
    /* A greater threshold might not fit the dtype in which the two are compared. */
    double most = curve.source && dtype_bits(operands[0]->tensor.dtype) >= 32 ? 0x1p24 : 0;
    if (operation >= FOLD_LESS && operation <= FOLD_GREATER_OR_EQUAL)
        return curve.source && curve.operand == trunc(curve.operand) && fabs(curve.operand) < most
                   ? scratch_copy(step->ctx, &curve, sizeof curve)
                   : NULL;
    if (inner && inner->dtype != DTYPE_BOOL)
        curve = (struct curve){inner->source, inner, inner->links + 1, operation, curve.operand, result->dtype};
    else if (result->dtype == DTYPE_INT64)
        return NULL; /* positions follow this, and it may become a source itself */
    bool is_wide = result->dtype == DTYPE_FLOAT32 || result->dtype == DTYPE_FLOAT64 || result->dtype == DTYPE_INT64;
    return curve.source && is_wide && curve.links <= MOST_LINKS && rises(operation, curve.operand)
               ? scratch_copy(step->ctx, &curve, sizeof curve)
               : NULL;
}

/* ---- Evaluating ---- */

/* `side` is -1 for a lower bound and 1 for an upper one. It is NaN where the real function may be, or may overflow. */
static double value_at(const struct curve *curve, double x, int side)
{
    if (!curve)
        return x;
    double y = x = value_at(curve->inner, x, side), operand = curve->operand, scale = 0;
    switch (curve->operation) {
    case FOLD_NONE:
        y = log(x);
        break;
    case FOLD_ADD:
    case FOLD_SUB:
        y = curve->operation == FOLD_ADD ? x + operand : x - operand;
        scale = fabs(operand);
        break;
    case FOLD_MUL:
        y = x * operand;
        break;
    case FOLD_DIV:
        y = x / operand;
        break;
    case FOLD_MIN:
        y = x > operand ? operand : x;
        break;
    case FOLD_MAX:
        y = x < operand ? operand : x;
        break;
    default:
        break;
    }
    if (curve->dtype == DTYPE_INT64)
        return fabs(y) < 0x1p53 ? trunc(y) : NAN;
    return fabs(y) < 1e30 ? y + side * rounding * (fabs(y) + scale) : NAN;
}

/* Of a branch, where the source lies in the interval. */
static struct interval branch_within(struct step *step, const struct value *branch, const struct value *source,
                                     struct interval part)
{
    const struct curve *curve = curve_of(branch);
    if (is_source(branch, source) && !value_is_overwritten(branch))
        return part;
    if (curve && is_source(curve->source, source) && curve->dtype == DTYPE_INT64)
        return (struct interval){value_at(curve, part.least, -1), value_at(curve, part.most, 1)};
    const struct positions *own = positions_of(step, branch);
    return own ? (struct interval){(double)dim_range(own->least).min, (double)dim_range(own->most).max}
               : (struct interval){NAN, NAN};
}

const struct positions *curves_chosen(struct step *step, const struct value *const *operands)
{
    const struct curve *test = curve_of(operands[0]);
    const struct positions *known = test && test->dtype == DTYPE_BOOL ? positions_of(step, test->source) : NULL;
    if (!known)
        return NULL;
    bool picks_low = test->operation == FOLD_LESS || test->operation == FOLD_LESS_OR_EQUAL;
    double last_low = test->operand - (test->operation == FOLD_LESS || test->operation == FOLD_GREATER_OR_EQUAL);
    double least = (double)dim_range(known->least).min, most = (double)dim_range(known->most).max;
    const struct interval parts[] = {{least, fmin(most, last_low)}, {fmax(least, last_low + 1), most}};
    struct interval all = {INFINITY, -INFINITY};
    for (size_t high = 0; high < COUNT(parts); high++) {
        if (parts[high].least > parts[high].most)
            continue;
        struct interval own = branch_within(step, operands[high == picks_low ? 2 : 1], test->source, parts[high]);
        if (!(fabs(own.least) < 0x1p53 && fabs(own.most) < 0x1p53))
            return NULL;
        all = (struct interval){fmin(all.least, own.least), fmax(all.most, own.most)};
    }
    if (all.least > all.most)
        return NULL;
    struct positions bounds = {dim_of((int64_t)all.least), dim_of((int64_t)all.most)};
    return scratch_copy(step->ctx, &bounds, sizeof bounds);
}
