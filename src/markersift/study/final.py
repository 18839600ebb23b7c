"""The panel fitted to all rows: as a model file, as odds ratios, and what to watch for in it."""

from collections.abc import Iterator

import numpy as np

from markersift._version import __version__
from markersift.cohort.types import Cohort
from markersift.core.arrays import Floats
from markersift.core.errors import quoted
from markersift.core.findings import Finding
from markersift.model.panel import Panel
from markersift.model.predictors import Equation
from markersift.model.saved import (
    Arrays,
    CategoricalMarker,
    Development,
    Marker,
    Model,
    NumericMarker,
    Verdict,
)
from markersift.stats.firth import FirthFit
from markersift.stats.roc import class_auc
from markersift.stats.rounding import coarse
from markersift.stats.splits import patient_weights
from markersift.study import expression
from markersift.study.results import MOST_ODDS_RATIOS, OddsRatio
from markersift.study.settings import Settings
from markersift.validation.intervals import Estimate
from markersift.validation.procedure import Fitted, Procedure

_MOST_REFITTED = 30  # columns; profile intervals cost the fourth power of their number


def _columns(cohort: Cohort, panel: Panel) -> Floats:
    return panel.encoding.apply(cohort.markers.values, np.arange(len(cohort.outcome.codes)))


def apparent_auc(cohort: Cohort, panel: Panel) -> float:
    return float(
        class_auc(
            cohort.outcome.codes, panel.predictor.predict(_columns(cohort, panel)).probabilities
        )
    )


def usual_range(values: Floats) -> tuple[float, float]:
    """Well beyond the smallest and the largest, and rounded, so that neither is a patient's value.

    A positive marker's is widened on the log scale, where a change of unit is a shift.
    """
    least, most = np.nanmin(values), np.nanmax(values)
    span = most - least
    low, high = least - span / 2, most + span / 2
    if least > 0:
        ratio = np.sqrt(most / least)
        low, high = least / ratio, min(most * ratio, most + 2 * span)
    elif least == 0 and len(np.unique(values[~np.isnan(values)])) > 2:
        high = most + 2 * span
    digits = max(2, 2 + int(np.ceil(np.log10(max(abs(low), abs(high)) / max(span, 1e-300)))))
    return float(f"{low:.{digits}g}"), float(f"{high:.{digits}g}")


def portable_model(
    fitted: Fitted,
    method: str,
    panel: Panel,
    given: expression.Arrays,
    verdict: Verdict,
    settings: Settings,
    auc: Estimate,
) -> Model:
    cohort, source = fitted.prepared.cohort, fitted.prepared.source
    columns, steps = given.cohort.markers.names, given.steps  # as the table has them
    encoding = panel.encoding
    markers: list[Marker] = []
    for j, first, width in zip(
        *np.unique(encoding.marker, return_index=True, return_counts=True), strict=True
    ):
        name, values, fill = cohort.markers.names[j], cohort.markers.values[j], encoding.fill[first]
        if j in cohort.markers.levels:
            codes = (fill, *encoding.level[first : first + width])
            markers.append(
                CategoricalMarker(
                    name=name,
                    levels=[cohort.markers.levels[j][int(k)] for k in codes],
                    shares=[np.mean(values[np.isin(values, codes)] == k) for k in codes],
                )
            )
        else:
            probe = None if columns[source[j]] == name else columns[source[j]]
            markers.append(
                NumericMarker(
                    name=name,
                    probe=probe,
                    unit=cohort.markers.units.get(name),
                    fill=coarse(fill, np.nanstd(values) / 10),
                    usual=usual_range(values),
                    mean=np.nanmean(values),
                    sd=np.nanstd(values),
                )
            )
    arrays, reference = None, fitted.prepared.reference
    if steps is not None and (steps.log or reference is not None):
        probes = (
            np.intersect1d(steps.probes, source[panel.markers])
            if reference is None and not steps.counts
            else steps.probes
        )
        arrays = Arrays(
            probes=[columns[j] for j in probes],
            counts=steps.counts,
            log=steps.log,
            reference=reference,
        )
    return Model(
        format=1,
        markersift=__version__,
        method=method,
        verdict=verdict,
        development=Development(
            n_samples=len(cohort.ids),
            auc=(auc.estimate, auc.low, auc.high),
            apparent_auc=apparent_auc(cohort, panel),
        ),
        outcome=cohort.outcome.name,
        labels=dict(cohort.outcome.labels),
        classes=list(cohort.outcome.classes),
        class_shares=np.bincount(cohort.outcome.codes) / len(cohort.outcome.codes),
        prevalence=settings.prevalence,
        id_column=cohort.id_column,
        missing=list(settings.missing),
        arrays=arrays,
        markers=markers,
        predictor=panel.predictor,
    )


def _refit(cohort: Cohort, x: Floats, equation: Equation) -> Floats:
    """(columns, 3): Firth's coefficient and its limits; NaN where the rows are too few for them."""
    y = cohort.outcome.codes
    rows = (y == equation.negative) | (y == equation.positive)
    weights = patient_weights(cohort.groups, rows)
    if len(equation.columns) > min(_MOST_REFITTED, weights.sum() / 2):
        return np.full((len(equation.columns), 3), np.nan)
    fit = FirthFit(x[rows][:, equation.columns], y[rows] == equation.positive, weights)
    return np.column_stack([fit.coef, fit.intervals()])


def odds_ratios(cohort: Cohort, panel: Panel) -> Iterator[OddsRatio]:
    x, markers, classes = _columns(cohort, panel), cohort.markers, cohort.outcome.classes
    for equation in panel.predictor.equations():
        refits = _refit(cohort, x, equation)
        sizes = abs(equation.coef) * x[:, equation.columns].std(axis=0)
        for k in np.sort(np.argsort(-sizes, kind="stable")[:MOST_ODDS_RATIOS]):
            column, coef, refit = equation.columns[k], equation.coef[k], refits[k]
            j, level, reference = panel.encoding.marker[column], None, None
            if j in markers.levels:
                level = markers.levels[j][int(panel.encoding.level[column])]
                reference = markers.levels[j][int(panel.encoding.fill[column])]
            seen = np.unique(markers.values[j][~np.isnan(markers.values[j])])
            binary = level is not None or (len(seen) == 2 and np.ptp(seen) == 1)
            step = 1.0 if binary else np.nanstd(markers.values[j])
            ratio, estimate, low, high = np.exp(np.clip(np.append(coef, refit) * step, -700, 700))
            yield OddsRatio(
                marker=markers.names[j],
                level=level,
                reference=reference,
                positive=classes[equation.positive],
                negative=classes[equation.negative],
                coefficient=coef,
                step=step,
                odds_ratio=ratio,
                refit=None if np.isnan(low) else Estimate(estimate=estimate, low=low, high=high),
            )


def separation(cohort: Cohort, panel: Panel) -> Iterator[Finding]:
    """Name the panel's markers on which two classes do not overlap, or only at one value."""
    x, y, names = _columns(cohort, panel), cohort.outcome.codes, set()
    for equation in panel.predictor.equations():
        low, high = (x[y == k][:, equation.columns] for k in (equation.negative, equation.positive))
        apart = (low.max(axis=0) <= high.min(axis=0)) ^ (high.max(axis=0) <= low.min(axis=0))
        names |= {cohort.markers.names[j] for j in panel.encoding.marker[equation.columns[apart]]}
    if names:
        yield Finding(
            code="separation",
            message=f"Two classes do not overlap on {quoted(sorted(names))}, or meet at one value "
            "only. The odds ratios are kept finite, but their size is uncertain.",
        )


def about_the_method(procedure: Procedure, winner: str) -> Iterator[Finding]:
    traits = procedure.entries[winner]
    if traits.stores_rows:
        yield Finding(
            code="stores-rows",
            message=f"A model of the method {winner} holds patients' marker values. The "
            "report has none of them.",
        )
    if resampled := {t.resample for t in procedure.entries.values()} - {"none"}:
        some = [name for name in procedure.methods if procedure.entries[name].resample != "none"]
        whose = f" for {', '.join(some)}" if len(some) < len(procedure.methods) else ""
        yield Finding(
            code="resampled",
            message="The classes of each training set were evened out "
            f"({', '.join(sorted(resampled))}){whose}. Risks were then shifted back to this "
            "cohort's prevalence.",
        )
