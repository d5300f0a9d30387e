/* folders/adapter_targets.c: PEFT's rules for matching names, each with the pattern that it builds for one. */
#include "folders/adapter_targets.h"

#include "folders/names.h"

#include <stdlib.h>
#include <strings.h>

enum { USUAL_RANK = 8, FOLLOWED_MINOR_RELEASE = 18 };

/* The heads that PEFT saves whole for a task. */
static const struct {
    const char *task, *heads[2];
} task_heads[] = {
    {"SEQ_CLS", {"classifier", "score"}},
    {"TOKEN_CLS", {"classifier", "score"}},
    {"QUESTION_ANS", {"qa_outputs"}},
};

/* A string, or the strings of a list. */
static name_vector strings_of(struct context *ctx, json_t *value)
{
    name_vector strings = {0};
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const char *string = json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        if (string)
            PUSH(ctx, &strings, string);
    }
    return strings;
}

struct adapter_targets adapter_targets_of(struct context *ctx, json_t *config)
{
    struct adapter_targets targets = {config, strings_of(ctx, json_object_get(config, "modules_to_save")), .ctx = ctx};
    const char *task = string_in(config, "task_type");
    for (size_t i = 0; task && i < COUNT(task_heads); i++)
        for (size_t k = 0; !strcmp(task, task_heads[i].task) && k < 2 && task_heads[i].heads[k]; k++)
            PUSH(ctx, &targets.saved, task_heads[i].heads[k]);
    json_t *alphas = json_object_get(config, "alpha_pattern");
    for (void *at = json_object_iter(alphas); at; at = json_object_iter_next(alphas, at))
        if (!pattern_compile(ctx, json_object_iter_key(at)))
            targets.unreadable = json_object_iter_key(at);
    return targets;
}

/* `form` has a %s for the config's text. Both must stay where they are. */
static bool matches(struct adapter_targets *targets, const char *form, const char *text, const char *name,
                    struct pattern_match *match)
{
    struct context *ctx = targets->ctx;
    const char *key[] = {form, text};
    struct pattern *pattern = table_get(ctx, &targets->patterns, key, sizeof key);
    if (!pattern && !targets->unreadable) {
        if ((pattern = pattern_compile(ctx, formatted(ctx, form, text))))
            table_put(ctx, &targets->patterns, scratch_copy(ctx, key, sizeof key), sizeof key, pattern);
        else
            targets->unreadable = text;
    }
    return pattern && pattern_find(ctx, pattern, name, PATTERN_START, match);
}

/* A string is a pattern for the whole name, and a list holds names or their last steps. */
static bool is_listed(struct adapter_targets *targets, json_t *list, const char *name)
{
    if (json_is_string(list))
        return matches(targets, "(?:%s)$", json_string_value(list), name, NULL);
    spend(targets->ctx, (int64_t)json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        if (name_ends_in(name, json_string_value(json_array_get(list, i))))
            return true;
    return false;
}

static bool is_in_chosen_layer(struct adapter_targets *targets, const char *name)
{
    json_t *chosen = json_object_get(targets->config, "layers_to_transform");
    if (!json_is_integer(chosen) && !json_array_size(chosen))
        return true;
    name_vector lists = strings_of(targets->ctx, json_object_get(targets->config, "layers_pattern"));
    struct pattern_match match;
    bool found = (!lists.count || !*lists.items[0]) && matches(targets, ".*\\.%s\\.(\\d+)\\.", "[^.]*", name, &match);
    for (size_t i = 0; !found && i < lists.count; i++)
        found = matches(targets, ".*\\.%s\\.(\\d+)\\.", lists.items[i], name, &match);
    int64_t layer = found ? strtoll(name + match.group_start, NULL, 10) : -1;
    for (size_t i = 0; found && i < json_array_size(chosen); i++)
        if (json_integer_value(json_array_get(chosen, i)) == layer)
            return true;
    return found && json_is_integer(chosen) && json_integer_value(chosen) == layer;
}

bool adapter_adapts(struct adapter_targets *targets, const struct blueprint *base, const struct wanted_module *module)
{
    json_t *listed = json_object_get(targets->config, "target_modules");
    if (is_listed(targets, json_object_get(targets->config, "exclude_modules"), module->name))
        return false;
    for (size_t i = 0; i < targets->saved.count; i++)
        if (matches(targets, "(^|.*\\.)%s($|\\..*)", targets->saved.items[i], module->name, NULL))
            return false;
    if (json_is_string(listed) && !strcasecmp(json_string_value(listed), "all-linear"))
        return (module->layer == LAYER_LINEAR || module->layer == LAYER_TRANSPOSED) &&
               (!base->head || strcmp(base->head, module->name) != 0);
    for (size_t i = 0; i < json_array_size(listed); i++)
        if (!strcmp(json_string_value(json_array_get(listed, i)), module->name))
            return true;
    return is_listed(targets, listed, module->name) && is_in_chosen_layer(targets, module->name);
}

static bool is_of_later_release(json_t *config)
{
    const char *version = string_in(config, "peft_version"), *dot = version ? strchr(version, '.') : NULL;
    return dot && (strtol(version, NULL, 10) > 0 || strtol(dot + 1, NULL, 10) > FOLLOWED_MINOR_RELEASE);
}

/* Unlike the other rules, this one takes any ending of the name. Later releases take whole steps only. */
enum truth adapter_replaces(const struct adapter_targets *targets, const char *module)
{
    enum truth replaces = NO;
    for (size_t i = 0; i < targets->saved.count; i++)
        if (name_ends_in(module, targets->saved.items[i]))
            return YES;
        else if (ends_with(module, targets->saved.items[i]))
            replaces = is_of_later_release(targets->config) ? UNKNOWN : YES;
    return replaces;
}

struct adapter_rank adapter_rank_of(struct adapter_targets *targets, const char *module)
{
    json_t *ranks = json_object_get(targets->config, "rank_pattern"), *rank = json_object_get(targets->config, "r");
    for (void *at = json_object_iter(ranks); at; at = json_object_iter_next(ranks, at))
        if (matches(targets, "(.*\\.)?(%s)$", json_object_iter_key(at), module, NULL))
            return (struct adapter_rank){json_integer_value(json_object_iter_value(at)),
                                         formatted(targets->ctx, "rank_pattern of %.80s", json_object_iter_key(at))};
    return (struct adapter_rank){rank ? json_integer_value(rank) : USUAL_RANK, "r"};
}
