"""Record `infer` cases for short-time Fourier transforms and their windows, on arguments drawn at random."""

import argparse
import collections
import random
import re
import warnings
from pathlib import Path

import aten_wire as wire

FLAGS = [None, True, False]


def framing(rng):
    n_fft = rng.choice([3, 4, 7, 8, 8, 16])
    win_length = rng.choice([None, None, n_fft, n_fft - 1, n_fft + 1])
    window = f"{rng.choice(['f32', 'f32', 'f64', 'c64'])}[{(win_length or n_fft) + (rng.random() < 0.1)}]"
    return [n_fft, rng.choice([None, 0, 1, 2, 3, 9]), win_length, rng.choice([None, window])]


def calls(rng):
    batch, flag = rng.choice(["", "", "3,", "3,", "2,2,"]), rng.choice([True, False])
    signal = f"{rng.choice(['f32', 'f32', 'f64', 'c64', 'i64'])}[{batch}{rng.choice([4, 8, 21, 40])}]"
    spectrum = [flag, rng.choice(FLAGS), rng.choice(FLAGS), rng.choice([None, None, False])]
    mode = rng.choice(["reflect", "constant", "circular", "replicate"])
    yield "stft.default", [signal, *framing(rng), *spectrum], {}
    yield "stft.center", [signal, *framing(rng), rng.random() < 0.7, mode, *spectrum], {}
    frames = framing(rng)
    bins = rng.choice([frames[0], frames[0] // 2 + 1, frames[0] // 2 + 1, 6])
    spectrogram = f"{rng.choice(['c64', 'c64', 'c128', 'f32'])}[{batch}{bins},{rng.choice([1, 5, 6])}]"
    options = [flag, False, rng.choice(FLAGS), rng.choice([None, None, 9, 50]), rng.random() < 0.3]
    yield "istft.default", [spectrogram, *frames, *options], {}
    name, length = rng.choice(["bartlett", "blackman", "hamming", "hann"]), rng.choice([-1, 0, 1, 8])
    dtype = {"dtype": rng.choice([None, "float64", "int64", "complex64"])}
    yield f"{name}_window.default", [length], dtype
    yield f"{name}_window.periodic", [length, flag], dtype


def expectation(call):
    """None if the call fails for the values in its tensors, or for want of a kernel."""
    op, args, kwargs = wire.arguments(call, fill="ones")
    try:
        return {"ok": True, "outputs": [wire.type_of(op(*args, **kwargs))]}
    except (IndexError, RuntimeError) as error:
        return None if re.search("overlap add|not implemented for 'Complex", str(error)) else {"ok": False}


def cases(rng):
    taken = collections.Counter()
    for _ in range(3000):
        for name, args, kwargs in calls(rng):
            call = {"op": f"aten.{name}", "args": args, "kwargs": kwargs}
            expect = expectation(call)
            if expect and taken[name, expect["ok"]] < (100 if "stft" in name else 4):
                taken[name, expect["ok"]] += 1
                label = f"infer/{name}/{taken[name, True] + taken[name, False]}"
                yield {"id": label, "query": "infer", "request": call, "expect": expect, "ignore": wire.IGNORE}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    wire.write_cases(options.out / "spectrogram_ops.jsonl", cases(random.Random(options.seed)))


if __name__ == "__main__":
    main()
