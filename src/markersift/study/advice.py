"""What a study's comparisons say about the way in which it was set up."""

from collections.abc import Mapping

from markersift.core.errors import counted
from markersift.core.findings import Finding
from markersift.evaluation.verdict import verdict
from markersift.methods.forward.spec import LARGER_PANEL
from markersift.methods.given_panel.spec import GIVEN_PANEL
from markersift.methods.registry import METHODS
from markersift.results.estimates import Difference, Estimate
from markersift.results.study import FrontPoint, MethodResult

LARGE_LOSS = 0.03  # of concordance, to the limit on the size


def given_panel(methods: Mapping[str, MethodResult]) -> list[Finding]:
    """Return the condition on which the estimate of a panel that the user named holds."""
    if GIVEN_PANEL not in methods:
        return []
    message = (
        "The markers were given, and not searched for. The estimate holds only if they were not "
        "chosen on these patients."
    )
    return [Finding(code="given-panel", message=message)]


def _ran_in_every_repeat(name: str, methods: Mapping[str, MethodResult]) -> bool:
    """Return whether a method's estimate is from the same folds as that of the saved model.

    One that stopped early did not look better, and its few repeats may favour it by chance.
    """
    return methods[name].repeats == max(method.repeats for method in methods.values())


def better_method(
    methods: Mapping[str, MethodResult], differences: list[Difference], whole: Estimate
) -> list[Finding]:
    """Return a finding if a method clearly beats auto. ``differences`` are auto less each."""
    better = [
        difference
        for difference in differences
        if difference.high < 0
        and difference.second in METHODS
        and _ran_in_every_repeat(difference.second, methods)
        and not methods[difference.second].reference
        and verdict(methods[difference.second].concordance) == "signal"
    ]
    if not better:
        return []
    best = min(better, key=lambda difference: difference.estimate)
    message = (
        f"On the same folds, {best.second} did clearly better than the saved equation: "
        f"{methods[best.second].concordance.estimate:.2f} against {whole.estimate:.2f} (95% "
        f"CI of the gain {-best.high:.2f} to {-best.low:.2f})."
    )
    remedy = f"To save its model, run the study with --method {best.second}."
    return [Finding(code="better-method", message=message, remedy=remedy)]


def size_limit(
    methods: Mapping[str, MethodResult],
    front: list[FrontPoint],
    max_size: int,
    rounding_loss: float = 0.0,
) -> list[Finding]:
    """Return a finding if a panel past the limit on the size did much better than any within it.

    That panel is never rounded to points, so what the front lost by rounding is not counted.
    """
    if LARGER_PANEL not in methods or not front:
        return []
    within = max(point.concordance.estimate for point in front)
    size = len(methods[LARGER_PANEL].markers)
    remedies = {
        LARGER_PANEL: f"Run the study with --max-size {size}, and see its front.",
        "ridge": "To save a model of all markers, run the study with --method ridge.",
    }
    for name, remedy in remedies.items():
        larger = methods[name].concordance
        if not _ran_in_every_repeat(name, methods):
            continue
        if larger.estimate - rounding_loss - within >= LARGE_LOSS and verdict(larger) == "signal":
            message = (
                f"The limit of {counted(max_size, 'marker')} costs much here. On the same folds, "
                f"{len(methods[name].markers):,} markers gave {larger.estimate:.2f} "
                f"({larger.low:.2f} to {larger.high:.2f}), against at most {within:.2f} within it."
            )
            return [Finding(code="size-limit", message=message, remedy=remedy)]
    return []
