/* base/fold.c: each pass folds on one more number, from the left, so the rows are always exact. */
#include "base/fold.h"

#include "base/sort.h"
#include "base/text.h"

/* Stages, layers, experts and their parts. */
enum { PASSES = 4, MOST_DIGITS = 18 };

struct group {
    struct folded_name row;
    const char *first; /* the name, as it was given, that has the least numbers */
    size_t start;      /* of the number in the row's name, or of its NUL if it has none left */
    size_t end;
    int64_t least; /* of the numbers */
    VECTOR(int64_t) numbers;
};

static bool is_separator(char byte)
{
    return !byte || byte == '.' || byte == '/' || byte == '_';
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

/* Finds the first number from `group->end` on that stands alone and would be printed back the same. */
static void find_number(struct group *group)
{
    const char *name = group->row.name;
    size_t at = group->end;
    while (name[at]) {
        size_t digits = count_digits(name + at);
        bool alone = digits && (!at || is_separator(name[at - 1])) && is_separator(name[at + digits]);
        if (alone && digits <= MOST_DIGITS && (digits == 1 || name[at] != '0')) {
            group->start = at;
            group->end = at + digits;
            for (group->least = 0; at < group->end; at++)
                group->least = 10 * group->least + (name[at] - '0');
            return;
        }
        at += digits ? digits : 1;
    }
    group->start = group->end = at;
}

static void write_numbers(struct text *out, const int64_t *numbers, size_t count)
{
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && numbers[last + 1] == numbers[last] + 1;)
            last++;
        text_char(out, first ? ',' : '{');
        text_int(out, numbers[first]);
        if (last > first) {
            text_put(out, "..");
            text_int(out, numbers[last]);
        }
    }
    text_char(out, '}');
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Gives the row its folded name, and leaves `end` where the next pass starts in it. */
static void close_group(struct context *ctx, struct group *group)
{
    if (group->numbers.count < 2)
        return;
    sort_items(group->numbers.items, group->numbers.count, sizeof *group->numbers.items, ascending);
    struct text name = {.ctx = ctx};
    text_add(&name, group->row.name, group->start);
    write_numbers(&name, group->numbers.items, group->numbers.count);
    const char *rest = group->row.name + group->end;
    group->end = name.size;
    text_put(&name, rest);
    group->row.name = text_end(&name);
}

struct pass {
    struct text key;
    struct table open; /* groups by their kind, and their name less its number */
    VECTOR(struct group *) groups;
};

static void add_row(struct pass *pass, struct group own)
{
    struct text *key = &pass->key;
    struct context *ctx = key->ctx;
    find_number(&own);
    bool numbered = own.end > own.start;
    key->size = 0;
    text_add(key, (const char *)&own.row.kind, sizeof own.row.kind);
    text_add(key, own.row.name, own.start);
    text_char(key, '\0');
    text_put(key, own.row.name + own.end);
    struct group *group = numbered ? table_get(ctx, &pass->open, key->data, key->size) : NULL;
    if (!group) {
        group = scratch_copy(ctx, &own, sizeof own);
        PUSH(ctx, &pass->groups, group);
        if (numbered)
            table_put(ctx, &pass->open, scratch_copy(ctx, key->data, key->size), key->size, group);
    } else {
        group->row.count += own.row.count;
    }
    if (own.least < group->least) {
        group->least = own.least;
        group->first = own.first;
        group->row.index = own.row.index;
    }
    if (numbered)
        PUSH(ctx, &group->numbers, own.least);
}

/* Bytewise, except that of two runs of digits in the same place the longer is the greater. */
static int naturally(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    size_t at = 0;
    while (a->first[at] && a->first[at] == b->first[at])
        at++;
    size_t a_digits = count_digits(a->first + at), b_digits = count_digits(b->first + at);
    bool in_number = (a_digits && b_digits) || (at && is_digit(a->first[at - 1]));
    if (in_number && a_digits != b_digits)
        return a_digits < b_digits ? -1 : 1;
    int order = (unsigned char)a->first[at] - (unsigned char)b->first[at];
    return order ? order : (a->row.index > b->row.index) - (a->row.index < b->row.index);
}

size_t fold_names(struct context *ctx, struct folded_name *rows, size_t count)
{
    struct pass pass = {{.ctx = ctx}};
    for (size_t i = 0; i < count; i++)
        add_row(&pass, (struct group){{rows[i].name, rows[i].kind, rows[i].index, 1}, rows[i].name});
    for (int done = 1; done < PASSES; done++) {
        struct pass next = {pass.key};
        for (size_t i = 0; i < pass.groups.count; i++) {
            struct group *group = pass.groups.items[i];
            close_group(ctx, group);
            add_row(&next, (struct group){group->row, group->first, .end = group->end});
        }
        pass = next;
    }
    sort_items(pass.groups.items, pass.groups.count, sizeof *pass.groups.items, naturally);
    for (size_t i = 0; i < pass.groups.count; i++) {
        close_group(ctx, pass.groups.items[i]);
        rows[i] = pass.groups.items[i]->row;
    }
    return pass.groups.count;
}
