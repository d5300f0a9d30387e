/* ops/onnx/creation.c: operators that make a tensor from attributes, from sizes or from nothing. */
#include "graph/stored.h"
#include "ops/onnx/onnx.h"
#include "tensor/layout.h"
#include "tensor/range.h"

static const struct positions *positions_in(struct step *step, const struct stored_list *list)
{
    struct positions all = {dim_of(INT64_MAX), dim_of(INT64_MIN), .exact = true};
    struct stored_cursor *cursor = list->open(step->ctx, list);
    for (struct stored_item item; cursor->next(cursor, &item);) {
        all.least.value = lesser(item.integer, all.least.value);
        all.most.value = greater(item.integer, all.most.value);
    }
    return scratch_copy(step->ctx, &all, sizeof all);
}

/* A Constant's number or string, or its list of them. */
static void constant_from_plain(struct step *step, const char *name, const struct value *value)
{
    enum dtype dtype = strstr(name, "int") ? DTYPE_INT64 : strstr(name, "float") ? DTYPE_FLOAT32 : DTYPE_STRING;
    bool listed = value->kind == VALUE_LIST || value->kind == VALUE_SEQUENCE;
    struct dim length = listed ? length_of(value) : dim_of(1);
    struct value *output = result_typed(step, dtype, (struct dims){listed, &length});
    struct elements elements = elements_of(step->ctx, output);
    if (!elements.count && dtype == DTYPE_INT64 && value->stored && value->stored->count)
        output->positions = positions_in(step, value->stored);
    value = elements.count ? attribute(step, name) : value;
    for (int at = 0; at < elements.count; at++) {
        const struct value *item = listed ? value->items[at] : value;
        if (elements.integers)
            elements.integers[at] = item->integer;
        else
            elements.reals[at] = item->real;
    }
}

static void constant(struct step *step)
{
    size_t count = 0, last = 0;
    for (size_t i = 0; i < step->node->named_count; i++) {
        const char *name = step->node->named[i].name;
        if (step->named[i]->kind != VALUE_NONE && (name[0] == 'v' || name[0] == 's')) {
            count++;
            last = i;
        }
    }
    EXPECT(step, count == 1, "it needs exactly one attribute that holds a value, but has %zu", count);
    const struct value *value = step->named[last];
    if (value->kind == VALUE_TENSOR)
        emit(step, value);
    else
        constant_from_plain(step, step->node->named[last].name, value);
}

static void constant_of_shape(struct step *step)
{
    const struct value *fill = attribute(step, "value");
    fill = fill ? fill : &float_zero;
    WELL_FORMED(step, fill == &float_zero || (fill->tensor.rank == 1 && dim_is(fill->tensor.shape[0], 1)),
                "attribute value must have shape [1], but is %V", fill);
    result_filled(step, fill, sizes_of(step, argument(step, 0), "the shape"));
}

static int clamped_axis(int64_t axis, int rank)
{
    if (axis < 0)
        return axis < -rank ? 0 : (int)axis + rank;
    return axis < rank ? (int)axis : rank;
}

/* ONNX Runtime's optimiser takes a shape that is declared all in numbers at its word, unless its own inference refutes
 * it. It infers the shapes of later values from that one. */
static void doubt_declared_sizes(struct step *step)
{
    const struct variable *source = step->node->arguments[0].variable,
                          *misdeclared = source ? source->misdeclared : NULL;
    const struct tensor *declared = misdeclared ? &misdeclared->declared->tensor : NULL;
    for (int axis = 0; declared && axis < declared->rank; axis++) {
        struct dim size = settled(step, misdeclared->value->tensor.shape[axis]);
        if (choose(step, (struct comparison){size, NOT_EQUAL, declared->shape[axis]}) != YES)
            continue;
        leave_to_runtime(step, "%s is declared %T, and ONNX Runtime may %s here whatever it is", misdeclared->name,
                         declared, misdeclared == source ? "give that shape" : "go by that shape");
        return;
    }
}

static void shape(struct step *step)
{
    const struct tensor *input = any_tensor(step, 0);
    if (input->rank == RANK_UNKNOWN) {
        result_of_rank(step, 1);
        return;
    }
    int start = clamped_axis(int_attribute(step, "start", 0), input->rank);
    int end = clamped_axis(int_attribute(step, "end", input->rank), input->rank);
    result_sizes(step, DTYPE_INT64, end > start ? (struct dims){end - start, input->shape + start} : (struct dims){0});
    doubt_declared_sizes(step);
}

static void size(struct step *step)
{
    const struct tensor *input = any_tensor(step, 0);
    result_number(step, input->rank == RANK_UNKNOWN ? any_size(step) : element_count(step, input));
}

/* The kernel takes lists of one element. ONNX Runtime's inference does not, where it knows all three numbers. */
static void range(struct step *step)
{
    bool stored = true, known = true, listed = false;
    for (size_t i = 0; i < 3; i++) {
        stored &= is_stored_input(step, i);
        known &= argument(step, i)->integers && dim_is_static(*argument(step, i)->integers);
        listed |= is_stored_input(step, i) && any_tensor(step, i)->rank;
    }
    for (size_t i = 0; stored && i < 3; i++)
        need_scalar_if_stored(step, i);
    result_range(step);
    if (known && listed)
        cannot_tell(step, "a constant of it has rank 1, which ONNX Runtime refuses if the inputs' sizes are fixed");
}

static void eye_like(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_typed(step, dtype_attribute(step, "dtype", input->dtype), shape_of(input));
}

static void random_tensor(struct step *step)
{
    result_typed(step, dtype_attribute(step, "dtype", DTYPE_FLOAT32),
                 sizes_of(step, attribute(step, "shape"), "shape"));
}

static void multinomial(struct step *step)
{
    struct dim batch = tensor_argument(step, 0)->shape[0], samples = positive_attribute(step, "sample_size", 1);
    result_typed(step, dtype_attribute(step, "dtype", DTYPE_INT32), DIMS(batch, samples));
}

#define ANYTHING "T: plain bfloat16@13 " NARROW_SINCE(19)
#define REAL "T: floats bfloat16@22"

/* clang-format off */
const struct schema_row onnx_creation[] = {
    /* Only floats were allowed before opset 9, but exporters wrote integers then, and ONNX Runtime takes them. */
    {"Constant", "-> output:T", ANYTHING,
     "value:tensor sparse_value:tensor@11 value_int:int@12 value_ints:ints@12 value_float:float@12 "
     "value_floats:floats@12 value_string:string@12 value_strings:strings@12", constant},
    {"ConstantOfShape@9", "input:int64(1) -> output:T", "T: numbers bool bfloat16@20 " NARROW_SINCE(20), "value:tensor",
     constant_of_shape},
    {"Shape", "data:T -> shape:int64", ANYTHING, "start:int@15 end:int@15", shape},
    {"Size", "data:T -> size:int64", ANYTHING, "", size},
    {"Range@11", "start:T(one) limit:T(one) delta:T(one) -> output:T", "T: float32 float64 int16 index", "", range},
    {"EyeLike@9", "input:T(2) -> output:U", "T: numbers bool bfloat16@22 U: numbers bool bfloat16@22", "dtype:int k:int",
     eye_like},
    {"RandomNormal", "-> output:T", REAL, "shape:ints! dtype:int seed:float mean:float scale:float", random_tensor},
    {"RandomUniform", "-> output:T", REAL, "shape:ints! dtype:int seed:float low:float high:float", random_tensor},
    {"Multinomial@7", "input:T(2)^ -> output:index", REAL, "dtype:int seed:float sample_size:int", multinomial},
    {0},
};
/* clang-format on */
