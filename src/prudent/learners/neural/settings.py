"""The settings of a fit. Those that the user leaves at None are chosen here, by the solver and the table."""

from dataclasses import dataclass, fields, replace
from typing import Any

from prudent.core.errors import InputError

SMALL_TABLE = 200
STOCHASTIC = ("adam", "sgd")
_ROWS_TO_HOLD_SOME_OUT = 50


@dataclass(frozen=True)
class Settings:
    """These defaults are those of scikit-learn's MLP.

    Attributes:
        learning_rate_init: None gives each layer a rate that suits its number of inputs.
        averaging: Whether the fitted weights are a running mean of recent ones.
        tempering: Whether the scores of classes are shrunk as far as the validation loss gains by it.
    """

    hidden_layer_sizes: Any = (100,)
    activation: Any = "relu"
    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int = 200
    learning_rate: str = "constant"
    learning_rate_init: float | None = 1e-3
    max_iter: int = 200
    shuffle: bool = True
    tol: float = 1e-4
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int = 10
    embeddings: bool = False
    dropout: float = 0.0
    weight_decay: float = 0.0
    averaging: bool = False
    tempering: bool = False


def settings_for(learner: Any, n_rows: int) -> Settings:
    given: dict[str, Any] = {field.name: getattr(learner, field.name, None) for field in fields(Settings)}
    given = {name: value for name, value in given.items() if value is not None}
    if given.get("batch_size") == "auto":
        given["batch_size"] = Settings.batch_size
    if learner.solver not in STOCHASTIC and (learner.dropout or learner.weight_decay):
        raise InputError(
            f"dropout and weight_decay need the solver 'adam' or 'sgd'. With {learner.solver!r}, use alpha."
        )
    has_extras = learner.extras and learner.solver in STOCHASTIC
    return replace(_for_tables(learner.solver, n_rows, given) if has_extras else Settings(), **given)


def _for_tables(solver: str, n_rows: int, given: dict[str, Any]) -> Settings:
    n_batches = 1 if n_rows <= SMALL_TABLE else max(n_rows // 256, min(n_rows // 64, 32))
    max_iter = given.get("max_iter", min(max(round(100 * (10_000 / n_rows) ** 0.4), 15), 300))
    return Settings(
        hidden_layer_sizes=(128, 128, 128),
        activation="silu",
        batch_size=-(-n_rows // (16 * n_batches)) * 16,
        learning_rate="cosine",
        learning_rate_init=None if solver == "adam" else 0.1,
        max_iter=max_iter,
        tol=0.0,
        beta_2=0.95,
        early_stopping=n_rows >= _ROWS_TO_HOLD_SOME_OUT,
        n_iter_no_change=max(10, max_iter // 3),
        embeddings=solver == "adam",
        dropout=0.05,
        weight_decay=0.3 if solver == "adam" else 0.0,
        averaging=True,
        tempering=True,
    )
