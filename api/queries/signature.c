/* api/queries/signature.c: the `signature` query: a schema or a `def` line, taken apart. */
#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "api/query.h"

/* The names of Python's inspect.Parameter kinds. */
static const char *const passing_names[] = {
    [PASS_EITHER] = "positional_or_keyword", [PASS_POSITIONAL] = "positional_only", [PASS_KEYWORD] = "keyword_only",
    [PASS_REST] = "var_positional",          [PASS_REST_KEYWORDS] = "var_keyword",
};

static void put_parameters(struct text *out, const char *key, const struct parameter *parameters, size_t count,
                           bool results)
{
    put_open(out, key, '[');
    for (const struct parameter *one = parameters; count--; one++) {
        put_open(out, NULL, '{');
        if (one->name)
            put_string(out, "name", one->name);
        put_type(out, "type", one->type);
        if (!results) {
            put_string(out, "passing", passing_names[one->passing]);
            put_bool(out, "keyword_only", one->passing == PASS_KEYWORD);
            put_bool(out, "has_default", one->fallback);
            if (one->fallback)
                put_string(out, "default", one->fallback->text);
            put_bool(out, "writes", one->writes);
        }
        if (one->alias)
            put_string(out, "alias", one->alias);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static enum truth answer_signature(struct request *request)
{
    const struct signature *signature = read_signature(request, request_field(request, "signature"));
    struct text *out = &request->out;
    put_string(out, "name", signature->name);
    if (*signature->overload)
        put_string(out, "overload", signature->overload);
    put_parameters(out, "parameters", signature->parameters, signature->parameter_count, false);
    put_parameters(out, "returns", signature->returns, signature->return_count, true);
    if (signature->open_parameters)
        put_bool(out, "open_parameters", true);
    if (signature->open_returns)
        put_bool(out, "open_returns", true);
    put_string(out, "text", signature_text(request->ctx, signature));
    return YES;
}

const struct query query_signature = {
    .name = "signature",
    .summary = "Parse an ATen schema or a Python def line, and print it back",
    .fields = FIELDS("signature", "rules"),
    .example = "{\"signature\":\"aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor\"}",
    .answer = answer_signature,
};
