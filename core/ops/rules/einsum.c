/* ops/rules/einsum.c: the shape of an Einstein summation. */
#include "ops/rules/einsum.h"

enum { LETTERS = 52, ELLIPSIS = LETTERS };

/* One operand's subscripts, or the result's. */
struct term {
    int count;
    int labels[MAX_RANK + 1];
    bool has_ellipsis;
};

/* What the operands so far say. Sizes are held as tensors, so that the rule of broadcasting joins them. */
struct labels {
    int uses[LETTERS];
    struct tensor sizes[LETTERS + 1];
};

/* Capitals come first, as they do in an implied result. */
static int label_of(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A';
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 26 : -1;
}

/* The letter, as a string for a message. */
#define LABEL_TEXT(label) ((char[]){(char)((label) < 26 ? 'A' + (label) : 'a' + (label)-26), 0})

/* Reads up to a comma, an arrow or the end. */
static struct term read_term(struct step *step, const char **text)
{
    struct term term = {0};
    for (; **text && **text != ',' && strncmp(*text, "->", 2) != 0; ++*text) {
        if (**text == ' ')
            continue;
        int label = label_of(**text);
        if (label < 0) {
            EXPECT(step, !strncmp(*text, "...", 3) && !term.has_ellipsis,
                   "the equation goes wrong at \"%s\": a term has letters and at most one \"...\"", *text);
            label = ELLIPSIS;
            term.has_ellipsis = true;
            *text += 2;
        }
        EXPECT(step, term.count <= MAX_RANK, "a term of the equation has more than %d subscripts", MAX_RANK);
        term.labels[term.count++] = label;
    }
    return term;
}

static void meet_letter(struct step *step, struct labels *labels, int label, const struct tensor *operand, int axis)
{
    struct tensor size = with_shape(step, operand, operand->shape + axis, 1), *known = &labels->sizes[label];
    if (labels->uses[label]++) {
        struct dim before = known->shape[0], now = size.shape[0], one = dim_of(1);
        need(step, (struct condition){3, {{before, EQUAL, now}, {before, EQUAL, one}, {now, EQUAL, one}}},
             "subscript %s is %D at dimension %d of %N, but %D before", LABEL_TEXT(label), now, axis, operand, before);
        size = broadcast_shape(step, (const struct tensor *[]){known, &size}, 2);
    }
    *known = size;
}

static void meet_operand(struct step *step, struct labels *labels, const struct term *term,
                         const struct tensor *operand)
{
    int letters = term->count - term->has_ellipsis, spanned = operand->rank - letters;
    EXPECT(step, term->has_ellipsis ? spanned >= 0 : spanned == 0,
           "the equation gives %N %d subscripts, but it has %d dimensions", operand, letters, operand->rank);
    int seen_at[LETTERS] = {0}; /* an axis, counted from 1 */
    for (int i = 0, axis = 0; i < term->count; i++) {
        int label = term->labels[i];
        if (label == ELLIPSIS) {
            struct tensor span = with_shape(step, operand, operand->shape + axis, spanned);
            labels->sizes[label] = broadcast_shape(step, (const struct tensor *[]){&labels->sizes[label], &span}, 2);
            axis += spanned;
            continue;
        }
        if (seen_at[label])
            need_same_size(step, operand, seen_at[label] - 1, operand, axis);
        meet_letter(step, labels, label, operand, axis);
        seen_at[label] = ++axis;
    }
}

/* Without an arrow: the ellipsis, then the letters that are used once. */
static struct term implied_term(const struct labels *labels)
{
    struct term term = {.count = 1, .labels = {ELLIPSIS}};
    for (int label = 0; label < LETTERS; label++)
        if (labels->uses[label] == 1)
            term.labels[term.count++] = label;
    return term;
}

static struct tensor result_shape(struct step *step, const struct labels *labels, const struct term *term,
                                  const struct tensor *like)
{
    struct dim *shape = new_dims(step->ctx, (size_t)term->count + (size_t)labels->sizes[ELLIPSIS].rank);
    bool taken[LETTERS + 1] = {0};
    int rank = 0;
    for (int i = 0; i < term->count; i++) {
        int label = term->labels[i];
        EXPECT(step, label == ELLIPSIS || labels->uses[label], "the result's subscript %s is in no operand",
               LABEL_TEXT(label));
        EXPECT(step, !taken[label], "the result has subscript %s twice", LABEL_TEXT(label));
        taken[label] = true;
        for (int axis = 0; axis < labels->sizes[label].rank; axis++)
            shape[rank++] = labels->sizes[label].shape[axis];
    }
    return with_shape(step, like, shape, rank);
}

/* Sets the first place of each label: those of the result in its order, then the others. Returns the number of places.
 */
static int place_labels(const struct labels *labels, const struct term *result, int *first_places)
{
    bool placed[LETTERS + 1] = {0};
    int count = 0;
    for (int i = 0; i < result->count + LETTERS + 1; i++) {
        int label = i < result->count ? result->labels[i] : (i - result->count + ELLIPSIS) % (LETTERS + 1);
        if (placed[label])
            continue;
        placed[label] = true;
        first_places[label] = count;
        count += labels->sizes[label].rank;
    }
    return count;
}

/* An ellipsis that spans fewer axes than another takes the last of its places. */
static int *place_axes(struct step *step, const struct labels *labels, const int *first_places, const char **text,
                       int rank)
{
    struct term term = read_term(step, text);
    int *places = NEW(step->ctx, int, (size_t)rank);
    for (int i = 0, axis = 0; i < term.count; i++) {
        int label = term.labels[i], end = first_places[label] + labels->sizes[label].rank;
        for (int left = label == ELLIPSIS ? rank - term.count + 1 : 1; left > 0; left--)
            places[axis++] = end - left;
    }
    return places;
}

/* Operands are multiplied from the left, each after summing over what only it has. A step that sums over nothing is no
 * matrix product. */
static void count_einsum(struct step *step, const struct labels *labels, const char *equation, size_t operands,
                         const struct term *result)
{
    int uses_left[LETTERS + 1] = {0};
    bool held[LETTERS + 1] = {0};
    memcpy(uses_left, labels->uses, sizeof labels->uses);
    uses_left[ELLIPSIS] = INT32_MAX;
    for (int i = 0; i < result->count; i++)
        uses_left[result->labels[i]] = INT32_MAX;
    for (size_t i = 0; i < operands; i++, equation++) {
        struct term term = read_term(step, &equation);
        bool own[LETTERS + 1] = {0}, sums = false;
        for (int at = 0; at < term.count; at++) {
            own[term.labels[at]] = true;
            uses_left[term.labels[at]]--;
        }
        dim_vector sizes = {0};
        for (int label = 0; label <= LETTERS; label++) {
            bool summed = own[label] && held[label] && !uses_left[label];
            sums |= summed;
            held[label] = (held[label] || own[label]) && uses_left[label];
            for (int axis = 0; (summed || held[label]) && axis < labels->sizes[label].rank; axis++)
                PUSH(step->ctx, &sizes, labels->sizes[label].shape[axis]);
        }
        if (sums)
            count_shaped(step, (struct dims){(int)sizes.count, sizes.items}, dim_of(1));
    }
}

struct einsum einsum_plan(struct step *step, const char *equation, struct tensors operands)
{
    struct labels *labels = NEW(step->ctx, struct labels, 1);
    size_t terms = 0;
    const char *rest = equation;
    do {
        struct term term = read_term(step, &rest);
        if (terms < operands.count)
            meet_operand(step, labels, &term, operands.items[terms]);
        terms++;
    } while (*rest == ',' && rest++);
    EXPECT(step, terms == operands.count, "the equation \"%s\" has %zu terms, but there are %zu operands", equation,
           terms, operands.count);

    struct term result = implied_term(labels);
    if (*rest) {
        rest += strlen("->");
        result = read_term(step, &rest);
        EXPECT(step, !*rest, "the equation \"%s\" has more than one result", equation);
    }
    struct einsum plan = {.result = result_shape(step, labels, &result, operands.items[0])};
    count_einsum(step, labels, equation, operands.count, &result);
    int first_places[LETTERS + 1];
    plan.place_count = place_labels(labels, &result, first_places);
    plan.places = NEW(step->ctx, int *, operands.count);
    rest = equation;
    for (size_t i = 0; i < operands.count; i++, rest++)
        plan.places[i] = place_axes(step, labels, first_places, &rest, operands.items[i]->rank);
    return plan;
}
