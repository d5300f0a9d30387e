/* api/json/comparison.h: what the answers of `compat` and `fits` share, and reading the models that they take. */
#ifndef SHAPED_API_JSON_COMPARISON_H
#define SHAPED_API_JSON_COMPARISON_H

#include "api/request.h"
#include "model/interface_compat.h"

struct given_model {
    struct interface interface;
    struct file file; /* a model file's bytes; NULL for an interface that was written down */
};

/* An interface in any form of read_interface(), or {"file": PATH}. */
struct given_model read_model(struct request *request, struct field field);

/* Notes what a file's graph needs of the inputs' sizes, and gives an ONNX file's outputs their inferred shapes where
 * the declared ones say less. */
void learn_from_graph(struct context *ctx, struct given_model *model);

/* Writes `reason` and `path` unless the verdict is yes, then `breaks` and `unchecked`. Returns the verdict. */
enum truth put_comparison(struct text *out, const struct comparison_report *report);

#endif
