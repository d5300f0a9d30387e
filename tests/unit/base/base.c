/* Quoting, base64, suggestions, tables and the context's promises. */
#include "base/base64.h"
#include "base/json.h"
#include "base/suggest.h"
#include "tests/unit/support.h"

#include <stdlib.h>

static const char *quoted(struct context *ctx, const char *bytes, size_t size)
{
    struct text out = {.ctx = ctx};
    text_quoted(&out, bytes, size);
    return text_end(&out);
}

ENGINE_TEST(base, any_byte_at_any_place_is_quoted_as_json)
{
    for (int byte = 1; byte < 256; byte++) {
        for (size_t at = 0; at < 17; at++) {
            char text[] = "abcdefghijklmnopq";
            text[at] = (char)byte;
            const char *json = quoted(ctx, text, strlen(text));
            const char *back = json_string_value(json_parse(ctx, json, strlen(json), "the text"));
            const char *expected =
                byte < 128 ? text : formatted(ctx, "%.*s\xef\xbf\xbd%s", (int)at, text, text + at + 1);
            cr_assert(!strcmp(back, expected) && !strchr(json, 0x7f), "byte %d at %zu", byte, at);
        }
    }
    cr_assert_str_eq(quoted(ctx, "\xc3\xa9\xed\xa0\x80", 5), "\"\xc3\xa9\\ufffd\\ufffd\\ufffd\"");
}

static void decode(struct context *ctx, void *text)
{
    size_t size;
    base64_decode(ctx, text, strlen(text), &size);
}

ENGINE_TEST(base, base64_is_read_as_people_wrap_it)
{
    static const char *const spellings[] = {"+/8/YQ==", "-_8_YQ", "+/8/\r\nYQ==\n"};
    for (size_t i = 0; i < COUNT(spellings); i++) {
        size_t size;
        const char *bytes = base64_decode(ctx, spellings[i], strlen(spellings[i]), &size);
        cr_assert(size == 4 && !memcmp(bytes, "\xfb\xff?a", 4));
    }
    cr_assert_eq(fault_of(ctx, decode, "ab*d")->column, 3);
    cr_assert_eq(fault_of(ctx, decode, "abcde")->column, 5);
}

static const char *nearest(const char *typed)
{
    static const char *const known[] = {"Tensor", "Tuple", "int"};
    struct suggestion suggestion = suggest_start(typed, strlen(typed));
    for (size_t i = 0; i < COUNT(known); i++)
        suggest_offer(&suggestion, known[i]);
    return suggestion.best;
}

Test(base, only_a_close_name_is_suggested)
{
    cr_assert_str_eq(nearest("Tnesor"), "Tensor");
    cr_assert_str_eq(nearest("INT"), "int");
    cr_assert_null(nearest("banana"));
}

ENGINE_TEST(base, a_table_keeps_everything_as_it_grows)
{
    struct table table = {0};
    int *keys = NEW(ctx, int, 5000);
    for (int i = 0; i < 5000; i++) {
        keys[i] = i;
        cr_assert_null(table_put(ctx, &table, &keys[i], sizeof i, &keys[i]));
    }
    for (int i = 0; i < 5001; i++)
        cr_assert_eq(table_get(ctx, &table, &i, sizeof i), i < 5000 ? &keys[i] : NULL);
}

static void count_release(void *count)
{
    ++*(int *)count;
}

static void defer_then_overreach(struct context *ctx, void *count)
{
    defer(ctx, count_release, count);
    descend(ctx);
    scratch(ctx, (size_t)MAX_MEMORY + 1);
}

ENGINE_TEST(base, a_fault_loses_nothing)
{
    int released = 0;
    cr_assert_eq(fault_of(ctx, defer_then_overreach, &released)->limit, LIMIT_MEMORY);
    cr_assert_eq(ctx->depth, 0);
    context_restart(ctx);
    cr_assert_eq(released, 1);
}

static size_t allocated;

static void *counting_malloc(size_t size)
{
    allocated += (size + 7) / 8 * 8;
    return malloc(size);
}

ENGINE_TEST(base, the_cost_of_json_is_an_upper_bound)
{
    static const char *const items[] = {"{}", "[]", "1", "\"\"", "{\"a\":1.5}", "[[0]]", "\"a long string, of sorts\""};
    json_set_alloc_funcs(counting_malloc, free);
    for (size_t i = 0; i < 2 * COUNT(items); i++) {
        /* One past a power of two is where jansson has just grown its tables. */
        for (int power = 0; power <= 10; power++) {
            int count = (1 << power) + 1;
            struct text text = {.ctx = ctx};
            for (int j = 0; j < count; j++) {
                text_printf(&text, "%c", j ? ',' : "[{"[i % 2]);
                text_printf(&text, "%s%s", i % 2 ? formatted(ctx, "\"%d\":", j) : "", items[i / 2]);
            }
            text_char(&text, "]}"[i % 2]);
            allocated = 0;
            json_parse(ctx, text.data, text.size, "the text");
            cr_assert_leq(allocated, json_cost(text.data, text.size), "%d of %s", count, items[i / 2]);
        }
    }
}
