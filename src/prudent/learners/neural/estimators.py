"""Neural networks of any depth, for classes and for quantities."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from prudent.core.arrays import Array, Floats, Ints, read_only
from prudent.core.deadline import Deadline
from prudent.core.errors import InputError
from prudent.core.threads import thread_count
from prudent.learners.base import Classifier, Learner, Regressor, Stage, seed_from, stage_ends
from prudent.learners.neural.examples import examples_of, merged_if_small, target_scaling
from prudent.learners.neural.fitting import History, train
from prudent.learners.neural.functions import ACTIVATIONS
from prudent.learners.neural.inputs import Inputs
from prudent.learners.neural.network import Network, is_own
from prudent.learners.neural.settings import Settings, settings_for
from prudent.learners.neural.trainer import Trainer
from prudent.learners.neural.validation import Validation
from prudent.learners.parameters import BOOLEAN, N_JOBS, RANDOM_STATE, Rule, one_of, real, whole
from prudent.learners.training import Training
from prudent.learners.trees.gradients import predictions_from
from prudent.stats.optimizers.minimize import METHODS, unconverged
from prudent.tables.target import read_outcomes

_GROWTH_PER_STAGE = 1.3
_CHOSEN = one_of(None)
_COUNT, _SHARE = whole(at_least=1), real(at_least=0, below=1)
_COUNTS = Rule(
    lambda sizes: isinstance(sizes, tuple | list) and all(map(_COUNT.accepts, sizes)),
    "a tuple of such numbers",
)


@dataclass(eq=False, repr=False)
class _Neural(Learner):
    hidden_layer_sizes: Any = None
    activation: Any = None
    _: KW_ONLY
    solver: str = "adam"
    extras: bool = True
    scale: bool = True
    embeddings: bool | None = None
    alpha: float = 1e-4
    weight_decay: float | None = None
    dropout: float | None = None
    batch_size: int | str | None = None
    learning_rate: str | None = None
    learning_rate_init: float | None = None
    max_iter: int | None = None
    shuffle: bool = True
    tol: float | None = None
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    beta_1: float = 0.9
    beta_2: float | None = None
    epsilon: float = 1e-8
    early_stopping: bool | None = None
    validation_fraction: float = 0.1
    n_iter_no_change: int | None = None
    random_state: Any = None
    n_jobs: int | None = None

    _parameter_rules: ClassVar[dict[str, Rule]] = {
        "hidden_layer_sizes": _CHOSEN | _COUNT | _COUNTS,
        "activation": _CHOSEN
        | one_of(*ACTIVATIONS)
        | Rule(is_own, "a function and its derivative, as a pair"),
        "solver": one_of(*METHODS),
        "extras": BOOLEAN,
        "scale": BOOLEAN,
        "embeddings": _CHOSEN | BOOLEAN,
        "alpha": real(at_least=0),
        "weight_decay": _CHOSEN | real(at_least=0),
        "dropout": _CHOSEN | _SHARE,
        "batch_size": one_of(None, "auto") | _COUNT,
        "learning_rate": one_of(None, "constant", "cosine"),
        "learning_rate_init": _CHOSEN | real(above=0),
        "max_iter": _CHOSEN | _COUNT,
        "shuffle": BOOLEAN,
        "tol": _CHOSEN | real(at_least=0),
        "momentum": _SHARE,
        "nesterovs_momentum": BOOLEAN,
        "beta_1": _SHARE,
        "beta_2": _CHOSEN | _SHARE,
        "epsilon": real(above=0),
        "early_stopping": _CHOSEN | BOOLEAN,
        "validation_fraction": real(above=0, below=1),
        "n_iter_no_change": _CHOSEN | _COUNT,
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
    }

    restriction_bias = "Almost none: with enough hidden units, any continuous function."
    preference_bias = "Small weights, and so smooth functions, unless the rows demand more."

    def fit_rows(self, training: Training, deadline: Deadline) -> Self:
        training, settings = self._rows_and_settings(training)
        *_, (network, history) = self._iterations(training, settings, deadline)
        self._keep(network, history)
        if not self.converged_:
            message = unconverged(self.solver, self.n_iter_, settings.max_iter)
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def fit_in_stages(self, training: Training, deadline: Deadline, watched: Floats) -> Iterator[Stage]:
        training, settings = self._rows_and_settings(training)
        ends = stage_ends(settings.max_iter, _GROWTH_PER_STAGE)
        for network, history in self._iterations(training, settings, deadline):
            if history.converged or len(history.weight_size) in ends:
                so_far = copy.copy(self)
                so_far._keep(network, history)
                yield Stage(so_far.predict_rows(watched), partial(copy.copy, so_far))

    def predict_rows(self, values: Floats) -> Floats:
        outputs = self.network_.outputs(values, self.n_jobs)
        if self.n_classes_:
            return predictions_from(outputs, self.n_classes_)
        centre, unit = self.target_scaling_
        return outputs * unit + centre

    def check_fit(self, n_levels: Ints, n_classes: int) -> None:
        is_sound = isinstance(self.network_, Network) and np.isfinite(self.target_scaling_).all()
        if not (is_sound and self.n_classes_ == n_classes):
            raise InputError("The model's network is damaged: it doesn't fit its target.")
        self.network_.check_fit(n_levels, _n_outputs(n_classes))

    @property
    def weights_(self) -> Array:
        """Every weight: those of the embeddings, then each layer's `coefs_` and `intercepts_`."""
        self._fitted_schema()
        return read_only(self.network_.weights)

    @property
    def coefs_(self) -> list[Array]:
        """For each layer, the weights from each of its inputs to each of its units."""
        return [matrix[:-1] for matrix in self._matrices()]

    @property
    def intercepts_(self) -> list[Array]:
        return [matrix[-1] for matrix in self._matrices()]

    @property
    def input_names_(self) -> list[str]:
        """What each row of `coefs_[0]` belongs to."""
        features = self._fitted_schema().features
        return self.network_.inputs.names(features)

    def backpropagate(self, X: Any, y: Any, weights: Any = None) -> tuple[float, Floats]:
        """The objective on these rows, and its gradient, at `weights_` or at other such weights.

        The objective is the mean loss (half of it, for squared error) on the scaled target, plus the penalty.

        >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
        >>> net = NeuralClassifier((8,), "tanh", solver="lbfgs", random_state=0).fit(X, y)
        >>> objective, gradient = net.backpropagate(X, y)
        >>> gradient.shape == net.weights_.shape
        True
        """
        values = self._fitted_schema().encode(X)
        target, known = read_outcomes(y, getattr(self, "classes_", None))
        weights = np.array(self.weights_ if weights is None else weights, dtype=np.float64)
        if weights.shape != self.weights_.shape or len(target) != len(values) or not known.any():
            raise InputError(f"Give a target for each row of X, and {len(self.weights_):,} weights or none.")
        if self.n_classes_:
            if ((target < 0) | (target >= self.n_classes_))[known].any():
                raise InputError("y has a class that the model has never seen.")
            target = self._class_indices()[target]
        rows = Training(values[known], self.schema_.n_levels, target[known], self.n_classes_)
        trainer = self._trainer(
            self.network_, rows, Settings(solver="lbfgs"), np.random.default_rng(0), Deadline()
        )
        return trainer.objective_and_gradient(weights)

    def _rows_and_settings(self, training: Training) -> tuple[Training, Settings]:
        training = merged_if_small(training, self.batch_size)
        return training, settings_for(self, len(training.target))

    def _iterations(
        self, training: Training, settings: Settings, deadline: Deadline
    ) -> Iterator[tuple[Network, History]]:
        seed, held_out = seed_from(self.random_state), None
        if settings.early_stopping:
            rows, aside = training.hold_out(settings.validation_fraction, seed)
            training, held_out = training.take(rows), training.take(aside) if len(aside) else None
        self.n_classes_, self.target_scaling_ = training.n_classes, target_scaling(training, self.scale)
        random = np.random.default_rng(seed)
        network, validation = self._first_network(training, settings, random), None
        if held_out is not None:
            examples = examples_of(held_out, self.target_scaling_)
            validation = Validation(network, examples, self._loss(), settings.tempering)
        trainer = self._trainer(network, training, settings, random, deadline)
        with trainer.with_helpers():
            for history in train(trainer, validation, settings, random):
                yield network, history

    def _loss(self) -> str:
        return getattr(self, "loss", "log_loss")

    def _class_indices(self) -> Ints:
        """For each of `classes_`, the index by which the net knows it."""
        return np.argsort(getattr(self, "class_order_", range(self.n_classes_)))

    def _matrices(self) -> list[Array]:
        weights = self.weights_
        *hidden, last = self.network_.matrices(weights)
        # As in scikit-learn, the one output for two classes is the score of the second of `classes_`.
        if self.n_classes_ == 2:
            last = last if self._class_indices()[1] else -last
        elif self.n_classes_:
            last = last[:, self._class_indices()]
        else:
            last = last * np.float64(self.target_scaling_[1])
            last[-1] += self.target_scaling_[0]
        return [*hidden, last]

    def _first_network(self, training: Training, settings: Settings, random: np.random.Generator) -> Network:
        inputs = Inputs.learn(training.values, training.n_levels, self.scale, settings.embeddings)
        sizes = np.append(settings.hidden_layer_sizes, _n_outputs(training.n_classes)).astype(np.int64)
        return Network.random(inputs, sizes, settings.activation, len(training.target), random)

    def _trainer(
        self,
        network: Network,
        training: Training,
        settings: Settings,
        random: np.random.Generator,
        deadline: Deadline,
    ) -> Trainer:
        examples = examples_of(training, self.target_scaling_)
        alpha = self.alpha / (1 if training.weights is None else training.weights.mean())
        return Trainer(
            network, examples, self._loss(), settings, alpha, random, thread_count(self.n_jobs), deadline
        )

    def _keep(self, network: Network, history: History) -> None:
        unit = self.target_scaling_[1]
        to_users_units = 2 * unit**2 if self._loss() == "squared_error" else unit
        self.network_ = replace(network, weights=history.weights)
        self.training_loss_ = to_users_units * np.array(history.training_loss)
        self.validation_loss_ = to_users_units * np.array(history.validation_loss)
        self.weight_size_ = np.array(history.weight_size)
        self.n_iter_, self.converged_ = len(history.weight_size), bool(history.converged)


def _n_outputs(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


class NeuralClassifier(Classifier, _Neural):
    """A neural network for classes, on log loss. The parameters are described in docs/neural.md.

    >>> X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> NeuralClassifier(hidden_layer_sizes=(8,), random_state=0).fit(X, xor).predict(X).tolist()
    [0, 1, 1, 0]
    """


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralRegressor(Regressor, _Neural):
    """A neural network for quantities. The parameters are described in docs/neural.md.

    >>> net = NeuralRegressor(random_state=0).fit([[x] for x in range(100)], [x * x for x in range(100)])
    >>> round(net.predict([[54.8]])[0] / 1000)
    3
    """

    loss: str = "squared_error"

    _parameter_rules: ClassVar[dict[str, Rule]] = _Neural._parameter_rules | {
        "loss": one_of("squared_error", "absolute_error")
    }
