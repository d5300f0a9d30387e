/* server/cli/commands/model.c: `shaped model`, a model's interface as a table or as a file to commit. */
#include "api/json/interface_json.h"
#include "base/fold.h"
#include "model/entry_pairs.h"
#include "server/cli/output.h"
#include "server/runtime/model_file.h"
#include "tensor/scope.h"
#include "types/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A longer cell pushes the rest of its own row along, and not every other row. */
enum { WIDEST_COLUMN = 64 };

struct row {
    const char *name, *type, *note;
};

typedef VECTOR(struct row) row_vector;

/* "1,234,567". */
static const char *grouped(struct context *ctx, int64_t number)
{
    return number < 1000 ? formatted(ctx, "%" PRId64, number)
                         : formatted(ctx, "%s,%03" PRId64, grouped(ctx, number / 1000), number % 1000);
}

static const char *counted(struct context *ctx, int64_t number, const char *noun)
{
    return formatted(ctx, "%s %s%s", grouped(ctx, number), noun, number == 1 ? "" : "s");
}

static const char *size_text(struct context *ctx, int64_t nbytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    if (nbytes < 1024)
        return counted(ctx, nbytes, "byte");
    double size = (double)nbytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return formatted(ctx, "%s (%.1f %s)", counted(ctx, nbytes, "byte"), size, units[unit]);
}

static struct row row_of(struct context *ctx, const char *name, const struct type *type, const char *note)
{
    return (struct row){*name ? visible(ctx, name) : "(unnamed)", visible(ctx, type_text(ctx, type)), note};
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static int widened(int width, const char *text)
{
    return width_of(text) > width && width_of(text) <= WIDEST_COLUMN ? width_of(text) : width;
}

static int gap_after(const char *text, int width)
{
    return 2 + (width > width_of(text) ? width - width_of(text) : 0);
}

static void print_section(struct context *ctx, const char *title, const row_vector *rows)
{
    if (!rows->count)
        return;
    int name_width = 0, type_width = 0;
    for (size_t i = 0; i < rows->count; i++) {
        name_width = widened(name_width, rows->items[i].name);
        type_width = widened(type_width, rows->items[i].type);
    }
    print_line(ctx, STYLE_BOLD, "%s", title);
    for (const struct row *row = rows->items; row < rows->items + rows->count; row++) {
        print_text(ctx, STYLE_PLAIN, "  %s%*s", row->name, gap_after(row->name, name_width), "");
        print_text(ctx, STYLE_YES, "%s", row->type);
        if (*row->note)
            print_text(ctx, STYLE_DIM, "%*s%s", gap_after(row->type, type_width), "", row->note);
        putchar('\n');
    }
}

static const char *note_on(struct context *ctx, const struct entry *entry)
{
    struct text note = {.ctx = ctx};
    if (entry->image)
        text_printf(&note, "%s image%s", entry->image, entry->shape_count ? ", " : "");
    if (entry->key)
        text_printf(&note, "at [%s]", visible(ctx, entry->key));
    for (size_t i = 0; i < entry->shape_count; i++) {
        text_put(&note, i ? " or " : "only ");
        text_put(&note, shape_text(ctx, entry->shapes[i].dims, entry->shapes[i].rank));
    }
    return text_end(&note);
}

static int by_index(const void *left, const void *right)
{
    const struct folded_name *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

enum order { FILE_ORDER, NATURAL_ORDER };

static row_vector rows_of(struct context *ctx, const entry_vector *entries, enum order order, bool folded)
{
    struct folded_name *folds = NEW(ctx, struct folded_name, entries->count);
    size_t count = entries->count;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries->items[i];
        /* An entry with a note of its own is like no other. */
        const void *kind = entry->image || entry->shape_count ? (const void *)entry : type_outline(ctx, entry->type);
        folds[i] = (struct folded_name){entry->name, kind, i, 1};
    }
    if (folded)
        count = fold_names(ctx, folds, count);
    if (order == FILE_ORDER)
        qsort(folds, count, sizeof *folds, by_index);
    row_vector rows = {0};
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries->items[folds[i].index];
        const char *note = folds[i].count > 1 ? formatted(ctx, "x%zu", folds[i].count) : note_on(ctx, entry);
        PUSH(ctx, &rows, row_of(ctx, folds[i].name, type_outline(ctx, entry->type), note));
    }
    return rows;
}

static void print_totals(struct context *ctx, const char *title, struct totals totals, const char *noun)
{
    print_text(ctx, STYLE_BOLD, "%s: ", title);
    const char *tensors = counted(ctx, totals.count, "tensor");
    if (totals.elements < 0)
        print_line(ctx, STYLE_PLAIN, "%s, of sizes that are not all known", tensors);
    else
        print_line(ctx, STYLE_PLAIN, "%s, %s, %s", tensors, counted(ctx, totals.elements, noun),
                   size_text(ctx, totals.nbytes));
}

static void print_table(struct context *ctx, const struct interface *interface, bool folded)
{
    const struct {
        const char *title;
        const entry_vector *entries;
        enum order order;
    } sections[] = {
        {"inputs", &interface->inputs, FILE_ORDER},
        {"outputs", &interface->outputs, FILE_ORDER},
        {"states", &interface->states, FILE_ORDER},
        {"weights", &interface->weights, NATURAL_ORDER},
    };
    struct totals totals = interface_weight_totals(ctx, interface);
    if (interface->format) {
        print_text(ctx, STYLE_BOLD, "format: ");
        print_line(ctx, STYLE_PLAIN, "%s", interface->format);
    }
    for (size_t i = 0; i < COUNT(sections); i++) {
        row_vector rows = rows_of(ctx, sections[i].entries, sections[i].order, folded);
        print_section(ctx, sections[i].title, &rows);
    }
    if (interface->weights_unknown)
        print_line(ctx, STYLE_UNKNOWN, "total: not known, since this kind of model does not name its weights");
    else
        print_totals(ctx, "total", totals, "parameter");
    if (interface->constants.count)
        print_totals(ctx, "constants", interface->constants, "element");
}

struct reading {
    const char *path;
    struct interface interface;
};

static void read_model(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->interface = model_file_load(&(struct request){.ctx = ctx}, reading->path).interface;
}

static int run(struct invocation *call)
{
    struct reading reading = {call->operands[0]};
    with_dim_scopes(call->ctx, read_model, &reading);
    if (option_given(call, "json")) {
        struct text out = {.ctx = call->ctx};
        write_saved_interface(&out, &reading.interface);
        fwrite(out.data, 1, out.size, stdout);
    } else {
        print_table(call->ctx, &reading.interface, !option_given(call, "all"));
    }
    return EXIT_YES;
}

const struct command command_model = {
    .name = "model",
    .summary = "Show a model's inputs, outputs and weights",
    .operands = "PATH",
    .least_operands = 1,
    .most_operands = 1,
    .options = OPTIONS({"json", NULL, "print the interface as JSON, to commit as a baseline"},
                       {"all", NULL, "list every tensor, without folding repeated layers"}),
    .details = "PATH is an ONNX, Core ML, .pt2, PyTorch checkpoint, safetensors or .npy file, an .mlpackage,\n"
               "a folder of shards or its index, or a saved interface. Only headers are read, and no code is run.",
    .examples = FIELDS("shaped model net.onnx", "shaped model checkpoint/ --json > interface.json"),
    .run = run,
};
