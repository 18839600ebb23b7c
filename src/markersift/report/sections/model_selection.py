"""The section on model selection: why the automatic search recommended one panel."""

from markersift.core.exhibits import Cell, Table
from markersift.report.formatting import price
from markersift.report.kinds import terms_of
from markersift.report.parts import Section
from markersift.results.study import Contender, Results


def model_selection_section(results: Results) -> Section | None:
    """Return the section on the candidate panels, or None if the user named the methods."""
    if not results.contenders:
        return None
    default = next(contender for contender in results.contenders if contender.default)
    priced = default.cost is not None
    size_penalty = results.procedure.size_penalty
    unit = "typical marker price" if priced else "marker"
    lead = (
        "Among many panels, the best is often only the luckiest. So the default is a simple, "
        f"shrunken one, here {default.method} with {default.size} markers. Another replaces it if "
        f"its gain in {terms_of(results).statistic} outweighs the doubt about that gain, with "
        f"{size_penalty:.2g} for each {unit} that it saves. "
        "This choice was made again in every fold, so the estimate allows for it."
    )
    title = "Why this panel" if results.verdict == "signal" else "How the search chose"
    candidates = _candidates_table(results, priced=priced)
    return Section(title, lead, [candidates, _left_out_table(results)])


def _candidates_table(results: Results, *, priced: bool) -> Table:
    statistic = terms_of(results).statistic
    columns = ["Method", "Markers"]
    if priced:
        columns.append("Cost")
    columns += [f"Inner {statistic}", "Standard error", "Score", ""]
    return Table(
        name="recommendation",
        title="The contenders",
        caption=f"In the inner folds of all rows, so these {statistic}s are no estimates. The "
        "score is the gain over the default, less one standard error (for another kind of method, "
        "two), plus the credit for what it saves. The highest wins.",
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
