"""Least squares and logistic regression."""
