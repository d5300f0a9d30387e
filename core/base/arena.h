/* base/arena.h: memory that is taken piece by piece and given back all at once. */
#ifndef SHAPED_BASE_ARENA_H
#define SHAPED_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* Under ASan a gap follows each piece, so that overruns inside a block are seen. */
#ifdef SHAPED_SANITIZED
enum { ARENA_GAP = 8 };
#else
enum { ARENA_GAP = 0 };
#endif

/* All zero is an empty arena. One thread at a time may use it. */
struct arena {
    char *next;
    size_t room;
    struct arena_block *blocks;
    size_t held; /* bytes obtained from malloc */
};

/* What a piece of `size` bytes takes from a block. Pieces are aligned to 8 bytes. */
static inline size_t arena_footprint(size_t size)
{
    return (size + ARENA_GAP + 7) & ~(size_t)7;
}

/* Returns `size` uninitialised bytes from the current block, or NULL if they do not fit there. */
static inline void *arena_try(struct arena *arena, size_t size)
{
    if (size >= arena->room || arena_footprint(size) > arena->room)
        return NULL;
    char *piece = arena->next;
    arena->next += arena_footprint(size);
    arena->room -= arena_footprint(size);
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

/* Returns `size` uninitialised bytes, or NULL if malloc fails. */
void *arena_take(struct arena *arena, size_t size);

/* Lengthens the piece taken last where it lies. Returns false, changing nothing, if it cannot. */
bool arena_extend(struct arena *arena, void *piece, size_t size, size_t new_size);

/* Ends the life of every piece taken since the arena was `earlier`. */
void arena_rewind(struct arena *arena, struct arena earlier);

/* Ends the life of every piece, keeping one small block for reuse. */
void arena_reset(struct arena *arena);

/* Ends the life of every piece and leaves an empty arena. */
void arena_free(struct arena *arena);

#endif
