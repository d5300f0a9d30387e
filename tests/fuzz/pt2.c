/* tests/fuzz/pt2.c: the reader of .pt2 archives. An input that starts with a brace is the program alone, and is zipped
 * here, since a change to a member's length would seldom leave an archive whole. */
#include "tests/fuzz/model_support.h"

#define MEMBER "serialized_exported_program.json"

static void add_number(struct text *out, size_t number, int width)
{
    for (int i = 0; i < width; i++)
        text_char(out, (char)(i < 4 ? number >> 8 * i : 0));
}

/* The local header and the directory's entry differ only in how many zeros come before and after the sizes. */
static void add_header(struct text *out, const char *magic, int before, size_t size, int after)
{
    text_put(out, magic);
    add_number(out, 0, before);
    add_number(out, size, 4);
    add_number(out, size, 4);
    add_number(out, strlen(MEMBER), 2 + after);
    text_put(out, MEMBER);
}

static void read_archive(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    if (reading->size && reading->text[0] == '{') {
        struct text zip = {.ctx = ctx};
        add_header(&zip, "PK\3\4", 14, reading->size, 2);
        text_add(&zip, reading->text, reading->size);
        size_t directory = zip.size;
        add_header(&zip, "PK\1\2", 16, reading->size, 16);
        size_t directory_size = zip.size - directory;
        text_add(&zip, "PK\5\6\0\0\0\0\1\0\1\0", 12);
        add_number(&zip, directory_size, 4);
        add_number(&zip, directory, 6);
        *reading = (struct reading){zip.data, zip.size};
    }
    read_model_file(ctx, reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_archive, check_saving);
}
