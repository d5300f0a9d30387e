/* formats/torch/checkpoint.c: what torch.save and torch.jit.save write: naming the tensors in a pickled value.
 *
 * A pickle is a graph: parts are shared, and may hold themselves. It is first pruned to the branches that lead to
 * tensors, each value once and without cycles. That counts the names before any is made. */
#include "formats/format.h"

#include "formats/torch/script.h"
#include "formats/torch/tensor.h"
#include "formats/wire/bytes.h"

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
    add_branch(ctx, node, key && (key->kind == PICKLE_STRING || key->kind == PICKLE_INTEGER) ? key : &number, value);
}

static void add_items(struct context *ctx, struct subtree *node, const struct pickled *value)
{
    struct pickled **items = value->items.items;
    for (size_t i = 0, step = value->keyed ? 2 : 1; i < value->items.count; i += step)
        add_item(ctx, node, value->keyed ? items[i] : NULL, i / step, items[i + step - 1]);
}

static struct pickled *member(struct context *ctx, const struct pickled *dict, const char *key)
{
    for (size_t i = 0; dict && dict->keyed && i < dict->items.count; i += 2) {
        spend(ctx, 1);
        if (pickled_is(dict->items.items[i], PICKLE_STRING, key))
            return dict->items.items[i + 1];
    }
    return NULL;
}

static struct pickled *first_argument(const struct pickled *object)
{
    return object->arguments->items.count ? object->arguments->items.items[0] : NULL;
}

static void add_persistent_buffers(struct context *ctx, struct subtree *node, const struct pickled *state)
{
    const struct pickled *buffers = member(ctx, state, "_buffers");
    const struct pickled *names = member(ctx, state, "_non_persistent_buffers_set");
    /* Before protocol 4, a set is a call with a list. */
    if (names && names->kind == PICKLE_OBJECT)
        names = first_argument(names);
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
    struct pickled *parameters = member(ctx, state, "_parameters"), *modules = member(ctx, state, "_modules");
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

static void add_object(struct context *ctx, struct subtree *node, const struct pickled *object)
{
    const struct pickled *callable = object->callable;
    struct pickled *first = first_argument(object);
    if (pickled_is_call(object, "collections.OrderedDict")) {
        add_pairs(ctx, node, first);
    } else if (callable->kind == PICKLE_GLOBAL && first &&
               bytes_start_with(callable->bytes, callable->size, "torch.jit._pickle.")) {
        /* TorchScript wraps its containers in calls that only restore their types. */
        add_branch(ctx, node, NULL, first);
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
    if (torch_tensor(ctx, value, &tensor)) {
        node = (struct subtree){.tensor = type_tensor(ctx, &tensor), .tensors = 1};
    } else {
        descend(ctx);
        add_items(ctx, &node, value);
        if (value->kind == PICKLE_OBJECT)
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

static entry_vector tensors_in(struct context *ctx, const struct pickle *pickle)
{
    const struct subtree *root = prune(ctx, pickle->root);
    /* Only sharing upon sharing gives a pickle more names than bytes. */
    if (root->tensors > pickle->size)
        fail_limit(ctx, LIMIT_WORK);
    entry_vector tensors = {0};
    collect(ctx, root, &(struct text){.ctx = ctx}, &tensors);
    return tensors;
}

static struct pickle pickle_in_member(struct context *ctx, const struct archive *archive, const char *name)
{
    size_t size;
    const char *bytes = archive_read(ctx, archive, name, &size);
    return pickle_read(ctx, bytes, size);
}

static void read_zipped(struct context *ctx, const struct archive *archive, struct interface *interface)
{
    struct pickle pickle = pickle_in_member(ctx, archive, "data.pkl");
    interface->weights = tensors_in(ctx, &pickle);
    if (!archive_has(ctx, archive, "constants.pkl"))
        return;
    interface->forward = script_forward(ctx, archive, pickle.root);
    pickle = pickle_in_member(ctx, archive, "constants.pkl");
    entry_vector constants = tensors_in(ctx, &pickle);
    for (size_t i = 0; i < constants.count; i++)
        totals_add(ctx, &interface->constants, &constants.items[i].type->tensor);
}

/* ---- The legacy format: five pickles in a row, and then each storage after its length. ---- */

enum { LEGACY_PICKLES = 5, LEGACY_VALUE = 3, LEGACY_MAGIC_WITHIN = 32 };

static bool is_legacy(const char *bytes, size_t size)
{
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    return bytes_start_with(bytes, size, "\x80") &&
           memmem(bytes, size < LEGACY_MAGIC_WITHIN ? size : LEGACY_MAGIC_WITHIN, magic, sizeof magic - 1);
}

static uint64_t storage_bytes(struct context *ctx, const pickled_vector *ids)
{
    struct table seen = {0};
    struct totals totals = {0};
    for (size_t i = 0; i < ids->count; i++) {
        struct torch_storage storage;
        if (!torch_storage(ctx, ids->items[i], &storage) ||
            table_put(ctx, &seen, storage.key->bytes, storage.key->size, storage.key))
            continue;
        struct dim elements = dim_of(storage.elements);
        totals_add(ctx, &totals, &(struct tensor){.dtype = storage.dtype, .rank = 1, .shape = &elements});
    }
    return (uint64_t)totals.nbytes + (uint64_t)totals.count * sizeof(int64_t);
}

struct legacy {
    struct file start; /* of the file */
    struct pickle pickles[LEGACY_PICKLES];
    size_t size; /* of them all */
};

static void read_pickles(struct context *ctx, void *argument)
{
    struct legacy *legacy = argument;
    legacy->size = 0;
    for (int i = 0; i < LEGACY_PICKLES; i++) {
        legacy->pickles[i] = pickle_read(ctx, legacy->start.bytes + legacy->size, legacy->start.size - legacy->size);
        legacy->size += legacy->pickles[i].size;
    }
}

/* Nothing says where the pickles end, so more of the file is read until they do. */
static void read_legacy(struct context *ctx, const struct source *source, struct interface *interface)
{
    struct legacy legacy;
    for (uint64_t most = source->bytes ? source->size : 256 << 10;; most *= 8) {
        legacy.start = source_read(ctx, source, 0, most);
        if (attempt(ctx, read_pickles, &legacy))
            break;
        if (legacy.start.size == source->size || !strstr(ctx->fault.detail, "cut off"))
            fail_again(ctx);
    }
    const struct pickle *value = &legacy.pickles[LEGACY_VALUE];
    require_bytes(ctx, "checkpoint", source->size, legacy.size, storage_bytes(ctx, &value->persistent));
    interface->weights = tensors_in(ctx, value);
}

/* ---- Either ---- */

static bool recognises(struct context *ctx, struct model_file *file)
{
    return file->archive ? archive_has(ctx, file->archive, "data.pkl") : is_legacy(file->head.bytes, file->head.size);
}

/* Every tensor is a weight, named by the keys, positions and attributes that lead to it, joined with dots. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    if (file->archive)
        read_zipped(ctx, file->archive, interface);
    else
        read_legacy(ctx, file->source, interface);
}

const struct format format_torch = {"torch", recognises, .read_weights = read_weights};
