/* call/interface.h: what a model takes, gives and holds, whatever its file format. All of it is in scratch. */
#ifndef SHAPED_CALL_INTERFACE_H
#define SHAPED_CALL_INTERFACE_H

#include "types/type.h"

struct shape {
    int rank;
    const struct dim *dims;
};

struct entry {
    const char *name;
    const struct type *type; /* `optional` for an input that may be left out; `any` if the file does not say */
    size_t shape_count;      /* Core ML's enumerated shapes: the only ones accepted */
    const struct shape *shapes;
    const char *image; /* the colour space of an image, or NULL */
};

typedef VECTOR(struct entry) entry_vector;

struct interface {
    const char *format;                   /* "onnx", "coreml", ...; NULL if a written interface names none */
    entry_vector inputs, outputs, states; /* in the file's order */
    entry_vector weights;                 /* sorted bytewise by name */
    int64_t constant_count, constant_elements, constant_nbytes; /* of ONNX `Constant` tensors, which are no weights */
};

#endif
