"""How a paper names each method."""

from markersift.methods.registry import METHODS, REFIT
from markersift.report.references import Citations


def method_phrase(name: str, cite: Citations) -> str:
    """Return a method as a noun phrase, with its citation. An unknown one keeps its name."""
    spec = METHODS.get(name.removesuffix(REFIT))
    if spec is None:
        return name
    phrase = spec.phrase + cite.work(spec.citation)
    return f"a ridge logistic refit of the markers of {phrase}" if name.endswith(REFIT) else phrase
