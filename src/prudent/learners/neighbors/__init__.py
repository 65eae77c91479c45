"""Learners that keep their training rows, and answer from those nearest to the question."""
