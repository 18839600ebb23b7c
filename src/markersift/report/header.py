"""The result in plain words, for the first screen of the page and for the terminal."""

from dataclasses import dataclass, field

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.outcomes.base import CHANCE
from markersift.report import sentences
from markersift.report.formatting import marker_list
from markersift.report.kinds import kind_of, terms_of
from markersift.report.parts import Tile
from markersift.report.severity import grave_findings
from markersift.results.common import Evaluation
from markersift.results.external import ValidationResults
from markersift.results.study import Results

_ADVICE = ("given-panel", "better-method", "size-limit")
_OFTEN = 0.5  # a share of the outer folds


@dataclass(frozen=True, kw_only=True)
class PanelOverview:
    """A panel that has shown a signal, and its headline figures."""

    markers: list[str]
    tiles: list[Tile]
    tiles_note: str
    paragraphs: list[str]  # the terminal's counterpart of the markers and the tiles


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a reader sees first. A sentence that does not apply is None."""

    title: str
    cohort: str
    headline: str
    interpretation: str  # of the headline statistic and its interval
    panel: PanelOverview | None  # without a signal, no panel is presented
    warnings: list[Finding]
    details: list[str]  # the terminal's further paragraphs, in place of the page's sections
    cautions: list[str] = field(default_factory=list)  # what the figures themselves warn of
    calibration: str | None = None
    missing_markers: str | None = None
    permutation_test: str | None = None
    added_value: str | None = None
    holdout: str | None = None
    advice: list[Finding] = field(default_factory=list)  # on how the study was set up


def header_of(results: Results | ValidationResults) -> Header:
    """Return the header of a study or of an external validation."""
    if isinstance(results, Results):
        return study_header(results)
    return validation_header(results)


def study_header(results: Results) -> Header:
    """Return the header of a study."""
    details = sentences.sites_and_batches(results)
    added_value = None
    if results.added_value is not None:
        added_value = sentences.added_value(results, results.added_value)
        details.append(added_value)
    if gains := sentences.table_gains(results):
        details.append(gains)
    details.append(sentences.optimism(results))
    permutation_test = sentences.permutation_test(results)
    if permutation_test is not None:
        details.append(permutation_test)
    if results.left_out:
        details.append(
            f"Compared: {', '.join(results.methods)}. The report says why others were left out."
        )
    candidates = counted(results.data.n_markers, "candidate marker")
    estimate = _estimate(results, where="In nested cross-validation")
    calibration = None
    if sentences.offers_model(results):
        calibration = kind_of(results).sentences(results).calibration
    return Header(
        title="Marker study",
        cohort=f"{_cohort(results)}; {candidates}.",
        headline=_study_headline(results) + _unconfirmed(results),
        interpretation=estimate + sentences.without_signal(results),
        panel=_panel_overview(results),
        warnings=grave_findings(results.all_findings()),
        cautions=_study_cautions(results),
        calibration=calibration,
        holdout=holdout_summary(results),
        details=details,
        permutation_test=permutation_test,
        added_value=added_value,
        advice=[finding for finding in results.findings if finding.code in _ADVICE],
    )


def validation_header(results: ValidationResults) -> Header:
    """Return the header of an external validation."""
    details = sentences.sites_and_batches(results)
    of_kind = kind_of(results).sentences(results)
    cautions = []
    if _is_miscalibrated(results):
        cautions.append(
            f"The model is miscalibrated in this cohort: {of_kind.miscalibration}. Recalibrate it "
            "before its predictions are used for patients like these."
        )
    if results.comparison is not None:
        details.append(sentences.paired_comparison(results, results.comparison))
    return Header(
        title="External validation",
        cohort=f"{_cohort(results)}.",
        headline=_validation_headline(results),
        interpretation=_validation_interpretation(results),
        panel=_panel_overview(results),
        warnings=grave_findings(results.findings),
        details=details,
        cautions=cautions,
        calibration=of_kind.calibration,
        missing_markers=_missing_markers(results),
    )


def holdout_summary(results: Results) -> str | None:
    """Return how the saved model did on the study's held-out cohort, if it has one."""
    holdout = results.holdout
    if holdout is None:
        return None
    text = _estimate(holdout, where=f"In the held-out cohort of {_cohort(holdout)}")
    if holdout.own_cohort:
        return f"{text} The model has learned from many of these patients, so that is optimistic."
    calibration = kind_of(holdout).sentences(holdout).calibration
    return f"{text}{sentences.without_signal(holdout)} {calibration or ''}".strip()


def _unconfirmed(results: Results) -> str:
    """Return the end of a headline whose verdict the held-out cohort does not share."""
    holdout = results.holdout
    if results.finding("holdout-failed"):
        return ", but the model could not be validated on the held-out cohort"
    if holdout is not None and results.verdict == "signal" and _is_miscalibrated(holdout):
        return f", but in the held-out cohort {kind_of(holdout).sentences(holdout).miscalibration}"
    if holdout is None or holdout.verdict == results.verdict:
        return ""
    if results.verdict == "signal":
        return ", but the held-out cohort did not confirm it"
    return " in cross-validation, but one was in the held-out cohort"


def _cohort(results: Evaluation) -> str:
    """Return the size of the cohort and of its outcome groups, without a full stop."""
    size = sentences.cohort_size(results)
    if results.data.outcome_kind == "continuous":
        return size
    return f"{size} ({', '.join(sentences.group_sizes(results))})"


def _study_headline(results: Results) -> str:
    if results.verdict != "signal":
        return "No signal was shown"
    target = terms_of(results).target
    markers = results.panel.markers
    if not markers:
        return f"The markers carry a weak signal for {target}, but none entered the final model"
    if results.added_value and set(markers) <= set(results.added_value.covariates):
        return f"The covariates predict {target} better than chance, and no marker was added"
    model = sentences.model_noun(results)
    return f"A {model} of {counted(len(markers), 'marker')} predicts {target} better than chance"


def _validation_headline(results: ValidationResults) -> str:
    if results.own_cohort:
        return "This is the model's own cohort, and so no validation"
    if results.verdict != "signal":
        return "No signal was shown in this cohort"
    size = counted(len(results.panel.markers), "marker")
    target = terms_of(results).target
    model = sentences.model_noun(results)
    headline = f"In this cohort, the {model} of {size} predicts {target} better than chance"
    if _is_miscalibrated(results):
        return f"{headline}, but {kind_of(results).sentences(results).miscalibration}"
    return headline


def _is_miscalibrated(results: ValidationResults) -> bool:
    """Return whether a model that ranks new patients well predicts wrongly for them."""
    miscalibration = kind_of(results).sentences(results).miscalibration
    return results.verdict == "signal" and not results.own_cohort and miscalibration is not None


def _study_cautions(results: Results) -> list[str]:
    """Return the reasons, besides the findings, to distrust a panel that has shown a signal."""
    if not sentences.offers_model(results):
        return []
    cautions = []
    frequency = results.selection.frequency
    seldom = [name for name in results.panel.markers if frequency.get(name, 0) < _OFTEN]
    if seldom:
        names = marker_list(results.labels.names_of(seldom), 5)
        cautions.append(
            f"The selection is unstable: fewer than half of the folds selected {names}."
        )
    if results.holdout is None:
        cautions.append("The final model has not been validated in an independent cohort.")
    return cautions


def _estimate(results: Evaluation, *, where: str) -> str:
    """Return a sentence that gives the headline statistic and its scale."""
    estimate = sentences.discrimination(results, where=where)
    return f"{estimate}, where 0.5 is chance and 1 is perfect."


def _validation_interpretation(results: ValidationResults) -> str:
    text = _estimate(results, where="Here")
    if results.development is None:
        text += " That holds only if the equation was not derived from these patients."
    else:
        estimate, low, high = results.development.concordance
        text += f" In development it was {estimate:.2f} ({low:.2f} to {high:.2f})."
    if results.picked:
        text += " It was picked after that was seen, so that figure is slightly optimistic."
    if results.performance.concordance.high < CHANCE:
        return f"{text} That is worse than chance: check that the labels mean what they did."
    return text + sentences.without_signal(results)


def _panel_overview(results: Evaluation) -> PanelOverview | None:
    if not sentences.offers_model(results):
        return None
    kind = kind_of(results)
    kind_sentences = kind.sentences(results)
    panel = results.panel
    markers = sentences.panel_names(results, 15)
    return PanelOverview(
        markers=results.labels.names_of(panel.markers),
        tiles=kind.tiles(results),
        tiles_note=kind_sentences.tiles_note,
        paragraphs=[
            f"Panel ({panel.method}): {markers}.{sentences.panel_cost(results)}"
            + sentences.normalisers(results),
            *kind_sentences.headline_figures,
        ],
    )


def _missing_markers(results: ValidationResults) -> str:
    """Say how often each marker of the panel is missing, the most often first."""
    incomplete = []
    for column, share in sorted(results.missing.items(), key=lambda item: -item[1]):
        name = results.labels.name(column)
        if share >= 0.01:
            incomplete.append(f"{name} {share:.0%}")
        elif share:
            incomplete.append(f"{name} under 1%")
    if not incomplete:
        return "Every marker of the panel was measured in every patient."
    text = f"Missing in this cohort: {marker_list(incomplete, 12)}."
    if len(incomplete) < len(results.missing):
        text += " The other markers are complete."
    return text
