"""Neural nets with the same layers, batch, epochs and learning rate: ReLU, Adam, and none of our extras.

The peers get standardised float32 columns. PyTorch gets its fused Adam and batches sliced from one tensor,
with no DataLoader. Few epochs are run, so that the peers finish; that favours them, since reading the table
is then a larger part of our time.
"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.comparison import Section, compared
from benchmarks.measure import Predict

_TABLES = ["concrete", "letter", "adult", "many_classes", "long"]
_SHAPES = [((100,), 200), ((256, 256), 256)]
_ROWS_SEEN = 100_000


class Net(NamedTuple):
    name: str
    module: str
    layers: tuple[int, ...]
    batch_size: int

    def fit(self, X: Any, y: np.ndarray, has_classes: bool, n_threads: int) -> Predict:
        n_epochs = min(max(_ROWS_SEEN // len(y), 2), 50)
        settings = {
            "hidden_layer_sizes": self.layers,
            "batch_size": self.batch_size,
            "max_iter": n_epochs,
            "n_iter_no_change": n_epochs,
            "random_state": 0,
        }
        if self.module == "prudent":
            from prudent import NeuralClassifier, NeuralRegressor

            model = (NeuralClassifier if has_classes else NeuralRegressor)(extras=False, n_jobs=n_threads)
            model.set_params(**settings).fit(X, y)
            return model.predict_proba if has_classes else model.predict
        convert = _converter(X)
        centre, unit = (0, 1) if has_classes else (y.mean(), y.std())
        target = y if has_classes else ((y - centre) / unit).astype(np.float32)
        fit = _fit_torch if self.module == "torch" else _fit_scikit_learn
        predict = fit(convert(X), target, has_classes, n_threads, settings)
        return lambda rows: predict(convert(rows)) * unit + centre


def _fit_scikit_learn(X: Any, y: Any, has_classes: bool, n_threads: int, settings: dict[str, Any]) -> Predict:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    model = (MLPClassifier if has_classes else MLPRegressor)(**settings).fit(X, y)
    return model.predict_proba if has_classes else model.predict


def _fit_torch(X: Any, y: Any, has_classes: bool, n_threads: int, settings: dict[str, Any]) -> Predict:
    import torch

    torch.set_num_threads(n_threads)
    torch.manual_seed(0)
    sizes = [X.shape[1], *settings["hidden_layer_sizes"], y.max() + 1 if has_classes else 1]
    layers = [layer for pair in pairwise(sizes) for layer in (torch.nn.Linear(*pair), torch.nn.ReLU(True))]
    net = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(net.parameters(), fused=True)
    loss = torch.nn.functional.cross_entropy if has_classes else torch.nn.functional.mse_loss
    X, y = torch.from_numpy(X), torch.tensor(y if has_classes else y[:, None])
    for _ in range(settings["max_iter"]):
        order = torch.randperm(len(y))
        for rows, target in zip(*(part[order].split(settings["batch_size"]) for part in (X, y)), strict=True):
            optimizer.zero_grad()
            loss(net(rows), target).backward()
            optimizer.step()

    @torch.inference_mode()
    def predict(rows: np.ndarray) -> np.ndarray:
        outputs = net(torch.from_numpy(rows))
        return (outputs.softmax(1) if has_classes else outputs[:, 0]).numpy()

    return predict


def _converter(X: Any) -> Callable[[Any], np.ndarray]:
    """Numbers standardised, with blanks at the mean, and categories one-hot."""
    is_frame = isinstance(X, pd.DataFrame)
    levels = (
        {name: pd.Index(X[name].unique()) for name in X.select_dtypes(exclude="number")} if is_frame else {}
    )

    def numbers_of(rows: Any) -> np.ndarray:
        return np.asarray(rows.drop(columns=list(levels)) if levels else rows, dtype=np.float32)

    numbers = numbers_of(X)
    centres, units = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0) + np.float32(1e-12)

    def convert(rows: Any) -> np.ndarray:
        scaled = (numbers_of(rows) - centres) / units
        if not is_frame:
            return scaled
        hot = [
            known.get_indexer(rows[name])[:, None] == np.arange(len(known)) for name, known in levels.items()
        ]
        return np.hstack([np.nan_to_num(scaled), *hot], dtype=np.float32)

    return convert


def _sections(options: Namespace) -> Iterator[Section]:
    available = [*tables.real_names(), *tables.GENERATED]
    names = options.tables or [name for name in _TABLES if name in available]
    sides = [("prudent", "prudent"), ("PyTorch", "torch"), ("scikit-learn", "sklearn")]
    for layers, batch_size in _SHAPES:
        contenders = [Net(*side, layers, batch_size) for side in sides]
        for form in options.inputs:
            title = f"Neural net, hidden layers {layers}, batch {batch_size}"
            yield compared(title, contenders, names, form, options.threads)
            # "One row" above is against the quicker of the peers.
            yield compared(
                f"{title}, beside scikit-learn alone", contenders[::2], names[:2], form, options.threads
            )


JOBS = {"neural": _sections}
