/* api/queries/dtypes.c: the queries `dtype`, `promote` and `asarray`. */
#include "api/json/call_json.h"
#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "call/asarray.h"
#include "types/print.h"

static enum dtype read_default_dtype(struct request *request)
{
    struct field field = request_field(request, "default_dtype");
    if (!field_given(field))
        return DTYPE_FLOAT32;
    enum rules rules = request->rules;
    request->rules = RULES_TORCH; /* the option is PyTorch's, and so is its `float` */
    enum dtype dtype = read_dtype(request, field);
    request->rules = rules;
    if (!dtype_complex_of(dtype))
        field_fail(request, field, "expected float16, bfloat16, float32 or float64, found %s", dtype_name(dtype));
    return dtype;
}

static struct promotion_policy read_policy(struct request *request)
{
    return (struct promotion_policy){
        .rules = request->rules,
        .x64 = read_flag(request, request_field(request, "x64"), false),
        .strict = read_flag(request, request_field(request, "strict"), false),
        .default_dtype = read_default_dtype(request),
    };
}

/* ---- dtype ---- */

static enum truth answer_dtype(struct request *request)
{
    static const char *const categories[] = {
        [CATEGORY_BOOL] = "bool",   [CATEGORY_UINT] = "uint",       [CATEGORY_INT] = "int",
        [CATEGORY_FLOAT] = "float", [CATEGORY_COMPLEX] = "complex", [CATEGORY_QUANTIZED] = "quantized",
        [CATEGORY_BITS] = "bits",   [CATEGORY_STRING] = "string",
    };
    static const char *const namings[NAMING_COUNT] = {
        [NAMING_SHORT] = "short",   [NAMING_NUMPY] = "numpy",   [NAMING_TYPESTR] = "typestr",
        [NAMING_JAX] = "jax",       [NAMING_TORCH] = "torch",   [NAMING_TORCHSCRIPT] = "torchscript",
        [NAMING_ONNX] = "onnx",     [NAMING_COREML] = "coreml", [NAMING_SAFETENSORS] = "safetensors",
        [NAMING_TRITON] = "triton",
    };
    struct text *out = &request->out;
    enum dtype dtype = read_dtype(request, request_field(request, "dtype"));
    struct promotion_policy policy = read_policy(request);
    bool exists = policy.rules == RULES_NONE || dtype_exists_in(dtype, policy.rules);
    if (!exists)
        put_why(out, &(struct why){.path = "/dtype",
                                   .detail = formatted(request->ctx, "%s has no dtype %s", rules_title(policy.rules),
                                                       dtype_name(dtype))});
    put_string(out, "dtype", dtype_name(dtype));
    put_string(out, "canonical", exists ? dtype_name(dtype_canonical(dtype, policy)) : NULL);
    if (dtype_bits(dtype))
        put_int(out, "bits", dtype_bits(dtype));
    else
        put_null(out, "bits");
    put_string(out, "category", categories[dtype_category(dtype)]);
    put_open(out, "names", '{');
    for (enum naming naming = 0; naming < NAMING_COUNT; naming++)
        put_string(out, namings[naming], dtype_name_in(dtype, naming));
    put_close(out, '}');
    return truth_of(exists);
}

const struct query query_dtype = {
    .name = "dtype",
    .summary = "Read any spelling of a dtype, and give every framework's name for it",
    .fields = FIELDS("dtype", "rules", "x64"),
    .example = "{\"dtype\":\"torch.half\"}",
    .answer = answer_dtype,
};

/* ---- promote ---- */

struct outcome {
    enum truth verdict;
    struct promotion result;
    struct why why;
};

static struct outcome promoted_under(struct context *ctx, const struct operand *operands, size_t count,
                                     struct promotion_policy policy)
{
    struct outcome outcome = {0};
    outcome.verdict = promote(ctx, operands, count, policy, &outcome.result, &outcome.why);
    if (!outcome.why.path)
        outcome.why.path = "/operands";
    return outcome;
}

static enum truth put_outcome(struct text *out, const struct outcome *outcome, enum rules rules)
{
    if (outcome->verdict != YES)
        return put_doubt(out, outcome->verdict, &outcome->why);
    put_string(out, "dtype", dtype_name(outcome->result.dtype));
    if (rules == RULES_JAX)
        put_bool(out, "weak", outcome->result.weak);
    put_string(out, "rule", outcome->result.rule);
    return YES;
}

/* The verdict is yes if every framework gives a dtype, though they may not agree. */
static enum truth put_side_by_side(struct text *out, const struct operand *operands, size_t count,
                                   struct promotion_policy policy)
{
    static const char *const keys[] = {[RULES_TORCH] = "torch", [RULES_JAX] = "jax", [RULES_NUMPY] = "numpy"};
    struct outcome outcomes[COUNT(keys)];
    const struct outcome *worst = &outcomes[RULES_TORCH];
    bool agree = true;
    for (policy.rules = RULES_TORCH; policy.rules <= RULES_NUMPY; policy.rules++) {
        struct outcome *outcome = &outcomes[policy.rules];
        *outcome = promoted_under(out->ctx, operands, count, policy);
        agree &= outcome->verdict == YES && outcome->result.dtype == outcomes[RULES_TORCH].result.dtype;
        if (worst->verdict == YES || (worst->verdict == UNKNOWN && outcome->verdict == NO))
            worst = outcome;
    }
    if (worst->verdict != YES)
        put_doubt(out, worst->verdict, &worst->why);
    put_bool(out, "agree", agree);
    if (agree)
        put_string(out, "dtype", dtype_name(worst->result.dtype));
    for (enum rules rules = RULES_TORCH; rules <= RULES_NUMPY; rules++) {
        put_open(out, keys[rules], '{');
        put_truth(out, "ok", outcomes[rules].verdict);
        put_outcome(out, &outcomes[rules], rules);
        put_close(out, '}');
    }
    return worst->verdict;
}

static enum truth answer_promote(struct request *request)
{
    struct context *ctx = request->ctx;
    struct field field = request_field(request, "operands");
    size_t count = read_array(request, field);
    if (!count)
        field_fail(request, field, "expected at least one operand");
    const struct type **types = NEW(ctx, const struct type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = read_argument_type(request, field_item(field, i));
    struct promotion_policy policy = read_policy(request);
    struct operand *operands = NEW(ctx, struct operand, count);
    for (size_t i = 0; i < count; i++)
        if (!as_operand(ctx, types[i], &operands[i])) {
            struct why why = {.expected = "a tensor or a Python number", .found = type_text(ctx, types[i])};
            why_within_item(ctx, &why, "operand", "operands", i);
            return put_doubt(&request->out, NO, &why);
        }
    if (policy.rules == RULES_NONE)
        return put_side_by_side(&request->out, operands, count, policy);
    struct outcome outcome = promoted_under(ctx, operands, count, policy);
    return put_outcome(&request->out, &outcome, policy.rules);
}

const struct query query_promote = {
    .name = "promote",
    .summary = "Give the dtype of an operation on tensors and Python numbers, in one framework or all three",
    .fields = FIELDS("operands", "rules", "x64", "strict", "default_dtype"),
    .example = "{\"operands\":[\"i32[3]\",\"f16[3]\"],\"rules\":\"jax\"}",
    .answer = answer_promote,
};

/* ---- asarray ---- */

static enum truth answer_asarray(struct request *request)
{
    if (request->rules == RULES_NONE)
        field_mismatch(request, request_field(request, "rules"), "\"torch\", \"jax\" or \"numpy\"");
    const struct type *type = read_type(request, request_field(request, "type"));
    struct tensor array;
    struct why why = {0};
    enum truth verdict = as_array(request->ctx, type, read_policy(request), &array, &why);
    if (verdict != YES) {
        why.path = "/type";
        return put_doubt(&request->out, verdict, &why);
    }
    put_type_and_text(&request->out, type_tensor(request->ctx, &array));
    return YES;
}

const struct query query_asarray = {
    .name = "asarray",
    .summary = "Give the array that a framework makes of a value",
    .fields = FIELDS("type", "rules", "x64", "default_dtype"),
    .example = "{\"type\":\"float\",\"rules\":\"jax\"}",
    .answer = answer_asarray,
};
