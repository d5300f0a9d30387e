/* api/queries/model.c: the `model` query. */
#include "formats/model.h"
#include "api/json/comparison.h"
#include "api/json/interface_json.h"
#include "api/json/named_files.h"
#include "api/query.h"

static enum truth answer_model(struct request *request)
{
    struct interface interface = request->file.bytes || !holds_file(request->root)
                                     ? model_read(request->ctx, request->file.bytes, request->file.size)
                                     : read_model(request, request->root).interface;
    put_interface(&request->out, &interface);
    return YES;
}

const struct query query_model = {
    .name = "model",
    .summary = "A model file's inputs, outputs, states and weights",
    .input = INPUT_FILE,
    .loads_paths = true,
    .answer = answer_model,
};
