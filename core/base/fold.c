/* base/fold.c: each pass folds on one more number, from the left, so the rows are always exact. */
#include "base/fold.h"

#include "base/text.h"

#include <stdlib.h>

/* Stages, layers, experts and their parts. */
enum { PASSES = 4, MOST_DIGITS = 18 };

struct group {
    struct folded_name row;
    size_t start; /* of the number in the row's name, or of its NUL if it has none left */
    size_t end;
    VECTOR(int64_t) numbers; /* ascending */
};

static bool is_separator(char byte)
{
    return !byte || byte == '.' || byte == '/' || byte == '_';
}

/* Finds the first number from `from` on that stands alone and would be printed back the same. */
static void find_number(struct group *group, size_t from)
{
    const char *name = group->row.name;
    size_t at = from;
    while (name[at]) {
        size_t digits = strspn(name + at, "0123456789");
        bool alone = digits && (!at || is_separator(name[at - 1])) && is_separator(name[at + digits]);
        if (alone && digits <= MOST_DIGITS && (digits == 1 || name[at] != '0')) {
            group->start = at;
            group->end = at + digits;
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

/* Gives the row its folded name, and returns where the next pass starts in it. */
static size_t close_group(struct context *ctx, struct group *group)
{
    if (group->numbers.count < 2)
        return group->end;
    struct text name = {.ctx = ctx};
    text_add(&name, group->row.name, group->start);
    write_numbers(&name, group->numbers.items, group->numbers.count);
    size_t end = name.size;
    text_put(&name, group->row.name + group->end);
    group->row.name = text_end(&name);
    return end;
}

/* The group that an earlier row opened for this name, less its number, and this kind; or else `group` itself. */
static struct group *join(struct text *key, struct table *open, struct group *group)
{
    struct context *ctx = key->ctx;
    key->size = 0;
    text_add(key, (const char *)&group->row.kind, sizeof group->row.kind);
    text_add(key, group->row.name, group->start);
    text_char(key, '\0');
    text_put(key, group->row.name + group->end);
    struct group *earlier = table_get(ctx, open, key->data, key->size);
    if (!earlier)
        table_put(ctx, open, scratch_copy(ctx, key->data, key->size), key->size, group);
    return earlier ? earlier : group;
}

static size_t fold_once(struct context *ctx, struct folded_name *rows, size_t *done, size_t count)
{
    struct group *groups = NEW(ctx, struct group, count);
    struct table open = {0};
    struct text key = {.ctx = ctx};
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct group *own = &groups[kept], *group = own;
        *own = (struct group){.row = rows[i]};
        find_number(own, done[i]);
        if (own->end > own->start) {
            group = join(&key, &open, own);
            PUSH(ctx, &group->numbers, strtoll(rows[i].name + own->start, NULL, 10));
        }
        if (group == own)
            kept++;
        else
            group->row.count += rows[i].count;
    }
    for (size_t i = 0; i < kept; i++) {
        done[i] = close_group(ctx, &groups[i]);
        rows[i] = groups[i].row;
    }
    return kept;
}

static int naturally(const void *left, const void *right)
{
    const struct folded_name *a = left, *b = right;
    int order = strverscmp(a->name, b->name);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

size_t fold_names(struct context *ctx, struct folded_name *rows, size_t count)
{
    if (!count)
        return 0;
    qsort(rows, count, sizeof *rows, naturally);
    for (size_t i = 0; i < count; i++)
        rows[i].count = 1;
    size_t *done = NEW(ctx, size_t, count);
    for (int pass = 0; pass < PASSES; pass++)
        count = fold_once(ctx, rows, done, count);
    return count;
}
