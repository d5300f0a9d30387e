/* formats/coreml/specification.h: what the readers of a Core ML model share. The field numbers are those of Model.proto
 * and MIL.proto. */
#ifndef SHAPED_FORMATS_COREML_SPECIFICATION_H
#define SHAPED_FORMATS_COREML_SPECIFICATION_H

#include "formats/format.h"
#include "formats/wire/protobuf.h"

enum { FIRST_BODY = 200, MAP_KEY = 1, MAP_VALUE = 2, NAMED_NAME = 1, NAMED_TYPE = 2 };
enum { FUNCTION_INPUT = 1, FUNCTION_OPSET = 2, BLOCK_INPUT = 1, BLOCK_OUTPUT = 2, BLOCK_OPERATION = 3 };
enum { OPERATION_TYPE = 1, OPERATION_INPUTS, OPERATION_OUTPUT, OPERATION_BLOCK, OPERATION_ATTRIBUTES };
enum { ARGUMENT_BINDING = 1, BINDING_NAME = 1, BINDING_VALUE = 2 };
enum { VALUE_TYPE = 2, VALUE_IMMEDIATE = 3, VALUE_IN_FILE = 5 };

/* A file, as far as the function that was asked for. It lives until the job ends. */
struct specification {
    int64_t version;
    uint32_t body; /* the number of the field that says what kind of model it is */

    struct interface described; /* with no weights */
    name_vector flaws;          /* why Core ML would not load that description */

    struct proto function, block; /* of an ML program; otherwise `bytes` is NULL */
};

const struct specification *coreml_specification(struct context *ctx, struct model_file *file);

/* The value for a key in the map with this number; `bytes` is NULL if there is none. */
struct proto coreml_map_value(struct context *ctx, struct proto message, uint32_t number, const char *key);

static inline struct proto coreml_string(struct context *ctx, struct proto message, uint32_t number)
{
    return proto_find(ctx, message, PROTO_BYTES(number)).data;
}

static inline const char *coreml_name(struct context *ctx, struct proto message, uint32_t number)
{
    return proto_string(ctx, coreml_string(ctx, message, number));
}

/* ---- The format's readers, in program.c, unwalked.c and package.c ---- */

void coreml_read_program(struct context *ctx, struct model_file *file, struct program *program);
void coreml_read_unwalked(struct context *ctx, struct model_file *file, struct program *program);

/* A model needs the line "specification 9", and one for each file of weights: see formats/beside.h. */
extern const struct loader coreml_loader;

#endif
