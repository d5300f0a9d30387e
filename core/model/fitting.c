/* model/fitting.c: walking a formal and an actual type side by side. */
#include "model/fitting_parts.h"

#include "tensor/device.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "types/map.h"
#include "types/print.h"
#include "types/relation.h"

struct size_binding *size_binding_of(const struct fitting *fitting, struct dim symbol)
{
    return table_get(fitting->ctx, &fitting->bindings, &symbol, sizeof symbol);
}

struct size_binding *size_binding_add(struct fitting *fitting, struct size_binding binding)
{
    struct size_binding *kept = scratch_copy(fitting->ctx, &binding, sizeof binding);
    table_put(fitting->ctx, &fitting->bindings, &kept->symbol, sizeof kept->symbol, kept);
    if (binding.guessed)
        PUSH(fitting->ctx, &fitting->guesses, kept);
    return kept;
}

struct clash *clash_add(struct fitting *fitting, size_t pair, const struct spot *spot, enum clash_kind kind,
                        enum frequency frequency, struct why why)
{
    struct context *ctx = fitting->ctx;
    for (; spot; spot = spot->outer) {
        if (spot->index < 0)
            why_within(ctx, &why, spot->noun, pointer_step(ctx, spot->field));
        else
            why_within_item(ctx, &why, spot->noun, spot->field, (size_t)spot->index);
    }
    fitting->pairs.items[pair].clashed = true;
    PUSH(ctx, &fitting->clashes, {pair, kind, frequency, why, .other_pair = pair});
    return &fitting->clashes.items[fitting->clashes.count - 1];
}

/* ---- Preparing an actual type ---- */

static struct dim applied_size(struct context *ctx, struct dim symbol, void *state)
{
    struct fitting *fitting = state;
    struct size_binding *binding = size_binding_of(fitting, symbol);
    if (!binding)
        binding = size_binding_add(fitting, (struct size_binding){symbol, dim_fresh(ctx, dim_range(symbol))});
    return binding->size;
}

static const struct type *applied_tensor(struct context *ctx, const struct type *leaf, void *fitting)
{
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    struct tensor tensor = leaf->tensor;
    dim_vector shape = {0}, strides = {0};
    for (int i = 0; i < tensor.rank; i++) {
        const struct size_binding *run = dim_is_run(tensor.shape[i]) ? size_binding_of(fitting, tensor.shape[i]) : NULL;
        for (int j = 0; run && j < run->run.rank; j++)
            PUSH(ctx, &shape, run->run.dims[j]);
        if (!run)
            PUSH(ctx, &shape, dim_substitute(ctx, tensor.shape[i], applied_size, fitting));
        if (!run && dim_range(shape.items[shape.count - 1]).max < 0)
            return NULL;
        struct dim stride = tensor.strides ? dim_substitute(ctx, tensor.strides[i], applied_size, fitting) : dim_of(-1);
        if (!dim_is_unknown(stride) && !dim_has_fresh(stride) && dim_range(stride).max >= 0)
            PUSH(ctx, &strides, stride);
    }
    tensor.strides = strides.count == shape.count ? strides.items : NULL;
    tensor.properties = NULL;
    tensor.rank = (int)shape.count;
    tensor.shape = shape.items;
    return type_tensor(ctx, &tensor);
}

const struct type *fitting_apply(struct fitting *fitting, const struct type *type)
{
    return type_map(fitting->ctx, type, HAS_NAMED_DIMS, applied_tensor, fitting);
}

struct naming_unknowns {
    struct fitting *fitting;
    const char *entry;
    int tensors;
};

/* Gives each `?` a symbol, so that conditions can speak of it. */
static const struct type *with_symbols(struct context *ctx, const struct type *leaf, void *state)
{
    struct naming_unknowns *naming = state;
    if (leaf->kind != KIND_TENSOR || leaf->tensor.rank <= 0)
        return leaf;
    struct tensor tensor = leaf->tensor;
    struct dim *shape = scratch_copy(ctx, tensor.shape, (size_t)tensor.rank * sizeof *shape);
    const char *which = naming->tensors++ ? formatted(ctx, ".%d", naming->tensors) : "";
    for (int i = 0; i < tensor.rank; i++) {
        if (!dim_is_unknown(shape[i]))
            continue;
        struct range range = dim_same(shape[i], dim_unknown()) ? RANGE_DEFAULT : dim_range(shape[i]);
        if (naming->fitting->name_unknowns) {
            const char *name = formatted(ctx, "%s%s.shape[%d]", naming->entry, which, i);
            shape[i] = dim_symbol(ctx, name, strlen(name), range);
        } else {
            shape[i] = dim_fresh(ctx, range);
        }
    }
    tensor.shape = shape;
    return type_tensor(ctx, &tensor);
}

/* ---- Tensors ---- */

static size_t current_pair(const struct fitting *fitting)
{
    return fitting->pairs.count - 1;
}

static void differ(struct fitting *fitting, const struct spot *spot, enum clash_kind kind, enum frequency frequency,
                   const char *expected, const char *found)
{
    clash_add(fitting, current_pair(fitting), spot, kind, frequency,
              (struct why){.expected = expected, .found = found});
}

/* How often a part clashes that the actual does not state. */
static enum frequency when_unstated(const struct fitting *fitting)
{
    return fitting->name_unknowns ? AT_SOME_SIZES : IF_UNLUCKY;
}

static const char *rank_text(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN)
        return "any rank";
    return tensor_is_ranked(tensor) ? formatted(ctx, "rank %d", tensor->rank)
                                    : shape_text(ctx, tensor->shape, tensor->rank);
}

static int first_run(struct shape shape)
{
    int at = 0;
    while (at < shape.rank && !dim_is_run(shape.dims[at]))
        at++;
    return at;
}

/* Pairs up sizes one for one, from `axis` on. Returns false if the runs or the counts differ. */
static bool pair_sizes(struct fitting *fitting, struct size_pair start, struct shape formal, struct shape actual)
{
    if (formal.rank != actual.rank)
        return false;
    for (int i = 0; i < formal.rank; i++)
        if ((dim_is_run(formal.dims[i]) || dim_is_run(actual.dims[i])) &&
            !(start.literal && dim_same(formal.dims[i], actual.dims[i]) && dim_has_names(actual.dims[i])))
            return false;
    for (int i = 0; i < formal.rank; i++, start.axis++) {
        start.formal = formal.dims[i];
        start.actual = actual.dims[i];
        if (!dim_is_run(start.formal))
            PUSH(fitting->ctx, &fitting->sizes, start);
    }
    return true;
}

static bool pair_run(struct fitting *fitting, struct size_pair start, struct dim run, struct shape actual)
{
    const struct size_binding *binding = size_binding_of(fitting, run);
    start.literal = true;
    if (binding)
        return pair_sizes(fitting, start, binding->run, actual);
    if (dim_has_names(run))
        size_binding_add(fitting, (struct size_binding){.symbol = run, .run = actual, .pair = start.pair});
    return true;
}

/* UNKNOWN if several runs leave it open which sizes belong to which. */
static enum truth pair_shapes(struct fitting *fitting, const struct spot *spot, struct shape formal,
                              struct shape actual)
{
    struct size_pair start = {.pair = current_pair(fitting), .tensor = spot};
    for (int before; (before = first_run(formal)) < formal.rank;) {
        struct shape after = {formal.rank - before - 1, formal.dims + before + 1};
        bool last = first_run(after) == after.rank;
        int length = last ? actual.rank - before - after.rank : 1;
        if (!last && (before >= actual.rank || first_run(actual) != before))
            return UNKNOWN;
        if (length < 0 ||
            !pair_sizes(fitting, start, (struct shape){before, formal.dims}, (struct shape){before, actual.dims}))
            return NO;
        start.axis += before;
        if (!pair_run(fitting, start, formal.dims[before], (struct shape){length, actual.dims + before}))
            return NO;
        start.axis += length;
        formal = after;
        actual = (struct shape){actual.rank - before - length, actual.dims + before + length};
    }
    return truth_of(pair_sizes(fitting, start, formal, actual));
}

static void walk_shapes(struct fitting *fitting, const struct spot *spot, const struct tensor *formal,
                        const struct tensor *actual)
{
    struct context *ctx = fitting->ctx;
    struct shape anything = {1, (struct dim[]){dim_run(ctx, "", 0)}};
    anything.dims = scratch_copy(ctx, anything.dims, sizeof *anything.dims);
    struct shape found = actual->rank == RANK_UNKNOWN ? anything : (struct shape){actual->rank, actual->shape};
    enum truth paired = pair_shapes(fitting, spot, (struct shape){formal->rank, formal->shape}, found);
    if (paired != YES) {
        enum frequency frequency = tensor_is_ranked(actual) ? ALWAYS : when_unstated(fitting);
        differ(fitting, spot, CLASH_RANK, paired == NO ? frequency : UNDECIDED, rank_text(ctx, formal),
               rank_text(ctx, actual));
        return;
    }
    for (int i = 0; formal->strides && actual->strides && formal->rank == actual->rank && i < formal->rank; i++)
        if (!dim_is(actual->shape[i], 1))
            PUSH(ctx, &fitting->sizes,
                 {current_pair(fitting), spot, i, .stride = true, .formal = formal->strides[i],
                  .actual = actual->strides[i]});
}

static void walk_tensors(struct fitting *fitting, const struct spot *spot, const struct tensor *formal,
                         const struct tensor *actual)
{
    if (formal->dtype && formal->dtype != actual->dtype)
        differ(fitting, spot, CLASH_DTYPE, actual->dtype ? ALWAYS : when_unstated(fitting), dtype_name(formal->dtype),
               actual->dtype ? dtype_name(actual->dtype) : "any dtype");
    if (formal->device && actual->device && !may_be_one_device(formal->device, actual->device))
        differ(fitting, spot, CLASH_DEVICE, ALWAYS, formal->device, actual->device);
    if (formal->rank != RANK_UNKNOWN)
        walk_shapes(fitting, spot, formal, actual);
}

/* ---- Types ---- */

static bool same_container(const struct type *a, const struct type *b)
{
    bool container = a->kind == KIND_LIST || a->kind == KIND_DICT || a->kind == KIND_TUPLE || a->kind == KIND_STATE;
    return container && a->kind == b->kind && a->count == b->count && a->open == b->open && !a->name &&
           (a->kind != KIND_LIST || a->length == LENGTH_UNKNOWN || a->length == b->length);
}

static struct spot part_spot(const struct spot *outer, const struct type *type, size_t index)
{
    if (type->kind == KIND_TUPLE && !type->open)
        return (struct spot){outer, "element", "elements", (int64_t)index};
    const char *field = type->kind == KIND_DICT ? (index ? "value" : "key") : type->open ? "rest" : "element";
    return (struct spot){outer, type->kind == KIND_STATE ? NULL : field, field, -1};
}

/* To a caller, a symbolic number is a number. */
static const struct type *plain_number(const struct type *type)
{
    static const enum kind plain[KIND_COUNT] = {
        [KIND_SYMINT] = KIND_INT, [KIND_SYMFLOAT] = KIND_FLOAT, [KIND_SYMBOOL] = KIND_BOOL};
    return plain[type->kind] != KIND_ANY ? type_plain(plain[type->kind]) : type;
}

static void walk_others(struct fitting *fitting, const struct spot *spot, const struct type *formal,
                        const struct type *actual)
{
    struct context *ctx = fitting->ctx;
    bool named = formal->traits & HAS_NAMED_DIMS;
    if (!named && type_subtype(ctx, plain_number(actual), plain_number(formal), NULL))
        return;
    enum frequency frequency = actual->kind == KIND_ANY ? IF_UNLUCKY : ALWAYS;
    if (formal->kind == KIND_LITERAL && frequency == ALWAYS && type_subtype(ctx, formal, plain_number(actual), NULL))
        frequency = when_unstated(fitting);
    if (named && type_subtype(ctx, type_unshaped(ctx, actual), type_unshaped(ctx, formal), NULL))
        frequency = UNDECIDED;
    differ(fitting, spot, CLASH_TYPE, frequency, type_text(ctx, formal), type_text(ctx, actual));
}

static void walk(struct fitting *fitting, const struct spot *spot, const struct type *formal, const struct type *actual)
{
    struct context *ctx = fitting->ctx;
    bool takes_none = formal->kind == KIND_ANY || type_subtype(ctx, type_plain(KIND_NONE), formal, NULL);
    if (actual->kind == KIND_OPTIONAL && !takes_none)
        differ(fitting, spot, CLASH_OPTIONAL, AT_SOME_SIZES, "a value", "one that may be left out");
    if (actual->kind == KIND_NONE && takes_none)
        return;
    actual = actual->kind == KIND_OPTIONAL ? actual->parts[0] : actual;
    formal = formal->kind == KIND_OPTIONAL ? formal->parts[0] : formal;

    if (formal->kind == KIND_TENSOR && actual->kind == KIND_TENSOR) {
        walk_tensors(fitting, spot, &formal->tensor, &actual->tensor);
    } else if (same_container(formal, actual)) {
        for (size_t i = 0; i < formal->count; i++) {
            struct spot inner = part_spot(spot, formal, i);
            walk(fitting, scratch_copy(ctx, &inner, sizeof inner), formal->parts[i], actual->parts[i]);
        }
    } else {
        walk_others(fitting, spot, formal, actual);
    }
}

/* Notes the names of the actuals, and that none of their sizes is negative. */
static const struct type *note_actual(struct context *ctx, const struct type *leaf, void *state)
{
    struct fitting *fitting = state;
    for (int i = 0; leaf->kind == KIND_TENSOR && i < leaf->tensor.rank; i++) {
        struct dim size = leaf->tensor.shape[i];
        dim_vector names = {0};
        if (dim_is_run(size))
            PUSH(ctx, &names, size);
        dim_collect_symbols(ctx, size, &names);
        for (size_t j = 0; j < names.count; j++)
            table_put(ctx, &fitting->actual_names, &names.items[j], sizeof size, &names.items[j]);
        if (dim_bounds(ctx, size).min < 0)
            add_premise(fitting, condition_of(size, AT_LEAST, dim_of(0)));
    }
    return leaf;
}

/* Binds each name that the origin's actuals have to itself: the formals do not choose those. */
static const struct type *inherit_names(struct context *ctx, const struct type *leaf, void *state)
{
    struct fitting *fitting = state;
    dim_vector names = {0};
    for (int i = 0; leaf->kind == KIND_TENSOR && i < leaf->tensor.rank; i++) {
        if (dim_is_run(leaf->tensor.shape[i]))
            PUSH(ctx, &names, leaf->tensor.shape[i]);
        dim_collect_symbols(ctx, leaf->tensor.shape[i], &names);
        if (leaf->tensor.strides)
            dim_collect_symbols(ctx, leaf->tensor.strides[i], &names);
    }
    for (size_t i = 0; i < names.count; i++) {
        const struct dim *name = table_get(ctx, &fitting->origin->actual_names, &names.items[i], sizeof *name);
        if (name && !size_binding_of(fitting, *name))
            size_binding_add(fitting, (struct size_binding){*name, *name, {1, name}, current_pair(fitting)});
    }
    return leaf;
}

void fitting_add(struct fitting *fitting, const struct entry *formal, const struct entry *actual)
{
    struct context *ctx = fitting->ctx;
    const struct type *seen = fitting->origin ? fitting_apply(fitting->origin, actual->type) : actual->type;
    struct naming_unknowns naming = {fitting, actual->name};
    seen = type_map(ctx, seen ? seen : type_plain(KIND_ANY), HAS_SHAPES, with_symbols, &naming);
    PUSH(ctx, &fitting->pairs, {formal, actual, seen});
    if (fitting->origin)
        type_map(ctx, formal->type, HAS_NAMED_DIMS, inherit_names, fitting);
    else
        type_map(ctx, seen, HAS_NAMED_DIMS, note_actual, fitting);
    walk(fitting, NULL, formal->type, seen);
}

/* Keeps clashes of one pair in the order they were found. */
static void sort_clashes(struct fitting *fitting)
{
    size_t count = fitting->clashes.count;
    size_t *starts = NEW(fitting->ctx, size_t, fitting->pairs.count + 1);
    const struct clash *found = scratch_copy(fitting->ctx, fitting->clashes.items, count * sizeof *found);
    for (size_t i = 0; i < count; i++)
        starts[found[i].pair + 1]++;
    for (size_t i = 1; i < fitting->pairs.count; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        fitting->clashes.items[starts[found[i].pair]++] = found[i];
}

void fitting_finish(struct fitting *fitting)
{
    if (fitting->origin)
        inherit_premises(fitting);
    for (size_t i = 0; fitting->granted && i < fitting->granted->list.count; i++)
        add_premise(fitting, fitting->granted->list.items[i].condition);
    settle_sizes(fitting);
    loosen_guesses(fitting);
    for (size_t i = 0; fitting->required && i < fitting->required->list.count; i++)
        check_required(fitting, &fitting->required->list.items[i]);
    sort_clashes(fitting);
}

bool fitting_size(const struct fitting *fitting, struct dim symbol, struct dim *size)
{
    const struct size_binding *binding = size_binding_of(fitting, symbol);
    if (binding)
        *size = binding->size;
    return binding && binding->source;
}

static const struct type *example_tensor(struct context *ctx, const struct type *leaf, void *witness)
{
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    struct tensor tensor = {.dtype = leaf->tensor.dtype, .rank = leaf->tensor.rank};
    struct dim *shape = NEW(ctx, struct dim, (size_t)greater(tensor.rank, 0));
    for (int i = 0; i < tensor.rank; i++) {
        shape[i] = dim_substitute(ctx, leaf->tensor.shape[i], solution_lookup, witness);
        shape[i] = dim_range(shape[i]).max < 0 ? dim_unknown() : shape[i];
    }
    tensor.shape = shape;
    return type_tensor(ctx, &tensor);
}

const char *fitting_example(const struct fitting *fitting, const struct clash *clash, size_t pair)
{
    struct solution witness = clash->witness;
    const struct type *type = fitting->pairs.items[pair].seen;
    type = type->kind == KIND_OPTIONAL ? type->parts[0] : type;
    return type_text(fitting->ctx, type_map(fitting->ctx, type, HAS_SHAPES, example_tensor, &witness));
}
