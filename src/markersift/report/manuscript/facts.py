"""What was done in a study or a validation, as far as only its settings and findings tell.

No other module of ``manuscript/`` reads ``results.settings``, or looks for a particular finding.
"""

from dataclasses import dataclass

from markersift.study.external.run import ValidationResults
from markersift.study.results import Evaluation, Results


@dataclass(frozen=True, kw_only=True)
class CommonFacts:
    """The facts that a study and a validation both have. A note that does not apply is empty."""

    seed: int | None
    merged_classes_note: str
    sample_size_note: str
    ignored_censoring: bool


@dataclass(frozen=True, kw_only=True)
class StudyFacts:
    """How a study was run."""

    steps: set[str]  # includes the key of each preprocessing step that ran
    imputed: bool
    resampled: bool
    resampler: str | None  # None if none was asked for, which leaves that of Lasso-RFE
    max_size: int | None
    budget: float | None
    n_repeats: int
    n_permutations: int


def common_facts(results: Evaluation) -> CommonFacts:
    """Return the facts that a study and a validation both have."""
    messages = _messages(results)
    return CommonFacts(
        seed=results.settings.get("seed"),
        merged_classes_note=messages.get("merged-classes", ""),
        sample_size_note=messages.get("small-cohort", messages.get("few-events", "")),
        ignored_censoring="censoring" in messages,
    )


def study_facts(results: Results) -> StudyFacts:
    """Return how a study was run."""
    settings = results.settings
    messages = _messages(results)

    # A finding "counts" or a setting "log" does not say that the transform was made.
    steps = (messages.keys() - {"counts"}) | (set(settings["preprocess"]) - {"log"})
    if settings["expression"]:
        steps |= {"quality", "quantile"}
    if "became log2" in messages.get("log-transform", ""):
        steps.add("log")
    arrays = results.model.arrays if results.model else None
    mentions_counts = any("count per million" in message for message in messages.values())
    if mentions_counts or (arrays and arrays.counts):
        steps.add("counts")

    return StudyFacts(
        steps=steps,
        imputed="missing-values" in messages,
        resampled="resampled" in messages,
        resampler=settings["resample"],
        max_size=settings["max_size"],
        budget=settings["budget"],
        n_repeats=settings["repeats"],
        n_permutations=settings["permutations"],
    )


def validation_steps(results: ValidationResults) -> set[str]:
    """Return a set that includes the key of each preprocessing step of a validation."""
    return {*results.transforms, *_messages(results)}


def _messages(results: Evaluation) -> dict[str, str]:
    """Return the message of each finding, by its code."""
    return {finding.code: finding.message for finding in results.findings}
