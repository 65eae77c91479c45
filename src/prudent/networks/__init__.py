"""Bayes nets, Markov nets and influence diagrams, on one algebra of factors."""
