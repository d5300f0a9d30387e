/* ops/microsoft/search.c: feeding the subgraphs of a search as its kernel does. */
#include "ops/microsoft/search.h"

/* One subgraph, and what it is fed so far. */
struct feed {
    struct step *step;
    const char *name;
    const struct graph *graph;
    VECTOR(const struct value *) inputs;
};

/* What goes from one token to the next. */
struct decoding {
    struct step *step;
    struct search *search;
    struct dim rows;            /* the beams of the whole batch */
    size_t cache_count;         /* of the caches that grow, each of which the decoder gives back */
    const struct value **fixed; /* the caches of an encoder */
    size_t fixed_count;
    const struct value *encoded; /* the encoder's hidden states, or NULL */
    bool shared;                 /* the caches have room for the longest sequence from the start */
    struct dim heads, head_size;
};

/* ---- Interfaces ---- */

static struct feed feed_of(struct step *step, const char *name)
{
    WELL_FORMED(step, attribute(step, name), "attribute %s is missing", name);
    return (struct feed){step, name, attribute(step, name)->graph};
}

static bool is_named(const variable_vector *variables, size_t index, const char *name)
{
    return index < variables->count && !strcmp(variables->items[index]->name, name);
}

static bool takes_next(const struct feed *feed, const char *name)
{
    return is_named(&feed->graph->inputs, feed->inputs.count, name);
}

static void need_next(const struct feed *feed, const char *name)
{
    WELL_FORMED(feed->step, takes_next(feed, name), "input %zu of its %s must be called %s", feed->inputs.count,
                feed->name, name);
}

static void need_output(const struct feed *feed, size_t index, const char *name)
{
    WELL_FORMED(feed->step, is_named(&feed->graph->outputs, index, name), "output %zu of its %s must be called %s",
                index, feed->name, name);
}

/* The kernel reads sizes from what a subgraph declares. */
static const struct tensor *declared_tensor(const struct feed *feed, const struct variable *variable, int rank)
{
    const struct type *type = variable->declared;
    if (!type || type->kind != KIND_TENSOR || type->tensor.rank == RANK_UNKNOWN)
        cannot_tell(feed->step, "its %s declares no shape for %s, so the runtime must infer it", feed->name,
                    variable->name);
    WELL_FORMED(feed->step, type->tensor.rank == rank, "its %s declares %s as %T, but it must have rank %d", feed->name,
                variable->name, &type->tensor, rank);
    return &type->tensor;
}

static struct dim declared_number(const struct feed *feed, const struct variable *variable, int rank, int axis)
{
    struct dim size = declared_tensor(feed, variable, rank)->shape[axis];
    if (!dim_is_static(size))
        cannot_tell(feed->step, "its %s declares no number for axis %d of %s, so the runtime must infer it", feed->name,
                    axis, variable->name);
    return size;
}

/* ---- Values ---- */

static struct value *tensor_of(struct step *step, enum dtype dtype, struct dims shape)
{
    return value_tensor(step->ctx, (struct tensor){dtype, shape.count, extended(step, NULL, 0, shape).items});
}

static const struct value *resized(struct step *step, const struct value *value, int axis, struct dim size)
{
    return value_tensor(step->ctx, with_size(step, &value->tensor, axis, size));
}

static void add(struct feed *feed, const struct value *value)
{
    PUSH(feed->step->ctx, &feed->inputs, value);
}

static void add_integers(struct feed *feed, const char *name, struct dims shape)
{
    need_next(feed, name);
    add(feed, tensor_of(feed->step, DTYPE_INT32, shape));
}

static void add_number(struct feed *feed, struct dim number)
{
    struct value *value = tensor_of(feed->step, DTYPE_INT32, DIMS(dim_of(1)));
    value->integers = scratch_copy(feed->step->ctx, &number, sizeof number);
    add(feed, value);
}

static const struct value *const *run(struct feed *feed)
{
    return walk_subgraph(feed->step, feed->graph, feed->inputs.items, feed->inputs.count, AGAIN);
}

/* Needs an output to be a tensor of floats with this shape. Of a size that is unknown, any will do. */
static void need_result(const struct feed *feed, const struct value *const *outputs, size_t index, struct dims shape)
{
    static const char misfit[] = "its %s gives %s as %V, but the search needs floats of shape %s";
    struct step *step = feed->step;
    const struct value *value = outputs[index];
    const char *name = feed->graph->outputs.items[index]->name,
               *wanted = shape_text(step->ctx, shape.items, shape.count);
    if (value->kind == VALUE_TENSOR && value->tensor.rank == RANK_UNKNOWN)
        cannot_tell(step, "the rank of %s in its %s is not known", name, feed->name);
    EXPECT(step,
           value->kind == VALUE_TENSOR && value->tensor.rank == shape.count &&
               (value->tensor.dtype == DTYPE_FLOAT32 || value->tensor.dtype == DTYPE_FLOAT16),
           misfit, feed->name, name, value, wanted);
    for (int axis = 0; axis < shape.count; axis++)
        if (!dim_is_unknown(shape.items[axis]))
            need_that(step, value->tensor.shape[axis], EQUAL, shape.items[axis], misfit, feed->name, name, value,
                      wanted);
}

/* The attribute vocab_size may be smaller than the logits, if those are padded. */
static void need_logits(const struct feed *feed, const struct value *const *outputs, struct search *search,
                        struct dim rows)
{
    struct step *step = feed->step;
    need_result(feed, outputs, 0, DIMS(rows, dim_unknown(), dim_unknown()));
    struct dim width = outputs[0]->tensor.shape[2];
    int64_t stated = int_attribute(step, "vocab_size", -1);
    search->vocabulary = stated == -1 || !stated ? width : positive_attribute(step, "vocab_size", 0);
    need_that(step, search->vocabulary, AT_MOST, width, "attribute vocab_size is %D, but its %s gives %D logits",
              search->vocabulary, feed->name, width);
}

/* ---- One token ---- */

static bool shares_buffers(const struct graph *graph)
{
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (is_named(&graph->inputs, i, "past_sequence_length"))
            return true;
    return false;
}

/* A cache of this length: for GPT, of both the keys and the values. */
static struct dims cache_shape(const struct decoding *decoding, struct dim length)
{
    struct dims both = DIMS(dim_of(2), decoding->rows, decoding->heads, length, decoding->head_size);
    bool one = decoding->search->model != SEARCH_GPT;
    return extended(decoding->step, NULL, 0, (struct dims){both.count - one, both.items + one});
}

static void add_caches(struct feed *feed, const struct decoding *decoding, enum dtype dtype, struct dim past)
{
    const struct search *search = decoding->search;
    for (size_t i = 0; i < decoding->cache_count; i++)
        add(feed, tensor_of(feed->step, dtype, cache_shape(decoding, decoding->shared ? search->longest : past)));
    for (size_t i = 0; i < decoding->fixed_count; i++)
        add(feed, decoding->fixed[i]);
    if (decoding->shared)
        add_number(feed, past);
    if (decoding->shared && feed->inputs.count < feed->graph->inputs.count) {
        add_number(feed, search->beams);
        add(feed, tensor_of(feed->step, DTYPE_INT32, DIMS(search->batch, search->beams, search->longest)));
    }
}

/* What a decoder takes before its caches, for `length` tokens after so many. */
static void add_tokens(struct feed *feed, const struct decoding *decoding, struct dim past, struct dim length)
{
    struct step *step = feed->step;
    struct dim rows = decoding->rows, source = tensor_argument(step, 0)->shape[1];
    add_integers(feed, "input_ids", DIMS(rows, length));
    if (decoding->search->model == SEARCH_GPT) {
        add_integers(feed, "position_ids", DIMS(rows, length));
        add_integers(feed, "attention_mask", DIMS(rows, dim_add(step->ctx, past, length)));
        need_next(feed, "past_0");
    } else if (decoding->search->model == SEARCH_T5) {
        if (takes_next(feed, "encoder_input_ids"))
            add_integers(feed, "encoder_input_ids", DIMS(rows, source));
        add_integers(feed, "encoder_attention_mask", DIMS(rows, source));
    }
    if (decoding->encoded && takes_next(feed, "encoder_hidden_states"))
        add(feed, decoding->encoded);
}

/* Walks a decoder for `length` tokens after so many. */
static void decode(const struct decoding *decoding, const char *name, struct dim past, struct dim length)
{
    struct step *step = decoding->step;
    struct search *search = decoding->search;
    struct feed feed = feed_of(step, name);
    size_t scores = int_attribute(step, "decoder_output_cross_qk", 0) ? decoding->cache_count / 2 : 0;
    need_output(&feed, 0, "logits");
    WELL_FORMED(step, feed.graph->outputs.count == 1 + decoding->cache_count + scores,
                "its %s has %zu outputs, but needs %zu", name, feed.graph->outputs.count,
                1 + decoding->cache_count + scores);
    add_tokens(&feed, decoding, past, length);
    add_caches(&feed, decoding, declared_tensor(&feed, feed.graph->outputs.items[0], 3)->dtype, past);
    const struct value *const *outputs = run(&feed);
    need_logits(&feed, outputs, search, decoding->rows);
    /* A decoder that is given the whole sequence each time decides for itself what to keep of it. */
    bool whole = search->model != SEARCH_GPT && !dim_is(length, 1);
    struct dim present = decoding->shared ? search->longest : whole ? dim_unknown() : dim_add(step->ctx, past, length);
    for (size_t i = 1; i <= decoding->cache_count; i++)
        need_result(&feed, outputs, i, cache_shape(decoding, present));
}

/* Whether a decoder after an encoder is given one token at a time, and not the whole sequence. */
static bool takes_one_token(const struct decoding *decoding)
{
    struct feed feed = feed_of(decoding->step, "decoder");
    need_next(&feed, "input_ids");
    return decoding->search->model == SEARCH_GPT ||
           dim_is(declared_tensor(&feed, feed.graph->inputs.items[0], 2)->shape[1], 1);
}

/* Walks the decoder for the token after the prompt's first, and for any one later, whose number data decides. */
static void decode_further(const struct decoding *decoding)
{
    struct step *step = decoding->step;
    struct context *ctx = step->ctx;
    const struct search *search = decoding->search;
    struct dim one = dim_of(1), past = search->prompt;
    for (int64_t made = 1; made <= 2; made++) {
        if (holds(step, dim_add(ctx, search->prompt, dim_of(made)), AT_LEAST, search->longest) == YES)
            return;
        decode(decoding, "decoder", past, takes_one_token(decoding) ? one : dim_add(ctx, past, one));
        past = dim_fresh(ctx, (struct range){2, INT64_MAX});
    }
}

/* ---- The first token ---- */

static void start_decoder(struct decoding *decoding)
{
    struct step *step = decoding->step;
    struct feed feed = feed_of(step, "decoder");
    need_output(&feed, 1, "present_0");
    WELL_FORMED(step, is_named(&feed.graph->inputs, 3, "past_0"), "input 3 of its decoder must be called past_0");
    decoding->cache_count = feed.graph->outputs.count - 1;
    decoding->heads = declared_number(&feed, feed.graph->inputs.items[3], 5, 2);
    decoding->head_size = declared_number(&feed, feed.graph->inputs.items[3], 5, 4);
    decode(decoding, attribute(step, "init_decoder") ? "init_decoder" : "decoder", dim_of(0), decoding->search->prompt);
}

/* Feeds an encoder, and returns whether it also decodes the prompt. */
static bool add_source(struct feed *feed, const struct search *search)
{
    struct step *step = feed->step;
    const struct tensor *source = tensor_argument(step, 0);
    need_next(feed, "encoder_input_ids");
    add(feed, value_tensor(step->ctx, *source));
    if (search->model == SEARCH_T5) {
        add_integers(feed, "encoder_attention_mask", shape_of(source));
        bounded_attribute(step, "decoder_start_token_id", -1, 0, INT32_MAX);
        if (feed->inputs.count == feed->graph->inputs.count)
            return false;
    }
    add_integers(feed, "decoder_input_ids", DIMS(search->batch, search->prompt));
    need_output(feed, 0, "logits");
    need_output(feed, 1, "encoder_hidden_states");
    return true;
}

/* An encoder that decodes gives logits, its hidden states, the caches that grow, and then those that do not. Any other
 * gives only the last. */
static void start_encoder(struct decoding *decoding)
{
    struct step *step = decoding->step;
    struct search *search = decoding->search;
    struct feed feed = feed_of(step, "encoder");
    bool decodes = add_source(&feed, search);
    size_t count = feed.graph->outputs.count, first = decodes ? 2 : 0, each = decodes ? 4 : 2;
    need_output(&feed, first, decodes ? "present_key_self_0" : "present_key_cross_0");
    need_output(&feed, first + 1, decodes ? "present_value_self_0" : "present_value_cross_0");
    WELL_FORMED(step, (count - first) % each == 0, "its encoder gives %zu caches, but needs %zu for each layer",
                count - first, each);
    search->layers = dim_of((int64_t)((count - first) / each));
    decoding->cache_count = decoding->fixed_count = 2 * (size_t)search->layers.value;
    const struct value *const *outputs = run(&feed);
    for (size_t i = first; i < count; i++)
        need_result(&feed, outputs, i, DIMS(search->batch, dim_unknown(), dim_unknown(), dim_unknown()));
    search->heads = decoding->heads = outputs[first]->tensor.shape[1];
    search->frames = outputs[count - 1]->tensor.shape[2];
    decoding->head_size = outputs[first]->tensor.shape[3];
    decoding->fixed = NEW(step->ctx, const struct value *, decoding->fixed_count);
    for (size_t i = 0; i < decoding->fixed_count; i++)
        decoding->fixed[i] = resized(step, outputs[count - decoding->fixed_count + i], 0, decoding->rows);
    if (!decodes) {
        decode(decoding, "decoder", dim_of(0), search->prompt);
        return;
    }
    need_logits(&feed, outputs, search, search->batch);
    need_result(&feed, outputs, 1, DIMS(search->batch, dim_unknown(), dim_unknown()));
    decoding->encoded = resized(step, outputs[1], 0, decoding->rows);
    for (size_t i = first; i < first + decoding->cache_count; i++)
        need_result(&feed, outputs, i, DIMS(search->batch, search->heads, search->prompt, decoding->head_size));
}

void walk_search(struct step *step, struct search *search)
{
    struct decoding decoding = {step, search, dim_mul(step->ctx, search->batch, search->beams),
                                .shared = shares_buffers(feed_of(step, "decoder").graph)};
    (search->model == SEARCH_GPT ? start_decoder : start_encoder)(&decoding);
    decode_further(&decoding);
}
