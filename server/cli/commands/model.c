/* server/cli/commands/model.c: `shaped model`, a model's interface as a table or as a file to commit. */
#include "api/files/named_files.h"
#include "api/json/interface_json.h"
#include "api/json/model_options.h"
#include "model/functions.h"
#include "server/cli/asking.h"
#include "server/cli/files.h"
#include "tensor/scope.h"
#include "triton/triton.h"

#include <stdio.h>

static void say_totals(struct lines *out, const char *title, struct totals totals, const char *noun)
{
    struct context *ctx = out->text.ctx;
    say(out, STYLE_BOLD, "%s: ", title);
    const char *tensors = counted(ctx, totals.count, "tensor");
    if (totals.elements < 0)
        say_line(out, STYLE_PLAIN, "%s, of sizes that are not all known", tensors);
    else
        say_line(out, STYLE_PLAIN, "%s, %s, %s", tensors, counted(ctx, totals.elements, noun),
                 bytes_text(ctx, totals.nbytes));
}

static void say_function(struct lines *out, const struct interface *interface, bool is_default, bool unfolded)
{
    const char *const facts[][2] = {{"format", is_default && interface->format ? interface->format->name : NULL},
                                    {is_default ? "default function" : "function", interface->function},
                                    {"forward", interface->forward}};
    for (size_t i = 0; i < COUNT(facts); i++) {
        if (facts[i][1]) {
            say(out, STYLE_BOLD, "%s: ", facts[i][0]);
            say_line(out, STYLE_PLAIN, "%s", facts[i][1]);
        }
    }
    say_entries(out, &interface->inputs, (struct entry_table){"inputs", unfolded, .noted = true});
    say_entries(out, &interface->outputs, (struct entry_table){"outputs", unfolded, .noted = true});
    say_entries(out, &interface->states, (struct entry_table){"states", unfolded, .noted = true});
}

static void say_model(struct lines *out, struct model *model, bool unfolded)
{
    const struct interface *interface = model_weights(out->text.ctx, model);
    say_function(out, interface, true, unfolded);
    for (size_t i = 0; i < interface->other_functions.count; i++)
        say_function(out, &model_function(out->text.ctx, model, interface->other_functions.items[i])->interface, false,
                     unfolded);
    say_entries(out, &interface->weights,
                (struct entry_table){"weights", unfolded, .natural_order = true, .noted = true});
    if (interface->weights_unknown)
        say_line(out, STYLE_UNKNOWN, "total: not known, since this kind of model does not name its weights");
    else
        say_totals(out, "total", interface_weight_totals(out->text.ctx, interface), "parameter");
    if (interface->constants.count)
        say_totals(out, "constants", interface->constants, "element");
}

static void read_declarations(__attribute__((unused)) struct context *ctx, void *request)
{
    read_model(request, ((struct request *)request)->root)->options.declared = read_operators(request);
}

/* What stops the config from passing goes to standard error, so that it stays out of the file. */
static int print_triton_config(struct context *ctx, struct model *model)
{
    struct triton_proposal proposal = triton_propose_config(ctx, model);
    fputs(proposal.config, stdout);
    for (size_t at = 0; at < proposal.findings.count; at++) {
        const struct finding *finding = &proposal.findings.items[at];
        if (finding->verdict != YES)
            fprintf(stderr, "%s: [%s] %s\n", finding->verdict == NO ? "fails" : "cannot tell", finding->rule,
                    visible(ctx, finding->reason));
    }
    return reply_exit_code(&(struct reply){200, findings_verdict(&proposal.findings)});
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    struct request request = {ctx, .root.json = json_own(ctx, file_reference(ctx, call->operands[0])),
                              .files = &(struct named_files){command_store(ctx)}};
    bool as_triton = *option_values(call, "as") && option_choice(call, "as") == 0;
    if (as_triton && option_given(call, "json"))
        fail(ctx, "--as and --json each say what to print; give one");
    add_option_fields(call, request.root.json);
    with_dim_scopes(ctx, read_declarations, &request);
    struct model *model = read_model(&request, request.root);
    if (as_triton)
        return print_triton_config(ctx, model);
    struct lines out = output_lines(ctx);
    if (option_given(call, "json"))
        write_saved_interface(&out.text, model);
    else
        say_model(&out, model, option_given(call, "all"));
    print_lines(&out);
    return EXIT_YES;
}

const struct command command_model = {
    .name = "model",
    .summary = "Show a model's inputs, outputs and weights",
    .operands = "PATH",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS({"json", NULL, "print the interface as JSON, to commit as a baseline"},
                       {"as", "triton", "print a config.pbtxt with which Triton serves the ONNX file"},
                       {"all", NULL, "list every tensor, without folding repeated layers"}, OPERATORS_OPTION),
    .details = "PATH is an ONNX, Core ML, TensorFlow Lite, jax.export, .pt2, PyTorch checkpoint, safetensors, GGUF,\n"
               ".npy or .npz file, a folder of shards or its index, a distributed checkpoint, a diffusers pipeline,\n"
               "or a saved interface. PATH#PREFIX is the weights under a prefix, and FOLDER@fp16 is a variant.\n"
               "Only headers are read, and no code is run.",
    .examples = FIELDS("shaped model net.onnx", "shaped model checkpoint/ --json > interface.json",
                       "shaped model net/1/model.onnx --as triton > net/config.pbtxt"),
    .run = run,
};
