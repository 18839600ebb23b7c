"""``validate``, and the validation that it returns."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from markersift.api.file_names import with_file_names
from markersift.api.labels import label_rows, with_labels
from markersift.api.outputs import Output, model_files
from markersift.core.output import require_no_study
from markersift.model.saved import Model, load_model
from markersift.options.base import declared
from markersift.options.signatures import takes_options
from markersift.options.table import ExternalOptions
from markersift.results.external import ValidationResults
from markersift.study.external import Validated, run_validation
from markersift.tables.read import Source, without_frame


class Validation(Output[ValidationResults]):
    """A finished external validation.

    Attributes
    ----------
    results : what ``results.json`` holds, as in ``results.performance.auc.estimate``.
    heldout : each patient's outcome and prediction.
    model : the recalibrated model, or None unless ``recalibrate=True`` was given.
    """

    def __init__(self, validated: Validated) -> None:
        super().__init__(validated.results, validated.cohort, validated.held_out)
        self.model = validated.model

    def _own_files(self, folder: Path) -> dict[str, bytes]:
        require_no_study(folder)
        return {} if self.model is None else model_files(self.model)


@takes_options(declared([ExternalOptions]))
def validate(model: Model | str | PathLike[str], table: Source, **options: Any) -> Validation:
    """Apply a saved model to a new cohort whose outcomes are known, and measure how it does.

    By default the outcome's column has the name that it had in the model's study.
    """
    options, samples = without_frame(options)
    checked = ExternalOptions.checked(options)
    loaded = model if isinstance(model, Model) else load_model(model)
    labels = label_rows(checked.labels)
    validated = run_validation(loaded, table, samples, checked)
    results = with_labels(validated.results, labels, [*validated.columns, *loaded.assays])
    return Validation(replace(validated, results=with_file_names(results)))
