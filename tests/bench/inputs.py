"""Requests made from the run's seed."""

import json

import model_files


def unify_request(chance):
    """Two tensor types that differ in one size. Hardly any two such types are the same."""
    dtype = chance.choice(["f16", "bf16", "f32", "f64"])
    rest = ",".join(str(chance.randint(1, 1024)) for _ in range(3))
    return {"types": [f"{dtype}[{chance.randint(1, 512)},{rest}]" for _ in range(2)]}


def write_shards(folder, shapes, count):
    """A folder of safetensors shards with their index. The weights are holes."""
    names, places = list(shapes), {}
    for shard in range(count):
        file = f"model-{shard + 1:05}-of-{count:05}.safetensors"
        own = sorted(names[shard * len(names) // count : (shard + 1) * len(names) // count])
        model_files.write(folder / file, model_files.safetensors({name: shapes[name] for name in own}))
        places |= dict.fromkeys(own, file)
    index = json.dumps({"metadata": {}, "weight_map": places}, indent=2, sort_keys=True)
    (folder / "model.safetensors.index.json").write_text(index)
    return folder


def expert_weights(chance, count):
    """The names and shapes of a large mixture of experts."""
    width, inner, experts = 128 * chance.randrange(40, 64), 128 * chance.randrange(12, 20), chance.choice([256, 384])
    kinds = {"weight": [inner, width], "weight_scale_inv": [inner // 128, width // 128]}
    parts = [(f"{product}_proj.{kind}", shape) for product in ("gate", "up", "down") for kind, shape in kinds.items()]
    shapes = {}
    for at in range(count):
        (layer, expert), (name, shape) = divmod(at // len(parts), experts), parts[at % len(parts)]
        shapes[f"model.layers.{layer}.mlp.experts.{expert}.{name}"] = shape
    return shapes
