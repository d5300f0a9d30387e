/* triton/scheduling.c: the rules of the dynamic and the sequence batcher. */
#include "triton/rules.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Triton checks these before a backend can fill in max_batch_size. */
static void check_preferred_sizes(struct context *ctx, struct triton_model *model, const struct pbtxt_value *batcher)
{
    pbtxt_values sizes = pbtxt_members(ctx, batcher, "preferred_batch_size");
    for (size_t i = 0; i < sizes.count; i++) {
        int64_t size = sizes.items[i]->number;
        const char *fix = size > 0 ? formatted(ctx, "max_batch_size: %" PRId64, size) : NULL;
        if (size <= 0 || size > model->listed.max_batch_size)
            triton_report(ctx, model, (struct finding){NO, "batch-size", sizes.items[i]->line, .fix = fix},
                          "the preferred_batch_size %" PRId64 " is not from 1 to max_batch_size, which is %" PRId64,
                          size, model->listed.max_batch_size);
    }
}

/* ---- Queues ---- */

static void check_level(struct context *ctx, struct triton_model *model, const struct pbtxt_value *message,
                        const char *field, const char *subject, int64_t levels)
{
    int64_t level = pbtxt_number(message, field);
    if (levels && (!level || level > levels))
        triton_report(ctx, model,
                      (struct finding){NO, "queue-policy", pbtxt_line(message, field),
                                       .fix = formatted(ctx, "%s: %" PRId64, field, levels)},
                      "%s is %" PRId64 ", which is not from 1 to priority_levels, %" PRId64, subject, level, levels);
}

static void check_undelayed(struct context *ctx, struct triton_model *model, const struct pbtxt_value *policy)
{
    if (pbtxt_number(policy, "default_timeout_microseconds") &&
        !strcmp(pbtxt_string(policy, "timeout_action"), "DELAY"))
        triton_report(
            ctx, model,
            (struct finding){NO, "queue-policy", pbtxt_line(policy, "timeout_action"), .fix = "timeout_action: REJECT"},
            "a queue delays requests that time out, which preserve_ordering does not allow");
}

static void check_queues(struct context *ctx, struct triton_model *model, const struct pbtxt_value *batcher)
{
    int64_t levels = pbtxt_number(batcher, "priority_levels");
    pbtxt_values policies = triton_read_map(ctx, batcher, "priority_queue_policy");
    check_level(ctx, model, batcher, "default_priority_level", "default_priority_level", levels);
    for (size_t i = 0; i < policies.count; i++)
        check_level(ctx, model, policies.items[i], "key", "the level of a priority_queue_policy", levels);
    if (!pbtxt_number(batcher, "preserve_ordering"))
        return;
    if (levels > 1)
        triton_report(ctx, model,
                      (struct finding){NO, "queue-policy", pbtxt_line(batcher, "preserve_ordering"),
                                       .fix = "preserve_ordering: false"},
                      "preserve_ordering allows one priority level, but priority_levels is %" PRId64, levels);
    check_undelayed(ctx, model, pbtxt_member(batcher, "default_queue_policy"));
    for (size_t i = 0; i < policies.count; i++)
        check_undelayed(ctx, model, pbtxt_member(policies.items[i], "value"));
}

/* ---- Sequence controls ---- */

enum { CONTROL_CORRID = 3, CONTROL_KINDS };

static const struct {
    const char *field;
    enum dtype dtype;
} value_pairs[] = {
    {"int32_false_true", DTYPE_INT32},
    {"fp32_false_true", DTYPE_FLOAT32},
    {"bool_false_true", DTYPE_BOOL},
};

enum dtype triton_control_dtype(const struct pbtxt_value *control)
{
    for (size_t i = 0; i < COUNT(value_pairs); i++)
        if (pbtxt_member(control, value_pairs[i].field))
            return value_pairs[i].dtype;
    return triton_read_dtype(control);
}

static void check_control(struct context *ctx, struct triton_model *model, const char *name,
                          const struct pbtxt_value *control)
{
    struct finding finding = {NO, "sequence-control", control->line};
    size_t pairs = 0, values = 0;
    for (size_t i = 0; i < COUNT(value_pairs); i++) {
        size_t count = pbtxt_members(ctx, control, value_pairs[i].field).count;
        pairs += count > 0;
        values += count;
    }
    if (pbtxt_number(control, "kind") != CONTROL_CORRID) {
        finding.fix = "give it one pair, such as fp32_false_true: [ 0, 1 ]";
        if (pairs != 1 || values != 2)
            triton_report(ctx, model, finding,
                          "the control \"%s\" needs one list of 2 values for false and true, but has %zu values in %zu",
                          name, values, pairs);
        return;
    }
    enum dtype dtype = triton_read_dtype(control);
    finding.fix = "give it only data_type: TYPE_UINT64";
    if (pairs)
        triton_report(ctx, model, finding, "the control \"%s\" is a sequence's id, and takes no false and true", name);
    else if (dtype != DTYPE_UINT64 && dtype != DTYPE_INT64 && dtype != DTYPE_UINT32 && dtype != DTYPE_INT32 &&
             dtype != DTYPE_STRING)
        triton_report(ctx, model, finding,
                      "the control \"%s\" is a sequence's id, so it must be an integer of 32 or 64 bits or a string, "
                      "not %s",
                      name, dtype ? dtype_name_in(dtype, NAMING_TRITON) : "without a data_type");
}

static void check_controls(struct context *ctx, struct triton_model *model)
{
    pbtxt_values inputs = triton_sequence_list(ctx, model, "control_input");
    const char *holders[CONTROL_KINDS] = {0};
    struct table seen = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        const char *name = pbtxt_string(inputs.items[i], "name");
        struct finding finding = {NO, "sequence-control", inputs.items[i]->line};
        if (!*name)
            triton_report(ctx, model, finding, "a control_input has no name");
        else if (table_put_name(ctx, &seen, name, name))
            triton_report(ctx, model, finding, "the control_input \"%s\" is listed twice", name);
        pbtxt_values controls = pbtxt_members(ctx, inputs.items[i], "control");
        for (size_t k = 0; k < controls.count; k++) {
            const char **holder = &holders[pbtxt_number(controls.items[k], "kind")];
            if (*holder)
                triton_report(ctx, model, finding, "the controls \"%s\" and \"%s\" are of one kind", *holder, name);
            *holder = name;
            check_control(ctx, model, name, controls.items[k]);
        }
    }
}

/* ---- States ---- */

static void check_initial_state(struct context *ctx, struct triton_model *model, const struct pbtxt_value *state,
                                const struct pbtxt_value *initial)
{
    const char *name = pbtxt_string(state, "input_name");
    struct finding finding = {NO, "sequence-state", initial->line};
    triton_sizes dims = triton_read_sizes(ctx, state, "dims"), first = triton_read_sizes(ctx, initial, "dims");
    if (!*pbtxt_string(initial, "name"))
        triton_report(ctx, model, finding, "the initial_state of \"%s\" has no name", name);
    if (triton_read_dtype(initial) != triton_read_dtype(state))
        triton_report(ctx, model, finding, "the state \"%s\" has the data_type \"%s\", but its initial_state \"%s\"",
                      name, pbtxt_string(state, "data_type"), pbtxt_string(initial, "data_type"));
    if (!triton_sizes_fixed(first) || !triton_sizes_agree(dims, first))
        triton_report(ctx, model, finding, "the initial_state of \"%s\" is %s, but needs fixed sizes that fit %s", name,
                      triton_sizes_text(ctx, first, false), triton_sizes_text(ctx, dims, false));
    if (!pbtxt_member(initial, "zero_data") && !pbtxt_member(initial, "data_file"))
        triton_report(ctx, model, (struct finding){NO, "sequence-state", initial->line, .fix = "zero_data: true"},
                      "the initial_state of \"%s\" has neither zero_data nor data_file", name);
}

static void check_state(struct context *ctx, struct triton_model *model, const struct pbtxt_value *state)
{
    const char *name = pbtxt_string(state, "input_name");
    struct finding finding = {NO, "sequence-state", state->line};
    triton_sizes dims = triton_read_sizes(ctx, state, "dims");
    if (!triton_read_dtype(state))
        triton_report(ctx, model, finding, "the state \"%s\" has no data_type", name);
    for (size_t i = 0; i < dims.count; i++)
        if (dims.items[i] < TRITON_ANY_SIZE)
            triton_report(ctx, model, finding, "the state \"%s\" has the dims %s; only -1 may be negative", name,
                          triton_sizes_text(ctx, dims, false));
    pbtxt_values initial = pbtxt_members(ctx, state, "initial_state");
    if (initial.count > 1)
        triton_report(ctx, model, finding, "the state \"%s\" has %zu initial states, and may have one", name,
                      initial.count);
    else if (initial.count)
        check_initial_state(ctx, model, state, initial.items[0]);
    if (pbtxt_number(state, "use_growable_memory") &&
        (!pbtxt_number(state, "use_same_buffer_for_input_output") || !triton_may_use_gpu(ctx, model)))
        triton_report(ctx, model, finding,
                      "the state \"%s\" has use_growable_memory, which needs use_same_buffer_for_input_output and "
                      "instances on a GPU",
                      name);
    else if (pbtxt_number(state, "use_growable_memory"))
        triton_report(ctx, model, (struct finding){YES, "needs-gpu", state->line},
                      "every instance must be on a GPU, for use_growable_memory");
}

static void check_states(struct context *ctx, struct triton_model *model)
{
    static const char *const fields[] = {"input_name", "output_name"};
    pbtxt_values states = triton_sequence_list(ctx, model, "state");
    struct table seen[COUNT(fields)] = {0};
    for (size_t i = 0; i < states.count; i++) {
        check_state(ctx, model, states.items[i]);
        for (size_t k = 0; k < COUNT(fields); k++) {
            const char *name = pbtxt_string(states.items[i], fields[k]);
            if (table_put_name(ctx, &seen[k], name, name))
                triton_report(ctx, model, (struct finding){NO, "sequence-state", states.items[i]->line},
                              "two states have the %s \"%s\"", fields[k], name);
        }
    }
}

void triton_check_scheduling(struct context *ctx, struct triton_model *model)
{
    const struct pbtxt_value *dynamic = pbtxt_member(model->config, "dynamic_batching");
    const struct pbtxt_value *sequence = pbtxt_member(model->config, "sequence_batching");
    check_preferred_sizes(ctx, model, dynamic);
    check_queues(ctx, model, dynamic);
    check_preferred_sizes(ctx, model, pbtxt_member(sequence, "oldest"));
    check_controls(ctx, model);
    check_states(ctx, model);

    const struct pbtxt_value *use = pbtxt_member(pbtxt_member(sequence, "direct"), "minimum_slot_utilization");
    float share = use && use->string ? strtof(use->string, NULL) : 0;
    if (use && (share < 0 || share > 1))
        triton_report(ctx, model, (struct finding){NO, "batch-size", use->line},
                      "minimum_slot_utilization is %s, which is not from 0 to 1", use->string);
}
