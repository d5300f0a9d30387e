"""The `ml` group: scikit-learn pipelines, converted by skl2onnx.

Needs scikit-learn, skl2onnx, onnx, onnxruntime and numpy.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deployed_judge import Recorder, ordinary, run
from onnx import ModelProto
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ROWS, WIDTH = 60, 5
WORDS = ["red", "green", "apple", "pear", "ripe", "sour"]


@dataclass
class Estimator:
    """`data` is numbers, codes, words, labels or text. `targets` is the number of classes or of values to predict.

    `open_width` asks for a copy that declares no number of columns. The linear kernels and SVMClassifier do not
    check that number, and read out of bounds.
    """

    name: str
    model: Any
    data: str = "numbers"
    targets: int = 3
    zipmap: bool | str = False
    named_classes: bool = False
    open_width: bool = False
    options: dict[Any, dict[str, Any]] = field(default_factory=dict)


def training_data(kind: str, chance: np.random.Generator) -> tuple[np.ndarray, Any, list[int]]:
    """The samples, their ONNX type, and the shape of one."""
    match kind:
        case "numbers":
            return chance.random((ROWS, WIDTH), np.float32), FloatTensorType, [WIDTH]
        case "codes":
            return chance.integers(0, 4, (ROWS, WIDTH)), Int64TensorType, [WIDTH]
        case "words":
            return chance.choice(WORDS, (ROWS, 3)), StringTensorType, [3]
        case "labels":
            return chance.choice([*WORDS, "red apple"], ROWS), StringTensorType, []
    return np.array([" ".join(chance.choice(WORDS, 4)) for _ in range(ROWS)]), StringTensorType, [1]


def record_open(recorder: Recorder, name: str, model: ModelProto) -> None:
    model.graph.input[0].type.tensor_type.shape.dim[1].Clear()
    feeds = {width: ordinary(model, {"X": (4, width)}) for width in range(1, 2 * WIDTH)}
    results = run(recorder.save(name, model), list(feeds.values()))
    assert results is not None
    by_width = dict(zip(feeds, results))
    running = [width for width, result in by_width.items() if not isinstance(result, str)]
    outcome = by_width[WIDTH] if len(running) > 1 else f"the columns are declared dynamic, but only {running} runs"
    recorder.add(f"{name}/verify", ["verify", f"{name}.onnx"], outcome)
    for width in (1, WIDTH, WIDTH + 2):
        recorder.fits(name, f"fits{width}", feeds[width], by_width[width])


def record(recorder: Recorder, estimators: list[Estimator]) -> None:
    for estimator in estimators:
        np.random.seed(recorder.chance.randrange(2**32))
        chance = np.random.default_rng(recorder.chance.randrange(2**32))
        samples, tensor, row = training_data(estimator.data, chance)
        model, options = estimator.model, dict(estimator.options)
        answers = chance.random((ROWS, estimator.targets)).squeeze()
        if is_classifier(model):
            answers = np.arange(ROWS) % estimator.targets
            answers = np.array(WORDS)[answers] if estimator.named_classes else answers
            options[id(model)] = {"zipmap": estimator.zipmap}
        try:
            model.fit(*([samples] if estimator.data == "labels" else [samples, answers]))
            types = [("X", tensor([None, *row]))]
            converted = convert_sklearn(model, estimator.name, types, options=options, target_opset=18)
        except Exception as error:
            print(f"left out ml/{estimator.name}: the converter fails with {error!r:.300}", flush=True)
            continue
        good = [{"": 1}, {"": recorder.chance.randrange(6, 200)}]
        bad = [{"X": (4, row[0] + 1) if row else (4, 2)}]
        # With a category less, a Reshape to [-1, 18] still takes 18 rows of 17.
        more = [{"": rows} for rows in range(2, 41)]
        recorder.model(f"ml/{estimator.name}", converted, good, [] if estimator.open_width else bad, more)
        if estimator.open_width:
            record_open(recorder, f"ml/{estimator.name}-open", converted)


def estimators() -> list[Estimator]:
    forest, locale = {"n_estimators": 3, "max_depth": 3}, {TfidfVectorizer: {"locale": "C"}}
    columns = ColumnTransformer(
        [
            ("scaled", StandardScaler(), [0, 1, 2]),
            ("coded", OneHotEncoder(handle_unknown="ignore"), [3, 4]),
        ]
    )
    return [
        Estimator("forest-zipmap", RandomForestClassifier(**forest), zipmap=True, named_classes=True),
        Estimator("tree", DecisionTreeClassifier(max_depth=3), targets=2, open_width=True),
        Estimator("tree-targets", DecisionTreeRegressor(max_depth=3)),
        Estimator("boosted", make_pipeline(SimpleImputer(), GradientBoostingRegressor(**forest)), targets=1),
        Estimator("logistic-zipmap", make_pipeline(StandardScaler(), LogisticRegression()), zipmap=True),
        Estimator("logistic-binary", make_pipeline(Normalizer(), LogisticRegression()), targets=2),
        Estimator("linear", make_pipeline(StandardScaler(), LinearRegression()), open_width=True),
        Estimator("svc", make_pipeline(StandardScaler(), SVC(probability=True)), targets=4),
        Estimator("svc-scores", SVC(), targets=2),
        Estimator("svr", make_pipeline(SimpleImputer(), SVR()), targets=1, open_width=True),
        Estimator("one-hot", make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()), "words"),
        Estimator("columns", make_pipeline(columns, RandomForestClassifier(**forest)), "codes"),
        Estimator("labels", LabelEncoder(), "labels"),
        Estimator("tfidf", make_pipeline(TfidfVectorizer(), LogisticRegression()), "text", options=locale),
    ]
