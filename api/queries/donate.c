/* api/queries/donate.c: the `donate` query, and the trees that it takes. */
#include "call/donate.h"

#include "api/json/call_json.h"
#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "call/asarray.h"
#include "tensor/layout.h"
#include "types/print.h"

/* ---- Trees ---- */

struct leaf {
    struct field field;
    const char *path;
    bool donated;
};

typedef VECTOR(struct leaf) leaf_vector;

static const char *joined(struct context *ctx, const char *path, const char *key, size_t index)
{
    struct text longer = {.ctx = ctx};
    text_put(&longer, path);
    text_put(&longer, key ? pointer_step(ctx, key) : "/");
    if (!key)
        text_int(&longer, (int64_t)index);
    return text_end(&longer);
}

/* Appends the leaves under `node` in JAX's order. An object is a type, and so a leaf, if its `kind` is a string. */
static void flatten(struct context *ctx, struct leaf node, leaf_vector *leaves)
{
    json_t *json = node.field.json;
    if (json_is_array(json)) {
        for (size_t i = 0; i < json_array_size(json); i++)
            flatten(ctx, (struct leaf){field_item(node.field, i), joined(ctx, node.path, NULL, i), node.donated},
                    leaves);
    } else if (json_is_object(json) && !json_is_string(json_object_get(json, "kind"))) {
        const char **keys = sorted_keys(ctx, json);
        for (size_t i = 0; i < json_object_size(json); i++)
            flatten(ctx,
                    (struct leaf){field_member(node.field, keys[i]), joined(ctx, node.path, keys[i], 0), node.donated},
                    leaves);
    } else if (!json_is_null(json)) {
        PUSH(ctx, leaves, node);
    }
}

static leaf_vector traced_leaves(struct context *ctx, const struct written_call *call, const enum argument_role *roles)
{
    leaf_vector leaves = {0};
    for (size_t i = 0; i < call->count; i++) {
        struct field value = call->values[i];
        const char *path = joined(ctx, value.key ? "/kwargs" : "/args", value.key, i);
        if (roles[i] != ROLE_STATIC)
            flatten(ctx, (struct leaf){value, path, roles[i] == ROLE_DONATED}, &leaves);
    }
    return leaves;
}

/* ---- Reading ---- */

/* Each option is a list, or as in jax.jit one item alone. */
static struct selection read_selection(struct request *request, const char *option, const char *numbers_key,
                                       const char *names_key)
{
    struct field numbers = request_field(request, numbers_key), names = request_field(request, names_key);
    struct selection selection = {option, field_given(numbers), field_given(names)};
    bool alone = json_is_integer(numbers.json);
    for (size_t i = 0; i < (alone ? 1 : read_optional_array(request, numbers)); i++)
        PUSH(request->ctx, &selection.numbers, read_integer(request, alone ? numbers : field_item(numbers, i)));
    alone = json_is_string(names.json);
    for (size_t i = 0; i < (alone ? 1 : read_optional_array(request, names)); i++)
        PUSH(request->ctx, &selection.names, read_string(request, alone ? names : field_item(names, i)));
    return selection;
}

/* The arrays that JAX makes of the leaves. */
static struct tensor *read_buffers(struct request *request, leaf_vector leaves, struct promotion_policy policy)
{
    struct tensor *buffers = NEW(request->ctx, struct tensor, leaves.count);
    for (size_t i = 0; i < leaves.count; i++) {
        struct why why = {0};
        const struct type *type = read_argument_type(request, leaves.items[i].field);
        enum truth verdict = as_array(request->ctx, type, policy, &buffers[i], &why);
        if (verdict == NO)
            field_fail(request, leaves.items[i].field, "%s", why_reason(request->ctx, &why));
        if (verdict == UNKNOWN)
            buffers[i] = TENSOR_ANY;
        buffers[i].sharding = type->kind == KIND_TENSOR ? type->tensor.sharding : NULL;
    }
    return buffers;
}

/* ---- Answering ---- */

static void put_leaves(struct text *out, leaf_vector leaves)
{
    put_open(out, "donated", '[');
    for (size_t i = 0; i < leaves.count; i++)
        put_bool(out, NULL, leaves.items[i].donated);
    put_close(out, ']');
    put_open(out, "paths", '[');
    for (size_t i = 0; i < leaves.count; i++)
        put_string(out, NULL, leaves.items[i].path);
    put_close(out, ']');
}

static void put_unusable(struct text *out, leaf_vector gifts, const struct tensor *buffers, const struct reuse *reuses)
{
    struct context *ctx = out->ctx;
    put_open(out, "unusable", '[');
    for (size_t i = 0; i < gifts.count; i++)
        if (reuses[i].output == NO_OUTPUT)
            put_string(out, NULL, gifts.items[i].path);
    put_close(out, ']');
    struct dim total = dim_of(0);
    put_open(out, "unusable_buffers", '[');
    for (size_t i = 0; i < gifts.count; i++) {
        if (reuses[i].output != NO_OUTPUT)
            continue;
        struct dim nbytes = tensor_nbytes(ctx, &buffers[i]);
        total = dim_add(ctx, total, nbytes);
        put_open(out, NULL, '{');
        put_string(out, "path", gifts.items[i].path);
        put_string(out, "text", type_text(ctx, type_tensor(ctx, &buffers[i])));
        put_dim(out, "nbytes", nbytes);
        put_bool(out, "warned", reuses[i].warned);
        put_close(out, '}');
    }
    put_close(out, ']');
    put_dim(out, "unusable_nbytes", total);
}

static void put_reused(struct text *out, leaf_vector gifts, leaf_vector results, const struct reuse *reuses)
{
    put_open(out, "reused", '{');
    for (size_t i = 0; i < gifts.count; i++) {
        if (reuses[i].output == NO_OUTPUT)
            continue;
        const char *output = results.items[reuses[i].output].path;
        put_key(out, gifts.items[i].path);
        text_quoted(out, output, strlen(output));
    }
    put_close(out, '}');
}

static enum truth put_reuse(struct request *request, leaf_vector leaves, struct field outputs,
                            struct promotion_policy policy)
{
    struct context *ctx = request->ctx;
    leaf_vector gifts = {0}, results = {0};
    for (size_t i = 0; i < leaves.count; i++)
        if (leaves.items[i].donated)
            PUSH(ctx, &gifts, leaves.items[i]);
    flatten(ctx, (struct leaf){outputs, "/outputs"}, &results);
    const struct tensor *buffers = read_buffers(request, gifts, policy);
    struct reuse *reuses = NEW(ctx, struct reuse, gifts.count);
    bool sure = find_reuse(ctx, buffers, gifts.count, read_buffers(request, results, policy), results.count, reuses);
    put_reused(&request->out, gifts, results, reuses);
    put_unusable(&request->out, gifts, buffers, reuses);
    if (sure)
        return YES;
    return put_doubt(
        &request->out, UNKNOWN,
        &(struct why){
            .path = "/outputs",
            .detail = "which buffers are reused depends on the mesh, or on sizes or dtypes that are not fixed",
            .fix = "give the donated arguments and the outputs static shapes and dtypes, and the same shardings"});
}

static enum truth answer_donate(struct request *request)
{
    struct text *out = &request->out;
    request->rules = RULES_JAX;
    struct promotion_policy policy = {RULES_JAX, .x64 = read_flag(request, request_field(request, "x64"), false)};
    struct field declared = request_field(request, "signature"), outputs = request_field(request, "outputs");
    const struct signature *signature = field_given(declared) ? read_signature(request, declared) : NULL;
    struct written_call call = read_written_call(request);
    struct selection donated = read_selection(request, "donate", "donate_argnums", "donate_argnames");
    struct selection fixed = read_selection(request, "static", "static_argnums", "static_argnames");

    struct donation donation;
    struct why why;
    if (!plan_donation(request->ctx, signature, call.form, donated, fixed, &donation, &why))
        return put_doubt(out, NO, &why);
    leaf_vector leaves = traced_leaves(request->ctx, &call, donation.roles);
    put_leaves(out, leaves);
    put_open(out, "rebased_argnums", '[');
    for (size_t i = 0; i < donation.rebased.count; i++)
        put_int(out, NULL, donation.rebased.items[i]);
    put_close(out, ']');
    return field_given(outputs) ? put_reuse(request, leaves, outputs, policy) : YES;
}

const struct query query_donate = {
    .name = "donate",
    .summary = "Say which buffers a jitted JAX call donates, and which of them no output can reuse",
    .fields = FIELDS("args", "kwargs", "donate_argnums", "donate_argnames", "static_argnums", "static_argnames",
                     "signature", "outputs", "x64"),
    .example = "{\"args\":[{\"w\":\"f32[8,4]\",\"b\":\"f32[4]\"},\"f32[2,8]\"],\"donate_argnums\":[0],"
               "\"outputs\":[\"f32[8,4]\"]}",
    .answer = answer_donate,
};
