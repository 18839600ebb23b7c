"""What was really done, in sentences for a paper, by topic."""

from dataclasses import dataclass

from markersift.core.errors import counted
from markersift.methods.registry import REFIT
from markersift.preprocessing.steps.registry import STEPS
from markersift.report.formatting import listed, marker_list
from markersift.report.kinds import kind_of, terms_of
from markersift.report.kinds.shared import is_point_score
from markersift.report.manuscript import cohort
from markersift.report.manuscript.blocks import (
    centring_statement,
    comparison_statement,
    covariates_statement,
)
from markersift.report.manuscript.method_names import method_phrase
from markersift.report.manuscript.points import gaps_on_the_card, points_statement
from markersift.report.manuscript.selection import (
    curves_statement,
    selection_statement,
    size_statement,
)
from markersift.report.manuscript.tables import tables_statement
from markersift.report.references import Citations
from markersift.report.sentences import matched_sets, panel_names
from markersift.results.common import Evaluation
from markersift.results.external import ValidationResults
from markersift.results.study import Results

# Each resampler's name, and the key of the work to cite for it.
_RESAMPLERS = {
    "over": ("oversampling", None),
    "under": ("undersampling", None),
    "both": ("over- and undersampling", None),
    "smote": ("SMOTE", "smote"),
}
_LOSSES = {
    "classes": "log-loss",
    "survival": "deviance",
    "continuous": "squared error",
    "matched": "deviance",
}
# The heading that each of these topics opens. Any other stays under the one before it.
_HEADINGS = {
    "participants": "Participants",
    "outcome": "Outcome",
    "predictors": "Predictors",
    "size": "Sample size",
    "preparation": "Data preparation and missing data",
    "model": "Model development",
    "output": "Model output",
    "validation": "Internal validation",
    "measures": "Measures of performance",
    "holdout": "Held-out cohort",
    "updating": "Model updating",
    "software": "Software",
}
_NOTHING_MISSING = "No marker had missing values."
_GAP_FILLING = {
    "median": "Missing values were replaced by the training median or most common category.",
    "regression": "Missing values were imputed from the training patients: by linear regression on "
    "the panel's other markers where that beat the median, and otherwise by the median or the most "
    "common category.",
}


@dataclass(frozen=True)
class MethodsText:
    """The statements of a methods paragraph by topic, in order, and the works that they cite."""

    statements: dict[str, str]
    works: list[str]

    @property
    def paragraph(self) -> str:
        """The statements as one paragraph."""
        return " ".join(filter(None, self.statements.values()))

    def by_heading(self) -> dict[str, str]:
        """Return the statements as paragraphs under their headings."""
        paragraphs: dict[str, list[str]] = {}
        heading = ""
        for topic, text in self.statements.items():
            heading = _HEADINGS.get(topic, heading)
            if text:
                paragraphs.setdefault(heading, []).append(text)
        return {heading: " ".join(texts) for heading, texts in paragraphs.items()}

    def with_references(self) -> str:
        """Return the paragraph and its numbered references, as in ``methods.txt``."""
        references = [f"[{number}] {work}" for number, work in enumerate(self.works, start=1)]
        return "\n".join([self.paragraph, "", *references, ""])


def study_methods(results: Results) -> MethodsText:
    """Return the methods paragraph of a study."""
    cite = Citations()
    missing = _NOTHING_MISSING
    if results.finding("missing-values"):
        missing = _GAP_FILLING[results.procedure.gap_filling] + gaps_on_the_card(results)
    patients = "development patients" if results.procedure.holdout else "patients"
    # Works are numbered as they are cited, so the statements are built in their final order.
    statements = {
        "participants": cohort.participants(results),
        "outcome": _outcome(results),
        "predictors": f"{_candidates(results)} {cohort.unused_columns(results)} "
        f"{tables_statement(results)}",
        "size": _sample_size(results, cite),
        "preparation": f"{_preprocessing(results, results.procedure.steps, cite)} Numeric markers "
        f"were standardised, and categorical ones coded as indicators. "
        f"{centring_statement(results)}",
        "missing": f"{cohort.missing_codes(results)} {missing}",
        "model": _model_building(results, cite),
        "imbalance": _class_imbalance(results, cite),
        "recalibration": _recalibration(results, cite),
        "points": points_statement(results),
        "final": f"The final model is this procedure applied to all {patients}, and came from "
        f"{method_phrase(results.panel.method, results, cite)}.",
        "output": kind_of(results).sentences(results).output_statement,
        "validation": _internal_validation(results, cite),
        "numbers": cohort.numbers_in_each_analysis(results),
        "measures": f"{_measures(results, cite)} {_comparisons(results)}",
        "stability": _selection_stability(results, cite),
        **_holdout(results, cite),
        "software": _software(results, cite, results.procedure.seed),
    }
    return _methods_text(statements, cite)


def validation_methods(results: ValidationResults) -> MethodsText:
    """Return the methods paragraph of an external validation."""
    cite = Citations()
    missing = _NOTHING_MISSING
    if any(results.missing.values()):
        missing = (
            "Missing values were imputed as in the development of the model, and patients who "
            "lacked more than half of the markers were left out."
        )
        if results.development is None:
            missing = "Patients who lacked a marker were left out."
    statements = {
        "participants": cohort.participants(results),
        "outcome": _outcome(results),
        "predictors": _saved_model(results, cite),
        "preparation": _preprocessing(results, results.transforms, cite),
        "missing": f"{cohort.missing_codes(results)} {missing}",
        "output": kind_of(results).sentences(results).output_statement,
        "measures": f"{_measures(results, cite)} {_external_inference(results, cite)}",
        "updating": _updating(results, cite),
        "software": _software(results, cite),
    }
    return _methods_text(statements, cite)


def _methods_text(statements: dict[str, str], cite: Citations) -> MethodsText:
    """Return the statements without the spare spaces that their empty pieces leave."""
    tidied = {topic: " ".join(text.split()) for topic, text in statements.items()}
    return MethodsText(tidied, cite.works)


def _has_repeated_samples(results: Evaluation) -> bool:
    return results.data.n_patients < results.data.n_samples


def _sample_size(results: Results, cite: Citations) -> str:
    if matched_sets(results):
        return "The number of sets was compared with that which estimates a concordance precisely."
    return f"The number of patients was compared with published criteria{cite('riley')}."


def _candidates(results: Results) -> str:
    if results.finding("given-panel"):
        return (
            f"The panel was given: {panel_names(results, 20)}. Its estimate holds "
            "only if these markers were not chosen on the same patients."
        )
    text = f"There were {counted(results.data.n_markers, 'candidate marker')}"
    if results.procedure.marker_patterns:
        text += f", limited beforehand to {marker_list(results.procedure.marker_patterns, 20)}"
    return f"{text}."


def _outcome(results: Evaluation) -> str:
    text = kind_of(results).sentences(results).outcome_statement
    if merged := results.finding("merged-classes"):
        text += f" {merged.message}"
    if results.finding("censoring"):
        text += " Censoring was not modelled."
    return text


def _preprocessing(results: Evaluation, steps: list[str], cite: Citations) -> str:
    sentences = [export.description for export in results.exports]
    sentences += [
        STEPS[name].description.format(cite=cite.work(STEPS[name].citation))
        for name in steps
        if name in STEPS
    ]
    return " ".join([cohort.reading_steps(results), *sentences])


def _software(results: Evaluation, cite: Citations, seed: int | None = None) -> str:
    details = f"Python {results.versions['python']}"
    if seed is not None:
        details += f", seed {seed}"
    return (
        f"We used markersift {results.versions['markersift']} ({details}). The TRIPOD+AI "
        f"checklist{cite('tripod')} accompanies this report."
    )


def _measures(results: Evaluation, cite: Citations) -> str:
    text = kind_of(results).measures_statement(results, cite)
    columns = list(
        dict.fromkeys(f"'{results.labels.name(one.column)}'" for one in results.subgroups)
    )
    if columns:
        text += f" Performance was also assessed by {listed(columns)}."
    return f"{text} {comparison_statement(results)}"


def _model_building(results: Results, cite: Citations) -> str:
    """Say which methods ran, under what constraints, and how one was selected."""
    procedure = results.procedure
    methods = [name for name in results.methods if not name.endswith(REFIT)]
    candidates = [name for name in methods if not results.methods[name].reference] or methods
    phrases = [method_phrase(name, results, cite) for name in candidates]
    text = f"Models were built by {listed(phrases)}"
    references = [method_phrase(name, results, cite) for name in methods if name not in candidates]
    if references:
        text += f", with {listed(references)} for reference"
    text += "."
    if results.added_value:
        text += covariates_statement(results, results.added_value.covariates)
    if procedure.max_size:
        text += f" A panel had at most {procedure.max_size} markers."
    if procedure.budget is not None:
        text += f" A panel cost at most {procedure.budget:g}."
    if results.finding("screened"):
        text += " Markers were first screened by their univariable association with the outcome."
    text += (
        " Hyperparameters, such as the number of markers and the penalty, were tuned within each "
        f"training set, with up to {procedure.inner_folds} inner folds."
    )
    if results.contenders:
        text += f" {selection_statement(results, cite)}"
    elif len(candidates) > 1:
        text += f" The method with the least inner {_LOSSES[results.data.outcome_kind]} was chosen."
    else:
        text += f" {size_statement(results)}"
    return f"{text} {curves_statement(results)}"


def _class_imbalance(results: Results, cite: Citations) -> str:
    if results.data.outcome_kind != "classes":
        return ""
    resampling = results.procedure.resampling
    everywhere = all(name.removesuffix(REFIT) in resampling for name in results.methods)
    sentences = []
    for how in dict.fromkeys(resampling.values()):
        subject = "Training"
        if not everywhere:
            phrases = [
                method_phrase(name, results, cite) for name in resampling if resampling[name] == how
            ]
            subject = f"For {listed(phrases)}, training"
        name, work = _RESAMPLERS[how]
        sentences.append(f"{subject} classes were balanced by {name}{cite(work)}.")
    return " ".join(sentences) or "Class imbalance was not corrected for by resampling."


def _recalibration(results: Results, cite: Citations) -> str:
    if results.data.outcome_kind != "classes":
        return "Each model was recalibrated on the predictions of the inner folds."
    return (
        "Risks were recalibrated by logistic regression on the predictions of the inner "
        f"folds{cite('platt')}, at the cohort's own prevalence."
    )


def _comparisons(results: Results) -> str:
    """Say how models were compared with each other, if any were."""
    if not results.differences and results.added_value is None:
        return ""
    return (
        f"Models were compared by the paired difference in {terms_of(results).statistic} on the "
        "same folds."
    )


def _internal_validation(results: Results, cite: Citations) -> str:
    procedure = results.procedure
    folds_per_repeat = results.selection.n_folds / procedure.repeats
    text = (
        "Every step that learns from data was repeated within stratified, nested cross-validation"
        f"{cite('nested')} ({folds_per_repeat:g} folds, {counted(procedure.repeats, 'repeat')})"
    )
    if results.sites:
        text = (
            "Every step that learns from data was repeated within nested, internal-external "
            f"cross-validation{cite('nested')}, which left out each of {len(results.sites)} sites "
            "in turn"
        )
    if _has_repeated_samples(results):
        whole = "matched set" if matched_sets(results) else "patient's rows"
        text += f", keeping each {whole} in one fold"
    mean = "weighted mean" if results.compared_within or matched_sets(results) else "mean"
    text += f". The {terms_of(results).statistic} is the {mean} over the outer folds"
    if procedure.concordance_interval == "score":
        text += (
            ", with a 95% confidence interval (CI) by the score method, whose standard error was "
            "inflated for cross-validation. Other 95% CIs"
        )
    else:
        text += ", and 95% confidence intervals (CI)"
    text += (
        f" come from {procedure.bootstrap_draws:,} out-of-bag bootstrap draws{cite('bootstrap')}."
    )
    if procedure.permutations:
        text += f" A p-value came from {procedure.permutations:,} reruns on permuted outcomes."
    return text


def _holdout(results: Results, cite: Citations) -> dict[str, str]:
    """Return the statement on the held-out cohort under its topic, if there is such a cohort."""
    conditions = list(results.procedure.holdout)
    if not conditions:
        return {}
    text = f"Rows with {listed(conditions)} were held out of every step above."
    holdout = results.holdout
    if holdout is None:
        return {"holdout": f"{text} The final model could not be validated on them."}
    text += (
        " The final model was applied to them once, without refitting. "
        f"{cohort.participants(holdout).replace('We analysed', 'There we analysed', 1)} "
        f"{_external_inference(holdout, cite)}"
    )
    return {"holdout": text}


def _selection_stability(results: Results, cite: Citations) -> str:
    if results.finding("given-panel"):
        return ""
    return (
        f"Markers were judged by their selection frequency and stability{cite('stability')}, and "
        f"against permuted decoys in {results.decoys.runs:,} half-samples{cite('decoys')}."
    )


def _saved_model(results: ValidationResults, cite: Citations) -> str:
    """Say where the model that was validated came from."""
    markers = panel_names(results, 20)
    text = f"The model was a given logistic equation in {markers}, applied without refitting."
    if results.development is not None:
        origin = "an integer point score, rounded from " if is_point_score(results) else ""
        text = (
            f"The model ({origin}{method_phrase(results.panel.method, results, cite)}, on "
            f"{markers}) had been developed on {results.development.n_samples:,} samples, and was "
            "applied without refitting."
        )
    if results.picked:
        text += " It had been picked from several after their validation."
    if results.recalibrated:
        text += " It had since been recalibrated on another cohort."
    if results.own_cohort:
        text += " These are the patients it learned from, so this is no validation."
    return text


def _external_inference(results: ValidationResults, cite: Citations) -> str:
    """Say how a validation's interval, and its paired test if any, were computed."""
    method = "from the infinitesimal jackknife"
    test = "a paired test on its influence function"
    if results.data.outcome_kind == "classes":
        method = f"DeLong's{cite('delong')}"
        test = "DeLong's paired test"
    text = f"The {terms_of(results).statistic}'s 95% confidence interval (CI) is {method}"
    if matched_sets(results):
        text += ", over the matched sets"
    elif _has_repeated_samples(results):
        text += ", allowing for repeated samples of a patient"
    text += "."
    if results.comparison:
        other = results.labels.name(results.comparison.name)
        text += f" The model was compared with '{other}' by {test}."
    return text


def _updating(results: ValidationResults, cite: Citations) -> str:
    if results.updating is None:
        return "The model was not updated here."
    source = cite("platt") if results.data.outcome_kind == "classes" else ""
    return (
        f"The model was then recalibrated by a slope and a shift{source}, and that step "
        f"was assessed by cross-validation ({results.updating.folds} folds, "
        f"{results.updating.repeats} repeats)."
    )
