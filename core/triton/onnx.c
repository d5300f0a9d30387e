/* triton/onnx.c: what Triton's ONNX Runtime backend asks of a config when it loads a model. */
#include "triton/triton.h"

#include "base/suggest.h"
#include "types/print.h"

#include <inttypes.h>

/* What Triton makes of max_batch_size 0 when it fills in a config, unless the server is told otherwise. */
enum { FILLED_BATCH_SIZE = 4 };

struct port {
    const struct entry *entry;
    const struct tensor *tensor; /* NULL if it is of another kind */
    triton_sizes sizes;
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
    const char *file;
    struct ports inputs, outputs;
    size_t fed_count; /* as Triton counts them */
};

static void add_ports(struct context *ctx, struct ports *ports, const entry_vector *entries, bool overridable)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        struct port *port = NEW(ctx, struct port, 1);
        *port = (struct port){entry, entry->type->kind == KIND_TENSOR ? &entry->type->tensor : NULL,
                              .overridable = overridable};
        for (int axis = 0; port->tensor && axis < port->tensor->rank; axis++) {
            struct dim dim = port->tensor->shape[axis];
            PUSH(ctx, &port->sizes, dim_is_static(dim) ? dim.value : TRITON_ANY_SIZE);
        }
        if (!table_put_name(ctx, &ports->by_name, entry->name, port) && !overridable)
            PUSH(ctx, &ports->list, port);
    }
}

/* Whether the file gives the port a dtype and a rank that Triton can serve. */
static bool is_plain(const struct port *port)
{
    return port->tensor && port->tensor->rank != RANK_UNKNOWN && dtype_name_in(port->tensor->dtype, NAMING_TRITON);
}

static bool can_batch(const struct port *port)
{
    return port->sizes.count && port->sizes.items[0] == TRITON_ANY_SIZE;
}

static triton_sizes without_batch(const struct checker *checker, triton_sizes sizes)
{
    if (checker->model->max_batch_size && sizes.count)
        return (triton_sizes){sizes.items + 1, sizes.count - 1};
    return sizes;
}

/* The settings that give the model these sizes, once the batch is taken off. */
static const char *dims_setting(const struct checker *checker, triton_sizes sizes)
{
    if (sizes.count)
        return formatted(checker->ctx, "dims: %s", triton_sizes_text(checker->ctx, sizes, false));
    return checker->model->max_batch_size ? "dims: [ 1 ] reshape: { shape: [ ] }" : "dims: [ 1 ]";
}

/* ---- The model alone, and what Triton fills in from it ---- */

static void check_kinds(struct checker *checker, const struct ports *ports)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct port *port = ports->list.items[i];
        if (port->tensor || port->entry->type->kind == KIND_ANY)
            continue;
        triton_report(checker->ctx, checker->model,
                      (struct finding){NO, "not-a-tensor", .fix = "export the model with tensors alone"},
                      "%s \"%s\" of %s is %s, and Triton serves only tensors", ports->noun, port->entry->name,
                      checker->file, type_text(checker->ctx, port->entry->type));
    }
}

static const struct port *first_unbatchable(const struct ports *ports)
{
    for (size_t i = 0; i < ports->list.count; i++)
        if (!can_batch(ports->list.items[i]))
            return ports->list.items[i];
    return NULL;
}

static void report_unbatchable(struct checker *checker, const struct port *port, size_t line)
{
    const char *sizes = triton_sizes_text(checker->ctx, port->sizes, false);
    const char *fix =
        formatted(checker->ctx, "max_batch_size: 0, with dims: %s; or export the model with a dynamic batch",
                  port->sizes.count ? sizes : "[ 1 ]");
    triton_report(checker->ctx, checker->model, (struct finding){NO, "batch-dimension", line, .fix = fix},
                  "max_batch_size is %" PRId64 ", so \"%s\" needs a dynamic first dimension, but %s gives it %s",
                  checker->model->max_batch_size, port->entry->name, checker->file, sizes);
}

static void fill_tensors(struct checker *checker, const struct ports *ports, struct triton_tensors *tensors)
{
    for (size_t i = 0; i < ports->list.count; i++) {
        const struct port *port = ports->list.items[i];
        struct triton_tensor tensor = {.name = port->entry->name, .sound = is_plain(port)};
        tensor.dtype = port->tensor ? port->tensor->dtype : DTYPE_UNKNOWN;
        tensor.reshaped = without_batch(checker, port->sizes);
        if (tensor.reshaped.count)
            tensor.dims = tensor.reshaped;
        else
            PUSH(checker->ctx, &tensor.dims, 1);
        PUSH(checker->ctx, &tensors->list, tensor);
    }
    triton_index(checker->ctx, tensors);
}

/* Returns false if Triton gives up. */
static bool fill_config(struct checker *checker)
{
    struct triton_model *model = checker->model;
    bool has_inputs = model->inputs.list.count || pbtxt_member(model->config, "batch_input");
    if (has_inputs && model->outputs.list.count)
        return true;
    const struct port *fixed = first_unbatchable(&checker->inputs);
    fixed = fixed ? fixed : first_unbatchable(&checker->outputs);
    if (fixed && model->max_batch_size && is_plain(fixed)) {
        report_unbatchable(checker, fixed, pbtxt_line(model->config, "max_batch_size"));
        return false;
    }
    model->batch_size_filled = !fixed && !model->max_batch_size;
    if (model->batch_size_filled)
        model->max_batch_size = FILLED_BATCH_SIZE;
    if (!has_inputs)
        fill_tensors(checker, &checker->inputs, &model->inputs);
    if (!model->outputs.list.count)
        fill_tensors(checker, &checker->outputs, &model->outputs);
    return true;
}

/* ---- One tensor ---- */

/* Reports a name that the model lacks. The model's likeliest tensor is then taken to be meant, and is not missed too.
 */
static struct port *find_port(struct checker *checker, struct ports *ports, const char *name, size_t line)
{
    enum { MOST_LISTED = 8 };
    struct context *ctx = checker->ctx;
    struct port *port = table_get_name(ctx, &ports->by_name, name);
    if (port)
        return port;
    const struct triton_tensors *listed =
        ports == &checker->inputs ? &checker->model->inputs : &checker->model->outputs;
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
    const char *name = port->entry->name;
    enum dtype found = port->tensor ? port->tensor->dtype : DTYPE_UNKNOWN;
    const char *spelling = dtype_name_in(found, NAMING_TRITON);
    if (!port->tensor && port->entry->type->kind != KIND_ANY)
        return false;
    if (found != DTYPE_UNKNOWN && !spelling)
        triton_report(ctx, checker->model,
                      (struct finding){NO, "dtype-differs", line, .fix = "cast it inside the model"},
                      "\"%s\" is %s in %s, and Triton has no such data_type", name, dtype_name(found), checker->file);
    else if (spelling && dtype != DTYPE_UNKNOWN && dtype != found)
        triton_report(ctx, checker->model,
                      (struct finding){NO, "dtype-differs", line, .fix = formatted(ctx, "data_type: %s", spelling)},
                      "\"%s\" is %s in the config, but %s in %s", name, dtype_name_in(dtype, NAMING_TRITON), spelling,
                      checker->file);
    if (found == DTYPE_UNKNOWN || port->tensor->rank == RANK_UNKNOWN)
        triton_report(ctx, checker->model,
                      (struct finding){UNKNOWN, "shape-undeclared", line, .fix = "export the model with its shapes"},
                      "%s does not declare the %s of \"%s\"", checker->file, found ? "shape" : "type", name);
    return is_plain(port);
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
    if (checker->model->batch_size_filled)
        return " (with the batch: a config that leaves out its inputs or outputs gets max_batch_size 4)";
    return checker->model->max_batch_size ? " (with the batch that max_batch_size adds)" : "";
}

static void check_shape(struct checker *checker, const struct port *port, const struct triton_tensor *tensor,
                        bool exact)
{
    struct context *ctx = checker->ctx;
    bool batched = checker->model->max_batch_size, reshaped = pbtxt_member(tensor->source, "reshape");
    size_t line = pbtxt_line(tensor->source, reshaped ? "reshape" : "dims");
    if (batched && port->sizes.count && !can_batch(port)) {
        report_unbatchable(checker, port, line);
        return;
    }
    triton_sizes nearest = nearest_sizes(checker, port, tensor->reshaped, exact);
    if (port->sizes.count ? triton_sizes_equal(nearest, tensor->reshaped) : is_all_ones(tensor->reshaped))
        return;
    const char *fix = reshaped && nearest.count ? formatted(ctx, "reshape: { shape: %s }, and dims to match",
                                                            triton_sizes_text(ctx, nearest, false))
                                                : dims_setting(checker, nearest);
    bool same_rank = port->sizes.count == tensor->reshaped.count + batched;
    triton_report(ctx, checker->model,
                  (struct finding){NO, same_rank ? "dims-differ" : "rank-differs", line, .fix = fix},
                  "%s \"%s\" is %s in the config%s, but %s in %s%s", exact ? "output" : "input", tensor->name,
                  triton_sizes_text(ctx, tensor->reshaped, batched), batch_note(checker),
                  triton_sizes_text(ctx, port->sizes, false), checker->file,
                  exact && same_rank ? "; an output must match exactly, even where the model is dynamic" : "");
}

/* ---- Inputs and outputs ---- */

static void check_optional(struct checker *checker, const struct port *port, const struct triton_tensor *tensor)
{
    bool optional = pbtxt_number(tensor->source, "optional");
    const char *fault =
        !optional            ? (port->overridable ? "has a stored value in the model, so it must be optional" : NULL)
        : !port->overridable ? "is optional, which suits only an input with a stored value in the model"
        : checker->model->max_batch_size ? "is optional, which is refused when max_batch_size is not 0"
        : pbtxt_number(tensor->source, "allow_ragged_batch") ? "is optional, which a ragged input cannot be"
                                                             : NULL;
    const char *fix = !optional ? "optional: true" : port->overridable ? "remove this input" : "optional: false";
    if (fault)
        triton_report(checker->ctx, checker->model,
                      (struct finding){NO, "optional-input", pbtxt_line(tensor->source, "optional"), .fix = fix},
                      "input \"%s\" %s", tensor->name, fault);
}

static void check_tensorrt_settings(struct checker *checker, const struct triton_tensor *tensor)
{
    static const char *const settings[] = {"is_shape_tensor", "is_non_linear_format_io"};
    for (size_t i = 0; i < COUNT(settings); i++) {
        struct finding finding = {NO, "tensorrt-only", pbtxt_line(tensor->source, settings[i])};
        if (!pbtxt_number(tensor->source, settings[i]))
            continue;
        finding.fix = formatted(checker->ctx, "%s: false", settings[i]);
        triton_report(checker->ctx, checker->model, finding, "\"%s\" has %s, which is for TensorRT alone", tensor->name,
                      settings[i]);
    }
}

static void check_input(struct checker *checker, const struct triton_tensor *tensor)
{
    check_tensorrt_settings(checker, tensor);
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
        check_shape(checker, port, tensor, false);
    else if (port->sizes.count != 1 || !can_batch(port))
        triton_report(checker->ctx, checker->model,
                      (struct finding){NO, "ragged-input", line, .fix = "allow_ragged_batch: false"},
                      "input \"%s\" is ragged, so it must be [ -1 ] in the model, but is %s in %s", tensor->name,
                      triton_sizes_text(checker->ctx, port->sizes, false), checker->file);
}

/* An input that Triton itself supplies. */
static struct port *feed(struct checker *checker, const struct pbtxt_value *owner, const char *field)
{
    struct port *port = find_port(checker, &checker->inputs, pbtxt_string(owner, field), pbtxt_line(owner, field));
    if (port)
        port->fed = true;
    checker->fed_count++;
    return port;
}

static enum dtype control_dtype(const struct pbtxt_value *control)
{
    const char *given = pbtxt_string(control, "data_type");
    return pbtxt_member(control, "int32_false_true")  ? DTYPE_INT32
           : pbtxt_member(control, "fp32_false_true") ? DTYPE_FLOAT32
           : pbtxt_member(control, "bool_false_true") ? DTYPE_BOOL
                                                      : dtype_from(NAMING_TRITON, given, strlen(given));
}

static void check_control(struct checker *checker, const struct pbtxt_value *input)
{
    const struct pbtxt_value *control = pbtxt_member(input, "control");
    const struct port *port = feed(checker, input, "name");
    if (!port || !check_dtype(checker, port, control_dtype(control), pbtxt_line(input, "control")))
        return;
    triton_sizes sizes = without_batch(checker, port->sizes);
    if (sizes.count != 1 || sizes.items[0] != 1)
        triton_report(checker->ctx, checker->model, (struct finding){NO, "control-shape", input->line},
                      "the sequence control \"%s\" must be %s in the model, but is %s in %s", port->entry->name,
                      checker->model->max_batch_size ? "[ -1, 1 ]" : "[ 1 ]",
                      triton_sizes_text(checker->ctx, port->sizes, false), checker->file);
}

static void check_supplied_inputs(struct checker *checker)
{
    struct context *ctx = checker->ctx;
    const struct pbtxt_value *config = checker->model->config, *sequence = pbtxt_member(config, "sequence_batching");
    pbtxt_values batch_inputs = pbtxt_members(ctx, config, "batch_input");
    pbtxt_values controls = pbtxt_members(ctx, sequence, "control_input"),
                 states = pbtxt_members(ctx, sequence, "state");
    for (size_t i = 0; i < batch_inputs.count; i++)
        feed(checker, batch_inputs.items[i], "target_name");
    for (size_t i = 0; i < controls.count; i++)
        check_control(checker, controls.items[i]);
    for (size_t i = 0; i < states.count; i++)
        feed(checker, states.items[i], "input_name");
}

static void report_unfed(struct checker *checker, const struct port *port)
{
    const char *fix = !is_plain(port) ? NULL
                                      : formatted(checker->ctx, "input { name: \"%s\" data_type: %s %s }",
                                                  port->entry->name, dtype_name_in(port->tensor->dtype, NAMING_TRITON),
                                                  dims_setting(checker, without_batch(checker, port->sizes)));
    triton_report(checker->ctx, checker->model,
                  (struct finding){NO, "input-missing", pbtxt_line(checker->model->config, "input"), .fix = fix},
                  "%s takes the input \"%s\", which the config does not list", checker->file, port->entry->name);
}

static void check_inputs(struct checker *checker)
{
    struct triton_model *model = checker->model;
    size_t before = model->findings.count;
    for (size_t i = 0; i < model->inputs.list.count; i++)
        check_input(checker, &model->inputs.list.items[i]);
    check_supplied_inputs(checker);
    for (size_t i = 0; i < checker->inputs.list.count; i++)
        if (!checker->inputs.list.items[i]->fed)
            report_unfed(checker, checker->inputs.list.items[i]);
    if (model->findings.count == before && checker->fed_count != checker->inputs.list.count)
        triton_report(checker->ctx, model,
                      (struct finding){NO, "input-count", pbtxt_line(model->config, "input"),
                                       .fix = "list each input once, and no control or state among them"},
                      "the config's inputs, batch inputs, controls and states number %zu, but %s takes %zu",
                      checker->fed_count, checker->file, checker->inputs.list.count);
}

static void check_outputs(struct checker *checker)
{
    struct context *ctx = checker->ctx;
    struct table scattered = {0};
    pbtxt_values batch_outputs = pbtxt_members(ctx, checker->model->config, "batch_output");
    for (size_t i = 0; i < batch_outputs.count; i++) {
        pbtxt_values names = pbtxt_members(ctx, batch_outputs.items[i], "target_name");
        for (size_t k = 0; k < names.count; k++)
            table_put_name(ctx, &scattered, names.items[k]->string, names.items[k]);
    }
    for (size_t i = 0; i < checker->model->outputs.list.count; i++) {
        const struct triton_tensor *tensor = &checker->model->outputs.list.items[i];
        check_tensorrt_settings(checker, tensor);
        const struct port *port =
            find_port(checker, &checker->outputs, tensor->name, pbtxt_line(tensor->source, "name"));
        if (port && check_dtype(checker, port, tensor->dtype, pbtxt_line(tensor->source, "data_type")) &&
            tensor->sound && !table_get_name(ctx, &scattered, tensor->name))
            check_shape(checker, port, tensor, true);
    }
}

void triton_check_onnx(struct context *ctx, struct triton_model *model, const struct interface *onnx, const char *file)
{
    struct checker checker = {ctx, model, file, .inputs.noun = "input", .outputs.noun = "output"};
    add_ports(ctx, &checker.inputs, &onnx->inputs, false);
    add_ports(ctx, &checker.inputs, &onnx->overridable, true);
    add_ports(ctx, &checker.outputs, &onnx->outputs, false);
    check_kinds(&checker, &checker.inputs);
    check_kinds(&checker, &checker.outputs);
    if (!fill_config(&checker))
        return;
    check_inputs(&checker);
    check_outputs(&checker);
}
