"""One notion of distance, shared by the KNN, neighbours and counterfactuals."""

from weakref import WeakKeyDictionary

import numpy as np

from contestlab.tables import Dataset
from contestlab.tables.feature import Floats


class Scaling:
    """Ordered and two-valued features are standardised. Other categories get a column per level,
    scaled so that two different levels lie as far apart as two random rows do on any other feature."""

    def __init__(self, dataset: Dataset) -> None:
        self.features = dataset.features
        self._spread_out = [not f.ordered and len(f.numbers) > 2 for f in self.features]
        self.means, self.deviations = np.zeros((2, len(self.features)))
        for place, (feature, codes) in enumerate(zip(self.features, dataset.codes, strict=True)):
            shares = np.bincount(codes, minlength=len(feature.numbers)) / len(dataset)
            self.means[place] = mean = (shares * feature.numbers).sum()
            self.deviations[place] = np.sqrt((shares * (feature.numbers - mean) ** 2).sum()) or 1.0

    @property
    def width(self) -> int:
        return sum(
            len(f.numbers) if wide else 1 for f, wide in zip(self.features, self._spread_out, strict=True)
        )

    def transform(self, points: Floats) -> Floats:
        scaled = (points - self.means) / self.deviations
        if not any(self._spread_out):
            return scaled
        return np.hstack(
            [
                points[:, [place]] == feature.numbers if self._spread_out[place] else scaled[:, [place]]
                for place, feature in enumerate(self.features)
            ],
            dtype=np.float64,
        )

    def squared_distances(self, place: int, number: float) -> Floats:
        """From `number` to each value of one feature."""
        numbers = self.features[place].numbers
        if self._spread_out[place]:
            return np.where(numbers == number, 0.0, 2.0)
        squared: Floats = ((numbers - number) / self.deviations[place]) ** 2
        return squared


_known: WeakKeyDictionary[Dataset, Scaling] = WeakKeyDictionary()


def scaling_of(dataset: Dataset) -> Scaling:
    if dataset not in _known:
        _known[dataset] = Scaling(dataset)
    return _known[dataset]
