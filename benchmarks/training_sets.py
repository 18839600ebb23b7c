"""From simulated arrays to the cohorts, training sets and methods that markersift works with."""

import numpy as np

from markersift.cohort.types import Cohort, Markers
from markersift.methods.auto import roster
from markersift.methods.base import Training
from markersift.methods.constraints import Constraints
from markersift.methods.spec import StudyContext
from markersift.outcomes.classes import Classes
from markersift.study.settings import Settings


def cohort_of(x, y):
    """Return the cohort of a matrix (rows, markers) and class codes (rows,)."""
    classes = tuple(map(str, range(y.max() + 1)))
    return Cohort(Markers.from_matrix(x), Classes("y", classes, y), ids=("",) * len(y))


def training_of(x, y):
    """Return the training set of all rows of a matrix (rows, markers)."""
    cohort = cohort_of(x, y)
    return Training.of(cohort, cohort.rows, np.random.SeedSequence(0))


def default_methods(names, cohort):
    """Return the methods of these names, or those of auto, as a default study builds them."""
    settings = Settings.checked({})
    context = StudyContext(
        cohort=cohort,
        constraints=Constraints(max_size=10 * cohort.outcome.n_contrasts),
        table=settings.table,
        panel=settings.panel,
        search=settings.search,
    )
    return roster(names, settings.by_method, context).methods
