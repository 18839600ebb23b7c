"""The sections on the methods of a study: side by side, and each one's own exhibits."""

from markersift.core.exhibits import Chart, Row, Table
from markersift.methods.registry import REFIT
from markersift.report.kinds import kind_of, terms_of
from markersift.report.manuscript.selection import fewer_repeats
from markersift.report.parts import Part, Section, interval_cell
from markersift.report.sections.front import front_table
from markersift.results.display_names import DisplayNames
from markersift.results.study import Results


def comparison_section(results: Results) -> Section | None:
    """Return the section that compares the methods on the same folds, or None if only one ran."""
    if len(results.methods) == 1:
        return None
    lead = ""
    if not results.contenders:
        lead = (
            "Within each training set, the method with the least loss in inner folds was "
            f"chosen. On all rows that was {results.panel.method}. "
        )
    elif results.procedure.size_rule == "weighted-mean":
        lead = "A method that was not asked for is only compared. "
        if results.verdict == "signal":
            lead += "To see its charts and save its model, name it in --method. "
    if fewer := fewer_repeats(results):
        lead += f"{fewer} --comparison-repeats changes that. "
    lead += "Reference methods are only compared with those that seek a panel."
    if any(name.endswith(REFIT) for name in results.methods):
        lead += " A method that stores patients' rows competes through a refit of its markers."
    charts, tables = kind_of(results).method_exhibits(results)
    parts: list[Part] = [_methods_table(results), *charts, _differences_table(results), *tables]
    return Section("Comparison of methods", lead, parts)


def method_sections(results: Results) -> list[Section]:
    """Return a section for each method that has something to show of its fit to all rows."""
    sections = []
    for name, method in results.methods.items():
        parts: list[Part] = []
        subject = "Nothing below"
        if method.front and len(results.methods) > 1:
            parts.append(front_table(results, method=name, folded=False))
            subject = f"Only the front's {terms_of(results).statistic}"
        for exhibit in method.exhibits:
            own = _labelled(exhibit, results.labels)
            parts.append(own.model_copy(update={"name": f"{name}-{exhibit.name}"}))
        if not parts:
            continue
        lead = f"Fitted to all rows, to show how the method works here. {subject} is an estimate."
        folded = name not in results.procedure.requested_methods or results.verdict != "signal"
        sections.append(Section(f"Inside the method: {name}", lead, parts, folded=folded))
    return sections


def _labelled(exhibit: Table | Chart, labels: DisplayNames) -> Table | Chart:
    """Return a method's exhibit with display names, where a cell or a row is one marker's."""
    if isinstance(exhibit, Chart):
        plots = [
            plot.model_copy(update={"categories": labels.names_of(plot.categories)})
            for plot in exhibit.plots
        ]
        return exhibit.model_copy(update={"plots": plots})
    rows = [
        [
            labels.name(cell) if heading == "Marker" and isinstance(cell, str) else cell
            for heading, cell in zip(exhibit.columns, row, strict=True)
        ]
        for row in exhibit.rows
    ]
    return exhibit.model_copy(update={"rows": rows})


def _methods_table(results: Results) -> Table:
    rows: list[Row] = [
        [
            name,
            interval_cell(method.concordance),
            method.concordance.apparent,
            len(method.markers),
            method.chosen,
            method.repeats,
        ]
        for name, method in results.methods.items()
    ]
    statistic = terms_of(results).statistic
    return Table.with_intervals(
        name="methods",
        title="Each method alone",
        caption="Each repeat has the same folds for all. The best of these estimates is itself "
        "optimistic, which is why the headline is that of the whole procedure.",
        columns=[
            "Method",
            f"Cross-validated {statistic}",
            f"Apparent {statistic}",
            "Markers",
            "Proportion of folds won",
            "Repeats",
        ],
        rows=rows,
        decimals=2,
    )


def _differences_table(results: Results) -> Table:
    rows: list[Row] = [
        [difference.first, difference.second, interval_cell(difference)]
        for difference in results.differences
    ]
    caution = ""
    if any(method.repeats == 1 for method in results.methods.values()):
        caution = " The interval from one repeat leaves out the variation between repeats."
    return Table.with_intervals(
        name="differences",
        title=f"Paired differences in {terms_of(results).statistic}",
        caption="Both methods are scored in the repeats that they share, on the same resampled "
        "patients. A confidence interval that includes 0 leaves open which is better. Overlap of "
        f"their own intervals is no test.{caution}",
        columns=["Method", "Less", "Difference"],
        rows=rows,
        folded=bool(results.contenders),
    )
