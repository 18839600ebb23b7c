"""A classifier's performance before and after it was recalibrated on a new cohort."""

from markersift.core.exhibits import Row, Table
from markersift.report.formatting import number
from markersift.report.kinds.classes.names import performance_of
from markersift.report.kinds.shared import recalibration_table
from markersift.report.parts import Section, interval_cell
from markersift.results.external import Updating, ValidationResults


def recalibration_section(results: ValidationResults, updating: Updating) -> Section:
    """Return the section that says what the recalibration changed, and with what effect."""
    if results.data.positive:
        change = (
            f"log odds were multiplied by {updating.slope:.3g}, and "
            f"{number(updating.shift[1], '+.3g')} was added. That changes the risks, and neither "
            "their order nor the classification"
        )
    else:
        change = (
            f"scores were multiplied by {updating.slope:.3g} and shifted. That changes the classes "
            "as well as risks"
        )
    lead = f"In this folder's model.json, the {change}."
    return Section("The recalibrated model", lead, [_before_and_after(results, updating)])


def _before_and_after(results: ValidationResults, updating: Updating) -> Table:
    positive = results.data.positive
    measures = ["AUC", "Sensitivity", "Specificity", "Brier score"]
    if positive:
        measures += ["Calibration slope", "Calibration intercept"]
    models = {"As saved": performance_of(results), "Recalibrated": performance_of(updating)}
    rows = []
    for name, performance in models.items():
        row: Row = [
            name,
            performance.concordance.estimate,
            performance.sensitivity.estimate,
            performance.specificity.estimate,
            interval_cell(performance.brier),
        ]
        if positive:
            calibration = performance.classes[positive].calibration
            row += [calibration.slope, calibration.intercept]
        rows.append(row)
    end = ": no patient's risk comes from a recalibration that saw that patient."
    return recalibration_table(updating, measures, rows, end=end)
