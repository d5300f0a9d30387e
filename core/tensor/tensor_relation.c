/* tensor/tensor_relation.c: a tensor type is a set of facts. A subtype has more of them, and a merge those in common.
 */
#include "tensor/tensor_relation.h"

#include "tensor/layout.h"
#include "tensor/sharding.h"

/* One fact of two tensors, where 0 means that it is left open. */
static enum truth fact_fits(intptr_t found, intptr_t expected, enum variance variance)
{
    if (found == expected || (!expected && variance == COVARIANT))
        return YES;
    return found || variance == INVARIANT ? NO : UNKNOWN;
}

/* Folds one more verdict in, and returns whether it is now the worst, and so the one to explain. */
static bool worsens(enum truth *verdict, enum truth fit)
{
    if (fit == YES || fit == *verdict || *verdict == NO)
        return false;
    *verdict = fit;
    return true;
}

static void state(struct why *why, const char *place, const char *path, const char *found, const char *expected)
{
    *why = (struct why){place, path, expected ? expected : "unknown", found ? found : "unknown"};
}

enum truth tensor_facts_fit(const struct tensor *found, const struct tensor *expected, enum variance variance,
                            struct why *why)
{
    static const char *const flags[] = {[NO] = "false", [YES] = "true"};
    static const char *const definedness[] = {"defined", "undefined", "possibly undefined"};
    static const enum truth undefined[] = {[DEFINED] = NO, [UNDEFINED] = YES, [POSSIBLY_UNDEFINED] = UNKNOWN};
    enum truth verdict = YES;
    if (worsens(&verdict, fact_fits(found->dtype, expected->dtype, variance)) && why)
        state(why, "dtype", "/dtype", dtype_name(found->dtype), dtype_name(expected->dtype));
    if (worsens(&verdict, fact_fits((intptr_t)found->device, (intptr_t)expected->device, variance)) && why)
        state(why, "device", "/device", found->device, expected->device);
    if (worsens(&verdict, fact_fits((intptr_t)found->sharding, (intptr_t)expected->sharding, variance)) && why)
        state(why, "sharding", "/sharding", found->sharding ? found->sharding->text : "none",
              expected->sharding ? expected->sharding->text : "none");
    if (worsens(&verdict, fact_fits(found->requires_grad, expected->requires_grad, variance)) && why)
        state(why, "requires_grad", "/requires_grad", flags[found->requires_grad], flags[expected->requires_grad]);
    if (worsens(&verdict, fact_fits(undefined[found->definedness], undefined[expected->definedness], variance)) && why)
        state(why, "tensor", "/undefined", definedness[found->definedness], definedness[expected->definedness]);
    if (worsens(&verdict, truth_of(fact_fits(found->weak, expected->weak, variance) == YES)) && why)
        state(why, "weak", "/weak", flags[truth_of(found->weak)], flags[truth_of(expected->weak)]);
    return verdict;
}

/* ---- Shapes and strides ---- */

static bool dim_fits(struct context *ctx, struct dim found, struct dim expected, enum variance variance)
{
    if (dim_same(found, expected))
        return true;
    if ((dim_is_static(found) && dim_is_static(expected)) || dim_is_run(found) || dim_is_run(expected))
        return false;
    if (!dim_is_unknown(expected))
        return dim_equal(ctx, found, expected) == YES;
    struct range allowed = dim_range(expected), possible = dim_bounds(ctx, found);
    return variance == COVARIANT && (allowed.min <= 0 || possible.min >= allowed.min) && possible.max <= allowed.max;
}

static bool dims_differ(struct context *ctx, struct dim found, struct dim expected, bool stride, int index,
                        struct why *why)
{
    if (!why)
        return false;
    *why = (struct why){.expected = dim_text(ctx, expected), .found = dim_text(ctx, found)};
    if (dim_has_names(expected)) {
        why->detail = "a name stands for one fixed size here";
        why->fix = "write ? for any size, or use the match query to solve for names";
    }
    why_within_item(ctx, why, stride ? "stride" : "dimension", stride ? "strides" : "shape", index);
    return false;
}

static const char *shape_words(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN)
        return "unknown rank";
    const char *shape = shape_text(ctx, tensor->shape, tensor->rank);
    return tensor_is_ranked(tensor) ? formatted(ctx, "%s (rank %d)", shape, tensor->rank) : shape;
}

void why_shapes_differ(struct context *ctx, const struct tensor *found, const struct tensor *expected, struct why *why)
{
    if (why)
        state(why, "shape", "/shape", shape_words(ctx, found), shape_words(ctx, expected));
}

/* The position of the untied run, or the rank if there is none. */
static int untied_run_at(const struct tensor *tensor)
{
    int at = 0;
    while (at < tensor->rank && !dim_is_untied_run(tensor->shape[at]))
        at++;
    return at;
}

static bool shape_fits(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                       enum variance variance, struct why *why)
{
    if (expected->rank == RANK_UNKNOWN && (variance == COVARIANT || found->rank == RANK_UNKNOWN))
        return true;
    int run = variance == COVARIANT ? untied_run_at(expected) : expected->rank;
    if (run < expected->rank ? found->rank < expected->rank - 1 : found->rank != expected->rank) {
        why_shapes_differ(ctx, found, expected, why);
        return false;
    }
    for (int i = 0; i < expected->rank; i++) {
        int at = i < run ? i : i + found->rank - expected->rank;
        if (i != run && !dim_fits(ctx, found->shape[at], expected->shape[i], variance))
            return dims_differ(ctx, found->shape[at], expected->shape[i], false, at, why);
    }
    return true;
}

enum truth tensor_strides_known(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                                enum variance variance, struct why *why)
{
    enum truth known = fact_fits(found->strides != NULL, expected->strides != NULL, variance);
    if (known != YES && why)
        state(why, "strides", "/strides", found->strides ? shape_text(ctx, found->strides, found->rank) : NULL,
              expected->strides ? shape_text(ctx, expected->strides, expected->rank) : NULL);
    return known;
}

static bool strides_fit(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                        enum variance variance, struct why *why)
{
    if (tensor_strides_known(ctx, found, expected, variance, why) != YES)
        return false;
    for (int i = 0; expected->strides && i < expected->rank; i++)
        if (!dim_fits(ctx, found->strides[i], expected->strides[i], INVARIANT))
            return dims_differ(ctx, found->strides[i], expected->strides[i], true, i, why);
    return true;
}

static struct stride_property property_at(const struct stride_property *properties, int index)
{
    return properties ? properties[index] : (struct stride_property){-1, UNKNOWN, -1};
}

static const char *property_words(struct context *ctx, struct stride_property property)
{
    struct text words = {.ctx = ctx};
    stride_property_write(&words, property);
    return text_end(&words);
}

enum truth tensor_properties_fit(struct context *ctx, const struct tensor *found, const struct tensor *expected,
                                 enum variance variance, struct why *why)
{
    /* Strides ask for properties only with static sizes, and then only properties that are given can differ. */
    if (!expected->properties && !(found->properties && (variance == INVARIANT || tensor_is_static(expected))))
        return YES;
    spend(ctx, 4 * (int64_t)expected->rank);
    const struct stride_property *known = tensor_properties(ctx, found), *wanted = tensor_properties(ctx, expected);
    enum truth verdict = YES;
    for (int i = 0; i < expected->rank; i++) {
        struct stride_property a = property_at(known, i), b = property_at(wanted, i);
        bool worse = worsens(&verdict, fact_fits(~a.index, ~b.index, variance));
        worse |= worsens(&verdict, fact_fits(a.contiguous, b.contiguous, variance));
        worse |= worsens(&verdict, fact_fits(~a.stride, ~b.stride, variance));
        if (worse && why) {
            state(why, NULL, NULL, property_words(ctx, a), property_words(ctx, b));
            why->detail = "each is (index, contiguous, stride)";
            why_within_item(ctx, why, "stride property", "stride_properties", i);
        }
    }
    return verdict;
}

bool tensor_fits(struct context *ctx, const struct tensor *found, const struct tensor *expected, enum variance variance,
                 struct why *why)
{
    spend(ctx, 4 + (expected->rank > 0 ? expected->rank : 0));
    return tensor_facts_fit(found, expected, variance, why) == YES && shape_fits(ctx, found, expected, variance, why) &&
           strides_fit(ctx, found, expected, variance, why) &&
           tensor_properties_fit(ctx, found, expected, variance, why) == YES;
}

/* ---- Merging ---- */

static struct dim merge_dims(struct context *ctx, struct dim a, struct dim b)
{
    if (dim_fits(ctx, a, b, INVARIANT))
        return a;
    if (!dim_is_unknown(a) && !dim_is_unknown(b))
        return dim_unknown();
    struct range first = dim_range(a), second = dim_range(b);
    int64_t min = first.min < second.min ? first.min : second.min;
    return dim_unknown_within(ctx, (struct range){min < 0 ? 0 : min, first.max > second.max ? first.max : second.max});
}

/* Returns NULL if the ranks may differ. */
static const struct dim *merge_shapes(struct context *ctx, const struct tensor *a, const struct tensor *b)
{
    if (a->rank != b->rank || a->rank == RANK_UNKNOWN)
        return NULL;
    struct dim *shape = scratch(ctx, a->rank * sizeof *shape);
    for (int i = 0; i < a->rank; i++) {
        if (!dim_same(a->shape[i], b->shape[i]) && (dim_is_run(a->shape[i]) || dim_is_run(b->shape[i])))
            return NULL;
        shape[i] = merge_dims(ctx, a->shape[i], b->shape[i]);
    }
    return shape;
}

static const struct stride_property *merge_properties(struct context *ctx, const struct tensor *a,
                                                      const struct tensor *b)
{
    if (!(a->strides || a->properties) || !(b->strides || b->properties))
        return NULL;
    const struct stride_property *first = tensor_properties(ctx, a), *second = tensor_properties(ctx, b);
    struct stride_property *merged = scratch(ctx, a->rank * sizeof *merged);
    for (int i = 0; i < a->rank; i++) {
        struct stride_property x = property_at(first, i), y = property_at(second, i);
        merged[i] = (struct stride_property){x.index == y.index ? x.index : -1,
                                             x.contiguous == y.contiguous ? x.contiguous : UNKNOWN,
                                             x.stride == y.stride ? x.stride : -1};
    }
    return merged;
}

/* TorchScript holds strides only as properties, which symbolic sizes may not settle. */
static bool strides_stand_alone(const struct tensor *tensor)
{
    return !tensor->properties && !tensor_is_static(tensor);
}

static void merge_layouts(struct context *ctx, const struct tensor *a, const struct tensor *b, struct tensor *merged)
{
    if (dims_same(a->strides, b->strides, a->rank)) {
        bool identical = !a->properties && !b->properties && dims_same(a->shape, b->shape, a->rank);
        if (identical || strides_stand_alone(a) || strides_stand_alone(b))
            merged->strides = a->strides;
        if (identical)
            return;
    }
    merged->properties = merge_properties(ctx, a, b);
}

struct tensor tensor_merge(struct context *ctx, const struct tensor *a, const struct tensor *b, bool keep_first_shape)
{
    const struct dim *shape = keep_first_shape ? a->shape : merge_shapes(ctx, a, b);
    struct tensor merged = {
        .dtype = a->dtype == b->dtype ? a->dtype : DTYPE_UNKNOWN,
        .rank = shape || keep_first_shape ? a->rank : RANK_UNKNOWN,
        .shape = shape,
        .device = a->device == b->device ? a->device : NULL,
        .requires_grad = a->requires_grad == b->requires_grad ? a->requires_grad : UNKNOWN,
        .definedness = a->definedness == b->definedness ? a->definedness : POSSIBLY_UNDEFINED,
        .weak = a->weak && b->weak,
        .sharding = a->sharding == b->sharding ? a->sharding : NULL,
    };
    if (a->rank == b->rank && merged.rank > 0)
        merge_layouts(ctx, a, b, &merged);
    return tensor_canonical(ctx, &merged);
}
