/* formats/coreml/values.h: the constants of an ML program, which lie in its specification or in a weight file. */
#ifndef SHAPED_FORMATS_COREML_VALUES_H
#define SHAPED_FORMATS_COREML_VALUES_H

#include "formats/coreml/specification.h"

struct weight_file {
    const char *name;            /* from the specification's folder */
    const struct source *source; /* NULL if it cannot be seen */
    uint64_t least;              /* the size that its tensors need */
    struct table offsets;        /* of those that have been met */
};

/* Set the first member. */
struct coreml_constants {
    const struct model_file *file;
    VECTOR(struct weight_file *) files;
    struct table by_name;
    bool incomplete; /* a tensor that may decide sizes could not be read */
};

/* Gives the variable a Value: a VALUE_STRING for one string, and otherwise a tensor with what is followed of it, or a
 * sequence. */
void coreml_read_constant(struct context *ctx, struct coreml_constants *constants, struct proto message,
                          struct variable *variable);

/* Adds a need for each weight file that was named. */
void coreml_add_file_needs(struct context *ctx, const struct coreml_constants *constants, name_vector *needs);

/* A type as an argument: see ops/coreml/coreml.h. */
const struct value *coreml_type_value(struct context *ctx, const struct type *type);

#endif
