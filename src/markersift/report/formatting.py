"""Numbers, intervals and lists as text."""

from markersift.results.estimates import Estimate


def span(value: Estimate, style: str = ".2f") -> str:
    """Return the limits of an estimate, as in ``0.71 to 0.88``. ``style`` is a format spec."""
    return f"{value.low:{style}} to {value.high:{style}}"


def with_span(value: Estimate, style: str = ".2f") -> str:
    """Return an estimate with its limits, as in ``0.80 (0.71 to 0.88)``."""
    return f"{value.estimate:{style}} ({span(value, style)})"


def measurement(value: float) -> str:
    """Return a measured value, with an exponent only if it is very small or very large."""
    if 1e-4 <= abs(value) < 1e6 or value == 0:
        return f"{value:,.6g}"
    return f"{value:.3g}"


def price(value: float) -> str:
    """Return a cost with all its digits, but without the rounding error of adding prices."""
    return f"{value:.12g}"


def yes_or_no(condition: bool) -> str:
    """Return ``"yes"`` or ``"no"``, for a cell of a table."""
    return "yes" if condition else "no"


def term_name(marker: str, level: str | None) -> str:
    """Return the name of a numeric marker, or of one level of a categorical marker."""
    return marker if level is None else f"{marker}: {level}"


def marker_list(names: list[str], limit: int) -> str:
    """Return the first ``limit`` names, separated by commas, and the number of the others."""
    text = ", ".join(names[:limit]) or "no markers"
    if len(names) > limit:
        text += f" and {len(names) - limit:,} more"
    return text


def listed(items: list[str]) -> str:
    """Return the items as in a sentence: ``a, b and c``."""
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
