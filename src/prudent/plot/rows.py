"""The user's rows, and what any model says of them or of made-up rows like them."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError, did_you_mean
from prudent.decisions.classes import ClassPolicy
from prudent.decisions.grounds import amounts_in, grounds_of
from prudent.learners.base import Learner, require_same_length
from prudent.plot.canvas import unsuitable
from prudent.plot.dimensions import Dimension
from prudent.stats.costs import as_costs
from prudent.tables.columns import Column
from prudent.tables.files import read_table
from prudent.tables.names import find_columns
from prudent.tables.parsing import Origin
from prudent.tables.raw import Coded, Numbers, Raw, Strings, Times, text_of
from prudent.tables.schema import Schema
from prudent.tables.series import library_of
from prudent.tables.sources import Table, as_new_rows
from prudent.tables.target import read_outcomes

_MOST_HELD_NAMED = 3


class Made(Table):
    """A table of these columns, which are written as those of `like` are."""

    def __init__(self, like: Table, names: Sequence[str] | None, columns: Sequence[Raw], n_rows: int) -> None:
        self.names, self.columns = None if names is None else tuple(names), columns
        self.n_rows, self.n_columns = n_rows, len(columns)
        self.day_first, self.decimal = like.day_first, like.decimal
        self.shape = n_rows, len(columns)  # So that one column can be read as a target.

    def column(self, position: int) -> Raw:
        return self.columns[position]


class Rows:
    """`y` is values or a column's name. A model made by `learn` knows its own."""

    def __init__(self, model: Any, X: Any, y: Any = None) -> None:
        self.model, self._is_flat = model, _is_flat(X)
        self.schema = model._fitted_schema() if isinstance(model, Learner) else None
        self._pandas = X if library_of(X) == "pandas" and not self._is_flat else None
        whole = _table(X, self._is_flat, self.schema)
        if not whole.n_rows:
            raise InputError("X has no rows, so there is nothing to draw. Give some.")
        if y is None and getattr(model, "call_", {}).get("target") in (whole.names or ()):
            y = model.call_["target"]
        target = _position(y, whole.names or ()) if isinstance(y, str) else None
        kept = [position for position in range(whole.n_columns) if position != target]
        names = whole.names and [whole.names[position] for position in kept]
        self.table = Made(whole, names, [whole.column(position) for position in kept], whole.n_rows)
        self.y = y if target is None else Made(whole, [y], [whole.column(target)], whole.n_rows)
        self.y_name = y if isinstance(y, str) else text_of(getattr(y, "name", None) or "y")
        self._kinds = self._used_columns()
        self._dimensions: dict[int, Dimension] = {}

    @cached_property
    def names(self) -> Sequence[str]:
        numbered = [f"x{position}" for position in range(self.table.n_columns)]
        return self.table.names or (self.schema.columns if self.schema else numbered)

    def outcomes(self, classes: Array | None) -> tuple[Array, Array]:
        """Each row's number, or its position in `classes`; and whether it has one."""
        if self.y is None:
            raise InputError("This plot needs y: the outcomes, or the name of their column.")
        values, is_known = read_outcomes(self.y, classes)
        require_same_length(self.table.n_rows, len(values))
        if classes is not None and (is_unseen := is_known & (values < 0)).any():
            raise InputError(
                f"Row {is_unseen.argmax() + 1:,} of y is not one of the model's classes. Leave it out."
            )
        if not is_known.any():
            raise InputError("y is blank in every row, so there is nothing to draw. Give outcomes.")
        return values, is_known

    def choose(self, columns: Any, count: int) -> list[int]:
        """The positions of these columns. By default, the first that the model uses, or leans on most."""
        if columns is None:
            ranking = getattr(self.model, "importance_", {"column": ()})["column"]
            ranks = {name: rank for rank, name in enumerate(ranking)}
            usable = (at for at in self._kinds if not self.dimension(at).is_blank)
            ranked = sorted(usable, key=lambda at: ranks.get(self.names[at], len(ranks)))
            chosen = sorted(ranked, key=lambda at: self.dimension(at).is_patchy)[:count]
        else:
            listed = columns if isinstance(columns, list | tuple) else [columns]
            chosen = [_position(column, self.names) for column in listed]
        if len(set(chosen)) != count or len(chosen) != count:
            wanted = "one column" if count == 1 else "two different columns"
            raise InputError(
                f"This plot needs {wanted} with values, but has {[self.names[at] for at in chosen]}."
            )
        return chosen

    def dimension(self, position: int) -> Dimension:
        if position not in self._dimensions:
            origin = Origin(self.names[position], self.table.day_first, self.table.decimal)
            raw, kind = self.table.column(position), self._kinds.get(position)
            self._dimensions[position] = Dimension.read(raw, origin, kind)
        return self._dimensions[position]

    def made_up(self, places: Mapping[int, Floats]) -> Made:
        """Rows with these places in some columns, and a typical value in the others."""
        same = np.zeros(len(next(iter(places.values()))), np.int64)
        columns = [
            self.dimension(at).cells_at(places[at]) if at in places else cell.take(same)
            for at, cell in enumerate(self._typical)
        ]
        return Made(self.table, self.table.names, columns, len(same))

    def held(self, moving: Sequence[int]) -> str:
        """A sentence on what `made_up` puts in the other columns."""
        others = [self.dimension(at) for at in self._kinds if at not in moving]
        if len(others) > _MOST_HELD_NAMED:
            return f"The other {len(others):,} columns are held at their median or commonest value."
        return f"With {', '.join(one.typical() for one in others)}." if others else ""

    def given_to(self, model: Any, table: Made) -> Any:
        """Our learners take a table as it is. Others get the kind of thing that the user gave."""
        if isinstance(model, Learner):
            return table
        columns = list(map(_as_array, table.columns))
        if self._pandas is not None:
            labels = dict(zip(map(text_of, self._pandas.columns), self._pandas.columns, strict=True))
            frame = type(self._pandas)(
                {labels.get(n, n): c for n, c in zip(self.names, columns, strict=True)}
            )
            as_given = {name: self._pandas[name].dtype for name in frame if frame[name].dtype.kind == "O"}
            return frame.astype(as_given)
        if self._is_flat:
            return columns[0][:, None] if hasattr(model, "n_features_in_") else columns[0]
        if table.names is None:
            return np.column_stack(columns)
        return pl.DataFrame(
            {n: c.tolist() if c.dtype == object else c for n, c in zip(self.names, columns, strict=True)}
        )

    def ask(self, model: Any, method: str, table: Made) -> Array:
        given = self.given_to(model, table)
        try:
            return np.asarray(getattr(model, method)(given))
        except ValueError as error:
            if isinstance(model, Learner):
                raise
            raise InputError(
                f"The model can't take these rows: {str(error).partition(chr(10))[0]}"
            ) from error

    def policy(self, costs: Any, reject_cost: float | None) -> ClassPolicy:
        """By these costs, or else by the model's own."""
        if self.schema is None:
            return ClassPolicy(as_costs(costs, reject_cost), classes_of(self.model).tolist(), None)
        policy = grounds_of(self.model).policy(self.model, costs, reject_cost)
        assert isinstance(policy, ClassPolicy)
        return policy

    def amounts(self, policy: ClassPolicy, table: Made) -> Floats:
        if policy.costs.per is None:
            return np.ones(table.n_rows)
        return amounts_in(table, policy.costs, self.schema or Schema.learn(self.table)[0])

    def probabilities(self, table: Made) -> Floats:
        if not hasattr(self.model, "predict_proba"):
            raise unsuitable(self.model, "a classifier that has predict_proba")
        return self.ask(self.model, "predict_proba", table)

    @cached_property
    def _typical(self) -> list[Raw]:
        rows = [self.dimension(at).typical_row() if at in self._kinds else 0 for at in range(len(self.names))]
        cells = (raw.take(np.array([row])) for raw, row in zip(self.table.columns, rows, strict=True))
        return [cell.coded() if isinstance(cell, Strings) else cell for cell in cells]

    def _used_columns(self) -> dict[int, Column | None]:
        """By position, with the way in which our own learner reads each."""
        schema, names = self.schema, self.table.names
        if schema is None:
            return dict.fromkeys(range(self.table.n_columns))
        schema.encode(self.table.take(np.arange(1)))  # Refuses a table with the wrong columns.
        used = [at for at, kind in enumerate(schema.kinds) if kind.features("")]
        wanted = [schema.columns[at] for at in used]
        found = find_columns(wanted, names, known=schema.columns) if names and schema.names else used
        return {position: schema.kinds[at] for position, at in zip(found, used, strict=True)}


def classes_of(model: Any) -> Array:
    """Raises scikit-learn's NotFittedError for a model that is not fitted."""
    require_fitted(model)
    if not hasattr(model, "classes_"):
        raise unsuitable(model, "a fitted classifier")
    return np.asarray(model.classes_)


def require_fitted(model: Any) -> None:
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)


def places_in(classes: Array, labels: Array) -> Ints:
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([places[label] for label in labels.ravel().tolist()], np.int64)


def named(models: Any, alone: str) -> dict[str, Any]:
    """One model, a list, or a dict by name."""
    if not isinstance(models, Mapping | list | tuple):
        return {alone: models}
    if isinstance(models, Mapping):
        found = {text_of(name): model for name, model in models.items()}
    else:
        names = [getattr(model, "__name__", None) or " ".join(repr(model).split()) for model in models]
        numbered = (f"{at + 1}: " * (names.count(name) > 1) + name for at, name in enumerate(names))
        found = dict(zip(numbered, models, strict=True))
    if not found:
        raise InputError("There is no model to draw. Give one, a list, or a dict by name.")
    return found


def _is_flat(X: Any) -> bool:
    if isinstance(X, list | tuple | range):
        return len(X) > 0 and np.isscalar(X[0])
    return isinstance(X, pl.Series) or getattr(X, "ndim", None) == 1


def _table(X: Any, is_flat: bool, schema: Schema | None) -> Table:
    if is_flat:
        name = getattr(X, "name", None) or (schema.columns[0] if schema and schema.names else "x")
        return as_new_rows({name: list(X) if isinstance(X, range) else X})
    return as_new_rows(read_table(X) if schema is None and isinstance(X, str | os.PathLike) else X)


def _position(column: Any, names: Sequence[str]) -> int:
    if text_of(column) in names:
        return list(names).index(text_of(column))
    if isinstance(column, int | np.integer) and 0 <= column < len(names):
        return int(column)
    raise InputError(f"X has no column {column!r}.{did_you_mean(text_of(column), names)}")


def _as_array(raw: Raw) -> Array:
    if isinstance(raw, Numbers):
        return raw.floats()
    if isinstance(raw, Times) and raw.meaning != "time of day":
        return np.asarray(raw.seconds * 1e6).astype(
            f"{'datetime' if raw.meaning == 'date' else 'timedelta'}64[us]"
        )
    coded: Coded = raw.coded()
    cells = np.array([*coded.distinct, None], dtype=object)[coded.codes]
    return np.array(cells.tolist()) if set(map(type, coded.distinct)) == {bool} else cells
