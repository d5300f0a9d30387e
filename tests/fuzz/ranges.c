/* tests/fuzz/ranges.c: for any file, sending the ranges that are asked for ends in the answer that the whole file gets.
 * The file's last bytes choose ranges that are sent unasked, and may overlap. */
#include "api/files/sent_store.h"
#include "tests/fuzz/form_support.h"

#include <inttypes.h>

#define PART(name) "\r\n--B\r\nContent-Disposition: form-data; name=" name "\r\n\r\n"

enum { UNASKED = 4 };

struct client {
    struct file file;
    VECTOR(struct span) sent;
    struct context *daemon;
};

/* A check catches the faults of each of its queries, so a missed read has every chance to pass for a verdict. */
static struct reply send_ranges(struct context *ctx, const struct client *client)
{
    struct text body = {.ctx = ctx};
    text_put(&body, PART("request") "{\"checks\":{\"a\":{\"query\":\"model\",\"request\":{\"file\":\"m\"}},"
                                    "\"b\":{\"query\":\"verify\",\"request\":{\"file\":\"m\"}}}}");
    text_printf(&body, PART("listing") "{\"m\":{\"size\":%zu,\"ranges\":[", client->file.size);
    for (size_t i = 0; i < client->sent.count; i++)
        text_printf(&body, "%s[%" PRIu64 ",%" PRIu64 "]", i ? "," : "", client->sent.items[i].start,
                    client->sent.items[i].end);
    text_put(&body, "]}}" PART("bytes"));
    size_t first = body.size - 2;
    FOR_EACH (const struct span, span, &client->sent)
        text_add(&body, client->file.bytes + span->start, span->end - span->start);
    if (memmem(body.data + first, body.size - first, "\r\n--B", 5))
        fail(ctx, "the bytes hold the boundary");
    text_put(&body, "\r\n--B--");
    struct unseen source = unseen(body.data, body.size);
    return ask_form(client->daemon, "check", &source.source);
}

static void add_needed(struct context *ctx, struct client *client, const struct reply *reply)
{
    json_t *ranges = json_object_get(json_object_get(json_parse(ctx, reply->body, reply->size, "it"), "ranges"), "m");
    FUZZ_CHECK(json_array_size(ranges), "nothing is asked for");
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        json_int_t start, end;
        FUZZ_CHECK(!json_unpack(json_array_get(ranges, i), "[II!]", &start, &end), "no range");
        struct span span = {(uint64_t)start, (uint64_t)end};
        FUZZ_CHECK(span.start < span.end && span.end <= client->file.size, "a range outside the file");
        FOR_EACH (const struct span, old, &client->sent)
            FUZZ_CHECK(old->start == old->end || span.end <= old->start || old->end <= span.start, "asked twice");
        PUSH(ctx, &client->sent, span);
    }
}

static void converse(struct context *ctx, void *argument)
{
    struct client *client = argument;
    size_t size = client->file.size;
    PUSH(ctx, &client->sent, {0, size});
    struct reply whole = send_ranges(ctx, client);
    FUZZ_CHECK(whole.status != STATUS_NEEDS_RANGES, "more than the whole file is asked for");
    whole.body = scratch_copy(ctx, whole.body, whole.size);

    client->sent.count = 0;
    for (size_t i = 1; i <= UNASKED && 2 * i <= size; i++) {
        const unsigned char *pair = (const unsigned char *)client->file.bytes + size - 2 * i;
        uint64_t start = size * pair[0] / 256;
        PUSH(ctx, &client->sent, {start, start + (size - start) * pair[1] / 1024});
    }
    struct reply reply;
    while ((reply = send_ranges(ctx, client)).status == STATUS_NEEDS_RANGES)
        add_needed(ctx, client, &reply);
    check_same(&whole, &reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct context *ctx = context_new();
    struct client client = {{(const char *)data, size}, .daemon = context_new()};
    FUZZ_CHECK(attempt(ctx, converse, &client) || strstr(ctx->fault.detail, "boundary"), "%s", ctx->fault.detail);
    context_free(client.daemon);
    context_free(ctx);
    return 0;
}
