/* model/fitting_listed.c: what Core ML's formals state beside their types: enumerated shapes, the lengths of a list,
 * and leading axes. */
#include "model/fitting.h"

#include "base/text.h"
#include "model/entry_pairs.h"
#include "tensor/layout.h"
#include "types/print.h"

#include <inttypes.h>

/* ---- Enumerated shapes ---- */

/* Pairs whose formals list equally many shapes, and whose actuals are tensors. */
typedef VECTOR(const struct fitted_pair *) pair_group;

/* NULL unless it is one, or a state of one. */
static const struct tensor *actual_tensor(const struct fitted_pair *pair)
{
    const struct type *type = pair->seen->count == 1 ? pair->seen->parts[0] : pair->seen;
    return type->kind == KIND_TENSOR ? &type->tensor : NULL;
}

static bool has_shape_at(struct context *ctx, const struct fitted_pair *pair, size_t index, struct solution *point)
{
    const struct tensor *actual = actual_tensor(pair);
    struct shape shape = pair->formal->shapes[index];
    bool same = shape.rank == actual->rank;
    spend(ctx, 1);
    for (int axis = 0; same && axis < actual->rank; axis++)
        same = dim_same(shape.dims[axis], dim_substitute(ctx, actual->shape[axis], solution_lookup, point));
    return same;
}

static bool is_listed(struct context *ctx, const pair_group *group, struct solution *point)
{
    for (size_t index = 0; index < group->items[0]->formal->shape_count; index++) {
        size_t matched = 0;
        while (matched < group->count && has_shape_at(ctx, group->items[matched], index, point))
            matched++;
        if (matched == group->count)
            return true;
    }
    return false;
}

/* Whether the premises allow these sizes. */
static enum truth can_occur(const struct fitting *fitting, const struct solution *point)
{
    if (!fitting->premises->list.count || !point->symbols.count)
        return YES;
    struct premises there = premises_copy(fitting->premises);
    for (size_t i = 0; i < point->symbols.count; i++)
        premises_add(&there, condition_of(point->symbols.items[i], EQUAL, dim_of(point->sizes[i])));
    return premises_consistent(&there, NULL);
}

/* Steps through every size of a point's names, like an odometer. Returns false after the last. */
static bool next_point(struct solution *point)
{
    for (size_t i = 0; i < point->symbols.count; i++) {
        struct range range = dim_range(point->symbols.items[i]);
        bool wrapped = point->sizes[i] == range.max;
        point->sizes[i] = wrapped ? range.min : point->sizes[i] + 1;
        if (!wrapped)
            return true;
    }
    return false;
}

/* Returns false if the actuals always have the shapes at some one index. Otherwise says how often not, and where. */
static bool can_be_unlisted(const struct fitting *fitting, const pair_group *group, enum frequency *frequency,
                            struct solution *point)
{
    enum { TRIES_FOR_EACH_SHAPE = 64 };
    struct context *ctx = fitting->ctx;
    bool unknowns = false;
    for (size_t i = 0; i < group->count; i++) {
        const struct tensor *actual = actual_tensor(group->items[i]);
        unknowns |= !tensor_is_ranked(actual);
        for (int axis = 0; axis < actual->rank; axis++) {
            dim_collect_symbols(ctx, actual->shape[axis], &point->symbols);
            unknowns |= dim_has_fresh(actual->shape[axis]);
        }
    }
    point->sizes = NEW(ctx, int64_t, point->symbols.count);
    for (size_t i = 0; i < point->symbols.count; i++)
        point->sizes[i] = dim_range(point->symbols.items[i]).min;
    *frequency = unknowns && !fitting->actuals_choose ? IF_UNLUCKY
                 : unknowns || point->symbols.count   ? AT_SOME_SIZES
                                                      : ALWAYS;
    for (size_t tried = 0; tried <= TRIES_FOR_EACH_SHAPE * group->items[0]->formal->shape_count; tried++) {
        enum truth occurs = is_listed(ctx, group, point) ? NO : can_occur(fitting, point);
        if (occurs == YES)
            return true;
        if (occurs == UNKNOWN)
            break;
        if (!next_point(point))
            return false;
    }
    *frequency = UNDECIDED;
    return true;
}

/* For one pair its shapes, and for several the shapes that go together. */
static void check_group(struct fitting *fitting, const pair_group *group)
{
    struct context *ctx = fitting->ctx;
    struct solution point = {0};
    enum frequency frequency;
    if (!can_be_unlisted(fitting, group, &frequency, &point))
        return;
    struct text listed = {.ctx = ctx}, found = {.ctx = ctx};
    for (size_t index = 0; index < group->items[0]->formal->shape_count; index++) {
        text_put(&listed, index ? ", " : "only ");
        for (size_t i = 0; i < group->count; i++) {
            const struct entry *formal = group->items[i]->formal;
            const char *name = group->count > 1 ? formatted(ctx, "%s%s=", i ? " with " : "", formal->name) : "";
            text_printf(&listed, "%s%s", name, shape_text(ctx, formal->shapes[index].dims, formal->shapes[index].rank));
            if (!index)
                text_printf(&found, "%s%s", name, type_text(ctx, type_outline(ctx, group->items[i]->actual->type)));
        }
    }
    struct clash *clash =
        clash_add(fitting, (size_t)(group->items[group->count - 1] - fitting->pairs.items), NULL, CLASH_SHAPES,
                  frequency, (struct why){.expected = text_end(&listed), .found = text_end(&found)});
    clash->witness = point;
    clash->other_pair = (size_t)(group->items[0] - fitting->pairs.items);
}

void check_listed(struct fitting *fitting, size_t index)
{
    const struct fitted_pair *pair = &fitting->pairs.items[index];
    if (actual_tensor(pair))
        check_group(fitting, &(pair_group){.items = &pair, .count = 1});
}

void check_paired(struct fitting *fitting)
{
    pair_group group = {0};
    bool *misshapen = NEW(fitting->ctx, bool, fitting->pairs.count);
    for (size_t i = 0; i < fitting->clashes.count; i++)
        misshapen[fitting->clashes.items[i].pair] |=
            fitting->clashes.items[i].kind == CLASH_RANK || fitting->clashes.items[i].kind == CLASH_SHAPES;
    for (size_t i = 0; i < fitting->pairs.count; i++) {
        const struct fitted_pair *pair = &fitting->pairs.items[i];
        if (pair->formal->shape_count && !misshapen[i] && actual_tensor(pair) &&
            (!group.count || pair->formal->shape_count == group.items[0]->formal->shape_count))
            PUSH(fitting->ctx, &group, pair);
    }
    if (group.count > 1)
        check_group(fitting, &group);
}

/* ---- Lengths ---- */

static const char *lengths_text(struct context *ctx, struct range lengths)
{
    if (lengths.max == INT64_MAX)
        return lengths.min ? formatted(ctx, "%" PRId64 " or more items", lengths.min) : "any number of items";
    if (lengths.min == lengths.max)
        return formatted(ctx, "%" PRId64 " item%s", lengths.min, lengths.min == 1 ? "" : "s");
    return formatted(ctx, "%" PRId64 " to %" PRId64 " items", lengths.min, lengths.max);
}

void check_lengths(struct fitting *fitting, size_t index)
{
    const struct fitted_pair *pair = &fitting->pairs.items[index];
    const struct type *list = type_passed(pair->seen);
    if (list->kind != KIND_LIST)
        return;
    struct range allowed = *pair->formal->lengths;
    struct range found = list->length != LENGTH_UNKNOWN ? (struct range){list->length, list->length}
                         : pair->actual->lengths        ? *pair->actual->lengths
                                                        : RANGE_ANY_SIZE;
    if (found.min >= allowed.min && found.max <= allowed.max)
        return;
    enum frequency frequency = found.min > allowed.max || found.max < allowed.min ? ALWAYS
                               : fitting->actuals_choose || pair->actual->lengths ? AT_SOME_SIZES
                                                                                  : IF_UNLUCKY;
    clash_add(
        fitting, index, NULL, CLASH_RANGE, frequency,
        (struct why){.expected = lengths_text(fitting->ctx, allowed), .found = lengths_text(fitting->ctx, found)});
}

/* ---- Leading axes ---- */

void drop_leading_axes(struct fitting *fitting, size_t index)
{
    struct context *ctx = fitting->ctx;
    struct fitted_pair *pair = &fitting->pairs.items[index];
    const struct type *formal = type_passed(pair->formal->type), *actual = type_passed(pair->seen);
    if (formal->kind != KIND_TENSOR || actual->kind != KIND_TENSOR || !tensor_is_ranked(&formal->tensor) ||
        !tensor_is_ranked(&actual->tensor))
        return;
    int leading = actual->tensor.rank - formal->tensor.rank;
    if (leading != 1 && leading != 2)
        return;
    const struct type *rest =
        type_tensor(ctx, &(struct tensor){actual->tensor.dtype, formal->tensor.rank, actual->tensor.shape + leading});
    pair->seen = pair->seen == actual ? rest : type_wrap(ctx, KIND_OPTIONAL, rest);
    pair->has_leading_axes = true;
    if (!dim_is(actual->tensor.shape[0], 1) || !dim_is(actual->tensor.shape[leading - 1], 1))
        clash_add(fitting, index, NULL, CLASH_SIZE, UNDECIDED,
                  (struct why){.expected = "1 for each leading axis",
                               .found = shape_text(ctx, actual->tensor.shape, leading),
                               .detail = "it takes a sequence and a batch there, but its layers are not walked"});
}

bool fitting_has_leading_axes(const struct fitting *fitting)
{
    for (size_t i = 0; i < fitting->pairs.count; i++)
        if (fitting->pairs.items[i].has_leading_axes)
            return true;
    return false;
}
