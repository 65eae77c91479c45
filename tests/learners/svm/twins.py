"""Plain NumPy versions of the compiled parts of the SVM."""

from itertools import combinations

import numpy as np


def rbf(left, right, gamma):
    return np.exp(-gamma * np.square(left[:, None] - right).sum(axis=2))


def slopes(coefficients, residuals, lower, upper, epsilon):
    gains = np.where(
        coefficients < upper, residuals - np.where(coefficients >= 0, epsilon, -epsilon), -np.inf
    )
    losses = np.where(
        coefficients > lower, residuals + np.where(coefficients <= 0, epsilon, -epsilon), np.inf
    )
    return gains, losses


def smo(gram, target, lower, upper, epsilon, n_steps):
    c = np.zeros(len(target))
    for _ in range(n_steps):
        gains, losses = slopes(c, target - gram @ c, lower, upper, epsilon)
        i = gains.argmax()
        gaps = np.maximum(gains[i] - losses, 0)
        curvatures = np.maximum(gram[i, i] + gram.diagonal() - 2 * gram[i], 1e-12)
        j = (gaps**2 / curvatures).argmax()
        ceiling, floor = 0 if c[i] < 0 else upper[i], 0 if c[j] > 0 else lower[j]
        amount = min(gaps[j] / curvatures[j], ceiling - c[i], c[j] - floor)
        c[i], c[j] = min(c[i] + amount, ceiling), max(c[j] - amount, floor)
    return c


def verdicts(decisions, n_classes, sigmoids):
    """The scores and the probabilities of one row."""
    values, odds = np.zeros((2, n_classes, n_classes))
    for (first, second), value, (slope, offset) in zip(
        combinations(range(n_classes), 2), decisions, sigmoids.T, strict=True
    ):
        values[first, second], values[second, first] = value, -value
        odds[first, second], odds[second, first] = (
            np.exp(slope * value + offset),
            np.exp(-slope * value - offset),
        )
    leads, chances = values.sum(axis=1), 1 / (1 + odds.sum(axis=0))
    return (values > 0).sum(axis=1) + leads / (3 * (abs(leads) + 1)), chances / chances.sum()


def keep_winner(scores, chances):
    winner, raised = scores.argmax(), chances.copy()
    raised[winner] = max(chances[winner], np.delete(chances, winner).max() + 1e-9 + 1e-3 * chances[winner])
    return raised / raised.sum()


def newton_step(values, target, shares, slope, offset):
    odds, terms = slope * values + offset, np.array([values, np.ones(len(values))])
    chances = 1 / (1 + np.exp(-odds))
    gradient = terms @ (shares * (chances - target))
    step = np.linalg.solve(terms * shares * chances * (1 - chances) @ terms.T, gradient)
    return shares @ (np.logaddexp(0, odds) - target * odds), *step, step @ gradient / 2
