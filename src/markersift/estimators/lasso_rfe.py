"""Lasso-RFE as an estimator."""

from numbers import Integral
from typing import Any, Self, cast, get_args

from numpy.typing import ArrayLike
from sklearn.utils import check_scalar

from markersift.estimators.base import PanelClassifier, cohort_of
from markersift.methods.lasso_rfe.method import LassoRfe, LassoRfeProposal
from markersift.methods.lasso_rfe.spec import RfeProtocol
from markersift.options.study import Resampler
from markersift.outcomes.class_link import ClassLink
from markersift.validation.procedure import Procedure
from markersift.validation.splitters import RepeatedStratified


class LassoRFEClassifier(PanelClassifier):
    """A rank filter, elimination by lasso frequency, and a calibrated radial SVM (Liu et al.).

    The size of the set and the calibration come from folds in which all of that is redone. The
    fitted estimator holds its support vectors, which are patients' values.

    Parameters
    ----------
    max_size : the largest set that may be chosen.
    cv : the number of those folds. They keep the ``groups`` given to ``fit`` whole.
    n_jobs : threads; -1 for one per core.
    protocol : ``"half-samples"`` runs the lasso on 50 halves of the patients. ``"paper"`` runs
        500 10-fold lassos in each round, resamples both ways, and is about 1,000 times slower.
    n_runs : lasso runs in each round, in place of 50 or 500.
    resample : ``"none"``, ``"over"``, ``"under"``, ``"both"`` or ``"smote"``, in place of the
        protocol's. Probabilities are brought back to the prevalence.
    random_state : seeds the folds and runs.

    Attributes
    ----------
    p_values_ : each feature's rank test.
    sets_ : the nested sets of feature indices, largest first.
    cv_auc_ : the AUC in the folds with at most 1, 2, ... features.
    threshold_ : for two classes, the risk with the largest TPR - FPR in the folds.
    """

    def __init__(
        self,
        max_size: int = 50,
        cv: int = 5,
        n_jobs: int | None = -1,
        *,
        protocol: RfeProtocol = "half-samples",
        n_runs: int | None = None,
        resample: Resampler | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_size = max_size
        self.cv = cv
        self.n_jobs = n_jobs
        self.protocol = protocol
        self.n_runs = n_runs
        self.resample = resample
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the nested sets, choose one in the folds, and fit its SVM."""
        self._check_counts("max_size", optional=("n_runs",))
        check_scalar(self.cv, "cv", Integral, min_val=2)
        self._check_choice("protocol", *get_args(RfeProtocol))
        self._check_choice("resample", None, *get_args(Resampler))
        training = self._training(X, y, groups, self.random_state)
        method = LassoRfe(max_size=self.max_size, protocol=self.protocol, runs=self.n_runs)
        procedure = Procedure(
            methods={"lasso-rfe": method}, resample=self.resample, inner=RepeatedStratified(self.cv)
        )
        cohort = cohort_of(training)
        fitted = procedure.fit(cohort, cohort.rows, training.seed, training.executor)
        tuned = fitted.methods["lasso-rfe"]
        proposal = cast(LassoRfeProposal, tuned.proposal)
        self._panel = tuned.panel
        self.cv_auc_ = tuned.tuning.concordances
        self.p_values_ = proposal.p_values
        self.sets_ = [one.markers for one in proposal.rounds]
        self.threshold_ = cast(ClassLink, tuned.panel.link).threshold
        return self
