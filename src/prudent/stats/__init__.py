"""Folds, losses and intervals."""
