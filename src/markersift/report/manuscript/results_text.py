"""What was found, in paragraphs for a paper, under their headings."""

from markersift.core.errors import counted
from markersift.report import sentences
from markersift.report.formatting import number, with_ci
from markersift.report.kinds import kind_of, terms_of
from markersift.report.manuscript.cohort import group_counts
from markersift.report.manuscript.points import rounding_loss, without_points
from markersift.results.common import Evaluation
from markersift.results.external import ValidationResults
from markersift.results.study import Results

PARTICIPANTS = "Participants"
MODEL = "Final model"
PERFORMANCE = "Performance"
HOLDOUT = "Performance in the held-out cohort"
UPDATING = "Model updating"


def results_text(results: Results | ValidationResults) -> dict[str, str]:
    """Return the paragraphs of a study's or a validation's results, in order."""
    paragraphs = {PARTICIPANTS: _participants(results)}
    if isinstance(results, Results):
        paragraphs[MODEL] = _final_model(results)
        paragraphs[PERFORMANCE] = _cross_validation(results)
        if (holdout := results.holdout) is not None:
            performance = _performance(holdout, where="In the held-out cohort")
            paragraphs[HOLDOUT] = f"{_participants(holdout, 'that were held out')} {performance}"
    else:
        paragraphs[PERFORMANCE] = _validation(results)
        if results.updating is not None:
            section = kind_of(results).recalibration_section(results, results.updating)
            paragraphs[UPDATING] = section.lead.replace("this folder's model.json", "the update")
    return {heading: " ".join(text.split()) for heading, text in paragraphs.items()}


def _participants(results: Evaluation, which: str = "in the data set") -> str:
    data = results.data
    n_read = data.n_samples + sum(data.left_out.values())
    text = f"All {counted(n_read, 'record')} {which} were analysed"
    if data.left_out:
        text = f"Of the {counted(n_read, 'record')} {which}, {data.n_samples:,} were analysed"
    if isinstance(results, Results) and results.procedure.holdout:
        text += " for development"
    text += f"{group_counts(results)}."
    if data.n_incomplete:
        text += f" At least one marker was missing in {data.n_incomplete:,} of these."
    return text


def _final_model(results: Results) -> str:
    unscored = ""
    if results.rounding is not None and results.rounding.without_points:
        unscored = f" {without_points(results, results.rounding)}"
    if results.verdict != "signal":
        text = "Cross-validation showed no signal, so no model is proposed."
        return text if results.panel.markers else text + unscored
    if not results.panel.markers:
        return f"No marker entered the final model, so none is proposed.{unscored}"
    size = counted(len(results.panel.markers), "marker")
    model = "had" if results.rounding is None else "was a point score of"
    text = (
        f"The final model {model} {size}: {sentences.panel_names(results, 40)}."
        f"{sentences.panel_cost(results)}{sentences.normalisers(results)}{unscored}"
    )
    if results.finding("given-panel"):
        return text
    selection = results.selection
    text += f" The models of the outer folds had {selection.mean_size:.1f} markers on average"
    if selection.stability is not None:
        text += f", and their stability index was {number(selection.stability, 'z.2f')}"
    return f"{text}."


def _performance(results: Evaluation, *, where: str, beside: str = "") -> str:
    """Return the discrimination, with a sentence ``beside`` it, and the kind's other measures."""
    of_kind = kind_of(results).sentences(results)
    pieces = [
        f"{sentences.discrimination(results, where=where)}.{sentences.without_signal(results)}",
        sentences.within_blocks(results),
        beside,
        of_kind.results_statement or " ".join(of_kind.headline_figures),
        of_kind.calibration or "",
    ]
    summary = results.site_summary
    if summary is not None and (pooled := summary.concordance) is not None:
        pieces.append(
            f"Over {pooled.n_sites} sites, the random-effects mean of the "
            f"{terms_of(results).statistic} was {with_ci(pooled)}."
        )
    return " ".join(pieces)


def _cross_validation(results: Results) -> str:
    apparent = results.performance.concordance.apparent
    beside = f"The apparent {terms_of(results).statistic} was {apparent:.2f}."
    pieces = [
        _performance(results, where="In nested cross-validation", beside=beside),
        rounding_loss(results),
        sentences.permutation_test(results) or "",
        sentences.added_value(results, results.added_value) if results.added_value else "",
        sentences.table_gains(results),
    ]
    return " ".join(pieces)


def _validation(results: ValidationResults) -> str:
    beside = ""
    if results.development is not None:
        estimate, low, high = results.development.concordance
        beside = f"In development it had been {estimate:.2f} (95% CI {low:.2f} to {high:.2f})."
    where = "In the model's own cohort" if results.own_cohort else "In the validation cohort"
    text = _performance(results, where=where, beside=beside)
    if results.comparison is not None:
        text += f" {sentences.paired_comparison(results, results.comparison)}"
    return text
