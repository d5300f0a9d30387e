"""Valid nodes of `ai.onnx.ml` and of the experimental operators, drawn at random, for onnx_ml.py."""

import dataclasses
import math

import numpy as np

ML = "ai.onnx.ml"
NUMERIC = ["float32", "float64", "int64", "int32"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
TESTS = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
MEMBER = 6


@dataclasses.dataclass
class Input:
    """A tensor, a constant if it has `values`, or a map if it has a `key`."""

    dtype: str
    shape: list
    values: list | None = None
    key: str | None = None


@dataclasses.dataclass
class Node:
    operator: str
    inputs: list
    attributes: dict
    opset: int = 1
    outputs: int = 1
    domain: str = ML


def listed(dtype, count):
    """Distinct entries for a list attribute, which include what the feeds hold."""
    return [
        {"string": lambda i: chr(97 + i % 26) * (1 + i // 26), "int64": int}.get(dtype, float)(i) for i in range(count)
    ]


def reals(count):
    return [0.5] * count


def array(dtype, values):
    return np.array(values, object if dtype == "string" else dtype)


def length(rng):
    """At times longer than the reader unpacks."""
    return rng.choice([1, 2, 3, 4, 5, 6, 70])


def samples(rng, width, dtypes=("float32",)):
    return Input(rng.choice(dtypes), rng.choice([["n", width]] * 4 + [[width]]))


def any_shape(rng, least=0):
    return ["n", 3, "m", 2][: rng.randint(least, 4)]


def labels(rng, count, integers):
    return rng.choice([{"classlabels_strings": listed("string", count)}, {integers: listed("int64", count)}])


def transformers(rng):
    width = length(rng)
    shape = rng.choice([[2], [1], [2, 2], []])
    indices = Input("int64", shape, [rng.randrange(width) for _ in range(math.prod(shape))])
    picked = Input(rng.choice([*NUMERIC, "string"]), [*any_shape(rng), width])
    yield Node("ArrayFeatureExtractor", [picked, indices], {})
    yield Node("Binarizer", [Input("float32", any_shape(rng))], {"threshold": 0.5})
    dtype, widths = rng.choice(NUMERIC), [rng.randint(1, 4) for _ in range(rng.randint(1, 3))]
    parts = [Input(dtype, ["n", *rng.choice([[own], [own], [own + 1], [2, 2]])]) for own in widths]
    yield Node("FeatureVectorizer", parts, {"inputdimensions": widths})
    dtype, name = rng.choice([("float32", "imputed_value_floats"), ("int64", "imputed_value_int64s")])
    yield Node("Imputer", [samples(rng, width, [dtype])], {name: listed(dtype, rng.choice([1, width]))})
    yield Node("Normalizer", [samples(rng, width, NUMERIC)], {"norm": rng.choice(["MAX", "L1", "L2"])})
    count = rng.choice([1, width, width])
    yield Node("Scaler", [samples(rng, width, NUMERIC)], {"scale": reals(count), "offset": reals(count)})


def label_encoder(rng, opset, count):
    if opset == 1:
        return rng.choice(["string", "int64"]), {"classes_strings": listed("string", count)}
    suffixes, attributes = {"string": "strings", "int64": "int64s", "float32": "floats"}, {}
    pairs = [(key, value) for key in suffixes for value in suffixes]
    pair = rng.choice(pairs + [("float64", "string"), ("int64", "float64"), ("string", "int16")] * (opset >= 4))
    for role, dtype in zip(("keys", "values"), pair):
        if dtype in suffixes and (opset < 4 or rng.random() < 0.5):
            attributes[f"{role}_{suffixes[dtype]}"] = listed(dtype, count)
        else:
            attributes[f"{role}_tensor"] = array(dtype, listed(dtype, count))
    if "values_tensor" in attributes:
        attributes["default_tensor"] = attributes["values_tensor"][:1]
    return pair[0], attributes


def encoders(rng):
    count = length(rng)
    both = {"cats_strings": listed("string", count), "cats_int64s": listed("int64", count)}
    yield Node("CategoryMapper", [Input(rng.choice(["string", "int64"]), any_shape(rng))], both)
    for opset in (1, rng.choice([2, 3]), rng.choice([4, 5])):
        dtype, attributes = label_encoder(rng, opset, count)
        yield Node("LabelEncoder", [Input(dtype, any_shape(rng))], attributes, opset)
    dtype = rng.choice(["string", "int64", "float32", "float64"])
    name = "cats_strings" if dtype == "string" else "cats_int64s"
    yield Node("OneHotEncoder", [Input(dtype, any_shape(rng))], {name: both[name], "zeros": rng.randint(0, 1)})


def maps(rng):
    count, key = length(rng), rng.choice(["string", "int64"])
    form = {"cast_to": rng.choice(["TO_FLOAT", "TO_STRING", "TO_INT64"]), "map_form": rng.choice(["DENSE", "SPARSE"])}
    yield Node("CastMap", [Input("float32", [], key="int64")], form | {"max_map": count})
    yield Node("DictVectorizer", [Input("float32", [], key=key)], {f"{key}_vocabulary": listed(key, count)})
    yield Node("ZipMap", [samples(rng, count)], labels(rng, count, "classlabels_int64s"))


def linear_models(rng):
    width, rows, common = length(rng), rng.randint(1, 4), {"post_transform": rng.choice(TRANSFORMS)}
    weights = common | {"coefficients": reals(rows * width), "intercepts": reals(rows)}
    named = labels(rng, max(rows, 2), "classlabels_ints")
    yield Node("LinearClassifier", [samples(rng, width, NUMERIC)], weights | named, outputs=2)
    yield Node("LinearRegressor", [samples(rng, width)], weights | {"targets": rows})

    classes, vectors = rng.randint(2, 5), rng.randint(1, 5)
    common |= {"kernel_type": rng.choice(["LINEAR", "POLY", "RBF", "SIGMOID"]), "kernel_params": [0.5, 0.0, 2.0]}
    linear = common | {"rho": reals(1), "coefficients": reals(width)}
    kernel = {"n_supports": vectors, "support_vectors": reals(vectors * width), "coefficients": reals(vectors)}
    yield Node("SVMRegressor", [samples(rng, width)], linear | rng.choice([kernel, kernel, {}]))
    counts, pairs = [rng.randint(1, 3) for _ in range(classes)], classes * (classes - 1) // 2
    linear |= labels(rng, classes, "classlabels_ints") | {"coefficients": reals(classes * width)}
    kernel = {"vectors_per_class": counts, "support_vectors": reals(sum(counts) * width), "rho": reals(pairs)}
    kernel["coefficients"] = reals((classes - 1) * sum(counts))
    for more in (kernel, kernel | {"prob_a": reals(pairs), "prob_b": reals(pairs)}, {}):
        yield Node("SVMClassifier", [samples(rng, width, NUMERIC)], linear | more, outputs=2)


def tree(rng):
    """The true and false child of each node, or None for a leaf. The root comes first."""
    children = [None]
    for _ in range(rng.choice([1, 2, 3, 4, 40])):
        leaf = rng.choice([at for at, pair in enumerate(children) if not pair])
        children[leaf] = (len(children), len(children) + 1)
        children += [None, None]
    return children


def trees_by_id(rng, operator, opset):
    width, scores, is_classifier = length(rng), rng.randint(2, 4), operator.endswith("Classifier")
    scores -= not is_classifier
    nodes = [(number, at, pair) for number in range(rng.randint(1, 3)) for at, pair in enumerate(tree(rng))]
    leaves, prefix = [node for node in nodes if not node[2]], "class" if is_classifier else "target"
    attributes = {
        "nodes_treeids": [number for number, _, _ in nodes],
        "nodes_nodeids": [at for _, at, _ in nodes],
        "nodes_featureids": [rng.randrange(width) if pair else 0 for _, _, pair in nodes],
        "nodes_modes": [rng.choice(TESTS) if pair else "LEAF" for _, _, pair in nodes],
        "nodes_truenodeids": [pair[0] if pair else 0 for _, _, pair in nodes],
        "nodes_falsenodeids": [pair[1] if pair else 0 for _, _, pair in nodes],
        "nodes_missing_value_tracks_true": [0] * len(nodes),
        f"{prefix}_treeids": [number for number, _, _ in leaves],
        f"{prefix}_nodeids": [at for _, at, _ in leaves],
        f"{prefix}_ids": [rng.randrange(scores) for _ in leaves],
        "post_transform": rng.choice(TRANSFORMS),
    }
    dtype = rng.choice(NUMERIC if is_classifier else NUMERIC[:2])
    counts = {"nodes_values": len(nodes), "nodes_hitrates": len(nodes), f"{prefix}_weights": len(leaves)}
    for name, count in (counts | {"base_values": scores}).items():
        if opset >= 3 and rng.random() < 0.4:
            attributes[f"{name}_as_tensor"] = array(dtype if dtype == "float64" else "float32", reals(count))
        else:
            attributes[name] = reals(count)
    if is_classifier:
        attributes |= labels(rng, scores, "classlabels_int64s")
    else:
        attributes |= {"n_targets": scores, "aggregate_function": rng.choice(["SUM", "AVERAGE", "MIN", "MAX"])}
    return Node(operator, [Input(dtype, ["n", width])], attributes, opset, 1 + is_classifier)


def trees_by_place(rng):
    width, targets, dtype = length(rng), rng.randint(1, 3), rng.choice(NUMERIC[:2])
    roots, sides, leaves = [], [], 0
    for _ in range(rng.randint(1, 3)):
        children, places, branches = tree(rng), [], len(sides)
        roots.append(branches)
        for pair in children:
            places.append((branches, 0) if pair else (leaves, 1))
            branches, leaves = branches + bool(pair), leaves + (not pair)
        sides += [(*places[pair[0]], *places[pair[1]]) for pair in children if pair]
    modes = [rng.choice([rng.randrange(MEMBER), MEMBER]) for _ in sides]
    names = ("nodes_truenodeids", "nodes_trueleafs", "nodes_falsenodeids", "nodes_falseleafs")
    attributes = {name: list(column) for name, column in zip(names, zip(*sides))} | {
        "tree_roots": roots,
        "nodes_featureids": [rng.randrange(width) for _ in sides],
        "nodes_modes": array("uint8", modes),
        "nodes_splits": array(dtype, reals(len(sides))),
        "nodes_missing_value_tracks_true": [0] * len(sides),
        "membership_values": array(dtype, [1, 2, math.nan] * modes.count(MEMBER)),
        "leaf_targetids": [rng.randrange(targets) for _ in range(leaves)],
        "leaf_weights": array(dtype, reals(leaves)),
        "n_targets": targets,
        "aggregate_function": rng.randrange(4),
        "post_transform": rng.randrange(5),
    }
    if dtype == "float32":
        attributes["nodes_hitrates"] = attributes["nodes_splits"]
    return Node("TreeEnsemble", [Input(dtype, ["n", width])], attributes, 5)


def ensembles(rng):
    for operator in ("TreeEnsembleClassifier", "TreeEnsembleRegressor"):
        for opset in (rng.choice([1, 2]), rng.choice([3, 4])):
            yield trees_by_id(rng, operator, opset)
    yield from (trees_by_place(rng) for _ in range(2))


def experimental(rng):
    def node(operator, inputs, **attributes):
        return Node(operator, inputs, attributes, rng.randint(7, 8 if "Variance" in operator else 9), domain="")

    for operator in ("Affine", "ParametricSoftplus", "ScaledTanh"):
        yield node(operator, [Input("float32", any_shape(rng))], alpha=1.0, beta=2.0)
    yield node("Scale", [Input("float32", any_shape(rng))], scale=2.0)
    yield node("ThresholdedRelu", [Input("float32", any_shape(rng))], alpha=1.0)
    for operator in ("MemcpyFromHost", "MemcpyToHost"):
        yield node(operator, [Input(rng.choice(NUMERIC), any_shape(rng))])
    image = Input("float32", ["n", 3, "h", "w"])
    yield node("MeanVarianceNormalization", [image], across_channels=rng.randint(0, 1), normalize_variance=1)
    yield node("ImageScaler", [image], bias=reals(3), scale=2.0)
    border = [rng.randint(0, 2) for _ in range(4)]
    yield node("Crop", [image], border=border)
    yield node("Crop", [image], border=border, scale=[rng.randint(1, 3), rng.randint(1, 3)])
    dtype, axes = rng.choice(["int64", "int32"]), rng.sample(range(-4, 0), 2)
    bounds = [[rng.randint(0, 1), -2], [rng.randint(2, 4), 99], axes][: rng.randint(2, 3)]
    yield node("DynamicSlice", [image, *(Input(dtype, [2], values) for values in bounds)])


FAMILIES = [transformers, encoders, maps, linear_models, ensembles, experimental]
