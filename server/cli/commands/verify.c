/* server/cli/commands/verify.c: `shaped verify`, the verify query over a file. */
#include "server/cli/asking.h"
#include "server/cli/several.h"

static int run(struct invocation *call)
{
    json_t *request = json_own(call->ctx, file_reference(call->ctx, call->operands[0]));
    json_object_set_new(request, "values", json_boolean(chosen_format(call) == REPORT_JSON));
    return ask_about_each(call, request);
}

const struct command command_verify = {
    .name = "verify",
    .summary = "Check that a model's graph can run, and show what comes out",
    .operands = "MODEL...",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .options = OPTIONS(DIM_OPTION, FUNCTION_OPTION, RUNTIME_OPTION, OPERATORS_OPTION, WAIVE_OPTION, FORMAT_OPTIONS),
    .details = "Works out every type from the inputs alone, and holds it against what the file declares.",
    .examples = FIELDS("shaped verify model.onnx", "shaped verify model.onnx --dim batch=8",
                       "shaped verify model.pt2 --operators ops.txt --json"),
    .run = run,
};
