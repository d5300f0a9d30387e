/* base/arena.c: a list of blocks, each as large as all before it up to a ceiling. */
#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SMALLEST_BLOCK = 32 << 10, LARGEST_BLOCK = 4 << 20, LARGEST_KEPT = 256 << 10, HUGE_PAGE = 2 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void start_block(struct arena *arena, struct arena_block *block)
{
    arena->next = block->bytes;
    arena->room = block->size;
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
}

/* A job that has come to large blocks would spend much of its time in faults on small pages. */
static struct arena_block *new_block(size_t size)
{
#ifdef MADV_HUGEPAGE
    void *block;
    if (size >= HUGE_PAGE && posix_memalign(&block, HUGE_PAGE, size) == 0) {
        madvise(block, size - size % HUGE_PAGE, MADV_HUGEPAGE);
        return block;
    }
#endif
    return malloc(size);
}

void *arena_take(struct arena *arena, size_t size)
{
    void *piece = arena_try(arena, size);
    if (piece || size > SIZE_MAX / 2)
        return piece;

    size_t usual = arena->held < SMALLEST_BLOCK ? SMALLEST_BLOCK : arena->held;
    usual = usual > LARGEST_BLOCK ? LARGEST_BLOCK : usual;
    bool oversized = size > usual / 2;
    size_t block_size = oversized ? size : usual - (usual == LARGEST_BLOCK ? sizeof(struct arena_block) : 0);
    struct arena_block *block = new_block(sizeof *block + block_size);
    if (!block)
        return NULL;
    *block = (struct arena_block){arena->blocks, block_size};
    arena->blocks = block;
    arena->held += block_size;
    /* A large piece gets a block to itself, so that the room in the current one is not lost. */
    if (oversized)
        return block->bytes;
    start_block(arena, block);
    return arena_try(arena, size);
}

bool arena_extend(struct arena *arena, void *piece, size_t size, size_t new_size)
{
    size_t before = arena_footprint(size);
    if (!piece || (char *)piece + before != arena->next || new_size > SIZE_MAX / 2)
        return false;
    size_t more = arena_footprint(new_size) - before;
    if (more > arena->room)
        return false;
    arena->next += more;
    arena->room -= more;
    ASAN_UNPOISON_MEMORY_REGION(piece, new_size);
    return true;
}

void arena_rewind(struct arena *arena, struct arena earlier)
{
    while (arena->blocks != earlier.blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = earlier;
    ASAN_POISON_MEMORY_REGION(arena->next, arena->room);
}

/* Frees all blocks but the newest one of at most `keep` bytes. */
static void release(struct arena *arena, size_t keep)
{
    struct arena_block *block = arena->blocks;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *older = block->older;
        if (!arena->blocks && block->size <= keep) {
            block->older = NULL;
            arena->blocks = block;
            arena->held = block->size;
            start_block(arena, block);
        } else {
            free(block);
        }
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    release(arena, LARGEST_KEPT);
}

void arena_free(struct arena *arena)
{
    release(arena, 0);
}
