/* formats/wire/protobuf.c: fields over nanopb's wire functions. Lengths are read as 64 bits, which its own skipping is
 * not.
 */
#include "formats/wire/protobuf.h"

#include "base/text.h"
#include "formats/wire/nanopb.h"

static void advance(struct proto *message, size_t size)
{
    message->bytes += size;
    message->size -= size;
}

static enum proto_step take_long_varint(struct proto *message, uint64_t *value)
{
    if (message->size >= 2 && !(message->bytes[1] & 0x80)) {
        *value = ((unsigned char)message->bytes[0] & 0x7fU) | (uint64_t)message->bytes[1] << 7;
        advance(message, 2);
        return PROTO_FIELD;
    }
    pb_istream_t stream = pb_istream_from_buffer((const pb_byte_t *)message->bytes, message->size);
    if (!pb_decode_varint(&stream, value))
        return stream.bytes_left ? PROTO_DAMAGED : PROTO_CUT_OFF;
    advance(message, message->size - stream.bytes_left);
    return PROTO_FIELD;
}

/* Most varints are one byte or two, and setting up a stream for each would double the cost of a walk. */
static inline enum proto_step take_varint(struct proto *message, uint64_t *value)
{
    if (!message->size || message->bytes[0] & 0x80)
        return take_long_varint(message, value);
    *value = (unsigned char)message->bytes[0];
    advance(message, 1);
    return PROTO_FIELD;
}

static enum proto_step take_bytes(struct proto *message, uint64_t size, struct proto_field *field)
{
    if (size > message->size)
        return PROTO_CUT_OFF;
    field->data = (struct proto){message->bytes, size};
    advance(message, size);
    return PROTO_FIELD;
}

static enum proto_step take_fixed(struct proto *message, size_t size, struct proto_field *field)
{
    if (take_bytes(message, size, field) != PROTO_FIELD)
        return PROTO_CUT_OFF;
    pb_istream_t stream = pb_istream_from_buffer((const pb_byte_t *)field->data.bytes, size);
    uint32_t narrow = 0;
    if (size == sizeof narrow && pb_decode_fixed32(&stream, &narrow))
        field->value = narrow;
    else
        pb_decode_fixed64(&stream, &field->value);
    return PROTO_FIELD;
}

/* With `head_only`, a length is left in `value` and the bytes that it counts are not taken. */
static inline enum proto_step take_field(struct proto *message, struct proto_field *field, bool head_only)
{
    *field = (struct proto_field){0};
    if (!message->size)
        return PROTO_END;
    uint64_t number = 0;
    enum proto_step step = take_varint(message, &number);
    if (step != PROTO_FIELD)
        return step;
    if (number < PROTO_VARINT(1) || number > UINT32_MAX)
        return PROTO_DAMAGED;
    field->tag = (uint32_t)number;
    switch (field->tag & 7) {
    case PB_WT_VARINT:
        step = take_varint(message, &number);
        field->value = (int64_t)number;
        return step;
    case PB_WT_STRING:
        step = take_varint(message, &number);
        field->value = head_only ? (int64_t)number : 0;
        return step == PROTO_FIELD && !head_only ? take_bytes(message, number, field) : step;
    case PB_WT_64BIT:
        return take_fixed(message, 8, field);
    case PB_WT_32BIT:
        return take_fixed(message, 4, field);
    default:
        return PROTO_DAMAGED;
    }
}

enum proto_step proto_step(struct proto *message, struct proto_field *field)
{
    return take_field(message, field, false);
}

enum proto_step proto_step_head(struct proto *message, struct proto_field *field)
{
    return take_field(message, field, true);
}

bool proto_stepped(struct context *ctx, enum proto_step step)
{
    if (step == PROTO_CUT_OFF)
        fail(ctx, "the protobuf data is cut off or damaged: a field runs past the end of its message");
    if (step == PROTO_DAMAGED)
        fail(ctx, "the protobuf data is damaged: a field has an impossible tag or number");
    return step == PROTO_FIELD;
}

struct proto_field proto_find(struct context *ctx, struct proto message, uint32_t tag)
{
    struct proto_field found = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (field.tag == tag)
            found = field;
    return found;
}

struct proto_field proto_oneof(struct context *ctx, struct proto message, uint32_t first, uint32_t last)
{
    struct proto_field found = {0};
    struct text merged = {.ctx = ctx};
    for (struct proto_field field; proto_next(ctx, &message, &field);) {
        uint32_t number = proto_number(&field);
        if (number < first || number > last || field.tag != PROTO_BYTES(number))
            continue;
        if (field.tag != found.tag) {
            found = field;
            merged.size = 0;
            continue;
        }
        /* Messages merge by being read one after the other. */
        if (!merged.size)
            text_add(&merged, found.data.bytes, found.data.size);
        text_add(&merged, field.data.bytes, field.data.size);
        found.data = (struct proto){merged.data, merged.size};
    }
    return found;
}

int64_t proto_take_packed(struct context *ctx, struct proto *packed)
{
    uint64_t number = 0;
    if (take_varint(packed, &number) != PROTO_FIELD)
        fail(ctx, "the protobuf data is damaged: a packed list ends inside a number");
    return (int64_t)number;
}

void proto_add_integers(struct context *ctx, const struct proto_field *field, proto_integers *integers)
{
    if (field->tag == PROTO_VARINT(proto_number(field)))
        PUSH(ctx, integers, field->value);
    if (field->tag != PROTO_BYTES(proto_number(field)))
        return;
    for (struct proto packed = field->data; packed.size;)
        PUSH(ctx, integers, proto_take_packed(ctx, &packed));
}

const char *proto_string(struct context *ctx, struct proto string)
{
    if (string.size > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    const char *copy = scratch_string(ctx, string.bytes, string.size);
    if (strlen(copy) != string.size)
        fail(ctx, "the name that starts \"%.80s\" holds a NUL character", copy);
    return copy;
}
