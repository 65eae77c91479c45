"""Learning theory that can be run."""

from prudent.theory.information import entropy, information_gain

__all__ = ["entropy", "information_gain"]
