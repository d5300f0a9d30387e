/* formats/wire/archive.c: libzip over a source. Checksums are not compared: PyTorch may leave them out. */
#include "formats/wire/archive.h"

#include "base/text.h"

#include <zip.h>

/* libzip reads the whole directory into memory of its own, so a source that counts is the way to bound that. */
struct metered {
    const struct source *source;
    const char *trouble; /* why it could not be read */
    zip_uint64_t size, offset;
    int64_t allowed; /* how many more bytes may be read; negative once that has been passed */
    zip_error_t error;
};

struct archive {
    struct metered source;
    zip_t *zip;
    const char *folder; /* with its slash, or "" */
};

static void release(void *zip)
{
    zip_discard(zip);
}

static const char *full_name(zip_t *zip, size_t index)
{
    const char *name = zip_get_name(zip, index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

static zip_int64_t read_source(struct metered *source, void *data, zip_uint64_t most)
{
    zip_uint64_t left = source->size - source->offset, size = most < left ? most : left;
    if ((source->allowed -= (int64_t)size) < 0 ||
        (source->trouble = source_copy(source->source, source->offset, data, size))) {
        zip_error_set(&source->error, ZIP_ER_READ, 0);
        return -1;
    }
    source->offset += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_source(void *state, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    struct metered *source = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return read_source(source, data, size);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t offset = zip_source_seek_compute_offset(source->offset, source->size, data, size, &source->error);
        if (offset < 0)
            return -1;
        source->offset = (zip_uint64_t)offset;
        return 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)source->offset;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = source->size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&source->error, data, size);
    default:
        return 0;
    }
}

static zip_t *open_source(struct context *ctx, struct metered *counted)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_function_create(serve_source, counted, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    int code = zip_error_code_zip(&error);
    zip_error_fini(&error);
    if (zip)
        return zip;
    zip_source_free(source);
    if (counted->allowed < 0)
        fail_limit(ctx, LIMIT_DIRECTORY);
    if (counted->trouble)
        fail(ctx, "%s", counted->trouble);
    if (code == ZIP_ER_MEMORY)
        fail_memory(ctx);
    fail(ctx, "the zip archive is cut off or damaged: the directory at its end cannot be read; copy it again");
}

struct archive *archive_open(struct context *ctx, const struct source *source)
{
    struct archive *archive = NEW(ctx, struct archive, 1);
    archive->source = (struct metered){source, .size = source->size, .allowed = MAX_DIRECTORY};
    archive->zip = open_source(ctx, &archive->source);
    archive->source.allowed = INT64_MAX;
    defer(ctx, release, archive->zip);
    const char *first = full_name(archive->zip, 0), *slash = strchr(first, '/');
    archive->folder = scratch_string(ctx, first, slash ? (size_t)(slash + 1 - first) : 0);
    return archive;
}

size_t archive_count(const struct archive *archive)
{
    return (size_t)zip_get_num_entries(archive->zip, 0);
}

const char *archive_name(const struct archive *archive, size_t index)
{
    const char *name = full_name(archive->zip, index);
    size_t length = strlen(archive->folder);
    return strncmp(name, archive->folder, length) ? name : name + length;
}

/* Returns -1 if there is no such member. */
static zip_int64_t locate(struct context *ctx, const struct archive *archive, const char *name)
{
    return zip_name_locate(archive->zip, formatted(ctx, "%s%s", archive->folder, name), ZIP_FL_ENC_RAW);
}

bool archive_has(struct context *ctx, const struct archive *archive, const char *name)
{
    return locate(ctx, archive, name) >= 0;
}

const char *archive_read(struct context *ctx, const struct archive *archive, const char *name, size_t *size)
{
    zip_int64_t index = locate(ctx, archive, name);
    zip_stat_t stat;
    if (index < 0 || zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &stat) != 0)
        fail(ctx, "the archive has no \"%.120s\"", name);
    if (stat.size > MAX_MEMORY)
        fail_limit(ctx, LIMIT_MEMORY);
    /* A compressed member may be far larger than the file. */
    spend(ctx, (int64_t)stat.size);
    char *bytes = scratch(ctx, stat.size);
    zip_file_t *file = zip_fopen_index(archive->zip, (zip_uint64_t)index, 0);
    bool whole = file && zip_fread(file, bytes, stat.size) == (zip_int64_t)stat.size;
    if (file)
        zip_fclose(file);
    if (!whole && archive->source.trouble)
        fail(ctx, "%s", archive->source.trouble);
    if (!whole)
        fail(ctx, "the zip archive is damaged: \"%.120s\" cannot be read", name);
    *size = stat.size;
    return bytes;
}
