/* ops/torch/autocast.c: regions in which PyTorch converts the arguments of some operators, as it does on the CPU. */
#include "ops/torch/torch.h"

enum cast { CAST_NONE, CAST_LOWER, CAST_FLOAT32, CAST_WIDEST };

/* Names of operators, with spaces between; one that ends in `*` is a prefix. An operator that is built from others
 * converts what those do. Where that depends on the path it takes, it is `uncertain`. */
static const struct family {
    enum cast cast;
    bool uncertain;
    const char *names;
} families[] = {
    {CAST_LOWER, false,
     "addbmm addmm baddbmm bmm conv1d conv2d conv3d conv_tbc conv_transpose* linalg_vecdot linear matmul mm prelu "
     "scaled_dot_product_attention _addmm_activation _native_multi_head_attention"},
    {CAST_LOWER, true, "bilinear einsum gru* inner linalg_matmul linalg_multi_dot lstm* rnn_* tensordot"},
    {CAST_FLOAT32, false,
     "adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d binary_cross_entropy binary_cross_entropy_with_logits cdist "
     "cosine_embedding_loss cross_entropy_loss ctc_loss fake_quantize_per_tensor_affine fft_fft fft_fft2 fft_fftn "
     "fft_hfft fft_ifft fft_ifft2 fft_ifftn fft_ihfft fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftn "
     "grid_sampler grid_sampler_2d grid_sampler_3d hinge_embedding_loss huber_loss kl_div l1_loss margin_ranking_loss "
     "max_pool3d max_unpool2d max_unpool3d mse_loss nanquantile nll_loss nll_loss2d nll_loss_nd poisson_nll_loss polar "
     "prod quantile reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d replication_pad3d "
     "smooth_l1_loss soft_margin_loss stft trace triplet_margin_loss view_as_complex"},
    {CAST_FLOAT32, true, "pad"},
    {CAST_WIDEST, false, "index_copy"},
    /* These promote by themselves, but autocast may refuse them the other 16-bit dtype. */
    {CAST_NONE, false, "cat column_stack concat concatenate diff dstack hstack isin roll stack vstack"},
};

static bool lists(const char *names, const char *name, size_t size)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        bool prefix = names[length - 1] == '*';
        if (prefix ? !strncmp(names, name, length - 1) : length == size && !strncmp(names, name, size))
            return true;
    }
    return false;
}

/* NULL if the operator is left alone. */
static const struct family *family_of(struct step *step)
{
    /* These convert to float32, and some then convert their result back. */
    static const struct family torchvision = {CAST_FLOAT32, true};
    const char *name = step->operation->name;
    if (starts_with(name, "torchvision."))
        return &torchvision;
    if (!starts_with(name, "aten."))
        return NULL;
    name += strlen("aten.");
    const struct value *mode = argument(step, 2);
    if (!strcmp(name, "pad.default") && mode->kind == VALUE_STRING && !strcmp(mode->string, "constant"))
        return NULL;
    for (size_t i = 0; i < COUNT(families); i++)
        if (lists(families[i].names, name, strcspn(name, ".")))
            return &families[i];
    return NULL;
}

/* ---- Converting ---- */

struct casting {
    struct step *step;
    struct autocast autocast;
    const struct family *family;
    enum dtype target; /* unknown while the arguments are only looked over */
    bool has_float32;
};

static bool is_eligible(const struct casting *casting, const struct tensor *tensor)
{
    if (tensor->dtype != DTYPE_FLOAT32 && tensor->dtype != DTYPE_BFLOAT16 && tensor->dtype != DTYPE_FLOAT16)
        return false;
    bool on_cpu = !tensor->device || starts_with(tensor->device, "cpu");
    if (!on_cpu && casting->autocast.elsewhere)
        cannot_tell(casting->step, "autocast is on for %s, and only its choices for the CPU are known", tensor->device);
    return on_cpu && casting->autocast.cpu;
}

static const struct value *cast_tensor(struct casting *casting, const struct value *value)
{
    if (value->kind != VALUE_TENSOR || !is_eligible(casting, &value->tensor) || !casting->family)
        return value;
    enum dtype dtype = value->tensor.dtype;
    casting->has_float32 |= dtype == DTYPE_FLOAT32;
    if (dtype == casting->target)
        return value;
    bool foreign = !casting->target && dtype != DTYPE_FLOAT32 && dtype != casting->autocast.cpu;
    if (casting->family->uncertain || foreign)
        cannot_tell(casting->step, "autocast may or may not convert %N, which is %Y; convert it with to()",
                    &value->tensor, dtype);
    if (!casting->target)
        return value;
    struct value *converted = value_copy(casting->step->ctx, *value);
    converted->tensor.dtype = casting->target;
    return converted;
}

static const struct value *const *cast_all(struct casting *casting, const struct value *const *values, size_t count)
{
    struct context *ctx = casting->step->ctx;
    const struct value **cast = NEW(ctx, const struct value *, count);
    spend(ctx, (int64_t)count);
    descend(ctx);
    for (size_t i = 0; i < count; i++)
        cast[i] = values[i]->kind == VALUE_LIST
                      ? value_list(ctx, cast_all(casting, values[i]->items, values[i]->count), values[i]->count)
                      : cast_tensor(casting, values[i]);
    ascend(ctx);
    return cast;
}

void torch_cast_arguments(struct step *step, const void *setting)
{
    struct autocast autocast = *(const struct autocast *)setting;
    if (!step->operation->signature || !(autocast.cpu || autocast.elsewhere))
        return;
    struct casting casting = {step, autocast, family_of(step)};
    enum cast cast = casting.family ? casting.family->cast : CAST_NONE;
    if (cast == CAST_NONE || cast == CAST_WIDEST)
        cast_all(&casting, step->arguments, step->count);
    if (cast == CAST_NONE)
        return;
    casting.target = cast == CAST_FLOAT32 || casting.has_float32 ? DTYPE_FLOAT32 : autocast.cpu;
    step->arguments = cast_all(&casting, step->arguments, step->count);
}

/* ---- Regions ---- */

/* The kind of device, the dtype, whether it is on, a flag for caching, the body, and its operands. */
void torch_autocast(struct step *step)
{
    const struct value *device = argument(step, 0), *dtype = argument(step, 1);
    EXPECT(step, device->kind == VALUE_STRING, "%A must name a kind of device, but is %V", 0, device);
    const void **setting = step_setting(step);
    struct autocast *autocast = scratch_copy(step->ctx, *setting ? *setting : &(struct autocast){0}, sizeof *autocast);
    *setting = autocast;
    bool enabled = bool_argument(step, 2);
    if (strcmp(device->string, "cpu") != 0) {
        autocast->elsewhere = enabled;
    } else {
        enum dtype usual = autocast->cpu ? autocast->cpu : DTYPE_BFLOAT16;
        enum dtype lower = dtype->kind == VALUE_DTYPE ? dtype->dtype : usual;
        /* With any other dtype, PyTorch warns and leaves it off. */
        autocast->cpu = enabled && (lower == DTYPE_BFLOAT16 || lower == DTYPE_FLOAT16) ? lower : DTYPE_UNKNOWN;
    }
    torch_wrap(step);
}
