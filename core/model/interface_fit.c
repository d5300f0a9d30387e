/* model/interface_fit.c: given inputs against a model's interface, and the outputs that they lead to. */
#include "model/interface_compat.h"

#include "base/suggest.h"
#include "model/entry_pairs.h"
#include "types/map.h"

/* Past this many inputs, no nearest name is looked for. */
enum { MOST_SUGGESTED = 256 };

static const char *const fixes[CLASH_KIND_COUNT] = {
    [CLASH_DTYPE] = "cast the input",
    [CLASH_RANK] = "reshape the input",
    [CLASH_SIZE] = "resize the input, or export with this dimension dynamic",
    [CLASH_RANGE] = "pad or split the input, or export with a wider range",
    [CLASH_TIE] = "give the tied dimensions sizes that agree",
    [CLASH_SHAPES] = "pad or resize the input to one of those shapes",
    [CLASH_CONDITION] = "pad or resize the input until that holds",
};

/* Names of dimensions, each once, in order of first use. */
struct names {
    dim_vector list;
    struct table seen;
};

static const struct type *collect_names(struct context *ctx, const struct type *leaf, void *state)
{
    struct names *names = state;
    dim_vector own = {0};
    for (int i = 0; leaf->kind == KIND_TENSOR && i < leaf->tensor.rank; i++)
        dim_collect_symbols(ctx, leaf->tensor.shape[i], &own);
    for (size_t i = 0; i < own.count; i++)
        if (!table_put(ctx, &names->seen, &own.items[i], sizeof(struct dim), &own.items[i]))
            PUSH(ctx, &names->list, own.items[i]);
    return leaf;
}

static struct names input_names(struct context *ctx, const struct interface *model)
{
    struct names names = {0};
    for (size_t i = 0; i < model->inputs.count; i++)
        type_map(ctx, model->inputs.items[i].type, HAS_NAMED_DIMS, collect_names, &names);
    return names;
}

static void report_unexpected(struct context *ctx, struct fit *fit, const entry_vector *formals,
                              const struct entry *given)
{
    struct suggestion nearest = suggest_start(given->name, strlen(given->name));
    for (size_t i = 0; formals->count <= MOST_SUGGESTED && i < formals->count; i++)
        suggest_offer(&nearest, formals->items[i].name);
    const char *reason = formatted(ctx, " is not one of the model's%s", suggest_phrase(ctx, &nearest));
    PUSH(ctx, &fit->report.breaks, entry_break(ctx, ENTRY_INPUT, "unexpected", NULL, given, reason));
}

static void work_out_outputs(struct fit *fit, struct fitting *fitting, const struct interface *model)
{
    struct context *ctx = fitting->ctx;
    for (size_t i = 0; i < model->outputs.count; i++) {
        struct entry output = model->outputs.items[i];
        const struct type *type = fitting_apply(fitting, output.type);
        if (!type) {
            PUSH(
                ctx, &fit->report.breaks,
                entry_break(ctx, ENTRY_OUTPUT, "size", &output, NULL, " would have a negative size with these inputs"));
            continue;
        }
        output.type = type_outline(ctx, type);
        PUSH(ctx, &fit->outputs, output);
    }
    dim_vector names = input_names(ctx, model).list;
    for (size_t i = 0; i < names.count; i++) {
        struct dim size;
        if (fitting_size(fitting, names.items[i], &size) && !dim_has_fresh(size))
            PUSH(ctx, &fit->sizes, {dim_name(names.items[i]), size});
    }
}

struct fit fit_inputs(struct context *ctx, const struct interface *model, const entry_vector *inputs)
{
    struct fit fit = {0};
    if (!model->inputs.count && !model->outputs.count) {
        PUSH(ctx, &fit.report.doubts, {"nothing-compared", "", "the file has no inputs or outputs, only weights"});
        return fit;
    }
    entry_vector formals = distinct_entries(ctx, &model->inputs);
    struct table accepted = index_entries(ctx, &formals, &model->overridable), given = index_entries(ctx, inputs, NULL);
    struct fitting fitting = {ctx, .formals_take_zero = format_lacks_ranges(model), .required = model->requirements};
    for (size_t i = 0; i < inputs->count; i++) {
        struct entry *actual = scratch_copy(ctx, &inputs->items[i], sizeof *actual);
        const struct entry *formal = table_get_name(ctx, &accepted, actual->name);
        /* How data lies in its file says nothing of how it will be passed. */
        actual->type = type_outline(ctx, actual->type);
        if (formal)
            fitting_add(&fitting, formal, actual);
        else
            report_unexpected(ctx, &fit, &formals, actual);
    }
    /* An export's constant inputs are fixed already, so there is nothing to pass for them. */
    for (size_t i = 0; i < formals.count; i++) {
        const struct entry *formal = &formals.items[i];
        if (!table_get_name(ctx, &given, formal->name) && !entry_is_optional(formal) &&
            formal->type->kind != KIND_LITERAL)
            PUSH(ctx, &fit.report.breaks, entry_break(ctx, ENTRY_INPUT, "missing", formal, NULL, " is not given"));
    }

    fitting_finish(&fitting);
    fit.report.inputs = fitting.pairs.count;
    for (size_t i = 0; i < fitting.clashes.count; i++) {
        const struct clash *clash = &fitting.clashes.items[i];
        const struct fitted_pair *pair = &fitting.pairs.items[clash->pair];
        struct breakage found =
            clash_break(ctx, ENTRY_INPUT, clash_rule(clash->kind), pair->formal, pair->actual, &clash->why);
        found.example = clash->frequency == AT_SOME_SIZES ? clash_example(&fitting, clash) : NULL;
        found.fix = clash->frequency == ALWAYS ? fixes[clash->kind] : NULL;
        break_vector *list = clash->frequency == ALWAYS ? &fit.report.breaks : &fit.report.doubts;
        PUSH(ctx, list, found);
    }
    if (!fit.report.breaks.count)
        work_out_outputs(&fit, &fitting, model);
    if (fit.report.breaks.count)
        fit.outputs.count = 0;
    return fit;
}

/* Whether a declared size is more than a placeholder: it is known, and in the inputs' names alone. */
static bool says_something(struct context *ctx, struct dim size, const struct table *known)
{
    dim_vector names = {0};
    dim_collect_symbols(ctx, size, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!table_get(ctx, known, &names.items[i], sizeof size))
            return false;
    return !dim_is_unknown(size);
}

static const struct type *sharpened(struct context *ctx, const struct type *declared, const struct type *inferred,
                                    const struct table *known)
{
    if (declared->kind != KIND_TENSOR || inferred->kind != KIND_TENSOR)
        return declared->kind == KIND_ANY ? inferred : declared;
    struct tensor tensor = declared->tensor;
    const struct tensor *found = &inferred->tensor;
    tensor.dtype = tensor.dtype ? tensor.dtype : found->dtype;
    if (tensor.rank == RANK_UNKNOWN) {
        tensor.rank = found->rank;
        tensor.shape = found->shape;
    } else if (tensor.rank == found->rank) {
        struct dim *shape = scratch_copy(ctx, tensor.shape, (size_t)tensor.rank * sizeof *shape);
        for (int i = 0; i < tensor.rank; i++)
            if (!says_something(ctx, shape[i], known) && says_something(ctx, found->shape[i], known))
                shape[i] = found->shape[i];
        tensor.shape = shape;
    }
    return type_tensor(ctx, &tensor);
}

void sharpen_outputs(struct context *ctx, struct interface *interface, const entry_vector *inferred)
{
    struct table known = input_names(ctx, interface).seen;
    struct table by_name = index_entries(ctx, inferred, NULL);
    entry_vector outputs = {0};
    for (size_t i = 0; i < interface->outputs.count; i++) {
        struct entry output = interface->outputs.items[i];
        const struct entry *found = table_get_name(ctx, &by_name, output.name);
        if (found)
            output.type = sharpened(ctx, output.type, type_outline(ctx, found->type), &known);
        PUSH(ctx, &outputs, output);
    }
    interface->outputs = outputs;
}
