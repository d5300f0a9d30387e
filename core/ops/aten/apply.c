/* ops/aten/apply.c: what happens around every rule: the device and the dtype before, and writing in place after. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

#include <stdio.h>

static const char *const role_names[ROLE_COUNT] = {
    [ROLE_BIAS] = "bias",
    [ROLE_CEIL_MODE] = "ceil_mode",
    [ROLE_DEVICE] = "device",
    [ROLE_DILATION] = "dilation",
    [ROLE_DIM] = "dim",
    [ROLE_DTYPE] = "dtype",
    [ROLE_GROUPS] = "groups",
    [ROLE_KEEPDIM] = "keepdim",
    [ROLE_KERNEL_SIZE] = "kernel_size",
    [ROLE_LAYOUT] = "layout",
    [ROLE_MEMORY_FORMAT] = "memory_format",
    [ROLE_OUTPUT_PADDING] = "output_padding",
    [ROLE_PADDING] = "padding",
    [ROLE_REDUCTION] = "reduction",
    [ROLE_RUNNING_MEAN] = "running_mean",
    [ROLE_RUNNING_VAR] = "running_var",
    [ROLE_SIZE] = "size",
    [ROLE_STRIDE] = "stride",
    [ROLE_TRAINING] = "training",
    [ROLE_TRANSPOSED] = "transposed",
    [ROLE_WEIGHT] = "weight",
};

/* ---- Devices ---- */

/* The tensors seen so far. One of rank 0 on the CPU may join tensors on any device, as a number does. */
struct devices {
    const struct tensor *anchor; /* the first that cannot move and whose device is known */
    bool unknown, movable;
};

static void meet_device(struct step *step, struct devices *devices, const struct tensor *tensor, bool may_stay_on_cpu)
{
    if (tensor->weak && !tensor->device && !tensor->rank)
        return;
    if (!tensor->device) {
        devices->unknown = true;
    } else if (on_cpu(tensor) && may_stay_on_cpu) {
        devices->movable = true;
    } else if (!devices->anchor) {
        devices->anchor = tensor;
    } else {
        const struct tensor *anchor = devices->anchor;
        EXPECT(step, may_be_one_device(anchor->device, tensor->device),
               "%N is on %s, but %N is on %s; move one of them with to()", anchor, anchor->device, tensor,
               tensor->device);
    }
}

static const char *common_device(struct step *step, const struct aten_operation *operation)
{
    if (operation->row->flags & ANY_DEVICES)
        return tensor_argument(step, 0)->device;
    struct devices devices = {0};
    for (size_t index = 0; index < step->count; index++) {
        const struct value *value = step->arguments[index];
        if (value->kind == VALUE_TENSOR) {
            bool written = operation->operation.signature->parameters[index].writes;
            meet_device(step, &devices, tensor_argument(step, index), !value->tensor.rank && !written);
        }
        for (size_t item = 0; value->kind == VALUE_LIST && item < value->count; item++)
            if (value->items[item]->kind == VALUE_TENSOR)
                meet_device(step, &devices, &value->items[item]->tensor, operation->row->flags & CPU_INDICES);
    }
    if (devices.anchor)
        return devices.anchor->device;
    return devices.unknown ? NULL : "cpu";
}

static const char *result_device(struct step *step, const struct aten_operation *operation)
{
    const struct value *layout = argument(step, operation->positions[ROLE_LAYOUT]);
    if (layout->kind == VALUE_STRING && strcmp(layout->string, "strided") != 0)
        cannot_tell(step, "only strided tensors have rules, and layout is %V", layout);
    const struct value *device = argument(step, operation->positions[ROLE_DEVICE]);
    if (device->kind == VALUE_NONE)
        return common_device(step, operation);
    return device->kind == VALUE_STRING ? device->string : NULL;
}

/* ---- Writing into an argument ---- */

void need_no_overlap(struct step *step, const struct tensor *target)
{
    for (int axis = 0; target->strides && axis < target->rank; axis++)
        if (dim_is(target->strides[axis], 0) && !dim_is(element_count(step, target), 0))
            need_that(step, target->shape[axis], AT_MOST, dim_of(1),
                      "%N is written to, but the %D elements along its axis %d share their memory; clone it first",
                      target, target->shape[axis], axis);
}

static void need_writable(struct step *step, const struct tensor *target, const struct tensor *result)
{
    need_castable(step, result->dtype, target);
    if (!(call_of(step)->operation->row->flags & SHARED_WRITES))
        need_no_overlap(step, target);
}

/* Takes back the one result that the rule emitted. */
static const struct value *retract(struct step *step)
{
    step->outputs.count = 0;
    return step->outputs.items[0];
}

static void write_in_place(struct step *step)
{
    const struct value *result = retract(step);
    const struct tensor *self = tensor_argument(step, 0), *computed = &result->tensor;
    if (result != argument(step, 0)) {
        EXPECT(step, computed->rank == self->rank, "the result %T does not fit in %N, which is %T", computed, self,
               self);
        for (int axis = 0; axis < self->rank; axis++)
            need_that(step, computed->shape[axis], EQUAL, self->shape[axis],
                      "the result has size %D at axis %d, but is written into %N, which has size %D",
                      computed->shape[axis], axis, self, self->shape[axis]);
        need_writable(step, self, computed);
    }
    struct value *written = emit_view(step, *self, self);
    if (result != argument(step, 0)) {
        written->positions = result->positions;
        written->curve = result->tensor.dtype == self->dtype ? result->curve : NULL;
        written->computed = result->computed;
    }
}

/* An `out` of another shape is resized, and then takes the result's strides. */
static void write_out(struct step *step, const struct tensor *out)
{
    struct tensor result = retract(step)->tensor;
    enum truth fits = shapes_agree(step, &result, out);
    bool casts = (call_of(step)->operation->row->flags & CAST_OUT) == CAST_OUT;
    if (!casts && out->dtype != result.dtype)
        cannot_tell(step, "it is not known whether this operator stores %Y in %N, which is %Y", result.dtype, out,
                    out->dtype);
    if (!casts && fits != NO && !is_contiguous(step, out))
        cannot_tell(step, "it is not known whether this operator takes an %N that is not contiguous", out);
    if (fits == YES)
        need_writable(step, out, &result);
    else
        need_castable(step, result.dtype, out);
    bool keeps_strides = fits == NO && (casts || is_contiguous(step, &result));
    result.dtype = out->dtype;
    result.strides = fits == YES ? out->strides : keeps_strides ? result.strides : NULL;
    emit_view(step, result, out);
}

/* ---- The whole ---- */

static void apply(struct step *step)
{
    const struct aten_operation *operation = step->operation->row;
    struct aten_call *call = NEW(step->ctx, struct aten_call, 1);
    call->operation = operation;
    step->notes = call;
    emit_if_partial(step, call);
    call->device = result_device(step, operation);
    bool has_out = operation->form == FORM_OUT;
    step->count -= has_out; /* a rule sees the arguments of the plain form */
    settle_dtypes(step, call);
    operation->row->rule(step);
    step->keeps_origin = true;
    aten_need_kernel(step);
    aten_check_scalars(step);
    if (operation->check_elements)
        operation->check_elements(step);
    if (operation->positions_row)
        aten_follow_positions(step, operation->positions_row);
    step->count += has_out;
    if (operation->writes_result)
        write_in_place(step);
    else if (has_out)
        write_out(step, tensor_argument(step, step->count - 1));
}

bool schema_is_among(const char *schema, const char *names)
{
    char name[64];
    snprintf(name, sizeof name, " %.*s ", (int)strcspn(schema, ".("), schema);
    return strstr(names, name);
}

void aten_prepare(struct aten_operation *operation)
{
    const struct signature *signature = operation->operation.signature;
    operation->operation.apply = apply;
    operation->positions_row = aten_position_row(operation->row->schema);
    operation->check_elements = aten_element_check(operation->row->schema);
    operation->kernel_gap = aten_kernel_gap(operation->row->schema);
    operation->writes_result = signature->parameters[0].writes && !(operation->row->flags & RESHAPES) &&
                               !strstr(operation->row->schema, "(Tensor(a) self");
    memset(operation->positions, (int)signature->parameter_count, sizeof operation->positions);
    for (size_t index = 0; index < signature->parameter_count; index++) {
        const struct parameter *parameter = &signature->parameters[index];
        for (enum role role = 0; role < ROLE_COUNT; role++)
            if (strcmp(parameter->name, role_names[role]) == 0)
                operation->positions[role] = (uint8_t)index;
        if (index < MOST_CONVERTED)
            operation->conversions[index] = aten_conversion(operation->row->schema, parameter->name);
        if (is_operand(parameter))
            operation->operands |= (uint32_t)1 << index;
    }
}
