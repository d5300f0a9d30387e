/* formats/onnx/loading.c: holding a model's needs against the releases of ONNX Runtime. */
#include "formats/onnx/loading.h"

#include "base/text.h"
#include "base/why.h"
#include "formats/beside.h"
#include "formats/onnx/kernels.h"

#include <inttypes.h>
#include <stdlib.h>

/* Bit i is the release 1.(runtime_first_release + i). */
struct releases {
    uint64_t cpu, cuda;
};

static uint64_t all_releases(void)
{
    return ((uint64_t)1 << runtime_release_count) - 1;
}

static struct releases both(struct releases a, struct releases b)
{
    return (struct releases){a.cpu & b.cpu, a.cuda & b.cuda};
}

static bool any(struct releases releases)
{
    return releases.cpu | releases.cuda;
}

/* ---- The table ---- */

/* What follows the current word and its space. */
static const char *next_word(const char *at)
{
    at += strcspn(at, " \n");
    return at + (*at == ' ');
}

static bool starts_with_word(const char *line, const char *word, size_t size)
{
    return !strncmp(line, word, size) && line[size] == ' ';
}

/* The first line that starts with the word, or where it would be. */
static const char *find_line(const char *word, size_t size)
{
    const char *low = runtime_table, *high = runtime_table + runtime_table_size;
    while (low < high) {
        const char *line = low + (high - low) / 2;
        while (line > low && line[-1] != '\n')
            line--;
        if (strncmp(line, word, size) < 0)
            low = strchr(line, '\n') + 1;
        else
            high = line;
    }
    return low;
}

/* The releases whose limit for the IR version, or for a domain, is at least `version`. One that has none takes any. */
static uint64_t within_limit(struct context *ctx, const char *key, size_t size, int64_t version)
{
    const char *word = formatted(ctx, "#%.*s", (int)size, key), *at = find_line(word, size + 1);
    if (!starts_with_word(at, word, size + 1))
        return all_releases();
    uint64_t releases = 0;
    for (int i = 0; i < runtime_release_count; i++)
        releases |= (uint64_t)(strtoll(at = next_word(at), NULL, 10) >= version) << i;
    return releases;
}

/* Whether each of a line's places takes the dtype that a need has there. */
static bool takes_dtypes(const char *places, const char *inputs, const char *outputs)
{
    for (; *places != '\n'; places = next_word(places)) {
        char *taken;
        const char *dtype = *places == 'i' ? inputs : outputs;
        for (long index = strtol(places + 1, &taken, 10); index > 0 && dtype; index--)
            dtype = dtype[strcspn(dtype, ", ")] == ',' ? strchr(dtype, ',') + 1 : NULL;
        if (!dtype || *dtype == '-' || *dtype == '?')
            continue;
        size_t size = strcspn(dtype, ", ");
        while (strchr("=,", *taken) && !(strcspn(taken + 1, ", \n") == size && !strncmp(taken + 1, dtype, size)))
            taken += 1 + strcspn(taken + 1, ", \n");
        if (!strchr("=,", *taken))
            return false;
    }
    return true;
}

/* A release that lacks the opset counts as its successors do, since the import says that already. */
static struct releases with_kernel(struct context *ctx, const char *op)
{
    size_t size = strcspn(op, " ");
    const char *version = next_word(op), *inputs = next_word(version), *outputs = next_word(inputs),
               *domain_end = strstr(op, "::");
    int64_t opset = strtoll(version, NULL, 10);
    struct releases found = {0};
    for (const char *line = find_line(op, size); starts_with_word(line, op, size); line = strchr(line, '\n') + 1) {
        char *at;
        int64_t first = strtoll(line + size, &at, 10), last = strtoll(at, &at, 10);
        if (opset < first || opset > last)
            continue;
        uint64_t cpu = strtoull(at, &at, 16), cuda = strtoull(at, &at, 16);
        if (takes_dtypes(at + (*at == ' '), inputs, outputs))
            found = (struct releases){found.cpu | cpu, found.cuda | cuda};
    }
    if (!any(found) && !(domain_end ? within_limit(ctx, op, (size_t)(domain_end - op), opset)
                                    : within_limit(ctx, "ai.onnx", strlen("ai.onnx"), opset)))
        return (struct releases){all_releases(), all_releases()};
    return found;
}

bool onnx_always_loads(struct context *ctx, const char *need)
{
    static const bool answers[] = {false, true};
    if (!starts_with(need, "node "))
        return false;
    struct table *cache = &ctx->caches[CACHE_KERNELS];
    size_t size = strlen(need);
    const bool *answer = table_get(ctx, cache, need, size);
    if (!answer) {
        answer = &answers[with_kernel(ctx, next_word(need)).cpu == all_releases()];
        table_put(ctx, cache, lasting_copy(ctx, need, size), size, answer);
    }
    return *answer;
}

name_vector onnx_forms_of(struct context *ctx, const char *op)
{
    const char *start = formatted(ctx, "%s+", op);
    size_t size = strlen(start);
    name_vector forms = {0};
    for (const char *line = find_line(start, size); !strncmp(line, start, size); line = strchr(line, '\n') + 1)
        PUSH(ctx, &forms, scratch_string(ctx, line, strcspn(line, " ")));
    return forms;
}

/* ---- Needs ---- */

struct need {
    struct releases met_by;
    const char *rule, *path;
    const char *lack;   /* what a runtime that does not meet it does: "has no kernel for MatMul in bfloat16" */
    const char *kernel; /* "MatMul in bfloat16", or NULL */
    const char *fix;
};

static const char *kernel_text(struct context *ctx, const char *op)
{
    struct text text = {.ctx = ctx};
    size_t size = strcspn(op, " +");
    text_add(&text, op, size);
    for (const char *form = op + size; *form == '+'; form += 1 + strcspn(form + 1, " +"))
        text_printf(&text, "%s%.*s", form == op + size ? " with " : " and ", (int)strcspn(form + 1, " +"), form + 1);
    uint64_t said = 0;
    for (const char *at = next_word(next_word(op)); *at; at += strcspn(at, ", "), at += *at != 0) {
        enum dtype dtype = dtype_from(NAMING_SHORT, at, strcspn(at, ", "));
        if (dtype && !(said >> dtype & 1))
            text_printf(&text, "%s%s", said ? " and " : " in ", dtype_name(dtype));
        said |= (uint64_t)(dtype != DTYPE_UNKNOWN) << dtype;
    }
    return text_end(&text);
}

static struct need version_need(uint64_t releases, const char *path, const char *lack)
{
    return (struct need){{releases, releases},
                         "runtime-version",
                         path,
                         lack,
                         .fix = "export it for an older version, or ask about a later release"};
}

/* One that it cannot read, as a later release of shaped might write, is met by none. */
static struct need read_need(struct context *ctx, const char *line)
{
    const char *first = next_word(line), *second = next_word(first);
    const char *name = scratch_string(ctx, first, strcspn(first, " +"));
    if (starts_with_word(line, "ir", 2))
        return version_need(within_limit(ctx, "ir", 2, strtoll(first, NULL, 10)), "/ir_version",
                            formatted(ctx, "does not take IR version %s", first));
    if (starts_with_word(line, "opset", 5))
        return version_need(within_limit(ctx, name, strlen(name), strtoll(second, NULL, 10)),
                            formatted(ctx, "/opsets%s", pointer_step(ctx, name)),
                            formatted(ctx, "does not take opset %s of %s", second, name));
    if (starts_with_word(line, "node", 4))
        return (struct need){
            with_kernel(ctx, first),
            "runtime-kernel",
            formatted(ctx, "/operators%s", pointer_step(ctx, name)),
            formatted(ctx, "has no kernel for %s at opset %lld", kernel_text(ctx, first), strtoll(second, NULL, 10)),
            kernel_text(ctx, first),
            "export it in another dtype or opset, or declare an operator that a library of your own adds"};
    if (starts_with_word(line, "name", 4))
        return (struct need){{0},
                             "runtime-name",
                             "",
                             formatted(ctx, "does not take two nodes that are both called \"%s\"", first),
                             .fix = "give each node a name of its own, or none"};
    if (starts_with_word(line, "value", 5))
        return (struct need){{0},
                             "runtime-dtype",
                             "",
                             formatted(ctx, "has no tensors of %s, which \"%s\" is", name, second),
                             .fix = "pass the real and imaginary parts as a last axis of size 2"};
    if (starts_with_word(line, "operand", 7))
        return (struct need){
            {0},
            "runtime-operand",
            "",
            formatted(ctx, "reads the constant \"%s\" of %s as it loads, and cannot where that is external data",
                      second, name),
            .fix = "save it again with a size_threshold that keeps such tensors in the model's file"};
    return (struct need){{0},
                         "runtime-branch",
                         "",
                         formatted(ctx, "infers the shapes of every branch as it loads, and would stop at %s", first),
                         .fix = "mend the branch, even if it is never taken"};
}

/* ---- Runtimes ---- */

/* Sets the words for it. Returns no release for the graph alone. */
static struct releases runtime_named(struct context *ctx, const char *runtime, const char **words)
{
    int last = runtime_first_release + runtime_release_count - 1, release = last;
    *words = formatted(ctx, "ONNX Runtime, from 1.%d to 1.%d and with any provider,", runtime_first_release, last);
    if (!runtime)
        return (struct releases){all_releases(), all_releases()};
    const char *name = scratch_string(ctx, runtime, strcspn(runtime, ":")), *version = runtime + strlen(name);
    bool cpu = !strcasecmp(name, "onnxruntime-cpu"), cuda = !strcasecmp(name, "onnxruntime-cuda");
    if (!strcasecmp(runtime, "onnx"))
        return (struct releases){0};
    if (!cpu && !cuda)
        fail(ctx,
             "unknown runtime \"%.80s\"; expected onnxruntime-cpu or onnxruntime-cuda, with or without a release such "
             "as :1.%d, or onnx",
             runtime, last);
    char *end = NULL;
    if (*version && !strncmp(version, ":1.", 3))
        release = (int)strtol(version + 3, &end, 10);
    if (*version && (!end || end[strspn(end, ".0123456789")] || release < runtime_first_release || release > last))
        fail(ctx, "the release \"%.80s\" is not known; those from 1.%d to 1.%d are", version + 1, runtime_first_release,
             last);
    *words = formatted(ctx, "ONNX Runtime 1.%d %s", release, cpu ? "on the CPU" : "with CUDA");
    uint64_t bit = (uint64_t)1 << (release - runtime_first_release);
    return (struct releases){cpu ? bit : 0, cuda ? bit : 0};
}

/* "1.23 or later", or "1.17 to 1.20, 1.24 to 1.25". */
static const char *releases_text(struct context *ctx, uint64_t releases)
{
    struct text text = {.ctx = ctx};
    for (int first = 0, end = 0; first < runtime_release_count; first = end + 1) {
        for (end = first; releases >> end & 1;)
            end++;
        if (end > first)
            text_printf(&text, "%s1.%d", text.size ? ", " : "", runtime_first_release + first);
        if (end == runtime_release_count)
            text_put(&text, " or later");
        else if (end > first + 1)
            text_printf(&text, " to 1.%d", runtime_first_release + end - 1);
    }
    return text_end(&text);
}

/* The first need in the way of the CPU says why. */
static const char *needs_text(struct context *ctx, struct releases met_by, const struct need *needs, size_t count)
{
    const char *text = formatted(ctx, "ONNX Runtime %s", releases_text(ctx, met_by.cuda));
    if (met_by.cpu && met_by.cpu != met_by.cuda)
        return formatted(ctx, "%s; on the CPU, %s", text, releases_text(ctx, met_by.cpu));
    uint64_t cpu = met_by.cuda;
    for (size_t i = 0; !met_by.cpu && i < count; i++)
        if (!(cpu &= needs[i].met_by.cpu))
            return formatted(ctx, "%s with CUDA; no CPU kernel for %s", text, needs[i].kernel);
    return text;
}

static void check_data(struct context *ctx, const char *line, const struct model_file *file, struct releases asked,
                       finding_vector *findings)
{
    enum { FIRST_TO_REFUSE_LINKS = 24 };
    const char *name = next_word(next_word(line));
    size_t before = findings->count;
    bool seen = folder_is_seen(ctx, file);
    check_beside(ctx, line, file, seen, "external data", "ONNX Runtime", findings);
    if (seen && findings->count == before &&
        (asked.cpu | asked.cuda) >> (FIRST_TO_REFUSE_LINKS - runtime_first_release) && links_away(ctx, file, name))
        PUSH(ctx, findings,
             {NO, "external-data", .path = formatted(ctx, "/files%s", pointer_step(ctx, name)),
              .reason = formatted(ctx,
                                  "the external data \"%s\" is a link that leads out of the model's folder, which ONNX "
                                  "Runtime refuses from 1.%d",
                                  name, FIRST_TO_REFUSE_LINKS),
              .fix = "copy the file there in place of the link"});
}

static void doubt_form(struct context *ctx, const char *line, const char *who, struct releases asked,
                       finding_vector *findings)
{
    struct need need = read_need(ctx, line);
    if (!any(both(asked, need.met_by)))
        PUSH(ctx, findings,
             {UNKNOWN, need.rule, .path = need.path, .fix = "ask about the model's file at fixed sizes",
              .reason = formatted(ctx, "%s %s, which some sizes of the inputs call for", who, need.lack)});
}

static const char *judge(struct context *ctx, const name_vector *lines, const char *runtime,
                         const struct model_file *file, finding_vector *findings)
{
    const char *who;
    struct releases asked = runtime_named(ctx, runtime, &who), met_by = {all_releases(), all_releases()};
    if (!any(asked))
        return NULL;
    VECTOR(struct need) needs = {0};
    bool imports = false, each_is_met = true;
    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        imports |= starts_with_word(line, "opset", 5);
        if (starts_with_word(line, "data", 4))
            check_data(ctx, line, file, asked, findings);
        else if (starts_with_word(line, "maybe", 5))
            doubt_form(ctx, next_word(line), who, asked, findings);
        else if (runtime || !starts_with_word(line, "node", 4) || !strstr(line, " ? ?"))
            PUSH(ctx, &needs, read_need(ctx, line));
    }
    if (lines->count && !imports)
        PUSH(ctx, &needs, version_need(0, "/opsets", "takes no model that imports no opset"));
    FOR_EACH (const struct need, need, &needs) {
        met_by = both(met_by, need->met_by);
        each_is_met &= any(both(asked, need->met_by));
        if (!any(both(asked, need->met_by)))
            PUSH(ctx, findings,
                 {runtime ? NO : UNKNOWN, need->rule, .path = need->path,
                  .reason = formatted(ctx, "%s %s", who, need->lack), .fix = need->fix});
    }
    if (each_is_met && !any(met_by))
        PUSH(ctx, findings,
             {UNKNOWN, "runtime-version", .path = "", .reason = "no one release of ONNX Runtime has all that it needs",
              .fix = "ask with a runtime to see what that lacks"});
    return any(met_by) && met_by.cpu != all_releases() ? needs_text(ctx, met_by, needs.items, needs.count) : NULL;
}

const struct loader onnx_loader = {onnx_list_needs, judge};
