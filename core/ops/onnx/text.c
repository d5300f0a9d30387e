/* ops/onnx/text.c: operators on strings and tokens. */
#include "ops/onnx/onnx.h"

/* Stop words are dropped, but an empty string stands in if none is left. */
static void normalize_strings(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (input->rank == 2)
        need_shape(step, 0, DIMS(dim_of(1), input->shape[1]));
    const struct value *stop_words = attribute(step, "stopwords");
    int last = input->rank - 1;
    result(step, stop_words && stop_words->count ? with_size(step, input, last, any_size(step)) : *input);
}

static void split_strings(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result_shaped(step, extended(step, input, input->rank, DIMS(any_size(step))));
    same_shape(step);
}

static void tf_idf(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    if (input->rank == 2)
        need_not_empty(step, input, 0);
    struct range indexes = attribute_range(step, "ngram_indexes");
    EXPECT(step, indexes.min <= indexes.max, "ngram_indexes is empty");
    size_from(step, dim_of(indexes.min), 0, "ngram_indexes");
    EXPECT(step, positive_attribute(step, "min_gram_length", 0).value <= int_attribute(step, "max_gram_length", 0),
           "min_gram_length is more than max_gram_length");
    EXPECT(step, (size_t)int_attribute(step, "max_gram_length", 0) <= attribute(step, "ngram_counts")->count,
           "max_gram_length is more than the number of entries of ngram_counts");
    result(step, with_size(step, input, input->rank - 1, dim_add(step->ctx, dim_of(indexes.max), dim_of(1))));
}

/* clang-format off */
const struct schema_row onnx_text[] = {
    {"RegexFullMatch@20", "X:string -> Y:bool", "", "pattern:string", same_shape},
    {"StringNormalizer@10", "X:string(1..2)^ -> Y:string", "",
     "stopwords:strings case_change_action:LOWER|UPPER|NONE is_case_sensitive:int locale:string", normalize_strings},
    {"StringSplit@20", "X:string -> Y:string Z:int64", "", "delimiter:string maxsplit:int", split_strings},
    {"TfIdfVectorizer@9", "X:T(1..2) -> Y:float32", "T: index string",
     "mode:TF|IDF|TFIDF! min_gram_length:int! max_gram_length:int! max_skip_count:int! ngram_counts:ints! "
     "ngram_indexes:ints! pool_int64s:ints pool_strings:strings weights:floats", tf_idf},
    {0},
};
/* clang-format on */
