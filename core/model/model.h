/* model/model.h: one model, wherever it came from: a file, a folder of shards, a saved interface or a request.
 *
 * Its weights and its graph are read when they are first needed. Its names of dimensions have a scope of their own. It
 * lives until the job ends. A fault in a file passes on with the path before its message. */
#ifndef SHAPED_MODEL_MODEL_H
#define SHAPED_MODEL_MODEL_H

#include "formats/format.h"
#include "graph/walk.h"
#include "model/opening.h"

#include <jansson.h>

/* What a model does for some inputs: see model/behaviour.h. */
struct behaviour {
    case_vector cases;
    name_vector needs;  /* of a runtime: see formats/format.h */
    name_vector guards; /* those that no case holds, because they have no formula or matter only past 2^31 elements */
};

struct model {
    const char *path;   /* NULL if it came as bytes */
    bool is_folder;     /* it was named by a folder, in which `path` was chosen */
    bool is_bare_index; /* it is an index of shards with no `metadata` */
    struct interface interface;
    struct model_file file; /* `source` is NULL unless it is one model file */

    /* If the file is JSON, the caller reads this into the interface and, where it has them, the fields below. The
     * first `weights`, as far as each has only a name and a type's text, are in the interface already, and null here.
     */
    json_t *written;
    const char *digest;            /* of the graph; NULL if there is none, or until model_digest() */
    const struct opening *opening; /* NULL until model_opening() */
    const struct behaviour *saved; /* in the opening's names */
    finding_vector refusals;       /* what its loader would refuse in the weights */
    bool outdated;                 /* it was saved without what its graph does */

    struct walk_options options; /* the user's operators and setting, for every walk */
    const char *runtime;         /* the user's "NAME[:VERSION]", or NULL */

    const struct program *program; /* NULL until model_program() */
    struct table functions;        /* by name, those that have been read: see model/functions.h */
    struct model *whole;           /* the model of which the user chose this function; or NULL */

    /* Private. */
    const char *variant;
    bool has_weights;
    VECTOR(struct remembered_walk) walks; /* in brief scratch */
    uint64_t question;                    /* the context's, when those were made */
};

/* ---- Loading (load.c) ---- */

/* A model file, a package, a folder of shards or a pipeline, the index of either, or a JSON file. A file of weights
 * that opens is whole. */
struct model *model_open(struct context *ctx, struct store *store, const char *path);

/* The same, with a folder's weights in a variant such as "fp16", unless that is NULL. Fails if there are none. */
struct model *model_open_variant(struct context *ctx, struct store *store, const char *path, const char *variant);

/* One file that came alone. */
struct model *model_of_source(struct context *ctx, const struct source *source);

/* One of the other functions of a model's file. */
struct model *model_of_function(struct context *ctx, const struct model *model, const char *name);

/* A graph that a request spelt out. */
struct model *model_of_program(struct context *ctx, const struct program *program);

/* For a model with no graph: it has one case, with the `requires` and `unchecked` of its interface. */
void model_state_conditions(struct context *ctx, struct model *model);

/* The interface with its weights, which `model->interface` may still lack. */
const struct interface *model_weights(struct context *ctx, struct model *model);

/* NULL unless there is a graph to walk. */
const struct program *model_program(struct context *ctx, struct model *model);

/* Whether it has a graph, or was saved from one. */
bool model_has_graph(const struct model *model);

const struct opening *model_opening(struct context *ctx, struct model *model);

/* What its format's `check_weights` finds, if it has one. A saved interface keeps each no. */
finding_vector model_check_metadata(struct context *ctx, struct model *model);

/* ---- load_json.c ---- */

/* Fills in a model from its file: the interface, or else `written`. */
void model_read_json(struct context *ctx, struct model *model);

/* ---- select.c ---- */

/* A model of only the weights under a prefix such as "state_dict.", named without it. The dot may be left out. Fails if
 * there are none, and on a model with inputs and outputs. */
struct model *model_select(struct context *ctx, struct model *model, const char *prefix);

/* ---- pipeline.c ---- */

/* The weights of the components that a pipeline's index names. `variant` may be NULL. */
struct interface pipeline_read(struct context *ctx, const struct model_file *file, const char *variant);

/* ---- digest.c ---- */

/* Graphs with the same digest do the same with the same inputs, whatever their weights were trained to. NULL without a
 * graph. It also sets `decides_sizes` of the overridable inputs. */
const char *model_digest(struct context *ctx, struct model *model);

#endif
