/* formats/model.c: telling formats apart by their bytes, and handing each to its reader. */
#include "formats/model.h"

#include "base/json.h"
#include "formats/coreml/coreml.h"
#include "formats/numpy/npy.h"
#include "formats/onnx/onnx.h"
#include "formats/safetensors/safetensors.h"
#include "formats/torch/checkpoint.h"
#include "formats/torch/pt2.h"
#include "formats/wire/bytes.h"

#define READABLE "expected ONNX, Core ML, .pt2, a PyTorch checkpoint, safetensors or .npy"

/* Past this much, a file's size is its tensors' data, which earns no work. */
enum { MAX_EARNING = 64 << 20 };

/* Files that are often given in place of a model. */
static const struct {
    size_t offset;
    const char *magic, *what;
} foreign[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"},
    {0, "GGUF", "a GGUF file, which cannot be read; give the checkpoint that it was converted from"},
    {0, "ftrt", "a TensorRT plan, which only TensorRT can read; give the ONNX file that it was built from"},
    {0, "ptrt", "a TensorRT plan, which only TensorRT can read; give the ONNX file that it was built from"},
    {4, "TFL3", "a TensorFlow Lite model; " READABLE},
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

const char *model_format_name(enum model_format format)
{
    static const char *const names[MODEL_COUNT] = {
        [MODEL_ONNX] = "onnx",   [MODEL_COREML] = "coreml",           [MODEL_PT2] = "pt2",
        [MODEL_TORCH] = "torch", [MODEL_SAFETENSORS] = "safetensors", [MODEL_NPY] = "npy",
    };
    return names[format];
}

static void refuse_foreign(struct context *ctx, const char *bytes, size_t size)
{
    size_t skipped = has_bom(bytes, size) ? 3 : 0;
    for (size_t i = 0; i < COUNT(foreign); i++) {
        size_t at = skipped + foreign[i].offset;
        if (at < size && bytes_start_with(bytes + at, size - at, foreign[i].magic))
            fail(ctx, "the file is %s", foreign[i].what);
    }
}

static enum model_format recognise_archive(struct context *ctx, const struct archive *archive)
{
    if (is_pt2(ctx, archive))
        return MODEL_PT2;
    if (archive_has(ctx, archive, CHECKPOINT_MEMBER))
        return MODEL_TORCH;
    const char *first = archive_name(archive, 0), *suffix = strrchr(first, '.');
    if (suffix && !strcmp(suffix, ".npy"))
        fail(ctx, "the file is a NumPy .npz archive; unzip it, and give one .npy file");
    fail(ctx, "the file is a zip archive, but neither a PyTorch checkpoint nor a .pt2 file; unpack it first");
}

/* Neither protobuf format has a magic number. Only ONNX has a graph, and only Core ML has a field from 200 up. */
static enum model_format recognise_protobuf(struct context *ctx, const char *bytes, size_t size)
{
    enum { VERSION = 1, ONNX_GRAPH = 7, FIRST_COREML_BODY = 200 };
    struct proto message = {bytes, size};
    struct proto_field field;
    enum model_format format = MODEL_COUNT;
    enum proto_step step;
    do {
        step = proto_step(&message, &field);
        uint32_t number = proto_number(&field);
        if (format == MODEL_COUNT && field.tag == PROTO_BYTES(number))
            format = number == ONNX_GRAPH ? MODEL_ONNX : number >= FIRST_COREML_BODY ? MODEL_COREML : MODEL_COUNT;
    } while (step == PROTO_FIELD);
    if (step == PROTO_END && format != MODEL_COUNT)
        return format;

    refuse_foreign(ctx, bytes, size);
    if ((unsigned char)bytes[0] != PROTO_VARINT(VERSION))
        fail(ctx, "the file is of no known format; " READABLE);
    if (step == PROTO_END)
        fail(ctx, "the file is protobuf data with no ONNX graph and no Core ML model; it is cut off, or of another "
                  "format such as a TensorFlow SavedModel");
    fail(ctx, "the %s file is %s; copy it again",
         format == MODEL_ONNX     ? "ONNX"
         : format == MODEL_COREML ? "Core ML"
                                  : "ONNX or Core ML",
         step == PROTO_CUT_OFF ? "cut off" : "damaged");
}

/* Sets `*archive` if the file is a zip. */
static enum model_format recognise(struct context *ctx, const char *bytes, size_t size, struct archive **archive)
{
    if (!size)
        fail(ctx, "the file is empty; " READABLE);
    /* It starts with a length, which may look like any other format's first bytes. */
    if (is_safetensors(bytes, size))
        return MODEL_SAFETENSORS;
    if (bytes_start_with(bytes, size, NPY_MAGIC))
        return MODEL_NPY;
    if (is_legacy_checkpoint(bytes, size))
        return MODEL_TORCH;
    if (!bytes_start_with(bytes, size, ARCHIVE_MAGIC))
        return recognise_protobuf(ctx, bytes, size);
    *archive = archive_open(ctx, bytes, size);
    return recognise_archive(ctx, *archive);
}

enum model_format model_recognise(struct context *ctx, const char *bytes, size_t size)
{
    struct archive *archive;
    return recognise(ctx, bytes, size, &archive);
}

struct interface model_read(struct context *ctx, const char *bytes, size_t size)
{
    earn(ctx, size < MAX_EARNING ? size : MAX_EARNING);
    struct archive *archive = NULL;
    enum model_format format = recognise(ctx, bytes, size, &archive);
    struct interface interface = {.format = model_format_name(format)};
    if (format == MODEL_ONNX)
        onnx_read(ctx, bytes, size, &interface);
    else if (format == MODEL_COREML)
        coreml_read(ctx, bytes, size, &interface);
    else if (format == MODEL_SAFETENSORS)
        safetensors_read(ctx, bytes, size, &interface);
    else if (format == MODEL_NPY)
        npy_read(ctx, bytes, size, &interface);
    else if (format == MODEL_PT2)
        pt2_read(ctx, archive, &interface);
    else if (archive)
        checkpoint_read(ctx, archive, &interface);
    else
        checkpoint_read_legacy(ctx, bytes, size, &interface);
    interface_finish(ctx, &interface);
    return interface;
}
