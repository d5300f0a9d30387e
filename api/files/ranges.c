/* api/files/ranges.c: ranges as JSON. Each is [START, END], and END is the first byte that is left out. */
#include "api/files/ranges.h"

#include "api/files/read_ahead.h"
#include "api/json/answer.h"
#include "api/request.h"

#include <inttypes.h>

/* Any offset up to this is exact in JavaScript. */
#define LARGEST_FILE (INT64_C(1) << 53)

struct listing {
    struct request request; /* of its own, so that a fault can point into it */
    struct sent_store *store;
    struct span unused; /* of the body */
};

static struct piece read_piece(struct listing *listing, struct field range, int64_t size)
{
    struct request *request = &listing->request;
    if (read_array(request, range) != 2)
        field_fail(request, range, "expected [START, END]");
    int64_t start = read_integer(request, field_item(range, 0)), end = read_integer(request, field_item(range, 1));
    if (start < 0 || start > end || end > size)
        field_fail(request, range, "expected 0 <= START <= END <= %" PRId64 ", which is the file's size", size);
    struct piece piece = {{(uint64_t)start, (uint64_t)end}, listing->unused.start};
    if ((uint64_t)(end - start) > listing->unused.end - piece.at)
        field_fail(request, range, "the part \"bytes\" ends before this range does");
    listing->unused.start += (uint64_t)(end - start);
    return piece;
}

static void read_file(struct listing *listing, struct field file)
{
    struct request *request = &listing->request;
    read_object(request, file, FIELDS("size", "ranges"));
    int64_t size = read_integer(request, field_member(file, "size"));
    if (size < 0 || size > LARGEST_FILE)
        field_fail(request, field_member(file, "size"), "expected a size from 0 to 2^53");
    struct field ranges = field_member(file, "ranges");
    piece_vector pieces = {0};
    for (size_t i = 0, count = read_optional_array(request, ranges); i < count; i++)
        PUSH(request->ctx, &pieces, read_piece(listing, field_item(ranges, i), size));
    sent_add(request->ctx, listing->store, file.key, (uint64_t)size, pieces);
}

static void read_files(struct context *ctx, void *argument)
{
    struct listing *listing = argument;
    struct field root = listing->request.root;
    read_object(&listing->request, root, NULL);
    const char *path;
    json_t *file;
    json_object_foreach (root.json, path, file)
        read_file(listing, field_member(root, path));
    if (listing->unused.start < listing->unused.end)
        fail(ctx, "the part \"bytes\" is %" PRIu64 " longer than the ranges together",
             listing->unused.end - listing->unused.start);
}

void ranges_read(struct context *ctx, struct sent_store *store, struct file text, struct span bytes)
{
    json_t *json = json_parse(ctx, text.bytes, text.size, "the listing");
    struct listing listing = {{ctx, .root.json = json, .blame.json = json}, store, bytes};
    if (attempt(ctx, read_files, &listing))
        return;
    if (ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    const char *pointer = field_pointer(&listing.request, listing.request.blame);
    fail(ctx, "the listing%s%s: %s", *pointer ? ", at " : "", pointer, ctx->fault.detail);
}

void ranges_put_needed(struct text *out, struct sent_store *store)
{
    const span_vector *needed = read_ahead(out->ctx, store);
    text_put(out, "{\"ok\":null");
    put_string(out, "reason", "more of the files is needed; ask again with these ranges as well");
    put_open(out, "ranges", '{');
    for (size_t i = 0; i < store->files.count; i++) {
        if (!needed[i].count)
            continue;
        put_key(out, store->files.items[i]->path);
        put_open(out, NULL, '[');
        for (size_t k = 0; k < needed[i].count; k++) {
            put_open(out, NULL, '[');
            put_int(out, NULL, (int64_t)needed[i].items[k].start);
            put_int(out, NULL, (int64_t)needed[i].items[k].end);
            put_close(out, ']');
        }
        put_close(out, ']');
    }
    text_put(out, "}}\n");
}
