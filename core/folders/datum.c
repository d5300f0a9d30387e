/* folders/datum.c: values from JSON, their truth, and their text. */
#include "folders/datum.h"

#include "folders/names.h"
#include "parse/parse.h"

#include <stdlib.h>

enum { LONGEST_TEXT = 60 };

struct datum datum_of_json(struct context *ctx, json_t *json)
{
    const char *special = json_object_size(json) == 1 ? string_in(json, "__float__") : NULL;
    if (special)
        return (struct datum){DATUM_FLOAT, .real = strtod(special, NULL)};
    if (json_is_array(json)) {
        datum_vector items = {0};
        for (size_t i = 0; i < json_array_size(json); i++)
            PUSH(ctx, &items, datum_of_json(ctx, json_array_get(json, i)));
        return datum_list(items);
    }
    return json_is_object(json)    ? (struct datum){DATUM_DICT, .dict = json}
           : json_is_string(json)  ? datum_string(json_string_value(json))
           : json_is_integer(json) ? datum_int(json_integer_value(json))
           : json_is_real(json)    ? datum_real(json_real_value(json))
           : json_is_boolean(json) ? datum_of_truth(truth_of(json_is_true(json)))
                                   : (struct datum){json ? DATUM_NULL : DATUM_UNDEFINED};
}

int64_t datum_length(struct datum datum)
{
    return datum.kind == DATUM_LIST   ? (int64_t)datum.count
           : datum.kind == DATUM_STR  ? (int64_t)strlen(datum.string)
           : datum.kind == DATUM_DICT ? (int64_t)json_object_size(datum.dict)
                                      : -1;
}

enum truth datum_truth(struct datum datum)
{
    if (datum.kind == DATUM_UNDEFINED || datum.kind == DATUM_OPEN)
        return UNKNOWN;
    if (datum.kind == DATUM_STR)
        return truth_of(*datum.string);
    return truth_of(datum_is_number(datum) ? datum_as_real(datum) != 0 : datum_length(datum) > 0);
}

struct dim datum_dim(struct datum datum)
{
    return dim_is_static(datum.formula) ? dim_of(datum.integer) : datum.formula;
}

enum datum_kind datum_kind_named(const char *name, size_t size)
{
    static const char *const names[] = {"", "null", "bool", "int", "float", "str", "list", "dict"};
    for (size_t kind = DATUM_NULL; kind < COUNT(names); kind++)
        if (strlen(names[kind]) == size && !memcmp(names[kind], name, size))
            return (enum datum_kind)kind;
    return DATUM_UNDEFINED;
}

static void write_datum(struct text *out, struct datum datum)
{
    if (datum.kind == DATUM_INT) {
        text_int(out, datum.integer);
    } else if (datum.kind == DATUM_FLOAT) {
        const char *digits = real_text(out->ctx, datum.real);
        text_printf(out, "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
    } else if (datum.kind == DATUM_STR) {
        size_t size = strlen(datum.string);
        text_quoted(out, datum.string, size < LONGEST_TEXT ? size : LONGEST_TEXT);
    } else if (datum.kind == DATUM_LIST) {
        size_t shown = 0;
        text_char(out, '[');
        for (; shown < datum.count && out->size < LONGEST_TEXT; shown++) {
            text_put(out, shown ? ", " : "");
            write_datum(out, datum.items[shown]);
        }
        text_put(out, shown < datum.count ? formatted(out->ctx, ", ... (%zu in all)]", datum.count) : "]");
    } else if (datum.kind == DATUM_DICT) {
        text_printf(out, "an object of %zu", json_object_size(datum.dict));
    } else {
        text_put(out, datum.kind == DATUM_NULL   ? "null"
                      : datum.kind != DATUM_BOOL ? "?"
                      : datum.integer            ? "true"
                                                 : "false");
    }
}

const char *datum_text(struct context *ctx, struct datum datum)
{
    struct text out = {.ctx = ctx};
    write_datum(&out, datum);
    return text_end(&out);
}
