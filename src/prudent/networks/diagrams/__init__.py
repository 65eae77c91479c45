"""Influence diagrams: chance, decisions and utilities."""
