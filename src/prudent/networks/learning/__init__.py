"""Bayes nets from data: their states, their arcs and their numbers."""
