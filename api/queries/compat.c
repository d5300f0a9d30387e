/* api/queries/compat.c: whether a change breaks anyone, between signatures, lists of them, or models. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/model_options.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "api/report/report.h"
#include "call/signature_compat.h"
#include "folders/folder.h"
#include "tensor/scope.h"

enum side_kind { SIDE_SIGNATURE, SIDE_LIST, SIDE_MODEL };

struct side {
    struct field field;
    enum side_kind kind;
    const struct source *source; /* if it is given as a file */
};

struct compat_report {
    struct report report;
    enum side_kind kind;
    struct comparison_report models;
    struct list_counts lists;
};

/* Text that is not JSON and has a bracket in it. Every model format has a control byte near its start. */
static bool is_signature_list(struct context *ctx, const struct source *source)
{
    struct file file = source_read(ctx, source, 0, 4096);
    size_t size = file.size, at = has_bom(file.bytes, size) ? 3 : 0;
    int first = 0;
    for (; at < size; at++) {
        unsigned char byte = (unsigned char)file.bytes[at];
        if (byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n')
            return false;
        first = first || byte <= ' ' ? first : byte;
    }
    file = first && first != '{' ? source_read(ctx, source, 0, 65536) : (struct file){""};
    return memchr(file.bytes, '(', file.size);
}

static struct side side_in(struct request *request, const char *key)
{
    struct side side = {request_field(request, key), SIDE_MODEL};
    if (json_is_string(side.field.json) || json_is_array(side.field.json)) {
        side.kind = json_is_array(side.field.json) ? SIDE_LIST : SIDE_SIGNATURE;
    } else if (!json_is_object(side.field.json)) {
        field_mismatch(request, side.field, "a signature, an array of signatures or an interface");
    } else if (holds_file(side.field)) {
        read_object(request, side.field, MODEL_FILE_FIELDS);
        side.source = read_source(request, side.field);
        side.kind = side.source && is_signature_list(request->ctx, side.source) ? SIDE_LIST : SIDE_MODEL;
    }
    return side;
}

static signature_vector read_list(struct request *request, const struct side *side)
{
    struct context *ctx = request->ctx;
    signature_vector list = {0};
    if (side->source) {
        struct file text = source_whole(ctx, side->source);
        earn(ctx, text.size);
        const char *path = read_path(request, side->field);
        struct field before = blame(request, side->field);
        list = read_signature_list(ctx, text.bytes, text.size, path ? path : side->field.key);
        blame(request, before);
    }
    for (size_t i = 0; i < json_array_size(side->field.json); i++) {
        dim_scope_next(ctx);
        PUSH(ctx, &list, read_signature(request, field_item(side->field, i)));
    }
    return list;
}

/* How many of each thing both sides have. The list ends in a zero row. */
static const struct compared {
    const char *noun;
    size_t count;
} * compared_of(struct context *ctx, const struct compat_report *own)
{
    const struct comparison_report *models = &own->models;
    struct compared rows[] = {{"input", models->inputs},
                              {"output", models->outputs},
                              {"state", models->states},
                              {"weight", models->weights},
                              {0}};
    if (own->kind != SIDE_MODEL) {
        rows[0] = (struct compared){"signature", own->lists.compared};
        rows[1].noun = NULL;
    }
    return scratch_copy(ctx, rows, sizeof rows);
}

static void put_compat(struct text *out, const struct report *report)
{
    const struct compat_report *own = (const struct compat_report *)report;
    put_breaks(out, "breaks", &report->findings);
    put_needs(out, report);
    put_open(out, "compared", '{');
    for (const struct compared *row = compared_of(out->ctx, own); row->noun; row++)
        put_int(out, formatted(out->ctx, "%ss", row->noun), (int64_t)row->count);
    put_close(out, '}');
    if (own->kind != SIDE_LIST)
        return;
    put_int(out, "changed", (int64_t)own->lists.changed);
    put_int(out, "removed", (int64_t)own->lists.removed);
    put_int(out, "added", (int64_t)own->lists.added);
}

static void say_compat(struct lines *out, const struct report *report)
{
    struct context *ctx = out->text.ctx;
    struct text compared = {.ctx = ctx};
    for (const struct compared *row = compared_of(ctx, (const struct compat_report *)report); row->noun; row++)
        if (row->count)
            text_printf(&compared, "%s%s", compared.size ? ", " : "", counted(ctx, (int64_t)row->count, row->noun));
    finding_vector folded = findings_folded(ctx, &report->findings);
    enum truth verdict = findings_verdict(&folded);
    say_breaks(out, &report->findings, (struct finding_labels){"old", "new", "example"});
    say_granted(out, report);
    say(out, style_of(verdict), "%s",
        verdict == NO    ? counted(ctx, (int64_t)findings_count(&folded, NO), "break")
        : verdict == YES ? "compatible"
                         : "cannot tell");
    say_line(out, STYLE_PLAIN, "; compared %s", compared.size ? text_end(&compared) : "nothing");
}

static struct report *report_compat(struct request *request)
{
    static const char *const nouns[] = {"a signature", "a list of signatures", "a model or an interface"};
    struct context *ctx = request->ctx;
    enum direction direction = (enum direction)read_choice(request, request_field(request, "direction"),
                                                           FIELDS("backward", "forward"), BACKWARD);
    signature_vector operators = read_operators(request);
    struct side old = side_in(request, "old"), new = side_in(request, "new");
    /* A file that is no model either has a better message coming. */
    struct model *before = old.kind == SIDE_MODEL ? read_model(request, old.field) : NULL;
    struct model *after = new.kind == SIDE_MODEL ? read_model(request, new.field) : NULL;
    if (old.kind != new.kind)
        field_fail(request, new.field, "the old side is %s and the new one %s; give two of a kind", nouns[old.kind],
                   nouns[new.kind]);

    struct compat_report *own = NEW(ctx, struct compat_report, 1);
    *own = (struct compat_report){{put_compat, say_compat}, old.kind, .lists.compared = 1};
    finding_vector *findings = &own->report.findings;
    if (before && after) {
        before->options.declared = after->options.declared = operators;
        before->runtime = after->runtime = read_runtime(request);
        own->models = folders_compat(ctx, before, after, direction == FORWARD);
        *findings = own->models.findings;
        own->report.needs = own->models.needs;
    } else if (old.kind == SIDE_LIST) {
        signature_vector first = read_list(request, &old);
        own->lists = compare_signature_lists(ctx, first, read_list(request, &new), direction, findings);
        if (!own->lists.compared && !findings->count)
            PUSH(ctx, findings,
                 {UNKNOWN, "nothing-compared", .path = "", .reason = "nothing to compare: no name is in both lists"});
    } else {
        const struct signature *first = read_signature(request, old.field);
        dim_scope_next(ctx);
        compare_signatures(ctx, first, read_signature(request, new.field), direction, findings);
    }
    return &own->report;
}

const struct query query_compat = {
    .name = "compat",
    .summary = "Whether a new signature, list of signatures or model breaks users of the old one",
    .fields = FIELDS("old", "new", "direction", "operators", "waive", "runtime"),
    .example = "{\"old\":{\"inputs\":{\"x\":\"f32[batch:1..64,8]\"},\"outputs\":{\"y\":\"f32[batch,2]\"}},"
               "\"new\":{\"inputs\":{\"x\":\"f32[n,8]\"},\"outputs\":{\"y\":\"f32[n,2]\"}}}",
    .report = report_compat,
};
