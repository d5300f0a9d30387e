"""Record what LiteRT's interpreter does with each built-in operator, from the small models of tflite_operators.txt.

Needs ai-edge-litert 2.4. Each model is run with the optimised kernels and with the reference ones, and is left out if
they disagree, if one crashes, or if an output is empty. All inputs have only dynamic axes, and half of the cases ask
the model's saved interface, so that the formulas are checked as well as the walk.

On empty inputs only refusals and crashes are kept, since a kernel that ends well may have read out of bounds.
"""

import argparse
import copy
import itertools
import json
import os
import random
import re
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_builder import QUANTISED, TYPES, Builder, Operand, Step, ones, parse

EVERY = [dtype for dtype in TYPES if dtype != "resource"]
LETTERS = {
    "T": EVERY,
    "U": EVERY,
    "Q": ["f32", "f16", "i8", "u8", "i16"],
    "W": ["f32", "f16", "i8", "u8", "i16", "int4", "int2"],
    "B": ["f32", "f16", "i32", "i64"],
    "O": ["f32", "f16", "i8", "u8", "i16", "i32"],
    "I": ["i32", "i64", "i16", "i8", "u32"],
    "J": ["i32", "i64", "i16"],
}
Shapes = list[list[int]]


def expanded(line: str) -> Iterator[tuple[str, str]]:
    """The line with each dtype for its letters, or at each rank; and a label for that."""
    letters = sorted(set(re.findall(r"\b[A-Z]\b", line)))
    for dtypes in itertools.product(*(LETTERS[letter] for letter in letters)):
        chosen = dict(zip(letters, dtypes, strict=True))
        typed = re.sub(r"\b[A-Z]\b", lambda found, chosen=chosen: chosen[found[0]], line)
        for rank in range(10) if "{" in line else [None]:
            text = re.sub(r"\{(.*?)\}", lambda found, r=rank: str(eval(found[1], {"r": r})).replace(" ", ""), typed)
            yield text, "-".join(dtypes) if rank is None else f"rank{rank}"


def inputs_of(steps: list[Step]) -> list[Operand]:
    return [operand for step in steps for operand in step.operands if operand.role == "input"]


# ---- The interpreter ----


def invoke(data: bytes, inputs: list[Operand], resolver: Any) -> Shapes | str:
    """The outputs' shapes, or why it failed."""
    try:
        interpreter = Interpreter(model_content=data, experimental_op_resolver_type=resolver, num_threads=1)
        interpreter.allocate_tensors()
        # The public ways to the inputs and outputs refuse dtypes that NumPy lacks.
        for index, operand in zip(interpreter._interpreter.InputIndices(), inputs, strict=True):
            if operand.dtype not in ("int2", "int4", "uint4", "bf16"):
                interpreter.set_tensor(index, ones(operand.dtype, operand.shape or []))
        interpreter.invoke()
        inner = interpreter._interpreter
        return [inner.TensorSize(index, 0).tolist() for index in inner.OutputIndices()]
    except (RuntimeError, ValueError) as error:
        return " ".join(re.sub(r"\S*tflite/", "", str(error)).split())[:200]


def outcome(steps: list[Step], crashed: str | None = None) -> Shapes | str | None:
    """As invoke(), in a process of its own; `crashed` if that dies; None if it is unclear."""
    data, (reader, writer) = Builder(steps).bytes(), os.pipe()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        signal.alarm(20)
        resolvers = (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.BUILTIN_REF)
        try:
            os.write(writer, json.dumps([invoke(data, inputs_of(steps), one) for one in resolvers]).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        said = pipe.read()
    os.waitpid(child, 0)
    if not said:
        return crashed
    usual, reference = json.loads(said)
    if isinstance(usual, str):
        return usual if isinstance(reference, str) else None
    agree = usual == reference or "Didn't find op" in reference
    return usual if agree and all(size > 0 for shape in usual for size in shape) else None


# ---- Changes ----


def changed_operands(operand: Operand) -> Iterator[dict[str, Any]]:
    if operand.elements is not None:
        array = np.array(operand.elements)
        for at, step in itertools.product(range(array.size), (1, -1)):
            other = array.copy()
            other.flat[at] = not other.flat[at] if array.dtype == bool else other.flat[at] + step
            yield {"elements": other.tolist()}
        return
    shape = operand.shape or []
    for axis, size in enumerate(shape):
        for other in {1, size + 1, size * 2, max(size - 1, 1)} - {size}:
            yield {"shape": [*shape[:axis], other, *shape[axis + 1 :]]}
    yield {"shape": [1, *shape]}
    if shape:
        yield {"shape": shape[1:]}


def changed_options(value: Any) -> Iterator[Any]:
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield from (value + 1, value - 1)
    elif isinstance(value, list) and isinstance(value[0], int):
        yield from ([*value[:at], value[at] + 1, *value[at + 1 :]] for at in range(len(value)))


def changes(steps: list[Step]) -> Iterator[tuple[str, list[Step]]]:
    for at, step in enumerate(steps):
        for place, operand in enumerate(step.operands):
            for change in changed_operands(operand) if operand.dtype and not operand.fixed else ():
                other = copy.deepcopy(steps)
                vars(other[at].operands[place]).update(change)
                yield f"{at}.{place}={str(*change.values()).replace(' ', '')}", other
        for name in sorted(step.options.keys() - step.fixed):
            for value in changed_options(step.options[name]):
                if name in ("padding", "mode") and value not in (0, 1) and isinstance(value, int):
                    continue
                other = copy.deepcopy(steps)
                other[at].options[name] = value
                yield f"{name}={str(value).replace(' ', '')}", other


def emptied(steps: list[Step]) -> Iterator[tuple[str, list[Step]]]:
    """With 0 in place of one size, in every input that has it."""
    for size in sorted({size for operand in inputs_of(steps) for size in operand.shape or []}):
        other = copy.deepcopy(steps)
        for operand in inputs_of(other):
            operand.shape = [0 if own == size else own for own in operand.shape or []]
        yield f"empty{size}", other


def requantised(steps: list[Step]) -> Iterator[tuple[str, list[Step]]]:
    """With another scale, or another zero point, for the last output."""
    outputs = steps[-1].outputs
    for name, quantisation in (("scale", (3 / 16, 0)), ("zero", (1 / 8, 3))):
        if outputs and outputs[0].dtype in QUANTISED:
            other = copy.deepcopy(steps)
            other[-1].outputs[0].quantisation = quantisation
            yield name, other


# ---- Cases ----


class Recorder:
    def __init__(self, out: Path, seed: int, most: int) -> None:
        self.out, self.rng, self.most = out, random.Random(seed), most
        self.cases: list[dict[str, Any]] = []
        self.files: dict[bytes, str] = {}

    def some(self, items: list[Any]) -> list[Any]:
        return self.rng.sample(items, self.most) if 0 < self.most < len(items) else items

    def add(self, name: str, steps: list[Step], result: Shapes | str | None, saved_share: float = 0.5) -> None:
        if result is None:
            return
        builder = Builder(steps)
        graph = builder.model.subgraphs[0]
        for index in graph.inputs:
            graph.tensors[index].shape = [1] * len(graph.tensors[index].shape)
        data = builder.bytes()
        path = self.files.setdefault(data, f"{len(self.files)}.tflite")
        (self.out / path).write_bytes(data)
        call = [f"x{at}={one.dtype}{one.shape}".replace(" ", "") for at, one in enumerate(inputs_of(steps))]
        model = f"baseline:{path}" if saved_share and self.rng.random() < saved_share else path
        case = {"id": name, "run": ["fits", model, *call] if call else ["verify", model]}
        if isinstance(result, str):
            case |= {"verdict": "no", "why": result}
        else:
            known = not any(
                step.operator in ("WHERE", "UNIQUE", "SKIP_GRAM") for step in steps
            )  # data decides their sizes
            case |= {"verdict": "yes", "why": "the interpreter runs it", "outputs": result if known else []}
        self.cases.append(case)

    def record(self, name: str, line: str) -> None:
        line, _, sound = line.partition(" # ")
        tried = [(label, steps, outcome(steps)) for text, label in expanded(line) for steps in [parse(text)]]
        running = [one for one in tried if isinstance(one[2], list) and re.fullmatch(sound or ".*", one[0])]
        failing = [one for one in tried if isinstance(one[2], str)]
        for label, steps, result in [*running[:1], *self.some(running[1:]), *self.some(failing)]:
            self.add(f"{name}/{label}", steps, result)
        if not running or "{" in line:
            return
        others = [(f"{label}/{how}", other) for label, steps, _ in running for how, other in requantised(steps)]
        for label, steps in [*self.some(list(changes(running[0][1]))), *self.some(others)[: self.most // 2 or None]]:
            self.add(f"{name}/{label}", steps, outcome(steps))
        for label, steps in emptied(running[0][1]):
            if isinstance(refusal := outcome(steps, crashed="the interpreter crashes"), str):
                self.add(f"{name}/{label}", steps, refusal, saved_share=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", default="", help="a regular expression for the start of the operators to record")
    parser.add_argument("--most", type=int, default=2, help="how many cases of each sort a line gives; 0 for all")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    recorder = Recorder(options.out, options.seed, options.most)
    for number, line in enumerate(Path(__file__).with_suffix(".txt").read_text().splitlines(), 1):
        operators, _, rest = line.partition(" ")
        for operator in operators.split("|") if line and line[0] != "#" else ():
            if re.match(options.only, operator):
                recorder.record(f"operators/{operator}.{number}", f"{operator} {rest}")
    (options.out / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in recorder.cases))


if __name__ == "__main__":
    main()
