/* formats/coreml/coreml.c: the format's row, and a model's list of weights. */
#include "formats/coreml/mil.h"
#include "formats/coreml/specification.h"
#include "formats/wire/bytes.h"
#include "ops/sets.h"

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    *interface = coreml_specification(ctx, file)->described;
    interface->format = &format_coreml;
}

static bool is_in_file(struct context *ctx, struct proto value)
{
    return proto_message(ctx, value, VALUE_IN_FILE).bytes;
}

/* A compressed weight is stored in parts, such as indices and a palette: attributes at first, inputs since iOS 18. */
static void read_compressed_parts(struct context *ctx, struct proto operation, const char *name, entry_vector *weights)
{
    for (struct proto_field field; proto_next(ctx, &operation, &field);) {
        if (field.tag != PROTO_BYTES(OPERATION_ATTRIBUTES) && field.tag != PROTO_BYTES(OPERATION_INPUTS))
            continue;
        struct proto value = proto_message(ctx, field.data, MAP_VALUE);
        if (field.tag == PROTO_BYTES(OPERATION_INPUTS))
            value = proto_message(ctx, coreml_string(ctx, value, ARGUMENT_BINDING), BINDING_VALUE);
        if (!is_in_file(ctx, value))
            continue;
        struct entry part = {.name = formatted(ctx, "%s.%s", name, coreml_name(ctx, field.data, MAP_KEY))};
        spend(ctx, (int64_t)strlen(part.name));
        part.type = mil_read_type(ctx, proto_message(ctx, value, VALUE_TYPE));
        PUSH(ctx, weights, part);
    }
}

static void read_operation(struct context *ctx, struct proto operation, entry_vector *weights)
{
    struct proto type = coreml_string(ctx, operation, OPERATION_TYPE);
    bool compressed = bytes_start_with(type.bytes, type.size, "constexpr_");
    if (!compressed &&
        !(proto_is(type, "const") && is_in_file(ctx, coreml_map_value(ctx, operation, OPERATION_ATTRIBUTES, "val"))))
        return;
    struct proto output = coreml_string(ctx, operation, OPERATION_OUTPUT);
    const char *name = coreml_name(ctx, output, NAMED_NAME);
    if (compressed)
        read_compressed_parts(ctx, operation, name, weights);
    else
        PUSH(ctx, weights, (struct entry){name, mil_read_type(ctx, proto_message(ctx, output, NAMED_TYPE))});
}

/* Only an ML program names its weights: those that are in its weight file. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct proto block = coreml_specification(ctx, file)->block;
    interface->weights_unknown = !block.bytes;
    for (struct proto_field field; proto_next(ctx, &block, &field);)
        if (field.tag == PROTO_BYTES(BLOCK_OPERATION))
            read_operation(ctx, field.data, &interface->weights);
}

/* The file's own, unless it has enumerated shapes for several inputs, which came with iOS 18. */
static int64_t needed_version(const struct specification *specification)
{
    enum { SEVERAL_LISTS_SINCE = 9 };
    size_t lists = 0;
    FOR_EACH (const struct entry, input, &specification->described.inputs)
        lists += input->shape_count > 1;
    return lists > 1 && specification->version < SEVERAL_LISTS_SINCE ? SEVERAL_LISTS_SINCE : specification->version;
}

static void read_program(struct context *ctx, struct model_file *file, struct program *program)
{
    const struct specification *specification = coreml_specification(ctx, file);
    program->operators = &coreml_operators;
    PUSH(ctx, &program->needs, formatted(ctx, "specification %" PRId64, needed_version(specification)));
    for (size_t i = 0; i < specification->flaws.count; i++)
        PUSH(ctx, &program->flaws, specification->flaws.items[i]);
    (specification->block.bytes ? coreml_read_program : coreml_read_unwalked)(ctx, file, program);
}

static bool recognises(struct context *ctx, struct model_file *file)
{
    return is_protobuf_with(ctx, file, FIRST_BODY, UINT32_MAX);
}

const struct format format_coreml = {"coreml",     recognises,   read_signature,
                                     read_weights, read_program, .loader = &coreml_loader};
