/* triton/propose.c: a config for an ONNX file. Each draft is checked as a repository's would be, and the first that
 * passes is given. */
#include "triton/rules.h"

#include "base/text.h"
#include "triton/session.h"

/* From the most that a model may offer to the least. Where it is unsure what a session reports for an output, only
 * Triton can list it; and a config that lists no output batches if it can, so it may need max_batch_size 1. */
static const struct draft {
    int max_batch_size;
    bool lists_outputs;
} drafts[] = {{8, true}, {8, false}, {0, true}, {0, false}, {1, false}};

/* The draft that is given if none passes. */
enum { PLAINEST = 2 };

/* Protobuf's escapes differ from JSON's, and octal is safe for every byte. */
static void write_string(struct text *out, const char *string)
{
    text_char(out, '"');
    for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\')
            text_printf(out, "\\%03o", *byte);
        else
            text_char(out, (char)*byte);
    }
    text_char(out, '"');
}

static void write_tensor(struct text *out, const char *field, const char *name, enum dtype dtype, triton_sizes sizes,
                         bool batched)
{
    const char *spelling = dtype_name_in(dtype, NAMING_TRITON);
    text_printf(out, "%s {\n  name: ", field);
    write_string(out, name);
    text_printf(out, "\n  data_type: %s\n  %s\n}\n", dtype && spelling ? spelling : "TYPE_INVALID",
                triton_dims_setting(out->ctx, batched ? triton_without_first(sizes) : sizes, batched));
}

/* A file that lies in a version's folder under another name than the usual must be named. */
static const char *file_name(struct context *ctx, const struct model *onnx)
{
    const char *folder = onnx->path ? path_name(path_folder(ctx, onnx->path)) : "";
    return *folder && !folder[strspn(folder, "0123456789")] ? path_name(onnx->path) : TRITON_ONNX_FILE;
}

static const char *write_draft(struct context *ctx, const struct model *onnx, const struct session_output *outputs,
                               struct draft draft)
{
    const struct interface *interface = &onnx->interface;
    struct text out = {.ctx = ctx};
    text_printf(&out, "backend: \"%s\"\nmax_batch_size: %d\n", TRITON_ONNX_BACKEND, draft.max_batch_size);
    if (strcmp(file_name(ctx, onnx), TRITON_ONNX_FILE) != 0) {
        text_put(&out, "default_model_filename: ");
        write_string(&out, file_name(ctx, onnx));
        text_char(&out, '\n');
    }
    for (size_t at = 0; at < interface->inputs.count; at++) {
        const struct entry *input = &interface->inputs.items[at];
        write_tensor(&out, "input", input->name,
                     input->type->kind == KIND_TENSOR ? input->type->tensor.dtype : DTYPE_UNKNOWN,
                     triton_sizes_of(ctx, input->type), draft.max_batch_size);
    }
    struct table written = {0};
    for (size_t i = 0; draft.lists_outputs && i < interface->outputs.count; i++)
        if (!table_put_name(ctx, &written, interface->outputs.items[i].name, interface))
            write_tensor(&out, "output", interface->outputs.items[i].name, outputs[i].dtype,
                         outputs[i].readings[READING_PLAIN], draft.max_batch_size);
    if (!draft.lists_outputs)
        text_put(&out, "# Triton fills in the outputs, whose dims turn on how much ONNX Runtime infers.\n");
    return text_end(&out);
}

/* Triton lets a scalar stand beside a batch, but then gives every request the first one's. */
static bool has_scalar_input(struct context *ctx, const struct interface *interface)
{
    bool found = !interface->inputs.count;
    for (size_t i = 0; i < interface->inputs.count; i++)
        found |= !triton_sizes_of(ctx, interface->inputs.items[i].type).count;
    return found;
}

static finding_vector check_draft(struct context *ctx, struct model *onnx, const char *config)
{
    struct triton_model model = {"model", .backend = TRITON_ONNX_BACKEND};
    triton_read_config(ctx, &model, (struct file){config, strlen(config)});
    struct triton_version version = {1, model.listed, onnx->path ? path_shown(onnx->path) : TRITON_ONNX_FILE, onnx};
    version.signature.whole = model.listed.inputs.list.count && model.listed.outputs.list.count;
    triton_check_onnx(ctx, &model, &version);
    return model.findings;
}

/* NO is worst, then more doubts. */
static size_t badness(const finding_vector *findings)
{
    return findings_verdict(findings) == NO ? SIZE_MAX : findings_count(findings, UNKNOWN);
}

struct triton_proposal triton_propose_config(struct context *ctx, struct model *onnx)
{
    if (onnx->interface.format != &format_onnx || !model_program(ctx, onnx))
        fail(ctx, "a Triton config can be made only from an ONNX file");
    struct behaviour open = behaviour_when_open(ctx, onnx, 0);
    const struct session_output *outputs = session_outputs(ctx, onnx, &open, true);
    struct triton_proposal best = {0};
    for (size_t i = 0; i < COUNT(drafts) && (!best.config || badness(&best.findings)); i++) {
        if (drafts[i].max_batch_size && has_scalar_input(ctx, &onnx->interface))
            continue;
        const char *config = write_draft(ctx, onnx, outputs, drafts[i]);
        finding_vector findings = check_draft(ctx, onnx, config);
        if (!best.config || badness(&findings) < badness(&best.findings) ||
            (i == PLAINEST && badness(&best.findings) == SIZE_MAX))
            best = (struct triton_proposal){config, findings};
    }
    return best;
}
