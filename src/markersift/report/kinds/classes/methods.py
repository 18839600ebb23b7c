"""The methods of a study side by side: their ROC curves, and their counts at fixed cut-offs."""

from markersift.core.exhibits import Cell, Chart, Table
from markersift.report.kinds.classes.curves import roc_plot
from markersift.report.kinds.classes.names import target
from markersift.results.study import Results


def method_exhibits(results: Results) -> tuple[list[Chart], list[Table]]:
    """Return each method's ROC curve and, for two classes with a signal, the table of cut-offs."""
    tables = []
    if results.verdict == "signal" and any(method.cut_offs for method in results.methods.values()):
        tables.append(_cut_offs_table(results))
    return [_roc_chart(results)], tables


def _roc_chart(results: Results) -> Chart:
    caption = "The mean over the outer folds."
    if not results.data.positive:
        caption = "The mean over the outer folds and the classes."
    curves = {name: method.roc for name, method in results.methods.items() if method.roc}
    return Chart(
        name="methods-roc",
        title="ROC curve of each method",
        caption=caption,
        plots=[roc_plot(curves)],
    )


def _cut_offs_table(results: Results) -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            f"{cut_off.cut:.1f}",
            cut_off.true_positives,
            cut_off.false_negatives,
            cut_off.false_positives,
            cut_off.true_negatives,
            cut_off.sensitivity,
            cut_off.specificity,
            cut_off.accuracy,
        ]
        for name, method in results.methods.items()
        for cut_off in method.cut_offs
    ]
    return Table(
        name="methods-cut-offs",
        title="Each method at fixed cut-offs",
        caption=f"A patient is classified as {target(results)} at a cross-validated risk of at "
        "least the cut-off. Counts are the mean over the repeats.",
        columns=[
            "Method",
            "Cut-off",
            "True positives",
            "False negatives",
            "False positives",
            "True negatives",
            "Sensitivity",
            "Specificity",
            "Accuracy",
        ],
        rows=rows,
        decimals=2,
        folded=True,
    )
