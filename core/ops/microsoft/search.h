/* ops/microsoft/search.h: a search for tokens, which runs the subgraphs of its node once for each token. */
#ifndef SHAPED_OPS_MICROSOFT_SEARCH_H
#define SHAPED_OPS_MICROSOFT_SEARCH_H

#include "ops/microsoft/microsoft.h"

/* As the attribute model_type numbers them. */
enum search_model { SEARCH_GPT, SEARCH_T5, SEARCH_WHISPER };

struct search {
    enum search_model model;
    struct dim batch, beams;
    struct dim prompt, longest; /* the tokens that a sequence starts with, and the most that it may have */

    /* Set by walk_search(). */
    struct dim vocabulary;
    struct dim layers, heads, frames; /* of the attention to an encoder */
};

/* Needs subgraphs with the inputs and outputs that the kernel feeds and reads. Walks them for the first token, for the
 * second, and for any later one. Their nodes are not counted, and their declared sizes not checked, since those use the
 * names of the model's inputs in other senses. */
void walk_search(struct step *step, struct search *search);

#endif
