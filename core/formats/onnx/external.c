/* formats/onnx/external.c: the entries of `external_data`. Numbers are onnx.proto's. */
#include "formats/onnx/external.h"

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

void onnx_add_external_needs(struct context *ctx, const struct onnx_external *external, name_vector *needs)
{
    for (size_t i = 0; i < external->files.count; i++) {
        const struct external_file *file = external->files.items[i];
        PUSH(ctx, needs, formatted(ctx, "data %llu %s", (unsigned long long)file->size, file->name));
    }
}
