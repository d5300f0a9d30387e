/* api/library/tensor.c: making, reading and editing tensor types. */
#include "api/library/library.h"

#include "parse/parse.h"
#include "tensor/layout.h"
#include "tensor/scope.h"

static enum truth given_truth(struct context *ctx, shaped_verdict verdict)
{
    if (verdict != SHAPED_YES && verdict != SHAPED_NO && verdict != SHAPED_UNKNOWN)
        fail(ctx, "expected SHAPED_YES, SHAPED_NO or SHAPED_UNKNOWN, found %d", (int)verdict);
    return verdict == SHAPED_UNKNOWN ? UNKNOWN : truth_of(verdict == SHAPED_YES);
}

static enum dtype given_dtype(struct context *ctx, const char *name)
{
    return name ? dtype_parse(ctx, name, strlen(name), RULES_NONE) : DTYPE_UNKNOWN;
}

/* Room for `rank` dimensions, all unknown. */
static struct dim *unknown_dims(struct context *ctx, int rank)
{
    if (rank < RANK_UNKNOWN)
        fail(ctx, "a rank cannot be %d; -1 stands for any", rank);
    if (rank > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct dim *dims = NEW(ctx, struct dim, rank > 0 ? rank : 0);
    for (int i = 0; i < rank; i++)
        dims[i] = dim_unknown();
    return dims;
}

static const struct dim *given_dims(struct context *ctx, const int64_t *numbers, int rank, const char *what)
{
    struct dim *dims = unknown_dims(ctx, rank);
    numbers = rank > 0 ? given_pointer(ctx, numbers, what) : NULL;
    for (int i = 0; i < rank; i++)
        if (numbers[i] != -1)
            dims[i] = dim_of(numbers[i]);
    return dims;
}

static int64_t number_of(struct dim dim)
{
    return dim_is_static(dim) ? dim.value : -1;
}

const shaped_type *shaped_tensor(shaped_context *context, const char *dtype, const int64_t *sizes, int rank)
{
    ENTER(context, NULL);
    struct tensor tensor = {given_dtype(ctx, dtype), rank, given_dims(ctx, sizes, rank, "the array of sizes")};
    return public_type(type_tensor(ctx, &tensor));
}

/* ---- Reading ---- */

shaped_verdict shaped_describe_tensor(shaped_context *context, const shaped_type *tensor, shaped_tensor_info *info)
{
    static const shaped_verdict undefined[] = {
        [DEFINED] = SHAPED_NO, [UNDEFINED] = SHAPED_YES, [POSSIBLY_UNDEFINED] = SHAPED_UNKNOWN};
    ENTER(context, SHAPED_FAILED);
    const struct tensor *inner = given_tensor(ctx, tensor);
    given_pointer(ctx, info, "the place for the description");
    *info = (shaped_tensor_info){
        .dtype = inner->dtype ? dtype_name(inner->dtype) : NULL,
        .device = inner->device,
        .rank = tensor_is_ranked(inner) ? inner->rank : RANK_UNKNOWN,
        .numel = number_of(tensor_numel(ctx, inner)),
        .nbytes = number_of(tensor_nbytes(ctx, inner)),
        .storage_nbytes = number_of(tensor_storage_nbytes(ctx, inner)),
        .requires_grad = public_verdict(inner->requires_grad),
        .undefined = undefined[inner->definedness],
        .contiguous = public_verdict(tensor_is_contiguous(ctx, inner, FORMAT_CONTIGUOUS)),
        .channels_last = public_verdict(tensor_is_contiguous(ctx, inner, FORMAT_CHANNELS_LAST)),
        .channels_last_3d = public_verdict(tensor_is_contiguous(ctx, inner, FORMAT_CHANNELS_LAST_3D)),
        .dense = public_verdict(tensor_is_dense(ctx, inner)),
        .weak = inner->weak,
        .inferred = inner->inferred,
        .complete = tensor_is_complete(ctx, inner),
        .summarized = tensor_is_summarized(ctx, inner),
    };
    return SHAPED_YES;
}

int shaped_dim_count(const shaped_type *tensor)
{
    return inner_type(tensor)->kind == KIND_TENSOR ? inner_type(tensor)->tensor.rank : RANK_UNKNOWN;
}

static int64_t number_at(const shaped_type *tensor, const struct dim *dims, int index)
{
    return dims && index >= 0 && index < shaped_dim_count(tensor) ? number_of(dims[index]) : -1;
}

int64_t shaped_size(const shaped_type *tensor, int dimension)
{
    return number_at(tensor, inner_type(tensor)->tensor.shape, dimension);
}

int64_t shaped_stride(const shaped_type *tensor, int dimension)
{
    return number_at(tensor, inner_type(tensor)->tensor.strides, dimension);
}

const char *shaped_dim_text(shaped_context *context, const shaped_type *tensor, int dimension)
{
    ENTER(context, NULL);
    const struct tensor *inner = given_tensor(ctx, tensor);
    if (dimension < 0 || dimension >= inner->rank)
        fail(ctx, "the tensor has no dimension %d", dimension);
    struct text text = {.ctx = ctx};
    dim_write(&text, inner->shape[dimension], DIM_RANGES);
    return lasting_text(ctx, text_end(&text));
}

shaped_verdict shaped_stride_properties(shaped_context *context, const shaped_type *tensor,
                                        shaped_stride_property *properties)
{
    ENTER(context, SHAPED_FAILED);
    const struct tensor *inner = given_tensor(ctx, tensor);
    const struct stride_property *known = tensor_properties(ctx, inner);
    if (!known)
        return inner->rank == 0 ? SHAPED_YES : SHAPED_UNKNOWN;
    given_pointer(ctx, properties, "the array of properties");
    for (int i = 0; i < inner->rank; i++)
        properties[i] = (shaped_stride_property){known[i].index, public_verdict(known[i].contiguous), known[i].stride};
    return SHAPED_YES;
}

/* ---- Editing ---- */

/* What is edited is no longer merely inferred. */
static struct tensor copy_of(struct context *ctx, const shaped_type *tensor)
{
    struct tensor copy = *given_tensor(ctx, tensor);
    copy.inferred = false;
    return copy;
}

/* A copy with another shape and no layout. */
static struct tensor reshaped(struct context *ctx, const shaped_type *tensor, const struct dim *shape, int rank)
{
    struct tensor copy = copy_of(ctx, tensor);
    copy.rank = rank;
    copy.shape = shape;
    copy.strides = NULL;
    copy.properties = NULL;
    return copy;
}

static const shaped_type *edited(struct context *ctx, struct tensor tensor)
{
    return public_type(type_tensor(ctx, &tensor));
}

const shaped_type *shaped_with_dtype(shaped_context *context, const shaped_type *tensor, const char *dtype)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    copy.dtype = given_dtype(ctx, dtype);
    return edited(ctx, copy);
}

const shaped_type *shaped_with_device(shaped_context *context, const shaped_type *tensor, const char *device)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    copy.device = device;
    return edited(ctx, copy);
}

const shaped_type *shaped_with_requires_grad(shaped_context *context, const shaped_type *tensor,
                                             shaped_verdict requires_grad)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    copy.requires_grad = given_truth(ctx, requires_grad);
    return edited(ctx, copy);
}

const shaped_type *shaped_with_undefined(shaped_context *context, const shaped_type *tensor, shaped_verdict undefined)
{
    static const enum definedness definedness[] = {[NO] = DEFINED, [YES] = UNDEFINED, [UNKNOWN] = POSSIBLY_UNDEFINED};
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    copy.definedness = definedness[given_truth(ctx, undefined)];
    return edited(ctx, copy);
}

const shaped_type *shaped_with_weak(shaped_context *context, const shaped_type *tensor, bool weak)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    copy.weak = weak;
    return edited(ctx, copy);
}

const shaped_type *shaped_with_rank(shaped_context *context, const shaped_type *tensor, int rank)
{
    ENTER(context, NULL);
    return edited(ctx, reshaped(ctx, tensor, unknown_dims(ctx, rank), rank));
}

const shaped_type *shaped_dimensioned_only(shaped_context *context, const shaped_type *tensor)
{
    ENTER(context, NULL);
    const struct tensor *inner = given_tensor(ctx, tensor);
    int rank = tensor_is_ranked(inner) ? inner->rank : RANK_UNKNOWN;
    return edited(ctx, reshaped(ctx, tensor, unknown_dims(ctx, rank), rank));
}

const shaped_type *shaped_with_sizes(shaped_context *context, const shaped_type *tensor, const int64_t *sizes, int rank)
{
    ENTER(context, NULL);
    struct tensor copy = reshaped(ctx, tensor, given_dims(ctx, sizes, rank, "the array of sizes"), rank);
    return edited(ctx, rank == RANK_UNKNOWN ? copy : tensor_laid_out(ctx, &copy, FORMAT_CONTIGUOUS));
}

const shaped_type *shaped_with_sizes_strides(shaped_context *context, const shaped_type *tensor, const int64_t *sizes,
                                             const int64_t *strides, int rank)
{
    ENTER(context, NULL);
    struct tensor copy = reshaped(ctx, tensor, given_dims(ctx, sizes, rank, "the array of sizes"), rank);
    if (strides && rank > 0)
        copy.strides = given_dims(ctx, strides, rank, "the array of strides");
    return edited(ctx, copy);
}

struct shape_reading {
    const char *const *texts;
    struct dim *dims;
    int count;
};

static void read_dims(struct context *ctx, void *argument)
{
    const struct shape_reading *reading = argument;
    for (int i = 0; i < reading->count; i++) {
        const char *text = given_pointer(ctx, reading->texts ? reading->texts[i] : NULL, "a dimension");
        reading->dims[i] = parse_shape_entry(ctx, text, strlen(text));
    }
}

const shaped_type *shaped_with_symbolic_shape(shaped_context *context, const shaped_type *tensor,
                                              const char *const *dims, int count)
{
    ENTER(context, NULL);
    const struct tensor *before = given_tensor(ctx, tensor);
    struct shape_reading reading = {dims, unknown_dims(ctx, count), count};
    with_dim_scopes(ctx, read_dims, &reading);
    struct tensor copy = reshaped(ctx, tensor, reading.dims, count);
    if (count == before->rank && tensor_is_ranked(&copy))
        copy.properties = tensor_properties(ctx, before);
    return edited(ctx, copy);
}

const shaped_type *shaped_with_stride_properties(shaped_context *context, const shaped_type *tensor,
                                                 const shaped_stride_property *properties)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    struct stride_property *inner = NEW(ctx, struct stride_property, copy.rank > 0 ? copy.rank : 0);
    for (int i = 0; properties && i < copy.rank; i++)
        inner[i] = (struct stride_property){properties[i].index, given_truth(ctx, properties[i].contiguous),
                                            properties[i].stride};
    copy.strides = NULL;
    copy.properties = properties ? inner : NULL;
    return edited(ctx, copy);
}

const shaped_type *shaped_with_memory_format(shaped_context *context, const shaped_type *tensor,
                                             shaped_memory_format format)
{
    ENTER(context, NULL);
    struct tensor copy = copy_of(ctx, tensor);
    if ((unsigned)format > SHAPED_CHANNELS_LAST_3D)
        fail(ctx, "there is no memory format %d", (int)format);
    return edited(ctx, tensor_laid_out(ctx, &copy, (enum memory_format)format));
}
