"""How long a fit takes, as estimated from the size of its training set.

The constants here and in each method's ``effort`` were measured on one core of the benchmarks'
machine. ``benchmarks/time_estimate.py`` holds them to a factor of 3.
"""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markersift.outcomes.base import OutcomeKind

# The time of a row in each kind's likelihood, as a multiple of that in the logistic one.
_LIKELIHOOD_TIME = {"classes": 1.0, "continuous": 0.7, "survival": 3.0, "matched": 4.0}


class Workload(NamedTuple):
    """The size of one training set, and of the panels that are sought in it."""

    n_rows: int
    n_markers: int
    n_columns: int  # a category has one for each level but the first
    n_scores: int = 1  # the equations: one for each class, if there are three or more
    kind: "OutcomeKind" = "classes"
    max_size: int = 10

    @property
    def n_cells(self) -> int:
        """The size of the design matrix."""
        return self.n_rows * self.n_columns

    @property
    def n_pairs(self) -> int:
        """The number of pairs of classes."""
        return max(1, self.n_scores * (self.n_scores - 1) // 2)

    @property
    def rows_of_a_pair(self) -> float:
        """The rows of two classes, on average."""
        return 2 * self.n_rows / max(self.n_scores, 2)

    @property
    def n_significant(self) -> int:
        """The markers that pass a test at the 5% level: a few true ones, and others by chance."""
        return min(self.n_markers, 5 + self.n_markers // 20)

    @property
    def logistic_rows(self) -> float:
        """The rows of one logistic equation whose likelihood would take as long as this one's."""
        return self.n_rows * self.n_scores * _LIKELIHOOD_TIME[self.kind]

    def columns_of(self, n_markers: int) -> float:
        """Return how many columns a panel of up to so many markers has, on average."""
        return min(n_markers, self.n_markers) * self.n_columns / max(self.n_markers, 1)

    def regressions(self, size: int | None = None) -> float:
        """Return the seconds of a regression of each size up to this one, or to ``max_size``."""
        size = min(size or self.max_size, self.n_markers)
        return size * (8e-5 + self.logistic_rows * (1.1e-7 + 4e-11 * self.columns_of(size) ** 2))

    def profile_intervals(self, size: int) -> float:
        """Return the seconds of one equation's intervals, which are slow under separation."""
        n_columns = self.columns_of(size)
        # They are from all rows, of which each column needs two.
        if self.kind != "classes" or n_columns > 0.7 * self.rows_of_a_pair:
            return 0.0
        per_product = 2e-8 * self.rows_of_a_pair
        if 5 * n_columns > self.rows_of_a_pair:
            per_product += 2e-5
        return n_columns * (1e-3 + per_product * n_columns**2)

    def panel_intervals(self, size: int | None = None) -> float:
        """Return the seconds of those of all equations, by default for a panel of typical size."""
        size = size or min(self.max_size, 5 * self.n_scores)
        return self.n_scores * self.profile_intervals(size)

    def half_sample_paths(self, n_runs: int) -> float:
        """Return the seconds of so many lasso paths on half of the rows, with a decoy for each."""
        return n_runs * (7e-5 + 1e-9 * self.n_cells * self.n_scores + 2e-7 * self.logistic_rows)


class Effort(NamedTuple):
    """Roughly how long a method takes."""

    seconds: float  # of one fit on one core
    options: str = ""  # those that shorten it
    describing: float = 0.0  # the seconds of its charts and intervals, which are made once
