/* parse/nominal.c: the product's own spellings of types that have a name, which no framework can write in full. */
#include "parse/grammar.h"

/* What stands in the parentheses: `label: type`, `label` or `def "signature"`. */
struct body {
    VECTOR(const char *) labels;
    VECTOR(const struct type *) types;
    VECTOR(const struct signature *) methods;
};

static const char *take_name(struct scanner *in)
{
    return is_quote(*in->at) ? scan_string(in) : word_string(in, scan_path(in, "a name"));
}

struct method {
    struct scanner *outer;
    const char *text;
    const struct signature *signature;
};

static void read_method(struct scanner *in, void *result)
{
    struct method *method = result;
    method->signature = take_signature(in);
    method->outer->named |= in->named;
}

static void try_method(struct context *ctx, void *argument)
{
    struct method *method = argument;
    scan_text((struct scanner){ctx, .rules = method->outer->rules}, method->text, strlen(method->text), read_method,
              method);
}

static const struct signature *take_method(struct scanner *in)
{
    const char *start = in->at;
    struct method method = {in, scan_string(in)};
    if (attempt(in->ctx, try_method, &method))
        return method.signature;
    const struct fault *fault = &in->ctx->fault;
    if (fault->kind != FAULT_INVALID)
        fail_again(in->ctx);
    scan_fail(in, start, "at column %zu of this signature: %s", fault->column, fault->detail);
}

/* body := "(" ("def" string | name (":" type)?), ... ")" */
static struct body take_body(struct scanner *in, enum kind kind)
{
    struct body body = {0};
    bool has_labels = kind != KIND_INTERFACE && kind != KIND_FUNCTION;
    bool has_methods = !has_labels || kind == KIND_CLASS;
    scan_expect(in, '(');
    for (bool more = scan_first(in, ')'); more; more = scan_next(in, ')')) {
        if (has_methods && scan_keyword(in, "def")) {
            PUSH(in->ctx, &body.methods, take_method(in));
            continue;
        }
        if (!has_labels)
            scan_mismatch(in, "\"def\" and a signature in quotes");
        PUSH(in->ctx, &body.labels, take_name(in));
        if (kind != KIND_ENUM) {
            scan_expect(in, ':');
            PUSH(in->ctx, &body.types, take_type(in));
        }
    }
    return body;
}

static const struct type *take_variable(struct scanner *in)
{
    scan_expect(in, '(');
    const char *name = scan_string(in);
    scan_expect(in, ')');
    return type_var(in->ctx, name);
}

/* nominal := keyword "[" name ("," (type | "module"))? "]" body | "TypeVar" "(" string ")" */
const struct type *take_nominal(struct scanner *in, enum kind kind)
{
    if (kind == KIND_VAR)
        return take_variable(in);
    scan_expect(in, '[');
    const char *start = in->at, *name = take_name(in);
    const struct type *value = NULL;
    bool module = false;
    if (kind == KIND_ENUM) {
        scan_expect(in, ',');
        value = take_type(in);
    } else if ((kind == KIND_CLASS || kind == KIND_INTERFACE) && scan_char(in, ',')) {
        module = scan_keyword(in, "module");
    }
    scan_expect(in, ']');
    struct body body = take_body(in, kind);

    in->blamed = start;
    if (kind == KIND_TUPLE)
        return type_named_tuple(in->ctx, name, body.labels.items, body.types.items, body.types.count);
    if (kind == KIND_ENUM)
        return type_enum(in->ctx, name, value, body.labels.items, body.labels.count);
    if (kind != KIND_FUNCTION)
        return type_class(in->ctx, kind, name,
                          &(struct class_body){body.labels.count, body.labels.items, body.types.items,
                                               body.methods.count, body.methods.items, module});
    if (body.methods.count != 1)
        scan_fail(in, start, "a function has one signature, but this has %zu", body.methods.count);
    return type_function(in->ctx, name, body.methods.items[0]);
}
