/* model/fitting_listed.c: formals that accept only their enumerated shapes. */
#include "model/fitting.h"

#include "base/text.h"
#include "model/entry_pairs.h"
#include "tensor/layout.h"
#include "types/print.h"

static bool is_listed(struct context *ctx, const struct entry *formal, const struct tensor *actual,
                      struct solution *point)
{
    for (size_t i = 0; i < formal->shape_count; i++) {
        bool same = formal->shapes[i].rank == actual->rank;
        spend(ctx, 1);
        for (int j = 0; same && j < actual->rank; j++)
            same = dim_same(formal->shapes[i].dims[j], dim_substitute(ctx, actual->shape[j], solution_lookup, point));
        if (same)
            return true;
    }
    return false;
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

void check_listed(struct fitting *fitting, size_t index)
{
    struct context *ctx = fitting->ctx;
    const struct fitted_pair *pair = &fitting->pairs.items[index];
    const struct type *type = pair->seen->count == 1 ? pair->seen->parts[0] : pair->seen;
    if (type->kind != KIND_TENSOR)
        return;
    const struct tensor *actual = &type->tensor;
    struct solution point = {0};
    bool unknowns = !tensor_is_ranked(actual);
    for (int i = 0; i < actual->rank; i++) {
        dim_collect_symbols(ctx, actual->shape[i], &point.symbols);
        unknowns |= dim_has_fresh(actual->shape[i]);
    }
    point.sizes = NEW(ctx, int64_t, point.symbols.count);
    for (size_t i = 0; i < point.symbols.count; i++)
        point.sizes[i] = dim_range(point.symbols.items[i]).min;

    enum frequency frequency = unknowns && !fitting->actuals_choose ? IF_UNLUCKY
                               : tensor_is_static(actual)           ? ALWAYS
                                                                    : AT_SOME_SIZES;
    for (size_t tried = 0; is_listed(ctx, pair->formal, actual, &point); tried++) {
        if (!next_point(&point))
            return;
        if (tried > 64 * pair->formal->shape_count) {
            frequency = UNDECIDED;
            break;
        }
    }
    struct text listed = {.ctx = ctx};
    for (size_t i = 0; i < pair->formal->shape_count; i++) {
        text_put(&listed, i ? ", " : "only ");
        text_put(&listed, shape_text(ctx, pair->formal->shapes[i].dims, pair->formal->shapes[i].rank));
    }
    struct why why = {.expected = text_end(&listed), .found = type_text(ctx, type_outline(ctx, pair->actual->type))};
    clash_add(fitting, index, NULL, CLASH_SHAPES, frequency, why)->witness = point;
}
