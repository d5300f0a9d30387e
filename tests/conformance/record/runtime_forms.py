"""Valid nodes that a kernel of ONNX Runtime may still refuse, for runtime_kernels.py to try in each release.

Each is an opset and a graph in ONNX's text form, in which `T` takes every dtype in turn.
"""


def graph(opset, inputs, call, constants=""):
    return opset, f"({inputs}) => (y) <{constants}> {{ y = {call} }}"


def cube(rank, name="x", dtype="float"):
    return f"{dtype}[{','.join(['4'] * rank)}] {name}"


def resized(attributes, scales, dtype="float"):
    constant = f"float[{len(scales)}] s = {{{','.join(map(str, scales))}}}"
    return graph(18, cube(len(scales), dtype=dtype), f"Resize<{attributes}>(x, , s)", constant)


def recurrent(op, gates, attributes=""):
    inputs = f"T[2,2,3] x, T[1,{gates},3] w, T[1,{gates},1] r"
    return graph(14, inputs, f"{op}<hidden_size=1{attributes}>(x, w, r)")


IMAGE = "float[1,1,8,8] x, float[1,1,3,3] w"
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
REDUCTIONS = ("add", "mul", "max", "min")
CUBIC = 'mode="cubic"'

# The forms that the rules note with note_form(). One that is not here counts as refused by every release.
FORMS = {
    "Attention+short-mask": graph(24, "float[1,1,3,8] q, float[1,1,5,8] k, float[3,4] m", "Attention(q, k, k, m)"),
    "Cast+saturate-0": graph(19, cube(1), "Cast<to=11, saturate=0>(x)"),
    "Cast+round_mode": graph(24, cube(1), 'Cast<to=11, round_mode="down">(x)'),
    "CastLike+saturate-0": graph(19, f"{cube(1)}, double[1] t", "CastLike<saturate=0>(x, t)"),
    "CastLike+round_mode": graph(24, f"{cube(1)}, double[1] t", 'CastLike<round_mode="down">(x, t)'),
    "Conv+dilations+SAME": graph(17, IMAGE, 'Conv<auto_pad="SAME_UPPER", dilations=[2,2]>(x, w)'),
    "ConvInteger+zero-point-per-channel": graph(
        17, "uint8[1,1,4,4] x, uint8[2,1,1,1] w, uint8 a, uint8[2] b", "ConvInteger(x, w, a, b)"
    ),
    "ConvTranspose+wide-output_padding": graph(17, IMAGE, "ConvTranspose<output_padding=[1,1]>(x, w)"),
    "ConvTranspose+wide-output_shape": graph(17, IMAGE, "ConvTranspose<strides=[2,2], output_shape=[20,20]>(x, w)"),
    "DFT+inverse+onesided": graph(17, "float[1,5,2] x", "DFT<inverse=1, onesided=1>(x)"),
    "DFT+inverse+onesided+real": graph(17, "float[1,5,1] x", "DFT<inverse=1, onesided=1>(x)"),
    "DFT+onesided+complex": graph(17, "float[1,5,2] x", "DFT<onesided=1>(x)"),
    "Einsum+summed-ellipsis": graph(17, cube(3), 'Einsum<equation="...i->i">(x)'),
    "GridSample+rank-3": graph(20, f"{cube(3)}, float[4,2,1] g", "GridSample(x, g)"),
    "GridSample+cubic+rank-5": graph(20, f"{cube(5)}, float[4,2,2,2,3] g", f"GridSample<{CUBIC}>(x, g)"),
    "MaxPool+SAME+negative-padding": graph(
        17, cube(4), 'MaxPool<auto_pad="SAME_UPPER", kernel_shape=[1,1], strides=[2,2]>(x)'
    ),
    "Pad+reflect+pads-as-long-as-the-axis": graph(17, cube(1), 'Pad<mode="reflect">(x, p)', "int64[2] p = {4,4}"),
    "Resize+cubic": resized(CUBIC, [1, 1, 2, 2], "T"),
    "Resize+cubic+channels-last+shrinking": resized(CUBIC, [1, 0.5, 0.5, 1]),
    "Resize+cubic+rank-1": resized(CUBIC, [2]),
    "Resize+cubic+rank-3": resized(CUBIC, [1, 1, 2]),
    "Resize+cubic+rank-5": resized(CUBIC, [1, 1, 2, 2, 2]),
    "Resize+linear+rank-1": resized('mode="linear"', [2]),
    "SplitToSequence+split+keepdims-0": graph(17, cube(2), "SplitToSequence<keepdims=0>(x, s)", "int64 s = {2}"),
    "Upsample+cubic": graph(9, cube(4, dtype="T"), f"Upsample<{CUBIC}>(x, s)", "float[4] s = {1,1,2,2}"),
    "com.microsoft::RotaryEmbedding+a-cache-for-another-head-size": graph(
        17, "float[1,1,2,16] x, int64[1,2] p, float[9,4] c", "com.microsoft.RotaryEmbedding(x, p, c, c)"
    ),
}
FORMS |= {f"{op}+layout": recurrent(op, gates, ", layout=1") for op, gates in GATES.items()}
for bits in 2, 8:
    call = f"com.microsoft.MatMulNBits<K=32, N=1, block_size=32, bits={bits}>(x, w, s)"
    FORMS[f"com.microsoft::MatMulNBits+{bits}-bits"] = graph(17, f"T[1,32] x, uint8[1,1,{4 * bits}] w, T[1] s", call)
for op in "Average", "Lp", "Max":
    FORMS[f"{op}Pool+rank-above-5"] = graph(17, cube(6), f"{op}Pool<kernel_shape=[2,2,2,2]>(x)")
    FORMS[f"Global{op}Pool+rank-above-5"] = graph(17, cube(6), f"Global{op}Pool(x)")
for op in "ScatterElements", "ScatterND":
    for how in REDUCTIONS:
        call = f'{op}<reduction="{how}">(x, i, x)'
        FORMS[f"{op}+reduction-{how}"] = graph(18, "T[1,1] x, int64[1,1] i", call)

# No GPU is asked. CUDA runs a form where the CPU does, and is taken to at these dtypes too.
CUDA_DTYPES = {name: ["f16"] for name in FORMS if "+reduction-" in name}
CUDA_DTYPES |= {"Resize+cubic": ["f64", "i32", "u8"], "com.microsoft::MatMulNBits+8-bits": ["bf16"]}

# Operators that the CPU lists, or loads as a function, at dtypes that it then refuses.
UNFINISHED = {
    "Clip": graph(13, "T[4] x, T[1] b", "Clip(x, b, b)"),
    "GRU": recurrent("GRU", GATES["GRU"]),
    "LSTM": recurrent("LSTM", GATES["LSTM"]),
    "MeanVarianceNormalization": graph(13, cube(4, dtype="T"), "MeanVarianceNormalization(x)"),
    "com.microsoft::AttnLSTM": graph(
        17,
        "T[2,1,3] x, T[1,4,4] w, T[1,4,1] r, T[1,1,1] q, T[1,1] v",
        "com.microsoft.AttnLSTM<hidden_size=1>(x, w, r, , , , , , q, q, v, q)",
    ),
    "com.microsoft::UnfoldTensor": graph(17, "T[4] x", "com.microsoft.UnfoldTensor<size=2>(x)"),
}
