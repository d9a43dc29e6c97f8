import contextlib
import unittest

import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

import textsim

# These two want scikit-learn's own exception and warning classes, and so a dependency on it.
NEED_ITS_CLASSES = {"check_estimators_unfitted", "check_supervised_y_2d"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        textsim.KNNClassifier(),
        textsim.KNNClassifier(3, "euclidean", vote="majority"),
        textsim.ID3Classifier(),
        textsim.LSA(2),
    ],
    ids=repr,
)
def test_passes_the_scikit_learn_checks(estimator):
    checks = [each for each in estimator_checks_generator(estimator) if each[1].func.__name__ not in NEED_ITS_CLASSES]
    assert len(checks) > 40
    for instance, check in checks:
        with contextlib.suppress(unittest.SkipTest):  # such as the array API's, which needs a setting
            check(instance)
    with pytest.raises(textsim.TextsimError, match="not fitted"):
        (estimator.transform if hasattr(estimator, "transform") else estimator.predict)([[1, 2]])
