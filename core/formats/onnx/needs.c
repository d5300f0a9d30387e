/* formats/onnx/needs.c: what a graph's nodes need of a runtime. */
#include "formats/onnx/loading.h"

#include "base/sort.h"
#include "base/text.h"
#include "graph/step.h"
#include "graph/walk.h"
#include "ops/sets.h"
#include "types/map.h"

#include <ctype.h>
#include <stdlib.h>

/* ---- Forms of a node that a kernel may refuse ---- */

static const struct value *attribute_of(const struct node *node, const char *name)
{
    const struct argument *argument = node_argument(node, SIZE_MAX, name);
    return argument && argument->constant ? argument->constant : &value_none;
}

static bool is_set(const struct node *node, const char *name)
{
    return attribute_of(node, name)->kind == VALUE_INT && !dim_is(attribute_of(node, name)->integer, 0);
}

static bool has_form(struct context *ctx, const struct node *node, const char *form)
{
    size_t size = strcspn(form, "!");
    if (form[size])
        return is_set(node, scratch_string(ctx, form, size));
    bool lacks = starts_with(form, "no_");
    const char *operand = lacks ? form + strlen("no_") : form, *number = strchr(operand, '_');
    if (!number || !isdigit(number[1]))
        return node_argument(node, SIZE_MAX, form);
    size_t index = strtoul(number + 1, NULL, 10);
    return lacks != (*operand == 'i' ? index < node->argument_count && node->arguments[index].variable
                                     : index < node->output_count && node->outputs[index]);
}

/* The forms of the node that the table knows. `known` keeps those of each operator. */
static name_vector forms_of(struct context *ctx, const struct node *node, struct table *known)
{
    name_vector forms = {0};
    if (!node->domain)
        return forms;
    const char *op = node_operator(ctx, node);
    const name_vector *all = table_get_name(ctx, known, op);
    if (!all) {
        name_vector found = onnx_forms_of(ctx, op);
        table_put_name(ctx, known, op, all = scratch_copy(ctx, &found, sizeof found));
    }
    for (size_t i = 0; i < all->count; i++)
        if (has_form(ctx, node, strchr(all->items[i], '+') + 1))
            PUSH(ctx, &forms, all->items[i]);
    return forms;
}

/* ---- Branches, as ONNX's own inference sees them: with no names of sizes, and no contents but those of constants ----
 */

/* The operators whose misfits it reports. It lets those of Reshape, Gather and Conv pass. */
static const char strict_operators[] =
    " Add And Concat Div Einsum Equal Gemm Greater GreaterOrEqual Less LessOrEqual MatMul "
    "Max Mean Min Mod Mul Or Pow Squeeze Sub Sum Transpose Unsqueeze Where Xor ";

static struct dim nameless(struct context *ctx, __attribute__((unused)) struct dim dim,
                           __attribute__((unused)) void *state)
{
    return dim_fresh(ctx, RANGE_ANY_SIZE);
}

static const struct value *blurred(struct context *ctx, const struct value *value)
{
    struct value *copy = value_copy(ctx, *value);
    if (value->kind == VALUE_TENSOR) {
        copy->integers = NULL;
        copy->reals = NULL;
        copy->positions = NULL;
    }
    return value_change_dims(ctx, copy, nameless, NULL);
}

static void apply_blurred(struct step *step)
{
    if (!strcmp(step->node->op, "If") && step->count == 1)
        step->arguments =
            scratch_copy(step->ctx, (const struct value *[]){blurred(step->ctx, step->arguments[0])}, sizeof(void *));
    step->operation = step->operation->row;
    step->operation->apply(step);
    for (size_t i = 0; strcmp(step->node->op, "Constant") != 0 && i < step->outputs.count; i++)
        step->outputs.items[i] = blurred(step->ctx, step->outputs.items[i]);
}

static const struct operation *find_blurred(struct context *ctx, const struct node *node)
{
    const struct operation *exact = onnx_operators.find(ctx, node);
    return exact ? scratch_copy(ctx, &(struct operation){exact->name, NULL, apply_blurred, exact}, sizeof *exact)
                 : NULL;
}

static struct dim unknown_size(__attribute__((unused)) struct context *ctx, __attribute__((unused)) struct dim dim,
                               __attribute__((unused)) void *state)
{
    return dim_unknown();
}

static void add_branch_needs(struct context *ctx, struct program *program)
{
    static const struct operator_set blurring = {"onnx", find_blurred, .optional_outputs = true};
    struct program seen = *program;
    seen.operators = &blurring;
    const variable_vector *variables = &program->graph.inputs;
    struct walk_input *inputs = NEW(ctx, struct walk_input, variables->count + program->defaults.count);
    for (size_t i = 0; i < variables->count; i++) {
        const struct type *type = variables->items[i]->declared;
        inputs[i] = (struct walk_input){type ? type_substitute(ctx, type, unknown_size, NULL) : type_plain(KIND_ANY),
                                        dim_unknown(), dim_unknown()};
    }
    for (size_t i = 0; i < program->defaults.count; i++)
        inputs[variables->count + i] =
            (struct walk_input){value_type(ctx, program->defaults.items[i].value), dim_unknown(), dim_of(1)};
    finding_vector findings = walk_cases(ctx, &seen, &(struct walk_options){inputs}).items[0].findings;
    for (size_t i = 0; i < findings.count; i++) {
        struct finding finding = findings.items[i];
        if (strcmp(finding.rule, RULE_DATA_BRANCH) != 0 ||
            !strstr(strict_operators, formatted(ctx, " %s ", finding.op)))
            continue;
        finding.reason = strstr(finding.reason, ": ") + 2;
        PUSH(ctx, &program->needs, formatted(ctx, "branch %s", finding_text(ctx, &finding)));
    }
}

void onnx_add_name_need(struct context *ctx, name_vector *needs, const struct graph *graph)
{
    struct table labels = {0};
    table_reserve(ctx, &labels, graph->nodes.count);
    FOR_EACH (const struct node, node, &graph->nodes) {
        if (node->label && strcmp(node->op, "Constant") != 0 && table_put_name(ctx, &labels, node->label, node)) {
            PUSH(ctx, needs, formatted(ctx, "name %.200s", node->label));
            return;
        }
    }
}

static void add_dtype_needs(struct context *ctx, name_vector *needs, const variable_vector *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        const struct variable *variable = variables->items[i];
        const struct type *type = variable->declared;
        while (type && type->kind != KIND_TENSOR)
            type = type->count ? type->parts[type->count - 1] : NULL;
        enum dtype dtype = type ? type->tensor.dtype : held_dtype(variable->value);
        if (dtype && dtype_category(dtype) == CATEGORY_COMPLEX)
            PUSH(ctx, needs, formatted(ctx, "value %s %.200s", dtype_name(dtype), variable->name));
    }
}

void onnx_add_graph_needs(struct context *ctx, struct program *program, const struct graph *const *graphs, size_t count)
{
    bool branches = false;
    struct table listed = {0}, known = {0};
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (const struct node, node, &graphs[i]->nodes) {
            name_vector forms = forms_of(ctx, node, &known);
            for (size_t at = 0; at < forms.count; at++)
                if (!table_put_name(ctx, &listed, forms.items[at], node))
                    PUSH(ctx, &program->needs,
                         formatted(ctx, "node %s %d - -", forms.items[at], node->version ? node->version : 1));
            branches |= !strcmp(node->op, "If");
        }
    }
    add_dtype_needs(ctx, &program->needs, &program->graph.inputs);
    add_dtype_needs(ctx, &program->needs, &program->graph.outputs);
    if (branches)
        add_branch_needs(ctx, program);
}

/* ---- Kernels ---- */

static void write_dtypes(struct text *out, const uint8_t *dtypes, size_t count)
{
    while (count > 1 && !dtypes[count - 1])
        count--;
    for (size_t i = 0; i < count; i++) {
        text_char(out, i ? ',' : ' ');
        text_put(out, dtypes[i] ? dtype_name_in((enum dtype)dtypes[i], NAMING_SHORT) : "-");
    }
}

/* An operator with no rule has `?` for its dtypes. */
static const char *kernel_need(struct context *ctx, const struct operator_use *use, const char *form)
{
    struct text need = {.ctx = ctx};
    text_put(&need, form && ends_with(form, "?") ? "maybe node " : "node ");
    text_put(&need, node_operator(ctx, use->node));
    if (form)
        text_printf(&need, "+%.*s", (int)strcspn(form, "?"), form);
    text_char(&need, ' ');
    text_int(&need, use->node->version ? use->node->version : 1);
    if (use->has_rule) {
        write_dtypes(&need, use->inputs, USE_INPUTS);
        write_dtypes(&need, use->outputs, USE_OUTPUTS);
    } else {
        text_put(&need, " ? ?");
    }
    return text_end(&need);
}

name_vector onnx_list_needs(struct context *ctx, const struct program *program, const use_vector *uses)
{
    name_vector needs = {0};
    struct table listed = {0};
    for (size_t i = 0; i < program->needs.count; i++)
        PUSH(ctx, &needs, program->needs.items[i]);
    for (size_t i = 0; i < uses->count; i++) {
        const struct operator_use *use = uses->items[i];
        /* The runtime makes an initializer of a Constant, if it has the dtype. */
        if (!strcmp(use->node->op, "Constant") && dtype_category(*use->outputs) != CATEGORY_COMPLEX)
            continue;
        for (int with_form = 0; with_form <= (use->form != NULL); with_form++) {
            const char *need = kernel_need(ctx, use, with_form ? use->form : NULL);
            if (!table_put_name(ctx, &listed, need, use) && !onnx_always_loads(ctx, need))
                PUSH(ctx, &needs, need);
        }
    }
    if (needs.items)
        sort_names(needs.items + program->needs.count, needs.count - program->needs.count);
    return needs;
}
