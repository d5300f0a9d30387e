/* triton/rules.h: a model of a repository as Triton holds it, and the stages of its check, in their order.
 *
 * A stage reports to the model's findings, whose lines are in its config.pbtxt. */
#ifndef SHAPED_TRITON_RULES_H
#define SHAPED_TRITON_RULES_H

#include "formats/wire/pbtxt.h"
#include "triton/triton.h"

#define TRITON_ONNX_BACKEND "onnxruntime"
#define TRITON_ONNX_FILE "model.onnx"

/* A config writes only the first. The second is the size of a request's batch, and the third a size not worked out. */
enum { TRITON_ANY_SIZE = -1, TRITON_BATCH = INT32_MIN, TRITON_UNTOLD };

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

/* The parts of a config that a backend may fill in. */
struct triton_signature {
    int64_t max_batch_size;
    struct triton_tensors inputs, outputs;
    bool batch_size_filled; /* Triton chose it */
    bool whole;             /* the backend will add nothing to it */
};

/* Triton loads each version by itself. */
struct triton_version {
    int64_t number;
    struct triton_signature signature;
    const char *file;   /* as messages call it: "1/model.onnx" */
    struct model *onnx; /* NULL unless its file was read */
    bool answers;       /* its graph was seen to run on the requests that its config allows */
};

/* One step of an ensemble. Its maps have the entries that count. */
struct triton_step {
    const struct pbtxt_value *source;
    const struct triton_model *model;
    const struct triton_version *version;
    pbtxt_values input_map, output_map;
};

struct triton_model {
    const char *name, *folder;
    struct store *store;
    const struct pbtxt_value *config; /* NULL if it has none */
    bool unreadable;                  /* its config.pbtxt does not parse */
    bool is_ensemble, is_decoupled;
    const char *backend;                    /* "" if it has none */
    struct triton_signature listed;         /* as the config has it */
    VECTOR(struct triton_version) versions; /* those that are served, newest first */

    /* Of an ensemble. It has steps only if Triton loads it, and each comes after those that it waits for. */
    bool steps_checked;
    VECTOR(struct triton_step) steps;

    finding_vector findings;
    struct table said;
};

/* ---- Reporting (report.c) ---- */

/* A finding that the model already has is dropped. */
void triton_report(struct context *ctx, struct triton_model *model, struct finding finding, const char *format, ...)
    PRINTF_LIKE(4);

/* Whether a finding from the `first` on is a failure. */
bool triton_fails_since(const struct triton_model *model, size_t first);

/* "[ 3, -1 ]", or with `batched` "[ -1, 3, -1 ]". */
const char *triton_sizes_text(struct context *ctx, triton_sizes sizes, bool batched);

/* ---- Reading a config (fields.c) ---- */

triton_sizes triton_read_sizes(struct context *ctx, const struct pbtxt_value *message, const char *field);

/* The message's `data_type`. */
enum dtype triton_read_dtype(const struct pbtxt_value *message);

/* The entries of a map that count: of those with one key, the last. */
pbtxt_values triton_read_map(struct context *ctx, const struct pbtxt_value *message, const char *field);

/* The entry of `parameters` with this key, or NULL; and its value, which for NULL is "". */
const struct pbtxt_value *triton_parameter(struct context *ctx, const struct triton_model *model, const char *key);
const char *triton_parameter_text(const struct pbtxt_value *entry);

/* The `control_input` or `state` list of `sequence_batching`. */
pbtxt_values triton_sequence_list(struct context *ctx, const struct triton_model *model, const char *field);

/* The sizes of a `state` in a sequence's first request. Without an initial_state, each -1 is 1. */
triton_sizes triton_first_state(struct context *ctx, const struct pbtxt_value *state);

/* The `batch_output` of each output that has one, by the output's name. */
struct table triton_scattered_outputs(struct context *ctx, const struct triton_model *model);

/* Whether an instance may run on a GPU, whether one must run on the CPU, and whether one takes requests. */
bool triton_may_use_gpu(struct context *ctx, const struct triton_model *model);
bool triton_must_use_cpu(struct context *ctx, const struct triton_model *model);
bool triton_has_active_instance(struct context *ctx, const struct triton_model *model);

/* Reads the number that starts the text, as Triton does with folders and parameters. Returns NO if there is none, and
 * UNKNOWN if it passes 64 bits. */
enum truth triton_leading_number(const char *text, int64_t *number);

/* ---- Tensors (tensors.c) ---- */

static inline bool triton_sizes_equal(triton_sizes a, triton_sizes b)
{
    return a.count == b.count && (!a.count || !memcmp(a.items, b.items, a.count * sizeof *a.items));
}

/* Whether they have one rank, and no two numbers in them differ. */
bool triton_sizes_agree(triton_sizes a, triton_sizes b);

/* Whether each is a number. */
bool triton_sizes_fixed(triton_sizes sizes);

static inline triton_sizes triton_without_first(triton_sizes sizes)
{
    return sizes.count ? (triton_sizes){sizes.items + 1, sizes.count - 1} : sizes;
}

triton_sizes triton_with_first(struct context *ctx, int64_t first, triton_sizes sizes);

/* A tensor's shape, with -1 for each size that is not a number. It is empty for any other type, or without a rank. */
triton_sizes triton_sizes_of(struct context *ctx, const struct type *type);

/* What a reshape between `from` and `to` makes of sizes that agree with `from`. */
triton_sizes triton_reshape(struct context *ctx, triton_sizes sizes, triton_sizes from, triton_sizes to);

/* The settings that give a model these sizes, which are less the batch. */
const char *triton_dims_setting(struct context *ctx, triton_sizes sizes, bool batched);

/* Makes the list searchable, once it is whole. */
void triton_index(struct context *ctx, struct triton_tensors *tensors);

/* Sets the lists of `listed`. */
void triton_read_tensors(struct context *ctx, struct triton_model *model);

/* The rules that Triton applies once the backend has filled in a signature. If that is not `whole`, what the backend
 * may yet mend is "cannot tell". */
void triton_check_signature(struct context *ctx, struct triton_model *model, const struct triton_signature *signature);

/* ---- The config alone ---- */

/* Reads a config.pbtxt into a model that has only its name, folder and store, and checks it. Bad text is a finding.
 * (config.c) */
void triton_read_config(struct context *ctx, struct triton_model *model, struct file text);

/* Dynamic and sequence batching. (scheduling.c) */
void triton_check_scheduling(struct context *ctx, struct triton_model *model);

/* The dtype that a sequence control is sent in. */
enum dtype triton_control_dtype(const struct pbtxt_value *control);

/* ---- The folder (folders.c) ---- */

/* All that are in a folder, those whose names start with a dot too, sorted bytewise. */
name_vector triton_subfolders(struct context *ctx, struct store *store, const char *folder);

/* Triton puts the model's folder before a name, even one that starts with "/". */
const char *triton_path(struct context *ctx, const struct triton_model *model, const char *name);

/* Sets `backend`, and `versions` with the listed signature. */
void triton_read_folder(struct context *ctx, struct triton_model *model);

/* UNKNOWN for a model without a backend. */
enum truth triton_is_tensorrt(const struct triton_model *model);

/* ---- Files that the config names (files.c) ---- */

/* Label files, initial states, and libraries of the user's own. */
void triton_check_named_files(struct context *ctx, struct triton_model *model);

/* The file that `field` names in one of the model's folders must hold a tensor of the message's dtype and dims. */
void triton_check_data_file(struct context *ctx, struct triton_model *model, const char *rule,
                            const struct pbtxt_value *message, const char *folder, const char *field);

/* ---- The ONNX Runtime backend ---- */

/* Parameters and accelerators. (onnx_settings.c) */
void triton_check_onnx_settings(struct context *ctx, struct triton_model *model);

/* Checks a version that has its `onnx` and `file`: what loads, then what it answers. Fills in what Triton would.
 * (onnx.c) */
void triton_check_onnx(struct context *ctx, struct triton_model *model, struct triton_version *version);

/* ---- Requests ---- */

/* Some of the requests that a config allows. */
struct triton_request {
    struct triton_model *asker; /* what fails is reported to it, at `line`, after the words of `context` */
    size_t line;
    const char *context;
    struct dim batch;   /* a number, or a name for all that may be sent */
    struct table sizes; /* of inputs, less the batch that the model adds; one that is not here has its dims */
    bool is_warmup;     /* no scheduler takes part, so controls and states are in `sizes` */
};

/* The name of a batch of 1 to `most`. */
struct dim triton_batch(struct context *ctx, int64_t most);

/* Runs a version's graph on them. Returns the sizes of its outputs as clients get them, by name, with the batch. Those
 * that are not known are left out. (serving.c) */
struct table triton_serve(struct context *ctx, const struct triton_model *model, const struct triton_version *version,
                          const struct triton_request *request);

/* Reports the findings about a graph that do not pass, but for those about its declarations. */
void triton_report_graph(struct context *ctx, const struct triton_request *request, const char *file,
                         const finding_vector *findings);

/* (warmup.c) */
void triton_check_warmup(struct context *ctx, struct triton_model *model, const struct triton_version *version);

/* ---- Ensembles ---- */

/* Returns the repository's model of this name, checked but for its steps; or NULL. */
typedef struct triton_model *triton_lookup(struct context *ctx, const char *name, void *repository);

/* Does nothing the second time. (ensemble.c) */
void triton_check_ensemble(struct context *ctx, struct triton_model *ensemble, triton_lookup *lookup, void *repository);

/* Follows requests through an ensemble that has its `steps`. (ensemble_serving.c) */
void triton_check_ensemble_requests(struct context *ctx, struct triton_model *ensemble);

#endif
