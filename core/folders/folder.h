/* folders/folder.h: will these weights load? They are held against the config beside them, an adapter against its base,
 * and a file that describes itself against its own metadata. Files come only from the model's store. */
#ifndef SHAPED_FOLDERS_FOLDER_H
#define SHAPED_FOLDERS_FOLDER_H

#include "folders/files.h"
#include "folders/parallel.h"
#include "model/judge.h"

struct weights_question {
    const struct architecture *template; /* in place of the built-in ones, for the base too; or NULL */
    const char *base;                    /* an adapter's base in the store: a folder, or a file in it; or NULL */
    int64_t devices;                     /* for tensor parallelism; 0 if it is not asked */
};

/* It lives in scratch. Its verdict is its findings'. */
struct weights_verdict {
    finding_vector findings;
    const char *model_type, *class_name; /* either may be NULL */
    size_t tensors;                      /* in the files */

    /* Of the model, if its config could be followed. For an adapter, `wanted` and `loaded` count its tensors. */
    bool counted;
    size_t wanted, loaded, tied, unused;

    bool is_adapter;
    size_t adapted_modules;
    device_count_vector parallel_sizes;
};

/* Whether the model has no graph, and is a file of weights or has a template to hold them against. */
bool weights_can_be_verified(const struct model *model, const struct weights_question *question);

/* Fails on a config that cannot be read, and on a `base` for what is no adapter. */
struct weights_verdict weights_verify(struct context *ctx, struct model *model,
                                      const struct weights_question *question);

/* As model_compat(). But where a config lies beside either side's weights, what differs only in how it is stored, such
 * as a tied weight that one file repeats, is no break. A folder that would not load is one, unless the other side
 * has the same fault. (compat.c) */
struct comparison_report folders_compat(struct context *ctx, struct model *old, struct model *new, bool forward);

#endif
