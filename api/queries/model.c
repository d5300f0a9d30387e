/* api/queries/model.c: the `model` query. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/interface_json.h"
#include "api/json/model_options.h"
#include "api/query.h"
#include "api/report/report.h"

static void put_folded(struct text *out, const struct interface *interface)
{
    put_open(out, "folded", '{');
    put_entry_table(out, &interface->inputs, (struct entry_table){"inputs", .noted = true});
    put_entry_table(out, &interface->outputs, (struct entry_table){"outputs", .noted = true});
    put_entry_table(out, &interface->states, (struct entry_table){"states", .noted = true});
    put_entry_table(out, &interface->weights, (struct entry_table){"weights", .natural_order = true, .noted = true});
    put_close(out, '}');
}

static enum truth answer_model(struct request *request)
{
    signature_vector operators = read_operators(request);
    struct model *model = read_model(request, request->root);
    model->options.declared = operators;
    request->is_document = read_switch(request, request_field(request, "saved"), false);
    struct field folded = request_field(request, "folded");
    bool is_folded = read_switch(request, folded, false);
    if (is_folded && request->is_document)
        field_fail(request, folded, "a saved interface is never folded; give one of \"saved\" and \"folded\"");
    if (request->is_document) {
        request->out.size = 0;
        write_saved_interface(&request->out, model);
    } else {
        put_interface(&request->out, model);
    }
    if (is_folded)
        put_folded(&request->out, model_weights(request->ctx, model));
    return YES;
}

const struct query query_model = {
    .name = "model",
    .summary = "A model file's inputs, outputs, states and weights",
    .input = INPUT_FILE,
    .fields = FIELDS("operators", "saved", "select", "folded"),
    .answer = answer_model,
};
