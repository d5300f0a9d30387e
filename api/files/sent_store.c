/* api/files/sent_store.c: a tree of names in memory. It fails in the words that this machine's files would. */
#include "api/files/sent_store.h"

#include "api/files/local_store.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

/* A trail has room for a stretch in each so many bytes that came, so that a long listing alone takes little memory. */
enum { SHORTEST_TRAIL = 8, LONGEST_TRAIL = 2048, BYTES_PER_STRETCH = 256 };

/* One of the two is set, unless there is no such name. */
struct sent_name {
    struct sent_folder *folder;
    struct sent_file *file;
};

struct sent_folder {
    struct sent_folder *parent;
    struct table by_name; /* of struct sent_name */
    name_vector names;
};

/* ---- Reading ---- */

/* The first piece that ends after the offset, or the end of them all. */
static size_t piece_after(const struct sent_file *file, uint64_t offset)
{
    size_t low = 0, high = file->pieces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->pieces.items[middle].span.end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct span sent_first_gap(const struct sent_file *file, struct span span)
{
    for (size_t i = piece_after(file, span.start); i < file->pieces.count && span.start < span.end; i++) {
        struct span held = file->pieces.items[i].span;
        if (held.start > span.start)
            return (struct span){span.start, held.start < span.end ? held.start : span.end};
        span.start = held.end;
    }
    return span.start < span.end ? span : (struct span){0};
}

/* A read may not unwind, so the trail never grows: it forgets its older half. */
static void extend_trail(struct sent_file *file, struct span read)
{
    struct stretch *all = file->trail.items, *last = all + file->trail.count - (file->trail.count > 0);
    if (file->trail.count && read.start >= last->span.start && read.start <= last->span.end) {
        if (read.end > last->span.end)
            *last = (struct stretch){{last->span.start, read.end}, last->reads + 1};
        return;
    }
    if (file->trail.count == file->trail.capacity) {
        file->trail.count /= 2;
        memmove(all, all + file->trail.capacity - file->trail.count, file->trail.count * sizeof *all);
    }
    all[file->trail.count++] = (struct stretch){read, 1};
}

static const char *read_sent(const struct source *source, uint64_t offset, void *into, size_t size)
{
    struct sent_file *file = (struct sent_file *)source;
    struct span wanted = {offset, offset + size};
    if (size && file->trail.capacity && !file->missed.end)
        extend_trail(file, wanted);
    if (sent_first_gap(file, wanted).end) {
        file->missed = file->missed.end ? file->missed : wanted;
        file->store->has_missed = true;
        return "some of its bytes have not been sent";
    }
    const char *trouble = NULL;
    for (size_t i = piece_after(file, offset); !trouble && offset < wanted.end; i++) {
        const struct piece *piece = &file->pieces.items[i];
        uint64_t end = piece->span.end < wanted.end ? piece->span.end : wanted.end;
        trouble = source_copy(file->store->body, piece->at + (offset - piece->span.start),
                              (char *)into + (offset - wanted.start), end - offset);
        offset = end;
    }
    return trouble;
}

/* ---- Finding ---- */

static struct sent_name name_in(struct context *ctx, struct sent_folder *folder, const char *step, size_t size)
{
    if (size <= 2 && !strncmp(step, "..", size))
        return (struct sent_name){size == 2 ? folder->parent : folder};
    const struct sent_name *name = table_get(ctx, &folder->by_name, step, size);
    return name ? *name : (struct sent_name){0};
}

/* Sets `*error` to the errno for finding nothing. */
static struct sent_name find(struct context *ctx, struct store *functions, const char *path, int *error)
{
    struct sent_name found = {*path && *path != '/' ? ((struct sent_store *)functions)->top : NULL};
    *error = ENOENT;
    for (const char *step = path; found.folder; step++) {
        size_t size = strcspn(step, "/");
        found = name_in(ctx, found.folder, step, size);
        step += size;
        if (!*step)
            return found;
    }
    *error = found.file ? ENOTDIR : ENOENT;
    return (struct sent_name){0};
}

static enum path_kind look(struct context *ctx, struct store *store, const char *path)
{
    int error;
    struct sent_name found = find(ctx, store, path, &error);
    if (found.file)
        found.file->is_seen = true;
    return found.file ? PATH_FILE : found.folder ? PATH_FOLDER : PATH_MISSING;
}

static const struct source *open_file(struct context *ctx, struct store *store, const char *path)
{
    int error;
    struct sent_name found = find(ctx, store, path, &error);
    struct sent_file *file = found.file;
    if (!file)
        local_fail(ctx, path, found.folder ? EISDIR : error);
    if (!file->is_opened && file->held < file->source.size) {
        uint64_t room = SHORTEST_TRAIL + file->held / BYTES_PER_STRETCH;
        room = room < LONGEST_TRAIL ? room : LONGEST_TRAIL;
        file->trail.items = NEW(ctx, struct stretch, room);
        file->trail.capacity = room;
    }
    file->is_seen = file->is_opened = true;
    return &file->source;
}

static name_vector list(struct context *ctx, struct store *store, const char *path)
{
    int error;
    struct sent_name found = find(ctx, store, path, &error);
    if (!found.folder)
        local_fail(ctx, path, found.file ? ENOTDIR : error);
    name_vector names = found.folder->names;
    return (name_vector){scratch_copy(ctx, names.items, names.count * sizeof *names.items), names.count, names.count};
}

struct sent_store *sent_store(struct context *ctx, const struct source *body)
{
    struct sent_store store = {{look, open_file, list}, body, NEW(ctx, struct sent_folder, 1)};
    return scratch_copy(ctx, &store, sizeof store);
}

/* ---- Adding ---- */

static int by_start(const void *one, const void *other)
{
    const struct piece *a = one, *b = other;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return (a->at > b->at) - (a->at < b->at);
}

piece_vector pieces_in_order(piece_vector pieces)
{
    if (pieces.count)
        qsort(pieces.items, pieces.count, sizeof *pieces.items, by_start);
    size_t kept = 0;
    uint64_t reached = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        struct piece piece = pieces.items[i];
        uint64_t start = piece.span.start > reached ? piece.span.start : reached;
        if (start >= piece.span.end)
            continue;
        reached = piece.span.end;
        pieces.items[kept++] = (struct piece){{start, reached}, piece.at + (start - piece.span.start)};
    }
    pieces.count = kept;
    return pieces;
}

static void add_name(struct context *ctx, struct sent_folder *folder, const char *step, size_t size,
                     struct sent_name name)
{
    assert(folder);
    const char *key = scratch_string(ctx, step, size);
    table_put(ctx, &folder->by_name, key, size, scratch_copy(ctx, &name, sizeof name));
    PUSH(ctx, &folder->names, key);
}

void sent_add(struct context *ctx, struct sent_store *store, const char *path, uint64_t size, piece_vector pieces)
{
    if (strlen(path) > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    if (!*path || !path_stays_within(path))
        fail(ctx, "a file is sent as \"%.200s\"; give it a relative path with no \"..\"", path);
    struct sent_folder *folder = store->top;
    const char *step = path;
    for (size_t length; step[length = strcspn(step, "/")]; step += length + 1) {
        struct sent_name name = name_in(ctx, folder, step, length);
        if (name.file)
            fail(ctx, "\"%.200s\" is sent both as a file and as a folder", name.file->path);
        if (!name.folder) {
            name.folder = scratch_copy(ctx, &(struct sent_folder){folder}, sizeof *folder);
            add_name(ctx, folder, step, length, name);
        }
        folder = name.folder;
    }
    if (!*step && size)
        fail(ctx, "\"%.200s\" ends in \"/\", so it is a folder and can have no bytes", path);
    if (!*step)
        return;
    struct sent_name taken = name_in(ctx, folder, step, strlen(step));
    if (taken.folder)
        fail(ctx, "\"%.200s\" is sent both as a file and as a folder", path);
    if (taken.file)
        fail(ctx,
             "two files are sent as \"%.200s\"; give each its path, which for curl is -F 'NAME=@FILE;filename=PATH'",
             path);
    struct sent_file *file = NEW(ctx, struct sent_file, 1);
    *file = (struct sent_file){{size, .read = read_sent}, store, path, folder, pieces_in_order(pieces)};
    FOR_EACH (const struct piece, piece, &file->pieces)
        file->held += piece->span.end - piece->span.start;
    add_name(ctx, folder, step, strlen(step), (struct sent_name){.file = file});
    PUSH(ctx, &store->files, file);
}
