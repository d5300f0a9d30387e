/* api/queries/model.c: the `model` query. */
#include "formats/model.h"
#include "api/interface_json.h"
#include "api/query.h"

static enum truth answer_model(struct request *request)
{
    struct interface interface = model_read(request->ctx, request->file.bytes, request->file.size);
    put_interface(&request->out, &interface);
    return YES;
}

const struct query query_model = {
    .name = "model",
    .summary = "A model file's inputs, outputs, states and weights",
    .input = INPUT_FILE,
    .answer = answer_model,
};
