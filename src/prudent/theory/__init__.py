"""Learning theory that can be run."""

from prudent.theory.dimensions import distance_concentration, neighborhood_side, rows_to_cover
from prudent.theory.information import entropy, information_gain
from prudent.theory.separability import linear_separability
from prudent.theory.weak_learning import weak_learnability

__all__ = [
    "distance_concentration",
    "entropy",
    "information_gain",
    "linear_separability",
    "neighborhood_side",
    "rows_to_cover",
    "weak_learnability",
]
