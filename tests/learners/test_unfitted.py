import pytest
from sklearn.exceptions import NotFittedError

import prudent


@pytest.mark.parametrize(
    ("learner", "workings"),
    [
        (prudent.AdaBoostClassifier, "rounds_ normalizers_"),
        (prudent.BaggingClassifier, "oob_decision_function_"),
        (prudent.GaussianClassifier, "priors_ means_ covariance_ terms_"),
        (prudent.LogisticClassifier, "coef_ intercept_ terms_"),
        (prudent.NeuralRegressor, "weights_ coefs_ intercepts_ input_names_"),
        (prudent.SVMClassifier, "support_vectors_ alphas_ margin_ coef_ terms_"),
    ],
)
def test_workings_before_a_fit_say_so(learner, workings):
    for name in workings.split():
        with pytest.raises(NotFittedError, match="Call fit first"):
            getattr(learner(), name)
