"""The section on model selection: why the automatic search recommended one panel."""

from markersift.core.exhibits import Cell, Table
from markersift.report.formatting import price
from markersift.report.kinds import terms_of
from markersift.report.parts import Section
from markersift.results.study import Contender, Results

_SCORES = {
    "standard-error": "The score is the gain over the default, less one standard error (for "
    "another kind of method, two), plus the credit for what it saves. The highest wins.",
    "weighted-mean": "The default scores 0. Another size scores what it falls short by. Another "
    "method scores its gain, less two standard errors, plus the credit for what it saves.",
}


def model_selection_section(results: Results) -> Section | None:
    """Return the section on the candidate panels, or None if the user named the methods."""
    if not results.contenders:
        return None
    default = next(contender for contender in results.contenders if contender.default)
    priced = default.cost is not None
    lead = (
        f"The best of many panels is often best by chance. {_rule(results, default)} This "
        "choice was made again in every fold, so the estimate allows for it."
    )
    candidates = _candidates_table(results, priced=priced)
    return Section("Model selection", lead, [candidates, _left_out_table(results)])


def _rule(results: Results, default: Contender) -> str:
    """Return the sentences on the rule by which the study chose."""
    statistic = terms_of(results).statistic
    unit = "marker" if default.cost is None else "typical marker price"
    penalty = f"{results.procedure.size_penalty:.2g} for each {unit}"
    if results.procedure.size_rule == "standard-error":
        return (
            f"So the default is a simple, shrunken one, here {default.method} with {default.size} "
            f"markers. Another replaces it if its gain in {statistic} exceeds the standard error "
            f"of that gain, with {penalty} that it saves."
        )
    return (
        f"So the panel comes from one method, {default.method}, unless one that you asked for is "
        f"clearly better. Its size has the best weighted mean of the inner and the apparent "
        f"{statistic}, less {penalty}. The saved panel is the best of those within 2 markers of "
        f"the outer folds' mean, which was {results.selection.mean_size:.1f}."
    )


def _candidates_table(results: Results, *, priced: bool) -> Table:
    statistic = terms_of(results).statistic
    columns = ["Method", "Markers"]
    if priced:
        columns.append("Cost")
    columns += [f"Inner {statistic}", "Standard error", "Score", "Role"]
    return Table(
        name="recommendation",
        title="Candidate models",
        caption=f"In the inner folds of all rows, so these {statistic}s are no estimates. "
        f"{_SCORES[results.procedure.size_rule]}",
        columns=columns,
        rows=[_candidate_row(contender) for contender in results.contenders],
        folded=True,
    )


def _candidate_row(candidate: Contender) -> list[Cell]:
    roles = []
    if candidate.chosen:
        roles.append("chosen")
    if candidate.default:
        roles.append("default")
    row: list[Cell] = [candidate.method, candidate.size]
    if candidate.cost is not None:
        row.append(price(candidate.cost))
    score = round(candidate.score, 3)
    return [*row, candidate.inner_concordance, candidate.standard_error, score, ", ".join(roles)]


def _left_out_table(results: Results) -> Table:
    by_reason: dict[str, list[str]] = {}
    for name, reason in results.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    return Table(
        name="left-out",
        title="Methods that were left out",
        caption="To add one, give both --method auto and --method NAME.",
        columns=["Method", "Why"],
        rows=[[", ".join(names), reason] for reason, names in by_reason.items()],
    )
