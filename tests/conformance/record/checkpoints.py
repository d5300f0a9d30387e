"""Record `model` cases for checkpoints as people save them. PyTorch's own view of each gives the answer."""

import argparse
import collections
import io
import json
import random
import zipfile
from pathlib import Path

import torch
from torch import nn

Pair = collections.namedtuple("Pair", "first second")


class Tagged(torch.Tensor):
    pass


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.blocks = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.norm = nn.BatchNorm1d(width)
        self.head = nn.Linear(width, 2, bias=False)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


def leaves(tree, path=()):
    if isinstance(tree, torch.Tensor):
        yield ".".join(map(str, path)), tree
    elif isinstance(tree, dict | list | tuple):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from leaves(value, (*path, key))


def saved(value, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return file.getvalue()


def scripted(module):
    """Without the members that hold the source's path, which nothing needs."""
    whole, kept = io.BytesIO(), io.BytesIO()
    torch.jit.save(module, whole)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(kept, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            if not name.endswith(".debug_pkl"):
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return kept.getvalue()


def checkpoints(rng):
    """Each name, file, and tree of the tensors in it."""
    width = rng.randint(3, 9)
    net = Net(width)
    optimizer = torch.optim.AdamW(net.parameters())
    net(torch.ones(2, width)).sum().backward()
    optimizer.step()
    net.eval()
    x = torch.eye(width)
    noted = torch.ones(width)
    noted.note = "an attribute"
    trees = {
        "training": {"model": net.state_dict(), "optimizer": optimizer.state_dict(), "rng": torch.ones(8).byte()},
        "lone": x,
        "sequences": {"list": [x, None, x[0]], "tuple": (x.half(),), "named": Pair(x.t(), 3)},
        "defaultdict": collections.defaultdict(list, ema=[x]),
        "sparse": {"coo": x.to_sparse(), "csr": x.to_sparse_csr()},
        "meta": {"w": torch.empty(2**20, width, device="meta", dtype=torch.bfloat16)},
        "subclass": {"tagged": x.as_subclass(Tagged), "noted": noted},
        "dtypes": {str(dtype): x.to(dtype) for dtype in (torch.complex128, torch.complex32, torch.uint16, torch.bool)},
    }
    for name, tree in trees.items():
        yield name, saved(tree), tree
    yield "protocol-5", saved(trees["training"], pickle_protocol=5), trees["training"]
    for name, protocol in (("training", 2), ("sequences", 4), ("dtypes", 2)):
        options = {"_use_new_zipfile_serialization": False, "pickle_protocol": protocol}
        yield f"legacy-{name}", saved(trees[name], **options), trees[name]
    yield "scripted", scripted(torch.jit.script(net)), net.state_dict()
    yield "traced", scripted(torch.jit.trace(net, x)), net.state_dict()
    net.register_buffer("cache", x, persistent=False)
    net.plain = x
    for protocol in (2, 4):
        yield f"module-{protocol}", saved(net, pickle_protocol=protocol), net.state_dict()


def weight(name, value):
    type_ = {"kind": "tensor", "dtype": str(value.dtype).removeprefix("torch."), "shape": list(value.shape)}
    type_["device"] = str(value.device)
    if value.layout == torch.strided:
        type_["strides"] = list(value.stride())
    return {"name": name or "(absent)", "type": type_}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    (options.out / "checkpoints").mkdir(parents=True, exist_ok=True)
    with (options.out / "checkpoints.jsonl").open("w") as out:
        for name, content, tree in checkpoints(random.Random(options.seed)):
            file = f"checkpoints/{name}.pt"
            (options.out / file).write_bytes(content)
            tensors = sorted(leaves(tree), key=lambda pair: pair[0].encode())
            expect = {
                "format": "torch",
                "weights": [weight(*pair) for pair in tensors],
                "parameters": sum(value.numel() for _, value in tensors),
                "nbytes": sum(value.numel() * value.itemsize for _, value in tensors),
            }
            case = {"id": f"checkpoint/{name}", "query": "model", "file": file, "expect": expect}
            case["ignore"] = ["requires_grad"]
            if any(value.is_meta for _, value in tensors):  # It opens, and then the first copy from it fails.
                case = {"id": case["id"], "query": "model", "file": file, "status": 400}
            print(json.dumps(case), file=out)


if __name__ == "__main__":
    main()
