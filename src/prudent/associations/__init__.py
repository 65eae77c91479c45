"""Baskets in; frequent itemsets and association rules out."""
