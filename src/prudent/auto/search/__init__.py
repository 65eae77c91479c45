"""Trying candidates on shared folds, and blending the best."""
