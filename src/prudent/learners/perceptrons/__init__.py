"""Threshold units: set by hand, or learned by the perceptron rule or the delta rule."""
