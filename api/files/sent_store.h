/* api/files/sent_store.h: the files that came in a request's body, whole or in ranges, as a store.
 *
 * Reading bytes that were not sent is a fault, which a reader may catch and take for a damaged file. So the store
 * remembers it: once `has_missed` is set, whatever was worked out from the store is void. */
#ifndef SHAPED_API_FILES_SENT_STORE_H
#define SHAPED_API_FILES_SENT_STORE_H

#include "base/store.h"

/* The bytes of a file from `start` up to, but not including, `end`. */
struct span {
    uint64_t start, end;
};

/* Bytes of a file that lie in the body from `at`. */
struct piece {
    struct span span;
    uint64_t at;
};

typedef VECTOR(struct piece) piece_vector;

/* Sorts them in place, and cuts off what overlaps an earlier one. */
piece_vector pieces_in_order(piece_vector pieces);

/* Reads that followed one another with nothing skipped. */
struct stretch {
    struct span span;
    size_t reads; /* those that went further */
};

struct sent_file {
    struct source source; /* first, so that a source leads here */
    struct sent_store *store;
    const char *path;
    const struct sent_folder *folder;
    piece_vector pieces; /* in order, with no overlap */
    uint64_t held;       /* the bytes in those */

    bool is_seen, is_opened;      /* by a reader; `is_seen` also if it only asked whether the file is there */
    struct span missed;           /* the first read that failed; empty if none has */
    VECTOR(struct stretch) trail; /* the latest reads up to and including that one; empty if the file came whole */
};

struct sent_store {
    struct store functions; /* first, as above */
    const struct source *body;
    struct sent_folder *top;
    VECTOR(struct sent_file *) files; /* in the order of adding */
    bool has_missed;
};

/* An empty one, which lives until the job ends. */
struct sent_store *sent_store(struct context *ctx, const struct source *body);

/* Adds a file, or a folder if the path ends in "/". The pieces lie within the file and the body, in any order, and may
 * overlap. Fails if the path is taken, is absolute or has a ".." in it. */
void sent_add(struct context *ctx, struct sent_store *store, const char *path, uint64_t size, piece_vector pieces);

/* The first run of bytes within `span` that the file lacks; empty if there is none. */
struct span sent_first_gap(const struct sent_file *file, struct span span);

#endif
