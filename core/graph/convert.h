/* graph/convert.h: reading one value as a parameter's type directs. graph/arguments.h has the table. */
#ifndef SHAPED_GRAPH_CONVERT_H
#define SHAPED_GRAPH_CONVERT_H

#include "graph/step.h"

struct conversion {
    struct step *step;
    bool strided; /* a tensor without strides is contiguous */
    bool lenient; /* a number may fill a tensor, and integers and booleans stand for each other */
};

/* Returns NULL if the value does not fit. Fails on text that is neither what the type wants nor any type. */
const struct value *convert(const struct conversion *conversion, const struct value *value, const struct type *type);

/* The parameter's default; None if it has none that can be read. */
const struct value *convert_default(const struct conversion *conversion, const struct parameter *parameter);

#endif
