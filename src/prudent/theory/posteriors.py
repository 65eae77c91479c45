"""Bayes' rule over hypotheses: P(h | D) = P(D | h) P(h) / P(D)."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.errors import InputError
from prudent.theory.checks import generator, refuse_above
from prudent.theory.classes.base import Hypothesis
from prudent.theory.classes.finite import FiniteClass, as_class
from prudent.theory.examples import Examples
from prudent.theory.lengths import DescriptionLength
from prudent.theory.noise import GaussianNoise, LabelNoise, Noise, as_noise, log2
from prudent.theory.reading import Point, by_index, read_chances, read_point, read_points
from prudent.theory.words import MOST_SHOWN, aligned, counted, listed, shown

_MOST_KEPT = 20_000_000


class Posterior:
    """How probable each hypothesis is after some examples. Made by `posterior`.

    Attributes:
        log2_priors, log2_likelihoods: In the order of the class.
    """

    def __init__(
        self, hypotheses: FiniteClass, examples: Examples, prior: Any = None, noise: Noise | None = None
    ) -> None:
        self.hypotheses, self.examples, self.noise = hypotheses, examples, as_noise(noise)
        self.log2_priors = _log2_priors(prior, hypotheses)
        self.log2_likelihoods = np.zeros(hypotheses.size)
        for place, log2_chances in enumerate(self._log2_chances_of_examples()):
            self.log2_likelihoods += log2_chances
            if self._log2_joints.max() == -np.inf:
                example = f"{shown(examples.points[place])} labelled {examples.labels[place]!r}"
                raise InputError(
                    f"Example {place + 1}, {example}, leaves no hypothesis possible. Allow noise."
                )
        self._weights = _normalised(self._log2_joints)

    @property
    def probabilities(self) -> dict[str, float]:
        """P(h | D), by name."""
        return self._by_name(self._weights)

    @property
    def likelihoods(self) -> dict[str, float]:
        """P(D | h), by name. With many examples these underflow, and `log2_likelihoods` do not."""
        with np.errstate(over="ignore"):
            return self._by_name(np.exp2(self.log2_likelihoods))

    @cached_property
    def history(self) -> list[dict[str, float]]:
        """The prior, and then the posterior after each example."""
        size = self.hypotheses.size * (len(self.examples) + 1)
        refuse_above(_MOST_KEPT, size, "probabilities", "Give fewer examples or hypotheses.")
        joints = np.cumsum([self.log2_priors, *self._log2_chances_of_examples()], axis=0)
        return [self._by_name(_normalised(joint)) for joint in joints]

    @property
    def map(self) -> Hypothesis:
        """The maximum a posteriori hypothesis. In a tie, the first."""
        return self.hypotheses[_best(self._log2_joints)[0]]

    @property
    def ml(self) -> Hypothesis:
        """The maximum-likelihood hypothesis. In a tie, the first."""
        return self.hypotheses[_best(self.log2_likelihoods)[0]]

    @property
    def description_lengths(self) -> dict[str, DescriptionLength]:
        """Under the best codes, which give -log2 P bits to what has probability P."""
        codes = "-log2 P(h)", "-log2 P(D | h)"
        lengths = zip((0.0 - self.log2_priors).tolist(), (0.0 - self.log2_likelihoods).tolist(), strict=True)
        return {
            name: DescriptionLength(*bits, *codes) for name, bits in zip(self._names, lengths, strict=True)
        }

    def votes(self, point: Point) -> dict[Any, float]:
        """For each label that hypotheses give the point, their total probability."""
        said, totals = self._said(point), {}
        for label in dict.fromkeys(said[self._weights > 0].tolist()):
            totals[label] = float(self._weights[said == label].sum())
        return totals

    def chances(self, point: Point, labels: Any = None) -> dict[Any, float]:
        """P(label | D), noise included, for these labels: by default those seen, or given by a hypothesis."""
        said = self._said(point)
        labels = [*said.tolist(), *self.examples.labels] if labels is None else read_points(labels)
        distinct = list(dict.fromkeys(labels))
        return {
            label: float(self._weights @ np.exp2(self.noise.log2_chances(as_said, said)))
            for label, as_said in zip(distinct, self.hypotheses.read_labels(distinct), strict=True)
        }

    def predict(self, points: Any, labels: Any = None) -> list[Any]:
        """The Bayes optimal label of each point: the likeliest by `chances`. For Gaussian noise, the mean."""
        points = self.examples.like(points)
        if isinstance(self.noise, GaussianNoise) and labels is None:
            return [float(self._weights @ self._said(point)) for point in points]
        by_point = (self.chances(point, labels) for point in points)
        return [max(chances, key=chances.__getitem__) for chances in by_point]

    def draw(self, random_state: Any = None) -> Hypothesis:
        """A hypothesis drawn by its probability, as the Gibbs classifier takes."""
        return self.hypotheses[generator(random_state).choice(self.hypotheses.size, p=self._weights)]

    def after(self, points: Any, labels: Any) -> "Posterior":
        """The posterior after more examples."""
        more = _read_examples(self.hypotheses, self.examples.like(points), labels, self.noise)
        return Posterior(self.hypotheses, self.examples + more, np.exp2(self.log2_priors), self.noise)

    def __repr__(self) -> str:
        rows = [("hypothesis", "prior", "likelihood", "posterior")]
        for index in np.argsort(-self._weights, kind="stable")[:MOST_SHOWN].tolist():
            prior, likelihood = (_power(logs[index]) for logs in (self.log2_priors, self.log2_likelihoods))
            rows.append((self.hypotheses.name_of(index), prior, likelihood, f"{self._weights[index]:.4g}"))
        hidden = self.hypotheses.size - MOST_SHOWN
        return (
            f"Posterior after {counted(len(self.examples), 'example')}:\n{aligned(rows)}\n"
            + f"  and {hidden:,} more\n" * (hidden > 0)
            + f"MAP: {self._tied(self._log2_joints)}. "
            + f"Maximum likelihood: {self._tied(self.log2_likelihoods)}."
        )

    @property
    def _log2_joints(self) -> Floats:
        return self.log2_priors + self.log2_likelihoods

    def _tied(self, logs: Floats) -> str:
        best = _best(logs)
        return listed([self.hypotheses.name_of(index) for index in best[:MOST_SHOWN]], len(best))

    def _log2_chances_of_examples(self) -> Iterator[Floats]:
        for point, label in zip(self.examples.points, self.examples.labels, strict=True):
            yield self.noise.log2_chances(label, self._said(point))

    def _said(self, point: Point) -> Array:
        return self.hypotheses.table([read_point(point)])[:, 0]

    def _by_name(self, values: Floats) -> dict[str, float]:
        return dict(zip(self._names, values.tolist(), strict=True))

    @cached_property
    def _names(self) -> list[str]:
        return list(map(self.hypotheses.name_of, range(self.hypotheses.size)))


def posterior(
    hypotheses: Any, points: Any = (), labels: Any = (), *, prior: Any = None, noise: Any = None
) -> Posterior:
    """Weigh the hypotheses of a finite class by the examples.

    `prior` is a dict by name, a list, or a function of a hypothesis; by default all are alike. `noise` is a
    `LabelNoise`, a `GaussianNoise`, or a function `(label, said)` that gives P(label | h says `said`).

    >>> signs = {"a": lambda x: "+", "b": lambda x: "-", "c": lambda x: "-"}
    >>> belief = posterior(signs, prior=[0.4, 0.3, 0.3])
    >>> belief.map("new"), belief.predict(["new"])
    ('+', ['-'])
    """
    finite, noise = as_class(hypotheses).listed(), as_noise(noise)
    return Posterior(finite, _read_examples(finite, points, labels, noise), prior, noise)


def _read_examples(hypotheses: FiniteClass, points: Any, labels: Any, noise: Noise) -> Examples:
    examples = Examples.read(hypotheses, points, labels, exact=isinstance(noise, LabelNoise))
    if isinstance(noise, LabelNoise) and noise.rate:
        in_use = hypotheses.some_labels(examples.points).union(examples.labels)
        if len(in_use) > noise.classes:
            raise InputError(
                f"The examples and hypotheses have {len(in_use)} labels: {listed(sorted(in_use, key=str))}. "
                f"Give LabelNoise(rate, classes={len(in_use)}) or more."
            )
    return examples


def _log2_priors(prior: Any, hypotheses: FiniteClass) -> Floats:
    if prior is None:
        return np.full(hypotheses.size, -math.log2(hypotheses.size))
    if isinstance(prior := by_index(prior), Mapping):
        chances = np.zeros(hypotheses.size)
        chances[[hypotheses.index_of(name) for name in prior]] = read_chances(prior, "prior")
    else:
        chances = read_chances([prior(h) for h in hypotheses] if callable(prior) else prior, "prior")
    if len(chances) != hypotheses.size:
        raise InputError(f"The prior has {len(chances):,} entries, but the class has {hypotheses.size:,}.")
    return log2(chances)


def _normalised(log2_weights: Floats) -> Floats:
    weights = np.exp2(log2_weights - log2_weights.max())
    return np.asarray(weights / weights.sum())


def _best(logs: Floats) -> Ints:
    """Sums in another order differ by rounding, which must not break a tie."""
    return np.flatnonzero(np.isclose(logs, logs.max(), rtol=1e-13, atol=1e-13))


def _power(log2_value: float) -> str:
    return (
        f"{2**log2_value:.4g}" if abs(log2_value) < 1000 or log2_value == -np.inf else f"2^{log2_value:.1f}"
    )
