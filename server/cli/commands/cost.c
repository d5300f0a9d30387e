/* server/cli/commands/cost.c: `shaped cost`, the cost query over a file. */
#include "server/cli/asking.h"

static int run(struct invocation *call)
{
    return ask_and_print(call, json_own(call->ctx, file_reference(call->ctx, call->operands[0])), call->operands[0]);
}

const struct command command_cost = {
    .name = "cost",
    .summary = "Count a graph's operations and bytes, as formulas or at fixed sizes",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        OPTIONS(DIM_OPTION, {"budget", "BYTES", "the most that parameters and activations may take, such as 24GiB"},
                {"solve", "NAME", "find the largest size of this dimension within the budget"}, OPERATORS_OPTION,
                FUNCTION_OPTION, WAIVE_OPTION, FORMAT_OPTIONS),
    .details = "Each multiply-add of a matrix product, attention or a convolution is 2 FLOPs. Nothing else is counted.",
    .examples = FIELDS("shaped cost model.onnx", "shaped cost llama.pt2 --dim seq=4096 --budget 24GiB --solve batch"),
    .run = run,
};
