/* formats/torch/pt2.c: an ExportedProgram's JSON, as torch/_export/serde/schema.py lays it out. */
#include "formats/torch/pt2.h"

#include "formats/wire/bytes.h"
#include "parse/parse.h"
#include "tensor/scope.h"

#define FLAT_PROGRAM "serialized_exported_program.json"

enum { OLDEST_SCHEMA = 5, LATEST_SCHEMA = 8, LAYOUT_STRIDED = 7 };

static _Noreturn void damaged(struct context *ctx, const char *key)
{
    fail(ctx, "the .pt2 file is damaged: \"%.120s\" is missing or not of the expected form", key);
}

const struct tree *pt2_member(struct context *ctx, const struct tree *object, const char *key, enum tree_sort sort)
{
    const struct tree *value = tree_get(object, key);
    if (!tree_is(value, sort))
        damaged(ctx, key);
    return value;
}

const char *pt2_string(struct context *ctx, const struct tree *object, const char *key)
{
    return tree_string(pt2_member(ctx, object, key, TREE_STRING));
}

const char *pt2_variant(struct context *ctx, const struct tree *object, const struct tree **value)
{
    if (!tree_is(object, TREE_OBJECT) || object->count != 1)
        fail(ctx, "the .pt2 file is damaged: a union does not have exactly one member");
    *value = object->items;
    return object->items->key;
}

/* ---- The archive ---- */

static bool recognises(struct context *ctx, struct model_file *file)
{
    const struct archive *archive = file->archive;
    return archive && (archive_has(ctx, archive, "archive_format") || archive_has(ctx, archive, FLAT_PROGRAM));
}

/* A package may give its programs any names. */
static const char *program_member(struct context *ctx, const struct archive *archive)
{
    if (archive_has(ctx, archive, "models/model.json"))
        return "models/model.json";
    if (archive_has(ctx, archive, FLAT_PROGRAM))
        return FLAT_PROGRAM;
    const char *found = NULL;
    for (size_t i = 0; i < archive_count(archive); i++) {
        const char *name = archive_name(archive, i), *suffix = strrchr(name, '.');
        if (!starts_with(name, "models/") || !suffix || strcmp(suffix, ".json") != 0)
            continue;
        if (found)
            fail(ctx, "the .pt2 file holds several programs (%.80s, %.80s); save one alone, or name it \"model\"",
                 found, name);
        found = name;
    }
    if (!found)
        fail(ctx, "the .pt2 file holds no exported program, as an AOTInductor package does not; "
                  "give the file that torch.export.save wrote");
    return found;
}

/* Older releases wrote no bound as a number next to the limit. */
static int64_t read_bound(const struct tree *bound, int64_t none)
{
    int64_t value = tree_integer(bound);
    return tree_is(bound, TREE_INTEGER) && value > INT64_MIN + 2 && value < INT64_MAX - 1 ? value : none;
}

/* The range of an expression, such as `2*s0 + 1`, follows from those of its symbols. */
static void declare_ranges(struct context *ctx, const struct tree *constraints)
{
    TREE_FOR_EACH (bounds, constraints) {
        const char *name = bounds->key;
        struct range range = {read_bound(tree_get(bounds, "min_val"), INT64_MIN),
                              read_bound(tree_get(bounds, "max_val"), INT64_MAX)};
        if (dim_name_is_plain(name, strlen(name)))
            dim_declare(ctx, name, strlen(name), range);
    }
}

/* Older releases wrote Infinity and NaN bare, as Python does and JSON does not. Later ones put them in quotes. Returns
 * NULL if there are none. */
static const struct source *with_words_quoted(struct context *ctx, struct file file)
{
    static const char *const words[] = {": -Infinity", ": Infinity", ": NaN"};
    const char *text = file.bytes;
    struct text mended = {.ctx = ctx};
    size_t copied = 0;
    bool quoted = false;
    for (size_t at = 0; at < file.size; at += quoted && text[at] == '\\' ? 2 : 1) {
        quoted ^= text[at] == '"';
        for (size_t i = 0; !quoted && text[at] == ':' && i < COUNT(words); i++) {
            if (!bytes_start_with(text + at, file.size - at, words[i]))
                continue;
            text_add(&mended, text + copied, at - copied);
            text_printf(&mended, ":\"%s\"", words[i] + 2);
            copied = at + strlen(words[i]);
        }
    }
    if (!copied)
        return NULL;
    text_add(&mended, text + copied, file.size - copied);
    return source_of_bytes(ctx, (struct file){mended.data, mended.size});
}

struct parsing {
    const struct source *source;
    const struct tree *program;
};

static void parse_source(struct context *ctx, void *argument)
{
    static const char *const unread[] = {"stack_trace", "torch_fn", "from_node", "source_fn_stack", NULL};
    struct parsing *job = argument;
    job->program = tree_read(ctx, job->source, 0, job->source->size,
                             &(struct tree_reader){"the program in the .pt2 file", unread});
}

static const struct tree *parse_program(struct context *ctx, const struct source *source)
{
    struct parsing job = {source};
    if (attempt(ctx, parse_source, &job))
        return job.program;
    if (ctx->fault.kind != FAULT_INVALID || !(job.source = with_words_quoted(ctx, source_whole(ctx, source))))
        fail_again(ctx);
    parse_source(ctx, &job);
    return job.program;
}

/* The earliest releases wrote one number, and later ones write a major and a minor. */
static void need_known_schema(struct context *ctx, const struct tree *version)
{
    const struct tree *major = tree_is(version, TREE_OBJECT) ? tree_get(version, "major") : version;
    const struct tree *minor = tree_get(version, "minor");
    long long number = tree_integer(major);
    if (!tree_is(major, TREE_INTEGER) || (number >= OLDEST_SCHEMA && number <= LATEST_SCHEMA))
        return;
    const char *text =
        minor ? formatted(ctx, "%lld.%" PRId64, number, tree_integer(minor)) : formatted(ctx, "%lld", number);
    if (number > LATEST_SCHEMA)
        fail(ctx, "the .pt2 file has schema version %s; this release reads up to %d", text, LATEST_SCHEMA);
    fail(ctx,
         "the .pt2 file has schema version %s, and the oldest that can be read is %d; export it again with PyTorch 2.3 "
         "or later",
         text, OLDEST_SCHEMA);
}

static struct pt2 *open_program(struct context *ctx, const struct archive *archive)
{
    const char *member = program_member(ctx, archive);
    struct pt2 *pt2 = NEW(ctx, struct pt2, 1);
    pt2->archive = archive;
    pt2->name = scratch_string(ctx, path_name(member), strlen(path_name(member)) - strlen(".json"));
    pt2->program = parse_program(ctx, archive_source(ctx, archive, member));
    need_known_schema(ctx, tree_get(pt2->program, "schema_version"));
    const struct tree *module = pt2_member(ctx, pt2->program, "graph_module", TREE_OBJECT);
    pt2->graph = pt2_member(ctx, module, "graph", TREE_OBJECT);
    pt2->signature = pt2_member(ctx, module, "signature", TREE_OBJECT);
    pt2_read_stored(ctx, pt2, !strcmp(member, FLAT_PROGRAM));
    return pt2;
}

struct pt2 *pt2_open(struct context *ctx, struct model_file *file)
{
    struct pt2 *pt2 = file->parsed = file->parsed ? file->parsed : open_program(ctx, file->archive);
    declare_ranges(ctx, pt2_member(ctx, pt2->program, "range_constraints", TREE_OBJECT));
    return pt2;
}

/* ---- Tensors ---- */

/* SymPy text, in constructor or printed form. A function that dimensions cannot express gives `?`. Symbols have their
 * ranges and the file's names, those that depend on data (`u0`) too. */
static struct dim read_sympy(struct context *ctx, struct pt2 *pt2, const char *text)
{
    struct dim *known = table_get_name(ctx, &pt2->dims, text);
    if (!known) {
        known = NEW(ctx, struct dim, 1);
        *known = parse_sympy(ctx, text);
        table_put_name(ctx, &pt2->dims, scratch_string(ctx, text, strlen(text)), known);
    }
    return *known;
}

struct dim pt2_dim(struct context *ctx, struct pt2 *pt2, const struct tree *sym_int)
{
    const struct tree *value;
    pt2_variant(ctx, sym_int, &value);
    if (tree_is(value, TREE_INTEGER))
        return dim_of(tree_integer(value));
    return read_sympy(ctx, pt2, pt2_string(ctx, value, "expr_str"));
}

enum dtype pt2_dtype(int64_t number)
{
    static const enum dtype dtypes[] = {
        [1] = DTYPE_UINT8,
        [2] = DTYPE_INT8,
        [3] = DTYPE_INT16,
        [4] = DTYPE_INT32,
        [5] = DTYPE_INT64,
        [6] = DTYPE_FLOAT16,
        [7] = DTYPE_FLOAT32,
        [8] = DTYPE_FLOAT64,
        [9] = DTYPE_COMPLEX32,
        [10] = DTYPE_COMPLEX64,
        [11] = DTYPE_COMPLEX128,
        [12] = DTYPE_BOOL,
        [13] = DTYPE_BFLOAT16,
        [28] = DTYPE_UINT16,
        [29] = DTYPE_FLOAT8_E4M3FN,
        [30] = DTYPE_FLOAT8_E5M2,
        [31] = DTYPE_FLOAT8_E4M3FNUZ,
        [32] = DTYPE_FLOAT8_E5M2FNUZ,
        [33] = DTYPE_FLOAT8_E8M0FNU,
        [34] = DTYPE_UINT32,
        [35] = DTYPE_UINT64,
    };
    return number > 0 && number < (int64_t)COUNT(dtypes) ? dtypes[number] : DTYPE_UNKNOWN;
}

const char *pt2_device(struct context *ctx, const struct tree *device)
{
    const char *type = pt2_string(ctx, device, "type");
    const struct tree *index = tree_get(device, "index");
    return tree_is(index, TREE_INTEGER) ? formatted(ctx, "%s:%" PRId64, type, tree_integer(index)) : type;
}

static struct shape read_dims(struct context *ctx, struct pt2 *pt2, const struct tree *meta, const char *key)
{
    const struct tree *list = pt2_member(ctx, meta, key, TREE_ARRAY);
    size_t count = tree_length(list);
    if (count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct dim *dims = NEW(ctx, struct dim, count);
    for (size_t i = 0; i < count; i++)
        dims[i] = pt2_dim(ctx, pt2, tree_at(list, i));
    return (struct shape){(int)count, dims};
}

struct tensor pt2_tensor(struct context *ctx, struct pt2 *pt2, const struct tree *meta)
{
    int64_t dtype = tree_integer(pt2_member(ctx, meta, "dtype", TREE_INTEGER));
    if (pt2_dtype(dtype) == DTYPE_UNKNOWN)
        fail(ctx, "the .pt2 file has the scalar type %" PRId64 ", which this release does not know", dtype);
    struct shape shape = read_dims(ctx, pt2, meta, "sizes"), strides = read_dims(ctx, pt2, meta, "strides");
    bool strided = tree_integer(tree_get(meta, "layout")) == LAYOUT_STRIDED && strides.rank == shape.rank;
    for (int i = 0; strided && i < strides.rank; i++)
        strided = !dim_is_unknown(strides.dims[i]);
    return (struct tensor){
        .dtype = pt2_dtype(dtype),
        .rank = shape.rank,
        .shape = shape.dims,
        .strides = strided ? strides.dims : NULL,
        .device = pt2_device(ctx, tree_get(meta, "device")),
        .requires_grad = truth_of(tree_is_true(tree_get(meta, "requires_grad"))),
    };
}

/* ---- The interface ---- */

/* `argument` is a TensorArgument. */
static struct entry tensor_entry(struct context *ctx, struct pt2 *pt2, const struct tree *argument)
{
    const char *name = pt2_string(ctx, argument, "name");
    const struct tree *values = pt2_member(ctx, pt2->graph, "tensor_values", TREE_OBJECT);
    struct tensor tensor = pt2_tensor(ctx, pt2, pt2_member(ctx, values, name, TREE_OBJECT));
    return (struct entry){.name = name, .type = type_tensor(ctx, &tensor)};
}

static struct entry constant_entry(struct context *ctx, const char *name, const char *variant, const struct tree *value)
{
    struct entry entry = {name ? name : "", type_plain(KIND_ANY)};
    if (!strcmp(variant, "as_none")) {
        entry.type = type_plain(KIND_NONE);
    } else if (!strcmp(variant, "as_float")) {
        entry.type = type_plain(KIND_FLOAT);
        entry.constant = tree_is(value, TREE_STRING) ? tree_string(value) : real_text(ctx, tree_number(value));
    } else if (!strcmp(variant, "as_bool")) {
        entry.type = type_literal(ctx, (struct literal){KIND_BOOL, .number = tree_is_true(value)});
    } else if (!strcmp(variant, "as_int") && tree_is(value, TREE_INTEGER)) {
        entry.type = type_literal(ctx, (struct literal){KIND_INT, .number = tree_integer(value)});
    } else if (!strcmp(variant, "as_string") && tree_is(value, TREE_STRING)) {
        entry.type = type_literal(ctx, (struct literal){KIND_STR, .string = tree_string(value)});
    }
    return entry;
}

static struct entry argument_entry(struct context *ctx, struct pt2 *pt2, const struct tree *argument)
{
    static const struct {
        const char *variant;
        enum kind kind;
    } symbolic[] = {{"as_sym_int", KIND_SYMINT}, {"as_sym_float", KIND_SYMFLOAT}, {"as_sym_bool", KIND_SYMBOOL}};
    const struct tree *value;
    const char *variant = pt2_variant(ctx, argument, &value);
    if (!strcmp(variant, "as_tensor"))
        return tensor_entry(ctx, pt2, value);
    for (size_t i = 0; i < COUNT(symbolic); i++) {
        if (strcmp(variant, symbolic[i].variant) != 0)
            continue;
        variant = pt2_variant(ctx, value, &value);
        if (tree_is(value, TREE_STRING) && !strcmp(variant, "as_name"))
            return (struct entry){.name = tree_string(value), .type = type_plain(symbolic[i].kind)};
    }
    return constant_entry(ctx, tree_string(tree_get(value, "name")), variant, value);
}

/* The name of a size that data decides starts with "u". */
static bool follows_from_inputs(struct context *ctx, struct dim number)
{
    dim_vector names = {0};
    dim_collect_symbols(ctx, number, &names);
    FOR_EACH (const struct dim, name, &names)
        if (dim_name(*name)[0] == 'u')
            return false;
    return !dim_is_unknown(number);
}

static struct entry user_entry(struct context *ctx, struct pt2 *pt2, const struct tree *spec)
{
    struct entry entry = argument_entry(ctx, pt2, tree_get(spec, "arg"));
    const struct tree *number = tree_get(tree_get(pt2->graph, "sym_int_values"), entry.name);
    if (entry.type->kind == KIND_SYMINT && number)
        entry.value = scratch_copy(ctx, (struct dim[]){pt2_dim(ctx, pt2, number)}, sizeof *entry.value);
    return entry;
}

static struct entry output_entry(struct context *ctx, struct pt2 *pt2, const struct tree *spec)
{
    struct entry entry = user_entry(ctx, pt2, spec);
    entry.value = entry.value && follows_from_inputs(ctx, *entry.value) ? entry.value : NULL;
    return entry;
}

static void read_signature(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct pt2 *pt2 = pt2_open(ctx, file);
    const struct tree *body, *value;
    TREE_FOR_EACH (spec, pt2_member(ctx, pt2->signature, "input_specs", TREE_ARRAY)) {
        const char *variant = pt2_variant(ctx, spec, &body);
        if (!strcmp(variant, "user_input")) {
            PUSH(ctx, &interface->inputs, user_entry(ctx, pt2, body));
        } else if (!strcmp(variant, "constant_input")) {
            variant = pt2_variant(ctx, tree_get(body, "value"), &value);
            PUSH(ctx, &interface->inputs, constant_entry(ctx, pt2_string(ctx, body, "name"), variant, value));
        }
    }
    TREE_FOR_EACH (spec, pt2_member(ctx, pt2->signature, "output_specs", TREE_ARRAY)) {
        const char *variant = pt2_variant(ctx, spec, &body);
        if (!strcmp(variant, "user_output"))
            PUSH(ctx, &interface->outputs, output_entry(ctx, pt2, body));
        else if (!strcmp(variant, "loss_output"))
            PUSH(ctx, &interface->outputs, tensor_entry(ctx, pt2, tree_get(body, "arg")));
    }
    pt2_read_call(ctx, pt2, interface);
}

const char *pt2_weight_name(struct context *ctx, const struct tree *spec, const struct tree **body)
{
    const char *variant = pt2_variant(ctx, spec, body);
    bool stored = !strcmp(variant, "parameter") || !strcmp(variant, "buffer") || !strcmp(variant, "tensor_constant");
    return stored ? pt2_string(ctx, *body, formatted(ctx, "%s_name", variant)) : NULL;
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct pt2 *pt2 = pt2_open(ctx, file);
    const struct tree *body;
    TREE_FOR_EACH (spec, pt2_member(ctx, pt2->signature, "input_specs", TREE_ARRAY)) {
        const char *name = pt2_weight_name(ctx, spec, &body);
        if (name)
            PUSH(ctx, &interface->weights, {name, tensor_entry(ctx, pt2, tree_get(body, "arg")).type});
    }
}

const struct format format_pt2 = {"pt2",
                                  recognises,
                                  read_signature,
                                  read_weights,
                                  pt2_read_program,
                                  .traits = CALLED_BY_POSITION,
                                  .unenforced_least = 2};
