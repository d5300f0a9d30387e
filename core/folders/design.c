/* folders/design.c: reading config.json, and choosing by its `model_type` and `architectures`. */
#include "folders/design.h"

#include "base/suggest.h"
#include "folders/names.h"
#include "folders/quantization.h"

#include <ctype.h>

enum { LONGEST_INTEGER = 18 };

/* ---- Reading ---- */

/* Python's three words for floats, and integers past 64 bits, become floats that JSON has. */
static struct text as_plain_json(struct context *ctx, const char *text, size_t size)
{
    struct text out = {.ctx = ctx};
    for (const char *at = text, *end = text + size; at < end;) {
        size_t word = starts_with(at, "Infinity") ? 8 : starts_with(at, "NaN") && (at == text || at[-1] != '-') ? 3 : 0;
        size_t digits = strspn(at, "0123456789"), span = digits ? strspn(at, "0123456789.eE+-") : 1;
        if (*at == '"') {
            while (at + span < end && at[span] != '"')
                span += at[span] == '\\' && at + span + 1 < end ? 2 : 1;
            span += at + span < end;
        }
        text_add(&out, word ? "1e308" : at, word ? 5 : span);
        text_put(&out, digits > LONGEST_INTEGER && digits == span ? ".0" : "");
        at += word ? word : span;
    }
    return out;
}

struct config_reading {
    const struct source *source;
    json_t *config;
};

static void read_config(struct context *ctx, void *argument)
{
    struct config_reading *reading = argument;
    if (reading->source->size > MAX_JSON / 8)
        fail_limit(ctx, LIMIT_JSON);
    struct file file = source_whole(ctx, reading->source);
    earn(ctx, file.size);
    struct text text = as_plain_json(ctx, scratch_string(ctx, file.bytes, file.size), file.size);
    reading->config = json_parse_with_repeats(ctx, text_end(&text), text.size, "the file");
    if (!json_is_object(reading->config))
        fail(ctx, "the file is no JSON object");
}

json_t *config_read(struct context *ctx, const struct source *source, const char *path)
{
    struct config_reading reading = {source};
    with_path(ctx, path, read_config, &reading);
    return reading.config;
}

/* ---- Choosing ---- */

static const char *const TEMPLATE_FIX = "describe its weights in a template, and give that with --template";

/* Types with names that are merely near, such as falcon and falcon_h1, are different models. */
static bool differ_only_in_spelling(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_. ");
        b += strspn(b, "-_. ");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

static struct finding unknown_type(struct context *ctx, const char *type)
{
    struct finding found = {UNKNOWN, "type-unknown", .path = "/config/model_type", .fix = TEMPLATE_FIX,
                            .reason = "config.json has no model_type, so it is not one that transformers wrote"};
    if (!type)
        return found;
    found.reason = formatted(ctx, "the model type \"%.80s\" is not recorded", type);
    name_vector known = architecture_names(ctx);
    for (size_t i = 0; strlen(type) <= MAX_NAME && i < known.count; i++)
        if (differ_only_in_spelling(type, known.items[i]))
            found.fix = formatted(ctx, "if it is transformers' \"%s\", spell it so", known.items[i]);
    return found;
}

static struct finding unknown_class(struct context *ctx, const struct architecture *architecture, const char *name)
{
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (size_t i = 0; i < architecture->classes.count; i++)
        suggest_offer(&nearest, architecture->classes.items[i]->name);
    return (struct finding){UNKNOWN, "class-unknown", .path = "/config/architectures",
                            .fix = architecture->is_template ? NULL : TEMPLATE_FIX,
                            .reason = formatted(ctx, "the class \"%.80s\" is not %s%s%s", name,
                                                architecture->is_template ? "in the template" : "recorded for ",
                                                architecture->is_template ? "" : architecture->name,
                                                suggest_phrase(ctx, &nearest))};
}

/* Code for a tokenizer or a processor has no say in the weights. */
static bool names_remote_code(json_t *config)
{
    json_t *map = json_object_get(config, "auto_map");
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at))
        if (starts_with(json_object_iter_key(at), "AutoModel") || !strcmp(json_object_iter_key(at), "AutoConfig"))
            return true;
    return false;
}

struct design design_of(struct context *ctx, json_t *config, const struct architecture *template,
                        finding_vector *findings)
{
    const char *type = string_in(config, "model_type");
    const char *class_name = json_string_value(json_array_get(json_object_get(config, "architectures"), 0));
    const struct architecture *architecture = template ? template : type ? architecture_named(ctx, type) : NULL;
    struct design design = {config, .has_remote_code = !template && names_remote_code(config)};
    if (!architecture) {
        PUSH(ctx, findings, unknown_type(ctx, type));
        return design;
    }
    if (!template && json_object_get(config, "configuration_files")) {
        PUSH(ctx, findings,
             {UNKNOWN, "config-unknown", .path = "/config/configuration_files",
              .reason = "config.json hands over to other files, by the version of transformers"});
        return design;
    }
    if (design.has_remote_code)
        PUSH(ctx, findings,
             {UNKNOWN, "remote-code", .path = "/config/auto_map",
              .reason = formatted(
                  ctx, "config.json names code of its own, which may want other weights than transformers' %s", type),
              .fix = "if it is loaded without trust_remote_code, waive this"});
    if (architecture->classes.count && class_name) {
        if (!(design.model_class = architecture_class(architecture, class_name))) {
            PUSH(ctx, findings, unknown_class(ctx, architecture, class_name));
            return design;
        }
    } else if (architecture->classes.count) {
        design.model_class = architecture->classes.items[0];
        PUSH(ctx, findings,
             {YES, "class-assumed", .path = "/config/architectures",
              .reason =
                  formatted(ctx, "it is loaded as %s, since config.json names no class", design.model_class->name)});
    }
    design.architecture = architecture;
    return design;
}

/* ---- Drawing ---- */

static struct blueprint *draw(struct evaluator evaluator, const struct design *design)
{
    struct blueprint *blueprint = blueprint_draw(evaluator, design->model_class);
    if (!design->architecture->is_template)
        blueprint_add_part(blueprint, "transformers", "", NULL, NULL);
    return blueprint;
}

finding_vector settings_obstacles(struct context *ctx, const struct architecture *shared, json_t *settings,
                                  const char *part, const char *reader)
{
    struct architecture named = {reader, .shared = shared};
    struct blueprint *blueprint = blueprint_draw((struct evaluator){ctx, &named, settings}, NULL);
    blueprint->obstacles = NEW(ctx, finding_vector, 1);
    blueprint_add_part(blueprint, part, "", NULL, NULL);
    return *blueprint->obstacles;
}

struct blueprint *design_plain(struct context *ctx, const struct design *design)
{
    return draw((struct evaluator){ctx, design->architecture, design->config}, design);
}

struct blueprint *design_draw(struct context *ctx, const struct design *design, const char *key, struct datum value)
{
    struct blueprint *blueprint =
        draw((struct evaluator){ctx, design->architecture, design->config, key, value}, design);
    blueprint_quantize(blueprint);
    return blueprint;
}
