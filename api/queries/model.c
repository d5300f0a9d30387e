/* api/queries/model.c: the `model` query. */
#include "api/files/named_files.h"
#include "api/json/graph_json.h"
#include "api/json/interface_json.h"
#include "api/query.h"

static enum truth answer_model(struct request *request)
{
    signature_vector operators = read_operators(request);
    struct model *model = read_model(request, request->root);
    model->options.declared = operators;
    request->is_document = read_switch(request, request_field(request, "saved"), false);
    if (request->is_document) {
        request->out.size = 0;
        write_saved_interface(&request->out, model);
    } else {
        put_interface(&request->out, model);
    }
    return YES;
}

const struct query query_model = {
    .name = "model",
    .summary = "A model file's inputs, outputs, states and weights",
    .input = INPUT_FILE,
    .fields = FIELDS("operators", "saved", "select"),
    .answer = answer_model,
};
