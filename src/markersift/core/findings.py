"""What the user should know, each kind under a stable code. docs/findings.md lists the codes."""

from typing import Any

from pydantic import Field, model_validator

from markersift.core.errors import Choice
from markersift.core.schema import Record

# The default remedy of each code.
REMEDIES = {
    # The file
    "encoding": "If names look wrong, set --encoding.",
    "sheet": "Choose another with --sheet.",
    "hidden-cells": "If they are not to be studied, delete them, or use --where and --drop.",
    "skipped-lines": "Check that no patient was among them.",
    "export": "",
    "export-metadata": "To read the file as it stands, give --plain.",
    "control-samples": "If they are patients, give them another name or type in the file.",
    "quality-flags": "Check them against the laboratory's report.",
    "repeated-names": "A name with a number depends on the file's order, so keep that order.",
    "cut-short": "Unless you removed those rows, get the file again.",
    "joined": "To join by another column, name it with --id.",
    "unmatched-ids": "If they are the same samples, spell their IDs alike in both files.",
    "table-lacks": "Their values are filled in. --complete-cases leaves such rows out of a study.",
    "sample-descriptions": "Name one in --covariates to make it a marker.",
    "value-labels": "If a code stands for no value, declare it with --missing COLUMN=CODE.",
    # Rows and the outcome
    "incomplete-sets": "Check that each case shares its set's name with its controls.",
    "matched-sets": "For risks, study the panel in a cohort that was not matched.",
    "matching-variables": "The matching has already adjusted for them.",
    "seems-matched": "Name the column of the sets in --matched.",
    "missing-outcome": "Check that it is not missing for a reason that the markers show.",
    "other-classes": "The model is for patients of the classes that were kept.",
    "where": "The figures hold for patients who meet that.",
    "holdout": "Report both results. Once a held-out result has guided a change, it is biased.",
    "holdout-failed": "For the cause, run markersift validate on those rows, with --where.",
    "incomplete": "The estimate holds only for patients in whom every marker is measured.",
    "merged-classes": "State the merged classes wherever you report the result.",
    "numbered-classes": "If they are amounts, such as a score, give --outcome-kind continuous.",
    "wild-outcome": "Check it against the source.",
    "skewed-outcome": "Study its logarithm instead.",
    "horizon": "Choose a time that matters to patients with --horizon.",
    "positive-class": "Set --positive to change that.",
    "merged-spellings": "Rename any that really differ.",
    "duplicate-rows": "Remove the copies from the file.",
    "conflicting-copies": "Check their outcomes against the source. private/findings.csv has them.",
    "repeated-patients": "Report patients, not rows. --group or --independent settles who is who.",
    "assay-controls": "If they are patients, name their class in --classes, or rename them.",
    "few-events": "Add patients of that class, or merge classes with --merge.",
    # Columns
    "identifier": "Keep a real measurement with --allow.",
    "not-chosen": "The estimate holds only if you did not choose by these patients' outcomes.",
    "technical-column": "Keep a real marker with --allow.",
    "rare-categories": "To keep one apart, join it to a common category in the file.",
    "ordered-values": "To use them as unordered categories, name them in --categorical.",
    "date-column": "To use a date, add a column of the age or interval that it gives.",
    "free-text": "Keep a column of categories with --categorical.",
    "constant-column": "If such a column should vary, check the export.",
    "detection-limit": "If that rule does not suit, enter your own values.",
    "gene-names-as-dates": "Restore them from the original file.",
    "missing-values": "Drop a marker whose absence follows from the outcome.",
    "declared-missing": "To limit a code to one column, write --missing COLUMN=CODE.",
    "suspect-code": "If it stands for no value, declare it with --missing COLUMN=CODE.",
    "wild-cell": "Check each against its source. private/findings.csv lists them all.",
    "informative-missingness": "If it was measured because of the outcome, --drop it.",
    "near-outcome": "Check that it is known before the outcome, and does not define it.",
    "confounded-batch": "Give it as --site or --batch, or test on a new cohort.",
    "censoring": "To model the time to the event, name that column in --time.",
    # What stops a run
    "too-few-patients": "Add patients, or use --merge or --classes.",
    "repeated-id": "Give it as --group, or --drop or --allow it.",
    "follow-up-time": "Give it as --time, --drop it, or --allow it if it is known beforehand.",
    "restates-outcome": "--drop it, or --allow it if it is known beforehand.",
    "suspect-column": "--drop it, or --allow it if it is a marker.",
    "other-endpoint": "--drop it, or --allow it if it is known beforehand.",
    "batch-effect": "Give it as --site or --batch, or study one batch with --where.",
    "nothing-to-compare": "Measure patients of each outcome at one site and in one batch.",
    "ambiguous-codes": "Name the event with --positive.",
    "not-a-number": "Correct it, or use --missing, --below, --above, --categorical or --drop.",
    "no-markers": "Add measurements, or keep a column with --allow.",
    # Expression data
    "counts": "If they are not counts, add --no-counts.",
    "thinned-counts": "Sequence all classes to one depth, to lose no reads.",
    "sample-totals": "If they are counts, add --counts. Otherwise normalise them.",
    "repeated-samples": "Check that the first is the one to keep.",
    "nuse": "Check the arrays that were left out, if any.",
    "nuse-unavailable": "Give --probe-level, if you have such a table.",
    "array-quality": "Check those arrays.",
    "near-duplicates": "If they are one patient's, give --group.",
    "log-transform": "Give predict values on the scale of this file.",
    "ratios": "If that is wrong, give --logged or --no-logged, and name others in --covariates.",
    "probes-collapsed": "Give predict values under the probes' names.",
    "whole-arrays": "To measure the panel alone, normalise beforehand and leave the step out.",
    # The study
    "small-site": "Join it to a similar site in the file, or add patients.",
    "small-batch": "Join it to a batch that was measured alike, or leave it out with --where.",
    "shared-patients": "Check that they are the same patients. --independent says they are not.",
    "fewer-folds": "Add patients to the smallest class.",
    "separation": "Check that each such marker is known before the outcome and does not define it.",
    "non-proportional-hazards": "Quote the figures at the horizon, and see the effects over time.",
    "given-panel": "If they were, leave out --panel, or validate the model on a new cohort.",
    "better-method": "To save its model, name it in --method.",
    "size-limit": "Raise --max-size.",
    "rounding-loss": "Where a calculator will do, run the study without --points.",
    "screened": "A marker that matters only in an interaction may have been missed.",
    "small-cohort": "Add patients, or study fewer markers.",
    "no-prediction": "Check whether those patients differ from the others.",
    "would-refuse": "Measure the whole panel, or --drop the markers that are mostly missing.",
    "own-patients": "Keep the two cohorts apart.",
    "own-cohort": "Validate on other patients, or quote the study's own estimate.",
    "panel-missing": "For such cohorts, study a panel without those markers (--drop).",
    "outside-range": "Check their units, or declare a code with --missing COLUMN=CODE.",
    "unknown-category": "Code it as in the study.",
    "possible-overlap": "Check that no patient is in both, or the estimates are optimistic.",
    "marker-shift": "Check that they are measured alike. Risks may need --recalibrate.",
    "over-budget": "Raise --budget to let them compete.",
    "operating-point": "Require less, or add patients of that class.",
    "graph": "If few names matched, check that both files name genes alike.",
    "resampled": "Compare with a study without --resample.",
    "unknown-label": "Spell it in the --labels file as the table does.",
    "stores-rows": "Share model.json only as you would share the cohort.",
}


class Finding(Record):
    """Something that the user should know about their data or study, and what to do about it.

    The sample ``ids`` behind a finding are never written to a shared file.
    """

    code: str
    message: str
    remedy: str = ""  # by default, that of its code
    ids: tuple[str, ...] = Field(default=(), exclude=True)
    # For a finding about single cells, the column of each of the IDs.
    columns: tuple[str, ...] = Field(default=(), exclude=True)
    # For a finding that stops a study, the options that would settle it. Any one of them will do.
    choices: tuple[Choice, ...] = Field(default=(), exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _with_remedy(cls, given: Any) -> Any:
        """Fill in the remedy of the code, unless one is given."""
        if isinstance(given, dict) and given.get("code") in REMEDIES:
            return {"remedy": REMEDIES[given["code"]], **given}
        return given
