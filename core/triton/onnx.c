/* triton/onnx.c: what Triton's ONNX Runtime backend asks of a config when it loads a model. */
#include "triton/rules.h"

#include "base/suggest.h"
#include "base/text.h"
#include "model/summary.h"
#include "tensor/range.h"
#include "triton/session.h"
#include "types/print.h"

#include <inttypes.h>

/* What Triton makes of max_batch_size 0 when it fills in a config, unless the server is told otherwise. */
enum { FILLED_BATCH_SIZE = 4 };

/* The `level` of `optimization { graph }` that turns ONNX Runtime's optimisations off. */
enum { LEVEL_UNOPTIMISED = 2 };

/* An input or an output as a session reports it. */
struct port {
    const struct entry *entry;
    enum dtype dtype; /* DTYPE_UNKNOWN if it is no tensor, or the file does not say */
    triton_sizes sizes;
    const struct session_output *output; /* NULL for an input */
    bool overridable;
    bool fed; /* the config accounts for it */
};

struct ports {
    const char *noun;
    VECTOR(struct port *) list;
    struct table by_name;
};

struct checker {
    struct context *ctx;
    struct triton_model *model;
    struct triton_signature *signature;
    const char *file;
    size_t first_finding; /* about the config against this file */
    struct ports inputs, outputs;
    size_t fed_count; /* as Triton counts them */
};

/* What follows from a failure is left unsaid, and no request is tried after one. */
static bool has_failed(const struct checker *checker)
{
    return triton_fails_since(checker->model, checker->first_finding);
}

static void add_ports(struct checker *checker, struct ports *ports, const entry_vector *entries, bool overridable,
                      const struct session_output *outputs)
{
    struct context *ctx = checker->ctx;
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        struct port *port = NEW(ctx, struct port, 1);
        *port = (struct port){entry, entry->type->kind == KIND_TENSOR ? entry->type->tensor.dtype : DTYPE_UNKNOWN,
                              triton_sizes_of(ctx, entry->type), .overridable = overridable};
        if (outputs)
            *port = (struct port){entry, outputs[i].dtype, outputs[i].readings[READING_PLAIN], &outputs[i]};
        if (!table_put_name(ctx, &ports->by_name, entry->name, port) && !overridable)
            PUSH(ctx, &ports->list, port);
        if (entry->type->kind != KIND_TENSOR && entry->type->kind != KIND_ANY)
            triton_report(ctx, checker->model,
                          (struct finding){NO, "not-a-tensor", .fix = "export the model with tensors alone"},
                          "%s \"%s\" of %s is %s, and Triton serves only tensors", ports->noun, entry->name,
                          checker->file, type_text(ctx, entry->type));
    }
}

static bool is_servable(const struct port *port)
{
    return port->dtype && dtype_name_in(port->dtype, NAMING_TRITON);
}

static enum truth can_batch(const struct port *port)
{
    return port->output ? session_reports_batch(port->output)
                        : truth_of(port->sizes.count && port->sizes.items[0] == TRITON_ANY_SIZE);
}

static triton_sizes without_batch(const struct checker *checker, triton_sizes sizes)
{
    return checker->signature->max_batch_size ? triton_without_first(sizes) : sizes;
}

static const char *dims_setting(const struct checker *checker, triton_sizes sizes)
{
    return triton_dims_setting(checker->ctx, sizes, checker->signature->max_batch_size);
}

/* "[ -1, 3 ] in 1/model.onnx", and what the file declares if that is something else. */
static const char *reported_text(const struct checker *checker, const struct port *port)
{
    struct context *ctx = checker->ctx;
    const struct type *type = port->entry->type;
    const char *sizes = triton_sizes_text(ctx, port->sizes, false);
    triton_sizes declared = triton_sizes_of(ctx, type);
    if (type->kind != KIND_TENSOR || type->tensor.rank == RANK_UNKNOWN)
        return formatted(ctx, "%s as ONNX Runtime reads %s, which declares no shape for it", sizes, checker->file);
    if (triton_sizes_equal(declared, port->sizes))
        return formatted(ctx, "%s in %s", sizes, checker->file);
    return formatted(ctx, "%s as ONNX Runtime infers it from %s, which declares %s", sizes, checker->file,
                     triton_sizes_text(ctx, declared, false));
}

static void report_uncertain(struct checker *checker, const struct port *port, size_t line, const char *fix)
{
    struct context *ctx = checker->ctx;
    triton_sizes real = port->output->readings[READING_INFORMED];
    bool untold = port->output->rank_untold;
    for (size_t i = 0; i < real.count; i++)
        untold |= real.items[i] == TRITON_UNTOLD;
    struct finding finding = {UNKNOWN, "shape-uncertain", line, .fix = fix};
    if (untold)
        triton_report(ctx, checker->model, finding,
                      "output \"%s\" is %s, and ONNX Runtime may find more of its shape than could be worked out here",
                      port->entry->name, reported_text(checker, port));
    else
        triton_report(ctx, checker->model, finding,
                      "output \"%s\" is %s, but comes out as %s; what Triton expects turns on how much of that ONNX "
                      "Runtime infers",
                      port->entry->name, reported_text(checker, port), triton_sizes_text(ctx, real, false));
}

/* ---- What Triton fills in ---- */

/* The first port of which the answer to can_batch() is this, or NULL. */
static const struct port *first_batching(const struct checker *checker, enum truth answer)
{
    const struct ports *both[] = {&checker->inputs, &checker->outputs};
    for (size_t side = 0; side < COUNT(both); side++)
        for (size_t i = 0; i < both[side]->list.count; i++)
            if (can_batch(both[side]->list.items[i]) == answer)
                return both[side]->list.items[i];
    return NULL;
}

static void report_unbatchable(struct checker *checker, const struct port *port, size_t line)
{
    const char *fix = formatted(checker->ctx, "max_batch_size: 0, with %s; or export the model with a dynamic batch",
                                triton_dims_setting(checker->ctx, port->sizes, false));
    triton_report(checker->ctx, checker->model, (struct finding){NO, "batch-dimension", line, .fix = fix},
                  "max_batch_size is %" PRId64 ", so \"%s\" needs a dynamic first dimension, but it is %s",
                  checker->signature->max_batch_size, port->entry->name, reported_text(checker, port));
}

static void fill_tensors(struct checker *checker, const struct ports *ports, struct triton_tensors *tensors)
{
    *tensors = (struct triton_tensors){0};
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct port *port = ports->list.items[i];
        struct triton_tensor tensor = {NULL, port->entry->name, port->dtype, .sound = is_servable(port)};
        tensor.reshaped = without_batch(checker, port->sizes);
        tensor.dims = tensor.reshaped.count ? tensor.reshaped : triton_with_first(checker->ctx, 1, tensor.reshaped);
        tensor.reshaped = checker->signature->max_batch_size ? tensor.reshaped : tensor.dims;
        for (size_t axis = 0; axis < tensor.dims.count; axis++)
            if (!tensor.dims.items[axis])
                triton_report(checker->ctx, checker->model, (struct finding){NO, "size-invalid"},
                              "%s \"%s\" is %s, and Triton takes no size of 0", ports->noun, tensor.name,
                              reported_text(checker, port));
        PUSH(checker->ctx, &tensors->list, tensor);
    }
    triton_index(checker->ctx, tensors);
}

/* Returns false if Triton gives up. */
static bool fill_config(struct checker *checker)
{
    struct triton_signature *signature = checker->signature;
    const struct pbtxt_value *config = checker->model->config;
    if (signature->whole)
        return true;
    const struct port *fixed = first_batching(checker, NO), *doubtful = first_batching(checker, UNKNOWN);
    if (fixed && signature->max_batch_size && is_servable(fixed)) {
        report_unbatchable(checker, fixed, pbtxt_line(config, "max_batch_size"));
        return false;
    }
    if (doubtful && !fixed)
        report_uncertain(checker, doubtful, 0, "declare that shape in the file");
    signature->batch_size_filled = !fixed && !signature->max_batch_size && (!doubtful || doubtful->sizes.count);
    if (signature->batch_size_filled)
        signature->max_batch_size = FILLED_BATCH_SIZE;
    if (!signature->inputs.list.count && !pbtxt_member(config, "batch_input"))
        fill_tensors(checker, &checker->inputs, &signature->inputs);
    if (!signature->outputs.list.count)
        fill_tensors(checker, &checker->outputs, &signature->outputs);
    signature->whole = true;
    return true;
}

/* ---- One tensor ---- */

/* Reports a name that the model lacks. Its likeliest tensor is then taken to be meant, and is not missed too. */
static struct port *find_port(struct checker *checker, struct ports *ports, const char *name, size_t line)
{
    enum { MOST_LISTED = 8 };
    struct context *ctx = checker->ctx;
    struct port *port = table_get_name(ctx, &ports->by_name, name);
    if (port)
        return port;
    const struct triton_tensors *listed =
        ports == &checker->inputs ? &checker->signature->inputs : &checker->signature->outputs;
    struct suggestion nearest = suggest_start(name, strlen(name));
    struct text names = {.ctx = ctx};
    const char *spare = NULL;
    size_t spare_count = 0;
    for (size_t i = 0; i < ports->list.count; i++) {
        const char *known = ports->list.items[i]->entry->name;
        spend(ctx, 8 + (int64_t)strlen(known));
        if (i <= MOST_LISTED)
            text_printf(&names, i == MOST_LISTED ? "%s..." : "%s\"%s\"", i ? ", " : "", known);
        if (ports->list.items[i]->fed || table_get_name(ctx, &listed->by_name, known))
            continue;
        suggest_offer(&nearest, known);
        spare = known;
        spare_count++;
    }
    const char *meant = nearest.best ? nearest.best : spare_count == 1 ? spare : NULL;
    if (meant)
        ((struct port *)table_get_name(ctx, &ports->by_name, meant))->fed = true;
    const char *fix = meant ? formatted(ctx, "name: \"%s\"", meant) : NULL;
    triton_report(ctx, checker->model, (struct finding){NO, "tensor-unknown", line, .fix = fix},
                  "%s has no %s \"%s\"; it has %s", checker->file, ports->noun, name,
                  names.size ? text_end(&names) : "none");
    return NULL;
}

/* Returns whether the port has a shape to compare. */
static bool check_dtype(struct checker *checker, const struct port *port, enum dtype dtype, size_t line)
{
    struct context *ctx = checker->ctx;
    const char *name = port->entry->name, *spelling = dtype_name_in(port->dtype, NAMING_TRITON);
    if (port->entry->type->kind != KIND_TENSOR && port->entry->type->kind != KIND_ANY)
        return false;
    if (!port->dtype)
        triton_report(ctx, checker->model,
                      (struct finding){UNKNOWN, "shape-undeclared", line, .fix = "export the model with its types"},
                      "%s does not declare the type of \"%s\"", checker->file, name);
    else if (!spelling)
        triton_report(
            ctx, checker->model, (struct finding){NO, "dtype-differs", line, .fix = "cast it inside the model"},
            "\"%s\" is %s in %s, and Triton has no such data_type", name, dtype_name(port->dtype), checker->file);
    else if (dtype && dtype != port->dtype)
        triton_report(ctx, checker->model,
                      (struct finding){NO, "dtype-differs", line, .fix = formatted(ctx, "data_type: %s", spelling)},
                      "\"%s\" is %s in the config, but %s in %s", name, dtype_name_in(dtype, NAMING_TRITON), spelling,
                      checker->file);
    return is_servable(port);
}

/* The sizes that the model takes, less the batch. Where it takes any, an input keeps the size given, counting from the
 * end: a rank that is out by one is most often a batch written in or left out. */
static triton_sizes nearest_sizes(struct checker *checker, const struct port *port, triton_sizes given, bool exact)
{
    triton_sizes wanted = without_batch(checker, port->sizes), nearest = {0};
    bool keeps = !exact && wanted.count <= given.count + 1 && given.count <= wanted.count + 1;
    for (size_t back = wanted.count; back; back--) {
        int64_t size = wanted.items[wanted.count - back];
        bool open = keeps && size == TRITON_ANY_SIZE && back <= given.count;
        PUSH(checker->ctx, &nearest, open ? given.items[given.count - back] : size);
    }
    return nearest;
}

static bool is_all_ones(triton_sizes sizes)
{
    for (size_t i = 0; i < sizes.count; i++)
        if (sizes.items[i] != 1)
            return false;
    return true;
}

static const char *batch_note(const struct checker *checker)
{
    if (checker->signature->batch_size_filled)
        return " (with the batch: a config that leaves out its inputs or outputs gets max_batch_size 4)";
    return checker->signature->max_batch_size ? " (with the batch that max_batch_size adds)" : "";
}

/* An input may fix a size that the model leaves open, and an output may not. A scalar takes any sizes of 1. */
static enum truth shape_matches(struct checker *checker, const struct port *port, triton_sizes given)
{
    struct context *ctx = checker->ctx;
    bool batched = checker->signature->max_batch_size;
    if (!port->output && !port->sizes.count)
        return truth_of(is_all_ones(given));
    if (!port->output)
        return truth_of((!batched || can_batch(port) == YES) &&
                        triton_sizes_equal(nearest_sizes(checker, port, given, false), given));
    triton_sizes whole = batched ? triton_with_first(ctx, TRITON_ANY_SIZE, given) : given;
    return truth_or(session_reports(port->output, whole),
                    is_all_ones(given) ? session_reports(port->output, (triton_sizes){0}) : NO);
}

static void check_shape(struct checker *checker, const struct port *port, const struct triton_tensor *tensor)
{
    struct context *ctx = checker->ctx;
    bool batched = checker->signature->max_batch_size, reshaped = pbtxt_member(tensor->source, "reshape");
    size_t line = pbtxt_line(tensor->source, reshaped ? "reshape" : "dims");
    enum truth matches = tensor->source ? shape_matches(checker, port, tensor->reshaped) : YES;
    if (matches == UNKNOWN)
        report_uncertain(checker, port, line,
                         "declare that shape in the file, or list no output, so that Triton fills them in");
    if (matches != NO)
        return;
    if (batched && port->sizes.count && can_batch(port) == NO) {
        report_unbatchable(checker, port, line);
        return;
    }
    triton_sizes nearest = nearest_sizes(checker, port, tensor->reshaped, port->output);
    const char *fix = dims_setting(checker, nearest);
    if (reshaped && nearest.count)
        fix = formatted(ctx, "reshape: { shape: %s }, and dims to match", triton_sizes_text(ctx, nearest, false));
    if (!port->sizes.count && (port->entry->type->kind != KIND_TENSOR || port->entry->type->tensor.rank))
        fix = "export the model with its shapes";
    bool same_rank = port->sizes.count == tensor->reshaped.count + batched;
    triton_report(ctx, checker->model,
                  (struct finding){NO, same_rank ? "dims-differ" : "rank-differs", line, .fix = fix},
                  "%s \"%s\" is %s in the config%s, but %s%s", port->output ? "output" : "input", tensor->name,
                  triton_sizes_text(ctx, tensor->reshaped, batched), batch_note(checker), reported_text(checker, port),
                  port->output && same_rank ? "; an output must match exactly, even where the model is dynamic" : "");
}

/* ---- Inputs ---- */

static void check_optional(struct checker *checker, const struct port *port, const struct triton_tensor *tensor)
{
    bool optional = pbtxt_number(tensor->source, "optional");
    const char *fault =
        !optional            ? (port->overridable ? "has a stored value in the model, so it must be optional" : NULL)
        : !port->overridable ? "is optional, which suits only an input with a stored value in the model"
        : checker->signature->max_batch_size ? "is optional, which is refused when max_batch_size is not 0"
        : pbtxt_number(tensor->source, "allow_ragged_batch") ? "is optional, which a ragged input cannot be"
                                                             : NULL;
    const char *fix = !optional ? "optional: true" : port->overridable ? "remove this input" : "optional: false";
    if (fault)
        triton_report(checker->ctx, checker->model,
                      (struct finding){NO, "optional-input", pbtxt_line(tensor->source, "optional"), .fix = fix},
                      "input \"%s\" %s", tensor->name, fault);
}

static void check_input(struct checker *checker, const struct triton_tensor *tensor)
{
    checker->fed_count += !pbtxt_number(tensor->source, "optional");
    struct port *port = find_port(checker, &checker->inputs, tensor->name, pbtxt_line(tensor->source, "name"));
    if (!port)
        return;
    port->fed = true;
    check_optional(checker, port, tensor);
    if (!check_dtype(checker, port, tensor->dtype, pbtxt_line(tensor->source, "data_type")) || !tensor->sound)
        return;
    size_t line = pbtxt_line(tensor->source, "allow_ragged_batch");
    if (!pbtxt_number(tensor->source, "allow_ragged_batch"))
        check_shape(checker, port, tensor);
    else if (port->sizes.count != 1 || can_batch(port) != YES)
        triton_report(checker->ctx, checker->model,
                      (struct finding){NO, "ragged-input", line, .fix = "allow_ragged_batch: false"},
                      "input \"%s\" is ragged, so it must be [ -1 ] in the model, but is %s", tensor->name,
                      reported_text(checker, port));
}

/* An input that Triton itself supplies. Returns it if it has a shape to compare. */
static const struct port *feed(struct checker *checker, const struct pbtxt_value *name, enum dtype dtype, size_t line)
{
    struct port *port = find_port(checker, &checker->inputs, name ? name->string : "", name ? name->line : line);
    if (port)
        port->fed = true;
    return port && check_dtype(checker, port, dtype, line) ? port : NULL;
}

static void check_control(struct checker *checker, const struct pbtxt_value *input, const struct pbtxt_value *control)
{
    const struct port *port = feed(checker, pbtxt_member(input, "name"), triton_control_dtype(control), control->line);
    triton_sizes sizes = port ? without_batch(checker, port->sizes) : (triton_sizes){0};
    if (port && (sizes.count != 1 || sizes.items[0] != 1))
        triton_report(checker->ctx, checker->model, (struct finding){NO, "control-shape", input->line},
                      "the sequence control \"%s\" must be %s in the model, but is %s", port->entry->name,
                      checker->signature->max_batch_size ? "[ -1, 1 ]" : "[ 1 ]", reported_text(checker, port));
}

/* Triton counts a batch input once, however many targets it has. */
static void check_supplied_inputs(struct checker *checker)
{
    struct context *ctx = checker->ctx;
    pbtxt_values batch_inputs = pbtxt_members(ctx, checker->model->config, "batch_input");
    pbtxt_values inputs = triton_sequence_list(ctx, checker->model, "control_input");
    pbtxt_values states = triton_sequence_list(ctx, checker->model, "state");
    checker->fed_count += batch_inputs.count + states.count;
    for (size_t i = 0; i < batch_inputs.count; i++) {
        pbtxt_values targets = pbtxt_members(ctx, batch_inputs.items[i], "target_name");
        for (size_t k = 0; k < targets.count; k++)
            feed(checker, targets.items[k], triton_read_dtype(batch_inputs.items[i]),
                 pbtxt_line(batch_inputs.items[i], "data_type"));
    }
    for (size_t i = 0; i < inputs.count; i++) {
        pbtxt_values controls = pbtxt_members(ctx, inputs.items[i], "control");
        checker->fed_count += controls.count;
        for (size_t k = 0; k < controls.count; k++)
            check_control(checker, inputs.items[i], controls.items[k]);
    }
    for (size_t i = 0; i < states.count; i++) {
        const struct pbtxt_value *state = states.items[i];
        size_t line = pbtxt_line(state, "data_type");
        feed(checker, pbtxt_member(state, "input_name"), triton_read_dtype(state), line);
        const struct port *output =
            find_port(checker, &checker->outputs, pbtxt_string(state, "output_name"), pbtxt_line(state, "output_name"));
        if (output)
            check_dtype(checker, output, triton_read_dtype(state), line);
    }
}

static void report_unfed(struct checker *checker, const struct port *port)
{
    const char *fix = !is_servable(port) ? NULL
                                         : formatted(checker->ctx, "input { name: \"%s\" data_type: %s %s }",
                                                     port->entry->name, dtype_name_in(port->dtype, NAMING_TRITON),
                                                     dims_setting(checker, without_batch(checker, port->sizes)));
    triton_report(checker->ctx, checker->model,
                  (struct finding){NO, "input-missing", pbtxt_line(checker->model->config, "input"), .fix = fix},
                  "%s takes the input \"%s\", which the config does not list", checker->file, port->entry->name);
}

static void check_inputs(struct checker *checker)
{
    struct triton_model *model = checker->model;
    for (size_t i = 0; i < checker->signature->inputs.list.count; i++)
        check_input(checker, &checker->signature->inputs.list.items[i]);
    check_supplied_inputs(checker);
    for (size_t i = 0; i < checker->inputs.list.count; i++)
        if (!checker->inputs.list.items[i]->fed)
            report_unfed(checker, checker->inputs.list.items[i]);
    if (checker->fed_count != checker->inputs.list.count && !triton_fails_since(model, 0))
        triton_report(checker->ctx, model,
                      (struct finding){NO, "input-count", pbtxt_line(model->config, "input"),
                                       .fix = "list each input once, and no control or state among them"},
                      "the config's inputs, batch inputs, controls and states number %zu, but %s takes %zu",
                      checker->fed_count, checker->file, checker->inputs.list.count);
}

/* ---- Outputs ---- */

static void check_outputs(struct checker *checker)
{
    struct table scattered = triton_scattered_outputs(checker->ctx, checker->model);
    for (size_t i = 0; i < checker->signature->outputs.list.count; i++) {
        const struct triton_tensor *tensor = &checker->signature->outputs.list.items[i];
        const struct port *port =
            find_port(checker, &checker->outputs, tensor->name, pbtxt_line(tensor->source, "name"));
        if (port && check_dtype(checker, port, tensor->dtype, pbtxt_line(tensor->source, "data_type")) &&
            tensor->sound && !table_get_name(checker->ctx, &scattered, tensor->name))
            check_shape(checker, port, tensor);
    }
}

/* ---- The whole ---- */

/* A library of operators may add any kernel, so with one nothing is refused for certain. */
static const char *implied_runtime(struct context *ctx, const struct triton_model *model)
{
    if (pbtxt_member(pbtxt_member(model->config, "model_operations"), "op_library_filename"))
        return NULL;
    return triton_must_use_cpu(ctx, model) ? "onnxruntime-cpu" : "onnxruntime-cuda";
}

/* What ONNX Runtime refuses to load, though the graph may be sound. */
static void check_session(struct checker *checker, struct model *onnx, const struct behaviour *open)
{
    struct context *ctx = checker->ctx;
    finding_vector unmet = {0};
    onnx->runtime = onnx->runtime ? onnx->runtime : implied_runtime(ctx, checker->model);
    const char *needs = behaviour_loads(ctx, onnx, open, &unmet);
    triton_report_graph(ctx, &(struct triton_request){checker->model, .context = ""}, checker->file, &unmet);
    if (needs && findings_verdict(&unmet) != NO)
        triton_report(ctx, checker->model, (struct finding){YES, "needs-runtime"}, "%s needs %s", checker->file, needs);
    const struct variable *mistyped = session_mistyped(ctx, &model_program(ctx, onnx)->graph);
    if (mistyped)
        triton_report(ctx, checker->model, (struct finding){NO, RULE_DECLARED_TYPE, .fix = "export the model again"},
                      "%s declares \"%s\" as %s, but it is %s, so ONNX Runtime refuses the file", checker->file,
                      mistyped->name, dtype_name(mistyped->declared->tensor.dtype),
                      dtype_name(mistyped->value->tensor.dtype));
}

static bool are_sound(const struct triton_tensors *tensors)
{
    bool sound = true;
    for (size_t i = 0; i < tensors->list.count; i++)
        sound &= tensors->list.items[i].sound;
    return sound;
}

static bool loads(struct checker *checker, struct model *onnx, const struct behaviour *open)
{
    struct context *ctx = checker->ctx;
    const struct pbtxt_value *graph = pbtxt_member(pbtxt_member(checker->model->config, "optimization"), "graph");
    add_ports(checker, &checker->inputs, &onnx->interface.inputs, false, NULL);
    add_ports(checker, &checker->inputs, &onnx->interface.overridable, true, NULL);
    add_ports(checker, &checker->outputs, &onnx->interface.outputs, false,
              session_outputs(ctx, onnx, open, pbtxt_number(graph, "level") != LEVEL_UNOPTIMISED));
    if (!fill_config(checker))
        return false;
    triton_check_signature(ctx, checker->model, checker->signature);
    check_inputs(checker);
    check_outputs(checker);
    return !has_failed(checker) && are_sound(&checker->signature->inputs) && are_sound(&checker->signature->outputs);
}

/* A file's two walks may each take as much work as a request of its own, however many files came before. */
static void renew_budget(struct context *ctx)
{
    ctx->work_left = greater(ctx->work_left, ctx->work_allowed);
}

void triton_check_onnx(struct context *ctx, struct triton_model *model, struct triton_version *version)
{
    struct checker checker = {
        ctx, model, &version->signature, version->file, .inputs.noun = "input", .outputs.noun = "output"};
    renew_budget(ctx);
    struct behaviour open = behaviour_when_open(ctx, version->onnx, 0);
    struct triton_request request = {model, .context = ""};
    check_session(&checker, version->onnx, &open);
    checker.first_finding = model->findings.count;
    if (!loads(&checker, version->onnx, &open) || behaviour_runs(&open) == NO) {
        struct model_call call = call_of_names(ctx, model_opening(ctx, version->onnx), NULL);
        struct summary summary = summarise(ctx, version->onnx, &call, &open);
        triton_report_graph(ctx, &request, version->file, &summary.findings);
    } else {
        request.batch = triton_batch(ctx, version->signature.max_batch_size);
        renew_budget(ctx);
        triton_serve(ctx, model, version, &request);
        version->answers = !has_failed(&checker);
    }
    if (version->signature.whole)
        triton_check_warmup(ctx, model, version);
}
