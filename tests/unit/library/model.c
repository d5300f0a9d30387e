/* tests/unit/library/model.c: models and their reports, through the public header alone. */
#include "shaped/shaped.h"

#include <criterion/criterion.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define EXAMPLE(name) "docs/examples/" name
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WITH(...) (&(shaped_options){sizeof(shaped_options), __VA_ARGS__})

static shaped_context *context;
static const shaped_report *report;
static shaped_model *models[8];
static size_t model_count;

static void start(void)
{
    context = shaped_context_new();
}

static void finish(void)
{
    while (model_count)
        shaped_model_free(models[--model_count]);
    shaped_context_free(context);
}

TestSuite(library_model, .init = start, .fini = finish);

static shaped_model *kept(shaped_model *model)
{
    cr_assert_not_null(model, "%s", shaped_error(context).message);
    return models[model_count++] = model;
}

static shaped_model *opened(const char *path)
{
    return kept(shaped_model_open(context, path));
}

static void assert_failed(shaped_verdict verdict, const char *part)
{
    cr_assert_eq(verdict, SHAPED_FAILED);
    cr_assert(strstr(shaped_error(context).message, part), "%s", shaped_error(context).message);
}

static void assert_refused(shaped_verdict verdict, const char *rule)
{
    cr_assert_eq(verdict, SHAPED_NO, "%s", report->answer.body);
    cr_assert_str_eq(report->findings[0]->rule, rule);
}

/* ---- A store that has one folder, "model", with files from the examples ---- */

struct shelf {
    const char *const *names;
    char bytes[2][16 << 10];
    size_t sizes[2];
    size_t calls, failing_call; /* from 1; 0 if none fails */
};

static void fill_shelf(struct shelf *shelf, const char *folder, const char *const *names)
{
    *shelf = (struct shelf){names};
    for (size_t i = 0; names[i]; i++) {
        char path[200];
        snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        FILE *file = fopen(path, "rb");
        cr_assert_not_null(file);
        shelf->sizes[i] = fread(shelf->bytes[i], 1, sizeof shelf->bytes[i], file);
        fclose(file);
        cr_assert_lt(shelf->sizes[i], sizeof shelf->bytes[i]);
    }
}

static int place_of(const struct shelf *shelf, const char *path)
{
    for (int i = 0; shelf->names[i] && !strncmp(path, "model/", strlen("model/")); i++)
        if (!strcmp(path + strlen("model/"), shelf->names[i]))
            return i;
    return -1;
}

static const char *count_call(struct shelf *shelf)
{
    return ++shelf->calls == shelf->failing_call ? "the shelf fell" : NULL;
}

static const char *look(void *user, const char *path, shaped_path_kind *kind, uint64_t *size)
{
    struct shelf *shelf = user;
    int place = place_of(shelf, path);
    *kind = place >= 0 ? SHAPED_PATH_FILE : !strcmp(path, "model") ? SHAPED_PATH_FOLDER : SHAPED_PATH_MISSING;
    *size = place >= 0 ? shelf->sizes[place] : 0;
    return count_call(shelf);
}

static const char *read_at(void *user, const char *path, uint64_t offset, void *into, size_t size)
{
    struct shelf *shelf = user;
    int place = place_of(shelf, path);
    if (place < 0 || offset + size > shelf->sizes[place])
        abort();
    memcpy(into, shelf->bytes[place] + offset, size);
    return count_call(shelf);
}

static const char *list(void *user, __attribute__((unused)) const char *folder, const char *const **names)
{
    *names = ((struct shelf *)user)->names;
    return count_call(user);
}

static shaped_model *shelved(struct shelf *shelf)
{
    return kept(
        shaped_model_from_store(context, &(shaped_store){sizeof(shaped_store), shelf, look, read_at, list}, "model"));
}

/* ---- Tests ---- */

Test(library_model, the_version_macros_agree)
{
    char text[32];
    snprintf(text, sizeof text, "%d.%d.%d", SHAPED_VERSION_MAJOR, SHAPED_VERSION_MINOR, SHAPED_VERSION_PATCH);
    cr_assert_str_eq(text, SHAPED_VERSION_TEXT);
    cr_assert_str_eq(text, shaped_version());
}

Test(library_model, verify_finds_and_waives)
{
    shaped_model *traced = opened(EXAMPLE("exports/traced.onnx"));
    assert_refused(shaped_verify(context, traced, NULL, &report), "declared-dynamic");
    cr_assert_str_eq(report->findings[0]->path, "/dimensions/batch");
    cr_assert(strstr(report->text, report->findings[0]->fix));
    cr_assert_eq(shaped_verify(context, traced, WITH(.dims = LIST("batch=1")), NULL), SHAPED_YES);
    cr_assert_eq(shaped_verify(context, traced, WITH(.waive = LIST("declared-dynamic")), &report), SHAPED_YES);
    cr_assert(!report->finding_count && report->note_count == 1 && report->notes[0]->waived);
}

Test(library_model, fits_takes_types)
{
    shaped_model *net = opened(EXAMPLE("exports/net.onnx"));
    const shaped_type *good = shaped_parse_type(context, "f32[5,3,4,4]"), *bad = shaped_parse_type(context, "f32[5]");
    cr_assert_eq(shaped_fits(context, net, LIST("image"), &good, 1, NULL, NULL), SHAPED_YES);
    cr_assert_str_eq(shaped_report_value(context, "/outputs/0/text"), "f32[5,2]");
    assert_refused(shaped_fits(context, net, LIST("image"), &bad, 1, NULL, &report), "input-rank");
}

Test(library_model, compat_joins_a_path_and_bytes)
{
    struct shelf shelf;
    fill_shelf(&shelf, EXAMPLE("exports"), LIST("wider.onnx"));
    shaped_model *wider = kept(shaped_model_from_bytes(context, shelf.bytes[0], shelf.sizes[0]));
    assert_refused(shaped_compat(context, opened(EXAMPLE("exports/net.onnx")), wider, NULL, &report), "output-size");
    cr_assert_str_eq(report->findings[0]->found, "f32[batch,3]");
    cr_assert_eq(shaped_compat(context, wider, wider, NULL, NULL), SHAPED_YES);
}

Test(library_model, cost_holds_to_a_budget)
{
    shaped_model *net = opened(EXAMPLE("exports/net.onnx"));
    cr_assert_eq(shaped_cost(context, net, WITH(.dims = LIST("batch=8"), .budget = 2000), NULL), SHAPED_YES);
    cr_assert_str_eq(shaped_report_value(context, "/flops"), "1536");
    assert_refused(shaped_cost(context, net, WITH(.dims = LIST("batch=8"), .budget = 1999), &report), "budget");
}

Test(library_model, weights_take_their_options)
{
    shaped_model *llama = opened(EXAMPLE("folders/llama")), *own = opened(EXAMPLE("folders/own"));
    cr_assert_eq(shaped_verify(context, llama, WITH(.tensor_parallel = 2), NULL), SHAPED_YES);
    assert_refused(shaped_verify(context, llama, WITH(.tensor_parallel = 3), &report), "tensor-parallel");

    struct shelf shelf;
    fill_shelf(&shelf, EXAMPLE("folders"), LIST("own.txt"));
    cr_assert_eq(shaped_verify(context, own, NULL, NULL), SHAPED_UNKNOWN);
    cr_assert_eq(shaped_verify(context, own, WITH(.template_text = shelf.bytes[0]), NULL), SHAPED_YES);
    cr_assert_eq(shaped_compat(context, opened(EXAMPLE("training.ckpt#state_dict")),
                               opened(EXAMPLE("released.safetensors")), NULL, NULL),
                 SHAPED_YES);
}

Test(library_model, an_adapters_base_may_be_in_another_store)
{
    struct shelf shelf;
    fill_shelf(&shelf, EXAMPLE("folders/llama"), LIST("config.json", "model.safetensors"));
    shaped_model *adapter = opened(EXAMPLE("folders/adapter")),
                 *bases[] = {opened(EXAMPLE("folders/llama")), shelved(&shelf)};
    for (size_t i = 0; i < 2; i++)
        assert_refused(shaped_verify(context, adapter, WITH(.base = bases[i]), &report), "adapter-dropped");
    assert_failed(shaped_compat(context, adapter, adapter, WITH(.base = bases[0]), NULL), "takes a base");
}

Test(library_model, a_function_can_be_chosen)
{
    shaped_model *model = opened(EXAMPLE("coreml/two-functions.mlmodel"));
    const shaped_type *frame = shaped_parse_type(context, "f32[1,1,5]");
    cr_assert_eq(shaped_fits(context, model, LIST("frames"), &frame, 1, NULL, NULL), SHAPED_NO);
    cr_assert_eq(shaped_fits(context, model, LIST("frames"), &frame, 1, WITH(.function = "extend"), NULL), SHAPED_YES);
}

Test(library_model, no_answer_rests_on_a_call_that_failed)
{
    struct shelf shelf;
    fill_shelf(&shelf, EXAMPLE("folders/resized"), LIST("config.json", "model.safetensors"));
    shaped_model *model = shelved(&shelf);
    shelf.calls = 0;
    assert_refused(shaped_verify(context, model, NULL, &report), "weight-shape");
    for (shelf.failing_call = shelf.calls; shelf.failing_call; shelf.failing_call--) {
        shelf.calls = 0;
        assert_failed(shaped_verify(context, model, NULL, NULL), "the shelf fell");
        cr_assert_eq(shelf.calls, shelf.failing_call);
    }
}

Test(library_model, options_may_be_older_or_newer)
{
    shaped_model *traced = opened(EXAMPLE("exports/traced.onnx"));
    shaped_options older = {offsetof(shaped_options, waive), .dims = LIST("batch=1"), .runtime = "not read"};
    cr_assert_eq(shaped_verify(context, traced, &older, NULL), SHAPED_YES);

    struct {
        shaped_options known;
        uint64_t added;
    } newer = {{sizeof newer, .dims = older.dims}};
    cr_assert_eq(shaped_verify(context, traced, &newer.known, NULL), SHAPED_YES);
    newer.added = 1;
    cr_assert_eq(shaped_verify(context, traced, &newer.known, NULL), SHAPED_FAILED);
    cr_assert_eq(shaped_verify(context, traced, &(shaped_options){0}, NULL), SHAPED_FAILED);
}

Test(library_model, a_failure_is_kept_and_reported)
{
    assert_failed(shaped_verify(context, shaped_model_open(context, "missing.onnx"), NULL, &report), "missing.onnx");
    cr_assert(report->answer.status == 400 && !report->text);
    cr_assert_null(shaped_model_from_bytes(context, "no model", 8));
    assert_failed(shaped_verify(context, opened(EXAMPLE("exports/net.onnx")), WITH(.solve = "batch"), NULL), "solve");
}
