/* formats/tflite/tflite.h: the parts of a TensorFlow Lite file. Slots are those of LiteRT's schema.fbs. Each function
 * fails on damaged bytes. */
#ifndef SHAPED_FORMATS_TFLITE_TFLITE_H
#define SHAPED_FORMATS_TFLITE_TFLITE_H

#include "formats/format.h"
#include "formats/wire/flat.h"

enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS };

/* ---- The file (tflite.c) ---- */

struct tflite {
    struct context *ctx;
    const struct source *source;
    struct flat_vector codes, subgraphs, buffers, signatures;
};

/* An input or an output. */
struct tflite_port {
    const char *name;
    int64_t tensor;
};

typedef VECTOR(struct tflite_port) port_vector;

/* What callers run: a signature, or in a file with none the first subgraph. */
struct tflite_entry {
    uint64_t subgraph;
    port_vector inputs, outputs;
};

struct tflite tflite_open(struct context *ctx, const struct model_file *file);
struct tflite_entry tflite_entry(const struct tflite *model, const struct model_file *file);

/* ---- Tensors (tensors.c) ---- */

struct tflite_tensor {
    struct flat_table table;
    const char *name;
    struct tensor stored; /* the shape that it has until the interpreter resizes it */
    bool is_handle;       /* of a variable, a hash table or a list; it has no dtype */
    bool is_state;        /* an operator keeps it from one call to the next */
    bool is_constant, is_sparse;
    bool says_ranked;              /* the file says that it has a rank, which older ones never do */
    uint64_t buffer, offset, size; /* of a constant: its buffer's number, and where the bytes are */
};

enum dtype tflite_dtype(struct context *ctx, int64_t number);
struct tflite_tensor tflite_tensor(const struct tflite *model, struct flat_table subgraph, int64_t index);

/* With `?` for each dynamic axis, and without a rank if the file gives none. */
struct tensor tflite_signature(const struct tflite *model, const struct tflite_tensor *tensor);

/* A name that `taken` lacks, which it then has. The converter lists all that was fused; this keeps the first. */
const char *tflite_short_name(struct context *ctx, struct table *taken, const char *name, int64_t index);

/* Of a constant or a state. Of the elements it reads only those that may decide a size. */
const struct value *tflite_stored_value(const struct tflite *model, const struct tflite_tensor *tensor);

/* Why the interpreter would not load the tensor, or NULL. */
const char *tflite_tensor_flaw(const struct tflite *model, const struct tflite_tensor *tensor);

/* Both are 0 unless the tensor has just one of each. */
struct quantisation {
    double scale;
    int64_t zero_point;
    bool given; /* it has some */
};

struct quantisation tflite_quantisation(const struct tflite_tensor *tensor);

/* "scale 0.5 and zero point 3", with a list of each if there are several; NULL if it has none. */
const char *tflite_quantisation_text(struct context *ctx, const struct tflite_tensor *tensor);

/* ---- Built-in operators (builtins.c) ---- */

enum option_kind { OPTION_BYTE, OPTION_INT, OPTION_LONG, OPTION_INTS, OPTION_LONGS, OPTION_GRAPH, OPTION_GRAPHS };

/* A field of an operator's options, which becomes an attribute. */
struct option {
    const char *name;
    unsigned slot;
    enum option_kind kind;
    int fallback;
};

enum builtin_trait {
    /* The kernel heeds what its last output is stored as, which becomes the attribute `stored`. With its shape, the
       first of several is `first_stored`. */
    STORED_DTYPE = 1 << 0,
    STORED_SHAPE = 1 << 1,

    /* Its options are in the second union, which came when the first was full. */
    SECOND_UNION = 1 << 2,
};

struct builtin {
    const char *name;
    int newest; /* the last version that LiteRT has a kernel for; 0 if it has none */
    unsigned traits;
    unsigned options_type;        /* in their union */
    const struct option *options; /* ends with zeros; or NULL */
};

/* NULL if this release does not know the code. */
const struct builtin *tflite_builtin(int64_t code);

/* ---- scales.c ---- */

/* Why the operator's kernel would refuse the scales or zero points of its tensors, or NULL. An absent input is NULL. */
const char *tflite_scales_flaw(struct context *ctx, const char *op, const struct tflite_tensor *const *inputs,
                               size_t input_count, const struct tflite_tensor *output);

/* ---- graph.c ---- */

void tflite_read_program(struct context *ctx, struct model_file *file, struct program *program);

#endif
