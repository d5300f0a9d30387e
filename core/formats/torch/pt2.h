/* formats/torch/pt2.h: a torch.export archive: its JSON, its symbolic sizes and its tensors.
 *
 * Each function fails on JSON that does not have the schema's form. */
#ifndef SHAPED_FORMATS_TORCH_PT2_H
#define SHAPED_FORMATS_TORCH_PT2_H

#include "base/text.h"
#include "base/tree.h"
#include "formats/format.h"
#include "formats/interface.h"
#include "formats/wire/archive.h"
#include "formats/wire/pickle.h"

/* It lives until the job ends. */
struct pt2 {
    const struct archive *archive;
    const char *name;             /* the program's, after which its other members are named: "model" */
    const struct tree *program;   /* the whole ExportedProgram */
    const struct tree *graph;     /* graph_module.graph */
    const struct tree *signature; /* graph_module.signature */
    struct table dims;            /* SymPy text to what it was read as */

    struct table stored; /* the name of each weight and constant to its struct pt2_stored */
    bool lists_all;      /* none is left out of `stored` */
};

/* Opens the program once, in either layout, and declares its `range_constraints` in the current scope. */
struct pt2 *pt2_open(struct context *ctx, struct model_file *file);

/* A SymInt: {"as_int": 3} or {"as_expr": {"expr_str": ...}}. */
struct dim pt2_dim(struct context *ctx, struct pt2 *pt2, const struct tree *sym_int);

/* The dtype with this number in the schema's ScalarType, or DTYPE_UNKNOWN. */
enum dtype pt2_dtype(int64_t number);

/* A Device, {"type": "cuda", "index": 0}, as "cuda:0". */
const char *pt2_device(struct context *ctx, const struct tree *device);

/* A TensorMeta, which is a value of a graph's `tensor_values`. Its arrays are in scratch. */
struct tensor pt2_tensor(struct context *ctx, struct pt2 *pt2, const struct tree *meta);

/* A member that the schema requires. */
const struct tree *pt2_member(struct context *ctx, const struct tree *object, const char *key, enum tree_sort sort);
const char *pt2_string(struct context *ctx, const struct tree *object, const char *key);

/* The schema's unions are objects of one member. Returns its key, such as "as_tensor", and sets `*value`. */
const char *pt2_variant(struct context *ctx, const struct tree *object, const struct tree **value);

/* The name under which an InputSpec's tensor is stored, or NULL if it is no weight. Sets `*body` to its member. */
const char *pt2_weight_name(struct context *ctx, const struct tree *spec, const struct tree **body);

/* ---- pt2_stored.c ---- */

struct pt2_stored {
    const struct tensor *tensor;    /* NULL if the archive does not show it */
    const struct pickled *subclass; /* of Tensor, if it is one */
    const char *record;             /* which tied weights share; or NULL */
    const struct archive *archive;  /* in which that record has the elements; NULL if none does */
    int64_t offset;                 /* in elements */
};

/* Fills in `stored`. Fails if a record is missing or too short, since PyTorch would not load the file. */
void pt2_read_stored(struct context *ctx, struct pt2 *pt2, bool flat);

/* Gives a value of the stored type its contents or its positions, if they are there and few enough. Returns whether it
 * did. */
bool pt2_read_elements(struct context *ctx, const struct pt2_stored *stored, struct value *value);

/* Where the elements lie; NULL if the archive has none. */
const struct unread_elements *pt2_locate_elements(struct context *ctx, const struct pt2_stored *stored);

/* ---- pt2_call.c ---- */

/* Adds how callers pass and find the interface's inputs and outputs. */
void pt2_read_call(struct context *ctx, const struct pt2 *pt2, struct interface *interface);

/* ---- pt2_graph.c ---- */

/* Reads a Graph, and puts the names that it reads in `read_names`. Returns a flaw that is no node's, or NULL. */
const char *pt2_read_graph(struct context *ctx, struct pt2 *pt2, const struct tree *json, struct graph *graph,
                           struct table *read_names);

/* A tensor's type in a walk, which does not follow whether it requires a gradient. */
const struct type *pt2_walked_type(struct context *ctx, struct tensor tensor);

/* ---- pt2_program.c and pt2_guards.c ---- */

/* Reads the graph, and the types of the weights as they are stored. */
void pt2_read_program(struct context *ctx, struct model_file *file, struct program *program);

/* Adds the archive's guards, which PyTorch checks before each run, to a program whose inputs are read. */
void pt2_read_guards(struct context *ctx, const struct pt2 *pt2, struct program *program);

#endif
