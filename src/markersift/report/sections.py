"""Which sections a study's report has, and in what order."""

from dataclasses import replace

from markersift.core.exhibits import Cell
from markersift.report import methods, words
from markersift.report.belief import belief
from markersift.report.formula import formula_parts
from markersift.report.front import front, recommendation
from markersift.report.manuscript import for_the_manuscript
from markersift.report.panel import added_value, panel_section
from markersift.report.parts import Block, Section
from markersift.report.patients import patients
from markersift.report.performance import measures, performance_parts
from markersift.study.results import Results


def study_sections(results: Results) -> list[Section]:
    markers = [panel_section(results), *front(results), belief(results)]
    cohort = patients(results)
    cohort.parts.extend(results.preprocessing)
    ending = [*recommendation(results), *methods.comparison(results), for_the_manuscript(results)]
    if results.verdict != "signal":  # whatever names markers opens only on a click
        hidden = [replace(one, folded=True) for one in markers]
        return [
            _performance(results),
            *added_value(results),
            cohort,
            *hidden,
            *ending,
            *methods.insides(results),
        ]
    return [
        _performance(results),
        markers[0],
        *added_value(results),
        Section("Using the model", "", list(formula_parts(results))),
        *markers[1:],
        cohort,
        *ending,
        *methods.insides(results),
    ]


def _performance(results: Results) -> Section:
    performance = results.performance
    more: list[list[Cell]] = [
        [
            "Apparent AUC",
            performance.auc.apparent,
            None,
            None,
            "On the training rows, and so too good",
        ]
    ]
    if performance.permutation is not None:
        reruns = f"From {len(performance.permutation.shuffled_aucs):,} studies on shuffled labels"
        more.append(["Permutation p", performance.permutation.p, None, None, reruns])
    caption = (
        "With 95% intervals. They are wide on purpose: narrower formulas miss the truth too often "
        "after a search."
    )
    lead = (
        f"Every figure here comes from {results.selection.n_folds} outer folds. In each, some "
        "patients were held out, the whole search was run again without them, and its pick was "
        "then tested on them."
    )
    parts = performance_parts(results, measures(results, more, caption))
    return Section("Performance", lead, [Block("text", "", [words.apparent(results)]), *parts])
