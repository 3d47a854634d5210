"""What our scikit-learn estimators share.

They are dataclasses, whose constructors only store the arguments. scikit-learn needs estimators
to compare by identity, and prints them itself: hence `eq=False, repr=False`.
"""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags


class TakesGaps(BaseEstimator):
    """An estimator whose rows may hold NaN."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
