/* call/signature_list.c: files of signatures, one a line, and comparing two of them. */
#include "call/signature_compat.h"

#include "base/why.h"
#include "parse/parse.h"
#include "tensor/scope.h"

/* ---- Reading ---- */

struct line {
    const char *text;
    size_t size;
    const struct signature *signature;
};

static void parse_line(struct context *ctx, void *argument)
{
    struct line *line = argument;
    line->signature = parse_signature(ctx, line->text, line->size, RULES_NONE);
}

static void parse_line_in_own_scope(struct context *ctx, void *line)
{
    with_dim_scopes(ctx, parse_line, line);
}

/* How much of the line comes before a comment. `//` within brackets is a division. */
static size_t before_comment(const char *text, size_t size)
{
    int quote = 0;
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < size; i++) {
        int byte = (unsigned char)text[i];
        if (quote && byte == '\\')
            i++;
        else if (quote)
            quote = byte == quote ? 0 : quote;
        else if (byte == '"' || byte == '\'')
            quote = byte;
        else if (byte == '#' || (byte == '/' && !depth && i + 1 < size && text[i + 1] == '/'))
            return i;
        else
            depth += (byte == '(' || byte == '[') - (byte == ')' || byte == ']');
    }
    return size;
}

static bool holds_signature(const struct line *line)
{
    for (size_t i = 0; i < line->size; i++)
        if (line->text[i] != ' ' && line->text[i] != '\t' && line->text[i] != '\f')
            return line->text[i] != '@';
    return false;
}

static _Noreturn void fail_on_line(struct context *ctx, const char *source, size_t number)
{
    if (ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    struct fault fault = ctx->fault;
    fail(ctx, "%.200s:%zu:%zu: %s", source, number, fault.column ? fault.column : 1, fault.detail);
}

signature_vector read_signature_list(struct context *ctx, const char *text, size_t size, const char *source)
{
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
        fail(ctx, "%.200s:1:1: the text is UTF-16; save it as UTF-8", source);
    earn(ctx, size);
    signature_vector signatures = {0};
    for (size_t at = has_bom(text, size) ? 3 : 0, number = 1; at < size; number++) {
        size_t end = at;
        while (end < size && text[end] != '\n' && text[end] != '\r')
            end++;
        struct line line = {text + at, before_comment(text + at, end - at)};
        at = end + 1 + (end + 1 < size && text[end] == '\r' && text[end + 1] == '\n');
        if (!holds_signature(&line))
            continue;
        if (!attempt(ctx, parse_line_in_own_scope, &line))
            fail_on_line(ctx, source, number);
        PUSH(ctx, &signatures, line.signature);
    }
    return signatures;
}

/* ---- Comparing ---- */

/* A list's signatures by full name, of which a Python function's overloads share one. */
struct namesake {
    const struct signature *signature;
    const char *name;
    const struct namesake *next; /* in the list's order */
};

struct listing {
    const struct namesake *entries;
    size_t count;
    struct table by_name, members;
};

static struct listing listing_of(struct context *ctx, signature_vector signatures)
{
    struct namesake *entries = NEW(ctx, struct namesake, signatures.count);
    struct listing listing = {entries, signatures.count};
    table_reserve(ctx, &listing.by_name, signatures.count);
    table_reserve(ctx, &listing.members, signatures.count);
    for (size_t i = signatures.count; i-- > 0;) {
        struct namesake *entry = &entries[i];
        *entry = (struct namesake){signatures.items[i], signature_full_name(ctx, signatures.items[i])};
        entry->next = table_put_name(ctx, &listing.by_name, entry->name, entry);
        table_put(ctx, &listing.members, &entry->signature, sizeof entry->signature, entry);
    }
    return listing;
}

static bool is_listed(const struct context *ctx, const struct listing *listing, const struct signature *signature)
{
    return table_get(ctx, &listing->members, &signature, sizeof signature);
}

/* Appends nothing if any of the other list's namesakes is compatible, and otherwise the breaks of the closest. */
static void compare_with_namesakes(struct context *ctx, const struct namesake *entry, bool is_old,
                                   const struct namesake *other, enum direction direction, finding_vector *breaks)
{
    finding_vector fewest = {0};
    for (; other; other = other->next) {
        finding_vector found = {0};
        compare_signatures(ctx, (is_old ? entry : other)->signature, (is_old ? other : entry)->signature, direction,
                           &found);
        if (!found.count)
            return;
        spend(ctx, 200 * (int64_t)found.count * (other->next != NULL));
        if (!fewest.count || found.count < fewest.count)
            fewest = found;
    }
    for (size_t i = 0; i < fewest.count; i++) {
        struct finding found = fewest.items[i];
        found.path = formatted(ctx, "%s%s", pointer_step(ctx, entry->name), found.path);
        found.reason = formatted(ctx, "%s: %s", entry->name, found.reason);
        PUSH(ctx, breaks, found);
    }
}

static void note_unmatched(struct context *ctx, const struct namesake *entry, bool is_old, finding_vector *breaks)
{
    const char *text = signature_text(ctx, entry->signature);
    struct finding found = {
        .verdict = NO,
        .rule = is_old ? "operator-removed" : "operator-added",
        .path = pointer_step(ctx, entry->name),
        .reason = formatted(ctx, "%s: %s", entry->name,
                            is_old ? "was removed" : "is new, so the old list cannot run calls to it"),
        .old = is_old ? text : NULL,
        .new = is_old ? NULL : text,
        .fix = is_old ? "keep it, or waive this break once nothing calls it" : "update what runs the calls first",
    };
    PUSH(ctx, breaks, found);
}

/* Each old signature must find a compatible new one. Going forward with a `def`, it is the other way round. */
static bool must_be_served(const struct namesake *entry, bool is_old, enum direction direction)
{
    return is_old != (direction == FORWARD && entry->signature->dialect == DIALECT_PYTHON);
}

/* Checks the entries of one list against the other. `compared`, `changed` and `removed` are from its point of view. */
static struct list_counts check_listing(struct context *ctx, const struct listing *listing, bool is_old,
                                        const struct listing *other, enum direction direction, finding_vector *breaks)
{
    struct list_counts counts = {0};
    for (size_t i = 0; i < listing->count; i++) {
        const struct namesake *entry = &listing->entries[i];
        const struct namesake *namesakes = table_get_name(ctx, &other->by_name, entry->name);
        bool unchanged = is_listed(ctx, other, entry->signature);
        counts.compared += namesakes != NULL;
        counts.changed += namesakes && !unchanged;
        counts.removed += !namesakes;
        if (unchanged || !must_be_served(entry, is_old, direction))
            continue;
        if (namesakes)
            compare_with_namesakes(ctx, entry, is_old, namesakes, direction, breaks);
        else
            note_unmatched(ctx, entry, is_old, breaks);
    }
    return counts;
}

struct list_counts compare_signature_lists(struct context *ctx, signature_vector old, signature_vector new,
                                           enum direction direction, finding_vector *breaks)
{
    struct listing before = listing_of(ctx, old), after = listing_of(ctx, new);
    struct list_counts counts = check_listing(ctx, &before, true, &after, direction, breaks);
    counts.added = check_listing(ctx, &after, false, &before, direction, breaks).removed;
    return counts;
}
