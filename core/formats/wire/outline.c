/* formats/wire/outline.c: copying a message field by field, going only into those that are long. */
#include "formats/wire/outline.h"

#include "base/text.h"
#include "formats/wire/nanopb.h"

enum {
    SHORT_FIELD = 4096,     /* one up to this is copied as it is */
    SMALL_FILE = 256 << 10, /* and so is a file up to this */
    LONGEST_HEAD = 20,      /* a tag and a number */
    FIRST_WINDOW = 512,
    LARGEST_WINDOW = 128 << 10,
    LENGTH_WIDTH = 5, /* of a length that is filled in afterwards */
};

/* It reads further ahead while nothing is skipped. */
struct proto proto_look_ahead(struct proto_cursor *cursor, size_t size)
{
    const struct source *source = cursor->source;
    uint64_t left = source->size - cursor->offset, into = cursor->offset - cursor->window_offset;
    if (source->bytes)
        return (struct proto){source->bytes + cursor->offset, left};
    if (into > cursor->window_size || cursor->window_size - into < (size < left ? size : left)) {
        size_t ahead = into > cursor->window_size ? FIRST_WINDOW : 2 * cursor->window_size + FIRST_WINDOW;
        ahead = ahead < size ? size : ahead < LARGEST_WINDOW ? ahead : LARGEST_WINDOW;
        cursor->window = cursor->window ? cursor->window : scratch(cursor->ctx, LARGEST_WINDOW);
        cursor->window_offset = cursor->offset;
        cursor->window_size = ahead < left ? ahead : left;
        source_fill(cursor->ctx, source, cursor->offset, cursor->window, cursor->window_size);
        into = 0;
    }
    return (struct proto){cursor->window + into, cursor->window_size - into};
}

struct head {
    struct proto_field field;
    size_t size;       /* of the tag, and the number or length */
    uint64_t contents; /* the bytes that a length counts */
};

/* Reads the start of the next field before `end`, without moving on. */
static enum proto_step read_head(struct proto_cursor *cursor, uint64_t end, struct head *head)
{
    struct proto ahead = proto_look_ahead(cursor, LONGEST_HEAD);
    ahead.size = ahead.size < end - cursor->offset ? ahead.size : end - cursor->offset;
    const char *start = ahead.bytes;
    enum proto_step step = proto_step_head(&ahead, &head->field);
    head->size = (size_t)(ahead.bytes - start);
    head->contents = head->field.tag == PROTO_BYTES(proto_number(&head->field)) ? (uint64_t)head->field.value : 0;
    return step == PROTO_FIELD && head->contents > end - cursor->offset - head->size ? PROTO_CUT_OFF : step;
}

enum proto_step proto_cursor_step(struct proto_cursor *cursor, struct proto_field *field)
{
    struct head head;
    enum proto_step step = read_head(cursor, cursor->source->size, &head);
    *field = (struct proto_field){head.field.tag, head.field.value};
    cursor->offset += step == PROTO_FIELD ? head.size + head.contents : 0;
    return step;
}

struct outline {
    struct proto_cursor cursor;
    const struct outline_rule *rules, *end;
    struct text out;
};

static void add_varint(struct text *out, uint64_t number)
{
    pb_byte_t bytes[LONGEST_HEAD];
    pb_ostream_t stream = pb_ostream_from_buffer(bytes, sizeof bytes);
    pb_encode_varint(&stream, number);
    text_add(out, (const char *)bytes, stream.bytes_written);
}

static void copy_bytes(struct outline *outline, uint64_t size)
{
    while (size) {
        struct proto ahead = proto_look_ahead(&outline->cursor, 1);
        size_t taken = ahead.size < size ? ahead.size : size;
        text_add(&outline->out, ahead.bytes, taken);
        outline->cursor.offset += taken;
        size -= taken;
    }
}

/* Passes all the fields with this number that come next, and notes where they lie. */
static void leave_in_place(struct outline *outline, uint32_t number, uint64_t end)
{
    struct proto_cursor *cursor = &outline->cursor;
    uint64_t start = cursor->offset;
    for (struct head head; read_head(cursor, end, &head) == PROTO_FIELD && proto_number(&head.field) == number;)
        cursor->offset += head.size + head.contents;
    add_varint(&outline->out, PROTO_BYTES(OUTLINE_OMITTED + number % OUTLINE_OMITTED));
    size_t length_at = outline->out.size;
    text_char(&outline->out, 0);
    add_varint(&outline->out, start);
    add_varint(&outline->out, cursor->offset - start);
    outline->out.data[length_at] = (char)(outline->out.size - length_at - 1);
}

/* NULL if the field is copied as it is. */
static const struct outline_rule *rule_for(const struct outline *outline, int kind, const struct head *head)
{
    for (const struct outline_rule *rule = outline->rules; rule < outline->end; rule++)
        if (rule->message == kind && (!rule->field || rule->field == proto_number(&head->field)))
            return head->contents > SHORT_FIELD || (rule->holds == OUTLINE_IN_PLACE && !rule->keeps) ? rule : NULL;
    return NULL;
}

static void copy_message(struct outline *outline, int kind, uint64_t end);

static void copy_inner(struct outline *outline, const struct head *head, int kind)
{
    struct text *out = &outline->out;
    add_varint(out, head->field.tag);
    size_t length_at = out->size;
    text_add(out, "\0\0\0\0", LENGTH_WIDTH);
    outline->cursor.offset += head->size;
    descend(out->ctx);
    copy_message(outline, kind, outline->cursor.offset + head->contents);
    ascend(out->ctx);
    size_t length = out->size - length_at - LENGTH_WIDTH;
    for (size_t i = 0; i < LENGTH_WIDTH; i++)
        out->data[length_at + i] = (char)((length >> 7 * i & 0x7f) | (i + 1 < LENGTH_WIDTH ? 0x80 : 0));
}

static void copy_message(struct outline *outline, int kind, uint64_t end)
{
    struct text *out = &outline->out;
    size_t start = out->size;
    for (struct head head; proto_stepped(out->ctx, read_head(&outline->cursor, end, &head));) {
        uint32_t number = proto_number(&head.field);
        const struct outline_rule *rule = rule_for(outline, kind, &head);
        if (!rule || rule->holds == OUTLINE_KEPT ||
            (rule->keeps &&
             rule->keeps(out->ctx, (struct proto){out->data + start, out->size - start}, head.contents))) {
            copy_bytes(outline, head.size + head.contents);
        } else if (rule->holds == OUTLINE_BULK) {
            add_varint(out, PROTO_VARINT(OUTLINE_OMITTED + number % OUTLINE_OMITTED));
            add_varint(out, head.contents);
            outline->cursor.offset += head.size + head.contents;
        } else if (rule->holds == OUTLINE_IN_PLACE) {
            leave_in_place(outline, number, end);
        } else {
            copy_inner(outline, &head, rule->holds);
        }
    }
}

struct proto proto_outline(struct context *ctx, const struct source *source, const struct outline_rule *rules,
                           size_t count)
{
    if (source->bytes || source->size <= SMALL_FILE) {
        struct file whole = source_whole(ctx, source);
        return (struct proto){whole.bytes, whole.size};
    }
    struct outline outline = {{ctx, source}, rules, rules + count, {.ctx = ctx}};
    text_reserve(&outline.out, SMALL_FILE);
    copy_message(&outline, OUTLINE_ROOT, source->size);
    return (struct proto){outline.out.data, outline.out.size};
}
