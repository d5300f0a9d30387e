/* formats/table.c: the table of formats, and telling them apart by their bytes. */
#include "formats/format.h"

#include "base/json.h"
#include "formats/wire/archive.h"
#include "formats/wire/bytes.h"
#include "formats/wire/outline.h"

#include <fnmatch.h>

/* safetensors is first, because the length that it starts with may look like any other's magic number. */
static const struct format *const formats[] = {&format_safetensors, &format_gguf, &format_npy,  &format_pt2,
                                               &format_torch,       &format_npz,  &format_dcp,  &format_diffusers,
                                               &format_tflite,      &format_jax,  &format_onnx, &format_coreml};

#define READABLE                                                                                                       \
    "expected ONNX, Core ML, TensorFlow Lite, jax.export, .pt2, a PyTorch checkpoint, safetensors, GGUF, .npy or .npz"

/* Files that are often given in place of a model. */
static const struct {
    size_t offset;
    const char *magic, *what;
} foreign[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"},
    {0, "tjgg", "of the GGML format that came before GGUF; convert it again"},
    {0, "ftrt", "a TensorRT plan, which only TensorRT can read; give the ONNX file that it was built from"},
    {0, "ptrt", "a TensorRT plan, which only TensorRT can read; give the ONNX file that it was built from"},
    {4, "ORTM", "an ONNX Runtime .ort file; give the ONNX file that it was converted from"},
    {4, "ET12", "an ExecuTorch program; give the .pt2 file that it was lowered from"},
    {0, "\x89HDF", "an HDF5 file; " READABLE},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "\x80", "a plain Python pickle, not one that torch.save wrote"},
    {0, "<", "a web page or XML, which a failed download may leave; " READABLE},
    {0, "//", "text that starts with a comment, which JSON does not allow; remove it"},
    {0, "{", "JSON; " READABLE},
};

const struct format *format_at(size_t index)
{
    return index < COUNT(formats) ? formats[index] : NULL;
}

/* Neither protobuf format has a magic number. Only ONNX has a graph, and only Core ML has a field from 200 up. */
enum { PROTO_VERSION = 1, ONNX_GRAPH = 7, FIRST_COREML_BODY = 200 };

/* How the outermost fields end. Sets `*body` to the first that tells the format, or 0. */
static enum proto_step find_body(struct context *ctx, const struct model_file *file, uint32_t *body)
{
    struct proto_cursor cursor = {ctx, file->source};
    struct proto_field field;
    enum proto_step step;
    *body = 0;
    do {
        step = proto_cursor_step(&cursor, &field);
        uint32_t number = proto_number(&field);
        if (!*body && field.tag == PROTO_BYTES(number) && (number == ONNX_GRAPH || number >= FIRST_COREML_BODY))
            *body = number;
    } while (step == PROTO_FIELD);
    return step;
}

bool is_protobuf_with(struct context *ctx, const struct model_file *file, uint32_t first, uint32_t last)
{
    uint32_t body;
    return !file->archive && find_body(ctx, file, &body) == PROTO_END && body >= first && body <= last;
}

static _Noreturn void refuse_file(struct context *ctx, const struct model_file *file)
{
    struct file head = file->head;
    size_t skipped = has_bom(head.bytes, head.size) ? 3 : 0;
    for (size_t i = 0; i < COUNT(foreign); i++) {
        size_t at = skipped + foreign[i].offset;
        if (at < head.size && bytes_start_with(head.bytes + at, head.size - at, foreign[i].magic))
            fail(ctx, "the file is %s", foreign[i].what);
    }
    if ((unsigned char)head.bytes[0] != PROTO_VARINT(PROTO_VERSION))
        fail(ctx, "the file is of no known format; " READABLE);
    uint32_t body;
    enum proto_step step = find_body(ctx, file, &body);
    if (step == PROTO_END)
        fail(ctx, "the file is protobuf data with no ONNX graph and no Core ML model; it is cut off, or of another "
                  "format such as a TensorFlow SavedModel");
    fail(ctx, "the %s file is %s; copy it again",
         body == ONNX_GRAPH ? "ONNX"
         : body             ? "Core ML"
                            : "ONNX or Core ML",
         step == PROTO_CUT_OFF ? "cut off" : "damaged");
}

const struct format *format_recognise(struct context *ctx, struct model_file *file)
{
    file->head = source_read(ctx, file->source, 0, FILE_HEAD);
    if (!file->head.size)
        fail(ctx, "the file is empty; " READABLE);
    /* One that holds a single tensor is like any checkpoint. */
    if (file->path && !fnmatch("*.distcp", file->path, 0))
        fail(ctx, "the file is " DISTRIBUTED_SHARD);
    if (bytes_start_with(file->head.bytes, file->head.size, ARCHIVE_MAGIC) && !formats[0]->recognises(ctx, file))
        file->archive = archive_open(ctx, file->source);
    for (size_t i = 0; i < COUNT(formats); i++)
        if (formats[i]->recognises(ctx, file))
            return formats[i];
    if (file->archive)
        fail(ctx, "the file is a zip archive, but no PyTorch checkpoint, .pt2 or .npz file; unpack it first");
    refuse_file(ctx, file);
}
