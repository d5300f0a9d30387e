/* ops/microsoft/generation.c: operators that generate whole sequences: their own inputs and outputs. */
#include "ops/microsoft/search.h"

enum { MOST_BEAMS = 128, LONGEST_WITH_BEAMS = 4096, LONGEST_GREEDY = 16384 };

/* Reads input 0, which is the prompt or what an encoder takes, and the greatest length at 1. */
static struct search start_search(struct step *step, enum search_model model, struct dim beams, int64_t longest)
{
    enum { DECODER_PROMPT = 10 };
    const struct tensor *input = tensor_argument(step, 0);
    bool listens = model == SEARCH_WHISPER;
    need_rank(step, input, listens ? 3 : 2, listens ? 3 : 2);
    WELL_FORMED(step, (input->dtype == DTYPE_INT32) != listens, "%N is %Y, but this model_type takes %s", input,
                input->dtype, listens ? "floats" : "int32");
    struct search search = {model, input->shape[0], beams, dim_of(1), size_input(step, 1, 1)};
    if (model == SEARCH_GPT) {
        search.prompt = input->shape[1];
    } else if (listens && given(step, DECODER_PROMPT)) {
        need_same_size(step, input, 0, tensor_argument(step, DECODER_PROMPT), 0);
        search.prompt = tensor_argument(step, DECODER_PROMPT)->shape[1];
    }
    need_that(step, search.longest, AT_LEAST, dim_add(step->ctx, search.prompt, dim_of(1)),
              "max_length is %D, but must be above the length of the prompt, %D", search.longest, search.prompt);
    need_that(step, search.longest, AT_MOST, dim_of(longest), "max_length is %D, but must be at most %l",
              search.longest, longest);
    return search;
}

/* Walks the subgraphs. Needs the masks from `index` on: of the vocabulary, of its first token, and of the input. */
static void run_search(struct step *step, struct search *search, size_t index)
{
    walk_search(step, search);
    need_shape(step, index, DIMS(search->vocabulary));
    need_shape(step, index + 1, DIMS(search->batch, search->vocabulary));
    if (search->model != SEARCH_WHISPER)
        need_shape(step, index + 2, shape_of(tensor_argument(step, 0)));
    else if (given(step, index + 2))
        need_rank(step, tensor_argument(step, index + 2), 3, 3);
    /* Data decides when every sequence has ended, and so the cost. */
    count_shaped(step, DIMS(search->batch, search->beams), any_size(step));
}

static struct search search_beams(struct step *step, enum search_model model)
{
    need_given(step, 2, true, "by the kernel");
    need_given(step, 5, true, "by the kernel");
    struct dim beams = size_input(step, 3, 1), kept = size_input(step, 4, 1);
    need_that(step, beams, AT_MOST, dim_of(MOST_BEAMS), "num_beams is %D, but must be at most %d", beams, MOST_BEAMS);
    need_that(step, kept, AT_MOST, beams, "num_return_sequences is %D, but num_beams is only %D", kept, beams);
    struct search search = start_search(step, model, beams, LONGEST_WITH_BEAMS);
    if (dim_is(search.vocabulary, 1))
        refuse(step, "the vocabulary has 1 word, but each beam needs 2 to choose from");
    run_search(step, &search, 7);
    result_shaped(step, DIMS(search.batch, kept, search.longest));
    result_shaped(step, DIMS(search.batch, kept));
    result_shaped(step,
                  DIMS(dim_sub(step->ctx, search.longest, search.prompt), search.batch, beams, search.vocabulary));
    return search;
}

static void beam_search(struct step *step)
{
    search_beams(step,
                 (enum search_model)bounded_attribute(step, "model_type", SEARCH_GPT, SEARCH_GPT, SEARCH_WHISPER));
}

static void whisper_beam_search(struct step *step)
{
    enum { CHOSEN_HEADS = 12, EXTRA_TOKENS };
    bounded_attribute(step, "model_type", SEARCH_WHISPER, SEARCH_WHISPER, SEARCH_WHISPER);
    struct search search = search_beams(step, SEARCH_WHISPER);
    const struct tensor *chosen = optional_tensor_argument(step, CHOSEN_HEADS);
    struct dim heads = chosen ? chosen->shape[0] : dim_mul(step->ctx, search.layers, search.heads);
    need_shape(step, CHOSEN_HEADS, DIMS(heads, dim_of(2)));
    if (given(step, EXTRA_TOKENS))
        need_same_size(step, tensor_argument(step, 0), 0, tensor_argument(step, EXTRA_TOKENS), 0);
    result_shaped(step, extended(step, &step->outputs.items[0]->tensor, 2, DIMS(heads, any_size(step), search.frames)));
    result_shaped(step, DIMS(search.batch));
}

static struct search search_greedily(struct step *step)
{
    bounded_attribute(step, "model_type", SEARCH_GPT, SEARCH_GPT, SEARCH_GPT);
    struct search search = start_search(step, SEARCH_GPT, dim_of(1), LONGEST_GREEDY);
    run_search(step, &search, 4);
    result_shaped(step, DIMS(search.batch, search.longest));
    return search;
}

static void greedy_search(struct step *step)
{
    search_greedily(step);
}

static void sampling(struct step *step)
{
    struct search search = search_greedily(step);
    need_shape(step, 7, DIMS(search.batch, search.vocabulary));
    /* Only a build for debugging writes the logits. */
    emit(step, &value_unknown);
}

#define LENGTHS " max_length:int32(one) min_length:int32(one)?"
#define MASKS " repetition_penalty:T(one)? vocab_mask:int32? prefix_vocab_mask:int32? attention_mask:int32?"
#define BEAMS                                                                                                          \
    "input_ids:F^0" LENGTHS " num_beams:int32(one) num_return_sequences:int32(one) length_penalty:T(one)?" MASKS       \
    " decoder_input_ids:int32(2)^? logits_processor:int32(one)?"
#define SCORED " -> sequences:int32 sequences_scores:T? scores:T?"
#define BEAM_TYPES HALF_OR_SINGLE " F: int32 float32 float16"
#define SEARCHING                                                                                                      \
    "decoder:graph! init_decoder:graph encoder:graph model_type:int eos_token_id:int! pad_token_id:int! "              \
    "decoder_start_token_id:int no_repeat_ngram_size:int vocab_size:int "

/* clang-format off */
const struct schema_row microsoft_generation[] = {
    {"BeamSearch", BEAMS SCORED, BEAM_TYPES, SEARCHING "early_stopping:int", beam_search},
    {"WhisperBeamSearch",
     BEAMS " cross_qk_layer_head:int32(2)? extra_decoding_ids:int32(2)? temperature:T(one)?" SCORED
     " cross_qk:float32? non_speech_probs:T?", BEAM_TYPES,
     SEARCHING "early_stopping:int decoder_output_cross_qk:int translate_token_id:int transcribe_token_id:int "
     "start_of_lm_token_id:int no_speech_token_id:int no_timestamps_token_id:int beginning_timestamp_token_id:int",
     whisper_beam_search},
    {"GreedySearch", "input_ids:int32^" LENGTHS MASKS " -> sequences:int32", "T: float32", SEARCHING, greedy_search},
    {"Sampling",
     "input_ids:int32^1" LENGTHS MASKS " presence_mask:int32? seed:int32(one)? -> sequences:int32 filtered_logits:T?",
     "T: float32",
     SEARCHING "temperature:float top_p:float filter_value:float min_tokens_to_keep:int presence_penalty:float custom:int",
     sampling},
    {0},
};
/* clang-format on */
