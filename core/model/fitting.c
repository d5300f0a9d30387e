/* model/fitting.c: walking a formal and an actual type side by side. */
#include "model/fitting.h"

#include "base/text.h"
#include "model/entry_pairs.h"
#include "tensor/device.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "types/map.h"
#include "types/print.h"
#include "types/relation.h"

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

static void add_sizes(struct fitting *fitting, struct size_place place, struct size_equation equation)
{
    PUSH(fitting->ctx, &fitting->places, place);
    PUSH(fitting->ctx, &fitting->binder.equations, equation);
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
    return fitting->actuals_choose ? AT_SOME_SIZES : IF_UNLUCKY;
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

/* Pairs up sizes one for one, from the place on. Returns false if the runs or the counts differ. */
static bool pair_sizes(struct fitting *fitting, struct size_place start, struct shape formal, struct shape actual,
                       bool literal)
{
    if (formal.rank != actual.rank)
        return false;
    for (int i = 0; i < formal.rank; i++)
        if ((dim_is_run(formal.dims[i]) || dim_is_run(actual.dims[i])) &&
            !(literal && dim_same(formal.dims[i], actual.dims[i]) && dim_has_names(actual.dims[i])))
            return false;
    for (int i = 0; i < formal.rank; i++, start.axis++)
        if (!dim_is_run(formal.dims[i]))
            add_sizes(fitting, start, (struct size_equation){formal.dims[i], actual.dims[i], literal});
    return true;
}

static bool pair_run(struct fitting *fitting, struct size_place start, struct dim run, struct shape actual)
{
    const struct size_binding *binding = binder_find(&fitting->binder, run);
    if (binding)
        return pair_sizes(fitting, start, (struct shape){binding->run_length, binding->run}, actual, true);
    if (dim_has_names(run))
        binder_set(&fitting->binder, (struct size_binding){run, run, .run = actual.dims, .run_length = actual.rank});
    return true;
}

/* UNKNOWN if several runs leave it open which sizes belong to which. */
static enum truth pair_shapes(struct fitting *fitting, const struct spot *spot, struct shape formal,
                              struct shape actual)
{
    struct size_place start = {current_pair(fitting), spot};
    for (int before; (before = first_run(formal)) < formal.rank;) {
        struct shape after = {formal.rank - before - 1, formal.dims + before + 1};
        bool last = first_run(after) == after.rank;
        int length = last ? actual.rank - before - after.rank : 1;
        if (!last && (before >= actual.rank || first_run(actual) != before))
            return UNKNOWN;
        if (length < 0 || !pair_sizes(fitting, start, (struct shape){before, formal.dims},
                                      (struct shape){before, actual.dims}, false))
            return NO;
        start.axis += before;
        if (!pair_run(fitting, start, formal.dims[before], (struct shape){length, actual.dims + before}))
            return NO;
        start.axis += length;
        formal = after;
        actual = (struct shape){actual.rank - before - length, actual.dims + before + length};
    }
    return truth_of(pair_sizes(fitting, start, formal, actual, false));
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
            add_sizes(fitting, (struct size_place){current_pair(fitting), spot, i},
                      (struct size_equation){formal->strides[i], actual->strides[i], .passive = true});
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
    const struct fitted_pair *pair = &fitting->pairs.items[current_pair(fitting)];
    if (pair->formal->constant && formal == actual &&
        !(pair->actual->constant && !strcmp(pair->formal->constant, pair->actual->constant)))
        differ(fitting, spot, CLASH_TYPE, pair->actual->constant ? ALWAYS : when_unstated(fitting),
               pair->formal->constant, pair->actual->constant ? pair->actual->constant : "any float");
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
    const struct dim *passed = spot ? NULL : fitting->pairs.items[current_pair(fitting)].actual->passed;
    if (actual->kind == KIND_OPTIONAL && !takes_none &&
        (!passed || premises_can_fail(fitting->premises, condition_of(*passed, EQUAL, dim_of(1)), NULL) != NO))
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

/* Gives each `?` of an actual a name, so that conditions can speak of it, and notes that no size is negative. */
static const struct type *note_actual(struct context *ctx, const struct type *leaf, void *state)
{
    struct fitting *fitting = state;
    if (leaf->kind != KIND_TENSOR || leaf->tensor.rank <= 0)
        return leaf;
    struct tensor tensor = leaf->tensor;
    struct dim *shape = scratch_copy(ctx, tensor.shape, (size_t)tensor.rank * sizeof *shape);
    for (int i = 0; i < tensor.rank; i++) {
        struct range range = dim_same(shape[i], dim_unknown()) ? RANGE_DEFAULT : dim_range(shape[i]);
        if (dim_is_unknown(shape[i]))
            shape[i] = dim_fresh(ctx, range);
        else if (!dim_is_run(shape[i]) && dim_bounds(ctx, shape[i]).min < 0)
            premises_add(fitting->premises, condition_of(shape[i], AT_LEAST, dim_of(0)));
    }
    tensor.shape = shape;
    return type_tensor(ctx, &tensor);
}

static void bind_shared_names(struct fitting *fitting, const dim_vector *names)
{
    struct context *ctx = fitting->ctx;
    FOR_EACH (const struct dim, name, names)
        if ((dim_is_run(*name) ? table_get(ctx, &fitting->shared->runs, name, sizeof *name) != NULL
                               : opening_find(ctx, fitting->shared, *name) != NULL) &&
            !binder_find(&fitting->binder, *name))
            binder_set(&fitting->binder, (struct size_binding){*name, *name, .run = name, .run_length = 1});
}

/* Binds each shared name to itself: the formals do not choose those. */
static const struct type *bind_shared(struct context *ctx, const struct type *leaf, void *state)
{
    struct fitting *fitting = state;
    dim_vector names = {0};
    for (int i = 0; leaf->kind == KIND_TENSOR && i < leaf->tensor.rank; i++) {
        if (dim_is_run(leaf->tensor.shape[i]) && dim_has_names(leaf->tensor.shape[i]))
            PUSH(ctx, &names, leaf->tensor.shape[i]);
        dim_collect_symbols(ctx, leaf->tensor.shape[i], &names);
        if (leaf->tensor.strides)
            dim_collect_symbols(ctx, leaf->tensor.strides[i], &names);
    }
    bind_shared_names(fitting, &names);
    return leaf;
}

/* The value of an integer or of a tensor's one element; unknown if the entry has none. */
static struct dim value_of(const struct entry *entry)
{
    const struct literal *literal = &entry->type->literal;
    if (entry->type->kind == KIND_LITERAL && literal->kind == KIND_INT)
        return dim_of(literal->number);
    return entry->value ? *entry->value : dim_unknown();
}

void fitting_add(struct fitting *fitting, const struct entry *formal, const struct entry *actual)
{
    struct context *ctx = fitting->binder.ctx = fitting->ctx;
    const struct type *seen = type_map(ctx, actual->type, HAS_SHAPES, note_actual, fitting);
    PUSH(ctx, &fitting->pairs, {formal, actual, seen});
    if (fitting->shared)
        type_map(ctx, formal->type, HAS_NAMED_DIMS, bind_shared, fitting);
    if (fitting->shared && formal->value) {
        dim_vector names = {0};
        dim_collect_symbols(ctx, *formal->value, &names);
        bind_shared_names(fitting, &names);
    }
    if (formal->leading_axes)
        drop_leading_axes(fitting, current_pair(fitting));
    walk(fitting, NULL, formal->type, fitting->pairs.items[current_pair(fitting)].seen);
    if (formal->lengths)
        check_lengths(fitting, current_pair(fitting));
    bool is_size = formal->value && formal->type->kind == KIND_SYMINT;
    if (formal->value && (is_size || !dim_is_unknown(value_of(actual))) &&
        !fitting->pairs.items[current_pair(fitting)].clashed)
        add_sizes(fitting, (struct size_place){current_pair(fitting), .axis = -1},
                  (struct size_equation){*formal->value, dim_is_unknown(value_of(actual)) ? dim_fresh(ctx, RANGE_ALL)
                                                                                          : value_of(actual)});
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
    fitting->binder.ctx = fitting->ctx;
    settle_sizes(fitting);
    sort_clashes(fitting);
}

/* ---- What a finished fitting gives ---- */

struct model_call fitting_call(struct fitting *fitting)
{
    struct context *ctx = fitting->ctx;
    const struct opening *opening = fitting->opening;
    const struct fitted_pair **pairs = NEW(ctx, const struct fitted_pair *, opening->inputs.count);
    struct dim *passed = NEW(ctx, struct dim, opening->inputs.count);
    FOR_EACH (const struct fitted_pair, pair, &fitting->pairs) {
        size_t index = (size_t)(pair->formal - opening->inputs.items);
        pairs[index] = pair;
        passed[index] = pair->actual->passed ? *pair->actual->passed : dim_of(pair->actual->type->kind != KIND_NONE);
    }
    /* A size that nothing gave is one that is not known. A value that nothing gave is data's. */
    for (size_t i = 0; i < opening->names.count; i++) {
        const struct open_name *name = opening->names.items[i];
        if (name->kind == OPEN_PRESENCE)
            binder_set(&fitting->binder, (struct size_binding){name->symbol, passed[name->input]});
        else if (name->kind == OPEN_SIZE && !binder_find(&fitting->binder, name->symbol))
            binder_set(&fitting->binder, (struct size_binding){name->symbol, dim_fresh(ctx, dim_range(name->symbol))});
    }
    struct model_call call = call_of_names(ctx, opening, &fitting->binder);
    struct walk_input *inputs = (struct walk_input *)call.inputs;
    for (size_t i = 0; i < opening->inputs.count; i++) {
        const struct type *formal = type_passed(inputs[i].type);
        if (type_is_vague(formal) && pairs[i] && !pairs[i]->clashed && pairs[i]->seen->kind != KIND_NONE)
            inputs[i].type = formal == inputs[i].type ? type_passed(pairs[i]->actual->type)
                                                      : type_wrap(ctx, KIND_OPTIONAL, pairs[i]->actual->type);
        if (opening->inputs.items[i].passed)
            inputs[i].passed = passed[i];
        if (!opening->inputs.items[i].value && pairs[i] && !pairs[i]->clashed && pairs[i]->actual->value)
            inputs[i].value = *pairs[i]->actual->value;
    }
    return call;
}

const char *clash_rule(enum clash_kind kind)
{
    static const char *const rules[CLASH_KIND_COUNT] = {
        [CLASH_TYPE] = "type",     [CLASH_OPTIONAL] = "optional", [CLASH_DTYPE] = "dtype", [CLASH_RANK] = "rank",
        [CLASH_SIZE] = "size",     [CLASH_RANGE] = "range",       [CLASH_TIE] = "tie",     [CLASH_SHAPES] = "shapes",
        [CLASH_DEVICE] = "device", [CLASH_STRIDES] = "strides",
    };
    return rules[kind];
}

const char *example_text(struct context *ctx, const struct entry *input, const struct solution *sizes)
{
    struct solution witness = *sizes;
    for (size_t i = 0; i < witness.symbols.count; i++) {
        if (input->passed && dim_same(witness.symbols.items[i], *input->passed) && !witness.sizes[i])
            return "None";
        if (input->value && dim_mentions(*input->value, witness.symbols.items[i]))
            return dim_text(ctx, dim_substitute(ctx, *input->value, solution_lookup, &witness));
    }
    const struct type *type = type_substitute(ctx, type_passed(input->type), solution_lookup, &witness);
    return type_text(ctx, type_outline(ctx, type ? type : input->type));
}

const char *clash_example(const struct fitting *fitting, const struct clash *clash)
{
    struct context *ctx = fitting->ctx;
    if (clash->frequency > AT_SOME_SIZES || clash->kind == CLASH_OPTIONAL || clash->kind == CLASH_DEVICE ||
        clash->kind == CLASH_STRIDES)
        return NULL;
    const struct entry *own = fitting->pairs.items[clash->pair].actual,
                       *other = fitting->pairs.items[clash->other_pair].actual;
    if (own == other)
        return example_text(ctx, own, &clash->witness);
    return formatted(ctx, "%s=%s %s=%s", other->name, example_text(ctx, other, &clash->witness), own->name,
                     example_text(ctx, own, &clash->witness));
}
