"""Classifiers that model each class, and then apply Bayes' rule."""
