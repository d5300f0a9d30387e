/* formats/wire/pickle.c: the pickle machine. Python's pickletools module describes each opcode. */
#include "formats/wire/pickle.h"

#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

enum action {
    UNDEFINED_OPCODE,
    SKIP,
    STOP,
    MARK,
    POP,
    DUPLICATE,
    OTHER,
    FALSE_VALUE,
    TRUE_VALUE,
    UNSIGNED,
    SIGNED,
    DECIMAL,
    STRING,
    GLOBAL,
    STACK_GLOBAL,
    SEQUENCE,
    DICT,
    APPEND,
    SET_ITEMS,
    GET,
    PUT,
    MEMOIZE,
    CALL,
    CALL_FROM_MARK,
    BUILD,
    PERSISTENT,
};

/* How the operand follows the opcode: `width` bytes, a count of that width and then as many bytes, or a line. */
enum operand { FIXED, COUNTED, LINE };

enum { FROM_MARK = -1 };

static const struct opcode {
    enum action action;
    enum operand operand;
    int width;
    int taken; /* how many values it takes off the stack as items, or FROM_MARK */
} opcodes[256] = {
    [0x80] = {SKIP, FIXED, 1},                    /* PROTO */
    [0x95] = {SKIP, FIXED, 8},                    /* FRAME */
    ['.'] = {STOP},                               /* STOP */
    ['('] = {MARK},                               /* MARK */
    ['0'] = {POP},                                /* POP */
    ['1'] = {SKIP, .taken = FROM_MARK},           /* POP_MARK */
    ['2'] = {DUPLICATE},                          /* DUP */
    ['N'] = {OTHER},                              /* NONE */
    ['G'] = {OTHER, FIXED, 8},                    /* BINFLOAT */
    ['F'] = {OTHER, LINE},                        /* FLOAT */
    [0x89] = {FALSE_VALUE},                       /* NEWFALSE */
    [0x88] = {TRUE_VALUE},                        /* NEWTRUE */
    ['K'] = {UNSIGNED, FIXED, 1},                 /* BININT1 */
    ['M'] = {UNSIGNED, FIXED, 2},                 /* BININT2 */
    ['J'] = {SIGNED, FIXED, 4},                   /* BININT */
    [0x8a] = {SIGNED, COUNTED, 1},                /* LONG1 */
    [0x8b] = {SIGNED, COUNTED, 4},                /* LONG4 */
    ['I'] = {DECIMAL, LINE},                      /* INT */
    ['L'] = {DECIMAL, LINE},                      /* LONG */
    [0x8c] = {STRING, COUNTED, 1},                /* SHORT_BINUNICODE */
    ['X'] = {STRING, COUNTED, 4},                 /* BINUNICODE */
    [0x8d] = {STRING, COUNTED, 8},                /* BINUNICODE8 */
    ['U'] = {STRING, COUNTED, 1},                 /* SHORT_BINSTRING */
    ['T'] = {STRING, COUNTED, 4},                 /* BINSTRING */
    ['C'] = {STRING, COUNTED, 1},                 /* SHORT_BINBYTES */
    ['B'] = {STRING, COUNTED, 4},                 /* BINBYTES */
    [0x8e] = {STRING, COUNTED, 8},                /* BINBYTES8 */
    [0x96] = {STRING, COUNTED, 8},                /* BYTEARRAY8 */
    ['c'] = {GLOBAL, LINE},                       /* GLOBAL */
    [0x93] = {STACK_GLOBAL, .taken = 2},          /* STACK_GLOBAL */
    [')'] = {SEQUENCE},                           /* EMPTY_TUPLE */
    [0x85] = {SEQUENCE, .taken = 1},              /* TUPLE1 */
    [0x86] = {SEQUENCE, .taken = 2},              /* TUPLE2 */
    [0x87] = {SEQUENCE, .taken = 3},              /* TUPLE3 */
    ['t'] = {SEQUENCE, .taken = FROM_MARK},       /* TUPLE */
    [']'] = {SEQUENCE},                           /* EMPTY_LIST */
    ['l'] = {SEQUENCE, .taken = FROM_MARK},       /* LIST */
    [0x8f] = {SEQUENCE},                          /* EMPTY_SET */
    [0x91] = {SEQUENCE, .taken = FROM_MARK},      /* FROZENSET */
    ['}'] = {DICT},                               /* EMPTY_DICT */
    ['d'] = {DICT, .taken = FROM_MARK},           /* DICT */
    ['a'] = {APPEND, .taken = 1},                 /* APPEND */
    ['e'] = {APPEND, .taken = FROM_MARK},         /* APPENDS */
    [0x90] = {APPEND, .taken = FROM_MARK},        /* ADDITEMS */
    ['s'] = {SET_ITEMS, .taken = 2},              /* SETITEM */
    ['u'] = {SET_ITEMS, .taken = FROM_MARK},      /* SETITEMS */
    ['h'] = {GET, FIXED, 1},                      /* BINGET */
    ['j'] = {GET, FIXED, 4},                      /* LONG_BINGET */
    ['q'] = {PUT, FIXED, 1},                      /* BINPUT */
    ['r'] = {PUT, FIXED, 4},                      /* LONG_BINPUT */
    [0x94] = {MEMOIZE},                           /* MEMOIZE */
    ['R'] = {CALL, .taken = 2},                   /* REDUCE */
    [0x81] = {CALL, .taken = 2},                  /* NEWOBJ */
    [0x92] = {CALL, .taken = 3},                  /* NEWOBJ_EX */
    ['o'] = {CALL_FROM_MARK, .taken = FROM_MARK}, /* OBJ */
    ['b'] = {BUILD, .taken = 1},                  /* BUILD */
    ['Q'] = {PERSISTENT, .taken = 1},             /* BINPERSID */
};

struct machine {
    struct context *ctx;
    struct stream *in;
    pickled_vector stack, memo, persistent;
    VECTOR(size_t) marks;
    /* These never change, and make up most of a pickle. */
    struct pickled *other, *small_integers[UINT8_MAX + 1];
};

/* What one opcode works on. The items are still where the stack had them, so they are read before any push. */
struct step {
    const char *bytes;
    size_t size;
    struct pickled **items;
    size_t count;
};

static _Noreturn void damaged(struct machine *machine, const char *how)
{
    fail(machine->ctx, "the checkpoint's pickle is damaged at byte %" PRIu64 ": %s", machine->in->at, how);
}

/* Returns "" for more than a name may have, as the data of a NumPy array is. */
static const char *take_bytes(struct machine *machine, uint64_t size)
{
    if (size > stream_left(machine->in))
        fail(machine->ctx, "the checkpoint is cut off: its pickle does not end; copy it again");
    if (size <= MAX_NAME)
        return stream_take(machine->in, size);
    stream_skip(machine->in, size);
    return "";
}

/* In scratch, with a NUL in place of the line's end. */
static const char *take_line(struct machine *machine, size_t *size)
{
    size_t most = stream_left(machine->in) < MAX_NAME ? stream_left(machine->in) : MAX_NAME;
    const char *start = stream_peek(machine->in, most), *end = memchr(start, '\n', most);
    if (!end && most == MAX_NAME)
        fail_limit(machine->ctx, LIMIT_NAME);
    *size = end ? (size_t)(end - start) : most;
    take_bytes(machine, *size + 1);
    return scratch_string(machine->ctx, start, *size);
}

static size_t floor_of(const struct machine *machine)
{
    return machine->marks.count ? machine->marks.items[machine->marks.count - 1] : 0;
}

static void require_values(struct machine *machine, size_t count)
{
    if (machine->stack.count - floor_of(machine) < count)
        damaged(machine, "an opcode lacks the values that it works on");
}

static struct pickled *top(struct machine *machine)
{
    require_values(machine, 1);
    return machine->stack.items[machine->stack.count - 1];
}

static struct step take_step(struct machine *machine, const struct opcode *opcode)
{
    struct step step = {.size = (size_t)opcode->width, .count = (size_t)opcode->taken};
    if (opcode->operand == COUNTED)
        step.size = stream_number(machine->in, step.size);
    step.bytes = opcode->operand == LINE ? take_line(machine, &step.size) : take_bytes(machine, step.size);
    if (opcode->taken == FROM_MARK) {
        if (!machine->marks.count)
            damaged(machine, "an opcode lacks its mark");
        step.count = machine->stack.count - machine->marks.items[--machine->marks.count];
    }
    require_values(machine, step.count);
    machine->stack.count -= step.count;
    step.items = machine->stack.items + machine->stack.count;
    return step;
}

static struct pickled *make(struct machine *machine, struct pickled value)
{
    return scratch_copy(machine->ctx, &value, sizeof value);
}

static struct pickled *integer(struct machine *machine, int64_t number)
{
    struct pickled *large = NULL,
                   **slot = number >= 0 && number <= UINT8_MAX ? &machine->small_integers[number] : &large;
    if (!*slot)
        *slot = make(machine, (struct pickled){PICKLE_INTEGER, .integer = number});
    return *slot;
}

static struct pickled *signed_integer(struct machine *machine, const struct step *step)
{
    if (step->size > sizeof(int64_t))
        return machine->other;
    uint64_t bits = little_endian(step->bytes, step->size);
    bool negative = step->size && step->size < sizeof bits && step->bytes[step->size - 1] & 0x80;
    return integer(machine, (int64_t)(negative ? bits | UINT64_MAX << 8 * step->size : bits));
}

static struct pickled *decimal(struct machine *machine, const struct step *step)
{
    errno = 0;
    int64_t number = strtoll(step->bytes, NULL, 10);
    return errno ? machine->other : integer(machine, number);
}

static struct pickled *string(struct machine *machine, const struct step *step)
{
    if (step->size > MAX_NAME)
        return make(machine, (struct pickled){PICKLE_BULK, .size = step->size});
    const char *bytes = scratch_string(machine->ctx, step->bytes, step->size);
    return make(machine, (struct pickled){PICKLE_STRING, .bytes = bytes, .size = step->size});
}

static struct pickled *global(struct machine *machine, const struct pickled *module, const struct pickled *name)
{
    if (module->kind != PICKLE_STRING || name->kind != PICKLE_STRING)
        damaged(machine, "a global's name is not a string");
    if (module->size + name->size > MAX_NAME)
        fail_limit(machine->ctx, LIMIT_NAME);
    struct text text = {.ctx = machine->ctx};
    text_add(&text, module->bytes, module->size);
    text_char(&text, '.');
    text_add(&text, name->bytes, name->size);
    spend(machine->ctx, (int64_t)text.size);
    return make(machine, (struct pickled){PICKLE_GLOBAL, .bytes = text_end(&text), .size = text.size});
}

static struct pickled *global_from_lines(struct machine *machine, const struct step *step)
{
    struct pickled module = {PICKLE_STRING, .bytes = step->bytes, .size = step->size}, name = {PICKLE_STRING};
    name.bytes = take_line(machine, &name.size);
    return global(machine, &module, &name);
}

static struct pickled *add_items(struct machine *machine, struct pickled *into, const struct step *step, bool keyed)
{
    if (into->kind == PICKLE_OBJECT && !into->items.count)
        into->keyed = keyed;
    if (into->kind < PICKLE_SEQUENCE || into->keyed != keyed || (keyed && step->count % 2))
        damaged(machine, "items are added to a value that cannot hold them");
    /* Most containers are filled once, and get no more room than that takes. */
    if (!into->items.count && step->count) {
        void *copy = scratch_copy(machine->ctx, step->items, step->count * sizeof *step->items);
        into->items = (pickled_vector){copy, step->count, step->count};
        return into;
    }
    for (size_t i = 0; i < step->count; i++)
        PUSH(machine->ctx, &into->items, step->items[i]);
    return into;
}

static struct pickled *container(struct machine *machine, enum pickle_kind kind, const struct step *step)
{
    bool keyed = kind == PICKLE_DICT;
    return add_items(machine, make(machine, (struct pickled){kind, keyed}), step, keyed);
}

static struct pickled *call(struct machine *machine, struct pickled *callable, struct pickled *arguments)
{
    if (arguments->kind != PICKLE_SEQUENCE)
        damaged(machine, "a call's arguments are not a tuple");
    return make(machine, (struct pickled){PICKLE_OBJECT, .callable = callable, .arguments = arguments});
}

static struct pickled *call_from_mark(struct machine *machine, const struct step *step)
{
    if (!step->count)
        damaged(machine, "a call lacks its class");
    struct step arguments = {.items = step->items + 1, .count = step->count - 1};
    return call(machine, step->items[0], container(machine, PICKLE_SEQUENCE, &arguments));
}

static struct pickled *recall(struct machine *machine, uint64_t index)
{
    if (index >= machine->memo.count || !machine->memo.items[index])
        damaged(machine, "it refers to a value that it never stored");
    return machine->memo.items[index];
}

static void remember(struct machine *machine, uint64_t index)
{
    /* Picklers count upwards, so an index never outruns the bytes before it by much. */
    if (index > machine->in->at + UINT8_MAX)
        damaged(machine, "it stores a value under an impossible number");
    while (machine->memo.count <= index)
        PUSH(machine->ctx, &machine->memo, NULL);
    machine->memo.items[index] = top(machine);
}

static void pop(struct machine *machine)
{
    if (machine->marks.count && machine->stack.count == floor_of(machine)) {
        machine->marks.count--;
        return;
    }
    require_values(machine, 1);
    machine->stack.count--;
}

/* Returns the value that the opcode pushes, or NULL. */
static struct pickled *perform(struct machine *machine, enum action action, const struct step *step)
{
    switch (action) {
    case OTHER:
        return machine->other;
    case FALSE_VALUE:
    case TRUE_VALUE:
        return integer(machine, action == TRUE_VALUE);
    case UNSIGNED:
        return integer(machine, (int64_t)little_endian(step->bytes, step->size));
    case SIGNED:
        return signed_integer(machine, step);
    case DECIMAL:
        return decimal(machine, step);
    case STRING:
        return string(machine, step);
    case GLOBAL:
        return global_from_lines(machine, step);
    case STACK_GLOBAL:
        return global(machine, step->items[0], step->items[1]);
    case SEQUENCE:
        return container(machine, PICKLE_SEQUENCE, step);
    case DICT:
        return container(machine, PICKLE_DICT, step);
    case CALL:
        return call(machine, step->items[0], step->items[1]);
    case CALL_FROM_MARK:
        return call_from_mark(machine, step);
    case PERSISTENT:
        PUSH(machine->ctx, &machine->persistent, step->items[0]);
        return make(machine, (struct pickled){PICKLE_PERSISTENT, .arguments = step->items[0]});
    case GET:
        return recall(machine, little_endian(step->bytes, step->size));
    case DUPLICATE:
        return top(machine);
    case APPEND:
    case SET_ITEMS:
        add_items(machine, top(machine), step, action == SET_ITEMS);
        return NULL;
    case BUILD:
        if (top(machine)->kind == PICKLE_OBJECT)
            top(machine)->state = step->items[0];
        return NULL;
    case PUT:
    case MEMOIZE:
        remember(machine, action == PUT ? little_endian(step->bytes, step->size) : machine->memo.count);
        return NULL;
    case MARK:
        PUSH(machine->ctx, &machine->marks, machine->stack.count);
        return NULL;
    case POP:
        pop(machine);
        return NULL;
    case SKIP:
        return NULL;
    default:
        damaged(machine, "an opcode is unknown, or of protocol 0, which PyTorch cannot load either");
    }
}

struct pickle pickle_read(struct stream *stream)
{
    struct context *ctx = stream->ctx;
    struct machine machine = {ctx, stream};
    uint64_t start = stream->at;
    machine.other = make(&machine, (struct pickled){PICKLE_OTHER});
    machine.stack.items = scratch_grow(ctx, NULL, &machine.stack.capacity, sizeof *machine.stack.items);
    for (;;) {
        const struct opcode *opcode = &opcodes[(unsigned char)*take_bytes(&machine, 1)];
        if (opcode->action == STOP)
            return (struct pickle){top(&machine), stream->at - start, machine.persistent};
        struct step step = take_step(&machine, opcode);
        struct pickled *value = perform(&machine, opcode->action, &step);
        if (value)
            PUSH(ctx, &machine.stack, value);
    }
}

struct pickled *pickled_member(struct context *ctx, const struct pickled *holder, const char *key)
{
    if (holder && holder->kind == PICKLE_OBJECT && !holder->keyed)
        holder = holder->state;
    for (size_t i = 0; holder && holder->keyed && i < holder->items.count; i += 2) {
        spend(ctx, 1);
        if (pickled_is(holder->items.items[i], PICKLE_STRING, key))
            return holder->items.items[i + 1];
    }
    return NULL;
}

struct pickled *pickled_item(const struct pickled *holder, size_t index)
{
    if (holder && holder->kind == PICKLE_OBJECT)
        holder = holder->arguments;
    return holder && holder->kind == PICKLE_SEQUENCE && index < holder->items.count ? holder->items.items[index] : NULL;
}
