/* formats/wire/repeated.c: reading on from the message, or from the source while a stretch of that stands in for a
 * field. */
#include "formats/wire/repeated.h"

#include "formats/wire/bytes.h"

enum { LONGEST_HEAD = 20 };

static uint64_t bytes_left(const struct proto_repeated *repeated)
{
    return repeated->in_source ? repeated->in_source : repeated->message.size;
}

/* At least `size` of the next bytes, or all of the `most` that may be read. */
static struct proto peek(struct proto_repeated *repeated, size_t size, uint64_t most)
{
    struct proto ahead = repeated->in_source ? proto_look_ahead(&repeated->cursor, size) : repeated->message;
    return (struct proto){ahead.bytes, ahead.size < most ? ahead.size : most};
}

static void pass(struct proto_repeated *repeated, uint64_t size)
{
    if (repeated->in_source) {
        repeated->cursor.offset += size;
        repeated->in_source -= size;
    } else {
        repeated->message.bytes += size;
        repeated->message.size -= size;
    }
}

static void take_packed(struct proto_repeated *repeated, struct proto_field *element)
{
    struct proto ahead = peek(repeated, LONGEST_HEAD, repeated->in_packed), rest = ahead;
    size_t size = (size_t)repeated->width;
    if (size > ahead.size)
        proto_stepped(repeated->cursor.ctx, PROTO_CUT_OFF);
    element->value = size ? (int64_t)little_endian(ahead.bytes, size) : proto_take_packed(repeated->cursor.ctx, &rest);
    size += ahead.size - rest.size;
    pass(repeated, size);
    repeated->in_packed -= size;
}

/* Passes a field's tag, and its number or length. Returns the length, or 0. */
static uint64_t take_head(struct proto_repeated *repeated, struct proto_field *field)
{
    uint64_t left = bytes_left(repeated);
    struct proto ahead = peek(repeated, LONGEST_HEAD, left), rest = ahead;
    proto_stepped(repeated->cursor.ctx, proto_step_head(&rest, field));
    uint64_t size = ahead.size - rest.size;
    uint64_t length = field->tag == PROTO_BYTES(proto_number(field)) ? (uint64_t)field->value : 0;
    if (length > left - size)
        proto_stepped(repeated->cursor.ctx, PROTO_CUT_OFF);
    pass(repeated, size);
    return length;
}

/* A file may hold what looks like an outline's note, so nothing in it is trusted. */
static void enter_source(struct proto_repeated *repeated, struct proto note)
{
    struct context *ctx = repeated->cursor.ctx;
    const struct source *source = repeated->cursor.source;
    uint64_t offset = (uint64_t)proto_take_packed(ctx, &note), size = (uint64_t)proto_take_packed(ctx, &note);
    if (!source || offset > source->size || size > source->size - offset)
        proto_stepped(ctx, PROTO_DAMAGED);
    spend(ctx, (int64_t)(size / 16));
    repeated->cursor.offset = offset;
    repeated->in_source = size;
}

static uint32_t unpacked_tag(const struct proto_repeated *repeated)
{
    return repeated->width == 4   ? PROTO_FIXED32(repeated->number)
           : repeated->width == 8 ? PROTO_FIXED64(repeated->number)
                                  : PROTO_VARINT(repeated->number);
}

bool proto_next_element(struct proto_repeated *repeated, struct proto_field *element)
{
    bool of_strings = repeated->width == PROTO_OF_STRINGS;
    while (!repeated->in_packed) {
        if (!bytes_left(repeated))
            return false;
        bool in_message = !repeated->in_source;
        uint64_t length = take_head(repeated, element);
        if (!of_strings && element->tag == unpacked_tag(repeated))
            return true;
        bool is_own = element->tag == PROTO_BYTES(repeated->number);
        if (is_own && !of_strings) {
            repeated->in_packed = length;
            continue;
        }
        size_t shown = length < MAX_NAME ? length : MAX_NAME;
        element->data = peek(repeated, shown, shown);
        pass(repeated, length);
        if (is_own)
            return true;
        if (in_message && element->tag == PROTO_BYTES(OUTLINE_OMITTED + repeated->number))
            enter_source(repeated, element->data);
    }
    take_packed(repeated, element);
    return true;
}

/* Passes what is left of a packed field, and returns the number of its elements. */
static size_t pass_packed(struct proto_repeated *repeated)
{
    size_t width = (size_t)repeated->width, count = width ? repeated->in_packed / width : 0;
    bool cut_off = width && repeated->in_packed % width;
    while (repeated->in_packed) {
        struct proto part = width ? (struct proto){NULL, repeated->in_packed} : peek(repeated, 1, repeated->in_packed);
        for (size_t at = 0; !width && at < part.size; at++) {
            cut_off = part.bytes[at] & 0x80;
            count += !cut_off;
        }
        pass(repeated, part.size);
        repeated->in_packed -= part.size;
    }
    proto_stepped(repeated->cursor.ctx, cut_off ? PROTO_CUT_OFF : PROTO_FIELD);
    return count;
}

size_t proto_count_elements(struct proto_repeated repeated)
{
    struct scratch_mark mark = scratch_mark(repeated.cursor.ctx);
    size_t count = 0;
    for (struct proto_field element; proto_next_element(&repeated, &element);)
        count += 1 + pass_packed(&repeated);
    scratch_rewind(repeated.cursor.ctx, mark);
    return count;
}
