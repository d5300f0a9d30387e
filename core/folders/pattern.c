/* folders/pattern.c: a pattern as a small program, which backtracks but never tries a fork twice at one place. */
#include "folders/pattern.h"

#include "formats/wire/bytes.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_PROGRAM = 20000, DEEPEST_GROUP = 32, UNBOUNDED = -1, VARIES = -1 };

enum action { TAKE_BYTE, TAKE_SET, FORK, JUMP, GROUP_START, GROUP_END, AT_START, AT_END, AT_EDGE, LOOK, ACCEPT };

/* Distances are relative, so that a stretch of code can be copied. */
struct instruction {
    enum action action;
    int first, second; /* where a fork goes; for LOOK, the length of its code and how far back it starts */
    bool negated;
    unsigned char byte;
    const bool *set;
};

struct thread {
    int at;
    size_t place, group_start, group_end;
};

struct pattern {
    VECTOR(struct instruction) code;
    const char *needle; /* text that every match holds */
    VECTOR(struct thread) pending;
};

/* ---- Compiling. Each function returns how many bytes its part matches, or VARIES. ---- */

struct compiler {
    struct context *ctx;
    struct pattern *pattern;
    const char *at;
    int groups, depth;
    bool broken;
};

static int code_size(const struct compiler *c)
{
    return (int)c->pattern->code.count;
}

static void emit(struct compiler *c, struct instruction instruction)
{
    c->broken |= code_size(c) >= LONGEST_PROGRAM;
    PUSH(c->ctx, &c->pattern->code, instruction);
}

static void insert(struct compiler *c, int place, struct instruction instruction)
{
    emit(c, instruction);
    struct instruction *code = c->pattern->code.items;
    spend(c->ctx, (code_size(c) - place) / 8);
    memmove(code + place + 1, code + place, (size_t)(code_size(c) - 1 - place) * sizeof *code);
    code[place] = instruction;
}

static bool take(struct compiler *c, const char *text)
{
    bool found = starts_with(c->at, text);
    c->at += found ? strlen(text) : 0;
    return found;
}

static bool is_word(int byte)
{
    return isalnum(byte) || byte == '_';
}

/* Adds the bytes of \d, \w, \s or their opposites, if one of those comes next. */
static bool take_class(struct compiler *c, bool *set)
{
    if (c->at[0] != '\\' || !c->at[1] || !strchr("dDwWsS", c->at[1]))
        return false;
    int letter = tolower(c->at[1]);
    for (int byte = 1; byte < 256; byte++) {
        bool inside = byte < 128 && (letter == 'd' ? isdigit(byte) : letter == 'w' ? is_word(byte) : isspace(byte));
        set[byte] |= inside == (letter == c->at[1]);
    }
    c->at += 2;
    return true;
}

static unsigned char take_byte(struct compiler *c)
{
    bool escaped = take(c, "\\");
    unsigned char byte = (unsigned char)*c->at;
    c->broken |= !byte || (escaped && isalnum(byte));
    c->at += byte != 0;
    return byte;
}

static void compile_set(struct compiler *c, bool *set)
{
    bool negated = take(c, "^");
    do {
        if (take_class(c, set))
            continue;
        int low = take_byte(c), high = c->at[0] == '-' && c->at[1] != ']' && take(c, "-") ? take_byte(c) : low;
        c->broken |= high < low;
        while (low <= high)
            set[low++] = true;
    } while (!c->broken && !take(c, "]"));
    for (int byte = 1; negated && byte < 256; byte++)
        set[byte] = !set[byte];
}

static int compile_choices(struct compiler *c);

static int compile_group(struct compiler *c)
{
    bool behind = !strncmp(c->at, "?<=", 3) || !strncmp(c->at, "?<!", 3);
    bool negated = take(c, "?!") || take(c, "?<!"), looks = negated || take(c, "?=") || take(c, "?<=");
    bool first = !looks && !take(c, "?:") && ++c->groups == 1;
    if (!looks && take(c, "?P<")) {
        c->at += strcspn(c->at, ">");
        c->broken |= !take(c, ">");
    }
    int start = code_size(c);
    if (looks || first)
        emit(c, (struct instruction){looks ? LOOK : GROUP_START, .negated = negated});
    c->broken |= ++c->depth > DEEPEST_GROUP;
    int width = compile_choices(c);
    c->depth--;
    c->broken |= !take(c, ")") || (behind && width == VARIES);
    if (looks || first)
        emit(c, (struct instruction){looks ? ACCEPT : GROUP_END});
    if (looks) {
        c->pattern->code.items[start].first = code_size(c) - start;
        c->pattern->code.items[start].second = behind ? width : 0;
    }
    return looks ? 0 : width;
}

static int compile_atom(struct compiler *c)
{
    static const struct {
        const char *text;
        struct instruction instruction;
    } anchors[] = {{"^", {AT_START}}, {"\\A", {AT_START}}, {"$", {AT_END}},
                   {"\\Z", {AT_END}}, {"\\b", {AT_EDGE}},  {"\\B", {AT_EDGE, .negated = true}}};
    if (take(c, "("))
        return compile_group(c);
    for (size_t i = 0; i < COUNT(anchors); i++) {
        if (take(c, anchors[i].text)) {
            emit(c, anchors[i].instruction);
            return 0;
        }
    }
    bool *set = strchr(".[\\", *c->at) ? NEW(c->ctx, bool, 256) : NULL;
    if (set && take(c, ".")) {
        memset(set, true, 256);
        set['\n'] = false;
    } else if (set && take(c, "[")) {
        compile_set(c, set);
    } else if (!set || !take_class(c, set)) {
        emit(c, (struct instruction){TAKE_BYTE, .byte = take_byte(c)});
        return 1;
    }
    emit(c, (struct instruction){TAKE_SET, .set = set});
    return 1;
}

static int take_count(struct compiler *c, int fallback)
{
    if (!isdigit((unsigned char)*c->at))
        return fallback;
    char *end;
    long count = strtol(c->at, &end, 10);
    c->at = end;
    return count < LONGEST_PROGRAM ? (int)count : LONGEST_PROGRAM;
}

/* A brace that starts no count is plain text. */
static bool take_repeat(struct compiler *c, int *least, int *most)
{
    const char *start = c->at;
    *least = *start == '+';
    *most = *start == '?' ? 1 : UNBOUNDED;
    if (take(c, "*") || take(c, "+") || take(c, "?"))
        return true;
    if (take(c, "{") && *c->at != '}') {
        *least = take_count(c, 0);
        *most = take(c, ",") ? take_count(c, UNBOUNDED) : *least;
        if (take(c, "}"))
            return true;
    }
    c->at = start;
    return false;
}

static int compile_repeat(struct compiler *c)
{
    int least, most;
    c->broken |= take_repeat(c, &least, &most);
    if (c->broken)
        return 0;
    bool is_group = *c->at == '(';
    int start = code_size(c), width = compile_atom(c), size = code_size(c) - start;
    if (c->broken || !take_repeat(c, &least, &most))
        return width;
    bool lazy = take(c, "?");
    const struct instruction *atom =
        scratch_copy(c->ctx, size ? c->pattern->code.items + start : (void *)c, (size_t)size * sizeof *atom);
    c->pattern->code.count = (size_t)start;
    c->broken |= (most != UNBOUNDED && most < least) || (!width && !is_group);
    for (int copy = 0; !c->broken && copy < (most == UNBOUNDED ? least + 1 : most); copy++) {
        int past = most == UNBOUNDED ? size + 2 : (most - copy) * (size + 1);
        spend(c->ctx, size + 1);
        if (copy >= least)
            emit(c, (struct instruction){FORK, lazy ? past : 1, lazy ? 1 : past});
        for (int i = 0; i < size; i++)
            emit(c, atom[i]);
    }
    if (most == UNBOUNDED)
        emit(c, (struct instruction){JUMP, -size - 1});
    return least == most && width != VARIES && !c->broken ? least * width : VARIES;
}

static int compile_sequence(struct compiler *c)
{
    int width = 0;
    while (!c->broken && *c->at && !strchr("|)", *c->at)) {
        int more = compile_repeat(c);
        width = width == VARIES || more == VARIES ? VARIES : width + more;
    }
    return width;
}

static int compile_choices(struct compiler *c)
{
    int start = code_size(c), width = compile_sequence(c);
    while (!c->broken && take(c, "|")) {
        insert(c, start, (struct instruction){FORK, 1, code_size(c) - start + 2});
        int jump = code_size(c);
        emit(c, (struct instruction){JUMP});
        width = compile_sequence(c) == width ? width : VARIES;
        c->pattern->code.items[jump].first = code_size(c) - jump;
    }
    return width;
}

/* The longest run of bytes that no fork or jump can pass over. */
static const char *needle_of(struct context *ctx, const struct pattern *pattern)
{
    const struct instruction *code = pattern->code.items;
    int skipped_to = 0, run = 0, longest = 0, end = 0;
    for (int i = 0; i < (int)pattern->code.count; i++) {
        int reach = code[i].action == FORK && code[i].second > code[i].first ? code[i].second : code[i].first;
        skipped_to = i + reach > skipped_to ? i + reach : skipped_to;
        run = code[i].action == TAKE_BYTE && i >= skipped_to ? run + 1 : 0;
        end = run > longest ? i + 1 : end;
        longest = run > longest ? run : longest;
    }
    char *needle = NEW(ctx, char, (size_t)longest + 1);
    for (int i = 0; i < longest; i++)
        needle[i] = (char)code[end - longest + i].byte;
    return needle;
}

struct pattern *pattern_compile(struct context *ctx, const char *text)
{
    struct compiler c = {ctx, NEW(ctx, struct pattern, 1), text};
    compile_choices(&c);
    emit(&c, (struct instruction){ACCEPT});
    if (c.broken || *c.at)
        return NULL;
    c.pattern->needle = needle_of(ctx, c.pattern);
    return c.pattern;
}

/* ---- Matching ---- */

struct matcher {
    struct context *ctx;
    struct pattern *pattern;
    const unsigned char *text;
    size_t size, row;
    unsigned char *tried; /* `row` bytes for each instruction, with a bit for each place */
};

/* Marks the fork as tried there. */
static bool is_new(struct matcher *m, const struct thread *thread)
{
    unsigned char *byte = &m->tried[(size_t)thread->at * m->row + thread->place / 8];
    bool tried = *byte >> thread->place % 8 & 1;
    *byte |= (unsigned char)(1 << thread->place % 8);
    return !tried;
}

static bool run(struct matcher *m, struct thread *thread, bool to_end);

static bool looks_right(struct matcher *m, const struct thread *thread, const struct instruction *look)
{
    size_t back = (size_t)look->second, bytes = (size_t)look->first * m->row;
    spend(m->ctx, (int64_t)bytes / 64);
    memset(m->tried + (size_t)thread->at * m->row, 0, bytes);
    struct thread inner = {thread->at + 1, thread->place - back};
    return (thread->place >= back && run(m, &inner, false)) != look->negated;
}

static bool may_take(const struct instruction *instruction, unsigned char byte)
{
    return instruction->action != TAKE_BYTE || instruction->byte == byte;
}

/* Carries out one instruction. Returns false if the thread ends there. */
static bool advance(struct matcher *m, struct thread *thread)
{
    const struct instruction *instruction = &m->pattern->code.items[thread->at];
    unsigned char byte = m->text[thread->place];
    bool alive = true;
    switch (instruction->action) {
    case TAKE_BYTE:
    case TAKE_SET:
        alive = byte && (instruction->set ? instruction->set[byte] : byte == instruction->byte);
        thread->place++;
        break;
    case FORK:
        if ((alive = is_new(m, thread)) && may_take(instruction + instruction->second, byte))
            PUSH(m->ctx, &m->pattern->pending,
                 {thread->at + instruction->second, thread->place, thread->group_start, thread->group_end});
        break;
    case GROUP_START:
    case GROUP_END:
        *(instruction->action == GROUP_START ? &thread->group_start : &thread->group_end) = thread->place;
        break;
    case AT_START:
    case AT_END:
        alive = thread->place == (instruction->action == AT_START ? 0 : m->size);
        break;
    case AT_EDGE:
        alive = ((thread->place && is_word(m->text[thread->place - 1])) != is_word(byte)) != instruction->negated;
        break;
    case LOOK:
        alive = looks_right(m, thread, instruction);
        break;
    default:
        alive = instruction->action == JUMP;
    }
    thread->at += instruction->first ? instruction->first : 1;
    return alive;
}

/* Leaves the thread where it was accepted. */
static bool run(struct matcher *m, struct thread *thread, bool to_end)
{
    size_t floor = m->pattern->pending.count;
    while (m->pattern->code.items[thread->at].action != ACCEPT || (to_end && thread->place != m->size)) {
        spend(m->ctx, 1);
        if (advance(m, thread))
            continue;
        if (m->pattern->pending.count == floor)
            return false;
        *thread = m->pattern->pending.items[--m->pattern->pending.count];
    }
    m->pattern->pending.count = floor;
    return true;
}

bool pattern_find(struct context *ctx, struct pattern *pattern, const char *text, enum pattern_span span,
                  struct pattern_match *match)
{
    spend(ctx, 1);
    if (!strstr(text, pattern->needle))
        return false;
    unsigned char room[2048];
    size_t size = strlen(text), row = size / 8 + 1, bytes = pattern->code.count * row;
    struct matcher m = {ctx, pattern, (const unsigned char *)text, size, row};
    m.tried = bytes <= sizeof room ? memset(room, 0, bytes) : NEW(ctx, unsigned char, bytes);
    bool anchored = span != PATTERN_ANYWHERE || pattern->code.items[0].action == AT_START;
    for (size_t start = 0; start <= (anchored ? 0 : size); start++) {
        struct thread thread = {0, start};
        if (!may_take(pattern->code.items, m.text[start]) || !run(&m, &thread, span == PATTERN_WHOLE))
            continue;
        if (match)
            *match = (struct pattern_match){start, thread.place, thread.group_start, thread.group_end};
        return true;
    }
    return false;
}
