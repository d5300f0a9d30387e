/* formats/wire/protobuf.h: walking the fields of a protobuf message where it lies.
 *
 *     for (struct proto_field field; proto_next(ctx, &message, &field);)
 *         if (field.tag == PROTO_BYTES(1)) ...
 *
 * A tag joins a field's number and wire type, so a field of the wrong type is passed over as an unknown one, which is
 * what protobuf does. Passing over a field touches none of its contents, whatever its size. */
#ifndef SHAPED_FORMATS_WIRE_PROTOBUF_H
#define SHAPED_FORMATS_WIRE_PROTOBUF_H

#include "base/context.h"

/* Borrowed bytes: a string, or what is still unread of a message. */
struct proto {
    const char *bytes;
    size_t size;
};

#define PROTO_VARINT(number) ((uint32_t)(number) << 3)
#define PROTO_FIXED64(number) ((uint32_t)(number) << 3 | 1)
#define PROTO_BYTES(number) ((uint32_t)(number) << 3 | 2)
#define PROTO_FIXED32(number) ((uint32_t)(number) << 3 | 5)

struct proto_field {
    uint32_t tag;
    int64_t value;     /* of a varint, or the bits of a fixed-width field */
    struct proto data; /* of a string, a message or a packed list; or the bytes of a fixed-width field */
};

static inline uint32_t proto_number(const struct proto_field *field)
{
    return field->tag >> 3;
}

enum proto_step { PROTO_FIELD, PROTO_END, PROTO_CUT_OFF, PROTO_DAMAGED };

/* Takes the next field off the message. With PROTO_CUT_OFF, `tag` is the field's if that much is there, or else 0. */
enum proto_step proto_step(struct proto *message, struct proto_field *field);

/* For outline.c: proto_step() that stops after a length, which it gives as `value`; and what proto_next() makes of a
 * step. */
enum proto_step proto_step_head(struct proto *message, struct proto_field *field);
bool proto_stepped(struct context *ctx, enum proto_step step);

/* As proto_step(), but returns false at the end, and fails on a message that is cut off or damaged. */
static inline bool proto_next(struct context *ctx, struct proto *message, struct proto_field *field)
{
    if (!message->size || !message->bytes)
        return false;
    /* Most fields have one byte of tag, and one of number or length. */
    const unsigned char *at = (const unsigned char *)message->bytes;
    uint32_t tag = at[0], number = message->size > 1 ? at[1] : 0x80;
    size_t size = tag & 7 ? number : 0;
    if ((tag | number) & 0x80 || tag < PROTO_VARINT(1) || tag & 5 || size + 2 > message->size)
        return proto_stepped(ctx, proto_step(message, field));
    *field = tag & 7 ? (struct proto_field){tag, 0, {message->bytes + 2, size}} : (struct proto_field){tag, number};
    *message = (struct proto){message->bytes + 2 + size, message->size - 2 - size};
    return true;
}

/* The last field with this tag, which is the one that counts. If there is none the result is all zero, and so reads as
 * protobuf's default: 0, or an empty string or message whose `bytes` is NULL. */
struct proto_field proto_find(struct context *ctx, struct proto message, uint32_t tag);

/* The member that is set of a oneof whose members are the messages numbered `first` to `last`; all zero if none is.
 * As in protobuf, the last member written wins, and its occurrences merge. */
struct proto_field proto_oneof(struct context *ctx, struct proto message, uint32_t first, uint32_t last);

/* The message with this number, all its occurrences merged; `bytes` is NULL if it has none. Merging copies them. */
static inline struct proto proto_message(struct context *ctx, struct proto message, uint32_t number)
{
    return proto_oneof(ctx, message, number, number).data;
}

/* Takes the next varint off a packed list. Fails if there is none. */
int64_t proto_take_packed(struct context *ctx, struct proto *packed);

typedef VECTOR(int64_t) proto_integers;

/* Appends what one occurrence of a repeated varint field holds, packed or not. Does nothing for other wire types. */
void proto_add_integers(struct context *ctx, const struct proto_field *field, proto_integers *integers);

/* A string with a NUL after it, in scratch. Fails past LIMIT_NAME, or if it holds a NUL. */
const char *proto_string(struct context *ctx, struct proto string);

static inline bool proto_is(struct proto string, const char *word)
{
    return string.size == strlen(word) && (!string.size || !memcmp(string.bytes, word, string.size));
}

#endif
