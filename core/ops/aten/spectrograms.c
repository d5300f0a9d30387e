/* ops/aten/spectrograms.c: the short-time Fourier transform and its inverse. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/promote.h"

/* The parameters that all start with. */
enum { SELF, N_FFT, HOP_LENGTH, WIN_LENGTH, WINDOW, CENTER };

struct framing {
    struct dim n_fft, half, hop, window;
};

static struct framing framing_of(struct step *step)
{
    struct context *ctx = step->ctx;
    struct dim n_fft = bounded_argument(step, N_FFT, 1);
    struct framing framing = {
        .n_fft = n_fft,
        .half = dim_floordiv(ctx, n_fft, dim_of(2)),
        .hop = given(step, HOP_LENGTH) ? dim_argument(step, HOP_LENGTH) : dim_floordiv(ctx, n_fft, dim_of(4)),
        .window = given(step, WIN_LENGTH) ? bounded_argument(step, WIN_LENGTH, 1) : n_fft,
    };
    need_that(step, framing.hop, AT_LEAST, dim_of(1), "%A must be at least 1, but is %D", HOP_LENGTH, framing.hop);
    need_that(step, framing.window, AT_MOST, n_fft, "%A is %D, but %A is only %D", WIN_LENGTH, framing.window, N_FFT,
              n_fft);
    if (given(step, WINDOW))
        need_sizes(step, tensor_argument(step, WINDOW), DIMS(framing.window));
    return framing;
}

static bool is_complex(struct step *step, size_t index)
{
    return given(step, index) && dtype_among(tensor_argument(step, index)->dtype, COMPLEXES);
}

/* ---- Forwards ---- */

enum { UNCENTERED, CENTERED }; /* variants: whether the schema has `center` and `pad_mode` */

static struct dim padded_length(struct step *step, struct dim length, struct dim half)
{
    enum { REFLECT, CIRCULAR };
    int mode =
        choice_argument(step, CENTER + 1, (const char *const[]){"reflect", "circular", "constant", "replicate", NULL});
    if (mode == REFLECT || mode == CIRCULAR)
        need_that(step, dim_add(step->ctx, half, dim_of(mode == REFLECT)), AT_MOST, length,
                  "%A has length %D, which is too short to pad by %D", SELF, length, half);
    return dim_add(step->ctx, length, dim_add(step->ctx, half, half));
}

static void stft(struct step *step)
{
    struct context *ctx = step->ctx;
    const struct tensor *self = tensor_argument(step, SELF);
    size_t onesided = step->count - 3, return_complex = step->count - 2, align = step->count - 1;
    bool complex = is_complex(step, SELF) || is_complex(step, WINDOW);
    need_rank(step, self, 1, 2);
    need_dtype_among(step, self, INEXACT);
    need_filled(step, self, 0);
    EXPECT(step, call_of(step)->common != DTYPE_BFLOAT16, "%N must not be bfloat16", self);
    EXPECT(step, complex || given(step, return_complex), "%A must be given, since %N is real", (int)return_complex,
           self);
    EXPECT(step, !complex || !flag_argument(step, onesided), "%A must not be true for a complex signal or window",
           (int)onesided);
    struct framing framing = framing_of(step);
    struct dim length = last_size(self);
    if (variant_of(step) == CENTERED && bool_argument(step, CENTER)) {
        EXPECT(step, !given(step, align), "%A must be None when %A is true", (int)align, CENTER);
        length = padded_length(step, length, framing.half);
    }
    need_that(step, framing.n_fft, AT_MOST, length, "%A is %D, but the signal has length %D", N_FFT, framing.n_fft,
              length);
    if (flag_argument(step, align))
        cannot_tell(step, "there is no rule for %A", (int)align);
    struct dim frames = dim_add(ctx, dim_floordiv(ctx, dim_sub(ctx, length, framing.n_fft), framing.hop), dim_of(1));
    bool halved = given(step, onesided) ? bool_argument(step, onesided) : !complex;
    struct dim bins = halved ? dim_add(ctx, framing.half, dim_of(1)) : framing.n_fft;
    struct tensor batch = self->rank == 2 ? SHAPED(step, self->shape[0], frames, bins) : SHAPED(step, frames, bins);
    bool paired = given(step, return_complex) && !bool_argument(step, return_complex);
    batch = contiguous(step, paired ? axis_appended(step, &batch, dim_of(2), dim_unknown()) : batch);
    emit_typed(step, axes_swapped(step, &batch, self->rank - 1, self->rank),
               paired ? dtype_real_of(call_of(step)->dtype) : call_of(step)->dtype);
}

/* ---- Backwards ---- */

static void istft(struct step *step)
{
    enum { ONESIDED = 7, LENGTH, RETURN_COMPLEX };
    struct context *ctx = step->ctx;
    const struct tensor *self = tensor_argument(step, SELF);
    need_rank(step, self, 2, 3);
    need_dtype_among(step, self, COMPLEXES);
    need_filled(step, self, 0);
    struct framing framing = framing_of(step);
    need_that(step, framing.hop, AT_MOST, framing.window, "%A is %D, but the window has length %D", HOP_LENGTH,
              framing.hop, framing.window);
    enum truth halved = given(step, ONESIDED) ? truth_of(bool_argument(step, ONESIDED))
                                              : holds(step, self->shape[self->rank - 2], NOT_EQUAL, framing.n_fft);
    if (halved == UNKNOWN)
        cannot_tell(step, "whether %N is one-sided is not known; give %A", self, ONESIDED);
    need_size(step, self, self->rank - 2, halved == YES ? dim_add(ctx, framing.half, dim_of(1)) : framing.n_fft);
    bool complex = bool_argument(step, RETURN_COMPLEX);
    EXPECT(step, !complex || halved == NO, "%A must be false, since %N is one-sided", RETURN_COMPLEX, self);
    EXPECT(step, complex || !is_complex(step, WINDOW), "%A must be true, since %A is complex", RETURN_COMPLEX, WINDOW);
    struct dim hops = dim_mul(ctx, framing.hop, dim_sub(ctx, last_size(self), dim_of(1)));
    struct dim length = dim_add(ctx, hops, framing.n_fft);
    if (given(step, LENGTH))
        length = dim_argument(step, LENGTH);
    else if (bool_argument(step, CENTER))
        length = dim_sub(ctx, length, dim_add(ctx, framing.half, framing.half));
    need_that(step, length, AT_LEAST, dim_of(1), "the signal would have length %D", length);
    struct tensor signal = self->rank == 3 ? SHAPED(step, self->shape[0], length) : SHAPED(step, length);
    emit_typed(step, contiguous(step, signal), complex ? call_of(step)->dtype : dtype_real_of(call_of(step)->dtype));
}

#define FRAMING "(Tensor self, int n_fft, int? hop_length=None, int? win_length=None, Tensor? window=None, "
#define SPECTRUM                                                                                                       \
    "bool normalized=False, bool? onesided=None, bool? return_complex=None, bool? align_to_window=None) -> Tensor"

const struct aten_row aten_spectrograms[] = {
    {"stft" FRAMING SPECTRUM, stft, AS_COMPLEX, INEXACT, 0, UNCENTERED},
    {"stft.center" FRAMING "bool center=True, str pad_mode=\"reflect\", " SPECTRUM, stft, AS_COMPLEX, INEXACT, 0,
     CENTERED},
    {"istft" FRAMING "bool center=True, bool normalized=False, bool? onesided=None, int? length=None, bool "
     "return_complex=False) -> Tensor",
     istft, AS_COMPLEX, INEXACT},
    {0},
};
