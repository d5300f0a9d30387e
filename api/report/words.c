/* api/report/words.c: a verdict, then the members of a JSON answer that say something, one to a line.
 *
 * The table holds only what is particular to a query, so one that has no row is still put into words. */
#include "api/report/words.h"

#include "api/json/type_json.h"
#include "types/print.h"

static const struct wording {
    const char *query;
    const char *yes;           /* a sentence; if it has %s, that is the member `lead` */
    const char *lead;          /* or NULL */
    const char *const *hidden; /* members that say the same again, or only serve programs */
} wordings[] = {
    {"type", "%s", "text"},
    {"equal", "yes, they are the same type"},
    {"subtype", "yes, the first may stand where the second is expected"},
    {"unify", "the common type is %s", "text"},
    {"subtract", "what is left is %s", "text"},
    {"match", "yes, they match"},
    {"tensor", "%s", "text", FIELDS("stride_properties", "complete", "summarized")},
    {"dtype", "%s", "dtype"},
    {"promote", "the result is %s", "dtype", FIELDS("agree")},
    {"asarray", "the array is %s", "text"},
    {"broadcast", "they broadcast to %s", "shape"},
    {"signature", "%s", "text"},
    {"call", "the call returns %s", "texts", FIELDS("returns", "overloads")},
    {"infer", "it returns %s", "texts", FIELDS("outputs")},
    {"model", "format: %s", "format", FIELDS("version", "graph")},
};

/* What the first lines have said. */
static const char *const said_first[] = {"ok", "reason", "path", "expected", "found", "fix", "unchecked", NULL};

static const char *const labels[][2] = {
    {"torch", "PyTorch"},  {"jax", "JAX"},      {"numpy", "NumPy"},    {"text", "type"},    {"texts", "types"},
    {"index", "overload"}, {"rule", "because"}, {"numel", "elements"}, {"nbytes", "bytes"},
};

struct worded_report {
    struct report report;
    const struct wording *wording;
    json_t *answer;
};

static bool is_among(const char *word, const char *const *words)
{
    while (words && *words && strcmp(word, *words) != 0)
        words++;
    return words && *words;
}

static const char *label_of(struct context *ctx, const char *key)
{
    for (size_t i = 0; i < COUNT(labels); i++)
        if (!strcmp(key, labels[i][0]))
            return labels[i][1];
    char *label = formatted(ctx, "%s", key);
    for (char *mark; (mark = strchr(label, '_'));)
        *mark = ' ';
    return label;
}

static enum truth verdict_of(const json_t *answer)
{
    const json_t *ok = json_object_get(answer, "ok");
    return json_is_boolean(ok) ? truth_of(json_is_true(ok)) : UNKNOWN;
}

/* ---- Values on one line ---- */

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

static const char *phrase(struct context *ctx, json_t *value);

static const char *items_phrase(struct context *ctx, json_t *array)
{
    struct text items = {.ctx = ctx};
    for (size_t i = 0; i < json_array_size(array); i++)
        text_printf(&items, "%s%s", i ? ", " : "", phrase(ctx, json_array_get(array, i)));
    return text_end(&items);
}

static const char *members_phrase(struct context *ctx, json_t *object, bool with_unknown)
{
    struct text members = {.ctx = ctx};
    const char *key;
    json_t *member;
    json_object_foreach (object, key, member)
        if (with_unknown || !json_is_null(member))
            text_printf(&members, "%s%s = %s", members.size ? ", " : "", key, phrase(ctx, member));
    return text_end(&members);
}

static const char *object_phrase(struct context *ctx, json_t *object)
{
    const char *name = string_in(object, "name"), *text = string_in(object, "text");
    json_t *type = json_object_get(object, "type"), *ok = json_object_get(object, "ok");
    if (string_in(object, "kind"))
        return type_text(ctx, read_type(&(struct request){ctx}, (struct field){object}));
    if (json_is_object(type))
        return formatted(ctx, "%s%s%s", name ? name : "", name ? ": " : "", text ? text : phrase(ctx, type));
    if (string_in(object, "condition"))
        return string_in(object, "condition");
    if (string_in(object, "reason"))
        return formatted(ctx, "%s%s",
                         json_is_false(ok)  ? "no: "
                         : json_is_null(ok) ? "cannot tell: "
                                            : "",
                         string_in(object, "reason"));
    if (ok && string_in(object, "dtype") && string_in(object, "rule"))
        return formatted(ctx, "%s%s (%s)", string_in(object, "dtype"),
                         json_is_true(json_object_get(object, "weak")) ? ", weakly typed" : "",
                         string_in(object, "rule"));
    return members_phrase(ctx, object, false);
}

static const char *phrase(struct context *ctx, json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return object_phrase(ctx, value);
    case JSON_ARRAY:
        return formatted(ctx, "[%s]", items_phrase(ctx, value));
    case JSON_STRING:
        return json_string_value(value);
    case JSON_INTEGER:
        return formatted(ctx, "%lld", (long long)json_integer_value(value));
    case JSON_REAL:
        return formatted(ctx, "%g", json_real_value(value));
    case JSON_NULL:
        return "?";
    default:
        return json_is_true(value) ? "yes" : "no";
    }
}

/* The keys of `dims` and `bindings` are the user's names. A list of types needs no brackets, as a shape does. */
static const char *member_phrase(struct context *ctx, const char *key, json_t *value)
{
    if (is_among(key, FIELDS("dims", "bindings")))
        return members_phrase(ctx, value, true);
    if (strcmp(key, "texts") != 0)
        return phrase(ctx, value);
    return json_array_size(value) ? items_phrase(ctx, value) : "nothing";
}

/* ---- Lines ---- */

static void say_member(struct lines *out, const char *key, json_t *value)
{
    struct context *ctx = out->text.ctx;
    bool is_list = json_is_object(json_array_get(value, 0));
    say(out, STYLE_DIM, "  %s:", label_of(ctx, key));
    say_line(out, STYLE_PLAIN, "%s%s", is_list ? "" : " ", is_list ? "" : member_phrase(ctx, key, value));
    for (size_t i = 0; is_list && i < json_array_size(value); i++)
        say_line(out, STYLE_PLAIN, "    %s", phrase(ctx, json_array_get(value, i)));
}

/* Returns the member that it has said, or "". */
static const char *say_verdict(struct lines *out, const struct worded_report *own)
{
    const struct wording *wording = own->wording;
    json_t *lead = wording->lead ? json_object_get(own->answer, wording->lead) : NULL;
    if (own->report.findings.count) {
        const struct finding *finding = own->report.findings.items;
        say(out, style_of(finding->verdict), "%s", verdict_word(finding->verdict));
        say_line(out, STYLE_PLAIN, ": %s", finding->reason);
        if (finding->fix)
            say_member(out, "fix", json_object_get(own->answer, "fix"));
    } else if (lead) {
        say_line(out, STYLE_YES, wording->yes, member_phrase(out->text.ctx, wording->lead, lead));
        return wording->lead;
    } else if (json_is_false(json_object_get(own->answer, "agree"))) {
        say_line(out, STYLE_UNKNOWN, "it depends on the framework");
    } else {
        say_line(out, STYLE_YES, "%s", wording->lead ? "yes" : wording->yes);
    }
    return "";
}

static void say_answer(struct lines *out, const struct report *report)
{
    const struct worded_report *own = (const struct worded_report *)report;
    const char *lead = say_verdict(out, own), *key;
    json_t *value;
    json_object_foreach (own->answer, key, value) {
        bool is_repeated = !strcmp(key, lead) || (!strcmp(key, "type") && string_in(own->answer, "text"));
        if (!is_repeated && !is_empty(value) && !is_among(key, said_first) && !is_among(key, own->wording->hidden))
            say_member(out, key, value);
    }
}

static finding_vector answer_findings(struct context *ctx, const json_t *answer)
{
    finding_vector findings = {0};
    const char *reason = string_in(answer, "reason");
    if (verdict_of(answer) != YES)
        PUSH(ctx, &findings,
             {verdict_of(answer), .path = string_in(answer, "path"), .reason = reason ? reason : "no reason is given",
              .fix = string_in(answer, "fix"), .old = string_in(answer, "expected"),
              .new = string_in(answer, "found")});
    return findings;
}

struct report *answer_report(struct context *ctx, const char *query, json_t *answer)
{
    static const struct wording plain = {.yes = "yes"};
    struct worded_report own = {{.say = say_answer, .findings = answer_findings(ctx, answer)}, &plain, answer};
    for (size_t i = 0; i < COUNT(wordings); i++)
        if (!strcmp(query, wordings[i].query))
            own.wording = &wordings[i];
    return scratch_copy(ctx, &own, sizeof own);
}
