/* formats/wire/outline.h: a protobuf message in a source of any size, without the bulk that nobody reads. */
#ifndef SHAPED_FORMATS_WIRE_OUTLINE_H
#define SHAPED_FORMATS_WIRE_OUTLINE_H

#include "base/store.h"
#include "formats/wire/protobuf.h"

/* Goes through a source's fields. `struct proto_cursor cursor = {ctx, source};` starts at its first. */
struct proto_cursor {
    struct context *ctx;
    const struct source *source;
    uint64_t offset;

    char *window; /* bytes that have been read ahead */
    uint64_t window_offset;
    size_t window_size;
};

/* As proto_step(), for the source's outermost fields. Their contents are passed over, and `data` is empty. */
enum proto_step proto_cursor_step(struct proto_cursor *cursor, struct proto_field *field);

/* At least `size` bytes from the cursor, up to 128 KiB, or all that are left. They are good until the next call. */
struct proto proto_look_ahead(struct proto_cursor *cursor, size_t size);

/* With OUTLINE_IN_PLACE the field is a repeated one that stays in the source, for formats/wire/repeated.h to read. Its
 * rule, unless it has `keeps`, applies to short fields too, in a message that is long. */
enum { OUTLINE_ROOT, OUTLINE_BULK = -1, OUTLINE_KEPT = -2, OUTLINE_IN_PLACE = -3 };

/* What a long field holds in one kind of message. The kinds are the caller's, from OUTLINE_ROOT up. */
struct outline_rule {
    int message;
    uint32_t field; /* 0 for any; the first rule that applies counts */
    int holds;      /* another kind of message, or one of the three above */

    /* Optional: whether to keep it whole all the same, given what its message has before it. */
    bool (*keeps)(struct context *ctx, struct proto before, uint64_t size);
};

/* Bulk that was left out becomes a varint of its size, in a field whose number is so much higher. A run of fields
 * that stays in place becomes one such field of two packed varints: its offset and its size. */
enum { OUTLINE_OMITTED = 1 << 24 };

/* The message, which is all of the source if that is at hand. Fails if it is cut off or damaged. */
struct proto proto_outline(struct context *ctx, const struct source *source, const struct outline_rule *rules,
                           size_t count);

#endif
