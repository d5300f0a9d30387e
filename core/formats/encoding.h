/* formats/encoding.h: ways to store a tensor in blocks, each a run of its last dimension with scales of its own.
 *
 * An encoding is no dtype: the tensor's dtype is what its blocks decode to. */
#ifndef SHAPED_FORMATS_ENCODING_H
#define SHAPED_FORMATS_ENCODING_H

#include <stddef.h>

struct encoding {
    const char *name;     /* in answers and saved interfaces: "Q4_K" */
    int elements, nbytes; /* of one block */
    unsigned ggml_type;   /* its number in a GGUF file */
};

/* The table. Returns NULL past its end. */
const struct encoding *encoding_at(size_t index);

#endif
