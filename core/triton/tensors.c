/* triton/tensors.c: a config's inputs and outputs, and the rules for them that need no model file. */
#include "triton/rules.h"

#include "base/text.h"

/* ---- Sizes ---- */

bool triton_sizes_agree(triton_sizes a, triton_sizes b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (a.items[i] != b.items[i] && a.items[i] >= 0 && b.items[i] >= 0)
            return false;
    return a.count == b.count;
}

bool triton_sizes_fixed(triton_sizes sizes)
{
    FOR_EACH (const int64_t, size, &sizes)
        if (*size < 0)
            return false;
    return true;
}

triton_sizes triton_with_first(struct context *ctx, int64_t first, triton_sizes sizes)
{
    triton_sizes all = {0};
    PUSH(ctx, &all, first);
    for (size_t i = 0; i < sizes.count; i++)
        PUSH(ctx, &all, sizes.items[i]);
    return all;
}

triton_sizes triton_sizes_of(struct context *ctx, const struct type *type)
{
    triton_sizes sizes = {0};
    for (int axis = 0; type->kind == KIND_TENSOR && axis < type->tensor.rank; axis++) {
        struct dim dim = type->tensor.shape[axis];
        PUSH(ctx, &sizes, dim_is_static(dim) ? dim.value : TRITON_ANY_SIZE);
    }
    return sizes;
}

triton_sizes triton_reshape(struct context *ctx, triton_sizes sizes, triton_sizes from, triton_sizes to)
{
    triton_sizes result = {0};
    for (size_t i = 0, next = 0; i < to.count; i++) {
        bool open = to.items[i] == TRITON_ANY_SIZE;
        while (open && next < from.count && from.items[next] != TRITON_ANY_SIZE)
            next++;
        PUSH(ctx, &result, open && next < from.count ? sizes.items[next++] : to.items[i]);
    }
    return result;
}

const char *triton_dims_setting(struct context *ctx, triton_sizes sizes, bool batched)
{
    if (sizes.count)
        return formatted(ctx, "dims: %s", triton_sizes_text(ctx, sizes, false));
    return batched ? "dims: [ 1 ] reshape: { shape: [ ] }" : "dims: [ 1 ]";
}

/* ---- One tensor ---- */

static const char *subject_of(struct context *ctx, const struct triton_tensor *tensor)
{
    return formatted(ctx, "%s \"%s\"", tensor->source->field->name, tensor->name);
}

static void check_sizes(struct context *ctx, struct triton_model *model, const char *subject, triton_sizes sizes,
                        const char *field, size_t line)
{
    triton_sizes corrected = {0};
    bool sound = true;
    for (size_t i = 0; i < sizes.count; i++) {
        sound &= sizes.items[i] > 0 || sizes.items[i] == TRITON_ANY_SIZE;
        PUSH(ctx, &corrected, sizes.items[i] > 0 ? sizes.items[i] : TRITON_ANY_SIZE);
    }
    if (sound)
        return;
    const char *fix = formatted(ctx, "%s: %s", field, triton_sizes_text(ctx, corrected, false));
    triton_report(ctx, model, (struct finding){NO, "size-invalid", line, .fix = fix},
                  "%s has the %s %s; a size is positive, or -1 for any", subject, field,
                  triton_sizes_text(ctx, sizes, false));
}

/* The product of each stretch between the -1s; one that overflows is INT64_MAX. */
static triton_sizes stretches(struct context *ctx, triton_sizes sizes)
{
    triton_sizes products = {0};
    PUSH(ctx, &products, 1);
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t *last = &products.items[products.count - 1];
        if (sizes.items[i] == TRITON_ANY_SIZE)
            PUSH(ctx, &products, 1);
        else if (__builtin_mul_overflow(*last, sizes.items[i], last))
            *last = INT64_MAX;
    }
    return products;
}

static void check_reshape(struct context *ctx, struct triton_model *model, const struct triton_tensor *tensor)
{
    triton_sizes before = stretches(ctx, tensor->dims), after = stretches(ctx, tensor->reshaped);
    if (triton_sizes_equal(before, after))
        return;
    const char *reshaped = triton_sizes_text(ctx, tensor->reshaped, false);
    const char *fix = formatted(ctx, "dims: %s", tensor->reshaped.count ? reshaped : "[ 1 ]");
    triton_report(ctx, model,
                  (struct finding){NO, "reshape-invalid", pbtxt_line(tensor->source, "reshape"), .fix = fix},
                  "%s cannot be reshaped from %s to %s: they differ in %s", subject_of(ctx, tensor),
                  triton_sizes_text(ctx, tensor->dims, false), reshaped,
                  before.count != after.count ? "how many sizes are -1"
                  : before.count == 1         ? "their number of elements"
                                              : "the product of the sizes before or after a -1");
}

/* The rules that no backend's filling in can mend. */
static void check_written(struct context *ctx, struct triton_model *model, const struct triton_tensor *tensor)
{
    const struct pbtxt_value *source = tensor->source;
    const char *subject = subject_of(ctx, tensor);
    size_t before = model->findings.count;
    if (!*tensor->name)
        triton_report(ctx, model, (struct finding){NO, "tensor-incomplete", source->line}, "an %s has no name",
                      source->field->name);
    check_sizes(ctx, model, subject, tensor->dims, "dims", pbtxt_line(source, "dims"));
    if (pbtxt_member(source, "reshape"))
        check_sizes(ctx, model, subject, tensor->reshaped, "shape", pbtxt_line(source, "reshape"));
    if (pbtxt_member(source, "reshape") && tensor->dims.count && model->findings.count == before)
        check_reshape(ctx, model, tensor);
    if (pbtxt_number(source, "format") && tensor->dims.count && tensor->dims.count != 3)
        triton_report(
            ctx, model, (struct finding){NO, "format-rank", pbtxt_line(source, "format"), .fix = "format: FORMAT_NONE"},
            "%s has %s, which needs 3 dims, not %zu", subject, pbtxt_string(source, "format"), tensor->dims.count);
}

static void check_tensorrt_settings(struct context *ctx, struct triton_model *model, const struct triton_tensor *tensor)
{
    static const struct {
        const char *name;
        size_t rank; /* 0 for any */
    } settings[] = {{"is_shape_tensor"}, {"is_non_linear_format_io", 3}};
    bool is_tensorrt = triton_is_tensorrt(model) != NO;
    for (size_t i = 0; i < COUNT(settings); i++) {
        const char *name = settings[i].name;
        if (!pbtxt_number(tensor->source, name))
            continue;
        struct finding finding = {NO, is_tensorrt ? "format-rank" : "tensorrt-only", pbtxt_line(tensor->source, name),
                                  .fix = formatted(ctx, "%s: false", name)};
        if (!is_tensorrt)
            triton_report(ctx, model, finding, "\"%s\" has %s, which is for TensorRT alone", tensor->name, name);
        else if (settings[i].rank && tensor->dims.count && tensor->dims.count != settings[i].rank)
            triton_report(ctx, model, finding, "\"%s\" has %s, which needs %zu dims, not %zu", tensor->name, name,
                          settings[i].rank, tensor->dims.count);
    }
}

/* ---- The lists ---- */

void triton_index(struct context *ctx, struct triton_tensors *tensors)
{
    for (size_t i = tensors->list.count; i--;)
        table_put_name(ctx, &tensors->by_name, tensors->list.items[i].name, &tensors->list.items[i]);
}

static void read_list(struct context *ctx, struct triton_model *model, const char *field,
                      struct triton_tensors *tensors)
{
    pbtxt_values values = pbtxt_members(ctx, model->config, field);
    for (size_t i = 0; i < values.count; i++) {
        const struct pbtxt_value *source = values.items[i], *reshape = pbtxt_member(source, "reshape");
        struct triton_tensor tensor = {source, pbtxt_string(source, "name"), triton_read_dtype(source)};
        tensor.dims = triton_read_sizes(ctx, source, "dims");
        tensor.reshaped = reshape ? triton_read_sizes(ctx, reshape, "shape") : tensor.dims;
        if (tensor.dims.count >= MAX_RANK || tensor.reshaped.count >= MAX_RANK)
            fail_limit(ctx, LIMIT_RANK);
        size_t before = model->findings.count;
        check_written(ctx, model, &tensor);
        tensor.sound = model->findings.count == before && tensor.dtype && tensor.dims.count;
        PUSH(ctx, &tensors->list, tensor);
    }
    triton_index(ctx, tensors);
}

void triton_read_tensors(struct context *ctx, struct triton_model *model)
{
    const struct triton_tensors *inputs = &model->listed.inputs;
    read_list(ctx, model, "input", &model->listed.inputs);
    read_list(ctx, model, "output", &model->listed.outputs);
    for (size_t at = 0; at < inputs->list.count; at++) {
        const struct triton_tensor *input = &inputs->list.items[at];
        if (*input->name && table_get_name(ctx, &inputs->by_name, input->name) != input &&
            !pbtxt_number(input->source, "optional"))
            triton_report(ctx, model, (struct finding){NO, "input-count", input->source->line, .fix = "list it once"},
                          "input \"%s\" is listed twice", input->name);
    }
}

/* ---- Once the backend has filled them in ---- */

static const char *unless_filled(const struct triton_signature *signature)
{
    return signature->whole ? "" : ", unless its backend fills that in";
}

static void check_filled(struct context *ctx, struct triton_model *model, const struct triton_signature *signature,
                         const struct triton_tensors *tensors)
{
    enum truth failing = signature->whole ? NO : UNKNOWN;
    for (size_t at = 0; at < tensors->list.count; at++) {
        const struct triton_tensor *tensor = &tensors->list.items[at];
        if (!tensor->source)
            continue;
        spend(ctx, 16);
        const char *subject = subject_of(ctx, tensor);
        struct finding incomplete = {failing, "tensor-incomplete", tensor->source->line};
        if (!tensor->dtype)
            triton_report(ctx, model, incomplete, "%s has no data_type%s", subject, unless_filled(signature));
        incomplete.fix =
            formatted(ctx, "for a scalar, %s", triton_dims_setting(ctx, (triton_sizes){0}, signature->max_batch_size));
        if (!tensor->dims.count)
            triton_report(ctx, model, incomplete, "%s has no dims%s", subject, unless_filled(signature));
        else if (!tensor->reshaped.count && !signature->max_batch_size)
            triton_report(ctx, model,
                          (struct finding){failing, "reshape-invalid", pbtxt_line(tensor->source, "reshape"),
                                           .fix = "remove the reshape, or set max_batch_size"},
                          "%s has an empty reshape, which needs batching, but max_batch_size is 0%s", subject,
                          unless_filled(signature));
        check_tensorrt_settings(ctx, model, tensor);
    }
}

/* Each `field` of each `list` must name one of the tensors. */
static void check_references(struct context *ctx, struct triton_model *model, const struct triton_signature *signature,
                             const char *list, const char *field, const struct triton_tensors *tensors)
{
    pbtxt_values items = pbtxt_members(ctx, model->config, list);
    for (size_t i = 0; i < items.count; i++) {
        pbtxt_values names = pbtxt_members(ctx, items.items[i], field);
        for (size_t k = 0; k < names.count; k++)
            if (!table_get_name(ctx, &tensors->by_name, names.items[k]->string))
                triton_report(ctx, model,
                              (struct finding){signature->whole ? NO : UNKNOWN, "tensor-unknown", names.items[k]->line},
                              "%s has the %s \"%s\", which the config does not list%s", list, field,
                              names.items[k]->string, unless_filled(signature));
    }
}

void triton_check_signature(struct context *ctx, struct triton_model *model, const struct triton_signature *signature)
{
    check_filled(ctx, model, signature, &signature->inputs);
    check_filled(ctx, model, signature, &signature->outputs);
    check_references(ctx, model, signature, "batch_input", "source_input", &signature->inputs);
    check_references(ctx, model, signature, "batch_output", "source_input", &signature->inputs);
    check_references(ctx, model, signature, "batch_output", "target_name", &signature->outputs);
}
