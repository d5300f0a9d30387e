"""Record `verify` cases from torch.export: real architectures, programs with subgraphs, and broken copies.

Sizes are expected as eager execution gives them at each point. A broken copy has one stored weight resized, and is
shown to load and then fail. Archives are hollow: no numbers in weights, sample inputs or stack traces.
"""

import argparse
import io
import math
import random
import warnings
from pathlib import Path

import aten_wire as wire
import torch
from aten_graphs import DECODER, IMAGE, LAYERS, SIZES, TEXT, TOKENS, Model, Outputs, export, transformer, vision
from hollow_pt2 import write_hollow
from torch import nn

SMALL_IMAGE = ("float32", ["batch", 3, 64, 64])


class Control(nn.Module):
    """Every kind of node that is no plain ATen call."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 6)
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, x):
        with torch.no_grad():
            y = self.first(x) + 1
        with torch.autocast("cpu", enabled=False):
            y = y * 2
        y = torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (y,))
        _, y = torch._higher_order_ops.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t + 1), (torch.tensor(0), y))
        y = torch._higher_order_ops.map(lambda column: column + 1, y.transpose(0, 2)).transpose(0, 2)
        self.calls.add_(1)
        count = (x > 0).sum().item()
        torch._check(count >= 0)
        y = y + torch.zeros(count).sum()
        left, right = self.second(y).split(3, -1)
        rows = torch.sym_max(math.trunc(x.shape[1] / 2), 1) + x.shape[1] ** 2
        return torch.cat([left * right, torch.full((x.shape[0], rows, 3), -math.inf)], 1)


MODELS = [
    Model("control", Control, {"x": ("float32", ["batch", "seq", 4])}),
    Model("shufflenet_v2", vision("shufflenet_v2_x0_5"), {"x": IMAGE}),
    Model("squeezenet", vision("squeezenet1_1"), {"x": IMAGE}),
    Model("efficientnet_b0", vision("efficientnet_b0"), {"x": IMAGE}, decompose=True),
    Model("lraspp", lambda: Outputs(vision("lraspp_mobilenet_v3_large", weights_backbone=None)()), {"input": IMAGE}),
    Model(
        "convnext",
        transformer("ConvNextForImageClassification", hidden_sizes=[8, 16, 24, 32], depths=[1, 1, 1, 1]),
        {"pixel_values": IMAGE},
    ),
    Model(
        "swin",
        transformer("SwinModel", image_size=64, embed_dim=16, depths=[2, 2], num_heads=[2, 4], window_size=4),
        {"pixel_values": SMALL_IMAGE},
    ),
    Model(
        "t5",
        transformer("T5Model", vocab_size=100, d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4, use_cache=False),
        TEXT | {"decoder_input_ids": ("int64", ["batch", "target"])},
    ),
    Model("roberta", transformer("RobertaForMaskedLM", vocab_size=100, **LAYERS), TEXT, decompose=True),
    Model("gpt_neox", transformer("GPTNeoXForCausalLM", **DECODER, **LAYERS), {"input_ids": TOKENS}),
]


def saved(program):
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    buffer.seek(0)
    return buffer


def run(module, model, point):
    inputs = {key: wire.make_tensor(wire.tensor_type(*type_), "ones", point) for key, type_ in model.inputs.items()}
    with torch.no_grad():
        return module(**({"inputs": inputs} if takes_dictionary(module) else inputs))


def takes_dictionary(module):
    return any(node.name.startswith("inputs_") for node in module.graph.find_nodes(op="placeholder"))


def symbols(program, model):
    """The file's name for each of the model's named dimensions."""
    placeholders = program.graph.find_nodes(op="placeholder")[-len(model.inputs) :]
    return {
        str(size): name
        for node, (_, shape) in zip(placeholders, model.inputs.values())
        for size, name in zip(node.meta["val"].shape, shape)
        if isinstance(name, str)
    }


def sample(program, model, rng):
    """Three points at which the program runs, and its result at each."""
    module, found = program.module(), []
    for _ in range(2000):
        point = {name: rng.choice(sizes) for name, sizes in SIZES.items()}
        try:
            found.append((point, run(module, model, point)))
        except (AssertionError, RuntimeError):
            continue
        if len(found) == 3:
            return found
    raise RuntimeError("the guards admit too few points")


def broken(program, model, point, rng):
    """The archive with one stored weight resized, so that it loads but does not run."""
    names = [name for name, weight in program.state_dict.items() if weight.dim() > 1]
    for name in rng.sample(names, len(names)):
        weight = program.state_dict[name]
        program.state_dict[name] = nn.Parameter(torch.zeros(weight.shape[0], weight.shape[1] + 3, *weight.shape[2:]))
        archive = saved(program)
        program.state_dict[name] = weight
        module = torch.export.load(archive).module()
        try:
            run(module, model, point)
        except RuntimeError:
            return archive
    raise RuntimeError("no resized weight breaks the program")


def record(model, folder, rng):
    program = export(model)
    program = program.run_decompositions() if model.decompose else program
    found = sample(program, model, rng)
    shape = [list(sizes) for sizes in zip(*(result.shape for _, result in found))]
    output = {"type": wire.tensor_type(wire.name_of(found[0][1].dtype), shape)}
    points = [{symbol: point[name] for symbol, name in symbols(program, model).items()} for point, _ in found]
    write_hollow(saved(program), folder / f"{model.name}.pt2")
    yield {
        "id": f"export/{model.name}",
        "query": "verify",
        "file": f"{folder.name}/{model.name}.pt2",
        "expect": {"ok": True, "unchecked": "(absent)", "skipped": 0, "outputs": [output]},
        "ignore": [*wire.IGNORE, "strides"],
        "points": points,
    }
    write_hollow(broken(program, model, found[0][0], rng), folder / f"{model.name}-broken.pt2")
    file = f"{folder.name}/{model.name}-broken.pt2"
    yield {"id": f"export/{model.name}/broken", "query": "verify", "file": file, "expect": {"ok": False}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    folder = options.out / "exports"
    folder.mkdir(parents=True, exist_ok=True)
    cases = [case for model in MODELS for case in record(model, folder, random.Random(f"{options.seed}/{model.name}"))]
    wire.write_cases(options.out / "exports.jsonl", cases)


if __name__ == "__main__":
    main()
