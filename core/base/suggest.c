/* base/suggest.c: edit distance, in which letter case is free and swapping neighbours is one edit. */
#include "base/suggest.h"

#include "base/text.h"

enum { LONGEST = 63 };

static int folded(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][LONGEST + 1];
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) && folded(a[i - 2]) == folded(b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

struct suggestion suggest_start(const char *typed, size_t size)
{
    /* Beyond half of its letters changed, a name is another word. */
    return (struct suggestion){.typed = typed, .size = size, .distance = size / 2 + 2 - (size < 3)};
}

void suggest_offer(struct suggestion *suggestion, const char *known)
{
    size_t size = strlen(known);
    if (size > LONGEST || suggestion->size > LONGEST)
        return;
    size_t distance = edit_distance(suggestion->typed, suggestion->size, known, size);
    if (distance < suggestion->distance) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}

const char *suggest_phrase(struct context *ctx, const struct suggestion *suggestion)
{
    return suggestion->best ? formatted(ctx, "; did you mean \"%s\"?", suggestion->best) : "";
}
