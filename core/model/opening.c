/* model/opening.c: naming the sizes, values and presence of a model's inputs. */
#include "model/opening.h"

#include "base/text.h"
#include "graph/value.h"
#include "model/entry_pairs.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "types/map.h"

const struct open_name *opening_named(const struct context *ctx, const struct opening *opening, const char *name)
{
    return table_get_name(ctx, &opening->by_name, name);
}

const struct open_name *opening_find(const struct context *ctx, const struct opening *opening, struct dim symbol)
{
    const struct open_name *name = dim_has_fresh(symbol) ? NULL : opening_named(ctx, opening, dim_name(symbol));
    return name && dim_same(name->symbol, symbol) ? name : NULL;
}

struct dim opening_lookup(struct context *ctx, struct dim symbol, void *opening)
{
    const struct open_name *name = dim_has_fresh(symbol) ? NULL : opening_named(ctx, opening, dim_name(symbol));
    return name && name->kind == OPEN_SIZE ? name->symbol : symbol;
}

const char *opening_place(struct context *ctx, const struct opening *opening, const struct open_name *name)
{
    const char *input = opening->inputs.items[name->input].name;
    return name->axis < 0 ? formatted(ctx, "\"%s\"", input)
                          : formatted(ctx, "dimension %d of \"%s\"", name->axis, input);
}

static struct dim symbol_named(struct context *ctx, const char *name, struct range range)
{
    return dim_symbol(ctx, name, strlen(name), range);
}

const struct type *with_named_axes(struct context *ctx, const struct type *type, const char *name)
{
    if (type_passed(type)->kind != KIND_TENSOR)
        return type;
    struct tensor tensor = type_passed(type)->tensor;
    struct dim shape[MAX_RANK];
    bool named = false;
    for (int i = 0; i < tensor.rank; i++) {
        struct dim size = shape[i] = tensor.shape[i];
        if (dim_is_unknown(size))
            shape[i] = symbol_named(ctx, formatted(ctx, "%.4000s[%d]", name, i),
                                    dim_same(size, dim_unknown()) ? RANGE_DEFAULT : dim_range(size));
        named |= dim_is_unknown(size);
    }
    if (!named)
        return type;
    tensor.shape = shape;
    const struct type *passed = type_tensor(ctx, &tensor);
    return type->kind == KIND_OPTIONAL ? type_wrap(ctx, KIND_OPTIONAL, passed) : passed;
}

bool type_is_vague(const struct type *type)
{
    return type->kind == KIND_TENSOR ? !tensor_is_ranked(&type->tensor) || !type->tensor.dtype
                                     : type->kind == KIND_ANY || type->count;
}

/* ---- Sizes ---- */

struct opener {
    struct opening *opening;
    int64_t unenforced_least;
    struct table empty;
    size_t input;
    const struct type *declared, *named; /* that input's, less any optional */
};

static struct dim add_name(struct context *ctx, struct opening *opening, struct open_name name)
{
    const struct open_name *kept = scratch_copy(ctx, &name, sizeof name);
    table_put_name(ctx, &opening->by_name, dim_name(name.symbol), kept);
    PUSH(ctx, &opening->names, kept);
    return name.symbol;
}

/* Where the framework enforces no least size, a name ranges from 1 all the same: at 0 most graphs have a case of their
 * own that nobody means. */
static struct dim open_size(struct context *ctx, struct dim symbol, void *state)
{
    struct opener *opener = state;
    const struct open_name *known = opening_named(ctx, opener->opening, dim_name(symbol));
    if (known)
        return known->symbol;
    int axis = -1;
    for (int i = 0; opener->named->kind == KIND_TENSOR && i < opener->named->tensor.rank && axis < 0; i++)
        axis = dim_same(opener->named->tensor.shape[i], symbol) ? i : -1;
    struct range range = dim_range(symbol);
    bool takes_less = (axis >= 0 && dim_same(opener->declared->tensor.shape[axis], dim_unknown())) ||
                      (opener->unenforced_least && range.min >= 0 && range.min <= opener->unenforced_least);
    if (takes_less)
        range.min = lesser(!table_get_name(ctx, &opener->empty, dim_name(symbol)), range.max);
    return add_name(
        ctx, opener->opening,
        (struct open_name){symbol_named(ctx, dim_name(symbol), range), OPEN_SIZE, opener->input, axis, takes_less});
}

static void open_sizes(struct context *ctx, struct opener *opener, struct entry *entry)
{
    const struct type *named = with_named_axes(ctx, entry->type, entry->name);
    opener->declared = type_passed(entry->type);
    opener->named = type_passed(named);
    dim_vector symbols = {0};
    type_collect_symbols(ctx, named, &symbols);
    for (size_t i = 0; i < symbols.count; i++)
        open_size(ctx, symbols.items[i], opener);
    const struct type *opened = type_substitute(ctx, named, opening_lookup, opener->opening);
    entry->type = opened ? opened : named;
    if (entry->value)
        entry->value = scratch_copy(ctx, (struct dim[]){dim_substitute(ctx, *entry->value, open_size, opener)},
                                    sizeof *entry->value);
    const struct tensor *tensor = &opener->named->tensor;
    for (int i = 0; opener->named->kind == KIND_TENSOR && i < tensor->rank; i++)
        if (dim_is_run(tensor->shape[i]))
            table_put(ctx, &opener->opening->runs, &tensor->shape[i], sizeof(struct dim), tensor);
    opener->opening->vague |= type_is_vague(opener->named);
}

/* ---- Values and presence ---- */

static const struct dim *add_choice(struct context *ctx, struct opening *opening, const char *name, struct range range,
                                    struct open_name choice)
{
    while (opening_named(ctx, opening, name))
        name = formatted(ctx, "%s_", name);
    choice.symbol = symbol_named(ctx, name, range);
    choice.axis = -1;
    return scratch_copy(ctx, (struct dim[]){add_name(ctx, opening, choice)}, sizeof choice.symbol);
}

static void open_value(struct context *ctx, struct opening *opening, size_t index)
{
    struct entry *entry = &opening->inputs.items[index];
    const struct type *type = type_passed(entry->type);
    enum dtype dtype =
        type->kind == KIND_TENSOR && contents_count(&type->tensor) == 1 ? type->tensor.dtype : DTYPE_UNKNOWN;
    enum dtype_category category = dtype ? dtype_category(dtype) : CATEGORY_FLOAT;
    if (category > CATEGORY_INT || dtype_bits(dtype) < (dtype == DTYPE_BOOL ? 0 : 8))
        return;
    int bits = dtype_bits(dtype) - (category == CATEGORY_INT);
    struct range range = {category != CATEGORY_INT ? 0
                          : bits >= 31             ? INT32_MIN
                                                   : -(1 << bits),
                          dtype == DTYPE_BOOL ? 1
                          : bits >= 31        ? INT64_MAX
                                              : (1 << bits) - 1};
    entry->value =
        add_choice(ctx, opening, formatted(ctx, "%.4000s", entry->name), range,
                   (struct open_name){.kind = OPEN_VALUE, .input = index, .takes_less = dtype == DTYPE_INT64});
}

/* A default of the only shape that may be passed stands for whatever is. */
static void open_presence(struct context *ctx, struct opening *opening, size_t index, bool overridable)
{
    static const struct dim left_out = {0};
    struct entry *entry = &opening->inputs.items[index];
    if (overridable && entry->type->kind == KIND_TENSOR && tensor_is_static(&entry->type->tensor))
        entry->passed = &left_out;
    else if (overridable || entry->type->kind == KIND_OPTIONAL)
        entry->passed = add_choice(ctx, opening, formatted(ctx, "has_%.4000s", entry->name), (struct range){0, 1},
                                   (struct open_name){.kind = OPEN_PRESENCE, .input = index});
    if (overridable)
        entry->type = type_wrap(ctx, KIND_OPTIONAL, entry->type);
}

static void add_entries(struct context *ctx, entry_vector *all, const entry_vector *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        PUSH(ctx, all, entries->items[i]);
        all->items[all->count - 1].name = entry_label(ctx, entries, i);
    }
}

struct opening *opening_of(struct context *ctx, const struct interface *interface, name_vector empty, bool with_values)
{
    struct opening *opening = NEW(ctx, struct opening, 1);
    struct opener opener = {opening, interface->format ? interface->format->unenforced_least : 0};
    for (size_t i = 0; i < empty.count; i++)
        table_put_name(ctx, &opener.empty, empty.items[i], empty.items[i]);
    add_entries(ctx, &opening->inputs, &interface->inputs);
    add_entries(ctx, &opening->inputs, &interface->overridable);
    opening->walked = opening->inputs.count;
    add_entries(ctx, &opening->inputs, &interface->states);
    for (; opener.input < opening->inputs.count; opener.input++)
        open_sizes(ctx, &opener, &opening->inputs.items[opener.input]);
    for (size_t i = 0; i < opening->walked; i++) {
        if (with_values && i < interface->inputs.count)
            open_value(ctx, opening, i);
        open_presence(ctx, opening, i, i >= interface->inputs.count);
    }
    return opening;
}

name_vector cache_sizes(struct context *ctx, const struct interface *interface)
{
    name_vector names = {0};
    struct table seen = {0};
    for (int wanted = false; wanted <= true; wanted++) {
        for (size_t i = 0; i < interface->inputs.count; i++) {
            const struct entry *input = &interface->inputs.items[i];
            dim_vector symbols = {0};
            if (wanted == (strstr(input->name, "past") || strstr(input->name, "cache")))
                type_collect_symbols(ctx, with_named_axes(ctx, input->type, input->name), &symbols);
            for (size_t j = 0; j < symbols.count; j++)
                if (!table_put_name(ctx, &seen, dim_name(symbols.items[j]), input) && wanted)
                    PUSH(ctx, &names, dim_name(symbols.items[j]));
        }
    }
    return names;
}
