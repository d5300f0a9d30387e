/* api/queries/compat.c: whether a change breaks anyone, between signatures, lists of them, or models. */
#include "api/json/answer.h"
#include "api/json/comparison.h"
#include "api/json/named_files.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "call/signature_compat.h"
#include "tensor/scope.h"

enum side_kind { SIDE_SIGNATURE, SIDE_LIST, SIDE_MODEL };

struct side {
    struct field field;
    enum side_kind kind;
    struct file text; /* of a list that is given as a file */
};

/* Text that is not JSON and has a bracket in it. Every model format has a control byte near its start. */
static bool is_signature_list(struct file file)
{
    size_t size = file.size < 65536 ? file.size : 65536, at = has_bom(file.bytes, size) ? 3 : 0;
    int first = 0;
    for (; at < size; at++) {
        unsigned char byte = (unsigned char)file.bytes[at];
        if (byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n')
            return false;
        first = first || byte <= ' ' ? first : byte;
    }
    return first && first != '{' && memchr(file.bytes, '(', size);
}

static struct side side_in(struct request *request, const char *key)
{
    struct side side = {request_field(request, key), SIDE_MODEL};
    if (json_is_string(side.field.json) || json_is_array(side.field.json)) {
        side.kind = json_is_array(side.field.json) ? SIDE_LIST : SIDE_SIGNATURE;
    } else if (!json_is_object(side.field.json)) {
        field_mismatch(request, side.field, "a signature, an array of signatures or an interface");
    } else if (holds_file(side.field)) {
        read_object(request, side.field, FIELDS("base64", "file"));
        const char *path = read_path(request, side.field);
        struct field before = blame(request, side.field);
        side.text = path ? request->files->read(request, path) : read_bytes(request, side.field);
        blame(request, before);
        side.kind = side.text.bytes && is_signature_list(side.text) ? SIDE_LIST : SIDE_MODEL;
    }
    return side;
}

static signature_vector read_list(struct request *request, const struct side *side)
{
    struct context *ctx = request->ctx;
    signature_vector list = {0};
    if (side->text.bytes) {
        const char *path = read_path(request, side->field);
        struct field before = blame(request, side->field);
        list = read_signature_list(ctx, side->text.bytes, side->text.size, path ? path : side->field.key);
        blame(request, before);
    }
    for (size_t i = 0; i < json_array_size(side->field.json); i++) {
        dim_scope_next(ctx);
        PUSH(ctx, &list, read_signature(request, field_item(side->field, i)));
    }
    return list;
}

static enum truth answer_lists(struct request *request, const struct side *old, const struct side *new,
                               enum direction direction)
{
    struct comparison_report report = {0};
    signature_vector before = read_list(request, old), after = read_list(request, new);
    struct list_counts counts = compare_signature_lists(request->ctx, before, after, direction, &report.breaks);
    if (!counts.compared && !report.breaks.count)
        PUSH(request->ctx, &report.doubts, {"nothing-compared", "", "nothing to compare: no name is in both lists"});
    struct text *out = &request->out;
    enum truth verdict = put_comparison(out, &report);
    put_open(out, "compared", '{');
    put_int(out, "signatures", (int64_t)counts.compared);
    put_close(out, '}');
    put_int(out, "changed", (int64_t)counts.changed);
    put_int(out, "removed", (int64_t)counts.removed);
    put_int(out, "added", (int64_t)counts.added);
    return verdict;
}

static enum truth answer_signatures(struct request *request, const struct side *old, const struct side *new,
                                    enum direction direction)
{
    struct comparison_report report = {0};
    const struct signature *before = read_signature(request, old->field);
    dim_scope_next(request->ctx);
    compare_signatures(request->ctx, before, read_signature(request, new->field), direction, &report.breaks);
    enum truth verdict = put_comparison(&request->out, &report);
    put_raw(&request->out, "compared", "{\"signatures\":1}");
    return verdict;
}

static enum truth answer_models(struct request *request, const struct side *old, const struct side *new,
                                enum direction direction)
{
    struct context *ctx = request->ctx;
    struct given_model before = read_model(request, old->field), before_declared = before;
    learn_from_graph(ctx, &before);
    dim_scope_next(ctx);
    struct given_model after = read_model(request, new->field), after_declared = after;
    learn_from_graph(ctx, &after);

    /* A saved interface holds only what was declared, so its own model must not hold it to more. */
    const struct given_model *keeper = direction == FORWARD ? &before : &after;
    if (!keeper->file.bytes && format_is(&keeper->interface, "onnx")) {
        before = before_declared;
        after = after_declared;
    }

    struct comparison_report report =
        compare_interfaces(ctx, &before.interface, &after.interface, direction == FORWARD);
    struct text *out = &request->out;
    enum truth verdict = put_comparison(out, &report);
    put_open(out, "compared", '{');
    put_int(out, "inputs", (int64_t)report.inputs);
    put_int(out, "outputs", (int64_t)report.outputs);
    put_int(out, "states", (int64_t)report.states);
    put_int(out, "weights", (int64_t)report.weights);
    put_close(out, '}');
    return verdict;
}

static enum truth answer_compat(struct request *request)
{
    static const char *const nouns[] = {"a signature", "a list of signatures", "a model or an interface"};
    static enum truth (*const answers[])(struct request *, const struct side *, const struct side *, enum direction) = {
        [SIDE_SIGNATURE] = answer_signatures, [SIDE_LIST] = answer_lists, [SIDE_MODEL] = answer_models};
    int direction = read_choice(request, request_field(request, "direction"), FIELDS("backward", "forward"), BACKWARD);
    struct side old = side_in(request, "old"), new = side_in(request, "new");
    if (old.kind != new.kind) {
        /* A file that is no model either has a better message coming. */
        if (old.kind == SIDE_MODEL || new.kind == SIDE_MODEL)
            read_model(request, old.kind == SIDE_MODEL ? old.field : new.field);
        field_fail(request, new.field, "the old side is %s and the new one %s; give two of a kind", nouns[old.kind],
                   nouns[new.kind]);
    }
    return answers[old.kind](request, &old, &new, (enum direction)direction);
}

const struct query query_compat = {
    .name = "compat",
    .summary = "Whether a new signature, list of signatures or model breaks users of the old one",
    .fields = FIELDS("old", "new", "direction"),
    .example = "{\"old\":{\"inputs\":{\"x\":\"f32[batch:1..64,8]\"},\"outputs\":{\"y\":\"f32[batch,2]\"}},"
               "\"new\":{\"inputs\":{\"x\":\"f32[n,8]\"},\"outputs\":{\"y\":\"f32[n,2]\"}}}",
    .answer = answer_compat,
};
