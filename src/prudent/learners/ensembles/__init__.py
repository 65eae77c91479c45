"""Bagging and AdaBoost, of any learner."""
