/* api/files/read_ahead.c: three guesses, none of which knows a format: other files will be read as this one is; a
 * reader that is scanning will go on; and one that hops over weights will repeat its hops, because layers repeat. */
#include "api/files/read_ahead.h"

#include "base/text.h"
#include "model/model.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

enum {
    HEAD = 4 << 10,   /* enough to tell any format */
    TAIL = 66 << 10,  /* where a zip archive's last record is searched for */
    SMALL = 64 << 10, /* a text up to this is asked for before it is needed */
    TEXT = 32 << 20,  /* and one up to this is asked for whole */

    SCANNING = 3, /* reads in a stretch */
    LEAST_AHEAD = 8 << 10,

    ALIKE_WITHIN = 48, /* two hops may differ by the lengths of names */
    LONGEST_MATCH = 32,
    RECENT = 8,               /* so many of the latest hops may come again, whatever led to them */
    LARGEST_GUESS = 64 << 10, /* in bytes */
    LEAST_TRAIL = 5,          /* a reader makes a few hops only to tell the format */
};

/* ---- Ranges ---- */

struct plan {
    struct context *ctx;
    const struct sent_file *file;
    piece_vector wanted; /* only their spans count */
};

/* Any part that is outside the file is dropped. */
static void want(struct plan *plan, int64_t start, int64_t end)
{
    int64_t size = (int64_t)plan->file->source.size;
    start = start > 0 ? start : 0;
    end = end < size ? end : size;
    if (start < end)
        PUSH(plan->ctx, &plan->wanted, {{(uint64_t)start, (uint64_t)end}});
}

static span_vector still_lacking(const struct plan *plan)
{
    piece_vector wanted = pieces_in_order(plan->wanted);
    span_vector lacking = {0};
    for (size_t i = 0; i < wanted.count;) {
        struct span joined = wanted.items[i++].span;
        while (i < wanted.count && wanted.items[i].span.start == joined.end)
            joined.end = wanted.items[i++].span.end;
        for (struct span gap; (gap = sent_first_gap(plan->file, joined)).end; joined.start = gap.end)
            PUSH(plan->ctx, &lacking, gap);
    }
    return lacking;
}

/* ---- Within a file ---- */

static int64_t extent_of(const struct stretch *stretch)
{
    return (int64_t)(stretch->span.end - stretch->span.start);
}

/* From the start of the stretch before. */
static int64_t hop_to(const struct stretch *stretch)
{
    return (int64_t)stretch->span.start - (int64_t)stretch[-1].span.start;
}

/* How many of the hops that led to the last stretch also led to an earlier one. */
static size_t hops_in_common(const struct stretch *trail, size_t earlier, size_t last)
{
    size_t count = 0;
    while (count < earlier && count < LONGEST_MATCH &&
           llabs(hop_to(&trail[earlier - count]) - hop_to(&trail[last - count])) <= ALIKE_WITHIN)
        count++;
    return count;
}

/* Supposes that what came after an earlier stretch comes after the last one too, over and over. */
static void repeat_hops(struct plan *plan, size_t earlier, size_t guesses)
{
    const struct stretch *trail = plan->file->trail.items;
    size_t last = plan->file->trail.count - 1, period = last - earlier;
    int64_t start = (int64_t)trail[last].span.start, size = (int64_t)plan->file->source.size;
    for (size_t i = 0; i <= guesses && start >= 0 && start < size; i++) {
        int64_t margin = i ? 2 * (ALIKE_WITHIN + 2 * (int64_t)i) : 0;
        int64_t extent = extent_of(&trail[earlier + i % period]);
        /* An archive's directory, at its end, says nothing of the size of what it lists. */
        if ((int64_t)trail[earlier + i % period].span.end < size)
            want(plan, start - margin, start + (extent < LARGEST_GUESS ? extent : LARGEST_GUESS) + margin);
        start += hop_to(&trail[earlier + i % period + 1]);
    }
}

/* A wrong guess costs about a KiB and a right one saves a round trip. The longer the likeness, the further it is
 * trusted. */
static void guess_hops(struct plan *plan)
{
    const struct stretch *trail = plan->file->trail.items;
    size_t last = plan->file->trail.count - 1, most = 0;
    for (size_t earlier = last; earlier-- > 0;) {
        size_t common = hops_in_common(trail, earlier, last);
        size_t trusted = 2 + common * (8 + common);
        if (common > most || last - earlier <= RECENT)
            repeat_hops(plan, earlier, trusted < 8 * last ? trusted : 8 * last);
        most = common > most ? common : most;
    }
}

static bool is_text(const struct sent_file *file)
{
    return !fnmatch("*.json", file->path, 0) || !fnmatch("*.pbtxt", file->path, 0);
}

static void want_start(struct plan *plan)
{
    want(plan, 0, is_text(plan->file) && plan->file->source.size <= TEXT ? TEXT : HEAD);
}

static void want_missed(struct plan *plan)
{
    const struct sent_file *file = plan->file;
    const struct stretch *last = &file->trail.items[file->trail.count - 1];
    int64_t start = (int64_t)file->missed.start, end = (int64_t)file->missed.end, size = (int64_t)file->source.size;
    want_start(plan);
    want(plan, start, end);
    if (start > HEAD && start >= size - TAIL)
        want(plan, size - TAIL, size);
    if (last->reads >= SCANNING)
        want(plan, end, end + LEAST_AHEAD + 2 * extent_of(last));
    else if (last->span.start)
        want(plan, start, start + HEAD);
    if (file->trail.count >= LEAST_TRAIL)
        guess_hops(plan);
}

/* ---- Across files ---- */

static const char *extension_of(const struct sent_file *file)
{
    const char *dot = strrchr(path_name(file->path), '.');
    return dot ? dot : "";
}

static const char *name_without_digits(struct context *ctx, const struct sent_file *file)
{
    struct text name = {.ctx = ctx};
    for (const char *at = path_name(file->path); *at; at++)
        if (!isdigit((unsigned char)*at))
            text_char(&name, *at);
    return text_end(&name);
}

/* Of the files in which a read failed. */
struct missed_files {
    struct table extensions, names, folders;
};

static struct missed_files missed_files(struct context *ctx, const struct sent_store *store)
{
    struct missed_files missed = {0};
    for (size_t i = 0; i < store->files.count; i++) {
        const struct sent_file *file = store->files.items[i];
        if (!file->missed.end)
            continue;
        table_put_name(ctx, &missed.extensions, extension_of(file), file);
        table_put_name(ctx, &missed.names, name_without_digits(ctx, file), file);
        table_put(ctx, &missed.folders, &file->folder, sizeof file->folder, file);
    }
    return missed;
}

/* Another shard, or the other side of a comparison. */
static bool is_like_a_missed_one(struct context *ctx, const struct missed_files *missed, const struct sent_file *file)
{
    return table_get_name(ctx, &missed->names, name_without_digits(ctx, file)) ||
           (file->is_seen && table_get_name(ctx, &missed->extensions, extension_of(file)));
}

/* A config or a shard beside a missed one, such as the index. */
static bool belongs_with_a_missed_one(struct context *ctx, const struct missed_files *missed,
                                      const struct sent_file *file)
{
    const char *name = path_name(file->path);
    return table_get(ctx, &missed->folders, &file->folder, sizeof file->folder) &&
           (is_text(file) ? !fnmatch("*config.*", name, 0) && file->source.size <= SMALL
                          : !fnmatch("*-[0-9]*-of-[0-9]*", name, 0));
}

static void read_alone(struct context *ctx, void *argument)
{
    struct sent_file *file = argument;
    struct store *store = &file->store->functions;
    model_weights(ctx, model_of_source(ctx, store->open(ctx, store, file->path)));
}

/* The query stopped at its first miss. Reading the file now shows where it would stop in this one. */
static void find_first_miss(struct context *ctx, struct sent_file *file)
{
    bool has_room = context_held(ctx) < MAX_MEMORY / 2 && !ctx->overworked;
    if (has_room && !file->missed.end && file->held < file->source.size)
        attempt(ctx, read_alone, file);
}

const span_vector *read_ahead(struct context *ctx, struct sent_store *store)
{
    struct missed_files missed = missed_files(ctx, store);
    span_vector *needed = NEW(ctx, span_vector, store->files.count);
    for (size_t i = 0; i < store->files.count; i++) {
        struct sent_file *file = store->files.items[i];
        struct plan plan = {ctx, file};
        bool is_alike = is_like_a_missed_one(ctx, &missed, file);
        if (is_alike && file->held)
            find_first_miss(ctx, file);
        if (file->missed.end)
            want_missed(&plan);
        else if (is_alike || belongs_with_a_missed_one(ctx, &missed, file))
            want_start(&plan);
        needed[i] = still_lacking(&plan);
    }
    return needed;
}
