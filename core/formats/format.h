/* formats/format.h: model files' formats, each a row of one table.
 *
 * A reader touches only headers, so a file may be of any size. It fails on one that is cut off or damaged. Names of
 * dimensions belong to the current scope (tensor/scope.h). */
#ifndef SHAPED_FORMATS_FORMAT_H
#define SHAPED_FORMATS_FORMAT_H

#include "base/finding.h"
#include "base/store.h"
#include "base/tree.h"
#include "formats/interface.h"
#include "graph/graph.h"

/* A file that is being read. It lives until the job ends. */
struct model_file {
    const struct source *source;
    struct store *store;  /* where the files beside it are, or NULL if it came alone */
    const char *path;     /* in the store */
    const char *function; /* one of the `other_functions` of its interface, or NULL for the default */

    struct file head;              /* its first bytes, up to FILE_HEAD */
    const struct archive *archive; /* if it is a zip */
    const struct tree *json;       /* if it is JSON */
    void *parsed;                  /* the format's own, to share between its readers */
};

/* Whether there is nowhere to look for the files that belong with it. */
static inline bool came_alone(const struct model_file *file)
{
    return !file->store || !strcmp(file->path, "-");
}

enum { FILE_HEAD = 512 };

enum format_trait {
    NAMES_ARE_LABELS = 1 << 0, /* a dimension's name has no range and is no expression; an output's may mean nothing */
    CALLED_BY_POSITION = 1 << 1, /* callers pass arguments and find results by place or key, and must pass them all */
    PROVED_BY_EXPORTER = 1 << 2, /* its declared types hold wherever `requires` does, so there is no graph to walk */
};

#define NO_RUNTIME_TO_ASK "a runtime can be asked only about an ONNX file, or an interface saved from one"

/* Whether a runtime would load a graph. */
struct loader {
    /* What it needs, in lines of the format's own. */
    name_vector (*list_needs)(struct context *ctx, const struct program *program, const use_vector *uses);

    /* Adds a finding for each need that is not met. `runtime` is "NAME[:VERSION]", or NULL for any that is known; one
     * that is not known is a fault. Returns what a runtime must be, in words; NULL if any will do, or none. */
    const char *(*judge)(struct context *ctx, const name_vector *needs, const char *runtime,
                         const struct model_file *file, finding_vector *findings);
};

struct format {
    const char *name; /* in answers and saved interfaces: "onnx" */
    bool (*recognises)(struct context *ctx, struct model_file *file);

    /* Each may be NULL. The first fills in all of the interface that the second does not. */
    void (*read_signature)(struct context *ctx, struct model_file *file, struct interface *interface);
    void (*read_weights)(struct context *ctx, struct model_file *file, struct interface *interface);

    /* What is wrong with the graph itself, such as a name that nothing defines, becomes a flaw and not a fault. */
    void (*read_program)(struct context *ctx, struct model_file *file, struct program *program);

    /* For a format with no graph whose weights follow from its own metadata. It adds what its loader would refuse. */
    void (*check_weights)(struct context *ctx, struct model_file *file, const struct interface *interface,
                          finding_vector *findings);

    const struct loader *loader; /* or NULL */
    unsigned traits;
    int64_t unenforced_least; /* the framework does not hold a caller to a least size up to this */
};

/* Each is defined beside its readers. */
extern const struct format format_safetensors, format_npy, format_pt2, format_torch, format_onnx, format_coreml;
extern const struct format format_gguf, format_npz, format_dcp, format_diffusers;
extern const struct format format_tflite, format_jax;

/* The table. Returns NULL past its end. */
const struct format *format_at(size_t index);

/* Tells the format from the bytes, and fills in `head` and `archive`. Fails on any other file, saying what it is where
 * that is known. */
const struct format *format_recognise(struct context *ctx, struct model_file *file);

/* Whether the file is whole as protobuf, and its first field that holds a message of one of these numbers, or of any
 * other format's, is one of these. */
bool is_protobuf_with(struct context *ctx, const struct model_file *file, uint32_t first, uint32_t last);

static inline bool format_has(const struct format *format, enum format_trait trait)
{
    return format && format->traits & trait;
}

#endif
