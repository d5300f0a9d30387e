"""Classical models: what the recorded cases of single nodes do not check."""

import json
import struct

from harness import ask, shaped
from model_files import FLOAT, INT64, field, onnx_type, onnx_value, repeated, varint, write
from onnx_builder import Tensor, attribute, graph, integers, model, node

from system.graph.test_judgement import Judging, X

INT32, STRING, UINT8 = 6, 8, 2
OPEN = onnx_value("x", ["n", "width"])
LATER = "ONNX Runtime 1.24 runs this, but 1.32 refuses it"


class Reals(tuple):
    """A list of floats."""


class Packed(tuple):
    """A list of integers, as a writer of proto3 has it."""


def reals(count, value=0.5):
    return Reals([value] * count)


def ml(text, **attributes):
    def encoded(name, value):
        if isinstance(value, Reals):
            return field(1, name) + field(20, 6) + [b"".join(struct.pack("<Bf", 7 << 3 | 5, item) for item in value)]
        if isinstance(value, Packed):
            return field(1, name) + field(20, 7) + field(8, [b"".join(map(varint, value))])
        return attribute(name, value)

    return node(text.replace(" = ", " = ai.onnx.ml.")) + repeated(5, [encoded(*pair) for pair in attributes.items()])


def stumps(features, weight=0.5, integer_list=tuple, **changed):
    """A regressor with a tree of one test for each feature."""
    trees = range(len(features))
    columns = {
        "nodes_treeids": [tree for tree in trees for _ in range(3)],
        "nodes_nodeids": [0, 1, 2] * len(trees),
        "nodes_featureids": [own for feature in features for own in (feature, 0, 0)],
        "nodes_truenodeids": [1, 0, 0] * len(trees),
        "nodes_falsenodeids": [2, 0, 0] * len(trees),
        "target_treeids": [tree for tree in trees for _ in range(2)],
        "target_nodeids": [1, 2] * len(trees),
        "target_ids": [0, 0] * len(trees),
    }
    attributes = {name: integer_list(column) for name, column in columns.items()} | {
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"] * len(trees),
        "nodes_values": reals(3 * len(trees), weight),
        "target_weights": reals(2 * len(trees), weight),
    }
    return ml("y = TreeEnsembleRegressor(x)", **attributes | {"n_targets": 1} | changed)


def tensor(dtype, code, values):
    return Tensor(field(1, len(values)) + field(2, dtype) + field(9, [struct.pack(f"<{len(values)}{code}", *values)]))


def sets(count, members, **changed):
    """An ensemble of opset 5, whose trees each test for membership once."""
    zeros, ones = (0,) * count, (1,) * count
    attributes = {"nodes_truenodeids": zeros, "nodes_falsenodeids": ones, "nodes_trueleafs": ones}
    attributes |= {"nodes_falseleafs": ones, "nodes_featureids": zeros, "tree_roots": tuple(range(count))}
    attributes |= {"nodes_modes": tensor(UINT8, "B", [6] * count), "nodes_splits": tensor(FLOAT, "f", zeros)}
    attributes |= {"membership_values": tensor(FLOAT, "f", [1, float("nan")] * members), "n_targets": 1}
    attributes |= {"leaf_targetids": (0, 0), "leaf_weights": tensor(FLOAT, "f", [1, 2])}
    return ml("y = TreeEnsemble(x)", **attributes | changed)


def map_type(key, dtype):
    return field(5, field(1, key) + field(2, onnx_type([], dtype)))


def declared(name, type_):
    return field(1, name) + field(2, type_)


class Classical(Judging):
    def file(self, name, *parts, version=3, opset=21, **options):
        imports = field(8, field(1, "ai.onnx.ml") + field(2, version)) if version else []
        return write(self.folder / name, [model(graph(*parts, **options), opset), *imports])

    def assert_verifies(self, code, says, *parts, **options):
        self.assert_exits(code, "verify", self.file("model", *parts, **options), says=says)


class Trees(Classical):
    def test_an_open_width_must_cover_every_feature(self):
        for path in self.both(self.file("trees", [OPEN], [stumps([1, 6, 2])])):
            self.assert_exits(0, "verify", path, says="width >= 7")
            self.assert_exits(0, "fits", path, "x=f32[5,7]", says="f32[5,1]")
            self.assert_exits(1, "fits", path, "x=f32[5,6]")

    def test_the_last_tree_of_a_large_forest_counts(self):
        for integer_list, trees in ((tuple, 6000), (Packed, 22000)):
            good, bad = (
                self.file(f"forest-{last}", [X], [stumps([0] * trees + [last], integer_list=integer_list)])
                for last in (3, 4)
            )
            self.assert_exits(0, "verify", good, says="f32[n,1]")
            self.assert_exits(1, "verify", bad, says="read feature 4, counted from 0, but input 0 (x) has 4 features")
            self.assert_exits(1, "compat", good, bad, says="read feature 4")
            # The command leaves the lists in the file, and a request has them in memory.
            self.assertEqual(ask("verify", bad.read_bytes()), json.loads(shaped("verify", "--json", bad).stdout))

    def test_a_deep_tree_takes_no_stack(self):
        depth, tests = 20000, range(20000)
        chain = stumps(
            [0],
            nodes_treeids=(0,) * (2 * depth + 1),
            nodes_nodeids=tuple(range(2 * depth + 1)),
            nodes_featureids=(0,) * (depth - 1) + (8,) + (0,) * (depth + 1),
            nodes_modes=["BRANCH_LT"] * depth + ["LEAF"] * (depth + 1),
            nodes_values=reals(2 * depth + 1),
            nodes_truenodeids=(*(at + 1 for at in tests), *[0] * (depth + 1)),
            nodes_falsenodeids=(*(at + depth + 1 for at in tests), *[0] * (depth + 1)),
        )
        self.assert_verifies(0, "width >= 9", [OPEN], [chain])

    def test_faults_that_stop_a_run_only_for_some_samples(self):
        branches = {"nodes_modes": ["BRANCH_LT", "BRANCH_LT", "LEAF"], "nodes_falsenodeids": (1, 2, 0)}
        for trees, says in [
            (stumps([0], nodes_truenodeids=(2, 0, 0), **branches), "nodes_truenodeids[1] leads back up its tree"),
            (stumps([-1]), "nodes_featureids[0] is -1"),
            (stumps([0], target_ids=(0, 2), n_targets=2), "target_ids holds 2, but there are 2 scores"),
        ]:
            self.assert_verifies(1, says, [X], [trees])

    def test_each_test_for_membership_has_a_set(self):
        for count in (2, 30000):
            good, bad = (self.file(str(lack), [X], [sets(count, count - lack)], version=5) for lack in (0, 1))
            self.assert_exits(0, "verify", good)
            self.assert_exits(1, "verify", bad, says=f"nodes_modes[{count - 1}] tests for membership")

    def test_without_its_import_the_domain_is_at_its_newest(self):
        self.assert_verifies(0, "f32[n,1]", [X], [sets(1, 1)], version=None)
        self.assert_verifies(1, "was withdrawn after opset 4", [X], [stumps([0])], version=None)


def regressor(count, value=0.5, output="y", targets=2):
    return ml(f"{output} = LinearRegressor(x)", coefficients=reals(count, value), targets=targets)


def machine(text, **changed):
    weights = {"coefficients": reals(2), "rho": reals(1), "support_vectors": reals(8), "kernel_params": reals(3)}
    return ml(text, **weights | changed)


def pair_machine(**changed):
    return machine("y, z = SVMClassifier(x)", **{"classlabels_ints": (0, 1), "vectors_per_class": (1, 1)} | changed)


def classifier(**changed):
    weights = {"coefficients": reals(12), "intercepts": reals(3), "classlabels_ints": (0, 1, 2)}
    return ml("y, z = LinearClassifier(x)", **weights | changed)


class Releases(Classical):
    """The recorder leaves these out, since ONNX Runtime 1.24 runs them. Release 1.32 refuses each."""

    def test_what_is_misread_is_a_no(self):
        joined = ml("y = FeatureVectorizer(x, one)", inputdimensions=(4, 1))
        for nodes, says in [
            ([regressor(6)], "has 4 features, but the 6 coefficients are 3 for each of 2 scores"),
            ([classifier(coefficients=reals(9))], "the 9 coefficients are 3 for each of 3 scores"),
            ([classifier(classlabels_ints=(0, 1))], "has 2 labels, but intercepts has 3"),
            ([pair_machine(support_vectors=reals(6))], "the 6 entries of support_vectors are 3 for each of 2 rows"),
            ([pair_machine(coefficients=reals(1))], "coefficients has 1 entries, but needs at least 2"),
            ([machine("y = SVMRegressor(x)", n_supports=2, coefficients=reals(1))], "but needs at least 2"),
            ([joined], "input 0 (x) has 2 samples, but input 1 (one) has 1"),
        ]:
            with self.subTest(says):
                self.assert_verifies(1, says, [onnx_value("x", [2, 4]), onnx_value("one", [1, 1])], nodes)

    def test_what_is_only_refused_later_cannot_be_told(self):
        for one in [
            stumps([0], n_targets=3, base_values=reals(1)),
            stumps([0], target_ids=(0, 1)),
            classifier(coefficients=reals(13)),
            classifier(classlabels_strings=["a", "b", "c"]),
            pair_machine(kernel_params=reals(4)),
            pair_machine(support_vectors=reals(9)),
            pair_machine(vectors_per_class=(1, 0, 1)),
        ]:
            self.assert_verifies(3, LATER, [X], [one])

    def test_too_few_features_misread_the_coefficients(self):
        self.assert_verifies(1, "the 10 coefficients are 5 for each", [X], [regressor(10)])
        for path in self.both(self.file("open", [OPEN], [regressor(10)])):
            self.assert_exits(0, "fits", path, "x=f32[2,5]")
            self.assert_exits(1, "fits", path, "x=f32[2,4]", says="width == 5")


class Cost(Classical):
    def test_products_are_counted(self):
        for one, products in [
            (regressor(12, targets=3), 3 * 4),
            (classifier(), 3 * 4),
            (pair_machine(), 2 * 4 + 2),
            (pair_machine(vectors_per_class=(0, 0), coefficients=reals(8)), 2 * 4),
            (machine("y = SVMRegressor(x)", n_supports=2), 2 * 4 + 2),
            (stumps([0]), 0),
        ]:
            answer = json.loads(shaped("cost", self.file("model", [X], [one]), "--json", "--dim", "n=5").stdout)
            self.assertEqual(answer["flops"], 2 * 5 * products)


class FittedAgain(Classical):
    def test_other_trees_over_the_same_columns_are_compatible(self):
        new = self.file("new", [X], [stumps([3, 2, 0] * 30, 0.25)])
        for old in self.both(self.file("old", [X], [stumps([0, 1])])):
            self.assert_exits(0, "compat", old, new)

    def test_trees_that_read_further_break_an_open_width(self):
        narrow, wide = (self.file(str(last), [OPEN], [stumps([0] * 30 + [last])]) for last in (1, 2))
        for old in self.both(narrow):
            self.assert_exits(1, "compat", old, wide, says="width")
        self.assert_exits(0, "compat", wide, narrow)

    def test_other_weights_are_compatible_even_before_an_operator_without_a_rule(self):
        for targets in (2, 50):
            old, new = (
                self.file(str(value), [X], [regressor(4 * targets, value, "z", targets), "y = com.example.Own(z)"])
                for value in (0.5, 0.25)
            )
            self.assert_exits(0, "compat", self.saved(old), new)

    def test_another_number_of_scores_is_a_break(self):
        old, new = (self.file(str(count), [X], [regressor(4 * count, targets=count)]) for count in (2, 3))
        self.assert_exits(1, "compat", old, new, says="dimension 1")


class Maps(Classical):
    ZIP = ml("y = ZipMap(x)", classlabels_strings=["a", "b", "c", "d"])

    def test_a_map_for_each_sample(self):
        path = self.file("zip", [X], [self.ZIP])
        self.assert_exits(0, "fits", path, "x=f32[3,4]", says="List[Dict[str, f32[]], length=3]")
        self.assert_exits(0, "fits", self.saved(path), "x=f32[3,4]", says="List[Dict[str, f32[]]")

    def test_a_false_declaration_stops_the_model_from_loading(self):
        def sequence(key, dtype):
            return declared("y", field(4, field(1, map_type(key, dtype))))

        self.assert_exits(0, "fits", self.file("true", [X], [self.ZIP], [sequence(STRING, FLOAT)]), "x=f32[3,4]")
        for output in (sequence(INT64, FLOAT), sequence(STRING, INT64), onnx_value("y", None)):
            self.assert_exits(1, "fits", self.file("false", [X], [self.ZIP], [output]), "x=f32[3,4]", says="declared")

    def test_callers_find_the_keys_that_they_did(self):
        def zipping(name, key, **labels):
            output = declared("y", field(4, field(1, map_type(key, FLOAT))))
            return self.file(name, [X], [ml("y = ZipMap(x)", **labels)], [output])

        for key, name, lists in [
            (STRING, "classlabels_strings", (list("abcd"), list("dcba"), list("abce"))),
            (INT64, "classlabels_int64s", ((0, 1, 2, 3), (3, 2, 1, 0), (1, 2, 3, 4))),
        ]:
            first, turned, other = (zipping(str(at), key, **{name: labels}) for at, labels in enumerate(lists))
            for old in self.both(first):
                self.assert_exits(0, "compat", old, turned)
                for new in self.both(other):
                    self.assert_exits(1, "compat", old, new, says="output-labels")

    def test_other_operators_take_no_maps(self):
        for call in ("z = Identity(y)", "z = SequenceLength(y)", "z = Relu(y)"):
            self.assert_verifies(1, "but is List[Dict[str, f32[]]]", [X], [self.ZIP, call], ["z"])

    def test_maps_that_python_cannot_pass(self):
        vectorizer = ml("y = DictVectorizer(x)", int64_vocabulary=(1, 2), string_vocabulary=["a", "b", "c"])
        for key, dtype, code, says in [
            (INT64, STRING, 0, "y string[1,2]"),
            (STRING, INT64, 0, "y i64[1,3]"),
            (INT64, INT64, 1, "are both int64"),
            (INT32, FLOAT, 1, "keys must be int64 or string"),
        ]:
            self.assert_verifies(code, says, [declared("x", map_type(key, dtype))], [vectorizer])

    def test_the_keys_of_a_call_are_checked(self):
        path = self.file("cast", [declared("x", map_type(INT64, STRING))], [ml("y = CastMap(x)")])
        self.assert_exits(0, "fits", path, "x=Dict[int, string[]]", says="f32[1,?]")
        self.assert_exits(1, "fits", path, "x=Dict[str, string[]]", says="key")


class Encoders(Classical):
    def test_a_category_that_is_not_listed_stops_the_run(self):
        encoder = [ml("y = OneHotEncoder(x)", cats_int64s=(3, 5), zeros=0)]
        self.assert_verifies(0, "f32[2,2]", [], encoder, weights=[integers("x", 5, 3)])
        self.assert_verifies(1, "holds 4, which is not among", [], encoder, weights=[integers("x", 5, 4)])
        for shape in ([1], ["n"]):
            self.assert_verifies(0, "are all among cats_int64s", [onnx_value("x", shape, INT64)], encoder)
        self.assert_verifies(1, "no element is among", [onnx_value("x", ["n"], STRING)], encoder)


class LongLists(Classical):
    def test_columns_are_picked_within_the_width(self):
        picked = [ml("y = ArrayFeatureExtractor(x, at)")]
        self.assert_verifies(0, "width >= 300", [OPEN], picked, weights=[integers("at", *range(300))])

    def test_a_large_vocabulary(self):
        words = tuple(range(70000))
        options = {"mode": "TF", "min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "ngram_counts": (0,)}
        counted = node("y = TfIdfVectorizer(x)", ngram_indexes=words, pool_int64s=words, **options)
        self.assert_verifies(0, "f32[n,70000]", [onnx_value("x", ["n", 9], INT64)], [counted])

    def test_operators_of_the_default_domain_still_read_them(self):
        for count in (65, 70000):
            path = self.file("constant", [], [node("y = Constant()", value_ints=(1,) * count)])
            self.assert_exits(0, "verify", path, says=f"i64[{count}]")
            self.assert_exits(0, "model", path, says=f"{8 * count:,} bytes")
        outputs = [f"y{i}" for i in range(70)]
        split = node(f"{', '.join(outputs)} = Split(x)", split=(1,) * 69 + (5,))
        self.assert_verifies(0, "y69 f32[5]", [onnx_value("x", [74])], [split], outputs[-1:], opset=11)
        nodes = [node("sizes = Constant()", value_ints=(1,) * 69 + (5,)), f"{', '.join(outputs)} = Split(x, sizes)"]
        self.assert_verifies(0, "y69 f32[5]", [onnx_value("x", [74])], nodes, outputs[-1:])
