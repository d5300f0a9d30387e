/* graph/memory.c: the bytes of a program's weights, and the most that its activations take at once.
 *
 * A size is a number times a unit, which is the product of its symbolic dimensions. A model has few units, so the bytes
 * in use are a short vector of numbers, and only the vectors that no other exceeds in every unit become expressions. */
#include "graph/walker.h"
#include "tensor/layout.h"
#include "tensor/range.h"
#include "tensor/sum.h"

enum { MOST_UNITS = 128, MOST_PEAKS = 128 };

struct block {
    size_t unit;
    int64_t bytes;
    struct block *next; /* of those that are last used at the same time */
};

struct ledger {
    struct walk *walk;
    struct table units; /* a tensor's symbolic dimensions, as bytes, to their unit */
    size_t unit_count;
    struct dim sizes[MOST_UNITS];
    int64_t in_use[MOST_UNITS];
    VECTOR(int64_t *) peaks;
};

/* Returns MOST_UNITS if the product is not known, or if there is no room. */
static size_t unit_of(struct context *ctx, struct ledger *ledger, const struct dim *dims, size_t count)
{
    size_t *known = table_get(ctx, &ledger->units, dims, count * sizeof *dims);
    if (known)
        return *known;
    struct dim size = dim_product(ctx, dims, count);
    size_t unit = 0;
    while (unit < ledger->unit_count && !dim_same(ledger->sizes[unit], size))
        unit++;
    if (unit == MOST_UNITS || dim_is_unknown(size) || dim_has_fresh(size))
        return MOST_UNITS;
    if (unit == ledger->unit_count)
        ledger->sizes[ledger->unit_count++] = size;
    table_put(ctx, &ledger->units, scratch_copy(ctx, dims, count * sizeof *dims), count * sizeof *dims,
              scratch_copy(ctx, &unit, sizeof unit));
    return unit;
}

/* Returns false if the tensor's size is not known. */
static bool measure(struct context *ctx, struct ledger *ledger, const struct tensor *tensor, struct block *block)
{
    struct dim symbolic[MAX_RANK];
    size_t count = 0;
    int64_t bits = dtype_bits(tensor->dtype);
    if (tensor->rank == RANK_UNKNOWN || !bits)
        return false;
    for (int i = 0; i < tensor->rank; i++) {
        struct dim dim = facts_apply(ctx, tensor->shape[i], &ledger->walk->facts);
        if (dim_is_static(dim))
            bits = checked_mul(ctx, bits, dim.value);
        else
            symbolic[count++] = dim;
    }
    block->bytes = bits / 8 + (bits % 8 != 0);
    block->unit = count && bits ? unit_of(ctx, ledger, symbolic, count) : 0;
    return block->unit < MOST_UNITS;
}

static bool covers(const int64_t *a, const int64_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] < b[i])
            return false;
    return true;
}

/* Keeps what is in use now, unless a peak so far covers it. Returns false if there is no room. */
static bool note_peak(struct context *ctx, struct ledger *ledger)
{
    int64_t **peaks = ledger->peaks.items, *spare = NULL;
    for (size_t i = ledger->peaks.count; i-- > 0;) {
        if (covers(peaks[i], ledger->in_use, ledger->unit_count))
            return true;
        if (covers(ledger->in_use, peaks[i], ledger->unit_count)) {
            spare = peaks[i];
            peaks[i] = peaks[--ledger->peaks.count];
        }
    }
    spare = spare ? spare : scratch(ctx, sizeof ledger->in_use);
    PUSH(ctx, &ledger->peaks, memcpy(spare, ledger->in_use, sizeof ledger->in_use));
    return ledger->peaks.count <= MOST_PEAKS;
}

static bool find_peaks(struct context *ctx, struct ledger *ledger)
{
    const struct walk *walk = ledger->walk;
    struct block **endings = NEW(ctx, struct block *, walk->position + 1);
    struct block *blocks = NEW(ctx, struct block, walk->storages.count);
    size_t next = 0;
    for (size_t time = 0; time <= walk->position; time++) {
        for (; next < walk->storages.count && walk->storages.items[next]->made == time; next++) {
            const struct storage *storage = walk->storages.items[next];
            struct block *block = &blocks[next];
            if (!measure(ctx, ledger, storage->tensor, block))
                return false;
            ledger->in_use[block->unit] = checked_add(ctx, ledger->in_use[block->unit], block->bytes);
            block->next = endings[storage->last_used];
            endings[storage->last_used] = block;
        }
        if (endings[time] && !note_peak(ctx, ledger))
            return false;
        for (const struct block *block = endings[time]; block; block = block->next)
            ledger->in_use[block->unit] -= block->bytes;
    }
    return true;
}

/* ---- Shortening the list of peaks. Proofs are dear, so they are tried only while it may yet be short. ---- */

enum { SAMPLES = 3, SHORT_LIST = 2 };

struct peak {
    struct dim total;
    double samples[SAMPLES];
    const struct peak *above; /* one that is no lower at any sample, or NULL */
};

/* The least size; then, for every other name, a large one; then the same for the rest. */
struct sampling {
    struct facts *facts;
    size_t sample;
};

static struct dim sample_size(struct context *ctx, struct dim symbol, void *state)
{
    (void)ctx;
    const struct sampling *sampling = state;
    struct range range = dim_range(symbol);
    bool large = sampling->sample && (facts_fate(sampling->facts, symbol)->order + sampling->sample) % 2;
    return dim_of(large && range.min < 1024 ? lesser(range.max, 1024) : greater(range.min, 0));
}

static struct peak *describe_peaks(struct context *ctx, const struct ledger *ledger)
{
    struct peak *peaks = NEW(ctx, struct peak, ledger->peaks.count);
    for (size_t sample = 0; sample < SAMPLES && ledger->peaks.count > 1; sample++) {
        struct sampling sampling = {&ledger->walk->facts, sample};
        for (size_t unit = 0; unit < ledger->unit_count; unit++) {
            double size = (double)dim_substitute(ctx, ledger->sizes[unit], sample_size, &sampling).value;
            for (size_t i = 0; i < ledger->peaks.count; i++)
                peaks[i].samples[sample] += size * (double)ledger->peaks.items[i][unit];
        }
    }
    for (size_t i = 0; i < ledger->peaks.count; i++)
        for (size_t unit = 0; unit < ledger->unit_count; unit++)
            if (ledger->peaks.items[i][unit])
                peaks[i].total = dim_add(ctx, peaks[i].total,
                                         dim_mul(ctx, ledger->sizes[unit], dim_of(ledger->peaks.items[i][unit])));
    return peaks;
}

static bool looks_lower(const struct peak *a, const struct peak *b)
{
    for (int i = 0; i < SAMPLES; i++)
        if (a->samples[i] > b->samples[i])
            return false;
    return true;
}

/* Points each peak at the highest of those that look no lower. Returns how many have none. */
static size_t rank_peaks(struct peak *peaks, size_t count)
{
    size_t tops = 0;
    for (struct peak *peak = peaks; peak < peaks + count; peak++) {
        for (const struct peak *other = peaks; other < peaks + count; other++)
            if (other != peak && !other->above && looks_lower(peak->above ? peak->above : peak, other))
                peak->above = other;
        tops += !peak->above;
    }
    return tops;
}

static void measure_activations(struct context *ctx, void *argument)
{
    struct walk *walk = argument;
    struct ledger ledger = {.walk = walk, .unit_count = 1, .sizes = {dim_of(1)}};
    if (!find_peaks(ctx, &ledger))
        return;
    struct peak *peaks = describe_peaks(ctx, &ledger);
    bool proving = rank_peaks(peaks, ledger.peaks.count) <= SHORT_LIST;
    dim_vector kept = {0};
    for (const struct peak *peak = peaks; peak < peaks + ledger.peaks.count; peak++) {
        if (proving && peak->above && (proving = dim_at_most(ctx, peak->total, peak->above->total) == YES))
            continue;
        PUSH(ctx, &kept, facts_restore(ctx, peak->total, &walk->facts));
    }
    if (!kept.count)
        PUSH(ctx, &kept, dim_of(0));
    walk->report.peak_activation_bytes = kept;
}

/* ---- Weights, and the whole ---- */

static void measure_weights(struct context *ctx, void *argument)
{
    struct walk *walk = argument;
    const variable_vector *weights = &walk->program->graph.weights;
    struct dim total = dim_of(0);
    for (size_t i = 0; i < weights->count; i++)
        if (weights->items[i]->value->kind == VALUE_TENSOR)
            total = dim_add(ctx, total, tensor_nbytes(ctx, &weights->items[i]->value->tensor));
    walk->report.parameter_bytes = facts_restore(ctx, facts_apply(ctx, total, &walk->facts), &walk->facts);
}

/* A size that is too large or too costly to write stays unknown. */
static void try_measuring(struct walk *walk, void (*work)(struct context *, void *))
{
    struct context *ctx = walk->ctx;
    int64_t work_left = ctx->work_left;
    if (attempt(ctx, work, walk) || fault_is_algebraic(&ctx->fault))
        return;
    if (ctx->fault.kind != FAULT_LIMIT || ctx->fault.limit != LIMIT_WORK)
        fail_again(ctx);
    ctx->work_left = work_left;
}

void memory_measure(struct walk *walk)
{
    struct report *report = &walk->report;
    report->parameter_bytes = dim_unknown();
    try_measuring(walk, measure_weights);
    if (report->checked == report->nodes)
        try_measuring(walk, measure_activations);
}
