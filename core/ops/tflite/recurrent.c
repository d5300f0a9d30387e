/* ops/tflite/recurrent.c: fused recurrent layers. Their states are stored in the file, and are never resized. */
#include "ops/tflite/tflite.h"

/* The input of one step, or of a sequence of them. */
struct steps {
    const struct tensor *input;
    struct dim batch, width;
};

static struct steps steps_in(struct step *step, size_t index)
{
    const struct tensor *input = tensor_argument(step, index);
    need_rank(step, input, 2, 3);
    return (struct steps){input, input->shape[input->rank == 3 && option_is_set(step, "time_major")], last_size(input)};
}

static const struct tensor *matrix_at(struct step *step, size_t index)
{
    const struct tensor *matrix = tensor_argument(step, index);
    need_rank(step, matrix, 2, 2);
    return matrix;
}

/* Needs weights, if they are given, to make `rows` numbers of `columns`, and counts them for each step. */
static void need_weights(struct step *step, struct steps steps, size_t index, struct dim rows, struct dim columns)
{
    if (!given(step, index))
        return;
    need_shape(step, index, DIMS(rows, columns));
    struct tensor each = with_size(step, steps.input, steps.input->rank - 1, rows);
    count_products(step, &each, columns);
}

static void need_state(struct step *step, struct steps steps, size_t index, struct dim width)
{
    const struct tensor *state = tensor_argument(step, index);
    need_that(step, element_count(step, state), EQUAL, dim_mul(step->ctx, steps.batch, width),
              "the state %N is %T and is never resized, but %N has a batch of %D", state, state, steps.input,
              steps.batch);
}

static void emit_steps(struct step *step, struct steps steps, struct dim width)
{
    result(step, with_size(step, steps.input, steps.input->rank - 1, width));
}

static void emit_directions(struct step *step, struct steps steps, struct dim forward, struct dim backward)
{
    bool merged = option_is_set(step, "merge_outputs");
    emit_steps(step, steps, merged ? dim_add(step->ctx, forward, backward) : forward);
    if (!merged)
        emit_steps(step, steps, backward);
}

/* With an auxiliary input that has no weights of its own, the backward direction reads that instead. */
static struct steps backward_steps(struct step *step, struct steps steps, size_t auxiliary, size_t its_weights)
{
    if (!given(step, auxiliary))
        return steps;
    struct steps other = steps_in(step, auxiliary);
    need_shape(step, auxiliary, extended(step, steps.input, 2, DIMS(other.width)));
    return given(step, its_weights) ? steps : other;
}

/* ---- Plain cells ---- */

/* From `first` come the weights, the recurrent weights, the bias and the state. Returns the number of units. */
static struct dim plain_cell(struct step *step, struct steps steps, size_t first)
{
    const struct tensor *weights = matrix_at(step, first);
    struct dim units = weights->shape[0];
    need_same_dtype(step, weights, tensor_argument(step, first + 1));
    need_weights(step, steps, first, units, steps.width);
    need_weights(step, steps, first + 1, units, units);
    need_shape(step, first + 2, DIMS(units));
    need_state(step, steps, first + 3, units);
    need_shape(step, first + 3, DIMS(steps.batch, units));
    return units;
}

static void rnn(struct step *step)
{
    struct steps steps = steps_in(step, 0);
    emit_steps(step, steps, plain_cell(step, steps, 1));
}

static void bidirectional_rnn(struct step *step)
{
    enum { FORWARD = 1, BACKWARD = 5, AUXILIARY = 9, FORWARD_AUXILIARY, BACKWARD_AUXILIARY, INPUTS };
    EXPECT(step, step->count == INPUTS, "it has %zu inputs, but needs %d", step->count, INPUTS);
    struct steps steps = steps_in(step, 0);
    struct dim forward = plain_cell(step, steps, FORWARD),
               backward = plain_cell(step, backward_steps(step, steps, AUXILIARY, FORWARD_AUXILIARY), BACKWARD);
    if (given(step, FORWARD_AUXILIARY) || given(step, BACKWARD_AUXILIARY)) {
        struct steps other = steps_in(step, AUXILIARY);
        need_weights(step, other, FORWARD_AUXILIARY, forward, other.width);
        need_weights(step, other, BACKWARD_AUXILIARY, backward, other.width);
    }
    emit_directions(step, steps, forward, backward);
}

static void svdf(struct step *step)
{
    struct steps steps = steps_in(step, 0);
    struct dim filters = tensor_argument(step, 1)->shape[0], memory = tensor_argument(step, 2)->shape[1];
    struct dim units =
        exact_quotient(step, filters, positive_attribute(step, "rank", 0), "the number of filters", "rank");
    need_weights(step, steps, 1, filters, steps.width);
    need_weights(step, steps, 2, filters, memory);
    need_shape(step, 3, DIMS(units));
    need_shape(step, 4, DIMS(steps.batch, dim_mul(step->ctx, memory, filters)));
    emit_steps(step, steps, units);
}

/* ---- LSTMs ---- */

/* Where a cell's inputs are, from its first. Each group of four is for the input, forget, cell and output gates. */
enum { GATES = 4, RECURRENT = 4, PEEPHOLES = 8, BIASES = 11, PROJECTION = 15, PROJECTION_BIAS, CELL_INPUTS };

struct cell {
    struct dim units, width; /* of its cell state, and of its output */
};

static const struct kernel lstm_kernels[] = {
    {OF(FLOAT32), OF(FLOAT32) | OF(INT8) | OF(UINT8), OF(FLOAT32), OF(FLOAT32)},
    {OF(INT8), OF(INT8), OF(INT32), OF(INT8)},
    {OF(INT16), OF(INT8), OF(INT32), OF(INT16)},
    {0},
};

/* Without an input gate, the forget gate does its work too. */
static void need_gate(struct step *step, struct steps steps, struct cell cell, size_t first, size_t gate)
{
    bool present = gate || given(step, first);
    for (size_t group = 0; group <= BIASES; group += group ? BIASES - RECURRENT : RECURRENT)
        EXPECT(step, given(step, first + group + gate) == present, "input %zu %s", first + group + gate,
               present ? "is missing" : "is given, though there is no input gate");
    need_kernel(step, lstm_kernels, 0, (int)(first + gate), (int)(first + BIASES + gate), steps.input->dtype);
    need_weights(step, steps, first + gate, cell.units, steps.width);
    if (option_is_set(step, "diagonal"))
        need_shape(step, first + RECURRENT + gate, DIMS(cell.units));
    else
        need_weights(step, steps, first + RECURRENT + gate, cell.units, cell.width);
    need_shape(step, first + BIASES + gate, DIMS(cell.units));
}

/* The state of the output is at `state`, and that of the cell after it. */
static struct cell lstm_cell(struct step *step, struct steps steps, size_t first, size_t state)
{
    struct cell cell = {matrix_at(step, first + GATES - 1)->shape[0]};
    cell.width =
        option_is_set(step, "diagonal") ? cell.units : matrix_at(step, first + RECURRENT + GATES - 1)->shape[1];
    for (size_t gate = 0; gate < GATES; gate++)
        need_gate(step, steps, cell, first, gate);
    for (size_t i = PEEPHOLES; i < BIASES; i++)
        need_shape(step, first + i, DIMS(cell.units));
    need_weights(step, steps, first + PROJECTION, cell.width, cell.units);
    need_shape(step, first + PROJECTION_BIAS, DIMS(cell.width));
    if (!given(step, first + PROJECTION))
        need_equal(step, cell.width, cell.units, "it has %D units and no projection, but its recurrent weights take %D",
                   cell.units, cell.width);
    need_state(step, steps, state, cell.width);
    need_state(step, steps, state + 1, cell.units);
    return cell;
}

/* The old, basic kernel has one matrix for all gates, and passes its states. */
static void basic_lstm(struct step *step)
{
    struct context *ctx = step->ctx;
    struct steps steps = steps_in(step, 0);
    struct dim units = matrix_at(step, 1)->shape[1], gates = dim_mul(ctx, units, dim_of(GATES)),
               both = dim_add(ctx, steps.width, units);
    need_shape(step, 1, DIMS(steps.batch, units));
    need_weights(step, steps, 2, gates, both);
    need_shape(step, 3, DIMS(gates));
    need_shape(step, 4, DIMS(steps.batch, units));
    const struct dim widths[] = {units, units, both, gates};
    for (size_t i = 0; i < COUNT(widths); i++)
        result_typed(step, tensor_argument(step, i % 2 ? 4 : 0)->dtype, DIMS(steps.batch, widths[i]));
}

static void lstm(struct step *step)
{
    enum { STATES = 1 + CELL_INPUTS, NORMS = STATES + 2, BASIC_INPUTS = 5 };
    size_t count = step->count;
    bool basic = option_is_set(step, "kernel_type");
    WELL_FORMED(step, int_attribute(step, "kernel_type", 0) == basic, "its kernel_type must be FULL or BASIC");
    EXPECT(step, basic ? count == BASIC_INPUTS : count == NORMS || count == NORMS + GATES, "it cannot have %zu inputs",
           count);
    if (basic) {
        basic_lstm(step);
        return;
    }
    struct steps steps = steps_in(step, 0);
    struct cell cell = lstm_cell(step, steps, 1, STATES);
    for (size_t i = NORMS; i < count; i++)
        need_shape(step, i, DIMS(cell.units));
    emit_steps(step, steps, cell.width);
}

static void bidirectional_lstm(struct step *step)
{
    enum { STATES = 1 + 2 * CELL_INPUTS, AUXILIARY = STATES + 4, INPUTS = AUXILIARY + 1 + 2 * GATES };
    EXPECT(step, step->count == INPUTS, "it has %zu inputs, but needs %d", step->count, INPUTS);
    struct steps steps = steps_in(step, 0);
    struct cell forward = lstm_cell(step, steps, 1, STATES),
                backward =
                    lstm_cell(step, backward_steps(step, steps, AUXILIARY, AUXILIARY + 2), 1 + CELL_INPUTS, STATES + 2);
    static const char differs[] = "its forward cell has size %D, but its backward cell has %D";
    need_equal(step, forward.units, backward.units, differs, forward.units, backward.units);
    need_equal(step, forward.width, backward.width, differs, forward.width, backward.width);
    for (size_t i = AUXILIARY + 1; i < INPUTS; i++) {
        if (!given(step, i))
            continue;
        struct steps other = steps_in(step, AUXILIARY);
        need_weights(step, other, i, forward.units, other.width);
    }
    emit_directions(step, steps, forward.width, backward.width);
}

#define PLAIN "weights:W recurrent:W bias:T state:T -> output:T", "T: float32 W: float32 bytes"
#define WEIGHTS " A: float32 int32 " QUANTISED

/* clang-format off */
const struct schema_row tflite_recurrent[] = {
    {"RNN", "input:T(2) " PLAIN, "", rnn},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "input:T(3) " PLAIN, "time_major:int", rnn},
    {"BIDIRECTIONAL_SEQUENCE_RNN", "input:T(3) others:A?* -> forward:T backward:T?", "T: float32 A: float32 bytes",
     "time_major:int merge_outputs:int", bidirectional_rnn},
    {"SVDF", "input:T(2) features:W(2) times:A(2) bias:A? state:A -> output:T", "T: float32 int8 W: float32 bytes" WEIGHTS,
     "rank:int", svdf},
    {"LSTM", "input:T(2) others:A?* -> output:T state:A? joined:A? gates:A?", "T: float32 bytes" WEIGHTS,
     "kernel_type:int", lstm},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "input:T(3) others:A?* -> output:T", "T: float32 int8 int16" WEIGHTS,
     "time_major:int diagonal:int", lstm},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", "input:T(3) others:A?* -> forward:T backward:T?", "T: float32 A: float32 bytes",
     "time_major:int merge_outputs:int", bidirectional_lstm},
    {0},
};
/* clang-format on */
