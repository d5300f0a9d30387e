/* formats/coreml/coreml.c: a model's description and weights. The field numbers are those of Model.proto and MIL.proto.
 */
#include "formats/format.h"

#include "formats/coreml/feature.h"
#include "formats/coreml/mil.h"
#include "formats/wire/bytes.h"
#include "formats/wire/outline.h"

enum { MODEL_DESCRIPTION = 2, FIRST_BODY = 200, MODEL_PROGRAM = 502 };
enum { DESCRIPTION_FUNCTION = 20, DESCRIPTION_DEFAULT_FUNCTION = 21 };
enum { PROGRAM_FUNCTIONS = 2, FUNCTION_OPSET = 2, FUNCTION_BLOCKS = 3, BLOCK_OPERATION = 3 };
enum { OPERATION_TYPE = 1, OPERATION_INPUTS = 2, OPERATION_OUTPUT = 3, OPERATION_ATTRIBUTES = 5 };
enum { OUTPUT_NAME = 1, OUTPUT_TYPE = 2, ARGUMENT_BINDING = 1, BINDING_VALUE = 2, VALUE_TYPE = 2, VALUE_IN_FILE = 5 };
enum { MAP_KEY = 1, MAP_VALUE = 2 };

/* Where the two kinds of description keep their features. */
struct feature_fields {
    uint32_t input, output, state;
};

static const struct feature_fields of_model = {1, 10, 13}, of_function = {2, 3, 6};

static struct proto string(struct context *ctx, struct proto message, uint32_t number)
{
    return proto_find(ctx, message, PROTO_BYTES(number)).data;
}

/* Among the messages numbered `number`, the last whose first field is `name`: a map's entry, or a function. */
static struct proto named(struct context *ctx, struct proto message, uint32_t number, const char *name)
{
    struct proto found = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (field.tag == PROTO_BYTES(number) && proto_is(string(ctx, field.data, MAP_KEY), name))
            found = field.data;
    return found;
}

static struct proto map_value(struct context *ctx, struct proto message, uint32_t number, const char *key)
{
    return proto_message(ctx, named(ctx, message, number, key), MAP_VALUE);
}

static void read_features(struct context *ctx, struct proto description, const struct feature_fields *fields,
                          struct interface *interface)
{
    for (struct proto_field field; proto_next(ctx, &description, &field);) {
        entry_vector *list = field.tag == PROTO_BYTES(fields->input)    ? &interface->inputs
                             : field.tag == PROTO_BYTES(fields->output) ? &interface->outputs
                             : field.tag == PROTO_BYTES(fields->state)  ? &interface->states
                                                                        : NULL;
        if (list)
            PUSH(ctx, list, coreml_read_feature(ctx, field.data));
    }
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
            value = proto_message(ctx, string(ctx, value, ARGUMENT_BINDING), BINDING_VALUE);
        if (!is_in_file(ctx, value))
            continue;
        struct entry part = {.name =
                                 formatted(ctx, "%s.%s", name, proto_string(ctx, string(ctx, field.data, MAP_KEY)))};
        spend(ctx, (int64_t)strlen(part.name));
        part.type = mil_read_type(ctx, proto_message(ctx, value, VALUE_TYPE));
        PUSH(ctx, weights, part);
    }
}

static void read_operation(struct context *ctx, struct proto operation, entry_vector *weights)
{
    struct proto type = string(ctx, operation, OPERATION_TYPE);
    bool compressed = bytes_start_with(type.bytes, type.size, "constexpr_");
    if (!compressed &&
        !(proto_is(type, "const") && is_in_file(ctx, map_value(ctx, operation, OPERATION_ATTRIBUTES, "val"))))
        return;
    struct proto output = string(ctx, operation, OPERATION_OUTPUT);
    const char *name = proto_string(ctx, string(ctx, output, OUTPUT_NAME));
    if (compressed)
        read_compressed_parts(ctx, operation, name, weights);
    else
        PUSH(ctx, weights, (struct entry){name, mil_read_type(ctx, proto_message(ctx, output, OUTPUT_TYPE))});
}

static void read_constants(struct context *ctx, struct proto program, const char *name, entry_vector *weights)
{
    struct proto function = map_value(ctx, program, PROGRAM_FUNCTIONS, name);
    const char *opset = proto_string(ctx, string(ctx, function, FUNCTION_OPSET));
    struct proto block = map_value(ctx, function, FUNCTION_BLOCKS, opset);
    if (!block.bytes)
        fail(ctx, "the Core ML file is damaged: its program has no code for the function \"%.80s\"", name);
    for (struct proto_field field; proto_next(ctx, &block, &field);)
        if (field.tag == PROTO_BYTES(BLOCK_OPERATION))
            read_operation(ctx, field.data, weights);
}

static struct proto model_of(struct context *ctx, struct model_file *file)
{
    static const struct outline_rule rules[] = {{OUTLINE_ROOT, MODEL_DESCRIPTION, OUTLINE_KEPT},
                                                {OUTLINE_ROOT, MODEL_PROGRAM, OUTLINE_KEPT},
                                                {OUTLINE_ROOT, 0, OUTLINE_BULK}};
    if (!file->parsed) {
        struct proto model = proto_outline(ctx, file->source, rules, COUNT(rules));
        file->parsed = scratch_copy(ctx, &model, sizeof model);
    }
    return *(const struct proto *)file->parsed;
}

static const char *default_function(struct context *ctx, struct proto description)
{
    const char *name = proto_string(ctx, string(ctx, description, DESCRIPTION_DEFAULT_FUNCTION));
    return *name ? name : "main";
}

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct proto description = proto_message(ctx, model_of(ctx, file), MODEL_DESCRIPTION);
    struct proto function = named(ctx, description, DESCRIPTION_FUNCTION, default_function(ctx, description));
    read_features(ctx, function.bytes ? function : description, function.bytes ? &of_function : &of_model, interface);
}

/* Only an ML program names its weights: those that are in its weight file. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct proto model = model_of(ctx, file), program = proto_message(ctx, model, MODEL_PROGRAM);
    interface->weights_unknown = !program.bytes;
    if (program.bytes)
        read_constants(ctx, program, default_function(ctx, proto_message(ctx, model, MODEL_DESCRIPTION)),
                       &interface->weights);
}

static bool recognises(struct context *ctx, struct model_file *file)
{
    return is_protobuf_with(ctx, file, FIRST_BODY, UINT32_MAX);
}

const struct format format_coreml = {"coreml", recognises, read_signature, read_weights};
