"""Record jax_shardings.jsonl: types as JAX prints them over a mesh, and whether a shape divides over one. Needs jax."""

import argparse
import itertools
import json
import random
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

NAMES = ["data", "model", "x"]
DTYPES = ["float32", "bfloat16", "int32", "bool"]


def printed(aval, rng):
    return rng.choice([str(aval), repr(aval), aval.str_short(short_dtypes=True)])


def random_spec(rng, rank):
    """Each axis of the mesh splits one dimension, or none."""
    places = {name: rng.randrange(rank + 1) for name in rng.sample(NAMES, len(NAMES))}
    return [[name for name, place in places.items() if place == axis] for axis in range(rank)]


def partition(spec, **roles):
    return PartitionSpec(*(None if not axes else axes[0] if len(axes) == 1 else tuple(axes) for axes in spec), **roles)


def types(rng):
    mesh = AbstractMesh((2, 3, 2), tuple(NAMES), axis_types=(AxisType.Explicit,) * 3)
    dtype, shape = rng.choice(DTYPES), [12 * rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
    spec = random_spec(rng, len(shape))
    used = sorted(itertools.chain(*spec))
    spare = [name for name in NAMES if name not in used]
    roles = {rng.choice(["unreduced", "reduced"]): spare} if spare and dtype == "float32" else {}
    sharding = NamedSharding(mesh, partition(spec, **{role: set(names) for role, names in roles.items()}))
    whole, inside = jax.typeof(jax.ShapeDtypeStruct(shape, jnp.dtype(dtype), sharding=sharding)), []
    if used or roles:
        yield printed(whole, rng), {"dtype": dtype, "shape": shape, "sharding": {"spec": spec, **roles}}
    if used and not roles:
        body = jax.shard_map(lambda x: inside.append(jax.typeof(x)) or x, mesh=mesh, out_specs=partition(spec))
        jax.eval_shape(body, jax.ShapeDtypeStruct(shape, jnp.dtype(dtype), sharding=sharding))
        manual = {"spec": [[] for _ in shape], "varying": used}
        yield printed(inside[0], rng), {"dtype": dtype, "shape": list(inside[0].shape), "sharding": manual}


def division(rng):
    mesh = {name: rng.choice([1, 2, 2, 3, 4]) for name in NAMES if rng.random() < 0.93}
    shape = [rng.choice([1, 4, 6, 8, 9, 12, 24]) for _ in range(rng.randint(1, 3))]
    spec = random_spec(rng, len(shape))
    sizes = (f"{size}@({','.join(axes)})" if axes else str(size) for size, axes in zip(shape, spec, strict=True))
    request = {"type": f"f32[{','.join(sizes)}]", "mesh": mesh}
    try:
        shard = NamedSharding(AbstractMesh(tuple(mesh.values()), tuple(mesh)), partition(spec)).shard_shape(
            tuple(shape)
        )
    except ValueError:
        return request, {"ok": False}
    return request, {"ok": True, "shard": f"f32[{','.join(map(str, shard))}]"}


def cases(rng):
    for _ in range(60):
        for text, tensor in types(rng):
            yield "type", {"type": text}, {"ok": True, "type": {"kind": "tensor", **tensor}}
    for _ in range(150):
        yield "tensor", *division(rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    with (options.out / "jax_shardings.jsonl").open("w") as out:
        for number, (query, request, expect) in enumerate(cases(random.Random(options.seed)), 1):
            case = {"id": f"sharding/{query}/{number}", "query": query, "request": request, "expect": expect}
            print(json.dumps(case, separators=(",", ":")), file=out)


if __name__ == "__main__":
    main()
