/* formats/gguf/check.c: llama.cpp asks for each tensor by name and shape, and refuses a file that has any left over. */
#include "formats/gguf/check.h"

#include "base/text.h"
#include "base/why.h"
#include "formats/gguf/metadata.h"
#include "formats/wire/bytes.h"
#include "parse/parse.h"
#include "tensor/scope.h"
#include "types/print.h"

#include <stdlib.h>

#define ARCHITECTURE_KEY "general.architecture"

/* Tensors that are wrong for one cause make one finding. */
struct fold {
    size_t index;
    name_vector paths;
};

struct checking {
    struct metadata metadata;
    int64_t blocks;
    struct table asked;    /* the names of the tensors that have been asked for */
    struct table prefixes; /* "blk.N." for each block of which the file has a tensor */
    struct table folds, shapes;
};

static void report_tensor(struct checking *job, struct finding found, const char *cause)
{
    struct context *ctx = job->metadata.ctx;
    finding_vector *findings = &job->metadata.findings;
    const char *key = formatted(ctx, "%s %s", found.rule, cause);
    found.path = formatted(ctx, "/weights%s", pointer_step(ctx, found.tensor));
    struct fold *fold = table_get_name(ctx, &job->folds, key);
    if (!fold) {
        fold = scratch_copy(ctx, &(struct fold){findings->count}, sizeof *fold);
        table_put_name(ctx, &job->folds, key, fold);
        PUSH(ctx, findings, found);
    }
    PUSH(ctx, &fold->paths, found.path);
    struct finding *first = &findings->items[fold->index];
    first->repeats = fold->paths.count - 1;
    first->paths = fold->paths.items;
    first->path_count = first->repeats ? fold->paths.count : 0;
}

/* ---- One tensor ---- */

static const dim_vector *formulas_of(struct checking *job, const char *shape)
{
    struct context *ctx = job->metadata.ctx;
    dim_vector *formulas = table_get_name(ctx, &job->shapes, shape);
    if (!formulas) {
        formulas = NEW(ctx, dim_vector, 1);
        *formulas = parse_shape(ctx, shape, strlen(shape));
        table_put_name(ctx, &job->shapes, shape, formulas);
    }
    return formulas;
}

static const char *expected_text(struct checking *job, const dim_vector *formulas)
{
    struct dim *sizes = NEW(job->metadata.ctx, struct dim, formulas->count);
    for (size_t i = 0; i < formulas->count; i++)
        sizes[i] = dim_of(metadata_size(&job->metadata, formulas->items[i], NULL));
    return shape_text(job->metadata.ctx, sizes, (int)formulas->count);
}

/* Outer dimensions of 1 make no difference to ggml. It computes with no tensor that is empty. */
static void check_shape(struct checking *job, const struct entry *entry, const dim_vector *formulas)
{
    struct context *ctx = job->metadata.ctx;
    const struct tensor *tensor = &entry->type->tensor;
    name_vector causes = {0};
    bool differs = false, empty = false;
    for (int inward = 1, rank = (int)formulas->count; inward <= rank || inward <= tensor->rank; inward++) {
        struct dim formula = inward <= rank ? formulas->items[rank - inward] : dim_of(1);
        int64_t size = inward <= tensor->rank ? tensor->shape[tensor->rank - inward].value : 1;
        bool same = metadata_size(&job->metadata, formula, NULL) == size;
        if (!same || !size)
            metadata_size(&job->metadata, formula, &causes);
        differs |= !same;
        empty |= !size;
    }
    if (!differs && !empty)
        return;
    const char *cause = causes_text(ctx, &causes), *expected = expected_text(job, formulas),
               *found = shape_text(ctx, tensor->shape, tensor->rank);
    const char *wanted = differs ? formatted(ctx, "expects %s", expected) : "computes with no empty tensor";
    report_tensor(job,
                  (struct finding){NO, "weight-shape", .tensor = entry->name, .old = expected, .new = found,
                                   .reason = formatted(ctx, "\"%s\" is %s, but llama.cpp %s%s%s", entry->name, found,
                                                       wanted, *cause ? ": " : "", cause),
                                   .fix = "correct the metadata, or convert the model again"},
                  cause);
}

/* Whether every back end has the kernels. Q8_1 and Q8_K are what activations are rounded to. */
static bool is_computable(const struct entry *entry, bool elementwise)
{
    enum dtype dtype = entry->type->tensor.dtype;
    if (entry->encoding)
        return !elementwise && strcmp(entry->encoding->name, "Q8_1") != 0 && strcmp(entry->encoding->name, "Q8_K") != 0;
    return dtype == DTYPE_FLOAT32 || (!elementwise && (dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16));
}

static void check_type(struct checking *job, const struct entry *entry, bool elementwise)
{
    if (is_computable(entry, elementwise))
        return;
    const char *type = entry->encoding ? entry->encoding->name : dtype_name(entry->type->tensor.dtype);
    report_tensor(job,
                  (struct finding){UNKNOWN, "weight-type", .tensor = entry->name, .new = type,
                                   .reason = formatted(job->metadata.ctx,
                                                       "\"%s\" is stored as %s, which not every back end of llama.cpp "
                                                       "computes with there",
                                                       entry->name, type),
                                   .fix = "store it as float32"},
                  type);
}

static bool lacks_block(struct checking *job)
{
    const char *prefix = metadata_tensor_name(&job->metadata, ".");
    return !table_get_name(job->metadata.ctx, &job->prefixes, prefix);
}

static const char *blocks_cause(struct checking *job)
{
    return formatted(job->metadata.ctx, "%s.block_count is %" PRId64, job->metadata.architecture->name, job->blocks);
}

static void report_missing(struct checking *job, const struct tensor_row *row, const char *name)
{
    struct context *ctx = job->metadata.ctx;
    bool whole_block = *row->name == '.' && lacks_block(job);
    const char *expected = expected_text(job, formulas_of(job, row->shape));
    const char *why = whole_block ? formatted(ctx, "%s, but the file has nothing of this block", blocks_cause(job))
                                  : formatted(ctx, "llama.cpp expects it as %s in a %s model", expected,
                                              job->metadata.architecture->name);
    report_tensor(job,
                  (struct finding){NO, "weight-missing", .tensor = name, .old = expected,
                                   .reason = formatted(ctx, "\"%s\" is missing: %s", name, why),
                                   .fix = "correct the metadata, or convert the model again"},
                  whole_block ? "" : row->name);
}

static void ask_for(struct checking *job, const struct tensor_row *row)
{
    struct context *ctx = job->metadata.ctx;
    const char *name = metadata_tensor_name(&job->metadata, row->name);
    const struct entry *entry = table_get_name(ctx, &job->metadata.tensors, name);
    if ((!entry && row->need != NEEDED) || !metadata_holds(&job->metadata, row->when, NULL) ||
        table_put_name(ctx, &job->asked, name, name))
        return;
    if (!entry) {
        report_missing(job, row, name);
    } else if (row->need == LATER) {
        report_tensor(job,
                      (struct finding){
                          UNKNOWN, "weight-extra", .tensor = name,
                          .reason = formatted(ctx, "only builds of llama.cpp after " LLAMA_BUILD " take \"%s\"", name)},
                      "later");
    } else {
        const dim_vector *formulas = formulas_of(job, row->shape);
        check_shape(job, entry, formulas);
        check_type(job, entry, row->elementwise || formulas->count == 1 || ends_with(name, ".bias"));
    }
}

/* ---- All tensors ---- */

static void ask_for_scales(struct checking *job, const struct scaled_row *row)
{
    struct context *ctx = job->metadata.ctx;
    const char *name = metadata_tensor_name(&job->metadata, formatted(ctx, "%s.weight", row->name));
    const struct entry *matrix = table_get_name(ctx, &job->metadata.tensors, name);
    if (!matrix || (row->encoding && (!matrix->encoding || strcmp(matrix->encoding->name, row->encoding) != 0)))
        return;
    ask_for(job, &(struct tensor_row){formatted(ctx, "%s.scale", row->name), row->shape, OPTIONAL});
    ask_for(job, &(struct tensor_row){formatted(ctx, "%s.input_scale", row->name), row->shape, OPTIONAL});
}

static void ask_for_block(struct checking *job)
{
    for (const struct part *const *part = job->metadata.architecture->parts; *part; part++)
        if (metadata_holds(&job->metadata, (*part)->when, NULL))
            for (const struct tensor_row *row = (*part)->tensors; row && row->name; row++)
                ask_for(job, row);
    for (const struct scaled_row *row = scaled_matrices; row->name; row++)
        ask_for_scales(job, row);
}

/* The length of "blk.N." at the start of a name, or 0. */
static size_t block_prefix(const char *name)
{
    size_t start = strlen("blk."), digits = strncmp(name, "blk.", start) ? 0 : strspn(name + start, "0123456789");
    return digits && name[start + digits] == '.' ? start + digits + 1 : 0;
}

static void report_extra(struct checking *job, const char *name)
{
    struct context *ctx = job->metadata.ctx;
    bool beyond = block_prefix(name) && strtoll(name + strlen("blk."), NULL, 10) >= job->blocks;
    const char *why = beyond ? blocks_cause(job)
                             : formatted(ctx, "this %s model has no place for it", job->metadata.architecture->name);
    report_tensor(
        job,
        (struct finding){NO, "weight-extra", .tensor = name,
                         .reason = formatted(ctx, "\"%s\" is left over, which llama.cpp refuses: %s", name, why),
                         .fix = "correct the metadata, or leave the tensor out"},
        beyond ? "" : formatted(ctx, "of %s", name + block_prefix(name)));
}

static void check_tensors(struct checking *job)
{
    struct context *ctx = job->metadata.ctx;
    const entry_vector *tensors = &job->metadata.gguf->tensors;
    for (size_t i = 0; i < tensors->count; i++)
        table_put(ctx, &job->prefixes, tensors->items[i].name, block_prefix(tensors->items[i].name), job);
    for (job->metadata.block = 0; job->metadata.block < job->blocks; job->metadata.block++)
        ask_for_block(job);
    for (size_t i = 0; i < tensors->count; i++)
        if (!table_get_name(ctx, &job->asked, tensors->items[i].name))
            report_extra(job, tensors->items[i].name);
}

/* ---- The metadata ---- */

/* Returns false if the tensors' shapes are then not known. */
static bool check_demands(struct checking *job, const struct demand_row *rows, int64_t blocks)
{
    struct metadata *metadata = &job->metadata;
    struct context *ctx = metadata->ctx;
    bool known = true;
    for (const struct demand_row *row = rows; row && row->condition; row++) {
        metadata->block = 0;
        while (metadata->block < blocks && metadata_holds(metadata, row->condition, NULL))
            metadata->block++;
        if (metadata->block == blocks)
            continue;
        name_vector causes = {0};
        metadata_holds(metadata, row->condition, &causes);
        metadata_report(metadata, row->unmodelled ? UNKNOWN : NO, row->unmodelled ? "not-modelled" : "key-value", NULL,
                        formatted(ctx, "%s %s, but %s", row->unmodelled ? "shaped checks only" : "llama.cpp needs",
                                  row->wants, causes_text(ctx, &causes)),
                        row->unmodelled ? NULL : "correct the metadata, or convert the model again");
        known &= !row->unmodelled;
    }
    return known;
}

/* The tensors of most architectures have the first block's sizes, and yet each block's heads are its own. */
static void check_uniform(struct checking *job, const char *name)
{
    struct metadata *metadata = &job->metadata;
    struct context *ctx = metadata->ctx;
    const struct gguf_value *value =
        gguf_find(ctx, metadata->gguf, formatted(ctx, "%s%s", metadata->architecture->name, name));
    for (uint64_t i = 1; value && i < value->count; i++)
        if (gguf_number(ctx, metadata->gguf, value, i) != gguf_number(ctx, metadata->gguf, value, 0))
            metadata_report(
                metadata, UNKNOWN, "not-modelled", value->key,
                formatted(ctx, "shaped checks only blocks that have the same heads, but %s varies", value->key), NULL);
}

/* Returns whether the tensors can be checked. */
static bool check_metadata(struct checking *job)
{
    struct metadata *metadata = &job->metadata;
    const struct gguf_architecture *architecture = metadata->architecture;
    if (!metadata_check_keys(metadata, every_model.keys) || !check_demands(job, every_model.demands, 1) ||
        metadata->findings.count || !metadata_check_vocabulary(metadata))
        return false;
    job->blocks = metadata_size(metadata, parse_dim(metadata->ctx, "blocks", strlen("blocks")), NULL);
    bool sound = true;
    for (const struct part *const *part = architecture->parts; *part; part++)
        sound &= metadata_check_keys(metadata, (*part)->keys);
    if (!sound)
        return false;
    for (const struct part *const *part = architecture->parts; *part; part++)
        sound &= check_demands(job, (*part)->demands, job->blocks);
    if (!architecture->by_block) {
        check_uniform(job, ".attention.head_count");
        check_uniform(job, ".attention.head_count_kv");
    }
    return sound;
}

/* NULL, with a finding, unless the file is a model of an architecture in the table. */
static const struct gguf_architecture *architecture_of(struct metadata *metadata)
{
    struct context *ctx = metadata->ctx;
    const char *name = gguf_string(ctx, metadata->gguf, ARCHITECTURE_KEY),
               *kind = gguf_string(ctx, metadata->gguf, "general.type");
    if (kind && (!strcmp(kind, "adapter") || !strcmp(kind, "imatrix") || !strcmp(kind, "mmproj"))) {
        metadata_report(
            metadata, UNKNOWN, "not-modelled", "general.type",
            formatted(ctx, "the file is whole, but shaped checks only models, and general.type is \"%s\"", kind), NULL);
        return NULL;
    }
    for (size_t i = 0; name && architecture_at(i); i++)
        if (!strcmp(architecture_at(i)->name, name))
            return architecture_at(i);
    if (name)
        metadata_report(
            metadata, UNKNOWN, "architecture-unknown", ARCHITECTURE_KEY,
            formatted(ctx, "the file is whole, but shaped does not know the tensors of the architecture \"%.60s\"",
                      name),
            "waive this to check only that the file is whole");
    else
        metadata_report(metadata, NO, "key-missing", ARCHITECTURE_KEY,
                        "the metadata lacks " ARCHITECTURE_KEY ", which llama.cpp needs as a string",
                        "convert the model again, or add the key");
    return NULL;
}

static void check(struct context *ctx, void *argument)
{
    struct checking *job = argument;
    const struct gguf *gguf = job->metadata.gguf;
    *job = (struct checking){{ctx, gguf}};
    job->metadata.architecture = architecture_of(&job->metadata);
    if (!job->metadata.architecture)
        return;
    metadata_start(&job->metadata);
    if (check_metadata(job))
        check_tensors(job);
}

finding_vector gguf_check(struct context *ctx, const struct gguf *gguf)
{
    struct checking job = {.metadata.gguf = gguf};
    with_dim_scopes(ctx, check, &job);
    return job.metadata.findings;
}
