/* triton/triton.h: whether Triton would load a model: its config.pbtxt alone, against its ONNX file, and as an
 * ensemble.
 *
 * The rules are those of Triton's core and of its ONNX Runtime backend. Everything is in scratch. */
#ifndef SHAPED_TRITON_TRITON_H
#define SHAPED_TRITON_TRITON_H

#include "base/finding.h"
#include "base/store.h"
#include "formats/interface.h"
#include "formats/wire/pbtxt.h"

enum { TRITON_ANY_SIZE = -1 };

typedef VECTOR(int64_t) triton_sizes;

struct triton_tensor {
    const struct pbtxt_value *source; /* NULL if it was filled in from the model */
    const char *name;
    enum dtype dtype;
    triton_sizes dims;     /* what clients see */
    triton_sizes reshaped; /* what the model sees: the `reshape`, or else the dims */
    bool sound;            /* it breaks no rule on its own, so it is worth comparing */
};

struct triton_tensors {
    VECTOR(struct triton_tensor) list;
    struct table by_name;
};

struct triton_model {
    const char *name;                 /* its folder's */
    const struct pbtxt_value *config; /* NULL if it has none */
    bool unreadable;                  /* its config.pbtxt does not parse */
    bool is_ensemble;
    int64_t max_batch_size;
    bool batch_size_filled; /* Triton chose it */
    struct triton_tensors inputs, outputs;
    triton_sizes versions;   /* those that are served, newest first */
    finding_vector findings; /* their lines are in config.pbtxt */
};

/* Reads a config.pbtxt into a model that has only its name, and checks it alone. Bad text is a finding. */
void triton_read_config(struct context *ctx, struct triton_model *model, const char *bytes, size_t size);

/* Sets `versions` from those that have a folder, by the version policy. */
void triton_choose_versions(struct context *ctx, struct triton_model *model, triton_sizes present);

/* Checks the config against one version's ONNX file, which messages call `file`, and fills in what Triton would. */
void triton_check_onnx(struct context *ctx, struct triton_model *model, const struct interface *onnx, const char *file);

/* Returns the repository's model of this name, its ONNX file checked, or NULL. */
typedef struct triton_model *triton_lookup(struct context *ctx, const char *name, void *repository);

void triton_check_ensemble(struct context *ctx, struct triton_model *ensemble, triton_lookup *lookup, void *repository);

/* ---- Repositories (repository.c) ---- */

typedef VECTOR(const struct triton_model *) triton_model_vector;

/* Whether the path is a folder or a config.pbtxt. */
bool triton_takes_path(struct context *ctx, struct store *store, const char *path);

/* Checks a repository's models, or one model with the steps that it names. One model's folder must end in its name.
 * Each finding has its file. */
triton_model_vector triton_check_repository(struct context *ctx, struct store *store, const char *path);

/* ---- For the rules ---- */

void triton_report(struct context *ctx, struct triton_model *model, struct finding finding, const char *format, ...)
    PRINTF_LIKE(4);

/* Makes the list searchable, once it is whole. */
void triton_index(struct context *ctx, struct triton_tensors *tensors);

static inline bool triton_sizes_equal(triton_sizes a, triton_sizes b)
{
    return a.count == b.count && (!a.count || !memcmp(a.items, b.items, a.count * sizeof *a.items));
}

/* "[ 3, -1 ]", or with `batched` "[ -1, 3, -1 ]". */
const char *triton_sizes_text(struct context *ctx, triton_sizes sizes, bool batched);

#endif
