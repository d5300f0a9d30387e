/* formats/wire/flat.c: following a FlatBuffer's offsets, through a small cache of the file's pages. */
#include "formats/wire/flat.h"

#include "formats/wire/bytes.h"

/* Pages are small because tables lie between the weights. */
enum { PAGE_BYTES = 512, PAGE_COUNT = 128 };

struct page {
    uint64_t number; /* from 1; 0 while it is empty */
    char bytes[PAGE_BYTES];
};

struct flat {
    struct context *ctx;
    const struct source *source;
    const char *format;
    struct page *pages; /* NULL if the source has its bytes at hand */
};

static void need_bytes(const struct flat *file, uint64_t at, uint64_t size)
{
    uint64_t total = file->source->size;
    if (at > total || size > total - at)
        fail(file->ctx,
             "the %s file is cut off or damaged: it has %" PRIu64 " bytes, and refers to more; copy it again",
             file->format, total);
}

static const char *page_of(const struct flat *file, uint64_t at)
{
    uint64_t number = at / PAGE_BYTES, start = number * PAGE_BYTES, left = file->source->size - start;
    struct page *page = &file->pages[number % PAGE_COUNT];
    if (page->number != number + 1) {
        page->number = 0;
        spend(file->ctx, 64);
        source_fill(file->ctx, file->source, start, page->bytes, left < PAGE_BYTES ? left : PAGE_BYTES);
        page->number = number + 1;
    }
    return page->bytes;
}

/* Many offsets may lead to one place, so the file's size does not bound the work. */
static void copy_out(const struct flat *file, uint64_t at, char *into, size_t size)
{
    spend(file->ctx, 1 + (int64_t)size / 8);
    if (!file->pages) {
        memcpy(into, file->source->bytes + at, size);
        return;
    }
    for (size_t part; size; at += part, into += part, size -= part) {
        part = PAGE_BYTES - at % PAGE_BYTES < size ? PAGE_BYTES - at % PAGE_BYTES : size;
        memcpy(into, page_of(file, at) + at % PAGE_BYTES, part);
    }
}

static uint64_t unsigned_at(const struct flat *file, uint64_t at, size_t width)
{
    char bytes[sizeof(uint64_t)];
    need_bytes(file, at, width);
    copy_out(file, at, bytes, width);
    return little_endian(bytes, width);
}

static int64_t signed_at(const struct flat *file, uint64_t at, size_t width)
{
    size_t spare = 64 - 8 * width;
    return (int64_t)(unsigned_at(file, at, width) << spare) >> spare;
}

/* Where the offset at `at` leads; 0 for 0. */
static uint64_t followed(const struct flat *file, uint64_t at)
{
    return at ? at + unsigned_at(file, at, FLAT_OFFSET) : 0;
}

/* A table starts with the distance back to its list of slots, which starts with its own size and the table's. */
static struct flat_table table_at(struct flat *file, uint64_t at)
{
    if (!at)
        return (struct flat_table){file};
    uint64_t list = at - (uint64_t)signed_at(file, at, 4), size = unsigned_at(file, list, 2);
    return (struct flat_table){file, at, list + 4, size < 4 ? 0 : (unsigned)(size - 4) / 2};
}

static struct flat_vector vector_at(struct flat *file, uint64_t at, size_t width)
{
    if (!at)
        return (struct flat_vector){file, .width = width};
    uint64_t count = unsigned_at(file, at, 4);
    need_bytes(file, at + 4, count * width);
    return (struct flat_vector){file, at + 4, (size_t)count, width};
}

static const char *string_of(struct flat_vector bytes)
{
    char *string = scratch(bytes.file->ctx, bytes.count + 1);
    copy_out(bytes.file, bytes.at, string, bytes.count);
    string[bytes.count] = '\0';
    return string;
}

struct flat_table flat_root(struct context *ctx, const struct source *source, const char *format)
{
    struct flat *file = NEW(ctx, struct flat, 1);
    *file = (struct flat){ctx, source, format, source->bytes ? NULL : NEW(ctx, struct page, PAGE_COUNT)};
    return table_at(file, unsigned_at(file, 0, FLAT_OFFSET));
}

/* ---- Fields ---- */

/* 0 if the field is absent. */
static uint64_t field_at(struct flat_table table, unsigned slot)
{
    uint64_t offset = slot < table.slot_count ? unsigned_at(table.file, table.slots + 2 * (uint64_t)slot, 2) : 0;
    return offset ? table.at + offset : 0;
}

int64_t flat_signed(struct flat_table table, unsigned slot, size_t width, int64_t fallback)
{
    uint64_t at = field_at(table, slot);
    return at ? signed_at(table.file, at, width) : fallback;
}

uint64_t flat_unsigned(struct flat_table table, unsigned slot, size_t width)
{
    uint64_t at = field_at(table, slot);
    return at ? unsigned_at(table.file, at, width) : 0;
}

struct flat_table flat_child(struct flat_table table, unsigned slot)
{
    return table_at(table.file, followed(table.file, field_at(table, slot)));
}

struct flat_vector flat_vector(struct flat_table table, unsigned slot, size_t width)
{
    return vector_at(table.file, followed(table.file, field_at(table, slot)), width);
}

const char *flat_string(struct flat_table table, unsigned slot)
{
    return string_of(flat_vector(table, slot, 1));
}

/* ---- Elements ---- */

static uint64_t element_at(struct flat_vector vector, uint64_t index)
{
    if (index >= vector.count)
        fail(vector.file->ctx, "the %s file is damaged: it refers to entry %" PRId64 " of a list of %zu",
             vector.file->format, (int64_t)index, vector.count);
    return vector.at + index * vector.width;
}

int64_t flat_signed_at(struct flat_vector vector, uint64_t index)
{
    return signed_at(vector.file, element_at(vector, index), vector.width);
}

struct flat_table flat_child_at(struct flat_vector vector, uint64_t index)
{
    return table_at(vector.file, followed(vector.file, element_at(vector, index)));
}

const char *flat_string_at(struct flat_vector vector, uint64_t index)
{
    return string_of(vector_at(vector.file, followed(vector.file, element_at(vector, index)), 1));
}
