/* formats/torch/pt2_stored.c: the records of a .pt2 beside its program, which must be as torch.export.load needs them.
 *
 * Since PyTorch 2.9 each storage is a record of raw bytes, which a JSON file describes. Before that, all the weights
 * were one checkpoint, and all the constants another. */
#include "formats/torch/pt2.h"

#include "formats/elements.h"
#include "formats/torch/checkpoint.h"
#include "formats/torch/tensor.h"
#include "tensor/range.h"

static int64_t record_size(struct context *ctx, const struct archive *archive, const char *record)
{
    int64_t size = archive_size(ctx, archive, record);
    if (size < 0)
        fail(ctx, "the .pt2 file is damaged: its record \"%.120s\" is missing; save it again", record);
    return size;
}

static const struct archive *inner_archive(struct context *ctx, const struct archive *archive, const char *record)
{
    return archive_open(ctx, archive_source(ctx, archive, record));
}

/* How many elements lie from a static tensor's first to its last, both included; -1 if that cannot be. */
static int64_t span_of(const struct tensor *tensor)
{
    int64_t span = 1, step;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (dim_is(tensor->shape[axis], 0))
            return 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        struct dim size = tensor->shape[axis], stride = tensor->strides ? tensor->strides[axis] : dim_unknown();
        if (!dim_is_static(size) || !dim_is_static(stride) || size.value < 0 || stride.value < 0 ||
            __builtin_mul_overflow(size.value - 1, stride.value, &step) || __builtin_add_overflow(span, step, &span))
            return -1;
    }
    return span;
}

/* ---- Raw records ---- */

/* An empty record stands for zeros, which is how a fake tensor is saved. */
static void locate_raw(struct context *ctx, struct pt2 *pt2, const char *name, const struct tree *meta,
                       struct pt2_stored *stored)
{
    int64_t size = record_size(ctx, pt2->archive, stored->record), width = dtype_bits(stored->tensor->dtype) / 8;
    int64_t span = span_of(stored->tensor);
    struct dim offset = pt2_dim(ctx, pt2, pt2_member(ctx, meta, "storage_offset", TREE_OBJECT));
    if (!size || !span)
        return;
    if (span < 0 || !dim_is_static(offset) || offset.value < 0 || size % width || span > size / width - offset.value)
        fail(ctx,
             "the .pt2 file is damaged: its record \"%.120s\" has %" PRId64
             " bytes, which do not hold %.120s, of type %.120s; save it again",
             stored->record, size, name, tensor_text(ctx, stored->tensor));
    stored->archive = pt2->archive;
    stored->offset = offset.value;
}

static void read_described(struct context *ctx, struct pt2 *pt2, const char *kind)
{
    const char *member = formatted(ctx, "data/%s/%s_%s_config.json", kind, pt2->name, kind);
    record_size(ctx, pt2->archive, member);
    const struct source *source = archive_source(ctx, pt2->archive, member);
    const struct tree *description = tree_read(ctx, source, 0, source->size, &(struct tree_reader){member});
    TREE_FOR_EACH (entry, pt2_member(ctx, description, "config", TREE_OBJECT)) {
        const char *name = entry->key;
        const struct tree *meta = tree_get(entry, "tensor_meta");
        struct pt2_stored *stored = NEW(ctx, struct pt2_stored, 1);
        stored->record = formatted(ctx, "data/%s/%s", kind, pt2_string(ctx, entry, "path_name"));
        record_size(ctx, pt2->archive, stored->record);
        table_put_name(ctx, &pt2->stored, name, stored);
        if (!tree_is(meta, TREE_OBJECT))
            continue;
        stored->tensor = scratch_copy(ctx, (struct tensor[]){pt2_tensor(ctx, pt2, meta)}, sizeof *stored->tensor);
        if (tree_is_true(tree_get(entry, "use_pickle")))
            stored->subclass = checkpoint_value(ctx, inner_archive(ctx, pt2->archive, stored->record));
        else
            locate_raw(ctx, pt2, name, meta, stored);
    }
}

/* ---- Checkpoints ---- */

/* Only a plain tensor is located, as buffers and constants are. */
static void locate_pickled(struct context *ctx, const struct archive *checkpoint, const struct pickled *value,
                           struct pt2_stored *stored)
{
    struct tensor tensor;
    struct torch_storage storage;
    if (!pickled_is_call(value, "torch._utils._rebuild_tensor_v2") || !torch_tensor(ctx, value, &tensor) ||
        !torch_storage(ctx, pickled_item(value, 0)->arguments, &storage))
        return;
    stored->tensor = scratch_copy(ctx, &tensor, sizeof tensor);
    stored->archive = checkpoint;
    stored->record = formatted(ctx, "data/%s", storage.key->bytes);
    stored->offset = pickled_item(value, 1)->integer;
}

static void read_pickled(struct context *ctx, struct pt2 *pt2, const char *record)
{
    if (!record_size(ctx, pt2->archive, record))
        return;
    const struct archive *checkpoint = inner_archive(ctx, pt2->archive, record);
    const struct pickled *all = checkpoint_value(ctx, checkpoint);
    for (size_t i = 0; all->keyed && i + 1 < all->items.count; i += 2) {
        struct pt2_stored *stored = NEW(ctx, struct pt2_stored, 1);
        locate_pickled(ctx, checkpoint, all->items.items[i + 1], stored);
        if (all->items.items[i]->kind == PICKLE_STRING)
            table_put_name(ctx, &pt2->stored, all->items.items[i]->bytes, stored);
    }
}

/* ---- Layouts ---- */

static void read_flat(struct context *ctx, struct pt2 *pt2)
{
    static const char *const kinds[] = {"state_dict", "constants"};
    record_size(ctx, pt2->archive, "version");
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *misnamed = formatted(ctx, "serialized_%s.json", kinds[i]);
        read_pickled(ctx, pt2,
                     archive_has(ctx, pt2->archive, misnamed) ? misnamed
                                                              : formatted(ctx, "serialized_%s.pt", kinds[i]));
    }
}

static void need_text(struct context *ctx, const struct archive *archive, const char *record, const char *text)
{
    size_t size = strlen(text);
    if (record_size(ctx, archive, record) != (int64_t)size ||
        memcmp(archive_read(ctx, archive, record, &size), text, size) != 0)
        fail(ctx, "the .pt2 file is damaged, or too new: its record \"%s\" does not say \"%s\"", record, text);
}

static void read_package(struct context *ctx, struct pt2 *pt2)
{
    static const char *const kinds[] = {"weights", "constants"};
    const struct archive *archive = pt2->archive;
    need_text(ctx, archive, "archive_format", "pt2");
    need_text(ctx, archive, "archive_version", "0");
    record_size(ctx, archive, archive_has(ctx, archive, "version") ? "version" : ".data/version");
    record_size(ctx, archive, formatted(ctx, "data/sample_inputs/%s.pt", pt2->name));
    pt2->lists_all = true;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const char *checkpoint = formatted(ctx, "data/%s/%s.pt", kinds[i], pt2->name);
        bool pickled = archive_has(ctx, archive, checkpoint);
        pt2->lists_all &= !pickled;
        if (pickled)
            read_pickled(ctx, pt2, checkpoint);
        else
            read_described(ctx, pt2, kinds[i]);
    }
}

void pt2_read_stored(struct context *ctx, struct pt2 *pt2, bool flat)
{
    (flat ? read_flat : read_package)(ctx, pt2);
}

/* ---- Elements ---- */

/* In row-major order. */
static int64_t *read_bits(struct context *ctx, const struct pt2_stored *stored, size_t count)
{
    const struct tensor *tensor = stored->tensor;
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8, size = (size_t)span_of(tensor) * width;
    char *bytes = scratch(ctx, size);
    source_fill(ctx, archive_source(ctx, stored->archive, stored->record), (uint64_t)stored->offset * width, bytes,
                size);
    int64_t *bits = scratch(ctx, count * sizeof *bits);
    spend(ctx, (int64_t)count / 8);
    for (size_t at = 0; at < count; at++) {
        int64_t place = 0, left = (int64_t)at;
        for (int axis = tensor->rank - 1; left; left /= tensor->shape[axis--].value)
            place += left % tensor->shape[axis].value * tensor->strides[axis].value;
        bits[at] = (int64_t)little_endian(bytes + (size_t)place * width, width);
    }
    return bits;
}

bool pt2_read_elements(struct context *ctx, const struct pt2_stored *stored, struct value *value)
{
    int64_t span = stored->archive ? span_of(stored->tensor) : 0;
    if (span < 1 || span > MAX_POSITIONS || !(takes_contents(&value->tensor) || takes_positions(&value->tensor)))
        return false;
    size_t count = (size_t)element_total(&value->tensor);
    int64_t *bits = read_bits(ctx, stored, count);
    set_elements(ctx, value, bits, count);
    return true;
}

const struct unread_elements *pt2_locate_elements(struct context *ctx, const struct pt2_stored *stored)
{
    if (!stored->archive || span_of(stored->tensor) < 1)
        return NULL;
    struct text place = {.ctx = ctx};
    text_int(&place, stored->offset);
    for (int axis = 0; axis < stored->tensor->rank; axis++)
        text_printf(&place, " %" PRId64, stored->tensor->strides[axis].value);
    struct unread_elements unread = {archive_source(ctx, stored->archive, stored->record), text_end(&place)};
    return scratch_copy(ctx, &unread, sizeof unread);
}
