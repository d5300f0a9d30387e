/* formats/wire/archive.c: libzip over a source. Checksums are not compared: PyTorch may leave them out. */
#include "formats/wire/archive.h"

#include "base/late.h"
#include "base/text.h"
#include "formats/wire/bytes.h"

#include <zip.h>

// clang-format off
#define FUNCTIONS(X) \
    X(zip_discard) X(zip_error_code_zip) X(zip_error_fini) \
    X(zip_error_init) X(zip_error_set) X(zip_error_to_data) \
    X(zip_fclose) X(zip_fopen_index) X(zip_fread) \
    X(zip_fseek) X(zip_get_name) X(zip_get_num_entries) \
    X(zip_name_locate) X(zip_open_from_source) X(zip_source_free) \
    X(zip_source_function_create) X(zip_source_seek_compute_offset) X(zip_stat_index)
// clang-format on

struct libzip {
    FUNCTIONS(LATE_MEMBER)
};

#ifdef LIBZIP_SONAME
static struct libzip libzip;
#else
static const struct libzip libzip = {FUNCTIONS(LATE_ADDRESS)};
#endif

/* libzip reads the whole directory into memory of its own, so a source that counts is the way to bound that. */
struct metered {
    const struct source *source;
    const char *trouble; /* why it could not be read */
    zip_uint64_t size, offset;
    int64_t allowed; /* how many more bytes may be read; negative once that has been passed */
    zip_error_t error;
};

struct member {
    struct source source; /* first, so that a source leads here */
    const struct archive *archive;
    zip_uint64_t index;
    bool compressed;
    const char *damaged; /* what to say if it cannot be read */
};

/* One member is open at a time. */
struct opened {
    zip_file_t *file;
    const struct member *member;
    uint64_t offset;
};

struct archive {
    struct metered source;
    zip_t *zip;
    const char *folder; /* with its slash, or "" */
    struct opened *opened;
};

static void close_member(struct opened *opened)
{
    if (opened->file)
        libzip.zip_fclose(opened->file);
    *opened = (struct opened){0};
}

static void release(void *argument)
{
    struct archive *archive = argument;
    close_member(archive->opened);
    libzip.zip_discard(archive->zip);
}

const char *archive_path(const struct archive *archive, size_t index)
{
    const char *name = libzip.zip_get_name(archive->zip, index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

static zip_int64_t read_source(struct metered *source, void *data, zip_uint64_t most)
{
    zip_uint64_t left = source->size - source->offset, size = most < left ? most : left;
    if ((source->allowed -= (int64_t)size) < 0 ||
        (source->trouble = source_copy(source->source, source->offset, data, size))) {
        libzip.zip_error_set(&source->error, ZIP_ER_READ, 0);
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
        zip_int64_t offset =
            libzip.zip_source_seek_compute_offset(source->offset, source->size, data, size, &source->error);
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
        return libzip.zip_error_to_data(&source->error, data, size);
    default:
        return 0;
    }
}

static zip_t *open_source(struct context *ctx, struct metered *counted)
{
    zip_error_t error;
    libzip.zip_error_init(&error);
    zip_source_t *source = libzip.zip_source_function_create(serve_source, counted, &error);
    zip_t *zip = source ? libzip.zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    int code = libzip.zip_error_code_zip(&error);
    libzip.zip_error_fini(&error);
    if (zip)
        return zip;
    libzip.zip_source_free(source);
    if (counted->allowed < 0)
        fail_limit(ctx, LIMIT_DIRECTORY);
    if (counted->trouble)
        fail(ctx, "%s", counted->trouble);
    if (code == ZIP_ER_MEMORY)
        fail_memory(ctx);
    fail(ctx, "the zip archive is cut off or damaged: the directory at its end cannot be read; copy it again");
}

/* Whether the last record belongs to an archive that starts after the file does. Its offsets count from there. */
static bool ends_with_another(struct context *ctx, const struct source *source)
{
    enum { END = 22, LOCATOR = 20, END_64 = 56, DIRECTORY_SIZE_AT = 12, DIRECTORY_AT = 16, END_64_AT = 8 };
    if (source->size < END_64 + LOCATOR + END)
        return false;
    const char *locator = source_read(ctx, source, source->size - LOCATOR - END, LOCATOR + END).bytes,
               *end = locator + LOCATOR;
    bool wide = bytes_start_with(locator, LOCATOR, "PK\6\7");
    uint64_t place = source->size - END - (wide ? LOCATOR + END_64 : 0);
    uint64_t stated = wide ? little_endian(locator + END_64_AT, 8)
                           : little_endian(end + DIRECTORY_AT, 4) + little_endian(end + DIRECTORY_SIZE_AT, 4);
    if (!bytes_start_with(end, END, "PK\5\6") || stated >= place)
        return false;
    struct file start = source_read(ctx, source, place - stated, sizeof ARCHIVE_MAGIC);
    return bytes_start_with(start.bytes, start.size, ARCHIVE_MAGIC);
}

struct archive *archive_open(struct context *ctx, const struct source *source)
{
#ifdef LIBZIP_SONAME
    late_load(ctx, LIBZIP_SONAME, (const char *const[]){FUNCTIONS(LATE_NAME) NULL}, &libzip);
#endif
    if (ends_with_another(ctx, source))
        fail(ctx, "the file is several zip archives in a row, as is " DISTRIBUTED_SHARD);
    struct archive *archive = NEW(ctx, struct archive, 1);
    archive->opened = NEW(ctx, struct opened, 1);
    archive->source = (struct metered){source, .size = source->size, .allowed = MAX_DIRECTORY};
    archive->zip = open_source(ctx, &archive->source);
    archive->source.allowed = INT64_MAX;
    defer(ctx, release, archive);
    const char *first = archive_path(archive, 0), *slash = strchr(first, '/');
    archive->folder = scratch_string(ctx, first, slash ? (size_t)(slash + 1 - first) : 0);
    return archive;
}

size_t archive_count(const struct archive *archive)
{
    return (size_t)libzip.zip_get_num_entries(archive->zip, 0);
}

const char *archive_name(const struct archive *archive, size_t index)
{
    const char *name = archive_path(archive, index);
    size_t length = strlen(archive->folder);
    return strncmp(name, archive->folder, length) ? name : name + length;
}

/* Returns -1 if there is no such member. */
static zip_int64_t locate(struct context *ctx, const struct archive *archive, const char *name)
{
    return libzip.zip_name_locate(archive->zip, formatted(ctx, "%s%s", archive->folder, name), ZIP_FL_ENC_RAW);
}

bool archive_has(struct context *ctx, const struct archive *archive, const char *name)
{
    return locate(ctx, archive, name) >= 0;
}

/* Fails if the member cannot be as large as the directory says. */
static zip_stat_t stat_of(struct context *ctx, const struct archive *archive, zip_uint64_t index)
{
    zip_stat_t stat;
    if (libzip.zip_stat_index(archive->zip, index, 0, &stat) != 0 || stat.comp_size > archive->source.size ||
        stat.size > INT64_MAX || (stat.comp_method == ZIP_CM_STORE && stat.size != stat.comp_size))
        fail(ctx, "the zip archive is damaged: \"%.120s\" cannot have the size that is listed; copy it again",
             archive_path(archive, index));
    return stat;
}

int64_t archive_size(struct context *ctx, const struct archive *archive, const char *name)
{
    zip_int64_t index = locate(ctx, archive, name);
    return index < 0 ? -1 : (int64_t)stat_of(ctx, archive, (zip_uint64_t)index).size;
}

static bool read_on(struct opened *opened, void *into, size_t size)
{
    opened->offset += size;
    return !size || libzip.zip_fread(opened->file, into, size) == (zip_int64_t)size;
}

static bool move_to(struct opened *opened, const struct member *member, uint64_t offset)
{
    if (opened->member != member || offset < opened->offset) {
        close_member(opened);
        *opened = (struct opened){libzip.zip_fopen_index(member->archive->zip, member->index, 0), member};
    }
    if (!opened->file)
        return false;
    if (offset > opened->offset && !member->compressed) {
        opened->offset = offset;
        return libzip.zip_fseek(opened->file, (zip_int64_t)offset, SEEK_SET) == 0;
    }
    for (char passed[4096]; opened->offset < offset;)
        if (!read_on(opened, passed, offset - opened->offset < sizeof passed ? offset - opened->offset : sizeof passed))
            return false;
    return true;
}

static const char *read_member(const struct source *source, uint64_t offset, void *into, size_t size)
{
    const struct member *member = (const struct member *)source;
    const struct archive *archive = member->archive;
    if (move_to(archive->opened, member, offset) && read_on(archive->opened, into, size))
        return NULL;
    close_member(archive->opened);
    return archive->source.trouble ? archive->source.trouble : member->damaged;
}

const struct source *archive_source_at(struct context *ctx, const struct archive *archive, size_t index)
{
    zip_stat_t stat = stat_of(ctx, archive, index);
    struct member *member = NEW(ctx, struct member, 1);
    *member = (struct member){
        {stat.size, .read = read_member},
        archive,
        index,
        stat.comp_method != ZIP_CM_STORE,
        formatted(ctx, "the zip archive is damaged: \"%.120s\" cannot be read", archive_name(archive, index))};
    return &member->source;
}

const struct source *archive_source(struct context *ctx, const struct archive *archive, const char *name)
{
    zip_int64_t index = locate(ctx, archive, name);
    if (index < 0)
        fail(ctx, "the archive has no \"%.120s\"", name);
    const struct source *source = archive_source_at(ctx, archive, (size_t)index);
    /* A compressed member may be far larger than the file. */
    if (((const struct member *)source)->compressed)
        spend(ctx, (int64_t)source->size);
    return source;
}

const char *archive_read(struct context *ctx, const struct archive *archive, const char *name, size_t *size)
{
    if (archive_size(ctx, archive, name) > MAX_MEMORY)
        fail_limit(ctx, LIMIT_MEMORY);
    struct file whole = source_whole(ctx, archive_source(ctx, archive, name));
    *size = whole.size;
    return whole.bytes;
}
