/* formats/torch/names.c: naming the tensors in a pickled value.
 *
 * A pickle is a graph: parts are shared, and may hold themselves. It is first pruned to the branches that lead to
 * tensors, each value once and without cycles. That counts the names before any is made. */
#include "formats/torch/names.h"

#include "base/text.h"
#include "formats/numpy/pickled.h"
#include "formats/torch/tensor.h"

struct branch {
    const struct pickled *key; /* NULL if the branch adds nothing to the name */
    const struct subtree *node;
};

struct subtree {
    const struct type *tensor; /* or NULL, for a container */
    VECTOR(struct branch) branches;
    size_t tensors; /* under how many names; it stops growing at MAX_MEMORY */
};

/* What a value without tensors is pruned to, and what one is taken for while it is being pruned. */
static struct subtree barren;

static const struct subtree *prune(struct context *ctx, struct pickled *value);

static void add_branch(struct context *ctx, struct subtree *node, const struct pickled *key, struct pickled *value)
{
    spend(ctx, 1);
    const struct subtree *inner = prune(ctx, value);
    if (!inner->tensors)
        return;
    PUSH(ctx, &node->branches, (struct branch){key ? scratch_copy(ctx, key, sizeof *key) : NULL, inner});
    node->tensors = node->tensors + inner->tensors < MAX_MEMORY ? node->tensors + inner->tensors : MAX_MEMORY;
}

/* A key that is neither a string nor an integer gives way to its position. */
static void add_item(struct context *ctx, struct subtree *node, const struct pickled *key, size_t position,
                     struct pickled *value)
{
    struct pickled number = {PICKLE_INTEGER, .integer = (int64_t)position};
    bool named = key && (key->kind == PICKLE_STRING || key->kind == PICKLE_BULK || key->kind == PICKLE_INTEGER);
    add_branch(ctx, node, named ? key : &number, value);
}

static void add_items(struct context *ctx, struct subtree *node, const struct pickled *value)
{
    struct pickled **items = value->items.items;
    for (size_t i = 0, step = value->keyed ? 2 : 1; i < value->items.count; i += step)
        add_item(ctx, node, value->keyed ? items[i] : NULL, i / step, items[i + step - 1]);
}

static void add_persistent_buffers(struct context *ctx, struct subtree *node, const struct pickled *state)
{
    const struct pickled *buffers = pickled_member(ctx, state, "_buffers");
    const struct pickled *names = pickled_member(ctx, state, "_non_persistent_buffers_set");
    /* Before protocol 4, a set is a call with a list. */
    if (names && names->kind == PICKLE_OBJECT)
        names = pickled_item(names, 0);
    struct table left_out = {0};
    for (size_t i = 0; names && i < names->items.count; i++) {
        const struct pickled *name = names->items.items[i];
        spend(ctx, name->kind == PICKLE_STRING ? 1 + (int64_t)name->size : 1);
        if (name->kind == PICKLE_STRING)
            table_put(ctx, &left_out, name->bytes, name->size, name);
    }
    for (size_t i = 0; buffers && buffers->keyed && i < buffers->items.count; i += 2) {
        const struct pickled *name = buffers->items.items[i];
        spend(ctx, name->kind == PICKLE_STRING ? 1 + (int64_t)name->size : 1);
        if (name->kind == PICKLE_STRING && !table_get(ctx, &left_out, name->bytes, name->size))
            add_branch(ctx, node, name, buffers->items.items[i + 1]);
    }
}

/* A quantized layer keeps its weights packed in an object of TorchScript's. */
static void add_packed_parameters(struct context *ctx, struct subtree *node, const struct pickled *state)
{
    spend(ctx, (int64_t)state->items.count);
    for (size_t i = 0; i < state->items.count; i += 2) {
        struct pickled *value = state->items.items[i + 1];
        if (pickled_is_call(value, "torch.ScriptObject"))
            add_item(ctx, node, state->items.items[i], i / 2, value);
    }
}

/* A whole nn.Module gets the names of its state_dict(). Returns false if the state is not a module's. */
static bool add_module(struct context *ctx, struct subtree *node, const struct pickled *state)
{
    struct pickled *parameters = pickled_member(ctx, state, "_parameters"),
                   *modules = pickled_member(ctx, state, "_modules");
    if (!parameters || !modules)
        return false;
    add_branch(ctx, node, NULL, parameters);
    add_persistent_buffers(ctx, node, state);
    add_packed_parameters(ctx, node, state);
    add_branch(ctx, node, NULL, modules);
    return true;
}

/* Python 2 gave an OrderedDict its items as an argument: a list of pairs. */
static void add_pairs(struct context *ctx, struct subtree *node, const struct pickled *pairs)
{
    for (size_t i = 0; pairs && i < pairs->items.count; i++) {
        const pickled_vector *pair = &pairs->items.items[i]->items;
        spend(ctx, 1);
        if (pair->count == 2)
            add_item(ctx, node, pair->items[0], i, pair->items[1]);
    }
}

/* Whether a container holds only tensors that the module has as attributes. */
static bool only_repeats(struct context *ctx, const struct subtree *node, const struct table *attributes)
{
    spend(ctx, 1);
    if (node->tensor)
        return table_get(ctx, attributes, &node, sizeof node);
    bool repeats = true;
    descend(ctx);
    for (size_t i = 0; repeats && i < node->branches.count; i++)
        repeats = only_repeats(ctx, node->branches.items[i].node, attributes);
    ascend(ctx);
    return repeats;
}

static bool is_scripted(const struct pickled *value)
{
    return value->kind == PICKLE_OBJECT && value->callable->kind == PICKLE_GLOBAL &&
           bytes_start_with(value->callable->bytes, value->callable->size, "__torch__.");
}

/* A scripted module may list its parameters a second time, as an LSTM does. state_dict() has them once. */
static void add_scripted(struct context *ctx, struct subtree *node, const struct pickled *state)
{
    struct pickled **items = state->items.items;
    struct table attributes = {0};
    for (size_t i = 1; i < state->items.count; i += 2) {
        const struct subtree *inner = prune(ctx, items[i]);
        if (inner->tensor)
            table_put(ctx, &attributes, &items[i]->note, sizeof inner, inner);
    }
    for (size_t i = 1; i < state->items.count; i += 2) {
        const struct subtree *inner = prune(ctx, items[i]);
        if (inner->tensor || is_scripted(items[i]) || !only_repeats(ctx, inner, &attributes))
            add_item(ctx, node, items[i - 1], i / 2, items[i]);
    }
}

static void add_object(struct context *ctx, struct subtree *node, const struct pickled *object)
{
    const struct pickled *callable = object->callable;
    struct pickled *first = pickled_item(object, 0);
    if (pickled_is_call(object, "collections.OrderedDict")) {
        add_pairs(ctx, node, first);
    } else if (callable->kind == PICKLE_GLOBAL && first &&
               bytes_start_with(callable->bytes, callable->size, "torch.jit._pickle.")) {
        /* TorchScript wraps its containers in calls that only restore their types. */
        add_branch(ctx, node, NULL, first);
    } else if (is_scripted(object) && object->state && object->state->kind == PICKLE_DICT) {
        add_scripted(ctx, node, object->state);
    } else if (!add_module(ctx, node, object->state) && !node->tensors) {
        /* A class that is a dict as well repeats its items as attributes or arguments, so the first to hold any counts.
         */
        if (object->state)
            add_branch(ctx, node, NULL, object->state);
        if (!node->tensors)
            add_branch(ctx, node, NULL, object->arguments);
    }
}

static const struct subtree *prune(struct context *ctx, struct pickled *value)
{
    if (value->note || value->kind < PICKLE_SEQUENCE)
        return value->note ? value->note : &barren;
    value->note = &barren;
    struct subtree node = {0};
    struct tensor tensor;
    struct pickled *values = torch_nested_values(ctx, value);
    if (!values && (torch_tensor(ctx, value, &tensor) || numpy_pickled_array(ctx, value, &tensor))) {
        node = (struct subtree){.tensor = type_tensor(ctx, &tensor), .tensors = 1};
    } else {
        descend(ctx);
        add_items(ctx, &node, value);
        if (values)
            add_branch(ctx, &node, &(struct pickled){PICKLE_STRING, .bytes = "values", .size = strlen("values")},
                       values);
        else if (value->kind == PICKLE_OBJECT)
            add_object(ctx, &node, value);
        ascend(ctx);
    }
    if (node.tensors)
        value->note = scratch_copy(ctx, &node, sizeof node);
    return value->note;
}

static void add_key(struct text *name, const struct pickled *key)
{
    if (name->size)
        text_char(name, '.');
    if (key->kind == PICKLE_INTEGER) {
        text_int(name, key->integer);
        return;
    }
    if (name->size + key->size > MAX_NAME)
        fail_limit(name->ctx, LIMIT_NAME);
    if (memchr(key->bytes, 0, key->size))
        fail(name->ctx, "a key in the checkpoint holds a NUL character");
    text_add(name, key->bytes, key->size);
}

static void collect(struct context *ctx, const struct subtree *node, struct text *name, entry_vector *weights)
{
    spend(ctx, 1);
    if (node->tensor) {
        spend(ctx, (int64_t)name->size);
        PUSH(ctx, weights, (struct entry){.name = scratch_string(ctx, name->data, name->size), .type = node->tensor});
    }
    descend(ctx);
    for (size_t i = 0, size = name->size; i < node->branches.count; i++, name->size = size) {
        if (node->branches.items[i].key)
            add_key(name, node->branches.items[i].key);
        collect(ctx, node->branches.items[i].node, name, weights);
    }
    ascend(ctx);
}

entry_vector torch_named_tensors(struct context *ctx, const struct pickle *pickle)
{
    const struct subtree *root = prune(ctx, pickle->root);
    /* Only sharing upon sharing gives a pickle more names than bytes. */
    if (root->tensors > pickle->size)
        fail_limit(ctx, LIMIT_WORK);
    entry_vector tensors = {0};
    collect(ctx, root, &(struct text){.ctx = ctx}, &tensors);
    return tensors;
}
