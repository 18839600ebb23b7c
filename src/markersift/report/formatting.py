"""Numbers, intervals and lists as text."""

import re

from markersift.results.display_names import NO_LABELS, DisplayNames
from markersift.results.estimates import Estimate

MINUS = "\N{MINUS SIGN}"


def number(value: float, style: str) -> str:
    """Return a number with a true minus sign, which no line break parts from its digits."""
    return re.sub("^-", MINUS, format(value, style))


def span(value: Estimate, style: str = ".2f") -> str:
    """Return the limits of an estimate, as in ``0.71 to 0.88``. ``style`` is a format spec."""
    return f"{number(value.low, style)} to {number(value.high, style)}"


def with_span(value: Estimate, style: str = ".2f") -> str:
    """Return an estimate with its limits, as in ``0.80 (0.71 to 0.88)``."""
    return f"{number(value.estimate, style)} ({span(value, style)})"


def with_ci(value: Estimate, style: str = ".2f") -> str:
    """Return an estimate as a sentence first gives it: ``0.80 (95% CI 0.71 to 0.88)``."""
    return f"{number(value.estimate, style)} (95% CI {span(value, style)})"


def with_limits(estimate: float, limits: tuple[float, float] | None, style: str = "z.2f") -> str:
    """Return an estimate with its confidence interval, if it has one."""
    if limits is None:
        return number(estimate, style)
    return with_ci(Estimate(estimate=estimate, low=limits[0], high=limits[1]), style)


def significant(value: float, digits: int = 3) -> str:
    """Return a value to so many significant digits, but with all of those before the point."""
    if 10 ** (digits - 1) <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return measurement(float(f"{value:.{digits}g}"))


def percent(share: float) -> str:
    """Return a share in percent, with two significant digits where it is below a tenth."""
    return f"{share:.0%}" if share >= 0.1 else f"{significant(100 * share, 2)}%"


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


def term_name(marker: str, level: str | None, labels: DisplayNames = NO_LABELS) -> str:
    """Return the name of a numeric marker, or of one level of a categorical marker."""
    if level is None:
        return labels.name(marker)
    return f"{labels.name(marker)}: {labels.value(marker, level)}"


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
