"""What the compiled solvers need to know of an outcome."""

from typing import Literal, NamedTuple

from markersift.core.arrays import Floats, Ints


class RiskSets(NamedTuple):
    """Follow-up times as Cox's partial likelihood needs them. Only their order matters.

    A row is at risk up to its own time. In the model of Fine and Gray, a row with a competing event
    at T stays at risk at any later time t, with the weight G(t-) / G(T-), where G is the
    Kaplan-Meier curve of censoring.

    If the sets are ``separate``, each "time" is a matched set, whose rows are at risk in no other.
    """

    order: Ints  # (rows,), the rows by rising time
    starts: Ints  # (distinct times + 1,), where each time's rows begin in ``order``
    uncensored: Floats  # (distinct times,), G(t-); all 1 without competing events
    lingering: Floats  # (rows,), 1 / G(T-) for a competing event, and otherwise 0
    separate: bool = False


class Likelihood(NamedTuple):
    """A family of models, and the response that it is fitted to.

    ``y`` is (equations, rows): indicators of the classes, a continuous value, or the indicator of
    the event. A Gaussian model's loss is half its squared error, and Cox's has Efron's ties.
    """

    family: Literal["binomial", "gaussian", "cox"]  # the first is multinomial past one equation
    y: Floats
    risk_sets: RiskSets | None = None  # for Cox's model
