/* tensor/dim_print.c: dimensions in Python's syntax, with no more brackets than a reader wants. */
#include "base/identifier.h"
#include "tensor/range.h"
#include "tensor/sum.h"

bool dim_name_is_plain(const char *name, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = name[i];
        bool letter = (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' || byte & 0x80;
        if (!letter && !(i > 0 && byte >= '0' && byte <= '9'))
            return false;
    }
    return size > 0 && !(size == 1 && name[0] == '_') && !(size == 4 && !memcmp(name, "None", 4)) &&
           !find_foreign_symbol(name, size);
}

size_t dim_axis_suffix(const char *text)
{
    size_t digits = text[0] == '[' ? strspn(text + 1, "0123456789") : 0;
    return digits && text[1 + digits] == ']' ? digits + 2 : 0;
}

bool dim_names_an_axis(struct dim dim)
{
    const char *bracket = dim_is_symbol(dim) && !dim_has_fresh(dim) ? strrchr(dim_name(dim), '[') : NULL;
    return bracket && dim_axis_suffix(bracket) == strlen(bracket);
}

static void write_name(struct text *out, const char *name)
{
    size_t size = strlen(name), stem = strcspn(name, "[");
    if (dim_name_is_plain(name, stem) && stem + dim_axis_suffix(name + stem) == size)
        text_add(out, name, size);
    else
        text_quoted(out, name, size);
}

static bool shows_range(const struct atom *atom, enum dim_style style)
{
    if (style != DIM_RANGES)
        return false;
    return atom->key.kind == ATOM_NAME ? atom->summary.ranges
                                       : atom->key.kind == ATOM_UNKNOWN && atom->alone != &unknown_sum;
}

static void write_atom(struct text *out, const struct atom *atom, enum dim_style style, bool bracketed);

static void write_operand(struct text *out, struct dim operand, enum dim_style style)
{
    const struct atom *atom = dim_atom(operand);
    if (atom) {
        write_atom(out, atom, style, atom_is_division(atom) || shows_range(atom, style));
    } else if (!operand.sum && operand.value >= 0) {
        text_int(out, operand.value);
    } else {
        text_char(out, '(');
        dim_write(out, operand, style);
        text_char(out, ')');
    }
}

static void write_extreme(struct text *out, const struct atom *atom, enum dim_style style)
{
    int64_t kind = atom->key.kind;
    text_put(out, kind == ATOM_MIN ? "min(" : "max(");
    struct dim rest;
    do {
        dim_write(out, atom->key.a, style);
        text_put(out, ", ");
        rest = atom->key.b;
    } while ((atom = dim_atom(rest)) && atom->key.kind == kind);
    dim_write(out, rest, style);
    text_char(out, ')');
}

static void write_atom(struct text *out, const struct atom *atom, enum dim_style style, bool bracketed)
{
    const struct atom_key *key = &atom->key;
    if (bracketed)
        text_char(out, '(');
    if (atom_is_division(atom)) {
        write_operand(out, key->a, style);
        text_put(out, key->kind == ATOM_MOD ? " % " : "//");
        write_operand(out, key->b, style);
    } else if (atom_has_operands(atom)) {
        write_extreme(out, atom, style);
    } else if (key->kind == ATOM_RUN) {
        text_char(out, '*');
        if (key->name[0])
            write_name(out, key->name);
    } else if (key->kind == ATOM_NAME) {
        write_name(out, key->name);
    } else {
        text_char(out, '?');
    }
    if (shows_range(atom, style)) {
        text_char(out, ':');
        text_int(out, key->declared.min);
        text_put(out, "..");
        if (key->declared.max != INT64_MAX)
            text_int(out, key->declared.max);
    }
    if (bracketed)
        text_char(out, ')');
}

static void write_term(struct text *out, struct term term, enum dim_style style, bool first)
{
    /* Its magnitude is no 64-bit number, so it would not read back in one piece. */
    if (term.factor == INT64_MIN) {
        write_term(out, (struct term){-INT64_MAX, term.product}, style, first);
        write_term(out, (struct term){-1, term.product}, style, false);
        return;
    }
    if (!first || term.factor < 0)
        text_put(out, first ? "-" : term.factor < 0 ? " - " : " + ");
    bool numbered = !term.product || magnitude(term.factor) != 1;
    if (numbered)
        text_int(out, (int64_t)magnitude(term.factor));
    for (int i = 0; term.product && i < term.product->degree; i++) {
        const struct atom *atom = term.product->atoms[i];
        bool crowded = numbered || term.product->degree > 1 || (first && term.factor < 0);
        if (numbered || i > 0)
            text_char(out, '*');
        write_atom(out, atom, style, (crowded && atom_is_division(atom)) || shows_range(atom, style));
    }
}

void dim_write(struct text *out, struct dim dim, enum dim_style style)
{
    const struct atom *atom = dim_atom(dim);
    if (!dim.sum && dim.value != INT64_MIN) {
        text_int(out, dim.value);
        return;
    }
    if (atom) {
        write_atom(out, atom, style, false);
        return;
    }
    /* What is added comes before what is taken away: `m - n`, `5 - n`. */
    bool first = true;
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (int i = 0; i <= TERM_COUNT(dim); i++) {
            struct term term = i < TERM_COUNT(dim) ? dim.sum->terms[i] : (struct term){dim.value, NULL};
            if (sign > 0 ? term.factor > 0 : term.factor < 0) {
                write_term(out, term, style, first);
                first = false;
            }
        }
    }
}

static void write_for_message(struct text *out, struct dim dim)
{
    dim_write(out, dim, dim_is_unknown(dim) ? DIM_RANGES : DIM_PYTHON);
}

const char *dim_text(struct context *ctx, struct dim dim)
{
    struct text out = {.ctx = ctx};
    write_for_message(&out, dim);
    return text_end(&out);
}

const char *shape_text(struct context *ctx, const struct dim *shape, int rank)
{
    struct text out = {.ctx = ctx};
    text_char(&out, '[');
    for (int i = 0; i < rank; i++) {
        text_put(&out, i ? ", " : "");
        write_for_message(&out, shape[i]);
    }
    text_char(&out, ']');
    return text_end(&out);
}
