/* ops/onnx/signal.c: Fourier transforms and their windows. A signal's last axis is its real and imaginary parts. */
#include "ops/onnx/onnx.h"

static void need_parts(struct step *step, const struct tensor *signal)
{
    struct dim parts = last_size(signal);
    need(step, (struct condition){2, {{parts, EQUAL, dim_of(1)}, {parts, EQUAL, dim_of(2)}}},
         "the last size of %N is %D, but must be 1 for a real signal or 2 for a complex one", signal, parts);
}

static void window(struct step *step)
{
    need_scalar_if_stored(step, 0);
    result_typed(step, dtype_attribute(step, "output_datatype", DTYPE_FLOAT32), DIMS(size_input(step, 0, 0)));
}

static void mel_weights(struct step *step)
{
    need_scalar_if_stored(step, 0);
    need_scalar_if_stored(step, 1);
    struct dim bins = size_input(step, 0, 0), length = size_input(step, 1, 0);
    result_typed(step, dtype_attribute(step, "output_datatype", DTYPE_FLOAT32),
                 DIMS(half_spectrum(step, length), bins));
}

static void dft(struct step *step)
{
    const struct tensor *signal = tensor_argument(step, 0);
    need_parts(step, signal);
    bool one_sided = int_attribute(step, "onesided", 0), to_real = one_sided && int_attribute(step, "inverse", 0);
    bool is_real = dim_is(last_size(signal), 1);
    if (one_sided && (to_real || !is_real))
        note_form(step, !to_real ? "onesided+complex" : is_real ? "inverse+onesided+real" : "inverse+onesided");
    need_scalar_if_stored(step, 1);
    need_scalar_if_stored(step, 2);
    struct tensor output = with_size(step, signal, signal->rank - 1, dim_of(to_real ? 1 : 2));
    struct dim listed = integer_input(step, 2, opset(step) < 20 ? int_attribute(step, "axis", 1) : -2);
    if (!dim_is_static(listed)) {
        for (int axis = 0; (one_sided || given(step, 1)) && axis < signal->rank - 1; axis++)
            output = with_size(step, &output, axis, any_size(step));
        result(step, output);
        return;
    }
    int axis = wrap_axis(step, listed.value, signal->rank, "axis");
    EXPECT(step, axis < signal->rank - 1, "axis may not be the last, which holds the real and imaginary parts");
    need_not_empty(step, signal, axis);
    struct dim length = signal->shape[axis];
    if (given(step, 1))
        length = size_input(step, 1, 1);
    else if (to_real)
        length = size_from(step, whole_signal(step, length), 1, "the signal");
    result(step, with_size(step, &output, axis, one_sided && !to_real ? half_spectrum(step, length) : length));
}

static void stft(struct step *step)
{
    const struct tensor *signal = tensor_argument(step, 0);
    if (signal->rank == 3)
        need_parts(step, signal);
    EXPECT(step, given(step, 2) || given(step, 3), "it needs a window or a frame_length");
    need_scalar_if_stored(step, 3);
    struct dim length = given(step, 2) ? tensor_argument(step, 2)->shape[0] : size_input(step, 3, 1);
    if (given(step, 2) && given(step, 3))
        need_shape(step, 2, DIMS(size_input(step, 3, 1)));
    struct window frame = {length, size_input(step, 1, 1), dim_of(1)};
    struct dim frames = window_count(step, signal, 1, &frame);
    struct dim bins = int_attribute(step, "onesided", 1) ? half_spectrum(step, length) : length;
    result_shaped(step, DIMS(signal->shape[0], frames, bins, dim_of(2)));
}

#define WINDOW "size:index(one) -> output:T", "T: numbers bfloat16", "output_datatype:int periodic:int"
#define REAL "T: floats bfloat16"

/* clang-format off */
const struct schema_row onnx_signal[] = {
    {"BlackmanWindow@17", WINDOW, window},
    {"HammingWindow@17", WINDOW, window},
    {"HannWindow@17", WINDOW, window},
    {"MelWeightMatrix@17",
     "num_mel_bins:I(one) dft_length:I(one) sample_rate:I(one) lower_edge_hertz:T(one) upper_edge_hertz:T(one) -> "
     "output:U", REAL " I: index U: numbers bfloat16", "output_datatype:int", mel_weights},
    {"DFT@17", "input:T(2..) dft_length:index(one)? axis:int64(one)?@20 -> output:T", REAL,
     "axis:int@..19 inverse:flag onesided:flag", dft},
    {"STFT@17", "signal:T(2..3) frame_step:I(one) window:T(1)? frame_length:I(one)? -> output:T", REAL " I: index",
     "onesided:flag", stft},
    {0},
};
/* clang-format on */
