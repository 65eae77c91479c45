"""Learning theory that can be run."""

from prudent.theory.dimensions import distance_concentration, neighborhood_side, rows_to_cover
from prudent.theory.information import entropy, information_gain

__all__ = ["distance_concentration", "entropy", "information_gain", "neighborhood_side", "rows_to_cover"]
