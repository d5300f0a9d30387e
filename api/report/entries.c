/* api/report/entries.c: names and types in columns, with names that differ only in a number as one row. */
#include "api/report/report.h"

#include "api/json/answer.h"
#include "base/fold.h"
#include "model/entry_pairs.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdlib.h>

/* A longer cell pushes the rest of its own row along, and not every other row. */
enum { WIDEST_COLUMN = 64 };

struct table_row {
    const char *name, *type, *note;
    size_t count; /* of the entries that it stands for */
};

typedef VECTOR(struct table_row) row_vector;

static const char *note_on(struct context *ctx, const struct entry *entry)
{
    struct text note = {.ctx = ctx};
    if (entry->image)
        text_printf(&note, "%s image%s", entry->image, entry->shape_count ? ", " : "");
    if (entry->lengths && entry->lengths->max == INT64_MAX)
        text_printf(&note, "%" PRId64 " or more items", entry->lengths->min);
    else if (entry->lengths)
        text_printf(&note, "%" PRId64 " to %" PRId64 " items", entry->lengths->min, entry->lengths->max);
    if (entry->constant)
        text_printf(&note, "always %s%s", entry->constant, entry->key ? ", " : "");
    if (entry->key)
        text_printf(&note, "at [%s]", entry->key);
    for (size_t i = 0; i < entry->shape_count; i++) {
        text_put(&note, i ? " or " : "only ");
        text_put(&note, shape_text(ctx, entry->shapes[i].dims, entry->shapes[i].rank));
    }
    return text_end(&note);
}

/* What entries must share to be folded: a type, and the encoding if there is one. */
static const void *likeness_of(struct context *ctx, const struct entry *entry, struct table *known)
{
    const void *given[] = {entry->type, entry->encoding};
    const void *likeness = table_get(ctx, known, given, sizeof given);
    if (!likeness) {
        const void *shown[] = {type_outline(ctx, entry->type), entry->encoding};
        const void *key = scratch_copy(ctx, shown, sizeof shown), *first = table_get(ctx, known, key, sizeof shown);
        likeness = first ? first : key;
        table_put(ctx, known, key, sizeof shown, likeness);
        table_put(ctx, known, scratch_copy(ctx, given, sizeof given), sizeof given, likeness);
    }
    return likeness;
}

/* As type_text() writes a tensor, but without the ranges of its names. */
static const char *rangeless_text(struct context *ctx, const struct type *type)
{
    const struct tensor *tensor = &type->tensor;
    if (type->kind != KIND_TENSOR || tensor->rank < 1 || !tensor->dtype)
        return type_text(ctx, type);
    struct text text = {.ctx = ctx};
    text_put(&text, dtype_name_in(tensor->dtype, NAMING_SHORT));
    for (int axis = 0; axis < tensor->rank; axis++)
        text_printf(&text, "%c%s", axis ? ',' : '[', dim_text(ctx, tensor->shape[axis]));
    text_char(&text, ']');
    return text_end(&text);
}

static const char *type_cell(struct context *ctx, const struct entry *entry, bool brief)
{
    const struct type *type = type_outline(ctx, entry->type);
    const char *text = visible(ctx, brief ? rangeless_text(ctx, type) : type_text(ctx, type));
    return entry->encoding ? formatted(ctx, "%s as %s", text, entry->encoding->name) : text;
}

static int by_index(const void *left, const void *right)
{
    const struct folded_name *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static int widened(int width, const char *text)
{
    return width_of(text) > width && width_of(text) <= WIDEST_COLUMN ? width_of(text) : width;
}

static int gap_after(const char *text, int width)
{
    return 2 + (width > width_of(text) ? width - width_of(text) : 0);
}

static row_vector rows_of(struct context *ctx, const entry_vector *entries, struct entry_table table)
{
    struct folded_name *folds = NEW(ctx, struct folded_name, entries->count);
    struct table known = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        /* An entry with a note of its own is like no other. */
        bool apart = table.noted && (entry->image || entry->shape_count || entry->lengths || entry->constant);
        const char *name = *entry->name || table.colons ? entry_label(ctx, entries, i) : "(unnamed)";
        folds[i] = (struct folded_name){name, apart ? entry : likeness_of(ctx, entry, &known), i, 1};
    }
    size_t count = table.unfolded ? entries->count : fold_names(ctx, folds, entries->count);
    if (!table.natural_order)
        qsort(folds, count, sizeof *folds, by_index);

    struct table_row *rows = NEW(ctx, struct table_row, count);
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries->items[folds[i].index];
        rows[i] = (struct table_row){visible(ctx, folds[i].name), type_cell(ctx, entry, table.brief),
                                     folds[i].count > 1 ? formatted(ctx, "x%zu", folds[i].count)
                                     : table.noted      ? note_on(ctx, entry)
                                                        : "",
                                     folds[i].count};
    }
    return (row_vector){rows, count, count};
}

void say_entries(struct lines *out, const entry_vector *entries, struct entry_table table)
{
    row_vector rows = rows_of(out->text.ctx, entries, table);
    int name_width = 0, type_width = 0;
    FOR_EACH (const struct table_row, row, &rows) {
        name_width = widened(name_width, row->name);
        type_width = widened(type_width, row->type);
    }
    if (rows.count && table.title)
        say_line(out, STYLE_BOLD, "%s", table.title);
    FOR_EACH (const struct table_row, row, &rows) {
        say(out, STYLE_PLAIN, "  %s%*s", row->name, table.colons ? 0 : gap_after(row->name, name_width),
            table.colons ? ": " : "");
        say(out, table.noted ? STYLE_YES : STYLE_PLAIN, "%s", row->type);
        say_line(out, *row->note ? STYLE_DIM : STYLE_PLAIN, "%*s%s",
                 *row->note ? gap_after(row->type, table.colons ? 0 : type_width) : 0, "", row->note);
    }
}

void put_entry_table(struct text *out, const entry_vector *entries, struct entry_table table)
{
    row_vector rows = rows_of(out->ctx, entries, table);
    put_open(out, table.title, '[');
    FOR_EACH (const struct table_row, row, &rows) {
        put_open(out, NULL, '{');
        put_string(out, "name", row->name);
        put_string(out, "text", row->type);
        put_int(out, "count", (int64_t)row->count);
        put_known(out, "note", *row->note ? row->note : NULL);
        put_close(out, '}');
    }
    put_close(out, ']');
}
