/* formats/gguf/metadata.c: llama.cpp converts no value, so each key must have exactly the type that it reads. */
#include "formats/gguf/metadata.h"

#include "base/text.h"
#include "base/why.h"
#include "parse/parse.h"
#include "tensor/scope.h"

#include <assert.h>

enum { SECTIONS = 4 };

static const struct {
    enum gguf_type type; /* unless it is an array */
    const char *text;
} kinds[] = {
    [KEY_COUNT] = {GGUF_U32, "uint32"},
    [KEY_REAL] = {GGUF_F32, "float32"},
    [KEY_FLAG] = {GGUF_BOOL, "bool"},
    [KEY_TEXT] = {GGUF_STRING, "string"},
    [KEY_TEXTS] = {GGUF_ARRAY, "an array of strings"},
    [KEY_BY_BLOCK] = {GGUF_U32, "uint32, or an array with one for each block"},
    [KEY_SECTIONS] = {GGUF_I32, "an array of 4 int32"},
    [KEY_PERIOD] = {GGUF_U32, "uint32"},
};

void metadata_report(struct metadata *job, enum truth verdict, const char *rule, const char *key, const char *reason,
                     const char *fix)
{
    const char *path = formatted(job->ctx, "/metadata%s", key ? pointer_step(job->ctx, key) : "");
    for (size_t i = 0; key && i < job->findings.count; i++)
        if (!strcmp(job->findings.items[i].path, path) && !strcmp(job->findings.items[i].rule, rule))
            return;
    PUSH(job->ctx, &job->findings, {verdict, rule, .path = path, .reason = reason, .fix = fix});
}

const char *metadata_tensor_name(const struct metadata *job, const char *name)
{
    return *name == '.' ? formatted(job->ctx, "blk.%" PRId64 "%s", job->block, name) : name;
}

static const char *key_name(struct metadata *job, const char *key)
{
    if (*key != '.')
        return key;
    const char *whole = table_get_name(job->ctx, &job->keys, key);
    if (!whole) {
        struct text name = {.ctx = job->ctx};
        text_put(&name, job->architecture->name);
        text_put(&name, key);
        table_put_name(job->ctx, &job->keys, key, whole = text_end(&name));
    }
    return whole;
}

/* ---- Keys ---- */

static bool is_numbers(const struct gguf_value *value, uint64_t count)
{
    return value->count == count && (value->type == GGUF_U32 || value->type == GGUF_I32 || value->type == GGUF_BOOL);
}

static bool is_of_kind(struct metadata *job, const struct gguf_value *value, enum key_kind kind)
{
    const struct gguf_value *blocks = gguf_find(job->ctx, job->gguf, key_name(job, ".block_count"));
    if (!value->is_array)
        return value->type == kinds[kind].type;
    switch (kind) {
    case KEY_TEXTS:
        return value->type == GGUF_STRING;
    case KEY_BY_BLOCK:
        return is_numbers(value, gguf_is(blocks, GGUF_U32) ? blocks->bits : value->count);
    case KEY_SECTIONS:
        return is_numbers(value, SECTIONS);
    default:
        return kind == KEY_PERIOD;
    }
}

static bool check_key(struct metadata *job, const struct key_row *row)
{
    struct context *ctx = job->ctx;
    const char *key = key_name(job, row->key);
    const struct gguf_value *value = gguf_find(ctx, job->gguf, key);
    if (value ? is_of_kind(job, value, row->kind) : row->need != NEEDED)
        return true;
    if (!metadata_holds(job, row->when, NULL))
        return true;
    if (!value)
        metadata_report(job, NO, "key-missing", key,
                        formatted(ctx, "the metadata lacks %s, which llama.cpp needs", key),
                        "convert the model again, or add the key");
    else
        metadata_report(job, NO, "key-type", key,
                        formatted(ctx, "%s is %s, but llama.cpp reads it only as %s", key, gguf_type_text(ctx, value),
                                  kinds[row->kind].text),
                        "write it with that type");
    return false;
}

bool metadata_check_keys(struct metadata *job, const struct key_row *rows)
{
    bool sound = true;
    for (const struct key_row *row = rows; row && row->kind; row++)
        if (row->kind < KEY_TENSOR && (sound || !row->when))
            sound &= check_key(job, row);
    return sound;
}

/* ---- Sizes ---- */

static void declare(struct context *ctx, const char *name)
{
    if (name)
        dim_declare(ctx, name, strlen(name), (struct range){0, INT64_MAX});
}

static void declare_sizes(struct context *ctx, const struct part *part)
{
    for (const struct key_row *row = part->keys; row && row->kind; row++)
        declare(ctx, row->size);
}

void metadata_start(struct metadata *job)
{
    const entry_vector *tensors = &job->gguf->tensors;
    for (size_t i = 0; i < tensors->count; i++)
        table_put_name(job->ctx, &job->tensors, tensors->items[i].name, &tensors->items[i]);
    declare(job->ctx, "block");
    declare(job->ctx, "vocabulary");
    declare_sizes(job->ctx, &every_model);
    for (const struct part *const *part = job->architecture->parts; *part; part++)
        declare_sizes(job->ctx, *part);
}

static void add_cause(struct metadata *job, const char *cause)
{
    for (size_t i = 0; i < job->causes->count; i++)
        if (!strcmp(job->causes->items[i], cause))
            return;
    PUSH(job->ctx, job->causes, cause);
}

static const struct key_row *row_in(struct metadata *job, const struct part *part, const char *name)
{
    for (const struct key_row *row = part->keys; row && row->kind; row++)
        if (row->size && !strcmp(row->size, name) && metadata_holds(job, row->when, NULL))
            return row;
    return NULL;
}

static const struct key_row *row_for(struct metadata *job, const char *name)
{
    const struct key_row *row = NULL;
    for (const struct part *const *part = job->architecture->parts; !row && *part; part++)
        row = row_in(job, *part, name);
    row = row ? row : row_in(job, &every_model, name);
    assert(row);
    return row;
}

static int64_t stated_size(struct metadata *job, const struct key_row *row, const struct gguf_value *value)
{
    struct context *ctx = job->ctx;
    if (row->kind == KEY_TEXT) {
        const char *text = gguf_string(ctx, job->gguf, value->key);
        if (job->causes)
            add_cause(job, formatted(ctx, "%s is \"%.40s\"", value->key, text));
        return !strcmp(text, row->equals);
    }
    if (row->kind == KEY_REAL) {
        float real;
        memcpy(&real, &(uint32_t){(uint32_t)value->bits}, sizeof real);
        if (job->causes)
            add_cause(job, formatted(ctx, "%s is %g", value->key, (double)real));
        return real > 0 ? 1 : real == 0 ? 0 : 2;
    }
    uint64_t block = job->architecture->by_block ? (uint64_t)job->block : 0;
    int64_t size = row->kind == KEY_TEXTS ? (int64_t)value->count
                   : value->count         ? (int64_t)gguf_number(ctx, job->gguf, value, block)
                                          : 0;
    const char *place = row->kind == KEY_TEXTS ? " has a length that" : "";
    if (job->causes && row->kind == KEY_BY_BLOCK && value->is_array)
        place = formatted(ctx, "[%" PRIu64 "]", block);
    if (job->causes)
        add_cause(job, formatted(ctx, "%s%s is %" PRId64, value->key, place, size));
    return size;
}

static int64_t default_size(struct metadata *job, const struct key_row *row, name_vector *causes)
{
    const char *text = row->otherwise ? row->otherwise : "0";
    struct dim *formula = table_get_name(job->ctx, &job->formulas, text);
    if (!formula) {
        formula = scratch_copy(job->ctx, (struct dim[]){parse_dim(job->ctx, text, strlen(text))}, sizeof *formula);
        table_put_name(job->ctx, &job->formulas, text, formula);
    }
    return metadata_size(job, *formula, causes);
}

/* One number stands for each item. */
static int64_t sum_of(struct metadata *job, const struct key_row *row, const struct gguf_value *value)
{
    int64_t count = default_size(job, row, NULL), sum = 0;
    for (int64_t i = 0; i < count && (!value->is_array || (uint64_t)i < value->count); i++)
        sum += (int64_t)gguf_number(job->ctx, job->gguf, value, (uint64_t)i);
    if (job->causes)
        add_cause(job, formatted(job->ctx, "the first %" PRId64 " of %s add up to %" PRId64, count, value->key, sum));
    return sum;
}

static struct dim size_named(struct context *ctx, struct dim symbol, void *state)
{
    struct metadata *job = state;
    const char *name = dim_name(symbol);
    if (!strcmp(name, "block"))
        return dim_of(job->block);
    if (!strcmp(name, "vocabulary")) {
        if (job->causes)
            add_cause(job, job->vocabulary_cause);
        return dim_of(job->vocabulary);
    }
    const struct key_row *row = row_for(job, name);
    if (row->kind == KEY_TENSOR) {
        const char *tensor = metadata_tensor_name(job, row->key);
        bool present = table_get_name(ctx, &job->tensors, tensor);
        if (job->causes && !present)
            add_cause(job, formatted(ctx, "\"%s\" is absent", tensor));
        return dim_of(present);
    }
    const struct gguf_value *value = row->key ? gguf_find(ctx, job->gguf, key_name(job, row->key)) : NULL;
    if (row->kind == KEY_SUM)
        return dim_of(value ? sum_of(job, row, value) : 0);
    if (value && !(row->kind == KEY_PERIOD && value->is_array))
        return dim_of(stated_size(job, row, value));
    if (row->key && job->causes)
        add_cause(job,
                  formatted(ctx, "%s defaults to %" PRId64, key_name(job, row->key), default_size(job, row, NULL)));
    return dim_of(default_size(job, row, job->causes));
}

int64_t metadata_size(struct metadata *job, struct dim formula, name_vector *causes)
{
    name_vector *outer = job->causes;
    job->causes = causes;
    int64_t size = dim_substitute(job->ctx, formula, size_named, job).value;
    job->causes = outer;
    return size;
}

static struct dim as_declared(struct context *ctx, struct dim symbol, __attribute__((unused)) void *state)
{
    return dim_named(ctx, dim_name(symbol), strlen(dim_name(symbol)));
}

static const condition_vector *clauses_of(struct metadata *job, const char *text)
{
    struct context *ctx = job->ctx;
    condition_vector *clauses = table_get_name(ctx, &job->conditions, text);
    if (clauses)
        return clauses;
    clauses = NEW(ctx, condition_vector, 1);
    for (const char *start = text, *end = text; end; start = end ? end + strlen(" and ") : NULL) {
        end = strstr(start, " and ");
        PUSH(ctx, clauses,
             parse_condition(ctx, end ? scratch_string(ctx, start, (size_t)(end - start)) : start, as_declared, NULL));
    }
    table_put_name(ctx, &job->conditions, text, clauses);
    return clauses;
}

static bool clause_holds(struct metadata *job, const struct condition *clause, name_vector *causes)
{
    for (const struct comparison *either = clause->any; either < clause->any + clause->count; either++) {
        struct dim left = dim_of(metadata_size(job, either->left, causes)),
                   right = dim_of(metadata_size(job, either->right, causes));
        if (comparison_holds(job->ctx, (struct comparison){left, either->relation, right}) == YES)
            return true;
    }
    return false;
}

bool metadata_holds(struct metadata *job, const char *condition, name_vector *causes)
{
    const condition_vector *clauses = condition ? clauses_of(job, condition) : NULL;
    for (size_t i = 0; clauses && i < clauses->count; i++)
        if (!clause_holds(job, &clauses->items[i], causes))
            return false;
    return true;
}

const char *causes_text(struct context *ctx, const name_vector *causes)
{
    struct text text = {.ctx = ctx};
    for (size_t i = 0; i < causes->count; i++)
        text_printf(&text, "%s%s", !i ? "" : i + 1 < causes->count ? ", " : " and ", causes->items[i]);
    return text_end(&text);
}
