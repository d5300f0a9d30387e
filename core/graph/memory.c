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
    struct dims factors[MOST_UNITS];
    int64_t in_use[MOST_UNITS + 1]; /* of each unit; and last, how many storages have been made */
    struct block *blocks;           /* one for each of the walk's storages */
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
    dims = scratch_copy(ctx, dims, count * sizeof *dims);
    if (unit == ledger->unit_count) {
        ledger->factors[unit] = (struct dims){(int)count, dims};
        ledger->sizes[ledger->unit_count++] = size;
    }
    table_put(ctx, &ledger->units, dims, count * sizeof *dims, scratch_copy(ctx, &unit, sizeof unit));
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
    ledger->blocks = NEW(ctx, struct block, walk->storages.count);
    size_t next = 0;
    for (size_t time = 0; time <= walk->position; time++) {
        for (; next < walk->storages.count && walk->storages.items[next]->made == time; next++) {
            const struct storage *storage = walk->storages.items[next];
            struct block *block = &ledger->blocks[next];
            if (!measure(ctx, ledger, storage->tensor, block))
                return false;
            ledger->in_use[block->unit] = checked_add(ctx, ledger->in_use[block->unit], block->bytes);
            block->next = endings[storage->last_used];
            endings[storage->last_used] = block;
        }
        ledger->in_use[MOST_UNITS] = (int64_t)next;
        if (endings[time] && !note_peak(ctx, ledger))
            return false;
        for (const struct block *block = endings[time]; block; block = block->next)
            ledger->in_use[block->unit] -= block->bytes;
    }
    return true;
}

/* ---- Comparing peaks unit by unit ---- */

/* Takes a factor out of `rest`. Returns whether it was there. */
static bool take_factor(struct dim dim, struct dim *rest, int *count)
{
    for (int i = 0; i < *count; i++)
        if (dim_same(dim, rest[i])) {
            rest[i] = rest[--*count];
            return true;
        }
    return false;
}

/* How many times the large unit surely holds the small one; 0 unless it has all of its factors. */
static int64_t multiple_of(const struct ledger *ledger, size_t small, size_t large)
{
    enum { ENOUGH = 1 << 16 };
    struct dims factors = ledger->factors[small];
    struct dim rest[MAX_RANK];
    int count = ledger->factors[large].count;
    for (int i = 0; i < count; i++)
        rest[i] = ledger->factors[large].items[i];
    int64_t multiple = factors.count <= count;
    for (int i = 0; multiple && i < factors.count; i++)
        multiple = take_factor(factors.items[i], rest, &count);
    for (int i = 0; i < count; i++)
        multiple = lesser(ENOUGH, multiple * lesser(ENOUGH, greater(dim_range(rest[i]).min, 0)));
    return multiple;
}

/* Whether all that `high` lacks of some units is made up by what it has to spare of larger ones. */
static bool makes_up(struct context *ctx, const struct ledger *ledger, const int64_t *high, const int64_t *low)
{
    int64_t spare[MOST_UNITS];
    spend(ctx, (int64_t)ledger->unit_count);
    for (size_t unit = 0; unit < ledger->unit_count; unit++)
        spare[unit] = high[unit] - low[unit];
    for (size_t small = ledger->unit_count; small-- > 0;) {
        for (size_t large = 0; spare[small] < 0 && large < ledger->unit_count; large++) {
            int64_t multiple = spare[large] > 0 ? multiple_of(ledger, small, large) : 0;
            if (!multiple)
                continue;
            int64_t taken = lesser(spare[large], (-spare[small] - 1) / multiple + 1);
            spare[large] -= taken;
            spare[small] = checked_add(ctx, spare[small], checked_mul(ctx, taken, multiple));
        }
        if (spare[small] < 0)
            return false;
    }
    return true;
}

/* ---- Shortening the list of peaks. Whole proofs are dear, so they are tried only while it may yet be short. ---- */

enum { SAMPLES = 3, SHORT_LIST = 2 };

struct peak {
    const int64_t *bytes; /* of each unit */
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
    bool large = sampling->sample && (facts_record(sampling->facts, symbol)->order + sampling->sample) % 2;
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
        peaks[i].bytes = ledger->peaks.items[i];
    return peaks;
}

static struct dim total_of(struct context *ctx, const struct ledger *ledger, const struct peak *peak)
{
    struct dim total = dim_of(0);
    for (size_t unit = 0; unit < ledger->unit_count; unit++)
        if (peak->bytes[unit])
            total = dim_add(ctx, total, dim_mul(ctx, ledger->sizes[unit], dim_of(peak->bytes[unit])));
    return total;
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

/* Drops the peaks that another makes up for. Returns how many are left. */
static size_t drop_lower(struct context *ctx, const struct ledger *ledger, struct peak *peaks, size_t count)
{
    for (size_t low = count; low-- > 0;)
        for (size_t high = 0; high < count; high++)
            if (high != low && looks_lower(&peaks[low], &peaks[high]) &&
                makes_up(ctx, ledger, peaks[high].bytes, peaks[low].bytes)) {
                peaks[low] = peaks[--count];
                break;
            }
    return count;
}

static void keep_activations(struct context *ctx, const struct ledger *ledger)
{
    struct walk *walk = ledger->walk;
    struct dim *units = new_dims(ctx, ledger->unit_count);
    for (size_t unit = 0; unit < ledger->unit_count; unit++)
        units[unit] = facts_restore(ctx, ledger->sizes[unit], &walk->facts);
    for (size_t i = 0; i < walk->storages.count; i++) {
        const struct storage *storage = walk->storages.items[i];
        const struct block *block = &ledger->blocks[i];
        PUSH(ctx, &walk->details.activations,
             {storage->node, storage->made, storage->last_used, block->bytes, &units[block->unit]});
    }
}

static void measure_activations(struct context *ctx, void *argument)
{
    struct walk *walk = argument;
    struct ledger ledger = {.walk = walk, .unit_count = 1, .sizes = {dim_of(1)}};
    if (!find_peaks(ctx, &ledger))
        return;
    struct peak *peaks = describe_peaks(ctx, &ledger);
    size_t count = drop_lower(ctx, &ledger, peaks, ledger.peaks.count);
    bool proving = rank_peaks(peaks, count) <= SHORT_LIST;
    dim_vector kept = {0};
    __typeof__(walk->details.peak_nodes) nodes = {0};
    for (const struct peak *peak = peaks; peak < peaks + count; peak++) {
        struct dim total = total_of(ctx, &ledger, peak);
        if (proving && peak->above && (proving = dim_at_most(ctx, total, total_of(ctx, &ledger, peak->above)) == YES))
            continue;
        PUSH(ctx, &kept, facts_restore(ctx, total, &walk->facts));
        PUSH(ctx, &nodes, peak->bytes[MOST_UNITS] ? walk->storages.items[peak->bytes[MOST_UNITS] - 1]->node : NULL);
    }
    walk->details.peak_nodes = nodes;
    if (!kept.count)
        PUSH(ctx, &kept, dim_of(0));
    walk->details.peak_activation_bytes = kept;
    if (walk->options->keeps_activations)
        keep_activations(ctx, &ledger);
}

/* ---- Weights, and the whole ---- */

static void measure_weights(struct context *ctx, void *argument)
{
    struct walk *walk = argument;
    const variable_vector *weights = &walk->program->graph.weights;
    struct dim total = dim_of(walk->program->inner_bytes);
    for (size_t i = 0; i < weights->count; i++)
        if (weights->items[i]->value->kind == VALUE_TENSOR && !weights->items[i]->tied)
            total = dim_add(ctx, total, tensor_nbytes(ctx, &weights->items[i]->value->tensor));
    walk->details.parameter_bytes = facts_restore(ctx, facts_apply(ctx, total, &walk->facts), &walk->facts);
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

/* Only an input that is a tensor by itself has a storage. */
static bool inputs_are_counted(const struct graph *graph)
{
    for (size_t i = 0; i < graph->inputs.count; i++) {
        enum value_kind kind = graph->inputs.items[i]->value->kind;
        if (kind == VALUE_LIST || kind == VALUE_SEQUENCE || kind == VALUE_OPTIONAL)
            return false;
    }
    return true;
}

void memory_measure(struct walk *walk)
{
    struct walk_details *report = &walk->details;
    report->parameter_bytes = dim_unknown();
    try_measuring(walk, measure_weights);
    if (report->checked == report->nodes && !walk->holds_sequence && inputs_are_counted(&walk->program->graph))
        try_measuring(walk, measure_activations);
}
