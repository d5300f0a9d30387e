/* triton/triton.h: whether Triton would load a repository's models, and answer the requests that their configs allow.
 *
 * The rules are those of Triton's core and of its ONNX Runtime backend, with the server's default options. Everything
 * is in scratch. */
#ifndef SHAPED_TRITON_TRITON_H
#define SHAPED_TRITON_TRITON_H

#include "base/finding.h"
#include "base/store.h"
#include "model/model.h"

struct triton_result {
    const char *name;        /* of the model's folder */
    finding_vector findings; /* each has its file and its path */
};

typedef VECTOR(struct triton_result) triton_result_vector;

struct triton_options {
    signature_vector operators; /* of the user's own */
    const char *runtime;        /* "NAME[:VERSION]"; if it is NULL, the newest that each model's instances imply */
};

/* Whether the path is a folder or a config.pbtxt. */
bool triton_takes_path(struct context *ctx, struct store *store, const char *path);

/* Checks a repository's models, or one model with the steps that it names. One model's folder must end in its name. */
triton_result_vector triton_check_repository(struct context *ctx, struct store *store, const char *path,
                                             struct triton_options options);

struct triton_proposal {
    const char *config;      /* the text of a config.pbtxt */
    finding_vector findings; /* what a check says of it */
};

/* A config for an ONNX model: one that passes, if any does. Fails on another format. */
struct triton_proposal triton_propose_config(struct context *ctx, struct model *onnx);

#endif
