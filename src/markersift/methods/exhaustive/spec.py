"""The options and the spec of the exhaustive search."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from markersift.core.errors import InputError
from markersift.methods.spec import Method, MethodSpec, StudyContext
from markersift.options.base import Option, Options

Criterion = Literal["auc", "q"]
_SUBSETS = 50_000
_SUBSETS_INSIDE_AUTO = 5000
_MOST_CLASSES_INSIDE_AUTO = 8
_MOST_LEVELS_INSIDE_AUTO = 30


class ExhaustiveOptions(Options):
    """The options of the exhaustive search."""

    topic = "Exhaustive search"
    subset_size: Annotated[
        int, Field(ge=1, le=20), Option("The largest subset for each pair of classes.", "K")
    ] = 4
    min_subset_size: Annotated[PositiveInt, Option("The smallest subset.", "K")] = 1
    n_best: Annotated[
        int | None,
        Field(ge=1, le=1000),
        Option("The panels of each pair that vote.", "K", "1, or 5 with three or more classes"),
    ] = None
    criterion: Annotated[Criterion, Option("What ranks the subsets.", "NAME")] = "auc"
    subsets: Annotated[
        int | None,
        Field(ge=1, le=10**12),
        Option("The most subsets for each pair.", "N", f"{_SUBSETS:,} / (classes - 1)"),
    ] = None


def _build(options: ExhaustiveOptions, context: StudyContext) -> Method:
    from markersift.methods.exhaustive.method import Exhaustive

    requirement = context.constraints.requirement
    if requirement is not None and (options.n_best or 1) > 1:
        raise InputError(
            f"--{requirement.measure} needs one threshold, and a vote has several. Leave out "
            "--n-best."
        )
    # Each row is searched once for every other class, so dividing keeps the work the same.
    total = _SUBSETS_INSIDE_AUTO if context.inside_auto else _SUBSETS
    default_budget = max(total // context.cohort.outcome.n_contrasts, 2**options.subset_size)
    return Exhaustive(
        size=min(options.subset_size, context.max_size - len(context.table.keep)),
        min_size=options.min_subset_size,
        n_best=options.n_best,
        criterion=options.criterion,
        budget=options.subsets or default_budget,
        max_size=context.max_size,
        max_rows=context.max_rows,
    )


def _why_not(options: ExhaustiveOptions, context: StudyContext) -> str | None:
    """Return why ``auto`` leaves the method out of this study, if it does."""
    if context.cohort.outcome.n_scores > _MOST_CLASSES_INSIDE_AUTO:
        return f"It searches each pair of classes, and is for up to {_MOST_CLASSES_INSIDE_AUTO}."
    if any(len(own) > _MOST_LEVELS_INSIDE_AUTO for own in context.cohort.markers.levels.values()):
        return (
            f"Its fits have no penalty, so a category of more than {_MOST_LEVELS_INSIDE_AUTO} "
            "levels would win by chance."
        )
    return None


SPECS = (
    MethodSpec(
        name="exhaustive",
        phrase="an exhaustive search of small logistic panels",
        citation="Motrenko AP, Strijov VV. [Multiclass prediction of the probability of "
        "infarction]. Izvestiya Tulskogo Gosudarstvennogo Universiteta, Estestvennye Nauki 2012. "
        "Russian.",
        options=ExhaustiveOptions,
        build=_build,
        why_not_in_auto=_why_not,
    ),
)
