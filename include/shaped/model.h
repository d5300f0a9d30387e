/* shaped/model.h: checking models, which come from a path, from bytes or from a store of the caller's.
 *
 * Growth. A struct that the caller fills starts with `size`, which must be its sizeof. Zero is the default of every
 * other member, so `shaped_options options = {sizeof options};` keeps its meaning as releases add members. A struct
 * that the library fills is only ever reached through a pointer.
 *
 * Threads and failure are as in shaped.h. A function that is given a NULL model fails and keeps the earlier error. */
#ifndef SHAPED_MODEL_H
#define SHAPED_MODEL_H

#include "shaped.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Stores ---- */

typedef enum shaped_path_kind {
    SHAPED_PATH_MISSING = 0,
    SHAPED_PATH_FILE = 1,
    SHAPED_PATH_FOLDER = 2
} shaped_path_kind;

/* Files that the caller reads for the library, such as those of a bucket. Paths have "/" between their steps.
 *
 * Each function returns NULL, or why it failed. After one failure none is called again, and the question fails with
 * that reason, so no answer rests on a file that could not be read. They run on the thread that asked, and must not use
 * its context. What they return must last until the next call of any of them. */
typedef struct shaped_store {
    size_t size;
    void *user; /* is passed to each function */

    /* Sets `*kind`, and for a file `*size`. A path that is missing is no failure. */
    const char *(*look)(void *user, const char *path, shaped_path_kind *kind, uint64_t *size);

    /* Copies exactly `size` bytes, which lie within the file. Reads are often small, so a slow store should cache. */
    const char *(*read)(void *user, const char *path, uint64_t offset, void *into, size_t size);

    /* Sets `*names` to the names in a folder, in any order, with NULL after the last. A store without folders needs
     * none. */
    const char *(*list)(void *user, const char *folder, const char *const **names);

    bool urls_only; /* it has only the paths that start with SCHEME://, and the others are this machine's */
} shaped_store;

/* ---- Reports ---- */

typedef enum shaped_format {
    SHAPED_FORMAT_TEXT = 0,
    SHAPED_FORMAT_JSON = 1,
    SHAPED_FORMAT_JUNIT = 2,
    SHAPED_FORMAT_GITHUB = 3,
    SHAPED_FORMAT_MARKDOWN = 4
} shaped_format;

/* Every string but `reason` may be NULL. */
typedef struct shaped_finding {
    shaped_verdict verdict; /* no, unknown, or yes for what was assumed */
    bool waived;
    const char *rule;   /* "input-range" */
    const char *path;   /* a JSON pointer to the place: "/inputs/ids" */
    const char *reason; /* one sentence that names the place and both sides */
    const char *fix;
    const char *expected, *found; /* the two sides; in a comparison, the old one and the new one */
    const char *example;          /* inputs that show it */
    const char *check;            /* the named check that it belongs to, in a list of checks */
} shaped_finding;

/* It lives until its context next opens a model or asks a question, shaped_query() included, or is cleared. */
typedef struct shaped_report {
    shaped_verdict verdict;
    shaped_answer answer; /* as the daemon would send it; with SHAPED_FAILED, the problem */

    /* What the command prints in the chosen format. With SHAPED_FAILED it is NULL. So it is in the text format for a
     * query about types, where words would cost more than the answer: use shaped_answer_text(). */
    const char *text;

    size_t finding_count; /* why the verdict is not yes: each no, then each unknown */
    const shaped_finding *const *findings;
    size_t note_count; /* what was assumed or waived */
    const shaped_finding *const *notes;
} shaped_report;

/* The part of the latest report's answer at a JSON pointer, such as "/flops" or "/outputs/0/text": a string as it is,
 * and anything else as JSON. It lives as the report does. Fails if there is no such part. */
SHAPED_API const char *shaped_report_value(shaped_context *context, const char *pointer);

/* ---- Models ---- */

/* A model is where its files are. Each question reads what it needs of their headers anew. It belongs to no context,
 * and several threads may ask about one at once if its store allows that. */
typedef struct shaped_model shaped_model;

/* Each fails unless it finds a model there: anything that `shaped model` reads. A path may end as the command's do,
 * in #PREFIX or @VARIANT. */
SHAPED_API shaped_model *shaped_model_open(shaped_context *context, const char *path);

/* The bytes are not copied, and must outlive the model. They are one file, with none beside it. */
SHAPED_API shaped_model *shaped_model_from_bytes(shaped_context *context, const void *bytes, size_t size);

/* The struct is copied. What its `user` points to must outlive the model. */
SHAPED_API shaped_model *shaped_model_from_store(shaped_context *context, const shaped_store *store, const char *path);

/* `model` may be NULL. */
SHAPED_API void shaped_model_free(shaped_model *model);

/* ---- Questions about models. `options` and `report` may be NULL. `*report` is set on failure too. ---- */

/* The command's options. Each list ends in NULL. An option that the question does not take is a failure. */
typedef struct shaped_options {
    size_t size;
    shaped_format format;         /* of the report's text */
    const char *const *dims;      /* "batch=8" */
    const char *const *waive;     /* "input-range:/inputs/ids" */
    const char *const *operators; /* signatures of operators of your own */
    const char *runtime;          /* "onnxruntime-cpu:1.24" */
    bool forward;                 /* compare in the other direction */
    uint64_t budget;              /* in bytes, for cost */
    const char *solve;            /* the dimension whose largest size within the budget is wanted */
    const char *more;             /* any other fields of the request, as a JSON object */
    const char *function;         /* of a model that has several */
    const shaped_model *base;     /* for verify: the model that an adapter is for */
    const char *template_text;    /* for verify: the weights of a model type of your own */
    uint32_t tensor_parallel;     /* for verify: the devices among which the weights must divide */
} shaped_options;

/* Gives the model's inputs, outputs and weights, as the `model` query does. */
SHAPED_API shaped_verdict shaped_describe(shaped_context *context, const shaped_model *model,
                                          const shaped_options *options, const shaped_report **report);

/* Whether the graph can run and what it declares is true, or whether the weights will load. If an adapter and its base
 * are not in one store, messages put "model/" and "base/" before their paths. */
SHAPED_API shaped_verdict shaped_verify(shaped_context *context, const shaped_model *model,
                                        const shaped_options *options, const shaped_report **report);

/* Whether the model accepts inputs of these names and types. */
SHAPED_API shaped_verdict shaped_fits(shaped_context *context, const shaped_model *model, const char *const *names,
                                      const shaped_type *const *types, size_t count, const shaped_options *options,
                                      const shaped_report **report);

/* Whether `newer` can stand in for `older`. If the two are not in one store, messages put "old/" and "new/" before
 * their paths. */
SHAPED_API shaped_verdict shaped_compat(shaped_context *context, const shaped_model *older, const shaped_model *newer,
                                        const shaped_options *options, const shaped_report **report);

/* Counts operations and bytes. With a budget, it says whether they are within it. */
SHAPED_API shaped_verdict shaped_cost(shaped_context *context, const shaped_model *model, const shaped_options *options,
                                      const shaped_report **report);

/* ---- Any query, with files ---- */

/* A file in memory, with none beside it. */
typedef struct shaped_held_file {
    const char *name;
    const void *bytes;
    size_t size;
} shaped_held_file;

typedef struct shaped_ask_options {
    size_t size;
    shaped_format format;
    const shaped_store *store;    /* NULL for this machine's files */
    const shaped_held_file *held; /* files that are found by their names first */
    size_t held_count;
} shaped_ask_options;

/* Runs a query on a JSON request. Unlike in shaped_query(), the request may name files, as {"file": PATH}: do not pass
 * on a stranger's request without a store of your own. */
SHAPED_API shaped_verdict shaped_ask(shaped_context *context, const char *name, const char *request, size_t size,
                                     const shaped_ask_options *options, const shaped_report **report);

/* The JSON answer of a query about types, in the words that the command prints. They live as types do. */
SHAPED_API const char *shaped_answer_text(shaped_context *context, const char *name, const char *answer, size_t size);

#ifdef __cplusplus
}
#endif

#endif
