/* formats/onnx/external.c: the entries of `external_data`. Numbers are onnx.proto's. */
#include "formats/onnx/external.h"

#include "base/text.h"
#include "formats/beside.h"

#include <stdlib.h>

enum { TENSOR_EXTERNAL_DATA = 13, ENTRY_KEY = 1, ENTRY_VALUE = 2 };

struct external_file {
    const char *name;
    uint64_t size;               /* the least that it must have */
    const struct source *source; /* once a tensor in it is wanted, if it can be had */
};

const char *onnx_note_external(struct context *ctx, struct onnx_external *external, struct onnx_constant *constant)
{
    struct totals totals = {0};
    const struct tensor *tensor = &constant->value->tensor;
    totals_add(ctx, &totals, tensor);
    const char *name = "";
    uint64_t offset = 0, length = 0, end;
    struct proto place = constant->place;
    for (struct proto_field field; proto_next(ctx, &place, &field);) {
        if (field.tag != PROTO_BYTES(TENSOR_EXTERNAL_DATA))
            continue;
        struct proto key = proto_find(ctx, field.data, PROTO_BYTES(ENTRY_KEY)).data;
        const char *value = proto_string(ctx, proto_find(ctx, field.data, PROTO_BYTES(ENTRY_VALUE)).data);
        name = proto_is(key, "location") ? value : name;
        offset = proto_is(key, "offset") ? strtoull(value, NULL, 10) : offset;
        length = proto_is(key, "length") ? strtoull(value, NULL, 10) : length;
    }
    if (!*name || (length && length != (uint64_t)totals.nbytes) ||
        __builtin_add_overflow(offset, (uint64_t)totals.nbytes, &end))
        return *name ? formatted(ctx, "is %s, which its %llu external bytes do not fit",
                                 value_text(ctx, constant->value), (unsigned long long)length)
                     : "is external, but names no file";
    struct external_file *file = table_get_name(ctx, &external->by_name, name);
    if (!file) {
        file = scratch_copy(ctx, &(struct external_file){name}, sizeof *file);
        table_put_name(ctx, &external->by_name, name, file);
        PUSH(ctx, &external->files, file);
    }
    file->size = end > file->size ? end : file->size;
    if (onnx_wants_elements(tensor)) {
        file->source = file->source ? file->source : open_beside(ctx, external->model, name);
        const struct source *bytes = source_part(ctx, file->source, offset, (uint64_t)totals.nbytes);
        constant->value = bytes ? onnx_read_external(ctx, tensor, bytes) : constant->value;
    }
    return NULL;
}

/* ---- Constants that ONNX's own inference reads, which it cannot do from another file ---- */

#define AT(index) (1U << (index))

/* It reads them only if all are constants. A name that ends in `*` stands for each that starts so. */
static const struct {
    const char *op;
    unsigned inputs;
} inferred_from[] = {
    {"AffineGrid", AT(1)},
    {"BlackmanWindow", AT(0)},
    {"CenterCropPad", AT(1)},
    {"Col2Im", AT(1) | AT(2)},
    {"ConstantOfShape", AT(0)},
    {"DFT", AT(1) | AT(2)},
    {"Expand", AT(1)},
    {"HammingWindow", AT(0)},
    {"HannWindow", AT(0)},
    {"MelWeightMatrix", AT(0) | AT(1)},
    {"OneHot", AT(1)},
    {"Pad", AT(1) | AT(3)},
    {"Range", AT(0) | AT(1) | AT(2)},
    {"Reduce*", AT(1)},
    {"Reshape", AT(1)},
    {"Resize", AT(2) | AT(3)},
    {"STFT", AT(1) | AT(3)},
    {"Slice", AT(1) | AT(2) | AT(3) | AT(4)},
    {"Split*", AT(1)},
    {"Squeeze", AT(1)},
    {"Tile", AT(1)},
    {"TopK", AT(1)},
    {"Unsqueeze", AT(1)},
    {"Upsample", AT(1)},
};

static unsigned inputs_inferred_from(const struct node *node)
{
    for (size_t i = 0; !node->domain && i < COUNT(inferred_from); i++) {
        const char *op = inferred_from[i].op;
        if (*op == *node->op && !strncmp(node->op, op, strlen(op) + (ends_with(op, "*") ? -1 : 1)))
            return !strcmp(op, "Resize") && node->version < 11 ? AT(1) : inferred_from[i].inputs;
    }
    return 0;
}

/* Its value if no caller can replace it, or NULL. */
static const struct value *constant_of(const struct variable *variable)
{
    return variable->value->kind == VALUE_TENSOR && !variable->overridable ? variable->value : variable->stored;
}

static const struct variable *external_operand(const struct node *node)
{
    const struct variable *found = NULL;
    unsigned inputs = inputs_inferred_from(node);
    for (size_t i = 0; inputs && i < node->argument_count; i++, inputs >>= 1) {
        const struct variable *operand = node->arguments[i].variable;
        if (!(inputs & 1) || !operand)
            continue;
        const struct value *constant = constant_of(operand);
        if (!constant)
            return NULL;
        found = found || !constant->external ? found : operand;
    }
    return found;
}

/* One is enough to stop the load. */
static void add_operand_need(struct context *ctx, const struct graph *const *graphs, size_t count, name_vector *needs)
{
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (const struct node, node, &graphs[i]->nodes) {
            const struct variable *operand = external_operand(node);
            if (operand) {
                PUSH(ctx, needs, formatted(ctx, "operand %s %.200s", node->op, operand->name));
                return;
            }
        }
    }
}

void onnx_add_external_needs(struct context *ctx, const struct onnx_external *external,
                             const struct graph *const *graphs, size_t count, name_vector *needs)
{
    if (external->files.count)
        add_operand_need(ctx, graphs, count, needs);
    for (size_t i = 0; i < external->files.count; i++) {
        const struct external_file *file = external->files.items[i];
        PUSH(ctx, needs, formatted(ctx, "data %llu %s", (unsigned long long)file->size, file->name));
    }
}
