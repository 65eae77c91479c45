"""What a model keeps, beyond its predictions, in order to decide."""

import copy
import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from prudent.core.arrays import Floats, Ints
from prudent.core.errors import InputError
from prudent.decisions.appraisal import Appraisal, Policy, appraise
from prudent.decisions.classes import ClassPolicy
from prudent.decisions.quantities import Errors, QuantityPolicy
from prudent.learners.base import Learner
from prudent.learners.training import Training
from prudent.stats.cost_files import numbers_in
from prudent.stats.costs import Costs, as_costs, has_referral
from prudent.stats.estimates import Truth
from prudent.tables.columns import NumberColumn
from prudent.tables.names import find_columns
from prudent.tables.parsing import Origin
from prudent.tables.profile import Profile
from prudent.tables.schema import Schema
from prudent.tables.sources import Table, as_table


@dataclass(frozen=True, eq=False)
class Grounds:
    """See also `grounds_of`, for models that kept none.

    Attributes:
        costs: Those that it was fitted with.
        class_shares: In training, in the order of `classes_`.
        errors: Of a regressor, on rows that it had not seen.
        appraisal: What deciding by `costs` cost on such rows.
    """

    costs: Costs
    profile: Profile
    class_shares: Floats | None = None
    errors: Errors | None = None
    appraisal: Appraisal | None = None

    @classmethod
    def learn(cls, model: Learner, training: Training, costs: Costs) -> "Grounds":
        """Before the model is fitted, so that costs that don't suit it are refused at once."""
        profile = Profile.learn(model.schema_, training.values)
        if not training.n_classes:
            grounds = cls(costs, profile, errors=Errors.bell_curve(1.0))
        else:
            totals = np.bincount(_places(model)[training.target], training.relative_weights())
            grounds = cls(costs, profile, totals / totals.sum())
        grounds.policy(model)
        return grounds

    def tested(
        self, model: Learner, outputs: Floats, truth: Truth, amounts: Floats, rng: np.random.Generator
    ) -> "Grounds":
        """With what is learned from out-of-fold `outputs`, which are by class index, as the `truth` is."""
        if truth.n_classes:
            grounds, outputs = self, model._public_probabilities(outputs.copy())
            truth = dataclasses.replace(truth, target=_places(model)[truth.target])
        else:
            grounds = dataclasses.replace(
                self, errors=Errors.learn(outputs[:, 0], truth.target, truth.weights)
            )
        if not self.costs.given():
            return grounds
        appraisal = appraise(grounds.policy(model), outputs, truth, amounts, rng)
        return dataclasses.replace(grounds, appraisal=appraisal)

    def policy(self, model: Learner, costs: Any = None, reject_cost: float | None = None) -> Policy:
        """By new `costs` and a new `reject_cost`. Each that is not given stays as it was fitted.

        So do the base rates, which describe the training rows and are no less true of them for new costs.
        """
        chosen = as_costs(self.costs if costs is None else costs, reject_cost)
        if reject_cost is None and chosen.reject_cost is None and not has_referral(chosen.table or ()):
            chosen = as_costs(chosen, self.costs.reject_cost)
        if chosen.base_rates is None and self.costs.base_rates:
            chosen = Costs(**chosen.given(), base_rates=self.costs.base_rates)
        if model._task == "regression":
            return QuantityPolicy(chosen, self.errors)
        return ClassPolicy(chosen, model.classes_.tolist(), self.class_shares)

    def check_fit(self, model: Learner) -> None:
        shares, n_classes = self.class_shares, len(getattr(model, "classes_", ()))
        if not (
            self.profile.is_valid(model.schema_)
            and (
                shares is None or (shares.shape == (n_classes,) and ((shares > 1e-300) & (shares <= 1)).all())
            )
        ):
            raise InputError(
                "The model is damaged: its grounds for deciding don't fit its columns or classes."
            )
        self.policy(model)


def grounds_of(model: Learner) -> Grounds:
    """The model's own. If it kept none, then what can be derived from its other parts."""
    schema = model._fitted_schema()
    if isinstance(grounds := getattr(model, "grounds_", None), Grounds):
        return grounds
    assessment = getattr(getattr(model, "evidence_", None), "assessment", None)
    shares = errors = None
    if assessment is not None and model._task == "regression":
        errors = Errors.bell_curve(assessment.estimates["rmse"].value)
    elif assessment is not None and len(model.classes_) == 2:
        rarer = assessment.guessing["error"]  # The first class index is the commoner.
        shares = np.array([1 - rarer, rarer])[np.argsort(_places(model))]
    return Grounds(Costs(), Profile.derive(schema, model.blanks_.mixture), shares, errors)


def _places(model: Learner) -> Ints:
    return np.asarray(model.class_order_)


def training_amounts(model: Learner, X: Any, training: Training, costs: Costs, decimal: str | None) -> Floats:
    """`amounts_in` the rows of `X` that take part in the training."""
    if costs.per is None:
        return np.ones(len(training.target))
    table = copy.copy(as_table(X))
    table.decimal = decimal or table.decimal
    taking_part = np.ones(table.n_rows, bool) if training.taking_part is None else training.taking_part
    return amounts_in(table, costs, model.schema_, taking_part)[taking_part]


def amounts_in(table: Table, costs: Costs, schema: Schema, wanted: Any = True) -> Floats:
    """What each row's costs are multiplied by. Only the `wanted` rows need a number."""
    if costs.per is None:
        return np.ones(table.n_rows)
    try:
        [position] = find_columns([costs.per], table.names or schema.columns)
    except InputError as error:
        raise InputError(str(error).replace("the model needs it", "the costs are per that column")) from None
    name = (table.names or schema.columns)[position]
    origin, kind = Origin(name, decimal=table.decimal), dict(zip(schema.columns, schema.kinds, strict=True))
    if isinstance(known := kind.get(name), NumberColumn):
        [amounts] = NumberColumn(known.format).encode(table.column(position), origin)
    else:
        amounts = numbers_in(table, position, name)
    if (unusable := ~((amounts >= 0) & (amounts < np.inf)) & wanted).any():
        raise origin.error(
            int(unusable.argmax()), "costs are per this column, so give a number of 0 or more."
        )
    return amounts
