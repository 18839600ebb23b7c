"""What an equation's score is, and how it becomes a prediction."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from markersift.core.arrays import Floats
from markersift.model.saved import Model
from markersift.outcomes.continuous import ContinuousLink
from markersift.outcomes.matched import NO_ABSOLUTE_RISK, MatchedLink
from markersift.outcomes.survival import SurvivalLink
from markersift.report.formatting import MINUS, number
from markersift.report.kinds.follow_up import horizon, ratio_name
from markersift.results.study import Results

RISKS = np.array([0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999])


class Score(NamedTuple):
    """The words for a model of one equation."""

    noun: str  # "log odds"
    title: str  # the equation's left-hand side
    link: str  # a sentence on how it becomes a prediction
    prediction: str  # "Risk of case"
    at_risks: Floats | None  # its value at each of RISKS; None if it is the prediction itself


def score_of(results: Results, model: Model, class_names: list[str]) -> Score:
    """Return the words for a model's score. ``class_names`` is empty unless it is for classes."""
    labels = results.labels
    link = model.link
    if isinstance(link, SurvivalLink):
        low, high = link.cuts
        return Score(
            noun="score",
            title=f"Score (log {ratio_name(results)})",
            link=f"The risk by {horizon(results)} is 1 {MINUS} exp({MINUS}"
            f"{link.baseline_hazard:.6g} \N{MULTIPLICATION SIGN} exp(score)). The risk group is "
            f"low up to a score of {number(low, '.6g')}, and high above {number(high, '.6g')}.",
            prediction=f"Risk by {horizon(results)}",
            at_risks=np.log(-np.log1p(-RISKS) / link.baseline_hazard),
        )
    if isinstance(link, MatchedLink):
        return Score(
            noun="score",
            title="Score (log odds ratio)",
            link=NO_ABSOLUTE_RISK,
            prediction="Score",
            at_risks=None,
        )
    if isinstance(link, ContinuousLink):
        low, high = link.errors
        return Score(
            noun="prediction",
            title=f"Predicted '{labels.name(model.outcome)}'",
            link=f"Its 95% prediction interval runs from {number(low, '+.4g')} to "
            f"{number(high, '+.4g')} around that.",
            prediction=f"Predicted {labels.with_unit(model.outcome)}",
            at_risks=None,
        )
    return Score(
        noun="log odds",
        title=f"Log odds of '{class_names[1]}'",
        link=f"The risk is 1 / (1 + exp({MINUS}log odds)).",
        prediction=f"Risk of {class_names[1]}",
        at_risks=logit(RISKS),
    )
