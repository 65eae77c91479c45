"""The learners, each a scikit-learn estimator."""
