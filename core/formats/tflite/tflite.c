/* formats/tflite/tflite.c: a TensorFlow Lite model's signatures and weights. */
#include "formats/tflite/tflite.h"

#include "formats/wire/bytes.h"

enum { MODEL_VERSION, MODEL_CODES, MODEL_SUBGRAPHS, MODEL_BUFFERS = 4, MODEL_SIGNATURES = 7 };
enum { SIGNATURE_INPUTS, SIGNATURE_OUTPUTS, SIGNATURE_KEY, SIGNATURE_SUBGRAPH = 4 };
enum { PORT_NAME, PORT_TENSOR };
enum { SCHEMA_VERSION = 3 };

struct tflite tflite_open(struct context *ctx, const struct model_file *file)
{
    struct flat_table root = flat_root(ctx, file->source, "TensorFlow Lite");
    uint64_t version = flat_unsigned(root, MODEL_VERSION, 4);
    if (version != SCHEMA_VERSION)
        fail(ctx, "the TensorFlow Lite file is of schema version %" PRIu64 ", and the interpreter loads only %d",
             version, SCHEMA_VERSION);
    return (struct tflite){ctx,
                           file->source,
                           flat_vector(root, MODEL_CODES, FLAT_OFFSET),
                           flat_vector(root, MODEL_SUBGRAPHS, FLAT_OFFSET),
                           flat_vector(root, MODEL_BUFFERS, FLAT_OFFSET),
                           flat_vector(root, MODEL_SIGNATURES, FLAT_OFFSET)};
}

/* ---- Signatures ---- */

/* Those that the signature names, and then any other of `listed` under its tensor's name. */
static port_vector read_ports(const struct tflite *model, struct flat_table subgraph, struct flat_vector named,
                              struct flat_vector listed)
{
    struct context *ctx = model->ctx;
    port_vector ports = {0};
    struct table tensors = {0}, names = {0};
    for (size_t i = 0; i < named.count + listed.count; i++) {
        struct tflite_port port = {0};
        if (i < named.count)
            port = (struct tflite_port){flat_string(flat_child_at(named, i), PORT_NAME),
                                        (int64_t)flat_unsigned(flat_child_at(named, i), PORT_TENSOR, 4)};
        else
            port.tensor = flat_signed_at(listed, i - named.count);
        if (!port.name && table_get(ctx, &tensors, &port.tensor, sizeof port.tensor))
            continue;
        if (port.name)
            table_put(ctx, &tensors, scratch_copy(ctx, &port.tensor, sizeof port.tensor), sizeof port.tensor, model);
        else
            port.name = tflite_tensor(model, subgraph, port.tensor).name;
        if (utf8_span(port.name, strlen(port.name)) < strlen(port.name))
            fail(ctx, "the TensorFlow Lite file is damaged: the name of an input or an output is not text");
        while (!*port.name || table_put_name(ctx, &names, port.name, model)) {
            port.name = formatted(ctx, "%s#%zu", port.name, ports.count);
            spend(ctx, (int64_t)strlen(port.name));
        }
        PUSH(ctx, &ports, port);
    }
    return ports;
}

/* The one of that name, or by default "serving_default" or else the first. It is absent if the file has none. */
static struct flat_table signature_of(const struct tflite *model, const char *name)
{
    for (size_t i = 0; i < model->signatures.count; i++) {
        struct flat_table signature = flat_child_at(model->signatures, i);
        if (!strcmp(flat_string(signature, SIGNATURE_KEY), name ? name : "serving_default"))
            return signature;
    }
    return model->signatures.count ? flat_child_at(model->signatures, 0) : (struct flat_table){model->signatures.file};
}

static void list_signatures(const struct tflite *model, const struct model_file *file, struct interface *interface)
{
    struct table seen = {0};
    if (!model->signatures.count)
        return;
    interface->function = flat_string(signature_of(model, file->function), SIGNATURE_KEY);
    for (size_t i = 0; !file->function && i < model->signatures.count; i++) {
        const char *key = flat_string(flat_child_at(model->signatures, i), SIGNATURE_KEY);
        if (!*key || utf8_span(key, strlen(key)) < strlen(key) || table_put_name(model->ctx, &seen, key, key))
            fail(model->ctx, "the TensorFlow Lite file is damaged: signature %zu has no name of its own", i);
        if (strcmp(key, interface->function) != 0)
            PUSH(model->ctx, &interface->other_functions, key);
    }
}

struct tflite_entry tflite_entry(const struct tflite *model, const struct model_file *file)
{
    struct flat_table signature = signature_of(model, file->function);
    struct tflite_entry entry = {flat_unsigned(signature, SIGNATURE_SUBGRAPH, 4)};
    struct flat_table subgraph = flat_child_at(model->subgraphs, entry.subgraph);
    struct flat_vector outputs = flat_vector(subgraph, SUBGRAPH_OUTPUTS, 4);
    outputs.count = signature.at ? 0 : outputs.count;
    entry.inputs = read_ports(model, subgraph, flat_vector(signature, SIGNATURE_INPUTS, FLAT_OFFSET),
                              flat_vector(subgraph, SUBGRAPH_INPUTS, 4));
    entry.outputs = read_ports(model, subgraph, flat_vector(signature, SIGNATURE_OUTPUTS, FLAT_OFFSET), outputs);
    return entry;
}

/* Older converters did not say whether a tensor has a rank. Then an input with no sizes is a scalar. */
static bool tells_ranks(const struct tflite *model, struct flat_table subgraph)
{
    for (size_t i = 0; i < flat_vector(subgraph, SUBGRAPH_TENSORS, FLAT_OFFSET).count; i++)
        if (tflite_tensor(model, subgraph, (int64_t)i).says_ranked)
            return true;
    return false;
}

/* The first index of each tensor in a subgraph's list, by its number. */
static struct table indices_in(struct context *ctx, struct flat_vector listed)
{
    struct table indices = {0};
    for (size_t i = listed.count; i--;) {
        int64_t *pair = scratch_copy(ctx, (int64_t[]){flat_signed_at(listed, i), (int64_t)i}, 2 * sizeof *pair);
        table_put(ctx, &indices, &pair[0], sizeof *pair, &pair[1]);
    }
    return indices;
}

/* Without a signature's name, the interpreter runs the first subgraph. Only that one's entries have an index. */
static entry_vector entries_of(const struct tflite *model, const struct tflite_entry *entry, bool are_inputs)
{
    struct flat_table subgraph = flat_child_at(model->subgraphs, entry->subgraph);
    const port_vector *ports = are_inputs ? &entry->inputs : &entry->outputs;
    struct table indices =
        entry->subgraph
            ? (struct table){0}
            : indices_in(model->ctx, flat_vector(subgraph, are_inputs ? SUBGRAPH_INPUTS : SUBGRAPH_OUTPUTS, 4));
    entry_vector entries = {0};
    enum truth ranks_told = UNKNOWN;
    for (size_t i = 0; i < ports->count; i++) {
        struct tflite_tensor stored = tflite_tensor(model, subgraph, ports->items[i].tensor);
        struct tensor tensor = tflite_signature(model, &stored);
        if (are_inputs && tensor.rank == RANK_UNKNOWN) {
            ranks_told = ranks_told == UNKNOWN ? truth_of(tells_ranks(model, subgraph)) : ranks_told;
            tensor.rank = ranks_told == YES ? RANK_UNKNOWN : 0;
        }
        PUSH(model->ctx, &entries,
             {ports->items[i].name, stored.is_handle ? type_plain(KIND_ANY) : type_tensor(model->ctx, &tensor),
              .index = table_get(model->ctx, &indices, &ports->items[i].tensor, sizeof(int64_t)),
              .quantisation = tflite_quantisation_text(model->ctx, &stored)});
    }
    return entries;
}

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct tflite model = tflite_open(ctx, file);
    struct tflite_entry entry = tflite_entry(&model, file);
    list_signatures(&model, file, interface);
    interface->inputs = entries_of(&model, &entry, true);
    interface->outputs = entries_of(&model, &entry, false);
}

/* ---- Weights ---- */

/* Subgraphs that share a weight each have a tensor for it, and it is listed once. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct tflite model = tflite_open(ctx, file);
    size_t *owners = NEW(ctx, size_t, model.buffers.count + 1); /* the first subgraph that has each, from 1 */
    struct table names = {0};
    for (size_t at = 0; at < model.subgraphs.count; at++) {
        struct flat_table subgraph = flat_child_at(model.subgraphs, at);
        for (size_t i = 0; i < flat_vector(subgraph, SUBGRAPH_TENSORS, FLAT_OFFSET).count; i++) {
            struct tflite_tensor tensor = tflite_tensor(&model, subgraph, (int64_t)i);
            if (!tensor.is_constant || (tensor.buffer && owners[tensor.buffer] && owners[tensor.buffer] != at + 1))
                continue;
            owners[tensor.buffer] = at + 1;
            PUSH(ctx, &interface->weights,
                 {tflite_short_name(ctx, &names, tensor.name, (int64_t)i), type_tensor(ctx, &tensor.stored)});
        }
    }
}

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    return file->head.size > 4 && bytes_start_with(file->head.bytes + 4, file->head.size - 4, "TFL3");
}

const struct format format_tflite = {"tflite",     recognises,          read_signature,
                                     read_weights, tflite_read_program, .unenforced_least = 1};
