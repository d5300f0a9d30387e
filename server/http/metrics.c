/* server/http/metrics.c: each counter has one writer, so counting takes no lock and no atomic addition. */
#include "server/http/metrics.h"

#include "api/files/form.h"
#include "server/runtime/engine.h"
#include "server/runtime/outlet.h"
#include "server/runtime/system_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum result {
    RESULT_YES,
    RESULT_NO,
    RESULT_UNKNOWN,
    NEEDS_RANGES,
    INVALID,
    LIMITED,
    UNAVAILABLE,
    ABANDONED,
    RESULT_COUNT
};

static const char *const result_names[] = {"yes",     "no",    "cannot_tell", "needs_ranges",
                                           "invalid", "limit", "unavailable", "abandoned"};

/* The histogram's upper bounds, in microseconds. */
static const int64_t bounds[] = {25, 100, 250, 1000, 2500, 10000, 25000, 100000, 250000, 1000000, 10000000};

enum counter {
    RESULTS,
    MEMO_HITS = RESULTS + RESULT_COUNT,
    MEMO_MISSES,
    JOB_BYTES,
    NANOSECONDS,
    BUCKETS, /* one for each bound, and one for the rest */
    COUNTER_COUNT = BUCKETS + COUNT(bounds) + 1
};

/* A loop has one for each route. The one after them is for unknown paths and for every GET. */
struct tally {
    _Atomic uint64_t counters[COUNTER_COUNT];
};

struct tally *tallies_new(const struct service *service)
{
    return required(calloc(service->route_count + 1, sizeof(struct tally)));
}

static enum result result_of(const struct request_outcome *outcome)
{
    switch (outcome->status) {
    case 0:
        return ABANDONED;
    case MHD_HTTP_OK:
    case MHD_HTTP_UNPROCESSABLE_CONTENT:
        return outcome->verdict == YES ? RESULT_YES : outcome->verdict == NO ? RESULT_NO : RESULT_UNKNOWN;
    case STATUS_NEEDS_RANGES:
        return NEEDS_RANGES;
    case MHD_HTTP_CONTENT_TOO_LARGE:
        return LIMITED;
    case MHD_HTTP_SERVICE_UNAVAILABLE:
        return UNAVAILABLE;
    default:
        return INVALID;
    }
}

const char *outcome_name(const struct request_outcome *outcome)
{
    return result_names[result_of(outcome)];
}

static void add(struct tally *tally, size_t counter, uint64_t amount)
{
    uint64_t before = atomic_load_explicit(&tally->counters[counter], memory_order_relaxed);
    atomic_store_explicit(&tally->counters[counter], before + amount, memory_order_relaxed);
}

void metrics_count(struct loop *loop, const struct request_trace *trace, int64_t duration)
{
    const struct service *service = loop->service;
    bool has_own = trace->route && !trace->route->get;
    struct tally *tally = &loop->tallies[has_own ? (size_t)(trace->route - service->routes) : service->route_count];
    size_t bucket = 0;
    while (bucket < COUNT(bounds) && duration > bounds[bucket] * 1000)
        bucket++;
    add(tally, RESULTS + result_of(&trace->outcome), 1);
    add(tally, BUCKETS + bucket, 1);
    add(tally, NANOSECONDS, (uint64_t)duration);
    add(tally, JOB_BYTES, trace->job_bytes);
    if (trace->memo != MEMO_UNUSED)
        add(tally, trace->memo == MEMO_HIT ? MEMO_HITS : MEMO_MISSES, 1);
}

/* ---- Reporting ---- */

struct total {
    const char *query;
    uint64_t counters[COUNTER_COUNT];
};

struct totals {
    struct total *items; /* only for what has been asked */
    size_t count;
};

static struct totals totals_of(struct context *ctx, const struct service *service)
{
    struct totals totals = {NEW(ctx, struct total, service->route_count + 1)};
    for (size_t route = 0; route <= service->route_count; route++) {
        struct total total = {route < service->route_count ? strrchr(service->routes[route].path, '/') + 1 : "other"};
        for (size_t i = 0; i < service->settings.threads; i++)
            for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
                total.counters[counter] += service->loops[i]->tallies[route].counters[counter];
        if (total.counters[NANOSECONDS])
            totals.items[totals.count++] = total;
    }
    return totals;
}

static void describe(struct text *out, const char *name, const char *type, const char *help)
{
    text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_requests(struct text *out, struct totals totals)
{
    static const char name[] = "shaped_requests_total";
    describe(out, name, "counter", "Requests that have ended.");
    FOR_EACH (const struct total, total, &totals)
        for (size_t result = 0; result < RESULT_COUNT; result++)
            text_printf(out, "%s{query=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name, total->query, result_names[result],
                        total->counters[RESULTS + result]);
}

static void write_durations(struct text *out, struct totals totals)
{
    static const char name[] = "shaped_request_duration_seconds";
    describe(out, name, "histogram", "Time from a request's headers to the end of its reply.");
    FOR_EACH (const struct total, total, &totals) {
        uint64_t count = 0;
        for (size_t i = 0; i <= COUNT(bounds); i++) {
            const char *bound = i < COUNT(bounds) ? formatted(out->ctx, "%g", (double)bounds[i] / 1e6) : "+Inf";
            count += total->counters[BUCKETS + i];
            text_printf(out, "%s_bucket{query=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, total->query, bound, count);
        }
        text_printf(out, "%s_sum{query=\"%s\"} %.9f\n", name, total->query, (double)total->counters[NANOSECONDS] / 1e9);
        text_printf(out, "%s_count{query=\"%s\"} %" PRIu64 "\n", name, total->query, count);
    }
}

static void write_counter(struct text *out, struct totals totals, enum counter counter, const char *name,
                          const char *help)
{
    describe(out, name, "counter", help);
    FOR_EACH (const struct total, total, &totals)
        text_printf(out, "%s{query=\"%s\"} %" PRIu64 "\n", name, total->query, total->counters[counter]);
}

static void write_gauge(struct text *out, const char *name, size_t value, const char *help)
{
    describe(out, name, "gauge", help);
    text_printf(out, "%s %zu\n", name, value);
}

static size_t resident_bytes(struct context *ctx)
{
    const char *sizes = system_file_text(ctx, "/proc/self/statm");
    return strtoul(sizes + strcspn(sizes, " "), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

void get_metrics(const struct service *service, struct text *out)
{
    struct totals totals = totals_of(out->ctx, service);
    write_requests(out, totals);
    write_durations(out, totals);
    write_counter(out, totals, MEMO_HITS, "shaped_memo_hits_total", "Requests answered from the memo.");
    write_counter(out, totals, MEMO_MISSES, "shaped_memo_misses_total", "Requests that the memo lacked.");
    write_counter(out, totals, JOB_BYTES, "shaped_query_memory_bytes_total", "Memory used to work out answers.");
    write_gauge(out, "shaped_in_flight_bytes", service->budget.used, "Memory charged to requests in flight.");
    write_gauge(out, "shaped_in_flight_limit_bytes", service->budget.most, "The max_memory limit.");
    write_gauge(out, "shaped_spooled_bytes", service->spool_budget.used, "Disk that large forms in flight take.");
    write_gauge(out, "shaped_connections", service_connections(service), "Open connections.");
    write_gauge(out, "shaped_threads", service->settings.threads, "Threads that serve connections.");
    write_gauge(out, "process_resident_memory_bytes", resident_bytes(out->ctx), "Resident memory.");
    describe(out, "shaped_access_log_dropped_total", "counter", "Lines of the access log that nobody took in time.");
    text_printf(out, "shaped_access_log_dropped_total %zu\n", outlet_dropped(service->access_log));
    describe(out, "shaped_build_info", "gauge", "The version, as a label.");
    text_put(out, "shaped_build_info{version=\"" SHAPED_VERSION "\"} 1\n");
}
