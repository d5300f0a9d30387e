/* folders/architecture.c: reading an architecture, a line at a time. A line's body is the lines indented below it. */
#include "folders/architecture.h"

#include <stdlib.h>

struct reader {
    struct line_reader line;
    struct architecture *architecture;
    char *rest; /* the lines after this one; NULL at the end */
    int indent; /* of this line; -1 at the end */
};

static void next_line(struct reader *reader)
{
    reader->indent = -1;
    while (reader->rest && reader->indent < 0) {
        char *start = reader->rest, *end = start + strcspn(start, "\n");
        reader->rest = *end ? end + 1 : NULL;
        end[end > start && end[-1] == '\r' ? -1 : 0] = '\0';
        reader->line.at = start;
        reader->line.number++;
        if (line_peek(&reader->line))
            reader->indent = (int)(reader->line.at - start);
    }
}

static void end_line(struct reader *reader)
{
    if (line_peek(&reader->line))
        line_fail(&reader->line, "the end of the line");
    next_line(reader);
}

/* Unlike a name, a keyword is followed by a blank or by nothing. */
static bool take_keyword(struct line_reader *line, const char *word)
{
    const char *start = line->at;
    if (line_take(line, word) && (!*line->at || *line->at == ' ' || *line->at == '\t'))
        return true;
    line->at = start;
    return false;
}

/* The position of the word that comes next among `count` words, or -1. */
static int take_word(struct line_reader *line, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && line_take(line, words[i]))
            return (int)i;
    return -1;
}

/* ---- Statements. Each reads the rest of its line. ---- */

static void read_formula(struct line_reader *line, struct statement *statement)
{
    line_peek(line);
    const char *start = line->at;
    statement->formula = line_formula(line);
    const char *end = line->at;
    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    statement->text = scratch_string(line->ctx, start, (size_t)(end - start));
}

static void read_for(struct line_reader *line, struct statement *statement)
{
    statement->word = line_name(line);
    statement->formula = line_range(line);
}

static void read_name(struct line_reader *line, struct statement *statement)
{
    statement->word = line_name(line);
}

static void read_string(struct line_reader *line, struct statement *statement)
{
    statement->word = line_string(line);
}

static void read_split(struct line_reader *line, struct statement *statement)
{
    read_formula(line, statement);
    if (line_take(line, "as"))
        read_string(line, statement);
}

static void read_tie(struct line_reader *line, struct statement *statement)
{
    read_formula(line, statement);
    line_expect(line, "to");
    statement->second = line_formula(line);
}

static unsigned read_kinds(struct line_reader *line, unsigned *item_kinds)
{
    unsigned kinds = 0;
    do {
        const char *name = line_name(line);
        enum datum_kind kind = datum_kind_named(name, strlen(name));
        if (!kind)
            fail(line->ctx, "line %zu: the kinds are null, bool, int, float, str, list and dict", line->number);
        kinds |= 1U << kind;
        if (item_kinds && kind == DATUM_LIST && line_take(line, "[")) {
            *item_kinds = read_kinds(line, NULL);
            line_expect(line, "]");
        }
    } while (line_take(line, "|"));
    return kinds;
}

/* typed int|list[int]: name name */
static void read_typed(struct line_reader *line, struct statement *statement)
{
    line_peek(line);
    const char *start = line->at;
    statement->kinds = read_kinds(line, &statement->item_kinds);
    statement->word = scratch_string(line->ctx, start, (size_t)(line->at - start));
    line_expect(line, ":");
    while (line_peek(line))
        PUSH(line->ctx, &statement->keys, line_name(line));
}

/* weightless mlp.act_fn *.dropout */
static void read_weightless(struct line_reader *line, struct statement *statement)
{
    for (size_t size; line_peek(line); line->at += size) {
        size = strcspn(line->at, " \t");
        PUSH(line->ctx, &statement->keys, scratch_string(line->ctx, line->at, size));
    }
}

static struct conversion_step read_step(struct line_reader *line)
{
    static const char *const words[] = {"stack", "join", "cut", "transpose", "align", "shuffle", "unknown"};
    static const int axis_counts[] = {1, 1, 1, 2, 2, 0, 0};
    int kind = take_word(line, words, COUNT(words));
    if (kind < 0)
        line_fail(line, "stack, join, cut, transpose, align or shuffle");
    struct conversion_step step = {(enum step_kind)kind};
    for (int i = 0; i < axis_counts[kind]; i++) {
        char *end;
        long axis = strtol(line->at, &end, 10);
        if (end == line->at || axis < -MAX_RANK || axis > MAX_RANK)
            line_fail(line, "an axis");
        step.axes[i] = (int)axis;
        line->at = end;
    }
    return step;
}

/* rename "source" to "target";  convert "source"... to "target"... by step, step */
static void read_conversion(struct line_reader *line, struct statement *statement)
{
    struct weight_conversion *conversion = &statement->conversion;
    do {
        const char *text = line_string(line);
        struct pattern *pattern = pattern_compile(line->ctx, text);
        if (!pattern)
            fail(line->ctx, "line %zu: \"%.80s\" is no pattern that shaped reads", line->number, text);
        PUSH(line->ctx, &conversion->sources, pattern);
    } while (!line_take(line, "to"));
    do
        PUSH(line->ctx, &conversion->targets, line_string(line));
    while (line_peek(line) == '"' || line_peek(line) == '\'');
    for (bool more = line_take(line, "by"); more; more = line_take(line, ","))
        PUSH(line->ctx, &conversion->steps, read_step(line));
}

static const struct {
    const char *word;
    enum statement_kind kind;
    void (*read)(struct line_reader *line, struct statement *statement);
} keywords[] = {
    {"if", STATEMENT_IF, read_formula},
    {"for", STATEMENT_FOR, read_for},
    {"use", STATEMENT_USE, read_name},
    {"known", STATEMENT_KNOWN, read_formula},
    {"require", STATEMENT_REQUIRE, read_formula},
    {"typed", STATEMENT_TYPED, read_typed},
    {"split", STATEMENT_SPLIT, read_split},
    {"prefix", STATEMENT_PREFIX, read_string},
    {"tie", STATEMENT_TIE, read_tie},
    {"optional", STATEMENT_OPTIONAL, read_formula},
    {"spare", STATEMENT_SPARE, read_formula},
    {"ignore", STATEMENT_IGNORE, read_formula},
    {"unquantized", STATEMENT_UNQUANTIZED, read_formula},
    {"head", STATEMENT_HEAD, read_string},
    {"generates", STATEMENT_GENERATES, NULL},
    {"weightless", STATEMENT_WEIGHTLESS, read_weightless},
    {"rename", STATEMENT_CONVERT, read_conversion},
    {"convert", STATEMENT_CONVERT, read_conversion},
};

static const struct formula *constant_of(struct context *ctx, struct datum datum)
{
    return scratch_copy(ctx, &(struct formula){FORMULA_CONSTANT, .constant = datum}, sizeof(struct formula));
}

/* layers.{i}.mlp: */
static void read_member_name(struct line_reader *line, struct statement *statement)
{
    do {
        size_t size = strcspn(line->at, "{: \t");
        const char *text = scratch_string(line->ctx, line->at, size);
        line->at += size;
        if (size) {
            PUSH(line->ctx, &statement->name, constant_of(line->ctx, (struct datum){DATUM_STR, .string = text}));
        } else if (*line->at == '{' && line_take(line, "{")) {
            PUSH(line->ctx, &statement->name, line_formula(line));
            line_expect(line, "}");
        } else {
            line_fail(line, statement->name.count ? "\":\" right after the name of a weight or a module" : "a name");
        }
    } while (*line->at != ':');
    line->at++;
}

/* name: [shape]  |  name: layer [shape][, bias [if condition]]  |  name: use Part  |  name: */
static void read_member(struct line_reader *line, struct statement *statement)
{
    static const char *const layers[] = {NULL, "linear", "transposed", "embedding", "conv", "norm", "batchnorm"};
    read_member_name(line, statement);
    statement->kind = line_peek(line) == '[' ? STATEMENT_TENSOR : STATEMENT_MODULE;
    int layer = take_word(line, layers, COUNT(layers));
    statement->layer = layer < 0 ? LAYER_NONE : (enum layer_kind)layer;
    if (statement->layer || statement->kind == STATEMENT_TENSOR) {
        read_formula(line, statement);
    } else if (line_take(line, "use")) {
        struct statement *use = scratch_copy(line->ctx, &(struct statement){STATEMENT_USE, line->number}, sizeof *use);
        read_name(line, use);
        PUSH(line->ctx, &statement->body, use);
    } else if (line_peek(line)) {
        line_fail(line, "a shape in brackets, or linear, transposed, embedding, conv, norm, batchnorm or use");
    }
    if (statement->layer && line_take(line, ",")) {
        line_expect(line, "bias");
        statement->second = line_take(line, "if") ? line_formula(line) : constant_of(line->ctx, datum_of_truth(YES));
    }
}

static void read_body(struct reader *reader, int outer, statement_vector *body);

static struct statement *read_statement(struct reader *reader)
{
    struct line_reader *line = &reader->line;
    struct statement *statement = NEW(line->ctx, struct statement, 1);
    int indent = reader->indent;
    size_t row = 0;
    statement->line = line->number;
    while (row < COUNT(keywords) && !take_keyword(line, keywords[row].word))
        row++;
    if (row < COUNT(keywords))
        statement->kind = keywords[row].kind;
    if (row == COUNT(keywords))
        read_member(line, statement);
    else if (keywords[row].read)
        keywords[row].read(line, statement);
    end_line(reader);
    if (statement->kind == STATEMENT_MODULE || statement->kind == STATEMENT_IF || statement->kind == STATEMENT_FOR)
        read_body(reader, indent, &statement->body);
    if (statement->kind == STATEMENT_IF && reader->indent == indent && take_keyword(line, "else")) {
        end_line(reader);
        read_body(reader, indent, &statement->otherwise);
    }
    return statement;
}

static void require_indent(struct reader *reader, int indent)
{
    if (reader->indent != indent)
        fail(reader->line.ctx, "line %zu is indented by %d, and its neighbours by %d", reader->line.number,
             reader->indent, indent);
}

static void read_body(struct reader *reader, int outer, statement_vector *body)
{
    descend(reader->line.ctx);
    for (int indent = reader->indent; reader->indent > outer;) {
        require_indent(reader, indent);
        PUSH(reader->line.ctx, body, read_statement(reader));
    }
    ascend(reader->line.ctx);
}

/* ---- Declarations ---- */

/* key name name = formula  |  let name[(parameter, parameter)] = formula */
static void read_definition(struct reader *reader, bool is_key)
{
    struct line_reader *line = &reader->line;
    struct definition shared = {.is_key = is_key};
    name_vector names = {0};
    do
        PUSH(line->ctx, &names, line_name(line));
    while (is_key && line_peek(line) != '=');
    if (!is_key && line_take(line, "(")) {
        do
            PUSH(line->ctx, &shared.parameters, line_name(line));
        while (line_take(line, ","));
        line_expect(line, ")");
    }
    line_expect(line, "=");
    shared.formula = line_formula(line);
    for (size_t i = 0; i < names.count; i++) {
        shared.name = names.items[i];
        table_put_name(line->ctx, &reader->architecture->definitions, shared.name,
                       scratch_copy(line->ctx, &shared, sizeof shared));
    }
    end_line(reader);
}

static struct block *read_block(struct reader *reader)
{
    struct block *block = NEW(reader->line.ctx, struct block, 1);
    int indent = reader->indent;
    block->name = line_name(&reader->line);
    end_line(reader);
    read_body(reader, indent, &block->body);
    return block;
}

struct architecture *architecture_parse(struct context *ctx, struct file text)
{
    struct architecture *architecture = NEW(ctx, struct architecture, 1);
    size_t skipped = has_bom(text.bytes, text.size) ? 3 : 0;
    if (utf8_span(text.bytes, text.size) != text.size)
        fail(ctx, "it is not UTF-8 text");
    earn(ctx, text.size);
    struct reader reader = {{ctx}, architecture, scratch_string(ctx, text.bytes + skipped, text.size - skipped)};
    struct line_reader *line = &reader.line;
    next_line(&reader);
    for (int indent = reader.indent; reader.indent >= 0;) {
        require_indent(&reader, indent);
        if (take_keyword(line, "type")) {
            line_peek(line);
            size_t size = strcspn(line->at, " \t");
            architecture->name = scratch_string(ctx, line->at, size);
            line->at += size;
            end_line(&reader);
        } else if (take_keyword(line, "key")) {
            read_definition(&reader, true);
        } else if (take_keyword(line, "let")) {
            read_definition(&reader, false);
        } else if (take_keyword(line, "class")) {
            PUSH(ctx, &architecture->classes, read_block(&reader));
        } else if (take_keyword(line, "part")) {
            const struct block *part = read_block(&reader);
            table_put_name(ctx, &architecture->parts, part->name, part);
        } else {
            PUSH(ctx, &architecture->statements, read_statement(&reader));
        }
    }
    return architecture;
}

const struct block *architecture_class(const struct architecture *architecture, const char *name)
{
    for (size_t i = 0; i < architecture->classes.count; i++)
        if (!strcmp(architecture->classes.items[i]->name, name))
            return architecture->classes.items[i];
    return NULL;
}

const struct definition *architecture_definition(const struct context *ctx, const struct architecture *architecture,
                                                 const char *name)
{
    const struct definition *own = table_get_name(ctx, &architecture->definitions, name);
    return own || !architecture->shared ? own : architecture_definition(ctx, architecture->shared, name);
}

const struct block *architecture_part(const struct context *ctx, const struct architecture *architecture,
                                      const char *name)
{
    const struct block *own = table_get_name(ctx, &architecture->parts, name);
    return own || !architecture->shared ? own : architecture_part(ctx, architecture->shared, name);
}
