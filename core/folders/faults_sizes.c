/* folders/faults_sizes.c: a size that differs is solved for each key behind it. A key is named as the fix only if the
 * blueprint, drawn again with the solved value, fits better and nowhere worse. */
#include "folders/faults.h"

#include "model/weight_groups.h"
#include "tensor/binder.h"

#include <inttypes.h>

enum { MOST_SOLVED = 6, MOST_KEYS_TRIED = 8 };

const char *size_phrase(struct context *ctx, struct shape shape, int axis)
{
    int64_t size = axis < 0 ? shape.rank : shape.dims[axis].value;
    const char *noun = axis < 0 ? "dimension" : shape.rank == 1 ? "element" : axis ? "column" : "row";
    if (axis >= 0 && shape.rank > 2)
        return formatted(ctx, "has size %" PRId64 " on axis %d", size, axis);
    return formatted(ctx, "has %" PRId64 " %s%s", size, noun, size == 1 ? "" : "s");
}

static bool is_misfit(const struct loaded_design *model, size_t place)
{
    const struct arrival *arrival = &model->loading.arrivals[place];
    return arrival->kind == ARRIVAL_LOADED && !shape_fits(model->blueprint->weights.items[place].shape, arrival->shape);
}

/* ---- Names that a template leaves open ---- */

static void solve_open_names(struct context *ctx, const struct loaded_design *model)
{
    struct blueprint *blueprint = model->blueprint;
    struct binder binder = {ctx};
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        struct shape wanted = blueprint->weights.items[i].shape, found = model->loading.arrivals[i].shape;
        for (int axis = 0;
             model->loading.arrivals[i].kind == ARRIVAL_LOADED && wanted.rank == found.rank && axis < found.rank;
             axis++)
            if (dim_has_names(wanted.dims[axis]))
                PUSH(ctx, &binder.equations, {wanted.dims[axis], found.dims[axis]});
    }
    if (!binder.equations.count)
        return;
    binder_solve(&binder);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        struct shape *wanted = &blueprint->weights.items[i].shape;
        struct dim *dims = NEW(ctx, struct dim, (size_t)wanted->rank);
        for (int axis = 0; axis < wanted->rank; axis++) {
            struct size_equation equation = {wanted->dims[axis]};
            struct formal_names names = binder_names(&binder, &equation);
            dims[axis] = names.undefined ? equation.formal : binder_expected(&binder, &equation);
            if (names.guessed && is_misfit(model, i) && model->loading.arrivals[i].shape.rank == wanted->rank &&
                !dim_same(dims[axis], model->loading.arrivals[i].shape.dims[axis]))
                dims[axis] = equation.formal;
        }
        wanted->dims = dims;
    }
}

/* ---- The key at fault ---- */

struct remedy {
    const struct loaded_design *model;
    size_t place;
    const char *key;

    /* Set if the key has a value that makes that size right. */
    int64_t value;
    bool *cured; /* by weight */
    size_t cured_count;
};

/* What `other` cures, unless it has a weight that is new or no longer fits. */
static void count_cured(struct context *ctx, struct remedy *remedy, const struct blueprint *other)
{
    const struct loaded_design *model = remedy->model;
    bool *cured = NEW(ctx, bool, model->blueprint->weights.count);
    size_t count = 0;
    FOR_EACH (const struct wanted_weight, weight, &other->weights) {
        if (weight->dropped)
            continue;
        const struct wanted_weight *before = blueprint_weight(model->blueprint, weight->name);
        if (!before)
            return;
        size_t place = (size_t)(before - model->blueprint->weights.items);
        const struct arrival *arrival = &model->loading.arrivals[place];
        bool fits = arrival->kind != ARRIVAL_LOADED || shape_fits(weight->shape, arrival->shape);
        if (!fits && !is_misfit(model, place))
            return;
        count += cured[place] = fits && is_misfit(model, place);
    }
    remedy->cured = cured;
    remedy->cured_count = cured[remedy->place] ? count : 0;
}

static void try_key(struct context *ctx, void *argument)
{
    struct remedy *remedy = argument;
    const struct loaded_design *model = remedy->model;
    struct shape found = model->loading.arrivals[remedy->place].shape;
    const struct wanted_weight *open = blueprint_weight(design_draw(ctx, model->design, remedy->key, DATUM_NONE),
                                                        model->blueprint->weights.items[remedy->place].name);
    if (!open || open->shape.rank != found.rank)
        return;
    struct binder binder = {ctx};
    for (int axis = 0; axis < found.rank; axis++)
        if (dim_has_names(open->shape.dims[axis]))
            PUSH(ctx, &binder.equations, {open->shape.dims[axis], found.dims[axis]});
    binder_solve(&binder);
    if (binder.bindings.count != 1 || !dim_is_static(binder.bindings.items[0]->size))
        return;
    remedy->value = binder.bindings.items[0]->size.value;
    const struct blueprint *other = design_draw(ctx, model->design, remedy->key, datum_int(remedy->value));
    if (other->obstacle.verdict == YES)
        count_cured(ctx, remedy, other);
}

/* The one that cures most. */
static struct remedy best_remedy(struct context *ctx, const struct loaded_design *model, size_t place,
                                 key_reading_vector keys)
{
    struct remedy best = {0};
    for (size_t i = 0; i < keys.count && i < MOST_KEYS_TRIED; i++) {
        struct remedy remedy = {model, place, keys.items[i].name};
        if (keys.items[i].value.kind == DATUM_INT && attempt(ctx, try_key, &remedy) &&
            remedy.cured_count > best.cured_count)
            best = remedy;
    }
    return best;
}

/* ---- Wording ---- */

static const char *wanted_phrase(struct context *ctx, struct shape wanted, int axis, key_reading_vector keys)
{
    if (axis < 0)
        return formatted(ctx, "the model's has %d", wanted.rank);
    if (keys.count == 1 && keys.items[0].value.kind == DATUM_INT &&
        dim_is(wanted.dims[axis], keys.items[0].value.integer))
        return keys_text(ctx, keys);
    return formatted(ctx, "the model has %s%s%s", dim_text(ctx, wanted.dims[axis]), keys.count ? ", because " : "",
                     keys.count ? keys_text(ctx, keys) : "");
}

static struct finding size_finding(struct context *ctx, const struct loaded_design *model, size_t place, int axis,
                                   key_reading_vector keys, const struct remedy *remedy)
{
    const struct wanted_weight *weight = &model->blueprint->weights.items[place];
    const struct arrival *arrival = &model->loading.arrivals[place];
    const char *subject = !arrival->converted ? arrival->source->name
                          : arrival->source_count == 1
                              ? formatted(ctx, "%s, made from %s,", weight->name, arrival->source->name)
                              : formatted(ctx, "%s, made from %zu tensors like %s,", weight->name,
                                          arrival->source_count, arrival->source->name);
    bool open = axis >= 0 && !dim_is_static(weight->shape.dims[axis]);
    bool empty = arrival->shape.rank == 1 && dim_is(arrival->shape.dims[0], 0);
    return (struct finding){
        open ? UNKNOWN : NO,
        "weight-shape",
        .reason = formatted(ctx, "%s %s, but %s", subject, size_phrase(ctx, arrival->shape, axis),
                            wanted_phrase(ctx, weight->shape, axis, keys)),
        .fix = open    ? "give the names in that size a value, in config.json or with `key`"
               : empty ? "it was saved while its parts were on other processes; gather them, and save again"
               : remedy->cured_count
                   ? formatted(ctx, "if the weights are right, set %s to %" PRId64, remedy->key, remedy->value)
                   : "use the config that the weights were saved with",
        .old = shape_text(ctx, weight->shape.dims, weight->shape.rank),
        .new = shape_text(ctx, arrival->shape.dims, arrival->shape.rank),
        .tensor = arrival->converted ? weight->name : arrival->source->name,
    };
}

static const char *name_in_file(const struct loaded_design *model, size_t place)
{
    const struct arrival *arrival = &model->loading.arrivals[place];
    return arrival->converted ? model->blueprint->weights.items[place].name : arrival->source->name;
}

/* Weights are one finding if one key cures them, or else if the same size stands in place of the same. */
void report_sizes(struct context *ctx, const struct loaded_design *model, finding_vector *findings)
{
    const struct blueprint *blueprint = model->blueprint;
    struct weight_groups groups = {0};
    const char **causes = NEW(ctx, const char *, blueprint->weights.count);
    if (blueprint->evaluator.architecture->is_template)
        solve_open_names(ctx, model);
    for (size_t place = 0; place < blueprint->weights.count; place++) {
        if (!is_misfit(model, place))
            continue;
        const struct wanted_weight *weight = &blueprint->weights.items[place];
        struct shape found = model->loading.arrivals[place].shape;
        int axis = first_other_size(weight->shape, found);
        const char *cause =
            causes[place] ? causes[place]
            : axis < 0    ? formatted(ctx, "rank %d %d", weight->shape.rank, found.rank)
                       : formatted(ctx, "%s %" PRId64, dim_text(ctx, weight->shape.dims[axis]), found.dims[axis].value);
        struct weight_group *group = weight_groups_add(ctx, &groups, cause, name_in_file(model, place));
        if (group->first.reason)
            continue;
        key_reading_vector keys = axis < 0 ? (key_reading_vector){0} : keys_behind_size(blueprint, weight, axis);
        struct remedy remedy =
            groups.list.count <= MOST_SOLVED ? best_remedy(ctx, model, place, keys) : (struct remedy){0};
        for (size_t i = place; remedy.cured_count && i < blueprint->weights.count; i++)
            causes[i] = remedy.cured[i] ? cause : causes[i];
        group->first = size_finding(ctx, model, place, axis, keys, &remedy);
    }
    for (size_t i = 0; i < groups.list.count; i++) {
        struct weight_group *group = groups.list.items[i];
        struct finding found = weight_group_finding(group);
        if (group->names.count > 1)
            found.reason = formatted(ctx, "%s (and %zu more: %s)", found.reason, group->names.count - 1,
                                     weight_group_names(ctx, group, 1));
        PUSH(ctx, findings, found);
    }
}
