"""Model selection: cross-validation, search, curves and comparisons, for any estimator."""
