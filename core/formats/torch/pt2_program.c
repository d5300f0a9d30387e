/* formats/torch/pt2_program.c: a graph made a program by its signature, which tells weights from inputs. */
#include "formats/torch/pt2.h"

#include "formats/elements.h"
#include "formats/torch/tensor.h"
#include "ops/sets.h"
#include "tensor/solve.h"
#include "types/print.h"

/* A weight that may be a subclass of Tensor, as a quantised one is, with its data in inner tensors. */
struct wrapper {
    const struct pickled *stored; /* NULL if the archive does not show it as one */
    struct table fetched;         /* the attributes that nodes have asked for */
};

struct reader {
    struct context *ctx;
    struct pt2 *pt2;
    struct table read_names; /* of the variables that anything reads */
    struct table stored_files;
    struct table mutated;  /* the stored names of the weights that the program gives new values */
    struct table wrappers; /* a weight's name to its struct wrapper */
};

/* Whether its elements may decide sizes: it is a literal of the program, such as `torch.tensor(0)`, or positions or a
 * mask that training leaves alone. A matrix of narrower integers is most often quantised weights. */
static bool may_decide_sizes(const struct tree *spec, const char *name, const struct tensor *tensor)
{
    if (strstr(name, "lifted_tensor_"))
        return true;
    int long_axes = 0;
    for (int axis = 0; axis < tensor->rank; axis++)
        long_axes += !dim_is(tensor->shape[axis], 1);
    if (tensor->dtype == DTYPE_INT64 || tensor->dtype == DTYPE_BOOL)
        return true;
    return !tree_get(spec, "parameter") && ((dtype_category(tensor->dtype) <= CATEGORY_INT && long_axes < 2) ||
                                            (tensor->dtype == DTYPE_INT32 && takes_contents(tensor)));
}

/* Neither those nor a buffer of floats pass for data, even where their elements are not read. */
static void load_elements(struct context *ctx, struct variable *weight, const char *name, const struct tree *spec,
                          const struct pt2_stored *stored, struct value *value)
{
    bool decides = may_decide_sizes(spec, name, &value->tensor);
    enum dtype dtype = value->tensor.dtype;
    if (!decides && (tree_get(spec, "parameter") || dtype_category(dtype) != CATEGORY_FLOAT || dtype_bits(dtype) < 16))
        return;
    if (!decides || !pt2_read_elements(ctx, stored, value))
        weight->unread = pt2_locate_elements(ctx, stored);
    value->computed = stored->archive != NULL;
}

/* Tied weights are stored once. Those from the meta device all share one empty record, tied or not; there, the sign of
 * a second name is that the graph reads only the other. */
static bool is_tied(struct reader *reader, const struct variable *weight, const struct pt2_stored *stored,
                    const struct type *type)
{
    struct context *ctx = reader->ctx;
    if (!stored->archive && !stored->subclass)
        return !table_get_name(ctx, &reader->read_names, weight->name);
    const char *place = formatted(ctx, "%s %" PRId64 " %s", stored->record, stored->offset, type_text(ctx, type));
    return table_put_name(ctx, &reader->stored_files, place, weight);
}

/* A weight is what the archive stores, which is not always what the graph was traced with. */
static void load_weight(struct reader *reader, struct variable *weight, const char *name, const struct tree *spec,
                        struct program *program)
{
    struct context *ctx = reader->ctx;
    const struct pt2_stored *stored = table_get_name(ctx, &reader->pt2->stored, name);
    if (!stored && reader->pt2->lists_all)
        PUSH(ctx, &program->flaws, formatted(ctx, "the archive does not hold the weight %s", name));
    stored = stored ? stored : NEW(ctx, struct pt2_stored, 1);
    const struct type *type = stored->tensor ? pt2_walked_type(ctx, *stored->tensor) : weight->declared;
    if (type) {
        struct value *value = value_copy(ctx, *value_of_type(ctx, type));
        if (table_get_name(ctx, &reader->read_names, weight->name))
            load_elements(ctx, weight, name, spec, stored, value);
        weight->value = value;
    }
    weight->replaced = table_get_name(ctx, &reader->mutated, name);
    weight->tied = stored->record && type && reader->pt2->lists_all && is_tied(reader, weight, stored, type);
    table_put_name(ctx, &reader->wrappers, weight->name,
                   scratch_copy(ctx, &(struct wrapper){stored->subclass}, sizeof(struct wrapper)));
    PUSH(ctx, &program->graph.weights, weight);
}

static void note_mutations(struct reader *reader)
{
    const struct tree *specs = pt2_member(reader->ctx, reader->pt2->signature, "output_specs", TREE_ARRAY);
    for (size_t i = 0; i < tree_length(specs); i++) {
        const struct tree *spec = tree_at(specs, i), *name = tree_get(tree_get(spec, "buffer_mutation"), "buffer_name");
        name = name ? name : tree_get(tree_get(spec, "parameter_mutation"), "parameter_name");
        if (tree_string(name))
            table_put_name(reader->ctx, &reader->mutated, tree_string(name), spec);
    }
}

static void sort_inputs(struct reader *reader, struct program *program)
{
    struct context *ctx = reader->ctx;
    const struct tree *specs = pt2_member(ctx, reader->pt2->signature, "input_specs", TREE_ARRAY);
    variable_vector all = program->graph.inputs;
    if (tree_length(specs) != all.count)
        fail(ctx, "the .pt2 file is damaged: its signature has %zu inputs, and its graph %zu", tree_length(specs),
             all.count);
    program->graph.inputs = (variable_vector){0};
    for (size_t i = 0; i < all.count; i++) {
        const struct tree *body;
        const char *weight = pt2_weight_name(ctx, tree_at(specs, i), &body);
        const char *variant = pt2_variant(ctx, tree_at(specs, i), &body);
        if (weight)
            load_weight(reader, all.items[i], weight, tree_at(specs, i), program);
        if (!strcmp(variant, "constant_input"))
            all.items[i]->name = pt2_string(ctx, body, "name");
        if (!strcmp(variant, "user_input") || !strcmp(variant, "constant_input"))
            PUSH(ctx, &program->graph.inputs, all.items[i]);
    }
}

/* The attributes of a subclass: the last argument of the call that rebuilds it, which may also hold its slots. */
static const struct pickled *attributes_of(const struct wrapper *wrapper)
{
    const struct pickled *state = pickled_item(wrapper->stored, 3);
    return state && state->kind == PICKLE_SEQUENCE ? pickled_item(state, 0) : state;
}

/* Makes a weight of the inner tensor that a node fetches. Returns false if it is no such node, or if the archive does
 * not show that tensor. */
static bool unwrap(struct reader *reader, const struct node *node, struct graph *graph)
{
    struct context *ctx = reader->ctx;
    if (strcmp(node->op, "export.access_subclass_inner_tensor.default") != 0 || node->argument_count != 2 ||
        node->output_count != 1 || node->flaw)
        return false;
    struct variable *outer = node->arguments[0].variable, *inner = node->outputs[0];
    const struct value *name = node->arguments[1].constant;
    struct wrapper *wrapper = outer ? table_get_name(ctx, &reader->wrappers, outer->name) : NULL;
    if (!wrapper || !inner || !name || name->kind != VALUE_STRING)
        return false;
    struct wrapper found = {.stored = pickled_member(ctx, attributes_of(wrapper), name->string)};
    struct tensor tensor;
    if (!found.stored || !torch_tensor(ctx, found.stored, &tensor))
        return false;
    inner->value = value_of_type(ctx, pt2_walked_type(ctx, tensor));
    inner->tied = table_put_name(ctx, &wrapper->fetched, name->string, inner);
    outer->tied = true;
    table_put_name(ctx, &reader->wrappers, inner->name, scratch_copy(ctx, &found, sizeof found));
    PUSH(ctx, &graph->weights, inner);
    return true;
}

static void unwrap_weights(struct reader *reader, struct graph *graph)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!unwrap(reader, &graph->nodes.items[i], graph))
            graph->nodes.items[kept++] = graph->nodes.items[i];
    graph->nodes.count = kept;
}

/* Mutations, gradients and tokens are no outputs. */
static void keep_user_outputs(struct context *ctx, const struct pt2 *pt2, variable_vector *outputs)
{
    const struct tree *specs = pt2_member(ctx, pt2->signature, "output_specs", TREE_ARRAY);
    size_t kept = 0;
    if (tree_length(specs) != outputs->count)
        fail(ctx, "the .pt2 file is damaged: its signature has %zu outputs, and its graph %zu", tree_length(specs),
             outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        if (tree_get(tree_at(specs, i), "user_output") || tree_get(tree_at(specs, i), "loss_output"))
            outputs->items[kept++] = outputs->items[i];
    outputs->count = kept;
}

/* Each symbolic size carries a hint: what it was while the program was traced. */
static const struct solution *read_example(struct context *ctx, struct pt2 *pt2, const variable_vector *inputs)
{
    struct solution *example = NEW(ctx, struct solution, 1);
    VECTOR(int64_t) sizes = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const struct tree *meta = tree_get(tree_get(pt2->graph, "tensor_values"), inputs->items[i]->name);
        const struct tree *number = tree_get(tree_get(pt2->graph, "sym_int_values"), inputs->items[i]->name);
        const struct tree *shape = tree_get(meta, "sizes");
        for (size_t axis = 0; axis < (number ? 1 : tree_length(shape)); axis++) {
            const struct tree *size = number ? number : tree_at(shape, axis);
            const struct tree *hint = tree_get(tree_get(tree_get(size, "as_expr"), "hint"), "as_int");
            if (tree_is(hint, TREE_INTEGER) && dim_is_symbol(pt2_dim(ctx, pt2, size))) {
                PUSH(ctx, &example->symbols, pt2_dim(ctx, pt2, size));
                PUSH(ctx, &sizes, tree_integer(hint));
            }
        }
    }
    example->sizes = sizes.items;
    return example;
}

/* The origin is a stack of modules, the innermost last, each "KEY,PATH,CLASS" and parted by ";". */
static const char *module_of(struct context *ctx, const void *origin)
{
    const char *last = strrchr(origin, ';'), *path = strchr(last ? last : origin, ',');
    return path ? scratch_string(ctx, path + 1, strcspn(path + 1, ",")) : NULL;
}

void pt2_read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    struct pt2 *pt2 = pt2_open(ctx, file);
    struct reader reader = {ctx, pt2};
    *program = (struct program){.operators = &torch_operators, .module_of = module_of};
    const char *flaw = pt2_read_graph(ctx, pt2, pt2->graph, &program->graph, &reader.read_names);
    if (flaw)
        PUSH(ctx, &program->flaws, flaw);
    note_mutations(&reader);
    sort_inputs(&reader, program);
    unwrap_weights(&reader, &program->graph);
    keep_user_outputs(ctx, pt2, &program->graph.outputs);
    program->example = read_example(ctx, pt2, &program->graph.inputs);
    pt2_read_guards(ctx, pt2, program);
}
