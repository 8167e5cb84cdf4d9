"""Models behind one small interface. scikit-learn and pandas load only when a model is made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from contestlab.blackbox.scaling import scaling_of
from contestlab.errors import UserError
from contestlab.plugins import load_object
from contestlab.tables import Dataset
from contestlab.tables.feature import Bools, Floats, Ints

Learner = Literal["knn", "logistic_regression", "random_forest", "gradient_boosting"]
TRAINING_ROWS = 100_000
_MOST_QUERIES, _PARTIAL_QUERIES, _FEWEST_QUERIES = 2_000_000, 20_000, 500
_ARITHMETIC_BUDGET = 2e9
_TREE_WIDTH = 10
_MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Model:
    predict: Callable[[Floats], Bools]
    """Takes points of shape (n, features), and says of each whether its decision is favourable."""
    budget: int = _MOST_QUERIES
    """How many queries one search may spend."""
    probability: Callable[[Floats], Floats] | None = None
    """The model's support for the favourable decision, where it gives one."""


def train(
    dataset: Dataset,
    learner: Learner = "knn",
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    rows: Ints | None = None,
    most_rows: int = TRAINING_ROWS,
) -> Model:
    """Fit a scikit-learn model to `rows` (by default all), or to a seeded sample of `most_rows` of them."""
    rows = np.arange(len(dataset)) if rows is None else rows
    if len(rows) > most_rows:
        rows = np.sort(np.random.default_rng(seed).choice(rows, most_rows, replace=False))
    if len(np.unique(dataset.favourable[rows])) < 2:
        raise UserError("One of the outcomes is too rare to train a model. Add rows that have it.")
    scaling = scaling_of(dataset)
    if scaling.width * len(rows) > _MOST_CELLS:
        raise UserError(
            "The categories have too many values to train on. Merge or drop some, or lower training_rows."
        )
    estimator = _estimator(learner, seed, scaling.width, len(rows))
    scaled = scaling.transform(dataset.points(rows))
    try:
        estimator.set_params(**(settings or {}))
        estimator.fit(scaled, dataset.favourable[rows])
        estimator.predict_proba(scaled[:1])
    except (ValueError, TypeError) as error:
        raise UserError(f"The {learner} model can't be trained: {error} Change [model] settings.") from None

    def probability(points: Floats) -> Floats:
        return np.asarray(estimator.predict_proba(scaling.transform(points))[:, 1])

    budget = _budget(dataset, learner, len(rows))
    if learner == "knn":
        from contestlab.blackbox.voting import quick_vote

        if vote := quick_vote(estimator, scaled, dataset.favourable[rows]):
            return Model(lambda points: vote(scaling.transform(points)), budget, probability)
    return Model(lambda points: probability(points) > 0.5, budget, probability)


def _budget(dataset: Dataset, learner: Learner | None, rows: int) -> int:
    """Enough for the whole domain where that is feasible. Elsewhere, many searches will spend it all."""
    width = scaling_of(dataset).width
    if learner == "knn" and width > _TREE_WIDTH:  # Each query scans every row.
        return int(np.clip(_ARITHMETIC_BUDGET / (rows * width), _FEWEST_QUERIES, _PARTIAL_QUERIES))
    return _MOST_QUERIES if dataset.domain_size <= _MOST_QUERIES else _PARTIAL_QUERIES


def _estimator(learner: Learner, seed: int, width: int, rows: int) -> Any:
    if learner == "knn":
        from sklearn.neighbors import KNeighborsClassifier

        # A tree breaks distance ties alike whichever batch a point comes in, and is faster when narrow.
        algorithm = "kd_tree" if width <= _TREE_WIDTH else "brute"
        return KNeighborsClassifier(n_neighbors=min(25, rows), algorithm=algorithm)
    if learner == "logistic_regression":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=1000)
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

    if learner == "random_forest":
        return RandomForestClassifier(min_samples_leaf=5, random_state=seed)
    return HistGradientBoostingClassifier(max_depth=4, random_state=seed)


def load_function(dataset: Dataset, name: str, folder: Path) -> Model:
    """Wrap `module:function`. It takes a DataFrame of cases, and returns an outcome value for each."""
    import pandas as pd

    function = load_object(name, folder)

    def predict(points: Floats) -> Bools:
        columns = {}
        for feature, numbers in zip(dataset.features, points.T, strict=True):
            whole = feature.kind == "numeric" and bool(
                (numbers % 1 == 0).all() and (feature.numbers % 1 == 0).all()
            )
            columns[feature.name] = (
                np.array(feature.levels, dtype=object)[numbers.astype(int)]
                if feature.levels
                else numbers.astype(np.int64 if whole else np.float64)
            )
        try:
            answers = np.asarray(function(pd.DataFrame(columns))).ravel()
        except Exception as error:
            raise UserError(
                f"{name} failed with {error!r}. It must take a DataFrame with the columns "
                f"{', '.join(columns)} and return one outcome for each row."
            ) from error
        return _as_decisions(dataset, name, answers, len(points))

    return Model(predict, _budget(dataset, None, 0))


def _as_decisions(dataset: Dataset, name: str, answers: Any, rows: int) -> Bools:
    wanted = f"Return one of {' or '.join(dataset.target.levels)} for each row."
    if len(answers) != rows:
        raise UserError(f"{name} returned {len(answers)} answers for {rows} rows. {wanted}")
    spellings, inverse = np.unique(answers.astype(str), return_inverse=True)
    try:
        return np.array([bool(dataset.target.number(spelling)) for spelling in spellings])[inverse]
    except UserError:
        raise UserError(f"{name} returned {', '.join(spellings[:3])}. {wanted}") from None
