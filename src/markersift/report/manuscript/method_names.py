"""How a paper names each method."""

from markersift.methods.registry import METHODS, REFIT
from markersift.methods.spec import REGRESSIONS
from markersift.report.kinds.follow_up import has_competing
from markersift.report.references import Citations
from markersift.results.external import ValidationResults
from markersift.results.study import Results


def method_phrase(name: str, results: Results | ValidationResults, cite: Citations) -> str:
    """Return a method as a noun phrase, with its citation. An unknown one keeps its name."""
    spec = METHODS.get(name.removesuffix(REFIT))
    if spec is None:
        return name
    kind = results.data.outcome_kind
    phrase = spec.phrase_for(kind) + "".join(
        map(cite.work, (spec.citation, *spec.further_citations))
    )
    if name.endswith(REFIT):
        phrase = f"a ridge {REGRESSIONS[kind]} refit of the markers of {phrase}"
    if kind == "survival" and isinstance(results, Results) and has_competing(results):
        return phrase.replace(REGRESSIONS[kind], "Fine-Gray")
    return phrase
