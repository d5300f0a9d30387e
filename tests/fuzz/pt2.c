/* tests/fuzz/pt2.c: the reader of .pt2 archives. An input that starts with a brace is the program alone, and is zipped
 * here, since a change to a member's length would seldom leave an archive whole. */
#include "tests/fuzz/model_support.h"

/* The flat layout. All but the first are empty. */
static const char *const members[] = {"serialized_exported_program.json", "serialized_state_dict.pt",
                                      "serialized_constants.pt", "version"};

static void add_number(struct text *out, size_t number, int width)
{
    for (int i = 0; i < width; i++)
        text_char(out, (char)(i < 4 ? number >> 8 * i : 0));
}

/* The local header and the directory's entry differ in how many zeros come before and after the sizes. */
static void add_header(struct text *out, const char *magic, int before, size_t size, const char *name, int after)
{
    text_put(out, magic);
    add_number(out, 0, before);
    add_number(out, size, 4);
    add_number(out, size, 4);
    add_number(out, strlen(name), 2 + after);
}

static struct reading zipped(struct context *ctx, const struct reading *program)
{
    struct text zip = {.ctx = ctx}, directory = {.ctx = ctx};
    for (size_t i = 0; i < COUNT(members); i++) {
        size_t size = i ? 0 : program->size;
        add_header(&directory, "PK\1\2", 16, size, members[i], 12);
        add_number(&directory, zip.size, 4);
        text_put(&directory, members[i]);
        add_header(&zip, "PK\3\4", 14, size, members[i], 2);
        text_put(&zip, members[i]);
        text_add(&zip, program->text, size);
    }
    size_t start = zip.size;
    text_add(&zip, directory.data, directory.size);
    text_add(&zip, "PK\5\6\0\0\0\0", 8);
    add_number(&zip, COUNT(members), 2);
    add_number(&zip, COUNT(members), 2);
    add_number(&zip, directory.size, 4);
    add_number(&zip, start, 6);
    return (struct reading){zip.data, zip.size};
}

static void read_archive(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    if (reading->size && reading->text[0] == '{')
        *reading = zipped(ctx, reading);
    read_model_file(ctx, reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, read_archive, check_saving);
}
