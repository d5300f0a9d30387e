/* ops/aten/metadata.c: operators that give a number or a boolean about a tensor, or assert one. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/rules/positions.h"
#include "tensor/layout.h"

static void emit_integer(struct step *step, struct dim integer)
{
    emit(step, value_int(step->ctx, integer));
}

static void size(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    emit_integer(step, self->shape[axis_argument(step, 1, self->rank)]);
}

static void stride(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    int axis = axis_argument(step, 1, self->rank);
    emit_integer(step, self->strides ? self->strides[axis] : any_size(step));
}

static void numel(struct step *step)
{
    emit_integer(step, element_count(step, tensor_argument(step, 0)));
}

static void rank(struct step *step)
{
    emit_integer(step, dim_of(tensor_argument(step, 0)->rank));
}

/* A type does not hold it. */
static void storage_offset(struct step *step)
{
    emit_integer(step, any_size(step));
}

static void contiguity(struct step *step)
{
    int format = format_argument(step, FORMAT_CONTIGUOUS);
    enum memory_format asked = format == FORMAT_PRESERVE ? FORMAT_CONTIGUOUS : (enum memory_format)format;
    emit(step, value_bool(tensor_is_contiguous(step->ctx, tensor_argument(step, 0), asked)));
}

static void first_element(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_filled(step, self, 0);
    const struct positions *known = positions_of(step, argument(step, 0));
    if (known && dim_same(known->least, known->most))
        emit(step, self->dtype == DTYPE_BOOL
                       ? value_condition(step->ctx, (struct condition){1, {test_of(step, known->least)}})
                       : value_int(step->ctx, known->least));
    else if (self->dtype == DTYPE_BOOL)
        emit(step, value_bool(UNKNOWN));
    else if (dtype_among(self->dtype, INTEGERS))
        emit_integer(step, dim_fresh(step->ctx, (struct range){INT64_MIN, INT64_MAX}));
    else if (dtype_among(self->dtype, FLOATS))
        emit(step, value_float(step->ctx, real_unknown()));
    else
        emit(step, value_copy(step->ctx, (struct value){.kind = VALUE_COMPLEX}));
}

static void item(struct step *step)
{
    need_element_count(step, tensor_argument(step, 0), dim_of(1));
    first_element(step);
}

static void is_nonzero(struct step *step)
{
    need_element_count(step, tensor_argument(step, 0), dim_of(1));
    emit(step, value_bool(UNKNOWN));
}

static void assert_metadata(struct step *step)
{
    const struct tensor *tensor = tensor_argument(step, 0);
    if (given(step, 1)) {
        struct tensor wanted = shape_argument(step, 1);
        need_sizes(step, tensor, shape_of(&wanted));
    }
    need_dtype(step, tensor, call_of(step)->dtype);
    const char *device = call_of(step)->device;
    EXPECT(step, !device || !tensor->device || may_be_one_device(device, tensor->device),
           "%N must be on %s, but is on %s", tensor, device, tensor->device);
    if (!given(step, 2))
        return;
    struct dims strides = dims_argument(step, 2);
    EXPECT(step, strides.count == tensor->rank, "%A has %d entries, but %N is %T", 2, strides.count, tensor, tensor);
    if (!tensor->strides && tensor->rank)
        cannot_tell(step, "the strides of %N are not known", tensor);
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!dim_is(tensor->shape[axis], 1))
            need_that(step, tensor->strides[axis], EQUAL, strides.items[axis], "stride %d of %N must be %D, but is %D",
                      axis, tensor, strides.items[axis], tensor->strides[axis]);
}

const struct aten_row aten_metadata[] = {
    {"sym_size.int(Tensor self, int dim) -> SymInt", size, AS_FIRST, STORED},
    {"size.int(Tensor self, int dim) -> int", size, AS_FIRST, STORED},
    {"sym_stride.int(Tensor self, int dim) -> SymInt", stride, AS_FIRST, STORED},
    {"sym_numel(Tensor self) -> SymInt", numel, AS_FIRST, STORED},
    {"numel(Tensor self) -> int", numel, AS_FIRST, STORED},
    {"dim(Tensor self) -> int", rank, AS_FIRST, STORED},
    {"sym_storage_offset(Tensor self) -> SymInt", storage_offset, AS_FIRST, STORED},
    {"sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> SymBool", contiguity, AS_FIRST, STORED},
    {"_local_scalar_dense(Tensor self) -> Scalar", first_element, AS_FIRST, COMPUTED},
    {"item(Tensor self) -> Scalar", item, AS_FIRST, COMPUTED},
    {"is_nonzero(Tensor self) -> bool", is_nonzero, AS_FIRST, COMPUTED},
    {"_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? dtype=None, *, "
     "Device? device=None, Layout? layout=None) -> ()",
     assert_metadata, AS_FIRST, STORED},
    {0},
};
