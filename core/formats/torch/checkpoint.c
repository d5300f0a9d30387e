/* formats/torch/checkpoint.c: what torch.save and torch.jit.save write: a pickle and its storages. */
#include "formats/torch/checkpoint.h"

#include "base/text.h"
#include "formats/format.h"
#include "formats/torch/names.h"
#include "formats/torch/script.h"
#include "formats/torch/state_dict.h"
#include "formats/torch/tensor.h"

#include <stdlib.h>

typedef VECTOR(struct torch_storage) storage_vector;

/* Each once, in order of first mention. */
static storage_vector storages_of(struct context *ctx, const struct pickle *pickle)
{
    storage_vector storages = {0};
    struct table seen = {0};
    for (size_t i = 0; i < pickle->persistent.count; i++) {
        struct torch_storage storage;
        if (torch_storage(ctx, pickle->persistent.items[i], &storage) &&
            !table_put(ctx, &seen, storage.key->bytes, storage.key->size, storage.key))
            PUSH(ctx, &storages, storage);
    }
    return storages;
}

/* ---- The zipped format: NAME.pkl, and each of its storages as NAME/KEY. ---- */

static const char *short_record(struct context *ctx, const struct archive *archive, const char *name)
{
    struct file text = source_read(ctx, archive_source(ctx, archive, name), 0, 32);
    return scratch_string(ctx, text.bytes, text.size);
}

static void check_records(struct context *ctx, const struct archive *archive)
{
    enum { LAST_VERSION = 10 };
    for (size_t i = 0; i < archive_count(archive); i++)
        if (!strcmp(archive_name(archive, i), archive_path(archive, i)))
            fail(ctx,
                 "the checkpoint is damaged: \"%.120s\" is not in the one folder that holds its records; save it again",
                 archive_path(archive, i));
    const char *record = archive_has(ctx, archive, ".data/version") ? ".data/version" : "version";
    long version = archive_has(ctx, archive, record) ? strtol(short_record(ctx, archive, record), NULL, 10) : 0;
    if (version < 1)
        fail(ctx, "the checkpoint is damaged: its record \"version\" is missing, or holds no version; save it again");
    if (version > LAST_VERSION)
        fail(ctx, "the checkpoint is of version %ld, and PyTorch reads up to %d; save it again", version, LAST_VERSION);
    if (archive_has(ctx, archive, ".storage_alignment") &&
        strtol(short_record(ctx, archive, ".storage_alignment"), NULL, 10) < 1)
        fail(ctx, "the checkpoint is damaged: its record \".storage_alignment\" holds no size; save it again");
    const char *order = archive_has(ctx, archive, "byteorder") ? short_record(ctx, archive, "byteorder") : "little";
    if (strcmp(order, "little") != 0 && strcmp(order, "big") != 0)
        fail(ctx, "the checkpoint is damaged: its byte order is \"%s\"; save it again", order);
}

/* torch.load wants a storage to have exactly its size, and torch.jit.load takes a longer one. */
static struct pickle read_member(struct context *ctx, const struct archive *archive, const char *name, bool scripted)
{
    const struct source *source = archive_source(ctx, archive, formatted(ctx, "%s.pkl", name));
    struct pickle pickle = pickle_read(&(struct stream){ctx, source, "checkpoint"});
    struct scratch_mark mark = scratch_mark(ctx);
    storage_vector storages = storages_of(ctx, &pickle);
    for (size_t i = 0; i < storages.count; i++) {
        const char *member = formatted(ctx, "%s/%s", name, storages.items[i].key->bytes);
        int64_t size = archive_size(ctx, archive, member), needed = storages.items[i].nbytes;
        if (size < 0)
            fail(ctx, "the checkpoint is damaged: the storage \"%.120s\" is missing; save it again", member);
        if (size < needed || (size > needed && !scripted))
            fail(ctx,
                 "the checkpoint is damaged: the storage \"%.120s\" has %" PRId64 " bytes, and should have %" PRId64
                 "; save it again",
                 member, size, needed);
    }
    scratch_rewind(ctx, mark);
    return pickle;
}

const struct pickled *checkpoint_value(struct context *ctx, const struct archive *archive)
{
    check_records(ctx, archive);
    return read_member(ctx, archive, "data", false).root;
}

static void read_zipped(struct context *ctx, const struct archive *archive, struct interface *interface)
{
    bool scripted = archive_has(ctx, archive, "constants.pkl");
    check_records(ctx, archive);
    struct pickle pickle = read_member(ctx, archive, "data", scripted);
    interface->weights = torch_named_tensors(ctx, &pickle);
    interface->flaw = state_dict_flaw(ctx, archive_source(ctx, archive, "data.pkl"), &pickle);
    if (!scripted)
        return;
    interface->forward = script_forward(ctx, archive, pickle.root);
    pickle = read_member(ctx, archive, "constants", scripted);
    entry_vector constants = torch_named_tensors(ctx, &pickle);
    for (size_t i = 0; i < constants.count; i++)
        totals_add_entry(ctx, &interface->constants, &constants.items[i]);
}

/* ---- The legacy format: five pickles in a row, and then each storage after its length. ---- */

enum { LEGACY_PROTOCOL = 1, LEGACY_VALUE = 3, LEGACY_KEYS, LEGACY_PICKLES };
enum { LEGACY_MAGIC_WITHIN = 32, LEGACY_VERSION = 1001 };

static bool is_legacy(const char *bytes, size_t size)
{
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    if (bytes_start_with(bytes, size, "L119547037146038801333356L\n")) /* the same number in protocol 1 */
        return true;
    return bytes_start_with(bytes, size, "\x80") &&
           memmem(bytes, size < LEGACY_MAGIC_WITHIN ? size : LEGACY_MAGIC_WITHIN, magic, sizeof magic - 1);
}

/* torch.load fills the storages that the list names, in its order, and leaves any other as it found its memory. */
static void pass_storages(struct stream *in, const storage_vector *storages, const struct pickled *keys)
{
    struct context *ctx = in->ctx;
    struct table listed = {0}, known = {0};
    for (size_t i = 0; i < keys->items.count; i++)
        if (keys->items.items[i]->kind == PICKLE_STRING)
            table_put(ctx, &listed, keys->items.items[i]->bytes, keys->items.items[i]->size, keys);
    FOR_EACH (const struct torch_storage, storage, storages) {
        if (!table_get(ctx, &listed, storage->key->bytes, storage->key->size))
            fail(ctx, "the checkpoint is damaged: the storage \"%.120s\" is missing; save it again",
                 storage->key->bytes);
        table_put(ctx, &known, storage->key->bytes, storage->key->size, storage);
    }
    if (keys->items.count != storages->count)
        fail(ctx, "the checkpoint is damaged: it lists a storage that belongs to no tensor; save it again");
    uint64_t at = in->at;
    for (size_t i = 0; i < keys->items.count; i++) {
        const struct torch_storage *storage =
            table_get(ctx, &known, keys->items.items[i]->bytes, keys->items.items[i]->size);
        char length[sizeof(int64_t)];
        require_bytes(ctx, "checkpoint", in->source->size, at, sizeof length + (uint64_t)storage->nbytes);
        source_fill(ctx, in->source, at, length, sizeof length);
        if (little_endian(length, sizeof length) * (uint64_t)(dtype_bits(storage->dtype) / 8) !=
            (uint64_t)storage->nbytes)
            fail(ctx,
                 "the checkpoint is damaged: the storage \"%.120s\" has another length than its tensors say; copy it "
                 "again",
                 storage->key->bytes);
        at += sizeof length + (uint64_t)storage->nbytes;
    }
}

static void read_legacy(struct context *ctx, const struct source *source, struct interface *interface)
{
    struct stream in = {ctx, source, "checkpoint"};
    struct pickle pickles[LEGACY_PICKLES];
    for (int i = 0; i < LEGACY_PICKLES; i++)
        pickles[i] = pickle_read(&in);
    const struct pickled *version = pickles[LEGACY_PROTOCOL].root;
    if (version->kind != PICKLE_INTEGER || version->integer != LEGACY_VERSION)
        fail(ctx, "the checkpoint is damaged: its version is not %d; save it again", LEGACY_VERSION);
    storage_vector storages = storages_of(ctx, &pickles[LEGACY_VALUE]);
    pass_storages(&in, &storages, pickles[LEGACY_KEYS].root);
    interface->weights = torch_named_tensors(ctx, &pickles[LEGACY_VALUE]);
    interface->flaw = state_dict_flaw(ctx, source, &pickles[LEGACY_VALUE]);
}

/* ---- Either ---- */

static bool recognises(struct context *ctx, struct model_file *file)
{
    return file->archive ? archive_has(ctx, file->archive, "data.pkl") : is_legacy(file->head.bytes, file->head.size);
}

/* torch.load opens such a file, and the first copy from it fails. */
static void refuse_meta(struct context *ctx, const entry_vector *weights)
{
    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < weights->count; i++) {
        const char *device = weights->items[i].type->tensor.device;
        if (device && !strcmp(device, "meta") && !count++)
            first = weights->items[i].name;
    }
    if (count)
        fail(ctx,
             "\"%.120s\" has no data, because it was saved from the meta device (%zu of %zu tensors were); "
             "load or initialise the weights before saving them",
             first, count, weights->count);
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    if (file->archive)
        read_zipped(ctx, file->archive, interface);
    else
        read_legacy(ctx, file->source, interface);
    refuse_meta(ctx, &interface->weights);
}

const struct format format_torch = {"torch", recognises, .read_weights = read_weights};
