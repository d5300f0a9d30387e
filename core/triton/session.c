/* triton/session.c: what ONNX Runtime infers when it loads a model.
 *
 * The plain reading walks each node by itself, knowing of its operands only their ranks, their fixed sizes and the
 * elements of constants. It must find no size that a session misses, so it follows only the operators in the table. */
#include "triton/session.h"

#include "base/text.h"
#include "model/summary.h"
#include "tensor/layout.h"

enum inference {
    NOT_INFERRED,
    LIKE_FIRST,      /* the first output has the first operand's shape */
    BY_SHAPES,       /* the operands' shapes decide */
    BY_FIXED_SHAPES, /* they do, if the first's is fixed and the later ones are constants */
    BY_CONSTANTS,    /* they do, if the later operands are constants */
    BY_ELEMENTS,     /* the same, but without constants there is still a rank */
};

/* The opsets from which the rules are as strong as these, and from which BY_ELEMENTS finds its rank. */
enum { LEAST_OPSET = 8, LEAST_OPSET_FOR_RANKS = 14 };

enum { OPSET_WITH_RIGHT_POOLS = 22, ATTENTION_SCORES = 3 };

static const char *const operators[] = {
    [LIKE_FIRST] = " Abs Acos Asin Atan BatchNormalization Cast Ceil Celu Clip Cos Cosh CumSum DequantizeLinear Dropout"
                   " DynamicQuantizeLinear Elu Erf Exp Floor Gelu HardSigmoid HardSwish Hardmax Identity"
                   " InstanceNormalization IsInf IsNaN LRN LayerNormalization LeakyRelu Log LogSoftmax LpNormalization"
                   " Mish Neg Not PRelu QuantizeLinear Reciprocal Relu Round ScatterElements ScatterND Selu Sigmoid"
                   " Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan Tanh ThresholdedRelu Trilu ",
    [BY_SHAPES] = " Add And ArgMax ArgMin AveragePool Concat Constant DepthToSpace Div Equal Flatten GRU Gather"
                  " GatherElements Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual LSTM Less LessOrEqual"
                  " MatMul MatMulInteger Max MaxPool Mean Min Mod Mul Or Pow QLinearMatMul RNN Shape Size SpaceToDepth"
                  " Sub Sum Transpose Where Xor ",
    [BY_FIXED_SHAPES] = " TopK ",
    [BY_CONSTANTS] = " Conv ConvInteger ConvTranspose Pad QLinearConv ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp"
                     " ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Resize Split Squeeze Tile"
                     " Unsqueeze Upsample ",
    [BY_ELEMENTS] = " ConstantOfShape Expand Reshape Slice ",
};

/* A session infers false shapes for the later outputs of these, so what the file declares of them may not stand. */
static const char misinferred[] = " BeamSearch SimplifiedLayerNormalization WhisperBeamSearch ";

/* What a session knows of a value. */
struct known {
    const struct value *value;
    bool constant;
};

struct inferrer {
    struct context *ctx;
    const struct program *program;
    bool optimises;
    struct table known; /* by the address of a variable */
};

static enum inference inference_of(struct context *ctx, const struct node *node)
{
    const char *word = formatted(ctx, " %s ", node->op);
    for (size_t kind = LIKE_FIRST; !node->domain && !node->operation && kind < COUNT(operators); kind++)
        if (strstr(operators[kind], word))
            return (enum inference)kind;
    return NOT_INFERRED;
}

static const struct known *known_of(const struct inferrer *inferrer, const struct variable *variable)
{
    static const struct known nothing = {&value_unknown};
    const struct known *known = table_get(inferrer->ctx, &inferrer->known, &variable, sizeof variable);
    return known ? known : &nothing;
}

static void remember(struct inferrer *inferrer, const struct variable *variable, struct known known)
{
    struct context *ctx = inferrer->ctx;
    table_put(ctx, &inferrer->known, scratch_copy(ctx, &variable, sizeof variable), sizeof variable,
              scratch_copy(ctx, &known, sizeof known));
}

/* ---- Shapes ---- */

/* A shape that may have no rank. */
struct outline {
    bool ranked;
    triton_sizes sizes;
};

static struct outline outline_of_type(struct context *ctx, const struct type *type)
{
    if (!type || type->kind != KIND_TENSOR || type->tensor.rank == RANK_UNKNOWN)
        return (struct outline){0};
    return (struct outline){true, triton_sizes_of(ctx, type)};
}

static struct outline outline_of(struct context *ctx, const struct value *value)
{
    struct outline outline = {value->kind == VALUE_TENSOR && value->tensor.rank != RANK_UNKNOWN};
    for (int i = 0; outline.ranked && i < value->tensor.rank; i++)
        PUSH(ctx, &outline.sizes,
             dim_is_static(value->tensor.shape[i]) ? value->tensor.shape[i].value : TRITON_ANY_SIZE);
    return outline;
}

/* Each fills the other's gaps. If they conflict, only the sizes that both have are kept. */
static struct outline merged(struct context *ctx, struct outline a, struct outline b)
{
    if (!a.ranked || !b.ranked)
        return a.ranked ? a : b;
    struct outline both = {a.sizes.count == b.sizes.count};
    bool agree = triton_sizes_agree(a.sizes, b.sizes);
    for (size_t i = 0; both.ranked && i < a.sizes.count; i++) {
        int64_t left = a.sizes.items[i], right = b.sizes.items[i];
        PUSH(ctx, &both.sizes, left == right ? left : !agree ? TRITON_ANY_SIZE : left < 0 ? right : left);
    }
    return both;
}

static const struct value *value_of_outline(struct context *ctx, enum dtype dtype, struct outline outline)
{
    struct dim *shape = new_dims(ctx, outline.sizes.count);
    for (size_t i = 0; i < outline.sizes.count; i++)
        shape[i] = outline.sizes.items[i] < 0 ? dim_fresh(ctx, RANGE_ANY_SIZE) : dim_of(outline.sizes.items[i]);
    return value_tensor(ctx, (struct tensor){dtype, outline.ranked ? (int)outline.sizes.count : RANK_UNKNOWN, shape});
}

/* ---- One node ---- */

/* Returns its outputs, which are unknown if its rule does not pass. */
static const struct value **walk_alone(struct inferrer *inferrer, const struct node *node)
{
    struct context *ctx = inferrer->ctx;
    struct program program = {inferrer->program->operators};
    struct argument *arguments = scratch_copy(ctx, node->arguments, node->argument_count * sizeof *arguments);
    struct variable **outputs = NEW(ctx, struct variable *, node->output_count);
    for (struct argument *argument = arguments; argument < arguments + node->argument_count; argument++) {
        if (!argument->variable)
            continue;
        struct variable operand = {argument->variable->name, .value = known_of(inferrer, argument->variable)->value};
        argument->variable = scratch_copy(ctx, &operand, sizeof operand);
        PUSH(ctx, &program.graph.weights, argument->variable);
    }
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            outputs[i] = scratch_copy(ctx, &(struct variable){node->outputs[i]->name}, sizeof *outputs[i]);
    struct node alone = *node;
    alone.arguments = arguments;
    alone.outputs = outputs;
    PUSH(ctx, &program.graph.nodes, alone);
    case_vector cases = walk_cases(ctx, &program, &(struct walk_options){0});
    const struct value **values = NEW(ctx, const struct value *, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        values[i] = outputs[i] && cases.count == 1 && cases.items->runs == YES ? outputs[i]->value : &value_unknown;
    return values;
}

struct operands {
    const struct value *first;
    bool ranked, constant; /* all are */
    bool sizes_constant;   /* those whose elements may decide a shape are */
};

static struct operands operands_of(const struct inferrer *inferrer, const struct node *node)
{
    struct operands operands = {&value_unknown, true, true, true};
    for (size_t i = 0; i < node->argument_count; i++) {
        if (!node->arguments[i].variable)
            continue;
        const struct known *known = known_of(inferrer, node->arguments[i].variable);
        operands.first = i ? operands.first : known->value;
        operands.ranked &= (known->value->kind == VALUE_TENSOR && known->value->tensor.rank != RANK_UNKNOWN) ||
                           (!i && !strcmp(node->op, "Reshape"));
        operands.constant &= known->constant;
        operands.sizes_constant &= known->constant || (!i && strcmp(node->op, "ConstantOfShape") != 0);
    }
    return operands;
}

static bool has_fixed_first(const struct operands *operands)
{
    return operands->ranked && operands->first->kind == VALUE_TENSOR && tensor_is_static(&operands->first->tensor);
}

static bool is_folded(const struct inferrer *inferrer, const struct node *node, const struct operands *operands)
{
    if (!inferrer->optimises || !strcmp(node->op, "DequantizeLinear"))
        return !strcmp(node->op, "Constant");
    return operands->constant || (!strcmp(node->op, "Shape") && has_fixed_first(operands));
}

static bool follows_rule(const struct node *node, enum inference inference, const struct operands *operands)
{
    switch (operands->ranked && node->version >= LEAST_OPSET ? inference : NOT_INFERRED) {
    case BY_SHAPES:
        return true;
    case BY_FIXED_SHAPES:
        return operands->sizes_constant && has_fixed_first(operands);
    case BY_CONSTANTS:
        return operands->sizes_constant;
    case BY_ELEMENTS:
        return operands->sizes_constant || node->version >= LEAST_OPSET_FOR_RANKS;
    default:
        return false;
    }
}

/* An integer attribute, or one of a list of them. */
static int64_t attribute_at(const struct node *node, const char *name, size_t index, int64_t fallback)
{
    const struct argument *argument = node_argument(node, SIZE_MAX, name);
    const struct value *value = argument && argument->constant ? argument->constant : &value_none;
    if (value->kind == VALUE_LIST && index < value->count)
        value = value->items[index];
    return value->kind == VALUE_INT && dim_is_static(value->integer) ? value->integer.value : fallback;
}

/* With ceil_mode, older opsets infer a last window even if it starts past the input, where a run leaves it out. */
static void count_last_windows(struct context *ctx, const struct node *node, triton_sizes input, triton_sizes output)
{
    if (node->version >= OPSET_WITH_RIGHT_POOLS || !attribute_at(node, "ceil_mode", 0, 0) ||
        input.count != output.count)
        return;
    for (size_t axis = 2; axis < output.count; axis++) {
        size_t i = axis - 2;
        if (input.items[axis] < 0 || output.items[axis] < 0)
            continue;
        struct dim pads = dim_add(ctx, dim_of(attribute_at(node, "pads", i, 0)),
                                  dim_of(attribute_at(node, "pads", i + output.count - 2, 0)));
        struct dim reach = dim_mul(ctx, dim_of(attribute_at(node, "kernel_shape", i, 1) - 1),
                                   dim_of(attribute_at(node, "dilations", i, 1)));
        struct dim room = dim_sub(ctx, dim_add(ctx, dim_of(input.items[axis] - 1), pads), reach);
        output.items[axis] +=
            dim_ceildiv(ctx, room, dim_of(attribute_at(node, "strides", i, 1))).value == output.items[axis];
    }
}

/* After a past of no fixed length, the scores of Attention are inferred for the new keys alone. */
static struct outline miscounted_scores(const struct inferrer *inferrer, const struct node *node)
{
    enum { KEY = 1, PAST_KEY = 4 };
    struct context *ctx = inferrer->ctx;
    const struct variable *key = node->argument_count > PAST_KEY ? node->arguments[KEY].variable : NULL;
    if (!key || !key->value || !node->arguments[PAST_KEY].variable)
        return (struct outline){0};
    triton_sizes keys = outline_of(ctx, key->value).sizes,
                 past = outline_of(ctx, known_of(inferrer, node->arguments[PAST_KEY].variable)->value).sizes;
    struct outline scores = {keys.count > 2 && !(past.count == 4 && past.items[2] >= 0)};
    for (size_t axis = 0; scores.ranked && axis < 4; axis++)
        PUSH(ctx, &scores.sizes, axis < 3 ? TRITON_ANY_SIZE : keys.items[keys.count - 2]);
    return scores;
}

/* ImageScaler is inferred to keep the axes past the fourth, which its kernel drops. */
static bool is_misinferred(const struct inferrer *inferrer, const struct node *node, size_t output,
                           const struct operands *operands)
{
    if (!strcmp(node->op, "ImageScaler"))
        return outline_of(inferrer->ctx, operands->first).sizes.count > 4;
    return output && strstr(misinferred, formatted(inferrer->ctx, " %s ", node->op));
}

static void infer_node(struct inferrer *inferrer, const struct node *node)
{
    struct context *ctx = inferrer->ctx;
    enum inference inference = inference_of(ctx, node);
    struct operands operands = operands_of(inferrer, node);
    bool folded = inference != NOT_INFERRED && is_folded(inferrer, node, &operands);
    const struct value **values =
        folded || follows_rule(node, inference, &operands) ? walk_alone(inferrer, node) : NULL;
    for (size_t i = 0; i < node->output_count; i++) {
        const struct variable *output = node->outputs[i];
        if (!output)
            continue;
        if (folded && values[i]->kind == VALUE_TENSOR && tensor_is_static(&values[i]->tensor) &&
            triton_sizes_equal(outline_of(ctx, values[i]).sizes,
                               merged(ctx, outline_of(ctx, values[i]), outline_of_type(ctx, output->declared)).sizes)) {
            remember(inferrer, output, (struct known){values[i], true});
            continue;
        }
        struct outline shape = outline_of(ctx, values                          ? values[i]
                                               : inference == LIKE_FIRST && !i ? operands.first
                                                                               : &value_unknown);
        for (size_t axis = 0; inference == BY_ELEMENTS && !operands.sizes_constant && axis < shape.sizes.count; axis++)
            shape.sizes.items[axis] = TRITON_ANY_SIZE;
        if (values && strstr(node->op, "Pool"))
            count_last_windows(ctx, node, outline_of(ctx, operands.first).sizes, shape.sizes);
        if (i == ATTENTION_SCORES && !node->domain && !strcmp(node->op, "Attention"))
            shape = miscounted_scores(inferrer, node);
        if (!is_misinferred(inferrer, node, i, &operands))
            shape = merged(ctx, shape, outline_of_type(ctx, output->declared));
        enum dtype dtype = output->value ? held_dtype(output->value) : DTYPE_UNKNOWN;
        remember(inferrer, output, (struct known){value_of_outline(ctx, dtype, shape)});
    }
}

static void infer_graph(struct inferrer *inferrer)
{
    struct context *ctx = inferrer->ctx;
    const struct graph *graph = &inferrer->program->graph;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const struct type *type = graph->inputs.items[i]->declared;
        if (type && type->kind == KIND_TENSOR)
            remember(inferrer, graph->inputs.items[i],
                     (struct known){value_of_outline(ctx, type->tensor.dtype, outline_of_type(ctx, type))});
    }
    for (size_t i = 0; i < graph->weights.count; i++)
        if (!graph->weights.items[i]->overridable)
            remember(inferrer, graph->weights.items[i], (struct known){graph->weights.items[i]->value, true});
    for (size_t i = 0; i < inferrer->program->defaults.count; i++) {
        struct default_input fallback = inferrer->program->defaults.items[i];
        remember(inferrer, fallback.variable,
                 (struct known){value_of_outline(ctx, held_dtype(fallback.value), outline_of(ctx, fallback.value))});
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        infer_node(inferrer, &graph->nodes.items[i]);
}

/* ---- Outputs ---- */

static struct session_output read_output(struct context *ctx, const struct type *declared, struct outline plain,
                                         const struct type *walked, bool approximate)
{
    struct outline real = outline_of_type(ctx, walked);
    struct session_output output = {.rank_untold = !real.ranked && !plain.ranked};
    output.dtype = declared->kind == KIND_TENSOR ? declared->tensor.dtype : DTYPE_UNKNOWN;
    if (!output.dtype && walked->kind == KIND_TENSOR)
        output.dtype = walked->tensor.dtype;
    output.readings[READING_PLAIN] = plain.sizes;

    bool same_rank = plain.ranked && plain.sizes.count == real.sizes.count;
    triton_sizes *informed = &output.readings[READING_INFORMED];
    for (size_t i = 0; i < (real.ranked ? real : plain).sizes.count; i++) {
        int64_t size = real.ranked ? real.sizes.items[i] : TRITON_ANY_SIZE;
        size = size < 0 && (same_rank || !real.ranked) ? plain.sizes.items[i] : size;
        bool untold = !real.ranked || (approximate && dim_is_unknown(walked->tensor.shape[i]));
        PUSH(ctx, informed, size < 0 && untold ? TRITON_UNTOLD : size);
    }
    struct outline conflicted = merged(ctx, plain, real);
    if (!plain.ranked)
        for (size_t i = 0; i < real.sizes.count; i++)
            conflicted.sizes.items[i] = TRITON_ANY_SIZE;
    output.readings[READING_CONFLICTED] = conflicted.sizes;
    return output;
}

const struct session_output *session_outputs(struct context *ctx, struct model *onnx, const struct behaviour *open,
                                             bool optimises)
{
    struct inferrer inferrer = {ctx, model_program(ctx, onnx), optimises};
    infer_graph(&inferrer);
    struct model_call call = call_of_names(ctx, model_opening(ctx, onnx), NULL);
    struct summary summary = summarise(ctx, onnx, &call, open);
    const entry_vector *declared = &onnx->interface.outputs;
    struct session_output *outputs = NEW(ctx, struct session_output, declared->count);
    for (size_t i = 0; i < declared->count; i++) {
        const struct variable *variable = inferrer.program->graph.outputs.items[i];
        outputs[i] = read_output(ctx, declared->items[i].type, outline_of(ctx, known_of(&inferrer, variable)->value),
                                 summary.outputs[i], leading_case(open)->approximate);
    }
    return outputs;
}

enum truth session_reports(const struct session_output *output, triton_sizes sizes)
{
    bool sure = true, possible = false;
    for (const triton_sizes *reading = output->readings; reading < output->readings + READING_COUNT; reading++) {
        possible |= reading->count == sizes.count;
        sure &= reading->count == sizes.count;
    }
    for (size_t i = 0; possible && i < sizes.count; i++) {
        possible = false;
        for (const triton_sizes *reading = output->readings; reading < output->readings + READING_COUNT; reading++) {
            if (reading->count != sizes.count)
                continue;
            possible |= reading->items[i] == sizes.items[i] || reading->items[i] == TRITON_UNTOLD;
            /* What was not walked is reported as that. */
            sure &= reading->items[i] == sizes.items[i] || reading->items[i] == TRITON_UNTOLD;
        }
    }
    return output->rank_untold ? UNKNOWN : !possible ? NO : sure ? YES : UNKNOWN;
}

enum truth session_reports_batch(const struct session_output *output)
{
    size_t dynamic = 0;
    for (const triton_sizes *reading = output->readings; reading < output->readings + READING_COUNT; reading++)
        dynamic += reading->count && reading->items[0] < 0;
    return output->rank_untold ? UNKNOWN : !dynamic ? NO : dynamic == READING_COUNT ? YES : UNKNOWN;
}

/* ---- Dtypes ---- */

static bool is_mistyped(const struct variable *variable)
{
    const struct type *declared = variable ? variable->declared : NULL;
    return declared && declared->kind == KIND_TENSOR && declared->tensor.dtype && variable->value &&
           variable->value->kind == VALUE_TENSOR && variable->value->tensor.dtype &&
           variable->value->tensor.dtype != declared->tensor.dtype;
}

const struct variable *session_mistyped(struct context *ctx, const struct graph *graph)
{
    const struct variable *found = NULL;
    descend(ctx);
    for (size_t i = 0; !found && i < graph->weights.count; i++)
        found = is_mistyped(graph->weights.items[i]) ? graph->weights.items[i] : NULL;
    for (size_t at = 0; !found && at < graph->nodes.count; at++) {
        const struct node *node = &graph->nodes.items[at];
        for (size_t i = 0; !found && i < node->named_count; i++)
            found = argument_graph(&node->named[i]) ? session_mistyped(ctx, argument_graph(&node->named[i])) : NULL;
        for (size_t i = 0; !found && i < node->output_count; i++)
            found = is_mistyped(node->outputs[i]) ? node->outputs[i] : NULL;
    }
    ascend(ctx);
    return found;
}
